//! Headers, declarations and programs for which a naive batch returns a wrong result.

use gantry_probes::Value::{Integer, Missing};

use crate::fixture::*;

const BAD_ASM: &str = "void a(void) { __asm__(\"not_an_insn\"); }";

#[test]
fn header_that_is_present_but_unusable_is_false() {
    for_each_compiler(|fixture| {
        let names = ["varargs.h", "bits/stat.h", "avx2intrin.h", "intrin.h", "arm_neon.h"];
        fixture.assert_results(&names.map(|name| ("", header(name), NO)));
    });
}

#[test]
fn header_does_not_use_declarations_of_another_probe() {
    for_each_compiler(|fixture| {
        fixture.write("need.h", "size_t need(void);").assert_results(&[
            ("", header("stddef.h"), YES),
            ("", header("need.h"), NO),
            ("stddef.h", header("need.h"), YES),
            ("", header("signal.h"), YES),
            ("", header("asm/ucontext.h"), NO),
        ]);
    });
}

#[test]
fn headers_that_conflict_in_any_order_or_in_one_are_each_true() {
    for_each_compiler(|fixture| {
        let names =
            ["sys/time.h", "linux/time.h", "termios.h", "asm/termbits.h", "linux/if.h", "net/if.h"];
        fixture.assert_results(&names.map(|name| ("", header(name), YES)));
    });
}

#[test]
fn shared_guard_or_a_shared_broken_header_hides_no_error() {
    for_each_compiler(|fixture| {
        fixture.write("g1.h", "#ifndef UTIL_H\n#define UTIL_H\n#endif");
        fixture.write("g2.h", "#ifndef UTIL_H\n#define UTIL_H\n#error broken\n#endif");
        fixture.write("bad.h", "#ifndef BAD_H\n#define BAD_H\nnope_t x;\n#endif");
        fixture.write("u1.h", "#include <bad.h>").write("u2.h", "#include <bad.h>");
        fixture.assert_results(&[
            ("", header("g1.h"), YES),
            ("", header("g2.h"), NO),
            ("", header("u1.h"), NO),
            ("", header("u2.h"), NO),
        ]);
    });
}

#[test]
fn missing_header_does_not_end_the_run() {
    for_each_compiler(|fixture| {
        fixture.assert_results(&[
            ("", header("no1.h"), NO),
            ("", header("no2.h"), NO),
            ("", type_("nope_t"), NO),
            ("", type_("int"), YES),
            ("no1.h", type_("int"), NO),
            ("no1.h", sizeof("int"), Missing),
        ]);
    });
}

#[test]
fn feature_macros_and_includes_are_isolated_per_probe() {
    for_each_compiler(|fixture| {
        let create_strerror_check = || compiles("int f(char *b) { return *strerror_r(0, b, 9); }");
        fixture.assert_results(&[
            ("stdio.h", declaration("EOF"), YES),
            ("_GNU_SOURCE string.h", declaration("strchrnul"), YES),
            ("string.h", declaration("strchrnul"), NO),
            ("_GNU_SOURCE string.h", create_strerror_check(), YES),
            ("string.h", create_strerror_check(), NO),
            ("fcntl.h", declaration("O_RDONLY"), YES),
            ("stdio.h", declaration("O_RDONLY"), NO),
        ]);
    });
}

#[test]
fn pragmas_do_not_leak() {
    for_each_compiler(|fixture| {
        fixture.write("pack.h", "#pragma pack(1)");
        fixture.write("quiet.h", "#pragma GCC diagnostic ignored \"-Wattributes\"");
        fixture.assert_results(&[
            ("", header("pack.h"), YES),
            ("pack.h", sizeof("int"), Integer(4)),
            ("time.h", sizeof("struct tm"), Integer(56)),
            ("-Werror", header("quiet.h"), YES),
            ("-Werror", attribute("bogus"), NO),
            ("-Werror quiet.h", attribute("bogus"), NO),
        ]);
    });
}

#[test]
fn name_that_is_reported_once_fails_every_probe() {
    for_each_compiler(|fixture| {
        fixture.assert_results(&[
            ("", type_("NOPE"), NO),
            ("", sizeof("NOPE"), Missing),
            ("", integer("sizeof(NOPE)"), Missing),
            ("", declaration("NOPE"), NO),
            ("", sizeof("char"), Integer(1)),
            ("stddef.h", type_("NOPE"), NO),
            ("stddef.h", declaration("NOPE"), NO),
            ("stddef.h", member("NOPE.x"), NO),
            ("stddef.h", type_("size_t"), YES),
        ]);
    });
}

