//! Package files are written in the build directory, and moved to the output directory together.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};

use camino::{Utf8Path, Utf8PathBuf};
use gantry_base::fs::{STATE_DIR, can_write_in, remove_path};
use gantry_diagnostics::diagnostic::{Diagnostic, Error, IoContext, Result};
use gantry_engine::exec::Interrupt;

use crate::TempDirectory;

/// A file whose writes fail after a signal, so that a large archive stops immediately.
pub struct InterruptibleFile {
    file: File,
    interrupt: Interrupt,
}

impl InterruptibleFile {
    pub fn create(path: &Utf8Path, interrupt: &Interrupt) -> io::Result<InterruptibleFile> {
        Ok(InterruptibleFile { file: File::create(path)?, interrupt: interrupt.clone() })
    }
}

impl Write for InterruptibleFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.interrupt.is_raised() {
            // Callers retry `ErrorKind::Interrupted`.
            return Err(io::Error::other("interrupted by a signal"));
        }
        self.file.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

pub fn check_output_directory(directory: &Utf8Path) -> Result<()> {
    if can_write_in(directory) {
        return Ok(());
    }
    let error = Diagnostic::error(format!("cannot write in the output directory `{directory}`"));
    Err(error.hint("specify another path with `-o`").into())
}

/// Also deletes the staging files of a killed run. The caller must have locked `build_dir`.
pub fn create_staging_directory(build_dir: &Utf8Path) -> Result<TempDirectory> {
    let parent = build_dir.join(STATE_DIR).join("package-staging");
    remove_path(&parent).io_context("remove", &parent)?;
    TempDirectory::create_in(&parent)
}

/// Moves the files `names` from `staging_directory` to `output_directory`, and returns their paths.
pub fn publish_files(
    names: &[String],
    staging_directory: &Utf8Path,
    output_directory: &Utf8Path,
    interrupt: &Interrupt,
) -> Result<Vec<Utf8PathBuf>> {
    let paths: Vec<_> = names.iter().map(|name| output_directory.join(name)).collect();
    if let Some(path) = paths.iter().find(|path| path.is_dir() && !path.is_symlink()) {
        return Err(Error::failed(format!("cannot write `{path}`: it is a directory")));
    }
    let new_directories: Vec<_> =
        output_directory.ancestors().take_while(|directory| !directory.exists()).collect();
    let result = move_files(names, staging_directory, output_directory, interrupt);
    if result.is_err() {
        _ = new_directories.into_iter().try_for_each(fs::remove_dir);
    }
    result.map(|()| paths)
}

fn move_files(
    names: &[String],
    staging_directory: &Utf8Path,
    output_directory: &Utf8Path,
    interrupt: &Interrupt,
) -> Result<()> {
    // A copy to another file system is slow and can fail, so all files are copied before any
    // rename.
    let transfer_dir = TempDirectory::create_in(output_directory)?;
    for name in names {
        let (source, destination) = (staging_directory.join(name), transfer_dir.path.join(name));
        let copy_file = || {
            let mut copy = InterruptibleFile::create(&destination, interrupt)?;
            io::copy(&mut io::BufReader::with_capacity(1 << 20, File::open(&source)?), &mut copy)
        };
        match fs::rename(&source, &destination) {
            Err(error) if error.kind() == ErrorKind::CrossesDevices => copy_file().map(drop),
            result => result,
        }
        .io_context("write", output_directory.join(name))?;
    }
    if interrupt.is_raised() {
        return Err(Error::Interrupted);
    }
    names.iter().try_for_each(|name| {
        let path = output_directory.join(name);
        fs::rename(transfer_dir.path.join(name), &path).io_context("write", &path)
    })
}
