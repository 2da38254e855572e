//! Formats strings and lists as manifest values.

use gantry_probes::Language;

use super::Writer;
use super::options::{OptionType, format_choice};
use super::toml::{self, Keys, Toml};
use crate::analysis::{
    BUILD_DIR, Check, GuardedArguments, NOT_SPECIFIED, SOURCE_DIR, VariableKind,
};
use crate::decision_diagram::{ALWAYS, Guard, NEVER, Variable};
use crate::document::Item;
use crate::text::{self, Segment, SymbolicText};

/// A text with more alternatives than this is written as a `join` of segments.
const MAX_CASES: usize = 6;

/// A repeated list of at least this many bytes gets a name.
const MIN_SHARED_LIST_LENGTH: usize = 120;

fn make_reference(name: &str) -> Toml {
    toml::make_string(format!("${{{name}}}"))
}

impl Writer<'_> {
    /// Returns the guarded strings that replace `symbol`, if it is an option whose manifest value
    /// differs from its text in the script.
    fn get_option_alternatives(&self, symbol: Variable) -> Option<GuardedArguments> {
        let (VariableKind::Option(option), Some(domain)) =
            (self.analysis.get_kind(symbol), self.domains.by_variable.get(&symbol))
        else {
            return None;
        };
        let make_guard =
            |choice| self.restrict_guard(self.analysis.diagram.make_literal(symbol, choice));
        let default_text = option.default.as_deref().unwrap_or("").to_owned();
        match &domain.option_type {
            OptionType::Enum(values) => {
                let format_value = |choice| {
                    if choice == NOT_SPECIFIED {
                        default_text.clone()
                    } else {
                        format_choice(self.analysis, symbol, choice).to_owned()
                    }
                };
                Some(
                    values
                        .iter()
                        .map(|choice| (make_guard(*choice), format_value(*choice)))
                        .collect(),
                )
            }
            OptionType::String if domain.default.is_none() && !default_text.is_empty() => {
                let is_specified = self.analysis.diagram.not(make_guard(NOT_SPECIFIED));
                Some(vec![
                    (is_specified, text::encode_symbol(symbol).into()),
                    (make_guard(NOT_SPECIFIED), default_text),
                ])
            }
            _ => None,
        }
    }

    fn resolve_token_options(
        &self,
        guard: Guard,
        token: &str,
        care_set: Guard,
    ) -> GuardedArguments {
        let (diagram, care_set) = (&self.analysis.diagram, self.restrict_guard(care_set));
        let mut tokens = vec![(self.restrict_guard(guard), token.to_owned())];
        let mut symbols: Vec<_> = text::find_symbols(token).collect();
        symbols.sort_unstable();
        symbols.dedup();
        for (symbol, alternatives) in symbols
            .into_iter()
            .filter_map(|symbol| Some((symbol, self.get_option_alternatives(symbol)?)))
        {
            let expand_token = |(guard, token): &(Guard, String)| -> GuardedArguments {
                let substitute_value = |(value_guard, value): &(Guard, String)| {
                    (
                        diagram.and(*guard, *value_guard),
                        token.replace(text::encode_symbol(symbol), value),
                    )
                };
                alternatives
                    .iter()
                    .map(substitute_value)
                    .filter(|(guard, _)| *guard != NEVER)
                    .collect()
            };
            tokens = tokens.iter().flat_map(expand_token).collect();
        }
        tokens.retain(|(guard, _)| !diagram.excludes(care_set, *guard));
        for (guard, _) in &mut tokens {
            if diagram.implies(care_set, *guard) {
                *guard = ALWAYS;
            }
        }
        tokens
    }

    /// Rewrites `text` for the options' inferred types, and merges adjacent segments with equal
    /// guards.
    pub fn resolve_options(&self, text: &SymbolicText, care_set: Guard) -> SymbolicText {
        let mut join_keys = GuardedArguments::new();
        for (guard, token) in text
            .segments()
            .iter()
            .flat_map(|segment| self.resolve_token_options(segment.guard, &segment.text, care_set))
        {
            match join_keys.last_mut().filter(|(previous_guard, _)| *previous_guard == guard) {
                Some((_, previous_text)) => previous_text.push_str(&token),
                None => join_keys.push((guard, token)),
            }
        }
        join_keys.into_iter().map(|(guard, text)| Segment { guard, text: text.into() }).collect()
    }

    pub fn is_list(&self, symbol: Variable) -> bool {
        match self.analysis.get_kind(symbol) {
            VariableKind::UserFlags(_)
            | VariableKind::OptionItems(_)
            | VariableKind::NamedList(..) => true,
            VariableKind::ProbeValue(_, detail) => matches!(*detail, ".cflags" | ".libs"),
            _ => self
                .domains
                .by_variable
                .get(&symbol)
                .is_some_and(|domain| matches!(domain.option_type, OptionType::List(_))),
        }
    }

    /// Returns a name whose value is the text of `symbol`. The items of a list are joined.
    pub fn get_text_name(&mut self, symbol: Variable) -> String {
        let name = self.declare_variable(symbol);
        let (hint, keys) = match self.analysis.get_kind(symbol) {
            VariableKind::Compiler(language) => {
                let join_keys =
                    [("join", make_reference(&name)), ("separator", toml::make_string(" "))];
                let configured_values = [
                    toml::make_keys([("when", toml::make_string(&name))]),
                    toml::make_keys(join_keys),
                ]
                .concat();
                let fallback = toml::make_keys([(
                    "value",
                    toml::make_string(if *language == Language::C { "gcc" } else { "g++" }),
                )]);
                (
                    "command",
                    toml::make_keys([(
                        "first",
                        Toml::Array(vec![Toml::Table(configured_values), Toml::Table(fallback)]),
                    )]),
                )
            }
            kind if self.is_list(symbol) => {
                let separator = if matches!(kind, VariableKind::Option(_)) { "," } else { " " };
                (
                    "text",
                    toml::make_keys([
                        ("join", make_reference(&name)),
                        ("separator", toml::make_string(separator)),
                    ]),
                )
            }
            _ => return name,
        };
        self.intern_value(&format!("{name}_{hint}"), Toml::Table(keys))
    }

    /// Returns the name of the `[values]` entry for `value`, and adds the entry if there is none.
    pub fn intern_value(&mut self, hint: &str, value: Toml) -> String {
        if let Some(name) = self.value_names.get(&value) {
            return name.clone();
        }
        let name = self.names.reserve_unique(hint);
        self.value_names.insert(value.clone(), name.clone());
        self.values.push((name.clone(), value));
        name
    }

    pub fn interpolate_symbols(&mut self, text: &str) -> String {
        let mut output = String::new();
        for character in text.replace("${", "$${").chars() {
            let Some(symbol) = text::decode_symbol(character) else {
                output.push(character);
                continue;
            };
            // `$${` would be parsed as an escape.
            if output.ends_with('$') {
                output.pop();
                output += &format!("${{{}}}", self.intern_value("dollar", toml::make_string("$")));
            }
            output += &format!("${{{}}}", self.get_text_name(symbol));
        }
        output.replace(SOURCE_DIR, "${project-dir}").replace(BUILD_DIR, "${build-dir}")
    }

    /// Returns a name for `text` that can be evaluated even if its symbols are undefined.
    pub fn intern_joined_text(&mut self, text: &SymbolicText) -> String {
        let mut tokens = GuardedArguments::new();
        for segment in text.segments() {
            for run in
                segment.text.split_inclusive(|character| text::decode_symbol(character).is_some())
            {
                let literal =
                    run.trim_end_matches(|character| text::decode_symbol(character).is_some());
                let parts =
                    [literal, &run[literal.len()..]].into_iter().filter(|part| !part.is_empty());
                tokens.extend(parts.map(|part| (segment.guard, part.to_owned())));
            }
        }
        let items = self.group_by_guard(&tokens, ALWAYS, &mut |writer, token| {
            toml::make_string(writer.interpolate_symbols(token))
        });
        self.intern_value("text", Toml::Table(toml::make_keys([("join", Toml::Array(items))])))
    }

    fn group_by_guard(
        &mut self,
        tokens: &[(Guard, String)],
        care_set: Guard,
        format_item: &mut dyn FnMut(&mut Self, &str) -> Toml,
    ) -> Vec<Toml> {
        let mut items = Vec::new();
        for group in tokens.chunk_by(|left, right| left.0 == right.0) {
            let mut values: Vec<_> =
                group.iter().map(|(_, token)| format_item(self, token)).collect();
            let mut keys = self.make_when_key(group[0].0, care_set);
            if keys.is_empty() {
                items.append(&mut values);
            } else {
                keys.push((
                    "value".to_owned(),
                    if values.len() == 1 { values.remove(0) } else { Toml::Array(values) },
                ));
                items.push(Toml::Table(keys));
            }
        }
        items
    }

    /// Formats an argument list, without the user's flags.
    pub fn format_list(&mut self, tokens: &[(Guard, String)], care_set: Guard) -> Vec<Toml> {
        let is_user_flags = |token: &str| {
            text::parse_symbol(token).is_some_and(|symbol| {
                matches!(self.analysis.get_kind(symbol), VariableKind::UserFlags(_))
            })
        };
        let project_tokens = tokens.iter().filter(|(_, token)| !is_user_flags(token));
        let tokens: GuardedArguments = project_tokens
            .flat_map(|(guard, token)| self.resolve_token_options(*guard, token, care_set))
            .collect();
        let tokens = self.collapse_flag_groups(tokens, care_set);
        self.group_by_guard(&tokens, care_set, &mut |writer, token| {
            let Some(symbol) = text::parse_symbol(token) else {
                return toml::make_string(writer.interpolate_symbols(token));
            };
            if let VariableKind::NamedText(name, text) = writer.analysis.get_kind(symbol)
                && name.is_empty()
            {
                return Toml::Table(writer.format_join(text, care_set));
            }
            let is_single_token = match writer.analysis.get_kind(symbol) {
                VariableKind::ProbeValue(probe, _) => !matches!(
                    writer.get_probe(*probe).map(|probe| &probe.check),
                    Some(Check::Command(..) | Check::Prints(_))
                ),
                kind => !matches!(kind, VariableKind::Option(_) | VariableKind::Unknown { .. }),
            };
            if is_single_token || writer.is_list(symbol) {
                make_reference(
                    &writer
                        .get_flag_list_name(symbol)
                        .unwrap_or_else(|| writer.declare_variable(symbol)),
                )
            } else {
                Toml::Table(toml::make_keys([(
                    "split",
                    make_reference(&writer.declare_variable(symbol)),
                )]))
            }
        })
    }

    /// Returns the list, or a reference to it if it is long and repeated.
    pub fn format_shared_list(
        &mut self,
        hint: &str,
        tokens: &GuardedArguments,
        care_set: Guard,
    ) -> Option<Toml> {
        let list = Toml::Array(
            Some(self.format_list(tokens, care_set)).filter(|items| !items.is_empty())?,
        );
        let inline = list.format_inline();
        // A name inside a string may be undefined where `care_set` is false.
        let mut strings = inline.split('"').filter(|string| string.contains("${"));
        let is_safe = strings.all(|string| {
            string.starts_with("${") && string.ends_with('}') && string.matches('$').count() == 1
        });
        let key = (tokens.clone(), if is_safe { ALWAYS } else { care_set });
        *self.counts.lists.entry(key.clone()).or_default() += 1;
        if inline.len() < MIN_SHARED_LIST_LENGTH
            || self.first_pass_counts.lists.get(&key).is_none_or(|count| *count < 2)
        {
            return Some(list);
        }
        let value = self.format_guarded_value(key.1, toml::make_keys([("value", list)]));
        Some(Toml::Array(vec![make_reference(&self.intern_value(hint, value))]))
    }

    /// Returns the shortest `[values]` entry for `keys` under `condition`.
    pub fn format_guarded_value(&mut self, condition: Guard, keys: Keys) -> Toml {
        let mut keys = [self.make_when_key(condition, ALWAYS), keys].concat();
        if matches!(keys.as_slice(), [(key, _)] if key == "value") {
            keys.remove(0).1
        } else {
            Toml::Table(keys)
        }
    }

    /// Formats `text` as one case or as a `first` table, using `format_case` for each alternative.
    /// Returns `None` if a `join` of segments would be shorter.
    pub fn format_cases(
        &mut self,
        text: &SymbolicText,
        care_set: Guard,
        format_case: &mut dyn FnMut(&mut Self, &str) -> Keys,
    ) -> Option<Keys> {
        let (diagram, mut remaining_guard) =
            (&self.analysis.diagram, self.restrict_guard(care_set));
        let text = self.resolve_options(text, care_set);
        let mut cases = text.enumerate_cases(diagram, remaining_guard, 4 * MAX_CASES)?;
        let is_sequence = cases.len() > MAX_CASES.min(text.segments().len() + 1);
        if is_sequence && cases.len() > text.segments().len() {
            return None;
        }
        // The last row needs no condition, so put the longest condition last.
        cases.sort_by_cached_key(|(guard, _)| {
            diagram.get_support(diagram.restrict(*guard, remaining_guard)).len()
        });
        let mut rows = Vec::new();
        for (guard, case) in cases {
            let get_size =
                |care_set| diagram.get_support(self.simplify_condition(guard, care_set)).len();
            let [remaining_size, standalone_size] = [remaining_guard, care_set].map(get_size);
            let assumption =
                if remaining_size < standalone_size { remaining_guard } else { care_set };
            rows.push([self.make_when_key(guard, assumption), format_case(self, &case)].concat());
            remaining_guard = diagram.and_not(remaining_guard, guard);
        }
        Some(match rows.len() {
            0 => format_case(self, ""),
            1 => rows.remove(0),
            _ => toml::make_keys([(
                "first",
                Toml::Array(rows.into_iter().map(Toml::Table).collect()),
            )]),
        })
    }

    pub fn format_join(&mut self, text: &SymbolicText, care_set: Guard) -> Keys {
        let tokens: GuardedArguments = self
            .resolve_options(text, care_set)
            .segments()
            .iter()
            .map(|segment| (segment.guard, segment.text.to_string()))
            .collect();
        let items = self.group_by_guard(&tokens, care_set, &mut |writer, token| {
            toml::make_string(writer.interpolate_symbols(token))
        });
        toml::make_keys([("join", Toml::Array(items))])
    }

    pub fn format_value(&mut self, text: &SymbolicText, care_set: Guard) -> Keys {
        let format_case = &mut |writer: &mut Self, case: &str| {
            toml::make_keys([("value", toml::make_string(writer.interpolate_symbols(case)))])
        };
        self.format_cases(text, care_set, format_case)
            .unwrap_or_else(|| self.format_join(text, care_set))
    }

    /// Formats `text` as one string, in which each run of conditional segments is a reference to a
    /// named value.
    pub fn format_string(&mut self, hint: &str, text: &SymbolicText, care_set: Guard) -> String {
        let (text, mut output) = (self.resolve_options(text, care_set), String::new());
        for run in text
            .segments()
            .chunk_by(|left, right| (left.guard == ALWAYS) == (right.guard == ALWAYS))
        {
            let run: SymbolicText = run.iter().cloned().collect();
            output += &match run.to_unconditional() {
                Some(unconditional) => self.interpolate_symbols(&unconditional),
                None => {
                    let keys = self.format_value(&run, care_set);
                    let value = self.format_guarded_value(care_set, keys);
                    format!("${{{}}}", self.intern_value(hint, value))
                }
            };
        }
        output
    }

    pub fn format_keys(&mut self, keys: &[(String, Item)], care_set: Guard) -> Keys {
        keys.iter()
            .filter_map(|(key, item)| Some((key.clone(), self.format_item(key, item, care_set)?)))
            .collect()
    }

    pub fn format_item(&mut self, hint: &str, item: &Item, care_set: Guard) -> Option<Toml> {
        Some(match item {
            Item::Text(text) => toml::make_string(self.format_string(hint, text, care_set)),
            Item::List(tokens) => Toml::Array(
                Some(self.format_list(tokens, care_set)).filter(|items| !items.is_empty())?,
            ),
            Item::When(guard) => self.make_when_key(*guard, ALWAYS).pop()?.1,
            Item::That(guard) => Toml::Table(toml::make_keys([(
                "that",
                toml::make_string(self.format_condition(*guard, care_set)),
            )])),
            Item::Switch(guard) => match &*self.format_condition(*guard, care_set) {
                "false" => return None,
                "true" => toml::make_bare(true),
                condition => toml::make_string(condition),
            },
            Item::False => toml::make_bare(false),
            Item::Table(keys) => {
                Toml::Table(Some(self.format_keys(keys, care_set)).filter(|keys| !keys.is_empty())?)
            }
            Item::Value(text) => {
                let keys = self.format_value(text, care_set);
                self.format_guarded_value(ALWAYS, keys)
            }
        })
    }
}
