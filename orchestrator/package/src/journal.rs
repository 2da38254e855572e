//! A write-ahead log of one install, used to complete the install manifest after a crash.

use std::fs::{self, File};
use std::io::{self, Write};

use camino::{Utf8Path, Utf8PathBuf};
use gantry_base::fs::is_not_found;
use gantry_config::stored::JOURNAL_FILE;
use gantry_diagnostics::diagnostic::{IoContext, Result};
use serde::{Deserialize, Serialize};

use super::Destination;
use super::install_manifest::{FileFingerprint, InstallManifest};

/// One line of the journal, written before the change that it describes.
#[derive(Serialize, Deserialize)]
pub enum JournalEntry {
    Begin(Destination),
    CreateDirectory(Utf8PathBuf),
    CreateTempFile(Utf8PathBuf),
    ReplaceFile(Utf8PathBuf, FileFingerprint),
}

pub struct Journal {
    file: File,
}

impl Journal {
    pub fn open(build_dir: &Utf8Path, destination: &Destination) -> Result<Journal> {
        let path = build_dir.join(JOURNAL_FILE);
        let file =
            File::options().create(true).append(true).open(&path).io_context("write", &path)?;
        let journal = Journal { file };
        journal
            .append_entry(&JournalEntry::Begin(destination.clone()))
            .io_context("write", &path)?;
        Ok(journal)
    }

    /// Uses one `write`, so threads do not interleave. The leading newline terminates a partially
    /// written entry.
    pub fn append_entry(&self, entry: &JournalEntry) -> io::Result<()> {
        (&self.file).write_all(format!("\n{}", serde_json::to_string(entry)?).as_bytes())
    }
}

/// Adds the changes that a killed install completed to `install_manifest`, and deletes that
/// install's temporary files.
pub fn replay_journal(build_dir: &Utf8Path, install_manifest: &mut InstallManifest) -> Result<()> {
    let path = build_dir.join(JOURNAL_FILE);
    let bytes = match fs::read(&path) {
        Err(error) if is_not_found(&error) => return Ok(()),
        result => result.io_context("read", &path)?,
    };
    let lines = bytes.split(|&byte| byte == b'\n');
    let mut installation = None;
    for entry in lines.filter_map(|line| serde_json::from_slice(line).ok()) {
        match (entry, &mut installation) {
            (JournalEntry::Begin(destination), _) => {
                installation = Some(install_manifest.get_or_insert_installation(&destination))
            }
            (_, None) => {}
            (JournalEntry::CreateDirectory(path), Some(installation)) => {
                if path.is_dir() {
                    installation.directories.insert(path.into_string());
                }
            }
            (JournalEntry::CreateTempFile(path), _) => match fs::remove_file(&path) {
                Err(error) if is_not_found(&error) => {}
                result => result.io_context("remove", &path)?,
            },
            (JournalEntry::ReplaceFile(path, fingerprint), Some(installation)) => {
                if path.symlink_metadata().is_ok_and(|metadata| {
                    FileFingerprint::from_metadata(&path, &metadata) == fingerprint
                }) {
                    installation.files.insert(path.into_string(), fingerprint);
                }
            }
        }
    }
    Ok(())
}

/// Deletes the journal. Its changes must already be stored in the install manifest.
pub fn remove_journal(build_dir: &Utf8Path) -> Result<()> {
    let path = build_dir.join(JOURNAL_FILE);
    gantry_base::fs::remove_path(&path).io_context("remove", &path)
}
