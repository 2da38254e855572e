//! Every kind of check in C and C++, with probe logs and validation errors.

use gantry_probes::Value::{Integer, Missing, Text, Words};
use gantry_probes::{Check, ErrorKind, Place};

use crate::fixture::*;

fn assert_common_kinds(fixture: &Fixture) {
    let create_library_check = |name: &str, function: Option<&str>| Check::Library {
        name: name.into(),
        function: function.map(Into::into),
    };
    let create_search_check = |function: &str| Check::SearchLibraries {
        function: function.into(),
        libraries: split_arguments("nosuch own"),
    };
    let create_attribute_check = |place, text: &str| Check::Attribute { text: text.into(), place };
    let create_pattern_check = |pattern: &str| Check::Preprocesses {
        program: "is LIST".into(),
        finds: Some(pattern.into()),
    };
    let create_output_check =
        |program: &str| Check::Prints { program: program.into(), cross: None };
    fixture.write(
        "m.h",
        "#define LIST 1, \"two\"\n#define EMPTY\nextern int variable;\nenum { RED = -3 };",
    );
    fixture.create_archive("own", &["int own(void) { return 0; }"]).assert_results(&[
        ("", create_library_check("own", Some("own")), YES),
        ("", create_library_check("own", None), YES),
        ("", create_library_check("nosuch", None), NO),
        ("", create_search_check("puts"), Words(Vec::new())),
        ("", create_search_check("own"), Words(split_arguments("-lown"))),
        ("", create_search_check("nosuch"), Missing),
        ("m.h", Check::AlignOf("short".into()), Integer(2)),
        ("m.h", Check::AlignOf("struct nosuch".into()), Missing),
        ("m.h", sizeof("char[3]"), Integer(3)),
        ("m.h", integer("RED"), Integer(-3)),
        ("m.h", integer("~0ULL"), Integer(u64::MAX.into())),
        ("m.h", integer("-0x7fffffffffffffffLL - 1"), Integer(i64::MIN.into())),
        ("m.h", integer("(unsigned __int128)1 << 64"), Missing),
        ("m.h", integer("variable"), Missing),
        ("m.h", integer("(long)&variable"), Missing),
        ("m.h", integer("1.5"), Missing),
        ("m.h", Check::BigEndian, NO),
        ("m.h", Check::MacroValue("LIST".into()), Text("1, \"two\"".into())),
        ("m.h", Check::MacroValue("EMPTY".into()), Text(String::new())),
        ("m.h", Check::MacroValue("RED".into()), Missing),
        ("m.h", create_pattern_check("is 1, .two"), YES),
        ("m.h", create_pattern_check("is LIST"), NO),
        ("m.h", Check::Builtin("__builtin_expect".into()), YES),
        ("m.h", Check::Builtin("__builtin_nosuch".into()), NO),
        ("", Check::Builtin("__builtin_clz(1)".into()), YES),
        ("", Check::Builtin("__builtin_nosuch(1)".into()), NO),
        ("", attribute("format"), YES),
        ("", attribute("alias"), YES),
        ("", attribute("visibility(\"default\")"), YES),
        ("", create_attribute_check(Place::Variable, "cleanup"), YES),
        ("", create_attribute_check(Place::Type, "packed"), YES),
        ("", create_attribute_check(Place::Statement, "fallthrough"), YES),
        ("", create_attribute_check(Place::Statement, "bogus"), NO),
        ("", runs("\u{feff}int main(void) {\r\n  return 3;\r\n}"), NO),
        (
            "stdio.h",
            create_output_check("int main(void) { return puts(\" 64 \") < 0; }"),
            Text("64".into()),
        ),
    ]);
}

#[test]
fn every_kind_in_c() {
    for_each_compiler(|fixture| {
        assert_common_kinds(fixture);
        let create_standard_check = |name: &str| Check::Standard(name.into());
        fixture.assert_results(&[
            ("", create_standard_check("c11"), YES),
            ("", create_standard_check("c++17"), NO),
            ("", create_standard_check("c7"), NO),
            ("-m32", Check::AlignOf("double".into()), Integer(4)),
            (
                "-DLEVEL=1 -Werror LEVEL=2",
                compiles("int a[LEVEL - 1];\nint b[LEVEL == 2 ? 1 : -1];"),
                YES,
            ),
        ]);
    });
}

#[test]
fn every_kind_in_cxx() {
    for_each_compiler(|fixture| {
        fixture.use_cxx();
        assert_common_kinds(fixture);
        fixture.write(
            "t.h",
            "template <class T> struct box { typename T::nope x; };\ntypedef box<int> broken;",
        );
        fixture.assert_results(&[
            ("", Check::Standard("c++17".into()), YES),
            ("", header("cstring"), YES),
            ("cstring", declaration("strchr"), YES),
            ("cstring", declaration("std::strlen"), YES),
            ("cstring", declaration("std::nosuch"), NO),
            ("cstring", declaration("strchr(char *, int)"), YES),
            ("cstring", declaration("strchr(double *, int)"), NO),
            ("cstring", symbol("strchr"), YES),
            ("utility", type_("std::pair<int, char>"), YES),
            ("utility", member("std::pair<int, char>.second"), YES),
            ("t.h", type_("broken"), NO),
            ("t.h", sizeof("broken"), Missing),
            ("t.h", type_("int"), YES),
        ]);
    });
}

#[test]
fn probe_log_can_be_replayed_in_shell() {
    for_each_compiler(|fixture| {
        let prober = fixture.create_prober(true);
        let program = runs("int main(void) { return TEXT[0] != 'i'; }");
        for (check, expected) in [
            (function("getpid"), true),
            (function("nosuch"), false),
            (program, true),
            (header("no.h"), false),
        ] {
            let probe_log = prober
                .create_probe_log(&fixture.create_probe(&prober, "'TEXT=\"it is $HOME\"'", check))
                .unwrap();
            assert_eq!(probe_log.value.is_yes(), expected);
            assert_eq!(probe_log.to_string().contains("exit status 1"), !expected, "{probe_log}");
            let commands: Vec<_> =
                probe_log.steps.iter().map(|step| step.format_command_line()).collect();
            fixture.write(&probe_log.file_name, &probe_log.program);
            let stdout = fixture.run_shell(&format!(
                "if {}; then echo true; else echo false; fi",
                commands.join(" && ")
            ));
            assert_eq!(stdout.trim(), expected.to_string());
        }
    });
}

#[test]
fn malformed_probe_is_rejected_with_its_index() {
    let fixture = Fixture::new(GCC);
    for check in [
        header("<stdio.h>"),
        function("a b"),
        member("struct stat"),
        flag("Wall"),
        flag("-D'"),
        type_(" "),
    ] {
        let error = fixture.try_run(true, &[("", type_("int"), YES), ("", check, NO)]).unwrap_err();
        assert_eq!((error.kind, error.probe), (ErrorKind::Rejected, Some(1)), "{error}");
    }
}

#[test]
fn flags_that_write_files_create_none() {
    for_each_compiler(|fixture| {
        let arguments = "-MD -MFstray.d -save-temps -Wl,-Map=stray.map";
        fixture
            .assert_results(&[(arguments, function("puts"), YES), (arguments, flag("-Wall"), YES)]);
        assert_eq!(fixture.run_shell("ls -A"), "");
    });
}
