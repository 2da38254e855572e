//! Unreadable files, cycles, and user files in a build directory.

use super::{APP_TARGET, create_app_project};
use crate::support::Project;

#[test]
fn invalid_text_is_rejected_with_location_and_hint() {
    let project = Project::new("");
    project.write_file("Gantry.toml", b"[project]\n# caf\xe9\n").run_gantry("check").assert_rejected().assert_transcript(
        "error: `Gantry.toml` is not UTF-8\n  Gantry.toml:2\n    | # caf\u{fffd}\nhint: save it as UTF-8\n",
    );
    let utf16: Vec<u8> = "\u{feff}[project]".encode_utf16().flat_map(u16::to_le_bytes).collect();
    project
        .write_file("Gantry.toml", utf16)
        .run_gantry("check")
        .assert_rejected()
        .assert_output_contains("UTF-16");
    for (line, expected) in [
        ("description = “x”", "a plain quote"),
        ("description\u{a0}= 'x'", "U+00A0"),
        ("```toml", "Markdown"),
        ("<<<<<<< HEAD", "marks a conflict"),
    ] {
        project
            .write_manifest(line)
            .run_gantry("check")
            .assert_rejected()
            .assert_output_contains("Gantry.toml:4")
            .assert_output_contains(expected);
    }
    project.write_manifest("[[probes]]\nname = 'x'\ncommand = ['printf', 'caf\\351']");
    project
        .run_gantry("check")
        .assert_rejected()
        .assert_output_contains("printed text that is not UTF-8");
}

#[test]
fn fifo_device_and_dangling_symlink_are_rejected() {
    let project = Project::new("");
    project.run_command("mkfifo pipe").assert_success();
    for body in [
        "[files.a]\ntemplate = 'pipe'",
        "[files.a]\ntemplate = '/dev/zero'",
        "[settings]\ncflags = '@pipe'",
        "[sources.s]\npath = '.'\npatches = 'pipe'",
        &format!("[sources.s]\narchive = 'pipe'\nsha256 = '{}'", "0".repeat(64)),
    ] {
        project
            .write_manifest(body)
            .run_gantry("check")
            .assert_rejected()
            .assert_output_contains("is not a regular file");
    }
    project.write_manifest("").write_file("profiles/other.toml", "");
    for name in ["Gantry.local.toml", "profiles/devel.toml"] {
        std::os::unix::fs::symlink("gone", project.root.join(name)).unwrap();
        project
            .run_gantry("check")
            .assert_rejected()
            .assert_output_contains(&format!("cannot read `{name}`"));
    }
}

#[test]
fn each_kind_of_cycle_is_reported_with_its_path() {
    let project = Project::new("");
    project
        .write_file("profiles/a.toml", "extends = 'b'")
        .write_file("profiles/b.toml", "extends = 'a'");
    project
        .run_gantry("check --profile a")
        .assert_rejected()
        .assert_output_contains("a -> b -> a")
        .assert_output_contains("profiles/b.toml:1");
    project.write_file("a", "@b").write_file("b", "-g @a");
    project
        .run_gantry("check CFLAGS=@a")
        .assert_rejected()
        .assert_output_contains("@a -> @b -> @a");
    let library = "kind = 'static-library'";
    for body in [
        "[values]\na = '${b}'\nb = '${a}'".to_owned(),
        "[packages]\na = { header = 'a.h', packages = 'b' }\nb = { header = 'b.h', when = 'a' }"
            .into(),
        "[[probes]]\nname = 'a'\ninteger = '${b}'\n[[probes]]\nname = 'b'\ninteger = '${a}'".into(),
        format!("[targets]\na = {{ {library}, deps = 'b' }}\nb = {{ {library}, deps = 'a' }}"),
    ] {
        project
            .write_manifest(&body)
            .run_gantry("check")
            .assert_rejected()
            .assert_output_contains("a -> b -> a");
    }
    let root_manifest =
        format!("include = 'a.toml'\n{}", project.write_manifest("").read_file("Gantry.toml"));
    project.write_file("a.toml", "include = 'b.toml'").write_file("b.toml", "include = 'a.toml'");
    project
        .write_file("Gantry.toml", root_manifest)
        .run_gantry("check")
        .assert_rejected()
        .assert_output_contains("a.toml -> b.toml -> a.toml");
}

