//! The file system reads that determine freshness, as a trait that tests can fake.

use std::io;

use gantry_base::{DirHandle, FileSnapshot, FileStat, InputKind};

/// Relative paths are resolved against the project root.
pub trait FileSystem: Send + Sync {
    /// Reads the input of `kind` at `path`. `previous` is reused if the file's stat is unchanged.
    fn snapshot_input(
        &self,
        kind: InputKind,
        path: &str,
        previous: Option<&FileSnapshot>,
    ) -> io::Result<FileSnapshot>;

    /// Follows symbolic links.
    fn get_stat(&self, path: &str) -> Option<FileStat>;

    /// Does not follow a final symbolic link.
    fn get_entry_stat(&self, path: &str) -> Option<FileStat>;

    /// Returns the sorted entry names.
    fn list_directory(&self, path: &str) -> io::Result<Vec<String>>;

    fn read_link(&self, path: &str) -> Option<String>;

    /// `search_path` has the format of `PATH`.
    fn find_program(&self, name: &str, search_path: &str) -> Option<String>;
}

impl FileSystem for DirHandle {
    fn snapshot_input(
        &self,
        kind: InputKind,
        path: &str,
        previous: Option<&FileSnapshot>,
    ) -> io::Result<FileSnapshot> {
        DirHandle::snapshot_input(self, kind, path, previous)
    }

    fn get_stat(&self, path: &str) -> Option<FileStat> {
        DirHandle::stat_path(self, path)
    }

    fn get_entry_stat(&self, path: &str) -> Option<FileStat> {
        DirHandle::stat_entry(self, path)
    }

    fn list_directory(&self, path: &str) -> io::Result<Vec<String>> {
        DirHandle::list_directory(self, path)
    }

    fn read_link(&self, path: &str) -> Option<String> {
        DirHandle::read_link(self, path)
    }

    fn find_program(&self, name: &str, search_path: &str) -> Option<String> {
        gantry_base::find_program(self, name, search_path)
    }
}
