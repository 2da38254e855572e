//! Computes the variables that conditions and texts depend on, directly or through probes.

use rustc_hash::FxHashSet;

use crate::analysis::{Analysis, GuardedArguments, VariableKind};
use crate::decision_diagram::{Guard, NEVER, Variable};
use crate::document::Item;
use crate::text::{self, SymbolicText};

/// The guards in use, and the symbols used as text, each with its guard.
#[derive(Clone, Default)]
pub struct References {
    pub guards: Vec<Guard>,
    pub symbols: Vec<(Guard, Variable)>,
}

impl References {
    pub fn add_string(&mut self, guard: Guard, string: &str) {
        self.guards.push(guard);
        self.symbols.extend(text::find_symbols(string).map(|symbol| (guard, symbol)));
    }

    pub fn add_text(&mut self, text: &SymbolicText) {
        text.segments().iter().for_each(|segment| self.add_string(segment.guard, &segment.text));
    }

    pub fn add_tokens(&mut self, tokens: &GuardedArguments) {
        tokens.iter().for_each(|(guard, token)| self.add_string(*guard, token));
    }

    pub fn add_item(&mut self, item: &Item) {
        match item {
            Item::Text(text) | Item::Value(text) => self.add_text(text),
            Item::List(tokens) => self.add_tokens(tokens),
            Item::When(guard) | Item::That(guard) | Item::Switch(guard) => self.guards.push(*guard),
            Item::Table(keys) => keys.iter().for_each(|(_, item)| self.add_item(item)),
            Item::False => {}
        }
    }
}

#[derive(Default)]
pub struct Reachability {
    pub nodes: FxHashSet<Guard>,
    pub variables: FxHashSet<Variable>,
    /// The variables that are used as text, and not only compared with constants.
    pub text_variables: FxHashSet<Variable>,
}

impl Reachability {
    /// Computes the transitive closure of `references`, applying `adjust_guard` to each guard.
    pub fn compute(
        analysis: &Analysis,
        mut references: References,
        adjust_guard: &dyn Fn(Guard) -> Guard,
    ) -> Reachability {
        let mut reachability = Reachability::default();
        while !references.guards.is_empty() || !references.symbols.is_empty() {
            let mut worklist = Vec::new();
            for guard in references.guards.drain(..) {
                analysis.diagram.visit_nodes(
                    adjust_guard(guard),
                    &mut reachability.nodes,
                    &mut |node| worklist.push(node.variable),
                );
            }
            for (_, symbol) in
                references.symbols.drain(..).filter(|(guard, _)| adjust_guard(*guard) != NEVER)
            {
                reachability.text_variables.insert(symbol);
                worklist.push(symbol);
            }
            while let Some(variable) = worklist.pop() {
                if !reachability.variables.insert(variable) {
                    continue;
                }
                match analysis.get_kind(variable) {
                    VariableKind::OptionItems(base)
                    | VariableKind::OptionContains(base, _)
                    | VariableKind::ProbeValue(base, _) => worklist.push(*base),
                    VariableKind::Comparison(left, _, right) => {
                        [left, right].into_iter().for_each(|operand| references.add_text(operand))
                    }
                    VariableKind::OpaqueCondition(guard)
                    | VariableKind::AutomakeConditional(_, guard) => references.guards.push(*guard),
                    VariableKind::NamedList(_, tokens) => references.add_tokens(tokens),
                    VariableKind::NamedText(_, text) => references.add_text(text),
                    VariableKind::Probe(probe) if adjust_guard(probe.guard) != NEVER => {
                        references.guards.push(probe.guard);
                        references.add_text(&probe.check.get_subject());
                        probe
                            .context
                            .get_argument_lists()
                            .into_iter()
                            .for_each(|tokens| references.add_tokens(tokens));
                    }
                    _ => {}
                }
            }
        }
        reachability
    }
}
