//! Every probe kind in the manifest, and dependencies between probes.

use super::{DEFINED, UNDEFINED, assert_macros, create_project};
use crate::support::CLANG;

const ALL_PROBE_KINDS: &str = r#"
[[probes]]
defines = ["_GNU_SOURCE"]
includes = ["sys/stat.h"]
headers = ["sys/epoll.h", "no/such.h"]
functions = ["accept4", "revoke"]
declarations = ["UTIME_NOW", "NO_SUCH"]
members = ["struct stat.st_mtim", "struct stat.st_flags"]
types = ["struct statx", "no_such_t"]
sizeof = ["void *", "no_such_t"]
alignof = ["short"]
attributes = ["noinline", "bogus"]
builtins = ["__builtin_clz", "__builtin_bogus"]
flags = ["-Wshadow", "-Wno-bogus"]
link-flags = ["-Wl,--as-needed", "-Wl,--bogus"]
standards = ["c11", "c1000"]
library = [{ name = "m", function = "cos" }, { name = "nosuch" }]
byte-order = true

[[probes]]
name = "HAVE_COS"
search-libraries = { function = "cos", libraries = ["nosuch", "m"] }

[[probes]]
name = "INTEGER_VALUE"
includes = ["limits.h"]
integer = "CHAR_BIT * 5 + 2"

[[probes]]
name = "END_OF_FILE"
includes = ["stdio.h"]
macro = "EOF"

[[probes]]
foreach = [{ name = "EXITS_0", status = 0 }, { name = "EXITS_1", status = 1 }]
name = "${name}"
runs = "int main(void) { return ${status}; }"

[[probes]]
name = "HAVE_TEMPLATES"
language = "c++"
compiles = "template <class T> T twice(T x) { return x + x; } int n = twice(1);"

[[probes]]
name = "supported-warnings"
supported-flags = ["-Wall", "-Wbogus", "-Wundef"]

[[probes]]
name = "accepted-link-flags"
supported-link-flags = ["-Wl,--bogus", "-Wl,-z,now"]

[defines]
FLAGS = { join = ["${supported-warnings}", "${accepted-link-flags}", "${HAVE_COS.libraries}"], separator = " " }
"#;

