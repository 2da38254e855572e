//! Writes human-readable TOML, with comments and wrapped lists.

use std::fmt::Write;

const MAX_LINE_WIDTH: usize = 110;

/// The inline tables that are written as dotted keys, one per line, if they are long.
const DOTTED_TABLES: [&str; 2] = ["environment", "links"];

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Toml {
    /// A boolean or a number.
    Bare(String),
    String(String),
    Array(Vec<Toml>),
    Table(Keys),
}

pub type Keys = Vec<(String, Toml)>;

#[derive(Default)]
pub struct Table {
    pub comment: Option<String>,
    /// The header with its brackets. Empty to continue the previous table.
    pub header: String,
    pub keys: Keys,
}

pub fn make_string(text: impl Into<String>) -> Toml {
    Toml::String(text.into())
}

pub fn make_bare(value: impl ToString) -> Toml {
    Toml::Bare(value.to_string())
}

pub fn make_keys<const N: usize>(pairs: [(&str, Toml); N]) -> Keys {
    pairs.into_iter().map(|(key, value)| (key.to_owned(), value)).collect()
}

pub fn format_header(path: &[impl AsRef<str>], is_array: bool) -> String {
    let path = path.iter().map(|part| format_key(part.as_ref())).collect::<Vec<_>>().join(".");
    match (path.is_empty(), is_array) {
        (true, _) => path,
        (_, true) => format!("[[{path}]]"),
        (_, false) => format!("[{path}]"),
    }
}

fn format_key(name: &str) -> String {
    let is_bare = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte));
    if is_bare && !name.is_empty() { name.to_owned() } else { quote_string(name) }
}

/// Uses JSON's escapes, which TOML shares, and also escapes DEL, which TOML forbids.
fn quote_string(text: &str) -> String {
    if text.contains(['"', '\\'])
        && !text.contains(|character: char| character == '\'' || character.is_control())
    {
        return format!("'{text}'");
    }
    serde_json::Value::from(text).to_string().replace('\x7f', "\\u007f")
}

impl Toml {
    pub fn format_inline(&self) -> String {
        match self {
            Toml::Bare(text) => text.clone(),
            Toml::String(text) => quote_string(text),
            Toml::Array(items) => {
                format!(
                    "[{}]",
                    items.iter().map(Toml::format_inline).collect::<Vec<_>>().join(", ")
                )
            }
            Toml::Table(keys) if keys.is_empty() => "{}".to_owned(),
            Toml::Table(keys) => {
                let pairs = keys.iter().map(|(name, value)| {
                    format!("{} = {}", format_key(name), value.format_inline())
                });
                format!("{{ {} }}", pairs.collect::<Vec<_>>().join(", "))
            }
        }
    }

    fn format_wrapped(&self, column: usize, indent: &str) -> String {
        let inline = self.format_inline();
        let is_printable =
            |character: char| !character.is_control() || matches!(character, '\n' | '\t');
        match self {
            Toml::String(text)
                if text.ends_with('\n')
                    && !text.contains("'''")
                    && text.chars().all(is_printable) =>
            {
                format!("'''\n{text}'''")
            }
            _ if column + inline.len() <= MAX_LINE_WIDTH => inline,
            Toml::Array(items) => {
                let item_indent = format!("{indent}  ");
                let (mut lines, mut follows_string) = (Vec::<String>::new(), false);
                for item in items {
                    let text = item.format_wrapped(item_indent.len(), &item_indent) + ",";
                    let is_string = matches!(item, Toml::String(_));
                    match lines.last_mut().filter(|line| {
                        follows_string && is_string && line.len() + text.len() < MAX_LINE_WIDTH
                    }) {
                        Some(line) => line.extend([" ", &text]),
                        None => lines.push(format!("{item_indent}{text}")),
                    }
                    follows_string = is_string;
                }
                format!("[\n{}\n{indent}]", lines.join("\n"))
            }
            Toml::Table(keys) => {
                let pairs = keys.iter().map(|(name, value)| match value {
                    Toml::Array(items)
                        if items.len() > 1
                            && value.format_inline().len() > MAX_LINE_WIDTH * 2 / 3 =>
                    {
                        format!(
                            "{} = {}",
                            format_key(name),
                            value.format_wrapped(MAX_LINE_WIDTH, indent)
                        )
                    }
                    _ => format!("{} = {}", format_key(name), value.format_inline()),
                });
                format!("{{ {} }}", pairs.collect::<Vec<_>>().join(", "))
            }
            _ => inline,
        }
    }
}

pub fn format_file(tables: &[Table]) -> String {
    let mut text = String::new();
    for Table { comment, header, keys } in tables {
        if !text.is_empty() && (!header.is_empty() || comment.is_some()) {
            text.push('\n');
        }
        for line in comment.iter().flat_map(|comment| comment.lines()) {
            let mut row = String::from("#");
            for token in line
                .split(|character: char| character.is_whitespace() || character.is_control())
                .filter(|token| !token.is_empty())
            {
                if row.len() + token.len() >= MAX_LINE_WIDTH && row.len() > 1 {
                    _ = writeln!(text, "{}", std::mem::replace(&mut row, "#".into()));
                }
                row.extend([" ", token]);
            }
            _ = writeln!(text, "{row}");
        }
        if !header.is_empty() {
            _ = writeln!(text, "{header}");
        }
        for (name, value) in keys {
            match value {
                Toml::Table(inner)
                    if DOTTED_TABLES.contains(&&**name)
                        && name.len() + value.format_inline().len() > MAX_LINE_WIDTH =>
                {
                    for (inner_name, value) in inner {
                        _ = writeln!(
                            text,
                            "{name}.{} = {}",
                            format_key(inner_name),
                            value.format_inline()
                        );
                    }
                }
                _ => {
                    _ = writeln!(
                        text,
                        "{} = {}",
                        format_key(name),
                        value.format_wrapped(name.len() + 3, "")
                    )
                }
            }
        }
    }
    text
}
