//! Formats the configuration summary: each option and package, with its value and origin.

use gantry_config::manifest::{Manifest, Value};
use gantry_config::settings::keys;
use gantry_diagnostics::columns::format_columns;
use gantry_diagnostics::diagnostic::Result;
use gantry_diagnostics::origin::Origin;

use super::config_values::{ConfigValue, ConfigValues, Provenance};
use crate::flags::ValidatedSettings;

pub fn format_summary(
    manifest: &Manifest,
    validated_settings: &ValidatedSettings,
    config_values: &ConfigValues,
) -> Result<String> {
    let settings = &validated_settings.settings;
    let program = &validated_settings.get_host_compiler()?.argv[0];
    let format_value = |name: &str| {
        config_values.get(name).map_or(String::new(), |config_value| config_value.value.to_string())
    };
    let create_row =
        |name: &str, value: String, explanation: String| vec![name.to_owned(), value, explanation];
    let compiler =
        format!("{} {}", format_value("compiler.family"), format_value("compiler.version"));
    let level = settings.get_text(keys::OPT_LEVEL).unwrap_or_default();
    let mut rows = vec![
        create_row("compiler", compiler, format!("{program} for {}", format_value("host.triple"))),
        create_row("opt-level", level.value.to_owned(), level.origin.to_string()),
    ];
    for option in &manifest.options {
        let Some(ConfigValue { value, origin, .. }) = config_values.get(&option.name) else {
            continue;
        };
        let effective_origin =
            if *origin == option.default.origin { &Origin::Default } else { origin };
        let value = if let Value::Bool(is_on) = value {
            format_switch(*is_on).to_owned()
        } else {
            value.to_string()
        };
        rows.push(create_row(&option.name, value, effective_origin.to_string()));
    }
    for package in &manifest.packages {
        let found_package = config_values.get_package(&package.name);
        let version = found_package
            .and_then(|found_package| found_package.version.as_deref())
            .map(|version| format!(" ({version})"));
        let explanation =
            match config_values.get(&package.name).map(|config_value| &config_value.provenance) {
                Some(Provenance::Skipped(reason)) => Some(reason.clone()),
                Some(Provenance::Checked(attempts)) => {
                    attempts.last().and_then(|last| last.outcome.clone())
                }
                _ => None,
            };
        let value =
            format!("{}{}", format_switch(found_package.is_some()), version.unwrap_or_default());
        rows.push(create_row(&package.name, value, explanation.unwrap_or_default()));
    }
    Ok(format_columns(&rows))
}

fn format_switch(is_on: bool) -> &'static str {
    if is_on { "on" } else { "off" }
}
