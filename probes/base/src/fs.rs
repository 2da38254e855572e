//! File system helpers, and the file names that identify a build directory.

use std::collections::BTreeSet;
use std::fs;
use std::io::{self, ErrorKind};

use camino::{Utf8Path, Utf8PathBuf};

/// The subdirectory of a build directory for Gantry's state files.
pub const STATE_DIR: &str = ".gantry";
/// A directory that contains one of these is build output, and never part of the sources.
pub const OUTPUT_MARKERS: [&str; 2] = [STATE_DIR, "CACHEDIR.TAG"];

pub const IGNORE_FILE: &str = ".gitignore";
/// The first line of each `.gitignore` that Gantry writes in its output directories.
pub const IGNORE_FILE_HEADING: &str = "# Written by Gantry, for its own outputs.\n";

/// Whether `error` only means that the path does not exist.
pub fn is_not_found(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
}

/// Whether `path` exists. A dangling symbolic link counts, so that reading it is an error and it is
/// not skipped.
pub fn is_present(path: &Utf8Path) -> bool {
    !path.symlink_metadata().is_err_and(|error| is_not_found(&error))
}

/// Whether `dir` is writable, or can be created.
pub fn can_write_in(dir: &Utf8Path) -> bool {
    let nearest_ancestor = dir.ancestors().find(|ancestor| ancestor.exists());
    nearest_ancestor.is_some_and(|dir| {
        dir.is_dir() && rustix::fs::access(dir.as_std_path(), rustix::fs::Access::WRITE_OK).is_ok()
    })
}

/// Removes the file, symbolic link or directory tree at `path`, if it exists.
pub fn remove_path(path: &Utf8Path) -> io::Result<()> {
    match fs::remove_file(path) {
        Err(error) if is_not_found(&error) => Ok(()),
        Err(error) if error.kind() == ErrorKind::IsADirectory => fs::remove_dir_all(path),
        other => other,
    }
}

/// Creates `directory` if necessary, and holds an exclusive lock on it until the handle is closed.
pub fn lock_directory(directory: &Utf8Path) -> io::Result<fs::File> {
    fs::create_dir_all(directory)?;
    let handle = fs::File::open(directory)?;
    handle.lock()?;
    Ok(handle)
}

/// The paths that may be build directories of the project `root`: the entries of `root`, of its
/// `build` directory and of its parent.
pub fn list_build_directories(root: &Utf8Path) -> BTreeSet<Utf8PathBuf> {
    let parents = [root, &root.join("build"), root.parent().unwrap_or(root)];
    let entries = parents.into_iter().flat_map(Utf8Path::read_dir_utf8).flatten().flatten();
    let directories = entries.filter(|entry| entry.file_type().is_ok_and(|kind| !kind.is_file()));
    directories.map(|entry| entry.into_path()).collect()
}
