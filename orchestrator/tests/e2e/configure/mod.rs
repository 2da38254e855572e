//! `gantry configure`: from the manifest's tables to generated headers.

mod cross;
mod headers;
mod manifest;
mod package_precedence;
mod packages;
mod probes;

use crate::support::Project;

const CONFIG_H: &str = "[headers.\"config.h\"]\n";

/// Creates a project that generates `config.h` without a template.
fn create_project(manifest: &str) -> Project {
    Project::new(&format!("{CONFIG_H}{manifest}"))
}

/// Asserts the value of each macro in `config.h`. `None` means undefined.
#[track_caller]
fn assert_macros(project: &Project, expected: &[(&str, Option<&str>)]) {
    let header = project.read_file("build/devel/include/config.h");
    for (name, value) in expected {
        let expected_line = match value {
            Some(value) => format!("#define {name} {value}"),
            None => format!("/* #undef {name} */"),
        };
        assert!(
            header.lines().any(|header_line| header_line == expected_line),
            "no `{expected_line}` in:\n{header}"
        );
    }
}

const DEFINED: Option<&str> = Some("1");
const UNDEFINED: Option<&str> = None;
