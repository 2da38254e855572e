//! File snapshots: the digest of a path's content, with a stat that avoids hashing it again.

use std::fs::File;
use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::time::Duration;

use camino::Utf8Path;
use rustix::fs::{AtFlags, Dir, FileType, Mode, OFlags, Stat};
use rustix::io::Errno;
use rustix::time::{ClockId, clock_gettime};
use serde::{Deserialize, Serialize};

use crate::{Digest, Hasher};

const SECOND: i64 = 1_000_000_000;

/// Nanoseconds since the Unix epoch.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct Timestamp(#[serde(with = "postcard::fixint::le")] i64);

impl Timestamp {
    /// The time of the coarse clock that sets file timestamps, which lags by up to a tick. No later
    /// write gets an earlier timestamp.
    pub fn now() -> Timestamp {
        Timestamp::read(ClockId::RealtimeCoarse)
    }

    /// The time of the precise clock. No earlier write has a later timestamp.
    pub fn now_precise() -> Timestamp {
        Timestamp::read(ClockId::Realtime)
    }

    /// Waits until [`Timestamp::now`] is past `self`, so that timestamps distinguish earlier writes
    /// from later ones.
    pub fn wait_until_elapsed(self) {
        // Bounded, since the clock can be set back.
        for _ in (0..100).take_while(|_| Timestamp::now() <= self) {
            std::thread::sleep(Duration::from_micros(200));
        }
    }

    fn read(clock: ClockId) -> Timestamp {
        let time = clock_gettime(clock);
        Timestamp::new(time.tv_sec, time.tv_nsec)
    }

    fn new(seconds: i64, nanoseconds: i64) -> Timestamp {
        Timestamp(seconds.wrapping_mul(SECOND).wrapping_add(nanoseconds))
    }
}

/// The result of `stat`. It is compared only for equality, since an older time is also a change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct FileStat {
    modified: Timestamp,
    /// The ctime, which no program can set.
    changed: Timestamp,
    size: u64,
    inode: u64,
    mode: u32,
}

impl FileStat {
    #[allow(clippy::unnecessary_cast, reason = "the types differ between architectures")]
    fn new(stat: &Stat) -> FileStat {
        FileStat {
            modified: Timestamp::new(stat.st_mtime as i64, stat.st_mtime_nsec as i64),
            changed: Timestamp::new(stat.st_ctime as i64, stat.st_ctime_nsec as i64),
            size: stat.st_size as u64,
            inode: stat.st_ino as u64,
            mode: stat.st_mode as u32,
        }
    }

    /// Whether it is a regular file.
    pub fn is_file(&self) -> bool {
        FileType::from_raw_mode(self.mode as _).is_file()
    }

    /// Whether it is a directory.
    pub fn is_directory(&self) -> bool {
        FileType::from_raw_mode(self.mode as _).is_dir()
    }

    /// Whether it is a symbolic link, which only [`DirHandle::stat_entry`] can report.
    pub fn is_symlink(&self) -> bool {
        FileType::from_raw_mode(self.mode as _).is_symlink()
    }

    pub(crate) fn get_file_type_bits(&self) -> u32 {
        self.mode & libc::S_IFMT
    }

    pub(crate) fn hash_metadata(&self) -> Digest {
        Hasher::default()
            .add_field(self.modified.0.to_le_bytes())
            .add_number(self.mode.into())
            .finish()
    }

    /// The modification time.
    pub fn modified(&self) -> Timestamp {
        self.modified
    }

    /// The size in bytes.
    pub fn size(&self) -> u64 {
        self.size
    }

    /// Whether its owner may run it.
    pub fn is_executable(&self) -> bool {
        self.mode & 0o100 != 0
    }

    /// Whether the last change may have happened at or after `timestamp`. If not, any change after
    /// `timestamp` results in a different stat.
    pub fn may_have_changed_since(&self, timestamp: Timestamp) -> bool {
        // Some file systems round down to 10 ms, or to two seconds.
        let rounding = match self.changed.0 {
            time if time % SECOND == 0 => 2 * SECOND,
            time if time % (SECOND / 100) == 0 => SECOND / 100,
            _ => 0,
        };
        // A time far in the future results from a different clock setting.
        self.changed.0.saturating_add(rounding) >= timestamp.0
            && self.changed.0 < Timestamp::now_precise().0 + 2 * SECOND
    }
}

