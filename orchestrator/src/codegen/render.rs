//! Renders the reference as Markdown and as a man page, and a schema as JSON that diffs well.

use roff::{Inline, Roff, bold, roman};
use serde_json::Value;

use super::reference::Page;

const NOTICE: &str = "Written by `cargo xtask codegen`.";
const MAX_LINE_WIDTH: usize = 120;

pub fn render_markdown(page: &Page) -> String {
    let mut text = format!("<!-- {NOTICE} -->\n\n# {}\n\n{}\n", page.title, page.introduction);
    for section in &page.sections {
        text += &format!("\n## {}\n", section.heading);
        if let Some(usage) = &section.usage {
            text += &format!("\n`{usage}`\n\n{}\n", section.text);
        }
        if !section.rows.is_empty() {
            text += "\n| Syntax | Description |\n|---|---|\n";
        }
        for (syntax, description) in &section.rows {
            let cells = [format!("`{syntax}`"), escape_markdown(description)]
                .map(|cell| cell.replace('|', "\\|"));
            text += &format!("| {} |\n", cells.join(" | "));
        }
    }
    text
}

/// Splits `help` at backticks into pairs of `is_code` and text.
fn split_code_spans(help: &str) -> impl Iterator<Item = (bool, &str)> {
    [false, true].into_iter().cycle().zip(help.split('`'))
}

fn escape_markdown(help: &str) -> String {
    let escape_text = |text: &str| {
        ['<', '$', '*'].iter().fold(text.to_owned(), |text, character| {
            text.replace(*character, &format!("\\{character}"))
        })
    };
    split_code_spans(help)
        .map(|(is_code, span)| if is_code { format!("`{span}`") } else { escape_text(span) })
        .collect()
}

pub fn render_manpage(pages: &[&Page]) -> String {
    let to_inlines = |help: &str| -> Vec<Inline> {
        split_code_spans(help)
            .map(|(is_code, span)| if is_code { bold(span) } else { roman(span) })
            .collect()
    };
    let mut roff = Roff::new();
    let source = format!("gantry {}", env!("CARGO_PKG_VERSION"));
    roff.control("TH", ["GANTRY", "1", "\"\"", &source]).control("nh", []).control("ad", ["l"]);
    roff.control("SH", ["NAME"])
        .text([roman("gantry - configure and build C, C++ and GPU projects")]);
    roff.control("SH", ["SYNOPSIS"])
        .text(to_inlines("`gantry` SUBCOMMAND [OPTION...] [VARIABLE=VALUE...]"));
    for page in pages {
        roff.control("SH", [page.title.to_uppercase().as_str()])
            .text(to_inlines(page.introduction));
        for section in &page.sections {
            roff.control("SS", [section.usage.as_ref().unwrap_or(&section.heading).as_str()]);
            if !section.text.is_empty() {
                roff.text(to_inlines(&section.text));
            }
            for (syntax, description) in &section.rows {
                roff.control("TP", []).text([bold(syntax)]).text(to_inlines(description));
            }
        }
    }
    format!(".\\\" {NOTICE}\n{}", roff.render())
}

pub fn render_json(value: &Value) -> String {
    format_indented(value, "") + "\n"
}

/// Formats `value` as indented JSON. A value no longer than `MAX_LINE_WIDTH` stays on one line.
fn format_indented(value: &Value, indent: &str) -> String {
    let inner_indent = format!("{indent}  ");
    let format_entry = |(key, item): (&String, _)| {
        format!("{}: {}", Value::from(&**key), format_indented(item, &inner_indent))
    };
    let (open_bracket, close_bracket, items): (_, _, Vec<_>) = match value {
        _ if value.to_string().len() <= MAX_LINE_WIDTH => return value.to_string(),
        Value::Object(entries) => ('{', '}', entries.iter().map(format_entry).collect()),
        Value::Array(items) => {
            ('[', ']', items.iter().map(|item| format_indented(item, &inner_indent)).collect())
        }
        _ => return value.to_string(),
    };
    format!(
        "{open_bracket}\n{inner_indent}{}\n{indent}{close_bracket}",
        items.join(&format!(",\n{inner_indent}"))
    )
}
