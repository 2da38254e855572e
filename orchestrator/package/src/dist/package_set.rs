//! The data shared by a project's `.deb` or `.rpm` packages. Each part with files is one package.

use gantry_base::parallel;
use gantry_config::manifest::packaging::{Part, SystemPackage};
use gantry_config::manifest::{List, sanitize_name};
use gantry_diagnostics::diagnostic::Result;
use gantry_diagnostics::origin::Located;

use super::PackageWriter;
use super::architecture::Architecture;
use crate::{BuiltProject, Tree, collapse_whitespace};

pub struct PackageSet<'a> {
    pub dist: &'a PackageWriter<'a>,
    pub built_project: BuiltProject<'a>,
    /// The files of all parts.
    pub tree: &'a Tree,
    pub name: String,
    /// Includes the revision.
    pub version: String,
    pub architecture: Architecture,
    /// The part that the others depend on.
    pub base_part: Part,
    keys: SystemPackage,
    parts: Vec<Part>,
    /// The name suffixes of the development package and the debug package.
    suffixes: [&'static str; 2],
}

impl<'a> PackageSet<'a> {
    pub fn new(
        (dist, built_project, tree): (&'a PackageWriter<'a>, BuiltProject<'a>, &'a Tree),
        keys: Option<&SystemPackage>,
        suffixes: [&'static str; 2],
    ) -> Result<PackageSet<'a>> {
        let (metadata, keys) = (&dist.metadata, keys.cloned().unwrap_or_default());
        let has_files = |part: &Part| tree.0.values().any(|entry| entry.part == *part);
        let parts: Vec<Part> = Part::ALL.iter().copied().filter(has_files).collect();
        Ok(PackageSet {
            dist,
            built_project,
            tree,
            name: sanitize_name(keys.name.as_deref().unwrap_or(&metadata.name)),
            version: format!("{}-{}", metadata.release.to_system_version(), metadata.revision),
            architecture: Architecture::detect(built_project.inputs)?,
            base_part: parts.first().copied().unwrap_or(Part::Runtime),
            keys,
            parts,
            suffixes,
        })
    }

    /// Writes the packages in parallel, and returns their file names.
    pub fn write_packages(
        &self,
        write: fn(&PackageSet, Part) -> Result<String>,
    ) -> Result<Vec<String>> {
        parallel::map(&self.parts, 1, |&part| write(self, part)).into_iter().collect()
    }

    pub fn get_package_name(&self, part: Part) -> String {
        let suffix = match part {
            Part::Runtime => "",
            Part::Development => self.suffixes[0],
            Part::Debug => self.suffixes[1],
        };
        [&self.name, suffix].concat()
    }

    /// Whether dependencies detected from the files are added to the declared ones.
    pub fn should_find_dependencies(&self) -> bool {
        self.keys.find_depends.unwrap_or(true)
    }

    pub fn list_declared_dependencies(&self, part: Part) -> Result<Vec<Located<String>>> {
        let list = match part {
            Part::Runtime => &self.keys.depends,
            Part::Development => &self.keys.development_depends,
            Part::Debug => &List::default(),
        };
        let dependencies = list.resolve(self.built_project.inputs.config_values)?.into_iter();
        Ok(dependencies.map(|item| item.map(|text| collapse_whitespace(&text))).collect())
    }
}
