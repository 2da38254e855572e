//! Emits the project-level tables: name, settings, options and requirements.

use super::options::{self, as_setting, format_choice};
use super::toml::{self, Keys, Table};
use super::{UnresolvedValue, Writer, make_table};
use crate::analysis::{BUILD_DIR, SOURCE_DIR, VariableKind};
use crate::decision_diagram::{ALWAYS, Guard, NEVER};
use crate::manifest_model::ManifestModel;
use crate::text;

pub fn make_preamble(unresolved_values: &[UnresolvedValue]) -> Table {
    let mut comment =
        "Written by `gantry import`. Edit it freely: nothing regenerates it.".to_owned();
    if !unresolved_values.is_empty() {
        comment += "\nSearch for `unsettled` to find what could not be translated.";
    }
    Table { comment: Some(comment), ..Table::default() }
}

impl Writer<'_> {
    pub fn emit_project_tables(&mut self, model: &ManifestModel) -> Vec<Table> {
        let mut project = toml::make_keys([
            ("name", toml::make_string(&model.name)),
            ("version", toml::make_string(&model.version)),
        ]);
        project.extend(
            model.homepage.iter().map(|url| ("homepage".to_owned(), toml::make_string(url))),
        );
        let mut settings = Keys::new();
        settings.extend(
            model.opt_level.iter().map(|level| ("opt-level".to_owned(), toml::make_string(level))),
        );
        settings.extend(
            self.analysis
                .default_prefix
                .iter()
                .map(|prefix| ("prefix".to_owned(), toml::make_string(prefix))),
        );
        for (variable, domain) in
            self.domains.by_variable.iter().filter(|(_, domain)| domain.is_bool)
        {
            let VariableKind::Option(option) = self.analysis.get_kind(*variable) else { continue };
            let is_no = |default| format_choice(self.analysis, *variable, default) == "no";
            // Libtool applies an explicit default even if the manifest does not reference the
            // option.
            let is_disabled = option.default.as_deref() == Some("no")
                || domain.default.is_some_and(is_no) && self.declared_variables.contains(variable);
            let setting = as_setting(option).filter(|_| is_disabled && option.help.is_some());
            settings.extend(setting.map(|name| (name.to_owned(), toml::make_bare(false))));
        }
        [make_table("project", project), make_table("settings", settings)]
            .into_iter()
            .flatten()
            .collect()
    }

    pub fn emit_options(&mut self) -> Keys {
        let mut keys = Keys::new();
        for (variable, domain) in &self.domains.by_variable {
            let VariableKind::Option(option) = self.analysis.get_kind(*variable) else { continue };
            let name = self.variable_names.get(variable).cloned().unwrap_or_default();
            // Keep an unused option for users who pass it, unless a built-in setting has its name.
            let short_name =
                option.variable.strip_prefix("enable_").or(option.variable.strip_prefix("with_"));
            let is_user_option = short_name.is_some_and(|short_name| {
                !gantry_config::settings::list_built_in_setting_names()
                    .contains(&short_name.to_owned())
            });
            if as_setting(option) != Some(&name)
                && (is_user_option || self.declared_variables.contains(variable))
            {
                keys.push((
                    name,
                    options::format_declaration(self.analysis, *variable, option, domain),
                ));
            }
        }
        keys
    }

    /// Returns `message` with each symbol replaced by a description.
    pub fn format_message(&self, message: &str) -> String {
        let describe_character = |character: char| match text::decode_symbol(character)
            .map(|symbol| (symbol, self.analysis.get_kind(symbol)))
        {
            None => character.to_string(),
            Some((_, VariableKind::Compiler(_))) => "the compiler".to_owned(),
            Some((option, VariableKind::Option(_))) => {
                format!("<{}>", self.variable_names.get(&option).map_or("", String::as_str))
            }
            Some(_) => "...".to_owned(),
        };
        let message: String = message
            .replace(SOURCE_DIR, ".")
            .replace(BUILD_DIR, ".")
            .chars()
            .map(describe_character)
            .collect();
        message.split_whitespace().collect::<Vec<_>>().join(" ")
    }

    pub fn make_requirement(&mut self, failure_guard: Guard, message: &str) -> Option<Table> {
        let failure_guard = Some(self.simplify_condition(failure_guard, ALWAYS))
            .filter(|failure_guard| *failure_guard != NEVER)?;
        let required_condition =
            self.format_condition(self.analysis.diagram.not(failure_guard), ALWAYS);
        let keys = toml::make_keys([
            ("that", toml::make_string(required_condition)),
            ("message", toml::make_string(message.replace("${", "$${"))),
        ]);
        Some(Table { header: toml::format_header(&["require"], true), keys, comment: None })
    }

    pub fn emit_requirements(&mut self) -> Vec<Table> {
        let mut tables = Vec::new();
        for failure in &self.analysis.failures {
            let cases = failure.message.enumerate_cases(&self.analysis.diagram, failure.guard, 1);
            let get_unconditional_text = || {
                failure
                    .message
                    .map_guards(|guard| if guard == ALWAYS { guard } else { NEVER })
                    .concat_segments()
            };
            let message = cases
                .and_then(|mut cases| cases.pop())
                .map_or_else(get_unconditional_text, |(_, message)| message);
            let message = self.format_message(message.split("\nSee ").next().unwrap_or(""));
            tables.extend(self.make_requirement(failure.guard, &message));
        }
        tables
    }

    /// Returns a requirement that the host is one that the interpreter models.
    pub fn make_host_requirement(&self) -> Option<Table> {
        let mut tests = vec!["host.os == 'linux'".to_owned()];
        let uses_build_os = self.analysis.outputs.contains_key("build_os");
        for info in &self.analysis.variables {
            if let VariableKind::BuiltinEnum(name) = info.kind {
                tests.push(format!("{name} in ['{}']", info.choices.join("', '")));
            }
        }
        let message =
            "`configure` was not imported for this host type; check what it does on this host";
        let keys = toml::make_keys([
            ("that", toml::make_string(tests.join(" && "))),
            ("message", toml::make_string(message)),
        ]);
        uses_build_os.then(|| Table {
            header: toml::format_header(&["require"], true),
            keys,
            comment: None,
        })
    }
}
