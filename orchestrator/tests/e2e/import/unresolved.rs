//! An untranslated value is reported, and never defaults to false.

use super::{assert_verifies, create_generated_project};
use crate::support::Project;

const SCRIPT: &str = r#"
AC_ARG_ENABLE([stamp], [AS_HELP_STRING([--disable-stamp], [No stamp])], [], [enable_stamp=yes])
if test $enable_stamp = yes; then
  word=`touch "$srcdir/ran"; perl -e 'print "stdio"'`
  AC_DEFINE_UNQUOTED([WORD], ["$word"], [Word])
  AC_CHECK_HEADER([$word.h], [AC_DEFINE([FOUND], [1], [Found])])
fi
AC_CHECK_FUNCS([malloc])
"#;

#[test]
fn unknown_value_is_reported_and_blocks_build_until_resolved() {
    let project = create_generated_project(SCRIPT);
    let import =
        project.run_gantry("import").assert_success().assert_output_contains("unsettled: 1");
    import
        .assert_output_contains("the output of `perl -e")
        .assert_output_contains("configure:")
        .assert_output_contains("it can affect WORD, FOUND");
    assert!(!project.root.join("ran").exists(), "the import ran the script");

    project
        .run_gantry("configure")
        .assert_success()
        .assert_output_contains("required by `WORD`, `FOUND`");
    project
        .run_gantry("build")
        .assert_rejected()
        .assert_output_contains("unresolved value")
        .assert_output_contains("`WORD`, `FOUND`");
    project
        .run_gantry("build --disable-stamp")
        .assert_success()
        .assert_output_excludes("unresolved value");
    assert_verifies(&project, "", 2);

    let resolve_line = |line: &str| match line.split_once(" = { unsettled") {
        Some((name, _)) => format!("{name} = 'stdio'\n"),
        None => format!("{line}\n"),
    };
    project.write_file(
        "Gantry.toml",
        project.read_file("Gantry.toml").lines().map(resolve_line).collect::<String>(),
    );
    assert_verifies(&project, "", 0);
    project.run_gantry("build").assert_success();
}

#[test]
fn unknown_code_taints_variables_and_macros_that_it_may_set() {
    let project = create_generated_project(
        r#"eval "`perl -e 'print "mode=fast"'`"
        test "$mode" = fast && AC_DEFINE([FAST], [1], [Fast])
        AH_TEMPLATE([HIDDEN], [Hidden])
        perl -e 'print "\x23define HIDDEN 1\n"' >>confdefs.h"#,
    );
    let output =
        project.run_gantry("import --verify").assert_success().assert_output_contains("wrong: 0");
    let is_flagged = |name| {
        output.stdout.lines().any(|line| line.split_whitespace().take(2).eq(["flagged", name]))
    };
    assert!(is_flagged("FAST") && is_flagged("HIDDEN"), "{}", output.stdout);
}

#[test]
fn unresolved_operand_is_ignored_when_other_operand_determines_result() {
    let project = Project::new(
        "[values]\nopen = { unsettled = 'ask the maintainer' }
         [defines]\nEITHER = { that = 'open || true' }\nNEITHER = { that = 'open && false' }
         [headers.'config.h']",
    );
    project.run_gantry("build").assert_success().assert_output_excludes("unresolved value");
    assert!(project.read_file("build/devel/include/config.h").contains("#define EITHER 1"));
}
