//! The git metadata recorded in a source tarball when it is created.

use camino::Utf8Path;
use gantry_diagnostics::diagnostic::{Diagnostic, Result};

use crate::stored::reject_newer_json_format;
use crate::text_file::read_bytes;

#[derive(serde::Serialize, serde::Deserialize)]
pub struct ReleaseMetadata {
    format: i64,
    pub version: String,
    pub commit: Option<String>,
    pub time: u64,
}

impl ReleaseMetadata {
    pub const FILE_NAME: &str = ".gantry-release";
    const FORMAT_VERSION: i64 = 1;

    pub fn new(version: String, commit: Option<String>, time: u64) -> ReleaseMetadata {
        ReleaseMetadata { format: ReleaseMetadata::FORMAT_VERSION, version, commit, time }
    }

    pub fn to_json(&self) -> String {
        format!("{:#}\n", serde_json::json!(self))
    }

    pub fn load(root: &Utf8Path) -> Result<Option<ReleaseMetadata>> {
        let path = root.join(ReleaseMetadata::FILE_NAME);
        if !path.exists() {
            return Ok(None);
        }
        let bytes = read_bytes(&path, ReleaseMetadata::FILE_NAME)?;
        reject_newer_json_format(
            ReleaseMetadata::FILE_NAME,
            &bytes,
            ReleaseMetadata::FORMAT_VERSION,
        )?;
        let parsed_metadata = serde_json::from_slice(&bytes).ok();
        let create_error = || Diagnostic::error(format!("`{path}` is corrupt"));
        let metadata = parsed_metadata.filter(|metadata: &ReleaseMetadata| {
            metadata.format == ReleaseMetadata::FORMAT_VERSION
        });
        Ok(Some(metadata.ok_or_else(|| create_error().hint("remove it"))?))
    }
}
