//! Writes the installed files. Each is replaced atomically, so a running program is unaffected.

use std::fs::{self, File, Metadata, Permissions};
use std::io;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt, symlink};
use std::path::Path;

use camino::{Utf8Path, Utf8PathBuf};
use gantry_base::parallel;
use gantry_diagnostics::diagnostic::{Diagnostic, Error, IoContext, Result};
use gantry_diagnostics::event::Events;
use gantry_engine::exec::Interrupt;

use super::Destination;
use super::install_manifest::{FileFingerprint, Installation};
use super::journal::{Journal, JournalEntry};
use super::tree::{Content, Entry, Tree};
use gantry_config::stored::JOURNAL_FILE;

pub struct Installer<'a> {
    pub destination: &'a Destination,
    pub config_dir: &'a Utf8Path,
    pub events: &'a Events,
    pub journal: &'a Journal,
    pub interrupt: &'a Interrupt,
}

struct InstalledFile {
    path: Utf8PathBuf,
    /// `None` if an identical file from another installer existed, which `uninstall` must keep.
    fingerprint: Option<FileFingerprint>,
    is_unchanged: bool,
}

impl Installer<'_> {
    /// Returns the total file count and the count of unchanged files.
    pub fn write_tree(
        &self,
        tree: &Tree,
        installation: &mut Installation,
    ) -> Result<(usize, usize)> {
        self.remove_conflicting_links(tree, installation)?;
        let mut files = Vec::new();
        let mut last_dir = None;
        for (path, entry) in &tree.0 {
            if entry.content == Content::Directory {
                self.create_directory(
                    &self.destination.to_staged_path(path),
                    entry.mode,
                    installation,
                )?;
                continue;
            }
            if let Some(dir) = path.parent().filter(|dir| last_dir != Some(*dir)) {
                self.create_directory(&self.destination.to_staged_path(dir), 0o755, installation)?;
                last_dir = Some(dir);
            }
            files.push((path, entry));
        }
        // Libraries are installed before the links to them.
        let (regular_files, links): (Vec<_>, Vec<_>) =
            files.iter().partition(|(_, entry)| entry.is_file());
        let mut unchanged_count = 0;
        for batch in [regular_files, links] {
            let mut failure = Ok(());
            let install_file = |&(path, entry): &(&Utf8PathBuf, &Entry)| {
                self.install_entry(path, entry, installation)
            };
            for result in parallel::map(&batch, 1, install_file) {
                match result {
                    Ok(InstalledFile { path, fingerprint, is_unchanged }) => {
                        unchanged_count += usize::from(is_unchanged);
                        self.events.emit_detail(format!(
                            "{} {path}\n",
                            if is_unchanged { "Unchanged" } else { "Installed" }
                        ));
                        if let Some(fingerprint) = fingerprint {
                            installation.files.insert(path.into_string(), fingerprint);
                        }
                    }
                    Err(error) => failure = failure.and(Err(error)),
                }
            }
            failure?;
        }
        Ok((files.len(), unchanged_count))
    }

    /// Removes previously installed symbolic links that are now directories. Writing through such a
    /// link would replace files at its target, even outside `DESTDIR`.
    fn remove_conflicting_links(&self, tree: &Tree, installation: &mut Installation) -> Result<()> {
        let root = self.destination.to_staged_path("/".into());
        let is_now_directory = |link: &Utf8Path| {
            let path = Utf8Path::new("/").join(link.strip_prefix(&root).unwrap_or(link));
            let mut descendants = tree
                .0
                .range(path.clone()..)
                .take_while(|(descendant, _)| descendant.starts_with(&path));
            descendants.any(|(descendant, entry)| {
                *descendant != path || entry.content == Content::Directory
            })
        };
        let links = installation
            .files
            .iter()
            .filter(|(_, fingerprint)| matches!(fingerprint, FileFingerprint::Link(_)));
        let links = links.map(|(link, _)| Utf8PathBuf::from(link));
        for link in
            links.filter(|link| is_now_directory(link) && link.is_symlink()).collect::<Vec<_>>()
        {
            fs::remove_file(&link).io_context("remove", &link)?;
            installation.files.remove(link.as_str());
        }
        Ok(())
    }

    fn install_entry(
        &self,
        final_path: &Utf8Path,
        entry: &Entry,
        installation: &Installation,
    ) -> Result<InstalledFile> {
        let (mut path, mut mode) = (self.destination.to_staged_path(final_path), entry.mode);
        let is_config = final_path.starts_with(self.config_dir);
        let mut is_owned = true;
        if self.interrupt.is_raised() {
            return Err(Error::Interrupted);
        }
        if let Ok(old_metadata) = path.symlink_metadata() {
            reject_self_install(&path, &old_metadata, entry)?;
            let has_same_content = match &entry.content {
                Content::Link(target) => {
                    path.read_link_utf8().is_ok_and(|old_target| old_target == *target)
                }
                content => {
                    old_metadata.is_file()
                        && old_metadata.len() == content.size()
                        && content.equals(&path)
                }
            };
            // Preserve restricted permissions on a configuration file.
            if is_config && old_metadata.is_file() && entry.is_file() {
                mode &= old_metadata.mode() | 0o7700;
            }
            let old_fingerprint = FileFingerprint::from_metadata(&path, &old_metadata);
            let is_recorded = installation.files.get(path.as_str()) == Some(&old_fingerprint);
            is_owned = is_recorded || !has_same_content;
            if has_same_content
                && (old_metadata.mode() & 0o7777 == mode || (is_config && !is_recorded))
            {
                return Ok(InstalledFile {
                    fingerprint: is_owned.then_some(old_fingerprint),
                    path,
                    is_unchanged: true,
                });
            }
            if is_config && !is_recorded && !has_same_content && !old_metadata.is_dir() {
                let warning = format!("`{path}` was not written by this install, and is kept");
                path = format!("{path}.new").into();
                self.events.emit_diagnostic(
                    &Diagnostic::warning(warning).hint(format!("compare it with `{path}`")),
                );
            }
        }
        let fingerprint =
            self.replace_file(&path, &entry.content, mode, is_owned).map_err(|error| {
                let hint = (error.kind() == io::ErrorKind::PermissionDenied)
                    .then(|| PERMISSION_HINT.to_owned());
                Diagnostic {
                    hint,
                    ..Diagnostic::error(format!("cannot install `{path}`: {error}"))
                }
                .into_failure()
            })?;
        Ok(InstalledFile {
            fingerprint: is_owned.then_some(fingerprint),
            path,
            is_unchanged: false,
        })
    }

    /// Writes a temporary file and renames it to `path`. Each step is journalled first.
    fn replace_file(
        &self,
        path: &Utf8Path,
        content: &Content,
        mode: u32,
        is_owned: bool,
    ) -> io::Result<FileFingerprint> {
        let directory = path.parent().unwrap_or(path);
        let journal_temp_file = |temp_path: &Path| {
            let temp_path = Utf8PathBuf::from(&*temp_path.to_string_lossy());
            self.journal.append_entry(&JournalEntry::CreateTempFile(temp_path))
        };
        let mut builder = tempfile::Builder::new();
        builder.prefix(".gantry-install-").rand_bytes(12);
        let (temp_path, fingerprint) = if let Content::Link(target) = content {
            let link = builder.make_in(directory, |temp_path| {
                journal_temp_file(temp_path).and_then(|()| symlink(target, temp_path))
            })?;
            (link.into_temp_path(), FileFingerprint::Link(target.clone()))
        } else {
            let mut file = builder.make_in(directory, |temp_path| {
                journal_temp_file(temp_path)?;
                File::options().write(true).create_new(true).mode(0o600).open(temp_path)
            })?;
            content.copy_to(file.as_file_mut())?;
            file.as_file().set_permissions(Permissions::from_mode(mode))?;
            let fingerprint = FileFingerprint::from_metadata(path, &file.as_file().metadata()?);
            // Closed first: a program that is open for writing cannot be started.
            (file.into_temp_path(), fingerprint)
        };
        if is_owned {
            self.journal
                .append_entry(&JournalEntry::ReplaceFile(path.into(), fingerprint.clone()))?;
        }
        temp_path.persist(path)?;
        Ok(fingerprint)
    }

    /// Creates `path` and its parents with explicit modes, ignoring the umask. An existing
    /// directory is not modified.
    fn create_directory(
        &self,
        path: &Utf8Path,
        mode: u32,
        installation: &mut Installation,
    ) -> Result<()> {
        if path.is_dir() {
            return Ok(());
        }
        if let Some(parent) = path.parent() {
            self.create_directory(parent, 0o755, installation)?;
        }
        let entry = JournalEntry::CreateDirectory(path.into());
        self.journal.append_entry(&entry).io_context("write", JOURNAL_FILE)?;
        match fs::create_dir(path) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists && path.is_dir() => {
                return Ok(());
            }
            Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {
                let error = Diagnostic::error(format!("cannot create `{path}`: {error}"));
                return Err(error.hint(PERMISSION_HINT).into_failure());
            }
            result => result.io_context("create", path)?,
        }
        installation.directories.insert(path.to_string());
        let setgid_bit = path.metadata().io_context("read", path)?.mode() & 0o2000;
        fs::set_permissions(path, Permissions::from_mode(mode | setgid_bit))
            .io_context("set the permissions of", path)
    }
}

const PERMISSION_HINT: &str =
    "choose a `--prefix` that you can write to, or run `sudo gantry install --no-build`";

/// Rejects installing a file onto itself, since uninstalling would then delete the source.
fn reject_self_install(path: &Utf8Path, old_metadata: &Metadata, entry: &Entry) -> Result<()> {
    let Content::File { path: source, .. } = &entry.content else { return Ok(()) };
    if source.metadata().is_ok_and(|source| {
        (source.dev(), source.ino()) == (old_metadata.dev(), old_metadata.ino())
    }) {
        let error = Diagnostic::error(format!("`{path}` would be installed onto itself"));
        return Err(error
            .with_origin(&entry.origin)
            .hint("choose a prefix outside the source tree")
            .into());
    }
    Ok(())
}
