//! Scans a source or header for references to other files. Conditions and comments are not
//! interpreted, so the result is an over-approximation.

use memchr::memmem;

/// The search limit for the end of a header name, or of a comment within a directive. Without it,
/// many unterminated ones would take quadratic time.
const MAX_LOOKAHEAD: usize = 4096;

/// A header name in a directive or in `__has_include`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct HeaderReference {
    /// Without its quotes or brackets.
    pub name: String,
    /// The search starts in the directory of the including file.
    pub is_quoted: bool,
    /// The search continues after the directory of the including file.
    pub is_next: bool,
}

/// The references from one file to others.
#[derive(Debug, Default)]
pub struct IncludeScan {
    /// From `#include`, `#include_next`, `#import` and `#embed`.
    pub included_headers: Vec<HeaderReference>,
    /// From `__has_include` or `__has_embed`.
    pub tested_headers: Vec<HeaderReference>,
    /// The assembler may read a file, through `.incbin` or `.include`.
    pub may_include_in_assembly: bool,
    /// It may be marked with `#pragma once`.
    pub is_once_only: bool,
    /// An `#include` takes its name from a macro.
    pub includes_by_macro: bool,
    /// A `__has_include` takes its name from a macro.
    pub tests_by_macro: bool,
    /// `__DATE__` or `__TIME__` appears.
    pub uses_date: bool,
    /// `__TIMESTAMP__` appears.
    pub uses_file_time: bool,
}

impl IncludeScan {
    /// Scans the text of one file.
    pub fn from_source(text: &[u8]) -> IncludeScan {
        let mut scan = IncludeScan::default();
        let text = remove_line_splices(text);
        for directive in find_directives(&text) {
            let (identifier, rest) = split_identifier(skip_whitespace(directive));
            if matches!(identifier, b"include" | b"include_next" | b"import" | b"embed") {
                let header_reference = parse_header_name(rest, identifier == b"include_next");
                scan.includes_by_macro |= header_reference.is_none();
                scan.included_headers.extend(header_reference);
            }
            scan.is_once_only |=
                identifier == b"pragma" && skip_whitespace(rest).starts_with(b"once");
            // These can read a file that the replay of the search does not account for.
            scan.includes_by_macro |= matches!(identifier, b"import" | b"embed")
                || identifier == b"pragma"
                    && memmem::find(get_first_line(rest), b"dependency").is_some();
        }
        for offset in memmem::find_iter(&text, "__has_") {
            scan.add_test(&text[..offset], &text[offset..]);
        }
        scan.may_include_in_assembly = may_include_in_assembly(&text);
        let contains = |identifier: &str| memmem::find(&text, identifier.as_bytes()).is_some();
        scan.is_once_only |= contains("(\"once\")");
        scan.includes_by_macro |= contains("%:include") || contains("??=include");
        scan.uses_date = contains("__DATE__") || contains("__TIME__");
        scan.uses_file_time = contains("__TIMESTAMP__");
        scan
    }

    fn add_test(&mut self, before: &[u8], text: &[u8]) {
        let (identifier, rest) = split_identifier(text);
        if !matches!(identifier, b"__has_include" | b"__has_include_next" | b"__has_embed") {
            return;
        }
        let before = before.trim_ascii_end();
        let is_in_macro = || {
            let context = &before[before.len().saturating_sub(MAX_LOOKAHEAD)..];
            let line = context.rsplit(|&byte| byte == b'\n').next().unwrap_or_default();
            line.len() == MAX_LOOKAHEAD
                || memmem::find(line, b"define ").is_some()
                || memmem::find(line, b"define\t").is_some()
        };
        match skip_whitespace(rest).strip_prefix(b"(") {
            // A fallback definition, for compilers that do not provide it.
            Some(_) if before.ends_with(b"define") => {}
            Some(argument) => {
                let header_reference = parse_header_name(argument, identifier.ends_with(b"_next"));
                // In a macro, a quoted name is relative to whichever file expands it.
                self.tests_by_macro |= identifier == b"__has_embed"
                    || header_reference.as_ref().is_none_or(|test| test.is_quoted && is_in_macro());
                self.tested_headers.extend(header_reference);
            }
            None => self.tests_by_macro |= is_in_macro(),
        }
    }
}

/// Parses `line` as a plain `#include` with a literal header name. Returns the name, and whether it
/// is in angle brackets.
pub fn parse_include_directive(line: &str) -> Option<(String, bool)> {
    let (keyword, operand) = split_identifier(skip_whitespace(line.strip_prefix('#')?.as_bytes()));
    if keyword != b"include" {
        return None;
    }
    let HeaderReference { name, is_quoted, .. } = parse_header_name(operand, false)?;
    Some((name, !is_quoted))
}

fn remove_line_splices(text: &[u8]) -> Vec<u8> {
    let mut joined_text = Vec::with_capacity(text.len());
    let mut start = 0;
    for offset in memchr::memchr_iter(b'\\', text) {
        let rest = &text[offset + 1..];
        if let Some(rest) = rest.strip_prefix(b"\n").or(rest.strip_prefix(b"\r\n")) {
            joined_text.extend_from_slice(&text[start..offset]);
            start = text.len() - rest.len();
        }
    }
    joined_text.extend_from_slice(&text[start..]);
    joined_text
}

