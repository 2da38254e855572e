//! Accumulates the accesses of a traced process, and separates its inputs from the files that it
//! wrote.

use std::io::{self, Read};

use camino::{Utf8Path, Utf8PathBuf};
use rustc_hash::{FxHashMap, FxHashSet};

use super::result::{FileRead, FileTrace, FileWrite};
use crate::{Digest, DirHandle, FileStat, Timestamp, remove_dot_components};

/// These describe the machine or the process, and contain no files of the build.
const VIRTUAL_DIRECTORIES: [&str; 3] = ["/proc", "/sys", "/dev"];

/// The kernel's limit, beyond which an access fails.
const MAX_SYMLINK_DEPTH: usize = 40;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    /// Reads only the file type or the link target.
    Inspect,
    Stat,
    Read,
    Execute,
    List,
    /// Sets the mode or the times.
    ChangeMetadata,
    /// Is the source of a hard link.
    Link,
    /// Creates a directory or a device, and fails if the path exists.
    Create,
    CreateSymlink,
    /// Opens a file for writing, and discards its content.
    Truncate,
    /// Opens a file for writing, and keeps its content.
    Update,
    Append,
    /// Is the destination of a rename or a hard link.
    Replace,
    /// Is the source of a rename.
    Move,
    Remove,
}

pub struct Access {
    pub operation: Operation,
    /// Absolute.
    pub path: String,
    pub is_relative: bool,
}

struct PendingWrite {
    initial_stat: Option<FileStat>,
    /// The digest of the content that the process had read before it first wrote.
    initial_digest: Option<Digest>,
    was_read: bool,
    was_opened: bool,
    is_append_only: bool,
    is_replaced: bool,
    /// The first write preserved the previous content.
    keeps_content: bool,
    sequence: usize,
}

pub struct Recorder {
    file_system: DirHandle,
    start_time: Timestamp,
    /// Each with the sequence number of the first attempt to open it, successful or not.
    reads: Vec<(FileRead, Option<usize>)>,
    read_indexes: FxHashMap<String, usize>,
    /// By canonical path.
    writes: FxHashMap<Utf8PathBuf, PendingWrite>,
    /// The file names of the symbolic links that the process created or renamed.
    symlink_names: FxHashSet<String>,
    sequence: usize,
    is_complete: bool,
}

impl Recorder {
    pub fn new() -> io::Result<Recorder> {
        Ok(Recorder {
            file_system: DirHandle::open_directory("/".into())?,
            start_time: Timestamp::now(),
            reads: Vec::new(),
            read_indexes: FxHashMap::default(),
            writes: FxHashMap::default(),
            symlink_names: FxHashSet::default(),
            sequence: 0,
            is_complete: true,
        })
    }

    pub fn mark_incomplete(&mut self) {
        self.is_complete = false;
    }

    /// Call it before the access takes effect. Returns `false` if it could not be recorded.
    pub fn record(&mut self, Access { operation, path, is_relative }: Access) -> bool {
        let path = remove_dot_components(&path);
        if is_virtual(&path) {
            return true;
        }
        self.sequence += 1;
        let follows_link = matches!(
            operation,
            Operation::Stat | Operation::Read | Operation::Execute | Operation::List
        );
        if follows_link && let Some(path) = self.resolve_created_symlinks(&path) {
            return self.record(Access { operation, path, is_relative });
        }
        match operation {
            Operation::Inspect | Operation::Stat | Operation::Read | Operation::List => {
                self.record_read(operation, &path, is_relative);
            }
            Operation::Execute => {
                self.record_read(operation, &path, is_relative);
                // The kernel opens the interpreter of a script without a system call.
                match self.read_interpreter(&path) {
                    Some(interpreter) if !interpreter.starts_with('/') => return false,
                    Some(path) if !self.read_indexes.contains_key(&path) => {
                        return self.record(Access { operation, path, is_relative: false });
                    }
                    _ => {}
                }
            }
            Operation::ChangeMetadata | Operation::Link => {
                let read_operation =
                    if operation == Operation::Link { Operation::Read } else { Operation::Stat };
                self.record_read(read_operation, &path, is_relative);
                if let Some(&index) = self.read_indexes.get(&*path) {
                    let (read, _) = &mut self.reads[index];
                    read.is_self_modified = read.stat.is_some_and(|stat| stat.is_file());
                }
            }
            Operation::Create | Operation::CreateSymlink
                if self.file_system.stat_entry(&path).is_some() => {}
            Operation::Remove if self.file_system.stat_entry(&path).is_none() => {}
            Operation::Update | Operation::Move => {
                self.record_read(Operation::Read, &path, is_relative);
                self.record_write(operation, &path);
            }
            _ => self.record_write(operation, &path),
        }
        true
    }

