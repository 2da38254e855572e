//! Compiler selection and identification.

mod find;
pub(crate) mod flags;
pub(crate) mod identify;
mod target;

use camino::Utf8PathBuf;
use serde::{Deserialize, Serialize};

use crate::Version;
use crate::inputs::Digest;

/// The language of a probe.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Language {
    /// C, in the compiler's default standard unless a flag names one.
    C,
    /// C++.
    Cxx,
}

impl Language {
    pub(crate) fn extension(self) -> &'static str {
        match self {
            Language::C => "c",
            Language::Cxx => "cc",
        }
    }
}

/// The compiler family, which determines the option syntax and the diagnostics.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Family {
    /// The GNU Compiler Collection.
    Gcc,
    /// Clang, and the compilers built on it.
    Clang,
}

/// Selects a compiler.
#[derive(Clone, Debug)]
pub struct CompilerSpec {
    /// The language that it is to compile.
    pub language: Language,
    /// Such as `ccache gcc -m32`. If empty, the default compiler for `target`.
    pub command: Vec<String>,
    /// A GNU or Rust triple, when cross compiling. It is passed to Clang as `--target`.
    pub target: Option<String>,
    /// Flags that may change the target, the search directories or the programs that the driver
    /// runs.
    pub flags: Vec<String>,
}

/// An identified compiler.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Compiler {
    /// The language that it compiles.
    pub language: Language,
    /// Its family.
    pub family: Family,
    /// The real version, not the gcc version that clang reports for compatibility.
    pub version: Version,
    /// The target triple with the spec's flags, in the compiler's format.
    pub triple: String,
    /// The target that the driver prints, which for gcc ignores flags such as `-m32`.
    pub driver_triple: String,
    /// The C library whose headers it finds first, as [`Triple::get_libc`](crate::Triple::get_libc)
    /// names it.
    pub header_libc: Option<String>,
    /// The arguments before the compiler, such as `ccache`. Probes do not use them.
    pub launcher: Vec<String>,
    /// The absolute path of the driver and its arguments, without the spec's flags.
    pub argv: Vec<String>,
    /// Changes when any of `files` changes, or the expansion of `native` does.
    pub digest: [u8; 32],
    /// The driver, the programs that it runs and their libraries.
    pub files: Vec<Utf8PathBuf>,
    /// The input of [`Prober::compute_format1_digest`](crate::Prober::compute_format1_digest).
    pub format1_recipe: crate::Format1Recipe,
    /// Searched for `"..."` only, before `include_dirs`.
    pub quote_dirs: Vec<Utf8PathBuf>,
    /// Searched for `<...>` under the spec's flags, in order.
    pub include_dirs: Vec<Utf8PathBuf>,
    /// Would be searched for headers if they existed.
    pub missing_include_dirs: Vec<Utf8PathBuf>,
    /// Searched for `-l` under the spec's flags, in order, whether or not they exist.
    pub library_dirs: Vec<Utf8PathBuf>,
    /// The linker under the spec's flags, if one is installed.
    pub linker: Option<Utf8PathBuf>,
    /// The directories that the driver searches for its programs before `PATH`.
    pub(crate) program_dirs: Vec<Utf8PathBuf>,
    /// The flags under which it was identified.
    pub(crate) flags: Vec<String>,
    /// Covers `digest`, the search directories and the files that the flags include.
    pub(crate) fingerprint: Digest,
    /// The driver is not behind a wrapper that might change its arguments.
    pub(crate) is_unwrapped_gcc: bool,
    /// No wrapper, script or configuration file is involved, so a depfile can list all that it
    /// reads.
    pub(crate) is_plain: bool,
    /// The linker is an unwrapped GNU ld for ELF, and no script adds to `library_dirs`.
    pub(crate) has_complete_library_dirs: bool,
    /// A flag, from any source, turns some warning into an error.
    pub(crate) fails_on_warnings: bool,
    macros: String,
}

impl Compiler {
    /// The value of a macro that is predefined under the spec's flags.
    pub fn get_predefined_macro(&self, name: &str) -> Option<&str> {
        find_macro(&self.macros, name)
    }

    pub(crate) fn list_predefined_names(&self) -> impl Iterator<Item = &str> {
        self.macros.lines().filter_map(|line| line.split([' ', '(']).nth(1))
    }
}

fn find_macro<'a>(macros: &'a str, name: &str) -> Option<&'a str> {
    let prefix = format!("#define {name} ");
    let offset = memchr::memmem::find(macros.as_bytes(), prefix.as_bytes())?;
    macros[offset + prefix.len()..].split('\n').next()
}
