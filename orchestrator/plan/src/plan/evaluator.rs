//! Evaluates a target's keys, and records the dependencies and paths that they reference.

use camino::{Utf8Path, Utf8PathBuf};
use gantry_config::manifest::{List, Named, Scope, Text};
use gantry_diagnostics::diagnostic::{Diagnostic, Error};
use gantry_diagnostics::origin::{Located, Origin};
use gantry_engine::graph::{Anchor, FileId, Graph};
use rustc_hash::FxHashSet;

use super::context::{PlanError, PlanResult, TargetContext};
use super::device::DeviceScope;
use super::scope::{ReferencedTarget, ScopeOptions, TargetScope};
use super::shadowing::is_header;
use super::{BuildUnit, ProductKind, UsageRequirements, glob};
use crate::external_sources::SOURCES_DIR;

pub struct KeyEvaluator<'a, 'p> {
    pub context: &'a TargetContext<'a, 'p>,
    /// The target being planned. Evaluating `${target.NAME}` adds to its dependencies.
    pub unit: BuildUnit,
    /// The `device.*` names for the triple and arch that a bitcode target is evaluated for.
    pub(super) device_names: DeviceScope,
    pub(super) referenced_targets: Vec<ReferencedTarget<'p>>,
    /// The `optional-deps` that are available.
    pub(super) optional_dependencies: Vec<&'p Located<String>>,
    /// The directories that patterns were expanded in.
    pub(super) searched_directories: &'a mut Vec<Utf8PathBuf>,
    /// The headers that are listed by name, and not by a pattern.
    pub(super) declared_headers: &'a mut FxHashSet<Utf8PathBuf>,
}

impl KeyEvaluator<'_, '_> {
    /// Calls `evaluate_key` with the target's scope, and adds a dependency on each target it reads.
    pub fn evaluate<T>(
        &mut self,
        options: ScopeOptions,
        evaluate_key: impl FnOnce(&dyn Scope) -> Result<T, Error>,
    ) -> PlanResult<T> {
        let scope =
            TargetScope::new(self.context, &self.referenced_targets, &self.device_names, options);
        let value = evaluate_key(&scope);
        for used_target in scope.into_used_targets() {
            let id = used_target.map_err(PlanError::Skipped)?;
            let products = &self.context.units[id.0].outputs.products;
            let is_generator =
                products.iter().any(|product| product.kind == ProductKind::Generated);
            let dependencies =
                if is_generator { &mut self.unit.private_deps } else { &mut self.unit.needs };
            if !dependencies.contains(&id) {
                dependencies.push(id);
            }
        }
        Ok(value?)
    }

    pub fn evaluate_list(&mut self, list: &List) -> PlanResult<Vec<Located<String>>> {
        self.evaluate(self.context.get_default_options(), |scope| list.resolve(scope))
    }

    pub fn evaluate_text(&mut self, text: &Option<Text>) -> PlanResult<Option<Located<String>>> {
        self.evaluate(self.context.get_default_options(), |scope| {
            text.as_ref().map(|text| text.resolve_with_origin(scope)).transpose()
        })
    }

    pub fn evaluate_variables(
        &mut self,
        options: ScopeOptions,
        table: &Named<Text>,
    ) -> PlanResult<Vec<(String, String)>> {
        if let Some((name, _)) =
            table.0.iter().find(|(name, _)| name.is_empty() || name.contains('='))
        {
            let message = format!("`{}` cannot be the name of a variable", name.value);
            return Err(Diagnostic::error(message).with_origin(&name.origin).into());
        }
        self.evaluate(options, |scope| {
            table
                .0
                .iter()
                .map(|(name, text)| Ok((name.value.clone(), text.resolve(scope)?)))
                .collect()
        })
    }

    /// Evaluates `list` to paths that are absolute or relative to `dir`.
    pub fn evaluate_paths(
        &mut self,
        dir: &Utf8Path,
        list: &List,
    ) -> PlanResult<Vec<Located<String>>> {
        self.evaluate(ScopeOptions { absolute: true, dir, names: &[] }, |scope| list.resolve(scope))
    }

    /// Adds the files or directories in `list` to `graph`, without expanding patterns.
    pub fn intern_paths(&mut self, graph: &mut Graph, list: &List) -> PlanResult<Vec<FileId>> {
        self.intern_paths_in(graph, &self.context.target.directory.dir, list)
    }

    pub fn intern_paths_in(
        &mut self,
        graph: &mut Graph,
        dir: &Utf8Path,
        list: &List,
    ) -> PlanResult<Vec<FileId>> {
        let paths = self.evaluate_paths(dir, list)?;
        Ok(paths.iter().map(|path| self.context.intern_path(graph, dir, path)).collect())
    }

