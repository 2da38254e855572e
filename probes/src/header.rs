//! The text of generated headers and of other files rendered from templates.
//!
//! Templates are bytes: their encoding and line endings are preserved. A substituted value is not
//! scanned for further names.

use std::fmt::Write as _;

use crate::{Check, Value};

/// A macro of a header that has no template.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Define {
    pub name: String,
    /// C text, as it follows the name. `None` leaves the macro undefined.
    pub value: Option<String>,
    pub comment: Option<String>,
}

/// The value of a name in a template.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Binding {
    /// Nothing defines the name.
    Unknown,
    /// The name is declared but disabled.
    Unset,
    Text(String),
}

/// A rendered template.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct RenderedTemplate {
    pub text: Vec<u8>,
    /// Each name that was [`Binding::Unknown`], with its line, counted from 1.
    pub unknown_names: Vec<(String, usize)>,
}

/// The C text that Autoconf assigns to a check's macro, or `None` where it leaves the macro
/// undefined.
pub fn format_macro_value(check: &Check, value: &Value) -> Option<String> {
    match (check, value) {
        (Check::Declaration(_), Value::Bool(false)) => Some("0".into()),
        (Check::SizeOf(_) | Check::AlignOf(_), Value::Missing) => Some("0".into()),
        (_, Value::Bool(false) | Value::Missing) => None,
        (_, Value::Bool(true) | Value::Words(_)) => Some("1".into()),
        (_, Value::Integer(number)) => Some(format_c_integer(*number)),
        (Check::Prints { .. }, Value::Text(text)) => Some(format_c_string(text)),
        (_, Value::Text(text)) => Some(text.clone()),
    }
}

/// A C constant expression with exactly this value.
pub fn format_c_integer(number: i128) -> String {
    match i64::try_from(number) {
        // C has no negative literals, and the magnitude of this one does not fit.
        Ok(i64::MIN) => format!("({}-1)", i64::MIN + 1),
        Ok(_) => number.to_string(),
        Err(_) => format!("{number}U"),
    }
}

/// A C string literal whose value is exactly `text`.
pub fn format_c_string(text: &str) -> String {
    let mut literal = String::from('"');
    for byte in text.bytes() {
        match byte {
            b'"' => literal.push_str("\\\""),
            b'\\' => literal.push_str("\\\\"),
            b'\n' => literal.push_str("\\n"),
            b'\t' => literal.push_str("\\t"),
            // Two in a row could start a trigraph.
            b'?' if literal.ends_with('?') => literal.push_str("\\?"),
            b' '..=b'~' => literal.push(byte.into()),
            // Octal escapes end after three digits. Hexadecimal ones would consume the digits that
            // follow.
            _ => _ = write!(literal, "\\{byte:03o}"),
        }
    }
    literal + "\""
}

/// The lines of a header that has no template.
pub fn render_defines(defines: &[Define]) -> String {
    let mut text = String::new();
    for Define { name, value, comment } in defines {
        if let Some(comment) = comment {
            _ = writeln!(text, "\n/* {} */", escape_comment(comment));
        }
        _ = match value {
            Some(value) => writeln!(text, "#define {name} {}", add_line_continuations(value)),
            None => writeln!(text, "/* #undef {name} */"),
        };
    }
    text
}

fn escape_comment(comment: &str) -> String {
    let line = comment.split_whitespace().collect::<Vec<_>>().join(" ");
    line.replace("*/", "* /").replace("/*", "/ *").replace("??", "? ?")
}

/// Adds line continuations to a multi-line `value`, and neutralises a trailing backslash.
fn add_line_continuations(value: &str) -> String {
    let lines: Vec<_> = value.trim_end().split(['\n', '\r']).collect();
    let (last, preceding_lines) = lines.split_last().unwrap_or((&"", &[]));
    let mut text = String::new();
    for line in preceding_lines.iter().filter(|line| !line.is_empty()) {
        _ = writeln!(text, "{} \\", line.trim_end_matches('\\').trim_end());
    }
    text + last + if last.ends_with('\\') { "/**/" } else { "" }
}

/// Fills a `config.h.in` as Autoconf's `config.status` does. Values are C text.
pub fn render_autoconf_template(
    template: &[u8],
    lookup: &dyn Fn(&str) -> Binding,
) -> RenderedTemplate {
    render_template(template, lookup, |line, output| {
        let directive = line.trim_ascii_start().strip_prefix(b"#").map(<[u8]>::trim_ascii_start);
        let parsed_match = directive.and_then(|directive| {
            let prefix = &line[..line.len() - directive.len()];
            let undef_operand = parse_operand(directive, "undef");
            let (name, rest) = undef_operand.or_else(|| parse_operand(directive, "define"))?;
            let is_name_complete = matches!(rest.first(), None | Some(b' ' | b'\t' | b'('));
            is_name_complete.then_some((prefix, name, undef_operand.is_some()))
        });
        let Some((prefix, name, is_undef)) = parsed_match else { return output.push(&[line]) };
        let binding = if is_undef { output.lookup(name) } else { (output.lookup)(name) };
        let name = name.as_bytes();
        match binding {
            Binding::Text(value) => {
                output.push(&[
                    prefix,
                    b"define ",
                    name,
                    b" ",
                    add_line_continuations(&value).as_bytes(),
                ]);
            }
            _ if is_undef => output.push(&[b"/* ", prefix, b"undef ", name, b" */"]),
            _ => output.push(&[line]),
        }
    })
}

