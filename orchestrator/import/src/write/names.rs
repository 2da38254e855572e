//! Allocates unique names in the manifest, and emits each name's entry on first use.

use gantry_config::manifest::is_valid_name;
use gantry_probes::Language;
use rustc_hash::FxHashSet;

use super::Writer;
use super::options::as_setting;
use super::toml::{self, Toml};
use crate::analysis::{ProjectOption, VariableKind};
use crate::decision_diagram::{ALWAYS, Guard, Variable};

#[derive(Clone)]
pub struct NameAllocator(FxHashSet<String>);

/// Setting names treat `-` and `_` as equal.
fn normalize_name(name: &str) -> String {
    name.replace('_', "-")
}

impl NameAllocator {
    pub fn new() -> NameAllocator {
        let keywords =
            ["true", "false", "defined", "in", "cross", "project-dir", "build-dir", "source-dir"];
        let settings = gantry_config::settings::list_built_in_setting_names().into_iter();
        NameAllocator(
            settings.chain(keywords.map(String::from)).map(|name| normalize_name(&name)).collect(),
        )
    }

    /// Reserves `name`. Returns `false` if it is invalid or already reserved.
    pub fn try_reserve(&mut self, name: &str) -> bool {
        is_valid_name(name) && self.0.insert(normalize_name(name))
    }

    pub fn reserve_unique(&mut self, hint: &str) -> String {
        let tokens = hint
            .split(|character: char| !character.is_ascii_alphanumeric() && character != '_')
            .filter(|part| !part.is_empty());
        let stem = tokens.take(7).collect::<Vec<_>>().join("_");
        let stem = if is_valid_name(&stem) { stem } else { format!("_{stem}") };
        let numbered_names = (2..).map(|number| format!("{stem}_{number}"));
        [stem.clone()]
            .into_iter()
            .chain(numbered_names)
            .find(|name| self.try_reserve(name))
            .unwrap_or(stem)
    }

    /// Reserves a name for `option`. `--enable-X` and `--with-X` look up `enable-X` or `with-X`,
    /// then `X`.
    pub fn reserve_option_name(&mut self, option: &ProjectOption, is_bool: bool) -> String {
        if let Some(setting) = as_setting(option).filter(|_| is_bool) {
            return setting.to_owned();
        }
        let full_name = normalize_name(&option.variable);
        match full_name.strip_prefix("enable-").or(full_name.strip_prefix("with-")) {
            Some(short_name) if self.try_reserve(short_name) => short_name.to_owned(),
            Some(_) if self.try_reserve(&full_name) => full_name,
            _ => self.reserve_unique(&option.variable),
        }
    }
}

impl Writer<'_> {
    /// Adds a `[values]` entry for the makefile variable or conditional `name`, and returns its
    /// name.
    pub fn add_makefile_value(&mut self, name: &str, value: Toml) -> String {
        // A conditional often has the same name as a macro, but not always the same value.
        let is_free = self.names.try_reserve(name);
        let name = if is_free {
            name.to_owned()
        } else {
            self.names.reserve_unique(&format!("AM_{name}"))
        };
        self.makefile_values.push((name.clone(), value));
        name
    }

    fn declare_conditional(&mut self, name: &str, guard: Guard) -> String {
        let formatted_condition = self.format_condition(guard, ALWAYS);
        if formatted_condition == name {
            return formatted_condition;
        }
        self.add_makefile_value(
            name,
            Toml::Table(toml::make_keys([("that", toml::make_string(formatted_condition))])),
        )
    }

    pub fn declare_variable(&mut self, variable: Variable) -> String {
        if !self.declared_variables.insert(variable)
            && let Some(name) = self.variable_names.get(&variable)
        {
            return name.clone();
        }
        let info = self.analysis.get_variable(variable);
        let name = match &info.kind {
            VariableKind::BuiltinEnum(name)
            | VariableKind::BuiltinCondition(name)
            | VariableKind::BuiltinSetting(name)
            | VariableKind::UserFlags(name) => (*name).to_owned(),
            VariableKind::Compiler(language) => {
                if *language == Language::C { "cc" } else { "cxx" }.to_owned()
            }
            VariableKind::OptionItems(option) => self.declare_variable(*option),
            VariableKind::ProbeValue(probe, detail) => self.declare_variable(*probe) + detail,
            VariableKind::Probe(_) => {
                self.pending_probes.push(variable);
                self.choose_probe_name(variable)
            }
            VariableKind::Unknown { .. } => {
                let file =
                    info.file.as_deref().map_or("", |file| file.trim_end_matches("Makefile.am"));
                let parts: Vec<_> = file.split('/').filter(|part| !part.is_empty()).collect();
                self.names.reserve_unique(&format!(
                    "{} line_{}",
                    parts.last().unwrap_or(&""),
                    info.line
                ))
            }
            VariableKind::TargetReference(name) => name.clone(),
            VariableKind::AutomakeConditional(name, guard) => {
                self.declare_conditional(name, *guard)
            }
            VariableKind::NamedList(name, tokens) => {
                let list = Toml::Array(self.format_list(tokens, ALWAYS));
                self.add_makefile_value(name, list)
            }
            VariableKind::NamedText(hint, text) => {
                let keys = self.format_value(text, ALWAYS);
                let value = self.format_guarded_value(ALWAYS, keys);
                self.intern_value(hint, value)
            }
            // Options are named in advance. The other kinds are written inline as conditions.
            VariableKind::Option(_)
            | VariableKind::OptionContains(..)
            | VariableKind::Comparison(..)
            | VariableKind::OpaqueCondition(_) => {
                self.variable_names.get(&variable).cloned().unwrap_or_default()
            }
        };
        self.variable_names.insert(variable, name.clone());
        name
    }
}
