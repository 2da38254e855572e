//! Checks that a release is built only from committed files.

use std::collections::BTreeSet;

use camino::Utf8Path;
use gantry_diagnostics::diagnostic::Result;

use super::Release;
use super::required_files::RequiredFiles;
use crate::BuiltProject;

/// Rejects a required file that git ignores, which a glob pattern can still match.
pub fn check_tracked(
    project: BuiltProject,
    required_files: &RequiredFiles,
    release: &Release,
) -> Result<()> {
    let tracked_files = release.tracked_files.iter().flatten();
    let tracked_files: BTreeSet<&str> = tracked_files.filter_map(|name| name.to_str()).collect();
    let root = &project.inputs.manifest.root;
    let is_committed = |path: &Utf8Path| {
        !path.strip_prefix(root).is_ok_and(|name| !tracked_files.contains(name.as_str()))
    };
    required_files.check_project_files(
        is_committed,
        "git ignores it",
        "commit or remove it, or pass `--snapshot`",
    )
}
