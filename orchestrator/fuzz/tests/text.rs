//! Fuzzes the parsers that read no file.

use gantry_config::manifest::{Condition, Glob, Scope, Text, Value};
use gantry_diagnostics::origin::Origin;
use gantry_probes::header::{self, Binding};
use gantry_probes::inputs::{HeaderReference, IncludeScan, depfile};

use gantry_fuzz::{fuzz_bytes, fuzz_text};

/// A scope in which every name is defined. The first character of the name selects the value's
/// type.
struct UniversalScope;

impl Scope for UniversalScope {
    fn lookup(&self, name: &str) -> Option<Value> {
        Some(match name.as_bytes()[0] {
            b'b' => Value::Bool(true),
            b'n' => Value::Integer(i128::MIN),
            b'c' => Value::Code("(0x10UL)".into()),
            b'l' => Value::List(vec!["x".into(), "é".into()]),
            b'u' => Value::Undefined,
            b'v' => "1.10-rc2".into(),
            _ => "${text}".into(),
        })
    }

    fn list_names(&self) -> Vec<String> {
        Vec::new()
    }
}

fn convert_to_crlf(bytes: &[u8]) -> Vec<u8> {
    bytes.split(|&byte| byte == b'\n').collect::<Vec<_>>().join(&b"\r\n"[..])
}

#[test]
fn fuzz_conditions() {
    let samples = [
        "b && !(n == 0x10 || v >= 1.9.2) && defined(u)",
        "t ~ '[!a-z]*[[:digit:]]?\\*' || 'x' in l",
        "c < -3 || !!u || t in ['a', \"b\", 3,] || v != '2'",
    ];
    let tokens = [
        "(", ")", "!", "&&", "||", "==", "<=", " in ", "~", "[", "]", "defined", "l", "true", "1.",
    ];
    let evaluate_condition =
        |text: &str| Condition::parse(text, &Origin::Default)?.evaluate(&UniversalScope);
    fuzz_text(&samples, &tokens, 5000, |text| {
        let Ok(value) = evaluate_condition(text) else { return false };
        match evaluate_condition(&format!("!({text})")) {
            Ok(negated_value) => assert_ne!(value, negated_value),
            Err(error) => assert!(error.to_string().contains("nested"), "{error}"),
        }
        true
    });
}

#[test]
fn fuzz_glob_patterns() {
    let samples = ["*-linux-[!a-z]?", "[]a-][[:alpha:]\\]]\\*"];
    fuzz_text(&samples, &["*", "?", "[", "]", "[:", ":]", "-", "!", "^"], 2000, |text| {
        assert!(Glob::new(&Glob::escape(text)).matches(text));
        Glob::new(text).matches("x86_64-linux-6é");
        true
    });
}

#[test]
fn fuzz_interpolation() {
    let samples = ["a ${b}$${not} $ORIGIN ${v.major}/${t}", "${n}${c}$"];
    let resolve_text = |text: &str| Text::parse(text, &Origin::Default)?.resolve(&UniversalScope);
    fuzz_text(&samples, &["$", "${", "}", "$${", "${l}", "${u}", "|macro"], 5000, |text| {
        assert_eq!(resolve_text(&text.replace("${", "$${")).unwrap(), text);
        resolve_text(text).is_ok()
    });
}

/// Escapes a file name as gcc does in a depfile.
fn escape_depfile_name(name: &str) -> String {
    let mut text = String::new();
    for character in name.chars() {
        match character {
            ' ' | '\t' => text += &"\\".repeat(1 + text.len() - text.trim_end_matches('\\').len()),
            '#' => text.push('\\'),
            '$' => text.push('$'),
            _ => {}
        }
        text.push(character);
    }
    text
}

#[test]
fn fuzz_depfiles() {
    let samples =
        ["a.o: a.c a\\ b\\#$$.h \\\n c:d.h\n\nc.h:\n", "out: \\\n  my sdk/libx.a \\\n  b.o\n"];
    fuzz_text(&samples, &[":", ": ", "\\\n", "\\ ", "\\\\", "$", "#"], 5000, |text| {
        // The format cannot represent a newline, or a backslash before a colon or at the end of a
        // name.
        let is_representable =
            |name: &&str| !name.is_empty() && !name.ends_with('\\') && !name.contains("\\:");
        let names: Vec<_> = text.split(['\n', '\r']).filter(is_representable).collect();
        let escaped_names: Vec<_> = names.iter().map(|name| escape_depfile_name(name)).collect();
        assert_eq!(
            depfile::parse_prerequisites(&format!("o: {}\n", escaped_names.join(" \\\n "))),
            names
        );
        !depfile::parse_prerequisites(text).is_empty()
    });
}

#[test]
fn fuzz_include_scanner() {
    let samples = [
        "#include <a.h>\n # /* c */ include_next \"b\\\n.h\"\n#include M\n",
        "#if __has_include(<x.h>)\n#define H __has_include\nasm(\".incbin \\\"a\\\"\"); __DATE__\n",
    ];
    let tokens =
        ["#", "include", "/*", "*/", "<", ">", "\\\n", "__has_include", "(", ".incbin", "/#"];
    fuzz_bytes(&samples, &tokens, 5000, |bytes| {
        // A directive is found after any preceding text.
        let last_header =
            HeaderReference { name: "last.h".into(), is_quoted: false, is_next: false };
        let text = [bytes, b"\n\n#include <last.h>\n"].concat();
        assert_eq!(IncludeScan::from_source(&text).included_headers.last(), Some(&last_header));
        assert_eq!(
            IncludeScan::from_source(&convert_to_crlf(&text)).included_headers.last(),
            Some(&last_header)
        );
        let scan = IncludeScan::from_source(bytes);
        scan.included_headers.len() + scan.tested_headers.len() > 0
    });
}

#[test]
fn fuzz_header_templates() {
    let samples = [
        "#undef A\n# undef B /* b */\n#define A(x) 1\n#undef C",
        "#cmakedefine A \"@A@\"\n#cmakedefine01 B\n#  cmakedefine C ${A} me@a.org\n",
    ];
    let tokens =
        ["#", "undef ", "define ", "cmakedefine ", "cmakedefine01 ", "@", "@A@", "${", "}"];
    let lookup = |name: &str| match name {
        "A" => Binding::Text("@A@".into()),
        "B" => Binding::Unset,
        _ => Binding::Unknown,
    };
    let count_lines = |bytes: &[u8]| memchr::memchr_iter(b'\n', bytes).count();
    fuzz_bytes(&samples, &tokens, 3000, |bytes| {
        assert_eq!(header::substitute_variables(bytes, &|_| Binding::Unknown).text, bytes);
        let mut is_changed = false;
        for render_template in [
            header::render_autoconf_template,
            header::render_cmake_template,
            header::substitute_variables,
        ] {
            let rendered_text = render_template(bytes, &lookup).text;
            assert_eq!(count_lines(&rendered_text), count_lines(bytes));
            if !bytes.contains(&b'\r') {
                assert_eq!(
                    render_template(&convert_to_crlf(bytes), &lookup).text,
                    convert_to_crlf(&rendered_text)
                );
            }
            is_changed |= rendered_text != bytes;
        }
        is_changed
    });
}
