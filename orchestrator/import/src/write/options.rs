//! Infers the narrowest type of each option that the script's use of it allows.
//!
//! In the script an option is any text, or absent. If only `yes` and `no` have an effect, it
//! becomes a boolean: Gantry rejects other values, and the conditions on them are removed.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::reachability::Reachability;
use super::toml::{self, Keys, Toml};
use crate::analysis::{Analysis, NOT_SPECIFIED, ProjectOption, VariableKind};
use crate::decision_diagram::{Choice, DecisionDiagram, Guard, Node, Variable};
use crate::text::{self, SymbolicText};

#[derive(Clone, PartialEq)]
pub enum OptionType {
    /// A finite set of values. It includes [`NOT_SPECIFIED`] if that is equivalent to no other
    /// value.
    Enum(Vec<Choice>),
    String,
    List(Vec<String>),
}

pub struct Domain {
    pub option_type: OptionType,
    /// The value that is equivalent to omitting the option.
    pub default: Option<Choice>,
    /// Whether its values are `no` and `yes`, in that order.
    pub is_bool: bool,
}

#[derive(Default)]
pub struct Domains {
    pub by_variable: BTreeMap<Variable, Domain>,
    restricted_guards: RefCell<FxHashMap<Guard, Guard>>,
}

/// Returns the built-in boolean setting that replaces `option`, if there is one.
pub fn as_setting(option: &ProjectOption) -> Option<&str> {
    option.variable.strip_prefix("enable_").filter(|name| matches!(*name, "shared" | "static"))
}

impl Domains {
    pub fn new(analysis: &mut Analysis, reachability: &Reachability) -> Domains {
        let mut nodes: FxHashMap<Variable, Vec<Rc<Node>>> = FxHashMap::default();
        for node in reachability.nodes.iter().filter_map(|guard| analysis.diagram.get_node(*guard))
        {
            nodes.entry(node.variable).or_default().push(node);
        }
        let mut domains = Domains::default();
        for variable in (0..analysis.variables.len() as u32).map(Variable) {
            if let VariableKind::Option(option) = analysis.get_kind(variable).clone() {
                let nodes = nodes.remove(&variable).unwrap_or_default();
                domains.by_variable.insert(
                    variable,
                    infer_domain(analysis, variable, &option, &nodes, reachability),
                );
            }
        }
        domains
    }

    /// Removes from `guard` the values that the options' types exclude.
    pub fn restrict_to_domains(&self, diagram: &DecisionDiagram, guard: Guard) -> Guard {
        let Some(node) = diagram.get_node(guard) else { return guard };
        if let Some(cached) = self.restricted_guards.borrow().get(&guard) {
            return *cached;
        }
        let listed_choices = node.cases.iter().map(|(choice, _)| *choice);
        let (choices, otherwise): (Vec<_>, _) = match self.by_variable.get(&node.variable) {
            Some(Domain { option_type: OptionType::Enum(values), .. }) => {
                (values[1..].to_vec(), node.get_child(values[0]))
            }
            Some(Domain { default: Some(_), .. }) => {
                (listed_choices.filter(|choice| *choice != NOT_SPECIFIED).collect(), node.otherwise)
            }
            _ => (listed_choices.collect(), node.otherwise),
        };
        let cases = choices
            .into_iter()
            .map(|choice| (choice, self.restrict_to_domains(diagram, node.get_child(choice))));
        let restricted_guard = diagram.make_node(
            node.variable,
            cases.collect(),
            self.restrict_to_domains(diagram, otherwise),
        );
        self.restricted_guards.borrow_mut().insert(guard, restricted_guard);
        restricted_guard
    }
}