#[test]
fn error_recovery_declares_no_function_or_type() {
    for_each_compiler(|fixture| {
        fixture.write("t.h", "typedef nope_t T;").assert_results(&[
            ("", declaration("strlen"), NO),
            ("", integer("sizeof(&strlen)"), Missing),
            ("", integer("sizeof(strlen) + 1"), Missing),
            ("", type_("int"), YES),
            ("t.h", type_("T"), NO),
            ("t.h", declaration("nope"), NO),
            ("t.h", type_("int"), NO),
        ]);
    });
}

#[test]
fn syntax_error_does_not_affect_other_probes() {
    for_each_compiler(|fixture| {
        fixture.write(
            "odd.h",
            "#define OPEN int a; {\n#define CLOSE int b; }\n#define NOTHING\nextern int v;",
        );
        fixture.assert_results(&[
            ("", compiles("void a(void) { if (1) { }"), NO),
            ("", compiles("void b(void) {}"), YES),
            ("", compiles("int a; /* open"), NO),
            ("", compiles("nope_t b; /* x */"), NO),
            ("odd.h", type_("OPEN"), NO),
            ("odd.h", type_("long"), YES),
            ("odd.h", type_("CLOSE"), NO),
            ("odd.h", declaration("nope"), NO),
            ("odd.h", type_("NOTHING"), NO),
            ("odd.h", type_("int /*"), NO),
            ("odd.h", declaration("v"), YES),
            ("odd.h", declaration("int"), NO),
        ]);
    });
}

#[test]
fn declaration_type_and_member_checks_are_distinct() {
    for_each_compiler(|fixture| {
        fixture.assert_results(&[
            ("stdio.h", type_("struct nosuch"), NO),
            ("stdio.h", type_("stdin"), NO),
            ("stdio.h", type_("FILE"), YES),
            ("stdio.h", type_("void (*)(int)"), YES),
            ("netinet/ip.h", member("struct ip.ip_hl"), YES),
            ("netinet/ip.h", member("struct ip.ip_src.s_addr"), YES),
            ("netinet/ip.h", member("struct ip.ip_src"), YES),
            ("endian.h", declaration("htobe64"), YES),
            ("endian.h", function("htobe64"), NO),
        ]);
    });
}

#[test]
fn sizes_survive_link_time_optimisation() {
    for_each_compiler(|fixture| {
        let create_size_case = |arguments, size| (arguments, sizeof("long double"), Integer(size));
        fixture.assert_results(&[
            create_size_case("-O2 -flto", 16),
            create_size_case("-m32", 12),
            create_size_case("-m32 -flto", 12),
        ]);
    });
}

#[test]
fn errors_of_later_stages_count() {
    let avx2 = "typedef int v __attribute__((vector_size(32)));\n\
                static inline v add(v a) { return __builtin_ia32_permvarsi256(a, a); }";
    let using_source = format!("{avx2}\nv f(v a) {{ return add(a); }}");
    for_each_compiler(|fixture| {
        fixture.write("asm.h", BAD_ASM).assert_results(&[
            ("", compiles(BAD_ASM), NO),
            ("", sizeof("nope_t"), Missing),
            ("", header("asm.h"), NO),
            ("", flag("-Wa,--bogus"), NO),
            ("-O2 -flto", compiles(BAD_ASM), NO),
            ("-O2 -flto", links(&format!("{BAD_ASM} int main(void) {{ return 0; }}")), NO),
            ("-mavx2", compiles(avx2), YES),
            ("-mavx2", compiles(&using_source), YES),
            ("", compiles("static inline void unused(void) { __asm__(\"not_an_insn\"); }"), NO),
        ]);
        let header_program = "#include <immintrin.h>\nstatic inline __m256i add(__m256i a) { return _mm256_add_epi32(a, a); }";
        fixture.run_and_assert(true, &[("", compiles(header_program), NO)]);
    });
}

