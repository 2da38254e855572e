//! Formats conditions in the manifest's grammar. A long or repeated condition gets a `[values]`
//! entry.

use super::options::{OptionType, format_choice};
use super::{Writer, formula, toml};
use crate::analysis::{Check, NOT_SPECIFIED, VariableKind, YES};
use crate::decision_diagram::{ALWAYS, Choice, Guard, NEVER, Node, Variable};
use crate::text::{self, SymbolicText};

/// A condition gets a name if it has this many tests and is repeated.
const MIN_REPEATED_TEST_COUNT: usize = 3;
/// A condition gets a name if it has this many tests.
const MIN_LONG_TEST_COUNT: usize = 12;

#[derive(Clone)]
pub struct FormattedCondition {
    text: String,
    is_sum: bool,
    /// The number of tests in `text`.
    size: usize,
}

fn make_atom(text: String) -> FormattedCondition {
    FormattedCondition { text, is_sum: false, size: 1 }
}

fn negate_test(test: &str) -> String {
    match test.strip_prefix('!') {
        Some(positive) if !test.contains(' ') => positive.to_owned(),
        _ if test.contains(' ') => format!("!({test})"),
        _ => format!("!{test}"),
    }
}

impl Writer<'_> {
    pub fn restrict_guard(&self, guard: Guard) -> Guard {
        self.domains.restrict_to_domains(&self.analysis.diagram, guard)
    }

    /// Simplifies `guard`, assuming that `care_set` is true.
    pub fn simplify_condition(&mut self, guard: Guard, care_set: Guard) -> Guard {
        let (analysis, domains) = (self.analysis, self.domains);
        let guard = formula::simplify_guard(
            &analysis.diagram,
            self.restrict_guard(guard),
            self.restrict_guard(care_set),
        );
        formula::prune_implied_tests(
            analysis,
            &|guard| domains.restrict_to_domains(&analysis.diagram, guard),
            &mut self.pruned_guards,
            guard,
        )
    }

    pub fn format_condition(&mut self, guard: Guard, care_set: Guard) -> String {
        let guard = self.simplify_condition(guard, care_set);
        self.reference_condition(guard).text
    }

    /// Returns the `when` key, or no keys if `guard` is always true.
    pub fn make_when_key(&mut self, guard: Guard, care_set: Guard) -> toml::Keys {
        let text = self.format_condition(guard, care_set);
        if text == "true" {
            Vec::new()
        } else {
            toml::make_keys([("when", toml::make_string(text))])
        }
    }

    /// Formats the condition of the macro `name` without referring to `name` itself.
    pub fn format_macro_condition(&mut self, name: &str, guard: Guard) -> String {
        let guard = self.simplify_condition(guard, ALWAYS);
        let is_self_reference =
            self.macro_names.get(&guard).is_some_and(|macro_name| macro_name == name);
        let formatted_condition = if is_self_reference {
            self.expand_condition(guard)
        } else {
            self.reference_condition(guard)
        };
        formatted_condition.text
    }

    fn reference_condition(&mut self, guard: Guard) -> FormattedCondition {
        if guard == ALWAYS || guard == NEVER {
            return make_atom((guard == ALWAYS).to_string());
        }
        *self.counts.conditions.entry(guard).or_default() += 1;
        if let Some(cached) = self.conditions.get(&guard) {
            return cached.clone();
        }
        let mut formatted_condition = self.expand_condition(guard);
        let is_shared =
            self.first_pass_counts.conditions.get(&guard).is_some_and(|count| *count > 1);
        let negation = self.analysis.diagram.not(guard);
        let min_size = if is_shared { MIN_REPEATED_TEST_COUNT } else { MIN_LONG_TEST_COUNT };
        if let Some(name) = self.macro_names.get(&guard).filter(|_| formatted_condition.size > 1) {
            formatted_condition = make_atom(name.clone());
        } else if let Some(name) =
            self.macro_names.get(&negation).filter(|_| formatted_condition.size > 1)
        {
            formatted_condition = make_atom(negate_test(name));
        } else if formatted_condition.size >= min_size {
            let line = self
                .analysis
                .diagram
                .get_node(guard)
                .map_or(0, |node| self.analysis.get_variable(node.variable).line);
            let name = self.names.reserve_unique(
                &self.condition_name_hints.get(&guard).cloned().unwrap_or(format!("if_{line}")),
            );
            let keys = toml::make_keys([("that", toml::make_string(formatted_condition.text))]);
            self.values.push((name.clone(), toml::Toml::Table(keys)));
            formatted_condition = make_atom(name);
        }
        self.conditions.insert(guard, formatted_condition.clone());
        formatted_condition
    }

    fn expand_condition(&mut self, guard: Guard) -> FormattedCondition {
        let formula = formula::decompose_guard(&self.analysis.diagram, guard);
        if let Some(node) = self.analysis.diagram.get_node(guard).filter(|_| formula.is_empty()) {
            return self.format_test(&node);
        }
        let (mut terms, mut size) = (Vec::new(), 0);
        for product in &formula {
            let mut factors = Vec::new();
            for factor in product {
                let FormattedCondition { text, is_sum, size: factor_size } =
                    self.reference_condition(*factor);
                factors.push(if is_sum && product.len() > 1 { format!("({text})") } else { text });
                size += factor_size;
            }
            terms.push(factors.join(" && "));
        }
        FormattedCondition { text: terms.join(" || "), is_sum: terms.len() > 1, size }
    }

    fn format_test(&mut self, node: &Node) -> FormattedCondition {
        let variable = node.variable;
        let is_true = |choice: &Choice| node.get_child(*choice) == ALWAYS;
        let apply_polarity =
            |test: String| make_atom(if is_true(&YES) { test } else { negate_test(&test) });
        let info = self.analysis.get_variable(variable);
        match &info.kind {
            VariableKind::BuiltinCondition(name) => apply_polarity((*name).to_owned()),
            VariableKind::OpaqueCondition(guard) => {
                let guard = self.simplify_condition(*guard, ALWAYS);
                let FormattedCondition { text, size, is_sum } = self.reference_condition(guard);
                if is_true(&YES) {
                    FormattedCondition { text, size, is_sum }
                } else {
                    FormattedCondition { size, ..make_atom(negate_test(&text)) }
                }
            }
            VariableKind::Probe(_) => apply_polarity(self.format_probe_test(variable)),
            VariableKind::Unknown { is_text: false, .. }
            | VariableKind::AutomakeConditional(..) => {
                apply_polarity(self.declare_variable(variable))
            }
            VariableKind::OptionContains(list, item) => apply_polarity(format!(
                "{} in {}",
                self.format_literal(item),
                self.declare_variable(*list)
            )),
            VariableKind::Comparison(left, operator, right) => apply_polarity(format!(
                "{} {operator} {}",
                self.format_operand(left),
                self.format_operand(right)
            )),
            VariableKind::BuiltinEnum(_) => {
                self.format_enum_test(node, &(0..info.choices.len() as Choice).collect::<Vec<_>>())
            }
            _ => {
                match self
                    .domains
                    .by_variable
                    .get(&variable)
                    .map(|domain| (domain.is_bool, &domain.option_type))
                {
                    Some((true, OptionType::Enum(values))) => {
                        let name = self.declare_variable(variable);
                        make_atom(if is_true(&values[1]) { name } else { negate_test(&name) })
                    }
                    Some((_, OptionType::Enum(values))) => self.format_enum_test(node, values),
                    _ => self.format_string_test(node),
                }
            }
        }
    }

    fn format_enum_test(&mut self, node: &Node, values: &[Choice]) -> FormattedCondition {
        let (true_choices, false_choices): (Vec<_>, Vec<_>) =
            values.iter().partition(|choice| node.get_child(**choice) == ALWAYS);
        let (name, is_positive) =
            (self.declare_variable(node.variable), true_choices.len() <= false_choices.len());
        let choices = if is_positive { true_choices } else { false_choices };
        let texts =
            choices.into_iter().map(|choice| format_choice(self.analysis, node.variable, choice));
        self.format_membership(&name, &texts.collect::<Vec<_>>(), is_positive)
    }

    fn format_membership(
        &mut self,
        name: &str,
        values: &[&str],
        is_positive: bool,
    ) -> FormattedCondition {
        let literals: Vec<_> = values.iter().map(|value| self.format_literal(value)).collect();
        make_atom(match (literals.as_slice(), is_positive) {
            ([literal], true) => format!("{name} == {literal}"),
            ([literal], false) => format!("{name} != {literal}"),
            (_, true) => format!("{name} in [{}]", literals.join(", ")),
            (_, false) => format!("!({name} in [{}])", literals.join(", ")),
        })
    }

    fn format_string_test(&mut self, node: &Node) -> FormattedCondition {
        let (variable, is_positive) = (node.variable, node.otherwise == NEVER);
        let info = self.analysis.get_variable(variable);
        let is_option = matches!(info.kind, VariableKind::Option(_));
        let (mut tests, mut values) = (Vec::new(), Vec::new());
        for (choice, _) in &node.cases {
            let value = &*info.choices[*choice as usize];
            let empty_list = if is_option { "no" } else { "" };
            let absence_test = if is_option && *choice == NOT_SPECIFIED {
                format!("!defined({})", self.declare_variable(variable))
            } else if self.is_list(variable) && value == empty_list {
                negate_test(&self.declare_variable(variable))
            } else {
                values.push(value);
                continue;
            };
            tests.push(if is_positive { absence_test } else { negate_test(&absence_test) });
        }
        if !values.is_empty() {
            let name = self.get_text_name(variable);
            tests.push(self.format_membership(&name, &values, is_positive).text);
        }
        let text = tests.join(if is_positive { " || " } else { " && " });
        FormattedCondition { text, is_sum: is_positive && tests.len() > 1, size: tests.len() }
    }

    fn format_probe_test(&mut self, variable: Variable) -> String {
        if let Some(test) = self.format_flag_test(variable) {
            return test;
        }
        let name = self.declare_variable(variable);
        match self.get_probe(variable).map(|probe| &probe.check) {
            Some(
                Check::Integer(_) | Check::Prints(_) | Check::ExitStatus(_) | Check::Command(..),
            ) => format!("defined({name})"),
            _ => name,
        }
    }

    pub fn format_literal(&mut self, text: &str) -> String {
        if text.parse::<i64>().is_ok_and(|number| number >= 0 && number.to_string() == text) {
            return text.to_owned();
        }
        match ['\'', '"'].into_iter().find(|quote| !text.contains(*quote)) {
            Some(quote) if text.is_ascii() => format!("{quote}{text}{quote}"),
            _ => self.intern_joined_text(&text.into()),
        }
    }

    fn format_operand(&mut self, operand: &SymbolicText) -> String {
        let operand = self.resolve_options(operand, ALWAYS);
        match operand.to_unconditional() {
            Some(text) if !text::has_symbols(&text) => self.format_literal(&text),
            Some(text) if let Some(symbol) = text::parse_symbol(&text) => {
                self.get_text_name(symbol)
            }
            _ => self.intern_joined_text(&operand),
        }
    }
}
