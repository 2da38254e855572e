//! Finds the files of a `path` source that source tarballs and the lock's checksum omit.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use camino::{Utf8Path, Utf8PathBuf};
use gantry_base::normalize_path;
use gantry_config::settings::{LOCAL_FILE, Settings, keys};
use gantry_config::vcs::{ReleaseMetadata, list_tracked_files};
use gantry_diagnostics::diagnostic::Result;

use super::tree::list_files;

pub struct PrivateFiles {
    /// The canonical path of the source.
    pub directory: Utf8PathBuf,
    /// Relative to `directory`: local settings, credentials, and the files that git does not track
    /// or, if it tracks none, the hidden ones.
    pub names: BTreeSet<PathBuf>,
    /// Whether `directory` has files, none of which git tracks.
    pub is_entirely_untracked: bool,
}

impl PrivateFiles {
    pub(super) fn scan_directory(
        directory: &Utf8Path,
        settings: &Settings,
    ) -> Result<PrivateFiles> {
        // The hidden files of an unpacked source tarball were tracked when it was created.
        let is_exported = normalize_path(directory).starts_with(&settings.root)
            && settings.root.join(ReleaseMetadata::FILE_NAME).is_file();
        let directory = directory.canonicalize_utf8().unwrap_or_else(|_| directory.to_owned());
        let tracked_files =
            BTreeSet::from_iter(list_tracked_files(&directory, &settings.environment)?);
        let files = list_files(&directory)?;
        let is_entirely_untracked = tracked_files.is_empty() && !files.is_empty();
        let is_private = |name: &PathBuf| {
            let is_unpublished = if tracked_files.is_empty() {
                is_hidden(name) && !is_exported
            } else {
                !tracked_files.contains(name)
            };
            is_unpublished
                || name == Path::new(LOCAL_FILE)
                || is_credential_file(&directory.as_std_path().join(name), settings)
        };
        let names = files.into_iter().map(|(name, _)| name).filter(is_private).collect();
        Ok(PrivateFiles { directory, names, is_entirely_untracked })
    }
}

/// Whether a component of `name` starts with a dot. Outside a repository, such a file may be secret.
pub fn is_hidden(name: &Path) -> bool {
    name.iter().any(|component| component.as_encoded_bytes().starts_with(b"."))
}

/// Whether a setting names `path` as a file of credentials for the remote cache.
pub fn is_credential_file(path: &Path, settings: &Settings) -> bool {
    let resolve_setting = |key| -> Option<Utf8PathBuf> {
        settings.resolve_path(&settings.get_text(key)?).canonicalize_utf8().ok()
    };
    let credential_keys = [keys::REMOTE_CACHE_HEADERS, keys::REMOTE_CACHE_IDENTITY];
    credential_keys.into_iter().filter_map(resolve_setting).any(|secret| secret == path)
}
