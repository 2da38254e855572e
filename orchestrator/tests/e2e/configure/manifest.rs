//! The manifest language: conditions, values, includes and error messages.

use super::{DEFINED, UNDEFINED, assert_macros, create_project};

const OPTIONS: &str = r#"
[options]
mode = { type = "choice", choices = ["fast", "small"] }
parts = { type = "list", default = ["tcp", "shm"] }
unset = { type = "integer" }
zero = { type = "integer", default = 0 }
"#;

#[test]
fn conditions_evaluate_as_documented() {
    let cases = [
        ("zero", false),
        ("defined(zero)", true),
        ("defined(unset)", false),
        ("unset == 0", false),
        ("unset != 0", true),
        ("unset < 1 || unset >= 1", false),
        ("true || false && false", true),
        ("(true || false) && false", false),
        ("!!true", true),
        ("1.10 > 1.9", true),
        ("2 == 2.0.0", true),
        ("2.0-rc1 < 2.0", true),
        ("1.1.1w > 1.1.1", true),
        ("-2 < -1", true),
        ("0x10 == 16", true),
        ("true == 1", true),
        ("project.version >= 1.2 && project.version.minor == 2", true),
        ("mode == 'fast'", true),
        ("mode in ['small']", false),
        ("'shm' in parts", true),
        ("!('sh' in parts)", true),
        ("mode=='fast'&&!zero", true),
    ];
    let defines = cases
        .iter()
        .enumerate()
        .map(|(index, (condition, _))| format!("C{index} = {{ that = \"{condition}\" }}\n"));
    let project = create_project(&format!("{OPTIONS}[defines]\n{}", defines.collect::<String>()));
    project.run_gantry("configure").assert_success();
    for (index, (_, expected)) in cases.iter().enumerate() {
        assert_macros(
            &project,
            &[(&format!("C{index}"), if *expected { DEFINED } else { UNDEFINED })],
        );
    }
}

#[test]
fn every_value_form_is_evaluated() {
    let project = create_project(&format!(
        r#"{OPTIONS}
[values]
all = ["${{parts}}", "${{unset}}", {{ when = "zero", value = "no" }}, {{ join = ["a", "b"], separator = "+" }}]
[defines]
JOINED = {{ join = "${{all}}", separator = ":" }}
TYPED = "${{zero}}"
LITERAL = "$ORIGIN $${{x}} ${{mode}}"
ROW = {{ first = [{{ when = "zero", value = 1 }}, {{ when = "parts", code = "(2)" }}, {{ value = 3 }}] }}
"HAS_${{part|macro}}" = {{ foreach = {{ part = ["tcp", "r-c"] }}, that = "'${{part}}' in parts" }}
"#
    ));
    project.run_gantry("configure").assert_success();
    assert_macros(
        &project,
        &[
            ("JOINED", Some("\"tcp:shm:a+b\"")),
            ("TYPED", Some("0")),
            ("LITERAL", Some("\"$ORIGIN ${x} fast\"")),
            ("ROW", Some("(2)")),
            ("HAS_TCP", DEFINED),
            ("HAS_R_C", UNDEFINED),
        ],
    );
}

#[test]
fn errors_are_reported_in_unevaluated_expressions() {
    let deeply_nested_manifest =
        format!("[defines]\nX = {{ that = '{}zero' }}", "(".repeat(100_000));
    let exponential_values: String =
        (0..40).map(|index| format!("v{} = '${{v{index}}}${{v{index}}}'\n", index + 1)).collect();
    let cases = [
        ("[defines]\nX = { that = 'false && zerro' }", "did you mean `zero`?"),
        (
            "[targets.t]\nkind = 'executable'\nwhen = 'false'\nsources = ['${mdoe}.c']",
            "did you mean `mode`?",
        ),
        ("[defines]\nX = { that = \"mode == 'fsat'\" }", "`mode` is never `fsat`"),
        ("[defines]\nX = { that = 'zero = 0' }", "write `==`"),
        ("[defines]\nX = { that = '!zero == 1' }", "needs parentheses"),
        ("[defines]\nX = { that = 'mode > 1' }", "only integers and versions"),
        ("[defines]\nX = 'a ${unset}'", "`unset` has no value here"),
        ("[defines]\nX = 'a ${parts}'", "join"),
        ("[defines]\n'a b' = 1", "cannot be the name of a C macro"),
        ("[defines]\nOPTIMIZATION_LEVEL = 1", "Gantry itself defines"),
        ("[[probes]]\nhaeders = ['a.h']", "did you mean `headers`?"),
        ("[[probes]]\ncompiles = 'int x;'", "needs a `name`"),
        ("[[probes]]\nheaders = ['a.h']\ncross = true", "`cross` requires `runs`"),
        ("[[probes]]\nheaders = ['a.h']\npackages = ['zero']", "there is no package `zero`"),
        ("[options.x]\ntpye = 'bool'", "did you mean `type`?"),
        ("[defines\n", "invalid TOML"),
        (&deeply_nested_manifest, "nested more than 64 deep"),
        (&format!("[values]\nv0 = 'x'\n{exponential_values}"), "exceeds 16 MiB"),
    ];
    let project = create_project("");
    for (manifest, expected_message) in cases {
        project.write_manifest(&format!("{OPTIONS}{manifest}\n"));
        project
            .run_gantry("configure")
            .assert_rejected()
            .assert_output_contains(expected_message)
            .assert_output_contains("Gantry.toml:");
    }
}

