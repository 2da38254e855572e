//! Translates a project's `Makefile.am` files into targets, with one manifest per directory.
//!
//! `model` and `makefile` define the data, and `importer` the shared state. `reader` loads a
//! directory's makefile; `expand` and `quoting` evaluate its values as make and the shell would.
//! Each remaining module translates one Automake feature. This module runs them in order.

mod commands;
mod compiled;
mod expand;
mod flags;
mod functions;
mod gettext;
mod hooks;
mod importer;
mod install;
mod layout;
mod libtool;
mod link;
mod location;
mod makefile;
mod model;
mod notes;
mod objects;
mod paths;
mod products;
mod quoting;
mod reader;
mod recipe;
mod rules;
mod sources;
mod syntax;
mod testing;
#[cfg(test)]
mod tests;
mod values;

use std::collections::BTreeSet;
use std::rc::Rc;

use camino::{Utf8Path, Utf8PathBuf};
use gantry_base::normalize_path;
use gantry_diagnostics::diagnostic::{Diagnostic, Result};
use indexmap::IndexMap;

use self::importer::Importer;
use self::location::{Location, check_nesting};
use self::makefile::Makefile;
use self::notes::{abbreviate_text, make_warnings};
use crate::analysis::{Analysis, Template, VariableKind};
use crate::decision_diagram::{ALWAYS, Guard, NEVER};
use crate::document::{DirectoryManifest, Item, Section};
use crate::text;

pub use self::paths::is_makefile;

const FILE_NAME: &str = "Makefile.am";

/// The header for the macros of a project that has no `AC_CONFIG_HEADERS`.
const MACROS_HEADER: &str = "configure-macros.h";

#[derive(Default)]
pub struct Makefiles {
    /// The root manifest is first.
    pub manifests: Vec<DirectoryManifest>,
    pub warnings: Vec<Diagnostic>,
    pub target_names: BTreeSet<String>,
}

/// Returns `None` if the project does not use Automake.
pub fn translate_makefiles(
    analysis: &mut Analysis,
    root: &Utf8Path,
    default_opt_level: Option<&str>,
) -> Result<Option<Makefiles>> {
    if root.join(FILE_NAME).symlink_metadata().is_err() {
        return Ok(None);
    }
    let default_opt_level = default_opt_level.map(|level| {
        let setting = analysis.add_variable(VariableKind::BuiltinSetting("opt-level"), 0);
        (level, analysis.make_equality(setting, level))
    });
    let mut importer = Importer {
        analysis,
        root,
        default_opt_level,
        directory: Default::default(),
        makefiles: Default::default(),
        manifests: Default::default(),
        notes: Default::default(),
        conditionals: Default::default(),
        resolved_guards: Default::default(),
        unknowns: Default::default(),
        named_values: Default::default(),
        distributed_files: Default::default(),
        included_paths: Default::default(),
        products: Default::default(),
        rules: Default::default(),
        commands: Default::default(),
        targets: Default::default(),
    };
    importer.run_passes().map(Some)
}

