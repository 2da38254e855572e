//! Expands `foreach`: copies a table once per item of a literal list, before deserialization.

use std::sync::atomic::{AtomicUsize, Ordering};

use gantry_diagnostics::diagnostic::{Diagnostic, Result};
use gantry_diagnostics::origin::{Located, Origin};
use rustc_hash::FxHashSet;

use super::read::{FromToml, Named};
use super::tree::{Node, Toml};

/// Nested expansions multiply, so the total bytes generated for a project are limited.
const MAX_EXPANDED_SIZE: usize = 128 << 20;

type Entries = Vec<(Located<String>, Node)>;

/// One value for each variable.
pub type Row = Vec<(String, String)>;

/// Parses `{ x = ["a", "b"] }` or `[{ x = "a", y = "1" }, ...]`.
pub fn parse_rows(node: &Node) -> Result<Vec<Row>> {
    if let Toml::Array(_) = node.value {
        let to_row = |Named(row): Named<String>| {
            row.into_iter().map(|(name, value)| (name.value, value)).collect()
        };
        return Ok(Vec::from_toml(node)?.into_iter().map(to_row).collect());
    }
    match Named::<Vec<String>>::from_toml(node)?.0.as_slice() {
        [(name, items)] => {
            Ok(items.iter().map(|item| vec![(name.value.clone(), item.clone())]).collect())
        }
        _ => Err(Diagnostic::error("expected one variable and its list")
            .with_origin(&node.origin)
            .hint(r#"for several, write rows: [{ a = "1", b = "x" }, { a = "2", b = "y" }]"#)
            .into()),
    }
}

/// Copies tables, up to a total of `MAX_EXPANDED_SIZE` bytes.
#[derive(Default)]
pub struct ForeachExpander {
    expanded_size: AtomicUsize,
}

impl ForeachExpander {
    /// Replaces every table below `node` that has `foreach` with its copies.
    pub fn expand(&self, node: &mut Node) -> Result<()> {
        // `ProbeGroup::from_toml` expands `first-of`. Here its copies only count towards the limit.
        if let Some(Ok(rows)) = node.get("first-of").map(parse_rows) {
            let mut table = node.clone();
            remove_key(&mut table, "first-of");
            rows.iter().try_for_each(|row| self.copy_node(&table, row).map(drop))?;
        }
        let has_foreach = |node: &Node| get_foreach_list(node).is_some();
        match &mut node.value {
            Toml::Array(items) => {
                if items.iter().any(has_foreach) {
                    let unnamed_items =
                        std::mem::take(items).into_iter().map(|item| (Located::default(), item));
                    *items = self
                        .expand_entries(unnamed_items)?
                        .into_iter()
                        .map(|(_, item)| item)
                        .collect();
                }
                items.iter_mut().try_for_each(|item| self.expand(item))
            }
            Toml::Table(entries) => {
                if entries.iter().any(|(_, entry)| has_foreach(entry)) {
                    *entries = merge_copies(self.expand_entries(std::mem::take(entries))?)?;
                }
                entries.iter_mut().try_for_each(|(_, entry)| self.expand(entry))
            }
            _ => Ok(()),
        }
    }

    fn expand_entries(
        &self,
        entries: impl IntoIterator<Item = (Located<String>, Node)>,
    ) -> Result<Entries> {
        let mut copies = Vec::new();
        for (key, mut entry) in entries {
            let Some(list) = get_foreach_list(&entry).cloned() else {
                copies.push((key, entry));
                continue;
            };
            remove_key(&mut entry, "foreach");
            for row in parse_rows(&list)? {
                copies.push(self.copy_entry(&key, &entry, &row)?);
            }
        }
        Ok(copies)
    }

    /// Returns a copy of `node` with the variables of `row` substituted in its keys and strings.
    pub fn copy_node(&self, node: &Node, row: &Row) -> Result<Node> {
        self.record_size(size_of::<Node>(), &node.origin)?;
        let value = match &node.value {
            Toml::String(text) => {
                Toml::String(self.substitute_within_limit(text, row, &node.origin)?)
            }
            Toml::Array(items) => Toml::Array(
                items.iter().map(|item| self.copy_node(item, row)).collect::<Result<_>>()?,
            ),
            Toml::Table(entries) => Toml::Table(reject_duplicate_keys(
                entries
                    .iter()
                    .map(|(key, entry)| self.copy_entry(key, entry, row))
                    .collect::<Result<_>>()?,
            )?),
            scalar => scalar.clone(),
        };
        Ok(Located::new(value, node.origin.clone()))
    }

    fn copy_entry(
        &self,
        key: &Located<String>,
        entry: &Node,
        row: &Row,
    ) -> Result<(Located<String>, Node)> {
        self.record_size(size_of_val(key), &key.origin)?;
        let name = self.substitute_within_limit(key, row, &key.origin)?;
        Ok((Located::new(name, key.origin.clone()), self.copy_node(entry, row)?))
    }

    fn substitute_within_limit(&self, text: &str, row: &Row, origin: &Origin) -> Result<String> {
        let max_value_length = row.iter().map(|(_, value)| value.len()).max().unwrap_or(0);
        self.record_size(text.len() + text.matches("${").count() * max_value_length, origin)?;
        Ok(substitute_variables(text, row))
    }

    fn record_size(&self, byte_count: usize, origin: &Origin) -> Result<()> {
        let total_size = self.expanded_size.fetch_add(byte_count, Ordering::Relaxed) + byte_count;
        if total_size > MAX_EXPANDED_SIZE {
            let message =
                format!("the tables expanded by `foreach` exceed {} MiB", MAX_EXPANDED_SIZE >> 20);
            return Err(Diagnostic::error(message).with_origin(origin).into());
        }
        Ok(())
    }
}

/// Returns the `foreach` list of `table`. `[targets.foreach]` is not a list but a target named
/// `foreach`.
fn get_foreach_list(table: &Node) -> Option<&Node> {
    let is_target =
        |list: &Node| matches!(list.get("kind").map(|kind| &kind.value), Some(Toml::String(_)));
    table.get("foreach").filter(|list| !is_target(list))
}

/// Merges the copies of a table whose name contains no variable, such as `[defines]`.
fn merge_copies(copies: Entries) -> Result<Entries> {
    let mut merged: Entries = Vec::with_capacity(copies.len());
    for (key, copy) in copies {
        match (merged.last_mut(), copy.value) {
            (
                Some((last_key, Located { value: Toml::Table(merged_entries), .. })),
                Toml::Table(additional_entries),
            ) if last_key.value == key.value && last_key.origin == key.origin => {
                merged_entries.extend(additional_entries)
            }
            (_, value) => merged.push((key, Located::new(value, copy.origin))),
        }
    }
    for (_, node) in &mut merged {
        if let Toml::Table(entries) = &mut node.value {
            *entries = reject_duplicate_keys(std::mem::take(entries))?;
        }
    }
    reject_duplicate_keys(merged)
}

fn reject_duplicate_keys(entries: Entries) -> Result<Entries> {
    let mut unique_keys = FxHashSet::default();
    if let Some((key, _)) = entries.iter().find(|(key, _)| !unique_keys.insert(key.as_str())) {
        let diagnostic = Diagnostic::error(format!("`{}` is declared twice", key.value));
        let hint = "use the variable of `foreach` in the table's name, or in each of its keys";
        return Err(diagnostic.with_origin(&key.origin).hint(hint).into());
    }
    Ok(entries)
}

pub fn remove_key(table: &mut Node, key: &str) -> Option<Node> {
    let Toml::Table(entries) = &mut table.value else { return None };
    let index = entries.iter().position(|(name, _)| name.value == key)?;
    Some(entries.remove(index).1)
}

/// Replaces `${x}` with the value of `x` in `row`, and `${x|macro}` with that value as a macro
/// name.
fn substitute_variables(text: &str, row: &Row) -> String {
    let mut output = String::with_capacity(text.len());
    let mut rest = text;
    while let Some((before, after)) = rest.split_once("${") {
        output.push_str(before);
        let substitution =
            row.iter().filter(|_| !before.ends_with('$')).find_map(|(name, value)| {
                let after = after.strip_prefix(name.as_str())?;
                let verbatim = after.strip_prefix('}').map(|after| (value.clone(), after));
                verbatim.or_else(|| Some((to_macro_name(value), after.strip_prefix("|macro}")?)))
            });
        let (value, after) = substitution.unwrap_or(("${".to_owned(), after));
        output.push_str(&value);
        rest = after;
    }
    output + rest
}

fn to_macro_name(text: &str) -> String {
    text.to_ascii_uppercase().replace(|character: char| !character.is_ascii_alphanumeric(), "_")
}