    /// The files that `list` names or matches, in manifest order and without duplicates.
    pub fn expand_files(
        &mut self,
        graph: &mut Graph,
        list: &List,
    ) -> PlanResult<Vec<Located<FileId>>> {
        self.expand_files_ignoring(graph, list, &|_| false)
    }

    /// As [`Self::expand_files`], but the path of a header or an `excluded` file need not be UTF-8.
    pub fn expand_sources(
        &mut self,
        graph: &mut Graph,
        list: &List,
        excluded: &[Located<glob::PathMatcher>],
    ) -> PlanResult<Vec<Located<FileId>>> {
        self.expand_files_ignoring(graph, list, &|path| {
            is_header(path) || excluded.iter().any(|matcher| matcher.matches(path))
        })
    }

    fn expand_files_ignoring(
        &mut self,
        graph: &mut Graph,
        list: &List,
        is_unused: &dyn Fn(&Utf8Path) -> bool,
    ) -> PlanResult<Vec<Located<FileId>>> {
        let context = self.context;
        let mut files = Vec::new();
        for item in self.evaluate_paths(&context.target.directory.dir, list)? {
            let (dir, pattern) = context.split_base_directory(&context.target.directory.dir, &item);
            let path = glob::join_path(dir, pattern);
            let paths = if !glob::is_pattern(pattern) || is_build_output(context, graph, &path) {
                if is_header(&path) {
                    self.declared_headers.insert(path.clone());
                }
                vec![path]
            } else {
                self.expand_pattern(dir, pattern, &item.origin, is_unused)?
            };
            if paths.is_empty() {
                let error = Diagnostic::error(format!("no file matches `{}`", item.value));
                let hint = "a pattern starts from the directory of its manifest";
                return Err(error.with_origin(&item.origin).hint(hint).into());
            }
            files.extend(
                paths.iter().map(|path| Located::new(graph.intern_path(path), item.origin.clone())),
            );
        }
        let mut unique_files = FxHashSet::default();
        files.retain(|file| unique_files.insert(file.value));
        Ok(files)
    }

    /// The matches of `pattern` in `dir`, except those that an in-source build generated.
    fn expand_pattern(
        &mut self,
        dir: &Utf8Path,
        pattern: &str,
        origin: &Origin,
        is_unused: &dyn Fn(&Utf8Path) -> bool,
    ) -> PlanResult<Vec<Utf8PathBuf>> {
        let context = self.context;
        let literal_prefix: Utf8PathBuf = glob::join_path(dir, pattern)
            .iter()
            .take_while(|component| !glob::is_pattern(component))
            .collect();
        let generated_paths = context.inputs.in_source_outputs;
        let is_generated = |path: &Utf8Path| {
            generated_paths.contains(path.as_str()) && !literal_prefix.starts_with(path)
        };
        let mut paths = glob::expand_pattern_ignoring(
            &context.inputs.manifest.root,
            dir,
            pattern,
            origin,
            is_unused,
        )?;
        paths.retain(|path| generated_paths.is_empty() || !path.ancestors().any(is_generated));
        self.searched_directories.push(literal_prefix);
        Ok(paths)
    }

    /// Creates a matcher for each pattern in `list`.
    pub fn create_matchers(&mut self, list: &List) -> PlanResult<Vec<Located<glob::PathMatcher>>> {
        let dir = &self.context.target.directory.dir;
        let items = self.evaluate_paths(dir, list)?;
        let create_matcher = |item: &Located<String>| {
            let (dir, pattern) = self.context.split_base_directory(dir, item);
            Ok(Located::new(
                glob::PathMatcher::new(dir, pattern, &item.origin)?,
                item.origin.clone(),
            ))
        };
        items.iter().map(create_matcher).collect()
    }

    /// The compile requirements of the dependencies that are known after the keys evaluated so far.
    pub fn collect_dependency_usage(&self) -> UsageRequirements {
        let mut usage = UsageRequirements::default();
        for dependency in self.context.list_visible_dependencies(&self.unit) {
            usage.merge(&dependency.outputs.usage);
        }
        usage.flags.extend(self.optional_dependencies.iter().map(|name| {
            let flag = format!("-DHAVE_{}=1", gantry_probes::to_macro_name(name));
            Located::new(flag, name.origin.clone())
        }));
        usage
    }
}

/// Whether the build creates `path`, so that the current file system state is irrelevant.
fn is_build_output(context: &TargetContext, graph: &Graph, path: &Utf8Path) -> bool {
    let layout = context.layout;
    if layout.build_dir() == layout.root() {
        return graph.find_producer_of_path(path.as_str()).is_some()
            || path.starts_with(format!("gen/{}", context.owner.name));
    }
    let (anchor, relative_path) = layout.split_anchor(path.as_str());
    anchor == Anchor::Build && !Utf8Path::new(relative_path).starts_with(SOURCES_DIR)
}
