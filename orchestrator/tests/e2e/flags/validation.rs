//! Runs every row of `validation.tsv` with the compilers that the row lists.

use std::fs;

use super::create_c_project;
use crate::support::{CLANG, CommandOutput};

fn assert_row_outcomes(family: &str, compiler: &str, selected_outcome: &str) {
    let project = create_c_project("");
    let log_path = project.root.with_file_name("compiler.log");
    project.write_script(
        "logging-cc",
        &format!("echo \"$*\" >> '{log_path}'\nexec {compiler} \"$@\""),
    );
    let mut row_count = 0;
    for row in include_str!("validation.tsv").lines().skip(1) {
        let [outcome, cflags, ldflags, compilers, _reason] =
            row.split('\t').collect::<Vec<_>>()[..]
        else {
            panic!("malformed row: {row}");
        };
        if outcome != selected_outcome || ![family, "both"].contains(&compilers) {
            continue;
        }
        row_count += 1;
        fs::write(&log_path, "").unwrap();
        // A unique source forces a compile instead of reusing the object of an earlier row.
        project.write_file("own_source.c", format!("{}/* {row_count} */\n", super::MAIN_SOURCE));
        let mut command = project.create_gantry_command("CC=./logging-cc build");
        let CommandOutput { exit_code, stderr, .. } =
            CommandOutput::capture(command.env("CFLAGS", cflags).env("LDFLAGS", ldflags));
        let was_compiled = fs::read_to_string(&log_path).unwrap().contains("own_source");
        let warning_count = stderr.lines().filter(|line| line.starts_with("warning:")).count();
        let expected = match outcome {
            "reject" => (Some(2), false, 0),
            "warn" => (Some(0), true, 1),
            _ => (Some(0), true, 0),
        };
        assert_eq!((exit_code, was_compiled, warning_count), expected, "{row}\n{stderr}");
        if outcome != "accept" {
            for (name, flags) in [("CFLAGS", cflags), ("LDFLAGS", ldflags)] {
                // If only the link flags are invalid, the error must not list `CFLAGS`.
                let is_link_only_error = ldflags.contains(" -") && !ldflags.contains("-B");
                let should_be_listed =
                    !flags.is_empty() && (name == "LDFLAGS" || !is_link_only_error);
                let is_listed = stderr.contains(&format!("environment {name}={flags}"));
                assert_eq!(is_listed, should_be_listed, "{name} in {row}\n{stderr}");
            }
        }
    }
    assert!(row_count >= 6);
}

#[test]
fn gcc_rejects_before_any_source_is_compiled() {
    assert_row_outcomes("gcc", "gcc", "reject");
}

#[test]
fn gcc_warns_once_and_builds() {
    assert_row_outcomes("gcc", "gcc", "warn");
}

#[test]
fn gcc_accepts_valid_flags() {
    assert_row_outcomes("gcc", "gcc", "accept");
}

#[test]
fn clang_rejects_before_any_source_is_compiled() {
    assert_row_outcomes("clang", CLANG, "reject");
}

#[test]
fn clang_warns_once_and_builds() {
    assert_row_outcomes("clang", CLANG, "warn");
}

#[test]
fn clang_accepts_valid_flags() {
    assert_row_outcomes("clang", CLANG, "accept");
}

#[test]
fn rule_violation_starts_no_compiler() {
    let project = create_c_project("");
    project.write_script("logging-cc", "echo \"$*\" >> log\nexec gcc \"$@\"");
    project.run_gantry("CC=./logging-cc CFLAGS=-fsanitize=address,thread build").assert_rejected();
    project
        .run_gantry("CC=./logging-cc CFLAGS=-Og build --enable-compiler-opt=3")
        .assert_rejected();
    assert!(!project.root.join("log").exists());
}

#[test]
fn try_compile_success_and_failure_are_cached() {
    let project = create_c_project("");
    let log_path = project.root.with_file_name("compiler.log");
    project.write_script("logging-cc", &format!("echo \"$*\" >> '{log_path}'\nexec gcc \"$@\""));
    for (flags, exit_code) in [("-Wl,-z,relro", 0), ("-Wl,--no-such-option", 2)] {
        let command_line = format!("CC=./logging-cc LDFLAGS={flags} check");
        project.run_gantry(&command_line).assert_exit_code(exit_code);
        assert!(fs::read_to_string(&log_path).unwrap().contains(flags));
        fs::write(&log_path, "").unwrap();
        project.run_gantry(&command_line).assert_exit_code(exit_code);
        assert_eq!(fs::read_to_string(&log_path).unwrap(), "");
    }
}

#[test]
fn cached_try_compile_failure_is_invalidated_when_library_appears() {
    let project = create_c_project("");
    let command_line = "LDFLAGS=-Lsdk LIBS=-lsdk check";
    project
        .run_gantry(command_line)
        .assert_rejected()
        .assert_output_contains("`-lsdk` does not work");
    project.write_file("sdk/libsdk.a", "!<arch>\n");
    project.run_gantry(command_line).assert_success();
}
