//! Expresses the paths that a build depends on as `rerun-if-changed` values.
//!
//! Cargo compares modification times. It treats a missing path as changed, and walks directories
//! recursively, so a directory that contains the target directory is always out of date.

use std::collections::BTreeSet;

use camino::{Utf8Path, Utf8PathBuf};

use crate::fs::OUTPUT_MARKERS;

/// Linux's `PATH_MAX`, without the terminating NUL.
const MAX_PATH_LENGTH: usize = 4095;

/// The entries of these directories change constantly, and are never sources.
const VOLATILE_DIRECTORIES: [&str; 4] = ["/dev", "/proc", "/run", "/sys"];

pub struct WatchedPaths<'a> {
    build_dir: &'a Utf8Path,
    /// Files, and directories that are watched recursively.
    trees: BTreeSet<Utf8PathBuf>,
    /// Directories of which only the list of entries matters.
    listings: BTreeSet<Utf8PathBuf>,
}

impl<'a> WatchedPaths<'a> {
    pub fn new(build_dir: &'a Utf8Path) -> WatchedPaths<'a> {
        WatchedPaths { build_dir, trees: BTreeSet::new(), listings: BTreeSet::new() }
    }

    /// Watches the content of a file, the entries of a directory, or for `path` to appear.
    pub fn add_entry(&mut self, path: &Utf8Path) {
        // The last ancestor of a relative path is empty.
        let existing_ancestor = path
            .ancestors()
            .map(|ancestor| if ancestor == "" { ".".into() } else { ancestor })
            .find_map(|ancestor| Some((ancestor, ancestor.canonicalize_utf8().ok()?)));
        let Some((existing_path, real_path)) = existing_ancestor else { return };
        let is_volatile = VOLATILE_DIRECTORIES.iter().any(|prefix| real_path.starts_with(prefix));
        if is_volatile || existing_path.starts_with(self.build_dir) {
            return;
        }
        if real_path.is_dir() {
            self.listings.insert(real_path);
        } else {
            self.trees.insert(existing_path.to_owned());
        }
    }

    /// Watches `path` recursively, excluding build output.
    pub fn add_tree(&mut self, path: &Utf8Path) {
        if path.starts_with(self.build_dir) || !path.is_dir() {
            return self.add_entry(path);
        }
        let real_path = path.canonicalize_utf8().unwrap_or_else(|_| path.to_owned());
        let real_build_dir = self.build_dir.canonicalize_utf8();
        if !real_build_dir.is_ok_and(|build_dir| build_dir.starts_with(&real_path)) {
            self.trees.insert(path.to_owned());
            return;
        }
        self.listings.insert(real_path);
        for entry in path.read_dir_utf8().into_iter().flatten().flatten() {
            let is_directory = entry.file_type().is_ok_and(|file_type| file_type.is_dir());
            let is_output = OUTPUT_MARKERS.iter().any(|name| entry.path().join(name).exists());
            if is_directory && !is_output && !entry.file_name().starts_with('.') {
                self.add_tree(entry.path());
            }
        }
    }

    pub fn format_paths(&self) -> impl Iterator<Item = String> {
        let trees = self.trees.iter().map(Utf8PathBuf::to_string);
        let listings = self.listings.iter().map(|directory| pad_to_max_length(directory));
        // A line break would start another directive.
        trees.chain(listings).filter(|path| !path.contains('\n'))
    }
}

/// Pads `directory` so that the path of any entry exceeds `PATH_MAX`. Cargo skips entries that it
/// cannot stat, so it compares only the directory's modification time, which changes with its entries.
/// If Cargo normalises the path, the script reruns unnecessarily but misses no change.
fn pad_to_max_length(directory: &Utf8Path) -> String {
    // Cargo drops trailing separators, so the padding is inserted before a last component.
    let name = directory.file_name().unwrap_or("..");
    let prefix = format!("{}/../", directory.as_str().trim_end_matches('/'));
    let padding = "/".repeat(MAX_PATH_LENGTH.saturating_sub(prefix.len() + name.len()));
    format!("{prefix}{padding}{name}")
}
