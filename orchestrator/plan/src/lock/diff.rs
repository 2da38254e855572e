//! Compares a lock entry with a snapshot of the current build.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use super::secrets::{hash_text, mask_all_macro_values};
use super::{Entry, LockSnapshot, format_line};

/// Returns an empty string if `snapshot` matches `locked`. Private values appear only as digests.
pub fn format_diff(locked: &Entry, snapshot: &LockSnapshot) -> String {
    let mut text = String::new();
    let (no_locked_values, no_snapshot_values) = (BTreeMap::new(), BTreeMap::new());
    for section in locked.keys().chain(snapshot.sections.keys()).collect::<BTreeSet<_>>() {
        let old_values = locked.get(section).unwrap_or(&no_locked_values);
        let new_values = snapshot.sections.get(section).unwrap_or(&no_snapshot_values);
        let mut lines = String::new();
        for name in old_values.keys().chain(new_values.keys()).collect::<BTreeSet<_>>() {
            let (old, new) = (old_values.get(name), new_values.get(name));
            let is_equal = match (old, new) {
                (Some(old), Some(new)) => matches_locked_text(old, &new.text),
                (None, Some(new)) => new.is_optional,
                _ => false,
            };
            if is_equal {
                continue;
            }
            if let Some(old) = old {
                _ = writeln!(lines, "- {}", format_line(name, old));
            }
            if let Some(new) = new {
                _ = writeln!(lines, "+ {}", format_line(name, &new.public_text));
            }
        }
        if !lines.is_empty() {
            _ = write!(text, "[{section}]\n{lines}");
        }
    }
    text
}

/// `locked` may be the digest of `actual`, or contain digests of its macro values.
fn matches_locked_text(locked: &str, actual: &str) -> bool {
    locked == actual
        || locked == hash_text(actual)
        || mask_all_macro_values(locked) == mask_all_macro_values(actual)
}
