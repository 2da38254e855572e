//! The shell's execution environment: variables, positional parameters and functions.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::presets;
use super::store::{Layers, Store, Value};
use crate::decision_diagram::{ALWAYS, DecisionDiagram, Guard};
use crate::shell::Command;
use crate::text::{Symbol, SymbolicText};

/// A possible assignment of an unknown value to any variable whose name starts with `name_prefix`.
pub struct Clobber {
    pub guard: Guard,
    pub value: Symbol,
    pub name_prefix: String,
}

#[derive(Default)]
pub struct ShellEnvironment {
    pub variables: Store,
    pub positional_parameters: Layers<Rc<[SymbolicText]>>,
    pub functions: FxHashMap<Rc<str>, Layers<Rc<Command>>>,
    /// Variables that keep their preset value. Assignments to them are ignored.
    pub pinned: FxHashSet<&'static str>,
    pub exported: FxHashSet<Rc<str>>,
    pub clobbers: Vec<Clobber>,
}

impl ShellEnvironment {
    /// Where variable `name` is unset but may have been clobbered, makes its `value` unknown.
    pub fn apply_clobbers(
        &self,
        diagram: &DecisionDiagram,
        path_condition: Guard,
        name: &str,
        mut value: Value,
    ) -> Value {
        for clobber in &self.clobbers {
            let unset = diagram.and_not(clobber.guard, value.is_set);
            let is_exempt = clobber.name_prefix.is_empty() && presets::is_internal(name);
            if name.starts_with(&clobber.name_prefix)
                && !is_exempt
                && !diagram.excludes(path_condition, unset)
            {
                value.text.append(&SymbolicText::from(clobber.value).apply_guard(diagram, unset));
                value.is_set = diagram.or(value.is_set, unset);
            }
        }
        value
    }

    /// Returns each possible list of positional parameters, with mutually exclusive guards.
    pub fn enumerate_parameters(
        &self,
        diagram: &DecisionDiagram,
        path_condition: Guard,
    ) -> Vec<(Guard, Rc<[SymbolicText]>)> {
        let (layers, _) = self.positional_parameters.find_visible(diagram, path_condition);
        if let [(_, parameters)] = layers.as_slice() {
            return vec![(ALWAYS, parameters.clone())];
        }
        let mut uncovered_guard = ALWAYS;
        let mut cases = Vec::new();
        for (guard, parameters) in layers {
            cases.push((diagram.and(uncovered_guard, *guard), parameters.clone()));
            uncovered_guard = diagram.and_not(uncovered_guard, *guard);
        }
        cases
    }
}
