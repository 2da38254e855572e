//! `Gantry.toml` and the manifests that it includes, read into typed data. Nothing is evaluated.

mod condition;
mod derived;
mod foreach;
mod generated;
mod glob;
mod load;
mod macro_names;
mod normalize;
mod options;
mod packages;
pub mod packaging;
mod probes;
mod read;
pub mod schema;
mod sources;
pub mod targets;
mod text;
pub(crate) mod tree;
mod value;
mod version;

use std::ops::Deref;
use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};

pub use condition::{Condition, is_valid_name};
pub use derived::Derived;
pub use generated::{File, Header, TemplateFormat};
pub use glob::{Glob, Token as GlobToken, get_class_ranges};
pub use load::Document;
pub use load::FILE_NAME;
pub use macro_names::{OPTIMIZATION_LEVEL, is_feature_test};
pub use normalize::{make_relative, sanitize_name, to_library_flag};
pub use options::{OptionType, ProjectOption};
pub use packages::{LookupMethod, Package};
pub use probes::{ProbeContext, ProbeGroup, ProbeLanguage, ProbeTable, ProbeToolchain};
pub use read::{Fields, Flattened, FromToml, Named, Reference, Table, parse_keyword};
pub use sources::{Location, Source};
pub use text::{List, Text};
pub use tree::{Node, Toml, format_toml_key, format_toml_string, parse_toml, read_toml};
pub use value::{Scope, Value, parse_c_integer};
pub use version::compare_versions;

use crate::table;
use gantry_diagnostics::origin::Located;
use targets::Target;

/// The whole project. Names are global, whichever file declares them.
#[derive(Clone, Debug)]
pub struct Manifest {
    /// Absolute, with symbolic links resolved.
    pub root: Utf8PathBuf,
    pub project: Project,
    /// One entry per manifest file, starting with the root manifest.
    pub directories: Vec<Arc<ManifestDirectory>>,
    /// The `[settings]` tables in increasing precedence: a manifest overrides those that it
    /// includes.
    pub settings: Vec<Node>,
    /// The `[[rules]]` entries.
    pub rules: Vec<Node>,
    pub options: Vec<Declared<ProjectOption>>,
    pub sources: Vec<Declared<Source>>,
    pub packages: Vec<Declared<Package>>,
    /// Probe groups are unnamed: each `name` is empty and has the origin of the table.
    pub probes: Vec<Declared<ProbeGroup>>,
    pub values: Vec<Declared<Derived>>,
    pub defines: Vec<Declared<Derived>>,
    pub requirements: Vec<Declared<Requirement>>,
    pub headers: Vec<Declared<Header>>,
    pub files: Vec<Declared<File>>,
    pub targets: Vec<Declared<Target>>,
    pub installs: Vec<Declared<packaging::Install>>,
    /// The root manifest's `[dist]` table.
    pub dist: packaging::Dist,
}

table! {
    pub struct Project {
        pub name: Located<String>,
        pub version: Located<String>,
        pub description: Option<String>,
        pub license: Option<String>,
        pub homepage: Option<String>,
    }
}

impl Project {
    /// Returns the project name, sanitized for use in a file name.
    pub fn to_file_name(&self) -> String {
        sanitize_name(&self.name)
    }

    /// Returns the project name, sanitized only if it is not a single path component.
    pub fn to_directory_name(&self) -> String {
        let is_single_component = Utf8Path::new(self.name.as_str()).file_name() == Some(&self.name);
        if is_single_component { self.name.value.clone() } else { self.to_file_name() }
    }
}

table! {
    pub struct Requirement {
        /// The condition.
        pub that: Condition,
        /// The error message if the condition is false.
        pub message: Option<Text>,
    }
}

/// The directory of one manifest file, with the conditions and defaults that apply to its entries.
#[derive(Debug)]
pub struct ManifestDirectory {
    /// The path of the manifest, relative to the root.
    pub file: Utf8PathBuf,
    /// Relative to the root, and empty for the root itself.
    pub dir: Utf8PathBuf,
    /// The directory of the manifest that includes this one.
    pub parent: Option<Arc<ManifestDirectory>>,
    /// The conditions of every include from the root manifest to this one.
    pub when: Vec<Condition>,
    /// The file's `[defaults]` table.
    pub defaults: Option<targets::Defaults>,
}

impl ManifestDirectory {
    /// Converts `path` from relative to this manifest to relative to the root, unless it is
    /// absolute.
    pub fn resolve_path(&self, path: &str) -> Utf8PathBuf {
        gantry_base::normalize_path(&self.dir.join(path))
    }
}

/// A manifest entry with its name and the directory that its paths are relative to.
#[derive(Clone, Debug)]
pub struct Declared<T> {
    pub name: Located<String>,
    pub directory: Arc<ManifestDirectory>,
    pub item: T,
}

impl<T> Deref for Declared<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.item
    }
}

impl<T: FromToml> Declared<T> {
    /// Returns every name referenced by the entry or by the conditions of its includes.
    pub fn list_references(&self) -> Vec<Reference<'_>> {
        let mut references = Vec::new();
        self.directory.when.collect_references(&mut references);
        self.item.collect_references(&mut references);
        references
    }
}
