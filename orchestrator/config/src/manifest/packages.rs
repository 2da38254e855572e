//! `[packages]`: external libraries and their lookup methods.

use gantry_diagnostics::origin::Located;

use super::condition::Condition;
use super::probes::{ProbeLanguage, ProbeToolchain};
use super::read::Flattened;
use super::text::List;
use crate::keywords;
use crate::table;

keywords! {
    /// Whether a package is used if the user does not specify it.
    pub enum PackageDefault {
        No = "no",
        Auto = "auto",
        Yes = "yes",
    }
}

table! {
    pub struct Package {
        pub help: Option<String>,
        pub when: Option<Condition>,
        /// `auto` if omitted.
        pub default: Option<Located<PackageDefault>>,
        /// The macro, if not `HAVE_<NAME>`.
        pub define: Option<Located<String>>,
        pub language: Option<ProbeLanguage>,
        pub toolchain: Option<ProbeToolchain>,
        /// Other packages that this one needs in order to compile or link.
        pub packages: Vec<Located<String>>,
        /// Prefixes to search after the compiler's default directories, if the user specifies no
        /// prefix.
        pub prefixes: List,
        pub lookup_method: Flattened<LookupMethod>,
        /// Fallback lookup methods, tried in order after the package's top-level keys.
        pub alternatives: Vec<LookupMethod>,
    }
}

table! {
    /// One lookup method. `pkg-config` is queried first, and `header` and `function` validate its
    /// result. Without a result, they are checked with `library`.
    pub struct LookupMethod {
        /// The pkg-config modules to query.
        pub pkg_config: Vec<String>,
        /// Headers that must compile.
        pub header: Vec<String>,
        /// Libraries to link, without `-l`.
        pub library: List,
        /// Functions that must link.
        pub function: Vec<String>,
        /// Version constraints such as `>= 2.0, < 3`.
        pub version: Option<Located<String>>,
        /// A header macro that provides the version if pkg-config does not.
        pub version_macro: Option<String>,
        pub cflags: List,
        pub ldflags: List,
    }
}
