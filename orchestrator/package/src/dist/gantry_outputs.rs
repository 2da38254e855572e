//! Identifies the files that Gantry wrote in a project, which count as neither changes nor sources.

use std::collections::BTreeSet;
use std::path::Path;

use camino::{Utf8Path, Utf8PathBuf};
use gantry_base::fs::{IGNORE_FILE_HEADING, OUTPUT_MARKERS, STATE_DIR, list_build_directories};
use gantry_config::manifest::Manifest;
use gantry_config::report_file::{JUNIT, TRACE, has_prefix};
use gantry_config::settings::{Settings, is_saved_settings_file};

use super::CHECKSUMS_FILE;
use crate::TempDirectory;
use crate::install_manifest::InstallManifest;
use gantry_config::stored::INSTALL_MANIFEST;
use gantry_config::stored::JOURNAL_FILE;

pub struct GantryOutputs {
    root: Utf8PathBuf,
    /// The file name prefix of this project's packages.
    package_stem: String,
    output_directory: Utf8PathBuf,
    /// Absolute paths. A directory includes its contents.
    output_paths: BTreeSet<Utf8PathBuf>,
}

impl GantryOutputs {
    /// `in_source_outputs` are the paths, relative to the project, that a build with `-B .` wrote.
    pub fn collect(
        manifest: &Manifest,
        settings: &Settings,
        output_directory: &Utf8Path,
        in_source_outputs: &BTreeSet<String>,
    ) -> GantryOutputs {
        let root = &manifest.root;
        let mut output_paths: BTreeSet<_> =
            in_source_outputs.iter().map(|path| root.join(path)).collect();
        output_paths.insert(root.join(STATE_DIR));
        output_paths
            .extend(Some(settings.get_cache_dir()).filter(|cache| !root.starts_with(cache)));
        let mut build_directories = list_build_directories(root);
        build_directories.insert(settings.build_dir.clone());
        for directory in build_directories {
            if let Ok(Some(install_manifest)) = InstallManifest::read_file(&directory) {
                output_paths
                    .extend([INSTALL_MANIFEST, JOURNAL_FILE].map(|name| directory.join(name)));
                output_paths.extend(install_manifest.list_files().map(Utf8PathBuf::from));
            }
        }
        let output_directory = output_directory.to_owned();
        let package_stem = manifest.project.to_file_name();
        GantryOutputs { root: root.clone(), package_stem, output_directory, output_paths }
    }

    /// `name` is relative to the project.
    pub fn contains(&self, name: &Path) -> bool {
        let Some(name) = name.to_str() else { return false };
        let path = self.root.join(name);
        let is_output_directory = |directory: &Utf8Path| {
            self.output_paths.contains(directory)
                || directory.file_name().is_some_and(|name| name.starts_with(TempDirectory::PREFIX))
                || OUTPUT_MARKERS.iter().any(|marker| directory.join(marker).exists())
        };
        path.ancestors().take_while(|ancestor| **ancestor != self.root).any(is_output_directory)
            || self.is_package_file(&path)
            || is_saved_settings_file(&path)
            || has_prefix(&path, IGNORE_FILE_HEADING)
            || JUNIT.matches_file(&path)
            || TRACE.matches_file(&path)
    }

    /// Whether an earlier `package` wrote `path`, in this run's output directory or another.
    fn is_package_file(&self, path: &Utf8Path) -> bool {
        let (Some(directory), Some(name)) = (path.parent(), path.file_name()) else { return false };
        let stem = &self.package_stem;
        let has_package_name = (name.starts_with(stem) && name.ends_with(".tar.gz"))
            || [".deb", ".rpm", ".cdx.json", CHECKSUMS_FILE]
                .iter()
                .any(|suffix| name.ends_with(suffix));
        let has_project_checksums = || {
            let checksums =
                std::fs::read_to_string(directory.join(CHECKSUMS_FILE)).unwrap_or_default();
            let mut names = checksums.lines().filter_map(|line| line.split_once("  "));
            names.any(|(_, name)| name.starts_with(stem) && name.ends_with(".cdx.json"))
        };
        has_package_name && (directory == self.output_directory || has_project_checksums())
    }
}
