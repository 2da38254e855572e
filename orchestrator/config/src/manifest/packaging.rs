//! Installation and packaging keys: a target's `install`, `[[install]]` and `[dist]`.

use gantry_diagnostics::diagnostic::Result;
use gantry_diagnostics::origin::Located;

use super::targets::is_local_name;
use super::{
    Condition, Fields, Flattened, FromToml, List, Named, Node, Reference, Table, Text, Toml,
};
use crate::keywords;
use crate::manifest::tree::create_type_error;
use crate::table;

keywords! {
    /// The package that a file belongs in.
    pub enum Part {
        Runtime = "runtime",
        Development = "development",
        Debug = "debug",
    }
}

/// A target's `install` key: `true`, `false` or a table.
#[derive(Clone, Debug)]
pub struct TargetInstall(pub Option<Box<InstallKeys>>);

table! {
    #[derive(Default)]
    pub struct InstallKeys {
        pub when: Option<Condition>,
        /// Overrides the destination directory derived from the target's kind and `subdir`.
        pub to: Option<Text>,
        pub part: Option<Part>,
        /// `false` installs only the target's binaries, without headers, `.pc` file or CMake
        /// target.
        pub export: Option<bool>,
        /// Patterns that select headers from the target's `include-dirs`.
        pub headers: Option<List>,
        pub headers_to: Option<Text>,
        /// The name of its `.pc` file and of its CMake target.
        pub name: Option<Text>,
        pub description: Option<Text>,
    }
}

impl FromToml for TargetInstall {
    fn from_toml(node: &Node) -> Result<TargetInstall> {
        Ok(TargetInstall(match node.value {
            Toml::Boolean(true) => Some(Box::default()),
            Toml::Boolean(false) => None,
            Toml::Table(_) => Some(Box::new(InstallKeys::from_toml(node)?)),
            _ => return Err(create_type_error(node, "`true`, `false` or a table").into()),
        }))
    }

    fn get_default() -> Option<TargetInstall> {
        Some(TargetInstall(None))
    }

    fn collect_references<'a>(&'a self, references: &mut Vec<Reference<'a>>) {
        self.0.iter().for_each(|keys| keys.collect_references(references));
    }
}

/// One `[[install]]` table.
#[derive(Clone, Debug)]
pub struct Install(pub InstallFiles);

table! {
    pub struct InstallFiles {
        pub when: Option<Condition>,
        pub to: Text,
        pub files: List,
        pub exclude: List,
        /// The base directory. Files keep their paths relative to it.
        pub from: Option<Text>,
        /// The installed name, if there is exactly one file.
        pub rename: Option<Text>,
        /// Manual pages. Each is installed in the directory of its section, such as `man1`.
        pub manuals: List,
        /// Symbolic links, each mapped to its target.
        pub links: Named<Text>,
        /// The file mode, in octal.
        pub mode: Option<Located<String>>,
        pub part: Option<Part>,
    }
}

impl FromToml for Install {
    fn from_toml(node: &Node) -> Result<Install> {
        Fields::read(node, InstallFiles::from_fields).map(Install)
    }

    fn collect_references<'a>(&'a self, references: &mut Vec<Reference<'a>>) {
        let mut all_references = Vec::new();
        self.0.collect_references(&mut all_references);
        references
            .extend(all_references.into_iter().filter(|reference| !is_local_name(reference.name)));
    }
}

table! {
    #[derive(Default)]
    pub struct Dist {
        /// `Name <address>`.
        pub maintainer: Option<Located<String>>,
        /// The package revision, which distinguishes packages of the same version.
        pub revision: Option<Located<String>>,
        pub license_files: Option<List>,
        /// Patterns of files to exclude from the source tarball.
        pub source_exclude: List,
        pub deb: Option<Deb>,
        pub rpm: Option<SystemPackage>,
    }
}

table! {
    pub struct Deb {
        pub package: Flattened<SystemPackage>,
        pub section: Option<Located<String>>,
    }
}

table! {
    #[derive(Default)]
    pub struct SystemPackage {
        pub name: Option<Located<String>>,
        pub depends: List,
        pub development_depends: List,
        /// `false` disables the detection of dependencies from the packaged files.
        pub find_depends: Option<bool>,
    }
}
