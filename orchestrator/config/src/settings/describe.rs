//! Formats the output of `configure --help`, `profiles` and `explain`.

use camino::Utf8Path;
use gantry_diagnostics::columns::format_columns;
use gantry_diagnostics::diagnostic::Result;
use gantry_diagnostics::origin::{Located, Origin};
use gantry_probes::shell_quote;

use super::Settings;
use super::definition::{self, Definition, Kind, Section};
use super::layer::{LayerValue, Tier};
use super::merge::Setting;
use super::profile::{self, Profile};
use super::saved::SAVED_SETTINGS;
use crate::manifest::Manifest;

/// A heading, and the syntax and summary of each setting.
pub type HelpSection = (String, Vec<Vec<String>>);

pub fn format_help(manifest: Option<&Manifest>) -> Result<String> {
    let format_section =
        |(heading, rows): &HelpSection| format!("\n{heading}\n{}", format_columns(rows));
    Ok(list_help_sections(manifest)?.iter().map(format_section).collect())
}

/// All settings. The options and packages of `manifest` come last, so they remain visible in a
/// terminal.
pub fn list_help_sections(manifest: Option<&Manifest>) -> Result<Vec<HelpSection>> {
    let definitions = definition::list_definitions(manifest)?;
    let project = manifest.map_or("", |manifest| &manifest.project.name);
    let sections = [
        (Section::Directories, "Installation directories:".to_owned()),
        (Section::Compiling, "Compiling (--set KEY=VALUE):".into()),
        (Section::Tools, "Tools:".into()),
        (Section::Cross, "Cross compiling:".into()),
        (Section::Device, "Device code:".into()),
        (Section::Running, "Jobs and caches:".into()),
        (Section::Packages, format!("Packages of {project}:")),
        (Section::Options, format!("Options of {project}:")),
    ];
    let listed_sections = sections.into_iter().map(|(section, heading)| {
        let definitions = definitions.iter().filter(|definition| definition.section == section);
        (
            heading,
            definitions
                .map(|definition| vec![format_usage(definition), format_summary(definition)])
                .collect::<Vec<_>>(),
        )
    });
    Ok(listed_sections.filter(|(_, rows)| !rows.is_empty()).collect())
}

fn format_usage(definition: &Definition) -> String {
    let name = &definition.name;
    let value = match definition.kind {
        _ if !definition.choices.is_empty() && !definition.is_multi_valued() => {
            definition.choices.join("|")
        }
        Kind::List if !definition.choices.is_empty() => {
            format!("{},...", definition.choices.join("|"))
        }
        Kind::Bool => "true|false".into(),
        Kind::Integer => "N".into(),
        Kind::List | Kind::Names => "A,B,...".into(),
        Kind::Flags => "FLAGS".into(),
        Kind::Command | Kind::Compiler => "COMMAND".into(),
        Kind::Directory => "DIR".into(),
        Kind::Text | Kind::Package => "VALUE".into(),
    };
    match (definition.section, definition.kind, definition.variable) {
        (Section::Options, Kind::Bool, _) => format!("--enable-{name}, --disable-{name}"),
        (Section::Options, ..) => format!("--enable-{name}={value}"),
        (Section::Packages, ..) => {
            format!("--{name}[=PREFIX], --{}", name.replacen("with", "without", 1))
        }
        (Section::Directories, ..) => format!("--{name}={value}"),
        (.., Some(variable)) => format!("{name}, {variable}={value}"),
        _ => format!("{name}={value}"),
    }
}

fn format_summary(definition: &Definition) -> String {
    let help = definition.help.split_whitespace().collect::<Vec<_>>().join(" ");
    match join_items(&definition.default) {
        default if default.is_empty() => help,
        default => format!("{help} [{default}]").trim_start().into(),
    }
}

/// Formats a table of the built-in profiles and those of the project at `root`.
pub fn list_profiles(root: &Utf8Path) -> Result<String> {
    let mut rows = vec![];
    for name in profile::list_available_profiles(root) {
        let profile = Profile::load(root, Located::new(name.clone(), Origin::Default))?;
        let document = &profile.document;
        let format_names = |names: &[Located<String>]| join_items(names).replace(' ', ", ");
        let details = [
            ("group", profile.get_group().unwrap_or_default().to_owned()),
            ("extends", format_names(&document.extends)),
            ("excludes", format_names(&document.excludes)),
        ];
        let details = details.iter().filter(|(_, value)| !value.is_empty());
        let details: String = details.map(|(label, value)| format!(" [{label} {value}]")).collect();
        let description = document.description.as_deref().unwrap_or_default();
        let source = if profile.is_built_in { "built-in" } else { "project" };
        rows.push(vec![name, source.into(), format!("{description}{details}").trim().into()]);
    }
    Ok(format_columns(&rows).lines().map(|line| format!("{}\n", &line[2..])).collect())
}

