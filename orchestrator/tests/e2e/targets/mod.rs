//! Every kind of host target, built with real compilers and then run.

mod bindings;
mod cmake;
mod commands;
mod errors;
mod libraries;
mod library_variants;
mod reproducible;
mod shadowing;
mod testing;
mod usage;
mod vendor;

use crate::support::{CommandOutput, Project};

/// A program that prints the return value of `int value(void)`.
const PRINT_VALUE_SOURCE: &str =
    "#include <stdio.h>\nint value(void);\nint main(void) { printf(\"%d\", value()); }\n";

const CROSS_HOST_OPTION: &str = "--host aarch64-linux-gnu";
const EMULATOR: &str = "qemu-aarch64 -L /usr/aarch64-linux-gnu";

/// Runs `command_line` and returns the label of each executed step, excluding cache hits.
#[track_caller]
fn build_and_list_executed_steps(project: &Project, command_line: &str) -> Vec<String> {
    list_steps_with_outcome(
        &project.run_gantry(&format!("{command_line} --message-format json")).assert_success(),
        "ran",
    )
}

fn list_steps_with_outcome(output: &CommandOutput, outcome: &str) -> Vec<String> {
    let events = output.stdout.lines().map(|line| serde_json::from_str(line).unwrap());
    let steps = events.filter(|event: &serde_json::Value| event["outcome"] == outcome);
    let get_string = |value: &serde_json::Value| value.as_str().unwrap().to_owned();
    let mut steps: Vec<_> = steps
        .map(|step| format!("{} {}", get_string(&step["verb"]), get_string(&step["subject"])))
        .collect();
    steps.sort();
    steps
}

#[track_caller]
fn capture_stdout(project: &Project, command_line: &str) -> String {
    project.run_command(command_line).assert_success().stdout
}

/// Returns the values of the `tag` entries, such as `SONAME`, in the dynamic section of `file`.
fn read_dynamic_entries(project: &Project, file: &str, tag: &str) -> Vec<String> {
    let section = capture_stdout(project, &format!("readelf -d {file}"));
    let entries = section.lines().filter(|line| line.contains(&format!("({tag})")));
    entries.map(|line| line.split(['[', ']']).nth(1).unwrap().to_owned()).collect()
}

fn list_exported_symbols(project: &Project, file: &str) -> Vec<String> {
    let symbols = capture_stdout(project, &format!("nm -D --defined-only {file}"));
    symbols.lines().filter_map(|line| Some(line.split_once(" T ")?.1.to_owned())).collect()
}

/// Returns a `PATH=` assignment that provides only GCC, binutils and `extra_tools`.
fn create_minimal_path(project: &Project, extra_tools: &[&str]) -> String {
    let directory = project.root.with_file_name("bare-path");
    std::fs::create_dir_all(&directory).unwrap();
    for name in ["cc", "gcc", "gcc-ar", "as", "ld", "ar"].iter().chain(extra_tools) {
        std::os::unix::fs::symlink(format!("/usr/bin/{name}"), directory.join(name)).unwrap();
    }
    format!("PATH={directory}")
}
