//! What a traced process read and wrote.

use camino::Utf8PathBuf;
use serde::{Deserialize, Serialize};

use crate::{DiscoveredInputs, FileStat, InputKind};

/// The file accesses of a process and its descendants. Files that they created are not among the
/// reads, and files that they removed again are not among the writes.
#[derive(Clone, Debug, Default)]
pub struct FileTrace {
    pub reads: Vec<FileRead>,
    pub writes: Vec<FileWrite>,
}

/// A path that was opened, executed, listed, passed to `stat` or found absent.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FileRead {
    /// Absolute. Symbolic links and `..` are not resolved.
    pub path: Utf8PathBuf,
    /// It was named relative to a working directory or a descriptor, at least once.
    pub is_relative: bool,
    /// The stat at the first access, after following links.
    pub stat: Option<FileStat>,
    pub is_symlink: bool,
    /// It is absent, a directory that was listed, or a file that was opened or statted. `make` and
    /// Python use a file's size and modification time as a proxy for its content.
    pub is_content_used: bool,
    /// For a file that was opened or executed, the sequence number of the first such access.
    pub open_sequence: Option<usize>,
    /// The process changed its metadata, or for a listed directory, created or removed an entry.
    pub is_self_modified: bool,
}

/// A file or symbolic link that was written and still exists, or an input that was removed.
#[derive(Clone, Debug)]
pub struct FileWrite {
    /// Canonical.
    pub path: Utf8PathBuf,
    pub was_created: bool,
    /// Its state before the write was read, so the process has changed one of its own inputs.
    pub was_read: bool,
    /// It was opened for reading at some point, so a later edit may change the result.
    pub was_opened: bool,
    /// It was only appended to, like a log.
    pub is_append_only: bool,
    /// The sequence number of the first write.
    pub sequence: usize,
}

impl FileRead {
    /// The properties of the path that the process may have depended on.
    pub fn list_input_kinds(&self) -> impl Iterator<Item = InputKind> + use<> {
        let content = self.is_content_used.then_some(InputKind::Content);
        let file_type = (self.is_symlink || !self.is_content_used).then_some(InputKind::FileType);
        content.into_iter().chain(file_type)
    }

    /// Whether it is a file that was passed to `stat` but never opened, so its mtime or mode may be
    /// an input.
    pub fn is_stat_only(&self) -> bool {
        self.is_content_used
            && self.open_sequence.is_none()
            && self.stat.is_some_and(|stat| stat.is_file())
    }

    /// Adds this read to `inputs`, under `path`.
    pub fn add_to(&self, inputs: &mut DiscoveredInputs, path: &str) {
        for kind in self.list_input_kinds() {
            match kind {
                InputKind::Content if self.open_sequence.is_some() => {
                    inputs.read_files.push(path.into())
                }
                InputKind::Content => inputs.searched_paths.push(path.into()),
                _ => inputs.metadata.push((kind, path.into())),
            }
        }
    }
}

impl FileTrace {
    /// Drops the reads of the files that have these stats, such as the programs of a tool whose
    /// digest is already in the cache key. The links that lead to them stay.
    pub fn exclude_files(&mut self, stats: &[FileStat]) {
        self.reads.retain_mut(|read| {
            let is_excluded = read.stat.is_some_and(|stat| stats.contains(&stat));
            read.is_content_used &= !is_excluded;
            !is_excluded || read.is_symlink
        });
    }
}
