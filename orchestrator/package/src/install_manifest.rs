//! The install manifest, `installed.json`: the files installed from a build directory.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, Metadata};
use std::io;
use std::os::unix::fs::MetadataExt;

use camino::{Utf8Path, Utf8PathBuf};
use gantry_base::fs::{is_not_found, lock_directory};
use gantry_base::write_if_changed;
use gantry_config::stored::INSTALL_MANIFEST;
use gantry_config::stored::reject_newer_json_format;
use gantry_diagnostics::diagnostic::{Diagnostic, IoContext, Result};
use serde::{Deserialize, Serialize};

use super::Destination;
use super::journal::{remove_journal, replay_journal};

const FORMAT_VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
pub struct InstallManifest {
    format: u32,
    pub installations: Vec<Installation>,
    /// Excludes concurrent installs from this build directory, which would lose entries.
    #[serde(skip)]
    lock: Option<fs::File>,
}

/// Accumulates over installs, so that `uninstall` also removes files that the project has dropped.
#[derive(Serialize, Deserialize)]
pub struct Installation {
    pub destination: Destination,
    pub files: BTreeMap<String, FileFingerprint>,
    /// The directories that an install created.
    #[serde(rename = "folders")]
    pub directories: BTreeSet<String>,
}

/// Detects whether a file has changed since it was installed.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum FileFingerprint {
    /// The size, and the modification time in seconds and nanoseconds.
    File(u64, i64, i64),
    Link(Utf8PathBuf),
}

impl FileFingerprint {
    pub fn from_metadata(path: &Utf8Path, metadata: &Metadata) -> FileFingerprint {
        if metadata.is_symlink() {
            FileFingerprint::Link(path.read_link_utf8().unwrap_or_default())
        } else {
            FileFingerprint::File(metadata.len(), metadata.mtime(), metadata.mtime_nsec())
        }
    }
}

impl InstallManifest {
    /// Locks and reads the manifest, and replays the journal of a killed install.
    pub fn load(build_dir: &Utf8Path) -> Result<InstallManifest> {
        let mut install_manifest =
            InstallManifest { format: FORMAT_VERSION, installations: Vec::new(), lock: None };
        if build_dir.exists() {
            install_manifest.lock = Some(lock_directory(build_dir).io_context("lock", build_dir)?);
        }
        if let Some(stored) = InstallManifest::read_file(build_dir)? {
            install_manifest.installations = stored.installations;
        }
        replay_journal(build_dir, &mut install_manifest)?;
        Ok(install_manifest)
    }

    pub fn read_file(build_dir: &Utf8Path) -> Result<Option<InstallManifest>> {
        let path = build_dir.join(INSTALL_MANIFEST);
        let bytes = match fs::read(&path) {
            Err(error) if is_not_found(&error) => return Ok(None),
            bytes => bytes.io_context("read", &path)?,
        };
        reject_newer_json_format(path.as_str(), &bytes, FORMAT_VERSION.into())?;
        let install_manifest = serde_json::from_slice(&bytes)
            .ok()
            .filter(|stored: &InstallManifest| stored.format == FORMAT_VERSION);
        install_manifest.map(Some).ok_or_else(|| {
            let error = Diagnostic::error(format!(
                "`{path}` is not a valid install manifest for this Gantry version"
            ));
            error.hint("remove it; the files that it lists will stay installed").into()
        })
    }

    pub fn store(&self, build_dir: &Utf8Path) -> Result<()> {
        let bytes = serde_json::to_vec(self)
            .map_err(io::Error::from)
            .io_context("write", INSTALL_MANIFEST)?;
        write_if_changed(&build_dir.join(INSTALL_MANIFEST), &bytes)?;
        remove_journal(build_dir)
    }

    pub fn list_files(&self) -> impl Iterator<Item = &String> {
        self.installations.iter().flat_map(|installation| installation.files.keys())
    }

    pub fn get_or_insert_installation(&mut self, destination: &Destination) -> &mut Installation {
        let index = self.find_installation_index(destination).unwrap_or_else(|| {
            self.installations.push(Installation {
                destination: destination.clone(),
                files: BTreeMap::new(),
                directories: BTreeSet::new(),
            });
            self.installations.len() - 1
        });
        &mut self.installations[index]
    }

    pub fn find_installation_index(&self, destination: &Destination) -> Option<usize> {
        self.installations.iter().position(|installation| installation.destination == *destination)
    }
}
