//! The next build is correct after a signal, a full disk, an edit during a step, or a concurrent build.

use std::process::{Child, Stdio};

use super::{assert_same_outputs, create_app_project, format_command_target, wait_until};
use crate::support::Project;

fn spawn_gantry(project: &Project, line: &str) -> Child {
    project.create_gantry_command(line).stderr(Stdio::null()).spawn().unwrap()
}

/// Starts a build whose step writes a partial output and then, unless the file `go` exists, blocks
/// in a grandchild that ignores SIGINT and SIGTERM. Also returns the grandchild's process ID.
fn spawn_hanging_build() -> (Project, Child, String) {
    let project = Project::new(&format_command_target(
        "slow",
        "",
        "echo partial > \"$1\"; ./hang; echo complete > \"$1\"",
    ));
    project.write_script(
        "hang",
        "[ -e go ] && exit; trap '' INT TERM; echo $$ > p; mv p pid; exec sleep 100",
    );
    let build = spawn_gantry(&project, "build");
    wait_until(|| project.has_file("pid"));
    let pid = project.read_file("pid").trim().to_owned();
    (project, build, pid)
}

fn has_exited(pid: &str) -> bool {
    std::fs::read_to_string(format!("/proc/{pid}/stat")).map_or(true, |stat| stat.contains(") Z "))
}

#[test]
fn sigint_and_sigkill_terminate_all_descendants() {
    for (signal, expected_exit_code) in [("INT", Some(130)), ("KILL", None)] {
        let (project, mut build, grandchild_pid) = spawn_hanging_build();
        project.run_command(&format!("sh -c 'kill -s {signal} {}'", build.id())).assert_success();
        assert_eq!(build.wait().unwrap().code(), expected_exit_code);
        wait_until(|| has_exited(&grandchild_pid));
        project
            .write_file("go", "")
            .run_gantry("build")
            .assert_success()
            .assert_output_contains("1 ran");
        assert_eq!(project.read_file("build/devel/gen/slow/slow.txt"), "complete\n");
    }
}

#[test]
fn interrupt_during_probes_removes_temp_directory() {
    let project =
        Project::new("[[probes]]\nname = \"SLOW\"\nruns = \"int main(void) { return 0; }\"");
    project
        .write_file("tmp/kept", "")
        .write_script("hang", "touch \"$TMPDIR/../hangs\"; exec sleep 100");
    let root = &project.root;
    let line =
        format!("TMPDIR={root}/tmp configure --host=aarch64-linux-gnu --set emulator={root}/hang");
    let mut configure = spawn_gantry(&project, &line);
    wait_until(|| project.has_file("hangs"));
    project.run_command(&format!("sh -c 'kill -s INT {}'", configure.id())).assert_success();
    assert_eq!(configure.wait().unwrap().code(), Some(130));
    assert_eq!(project.run_command("ls tmp").assert_success().stdout, "kept\n");
}

#[test]
fn second_process_waits_for_build_directory_lock() {
    let (project, mut first, _) = spawn_hanging_build();
    let log = std::fs::File::create(project.root.join("second")).unwrap();
    let mut second = project.create_gantry_command("build").stderr(log).spawn().unwrap();
    wait_until(|| project.read_file("second").contains("Waiting for another gantry"));
    project.write_file("go", "");
    first.kill().and_then(|()| first.wait()).unwrap();
    assert!(second.wait().unwrap().success());
    assert_eq!(project.read_file("build/devel/gen/slow/slow.txt"), "complete\n");
}

#[test]
fn concurrent_builds_sharing_directory_and_small_cache_succeed() {
    let project = create_app_project("", "#include <stddef.h>\n#define V 1");
    let directories = ["a", "a", "a", "b", "c", "d"];
    let processes = directories
        .map(|name| spawn_gantry(&project, &format!("GANTRY_CACHE_SIZE=30K build -B {name}")));
    for mut process in processes {
        assert!(process.wait().unwrap().success());
    }
    project.run_gantry("build -B clean --set cache=false").assert_success();
    for directory in &directories[2..] {
        assert_same_outputs(&project.root.join(directory), &project.root.join("clean"), "a race");
    }
}

/// Installs a compiler wrapper that runs the shell commands `before` and `after` around the next
/// compile of `main.c`. Returns the build arguments that select the wrapper.
fn install_hooked_compiler(project: &Project, before: &str, after: &str) -> String {
    project.write_file("armed", "").write_script("cc", &format!(
        "case \"$*\" in *' main.c '*) [ -e armed ] && rm armed && {{ {before}; gcc \"$@\"; {after}; exit; }};; esac\n\
        exec gcc \"$@\""
    ));
    format!("build CC={}/cc", project.root)
}

#[test]
fn step_with_input_modified_during_run_is_not_recorded_or_cached() {
    let format_header_edit =
        |value| format!("echo '#define V {value}' > lo/v.h; touch -d 2001-01-01 lo/v.h");
    for (before, after, expected) in [
        (":".to_owned(), format_header_edit(2), 2),
        (format_header_edit(2), format_header_edit(1), 1),
        (":".to_owned(), "echo '#define V 3' > v.h".to_owned(), 3),
        (":".to_owned(), "echo 'int main(void) { return 4; }' > main.c".to_owned(), 4),
    ] {
        let project = create_app_project("include-dirs = [\"lo\"]", "#include \"v.h\"");
        let build =
            install_hooked_compiler(project.write_file("lo/v.h", "#define V 1\n"), &before, &after);
        project
            .run_gantry(&build)
            .assert_success()
            .assert_output_contains("changed while compiling main.c");
        project.assert_builds_to(&build, expected).assert_output_contains("Compiling main.c");
    }
}

#[test]
fn output_of_crashed_compiler_is_discarded() {
    let project = create_app_project("", "#define V 1");
    let build = install_hooked_compiler(&project, ":", "kill -s KILL $$");
    project.run_gantry(&build).assert_exit_code(1).assert_output_contains("SIGKILL");
    project.assert_builds_to(&build, 1).assert_output_contains("Compiling main.c");
}

/// A file size limit causes partial writes, like a full disk.
#[test]
fn build_directory_and_cache_recover_from_partial_writes() {
    let project = create_app_project("", "#include <stdio.h>\n#define V 1");
    project.run_gantry("build -B clean --set cache=false").assert_success();
    let gantry = env!("CARGO_BIN_EXE_gantry");
    for block_count in [0, 1, 2, 4, 8, 16, 24] {
        // The first iteration runs the steps, and the second restores them from the cache.
        for _ in 0..2 {
            project.write_script(
                "limited-build",
                &format!("trap '' XFSZ; ulimit -f {block_count}; exec '{gantry}' build"),
            );
            project
                .run_command("./limited-build")
                .assert_exit_code(1)
                .assert_output_excludes("panicked");
            project.run_gantry("build").assert_success();
            let description = format!("a limit of {block_count} blocks");
            assert_same_outputs(
                &project.root.join("build/devel"),
                &project.root.join("clean"),
                &description,
            );
            project.remove_path("build");
        }
        project.remove_step_cache();
    }
}
