//! Classifies the paths in a makefile, and formats them for a manifest.
//!
//! Paths are interpreted as in an out-of-tree build. The build directory has the same layout as
//! make's, so a generated file is where the makefile expects it.

use camino::{Utf8Path, Utf8PathBuf};
use gantry_base::normalize_path;
use gantry_config::manifest::make_relative;

use super::makefile::Makefile;
use crate::analysis::{BUILD_DIR, SOURCE_DIR, Template};
use crate::text;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tree {
    Source,
    Build,
    /// The build directory if the file is generated, otherwise the source directory.
    Either,
}

/// Returns the tree that `token` refers to and the path relative to its root, or `None` for a path
/// outside the project.
pub fn classify_path(makefile: &Makefile, token: &str) -> Option<(Tree, Utf8PathBuf)> {
    let strip_root = |root| token.strip_prefix(root).map(|rest: &str| rest.trim_start_matches('/'));
    let (tree, path) = match (strip_root(SOURCE_DIR), strip_root(BUILD_DIR)) {
        (Some(rest), _) => (Tree::Source, rest.into()),
        (_, Some(rest)) => (Tree::Build, rest.into()),
        _ if token.starts_with(|first| first == '/' || text::decode_symbol(first).is_some()) => {
            return None;
        }
        _ => (Tree::Either, makefile.dir.join(token)),
    };
    Some((tree, normalize_path(&path)))
}

/// Returns the path relative to the build directory, if `token` can refer to that tree.
pub fn get_build_path(makefile: &Makefile, token: &str) -> Option<Utf8PathBuf> {
    classify_path(makefile, token).filter(|(tree, _)| *tree != Tree::Source).map(|(_, path)| path)
}

pub fn join_root(root: &str, path: &Utf8Path) -> String {
    format!("{root}/{path}").trim_end_matches('/').to_owned()
}

/// Returns the shortest readable form of `full_path` for the manifest in `makefile`'s directory.
pub fn format_path(makefile: &Makefile, full_path: &str) -> String {
    let Some((Tree::Source, path)) = classify_path(makefile, full_path) else {
        return full_path.to_owned();
    };
    match make_relative(&makefile.dir, &path).as_str() {
        "" => ".".to_owned(),
        path if path.starts_with("../..") => full_path.to_owned(),
        path => path.to_owned(),
    }
}

/// Whether the `AC_CONFIG_FILES` entry `file` is a makefile.
pub fn is_makefile(root: &Utf8Path, file: &Template) -> bool {
    let name = Utf8Path::new(&file.output).file_name().unwrap_or("");
    let has_automake_source = root.join(&file.inputs[0]).with_extension("am").exists();
    name.to_lowercase().contains("makefile") || name.ends_with(".mk") || has_automake_source
}

pub fn get_file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

pub fn is_object(token: &str) -> bool {
    token.ends_with(".o") || token.ends_with(".lo")
}