impl Settings {
    /// Formats each layer's value for the setting, package or variable `name`. `None` if it is
    /// unknown.
    pub fn explain_setting(&self, name: &str) -> Option<String> {
        let matches_name = |setting: &&Setting| {
            setting.definition.has_name(name) || setting.definition.variable == Some(name)
        };
        let setting = self.settings.iter().find(matches_name)?;
        let Definition { name, help, default, .. } = &setting.definition;
        let mut rows = vec![];
        if let Some(first) = default.first() {
            let is_effective =
                setting.list_effective_values().all(|layer_value| layer_value.is_additive);
            let location = if first.origin == Origin::Default {
                String::new()
            } else {
                first.origin.to_string()
            };
            rows.push(vec![
                "default".into(),
                join_items(default),
                format_state(is_effective).into(),
                location,
            ]);
        }
        for (index, layer_value) in setting.layer_values.iter().enumerate() {
            let source_suffix = layer_value
                .source_flag
                .as_ref()
                .map_or(String::new(), |source_flag| format!(" (from {})", source_flag.text));
            let equals_effective_value = layer_value.tier != Tier::Replaced
                && setting.list_effective_values().any(|other| {
                    other.layer == layer_value.layer && other.to_text() == layer_value.to_text()
                });
            let is_effective = equals_effective_value || setting.effective_indices.contains(&index);
            let value = format!("{}{source_suffix}", layer_value.to_text());
            let row = vec![
                get_layer_name(layer_value).into(),
                value,
                format_state(is_effective).into(),
                layer_value.origin.to_string(),
            ];
            if !rows.contains(&row) {
                rows.push(row);
            }
        }
        let help = if help.is_empty() { String::new() } else { format!("  # {help}") };
        Some(format!("{name} = {}{help}\n{}", format_value(setting), format_columns(&rows)))
    }

    /// Formats the build directory, its saved settings, and every explicitly assigned setting.
    pub fn format_overview(&self) -> String {
        let directory = self.build_dir.strip_prefix(&self.root).unwrap_or(&self.build_dir);
        let mut text = format!(
            "build directory: {directory}\nprofiles: {}\n",
            self.list_profile_names().join(", ")
        );
        let variables = self.saved.environment.iter();
        let command_tokens: Vec<_> = variables
            .map(|(name, value)| format!("{name}={}", shell_quote(value)))
            .chain(["gantry configure".into()])
            .chain(self.saved.arguments.tokens().iter().map(|token| match token.split_once('=') {
                Some((name, value)) => format!("{name}={}", shell_quote(value)),
                None => shell_quote(token),
            }))
            .collect();
        if command_tokens.len() > 1 {
            text.push_str(&format!(
                "saved in {}:\n  {}\n",
                directory.join(SAVED_SETTINGS),
                command_tokens.join(" ")
            ));
            text.push_str("  Running `gantry configure` again replaces all of this.\n");
        }
        let assigned_settings =
            self.settings.iter().filter(|setting| !setting.effective_indices.is_empty());
        let format_row = |setting: &Setting| {
            let name = &setting.definition.name;
            vec![name.clone(), format_value(setting), self.get_origin_by_name(name).to_string()]
        };
        text + "settings:\n"
            + &format_columns(&assigned_settings.map(format_row).collect::<Vec<_>>())
    }
}

fn get_layer_name(layer_value: &LayerValue) -> &'static str {
    match layer_value.tier {
        Tier::Manifest => "manifest",
        Tier::Profile => "profile",
        Tier::Local => "local file",
        Tier::Replaced | Tier::Variables => "variable",
        Tier::CommandLine => "command line",
    }
}

fn format_state(is_effective: bool) -> &'static str {
    if is_effective { "in force" } else { "replaced" }
}

fn format_value(setting: &Setting) -> String {
    if setting.items.is_empty() { "(none)".into() } else { join_items(&setting.items) }
}

fn join_items(items: &[Located<String>]) -> String {
    items.iter().map(|item| item.as_str()).collect::<Vec<_>>().join(" ")
}
