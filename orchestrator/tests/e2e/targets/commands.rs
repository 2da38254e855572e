//! `command` targets and the sources and headers that they generate.

use super::*;

const GENERATOR_MANIFEST: &str = r#"
    [targets]
    factor = { kind = "shared-library", sources = "factor.c" }
    gen = { kind = "executable", sources = "gen.c", deps = "factor" }
    app = { kind = "executable", sources = ["main.c", "user.c", "${target.table}"] }
    [targets.table]
    kind = "command"
    command = ["gen", "${inputs}", "${outputs.1}", "${outputs.2}"]
    inputs = "n.txt"
    outputs = ["table.c", "sub/table.h"]"#;

fn create_generator_project() -> Project {
    let project = Project::new(GENERATOR_MANIFEST);
    let generator = r##"#include <stdio.h>
        extern int factor;
        int main(int argc, char **argv) {
            int n;
            if (argc != 4 || fscanf(fopen(argv[1], "r"), "%d", &n) != 1) return 1;
            fprintf(fopen(argv[2], "w"), "#include \"sub/table.h\"\nint table = %d;\n", n * factor);
            fputs("extern int table;\n", fopen(argv[3], "w"));
        }"##;
    project
        .write_file("gen.c", generator)
        .write_file("factor.c", "int factor = 2;")
        .write_file("n.txt", "21");
    project.write_file("user.c", "#include <sub/table.h>\nint value(void) { return table; }");
    project.write_file("main.c", PRINT_VALUE_SOURCE);
    project
}

#[test]
fn generated_sources_rebuild_when_input_or_generator_changes() {
    let project = create_generator_project();
    project.run_gantry("build app").assert_success();
    assert_eq!(capture_stdout(&project, "build/devel/bin/app"), "42");
    assert_eq!(build_and_list_executed_steps(&project, "build"), [""; 0]);

    project.write_file("n.txt", "21 ");
    assert_eq!(
        build_and_list_executed_steps(&project, "build"),
        ["Generating build/devel/gen/table/table.c"]
    );
    project.write_file("factor.c", "int factor = 3;").run_gantry("build").assert_success();
    assert_eq!(capture_stdout(&project, "build/devel/bin/app"), "63");
}

#[test]
fn cross_build_compiles_generator_for_build_machine() {
    let project = create_generator_project();
    project
        .run_gantry(&format!("build -B out {CROSS_HOST_OPTION} CFLAGS=-mcpu=cortex-a53"))
        .assert_success();
    assert_eq!(capture_stdout(&project, &format!("{EMULATOR} out/bin/app")), "42");
    project.run_command("readelf -h out/bin/gen").assert_output_contains("AArch64");
    project.run_command("out/for-build/bin/gen").assert_exit_code(1);
}

#[test]
fn arguments_are_not_shell_expanded_and_depfile_adds_inputs() {
    let project = Project::new("");
    project.write_file("Gantry.toml", "include = 'sub'\n[project]\nname = 'p'\nversion = '1'");
    project.write_file(
        "sub/Gantry.toml",
        r#"[targets.text]
        kind = "command"
        command = ["./print", "a b; $HOME *", "${depfile}", "${source-dir}/extra"]
        environment = { WHO = "${project.name}" }
        stdout = "out.txt""#,
    );
    project.write_script("sub/print", r#"echo "$1 $WHO"; cat "$3"; echo "x: $3" > "$2""#);
    for content in ["one", "two"] {
        project.write_file("sub/extra", content).run_gantry("build").assert_success();
        assert_eq!(
            project.read_file("build/devel/gen/text/out.txt"),
            format!("a b; $HOME * p\n{content}")
        );
    }
    assert_eq!(build_and_list_executed_steps(&project, "build"), [""; 0]);
}

#[test]
fn always_command_rebuilds_dependents_only_when_output_changes() {
    let project = Project::new(
        r#"[targets]
        revision = { kind = "command", command = ["cat", "unlisted"], stdout = "rev.h", always = true }
        app = { kind = "executable", sources = ["main.c", "v.c"], deps = "revision" }"#,
    );
    project.write_file("main.c", PRINT_VALUE_SOURCE).write_file("unlisted", "#define REV 1");
    project.write_file("v.c", "#include \"rev.h\"\nint value(void) { return REV; }");
    project.run_gantry("build").assert_success();
    assert_eq!(
        build_and_list_executed_steps(&project, "build"),
        ["Generating build/devel/gen/revision/rev.h"]
    );
    project.write_file("unlisted", "#define REV 2").run_gantry("build").assert_success();
    assert_eq!(capture_stdout(&project, "build/devel/bin/app"), "2");
}

#[test]
fn command_fails_when_declared_output_is_missing() {
    let project =
        Project::new("[targets]\nc = { kind = 'command', command = 'true', outputs = 'o' }");
    project.run_gantry("build").assert_exit_code(1).assert_output_contains("gen/c/o");
}

#[test]
fn missing_program_skips_only_dependent_targets() {
    let project = Project::new(
        r#"[targets]
        parser = { kind = "command", command = "no-such-yacc", outputs = "p.c" }
        full = { kind = "executable", sources = "${target.parser}" }
        lite = { kind = "executable", sources = ["main.c", { when = "false", value = "${target.parser}" }] }"#,
    );
    project.write_file("main.c", "int main(void) { return 0; }");
    project
        .run_gantry("build")
        .assert_success()
        .assert_output_contains("full, parser: `no-such-yacc` was not found; install");
    project.run_command("build/devel/bin/lite").assert_success();
    let expected_message =
        "`full` cannot be built: it needs `parser` (`no-such-yacc` was not found)";
    project.run_gantry("build full").assert_rejected().assert_output_contains(expected_message);
}

#[test]
fn file_argument_is_implicit_input() {
    let project = Project::new(
        r#"
[options]
stats = { type = "bool", define = "STATS" }
[headers."config.h"]
only = "STATS"
[targets.text]
kind = "command"
command = ["sh", "make.sh", "--from=data", "${build-dir}/include/config.h", "${outputs}"]
outputs = "out"
"#,
    );
    project.write_file("make.sh", "cat ${1#*=} $2 > $3").write_file("data", "one");
    let build_and_read_output = |command_line: &str| {
        project.run_gantry(command_line).assert_success();
        project.read_file("build/devel/gen/text/out")
    };
    assert!(build_and_read_output("build").starts_with("one"));
    project.run_gantry("build").assert_success().assert_output_contains("nothing to do");
    project.write_file("data", "two");
    assert!(build_and_read_output("build").starts_with("two"));
    assert!(build_and_read_output("build --enable-stats").contains("#define STATS"));
    project.write_file("make.sh", "echo three > $3");
    assert_eq!(build_and_read_output("build --enable-stats"), "three\n");
}

#[test]
fn script_without_directory_is_not_reported_as_missing_tool() {
    let project = Project::new("[targets.t]\nkind = 'test'\ncommand = 'check.sh'\n");
    project
        .write_script("check.sh", "exit 1")
        .run_gantry("test")
        .assert_rejected()
        .assert_output_contains("write `./check.sh`");
}
