//! `gantry lock` and `--locked`.

use crate::support::{CLANG, Project};

fn create_project(directory: &str) -> Project {
    let project = Project::new_in_directory(
        directory,
        r#"
[options]
stats = { type = "bool" }

[sources.dep]
path = "dep"

[packages.late]
header = "late.h"
prefixes = ["sdk"]

[[probes]]
name = "revision"
command = ["cat", "REVISION"]
lock = false

[targets.app]
kind = "executable"
sources = ["${sources.dep}/main.c"]
"#,
    );
    project.write_file("dep/main.c", "int main(void) { return 0; }\n").write_file("REVISION", "1");
    project
}

#[test]
fn locked_build_rejects_newly_installed_library() {
    let project = create_project("project");
    project.run_gantry("lock").assert_success();
    project.write_file("REVISION", "2").run_gantry("check --locked").assert_success();
    project.write_file("sdk/include/late.h", "int late;\n");
    project.run_gantry("build --locked").assert_rejected().assert_transcript(
        "\
error: `devel` for x86_64-linux-gnu differs from `Gantry.lock`
  argument --locked  allows no change
  [answers]
  - HAVE_LATE = \"undefined\"
  + HAVE_LATE = \"1\"
  - late = \"false\"
  + late = \"true\"
  + late.cflags = [..]
  + late.prefix = \"${project-dir}/sdk\"
  [packages]
  + \"headers of late\" = \"sha256:[..]\"
hint: if this is intended, run `gantry lock` with the same settings and commit the result
"
        .replace("late.cflags", "\"late.cflags\"")
        .replace("late.prefix", "\"late.prefix\"")
        .as_str(),
    );
    assert!(!project.root.join("build/devel/bin").exists());
    project.run_gantry("lock").assert_success().assert_output_contains("+ HAVE_LATE");
    project.run_gantry("build --locked").assert_success();
}

#[test]
fn locked_check_rejects_each_kind_of_drift() {
    let project = create_project("project");
    project.run_gantry("build --locked").assert_rejected().assert_output_contains("has no entry");
    project.write_script("tools/cc", "exec gcc \"$@\"");
    let run_with_wrapper =
        |arguments: &str| project.run_gantry(&format!("CC=tools/cc {arguments}"));
    run_with_wrapper("lock").assert_success();
    run_with_wrapper("check --locked").assert_success();
    run_with_wrapper("check --locked --enable-stats")
        .assert_rejected()
        .assert_output_contains("+ stats = \"true\"");
    run_with_wrapper("CFLAGS=-DX check --locked")
        .assert_rejected()
        .assert_output_contains("+ cflags = \"-DX\"");
    project.write_script("tools/cc", &format!("exec {CLANG} \"$@\""));
    run_with_wrapper("configure --locked").assert_rejected().assert_output_contains("[tools]");
    run_with_wrapper("lock").assert_success();
    project.write_file("dep/new.h", "");
    run_with_wrapper("check --locked").assert_rejected().assert_output_contains("[sources]");
}

#[test]
fn lock_file_is_valid_in_other_checkout_and_keeps_other_entries() {
    let (first, second) = (create_project("first"), create_project("the second"));
    for project in [&first, &second] {
        project.write_file("sdk/include/late.h", "int late;\n");
    }
    first.run_gantry("lock --profile release").assert_success();
    first.run_gantry("lock --host=aarch64-linux-gnu").assert_success();
    first.run_gantry("lock").assert_success();
    // Adds a BOM and CRLF like a Windows editor, and omits one setting like an older Gantry.
    let lock_text =
        first.read_file("Gantry.lock").replace("coverage = \"false\"\n", "").replace('\n', "\r\n");
    second.write_file("Gantry.lock", format!("\u{feff}{lock_text}"));
    for settings in ["--profile release", "--host=aarch64-linux-gnu", "-B elsewhere -j1"] {
        second.run_gantry(&format!("check --locked {settings}")).assert_success();
    }
}

#[test]
fn unreadable_lock_file_is_not_overwritten() {
    let project = create_project("project");
    for (text, message) in [("<<<<<<< ours\n", "invalid TOML"), ("format = 99\n", "a newer Gantry")]
    {
        project
            .write_file("Gantry.lock", text)
            .run_gantry("lock")
            .assert_rejected()
            .assert_output_contains(message);
        assert_eq!(project.read_file("Gantry.lock"), text);
    }
}

