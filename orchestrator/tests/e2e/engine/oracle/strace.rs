//! Collects the paths that a build's child processes accessed, using `strace`. Shares no code with
//! the tracer under test.

use std::collections::BTreeSet;
use std::fs;

use camino::{Utf8Component, Utf8Path, Utf8PathBuf};
use regex_lite::Regex;

use crate::support::{CommandOutput, Project};

#[derive(Default)]
pub struct Accesses {
    /// Absolute paths passed to open, stat or exec calls, whether or not they exist.
    pub paths: BTreeSet<Utf8PathBuf>,
    /// Absolute paths of directories whose entries were read.
    pub listed_directories: BTreeSet<Utf8PathBuf>,
}

struct LogReader<'a> {
    log_directory: &'a Utf8Path,
    /// Captures a call's name, the path of its directory descriptor, and its first path argument.
    call_pattern: Regex,
    accesses: Accesses,
}

/// Runs `gantry` with `arguments` under `strace`, which writes one log for each thread.
pub fn trace_build(
    project: &Project,
    variables: &[(&str, String)],
    arguments: &[String],
) -> Accesses {
    let temp_dir = tempfile::tempdir().unwrap();
    let log_directory = Utf8Path::from_path(temp_dir.path()).unwrap();
    let mut command = project.create_command("strace");
    command.args([
        "-f",
        "-ff",
        "-y",
        "--seccomp-bpf",
        "-e",
        "trace=%file,%process,getdents64,fchdir",
    ]);
    command.arg("-o").arg(log_directory.join("log"));
    command.args(["sh", "-c", "echo $$; exec \"$@\"", "sh", env!("CARGO_BIN_EXE_gantry")]);
    let output = CommandOutput::capture(command.args(arguments).envs(variables.iter().cloned()))
        .assert_success();

    let call_pattern = Regex::new(r#"^(\w+)\((?:\w+<([^>]*)>(?:, )?)?(?:"([^"]*)")?"#).unwrap();
    let mut reader = LogReader { log_directory, call_pattern, accesses: Accesses::default() };
    reader.read_log(output.stdout.lines().next().unwrap(), project.root.clone(), false);
    reader.accesses
}

impl LogReader<'_> {
    fn read_log(&mut self, thread_id: &str, mut working_directory: Utf8PathBuf, is_child: bool) {
        let log = fs::read_to_string(self.log_directory.join(format!("log.{thread_id}"))).unwrap();
        for line in log.lines() {
            let Some(captures) = self.call_pattern.captures(line) else { continue };
            let get_capture = |index| captures.get(index).map(|capture| capture.as_str());
            let result = line.rsplit_once(" = ").map_or("", |(_, result)| result);
            let base = get_capture(2).map_or(&*working_directory, Utf8Path::new);
            let path = resolve_path(&working_directory, base, get_capture(3).unwrap_or(""));
            match &captures[1] {
                "clone" | "clone3" | "fork" | "vfork" if result.parse::<u32>().is_ok() => {
                    let is_new_process = !line.contains("CLONE_THREAD");
                    self.read_log(result, working_directory.clone(), is_child || is_new_process);
                }
                "chdir" | "fchdir" if result == "0" => working_directory = path,
                "getdents64" if is_child => _ = self.accesses.listed_directories.insert(path),
                _ if is_child => _ = self.accesses.paths.insert(path),
                _ => {}
            }
        }
    }
}

fn resolve_path(working_directory: &Utf8Path, base: &Utf8Path, argument: &str) -> Utf8PathBuf {
    let path = match Utf8Path::new(argument).strip_prefix("/proc/self/cwd") {
        Ok(relative_path) => working_directory.join(relative_path),
        Err(_) => base.join(argument),
    };
    let mut resolved_path = Utf8PathBuf::new();
    for component in path.components() {
        match component {
            Utf8Component::ParentDir => _ = resolved_path.pop(),
            _ => resolved_path.push(component),
        }
    }
    resolved_path
}