#[test]
fn every_probe_kind_defines_autoconf_macro_batched_and_unbatched() {
    for arguments in ["CC=gcc".to_owned(), format!("CC={CLANG}"), "--no-batch".to_owned()] {
        let project = create_project(ALL_PROBE_KINDS);
        project.run_gantry(&format!("configure {arguments}")).assert_success();
        assert_macros(
            &project,
            &[
                ("HAVE_SYS_EPOLL_H", DEFINED),
                ("HAVE_NO_SUCH_H", UNDEFINED),
                ("HAVE_ACCEPT4", DEFINED),
                ("HAVE_REVOKE", UNDEFINED),
                ("HAVE_DECL_UTIME_NOW", DEFINED),
                ("HAVE_DECL_NO_SUCH", Some("0")),
                ("HAVE_STRUCT_STAT_ST_MTIM", DEFINED),
                ("HAVE_STRUCT_STAT_ST_FLAGS", UNDEFINED),
                ("HAVE_STRUCT_STATX", DEFINED),
                ("HAVE_NO_SUCH_T", UNDEFINED),
                ("SIZEOF_VOID_P", Some("8")),
                ("SIZEOF_NO_SUCH_T", Some("0")),
                ("ALIGNOF_SHORT", Some("2")),
                ("HAVE_FUNC_ATTRIBUTE_NOINLINE", DEFINED),
                ("HAVE_FUNC_ATTRIBUTE_BOGUS", UNDEFINED),
                ("HAVE___BUILTIN_CLZ", DEFINED),
                ("HAVE___BUILTIN_BOGUS", UNDEFINED),
                ("HAVE_FLAG_WSHADOW", DEFINED),
                ("HAVE_FLAG_WNO_BOGUS", UNDEFINED),
                ("HAVE_LINK_FLAG_WL___AS_NEEDED", DEFINED),
                ("HAVE_LINK_FLAG_WL___BOGUS", UNDEFINED),
                ("HAVE_STD_C11", DEFINED),
                ("HAVE_STD_C1000", UNDEFINED),
                ("HAVE_LIBM", DEFINED),
                ("HAVE_LIBNOSUCH", UNDEFINED),
                ("WORDS_BIGENDIAN", UNDEFINED),
                ("HAVE_COS", DEFINED),
                ("INTEGER_VALUE", Some("42")),
                ("END_OF_FILE", Some("(-1)")),
                ("EXITS_0", DEFINED),
                ("EXITS_1", UNDEFINED),
                ("HAVE_TEMPLATES", DEFINED),
                ("FLAGS", Some(r#""-Wall -Wundef -Wl,-z,now -lm""#)),
            ],
        );
    }
}

#[test]
fn probe_receives_feature_and_referenced_macros_in_any_declaration_order() {
    let project = create_project(
        r#"
[[probes]]
name = "DIRECT_REFERENCE"
compiles = "char check[SIZEOF_SHORT == 2 && HAVE_STDIO_H ? 1 : -1];"

[[probes]]
name = "INDIRECT_REFERENCE"
include-dirs = ["inc"]
includes = ["needs.h"]
sees = ["HAVE_STDIO_H"]
compiles = "int x;"

[[probes]]
includes = ["string.h"]
declarations = ["strchrnul"]

[[probes]]
when = "HAVE_NO_SUCH_H"
declarations = ["skipped"]

[[probes]]
headers = ["stdio.h", "no/such.h"]
sizeof = ["short"]
types = ["my_size"]

[defines]
_GNU_SOURCE = { that = "HAVE_STDIO_H" }
my_size = { code = "long", when = "!HAVE_MY_SIZE" }
"#,
    );
    project.write_file("inc/needs.h", "#ifndef HAVE_STDIO_H\n#error\n#endif\n");
    project.run_gantry("configure").assert_success();
    assert_macros(
        &project,
        &[
            ("DIRECT_REFERENCE", DEFINED),
            ("INDIRECT_REFERENCE", DEFINED),
            ("HAVE_DECL_STRCHRNUL", DEFINED),
            ("HAVE_DECL_SKIPPED", UNDEFINED),
            ("my_size", Some("long")),
        ],
    );
    project
        .run_gantry("explain HAVE_DECL_SKIPPED")
        .assert_success()
        .assert_output_contains("`HAVE_NO_SUCH_H` is false");
}

#[test]
fn first_of_selects_first_passing_item() {
    let project = create_project(
        r##"
[[probes]]
name = "HAVE_LEVEL"
first-of = { flag = ["", "-DLEVEL=1", "-DLEVEL=2", "-DLEVEL=3"] }
cflags = ["${flag}"]
compiles = "#if LEVEL < 2\n#error\n#endif\nint x;"

[defines]
CHOSEN = "${HAVE_LEVEL.flag}"
"##,
    );
    project.run_gantry("configure").assert_success();
    assert_macros(&project, &[("HAVE_LEVEL", DEFINED), ("CHOSEN", Some("\"-DLEVEL=2\""))]);
}

#[test]
fn programs_are_selected_by_version_and_commands_rerun_on_input_change() {
    let project = create_project("");
    project.write_file(
        "Gantry.toml",
        "include = ['sub']\n[project]\nname = 'a'\nversion = '1'\n[headers.'config.h']\n",
    );
    project.write_file(
        "sub/Gantry.toml",
        r#"
[[probes]]
name = "tool"
program = ["no-such-tool", "./old", "./new"]
version = ">= 1.9"

[[probes]]
name = "revision"
command = ["cat", "REVISION"]
capture = '^rev (\w+)$'

[[probes]]
name = "absent"
command = ["no-such-tool"]

[defines]
TOOL_VERSION = "${tool.version}"
REVISION = "${revision}"
ABSENT = "${absent}"
"#,
    );
    project.write_script("sub/old", "echo tool 1.8").write_script("sub/new", "echo tool 1.10");
    project
        .write_file("sub/REVISION", "first line\nrev abc\n")
        .run_gantry("configure")
        .assert_success();
    assert_macros(
        &project,
        &[("TOOL_VERSION", Some("\"1.10\"")), ("REVISION", Some("\"abc\"")), ("ABSENT", UNDEFINED)],
    );
    project
        .write_file("sub/REVISION", "first line\nrev xyz\n")
        .write_script("sub/old", "echo tool 2.0");
    project.run_gantry("configure").assert_success();
    assert_macros(&project, &[("TOOL_VERSION", Some("\"2.0\"")), ("REVISION", Some("\"xyz\""))]);
}

#[test]
fn probe_cache_is_shared_between_build_directories_and_tracks_header_changes() {
    let project = create_project("[[probes]]\ninclude-dirs = ['inc']\nheaders = ['late.h']\n");
    let assert_probe_result = |expected| {
        project.run_gantry("configure").assert_success();
        assert_macros(&project, &[("HAVE_LATE_H", expected)]);
    };
    assert_probe_result(UNDEFINED);
    project.write_file("inc/late.h", "int late;\n");
    assert_probe_result(DEFINED);
    project
        .run_gantry("configure -B elsewhere")
        .assert_success()
        .assert_output_contains("probes: 1, cached: 1");
    project.write_file("inc/late.h", "#error no\n");
    assert_probe_result(UNDEFINED);
}

#[test]
fn explain_prints_rerunnable_probe_script() {
    let project = create_project(
        "[[probes]]\nincludes = ['time.h']\nmembers = ['struct tm.tm_bogus', 'struct tm.tm_sec']\n",
    );
    let output = project.run_gantry("explain HAVE_STRUCT_TM_TM_BOGUS").assert_success();
    let probe_log = output
        .assert_output_contains("HAVE_STRUCT_TM_TM_BOGUS is undefined")
        .assert_output_contains("no member named")
        .stdout;
    let (_, script) = probe_log.split_once("\n$ ").unwrap();
    let (program, remaining_lines) = script.split_once("\n$ ").unwrap();
    project.write_file(
        "rerun.sh",
        format!("{program}\n{}\n", remaining_lines.lines().next().unwrap()),
    );
    project
        .run_command("sh rerun.sh")
        .assert_exit_code(1)
        .assert_output_contains("tm_bogus")
        .assert_output_excludes("tm_sec");
}

#[test]
fn probes_defining_same_macro_are_rejected() {
    create_project("[[probes]]\nheaders = ['a/b.h']\n[[probes]]\nheaders = ['a_b.h']\n")
        .run_gantry("configure")
        .assert_rejected()
        .assert_transcript(
            "\
error: two entries would both define `HAVE_A_B_H`
  Gantry.toml:6
    | headers = ['a/b.h']
  Gantry.toml:8
    | headers = ['a_b.h']
hint: remove one, or change its `name`
",
        );
}

#[test]
fn cycle_error_prints_dependency_path() {
    create_project(
        "[[probes]]\nwhen = 'B'\nheaders = ['a.h']\n[defines]\nB = { that = 'HAVE_A_H' }\n",
    )
    .run_gantry("configure")
    .assert_rejected()
    .assert_transcript(
        "\
error: these names form a dependency cycle: B -> HAVE_A_H -> B
  Gantry.toml:9  needs `HAVE_A_H`
    | B = { that = 'HAVE_A_H' }
  Gantry.toml:6  needs `B`
    | when = 'B'
",
    );
}

#[test]
fn probe_cannot_include_generated_header() {
    let project = create_project("[[probes]]\nincludes = ['config.h']\ntypes = ['int']\n");
    project
        .run_gantry("configure")
        .assert_rejected()
        .assert_output_contains("written after the probes");
}
