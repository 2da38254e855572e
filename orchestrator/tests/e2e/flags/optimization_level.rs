//! `OPTIMIZATION_LEVEL` matches the level that the compiler driver reports for the compile command.

use super::get_compile_command;
use crate::support::{CLANG, CommandOutput, Project};

const SOURCE_PREAMBLE: &str = r#"
#include "config.h"
#ifndef OPTIMIZATION_LEVEL
#define OPTIMIZATION_LEVEL 9
#endif
"#;

/// A command line that sets the optimization level, and the equivalent `-O` flag.
const LEVEL_CASES: &[(&str, &str)] = &[
    ("build", "-O0"),
    ("build --profile release", "-O3"),
    ("build --profile og-debug", "-Og"),
    ("build --profile raw", "-O1"),
    ("build --set opt-level=s", "-Os"),
    ("build --enable-compiler-opt=2", "-O2"),
    ("build --profile release CFLAGS=-O2", "-O2"),
    ("build --profile raw --set opt-level=2", "-O2"),
    ("CFLAGS=-Og build", "-Og"),
    ("CFLAGS=-O build", "-O1"),
    ("CFLAGS='-O0 -O7' build", "-O3"),
    ("CFLAGS='-O2 -I -O0' LDFLAGS=-Wl,-O1 build", "-O2"),
    ("CXXFLAGS=--optimize=2 build", "-O2"),
    ("CPPFLAGS=-O1 build --profile release", "-O1"),
    ("CFLAGS=@options build", "-Os"),
    ("CC='COMPILER -O2' build --profile raw", "-O2"),
    ("CC='COMPILER -O2' CFLAGS=-O1 build", "-O1"),
];

fn create_project(extra_manifest: &str) -> Project {
    let project = Project::new(&format!(
        "[headers.\"config.h\"]\n[targets.demo]\nkind = \"executable\"\nsources = [\"a.c\", \"b.cpp\"]\n{extra_manifest}"
    ));
    let c_source =
        "int cxx_level(void);\nint main(void) { return 10 * OPTIMIZATION_LEVEL + cxx_level(); }";
    let cxx_source = "extern \"C\" int cxx_level() { return OPTIMIZATION_LEVEL; }";
    project
        .write_file("a.c", format!("{SOURCE_PREAMBLE}{c_source}\n"))
        .write_file("b.cpp", format!("{SOURCE_PREAMBLE}{cxx_source}\n"));
    project.write_file("options", "-O3\n-Os\n");
    project.write_file("profiles/raw.toml", "[settings]\ncflags = [\"-O1\"]\n");
    project
}

/// Returns the `-O` flag that the driver passes to `cc1`, from a `-###` dry run.
fn get_effective_level(project: &Project, source: &str) -> String {
    let command = get_compile_command(project, "out", source);
    let dry_run =
        CommandOutput::capture(project.create_command(&command[0]).args(&command[1..]).arg("-###"))
            .assert_success();
    let cc1_command = dry_run.stderr.lines().find(|line| line.contains("cc1")).unwrap();
    let arguments = shlex::split(cc1_command).unwrap();
    let mut levels =
        arguments.windows(2).filter(|pair| pair[0] != "-I" && pair[1].starts_with("-O"));
    match levels.next_back().map_or("-O0", |pair| pair[1].as_str()) {
        "-O" => "-O1".into(),
        "-O7" => "-O3".into(),
        level => level.into(),
    }
}

fn assert_level_cases(compiler: &str) {
    let project = create_project("");
    for (command_line, level) in LEVEL_CASES {
        let command_line = command_line.replace("COMPILER", compiler);
        project.run_gantry(&format!("CC={compiler} {command_line} -B out")).assert_success();
        assert_eq!(
            [get_effective_level(&project, "a.c"), get_effective_level(&project, "b.cpp")],
            [*level; 2],
            "{command_line}"
        );
        let macro_value: i32 = level[2..].parse().unwrap_or(9);
        assert_eq!(
            project.run_command("out/bin/demo").exit_code,
            Some(11 * macro_value),
            "{command_line}"
        );
    }
}

#[test]
fn level_macro_matches_gcc_for_every_setting_source() {
    assert_level_cases("gcc");
}

#[test]
fn level_macro_matches_clang_for_every_setting_source() {
    assert_level_cases(CLANG);
}

#[test]
fn per_file_level_sets_level_macro_for_that_file() {
    let project = create_project("files = [{ match = \"b.cpp\", flags = [\"-O1\"] }]");
    project.run_gantry("build --profile release -B out").assert_success();
    assert_eq!(get_effective_level(&project, "b.cpp"), "-O1");
    project.run_command("out/bin/demo").assert_exit_code(31);
    project.run_gantry("build --profile og-debug -B out").assert_success();
    project.run_command("out/bin/demo").assert_exit_code(91);
}

#[test]
fn level_that_bypasses_driver_is_rejected() {
    // Clang applies these flags and GCC ignores them, so no macro value is correct for both.
    for flags in ["-Wp,-O2", "-Xpreprocessor -O2", "-Xclang -O2"] {
        create_project("")
            .run_gantry(&format!("CFLAGS='{flags}' check"))
            .assert_rejected()
            .assert_output_contains("bypasses");
    }
}