    /// The path that `path` resolves to, if it traverses a link that the process created. The link
    /// is not an input, but its target may be.
    fn resolve_created_symlinks(&self, path: &str) -> Option<String> {
        if self.symlink_names.is_empty() {
            return None;
        }
        let is_created_symlink = |prefix: &&Utf8Path| {
            prefix.file_name().is_some_and(|name| self.symlink_names.contains(name))
                && prefix.is_symlink()
                && self.writes.contains_key(&resolve_parent(prefix))
        };
        let mut resolved_path = Utf8PathBuf::from(path);
        for depth in 0..MAX_SYMLINK_DEPTH {
            let Some(link) = resolved_path.ancestors().filter(is_created_symlink).last() else {
                return (depth > 0).then(|| resolved_path.into_string());
            };
            let target = link.parent()?.join(link.read_link_utf8().ok()?);
            // A relative target may point outside a temporary directory that is deleted later.
            let target = if target.iter().any(|name| name == "..") {
                resolve_parent(&target)
            } else {
                target
            };
            resolved_path =
                target.join(resolved_path.strip_prefix(link).ok()?).components().collect();
        }
        None
    }

    fn record_read(&mut self, operation: Operation, path: &str, is_relative: bool) {
        let is_open = matches!(operation, Operation::Read | Operation::Execute);
        let index = match self.read_indexes.get(path) {
            Some(&index) => index,
            None => {
                let entry = self.file_system.stat_entry(path);
                let is_symlink = entry.is_some_and(|entry| entry.is_symlink());
                let stat = if is_symlink { self.file_system.stat_path(path) } else { entry };
                // Files that the process wrote are recognised now, since they may be removed before
                // it exits. A directory is recent whenever an entry changes, so `finish` checks the
                // remaining cases.
                let is_recent =
                    entry.is_some_and(|entry| entry.may_have_changed_since(self.start_time));
                if is_recent
                    && self.record_read_of_output(path, is_open.then_some(self.sequence), false)
                {
                    return;
                }
                self.read_indexes.insert(path.to_owned(), self.reads.len());
                let read = FileRead {
                    path: path.into(),
                    is_relative,
                    stat,
                    is_symlink,
                    is_content_used: stat.is_none(),
                    open_sequence: None,
                    is_self_modified: false,
                };
                self.reads.push((read, None));
                self.reads.len() - 1
            }
        };
        let (read, first_open) = &mut self.reads[index];
        if is_open {
            first_open.get_or_insert(self.sequence);
        }
        read.is_relative |= is_relative;
        match read.stat {
            Some(stat) if stat.is_file() => {
                read.is_content_used |= operation != Operation::Inspect;
                if is_open {
                    read.open_sequence.get_or_insert(self.sequence);
                }
            }
            Some(_) => read.is_content_used |= operation == Operation::List,
            None => {}
        }
    }

    /// Returns whether the process wrote `path`, or created a directory above it.
    fn record_read_of_output(
        &mut self,
        path: &str,
        first_open: Option<usize>,
        existed_at_read: bool,
    ) -> bool {
        if self.writes.is_empty() {
            return false;
        }
        let entry = resolve_parent(path.as_ref());
        if let Some(write) = self.writes.get_mut(&entry) {
            let is_removed =
                existed_at_read && self.file_system.stat_entry(entry.as_str()).is_none();
            let reads_old_state = |sequence| sequence <= write.sequence || write.keeps_content;
            write.was_read |= first_open.is_some_and(reads_old_state)
                || is_removed && write.initial_stat.is_some();
            write.was_opened |= first_open.is_some();
            return true;
        }
        self.is_in_created_directory(&entry)
    }

    fn is_in_created_directory(&self, canonical_path: &Utf8Path) -> bool {
        let mut directories = canonical_path.ancestors().skip(1);
        let is_created = |write: &PendingWrite| write.initial_stat.is_none() || write.is_replaced;
        directories.any(|directory| self.writes.get(directory).is_some_and(is_created))
    }

    fn record_write(&mut self, operation: Operation, path: &str) {
        let is_open =
            matches!(operation, Operation::Truncate | Operation::Update | Operation::Append);
        let link_target = if is_open { Utf8Path::new(path).canonicalize_utf8().ok() } else { None };
        let path = link_target.unwrap_or_else(|| resolve_parent(path.as_ref()));
        if is_virtual(path.as_str()) {
            return;
        }
        let initial_stat = self.file_system.stat_entry(path.as_str());
        // A rename may move a link to this path.
        if matches!(operation, Operation::CreateSymlink)
            || operation == Operation::Replace && !self.symlink_names.is_empty()
        {
            self.symlink_names.extend(path.file_name().map(str::to_owned));
        }
        let is_opened_input =
            |(read, _): &(FileRead, _)| read.open_sequence.is_some() && read.stat == initial_stat;
        let overwrites_input = initial_stat.is_some()
            && !self.writes.contains_key(&path)
            && self.reads.iter().any(is_opened_input);
        let initial_digest = if overwrites_input { self.hash_file(&path) } else { None };
        let write = self.writes.entry(path).or_insert(PendingWrite {
            initial_stat,
            initial_digest,
            was_opened: false,
            was_read: false,
            is_append_only: true,
            is_replaced: false,
            keeps_content: matches!(operation, Operation::Update | Operation::Append),
            sequence: self.sequence,
        });
        write.is_append_only &= operation == Operation::Append;
        write.is_replaced |= operation == Operation::Replace;
    }