/// Fills a template with `#cmakedefine`, `@NAME@` and `${NAME}` as CMake's `configure_file` does.
pub fn render_cmake_template(
    template: &[u8],
    lookup: &dyn Fn(&str) -> Binding,
) -> RenderedTemplate {
    render_template(template, lookup, |line, output| {
        let parsed_match = memchr::memchr_iter(b'#', line).find_map(|hash| {
            let directive = line[hash + 1..].trim_ascii_start();
            let numeric_operand = parse_operand(directive, "cmakedefine01");
            let (name, _) = numeric_operand.or_else(|| parse_operand(directive, "cmakedefine"))?;
            Some((line.len() - directive.len(), name, numeric_operand.is_some()))
        });
        let Some((start, name, is_numeric)) = parsed_match else {
            return output.expand(line, true);
        };
        let is_enabled =
            matches!(output.lookup(name), Binding::Text(value) if !is_cmake_false(&value));
        if !is_enabled && !is_numeric {
            return output.push(&[b"/* #undef ", name.as_bytes(), b" */"]);
        }
        let keyword = if is_numeric { "cmakedefine01" } else { "cmakedefine" };
        output.expand(&[&line[..start], b"define", &line[start + keyword.len()..]].concat(), true);
        if is_numeric {
            output.push(&[if is_enabled { b" 1" } else { b" 0" }]);
        }
    })
}

/// Replaces `@NAME@` in any text. An unknown name is left unchanged, as in Autoconf.
pub fn substitute_variables(template: &[u8], lookup: &dyn Fn(&str) -> Binding) -> RenderedTemplate {
    render_template(template, lookup, |line, output| output.expand(line, false))
}

fn is_cmake_false(value: &str) -> bool {
    ["", "0", "N", "NO", "OFF", "FALSE", "IGNORE"]
        .iter()
        .any(|keyword| value.eq_ignore_ascii_case(keyword))
        || value == "NOTFOUND"
        || value.ends_with("-NOTFOUND")
}

/// The name after `keyword` and whitespace, and the rest of the line.
fn parse_operand<'a>(directive: &'a [u8], keyword: &str) -> Option<(&'a str, &'a [u8])> {
    let rest = directive.strip_prefix(keyword.as_bytes())?;
    matches!(rest.first(), Some(b' ' | b'\t'))
        .then(|| split_leading_name(rest.trim_ascii_start(), b""))?
}

fn split_leading_name<'a>(text: &'a [u8], extra_characters: &[u8]) -> Option<(&'a str, &'a [u8])> {
    let is_name_byte = |byte: &&u8| {
        byte.is_ascii_alphanumeric() || **byte == b'_' || extra_characters.contains(byte)
    };
    let (name, rest) = text.split_at(text.iter().take_while(is_name_byte).count());
    Some((str::from_utf8(name).ok().filter(|name| !name.is_empty())?, rest))
}

struct Output<'a> {
    rendered: RenderedTemplate,
    lookup: &'a dyn Fn(&str) -> Binding,
    line: usize,
}

impl Output<'_> {
    fn push(&mut self, fragments: &[&[u8]]) {
        fragments.iter().for_each(|fragment| self.rendered.text.extend_from_slice(fragment));
    }

    fn lookup(&mut self, name: &str) -> Binding {
        let binding = (self.lookup)(name);
        if binding == Binding::Unknown {
            self.rendered.unknown_names.push((name.into(), self.line));
        }
        binding
    }

    fn expand(&mut self, mut text: &[u8], as_cmake: bool) {
        while let Some(offset) = memchr::memchr2(b'@', b'$', text) {
            self.push(&[&text[..offset]]);
            text = &text[offset..];
            let parse_delimited = |open: &[u8], close: &[u8]| {
                let (name, rest) = split_leading_name(text.strip_prefix(open)?, b"-.+/")?;
                Some((name, rest.strip_prefix(close)?))
            };
            let parsed_match = parse_delimited(b"@", b"@")
                .or_else(|| parse_delimited(b"${", b"}").filter(|_| as_cmake));
            text = match parsed_match.map(|(name, rest)| (self.lookup(name), rest)) {
                Some((Binding::Text(value), rest)) => {
                    self.push(&[value.as_bytes()]);
                    rest
                }
                Some((binding, rest)) if as_cmake || binding == Binding::Unset => rest,
                _ => {
                    self.push(&[&text[..1]]);
                    &text[1..]
                }
            };
        }
        self.push(&[text]);
    }
}

fn render_template(
    template: &[u8],
    lookup: &dyn Fn(&str) -> Binding,
    render_line: impl Fn(&[u8], &mut Output),
) -> RenderedTemplate {
    let mut output = Output { rendered: RenderedTemplate::default(), lookup, line: 0 };
    let body = template.strip_prefix("\u{feff}".as_bytes()).unwrap_or(template);
    output.push(&[&template[..template.len() - body.len()]]);
    for raw_line in body.split_inclusive(|&byte| byte == b'\n') {
        let line = raw_line.strip_suffix(b"\n").unwrap_or(raw_line);
        let line = line.strip_suffix(b"\r").unwrap_or(line);
        output.line += 1;
        render_line(line, &mut output);
        output.push(&[&raw_line[line.len()..]]);
    }
    output.rendered
}
