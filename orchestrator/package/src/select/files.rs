//! `[[install]]` tables: data, headers, scripts, manual pages, links and empty directories.

use camino::{Utf8Path, Utf8PathBuf};
use gantry_base::normalize_path;
use gantry_config::manifest::packaging::{Install, InstallFiles, Part};
use gantry_config::manifest::targets::TARGET_PREFIX;
use gantry_config::manifest::{Condition, Declared, FromToml, List, Scope, Value};
use gantry_diagnostics::diagnostic::{Diagnostic, Result};
use gantry_diagnostics::origin::{Located, Origin};
use gantry_engine::graph::FileId;
use gantry_plan::plan::{ProductKind, glob};

use super::get_default_part;
use crate::tree::{Content, Entry, FileKind};
use crate::{BuiltProject, Tree};

/// An `[[install]]` table whose conditions are true. As a [`Scope`], it adds the path variables.
struct InstallTable<'a> {
    built_project: BuiltProject<'a>,
    keys: &'a InstallFiles,
    origin: &'a Origin,
    /// The absolute directory of the table's manifest.
    dir: Utf8PathBuf,
}

fn list_active_tables(built_project: BuiltProject<'_>) -> Result<Vec<InstallTable<'_>>> {
    let manifest = built_project.inputs.manifest;
    let mut tables = Vec::new();
    for Declared { name, directory, item: Install(keys) } in &manifest.installs {
        if Condition::evaluate_all(
            directory.when.iter().chain(&keys.when),
            built_project.inputs.config_values,
        )? {
            let dir = normalize_path(&manifest.root.join(&directory.dir));
            tables.push(InstallTable { built_project, keys, origin: &name.origin, dir });
        }
    }
    Ok(tables)
}

pub fn list_generated_files(built_project: BuiltProject) -> Result<Vec<FileId>> {
    let graph = &built_project.plan.graph;
    let mut files = Vec::new();
    for table in list_active_tables(built_project)? {
        table.check_targets()?;
        for item in
            [table.keys.files.resolve(&table)?, table.keys.manuals.resolve(&table)?].concat()
        {
            let (dir, pattern) = table.split_pattern(&item);
            if dir != graph.layout().build_dir() {
                continue;
            }
            let (matcher, full_path) =
                (glob::PathMatcher::new(dir, pattern, &item.origin)?, dir.join(pattern));
            let outputs = graph.steps().flat_map(|(_, step)| &step.outputs).copied();
            files.extend(outputs.filter(|&output| {
                let path = graph.get_absolute_path(output);
                matcher.matches(&path) || full_path.starts_with(path)
            }));
        }
    }
    Ok(files)
}

/// Returns the names of the targets whose outputs the tables install.
pub fn list_referenced_targets(built_project: BuiltProject) -> Result<Vec<String>> {
    let mut names = Vec::new();
    for table in list_active_tables(built_project)? {
        names.extend(table.list_target_references()?.into_iter().map(|reference| reference.value));
    }
    Ok(names)
}

pub fn add_table_files(built_project: BuiltProject, tree: &mut Tree) -> Result<()> {
    list_active_tables(built_project)?.iter().try_for_each(|table| table.add_entries(tree))
}

impl InstallTable<'_> {
    fn add_entries(&self, tree: &mut Tree) -> Result<()> {
        let keys = self.keys;
        let destination = self.built_project.inputs.evaluate_install_directory(&keys.to)?;
        let mode = keys.mode.as_ref().map(parse_mode).transpose()?;
        let mut add_entry = |path: Utf8PathBuf, mut entry: Entry| {
            entry.part = keys.part.unwrap_or_else(|| get_default_part(self.built_project, &path));
            entry.mode =
                mode.filter(|_| !matches!(entry.content, Content::Link(_))).unwrap_or(entry.mode);
            tree.add_entry(path, entry)
        };
        let files = self.expand_patterns(&keys.files)?;
        let base_dir = keys.from.as_ref().map(|base_dir| base_dir.resolve(self)).transpose()?;
        let base_dir = base_dir.map(|base_dir| normalize_path(&self.dir.join(base_dir)));
        for file in &files {
            let name = match self.resolve_rename(files.len())? {
                Some(name) => name,
                None => get_relative_name(file, base_dir.as_deref())?.to_owned(),
            };
            add_entry(destination.join(name), self.create_entry(file)?)?;
        }
        for file in self.expand_patterns(&keys.manuals)? {
            let name = get_relative_name(&file, None)?;
            add_entry(
                destination.join(get_section_directory(name, &file.origin)?).join(name),
                self.create_entry(&file)?,
            )?;
        }
        for (name, text) in &keys.links.0 {
            let link = Content::Link(text.resolve(self)?.into());
            if link == Content::Link("".into()) {
                return Err(Diagnostic::error("a link needs a target path")
                    .with_origin(&text.origin)
                    .into());
            }
            let name = gantry_config::manifest::Text::parse(name, &name.origin)?
                .resolve_with_origin(self)?;
            add_entry(
                destination.join(parse_relative_path(&name)?),
                Entry::new(link, Part::Runtime, &name.origin),
            )?;
        }
        if keys.files.is_empty() && keys.manuals.is_empty() && keys.links.0.is_empty() {
            add_entry(destination, Entry::new(Content::Directory, Part::Runtime, self.origin))?;
        }
        Ok(())
    }

    fn create_entry(&self, file: &Located<Utf8PathBuf>) -> Result<Entry> {
        let is_built = file.starts_with(self.built_project.plan.graph.layout().build_dir());
        let kind = if is_built { FileKind::Generated } else { FileKind::Verbatim };
        Ok(Entry { kind, ..Entry::from_file(file, Part::Runtime, &file.origin)? })
    }

    fn resolve_rename(&self, file_count: usize) -> Result<Option<Utf8PathBuf>> {
        let Some(name) = &self.keys.rename else { return Ok(None) };
        if file_count > 1 {
            let message = format!("`rename` requires one file, but {file_count} files match");
            return Err(Diagnostic::error(message).with_origin(&name.origin).into());
        }
        parse_relative_path(&name.resolve_with_origin(self)?).map(Some)
    }

    /// Splits `text` into a literal base directory and a glob pattern relative to it.
    fn split_pattern<'t>(&'t self, text: &'t str) -> (&'t Utf8Path, &'t str) {
        let layout = self.built_project.plan.graph.layout();
        let strip_base =
            |dir: &'t Utf8Path| Some((dir, text.strip_prefix(dir.as_str())?.strip_prefix('/')?));
        [layout.build_dir(), &self.dir, layout.root()]
            .into_iter()
            .find_map(strip_base)
            .unwrap_or((&self.dir, text))
    }

    /// Returns the absolute paths of the files that match `list` and do not match `exclude`.
    fn expand_patterns(&self, list: &List) -> Result<Vec<Located<Utf8PathBuf>>> {
        let create_matcher = |item: &Located<String>| {
            let (dir, pattern) = self.split_pattern(item);
            glob::PathMatcher::new(dir, pattern, &item.origin)
        };
        let exclude_patterns = self
            .keys
            .exclude
            .resolve(self)?
            .iter()
            .map(create_matcher)
            .collect::<Result<Vec<_>>>()?;
        let mut files = Vec::new();
        for item in list.resolve(self)? {
            let (dir, pattern) = self.split_pattern(&item);
            let is_excluded =
                |path: &Utf8Path| exclude_patterns.iter().any(|matcher| matcher.matches(path));
            let matches =
                glob::expand_pattern_ignoring(dir, dir, pattern, &item.origin, &is_excluded)?;
            if matches.is_empty() {
                let hint = if dir.join(pattern).is_dir() {
                    format!("write `{pattern}/**`, and `from` to keep its subdirectories")
                } else {
                    "a path is relative to its manifest, or starts with `${build-dir}`".into()
                };
                let error = Diagnostic::error(format!("no file matches `{}`", item.value));
                return Err(error.with_origin(&item.origin).hint(hint).into());
            }
            let included_files = matches.into_iter().filter(|file| !is_excluded(file));
            files.extend(included_files.map(|file| Located::new(file, item.origin.clone())));
        }
        Ok(files)
    }

    /// Returns the names in the `${target.NAME}` references whose conditions are true.
    fn list_target_references(&self) -> Result<Vec<Located<String>>> {
        let config_values = self.built_project.inputs.config_values;
        let mut references = Vec::new();
        for (conditions, text) in
            [&self.keys.files, &self.keys.manuals].into_iter().flat_map(List::list_candidates)
        {
            if Condition::evaluate_all(conditions, config_values)? {
                text.collect_references(&mut references);
            }
        }
        let names = references.iter().filter_map(|reference| {
            let name = reference.name.strip_prefix(TARGET_PREFIX)?;
            Some(Located::new(name.to_owned(), reference.origin.clone()))
        });
        Ok(names.collect())
    }

    /// A skipped target has no files. The subcommand rejects it unless `--allow-skipped` is given.
    fn is_skipped_target(&self, name: &str) -> bool {
        self.built_project
            .plan
            .skipped_targets
            .iter()
            .any(|target| *target.target == name && target.is_tool_missing())
    }

    /// Rejects references to unknown targets, and to linked binaries, which need run path fixups.
    fn check_targets(&self) -> Result<()> {
        for Located { value: name, origin } in &self.list_target_references()? {
            if self.is_skipped_target(name) {
                continue;
            }
            let id = self
                .built_project
                .plan
                .find_target(name)
                .map_err(|error| error.with_origin(origin))?;
            let products = &self.built_project.plan.units[id.0].outputs.products;
            if products.iter().any(|product| {
                matches!(product.kind, ProductKind::Program | ProductKind::SharedLibrary)
            }) {
                let message =
                    format!("`{name}` has a location-dependent run path, so it cannot be copied");
                let hint = "set `install = { to = \"DIRECTORY\" }` on the target";
                return Err(Diagnostic::error(message).with_origin(origin).hint(hint).into());
            }
        }
        Ok(())
    }
}

