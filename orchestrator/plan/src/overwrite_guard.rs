//! Protects files that existed in a build directory before Gantry first used it, as with `-B .`.
//!
//! In such a directory Gantry records the paths that were unused when it reserved them, and writes
//! to no other. `clean` deletes only those outputs, so it cannot delete user files either.

use std::collections::BTreeSet;

use camino::Utf8Path;
use gantry_base::fs::{IGNORE_FILE, STATE_DIR, is_present};
use gantry_config::manifest::Manifest;
use gantry_config::settings::{SAVED_SETTINGS, Settings};
use gantry_config::stored::{INSTALL_MANIFEST, JOURNAL_FILE};
use gantry_config::stored::{load_state, store_state};
use gantry_config::vcs::write_ignore_file;
use gantry_diagnostics::diagnostic::{Diagnostic, Result};
use gantry_engine::graph::{Anchor, Graph, Layout};

use crate::configure::{self, ConfigValues};
use crate::external_sources::SOURCES_DIR;
use crate::plan::compile_commands;
use crate::plan::glob::is_pattern;

const RESERVED_PATHS_FILE: &str = ".gantry/reserved.json";
const TEST_OUTPUTS_FILE: &str = ".gantry/tested.json";
const FORMAT_VERSION: i64 = 1;
const MAX_LISTED_PATHS: usize = 10;

/// Reserves the outputs of configure and of `graph`. Fails if one would overwrite a user file.
pub fn reserve_outputs(graph: &Graph, config_values: &ConfigValues) -> Result<()> {
    let build_dir = graph.layout().build_dir();
    let old_paths: BTreeSet<String> =
        match load_state(&build_dir.join(RESERVED_PATHS_FILE), FORMAT_VERSION)? {
            Some(old_paths) => old_paths,
            None if !has_foreign_entries(build_dir) || configure::is_configured(build_dir) => {
                if !graph.layout().root().starts_with(build_dir) {
                    write_ignore_file(build_dir, "*");
                }
                return Ok(());
            }
            None => reject_sources_in_build_dir(graph).map(|()| BTreeSet::new())?,
        };
    let outputs = graph.steps().flat_map(|(_, step)| &step.outputs).chain(graph.workspaces());
    let requested_paths: BTreeSet<&str> = outputs
        .map(|&output| graph.get_anchored_path(output).1)
        .chain(config_values.iter_generated_paths().map(Utf8Path::as_str))
        .chain([configure::CONFIG_LOG, compile_commands::FILE_NAME])
        .collect();
    reject_conflicts(graph.layout(), &old_paths, &requested_paths)?;
    store_paths(build_dir, RESERVED_PATHS_FILE, &old_paths, &requested_paths)
}

/// Reserves the `paths` that a test run overwrites. They are recorded in every build directory for
/// `clean`, together with the coverage counters, which a run only updates.
pub fn reserve_test_outputs(graph: &Graph, paths: &[String]) -> Result<()> {
    let build_dir = graph.layout().build_dir();
    let old_paths = list_test_outputs(build_dir)?;
    let mut requested_paths = paths.iter().map(String::as_str).collect();
    if build_dir.join(RESERVED_PATHS_FILE).exists() {
        reject_conflicts(graph.layout(), &old_paths, &requested_paths)?;
    }
    let outputs = graph.steps().flat_map(|(_, step)| &step.outputs);
    let counters: Vec<_> =
        outputs.filter_map(|&output| get_counter_path(graph.get_anchored_path(output).1)).collect();
    requested_paths.extend(counters.iter().map(String::as_str));
    store_paths(build_dir, TEST_OUTPUTS_FILE, &old_paths, &requested_paths)
}

/// The counter file that instrumented programs write in the directory of `output`, if that is a
/// coverage note.
pub fn get_counter_path(output: &str) -> Option<String> {
    Some(format!("{}.gcda", output.strip_suffix(".gcno")?))
}

pub fn list_test_outputs(build_dir: &Utf8Path) -> Result<BTreeSet<String>> {
    Ok(load_state(&build_dir.join(TEST_OUTPUTS_FILE), FORMAT_VERSION)?.unwrap_or_default())
}

