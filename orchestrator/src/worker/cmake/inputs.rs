//! The sources and headers that a CMake build compiled, from the compilers' depfiles.

use std::collections::BTreeSet;
use std::fs;

use camino::{Utf8Path, Utf8PathBuf};
use gantry_diagnostics::diagnostic::{IoContext, Result};
use gantry_diagnostics::origin::Origin;
use gantry_plan::plan::glob;
use gantry_probes::inputs::depfile;

/// A file in the build tree that exists once CMake has generated a build system.
pub const GENERATION_STAMP: &str = "cmake_install.cmake";

/// Returns absolute paths, excluding those in `workspace`.
pub fn list_compiled_files(
    build_tree: &Utf8Path,
    workspace: &Utf8Path,
    restore_path: &dyn Fn(&str) -> String,
) -> Result<BTreeSet<Utf8PathBuf>> {
    let mut files = BTreeSet::new();
    for path in glob::expand_pattern(build_tree, build_tree, "**/*.o.d", &Origin::Default)? {
        let bytes = fs::read(&path).io_context("read", &path)?;
        let prerequisites = depfile::parse_prerequisites(&String::from_utf8_lossy(&bytes));
        files.extend(prerequisites.iter().map(|path| build_tree.join(restore_path(path))));
    }
    files.retain(|path| !path.starts_with(workspace) && path.is_file());
    Ok(files)
}