#[test]
fn user_file_in_build_directory_is_never_replaced_or_deleted() {
    let manifest = "[headers.'config.h']\n[targets.t]\nkind = 'test'\ncommand = 'app'";
    let names =
        ["bin/app", "include/config.h", "config.log", "compile_commands.json", "settings.toml"];
    let project = create_app_project(manifest);
    for name in names {
        project.write_file(name, "mine");
        for subcommand in ["configure", "build"] {
            project
                .run_gantry(&format!("{subcommand} -B ."))
                .assert_rejected()
                .assert_output_contains(name)
                .assert_output_contains("Gantry did not");
        }
        project.run_gantry("clean -B .");
        assert_eq!(project.read_file(name), "mine");
        std::fs::remove_file(project.root.join(name)).unwrap();
    }
    project.write_file("tests/t.dir/data", "mine").write_file("bin/tool", "mine");
    project.run_gantry("build -B .").assert_success();
    project.run_gantry("test -B .").assert_rejected().assert_output_contains("t.dir");
    project
        .write_manifest(&APP_TARGET.replace("app", "tool"))
        .run_gantry("build -B .")
        .assert_rejected()
        .assert_output_contains("bin/tool");
    project.run_gantry("clean -B .").assert_success();
    assert_eq!([project.read_file("bin/tool"), project.read_file("tests/t.dir/data")], ["mine"; 2]);
    assert!(!project.root.join("bin/app").exists() && !project.root.join(".gantry").exists());
}

#[test]
fn test_and_clean_preserve_user_files() {
    let project = create_app_project("[targets.t]\nkind = 'test'\ncommand = 'app'");
    for name in ["tests/t.log", "tests/junit.xml"] {
        project
            .write_file(name, "mine")
            .run_gantry("test -B .")
            .assert_rejected()
            .assert_output_contains(name);
        project.run_gantry("clean -B .").assert_success();
        assert_eq!(project.read_file(name), "mine");
        std::fs::remove_file(project.root.join(name)).unwrap();
    }
    project.write_file("tests/other.log", "mine");
    for subcommand in ["test", "test", "clean", "test", "clean"] {
        project.run_gantry(&format!("{subcommand} -B .")).assert_success();
    }
    assert_eq!(project.run_command("ls tests").assert_success().stdout, "other.log\n");
}

#[test]
fn globs_exclude_files_written_by_tests() {
    let project = Project::new("[targets.t]\nkind = 'test'\nsources = 'tests/**/*.c'");
    let main_source = r#"int main(void) { return fputs("no C", fopen("left.c", "w")) < 0; }"#;
    project.write_file("tests/t.c", format!("#include <stdio.h>\n{main_source}"));
    project.run_gantry("test -B .").assert_success();
    assert_eq!(project.read_file("tests/t.dir/left.c"), "no C");
    project.run_gantry("test -B .").assert_success().assert_output_contains("nothing to do");
}

#[test]
fn build_directory_without_state_directory_is_reusable() {
    let project = create_app_project("[headers.'config.h']");
    project.run_gantry("build -B out").assert_success();
    project.remove_path("out/.gantry");
    project.run_gantry("build -B out").assert_success();
}

#[test]
fn source_directory_is_rejected_as_build_directory() {
    let project = Project::new("");
    project.write_file("src/a.c", "int main(void) { return 0; }\n");
    for sources in ["src/a.c", "src/*.c", "**/*.c"] {
        project.write_manifest(&APP_TARGET.replace("main.c", sources));
        project
            .run_gantry("build -B src")
            .assert_rejected()
            .assert_output_contains("contains sources of the project");
    }
    assert_eq!(project.root.join("src").read_dir().unwrap().count(), 1);
}

#[test]
fn file_with_newer_format_is_rejected_and_preserved() {
    let project = create_app_project("");
    project.run_gantry("configure").assert_success();
    project.run_gantry("lock").assert_success();
    project.write_file("build/devel/installed.json", r#"{"format":1,"installations":[]}"#);
    project.write_file(".gantry-release", r#"{"format":1,"version":"1.2.0","time":1}"#);
    for (name, subcommands) in [
        ("build/devel/settings.toml", &["configure", "build", "clean"][..]),
        ("build/configured.toml", &["configure", "build"]),
        ("build/devel/.gantry/configured.json", &["configure", "build", "clean"]),
        ("build/devel/installed.json", &["uninstall"]),
        (".gantry-release", &["package"]),
        ("Gantry.lock", &["lock", "check --locked"]),
    ] {
        let original_text = project.read_file(name);
        let newer_text =
            original_text.replace("format = ", "format = 9").replace("\"format\":", "\"format\":9");
        project.write_file(name, &newer_text);
        for subcommand in subcommands {
            project
                .run_gantry(subcommand)
                .assert_rejected()
                .assert_output_contains("written by a newer Gantry")
                .assert_output_contains("upgrade");
        }
        assert_eq!(project.read_file(name), newer_text);
        project.write_file(name, original_text);
    }
}

#[test]
fn project_name_cannot_escape_install_prefix() {
    let project = Project::new("[[install]]\nfiles = 'Gantry.toml'\nto = '${docdir}'");
    project.write_file(
        "Gantry.toml",
        project.read_file("Gantry.toml").replace("demo", "../../../../up"),
    );
    assert_eq!(
        project.run_gantry("install --list --prefix /p").stdout,
        "/p/share/doc/up/Gantry.toml\n"
    );
}