/// The content of a path, after following symbolic links.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Content {
    /// The path does not exist, or permission to open it is denied.
    Absent,
    /// A regular file.
    File {
        /// The digest of its bytes.
        digest: Digest,
        /// Its owner may run it.
        executable: bool,
    },
    /// The digest of the names in a directory.
    Directory(Digest),
    /// A device, pipe or socket, which is never read.
    Special,
    /// The digest of an input that is not the content of a path.
    Value(Digest),
}

/// The content of a path, and the stat that validates it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FileSnapshot {
    /// The content at the time of the snapshot.
    pub content: Content,
    /// `None` if the path is absent, or was modified within the file system's timestamp resolution.
    pub stat: Option<FileStat>,
}

/// An open directory, against which relative paths are resolved.
#[derive(Debug)]
pub struct DirHandle(OwnedFd);

impl DirHandle {
    /// Opens `directory`.
    pub fn open_directory(directory: &Utf8Path) -> io::Result<DirHandle> {
        DirHandle::open_relative(rustix::fs::CWD, directory.as_str())
    }

    /// Opens `directory`, relative to this one.
    pub fn open_subdirectory(&self, directory: &str) -> io::Result<DirHandle> {
        DirHandle::open_relative(&self.0, directory)
    }

    fn open_relative(base: impl AsFd, directory: &str) -> io::Result<DirHandle> {
        let flags = OFlags::PATH | OFlags::DIRECTORY | OFlags::CLOEXEC;
        Ok(DirHandle(rustix::fs::openat(base, directory, flags, Mode::empty())?))
    }

    /// `None` if `path` is absent or inaccessible.
    pub fn stat_path(&self, path: &str) -> Option<FileStat> {
        rustix::fs::statat(&self.0, path, AtFlags::empty()).ok().as_ref().map(FileStat::new)
    }

    /// Like [`DirHandle::stat_path`], without following a final symbolic link.
    pub fn stat_entry(&self, path: &str) -> Option<FileStat> {
        rustix::fs::statat(&self.0, path, AtFlags::SYMLINK_NOFOLLOW)
            .ok()
            .as_ref()
            .map(FileStat::new)
    }

    /// Whether `path` has no directory entry, not even a dangling symbolic link.
    pub fn is_entry_absent(&self, path: &str) -> bool {
        rustix::fs::statat(&self.0, path, AtFlags::SYMLINK_NOFOLLOW).err() == Some(Errno::NOENT)
    }

    /// The target of the symbolic link at `path`, if it is one.
    pub fn read_link(&self, path: &str) -> Option<String> {
        rustix::fs::readlinkat(&self.0, path, Vec::new()).ok()?.into_string().ok()
    }

    /// Opens `path` for reading.
    pub fn open(&self, path: &str) -> io::Result<File> {
        let flags = OFlags::RDONLY | OFlags::CLOEXEC | OFlags::NONBLOCK;
        Ok(rustix::fs::openat(&self.0, path, flags, Mode::empty())?.into())
    }

