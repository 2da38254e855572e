//! Per-target and per-file flags.

use super::{
    MAIN_SOURCE, create_c_project, create_mixed_project, filter_arguments, get_compile_command,
};
use crate::support::Project;

#[test]
fn conflicts_in_all_targets_and_files_are_reported_together() {
    let project = Project::new(
        r#"[targets.one]
kind = "executable"
sources = ["one.c"]
flags = ["-fsanitize=thread"]

[targets.two]
kind = "executable"
sources = ["two.c", "three.c"]
defines = ["LEVEL=1"]
files = [{ match = "three.c", defines = ["LEVEL=2"] }]
link-flags = ["-Wl,--no-such-option"]
"#,
    );
    project
        .write_file("one.c", MAIN_SOURCE)
        .write_file("two.c", MAIN_SOURCE)
        .write_file("three.c", "int three;\n");
    project.run_gantry("check --profile asan").assert_rejected().assert_transcript(
        r#"error: `address` and `thread` sanitizers cannot be combined
  built-in profiles/asan.toml:4  gives `-fsanitize=address`
    | sanitizers = ["address"]
  Gantry.toml:7                  gives `-fsanitize=thread`
    | flags = ["-fsanitize=thread"]
hint: build each in a separate directory
error: macro `LEVEL` is defined with two values
  Gantry.toml:12  gives `-DLEVEL=1`
    | defines = ["LEVEL=1"]
  Gantry.toml:13  gives `-DLEVEL=2`
    | files = [{ match = "three.c", defines = ["LEVEL=2"] }]
hint: remove one, or add `-ULEVEL` before the one that should take precedence
error: `-Wl,--no-such-option` does not work with the C compiler `[..]`
  Gantry.toml:14  gives `-Wl,--no-such-option`
    | link-flags = ["-Wl,--no-such-option"]
...
hint: remove or change it
"#,
    );
}

#[test]
fn target_conflict_is_reported_with_settings_conflict() {
    let project = create_c_project("flags = [\"-ftrapv\"]\nlink-flags = [\"-static\"]");
    let output =
        project.run_gantry("CFLAGS='-Og -fwrapv' check --profile release,asan").assert_rejected();
    output
        .assert_output_contains("optimising level")
        .assert_output_contains("both trap and wrap")
        .assert_output_contains("dynamically linked");
}

#[test]
fn target_sanitizer_flag_is_passed_to_link() {
    let project = create_c_project("flags = [\"-fsanitize=address\"]");
    project.run_gantry("build").assert_success();
    project.run_command("nm build/devel/bin/demo").assert_output_contains("__asan_init");
}

#[test]
fn target_can_override_distribution_flags() {
    let project = create_c_project(
        "flags = [\"-fno-lto\", \"-fno-stack-protector\", \"-O0\", \"-U_FORTIFY_SOURCE\"]",
    );
    let command_line = "CFLAGS='-O2 -flto=auto -fstack-protector-strong -D_FORTIFY_SOURCE=2' build";
    project
        .run_gantry(&format!("{command_line} --profile release"))
        .assert_success()
        .assert_output_excludes("warning");
    let command = get_compile_command(&project, "build/release", "own_source.c");
    assert_eq!(
        filter_arguments(&command, &["-O", "-flto", "-fno-lto"]),
        "-O2 -flto=auto -fno-lto -O0"
    );
}

#[test]
fn flags_referencing_target_files_and_symbols_pass_try_compile() {
    let project = create_c_project(
        r#"flags = ["-include", "config.h", "-fsanitize-coverage=trace-pc"]
link-flags = ["-Wl,--require-defined", "-Wl,counter", "-Wl,--defsym=alias=counter", "-Wl,-z,now"]
[headers."config.h"]"#,
    );
    project.run_gantry("check").assert_success();
}

#[test]
fn shared_library_rejects_flags_that_disable_pic() {
    let library_table = "[targets.lib]\nkind = \"shared-library\"\nsources = [\"a.c\"]";
    let project = Project::new(&format!("{library_table}\nflags = [\"-fPIE\"]"));
    project.write_file("a.c", "int a;\n");
    project
        .run_gantry("check")
        .assert_rejected()
        .assert_output_contains("Gantry.toml:7")
        .assert_output_contains("a later `-fPIE` cancels it");
    project.write_manifest(library_table).run_gantry("CFLAGS=-fno-pic build").assert_success();
    project
        .run_gantry("LDFLAGS=-static check")
        .assert_rejected()
        .assert_output_contains("LDFLAGS=-static");
}

#[test]
fn warning_is_reported_once_for_all_languages_and_files() {
    let project = create_mixed_project("files = [{ match = \"a.c\", flags = [\"-Wextra\"] }]");
    let output =
        project.run_gantry("CFLAGS='-w -Werror' CXXFLAGS='-w -Werror' build").assert_success();
    assert_eq!(output.stderr.matches("warning:").count(), 1, "{}", output.stderr);
}

#[test]
fn manifest_can_add_flag_rules() {
    let project = create_c_project(
        r#"[options]
exact = { type = "bool", default = true }

[[rules]]
when = "exact"
compile = ["-ffast-math|-Ofast"]
unless = ["-fno-finite-math-only"]
message = "the solver tests for NaN"
hint = "add -fno-finite-math-only"
"#,
    );
    project.run_gantry("check --set opt-level=fast").assert_rejected().assert_transcript(
        r#"error: the solver tests for NaN
  argument --set opt-level=fast  gives `-Ofast`
  Gantry.toml:14                 has this rule
    | message = "the solver tests for NaN"
hint: add -fno-finite-math-only
"#,
    );
    project.run_gantry("CFLAGS='-ffast-math -fno-fast-math' check").assert_success();
    project.run_gantry("CFLAGS='-ffast-math -fno-finite-math-only' check").assert_success();
    project.run_gantry("CFLAGS=-ffast-math check --disable-exact").assert_success();
}