fn reject_conflicts(
    layout: &Layout,
    reserved: &BTreeSet<String>,
    requested: &BTreeSet<&str>,
) -> Result<()> {
    let is_conflict =
        |path: &&&str| !reserved.contains(**path) && is_present(&layout.build_dir().join(path));
    let conflicts = requested.iter().filter(is_conflict);
    let conflicts: Vec<_> = conflicts.map(|path| layout.format_path(Anchor::Build, path)).collect();
    if conflicts.is_empty() {
        return Ok(());
    }
    let error = Diagnostic::error("the build would replace files that Gantry did not create");
    Err(error
        .with_note_list(conflicts, MAX_LISTED_PATHS)
        .hint("move them, or build in another directory, with `-B`")
        .into())
}

/// Stores `requested`, and each of `old_paths` that still exists, in `list_file`.
fn store_paths(
    build_dir: &Utf8Path,
    list_file: &str,
    old_paths: &BTreeSet<String>,
    requested: &BTreeSet<&str>,
) -> Result<()> {
    let is_leftover = |path: &&str| !requested.contains(path) && is_present(&build_dir.join(path));
    let paths =
        old_paths.iter().map(String::as_str).filter(is_leftover).chain(requested.iter().copied());
    store_state(&build_dir.join(list_file), FORMAT_VERSION, &paths.collect::<BTreeSet<_>>())
}

/// Returns [`list_in_source_outputs`] if the project root is the build directory, else an empty
/// set.
pub fn list_glob_exclusions(manifest: &Manifest, settings: &Settings) -> Result<BTreeSet<String>> {
    if settings.build_dir != settings.root {
        return Ok(BTreeSet::new());
    }
    list_in_source_outputs(manifest)
}

/// Lists the outputs of builds with `-B .`, relative to the project.
pub fn list_in_source_outputs(manifest: &Manifest) -> Result<BTreeSet<String>> {
    let reserved_paths: Option<Vec<String>> =
        load_state(&manifest.root.join(RESERVED_PATHS_FILE), FORMAT_VERSION)?;
    let copies =
        manifest.sources.iter().map(|source| format!("{SOURCES_DIR}/{}", source.name.value));
    let counters: Vec<_> =
        reserved_paths.iter().flatten().filter_map(|output| get_counter_path(output)).collect();
    let outputs = reserved_paths.into_iter().flatten().chain(counters).chain(copies);
    Ok(outputs.chain(list_test_outputs(&manifest.root)?).collect())
}

fn has_foreign_entries(build_dir: &Utf8Path) -> bool {
    let mut entries = build_dir.read_dir().into_iter().flatten().flatten();
    let gantry_names =
        [STATE_DIR, SOURCES_DIR, SAVED_SETTINGS, IGNORE_FILE, INSTALL_MANIFEST, JOURNAL_FILE];
    entries.any(|entry| !gantry_names.iter().any(|name| entry.file_name() == *name))
}

/// Globs skip build directories, so the next build would silently omit these sources.
fn reject_sources_in_build_dir(graph: &Graph) -> Result<()> {
    let layout = graph.layout();
    if layout.root().starts_with(layout.build_dir()) {
        return Ok(());
    }
    let inputs = graph.steps().flat_map(|(_, step)| &step.inputs);
    let is_user_source = |file: &&_| match graph.get_anchored_path(**file) {
        (Anchor::Build, path) => {
            !graph.is_owned(**file)
                && !Utf8Path::new(path).starts_with(SOURCES_DIR)
                && (is_pattern(path) || graph.get_absolute_path(**file).is_file())
        }
        _ => false,
    };
    let sources: BTreeSet<_> =
        inputs.filter(is_user_source).map(|&file| graph.get_path(file).to_string()).collect();
    if sources.is_empty() {
        return Ok(());
    }
    let error = Diagnostic::error("the build directory contains sources of the project");
    Err(error
        .with_note_list(sources, MAX_LISTED_PATHS)
        .hint("build in another directory, with `-B`")
        .into())
}