fn infer_domain(
    analysis: &mut Analysis,
    variable: Variable,
    option: &ProjectOption,
    nodes: &[Rc<Node>],
    reachability: &Reachability,
) -> Domain {
    let [no, yes] = ["no", "yes"].map(|value| analysis.intern_choice(variable, value));
    let explicit_default =
        option.default.as_ref().map(|default| analysis.intern_choice(variable, default));
    let info = analysis.get_variable(variable);
    let mut items = Vec::new();
    for later_variable in &analysis.variables[variable.0 as usize..] {
        if let VariableKind::OptionContains(list, item) = &later_variable.kind
            && *list == variable
            && !items.contains(item)
        {
            items.push(item.clone());
        }
    }
    let is_equivalent = |left: Choice, right: Choice| {
        nodes.iter().all(|node| node.get_child(left) == node.get_child(right))
    };
    let unlisted_choice = Choice::MAX;
    if !items.is_empty() {
        return Domain {
            option_type: OptionType::List(items),
            default: explicit_default,
            is_bool: false,
        };
    }

    let mut values = vec![no, yes];
    let is_significant = |choice: &Choice| {
        !info.choices[*choice as usize].is_empty() && !is_equivalent(*choice, unlisted_choice)
    };
    let listed_choices =
        (1..info.choices.len() as Choice).filter(is_significant).chain(explicit_default);
    for choice in listed_choices {
        if !values.contains(&choice) {
            values.push(choice);
        }
    }
    let is_text = reachability.text_variables.contains(&variable);
    let candidates = explicit_default
        .into_iter()
        .chain(values.iter().copied().filter(|_| explicit_default.is_none() || !is_text));
    let default = candidates.into_iter().find(|choice| is_equivalent(*choice, NOT_SPECIFIED));

    let diagram = &analysis.diagram;
    let has_known_value = diagram.or_all(
        values.iter().chain([&NOT_SPECIFIED]).map(|choice| diagram.make_literal(variable, *choice)),
    );
    let rejects_other_values = analysis.failures.iter().any(|failure| {
        diagram.get_node(failure.guard).is_some_and(|node| node.variable == variable)
            && diagram.excludes(failure.guard, has_known_value)
    });
    let takes_text = option.takes_value
        || is_text && !option.variable.starts_with("enable_") && option.variable != "with_pic";
    let placeholder = text::encode_symbol(variable);
    let uses_unknown_value = |value: &SymbolicText| {
        value.segments().iter().any(|segment| {
            segment.text.contains(placeholder) && !diagram.implies(segment.guard, has_known_value)
        })
    };
    let takes_text = takes_text
        || analysis.macros.values().any(|definition| {
            !diagram.implies(definition.defined, has_known_value)
                && uses_unknown_value(&definition.value)
        });
    if takes_text && !rejects_other_values && as_setting(option).is_none() {
        return Domain { option_type: OptionType::String, default, is_bool: false };
    }
    if values.len() > 2 {
        let named_choices = (1..info.choices.len() as Choice)
            .filter(|choice| !info.choices[*choice as usize].is_empty());
        for choice in named_choices {
            if !values.contains(&choice) {
                values.push(choice);
            }
        }
    }
    if as_setting(option).is_some() && default.is_some_and(|choice| choice == yes || choice == no) {
        values.truncate(2);
    }
    if default.is_none() {
        values.push(NOT_SPECIFIED);
    }
    let is_rejected = |choice: &Choice| {
        analysis
            .failures
            .iter()
            .any(|failure| diagram.implies(diagram.make_literal(variable, *choice), failure.guard))
    };
    if values.len() > 2 && !values.iter().all(is_rejected) {
        values.retain(|choice| {
            Some(*choice) == default || *choice == NOT_SPECIFIED || !is_rejected(choice)
        });
    }
    Domain { is_bool: values == [no, yes], option_type: OptionType::Enum(values), default }
}

/// Returns the text that a user writes for `choice` of an enumerated variable.
pub fn format_choice(analysis: &Analysis, variable: Variable, choice: Choice) -> &str {
    let info = analysis.get_variable(variable);
    match &*info.choices[choice as usize] {
        "\0" if info.choices.iter().any(|text| &**text == "auto") => "default",
        "\0" => "auto",
        text => text,
    }
}

pub fn format_declaration(
    analysis: &Analysis,
    variable: Variable,
    option: &ProjectOption,
    domain: &Domain,
) -> Toml {
    let format_value = |choice: &Choice| format_choice(analysis, variable, *choice);
    let make_array =
        |items: Vec<&str>| Toml::Array(items.into_iter().map(toml::make_string).collect());
    let default = domain.default.as_ref().map(format_value);
    let mut keys: Keys = match &domain.option_type {
        _ if domain.is_bool => toml::make_keys([
            ("type", toml::make_string("bool")),
            ("default", toml::make_bare(default == Some("yes"))),
        ]),
        OptionType::Enum(values) => toml::make_keys([
            ("type", toml::make_string("choice")),
            ("default", toml::make_string(default.unwrap_or_else(|| format_value(&NOT_SPECIFIED)))),
            ("choices", make_array(values.iter().map(format_value).collect())),
        ]),
        OptionType::String => {
            let mut keys = toml::make_keys([("type", toml::make_string("string"))]);
            keys.extend(default.map(|default| ("default".to_owned(), toml::make_string(default))));
            keys
        }
        OptionType::List(items) => toml::make_keys([
            ("type", toml::make_string("list")),
            (
                "default",
                make_array(
                    default
                        .unwrap_or("")
                        .split([',', ' '])
                        .filter(|item| !matches!(*item, "" | "no"))
                        .collect(),
                ),
            ),
            ("choices", make_array(items.iter().map(String::as_str).collect())),
        ]),
    };
    keys.extend(option.help.iter().map(|help| ("help".to_owned(), toml::make_string(help))));
    Toml::Table(keys)
}
