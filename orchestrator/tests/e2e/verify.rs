//! `gantry verify` and build reproducibility.

use crate::support::{CLANG, Project, get_repository_root};

fn verify_vendor(settings: &str) {
    let project = Project::new("");
    project
        .run_command(&format!("cp -r '{0}/Gantry.toml' '{0}/vendor' .", get_repository_root()))
        .assert_success();
    project
        .run_gantry(&format!("verify {settings}"))
        .assert_success()
        .assert_output_contains("Verified")
        .assert_output_excludes("Skipped");
}

#[test]
fn vendor_is_reproducible_with_gcc_and_debug_information() {
    verify_vendor("-B ../outside --set device-debug-info=2");
}

#[test]
fn vendor_is_reproducible_with_gcc_and_lto() {
    verify_vendor("--profile release,lto CFLAGS=-g");
}

#[test]
fn vendor_is_reproducible_with_clang_and_debug_information() {
    verify_vendor(&format!("-B ../outside CC={CLANG}"));
}

#[test]
fn vendor_is_reproducible_with_clang_and_lto() {
    verify_vendor(&format!("--profile release,lto CC={CLANG} CFLAGS=-g"));
}

#[test]
fn nondeterminism_is_attributed_to_first_differing_step() {
    let project = Project::new(
        r#"
[targets.stamp]
kind = "command"
command = ["./stamp.sh", "${outputs}"]
outputs = ["stamp.c"]

[targets.app]
kind = "executable"
sources = ["main.c", "${target.stamp}"]
"#,
    );
    project.write_file("main.c", "int main(void) { return 0; }\n");
    for (source, is_deterministic) in
        [("echo same", true), ("date +%s", false), ("pwd -P", false), ("stat -c %y main.c", false)]
    {
        project.write_script(
            "stamp.sh",
            &format!("echo \"const char stamp[] = \\\"$({source})\\\";\" > \"$1\""),
        );
        let output =
            project.run_gantry(&format!("TMPDIR={} verify", project.root.parent().unwrap()));
        if is_deterministic {
            output.assert_success();
        } else {
            let output = output
                .assert_exit_code(1)
                .assert_output_contains("target `stamp`")
                .assert_output_contains("differs: bin/app");
            output.assert_output_excludes("target `app`").assert_output_excludes("main.c.o");
        }
    }
}

#[test]
fn build_date_defaults_to_commit_date() {
    let project =
        Project::new("[targets.app]\nkind = 'executable'\nsources = ['main.c', 'plain.c']\n");
    project.write_file(
        "main.c",
        "#include <stdio.h>\nint main(void) { puts(__DATE__ \" \" __TIME__); }\n",
    );
    project.write_file("plain.c", "int plain;\n").write_file(".gitignore", "/build\n");
    let create_commit = |time: u32| {
        let git = format!(
            "GIT_COMMITTER_DATE='@{time} +0000' git -c user.name=a -c user.email=a@example.org"
        );
        project.run_command(&format!("{git} commit --allow-empty -m next")).assert_success();
    };
    let read_build_date = || project.run_command("build/devel/bin/app").stdout;
    project.run_command("git init").assert_success();
    project.run_command("git add .").assert_success();
    create_commit(1_000_000_000);
    project.run_gantry("build").assert_success();
    assert_eq!(read_build_date(), "Sep  9 2001 01:46:40\n");
    project.run_gantry("verify").assert_success();
    create_commit(1_000_000_001);
    project
        .run_gantry("build")
        .assert_success()
        .assert_output_contains("main.c")
        .assert_output_excludes("plain.c");
    assert_eq!(read_build_date(), "Sep  9 2001 01:46:41\n");
    project.run_gantry("SOURCE_DATE_EPOCH=86400 build").assert_success();
    assert_eq!(read_build_date(), "Jan  2 1970 00:00:00\n");
}

#[test]
fn debugger_finds_sources() {
    let project = Project::new("[targets.app]\nkind = 'executable'\nsources = ['src/main.c']\n");
    project.write_file("src/main.c", "int main(void) {\n  return 0; /* marker */\n}\n");
    project.run_gantry("build").assert_success();
    project
        .run_command("gdb -batch -ex 'list main' build/devel/bin/app")
        .assert_success()
        .assert_output_contains("/* marker */");
}

#[test]
fn project_in_repository_subdirectory_uses_commit_date() {
    let project = Project::new_in_directory(
        "repository/sub",
        "[targets.app]\nkind = 'executable'\nsources = 'main.c'\n",
    );
    project.write_file("main.c", "int main(void) { return *(volatile char *)__TIME__; }\n");
    project.run_command("git init ..").assert_success();
    project.run_command("git add .").assert_success();
    project
        .run_command("git -c user.name=a -c user.email=a@example.org commit -m first")
        .assert_success();
    project.run_gantry("verify").assert_success();
}

#[test]
fn interrupt_stops_verify_and_removes_temporary_copy() {
    let project =
        Project::new("[targets.slow]\nkind = 'command'\ncommand = './slow.sh'\nstdout = 'x'\n");
    let (started_marker, temp_dir) =
        (project.root.with_file_name("started"), project.root.with_file_name("tmp"));
    std::fs::create_dir(&temp_dir).unwrap();
    project.write_script("slow.sh", &format!("touch {started_marker}; exec sleep 600"));
    let mut verify =
        project.create_gantry_command(&format!("TMPDIR={temp_dir} verify")).spawn().unwrap();
    while !started_marker.exists() {
        assert_eq!(verify.try_wait().unwrap(), None);
        std::thread::sleep(std::time::Duration::from_millis(20));
    }
    project.run_command(&format!("sh -c 'kill {}'", verify.id())).assert_success();
    assert_eq!(verify.wait().unwrap().code(), Some(130));
    assert_eq!(project.run_command(&format!("ls {temp_dir}")).stdout, "");
}
