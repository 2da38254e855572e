//! Manifest tables whose conditions and strings still refer to analysis variables.
//!
//! The writer names, simplifies and declares exactly the variables that these tables reference.

use camino::Utf8PathBuf;

use super::analysis::GuardedArguments;
use super::decision_diagram::{ALWAYS, Guard};
use super::text::SymbolicText;

/// The targets and install rules in one directory's manifest.
#[derive(Default)]
pub struct DirectoryManifest {
    /// Relative to the project root.
    pub dir: Utf8PathBuf,
    /// The condition under which the manifest is included.
    pub care_set: Guard,
    pub includes: GuardedArguments,
    pub sections: Vec<Section>,
    pub comments: Vec<String>,
}

pub struct Section {
    /// Such as `["headers", "config.h"]`.
    pub path: Vec<String>,
    /// The condition under which the table applies. Its values are simplified under this condition.
    pub care_set: Guard,
    pub keys: Vec<(String, Item)>,
}

#[derive(Clone)]
pub enum Item {
    /// A single string.
    Text(SymbolicText),
    /// A list with `{ when, value }` items. Omitted if empty.
    List(GuardedArguments),
    /// A `condition` key. Omitted if the guard is always true.
    When(Guard),
    /// A `[values]` entry for a string, with its conditions inline.
    Value(SymbolicText),
    /// A `[values]` entry for a condition: `{ that = "..." }`.
    That(Guard),
    /// `true` or a condition. Omitted if the guard is never true.
    Switch(Guard),
    False,
    /// Omitted if empty.
    Table(Vec<(String, Item)>),
}

fn to_owned_keys(keys: Vec<(&str, Item)>) -> Vec<(String, Item)> {
    keys.into_iter().map(|(key, item)| (key.to_owned(), item)).collect()
}

impl Section {
    pub fn new(path: &[&str], care_set: Guard, keys: Vec<(&str, Item)>) -> Section {
        Section {
            path: path.iter().map(|part| (*part).to_owned()).collect(),
            care_set,
            keys: to_owned_keys(keys),
        }
    }
}

impl Item {
    pub fn from_text(text: &str) -> Item {
        Item::Text(text.into())
    }

    /// A list of unconditional `tokens`.
    pub fn from_tokens(tokens: &[&str]) -> Item {
        Item::List(tokens.iter().map(|token| (ALWAYS, (*token).to_owned())).collect())
    }

    pub fn from_keys(keys: Vec<(&str, Item)>) -> Item {
        Item::Table(to_owned_keys(keys))
    }
}
