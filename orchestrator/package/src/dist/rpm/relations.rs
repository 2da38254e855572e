//! The `Provides` and `Requires` of an `.rpm`. Libraries are named by soname, so no database is
//! needed.

use std::collections::BTreeSet;

use gantry_diagnostics::diagnostic::{Diagnostic, Result};
use gantry_diagnostics::origin::Located;

use super::header::{Header, Value};
use crate::Tree;
use crate::dist::modules;

const LESS: u32 = 2;
const GREATER: u32 = 4;
const EQUAL: u32 = 8;
const RPMLIB: u32 = 1 << 24;

/// A set of names, each with a version and comparison flags.
#[derive(Default)]
pub struct Relations(BTreeSet<(String, String, u32)>);

impl Relations {
    pub fn add_exact_version(&mut self, name: String, version: &str) {
        self.0.insert((name, version.to_owned(), EQUAL));
    }

    fn add_unversioned(&mut self, name: String) {
        self.0.insert((name, String::new(), 0));
    }

    /// Parses `NAME`, `NAME >= VERSION` or a rich dependency in parentheses.
    pub fn add_declared(&mut self, dependency: &Located<String>) -> Result<()> {
        let comparisons = [
            ("<", LESS),
            ("<=", LESS | EQUAL),
            ("=", EQUAL),
            (">=", GREATER | EQUAL),
            (">", GREATER),
        ];
        let tokens: Vec<&str> = dependency.split(' ').collect();
        let comparison = comparisons.iter().find(|(operator, _)| tokens.get(1) == Some(operator));
        match (&tokens[..], comparison) {
            ([name, _, version], Some(&(_, flags))) => {
                self.0.insert(((*name).into(), (*version).into(), flags));
            }
            ([name], _) if !name.is_empty() && !name.contains(['<', '=', '>']) => {
                self.add_unversioned(dependency.value.clone())
            }
            _ if dependency.starts_with('(') && dependency.ends_with(')') => {
                self.add_unversioned(dependency.value.clone())
            }
            _ => {
                let error =
                    Diagnostic::error(format!("`{}` is not an RPM dependency", dependency.value));
                return Err(error
                    .with_origin(&dependency.origin)
                    .hint("write `NAME` or `NAME >= VERSION`")
                    .into());
            }
        }
        Ok(())
    }

    fn add_library(&mut self, soname: &str, versions: &[String], is_64_bit: bool) {
        let suffix = if is_64_bit { "(64bit)" } else { "" };
        self.add_unversioned(if is_64_bit {
            format!("{soname}(){suffix}")
        } else {
            soname.to_owned()
        });
        versions
            .iter()
            .for_each(|version| self.add_unversioned(format!("{soname}({version}){suffix}")));
    }

    pub fn from_provided_files(files: &Tree) -> Relations {
        let mut provided_relations = Relations::default();
        for (.., elf) in files.list_elf_files() {
            elf.soname.iter().for_each(|soname| {
                provided_relations.add_library(soname, &elf.versions, elf.is_64_bit)
            });
        }
        for module in modules::list_provided_modules(files) {
            let name = format!("pkgconfig({})", module.name);
            match module.version {
                Some(version) => {
                    provided_relations.add_exact_version(name, &version.replace('-', "~"))
                }
                None => provided_relations.add_unversioned(name),
            }
        }
        // A CMake package's version is in a script, so the relation is unversioned.
        let names =
            files.0.keys().filter_map(|path| path.file_name()?.strip_suffix("Config.cmake"));
        names.for_each(|name| provided_relations.add_unversioned(format!("cmake({name})")));
        provided_relations
    }

    pub fn add_file_requirements(&mut self, files: &Tree) {
        for (.., elf) in files.list_elf_files() {
            for (soname, versions) in &elf.needed {
                let public_versions: Vec<_> = versions
                    .iter()
                    .filter(|version| *version != "GLIBC_PRIVATE")
                    .cloned()
                    .collect();
                self.add_library(soname, &public_versions, elf.is_64_bit);
            }
        }
        modules::list_required_modules(files)
            .iter()
            .for_each(|module| self.add_unversioned(format!("pkgconfig({module})")));
    }

    /// Adds the `rpmlib` features that are required to read this package.
    pub fn add_features(&mut self, version: &str) {
        let features = [
            ("CompressedFileNames", "3.0.4-1", true),
            ("FileDigests", "4.6.0-1", true),
            ("PayloadFilesHavePrefix", "4.0-1", true),
            ("TildeInVersions", "4.10.0-1", version.contains('~')),
            ("RichDependencies", "4.12.0-1", self.0.iter().any(|(name, ..)| name.starts_with('('))),
        ];
        for (name, min_version, _) in features.into_iter().filter(|&(.., is_used)| is_used) {
            self.0.insert((
                format!("rpmlib({name})"),
                min_version.to_owned(),
                RPMLIB | LESS | EQUAL,
            ));
        }
    }

    pub fn add_to_header(&self, header: &mut Header, [names, flags, versions]: [u32; 3]) {
        header.set_value(
            names,
            Value::StringArray(self.0.iter().map(|(name, ..)| name.clone()).collect()),
        );
        header.set_value(
            versions,
            Value::StringArray(self.0.iter().map(|(_, version, _)| version.clone()).collect()),
        );
        header
            .set_value(flags, Value::Int32Array(self.0.iter().map(|(.., flags)| *flags).collect()));
    }
}
