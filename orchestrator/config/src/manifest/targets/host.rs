//! The keys of libraries, programs and tests, and the `[defaults]` that they inherit.

use gantry_diagnostics::diagnostic::Result;
use gantry_diagnostics::origin::Located;

use super::Kind;
use crate::keywords;
use crate::manifest::{Condition, Fields, Flattened, List, Named, Reference, Table, Text};
use crate::manifest::{FromToml, ProbeLanguage};
use crate::table;

/// A key group that the target's kind does not support is `None`, and its keys are rejected.
#[derive(Clone, Debug)]
pub struct Host {
    pub build: Build,
    pub library: Option<Library>,
    pub shared: Option<Shared>,
    pub link_whole: bool,
}

impl Kind {
    pub fn has_library_keys(self) -> bool {
        !matches!(self, Kind::Executable | Kind::Test)
    }

    pub fn has_shared_keys(self) -> bool {
        matches!(self, Kind::SharedLibrary | Kind::Library | Kind::Module)
    }

    pub fn has_archive_keys(self) -> bool {
        matches!(self, Kind::StaticLibrary | Kind::Library)
    }
}

impl Host {
    pub(super) fn read(kind: Kind, fields: &mut Fields) -> Result<Host> {
        Ok(Host {
            build: Build::from_fields(fields)?,
            library: kind.has_library_keys().then(|| Library::from_fields(fields)).transpose()?,
            shared: kind.has_shared_keys().then(|| Shared::from_fields(fields)).transpose()?,
            link_whole: kind.has_archive_keys() && fields.take_field("link_whole")?,
        })
    }

    pub(super) fn collect_references<'a>(&'a self, references: &mut Vec<Reference<'a>>) {
        self.build.collect_references(references);
        self.library.collect_references(references);
        self.shared.collect_references(references);
    }
}

table! {
    pub struct Build {
        /// Files or patterns, such as `src/**/*.c`.
        pub sources: List,
        /// Files, patterns or directories to exclude from `sources`.
        pub exclude: List,
        /// Bitcode targets whose outputs are embedded as data in this target.
        pub embed: List,
        pub compile: Flattened<Compile>,
        /// Flags for the sources that `match`.
        pub files: Vec<FileFlags>,
        /// For the target and its dependents.
        pub include_dirs: List,
        /// For this target only.
        pub private_include_dirs: List,
        pub link_flags: List,
        /// System libraries by name, or prebuilt ones by path.
        pub libraries: List,
        /// The language of the link driver, regardless of the languages of sources and
        /// dependencies.
        pub link_language: Option<ProbeLanguage>,
        /// Links the static variant of a dependency that is built as both static and shared.
        pub prefer_static: Option<Condition>,
        /// The output file name; the target's name by default.
        pub output_name: Option<Text>,
        /// A subdirectory of `bin/` or `lib/`.
        pub subdir: Option<Text>,
        /// Paths within the build directory that become symbolic links to the program.
        pub aliases: List,
        /// `build` builds the target only for the build machine.
        pub toolchain: Option<Toolchain>,
    }
}

impl Build {
    /// Returns whether `sources` has an item with an extension of `language`, under any condition.
    pub fn has_sources_in(&self, language: SourceLanguage) -> bool {
        let mut sources = self.sources.list_candidates().into_iter();
        sources.any(|(_, text)| {
            text.iter_literal_parts().last().and_then(SourceLanguage::from_path) == Some(language)
        })
    }
}

table! {
    /// Compile flags that apply to one target or file and are not propagated to dependents.
    pub struct Compile {
        /// `NAME` or `NAME=VALUE`.
        pub defines: List,
        /// For every language, with one argument per item.
        pub flags: List,
        pub c_flags: List,
        pub cxx_flags: List,
        pub asm_flags: List,
        /// For nvcc itself.
        pub cuda_flags: List,
        pub visibility: Option<Located<Visibility>>,
    }
}

table! {
    pub struct FileFlags {
        pub r#match: Located<List>,
        pub compile: Flattened<Compile>,
    }
}

table! {
    pub struct Library {
        /// For the target and its dependents.
        pub public_defines: List,
        pub public_flags: List,
        pub public_link_flags: List,
        /// Like `libraries`, and linked into its dependents too.
        pub public_libraries: List,
        /// For the shared variant only.
        pub shared_defines: List,
        /// For the static variant only.
        pub static_defines: List,
        /// The file name prefix; `lib` by default.
        pub output_prefix: Option<Text>,
    }
}

table! {
    pub struct Shared {
        /// `1.2.3` gives `libx.so.1.2.3`, with the soname `libx.so.1`.
        pub version: Option<Text>,
        /// As Libtool's `-version-info`, such as `7:2:3`.
        pub libtool_version: Option<Text>,
        /// Any text: `0.7` gives the soname `libx.so.0.7`.
        pub soversion: Option<Text>,
        pub soname_suffix: Option<Text>,
        pub version_script: List,
        /// Symbols or wildcards; all others become local.
        pub exports: List,
        /// Files that list such symbols, one per line.
        pub exports_file: List,
        /// As Libtool's `-export-symbols-regex`.
        pub exports_regex: List,
    }
}

table! {
    pub struct Test {
        /// The command to run, for a test that builds no executable.
        pub command: List,
        pub args: List,
        /// Environment variables to add to the inherited environment.
        pub environment: Named<Text>,
        /// The working directory; by default an empty directory for each test.
        pub working_dir: Option<Text>,
        /// In seconds.
        pub timeout: Option<Located<i64>>,
        /// A failing exit status passes; a crash does not.
        pub should_fail: Option<Condition>,
        /// As with `make check`: `build` skips this test, and `test` builds the default targets
        /// first.
        pub after_build: bool,
        /// Never runs concurrently with another test.
        pub serial: bool,
    }
}

table! {
    /// For the targets of one manifest and of those that it includes.
    pub struct Defaults {
        pub compile: Flattened<Compile>,
        pub include_dirs: List,
        pub shared_defines: List,
        pub link_flags: List,
        pub libraries: List,
    }
}

keywords! {
    pub enum Toolchain {
        Host = "host",
        Build = "build",
    }
}

keywords! {
    pub enum Visibility {
        Default = "default",
        Hidden = "hidden",
        Protected = "protected",
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SourceLanguage {
    C,
    Cxx,
    /// Built by nvcc, with the C++ compiler for its host code.
    Cuda,
    /// `.s`, which is not preprocessed.
    Assembly,
    PreprocessedAssembly,
    /// A prebuilt object, passed to the linker unchanged.
    Object,
    /// Listed for completeness, and not compiled.
    Header,
}

impl SourceLanguage {
    pub fn is_assembly(self) -> bool {
        matches!(self, SourceLanguage::Assembly | SourceLanguage::PreprocessedAssembly)
    }

    pub fn from_path(path: &str) -> Option<SourceLanguage> {
        Some(match path.rsplit_once('.')?.1 {
            "c" => SourceLanguage::C,
            "cc" | "cpp" | "cxx" | "c++" | "C" => SourceLanguage::Cxx,
            "cu" => SourceLanguage::Cuda,
            "s" => SourceLanguage::Assembly,
            "S" | "sx" => SourceLanguage::PreprocessedAssembly,
            "o" => SourceLanguage::Object,
            "h" | "hh" | "hpp" | "hxx" | "h++" | "H" | "cuh" | "inc" | "inl" | "ipp" | "tcc"
            | "tpp" | "txx" | "def" => SourceLanguage::Header,
            _ => return None,
        })
    }
}