impl Scope for InstallTable<'_> {
    fn lookup(&self, name: &str) -> Option<Value> {
        let plan = self.built_project.plan;
        match (name, name.strip_prefix(TARGET_PREFIX)) {
            (_, Some(target)) if self.is_skipped_target(target) => Some(Value::List(Vec::new())),
            (_, Some(target)) => {
                let products = plan.units[plan.find_target(target).ok()?.0].outputs.products.iter();
                let public_products =
                    products.filter(|product| product.kind != ProductKind::Internal);
                let paths = public_products
                    .map(|product| plan.graph.get_absolute_path(product.file).into_string());
                Some(gantry_plan::plan::to_text_or_list(paths.collect()))
            }
            ("source-dir", _) => Some(self.dir.as_str().into()),
            ("project-dir", _) => Some(plan.graph.layout().root().as_str().into()),
            ("build-dir", _) => Some(plan.graph.layout().build_dir().as_str().into()),
            _ => self.built_project.inputs.config_values.lookup(name),
        }
    }

    fn list_names(&self) -> Vec<String> {
        self.built_project.inputs.config_values.list_names()
    }

    fn get_choices(&self, name: &str) -> Option<Vec<String>> {
        self.built_project.inputs.config_values.get_choices(name)
    }
}

fn get_relative_name<'a>(
    file: &'a Located<Utf8PathBuf>,
    base_dir: Option<&Utf8Path>,
) -> Result<&'a Utf8Path> {
    let base_dir = base_dir.or(file.parent()).unwrap_or(file);
    let name = file.strip_prefix(base_dir).ok().filter(|name| name.iter().all(|part| part != ".."));
    name.ok_or_else(|| {
        let error = Diagnostic::error(format!("`{}` is not inside `{base_dir}`", file.value));
        error.with_origin(&file.origin).hint("list it in a table with another `from`").into()
    })
}

