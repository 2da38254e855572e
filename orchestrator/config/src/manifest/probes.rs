//! `[[probes]]`: groups of checks that share a language, includes, defines and libraries.

use gantry_diagnostics::diagnostic::Result;
use gantry_diagnostics::origin::{Located, Origin};

use super::condition::Condition;
use super::foreach::{self, ForeachExpander, Row};
use super::read::{Flattened, FromToml, Reference};
use super::text::{List, Text};
use super::tree::Node;
use crate::keywords;
use crate::table;

keywords! {
    pub enum ProbeLanguage {
        C = "c",
        Cxx = "c++",
    }
}

keywords! {
    pub enum ProbeToolchain {
        Host = "host",
        Build = "build",
        Device = "device",
    }
}

/// The items to check. They cannot contain `${...}`, because they determine the macro names.
pub type CheckItems = Vec<Located<String>>;

table! {
    /// The compile and link configuration for the checks of a group.
    pub struct ProbeContext {
        pub language: Option<ProbeLanguage>,
        pub toolchain: Option<Located<ProbeToolchain>>,
        /// The target of a device probe.
        pub triple: Option<Text>,
        /// `NAME` or `NAME=value`.
        pub defines: List,
        /// The headers to include first. No other is included.
        pub includes: List,
        pub include_dirs: List,
        pub libraries: List,
        pub packages: Vec<Located<String>>,
        pub cflags: List,
        pub ldflags: List,
        /// Macros to define even if the probe's source does not reference them.
        pub sees: Vec<Located<String>>,
        /// Macros to leave undefined for the probe.
        pub hides: Vec<Located<String>>,
    }
}

table! {
    pub struct LibraryCheck {
        pub name: String,
        pub function: Option<String>,
    }
}

table! {
    pub struct LibrarySearch {
        pub function: String,
        pub libraries: Vec<String>,
    }
}

table! {
    pub struct ProbeTable {
        /// Renames the group's only check.
        pub name: Option<Located<String>>,
        pub help: Option<String>,
        /// If false, nothing is checked and the results are undefined.
        pub when: Option<Condition>,
        /// `false` excludes the results from generated headers.
        pub define: Option<bool>,
        /// `false` excludes the results from `Gantry.lock`, for a result that is expected to
        /// change.
        pub lock: Option<bool>,
        pub context: Flattened<ProbeContext>,

        /// Each compiles: `HAVE_SYS_EPOLL_H`.
        pub headers: CheckItems,
        /// Each links: `HAVE_ACCEPT4`.
        pub functions: CheckItems,
        /// Each is declared: `HAVE_DECL_UTIME_NOW`, 1 or 0.
        pub declarations: CheckItems,
        /// Such as `struct stat.st_mtim`: `HAVE_STRUCT_STAT_ST_MTIM`.
        pub members: CheckItems,
        /// Each is a complete type: `HAVE_STRUCT_STATX`.
        pub types: CheckItems,
        /// Types: `SIZEOF_LONG`, 0 if there is none.
        pub sizeof: CheckItems,
        /// Types: `ALIGNOF_LONG`.
        pub alignof: CheckItems,
        /// Function attributes: `HAVE_FUNC_ATTRIBUTE_NOINLINE`.
        pub attributes: CheckItems,
        /// Compiler built-ins: `HAVE___BUILTIN_CLZ`.
        pub builtins: CheckItems,
        /// Each is accepted: `HAVE_FLAG_WSHADOW`.
        pub flags: CheckItems,
        /// Each is accepted by a link: `HAVE_LINK_FLAG_...`.
        pub link_flags: CheckItems,
        /// Such as `c11`: `HAVE_STD_C11`.
        pub standards: CheckItems,
        /// A library links, with a function if one is named: `HAVE_LIBM`.
        pub library: Vec<Located<LibraryCheck>>,
        /// Which library, if any, a function needs: `NAME.libraries`.
        pub search_libraries: Option<Located<LibrarySearch>>,
        /// `WORDS_BIGENDIAN`.
        pub byte_order: Option<Located<bool>>,

        /// A constant expression, whose value is the result.
        pub integer: Option<Text>,
        pub r#macro: Option<Text>,
        /// A program that must compile.
        pub compiles: Option<Text>,
        /// A program that must link.
        pub links: Option<Text>,
        /// A program whose output is the result.
        pub prints: Option<Text>,
        /// Text that must preprocess.
        pub preprocesses: Option<Text>,
        /// A regular expression that some line of the preprocessed text must match.
        pub finds: Option<String>,
        /// A program that must exit with 0.
        pub runs: Option<Text>,
        /// The result of `runs` when the host's programs cannot be run.
        pub cross: Option<Condition>,
        /// The result is the list of supported flags.
        pub supported_flags: Option<Located<List>>,
        pub supported_link_flags: Option<Located<List>>,

        /// Program names to search for in `PATH`, in order.
        pub program: Option<Located<List>>,
        /// Constraints on the program's version.
        pub version: Option<Located<String>>,
        /// The arguments that print the program's version; `--version` if omitted.
        pub version_arguments: Option<List>,

        pub file: Option<Text>,
        pub directory: Option<Text>,
        pub path: Option<Text>,

        /// A program and its arguments. Its output is the result.
        pub command: Option<Located<List>>,
        /// The command's standard input. If set, only newlines are trimmed from the output.
        pub input: Option<Text>,
        /// A regular expression for the output. The result is its first group, or else the whole
        /// match.
        pub capture: Option<Located<String>>,
        /// The files that the command reads. It runs again when one changes.
        pub inputs: List,
    }
}

/// One `[[probes]]` entry.
#[derive(Clone, Debug)]
pub struct ProbeGroup {
    /// A single table with no variables, or one for each row of `first-of`.
    pub alternatives: Vec<(Row, ProbeTable)>,
    pub first_of: Option<Origin>,
}

impl FromToml for ProbeGroup {
    fn from_toml(node: &Node) -> Result<ProbeGroup> {
        let Some(list) = node.get("first-of") else {
            let alternatives = vec![(Row::new(), ProbeTable::from_toml(node)?)];
            return Ok(ProbeGroup { alternatives, first_of: None });
        };
        let mut table = node.clone();
        foreach::remove_key(&mut table, "first-of");
        let expander = ForeachExpander::default();
        let alternatives = foreach::parse_rows(list)?.into_iter().map(|row| {
            let table = ProbeTable::from_toml(&expander.copy_node(&table, &row)?)?;
            Ok((row, table))
        });
        let alternatives = alternatives.collect::<Result<_>>()?;
        Ok(ProbeGroup { alternatives, first_of: Some(list.origin.clone()) })
    }

    fn collect_references<'a>(&'a self, references: &mut Vec<Reference<'a>>) {
        self.alternatives.iter().for_each(|(_, table)| table.collect_references(references));
    }
}
