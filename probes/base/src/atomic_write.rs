//! Atomic file replacement: a reader gets either the old content or the new.

use std::io::Write;
use std::os::unix::fs::PermissionsExt;

use camino::Utf8Path;

use crate::error::{IoContext, Result};

/// Replaces `path` atomically, unless it already has `content`. Returns whether it was written.
pub fn write_if_changed(path: &Utf8Path, content: &[u8]) -> Result<bool> {
    write_atomic_in(get_parent_directory(path), path, content)
}

/// Like [`write_if_changed`], with the temporary file in `temp_dir`, so that a killed process
/// leaves none next to `path`.
pub fn write_atomic_in(temp_dir: &Utf8Path, path: &Utf8Path, content: &[u8]) -> Result<bool> {
    if std::fs::read(path).is_ok_and(|old_content| old_content == content) {
        return Ok(false);
    }
    std::fs::create_dir_all(temp_dir)
        .and_then(|()| write_and_rename(temp_dir, path, content))
        .io_context("write", path)?;
    Ok(true)
}

pub fn replace_file(path: &Utf8Path, content: &[u8]) -> std::io::Result<()> {
    write_and_rename(get_parent_directory(path), path, content)
}

fn get_parent_directory(path: &Utf8Path) -> &Utf8Path {
    path.parent().filter(|dir| *dir != "").unwrap_or(".".into())
}

fn write_and_rename(temp_dir: &Utf8Path, path: &Utf8Path, content: &[u8]) -> std::io::Result<()> {
    std::fs::create_dir_all(get_parent_directory(path))?;
    write_atomic_with(temp_dir, path, |mut file| file.write_all(content))
}

/// Calls `write` on a new file in `temp_directory` and renames that file to `path`. Missing
/// directories are created.
pub fn write_atomic_with<T>(
    temp_directory: &Utf8Path,
    path: &Utf8Path,
    write: impl FnOnce(&std::fs::File) -> std::io::Result<T>,
) -> std::io::Result<T> {
    let mut builder = tempfile::Builder::new();
    // The umask applies, so a group can share a cache.
    builder.permissions(std::fs::Permissions::from_mode(0o666));
    // Only the error's kind is kept, because its message contains the random file name.
    let temp_file =
        with_parent_directory(&temp_directory.join("new"), || builder.tempfile_in(temp_directory))
            .map_err(|error| error.kind())?;
    let result = write(temp_file.as_file())?;
    let mut temp_path = temp_file.into_temp_path();
    with_parent_directory(path, || std::fs::rename(&temp_path, path))?;
    temp_path.disable_cleanup(true);
    Ok(result)
}

/// Calls `create`. If the parent directory of `path` is missing, creates it and retries.
pub fn with_parent_directory<T>(
    path: &Utf8Path,
    create: impl Fn() -> std::io::Result<T>,
) -> std::io::Result<T> {
    match (create(), path.parent()) {
        (Err(error), Some(parent)) if error.kind() == std::io::ErrorKind::NotFound => {
            std::fs::create_dir_all(parent)?;
            create()
        }
        (result, _) => result,
    }
}