impl Importer<'_> {
    fn run_passes(&mut self) -> Result<Makefiles> {
        let location = Location { file: FILE_NAME.into(), line: 1 };
        self.read_directory("".into(), ALWAYS, &mut Vec::new(), &location)?;
        self.emit_defaults();
        self.run_pass(Self::collect_products)?;
        self.assign_product_names();
        self.run_pass(Self::index_rules)?;
        self.run_pass(Self::translate_built_sources)?;
        self.run_pass(Self::resolve_product_inputs)?;
        self.run_pass(Self::create_object_libraries)?;
        self.run_pass(Self::emit_install_rules)?;
        self.run_pass(Self::emit_test_targets)?;
        self.run_pass(Self::emit_product_targets)?;
        self.run_pass(Self::emit_command_targets)?;
        self.run_pass(Self::report_unused_rules)?;
        self.report_unreached_makefiles();

        let notes: Vec<_> = std::mem::take(&mut self.notes).into_iter().collect();
        for (directory, note) in notes.iter().filter(|(_, note)| note.affects_build) {
            let comment = format!("Not translated: {} ({}).", note.description, note.location);
            self.get_or_insert_manifest(directory).comments.push(comment);
        }
        Ok(Makefiles {
            manifests: self.take_nonempty_manifests(),
            warnings: make_warnings(&notes),
            target_names: self.targets.keys().cloned().collect(),
        })
    }

    fn run_pass(&mut self, pass: fn(&mut Self, &Rc<Makefile>)) -> Result<()> {
        for makefile in self.makefiles.clone() {
            self.directory = makefile.dir.clone();
            pass(self, &makefile);
            self.charge_steps(1, &makefile.get_location(""))?;
        }
        Ok(())
    }

    /// Reads the makefile in `dir`, then those of its `SUBDIRS`. `ancestors` has the canonical
    /// paths of the directories being read, and `referrer` is the line that lists `dir`.
    fn read_directory(
        &mut self,
        dir: &Utf8Path,
        condition: Guard,
        ancestors: &mut Vec<Utf8PathBuf>,
        referrer: &Location,
    ) -> Result<()> {
        self.directory = dir.to_owned();
        let makefile =
            Makefile { condition, ..self.read_makefile(&dir.join(FILE_NAME), referrer)? };
        let (makefile, mut subdirs) = (Rc::new(makefile), IndexMap::<String, Guard>::new());
        self.get_or_insert_manifest(dir).care_set = condition;
        self.makefiles.push(makefile.clone());
        for (guard, token) in self.get_tokens(&makefile, "SUBDIRS") {
            let combined_guard = subdirs.entry(token.trim_end_matches('/').to_owned()).or_default();
            *combined_guard = self.diagram().or(*combined_guard, guard);
        }
        let location = makefile.get_location("SUBDIRS");
        self.charge_steps(1, &location)?;
        ancestors.push(self.canonicalize_directory(dir));
        for (token, guard) in subdirs.into_iter().filter(|(token, _)| token != ".") {
            let (subdirectory, condition) =
                (normalize_path(&dir.join(&token)), self.diagram().and(condition, guard));
            self.directory = dir.to_owned();
            check_nesting(
                ancestors,
                &self.canonicalize_directory(&subdirectory),
                "`SUBDIRS`",
                &location,
            )?;
            let describe_skip =
                |reason: &str| format!("the directory `{}`, {reason}", abbreviate_text(&token));
            if text::has_symbols(&token)
                || !self.canonicalize_directory(&subdirectory).starts_with(".")
                || subdirectory.starts_with("..")
            {
                self.report_untranslated(
                    &location,
                    describe_skip("which is not a constant path inside the project"),
                );
            } else if self.is_subpackage(&subdirectory) {
                self.report_untranslated(&location, describe_skip("which has its own `configure`"));
            } else if let Some(care_set) =
                self.manifests.get(&subdirectory).map(|manifest| manifest.care_set)
            {
                if !self.diagram().implies(condition, care_set) {
                    self.report_untranslated(
                        &location,
                        describe_skip("which another directory also lists"),
                    );
                }
            } else if condition != NEVER {
                if self.is_source_file(&subdirectory.join(FILE_NAME)) {
                    self.read_directory(&subdirectory, condition, ancestors, &location)?;
                } else if self.is_source_file(&subdirectory.join("Makefile.in.in")) {
                    self.emit_message_catalogs(&subdirectory, condition, &location)?;
                } else {
                    self.report_untranslated(
                        &location,
                        describe_skip("which has no `Makefile.am`"),
                    );
                    continue;
                }
                self.get_or_insert_manifest(dir).includes.push((guard, token));
            }
        }
        ancestors.pop();
        Ok(())
    }

    fn is_subpackage(&self, dir: &Utf8Path) -> bool {
        let is_output_in_dir = |file: &Template| Utf8Path::new(&file.output).parent() == Some(dir);
        ["configure", "configure.ac"].iter().any(|name| self.is_source_file(&dir.join(name)))
            && !self.analysis.files.iter().any(is_output_in_dir)
    }

    /// Resolves symlinks in `dir`, so that all paths to one directory compare equal.
    fn canonicalize_directory(&self, dir: &Utf8Path) -> Utf8PathBuf {
        let canonical_path =
            self.root.join(dir).canonicalize_utf8().unwrap_or_else(|_| dir.to_owned());
        Utf8Path::new(".")
            .join(canonical_path.strip_prefix(self.root).unwrap_or(&canonical_path))
            .components()
            .collect()
    }

    /// Adds the `[defaults]` that Automake and Libtool apply to every compile.
    fn emit_defaults(&mut self) {
        let mut sections = Vec::new();
        let macros = if self.analysis.headers.is_empty() {
            sections.push(Section::new(&["headers", MACROS_HEADER], ALWAYS, Vec::new()));
            ("flags", Item::from_tokens(&["-include", MACROS_HEADER]))
        } else {
            ("defines", Item::from_tokens(&["HAVE_CONFIG_H"]))
        };
        let keys = vec![macros, ("shared-defines", Item::List(self.get_shared_defines()))];
        sections.push(Section::new(&["defaults"], ALWAYS, keys));
        self.get_or_insert_manifest("".into()).sections.extend(sections);
    }

    fn report_unreached_makefiles(&mut self) {
        self.directory = Utf8PathBuf::new();
        for file in self.analysis.files.clone() {
            let source = Utf8Path::new(&file.inputs[0]).with_extension("am");
            let is_read = source.file_name() == Some(FILE_NAME)
                && source.parent().is_some_and(|dir| self.manifests.contains_key(dir));
            if !is_read && self.is_source_file(&source) {
                let location = Location { file: source.as_str().into(), line: 1 };
                self.report_unused(&location, "this makefile, which no `SUBDIRS` reaches".into());
            }
        }
    }

    fn take_nonempty_manifests(&mut self) -> Vec<DirectoryManifest> {
        let mut retained_manifests: Vec<DirectoryManifest> = Vec::new();
        for (dir, mut manifest) in std::mem::take(&mut self.manifests).into_iter().rev() {
            let is_retained = |token: &str| {
                retained_manifests.iter().any(|child| child.dir == normalize_path(&dir.join(token)))
            };
            manifest.includes.retain(|(_, token)| is_retained(token));
            manifest.sections.sort_by_key(|section| section.path[0] == "install");
            let is_empty = manifest.includes.is_empty()
                && manifest.sections.is_empty()
                && manifest.comments.is_empty();
            if !is_empty {
                retained_manifests.push(manifest);
            }
        }
        retained_manifests.reverse();
        retained_manifests
    }
}
