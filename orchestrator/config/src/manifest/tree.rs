//! Parses a TOML file into a tree that records the origin of every key and value.

use std::ops::Range;
use std::sync::Arc;

use camino::Utf8Path;
use gantry_diagnostics::diagnostic::{Diagnostic, Result};
use gantry_diagnostics::origin::{Located, Origin, SourceFile};
use toml::de::{DeTable, DeValue};

use crate::text_file::read_text;

/// The TOML parser limits bracket nesting and dotted keys separately, and the two depths multiply.
const MAX_DEPTH: usize = 80;

pub type Node = Located<Toml>;

#[derive(Clone, Debug, PartialEq)]
pub enum Toml {
    String(String),
    Integer(i64),
    Boolean(bool),
    Array(Vec<Node>),
    /// The entries, in source order.
    Table(Vec<(Located<String>, Node)>),
}

impl Toml {
    pub fn get(&self, key: &str) -> Option<&Node> {
        let Toml::Table(entries) = self else { return None };
        entries.iter().find(|(name, _)| name.value == key).map(|(_, node)| node)
    }
}

/// Returns the error for a value whose type is not `expected_type`.
pub fn create_type_error(node: &Node, expected_type: &str) -> Diagnostic {
    let actual_type = match &node.value {
        Toml::String(_) => "a string",
        Toml::Integer(_) => "an integer",
        Toml::Boolean(_) => "a boolean",
        Toml::Array(_) => "a list",
        Toml::Table(_) => "a table",
    };
    Diagnostic::error(format!("expected {expected_type}, found {actual_type}"))
        .with_origin(&node.origin)
}

/// Parses the file at `path`. Error messages refer to the file as `name`.
pub fn read_toml(path: &Utf8Path, name: &str) -> Result<Node> {
    parse_toml(&read_text(path, name)?, name)
}

pub fn parse_toml(text: &str, name: &str) -> Result<Node> {
    let file = SourceFile::new(name, text.replace("\r\n", "\n"));
    let table = DeTable::parse(&file.text).map_err(|error| {
        let span = error.span().unwrap_or_default();
        let diagnostic = Diagnostic::error(format!("invalid TOML: {}", error.message()));
        let origin = create_origin(&file, span);
        let hint = origin.get_line().and_then(|(_, line)| suggest_syntax_fix(line));
        Diagnostic { hint, ..diagnostic.with_origin(&origin) }
    })?;
    convert_value(&file, table.span(), DeValue::Table(table.into_inner()), 0)
}

/// Returns a hint for syntax errors in `line` that are hard to see, such as invisible characters.
fn suggest_syntax_fix(line: &str) -> Option<String> {
    if ["<<<<<<<", "=======", ">>>>>>>"].iter().any(|marker| line.starts_with(marker)) {
        return Some("finish the merge: this line marks a conflict".into());
    }
    if line.starts_with("```") {
        return Some("remove this Markdown code fence".into());
    }
    line.chars().find_map(|character| match character {
        '‘' | '’' | '“' | '”' => Some(format!("replace `{character}` with a plain quote")),
        '\u{a0}' | '\u{2000}'..='\u{200d}' | '\u{202f}' | '\u{3000}' | '\u{feff}' => Some(format!(
            "the line contains the invisible U+{:04X}; retype it",
            u32::from(character)
        )),
        _ => None,
    })
}

fn create_origin(file: &Arc<SourceFile>, span: Range<usize>) -> Origin {
    Origin::File { file: file.clone(), span }
}

fn convert_value(
    file: &Arc<SourceFile>,
    span: Range<usize>,
    value: DeValue<'_>,
    depth: usize,
) -> Result<Node> {
    let source_text = &file.text[span.clone()];
    let origin = create_origin(file, span);
    if depth > MAX_DEPTH {
        let message = format!("tables and lists are nested more than {MAX_DEPTH} deep");
        return Err(Diagnostic::error(message).with_origin(&origin).into());
    }
    let value = match value {
        DeValue::String(text) => Toml::String(text.into_owned()),
        DeValue::Boolean(boolean) => Toml::Boolean(boolean),
        DeValue::Integer(number) => {
            Toml::Integer(i64::from_str_radix(number.as_str(), number.radix()).map_err(|_| {
                Diagnostic::error("this integer does not fit 64 bits").with_origin(&origin)
            })?)
        }
        // No key takes a float or a date, and `version = 1.10` must not become 1.1.
        DeValue::Float(_) | DeValue::Datetime(_) => Toml::String(source_text.to_owned()),
        DeValue::Array(items) => Toml::Array(
            items
                .into_iter()
                .map(|item| convert_value(file, item.span(), item.into_inner(), depth + 1))
                .collect::<Result<_>>()?,
        ),
        DeValue::Table(entries) => Toml::Table(
            entries
                .into_iter()
                .map(|(key, item)| {
                    let key_origin = create_origin(file, key.span());
                    let key = Located::new(key.into_inner().into_owned(), key_origin);
                    Ok((key, convert_value(file, item.span(), item.into_inner(), depth + 1)?))
                })
                .collect::<Result<_>>()?,
        ),
    };
    Ok(Located::new(value, origin))
}

pub fn format_toml_key(name: &str) -> String {
    let is_bare = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
    if is_bare && !name.is_empty() { name.to_owned() } else { format_toml_string(name) }
}

/// Quotes `text` as a single-line TOML string, using JSON's compatible escapes.
pub fn format_toml_string(text: &str) -> String {
    serde_json::Value::from(text).to_string().replace('\x7f', "\\u007f")
}
