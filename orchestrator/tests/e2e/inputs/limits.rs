//! Input above a limit is rejected quickly. Below the limit, resource use is linear in input size.

use super::APP_TARGET;
use crate::support::{CommandOutput, Project};

/// Runs `gantry` with a 1 GiB data limit and a CPU time limit that a quadratic algorithm would exceed.
fn run_with_limits(project: &Project, arguments: &str) -> CommandOutput {
    let script = format!("ulimit -t 10 && ulimit -d 1048576 && exec \"$0\" {arguments}");
    CommandOutput::capture(project.create_command("sh").args([
        "-c",
        &script,
        env!("CARGO_BIN_EXE_gantry"),
    ]))
}

fn format_lines(count: usize, format_line: impl Fn(usize) -> String) -> String {
    (0..count).map(|index| format_line(index) + "\n").collect()
}

#[test]
fn deep_nesting_is_rejected() {
    let project = Project::new("");
    let repeat_text = |text: &str| text.repeat(100_000);
    let dotted_table = format!("{{ {}a = ", "a.".repeat(70));
    for (body, expected) in [
        (format!("[values]\nv = {}{}", repeat_text("["), repeat_text("]")), "depth"),
        (
            format!("[values]\nv = {}1{}", dotted_table.repeat(70), "}".repeat(70)),
            "more than 80 deep",
        ),
        (format!("[[require]]\nthat = '{}'", repeat_text("!(")), "more than 64 deep"),
        (format!("[[require]]\nthat = \"'a' ~ '{}'\"", repeat_text("[")), "pattern"),
        (APP_TARGET.replace("main.c", &"{a/b,c}".repeat(40)), "alternatives"),
    ] {
        let output = run_with_limits(project.write_manifest(&body), "check")
            .assert_rejected()
            .assert_output_contains(expected);
        assert!(output.stderr.len() < 2000, "the long source line was not truncated");
    }
    for index in 0..70 {
        project
            .write_file(&format!("profiles/p{index}.toml"), format!("extends = 'p{}'", index + 1));
        project.write_file(&format!("{index}.toml"), format!("include = '{}.toml'", index + 1));
        project.write_file(&format!("o{index}"), format!("@o{}", index + 1));
    }
    run_with_limits(project.write_manifest(""), "check --profile p0")
        .assert_rejected()
        .assert_output_contains("more than 64 deep");
    run_with_limits(&project, "check CFLAGS=@o0")
        .assert_rejected()
        .assert_output_contains("more than 64 deep");
    project.write_file(
        "Gantry.toml",
        format!("include = '0.toml'\n{}", project.read_file("Gantry.toml")),
    );
    run_with_limits(&project, "check")
        .assert_rejected()
        .assert_output_contains("more than 64 deep");
}

#[test]
fn exponential_expansion_is_rejected() {
    let project = Project::new("");
    let format_doubling_values = |count| {
        format_lines(count, |index| format!("v{} = '${{v{index}}}${{v{index}}}'", index + 1))
    };
    let large_values = format!("[values]\nv0 = 'xx'\n{}", format_doubling_values(21));
    let copies = format_lines(1000, |index| format!("copy{index} = '${{v21}}'"));
    let files = format_lines(1000, |index| format!("[files.f{index}]\ntemplate = 'once'"));
    let items = format!("[{}]", "'x', ".repeat(1000));
    let long_text = "x".repeat(100_000);
    project.write_file("repeated", "@v21@".repeat(1000)).write_file("once", "@v21@");
    for index in 0..40 {
        project.write_file(&format!("o{index}"), format!("@o{0} @o{0}", index + 1));
    }
    project.write_file("o40", "");
    for (body, expected) in [
        (format!("[values]\nv0 = 'xx'\n{}", format_doubling_values(60)), "exceeds 16 MiB"),
        (
            format!("[values]\nv = {{ join = {items}, separator = '{long_text}' }}"),
            "exceeds 16 MiB",
        ),
        (format!("{large_values}{copies}"), "all values together"),
        (format!("{large_values}[files.f]\ntemplate = 'repeated'"), "substitutes more than"),
        (format!("{large_values}{files}"), "generated files exceed"),
        (
            format!("[[probes]]\nforeach.a = {items}\nfirst-of.b = {items}\nlinks = '{long_text}'"),
            "the tables expanded by",
        ),
        ("[settings]\ncflags = '@o0'".into(), "more than 2000 files"),
    ] {
        run_with_limits(project.write_manifest(&body), "check")
            .assert_rejected()
            .assert_output_contains(expected);
    }
    std::fs::File::create(project.root.join("Gantry.toml")).unwrap().set_len(1 << 36).unwrap();
    run_with_limits(&project, "check")
        .assert_rejected()
        .assert_output_contains("larger than 32 MiB");
}

#[test]
fn shared_dependencies_are_evaluated_once() {
    let format_package = |index: usize| {
        let dependencies =
            if index < 2 { String::new() } else { format!("'p{}', 'p{}'", index - 1, index - 2) };
        format!(
            "[packages.p{index}]\nheader = 'stddef.h'\ncflags = '-DP{index}'\npackages = [{dependencies}]"
        )
    };
    let project = Project::new(&format_lines(5, format_package));
    project
        .run_gantry("explain p4.cflags")
        .assert_output_contains("p4.cflags = -DP4 -DP3 -DP2 -DP1 -DP0\n");

    let directories =
        ["prefix", "bindir", "sbindir", "libdir", "datadir", "mandir", "psdir", "pdfdir"];
    let format_setting =
        |pair: &[&str]| format!("{} = '{}'\n", pair[1], format!("${{{}}}", pair[0]).repeat(50));
    let settings: String = directories.windows(2).map(format_setting).collect();
    run_with_limits(
        project.write_manifest(&format!("[settings]\nprefix = '/'\n{settings}")),
        "check",
    )
    .assert_success();

    project.write_file(&format!("{}main.c", "d/".repeat(30)), "");
    project.write_manifest(&APP_TARGET.replace("main.c", &format!("{}*.c", "**/".repeat(30))));
    run_with_limits(&project, "check").assert_success();
}

#[test]
fn large_manifest_scales_linearly() {
    const COUNT: usize = 10_000;
    let project = Project::new(&format!(
        "[options]\n{}[settings]\n{}cflags = [{}]\n[defines]\nV0 = 7\n{}\
         [headers.'config.h']\ntemplate = 'in'\n[[probes]]\nsees = '*'\nheaders = 'stddef.h'\nwhen = false\n",
        format_lines(COUNT, |index| format!(
            "o{index} = {{ type = 'bool', define = 'OPTION_{index}' }}"
        )),
        format_lines(COUNT, |index| format!("o{index} = true")),
        "'-Wall', ".repeat(COUNT),
        format_lines(COUNT, |index| format!("V{} = '${{V{index}}}'", index + 1)),
    ));
    project.write_file(
        "in",
        format_lines(COUNT, |index| format!("#undef V{}\n#undef UNKNOWN_{index}", index + 1)),
    );
    run_with_limits(&project, "configure").assert_success();
    assert!(
        project
            .read_file("build/devel/include/config.h")
            .contains(&format!("#define V{COUNT} 7\n"))
    );
}

#[test]
fn error_list_is_truncated() {
    let project = Project::new(&format!(
        "[settings]\n{}",
        format_lines(5000, |index| format!("typo{index} = 1"))
    ));
    let output = run_with_limits(&project, "check")
        .assert_rejected()
        .assert_output_contains("only the first 50");
    assert_eq!(output.stderr.matches("there is no setting").count(), 50);
}