#[test]
fn error_limits_and_formats_change_no_result() {
    for_each_compiler(|fixture| {
        let formats = if fixture.is_gcc() {
            ["-fmax-errors=5", "-fdiagnostics-color=always", "-fdiagnostics-format=json"]
        } else {
            ["", "-fdiagnostics-format=msvc", "-fno-show-source-location"]
        };
        // In a response file, probes cannot filter these flags out.
        fixture.write("hidden", &format!("-Wfatal-errors {}", formats[2]));
        for arguments in formats.into_iter().chain(["-Wfatal-errors", "@hidden"]) {
            let case_count = if arguments == "@hidden" { 3 } else { 30 };
            let mut cases: Vec<_> = (0..case_count)
                .map(|index| (arguments, type_(&format!("no{index}_t")), NO))
                .collect();
            cases.insert(2, (arguments, type_("int"), YES));
            fixture.assert_cached_results(&cases);
        }
    });
}

#[test]
fn error_inside_macro_is_attributed_to_its_probe() {
    for_each_compiler(|fixture| {
        fixture.write(
            "use.h",
            "struct s { int a; };\n#define renamed nope.x\n#define USE(x) sizeof(((x *)0)->nope)",
        );
        fixture.assert_results(&[
            ("use.h", member("struct s.a"), YES),
            ("use.h", member("struct s.renamed"), NO),
            ("use.h", integer("USE(struct s)"), Missing),
            ("use.h", type_("struct s"), YES),
        ]);
    });
}

#[test]
fn warning_that_contains_error_text_is_not_an_error() {
    for_each_compiler(|fixture| {
        fixture.write(
            "old.h",
            "#warning \"error: old\"\n#warning \"probe.c:2:1: error: unknown type name\"",
        );
        fixture.write("full.h", "#error \"No space left on device\"");
        fixture.assert_results(&[
            ("", header("old.h"), YES),
            ("-Werror", header("old.h"), NO),
            ("old.h", type_("int"), YES),
            ("old.h", type_("nope_t"), NO),
            ("", header("full.h"), NO),
        ]);
    });
}

#[test]
fn strict_warnings_do_not_fail_generated_programs() {
    for_each_compiler(|fixture| {
        let all_warnings_flag = if fixture.is_gcc() { "" } else { "-Weverything" };
        let strict_arguments = format!(
            "-std=c89 -Werror -Wall -Wextra -Wmissing-prototypes -pedantic-errors {all_warnings_flag} _GNU_SOURCE stdio.h"
        );
        fixture.assert_results(&[
            (&strict_arguments, header("stddef.h"), YES),
            (&strict_arguments, function("getpid"), YES),
            (&strict_arguments, function("memcpy"), YES),
            (&strict_arguments, declaration("puts"), YES),
            (&strict_arguments, sizeof("long"), Integer(8)),
            (&strict_arguments, attribute("noinline"), YES),
            (&strict_arguments, flag("-Wshadow"), YES),
            ("-pedantic-errors", header("stdbool.h"), YES),
        ]);
    });
}

#[test]
fn programs_share_no_process_and_no_file() {
    for_each_compiler(|fixture| {
        let file_creating_program =
            "#include <stdio.h>\nint main(void) { return !fopen(\"once\", \"wx\"); }";
        fixture.assert_results(&[
            ("locale.h", runs("int main(void) { return !setlocale(LC_ALL, \"C.UTF-8\"); }"), YES),
            ("stdlib.h", runs("int main(void) { return MB_CUR_MAX != 1; }"), YES),
            ("", runs(file_creating_program), YES),
            ("AGAIN", runs(file_creating_program), YES),
            ("", compiles("int p;"), YES),
            ("", compiles("nope_t p;"), NO),
        ]);
        assert!(!fixture.root.join("once").exists());
    });
}

#[test]
fn missing_include_produces_warning() {
    for_each_compiler(|fixture| {
        let expected = if fixture.is_gcc() { YES } else { NO };
        let cases = [("", links("int main(void) { exit(0); }"), expected)];
        for batch in [false, true, true] {
            let warning = fixture.run_and_assert(batch, &cases)[0].warning.clone().unwrap();
            assert!(warning.contains("'exit'"), "{warning}");
        }
        assert_eq!(
            fixture.run_and_assert(true, &[("", links("int main(void) { return nosuch(); }"), NO)])
                [0]
            .warning,
            None
        );
    });
}

#[test]
fn system_header_macro_causes_no_warning_in_program() {
    let program = "#include <stdbool.h>\nbool is_true(void) { return true; }";
    Fixture::new(GCC).assert_results(&[("-std=c89 -pedantic -Werror", compiles(program), YES)]);
}