#[test]
fn concurrent_runs_keep_every_entry() {
    let project = Project::new("");
    let profiles = ["devel", "release", "og-debug", "coverage"];
    for _ in 0..10 {
        project.write_file("Gantry.lock", "format = 2\n");
        std::thread::scope(|scope| {
            for profile in profiles {
                let project = &project;
                scope.spawn(move || {
                    project.run_gantry(&format!("lock --profile {profile}")).assert_success()
                });
            }
        });
        let lock = project.read_file("Gantry.lock");
        assert_eq!(lock.matches("-gnu.settings]").count(), profiles.len(), "{lock}");
    }
}

#[test]
fn macro_values_from_the_environment_are_locked_as_digests() {
    let project = Project::new(
        "[settings]\ncflags = ['-DPUBLIC=visible']\n[[probes]]\nname = 'key'\nmacro = 'KEY'\n",
    );
    let variables = "CPPFLAGS='-D KEY=SECRET1' CFLAGS=-Wp,-DB=SECRET2 CC='cc -DC=SECRET3'";
    let assert_masked = || {
        let lock = project.read_file("Gantry.lock");
        assert!(!lock.contains("SECRET") && lock.contains("-DPUBLIC=visible"), "{lock}");
    };
    project.run_gantry(&format!("{variables} lock")).assert_success();
    assert_masked();
    project.run_gantry(&format!("check --locked {variables}")).assert_success();
    let output = project.run_gantry(&format!("{} check --locked", variables.replace('1', "9")));
    output.assert_rejected().assert_output_contains("+ cppflags").assert_output_excludes("SECRET");
    project.run_gantry(&format!("{variables} configure")).assert_success();
    project.run_gantry("lock").assert_success();
    assert_masked();
}

#[test]
fn search_path_variables_are_locked() {
    let project = Project::new("");
    project.run_gantry("lock").assert_success();
    for name in ["CPATH", "C_INCLUDE_PATH", "LIBRARY_PATH", "LD_RUN_PATH", "PKG_CONFIG_PATH"] {
        project
            .run_gantry(&format!("{name}=/a check --locked"))
            .assert_rejected()
            .assert_output_contains(&format!("+ {name} "));
    }
    project.run_gantry("CPATH= ASAN_OPTIONS=x=1 OTHER_PATH=/a check --locked").assert_success();
    project.run_gantry(&format!("CPATH={}/include lock", project.root)).assert_success();
    project
        .run_gantry("check --locked")
        .assert_rejected()
        .assert_output_contains("- CPATH = \"${project-dir}/include\"");
}

#[test]
fn deb_and_rpm_directories_are_locked() {
    let project = Project::new(
        "[dist]\nmaintainer = 'A <a@example.org>'\n[[install]]\nto = 'share'\nfiles = 'data'\n\
        [[probes]]\nname = 'state'\ncommand = ['cat', 'data']\nwhen = 'prefix == \"/usr\"'\n",
    );
    project.write_file("data", "1").run_gantry("lock").assert_success();
    project.run_gantry("package --locked --format deb,rpm").assert_success();
    for format in ["deb", "rpm"] {
        // `--prefix` equals the default, but disables the format's directory layout.
        let output =
            project.run_gantry(&format!("package --locked --format {format} --prefix /usr/local"));
        output
            .assert_rejected()
            .assert_output_contains(&format!("as `{format}`, differs"))
            .assert_output_contains("- prefix = \"/usr\"");
    }
    project.write_file("data", "2").run_gantry("package --locked").assert_success();
    project
        .run_gantry("package --locked --format deb")
        .assert_rejected()
        .assert_output_contains("+ state = \"2\"");
}

