//! The checksums of external sources.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use camino::Utf8Path;
use gantry_base::normalize_path;
use gantry_config::manifest::{Declared, Source};
use gantry_diagnostics::diagnostic::Result;
use gantry_diagnostics::event::Events;

use crate::external_sources::{ExternalSources, SOURCES_DIR, compute_checksum, list_files};
use crate::plan::glob::PathMatcher;
use crate::plan::{Plan, PlanInputs};

/// The files of a source that its checksum covers.
#[derive(Clone, Copy, PartialEq)]
pub enum Coverage {
    /// As format 1 records it.
    AllFiles,
    /// Those that a source tarball contains, and those that are declared inputs of a step.
    DistributedFiles,
}

/// Returns the name and checksum of each source that is in use.
pub fn hash_sources(
    inputs: PlanInputs,
    plan: &Plan,
    coverage: Coverage,
    events: &Events,
) -> Result<Vec<(String, String)>> {
    let external_sources = ExternalSources::new(&inputs.validated_settings.settings, events);
    let mut checksums = Vec::new();
    for source in &inputs.manifest.sources {
        if inputs.config_values.get_source_directory(&source.name).is_none() {
            continue;
        }
        let directory = external_sources.prepare_source(source)?;
        let mut omitted_files = BTreeSet::new();
        if coverage == Coverage::DistributedFiles {
            omitted_files = list_omitted_files(source, &directory, &external_sources, inputs)?;
            remove_step_inputs(&mut omitted_files, &directory, plan);
        }
        let checksum = compute_checksum(&directory, |name| !omitted_files.contains(name))?;
        checksums.push((source.name.value.clone(), format!("sha256:{checksum}")));
    }
    Ok(checksums)
}

/// Lists the files that a source tarball omits from `source`, relative to its prepared `directory`.
fn list_omitted_files(
    source: &Declared<Source>,
    directory: &Utf8Path,
    external_sources: &ExternalSources,
    inputs: PlanInputs,
) -> Result<BTreeSet<PathBuf>> {
    let Some(private_files) = external_sources.find_private_files(source)? else {
        return Ok(BTreeSet::new());
    };
    let mut omitted_files = private_files.names;
    let directory = normalize_path(directory);
    let is_copy =
        directory.starts_with(inputs.validated_settings.settings.build_dir.join(SOURCES_DIR));
    let prefix = match directory.strip_prefix(&inputs.manifest.root) {
        Ok(prefix) if !is_copy => prefix,
        _ => return Ok(omitted_files),
    };
    let mut matchers = Vec::new();
    for pattern in inputs.manifest.dist.source_exclude.resolve(inputs.config_values)? {
        matchers.push(PathMatcher::new("".into(), pattern.trim_end_matches('/'), &pattern.origin)?);
    }
    let is_excluded = |name: &PathBuf| {
        let path = prefix.join(&*name.to_string_lossy());
        path.ancestors().any(|ancestor| matchers.iter().any(|matcher| matcher.matches(ancestor)))
    };
    let names = list_files(&directory)?.into_iter().map(|(name, _)| name);
    let (excluded_files, retained_files): (Vec<_>, Vec<_>) =
        names.filter(|name| !omitted_files.contains(name)).partition(is_excluded);
    // If `source-exclude` matches the entire source, the tarball contains it regardless.
    if !retained_files.is_empty() {
        omitted_files.extend(excluded_files);
    }
    Ok(omitted_files)
}

/// Keeps an untracked file locked if it is compiled, for example because a glob matches it.
fn remove_step_inputs(omitted_files: &mut BTreeSet<PathBuf>, directory: &Utf8Path, plan: &Plan) {
    if omitted_files.is_empty() {
        return;
    }
    let directory = normalize_path(directory);
    for &file in plan.graph.steps().flat_map(|(_, step)| &step.inputs) {
        if let Ok(name) =
            normalize_path(&plan.graph.get_absolute_path(file)).strip_prefix(&directory)
        {
            omitted_files.remove(Path::new(name));
        }
    }
}
