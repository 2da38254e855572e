//! `--enable-X`, `--with-X` and the variables that a user may set.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::store::{Store, Value};
use crate::analysis::{Analysis, NOT_SPECIFIED, ProjectOption, VariableKind};
use crate::decision_diagram::{ALWAYS, Choice, Guard, Variable};
use crate::text::SymbolicText;

/// The project's options, keyed by shell variable name.
#[derive(Default)]
pub struct OptionTable {
    /// Options that the script declares but has not yet read or assigned.
    inactive: FxHashMap<Rc<str>, ProjectOption>,
    active: FxHashMap<Rc<str>, Variable>,
}

impl OptionTable {
    pub fn declare_option(&mut self, name: Rc<str>, option: ProjectOption) {
        self.inactive.entry(name).or_insert(option);
    }

    /// Allocates the variable of option `name` on its first use. That keeps it close, in the
    /// diagram's variable order, to the probes that it guards.
    pub fn activate_option(
        &mut self,
        analysis: &mut Analysis,
        variables: &mut Store,
        name: &str,
        line: u32,
    ) {
        let Some((name, option)) = self.inactive.remove_entry(name) else { return };
        let variable = analysis.add_variable(VariableKind::Option(option), line);
        let diagram = &analysis.diagram;
        let is_set = diagram.not(diagram.make_literal(variable, NOT_SPECIFIED));
        let text = SymbolicText::from(variable).apply_guard(diagram, is_set);
        variables.insert_default(&name, Value { is_set, text });
        self.active.insert(name, variable);
    }

    /// Records the first constant assigned to an unset option as its default. Returns the option's
    /// symbol if that equals `value`, which eliminates most "is set" conditions, or else `value`.
    pub fn infer_default(
        &self,
        analysis: &mut Analysis,
        path_condition: Guard,
        name: &str,
        value: Value,
    ) -> Value {
        let Some(&variable) = self.active.get(name) else { return value };
        let Some(constant) = value
            .text
            .to_constant()
            .filter(|constant| value.is_set == ALWAYS && !constant.is_empty())
        else {
            return value;
        };
        let (diagram, info) = (&analysis.diagram, &mut analysis.variables[variable.0 as usize]);
        let is_current_choice = |choice: usize| {
            diagram.implies(path_condition, diagram.make_literal(variable, choice as Choice))
        };
        let equals_option = match &mut info.kind {
            VariableKind::Option(option) if is_current_choice(NOT_SPECIFIED as usize) => {
                **option.default.get_or_insert_with(|| constant.as_str().into()) == constant
            }
            _ => info
                .choices
                .iter()
                .position(|choice| **choice == constant)
                .is_some_and(is_current_choice),
        };
        if equals_option { variable.into() } else { value }
    }
}

/// Parses the entries of `configure --help`, keyed by shell variable name.
pub fn parse_help(script: &str) -> FxHashMap<Rc<str>, ProjectOption> {
    let headings =
        ["\nOptional Features:\n", "\nOptional Packages:\n", "\nSome influential environment"];
    let start = headings.iter().filter_map(|heading| script.find(heading)).min();
    let help = start.and_then(|start| script[start..].split("\n_ACEOF").next()).unwrap_or("");
    let mut entries: Vec<(&str, String)> = Vec::new();
    for line in help.lines() {
        let text = line.trim();
        let is_variable =
            line.strip_prefix("  ").is_some_and(|entry| entry.starts_with(char::is_uppercase));
        match (text.split_once(char::is_whitespace).unwrap_or((text, "")), entries.last_mut()) {
            ((usage, description), _)
                if is_variable || usage.starts_with("--") && !line.starts_with("         ") =>
            {
                entries.push((usage, description.to_owned()));
            }
            (_, Some((_, description))) if line.starts_with([' ', '\t']) => {
                description.extend([" ", text])
            }
            _ => entries.push(("", String::new())),
        }
    }
    let mut options = FxHashMap::<Rc<str>, ProjectOption>::default();
    for (usage, description) in entries {
        let flag = usage.split(['=', '[', '(', ',']).next().unwrap_or("");
        let name = flag.trim_start_matches('-').replace(['-', '.', '+'], "_");
        let prefix_pairs = [("disable_", "enable_"), ("without_", "with_")].into_iter();
        let positive_name = prefix_pairs
            .filter_map(|(negative_prefix, positive_prefix)| {
                Some(format!("{positive_prefix}{}", name.strip_prefix(negative_prefix)?))
            })
            .next();
        let description = description.split_whitespace().collect::<Vec<_>>().join(" ");
        // Quote the negative flag, because "do not build X" would be misleading next to `x = true`.
        let help =
            if positive_name.is_some() { format!("{flag}: {description}") } else { description };
        let option = options.entry(positive_name.unwrap_or(name).into()).or_default();
        option.takes_value |=
            usage.contains('=') && !usage.contains("=PKGS") && !usage.contains("yes")
                || !usage.starts_with('-');
        option.help = option.help.take().or(Some(help).filter(|help| !help.is_empty()));
    }
    options
}
