//! Versioned files that Gantry writes and reads back. Each has a `format` number, and a file in a
//! newer format is rejected.

use camino::Utf8Path;
use gantry_base::write_if_changed;
use gantry_diagnostics::diagnostic::{Diagnostic, IoContext, Result};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::manifest::{FromToml, Node, Toml};

/// In a build directory: what `install` has written.
pub const INSTALL_MANIFEST: &str = "installed.json";
/// In a build directory, and outside `.gantry`, which `clean` deletes: an unfinished `install`.
pub const JOURNAL_FILE: &str = "installed.journal";

pub fn reject_newer_format(
    name: &str,
    actual_format: i64,
    supported_format: i64,
) -> Result<(), Diagnostic> {
    if actual_format <= supported_format {
        return Ok(());
    }
    Err(Diagnostic::error(format!("`{name}` was written by a newer Gantry"))
        .note(format!(
            "it has format {actual_format}, and this version reads format {supported_format}"
        ))
        .hint("upgrade Gantry, or remove the file"))
}

pub fn reject_newer_json_format(
    name: &str,
    bytes: &[u8],
    supported_format: i64,
) -> Result<(), Diagnostic> {
    match serde_json::from_slice::<Versioned<serde::de::IgnoredAny>>(bytes) {
        Ok(file) => reject_newer_format(name, file.format, supported_format),
        Err(_) => Ok(()),
    }
}

pub fn get_format(tree: &Node) -> Option<i64> {
    i64::from_toml(tree.get("format")?).ok()
}

/// Deserializes `tree` without its `format` key, which must equal `supported_format`.
pub fn from_toml<T: FromToml>(mut tree: Node, name: &str, supported_format: i64) -> Result<T> {
    let actual_format = get_format(&tree);
    reject_newer_format(name, actual_format.unwrap_or(supported_format), supported_format)?;
    if actual_format != Some(supported_format) {
        let message = format!("`{name}` is missing the line `format = {supported_format}`");
        return Err(Diagnostic::error(message).into());
    }
    if let Toml::Table(entries) = &mut tree.value {
        entries.retain(|(key, _)| key.value != "format");
    }
    T::from_toml(&tree)
}

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    format: i64,
    #[serde(default = "Option::default")]
    content: Option<T>,
}

/// Loads state that can be regenerated. Returns `None` for a missing, corrupt or older file.
pub fn load_state<T: DeserializeOwned>(
    path: &Utf8Path,
    supported_format: i64,
) -> Result<Option<T>> {
    let Ok(bytes) = std::fs::read(path) else { return Ok(None) };
    if let Ok(Versioned { format, content }) = serde_json::from_slice(&bytes)
        && format == supported_format
    {
        return Ok(content);
    }
    reject_newer_json_format(path.as_str(), &bytes, supported_format)?;
    Ok(None)
}

pub fn store_state(path: &Utf8Path, format: i64, content: &impl Serialize) -> Result<()> {
    let bytes = serde_json::to_vec(&Versioned { format, content: Some(content) });
    write_if_changed(path, &bytes.map_err(std::io::Error::from).io_context("write", path)?)?;
    Ok(())
}
