//! The usage requirements that a target or package passes to its dependents.

use std::sync::Arc;

use gantry_diagnostics::origin::Located;
use gantry_engine::graph::{Arg, FileId};

use crate::configure::package::PackageUsage;
use crate::flags::FlagSet;

#[derive(Clone, Debug, Default)]
pub struct UsageRequirements {
    pub include_dirs: Vec<FileId>,
    /// Third-party headers, whose warnings are suppressed.
    pub system_include_dirs: Vec<FileId>,
    /// For a package, its own usage. `flags` excludes the include directories of these packages.
    pub packages: Vec<Arc<PackageUsage>>,
    /// Compile flags, including defines.
    pub flags: Vec<Located<String>>,
    /// Files that must exist before a dependent is compiled.
    pub generated_files: Vec<FileId>,
    pub archive: Option<Archive>,
    pub shared: Option<SharedLibrary>,
    /// Applies to every link that this unit is visible to.
    pub public_linking: LinkRequirements,
}

/// Object code that is linked statically into its dependents.
#[derive(Clone, Debug)]
pub struct Archive {
    pub files: Vec<FileId>,
    pub inclusion: ArchiveInclusion,
    /// The link requirements of that code.
    pub link_requirements: LinkRequirements,
}

#[derive(Clone, Debug)]
pub enum ArchiveInclusion {
    /// The members that the link refers to.
    AsNeeded,
    Whole,
    /// A program links the members that it refers to; a library includes all these objects.
    Convenience(Vec<FileId>),
}

#[derive(Clone, Debug)]
pub struct SharedLibrary {
    pub files: Vec<FileId>,
    /// The directory of `files`, relative to the build directory.
    pub dir: String,
}

#[derive(Clone, Debug, Default)]
pub struct LinkRequirements {
    pub flags: Vec<Located<String>>,
    /// Arguments that follow the objects that need them, such as `-lm`.
    pub libraries: Vec<Arg>,
    /// The compile flags of the objects, some of which the link also needs.
    pub compiled_with: Vec<Arc<FlagSet>>,
    /// Needs the C++ runtime.
    pub needs_cxx_runtime: bool,
}

impl UsageRequirements {
    /// Adds the compile requirements of `other`.
    pub fn merge(&mut self, other: &UsageRequirements) {
        self.include_dirs.extend(&other.include_dirs);
        self.system_include_dirs.extend(&other.system_include_dirs);
        self.packages.extend_from_slice(&other.packages);
        self.flags.extend_from_slice(&other.flags);
        self.generated_files.extend(&other.generated_files);
    }

    /// The include directories as arguments, for a compile without the host's flags.
    pub fn list_include_arguments(&self) -> Vec<Arg> {
        let directories = self.packages.iter().flat_map(|package| &package.headers.directories);
        let mut arguments = self.list_target_includes();
        arguments.extend(directories.map(|path| Arg::with_prefix("-isystem", path.to_string())));
        arguments
    }

    /// The include directories of targets as arguments, without duplicates.
    pub fn list_target_includes(&self) -> Vec<Arg> {
        let mut visited_dirs = rustc_hash::FxHashSet::default();
        let regular_dirs = self.include_dirs.iter().map(|&dir| ("-I", dir));
        let dirs =
            regular_dirs.chain(self.system_include_dirs.iter().map(|&dir| ("-isystem", dir)));
        dirs.filter(|(_, dir)| visited_dirs.insert(*dir))
            .map(|(flag, dir)| Arg::with_prefix(flag, dir))
            .collect()
    }
}

impl LinkRequirements {
    pub fn append(&mut self, other: &LinkRequirements) {
        self.flags.extend_from_slice(&other.flags);
        self.libraries.extend_from_slice(&other.libraries);
        self.compiled_with.extend_from_slice(&other.compiled_with);
        self.needs_cxx_runtime |= other.needs_cxx_runtime;
    }
}