/// The text after each `#` that can open a directive.
fn find_directives(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let opens_line = |&offset: &usize| {
        let before = text[..offset].iter().rev().find(|byte| !matches!(byte, b' ' | b'\t'));
        // The end of a comment, or of a byte order mark.
        matches!(before, None | Some(b'\n' | b'\r' | b'/' | 0xbf))
    };
    memchr::memchr_iter(b'#', text).filter(opens_line).map(|offset| &text[offset + 1..])
}

fn limit_lookahead(text: &[u8]) -> &[u8] {
    &text[..text.len().min(MAX_LOOKAHEAD)]
}

fn get_first_line(text: &[u8]) -> &[u8] {
    &text[..memchr::memchr2(b'\n', b'\r', text).unwrap_or(text.len())]
}

fn skip_whitespace(mut text: &[u8]) -> &[u8] {
    loop {
        text = match text {
            [b' ' | b'\t', rest @ ..] => rest,
            [b'/', b'*', rest @ ..] => {
                memmem::find(limit_lookahead(rest), b"*/").map_or(&[], |end| &rest[end + 2..])
            }
            _ => return text,
        };
    }
}

fn split_identifier(text: &[u8]) -> (&[u8], &[u8]) {
    let is_identifier_byte = |byte: &&u8| byte.is_ascii_alphanumeric() || **byte == b'_';
    text.split_at(text.iter().take_while(is_identifier_byte).count())
}

fn parse_header_name(text: &[u8], is_next: bool) -> Option<HeaderReference> {
    let (&open, rest) = skip_whitespace(text).split_first()?;
    let close = [(b'"', b'"'), (b'<', b'>')].iter().find(|pair| pair.0 == open)?.1;
    let name = &rest[..memchr::memchr2(close, b'\n', limit_lookahead(rest))?];
    Some(HeaderReference {
        name: String::from_utf8_lossy(name).into_owned(),
        is_quoted: open == b'"',
        is_next,
    })
}

/// Directives are case-insensitive, and in C they may be joined from string literals or built by
/// macros. A member such as `options.include` is not one.
fn may_include_in_assembly(text: &[u8]) -> bool {
    let has_incbin = ["ncbin", "NCBIN", "Incbin", "IncBin", "\"cbin"]
        .iter()
        .any(|part| memmem::find(text, part.as_bytes()).is_some());
    let is_directive = |start: usize| {
        let (before, after) = (&text[..start], &text[start + 1..]);
        let follows_expression = match before {
            [.., b'\\', b'n' | b't'] => false,
            [.., last] => last.is_ascii_alphanumeric() || b"_)].".contains(last),
            [] => false,
        };
        let (name, rest) = split_identifier(after);
        let name = name.to_ascii_lowercase();
        let is_split = rest.starts_with(b"\"")
            && (b"incbin".starts_with(&name) || b"include".starts_with(&name));
        let is_unsplit =
            name == b"include" && !matches!(skip_whitespace(rest).first(), Some(b'=' | b'('));
        !follows_expression && (is_split || is_unsplit)
    };
    has_incbin
        || [".in", ".IN", ".In"]
            .iter()
            .any(|prefix| memmem::find_iter(text, prefix.as_bytes()).any(is_directive))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn list_names(header_references: &[HeaderReference]) -> Vec<&str> {
        header_references.iter().map(|header_reference| header_reference.name.as_str()).collect()
    }

    #[test]
    fn directives_are_found_despite_bom_comments_and_splices() {
        let text =
            "\u{feff}#include <a.h>\r\n\t# /* c */ inc\\\r\nlude\"b c.h\"\n#include_next <d>";
        let scan = IncludeScan::from_source(text.as_bytes());
        assert_eq!(list_names(&scan.included_headers), ["a.h", "b c.h", "d"]);
        assert!(scan.included_headers[1].is_quoted && scan.included_headers[2].is_next);
        assert!(!scan.includes_by_macro);
    }

    #[test]
    fn checking_that_has_include_is_defined_is_not_a_header_test() {
        let text = "#if defined(__has_include) && __has_include ( <x.h> )\n#else\n\
            #define __has_include(x) 0\n#endif";
        let scan = IncludeScan::from_source(text.as_bytes());
        assert_eq!(list_names(&scan.tested_headers), ["x.h"]);
        assert!(!scan.tests_by_macro);
        assert!(IncludeScan::from_source(b"#define HAS(x) __has_include(x)").tests_by_macro);
        assert!(IncludeScan::from_source(b"#define HAS __has_include\n").tests_by_macro);
    }

    #[test]
    fn assembler_directives_are_found_in_any_form_but_not_in_members() {
        let may_include =
            |text: &str| IncludeScan::from_source(text.as_bytes()).may_include_in_assembly;
        for text in
            [r#"asm(".incbin \"a\"")"#, r#""\n.INCLUDE " F"#, r#"".inc" "bin""#, "S(.include x)"]
        {
            assert!(may_include(text), "{text}");
        }
        for text in ["o.include = 1;", "{ .include = 1, .index = 2 }", "#include \"table.inc\""] {
            assert!(!may_include(text), "{text}");
        }
    }
}
