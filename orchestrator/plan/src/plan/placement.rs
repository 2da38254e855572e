//! The installation directories of built files, and the run paths that refer to them.

use camino::{Utf8Component, Utf8Path, Utf8PathBuf};
use gantry_base::normalize_path;
use gantry_config::manifest::packaging::InstallKeys;
use gantry_config::manifest::targets::{Kind, Target};
use gantry_config::manifest::{Condition, Declared, Text, make_relative};
use gantry_config::settings::keys;
use gantry_diagnostics::diagnostic::{Diagnostic, Result};
use gantry_diagnostics::origin::Origin;
use rustc_hash::FxHashMap;

use super::{BuildUnit, BuildUnitId, PlanInputs};
use crate::configure::package::{FileLookup, PackageLink, ResolvedLinks, list_run_paths};

/// The evaluated `install` key of a target.
#[derive(Debug)]
pub struct InstallRule {
    pub keys: InstallKeys,
    pub origin: Origin,
    /// The value of `keys.to`.
    pub destination: Option<Utf8PathBuf>,
}

/// How a program or shared object finds one shared library of the project.
#[derive(Debug)]
pub struct RunPath {
    pub library: BuildUnitId,
    /// The entry for the build directory.
    pub build_entry: String,
    /// The library's installation directory.
    pub installed_directory: Option<Utf8PathBuf>,
    /// The entry for the installed files. A second entry is added for this machine if a symbolic
    /// link makes `$ORIGIN` differ from the configured directory.
    pub installed_entries: Vec<String>,
}

/// The run path entries that Gantry adds to a link. Installation can only remove entries.
#[derive(Debug, Default)]
pub struct RunPaths {
    pub project_libraries: Vec<RunPath>,
    /// The entries for packages, which follow those for the project's libraries.
    pub package_entries: Vec<String>,
    /// The entries that packages' own flags name.
    pub package_flag_entries: Vec<String>,
    /// The entries that installation keeps, because the user's flags or the search order require
    /// them.
    pub requested_entries: Vec<String>,
    /// The packages' shared libraries, each with the name by which it is loaded.
    pub package_libraries: Vec<(String, Utf8PathBuf)>,
    /// Where a later link finds the external libraries that this file loads.
    pub link_directories: Vec<Utf8PathBuf>,
}

impl InstallRule {
    pub(super) fn from_target(
        target: &Declared<Target>,
        inputs: PlanInputs,
    ) -> Result<Option<InstallRule>> {
        let Some(keys) = &target.common.install.0 else { return Ok(None) };
        if !Condition::evaluate_all(&keys.when, inputs.config_values)? {
            return Ok(None);
        }
        let to = keys.to.as_ref().map(|to| inputs.evaluate_install_directory(to)).transpose()?;
        Ok(Some(InstallRule {
            keys: (**keys).clone(),
            origin: target.name.origin.clone(),
            destination: to,
        }))
    }
}

impl BuildUnit {
    /// A CMake target's `to` applies to its install tree, and not to the libraries that programs
    /// load.
    fn get_destination(&self) -> Option<&Utf8PathBuf> {
        self.install.as_ref().filter(|_| self.kind != Some(Kind::Cmake))?.destination.as_ref()
    }
}

impl PlanInputs<'_> {
    /// Evaluates `template` to an absolute path without `..`, which could escape `DESTDIR`. A
    /// relative path is relative to the prefix.
    pub fn evaluate_install_directory(&self, template: &Text) -> Result<Utf8PathBuf> {
        let prefix = self.validated_settings.settings.get_directory(keys::PREFIX);
        let directory = template.resolve(self.config_values)?;
        if normalize_path(Utf8Path::new(&directory)).starts_with("..") {
            let error = Diagnostic::error(format!("`{directory}` is outside the prefix"));
            return Err(error
                .with_origin(&template.origin)
                .hint("if that is intended, write an absolute path")
                .into());
        }
        Ok(normalize_absolute_path(&prefix.join(directory)))
    }

    /// The installation directory for the files of `unit` in `dir`, which is relative to the build
    /// directory.
    pub fn get_install_directory(&self, unit: &BuildUnit, dir: &Utf8Path) -> Option<Utf8PathBuf> {
        if let Some(to) = unit.get_destination() {
            return Some(to.clone());
        }
        let top_level = dir.iter().next()?;
        let base = match top_level {
            "bin" => self.validated_settings.settings.get_directory(keys::BINDIR).to_owned(),
            "lib" => self.validated_settings.settings.get_directory(keys::LIBDIR).to_owned(),
            "device" => self.get_private_libdir().join(top_level),
            _ => return None,
        };
        Some(normalize_absolute_path(&base.join(dir.strip_prefix(top_level).ok()?)))
    }

    /// The project's private subdirectory of `libdir`.
    pub fn get_private_libdir(&self) -> Utf8PathBuf {
        self.validated_settings
            .settings
            .get_directory(keys::LIBDIR)
            .join(self.manifest.project.to_file_name())
    }
}

