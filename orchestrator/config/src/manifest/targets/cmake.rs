//! The keys of a `cmake` target: a CMake project that is built and installed in the build
//! directory.

use gantry_diagnostics::diagnostic::Result;

use crate::manifest::{Condition, FromToml, List, Named, Node, Reference, Text, Toml};
use crate::table;

table! {
    pub struct Cmake {
        /// The directory that contains `CMakeLists.txt`.
        pub source: Text,
        pub cmake_defines: Named<CmakeValue>,
        /// The libraries in the installed `lib/` that dependents link.
        pub libraries: List,
        /// Builds and links shared libraries, not static ones.
        pub shared: bool,
        /// Relative to the installation prefix; `include` by default.
        pub include_dirs: List,
        pub public_defines: List,
        pub public_link_flags: List,
    }
}

#[derive(Clone, Debug)]
pub enum CmakeValue {
    /// Joined with `;`.
    List(List),
    /// `true`, `false` or `{ when = "..." }`, which become `ON` or `OFF`.
    Switch(Condition),
}

impl FromToml for CmakeValue {
    fn from_toml(node: &Node) -> Result<CmakeValue> {
        match (&node.value, node.get("when")) {
            (Toml::Boolean(is_enabled), _) => {
                Condition::parse(&is_enabled.to_string(), &node.origin).map(CmakeValue::Switch)
            }
            (Toml::Table(keys), Some(when)) if keys.len() == 1 => {
                Condition::from_toml(when).map(CmakeValue::Switch)
            }
            _ => List::from_toml(node).map(CmakeValue::List),
        }
    }

    fn collect_references<'a>(&'a self, references: &mut Vec<Reference<'a>>) {
        match self {
            CmakeValue::List(list) => list.collect_references(references),
            CmakeValue::Switch(condition) => condition.collect_references(references),
        }
    }
}
