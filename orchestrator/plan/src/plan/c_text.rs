//! Conservative analysis of the text of C and C++ files, without running a preprocessor.

use std::borrow::Cow;

use memchr::memmem;
use rustc_hash::{FxHashMap, FxHashSet};

/// Identifiers and literal suffixes in the compilers' predefined macros, which may occur in no
/// file.
#[rustfmt::skip]
const PREDEFINED_TOKENS: &[&str] = &[
    "char", "double", "float", "int", "long", "short", "signed", "unsigned", "L", "LL", "U", "UL",
    "ULL",
];

pub const ELF_MAGIC: &[u8; 4] = b"\x7fELF";

/// Determines whether the preprocessor could encounter an identifier, whole or pasted with `##`.
///
/// Pasting joins whole tokens. An identifier can therefore arise only if it is a concatenation of
/// tokens that occur in the scanned text or in a predefined macro.
#[derive(Debug)]
pub struct IdentifierSearch {
    identifiers: Vec<String>,
    /// Every substring of an identifier, with its index.
    fragment_indices: FxHashMap<Vec<u8>, usize>,
}

/// The substrings of an [`IdentifierSearch`]'s identifiers that occur as tokens.
#[derive(Clone, Debug, Default)]
pub struct Fragments {
    indices: FxHashSet<usize>,
    /// Some text could not be scanned, so it may contain any token.
    is_incomplete: bool,
}

impl Fragments {
    pub fn for_unreadable_file() -> Fragments {
        Fragments { is_incomplete: true, ..Fragments::default() }
    }

    pub fn merge(&mut self, other: &Fragments) {
        self.indices.extend(&other.indices);
        self.is_incomplete |= other.is_incomplete;
    }
}

impl IdentifierSearch {
    pub fn new(identifiers: Vec<String>) -> IdentifierSearch {
        let mut fragment_indices = FxHashMap::default();
        for bytes in identifiers.iter().map(String::as_bytes) {
            for fragment in (1..=bytes.len()).flat_map(|length| bytes.windows(length)) {
                let next_index = fragment_indices.len();
                fragment_indices.entry(fragment.to_vec()).or_insert(next_index);
            }
        }
        IdentifierSearch { identifiers, fragment_indices }
    }

    pub fn scan_file(&self, text: &[u8]) -> Fragments {
        // A precompiled header stores tokens in a binary format, and a trigraph can splice lines.
        let is_precompiled = [&b"gpc"[..], b"CPCH"].iter().any(|magic| text.starts_with(magic));
        if is_precompiled || text.starts_with(ELF_MAGIC) || memmem::find(text, b"??/").is_some() {
            return Fragments::for_unreadable_file();
        }
        self.scan_tokens(&strip_comments(text))
    }

    /// Scans compiler arguments, except for the name that each `-D` defines.
    pub fn scan_arguments<'a>(&self, arguments: impl IntoIterator<Item = &'a String>) -> Fragments {
        let mut fragments = Fragments::default();
        for argument in arguments.into_iter().map(String::as_bytes) {
            let definition = argument.strip_prefix(b"-D");
            let name_length = definition.map_or(0, |text| {
                "-D".len() + text.iter().take_while(|byte| is_identifier_byte(byte)).count()
            });
            fragments.merge(&self.scan_tokens(&argument[name_length..]));
        }
        fragments
    }

    pub fn can_form_identifier(&self, fragments: &Fragments) -> bool {
        let is_available = |fragment: &[u8]| {
            // `__LINE__` and `__COUNTER__` expand to any number.
            let is_number = fragment[0].is_ascii_digit() && !fragment.contains(&b'_');
            is_number
                || fragments.indices.contains(&self.fragment_indices[fragment])
                || PREDEFINED_TOKENS.iter().any(|token| token.as_bytes() == fragment)
        };
        let can_form = |identifier: &[u8]| {
            let mut prefix_lengths = vec![0];
            for end in 1..=identifier.len() {
                if prefix_lengths.iter().any(|&start| is_available(&identifier[start..end])) {
                    prefix_lengths.push(end);
                }
            }
            prefix_lengths.last() == Some(&identifier.len())
        };
        fragments.is_incomplete || self.identifiers.iter().any(|name| can_form(name.as_bytes()))
    }

    fn scan_tokens(&self, text: &[u8]) -> Fragments {
        let indices = split_tokens(text).filter_map(|token| self.fragment_indices.get(token));
        Fragments { indices: indices.copied().collect(), is_incomplete: false }
    }
}

pub fn is_identifier_byte(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || *byte == b'_'
}

/// The identifiers and numbers of `text`, including those inside literals and comments.
pub fn split_tokens(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|byte| !is_identifier_byte(byte)).filter(|token| !token.is_empty())
}

/// `text` with its lines spliced and each comment replaced by a space. From the first construct
/// that dialects tokenise differently, the rest is kept, so code is never removed.
pub fn strip_comments(text: &[u8]) -> Vec<u8> {
    let text = splice_lines(text);
    let mut code = Vec::with_capacity(text.len());
    let mut rest = &*text;
    while let Some(index) = memchr::memchr3(b'/', b'"', b'\'', rest) {
        code.extend_from_slice(&rest[..index]);
        rest = &rest[index..];
        match classify_span(&code, rest) {
            Span::Code(length) => {
                code.extend_from_slice(&rest[..length]);
                rest = &rest[length..];
            }
            Span::Comment(length) => {
                code.push(b' ');
                rest = &rest[length..];
            }
            Span::Ambiguous => break,
        }
    }
    code.extend_from_slice(rest);
    code
}

