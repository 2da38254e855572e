//! The input files of the packages, which a commit or a source tarball must contain.

use std::collections::BTreeMap;

use camino::{Utf8Path, Utf8PathBuf};
use gantry_diagnostics::diagnostic::{Diagnostic, Result};
use gantry_diagnostics::origin::Origin;
use gantry_engine::graph::Anchor;

use crate::BuiltProject;
use crate::tree::{Content, Entry};

pub struct RequiredFiles {
    root: Utf8PathBuf,
    build_dir: Utf8PathBuf,
    /// Every file in these directories is recorded as read, even if the build does not use it.
    cmake_projects: Vec<Utf8PathBuf>,
    /// Paths relative to the project, each with the origin of the requirement if it is known.
    files: BTreeMap<Utf8PathBuf, Option<Origin>>,
    /// The same for files outside the project or in the build directory, by absolute path.
    external_files: BTreeMap<Utf8PathBuf, Option<Origin>>,
}

impl RequiredFiles {
    /// Collects the files known before a build: manifests, templates and declared step inputs.
    pub fn from_plan(project: BuiltProject) -> RequiredFiles {
        let (graph, manifest) = (&project.plan.graph, project.inputs.manifest);
        let mut required_files = RequiredFiles {
            root: manifest.root.clone(),
            build_dir: graph.layout().build_dir().to_owned(),
            cmake_projects: Vec::new(),
            files: BTreeMap::new(),
            external_files: BTreeMap::new(),
        };
        for (_, step) in graph.steps() {
            let subject = graph.get_absolute_path(step.subject);
            if subject.is_dir() {
                required_files.cmake_projects.push(subject);
                continue;
            }
            for &input in &step.inputs {
                let origin = Some(step.owner.origin.clone());
                match graph.get_anchored_path(input) {
                    (Anchor::Source, name) => required_files.files.insert(name.into(), origin),
                    _ => {
                        required_files.external_files.insert(graph.get_absolute_path(input), origin)
                    }
                };
            }
        }
        let manifests = manifest.directories.iter().map(|directory| &directory.file);
        let configure_inputs = manifests.chain(&project.inputs.config_values.templates);
        required_files.files.extend(configure_inputs.map(|name| (name.clone(), None)));
        required_files
    }

    /// Adds the files that a build read, such as headers discovered by the compiler.
    pub fn add_read_files(&mut self, read_files: &[Utf8PathBuf]) {
        for path in read_files {
            if !self.cmake_projects.iter().any(|dir| path.starts_with(dir)) {
                self.add_file(path, None);
            }
        }
    }

    /// Adds the source files of `entries`.
    pub fn add_copied_files<'a>(&mut self, entries: impl Iterator<Item = &'a Entry>) {
        for entry in entries {
            if let Content::File { path, .. } = &entry.content {
                self.add_file(path, Some(&entry.origin));
            }
        }
    }

    fn add_file(&mut self, path: &Utf8Path, origin: Option<&Origin>) {
        if let Ok(name) = path.strip_prefix(&self.root)
            && !path.starts_with(&self.build_dir)
        {
            self.files.entry(name.to_owned()).or_insert_with(|| origin.cloned());
        } else {
            self.external_files.entry(path.to_owned()).or_insert_with(|| origin.cloned());
        }
    }

    /// Rejects the first file for whose canonical path `is_included` returns false.
    pub fn check_project_files(
        &self,
        is_included: impl Fn(&Utf8Path) -> bool,
        reason: &str,
        hint: &str,
    ) -> Result<()> {
        self.check_files(&self.files, is_included, reason, hint)
    }

    /// As [`Self::check_project_files`], for files outside the project or in the build directory.
    pub fn check_external_files(
        &self,
        is_included: impl Fn(&Utf8Path) -> bool,
        reason: &str,
        hint: &str,
    ) -> Result<()> {
        self.check_files(&self.external_files, is_included, reason, hint)
    }

    fn check_files(
        &self,
        files: &BTreeMap<Utf8PathBuf, Option<Origin>>,
        is_included: impl Fn(&Utf8Path) -> bool,
        reason: &str,
        hint: &str,
    ) -> Result<()> {
        for (name, origin) in files {
            let real_path = self.root.join(name).canonicalize_utf8();
            if real_path.is_ok_and(|real_path| real_path.is_file() && !is_included(&real_path)) {
                let error = Diagnostic::error(format!("`{name}` is needed to build, but {reason}"));
                return Err(origin.iter().fold(error, Diagnostic::with_origin).hint(hint).into());
            }
        }
        Ok(())
    }
}
