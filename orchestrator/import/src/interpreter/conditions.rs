//! Allocates the variables for conditions that are evaluated at configure time.

use rustc_hash::FxHashMap;

use super::store::Store;
use crate::analysis::{Analysis, VariableKind, YES};
use crate::decision_diagram::{ALWAYS, Guard, Variable};
use crate::text::SymbolicText;

/// A condition that depends on more variables than this is made opaque.
const MAX_SUPPORT_SIZE: usize = 32;

/// The left operand, the operator in manifest syntax, and the right operand.
type Comparison = (SymbolicText, &'static str, SymbolicText);

#[derive(Default)]
pub struct ConditionCache {
    opaque_conditions: FxHashMap<Guard, Variable>,
    comparisons: FxHashMap<Comparison, Variable>,
}

impl ConditionCache {
    pub fn intern_comparison(
        &mut self,
        analysis: &mut Analysis,
        comparison: Comparison,
        line: u32,
    ) -> Guard {
        let variable =
            self.comparisons.entry(comparison).or_insert_with_key(|(left, operator, right)| {
                analysis.add_variable(
                    VariableKind::Comparison(left.clone(), operator, right.clone()),
                    line,
                )
            });
        analysis.diagram.make_literal(*variable, YES)
    }

    /// Replaces a large `guard` by one opaque variable. The configure-time result is the same, and
    /// combining several such guards no longer multiplies the size of the diagram.
    pub fn abstract_if_large(&mut self, analysis: &mut Analysis, guard: Guard, line: u32) -> Guard {
        if analysis.diagram.get_support(guard).len() <= MAX_SUPPORT_SIZE {
            guard
        } else {
            self.make_opaque(analysis, guard, line)
        }
    }

    /// Makes the assignment guards of variable `name` opaque, if a read would merge many guards
    /// with mostly disjoint supports. Merging those grows the diagram exponentially.
    pub fn abstract_assignments(
        &mut self,
        analysis: &mut Analysis,
        variables: &mut Store,
        path_condition: Guard,
        name: &str,
        line: u32,
    ) {
        const MIN_INDEPENDENT_GUARDS: usize = 4;
        const MIN_EXCLUSIVE_VARIABLES: usize = 3;
        let mut guards = variables.get_unmerged_guards(&analysis.diagram, path_condition, name);
        if guards.len() < MIN_INDEPENDENT_GUARDS {
            return;
        }
        let supports: Vec<_> =
            guards.iter().map(|guard| analysis.diagram.get_support(*guard)).collect();
        let mut use_counts = FxHashMap::<_, usize>::default();
        for variable in supports.iter().flatten() {
            *use_counts.entry(variable).or_default() += 1;
        }
        let is_independent = |support: &&Vec<_>| {
            support.iter().filter(|variable| use_counts[variable] == 1).count()
                >= MIN_EXCLUSIVE_VARIABLES
        };
        if supports.iter().filter(is_independent).count() >= MIN_INDEPENDENT_GUARDS {
            for guard in guards.iter_mut().filter(|guard| **guard != ALWAYS) {
                *guard = self.make_opaque(analysis, *guard, line);
            }
            variables.replace_guards(name, &guards);
        }
    }

    fn make_opaque(&mut self, analysis: &mut Analysis, guard: Guard, line: u32) -> Guard {
        let diagram = &analysis.diagram;
        let variable = match (
            self.opaque_conditions.get(&guard),
            self.opaque_conditions.get(&diagram.not(guard)),
        ) {
            (Some(existing), _) => *existing,
            (_, Some(negation)) => return diagram.not(diagram.make_literal(*negation, YES)),
            _ => analysis.add_variable(VariableKind::OpaqueCondition(guard), line),
        };
        self.opaque_conditions.insert(guard, variable);
        analysis.diagram.make_literal(variable, YES)
    }
}