/// What starts at a slash or a quotation mark, with its length in bytes.
enum Span {
    Code(usize),
    Comment(usize),
    Ambiguous,
}

fn classify_span(preceding_code: &[u8], rest: &[u8]) -> Span {
    let get_line = || &rest[..memchr::memchr2(b'\n', b'\r', rest).unwrap_or(rest.len())];
    match rest {
        [b'/', b'*' | b'/', ..] if may_be_in_header_name(preceding_code) => Span::Ambiguous,
        [b'/', b'*', body @ ..] => {
            memmem::find(body, b"*/").map_or(Span::Ambiguous, |end| Span::Comment(end + 4))
        }
        // C90 has no line comment, and reads this as a division and a block comment.
        [b'/', b'/', b'*', ..] => Span::Ambiguous,
        [b'/', b'/', ..] => Span::Comment(get_line().len()),
        [b'/', ..] => Span::Code(1),
        [b'"', ..] if preceding_code.ends_with(b"R") => Span::Ambiguous,
        // A digit separator, an encoding prefix, or an apostrophe in an `#error` message.
        [b'\'', ..] if preceding_code.last().is_some_and(is_identifier_byte) => {
            classify_line(get_line())
        }
        _ => measure_literal(get_line()).map_or_else(|| classify_line(get_line()), Span::Code),
    }
}

/// The rest of a line can be kept as code regardless of content, unless a comment may start in it.
fn classify_line(line: &[u8]) -> Span {
    let may_continue = memmem::find(line, b"/*").or(memmem::find(line, b"R\"")).is_some();
    if may_continue { Span::Ambiguous } else { Span::Code(line.len()) }
}

/// The length of the string or character literal that `line` starts with, if it is terminated.
fn measure_literal(line: &[u8]) -> Option<usize> {
    let mut index = 1;
    while *line.get(index)? != line[0] {
        index += if line[index] == b'\\' { 2 } else { 1 };
    }
    Some(index + 1)
}

fn may_be_in_header_name(preceding_code: &[u8]) -> bool {
    let line = &preceding_code[memchr::memrchr(b'\n', preceding_code).unwrap_or(0)..];
    let last_bracket = memchr::memrchr2(b'<', b'>', line).map(|index| line[index]);
    last_bracket == Some(b'<') && memmem::find(line, b"include").is_some()
}

/// Removes each backslash and line break. GCC and Clang allow whitespace between the two.
fn splice_lines(text: &[u8]) -> Cow<'_, [u8]> {
    let mut spliced = Vec::new();
    let mut copied_length = 0;
    for index in memchr::memchr_iter(b'\\', text) {
        let rest = &text[index + 1..];
        let space_count = rest.iter().take_while(|byte| b" \t\x0b\x0c".contains(byte)).count();
        let break_length = match &rest[space_count..] {
            [b'\r', b'\n', ..] => 2,
            [b'\n' | b'\r', ..] => 1,
            _ => continue,
        };
        spliced.extend_from_slice(&text[copied_length..index]);
        copied_length = index + 1 + space_count + break_length;
    }
    if copied_length == 0 {
        return text.into();
    }
    spliced.extend_from_slice(&text[copied_length..]);
    spliced.into()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn can_form(identifier: &str, text: &str) -> bool {
        let search = IdentifierSearch::new(vec![identifier.to_owned()]);
        search.can_form_identifier(&search.scan_file(text.as_bytes()))
    }

    #[test]
    fn finds_identifier_that_is_pasted_or_spliced() {
        assert!(can_form("FOO_SHARED", "#define OPT(x) FOO_##x\nOPT(SHARED)"));
        assert!(can_form("FOO_SHARED", "JOIN(FOO, _, SHARED)"));
        assert!(can_form("FOO_SHARED", "FOO_SH\\ \r\nARED"));
        assert!(can_form("LINE_7", "JOIN(LINE_, __LINE__)"));
        assert!(!can_form("FOO_SHARED", "#define OPT(x) FOO_##x\nOPT(STATIC) MY_FOO_SHARED"));
    }

    #[test]
    fn ignores_comments() {
        assert!(!can_form("PIC", "/* PIC isn't */ char c = '\"'; // P I C\nx = a < b; /* PIC */"));
    }

    #[test]
    fn keeps_code_that_resembles_a_comment() {
        for text in [
            "s = \"/*\"; PIC /**/",
            "s = \"\\\"//\"; PIC",
            "s = R\"(\" /* )\"; PIC /**/",
            "n = 1'0; s = \"'/*\"; PIC /**/",
            "#error don't /*\nPIC /**/",
            "#include <a/*b>\nPIC /**/",
            "x = 1 //**/ PIC",
            "/* *\\\n/ PIC /**/",
        ] {
            assert!(can_form("PIC", text), "{text:?}");
        }
    }
}