fn parse_relative_path(name: &Located<String>) -> Result<Utf8PathBuf> {
    gantry_plan::plan::check_output_name(name, &name.origin)?;
    Ok(name.value.clone().into())
}

/// Returns `man3` for `crc.3pm` and for `crc.3.gz`.
fn get_section_directory(name: &Utf8Path, origin: &Origin) -> Result<String> {
    let extension = Utf8Path::new(name.as_str().trim_end_matches(".gz")).extension();
    let first_character = extension.and_then(|extension| extension.chars().next());
    let section = first_character.filter(|&first_character| {
        first_character.is_ascii_digit() || matches!(extension, Some("l" | "n"))
    });
    section.map(|section| format!("man{section}")).ok_or_else(|| {
        let error = Diagnostic::error(format!("`{name}` does not end in the number of a section"));
        error
            .with_origin(origin)
            .hint("install it with `files`, `rename` and `to = \"${mandir}/man1\"`")
            .into()
    })
}

fn parse_mode(text: &Located<String>) -> Result<u32> {
    u32::from_str_radix(text.trim_start_matches("0o"), 8)
        .ok()
        .filter(|mode| (0o400..=0o7777).contains(mode) && mode & 0o400 != 0)
        .ok_or_else(|| {
            let error = Diagnostic::error(format!(
                "`{}` is not a file mode with owner read permission",
                text.value
            ));
            error
                .with_origin(&text.origin)
                .hint("write it in octal and in quotes, as \"755\"")
                .into()
        })
}
