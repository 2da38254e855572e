//! Signals during `install` and `package`.

use std::process::Stdio;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};

use super::ShellCommands;
use crate::support::Project;

/// Runs `gantry` with `arguments`, sends `signal` once `is_ready`, and returns the exit status.
fn interrupt_gantry(
    project: &Project,
    arguments: &str,
    signal: Signal,
    is_ready: impl Fn() -> bool,
) -> Option<i32> {
    let mut child = project.create_gantry_command(arguments).stderr(Stdio::null()).spawn().unwrap();
    let deadline = Instant::now() + Duration::from_secs(120);
    while !is_ready() {
        assert!(child.try_wait().unwrap().is_none() && Instant::now() < deadline);
        std::thread::sleep(Duration::from_millis(1));
    }
    kill_process(Pid::from_child(&child), signal).unwrap();
    child.wait().unwrap().code()
}

#[test]
fn interrupted_or_killed_install_can_be_uninstalled() {
    let project = Project::new("[[install]]\nto = 'share'\nfiles = 'data/*'\n");
    project.run_shell("mkdir data stage; cd data; seq 10000 15000 | xargs touch");
    let first_file = project.root.join("stage/p/share/10000");
    for (signal, expected_status) in [(Signal::INT, Some(130)), (Signal::KILL, None)] {
        let arguments = "install --destdir stage --prefix /p";
        let status = interrupt_gantry(&project, arguments, signal, || first_file.exists());
        assert_eq!(status, expected_status);
        assert!(!project.root.join("stage/p/share/15000").exists());
        project.run_gantry("clean").assert_success();
        project.run_gantry("uninstall --destdir stage --prefix /p").assert_success();
        assert_eq!(project.run_shell("find stage"), "stage\n");
    }
}

#[test]
fn interrupted_or_killed_package_writes_no_partial_output() {
    let project = Project::new("[[install]]\nto = 'share'\nfiles = 'data'\n");
    let find_archives = || project.run_shell("find . -name '*.tar.gz' 2>/dev/null || true");
    project.run_shell("truncate -s 4G data");
    for signal in [Signal::KILL, Signal::TERM] {
        let previous_archives = find_archives();
        let is_writing = || !["", &previous_archives].contains(&find_archives().as_str());
        interrupt_gantry(&project, "package -o out/dist", signal, is_writing);
        assert!(!project.root.join("out").exists());
    }
    assert_eq!(project.run_shell("find build/devel/.gantry/package-staging -mindepth 1"), "");
}
