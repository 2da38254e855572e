//! No child process outlives Gantry, and probes and links share an outer jobserver.

use std::process::Stdio;

use super::{create_app_project, format_command_target, wait_until};
use crate::support::Project;

/// Starts a daemon, which leaves its process group, and waits until it has written its ID to `$PID`.
const START_DAEMON: &str = "setsid sh -c 'echo $$ > \"$PID\"; exec sleep 600' <&- >&- 2>&- & \
    until [ -s \"$PID\" ]; do sleep 0.01; done";

#[track_caller]
fn wait_until_exited(project: &Project, pid_file: &str) {
    for pid in project.read_file(pid_file).split_whitespace() {
        wait_until(|| std::fs::read_link(format!("/proc/{pid}/exe")).is_err());
    }
}

#[test]
fn daemons_of_probes_steps_and_tests_are_killed() {
    let project = Project::new("");
    let format_script =
        |name: &str| format!("PID={}/../{name}.pid; export PID; {START_DAEMON}", project.root);
    project
        .write_script("probe", &format_script("probe"))
        .write_script("test", &format_script("test"));
    let step =
        format_command_target("step", "", &format!("{}; touch \"$1\"", format_script("step")));
    project.write_manifest(&format!(
        "[[probes]]\nname = \"p\"\ncommand = [\"./probe\"]\n{step}[targets.t]\nkind = \"test\"\ncommand = [\"./test\"]"
    ));
    for tracing in ["on", "off"] {
        for subcommand in ["configure", "build", "test"] {
            project.run_gantry(&format!("GANTRY_TRACING={tracing} {subcommand}")).assert_success();
        }
        for pid_file in ["../probe.pid", "../step.pid", "../test.pid"] {
            wait_until_exited(&project, pid_file);
            project.remove_path(pid_file);
        }
        project.remove_path("build");
    }
}

#[test]
fn killing_gantry_terminates_the_daemon_of_a_step() {
    let script = format!("PID=../pid; export PID; {START_DAEMON}; touch ../started; sleep 600");
    let project = Project::new(&format_command_target("step", "", &script));
    let mut gantry = project.create_gantry_command("build").stderr(Stdio::null()).spawn().unwrap();
    wait_until(|| project.has_file("../started"));
    gantry.kill().unwrap();
    gantry.wait().unwrap();
    wait_until_exited(&project, "../pid");
}

#[test]
fn killing_gantry_terminates_a_probe_program_and_removes_its_directory() {
    let project = Project::new("");
    project.write_file("tmp/keep", "").write_manifest(&format!(
        "[[probes]]\nname = \"A\"\nruns = '''#include <stdio.h>\n#include <unistd.h>\n\
        int main(void) {{ int child = fork(); if (child) {{ FILE *file = fopen(\"{}/pids\", \"w\");\n\
        fprintf(file, \"%d %d\", getpid(), child); fclose(file); }} return sleep(600); }}'''",
        project.root
    ));
    let mut command =
        project.create_gantry_command(&format!("TMPDIR={}/tmp configure", project.root));
    let mut gantry = command.stderr(Stdio::null()).spawn().unwrap();
    wait_until(|| project.has_file("pids") && !project.read_file("pids").is_empty());
    let count_temp_files = || project.root.join("tmp").read_dir().unwrap().count();
    assert!(count_temp_files() > 1);
    gantry.kill().unwrap();
    gantry.wait().unwrap();
    wait_until_exited(&project, "pids");
    wait_until(|| count_temp_files() == 1);
}

/// Runs `arguments` under a FIFO jobserver that has no token other than the implicit one.
fn run_under_empty_jobserver(project: &Project, arguments: &str) {
    let gantry = env!("CARGO_BIN_EXE_gantry");
    let script = format!(
        "mkfifo tokens; exec 3<>tokens; MAKEFLAGS='-j2 --jobserver-auth=fifo:tokens' '{gantry}' {arguments}"
    );
    project
        .write_script("outer", &script)
        .run_command("./outer")
        .assert_success()
        .assert_output_excludes("option requires");
}

#[test]
fn probes_take_tokens_from_an_outer_jobserver() {
    let format_probe = |index| {
        format!(
            "[[probes]]\nname = \"P{index}\"\nruns = \"int main(void) {{ return {index}; }}\"\n"
        )
    };
    let project = Project::new(&(0..4).map(format_probe).collect::<String>());
    project.write_script(
        "cc",
        "echo + >> ../log; gcc \"$@\"; status=$?; echo - >> ../log; exit $status",
    );
    run_under_empty_jobserver(&project, &format!("configure CC={}/cc", project.root));
    let log = project.read_file("../log");
    assert!(log.len() > 16 && !log.contains("+\n+"), "{log}");
}

#[test]
fn link_receives_a_fifo_jobserver_as_descriptors() {
    let project = create_app_project("", "#define V 1");
    project.write_script("cc", "echo \"$MAKEFLAGS\" >> ../makeflags; exec gcc \"$@\"");
    run_under_empty_jobserver(&project, &format!("build --profile lto CC={}/cc", project.root));
    let makeflags = project.read_file("../makeflags");
    assert!(
        makeflags.contains("-j2 --jobserver-auth=") && !makeflags.contains("fifo:"),
        "{makeflags}"
    );
}
