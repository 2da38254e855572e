//! Finds the project's manifest and follows its includes.

use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};
use gantry_base::parallel;
use gantry_diagnostics::diagnostic::{Diagnostic, Error, MAX_DIAGNOSTICS, Result};
use gantry_diagnostics::origin::{Located, Origin};
use rustc_hash::FxHashMap;

use super::foreach::ForeachExpander;
use super::packaging::{Dist, Install};
use super::targets::{Defaults, Target};
use super::{
    Condition, Declared, Derived, File, FromToml, Header, List, Manifest, ManifestDirectory, Named,
    Node, Package, ProbeGroup, Project, ProjectOption, Requirement, Source, is_valid_name,
    read_toml,
};
use crate::table;

pub const FILE_NAME: &str = "Gantry.toml";
const MAX_INCLUDE_DEPTH: usize = 64;
const FILES_PER_BATCH: usize = 8;

table! {
    /// The content of one manifest file.
    pub struct Document {
        /// Other manifests, or directories that contain one.
        include: List,
        /// Ignored except in the root manifest.
        project: Option<Project>,
        /// Default settings, which profiles and the user override.
        settings: Option<Node>,
        /// Additional rules for flags that must not be combined.
        rules: Vec<Node>,
        /// Options that users set with `--enable-X`.
        options: Named<ProjectOption>,
        /// External source code.
        sources: Named<Source>,
        /// External libraries, selected with `--with-X`.
        packages: Named<Package>,
        /// Groups of toolchain checks.
        probes: Vec<Located<ProbeGroup>>,
        /// Values computed from other values.
        values: Named<Derived>,
        /// Values that are also macros in generated headers.
        defines: Named<Derived>,
        /// Conditions that must be true.
        require: Vec<Located<Requirement>>,
        /// Headers to generate in the build directory's `include/`.
        headers: Named<Header>,
        /// Files to generate from templates, keyed by their paths in the build directory.
        files: Named<File>,
        /// Flags for the targets of this manifest and of those that it includes.
        defaults: Option<Defaults>,
        /// The build targets.
        targets: Named<Target>,
        /// Files to install in addition to those of targets.
        install: Vec<Located<Install>>,
        /// Packaging options.
        dist: Option<Dist>,
    }
}

impl Document {
    fn read(path: &Utf8Path, name: &str, expander: &ForeachExpander) -> Result<Document> {
        let mut tree = read_toml(path, name)?;
        if let Some(include) = tree.get("project").and_then(|project| project.get("include")) {
            return Err(Diagnostic::error("`include` is not part of `[project]`")
                .with_origin(&include.origin)
                .hint("move it to the top of the file, before the first table")
                .into());
        }
        expander.expand(&mut tree)?;
        Document::from_toml(&tree)
    }
}

impl Manifest {
    /// Loads the closest manifest with a `[project]`, in `start` or an ancestor directory.
    pub fn find(start: &Utf8Path) -> Result<Option<Manifest>> {
        start.ancestors().find_map(|dir| Manifest::load(dir).transpose()).transpose()
    }

    /// Loads the manifest in `dir`, if it exists and has a `[project]`.
    pub fn load(dir: &Utf8Path) -> Result<Option<Manifest>> {
        if dir.join(FILE_NAME).symlink_metadata().is_err() {
            return Ok(None);
        }
        let root = canonicalize_path(dir, &Origin::Default)?;
        let path = canonicalize_path(&root.join(FILE_NAME), &Origin::Default)?;
        let expander = ForeachExpander::default();
        let mut document = Document::read(&path, FILE_NAME, &expander)?;
        let Some(project) = document.project.take() else { return Ok(None) };
        let manifest = Manifest {
            root,
            project,
            directories: Vec::new(),
            settings: Vec::new(),
            rules: Vec::new(),
            options: Vec::new(),
            sources: Vec::new(),
            packages: Vec::new(),
            probes: Vec::new(),
            values: Vec::new(),
            defines: Vec::new(),
            requirements: Vec::new(),
            headers: Vec::new(),
            files: Vec::new(),
            targets: Vec::new(),
            installs: Vec::new(),
            dist: document.dist.take().unwrap_or_default(),
        };
        let include_stack = vec![(path, FILE_NAME.into())];
        let mut loader =
            Loader { manifest, include_stack, include_origins: FxHashMap::default(), expander };
        loader.add_document(document, FILE_NAME.into(), None, Vec::new())?;
        loader.manifest.check_names()?;
        Ok(Some(loader.manifest))
    }

    fn check_names(&self) -> Result<()> {
        fn collect_names<T>(entries: &[Declared<T>]) -> Vec<&Located<String>> {
            entries.iter().map(|entry| &entry.name).collect()
        }
        let mut diagnostics = Vec::new();
        let condition_names = [
            collect_names(&self.options),
            collect_names(&self.packages),
            collect_names(&self.values),
        ];
        for name in condition_names
            .concat()
            .into_iter()
            .chain(collect_names(&self.sources))
            .filter(|name| !is_valid_name(name))
        {
            diagnostics.push(
                Diagnostic::error(format!("`{}` cannot be a name", name.value))
                    .with_origin(&name.origin)
                    .hint("start with a letter, and use letters, digits, `-`, `_`, `.` and `+`"),
            );
        }
        let namespaces = [
            condition_names.concat(),
            [collect_names(&self.targets), collect_names(&self.packages)].concat(),
            collect_names(&self.headers),
            collect_names(&self.files),
        ];
        for namespace in namespaces {
            let mut origins = FxHashMap::default();
            for name in namespace {
                let Some(first_origin) = origins.insert(&name.value, &name.origin) else {
                    continue;
                };
                let diagnostic = Diagnostic::error(format!("`{}` is declared twice", name.value))
                    .with_origin(first_origin)
                    .with_origin(&name.origin);
                if diagnostics.len() <= MAX_DIAGNOSTICS && !diagnostics.contains(&diagnostic) {
                    diagnostics.push(diagnostic);
                }
            }
        }
        Error::reject_all(diagnostics)
    }
}

