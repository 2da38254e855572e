//! Allocates and deduplicates the variables that represent probes and their values.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::analysis::{Analysis, Check, Probe, ProbeContext, VariableKind, YES};
use crate::decision_diagram::{ALWAYS, DecisionDiagram, Guard, NEVER, Variable};
use crate::text::Symbol;

#[derive(Default)]
pub struct ProbeRegistry {
    /// The number of macro definitions so far.
    pub macro_count: usize,
    /// The text of the last "checking ..." message.
    pub description: Option<String>,
    /// The variables of each probe, which differ only in guard and description.
    variables_by_probe: FxHashMap<Probe, Vec<Variable>>,
    /// The probes whose failure aborts the script, each with its guard.
    required: FxHashMap<Variable, Guard>,
    value_symbols: FxHashMap<(Variable, &'static str), Symbol>,
}

impl ProbeRegistry {
    /// Returns the variable for `check`, reusing an identical probe that covers `path_condition`.
    pub fn intern_probe(
        &mut self,
        analysis: &mut Analysis,
        path_condition: Guard,
        check: Check,
        context: ProbeContext,
        line: u32,
    ) -> Variable {
        let macro_count = if check.runs_compiler() { self.macro_count } else { 0 };
        let key = Probe { guard: NEVER, check, context, macro_count, description: None };
        let covers_path = |variable: &&Variable| match analysis.get_kind(**variable) {
            VariableKind::Probe(probe) => analysis.diagram.implies(path_condition, probe.guard),
            _ => false,
        };
        if let Some(existing) =
            self.variables_by_probe.get(&key).into_iter().flatten().find(covers_path)
        {
            return *existing;
        }
        // A program or package lookup has no side effects, so one result is valid on every path.
        let is_lookup = matches!(key.check, Check::Program(_) | Check::Package(_));
        let guard = if is_lookup && !key.check.get_subject().has_symbols() {
            ALWAYS
        } else {
            path_condition
        };
        let probe = Probe { guard, description: self.description.clone(), ..key.clone() };
        let variable = analysis.add_variable(VariableKind::Probe(Rc::new(probe)), line);
        self.variables_by_probe.entry(key).or_default().push(variable);
        variable
    }

    /// Returns the symbol for `field` of the result of `probe`. An empty `field` is its value.
    pub fn intern_value(
        &mut self,
        analysis: &mut Analysis,
        probe: Variable,
        field: &'static str,
        line: u32,
    ) -> Symbol {
        let add_symbol = || analysis.add_variable(VariableKind::ProbeValue(probe, field), line);
        *self.value_symbols.entry((probe, field)).or_insert_with(add_symbol)
    }

    /// Marks a probe as required if `abort_condition` is exactly the failure of that probe.
    pub fn record_abort(&mut self, analysis: &Analysis, abort_condition: Guard) {
        let diagram = &analysis.diagram;
        if let Some(node) = diagram.get_node(abort_condition)
            && let VariableKind::Probe(probe) = analysis.get_kind(node.variable)
            && abort_condition
                == diagram.and_not(probe.guard, diagram.make_literal(node.variable, YES))
        {
            self.required.insert(node.variable, probe.guard);
        }
    }

    /// Simplifies `guard` by assuming that required probes succeed. This removes dependencies
    /// between probes, so that they can run in parallel.
    pub fn assume_required(
        &self,
        diagram: &DecisionDiagram,
        path_condition: Guard,
        guard: Guard,
    ) -> Guard {
        let is_required = |variable: Variable| {
            self.required
                .get(&variable)
                .is_some_and(|probe_guard| diagram.implies(path_condition, *probe_guard))
        };
        match diagram.get_node(guard).filter(|node| is_required(node.variable)) {
            Some(node) if diagram.implies(path_condition, node.get_child(YES)) => ALWAYS,
            _ => guard,
        }
    }
}