#[test]
fn failed_requirement_reports_each_operand() {
    let project = create_project(
        "[options]\nstats = { type = 'bool' }\n[[probes]]\nsizeof = ['long']\n[[require]]\nthat = 'SIZEOF_LONG == 3 || !stats'\nmessage = 'counters need more than ${SIZEOF_LONG} bytes'\n",
    );
    project.run_gantry("check").assert_success();
    project
        .run_gantry("check --enable-stats")
        .assert_rejected()
        .assert_output_contains("counters need more than 8 bytes")
        .assert_output_contains("argument --enable-stats")
        .assert_output_contains("SIZEOF_LONG is 8");
}

#[test]
fn includes_keep_directory_and_condition_when_run_from_subdirectory() {
    let project = create_project("");
    project.write_file("Gantry.toml", "\u{feff}include = ['a', { when = 'more', value = 'b/more.toml' }]\r\n[project]\r\nname = 'é'\r\nversion = 1.10\r\n[options]\r\nmore.type = 'bool'\r\n[headers.'config.h']\r\n");
    project
        .write_file("a/Gantry.toml", "[[probes]]\ninclude-dirs = ['.']\nheaders = ['local.h']\n")
        .write_file("a/local.h", "");
    project.write_file("b/more.toml", "[defines]\nMORE = '${project.version}'\n");
    crate::support::CommandOutput::capture(
        project.create_gantry_command("configure").current_dir(project.root.join("a")),
    )
    .assert_success();
    assert_macros(&project, &[("HAVE_LOCAL_H", DEFINED), ("MORE", UNDEFINED)]);
    project.run_gantry("configure --enable-more").assert_success();
    assert_macros(&project, &[("MORE", Some("\"1.10\""))]);
    project.write_file("a/Gantry.toml", "include = ['..']\n");
    project
        .run_gantry("configure")
        .assert_rejected()
        .assert_output_contains("cycle: Gantry.toml -> a/Gantry.toml -> Gantry.toml");
}

#[test]
fn foreach_in_fixed_name_table_keeps_every_expansion() {
    let project = create_project(
        "[defines]\nforeach = { x = ['A', 'B'] }\n'HAVE_${x}' = true\n[targets.foreach]\nkind = 'static-library'\n",
    );
    project.run_gantry("build foreach").assert_success();
    assert_macros(&project, &[("HAVE_A", DEFINED), ("HAVE_B", DEFINED)]);
    project.write_manifest("[defaults]\nforeach = { x = ['A', 'B'] }\ndefines = '${x}'\n");
    project
        .run_gantry("configure")
        .assert_rejected()
        .assert_output_contains("`defines` is declared twice");
}

#[test]
fn numbers_keep_value_between_toml_and_c() {
    let project = create_project(
        r#"
[[probes]]
foreach = { m = ["LONG", "HEX", "ZERO", "TEXT"] }
name = "${m}"
defines = ["M_LONG=201112L", "M_HEX=0x30000020UL", "M_ZERO=(0)", 'M_TEXT="1.2.13"']
macro = "M_${m}"
[defines]
SAME = { that = "LONG == 201112 && !(LONG > 201112) && HEX > 0x10100000 && !ZERO" }
NEWER = { that = "TEXT > 1.2.9 && TEXT == '1.2.13'" }
RATIO = 1.50
QUOTED = "1.50"
MODE = { code = 0x1F }
"#,
    );
    project.run_gantry("configure").assert_success();
    assert_macros(
        &project,
        &[
            ("SAME", DEFINED),
            ("NEWER", DEFINED),
            ("RATIO", Some("1.50")),
            ("QUOTED", Some("\"1.50\"")),
            ("MODE", Some("0x1F")),
        ],
    );
}
