//! Emits `[defines]`, and finds the macros that equal a probe's result.

use super::Writer;
use super::toml::{self, Keys, Toml};
use crate::analysis::{Check, Macro, VariableKind, YES};
use crate::decision_diagram::{ALWAYS, Guard, NEVER, Variable};
use crate::text::{self, SymbolicText};

/// Returns the contents of `value` if it is a C string literal that needs no escapes.
fn unquote_c_string(value: &str) -> Option<&str> {
    value.strip_prefix('"')?.strip_suffix('"').filter(|inner| needs_no_escapes(inner))
}

fn needs_no_escapes(text: &str) -> bool {
    let is_special = |character: char| {
        matches!(character, '"' | '\\')
            || character.is_control()
            || character.is_alphabetic() && !character.is_ascii()
    };
    !text.contains(is_special) && !text.contains("??")
}

impl Writer<'_> {
    fn enumerate_macro_cases(&self, definition: &Macro) -> Option<Vec<(Guard, String)>> {
        let value = self.resolve_options(&definition.value, definition.defined);
        value.enumerate_cases(&self.analysis.diagram, self.restrict_guard(definition.defined), 4)
    }

    /// Returns the probe whose own macro equals `definition`, if there is one.
    fn find_defining_probe(&self, definition: &Macro) -> Option<Variable> {
        let (diagram, cases) = (&self.analysis.diagram, self.enumerate_macro_cases(definition)?);
        let value_symbol = cases.iter().find_map(|(_, value)| text::parse_symbol(value));
        let variable = match value_symbol.map(|symbol| self.analysis.get_kind(symbol)) {
            Some(VariableKind::ProbeValue(probe, "")) => *probe,
            _ => diagram.get_node(cases.first()?.0)?.variable,
        };
        let probe = self.get_probe(variable).filter(|probe| probe.check.runs_compiler())?;
        let condition = self.restrict_guard(probe.guard);
        let [success_guard, failure_guard] = [
            diagram.and(condition, diagram.make_literal(variable, YES)),
            diagram.and_not(condition, diagram.make_literal(variable, YES)),
        ];
        let symbol = value_symbol.map(text::encode_symbol).unwrap_or_default().to_string();
        let is_constant =
            probe.check.get_subject().to_constant().is_some_and(|subject| subject.is_ascii());
        let expected = match probe.check {
            Check::Declaration(_) if is_constant => {
                vec![(success_guard, "1"), (failure_guard, "0")]
            }
            Check::SizeOf(_) if is_constant && cases.len() == 1 => vec![(condition, &*symbol)],
            Check::SizeOf(_) if is_constant => {
                vec![(success_guard, &*symbol), (failure_guard, "0")]
            }
            Check::Integer(_) | Check::SizeOf(_) => vec![(success_guard, &*symbol)],
            Check::Prints(_) | Check::ExitStatus(_) => return None,
            _ => vec![(success_guard, "1")],
        };
        let is_same = cases.iter().all(|(guard, value)| expected.contains(&(*guard, value)));
        (is_same && cases.len() == expected.len()).then_some(variable)
    }

    /// Names each probe after the macro that it defines, and each condition after the macro that is
    /// defined exactly when it is true.
    pub fn assign_macro_names(&mut self) {
        for (name, definition) in self.macros.clone() {
            if let Some(probe) = self
                .find_defining_probe(definition)
                .filter(|probe| self.macro_probes.insert(*probe))
            {
                self.variable_names.insert(probe, name.to_owned());
            } else if self.is_switch(definition) {
                let guard = self.simplify_condition(definition.defined, ALWAYS);
                self.macro_names.entry(guard).or_insert_with(|| name.to_owned());
            }
        }
    }

    fn is_switch(&self, definition: &Macro) -> bool {
        let cases = self.enumerate_macro_cases(definition);
        matches!(cases.as_deref(), Some([(_, value)]) if value == "1")
    }

    pub fn emit_defines(&mut self) -> Keys {
        let mut defines = Keys::new();
        for (name, definition) in self.macros.clone() {
            let probe = self.find_defining_probe(definition).filter(|probe| {
                self.variable_names.get(probe).is_some_and(|probe_name| probe_name == name)
            });
            let value = match (probe, self.restrict_guard(definition.defined)) {
                (Some(probe), _) => {
                    self.declare_variable(probe);
                    continue;
                }
                (_, NEVER) => continue,
                (_, ALWAYS) if self.is_switch(definition) => toml::make_bare(true),
                (_, defined) if self.is_switch(definition) => Toml::Table(toml::make_keys([(
                    "that",
                    toml::make_string(self.format_macro_condition(name, defined)),
                )])),
                (_, defined) => {
                    let keys = self.format_macro(name, &definition.value, defined);
                    self.format_guarded_value(defined, keys)
                }
            };
            defines.push((name.to_owned(), value));
        }
        defines
    }

    fn format_macro(&mut self, name: &str, value: &SymbolicText, defined: Guard) -> Keys {
        if let Some(keys) = self.format_cases(value, defined, &mut Self::format_macro_value) {
            return keys;
        }
        let value = self.resolve_options(value, defined);
        let ends = [value.segments().first(), value.segments().last()];
        if ends.iter().flatten().all(|segment| segment.guard == ALWAYS)
            && unquote_c_string(&value.concat_segments()).is_some()
        {
            return self
                .format_join(&value.map_strings(|segment| segment.replace('"', "")), defined);
        }
        toml::make_keys([(
            "code",
            toml::make_string(self.format_string(&format!("{name}_part"), &value, defined)),
        )])
    }

    fn format_macro_value(&mut self, value: &str) -> Keys {
        let (key, value) = match (value.parse::<u32>(), unquote_c_string(value)) {
            (Ok(number), _) if number.to_string() == value => ("value", toml::make_bare(number)),
            (_, Some(inner)) if inner == self.version => {
                ("value", toml::make_string("${project.version}"))
            }
            // A string that is a single reference would keep the type of the referenced value.
            (_, Some(inner)) if text::parse_symbol(inner).is_some() => {
                ("join", toml::make_string(self.interpolate_symbols(inner)))
            }
            (_, Some(inner)) => ("value", toml::make_string(self.interpolate_symbols(inner))),
            _ => ("code", toml::make_string(self.interpolate_symbols(value))),
        };
        toml::make_keys([(key, value)])
    }
}
