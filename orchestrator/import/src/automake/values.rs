//! Symbols for the values that have a name in the manifest.

use super::importer::Importer;
use super::model::ValueKey;
use crate::analysis::{GuardedArguments, VariableKind, YES};
use crate::decision_diagram::{Guard, NEVER};
use crate::document::Item;
use crate::text::{self, SymbolicText};

impl Importer<'_> {
    pub fn intern_symbol(&mut self, key: ValueKey, kind: VariableKind) -> String {
        let symbol =
            self.named_values.entry(key).or_insert_with(|| self.analysis.add_variable(kind, 0));
        text::encode_symbol(*symbol).into()
    }

    pub fn get_token_kind(&self, token: &str) -> Option<&VariableKind> {
        text::parse_symbol(token).map(|symbol| self.analysis.get_kind(symbol))
    }

    /// Returns the symbol for `${name}`, where `name` is in scope in a target.
    pub fn intern_reference(&mut self, name: &str) -> String {
        self.intern_symbol(
            ValueKey::Reference(name.to_owned()),
            VariableKind::TargetReference(name.to_owned()),
        )
    }

    pub fn get_setting_guard(&mut self, name: &'static str) -> Guard {
        let symbol = self.intern_symbol(
            ValueKey::Reference(name.to_owned()),
            VariableKind::BuiltinCondition(name),
        );
        text::parse_symbol(&symbol)
            .map_or(NEVER, |variable| self.diagram().make_literal(variable, YES))
    }

    pub fn intern_text(&mut self, hint: &str, text: SymbolicText) -> String {
        self.intern_symbol(
            ValueKey::Text(text.clone()),
            VariableKind::NamedText(hint.to_owned(), text),
        )
    }

    /// Returns a symbol for the `configure` variable `name` if `value` is non-constant and contains
    /// no shell syntax.
    pub fn intern_data_variable(
        &mut self,
        name: &str,
        value: &SymbolicText,
    ) -> Option<SymbolicText> {
        let concatenated_text = value.concat_segments();
        let is_code =
            concatenated_text.contains(|character| "\"'`$\\;|&<>()*?\n".contains(character));
        let is_unknown =
            text::find_symbols(&concatenated_text).any(|symbol| self.analysis.is_unknown(symbol));
        let is_data = value.to_unconditional().is_none() && !is_code && !is_unknown;
        is_data.then(|| self.intern_text(&format!("{name}_text"), value.clone()).as_str().into())
    }

    /// The user's `-O` flag is last in Automake's commands and first in Gantry's. To preserve its
    /// precedence, the project's `-O` flags apply only at the default `opt-level`, and a redundant
    /// flag for that level is removed.
    pub fn restrict_opt_level_flags(&self, tokens: GuardedArguments) -> GuardedArguments {
        let Some((default, is_default)) = self.default_opt_level else { return tokens };
        let (diagram, mut has_other_level) = (self.diagram(), NEVER);
        let restrict_token = |(guard, token): (Guard, String)| {
            let guard = match token.strip_prefix("-O") {
                Some(level) if level == default => diagram.and(guard, has_other_level),
                Some(_) => {
                    has_other_level = diagram.or(has_other_level, diagram.and(guard, is_default));
                    diagram.and(guard, is_default)
                }
                None => guard,
            };
            (guard != NEVER).then_some((guard, token))
        };
        tokens.into_iter().filter_map(restrict_token).collect()
    }

    /// Returns `text` as one unconditional string, using a named value if it has conditions.
    pub fn make_string_item(&mut self, hint: &str, text: SymbolicText) -> Item {
        match text.to_unconditional() {
            Some(_) => Item::Text(text),
            None => Item::Text(self.intern_text(hint, text).as_str().into()),
        }
    }

    /// Whether `token` specifies libraries or library directories.
    pub fn is_library(&self, token: &str) -> bool {
        match self.get_token_kind(token) {
            Some(VariableKind::NamedList(_, tokens)) => {
                tokens.iter().any(|(_, token)| self.is_library(token))
            }
            Some(VariableKind::ProbeValue(_, detail)) => *detail == ".libs",
            _ => token.starts_with("-l") || token.starts_with("-L"),
        }
    }

    /// Whether `token`, or any element of the list that it names, satisfies `predicate`.
    pub fn may_match(&self, token: &str, predicate: fn(&str) -> bool) -> bool {
        match self.get_token_kind(token) {
            Some(VariableKind::NamedList(_, tokens)) => {
                tokens.iter().any(|(_, token)| predicate(token))
            }
            _ => predicate(token),
        }
    }
}
