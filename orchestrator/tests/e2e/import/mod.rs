//! Compares `gantry import` with the macros that each project's `configure` defines.

mod automake;
mod errors;
mod macro_equivalence;
mod unresolved;

use crate::support::{CommandOutput, Project};

/// Creates a project whose `configure.ac` has `body` between a standard prologue and `AC_OUTPUT`.
fn create_autoconf_project(body: &str) -> Project {
    let project = Project::new("");
    std::fs::remove_file(project.root.join("Gantry.toml")).unwrap();
    let prologue = "AC_INIT([demo], [1.2.0])\nAC_CONFIG_HEADERS([config.h])\nAC_PROG_CC";
    project.write_file("configure.ac", format!("{prologue}\n{body}\nAC_OUTPUT\n"));
    project
}

/// Like [`create_autoconf_project`], and also runs `autoreconf`.
fn create_generated_project(body: &str) -> Project {
    let project = create_autoconf_project(body);
    project.run_command("autoreconf --install").assert_success();
    project
}

/// Runs `import --verify`, and asserts that no macro is wrong and `flagged_count` are flagged.
#[track_caller]
fn assert_verifies(project: &Project, arguments: &str, flagged_count: usize) -> CommandOutput {
    let output = project.run_gantry(&format!("import --verify {arguments}")).assert_success();
    output.assert_output_contains(&format!(", flagged: {flagged_count}, wrong: 0\n"))
}
