//! The files that the script has written, and read-only access to the project's files.

use std::collections::BTreeMap;
use std::rc::Rc;

use camino::{Utf8Path, Utf8PathBuf};
use rustc_hash::{FxHashMap, FxHashSet};

use super::MAX_TEXT_SIZE;
use super::store::Store;
use crate::analysis::{ProbeContext, SOURCE_DIR};
use crate::text::{self, Symbol, SymbolicText};

/// Prefixes the content of a symbolic link. The rest of the content is the link's target.
pub const SYMLINK_MARKER: &str = "\u{E004}";

/// The content that represents a directory.
pub const DIRECTORY_MARKER: &str = "\u{E005}";

/// The last stage that a compiler invocation runs.
#[derive(Clone, Copy, PartialEq)]
pub enum Stage {
    Preprocess,
    Compile,
    Link,
}

/// An object file, executable or preprocessed text, represented by the compiler's inputs.
#[derive(Clone)]
pub struct Artifact {
    pub stage: Stage,
    pub program: SymbolicText,
    pub context: ProbeContext,
}

#[derive(Default)]
pub struct VirtualFileSystem {
    project_root: Utf8PathBuf,
    /// File contents, keyed by absolute path.
    pub files: Store,
    /// The names of files that an unmodeled command may have created.
    pub unmodeled_names: FxHashSet<String>,
    /// The project's C sources and headers that the script has read, keyed by path.
    pub project_sources: BTreeMap<Rc<str>, String>,
    /// Compiler outputs, keyed by the symbol that represents their content.
    pub artifacts: FxHashMap<Symbol, Artifact>,
}

impl VirtualFileSystem {
    pub fn new(project_root: &Utf8Path) -> Self {
        VirtualFileSystem { project_root: project_root.to_owned(), ..Self::default() }
    }

    /// Maps a `path` below [`SOURCE_DIR`] to the real file system.
    pub fn resolve_project_path(&self, path: &str) -> Option<Utf8PathBuf> {
        let relative =
            path.strip_prefix(SOURCE_DIR).filter(|relative| !text::has_symbols(relative))?;
        Some(self.project_root.join(relative.trim_start_matches('/')))
    }

    /// Reads a text file of the project, and records it if it is a C source or header.
    pub fn read_project_file(&mut self, path: &Rc<str>) -> Option<String> {
        let real_path = self.resolve_project_path(path)?;
        let metadata = real_path.metadata().ok()?;
        if !metadata.is_file() || metadata.len() >= MAX_TEXT_SIZE as u64 {
            return None;
        }
        let content = std::fs::read_to_string(real_path).ok()?;
        if text::has_symbols(&content) {
            return None;
        }
        if path.ends_with(".c") || path.ends_with(".h") {
            self.project_sources.insert(path.clone(), content.trim_end().to_owned());
        }
        Some(content)
    }

    /// Returns the compiler output that a file's `content` represents, if any.
    pub fn find_artifact(&self, content: &SymbolicText) -> Option<Artifact> {
        self.artifacts.get(&text::parse_symbol(&content.concat_segments())?).cloned()
    }
}
