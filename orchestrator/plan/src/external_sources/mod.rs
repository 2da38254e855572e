//! Fetches, verifies, unpacks and patches external sources into the build directory.

mod fetch;
mod private_files;
mod tree;
mod unpack;

use std::fs;

use camino::{Utf8Path, Utf8PathBuf};
use gantry_base::fs::{lock_directory, remove_path};
use gantry_base::write_if_changed;
use gantry_base::{Digest, Hasher};
use gantry_config::environment::{Environment, run_tool};
use gantry_config::manifest::{Declared, Location, Source, is_valid_name};
use gantry_config::settings::Settings;
use gantry_config::text_file::check_regular_file;
use gantry_diagnostics::diagnostic::{Diagnostic, IoContext, Result};
use gantry_diagnostics::event::Events;
use gantry_diagnostics::origin::Located;
pub use private_files::{PrivateFiles, is_credential_file, is_hidden};
pub use tree::{compute_checksum, copy_tree, hash_files, list_files, list_utf8_files};

/// The unpacked sources, relative to the build directory.
pub const SOURCES_DIR: &str = "sources";
/// Relative to the build directory: one file per copy, with its input digest and metadata digest.
const RECORDS_DIR: &str = ".gantry/sources";
/// Relative to the project: the external sources that a source tarball bundles.
const BUNDLE_DIR: &str = ".gantry-sources";

pub struct ExternalSources<'a> {
    settings: &'a Settings,
    root: &'a Utf8Path,
    build_dir: &'a Utf8Path,
    environment: &'a Environment,
    events: &'a Events,
}

