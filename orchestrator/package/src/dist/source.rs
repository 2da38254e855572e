//! The source tarball: the project, its external sources, and its version control metadata.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use camino::Utf8Path;
use gantry_base::normalize_path;
use gantry_config::manifest::{Declared, Source};
use gantry_config::settings::{LOCAL_FILE, Settings};
use gantry_config::vcs::{ReleaseMetadata, find_work_tree};
use gantry_diagnostics::diagnostic::{Diagnostic, Result};
use gantry_diagnostics::origin::Located;
use gantry_plan::external_sources::{
    ExternalSources, SOURCES_DIR, is_credential_file, is_hidden, list_files,
};
use gantry_plan::plan::glob::PathMatcher;

use super::{PackageWriter, tarball};
use crate::BuiltProject;

pub fn write_tarball(dist: &PackageWriter, built_project: BuiltProject) -> Result<String> {
    let (manifest, release) = (built_project.inputs.manifest, &dist.metadata.release);
    let settings = &built_project.inputs.validated_settings.settings;
    let root = manifest.root.as_std_path();
    // The file on disk for each name in the archive.
    let mut members: BTreeMap<PathBuf, PathBuf> = list_project_files(dist, built_project)?
        .into_iter()
        .map(|name| (name.clone(), root.join(name)))
        .collect();
    let mut omitted_files = BTreeSet::new();
    // Disabled sources too, as the tarball may be built with other options.
    let external_sources = ExternalSources::new(settings, dist.events);
    for source in &manifest.sources {
        let directory = normalize_path(&external_sources.prepare_source(source)?);
        let is_copy = directory.starts_with(settings.build_dir.join(SOURCES_DIR));
        let prefix = match directory.strip_prefix(&manifest.root) {
            Ok(relative_path)
                if !is_copy && members.keys().any(|name| name.starts_with(relative_path)) =>
            {
                continue;
            }
            Ok(relative_path) if !is_copy => relative_path.to_owned(),
            _ => external_sources.get_bundle_path(source)?,
        };
        let private_files = list_private_files(source, &external_sources, dist, settings)?;
        let real_directory = directory.canonicalize().unwrap_or_else(|_| directory.clone().into());
        for (name, _) in list_files(&directory)? {
            if private_files.contains(&name) {
                omitted_files.insert(real_directory.join(name));
            } else {
                members.insert(prefix.as_std_path().join(&name), real_directory.join(name));
            }
        }
    }
    members.retain(|_, path| !is_credential_file(path, settings));
    let included_files: BTreeSet<&Path> = members.values().map(PathBuf::as_path).collect();
    let reason = "would not be in the source tarball";
    let hint = "commit it, remove it from `source-exclude`, or add its directory to `[sources]`";
    dist.required_files.check_project_files(
        |path| included_files.contains(path.as_std_path()),
        reason,
        hint,
    )?;
    let is_included = |path: &Utf8Path| !omitted_files.contains(path.as_std_path());
    dist.required_files.check_external_files(
        is_included,
        reason,
        "commit it in the repository of its source",
    )?;

    let exported_metadata =
        ReleaseMetadata::new(release.version.clone(), release.commit.clone(), release.time.into());
    let stem = dist.metadata.format_source_stem();
    let archive = tarball::SourceArchive::new(
        members,
        (ReleaseMetadata::FILE_NAME, exported_metadata.to_json()),
    )?;
    dist.write_staged_file(format!("{stem}.tar.gz"), |writer| {
        archive.write(writer, &stem, release.time)
    })
}

/// Returns the project files to include, relative to the project root.
fn list_project_files(dist: &PackageWriter, built_project: BuiltProject) -> Result<Vec<PathBuf>> {
    let manifest = built_project.inputs.manifest;
    let create_matcher = |pattern: &Located<String>| {
        PathMatcher::new("".into(), pattern.trim_end_matches('/'), &pattern.origin)
    };
    let patterns = manifest.dist.source_exclude.resolve(built_project.inputs.config_values)?;
    let matchers = patterns.iter().map(create_matcher).collect::<Result<Vec<_>>>()?;
    let is_excluded = |name: &Path| {
        let name = name.to_string_lossy();
        let mut ancestors = Utf8Path::new(&name).ancestors();
        ancestors.any(|path| matchers.iter().any(|matcher| matcher.matches(path)))
    };
    let mut files = match &dist.metadata.release.tracked_files {
        Some(tracked_files) => tracked_files.clone(),
        None => {
            let names = list_files(&manifest.root)?.into_iter().map(|(name, _)| name);
            names.filter(|name| !is_hidden(name) && !dist.gantry_outputs.contains(name)).collect()
        }
    };
    files.retain(|name| {
        let metadata = manifest.root.as_std_path().join(name).symlink_metadata();
        metadata.is_ok_and(|metadata| !metadata.is_dir())
            && name != LOCAL_FILE
            && !is_excluded(name)
    });
    Ok(files)
}

/// The files of a `path` source that must not be distributed, relative to it.
fn list_private_files(
    source: &Declared<Source>,
    external_sources: &ExternalSources,
    dist: &PackageWriter,
    settings: &Settings,
) -> Result<BTreeSet<PathBuf>> {
    let Some(files) = external_sources.find_private_files(source)? else {
        return Ok(BTreeSet::new());
    };
    let work_tree = find_work_tree(&files.directory);
    let is_version_controlled = work_tree == Some(&files.directory)
        || (dist.metadata.release.tracked_files.is_some()
            && work_tree == find_work_tree(&settings.root));
    if files.is_entirely_untracked && is_version_controlled {
        let message = format!("git tracks no file of the source `{}`", source.name.value);
        return Err(Diagnostic::error(message)
            .with_origin(&source.location.origin)
            .note("a source tarball contains only tracked files")
            .hint("commit its files, or refer to an `archive` or a `git` commit")
            .into());
    }
    Ok(files.names)
}
