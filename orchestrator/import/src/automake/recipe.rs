//! Expands recipes, and converts them to shell scripts.

use super::expand::Scope;
use super::importer::Importer;
use super::model::Keys;
use super::quoting::{QuotedChar, Quoting, annotate_quoting, to_symbolic_text};
use crate::analysis::{BUILD_DIR, GuardedArguments, SOURCE_DIR, VariableKind};
use crate::decision_diagram::{ALWAYS, Guard, NEVER};
use crate::document::Item;
use crate::text::{self, SymbolicText};

pub struct RecipeLine {
    pub condition: Guard,
    pub text: SymbolicText,
    pub may_fail: bool,
}

impl Importer<'_> {
    /// Expands `recipe` under `care_set`, and strips the `@`, `-` and `+` line prefixes.
    pub fn expand_recipe(
        &mut self,
        scope: &mut Scope,
        recipe: &[(Guard, String)],
        care_set: Guard,
    ) -> Vec<RecipeLine> {
        let mut lines = Vec::new();
        for (guard, unexpanded) in recipe {
            let condition = self.diagram().and(*guard, care_set);
            let characters = annotate_quoting(
                &self.expand_text(scope, unexpanded).simplify_under(self.diagram(), condition),
            );
            let prefix_length =
                characters.iter().take_while(|prefix| "@-+ \t".contains(prefix.character)).count();
            let may_fail = characters[..prefix_length].iter().any(|prefix| prefix.character == '-');
            let text = to_symbolic_text(&characters[prefix_length..])
                .map_strings(|segment| self.relocate_paths(segment));
            let condition = if condition == care_set { ALWAYS } else { condition };
            if condition != NEVER && !text.is_empty() {
                lines.push(RecipeLine { condition, text, may_fail });
            }
        }
        lines
    }

    /// Passes paths and values to the script as environment variables, so that the shell never
    /// parses them as code.
    pub fn make_script_keys(&mut self, lines: &[RecipeLine]) -> Keys {
        let (mut script, mut environment) = (SymbolicText::default(), Vec::new());
        for (index, line) in lines.iter().enumerate() {
            let mut text = self.replace_symbols_with_variables(&line.text, &mut environment);
            if lines.len() > 1 || line.may_fail {
                let body = std::mem::replace(&mut text, "( ".into());
                text.append(&body);
                text.push(if body.concat_segments().contains('#') { "\n)" } else { " )" });
                text.push(match (line.may_fail, index + 1 == lines.len()) {
                    (true, _) => " || true\n",
                    (_, true) => "\n",
                    _ => " || exit\n",
                });
            }
            script.append(&text.apply_guard(self.diagram(), line.condition));
        }
        let script = script.to_unconditional().unwrap_or_else(|| self.intern_text("", script));
        let mut command = vec!["/bin/sh".to_owned(), "-c".into(), script];
        let inputs = self.intern_reference("inputs");
        if lines.iter().any(|line| line.text.concat_segments().contains(&inputs)) {
            command.extend(["sh".to_owned(), inputs]);
        }
        let command: GuardedArguments = command.into_iter().map(|token| (ALWAYS, token)).collect();
        vec![("command", Item::List(command)), ("environment", Item::Table(environment))]
    }

    fn replace_symbols_with_variables(
        &mut self,
        line: &SymbolicText,
        environment: &mut Vec<(String, Item)>,
    ) -> SymbolicText {
        let (characters, mut output) = (annotate_quoting(line), Vec::<QuotedChar>::new());
        for current in &characters {
            let (value, hint, is_path) = match text::decode_symbol(current.character)
                .map(|symbol| self.analysis.get_kind(symbol))
            {
                _ if SOURCE_DIR.ends_with(current.character) => {
                    (SOURCE_DIR.to_owned(), "top_srcdir", true)
                }
                _ if BUILD_DIR.ends_with(current.character) => {
                    (BUILD_DIR.to_owned(), "top_builddir", true)
                }
                None => {
                    output.push(*current);
                    continue;
                }
                Some(VariableKind::TargetReference(_)) => (String::new(), "", true),
                Some(VariableKind::BuiltinSetting(name)) => (current.character.into(), *name, true),
                Some(VariableKind::NamedText(name, _)) => {
                    (current.character.into(), name.trim_end_matches("_text"), false)
                }
                Some(_) => (current.character.into(), "value", false),
            };
            // Remove the slash that begins `SOURCE_DIR` or `BUILD_DIR`.
            output.pop_if(|_| value.starts_with('/'));
            let name = match hint {
                "" => "@".to_owned(),
                "value" => format!(
                    "MAKE_VALUE_{}",
                    text::decode_symbol(current.character).map_or(0, |symbol| symbol.0)
                ),
                _ => format!("MAKE_{}", hint.replace('-', "_").to_uppercase()),
            };
            let reference = match (current.quoting, is_path, name == "@") {
                (Quoting::Double, _, true) => "$*".to_owned(),
                (Quoting::Single, _, true) => "'\"$*\"'".to_owned(),
                (Quoting::Single, ..) => format!("'\"${name}\"'"),
                (Quoting::None, true, _) => format!("\"${name}\""),
                _ => format!("${{{name}}}"),
            };
            output.extend(reference.chars().map(|character| QuotedChar { character, ..*current }));
            if name != "@" && environment.iter().all(|(existing, _)| *existing != name) {
                // A value may be undefined where the script does not use it.
                let uses = characters
                    .iter()
                    .filter(|other| other.character == current.character)
                    .map(|other| other.guard);
                environment.push((
                    name,
                    Item::Text(SymbolicText::with_guard(self.diagram().or_all(uses), value)),
                ));
            }
        }
        to_symbolic_text(&output)
    }
}

/// Whether `line` only removes `target` or creates its directory, as Gantry does before every step.
pub fn is_redundant_setup(line: &RecipeLine, target: &str) -> bool {
    let directory = target.rsplit_once('/').map_or(".", |(directory, _)| directory);
    let text = line.text.to_unconditional().unwrap_or_default();
    let tokens: Vec<_> = text.split_whitespace().collect();
    tokens == ["rm", "-f", target] || tokens == ["mkdir", "-p", directory]
}