pub fn normalize_absolute_path(absolute: &Utf8Path) -> Utf8PathBuf {
    normalize_path(absolute).components().filter(|part| *part != Utf8Component::ParentDir).collect()
}

impl RunPaths {
    /// The run paths of `unit`, which is linked in `dir` against `libraries`.
    pub(super) fn new<'a>(
        inputs: PlanInputs,
        (unit, dir): (&BuildUnit, &Utf8Path),
        libraries: impl Iterator<Item = (BuildUnitId, &'a BuildUnit)>,
        lookup: &FileLookup,
    ) -> RunPaths {
        let from = inputs.get_install_directory(unit, dir);
        // Most libraries share their directories, so the entries are memoised.
        let mut entry_cache = FxHashMap::default();
        let entries = libraries.filter_map(|(library, unit)| {
            let build_directory = Utf8Path::new(&unit.outputs.usage.shared.as_ref()?.dir);
            let key = (build_directory.as_str(), unit.get_destination().map(|to| to.as_str()));
            let entries = entry_cache.entry(key).or_insert_with(|| {
                let to = inputs.get_install_directory(unit, build_directory);
                let endpoints = from.as_ref().zip(to.as_ref());
                let installed =
                    endpoints.map(|(from, to)| list_installed_entries(from, to, lookup));
                (format_origin_relative(dir, build_directory), installed.unwrap_or_default(), to)
            });
            let (build_directory, installed, installed_directory) = entries.clone();
            Some(RunPath {
                library,
                build_entry: build_directory,
                installed_directory,
                installed_entries: installed,
            })
        });
        RunPaths { project_libraries: entries.collect(), ..RunPaths::default() }
    }

    pub(super) fn add_packages<'a>(
        &mut self,
        links: impl Iterator<Item = &'a PackageLink>,
        resolved: &ResolvedLinks,
        lookup: &FileLookup,
    ) {
        self.package_entries.extend(resolved.run_paths.iter().map(Utf8PathBuf::to_string));
        self.requested_entries
            .extend(resolved.ordering_run_paths.iter().map(Utf8PathBuf::to_string));
        self.link_directories.extend_from_slice(&resolved.indirect_directories);
        for link in links {
            self.package_flag_entries
                .extend(list_run_paths(&link.arguments).into_iter().map(Into::into));
            for library in link.libraries.iter().filter(|library| library.is_in_package) {
                let path = lookup.make_absolute(&library.path);
                self.package_libraries
                    .extend(library.get_load_name(lookup).map(|name| (name, path)));
            }
        }
    }

    pub(super) fn mark_requested(&mut self, user_flags: &[String]) {
        self.requested_entries.extend(list_run_paths(user_flags).into_iter().map(Into::into));
    }

    /// The entries for the project's libraries in the loader's search order, with duplicates.
    pub fn list_entries(&self) -> impl Iterator<Item = &String> {
        let installed = self.project_libraries.iter().flat_map(|path| &path.installed_entries);
        self.project_libraries.iter().map(|path| &path.build_entry).chain(installed)
    }
}

fn list_installed_entries(from: &Utf8Path, to: &Utf8Path, lookup: &FileLookup) -> Vec<String> {
    let mut entries = vec![format_origin_relative(from, to)];
    let (real_from, real_to) = (lookup.resolve_links(from), lookup.resolve_links(to));
    if lookup.resolve_links(&normalize_absolute_path(&real_from.join(make_relative(from, to))))
        != real_to
    {
        entries.push(format_origin_relative(&real_from, &real_to));
    }
    entries
}

fn format_origin_relative(from: &Utf8Path, to: &Utf8Path) -> String {
    make_relative(from, to).iter().fold("$ORIGIN".to_owned(), |path, part| path + "/" + part)
}

/// The loader splits `entry` at `:` and expands `$LIB`, so it would search unintended directories.
pub(super) fn check_run_path(entry: &str) -> Result<(), Diagnostic> {
    let directories = entry.strip_prefix("$ORIGIN").unwrap_or(entry).replace("${", "$");
    match [":", "$ORIGIN", "$LIB", "$PLATFORM"].iter().find(|token| directories.contains(**token)) {
        None => Ok(()),
        Some(part) => {
            Err(Diagnostic::error(format!("the run path `{entry}` cannot contain `{part}`"))
                .hint("rename the library's directory"))
        }
    }
}
