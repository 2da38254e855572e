//! An in-memory file system of regular files.

use std::collections::BTreeMap;
use std::io;
use std::sync::{Arc, Mutex};

use gantry_base::{Content, Digest, FileSnapshot, FileStat, InputKind, Timestamp, lock};

use crate::exec::file_system::FileSystem;

/// Clones share their files.
#[derive(Clone, Default)]
pub struct FakeFileSystem(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    files: BTreeMap<String, (String, FileStat)>,
    write_count: u64,
}

impl FakeFileSystem {
    /// Writes a file with a timestamp that precedes every build.
    pub fn write_file(&self, path: &str, text: &str) {
        self.write_file_at(path, text, Timestamp::default());
    }

    /// Writes a file with the current time as its timestamp, as during a build.
    pub fn write_file_now(&self, path: &str, text: &str) {
        self.write_file_at(path, text, Timestamp::now_precise());
    }

    fn write_file_at(&self, path: &str, text: &str, timestamp: Timestamp) {
        let mut state = lock(&self.0);
        state.write_count += 1;
        // A stat has no public constructor. A new inode number makes each write's stat unique.
        let (size, inode, mode) = (text.len() as u64, state.write_count, 0o100_644_u32);
        let fields = postcard::to_stdvec(&(timestamp, timestamp, size, inode, mode)).unwrap();
        let stat: FileStat = postcard::from_bytes(&fields).unwrap();
        assert!(stat.is_file() && stat.size() == size, "unexpected field order: {stat:?}");
        state.files.insert(path.to_owned(), (text.to_owned(), stat));
    }

    pub fn remove_file(&self, path: &str) {
        lock(&self.0).files.remove(path).unwrap();
    }

    pub fn read_file(&self, path: &str) -> Option<String> {
        lock(&self.0).files.get(path).map(|(text, _)| text.clone())
    }
}

impl FileSystem for FakeFileSystem {
    fn snapshot_input(
        &self,
        kind: InputKind,
        path: &str,
        _previous: Option<&FileSnapshot>,
    ) -> io::Result<FileSnapshot> {
        assert_eq!(kind, InputKind::Content);
        Ok(match lock(&self.0).files.get(path) {
            Some((text, stat)) => FileSnapshot {
                content: Content::File { digest: Digest::from_bytes(text), executable: false },
                stat: Some(*stat),
            },
            None => FileSnapshot { content: Content::Absent, stat: None },
        })
    }

    fn get_stat(&self, path: &str) -> Option<FileStat> {
        lock(&self.0).files.get(path).map(|(_, stat)| *stat)
    }

    fn get_entry_stat(&self, path: &str) -> Option<FileStat> {
        self.get_stat(path)
    }

    fn list_directory(&self, _path: &str) -> io::Result<Vec<String>> {
        Err(io::ErrorKind::NotADirectory.into())
    }

    fn read_link(&self, _path: &str) -> Option<String> {
        None
    }

    fn find_program(&self, _name: &str, _search_path: &str) -> Option<String> {
        None
    }
}
