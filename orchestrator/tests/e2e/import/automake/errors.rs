//! Untranslated constructs are reported with their location, and invalid input overwrites nothing.

use super::create_automake_project;
use crate::support::Project;

const BASE_PROJECT: &str = "
--- configure.ac
AC_INIT([demo], [1.2.0])
AM_INIT_AUTOMAKE([foreign])
AC_PROG_CC
AC_ARG_ENABLE([odd], [AS_HELP_STRING([--enable-odd], [Odd])])
AM_CONDITIONAL([ODD], [test x$enable_odd = xyes])
AC_CONFIG_FILES([Makefile])
AC_OUTPUT
--- Makefile.am
bin_PROGRAMS = demo
--- demo.c
int main(void) { return 0; }";

const UNTRANSLATABLE: &str = "\
bin_PROGRAMS = demo
if ODD
AM_CFLAGS = $(shell touch ran)
demo_SOURCES = demo.c made.c
else
demo_SOURCES = demo.c
endif
made.c:
\t$(MAKE) -C elsewhere
install-data-hook:
\tln -s demo $(DESTDIR)$(bindir)/alias
\tldconfig $(DESTDIR)$(libdir)
check-local:
\t./demo
info_TEXINFOS = demo.texi
$(eval X = 1)
define lines
echo
endef
if ODD
data_DATA = lines.txt $(filter-out %/private.txt,$(wildcard $(srcdir)/*.txt))
lines.txt:
\t$(lines) > $@
sbin_PROGRAMS = twice
libexec_PROGRAMS = twice
endif
SUBDIRS = nested
";

fn assert_untranslated_constructs_are_reported(project: &Project) {
    project.write_file("Makefile.am", UNTRANSLATABLE).write_file("nested/configure", "");
    project.write_file("nested/Makefile.am", "bin_PROGRAMS = other");
    let mut output = project.run_gantry("import --force").assert_success();
    for (description, line) in [
        ("the value of `$(shell touch ran)`", 3),
        ("the path of the generated file `made.c`", 8),
        ("part of `install-data-hook`, such as `ldconfig ...`", 10),
        ("the rule for `check-local`", 13),
        ("`info_TEXINFOS`", 15),
        ("`$(eval X = 1)`", 16),
        ("the value of `$(filter-out %/private.txt,$(wildcard $(srcdir)/*.txt))`", 21),
        ("the path of the generated file `lines.txt`", 22),
        ("two install directories for `twice`; only this one is used", 25),
        ("the directory `nested`, which has its own `configure`", 27),
    ] {
        output = output.assert_output_contains(&format!(
            "cannot translate {description}\n  Makefile.am:{line}\n"
        ));
    }
    assert!(!project.root.join("ran").exists(), "the import ran a command");
    assert!(
        project.read_file("Gantry.toml").contains("Not translated: the rule for `check-local`")
    );
    project.run_gantry("install --list").assert_success().assert_output_contains("/bin/alias");
    project
        .run_gantry("build --enable-odd")
        .assert_rejected()
        .assert_output_contains("unresolved value: Makefile.am:");
}

fn assert_bom_and_crlf_are_ignored(project: &Project) {
    let text = "bin_PROGRAMS = \\\n demo\nif ODD\ndata_DATA = x\nendif\nx:\n\techo \\\n\ta > $@\n";
    let [unix, windows] =
        [text.to_owned(), format!("\u{feff}{}", text.replace('\n', "\r\n"))].map(|text| {
            project.write_file("Makefile.am", text).run_gantry("import --force").assert_success();
            project.read_file("Gantry.toml")
        });
    assert!(unix.contains("[targets.x]") && unix == windows, "{unix}\n{windows}");
}

fn assert_invalid_input_is_rejected_without_writing(project: &Project) {
    project
        .write_file("Gantry.toml", "mine")
        .write_file("a.am", "include b.am")
        .write_file("b.am", "include a.am");
    project.write_file("sub/Makefile.am", "SUBDIRS = ..");
    let exponential_variables: String =
        (0..40).map(|index| format!("v{index} = $(v{0}) $(v{0})\n", index + 1)).collect();
    for (text, expected_error) in [
        ("include a.am".to_owned(), "includes form a cycle: a.am -> b.am -> a.am"),
        ("SUBDIRS = sub".to_owned(), "`SUBDIRS` form a cycle: . -> ./sub -> ."),
        ("\ninclude none.am".to_owned(), "Makefile.am:2"),
        ("if ODD\n".to_owned(), "this `if` has no `endif`"),
        ("endif\n".to_owned(), "`endif` has no `if`"),
        ("if EVEN\nendif\n".to_owned(), "no conditional `EVEN`"),
        ("if ODD\n".repeat(1000), "nested more than 60 deep"),
        (
            format!("{exponential_variables}v40 = x\nSUBDIRS = $(v0)"),
            "`Makefile.am` is too complex",
        ),
        ("#".repeat(33 << 20), "larger than 32 MiB"),
        ("b\0i\0n\0".to_owned(), "save it as UTF-8"),
    ] {
        project
            .write_file("Makefile.am", text)
            .run_gantry("import --force")
            .assert_rejected()
            .assert_output_contains(expected_error);
        assert_eq!(project.read_file("Gantry.toml"), "mine");
    }
    std::fs::remove_file(project.root.join("Gantry.toml")).unwrap();
    project
        .write_file("Makefile.am", "SUBDIRS = sub")
        .write_file("sub/Makefile.am", "bin_PROGRAMS = demo");
    project
        .write_file("sub/Gantry.toml", "mine")
        .run_gantry("import")
        .assert_rejected()
        .assert_output_contains("sub/Gantry.toml");
    assert!(
        project.read_file("sub/Gantry.toml") == "mine"
            && !project.root.join("Gantry.toml").exists()
    );
}

/// A single test, because `autoreconf` dominates the run time.
#[test]
fn unsupported_and_invalid_makefiles_are_reported() {
    let project = create_automake_project(BASE_PROJECT);
    assert_untranslated_constructs_are_reported(&project);
    assert_bom_and_crlf_are_ignored(&project);
    assert_invalid_input_is_rejected_without_writing(&project);
}
