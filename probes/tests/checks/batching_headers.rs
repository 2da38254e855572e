//! Headers that are batched in one gcc run must not affect each other's results.

use gantry_probes::Value;

use crate::fixture::*;

/// Each header is followed by those whose result it could change.
const HEADERS: [(&str, bool); 30] = [
    ("typedef int own_t; struct tag { int a; }; enum { RED }; int call(int);", true),
    ("own_t dependent;", false),
    ("struct tag dependent;", false),
    ("int dependent[RED + 1];", false),
    ("int dependent __attribute__((aligned(RED + 8)));", false),
    ("typedef char own_t; union tag { char b; }; extern int RED; void call(void);", true),
    (
        "#define WORD int\n#define\\\n SPLICED int\n#undef __linux__\n#undef GIVEN\n#define __STRICT__ 1",
        true,
    ),
    ("WORD dependent;", false),
    ("SPLICED dependent;", false),
    ("#if !__linux__ || !GIVEN || __STRICT__\n#error\n#endif", true),
    ("#/**/define HIDDEN int", true),
    ("HIDDEN dependent;", false),
    ("#ifndef GUARD\n#define GUARD\n#endif", true),
    ("#ifndef GUARD\n#define GUARD\n#error one\n#error two\n#endif", false),
    ("#include <once.h>", false),
    ("#define SATISFIED\n#include <once.h>", true),
    ("#include <once.h>", false),
    ("#include <absent.h>", false),
    ("#include <stdlib.h>\nextern div_t uses __attribute__((aligned(sizeof(div_t))));", true),
    ("struct open {", false),
    ("int member; };", false),
    ("int typeof;", false),
    ("int __builtin_va_list;", false),
    ("int __label__;", false),
    ("__asm__(\".macro mine\\n.endm\");", true),
    ("__asm__(\"mine\");", false),
    ("extern struct later tentative; struct later tentative;", false),
    ("struct later { int a; };", true),
    ("#if 1", false),
    ("static inline int f(int *p) { return __atomic_load_n(p); }", false),
];

fn create_header_fixture(headers: &[(&str, bool)]) -> (Fixture, Vec<Case<'static>>) {
    let fixture = Fixture::new(GCC);
    fixture.write("once.h", "#pragma once\n#ifndef SATISFIED\n#error\n#endif");
    let create_case = |(index, (text, expected)): (usize, &(&str, bool))| {
        fixture.write(&format!("h{index}.h"), text);
        ("GIVEN", header(&format!("h{index}.h")), Value::Bool(*expected))
    };
    let cases = headers.iter().enumerate().map(create_case).collect();
    (fixture, cases)
}

#[test]
fn header_does_not_change_result_of_another() {
    let (fixture, mut cases) = create_header_fixture(&HEADERS);
    fixture.assert_results(&cases);
    // Repeat without the headers that invalidate a whole batch, and then in reverse order.
    cases.truncate(12);
    for _ in 0..2 {
        fixture.run_shell("rm -r ../cache");
        fixture.run_and_assert(true, &cases);
        cases.reverse();
    }
}

#[test]
fn inline_assembly_refers_to_original_names() {
    let conflicting_header = "int name = 1; void f(void) { __asm__(\"name:\"); }";
    let (fixture, cases) = create_header_fixture(&[
        ("", true),
        ("int a;", true),
        (conflicting_header, false),
        ("int a;", true),
    ]);
    fixture.assert_results(&cases);
}

#[test]
fn libc_headers_take_two_compiles() {
    let fixture = Fixture::new(GCC);
    let names = "stdio.h stdlib.h string.h unistd.h signal.h pthread.h sys/stat.h sys/time.h linux/time.h netinet/in.h";
    fixture.run_and_assert(
        true,
        &names.split(' ').map(|name| ("_GNU_SOURCE", header(name), YES)).collect::<Vec<_>>(),
    );
    let commands = fixture.take_commands();
    assert_eq!(
        commands.iter().filter(|command| command.contains(" -H ")).count(),
        2,
        "{commands:#?}"
    );
}

#[test]
fn renaming_hides_no_error() {
    for invalid_header in [
        "#include <stdio.h>\nvoid say(char *, int) __attribute__((format(printf, 1, 2)));",
        "int isnan(); static inline int f(void) { return isnan(1); }",
        "int labelled __asm__(\"name\") = 1; int name = 2;",
    ] {
        let (fixture, cases) = create_header_fixture(&[
            ("", true),
            ("int a;", true),
            (invalid_header, false),
            ("", true),
        ]);
        fixture.assert_results(&cases);
    }
}

#[test]
fn unclosed_digraph_is_not_closed_by_next_header() {
    let unclosed_header = "static inline void f(void) <%";
    let (fixture, cases) =
        create_header_fixture(&[("", true), (unclosed_header, false), ("%>", false), ("", true)]);
    fixture.assert_results(&cases);
}
