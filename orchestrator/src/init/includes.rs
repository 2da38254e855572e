//! Infers include directories and system libraries from the `#include` directives of a source tree.

use std::collections::BTreeSet;

use camino::Utf8Path;
use gantry_base::normalize_path;
use gantry_config::manifest::targets::SourceLanguage;
use rustc_hash::{FxHashMap, FxHashSet};

use super::classify::{HeaderStems, Purpose};
use super::scan::{Include, SourceFile};

const PUBLIC_INCLUDE_DIRS: &[&str] = &["inc", "include"];
/// The directories in which `<name.h>` is resolved. Elsewhere, a file of that name is assumed to be
/// a compatibility replacement for a system header.
const CONVENTIONAL_INCLUDE_DIRS: &[&str] = &["", "inc", "include", "lib", "source", "src"];
/// Headers that are found even if they are included in quotes and are not in the tree.
const ALWAYS_AVAILABLE_HEADERS: &[&str] =
    &["config.h", "assert.h", "math.h", "stdio.h", "stdlib.h", "string.h"];
const LIBRARY_BY_HEADER: &[(&str, &str)] = &[
    ("math.h", "m"),
    ("tgmath.h", "m"),
    ("pthread.h", "pthread"),
    ("thread", "pthread"),
    ("dlfcn.h", "dl"),
];

#[derive(Default)]
pub struct IncludeAnalysis<'a> {
    /// Files that are included and have no matching header. They are not compiled separately.
    fragments: FxHashSet<&'a Utf8Path>,
    include_dirs: BTreeSet<&'a Utf8Path>,
    /// The included names that match no file in the tree.
    external_headers: FxHashSet<&'a str>,
}

impl<'a> IncludeAnalysis<'a> {
    pub fn new(files: &'a [SourceFile], headers: &HeaderStems) -> IncludeAnalysis<'a> {
        let mut paths_by_name: FxHashMap<_, Vec<&Utf8Path>> = FxHashMap::default();
        let get_native_files = || {
            files.iter().filter(|file| !file.is_for_other_os() && !file.is_amalgamation(headers))
        };
        for file in get_native_files() {
            paths_by_name.entry(file.path.file_name()).or_default().push(&file.path);
        }
        let mut includes = IncludeAnalysis::default();
        for file in get_native_files() {
            for include in &file.includes {
                let same_name_paths = paths_by_name.get(&Utf8Path::new(&include.name).file_name());
                let path = includes.resolve_include(
                    include,
                    file.directory(),
                    same_name_paths.map_or(&[], Vec::as_slice),
                );
                includes.fragments.extend(path.filter(|path| !headers.has_header_for(path)));
            }
        }
        let headers = get_native_files().filter(|file| file.language == SourceLanguage::Header);
        let top_level_dirs = headers.filter_map(|file| file.path.iter().next());
        includes.include_dirs.extend(
            top_level_dirs.filter(|dir| PUBLIC_INCLUDE_DIRS.contains(dir)).map(Utf8Path::new),
        );
        includes
    }

    fn resolve_include(
        &mut self,
        include: &'a Include,
        including_dir: &Utf8Path,
        same_name_paths: &[&'a Utf8Path],
    ) -> Option<&'a Utf8Path> {
        let relative_path = normalize_path(&including_dir.join(&include.name));
        if let Some(path) =
            same_name_paths.iter().find(|path| include.is_quoted && **path == relative_path)
        {
            return Some(path);
        }
        let candidates = same_name_paths.iter().filter_map(|&path| {
            let dir = path.ancestors().find(|dir| dir.join(&include.name) == path)?;
            let is_conventional =
                CONVENTIONAL_INCLUDE_DIRS.contains(&dir.file_name().unwrap_or_default());
            (include.is_quoted || is_conventional).then_some((dir, path))
        });
        let Some((dir, path)) = candidates.min_by_key(|(dir, _)| dir.iter().count()) else {
            self.external_headers.insert(&include.name);
            return None;
        };
        self.include_dirs.insert(dir);
        Some(path)
    }

    pub fn is_fragment(&self, file: &SourceFile) -> bool {
        self.fragments.contains(&*file.path)
    }

    /// Whether `file` is a test that needs a framework or a generated header. It is skipped so
    /// that the other targets build.
    pub fn is_test_with_missing_header(&self, file: &SourceFile) -> bool {
        let is_missing = |include: &Include| {
            include.is_quoted
                && !ALWAYS_AVAILABLE_HEADERS.contains(&&*include.name)
                && self.external_headers.contains(&*include.name)
        };
        file.infer_purpose() == Purpose::Test && file.get_unconditional_includes().any(is_missing)
    }

    pub fn is_config_header_missing(&self) -> bool {
        self.external_headers.contains("config.h")
    }

    /// Returns the public and the private include directories.
    pub fn get_include_dirs(&self) -> (Vec<String>, Vec<String>) {
        let dir_names = self
            .include_dirs
            .iter()
            .map(|dir| if *dir == "" { ".".into() } else { dir.to_string() });
        dir_names.partition(|dir| PUBLIC_INCLUDE_DIRS.contains(&dir.as_str()))
    }

    pub fn get_system_libraries(&self) -> Vec<String> {
        let required_libraries =
            LIBRARY_BY_HEADER.iter().filter(|(header, _)| self.external_headers.contains(header));
        required_libraries
            .map(|(_, library)| library.to_string())
            .collect::<BTreeSet<_>>()
            .into_iter()
            .collect()
    }
}
