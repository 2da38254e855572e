//! Lists, hashes and copies directory trees.

use std::collections::BTreeMap;
use std::fs::{self, Metadata};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use camino::{Utf8Path, Utf8PathBuf};
use gantry_base::fs::OUTPUT_MARKERS;
use gantry_base::{Digest, Hasher};
use gantry_diagnostics::diagnostic::{Diagnostic, IoContext, Result};

/// Every file and link below `root`, sorted and relative to it, except `.git` and build directories.
///
/// `walkdir` cannot prune a directory by its entries, so it would need a `stat` for each marker.
pub fn list_files(root: &Utf8Path) -> Result<Vec<(PathBuf, Metadata)>> {
    let mut files = Vec::new();
    let mut directories = vec![PathBuf::new()];
    while let Some(directory) = directories.pop() {
        let path = root.as_std_path().join(&directory);
        let entries: Vec<_> =
            path.read_dir().and_then(Iterator::collect).io_context("read", path.display())?;
        let is_marker =
            |entry: &fs::DirEntry| OUTPUT_MARKERS.iter().any(|name| entry.file_name() == *name);
        if directory != Path::new("") && entries.iter().any(is_marker) {
            continue;
        }
        for entry in entries.iter().filter(|entry| entry.file_name() != ".git") {
            let name = directory.join(entry.file_name());
            let metadata = entry.metadata().io_context("read", entry.path().display())?;
            if metadata.is_dir() {
                directories.push(name);
            } else if metadata.is_file() || metadata.is_symlink() {
                files.push((name, metadata));
            }
        }
    }
    files.sort_unstable_by(|(left, _), (right, _)| left.cmp(right));
    Ok(files)
}

/// As [`list_files`], for a caller that uses every file, so a name that is not UTF-8 is an error.
pub fn list_utf8_files(root: &Utf8Path) -> Result<Vec<(Utf8PathBuf, Metadata)>> {
    let convert_name = |(name, metadata)| match Utf8PathBuf::from_path_buf(name) {
        Ok(name) => Ok((name, metadata)),
        Err(name) => {
            let message = format!("the path `{root}/{}` is not UTF-8", name.display());
            Err(Diagnostic::error(message).hint("rename it").into())
        }
    };
    list_files(root)?.into_iter().map(convert_name).collect()
}

/// Hashes the names, sizes and modification times of the files in `directory`. Times have
/// one-second resolution, so the digest is stable across a CI cache restore.
pub fn hash_metadata(directory: &Utf8Path) -> Result<Digest> {
    let mut hasher = Hasher::new("tree stamp");
    for (name, metadata) in list_files(directory)?.iter().filter(|(_, metadata)| metadata.is_file())
    {
        hasher
            .add_field(name.as_os_str().as_bytes())
            .add_number(metadata.len())
            .add_number(metadata.mtime().cast_unsigned());
    }
    Ok(hasher.finish())
}

/// Sets old modification times, so that a write within the same second changes [`hash_metadata`].
pub fn backdate_files(directory: &Utf8Path) -> Result<()> {
    let old_time = std::time::UNIX_EPOCH + std::time::Duration::from_secs(1_000_000_000);
    list_files(directory)?.iter().filter(|(_, metadata)| metadata.is_file()).try_for_each(
        |(name, _)| {
            let path = directory.as_std_path().join(name);
            fs::File::open(&path)
                .and_then(|file| file.set_modified(old_time))
                .io_context("write", path.display())
        },
    )
}

/// The digest of each file below `path`, or of `path` itself, named `""`, if it is not a directory.
pub fn hash_files(path: &Utf8Path) -> Result<BTreeMap<Utf8PathBuf, Digest>> {
    let metadata = path.symlink_metadata().io_context("read", path)?;
    if !metadata.is_dir() {
        return Ok([(Utf8PathBuf::new(), hash_file(path.as_ref(), &metadata)?)].into());
    }
    list_utf8_files(path)?
        .into_iter()
        .map(|(name, metadata)| Ok((name.clone(), hash_file(path.join(name).as_ref(), &metadata)?)))
        .collect()
}

/// Covers the content or the link's target, and whether the file is executable.
fn hash_file(path: &Path, metadata: &Metadata) -> Result<Digest> {
    let mut hasher = Hasher::new("file");
    if metadata.is_symlink() {
        let target = path.read_link().io_context("read", path.display())?;
        hasher.add_number(2).add_field(target.as_os_str().as_bytes());
    } else {
        let content = fs::File::open(path).and_then(Digest::from_reader);
        let content = content.io_context("read", path.display())?;
        hasher.add_number(u64::from(metadata.mode() & 0o100 != 0)).add_digest(&content);
    }
    Ok(hasher.finish())
}

/// Hashes the names and content of the files in `directory` whose relative path `is_included` accepts.
pub fn compute_checksum(
    directory: &Utf8Path,
    is_included: impl Fn(&Path) -> bool,
) -> Result<Digest> {
    let mut hasher = Hasher::new("tree checksum");
    if !directory.is_dir() {
        let error = Diagnostic::error(format!("`{directory}` is not a directory"));
        return Err(error.hint("a `path` source is a directory; use `archive` for a file").into());
    }
    for (name, metadata) in list_files(directory)?.into_iter().filter(|(name, _)| is_included(name))
    {
        let digest = hash_file(&directory.as_std_path().join(&name), &metadata)?;
        hasher.add_field(name.as_os_str().as_bytes()).add_digest(&digest);
    }
    Ok(hasher.finish())
}

/// Creates a writable copy. `is_reversed` reverses the creation order, which changes the listing
/// order on some file systems.
pub fn copy_tree(source: &Utf8Path, destination: &Utf8Path, is_reversed: bool) -> Result<()> {
    let mut files = list_files(source)?;
    if is_reversed {
        files.reverse();
    }
    fs::create_dir_all(destination).io_context("create", destination)?;
    for (name, metadata) in files {
        let (original, copy) =
            (source.as_std_path().join(&name), destination.as_std_path().join(&name));
        let result =
            fs::create_dir_all(copy.parent().unwrap_or(destination.as_ref())).and_then(|()| {
                if metadata.is_symlink() {
                    return std::os::unix::fs::symlink(original.read_link()?, &copy);
                }
                fs::copy(&original, &copy)?;
                fs::set_permissions(
                    &copy,
                    PermissionsExt::from_mode(metadata.mode() & 0o777 | 0o200),
                )
            });
        result.io_context("copy", original.display())?;
    }
    Ok(())
}
