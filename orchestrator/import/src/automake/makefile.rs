//! The variables and rules of one directory's `Makefile.am` and its includes, with their guards.

use std::rc::Rc;

use camino::Utf8PathBuf;
use indexmap::IndexMap;
use rustc_hash::FxHashSet;

use super::location::Location;
use crate::decision_diagram::Guard;
use crate::text::SymbolicText;

#[derive(Default)]
pub struct Makefile {
    /// Relative to the project root.
    pub dir: Utf8PathBuf,
    /// The condition under which make enters this directory. Guards in the makefile assume it.
    pub condition: Guard,
    pub variables: IndexMap<String, MakeVariable>,
    pub rules: Vec<Rule>,
    pub exports: Vec<(Guard, String)>,
    /// The variables that `configure` substitutes into every makefile.
    pub substituted_names: Rc<FxHashSet<String>>,
}

#[derive(Clone)]
pub struct MakeVariable {
    /// The unexpanded value.
    pub text: SymbolicText,
    /// The condition under which the variable is defined.
    pub defined: Guard,
    pub location: Location,
}

pub struct Rule {
    pub condition: Guard,
    pub targets: String,
    pub prerequisites: String,
    pub recipe: Vec<(Guard, String)>,
    pub location: Location,
}

impl Makefile {
    pub fn defines_variable(&self, variable: &str) -> bool {
        self.variables.contains_key(variable)
    }

    /// Whether the makefile or `configure` defines `variable`.
    pub fn is_defined(&self, variable: &str) -> bool {
        self.defines_variable(variable) || self.substituted_names.contains(variable)
    }

    /// Returns the location of `variable`'s first assignment, or line 1 if it has none.
    pub fn get_location(&self, variable: &str) -> Location {
        let make_default_location =
            || Location { file: self.dir.join("Makefile.am").as_str().into(), line: 1 };
        self.variables
            .get(variable)
            .map_or_else(make_default_location, |definition| definition.location.clone())
    }
}
