//! `Gantry.lock`: records the inputs of each profile's build, so that drift can be rejected.

mod diff;
mod digest_cache;
mod libraries;
mod packages;
mod secrets;
mod snapshot;
mod sources;

use std::collections::BTreeMap;
use std::fmt::Write;

use camino::Utf8Path;
use gantry_base::write_if_changed;

use self::diff::format_diff;
use self::secrets::{hash_text, mask_all_macro_values};
pub use self::snapshot::{LockSnapshot, capture_snapshot};
use gantry_base::fs::{is_present, lock_directory};
use gantry_config::manifest::{Named, format_toml_key, format_toml_string, read_toml};
use gantry_config::stored;
use gantry_config::table;
use gantry_diagnostics::diagnostic::{Diagnostic, Error, IoContext, Result};
use gantry_diagnostics::origin::Origin;
use gantry_diagnostics::redact::contains_credentials;

pub const LOCK_FILE: &str = "Gantry.lock";
const FORMAT_VERSION: i64 = 2;
const FORMAT_1_SECTIONS: [&str; 5] = ["answers", "left-out", "settings", "sources", "tools"];
/// Marks an entry that was recorded in format 1, in a file that `lock` has rewritten since.
const MIGRATION_SECTION: &str = "migrated";
/// Between a package format and a section, as in `deb.settings`.
const VARIANT_SEPARATOR: char = '.';

table! {
    struct LockFile {
        profile: Named<Named<Named<Named<String>>>>,
    }
}

/// Values by section, then by name.
pub type Entry = BTreeMap<String, BTreeMap<String, String>>;

/// Entries by profile and host.
#[derive(Default)]
pub struct Lock(BTreeMap<(String, String), Entry>);

impl Lock {
    pub fn load(root: &Utf8Path) -> Result<Lock> {
        let path = root.join(LOCK_FILE);
        if !is_present(&path) {
            return Ok(Lock::default());
        }
        let tree = read_toml(&path, LOCK_FILE)?;
        let format =
            stored::get_format(&tree).filter(|&format| format == 1).unwrap_or(FORMAT_VERSION);
        let LockFile { profile: profiles } = stored::from_toml(tree, LOCK_FILE, format)?;
        let convert_values = |Named(values): Named<String>| {
            values.into_iter().map(|(name, value)| (name.value, value)).collect()
        };
        let mut lock = Lock::default();
        for (profile, hosts) in profiles.0 {
            for (host, Named(sections)) in hosts.0 {
                let sections = sections.into_iter();
                let mut entry: Entry =
                    sections.map(|(name, values)| (name.value, convert_values(values))).collect();
                if format == 1 {
                    migrate_format_1(&mut entry);
                }
                lock.0.insert((profile.value.clone(), host.value), entry);
            }
        }
        Ok(lock)
    }

    /// Records `snapshot`, keeps every other entry, and returns the changes as a diff.
    pub fn update_entry(snapshot: &LockSnapshot, root: &Utf8Path) -> Result<String> {
        // Held from the read to the write, so that concurrent runs keep each other's entries.
        let _directory_lock = lock_directory(root).io_context("lock", root)?;
        let mut lock = Lock::load(root)?;
        let old_entry = lock.0.insert(snapshot.key.clone(), snapshot.to_public_entry());
        write_if_changed(&root.join(LOCK_FILE), lock.format_file().as_bytes())?;
        Ok(old_entry.map(|entry| compare_entry(entry, snapshot)).unwrap_or_default())
    }

    /// Whether the entry for `snapshot` was recorded in format 1.
    pub fn has_format1_entry(&self, snapshot: &LockSnapshot) -> bool {
        self.0.get(&snapshot.key).is_some_and(is_format_1)
    }

    /// Rejects `snapshot` unless it matches its entry. `variant` is the package format whose
    /// installation directories it was configured with, if any.
    pub fn check_snapshot(&self, snapshot: &LockSnapshot, variant: Option<&str>) -> Result<()> {
        let (profile, host) = &snapshot.key;
        let diagnostic = match self.0.get(&snapshot.key) {
            Some(entry) if variant.is_some() && is_format_1(entry) => return Ok(()),
            Some(entry) => {
                let diff = compare_entry(select_variant(entry, variant), snapshot);
                if diff.is_empty() {
                    return Ok(());
                }
                let suffix = variant.map_or(String::new(), |name| format!(", as `{name}`,"));
                let message = format!("`{profile}` for {host}{suffix} differs from `{LOCK_FILE}`");
                Diagnostic::error(message).note(diff)
            }
            None => {
                let missing_error = Diagnostic::error(format!(
                    "`{LOCK_FILE}` has no entry for `{profile}` for {host}"
                ));
                self.0.keys().fold(missing_error, |missing_error, (profile, host)| {
                    missing_error.note(format!("it has `{profile}` for {host}"))
                })
            }
        };
        let hint =
            "if this is intended, run `gantry lock` with the same settings and commit the result";
        Err(Error::from(
            diagnostic.label(&Origin::Argument("--locked".into()), "allows no change").hint(hint),
        ))
    }

    fn format_file(&self) -> String {
        let mut text = format!(
            "# Written by `gantry lock`. With `--locked`, any difference stops the build.\nformat = {FORMAT_VERSION}\n"
        );
        for ((profile, host), entry) in &self.0 {
            for (section, values) in entry.iter().filter(|(_, values)| !values.is_empty()) {
                let keys = [profile, host, section].map(|key| format_toml_key(key).to_string());
                _ = writeln!(text, "\n[profile.{}]", keys.join("."));
                for (name, value) in values {
                    _ = writeln!(text, "{}", format_line(name, value));
                }
            }
        }
        text
    }
}

/// Masks every value that may be secret, because format 1 did not record origins.
fn migrate_format_1(entry: &mut Entry) {
    for value in entry.get_mut(snapshot::SETTINGS).into_iter().flat_map(BTreeMap::values_mut) {
        *value = if contains_credentials(value) {
            hash_text(value)
        } else {
            mask_all_macro_values(value)
        };
    }
    entry.insert(MIGRATION_SECTION.into(), [("format".into(), "1".into())].into());
}

fn is_format_1(entry: &Entry) -> bool {
    entry.contains_key(MIGRATION_SECTION)
}

/// An entry of format 1 is compared only in the sections that it could record.
fn compare_entry(mut entry: Entry, snapshot: &LockSnapshot) -> String {
    if entry.remove(MIGRATION_SECTION).is_none() {
        return format_diff(&entry, snapshot);
    }
    let mut snapshot = snapshot.clone();
    snapshot.sections.retain(|section, _| FORMAT_1_SECTIONS.contains(&section.as_str()));
    format_diff(&entry, &snapshot)
}

/// Applies the sections of `variant` to the base sections of `entry`. An empty value removes a key.
fn select_variant(entry: &Entry, variant: Option<&str>) -> Entry {
    let mut selected_entry = entry.clone();
    selected_entry.retain(|section, _| !section.contains(VARIANT_SEPARATOR));
    for (section, values) in entry {
        if let Some((name, section)) = section.split_once(VARIANT_SEPARATOR)
            && Some(name) == variant
        {
            let base_values = selected_entry.entry(section.to_owned()).or_default();
            base_values.extend(values.clone());
            base_values.retain(|_, value| !value.is_empty());
        }
    }
    selected_entry
}

fn format_line(name: &str, value: &str) -> String {
    format!("{} = {}", format_toml_key(name), format_toml_string(value))
}