#[test]
fn package_contents_are_locked() {
    let project = Project::new("[packages.bar]\nheader = 'bar.h'\nlibrary = 'bar'\n");
    project
        .write_file("../sdk/include/bar.h", "#include \"../config/bar-config.h\"\n")
        .write_file("../sdk/config/bar-config.h", "")
        .write_file("../sdk/include/bar/extra.h", "")
        .write_file("../sdk/lib/libbar.so", "INPUT(libbar.so.1)\n")
        .write_file("bar.c", "int bar;\n");
    project.run_command("cc -shared bar.c -o ../sdk/lib/libbar.so.1").assert_success();
    project.run_command("ar rc ../sdk/lib/libbar.a").assert_success();
    project.run_gantry("configure --with-bar=../sdk").assert_success();
    for (path, expected) in [
        ("include/bar.h", "sdk/include/bar.h\" ="),
        ("config/bar-config.h", "+ \"headers of bar\""),
        ("include/bar/extra.h", "sdk/include/bar\" ="),
        ("lib/libbar.so.1", "sdk/lib/libbar.so.1\" ="),
        ("lib/libbar.a", "sdk/lib/libbar.a\" ="),
    ] {
        project.run_gantry("lock").assert_success();
        let path = format!("../sdk/{path}");
        let content = std::fs::read(project.root.join(&path)).unwrap();
        project.write_file(&path, &content).run_gantry("check --locked").assert_success();
        project.write_file(&path, [&content[..], b"\n"].concat());
        project
            .run_gantry("build --locked")
            .assert_rejected()
            .assert_output_contains("[packages]")
            .assert_output_contains(expected);
    }
    project.run_gantry("lock").assert_success();
    project
        .write_file("../sdk/include/unrelated.h", "")
        .run_gantry("check --locked")
        .assert_success();
}

#[test]
fn package_headers_on_compiler_search_path_are_locked() {
    let project = Project::new("[packages.bar]\npkg-config = 'libbar'\n");
    project
        .write_file("sdk/libbar.pc", "Name: bar\nDescription: bar\nVersion: 1\n")
        .write_file("sdk/bar.h", "#include <detail.h>\n")
        .write_file("sdk/detail.h", "");
    let variables = format!("PKG_CONFIG_PATH={0}/sdk CPATH={0}/sdk", project.root);
    project.run_gantry(&format!("{variables} lock")).assert_success();
    project.write_file("sdk/detail.h", "int detail;\n");
    project
        .run_gantry(&format!("{variables} check --locked"))
        .assert_rejected()
        .assert_output_contains("headers of bar");
}

#[test]
fn indirect_library_inputs_are_locked() {
    let project = Project::new("[packages.bar]\npkg-config = 'bar'\n");
    let prefix = project.root.with_file_name("sdk");
    let libraries = format!("Libs: -L{prefix}/lib -L{prefix}/extra -lbar\nLibs.private: -lprivate");
    let script = format!("/* {} */ GROUP(libbar.so.1 -lthin)", "comment ".repeat(1000));
    project
        .write_file(
            "../sdk/bar.pc",
            format!("Name: bar\nDescription: bar\nVersion: 1\n{libraries}\n"),
        )
        .write_file("../sdk/lib/libbar.so", script)
        .write_file("empty.c", "")
        .write_file(
            "build-sdk.sh",
            r#"set -e
cc -c -fPIC empty.c -o ../sdk/member.o
cd ../sdk
mkdir extra plugins
link_library() { cc -shared member.o -Wl,--no-as-needed -Llib -Lplugins -o "$@"; }
link_library plugins/libleaf.so
link_library lib/libmiddle.so -lleaf '-Wl,-rpath,$ORIGIN/../plugins'
link_library lib/libbar.so.1 -lmiddle
link_library lib/libunused.so
ar rcT extra/libthin.a member.o
ar rc lib/libprivate.a
"#,
        );
    project.run_command("sh build-sdk.sh").assert_success();
    project.run_gantry(&format!("configure PKG_CONFIG_PATH={prefix}")).assert_success();
    project.run_gantry("lock").assert_success();
    assert!(!project.read_file("Gantry.lock").contains("libc.so"));
    project.write_file("../sdk/lib/libunused.so", "changed");
    for name in [
        "lib/libmiddle.so",
        "plugins/libleaf.so",
        "extra/libthin.a",
        "member.o",
        "lib/libprivate.a",
    ] {
        project.run_gantry("check --locked").assert_success();
        let path = prefix.join(name);
        let content = std::fs::read(&path).unwrap();
        project.write_file(path.as_str(), [&content[..], b"\n"].concat());
        let output = project.run_gantry("build --locked").assert_rejected();
        output.assert_output_contains(&format!("+ \"{path}\" ="));
        project.write_file(path.as_str(), content);
    }
}