    /// The bytes of the file at `path`.
    pub fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        io::Read::read_to_end(&mut self.open(path)?, &mut bytes)?;
        Ok(bytes)
    }

    /// The sorted entry names of the directory `path`, without version control directories.
    pub fn list_directory(&self, path: &str) -> io::Result<Vec<String>> {
        Ok(self.list_entries(path)?.into_iter().map(|(name, _)| name).collect())
    }

    fn list_entries(&self, path: &str) -> io::Result<Vec<(String, FileType)>> {
        let mut entries = Vec::new();
        for entry in Dir::new(self.open(path)?)? {
            let entry = entry?;
            let name = entry.file_name().to_string_lossy().into_owned();
            if !matches!(name.as_str(), "." | ".." | ".git" | ".hg" | ".svn" | ".jj") {
                entries.push((name, entry.file_type()));
            }
        }
        entries.sort_unstable_by(|left, right| left.0.cmp(&right.0));
        Ok(entries)
    }

    /// A listing reports the type of each entry too, and `find` relies on that.
    fn hash_directory(&self, path: &str) -> io::Result<Digest> {
        let mut hasher = Hasher::default();
        for (name, file_type) in self.list_entries(path)? {
            hasher.add_field(name).add_number(file_type.as_raw_mode().into());
        }
        Ok(hasher.finish())
    }

    /// Snapshots `path`. Its content is not read if its stat equals that of `previous`.
    pub fn snapshot_file(
        &self,
        path: &str,
        previous: Option<&FileSnapshot>,
    ) -> io::Result<FileSnapshot> {
        self.snapshot_file_with_stat(self.stat_path(path), path, previous)
    }

    /// [`DirHandle::snapshot_file`], with the current `stat` of `path`.
    pub fn snapshot_file_with_stat(
        &self,
        stat: Option<FileStat>,
        path: &str,
        previous: Option<&FileSnapshot>,
    ) -> io::Result<FileSnapshot> {
        let absent_snapshot = FileSnapshot { content: Content::Absent, stat: None };
        let Some(stat) = stat else { return Ok(absent_snapshot) };
        if let Some(previous) = previous.filter(|previous| previous.stat == Some(stat)) {
            return Ok(*previous);
        }
        let now = Timestamp::now();
        let content = if stat.is_file() {
            let executable = stat.is_executable();
            let digest = self.open(path).and_then(Digest::from_reader);
            digest.map(|digest| Content::File { digest, executable })
        } else if stat.is_directory() {
            self.hash_directory(path).map(Content::Directory)
        } else {
            Ok(Content::Special)
        };
        match content {
            Ok(content) => {
                let stat = Some(stat).filter(|stat| !stat.may_have_changed_since(now));
                Ok(FileSnapshot { content, stat })
            }
            Err(error) => match error.kind() {
                io::ErrorKind::NotFound | io::ErrorKind::PermissionDenied => Ok(absent_snapshot),
                _ => Err(error),
            },
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn create_stat(changed: i64) -> FileStat {
        FileStat { modified: Timestamp(0), changed: Timestamp(changed), size: 0, inode: 0, mode: 0 }
    }

    #[test]
    fn stat_from_the_same_tick_is_not_reused() {
        let tick = 1000 * SECOND + 7;
        assert!(create_stat(tick).may_have_changed_since(Timestamp(tick)));
        assert!(!create_stat(tick).may_have_changed_since(Timestamp(tick + 1)));
    }

    #[test]
    fn whole_second_timestamps_are_untrusted_for_two_seconds() {
        let stat = create_stat(1000 * SECOND);
        assert!(stat.may_have_changed_since(Timestamp(1001 * SECOND + 5)));
        assert!(!stat.may_have_changed_since(Timestamp(1002 * SECOND + 5)));
    }

    #[test]
    fn future_timestamp_is_not_a_permanent_change() {
        let stat = create_stat(Timestamp::now().0 + 3600 * SECOND + 1);
        assert!(!stat.may_have_changed_since(Timestamp::now()));
    }

    #[test]
    fn rewrite_with_same_size_and_mtime_is_detected() {
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join("a.h");
        let dir_handle =
            DirHandle::open_directory(Utf8Path::from_path(directory.path()).unwrap()).unwrap();
        let mut previous: Option<FileSnapshot> = None;
        for round in 0..200 {
            std::fs::write(&path, format!("{round:03}")).unwrap();
            File::open(&path).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
            if round % 50 == 0 {
                Timestamp::now_precise().wait_until_elapsed();
            }
            let snapshot = dir_handle.snapshot_file("a.h", previous.as_ref()).unwrap();
            assert_ne!(Some(snapshot.content), previous.map(|previous| previous.content));
            previous = Some(snapshot);
        }
    }
}