fn canonicalize_path(path: &Utf8Path, origin: &Origin) -> Result<Utf8PathBuf> {
    path.canonicalize_utf8().map_err(|error| {
        let diagnostic = Diagnostic::error(format!("cannot read `{path}`: {error}"));
        if *origin == Origin::Default {
            diagnostic.into()
        } else {
            diagnostic.with_origin(origin).into()
        }
    })
}

/// An included manifest that has not been read yet.
struct Include {
    name: Utf8PathBuf,
    path: Utf8PathBuf,
    when: Vec<Condition>,
}

struct Loader {
    manifest: Manifest,
    /// The canonical path and display name of each file being loaded, outermost first.
    include_stack: Vec<(Utf8PathBuf, Utf8PathBuf)>,
    include_origins: FxHashMap<Utf8PathBuf, Origin>,
    expander: ForeachExpander,
}

impl Loader {
    fn add_document(
        &mut self,
        document: Document,
        file: Utf8PathBuf,
        parent: Option<Arc<ManifestDirectory>>,
        when: Vec<Condition>,
    ) -> Result<()> {
        let dir = file.parent().map(Utf8Path::to_owned).unwrap_or_default();
        let directory =
            Arc::new(ManifestDirectory { file, dir, parent, when, defaults: document.defaults });
        let manifest = &mut self.manifest;
        manifest.directories.push(directory.clone());
        manifest.rules.extend(document.rules);
        add_declarations(&mut manifest.options, document.options, &directory);
        add_declarations(&mut manifest.sources, document.sources, &directory);
        add_declarations(&mut manifest.packages, document.packages, &directory);
        add_declarations(&mut manifest.probes, with_empty_names(document.probes), &directory);
        add_declarations(&mut manifest.values, document.values, &directory);
        add_declarations(&mut manifest.defines, document.defines, &directory);
        add_declarations(
            &mut manifest.requirements,
            with_empty_names(document.require),
            &directory,
        );
        add_declarations(&mut manifest.headers, document.headers, &directory);
        add_declarations(&mut manifest.files, document.files, &directory);
        add_declarations(&mut manifest.targets, document.targets, &directory);
        add_declarations(&mut manifest.installs, with_empty_names(document.install), &directory);
        let mut includes = Vec::new();
        for (conditions, path) in document.include.list_candidates() {
            let literal_path = path.as_literal().ok_or_else(|| {
                Diagnostic::error("an include cannot use `${...}`: it is read before any value")
                    .with_origin(&path.origin)
            })?;
            let when = directory.when.iter().chain(conditions).cloned().collect();
            includes.push(self.resolve_include(
                directory.resolve_path(literal_path),
                &path.origin,
                when,
            )?);
        }
        let read_include = |include: &Include| {
            Document::read(&include.path, include.name.as_str(), &self.expander)
        };
        let documents = parallel::map(&includes, FILES_PER_BATCH, read_include);
        for (Include { name, path, when }, document) in includes.into_iter().zip(documents) {
            self.include_stack.push((path, name.clone()));
            self.add_document(document?, name, Some(directory.clone()), when)?;
            self.include_stack.pop();
        }
        self.manifest.settings.extend(document.settings);
        Ok(())
    }

    fn resolve_include(
        &mut self,
        mut name: Utf8PathBuf,
        origin: &Origin,
        when: Vec<Condition>,
    ) -> Result<Include> {
        if self.manifest.root.join(&name).is_dir() {
            name.push(FILE_NAME);
        }
        let path = canonicalize_path(&self.manifest.root.join(&name), origin)?;
        let create_error = |message: String| Diagnostic::error(message).with_origin(origin);
        if let Some(start) = self.include_stack.iter().position(|(ancestor, _)| *ancestor == path) {
            let chain: Vec<_> =
                self.include_stack[start..].iter().map(|(_, name)| name.as_str()).collect();
            return Err(create_error(format!(
                "includes form a cycle: {} -> {name}",
                chain.join(" -> ")
            ))
            .into());
        }
        if self.include_stack.len() > MAX_INCLUDE_DEPTH {
            return Err(create_error(format!(
                "includes are nested more than {MAX_INCLUDE_DEPTH} deep"
            ))
            .into());
        }
        if let Some(first_origin) = self.include_origins.insert(path.clone(), origin.clone()) {
            return Err(create_error(format!("`{name}` is included twice"))
                .with_origin(&first_origin)
                .into());
        }
        Ok(Include { name, path, when })
    }
}

fn add_declarations<T>(
    declarations: &mut Vec<Declared<T>>,
    Named(entries): Named<T>,
    directory: &Arc<ManifestDirectory>,
) {
    declarations.extend(entries.into_iter().map(|(name, item)| Declared {
        name,
        directory: directory.clone(),
        item,
    }));
}

fn with_empty_names<T>(entries: Vec<Located<T>>) -> Named<T> {
    let to_entry = |Located { value, origin }| (Located::new(String::new(), origin), value);
    Named(entries.into_iter().map(to_entry).collect())
}
