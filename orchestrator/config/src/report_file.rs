//! Report files at a user-specified path. A report overwrites only an earlier report of the same
//! kind.

use std::fs::File;
use std::io::{Read, Write};

use camino::Utf8Path;
use gantry_base::write_if_changed;
use gantry_diagnostics::diagnostic::{Diagnostic, IoContext, Result};

pub struct ReportKind {
    /// The command-line option that specifies the path.
    option: &'static str,
    /// The text with which every report of this kind starts.
    pub signature: &'static str,
}

pub const JUNIT: ReportKind = ReportKind {
    option: "--junit",
    signature: "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n  <testsuite name=\"",
};
pub const TRACE: ReportKind = ReportKind { option: "--trace", signature: "{\"traceEvents\":[\n" };

impl ReportKind {
    /// Whether the file at `path` is a report of this kind.
    pub fn matches_file(&self, path: &Utf8Path) -> bool {
        has_prefix(path, self.signature)
    }

    /// Rejects a `path` that contains anything other than a report of this kind.
    pub fn check_destination(&self, path: &Utf8Path) -> Result<()> {
        let Ok(metadata) = path.metadata() else { return Ok(()) };
        let has_content = metadata.is_dir() || metadata.len() > 0;
        if !has_content || is_stream(path) || self.matches_file(path) {
            return Ok(());
        }
        let message = format!("`{}` would overwrite `{path}`", self.option);
        Err(Diagnostic::error(message)
            .note("it is not a report that Gantry wrote")
            .hint("specify another file, or remove this one")
            .into())
    }

    pub fn write_report(&self, path: &Utf8Path, content: &str) -> Result<()> {
        self.check_destination(path)?;
        if is_stream(path) {
            let stream = File::options().append(true).open(path);
            stream
                .and_then(|mut stream| stream.write_all(content.as_bytes()))
                .io_context("write", path)
        } else if path.is_symlink() {
            std::fs::write(path, content).io_context("write", path)
        } else {
            write_if_changed(path, content.as_bytes())?;
            Ok(())
        }
    }

    /// Discards the report of an earlier run. A symbolic link is kept, and its target emptied.
    pub fn discard_report(&self, path: &Utf8Path) -> Result<()> {
        self.check_destination(path)?;
        if is_stream(path) || !path.is_file() {
            Ok(())
        } else if path.is_symlink() {
            std::fs::write(path, "").io_context("write", path)
        } else {
            std::fs::remove_file(path).io_context("remove", path)
        }
    }
}

/// Whether `path` is a regular file that starts with `prefix`.
pub fn has_prefix(path: &Utf8Path, prefix: &str) -> bool {
    let mut start = vec![0; prefix.len()];
    path.is_file()
        && File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && start == prefix.as_bytes()
}

/// A device, a pipe, or an inherited descriptor, which may be redirected to the user's log file.
fn is_stream(path: &Utf8Path) -> bool {
    ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc"].iter().any(|name| path.starts_with(name))
        || path.metadata().is_ok_and(|metadata| !metadata.is_file() && !metadata.is_dir())
}
