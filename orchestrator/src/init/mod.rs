//! Initialises a project: a manifest, sample sources if there are none, and an `xtask` crate.

mod classify;
mod includes;
mod infer_targets;
mod manifest_tables;
mod scan;
mod template;
mod xtask;

use std::fs::{self, File};
use std::io::Write;

use camino::{Utf8Path, Utf8PathBuf};

pub use self::template::Language;
pub use self::xtask::Dependency;
use gantry_config::manifest::{FILE_NAME, format_toml_string, sanitize_name};
use gantry_diagnostics::diagnostic::{Diagnostic, IoContext, Result};
use gantry_diagnostics::event::Events;

const GITIGNORE_ENTRIES: &str = "/build/\n/Gantry.local.toml\n";

pub struct InitOptions<'a> {
    pub name: Option<&'a str>,
    pub is_library: bool,
    pub language: Option<Language>,
    pub xtask: Option<Dependency>,
}

/// The complete new content of one file. All changes are computed before any is applied.
struct FileChange {
    path: Utf8PathBuf,
    text: String,
    /// The file exists, and `text` contains all of its current content.
    is_existing_file: bool,
}

impl FileChange {
    fn create(path: impl Into<Utf8PathBuf>, text: impl Into<String>) -> FileChange {
        FileChange { path: path.into(), text: text.into(), is_existing_file: false }
    }

    fn write_to_disk(&self, root: &Utf8Path) -> std::io::Result<()> {
        let path = root.join(&self.path);
        if !self.is_existing_file {
            fs::create_dir_all(path.parent().unwrap_or(root))?;
            return File::create_new(&path)?.write_all(self.text.as_bytes());
        }
        let canonical_path = path.canonicalize_utf8()?;
        let mut temp_file =
            tempfile::NamedTempFile::new_in(canonical_path.parent().unwrap_or(root))?;
        temp_file.as_file().set_permissions(canonical_path.metadata()?.permissions())?;
        temp_file.write_all(self.text.as_bytes())?;
        Ok(temp_file.persist(canonical_path).map(drop)?)
    }
}

/// Initialises the project at `root`, which is absolute and need not exist.
pub fn init_project(root: &Utf8Path, options: &InitOptions, events: &Events) -> Result<()> {
    let mut changes = Vec::new();
    if options.xtask.is_none() || !root.join(FILE_NAME).exists() {
        changes = plan_project_files(root, options, events)?;
    }
    if root.join(".gitignore").symlink_metadata().is_err() {
        let cargo_entries = if options.xtask.is_some() { "/target/\n" } else { "" };
        changes.push(FileChange::create(".gitignore", [GITIGNORE_ENTRIES, cargo_entries].concat()));
    }
    if let Some(dependency) = &options.xtask {
        changes.extend(xtask::plan_changes(root, dependency)?);
    }
    for change in changes.iter().filter(|change| !change.is_existing_file) {
        check_path_is_free(root, &change.path)?;
    }
    for change in &changes {
        change.write_to_disk(root).io_context("write", root.join(&change.path))?;
        events.emit_status(
            if change.is_existing_file { "Extended" } else { "Created" },
            &change.path,
        );
    }
    Ok(())
}

fn plan_project_files(
    root: &Utf8Path,
    options: &InitOptions,
    events: &Events,
) -> Result<Vec<FileChange>> {
    check_path_is_free(root, FILE_NAME.into())?;
    let autoconf_inputs = ["configure.ac", "configure.in"];
    if let Some(script) = autoconf_inputs.iter().find(|name| root.join(name).exists()) {
        let error = Diagnostic::error(format!("this is an Autotools project: it has `{script}`"));
        return Err(error.hint("`gantry import` translates its checks and options too").into());
    }
    let name = options.name.or(root.file_name()).unwrap_or("project");
    let target_name = sanitize_name(name);
    let files = scan::scan_sources(root)?;
    let (tables, mut changes) = if files.is_empty() {
        template::render_template(
            &target_name,
            options.is_library,
            options.language.unwrap_or_default(),
        )
    } else if options.is_library || options.language.is_some() {
        let error = Diagnostic::error(
            "`--lib` and `--language` select sample sources, but the directory already has sources",
        );
        return Err(error
            .note(files[0].path.as_str())
            .hint("omit these options to generate targets for the existing sources")
            .into());
    } else {
        (manifest_tables::generate_tables(&target_name, &files, events), Vec::new())
    };
    let project_table =
        format!("[project]\nname = {}\nversion = \"0.1.0\"\n", format_toml_string(name));
    changes.insert(0, FileChange::create(FILE_NAME, project_table + &tables));
    Ok(changes)
}

/// Fails if `path` exists, even as a dangling symlink, or if one of its ancestors is not a
/// directory.
fn check_path_is_free(root: &Utf8Path, path: &Utf8Path) -> Result<()> {
    let is_conflict = |ancestor: &&Utf8Path| {
        root.join(ancestor).symlink_metadata().is_ok()
            && (*ancestor == path || !root.join(ancestor).is_dir())
    };
    let Some(existing_path) = path.ancestors().find(is_conflict) else { return Ok(()) };
    let error =
        Diagnostic::error(format!("`{existing_path}` already exists, so nothing was written"));
    Err(error.hint("`gantry init` never overwrites a file; move or remove it first").into())
}
