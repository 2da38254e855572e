//! Which flags are rejected, warned about or accepted, and which arguments the compiler receives.

mod composition;
mod distributions;
mod host;
mod layer_stacks;
mod optimization_level;
mod options;
mod targets;
mod transcripts;
mod validation;

use crate::support::Project;

pub const MAIN_SOURCE: &str = "\
#include <stdio.h>
int counter;
int main(void) {
    counter++;
    return puts(\"hello\") < 0;
}
";

/// Creates a project with one C executable. `extra_manifest` follows the target's keys.
pub fn create_c_project(extra_manifest: &str) -> Project {
    let target = "[targets.demo]\nkind = \"executable\"\nsources = [\"own_source.c\"]";
    let project = Project::new(&format!("{target}\n{extra_manifest}"));
    project.write_file("own_source.c", MAIN_SOURCE);
    project
}

/// Creates a project with one C and C++ executable. `extra_manifest` follows the target's keys.
pub fn create_mixed_project(extra_manifest: &str) -> Project {
    let target = "[targets.demo]\nkind = \"executable\"\nsources = [\"a.c\", \"b.cpp\"]";
    let project = Project::new(&format!("{target}\n{extra_manifest}"));
    project
        .write_file("a.c", MAIN_SOURCE)
        .write_file("b.cpp", "int twice(int x) { return 2 * x; }\n");
    project
}

/// Returns the command that compiles `source` in `build_dir`.
#[track_caller]
pub fn get_compile_command(project: &Project, build_dir: &str, source: &str) -> Vec<String> {
    let text = project.read_file(&format!("{build_dir}/compile_commands.json"));
    let entries: Vec<serde_json::Value> = serde_json::from_str(&text).unwrap();
    let entry = entries.iter().find(|entry| entry["file"].as_str().unwrap().ends_with(source));
    serde_json::from_value(entry.unwrap()["arguments"].clone()).unwrap()
}

/// Joins the arguments of `command` that start with one of `prefixes`, in order.
pub fn filter_arguments(command: &[String], prefixes: &[&str]) -> String {
    let matching_arguments = command
        .iter()
        .filter(|argument| prefixes.iter().any(|prefix| argument.starts_with(prefix)));
    matching_arguments.cloned().collect::<Vec<_>>().join(" ")
}