    fn hash_file(&self, path: &Utf8Path) -> Option<Digest> {
        self.file_system.open(path.as_str()).and_then(Digest::from_reader).ok()
    }

    fn read_interpreter(&self, path: &str) -> Option<String> {
        self.file_system.stat_path(path).filter(FileStat::is_file)?;
        let mut head = [0; 256];
        let length = self.file_system.open(path).ok()?.read(&mut head).ok()?;
        let line = head[..length].strip_prefix(b"#!")?.trim_ascii_start();
        let name = line.split(u8::is_ascii_whitespace).next()?;
        Some(String::from_utf8_lossy(name).into_owned())
    }

    /// `None` if some access was missed.
    pub fn finish(mut self) -> Option<FileTrace> {
        if !self.is_complete {
            return None;
        }
        // A file that was opened for writing and left unchanged was at most read.
        let file_system = &self.file_system;
        self.writes.retain(|path, write| {
            write.initial_stat.is_none()
                || write.initial_stat != file_system.stat_entry(path.as_str())
        });
        let written_names: FxHashSet<String> =
            self.writes.keys().filter_map(|path| path.file_name()).map(str::to_owned).collect();
        let modified_directories: FxHashSet<Utf8PathBuf> =
            self.writes.keys().filter_map(|path| path.parent()).map(Into::into).collect();

        let mut trace = FileTrace::default();
        for (mut read, first_open) in std::mem::take(&mut self.reads) {
            // Resolving a path costs several system calls, so most are ruled out by name.
            let may_be_output = read.path.iter().any(|name| written_names.contains(name));
            if may_be_output
                && self.record_read_of_output(read.path.as_str(), first_open, read.stat.is_some())
            {
                continue;
            }
            if read.is_content_used && read.stat.is_some_and(|stat| stat.is_directory()) {
                let directory = read.path.canonicalize_utf8();
                read.is_self_modified =
                    directory.is_ok_and(|path| modified_directories.contains(&path));
            }
            trace.reads.push(read);
        }
        for (path, write) in &self.writes {
            self.collect_writes(path, write, &mut trace.writes);
        }
        trace.writes.sort_by(|left, right| left.path.cmp(&right.path));
        trace.writes.dedup_by(|left, right| left.path == right.path);
        Some(trace)
    }

    fn collect_writes(&self, path: &Utf8Path, write: &PendingWrite, writes: &mut Vec<FileWrite>) {
        // A removed file matters only if it was an input.
        let removed_input = write.initial_stat.filter(|_| write.was_read);
        let Some(stat) = self.file_system.stat_entry(path.as_str()).or(removed_input) else {
            return;
        };
        if stat.is_file() || stat.is_symlink() {
            let is_rewritten_unchanged =
                write.initial_digest.is_some() && write.initial_digest == self.hash_file(path);
            writes.push(FileWrite {
                path: path.to_owned(),
                was_created: write.initial_stat.is_none(),
                was_read: write.was_read && write.initial_stat.is_some() && !is_rewritten_unchanged,
                was_opened: write.was_opened,
                is_append_only: write.is_append_only,
                sequence: write.sequence,
            });
        } else if stat.is_directory() && write.is_replaced {
            // The entries of a renamed directory were written under its old name.
            for name in self.file_system.list_directory(path.as_str()).unwrap_or_default() {
                self.collect_writes(&path.join(name), write, writes);
            }
        }
    }
}

fn is_virtual(path: &str) -> bool {
    let is_under = |directory: &&str| Utf8Path::new(path).starts_with(directory);
    // `/dev/shm` is an ordinary file system, on which projects are built.
    VIRTUAL_DIRECTORIES.iter().any(is_under) && !path.starts_with("/dev/shm/")
}

/// `path` with the links and `..` of its nearest existing ancestor resolved.
fn resolve_parent(path: &Utf8Path) -> Utf8PathBuf {
    match (path.parent(), path.file_name()) {
        (Some(parent), Some(name)) => {
            parent.canonicalize_utf8().unwrap_or_else(|_| resolve_parent(parent)).join(name)
        }
        _ => path.canonicalize_utf8().unwrap_or_else(|_| path.to_owned()),
    }
}
