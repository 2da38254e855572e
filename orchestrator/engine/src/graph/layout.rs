//! The project root and the build directory, and the format of paths within them.

use camino::{Utf8Path, Utf8PathBuf};
use gantry_base::InputKind;
use gantry_base::fs::STATE_DIR;
use serde::{Deserialize, Serialize};

/// The base of a relative path. Cache keys contain the anchor instead of its location, so they are
/// relocatable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Anchor {
    Source,
    Build,
    Absolute,
}

/// Steps run in the project root. A *step path* is a path in the form that they receive: relative
/// if it is inside the project, absolute otherwise.
#[derive(Clone, Debug)]
pub struct Layout {
    root: Utf8PathBuf,
    build_dir: Utf8PathBuf,
    /// The step path of the build directory, with a trailing slash.
    build_prefix: String,
}

impl Layout {
    /// `root` is absolute; `build_dir` is absolute or relative to it.
    pub fn new(root: &Utf8Path, build_dir: &Utf8Path) -> Layout {
        let root: Utf8PathBuf = root.components().collect();
        let build_dir: Utf8PathBuf = root.join(build_dir).components().collect();
        let build_prefix = match build_dir.strip_prefix(&root).unwrap_or(&build_dir).as_str() {
            "" => String::new(),
            step_path => format!("{step_path}/"),
        };
        Layout { root, build_dir, build_prefix }
    }

    pub fn root(&self) -> &Utf8Path {
        &self.root
    }

    /// Returns the absolute path of the build directory.
    pub fn build_dir(&self) -> &Utf8Path {
        &self.build_dir
    }

    /// Returns the absolute path of the directory for Gantry's internal state.
    pub fn get_state_directory(&self) -> Utf8PathBuf {
        self.build_dir.join(STATE_DIR)
    }

    /// Returns the step path of the build directory, with a trailing slash.
    pub fn build_prefix(&self) -> &str {
        &self.build_prefix
    }

    /// Returns `absolute_path` relative to the project root, if it is inside the project.
    pub fn strip_root<'a>(&self, absolute_path: &'a str) -> Option<&'a str> {
        absolute_path.strip_prefix(self.root.as_str())?.strip_prefix('/')
    }

    /// Splits `step_path` into its anchor and the path relative to that anchor.
    pub fn split_anchor<'a>(&self, step_path: &'a str) -> (Anchor, &'a str) {
        let is_absolute = step_path.starts_with('/');
        if is_absolute == self.build_prefix.starts_with('/') {
            if let Some(relative_path) = step_path.strip_prefix(&self.build_prefix) {
                return (Anchor::Build, relative_path);
            }
            if self.build_prefix.strip_suffix('/') == Some(step_path) {
                return (Anchor::Build, "");
            }
        }
        (if is_absolute { Anchor::Absolute } else { Anchor::Source }, step_path)
    }

    /// Splits an input's `name` in the same way. A name that is not a path is returned unchanged.
    pub fn split_input_anchor<'a>(&self, kind: InputKind, name: &'a str) -> (Anchor, &'a str) {
        if kind.is_path() { self.split_anchor(name) } else { (Anchor::Absolute, name) }
    }

    /// Joins `anchor` and `relative_path` into a step path.
    pub fn format_path(&self, anchor: Anchor, relative_path: &str) -> String {
        match (anchor, relative_path) {
            (Anchor::Build, "") => self.build_prefix.strip_suffix('/').unwrap_or(".").to_owned(),
            (Anchor::Build, _) => [&self.build_prefix, relative_path].concat(),
            _ => relative_path.to_owned(),
        }
    }
}