impl<'a> ExternalSources<'a> {
    pub fn new(settings: &'a Settings, events: &'a Events) -> ExternalSources<'a> {
        let Settings { root, build_dir, environment, .. } = settings;
        ExternalSources { settings, root, build_dir, environment, events }
    }

    /// Returns the directory that contains `source`, unpacked and patched.
    pub fn prepare_source(&self, source: &Declared<Source>) -> Result<Utf8PathBuf> {
        let bundle_path = self.root.join(self.get_bundle_path(source)?);
        let original_directory = match &source.location.value {
            _ if bundle_path.is_dir() => Some(bundle_path),
            Location::Path(path) if source.patches.is_empty() => {
                return self.resolve_location(source, path);
            }
            Location::Path(path) => Some(self.resolve_location(source, path)?),
            _ => None,
        };
        let content_digest = original_directory
            .as_deref()
            .map(|directory| compute_checksum(directory, |_| true))
            .transpose()?
            .unwrap_or_default();
        let input_digest = Hasher::new("source 1")
            .add_digest(&self.hash_definition(source)?)
            .add_digest(&content_digest)
            .finish();
        let destination = self.build_dir.join(SOURCES_DIR).join(&source.name.value);
        if !self.is_current(source, &destination, &input_digest)? {
            let _lock = self.lock_records()?;
            if !self.is_current(source, &destination, &input_digest)? {
                self.replace_copy(
                    source,
                    original_directory.as_deref(),
                    &destination,
                    &input_digest,
                )?;
            }
        }
        Ok(destination)
    }

    /// Removes each copy whose name `is_needed` rejects. A modified copy is kept, with a warning.
    pub fn remove_unused_copies(&self, is_needed: impl Fn(&str) -> bool) -> Result<()> {
        let records = self.build_dir.join(RECORDS_DIR);
        let copies = self.build_dir.join(SOURCES_DIR);
        let entries = records.read_dir_utf8().into_iter().flatten().flatten();
        for entry in entries
            .filter(|entry| is_valid_name(entry.file_name()) && !is_needed(entry.file_name()))
        {
            let _lock = self.lock_records()?;
            let copy = copies.join(entry.file_name());
            if is_modified(&copy, &fs::read_to_string(entry.path()).unwrap_or_default())? {
                let message = format!("`{copy}` was changed after it was unpacked, so it is kept");
                self.events.emit_diagnostic(&Diagnostic::warning(message));
            } else {
                remove_path(&copy).io_context("remove", &copy)?;
            }
            remove_path(entry.path()).io_context("remove", entry.path())?;
            _ = fs::remove_dir(&copies);
        }
        Ok(())
    }

    /// Returns the path of `source` in a source tarball, relative to the project.
    pub fn get_bundle_path(&self, source: &Declared<Source>) -> Result<Utf8PathBuf> {
        let digest = self.hash_definition(source)?.to_string();
        Ok(Utf8Path::new(BUNDLE_DIR).join(format!("{}-{}", source.name.value, &digest[..16])))
    }

    /// Returns `None` unless `source` is a `path` source that is not bundled with the project.
    pub fn find_private_files(&self, source: &Declared<Source>) -> Result<Option<PrivateFiles>> {
        let Location::Path(path) = &source.location.value else { return Ok(None) };
        if self.root.join(self.get_bundle_path(source)?).is_dir() {
            return Ok(None);
        }
        let directory = self.resolve_location(source, path)?;
        PrivateFiles::scan_directory(&directory, self.settings).map(Some)
    }

    /// Hashes the pinned location of `source` and the content of its patches.
    fn hash_definition(&self, source: &Declared<Source>) -> Result<Digest> {
        let mut hasher = Hasher::new("source recipe");
        hasher.add_field(match &source.location.value {
            Location::Path(pin)
            | Location::Archive { sha256: pin, .. }
            | Location::Git { commit: pin, .. } => pin,
        });
        for patch in &source.patches {
            let path = self.resolve_existing_path(source, patch)?;
            check_regular_file(&path, patch)
                .map_err(|diagnostic| diagnostic.with_origin(&patch.origin))?;
            hasher.add_field(fs::read(&path).io_context("read", &path)?);
        }
        Ok(hasher.finish())
    }

    fn resolve_location(&self, source: &Declared<Source>, path: &str) -> Result<Utf8PathBuf> {
        self.resolve_existing_path(
            source,
            &Located::new(path.to_owned(), source.location.origin.clone()),
        )
    }

    fn resolve_existing_path(
        &self,
        source: &Declared<Source>,
        declared_path: &Located<String>,
    ) -> Result<Utf8PathBuf> {
        let path = self.root.join(source.directory.resolve_path(declared_path));
        let create_missing_error = || {
            Diagnostic::error(format!("there is no `{path}`")).with_origin(&declared_path.origin)
        };
        if path.exists() { Ok(path) } else { Err(create_missing_error().into()) }
    }

    fn lock_records(&self) -> Result<fs::File> {
        let directory = self.build_dir.join(RECORDS_DIR);
        lock_directory(&directory).io_context("lock", &directory)
    }

    fn get_record_path(&self, source: &Declared<Source>) -> Utf8PathBuf {
        self.build_dir.join(RECORDS_DIR).join(&source.name.value)
    }

    /// Rejects a modified copy: it does not match the manifest, and replacing it would lose the
    /// changes.
    fn is_current(
        &self,
        source: &Declared<Source>,
        destination: &Utf8Path,
        input_digest: &Digest,
    ) -> Result<bool> {
        if !destination.exists() {
            return Ok(false);
        }
        let Ok(record) = fs::read_to_string(self.get_record_path(source)) else {
            let error = Diagnostic::error(format!(
                "`{destination}` already exists, and Gantry did not unpack it"
            ));
            return Err(error
                .with_origin(&source.name.origin)
                .hint("move it, or build in another directory")
                .into());
        };
        if is_modified(destination, &record)? {
            return Err(Diagnostic::error(format!(
                "`{destination}` was changed after it was unpacked"
            ))
            .with_origin(&source.name.origin)
            .hint("save the change as one of the source's `patches`, then remove that directory")
            .into());
        }
        Ok(record.starts_with(&format!("{input_digest} ")))
    }

    fn replace_copy(
        &self,
        source: &Declared<Source>,
        original_directory: Option<&Utf8Path>,
        destination: &Utf8Path,
        input_digest: &Digest,
    ) -> Result<()> {
        let temp_dir = self.build_dir.join(".gantry/unpacking");
        remove_path(&temp_dir).io_context("remove", &temp_dir)?;
        fs::create_dir_all(&temp_dir).io_context("create", &temp_dir)?;
        let result = self.create_tree(source, original_directory, &temp_dir).and_then(|tree| {
            tree::backdate_files(&tree)?;
            // An empty record marks the directory as Gantry's, in case the process is killed before
            // the final record is written.
            write_if_changed(&self.get_record_path(source), b"")?;
            remove_path(destination).io_context("remove", destination)?;
            let parent = self.build_dir.join(SOURCES_DIR);
            fs::create_dir_all(&parent)
                .and_then(|()| fs::rename(tree, destination))
                .io_context("create", destination)?;
            let record = format!("{input_digest} {}", tree::hash_metadata(destination)?);
            Ok(write_if_changed(&self.get_record_path(source), record.as_bytes()).map(drop)?)
        });
        remove_path(&temp_dir).io_context("remove", &temp_dir)?;
        result.map_err(|error| {
            error.label(&source.location.origin, &format!("source `{}`", source.name.value))
        })
    }

    fn create_tree(
        &self,
        source: &Declared<Source>,
        original_directory: Option<&Utf8Path>,
        temp_dir: &Utf8Path,
    ) -> Result<Utf8PathBuf> {
        let mut tree = temp_dir.join("tree");
        match original_directory {
            Some(original_directory) => copy_tree(original_directory, &tree, false)?,
            None => {
                unpack::unpack_archive(
                    &fetch::fetch_archive(self, source, temp_dir)?,
                    &tree,
                    self.environment,
                )?;
                if matches!(*source.location, Location::Archive { .. }) {
                    tree = unpack::find_single_directory(&tree)?.unwrap_or(tree);
                }
                unpack::check_links(&tree)?;
            }
        }
        let is_patched = original_directory.is_some_and(|original_directory| {
            original_directory.starts_with(self.root.join(BUNDLE_DIR))
        });
        for patch in source.patches.iter().filter(|_| !is_patched) {
            let path = self.resolve_existing_path(source, patch)?;
            self.apply_patch(&path, &tree)
                .map_err(|error| error.label(&patch.origin, "this patch"))?;
        }
        Ok(tree)
    }

    fn apply_patch(&self, patch: &Utf8Path, tree: &Utf8Path) -> Result<()> {
        let run_patch = |extra_arguments: &[&str]| {
            let base_arguments =
                ["patch", "-p1", "--batch", "--forward", "--no-backup-if-mismatch", "-i"];
            let argv = [&base_arguments[..], &[patch.as_str()], extra_arguments].concat();
            run_tool(self.environment.create_command(&argv, tree)).map(drop)
        };
        // `patch` strips carriage returns from a CRLF patch, even if the sources use CRLF too.
        let has_carriage_returns = fs::read(patch).io_context("read", patch)?.contains(&b'\r');
        let uses_binary_mode =
            has_carriage_returns && run_patch(&["--binary", "--dry-run"]).is_ok();
        run_patch(if uses_binary_mode { &["--binary"] } else { &[] })
    }
}

fn is_modified(copy: &Utf8Path, record: &str) -> Result<bool> {
    let Some((_, metadata_digest)) = record.split_once(' ').filter(|_| copy.is_dir()) else {
        return Ok(false);
    };
    Ok(tree::hash_metadata(copy)?.to_string() != metadata_digest)
}
