//! Unpacks a tar archive, and rejects entries that escape the destination directory.

use std::fs;
use std::io::{self, Read};
use std::os::fd::OwnedFd;
use std::path::{Component, Path};

use camino::{Utf8Path, Utf8PathBuf};
use gantry_base::normalize_path;
use gantry_base::process::{Process, ProcessRunner};
use gantry_config::environment::Environment;
use gantry_diagnostics::diagnostic::{Diagnostic, Error, IoContext, Result};
use tar::EntryType;

use super::tree;

const MAX_TOTAL_SIZE: u64 = 16 << 30;
const MAX_ENTRY_COUNT: usize = 2_000_000;

/// Decompressors by magic number, since a URL may have no file extension.
const DECOMPRESSORS: [(&[u8], &str); 4] =
    [(b"\x1f\x8b", "gzip"), (b"\xfd7zXZ", "xz"), (b"BZh", "bzip2"), (b"\x28\xb5\x2f\xfd", "zstd")];

pub fn unpack_archive(
    archive: &Utf8Path,
    destination: &Utf8Path,
    environment: &Environment,
) -> Result<()> {
    fs::create_dir_all(destination).io_context("create", destination)?;
    let open_archive = || fs::File::open(archive).io_context("read", archive);
    let mut header = Vec::new();
    open_archive()?.take(8).read_to_end(&mut header).io_context("read", archive)?;
    let Some((_, program)) = DECOMPRESSORS.iter().find(|(magic, _)| header.starts_with(magic))
    else {
        return unpack_tar(open_archive()?, destination);
    };
    let (reader, writer) = io::pipe().io_context("run", program)?;
    let process = Process {
        stdin: Some(open_archive()?),
        stdout: Some(OwnedFd::from(writer).into()),
        ..Process::new(environment.create_command(&[program, "-dcq"], destination))
    };
    let (output, unpack_result) = std::thread::scope(|scope| {
        let decompressor = scope.spawn(|| ProcessRunner::shared().run(process));
        let unpack_result = unpack_tar(reader, destination);
        (gantry_base::parallel::unwrap_joined(decompressor.join()), unpack_result)
    });
    let output = output.io_context("run", program)?;
    unpack_result?;
    if output.is_success() {
        Ok(())
    } else {
        Err(create_unpack_error(io::Error::other(format!("`{program}` failed"))))
    }
}

fn create_unpack_error(error: io::Error) -> Error {
    let cause =
        std::error::Error::source(&error).map_or(String::new(), |cause| format!(": {cause}"));
    Diagnostic::error(format!(
        "cannot unpack the archive: {}",
        format!("{error}{cause}").escape_debug()
    ))
    .hint("Gantry reads tar archives: plain, gzip, xz, bzip2 or zstd")
    .into()
}

fn create_path_escape_error(path: impl AsRef<Path>) -> Error {
    Diagnostic::error(format!(
        "the archive's entry {:?} escapes the destination directory",
        path.as_ref()
    ))
    .into()
}

fn unpack_tar(stream: impl Read, destination: &Utf8Path) -> Result<()> {
    let mut archive = tar::Archive::new(io::BufReader::with_capacity(1 << 16, stream));
    let mut size = 0u64;
    for (index, entry) in archive.entries().map_err(create_unpack_error)?.enumerate() {
        let mut entry = entry.map_err(create_unpack_error)?;
        size = size.saturating_add(entry.size());
        if size > MAX_TOTAL_SIZE || index > MAX_ENTRY_COUNT {
            let message = format!(
                "the archive contains more than {} GiB or {MAX_ENTRY_COUNT} files",
                MAX_TOTAL_SIZE >> 30
            );
            return Err(Diagnostic::error(message).into());
        }
        let path = entry.path().map_err(create_unpack_error)?.into_owned();
        let entry_type = entry.header().entry_type();
        let hard_link_target = entry
            .link_name()
            .map_err(create_unpack_error)?
            .filter(|_| entry_type == EntryType::Link);
        let is_contained = |path: &Path| {
            path.components()
                .all(|component| matches!(component, Component::Normal(_) | Component::CurDir))
        };
        if !is_contained(&path) || !hard_link_target.as_deref().is_none_or(is_contained) {
            return Err(create_path_escape_error(path));
        }
        // Directories are created on demand, so that none is read-only.
        if !matches!(entry_type, EntryType::Directory | EntryType::XGlobalHeader) {
            // `unpack_in` also rejects a write through a link that escapes `destination`.
            entry.unpack_in(destination).map_err(create_unpack_error)?;
        }
    }
    // Read the stream to its end, or the decompressor is killed by `SIGPIPE`.
    io::copy(&mut archive.into_inner().take(MAX_TOTAL_SIZE), &mut io::sink())
        .map(drop)
        .map_err(create_unpack_error)
}

/// Returns the top-level directory of a release archive, if it is the only entry in `directory`.
pub fn find_single_directory(directory: &Utf8Path) -> Result<Option<Utf8PathBuf>> {
    let entries: Vec<_> =
        directory.read_dir().and_then(Iterator::collect).io_context("read", directory)?;
    Ok(match entries.as_slice() {
        [entry] if entry.file_type().is_ok_and(|entry_type| entry_type.is_dir()) => {
            entry.path().try_into().ok()
        }
        _ => None,
    })
}

/// Rejects symbolic links that resolve outside `directory`. Dangling links inside it are allowed.
pub fn check_links(directory: &Utf8Path) -> Result<()> {
    let real_directory = directory.canonicalize_utf8().io_context("read", directory)?;
    for (name, _) in
        tree::list_files(directory)?.into_iter().filter(|(_, metadata)| metadata.is_symlink())
    {
        let path = real_directory.as_std_path().join(&name);
        let target = path.with_file_name(path.read_link().io_context("read", path.display())?);
        let lexical_target = normalize_path(Utf8Path::new(&target.to_string_lossy()));
        if !path.canonicalize().unwrap_or(lexical_target.into()).starts_with(&real_directory) {
            return Err(create_path_escape_error(name));
        }
    }
    Ok(())
}
