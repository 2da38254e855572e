//! Reads user-written text files: manifests, profiles, templates and options files.

use std::fs::Metadata;
use std::io;

use camino::Utf8Path;
use gantry_diagnostics::diagnostic::Diagnostic;
use gantry_diagnostics::origin::Origin;

const MAX_FILE_SIZE: u64 = 32 << 20;

/// Rejects a `path` that is not a regular file. Call this before opening the file, because opening
/// a FIFO blocks.
pub fn check_regular_file(path: &Utf8Path, name: &str) -> Result<Metadata, Diagnostic> {
    match path.metadata() {
        Ok(metadata) if metadata.is_file() => Ok(metadata),
        Ok(_) => Err(Diagnostic::error(format!("`{name}` is not a regular file"))),
        Err(error) => Err(create_read_error(name, &error)),
    }
}

fn create_read_error(name: &str, error: &io::Error) -> Diagnostic {
    Diagnostic::error(format!("cannot read `{name}`: {error}"))
}

/// Reads the file at `path` in any ASCII-compatible encoding and strips a byte-order mark. Error
/// messages refer to the file as `name`.
pub fn read_bytes(path: &Utf8Path, name: &str) -> Result<Vec<u8>, Diagnostic> {
    let create_error = |reason: &str| Diagnostic::error(format!("`{name}` {reason}"));
    if check_regular_file(path, name)?.len() > MAX_FILE_SIZE {
        return Err(create_error(&format!("is larger than {} MiB", MAX_FILE_SIZE >> 20)));
    }
    let mut bytes = std::fs::read(path).map_err(|error| create_read_error(name, &error))?;
    if bytes.contains(&0) {
        return Err(create_error("is not plain text; it may be UTF-16").hint("save it as UTF-8"));
    }
    if bytes.contains(&b'\r') && !bytes.contains(&b'\n') {
        return Err(create_error("has CR-only line endings").hint("save it with LF or CRLF"));
    }
    let byte_order_mark = "\u{feff}".as_bytes();
    if bytes.starts_with(byte_order_mark) {
        bytes.drain(..byte_order_mark.len());
    }
    Ok(bytes)
}

pub fn read_text(path: &Utf8Path, name: &str) -> Result<String, Diagnostic> {
    String::from_utf8(read_bytes(path, name)?).map_err(|error| {
        let offset = error.utf8_error().valid_up_to();
        let origin =
            Origin::from_offset(name, String::from_utf8_lossy(error.as_bytes()).into(), offset);
        Diagnostic::error(format!("`{name}` is not UTF-8"))
            .with_origin(&origin)
            .hint("save it as UTF-8")
    })
}
