//! Classifies a source file by its path, its includes and its `main` function.

use gantry_config::manifest::targets::SourceLanguage;
use rustc_hash::FxHashSet;

use super::scan::{Include, Occurrence, SourceFile};

const EXTRA_DIRECTORIES: &[&str] = &["contrib", "demo", "demos", "doc", "docs", "samples"];
const EXTRA_SUBSTRINGS: &[&str] = &["bench", "example", "fuzz"];
const OTHER_OS_DIRECTORIES: &[&str] =
    &["darwin", "macos", "msvc", "osx", "win", "win32", "windows"];
const OTHER_OS_HEADERS: &[&str] = &["windows.h", "winsock2.h", "mach/mach.h"];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Purpose {
    Product,
    Test,
    /// Examples, benchmarks and similar programs, which are not built by default.
    Extra,
}

/// The file stems of the headers in a source tree.
pub struct HeaderStems<'a>(FxHashSet<&'a str>);

impl<'a> HeaderStems<'a> {
    pub fn from_files(files: &'a [SourceFile]) -> HeaderStems<'a> {
        let headers = files.iter().filter(|file| file.language == SourceLanguage::Header);
        HeaderStems(headers.filter_map(|file| file.path.file_stem()).collect())
    }

    /// Whether a header has the same stem as `source`. If so, `source` is a module that is compiled
    /// separately.
    pub fn has_header_for(&self, source: &camino::Utf8Path) -> bool {
        source.file_stem().is_some_and(|stem| self.0.contains(stem))
    }
}

impl SourceFile {
    pub fn infer_purpose(&self) -> Purpose {
        let is_extra_directory = |name: &str| {
            EXTRA_DIRECTORIES.contains(&name)
                || EXTRA_SUBSTRINGS.iter().any(|substring| name.contains(substring))
        };
        let is_test_directory =
            |name: &str| name == "t" || name.starts_with("test") || name.ends_with("tests");
        let mut name_parts = self.path.file_stem().unwrap_or_default().split(['_', '-', '.']);
        let has_test_name = name_parts.any(|part| matches!(part, "test" | "tests" | "unittest"));
        if self.has_ancestor_directory(is_extra_directory) {
            Purpose::Extra
        } else if self.has_ancestor_directory(is_test_directory)
            || (has_test_name && self.main.is_some())
        {
            Purpose::Test
        } else {
            Purpose::Product
        }
    }

    /// Whether the file is for another operating system.
    pub fn is_for_other_os(&self) -> bool {
        self.has_ancestor_directory(|name| OTHER_OS_DIRECTORIES.contains(&name))
            || self
                .get_unconditional_includes()
                .any(|include| OTHER_OS_HEADERS.contains(&&*include.name.to_lowercase()))
    }

    /// A `main` under `#ifdef` in a module is a self-test, not a program.
    pub fn is_program(&self, headers: &HeaderStems) -> bool {
        self.main.is_some_and(|main| {
            main == Occurrence::Unconditional || !headers.has_header_for(&self.path)
        })
    }

    /// Whether the file is an alternative build of the project that includes its modules.
    pub fn is_amalgamation(&self, headers: &HeaderStems) -> bool {
        let is_module = |include: &&Include| {
            SourceLanguage::from_path(&include.name) == Some(self.language)
                && headers.has_header_for(include.name.as_str().into())
        };
        self.main.is_none() && self.includes.iter().filter(is_module).count() > 2
    }

    /// Returns the includes that are outside any `#if`.
    pub fn get_unconditional_includes(&self) -> impl Iterator<Item = &Include> {
        self.includes.iter().filter(|include| include.occurrence == Occurrence::Unconditional)
    }

    fn has_ancestor_directory(&self, predicate: impl Fn(&str) -> bool) -> bool {
        self.directory().iter().any(|name| predicate(&name.to_lowercase()))
    }
}
