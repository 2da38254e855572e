//! Layers, profiles, options, packagers' command lines and saved settings.

mod options;
mod packagers;
mod profiles;
mod saved;

use crate::support::Project;

/// Returns the value that `gantry explain NAME` prints for the setting `name`.
#[track_caller]
fn get_setting_value(project: &Project, name: &str, arguments: &str) -> String {
    let tokens = shlex::split(arguments).unwrap();
    let (variables, options) =
        tokens.split_at(tokens.iter().take_while(|token| !token.starts_with('-')).count());
    let line = variables
        .iter()
        .map(String::as_str)
        .chain(["explain", name])
        .chain(options.iter().map(String::as_str));
    let output = project.run_gantry(&shlex::try_join(line).unwrap()).assert_success();
    let value_line = output.stdout.lines().next().unwrap();
    value_line.split_once(" = ").unwrap().1.split("  # ").next().unwrap().to_owned()
}

#[test]
fn language_standard_aliases_are_equivalent() {
    let project = Project::new("");
    project.run_gantry("CFLAGS=-std=gnu18 check --set c-standard=gnu17").assert_success();
    project.run_gantry("CFLAGS=-ansi check --set c-standard=90").assert_success();
    project
        .run_gantry("CFLAGS=-ansi check --set c-standard=c11")
        .assert_rejected()
        .assert_output_contains("CFLAGS=-ansi");
    assert_eq!(get_setting_value(&project, "cxx-standard", "CXXFLAGS=-ansi"), "c++98");
    assert_eq!(get_setting_value(&project, "cxx-standard", "--set cxx-standard=c++1z"), "c++17");
}
