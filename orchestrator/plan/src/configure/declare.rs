//! Declares every name before probing, so that duplicate and undefined names are rejected early.

use gantry_config::manifest::{
    Declared, FromToml, Manifest, OPTIMIZATION_LEVEL, Reference, Scope, is_valid_name,
};
use gantry_config::settings::keys;
use gantry_diagnostics::diagnostic::{Diagnostic, Error, MAX_DIAGNOSTICS, Result};
use gantry_diagnostics::origin::{Located, Origin};
use indexmap::map::Entry;
use rustc_hash::FxHashSet;

use super::config_values::{ConfigValue, ConfigValues, Provenance};
use super::task::{Output, Task};
use crate::flags::ValidatedSettings;

pub fn declare_names(
    manifest: &Manifest,
    validated_settings: &ValidatedSettings,
    tasks: &[Task<'_>],
) -> Result<ConfigValues> {
    let mut config_values = ConfigValues::default();
    let mut diagnostics = Vec::new();
    let mut declare_name = |name: &str, config_value: ConfigValue| {
        diagnostics.extend(insert_name(&mut config_values, name, config_value))
    };

    let settings = &validated_settings.settings;
    let read_setting = |name: &str| ConfigValue {
        value: settings.lookup(name).unwrap_or_default(),
        origin: settings.get_origin_by_name(name),
        choices: settings.get_choices(name),
        ..ConfigValue::default()
    };
    for (name, value) in super::builtins::list_builtin_values(manifest, validated_settings)? {
        let is_macro = name == OPTIMIZATION_LEVEL;
        let origin = if is_macro { settings.get_origin(keys::OPT_LEVEL) } else { Origin::Default };
        declare_name(
            name,
            ConfigValue {
                value,
                origin,
                is_macro,
                provenance: Provenance::BuiltIn,
                ..ConfigValue::default()
            },
        );
    }
    for option in &manifest.options {
        declare_name(&option.name, read_setting(&option.name));
        if let Some(Located { value: name, origin }) = &option.define {
            let (help, origin) = (option.help.clone(), origin.clone());
            let provenance = Provenance::Derived(vec![option.name.value.clone()]);
            declare_name(
                name,
                ConfigValue {
                    origin,
                    is_macro: true,
                    help,
                    provenance,
                    ..read_setting(&option.name)
                },
            );
        }
    }
    for task in tasks {
        for Output { name, is_macro, help } in task.list_outputs() {
            let (help, is_unlocked) = (help.cloned(), task.is_unlocked());
            declare_name(
                &name.value,
                ConfigValue {
                    origin: name.origin,
                    is_macro,
                    is_unlocked,
                    help,
                    ..ConfigValue::default()
                },
            );
        }
    }
    // The project's names take precedence, so that a new setting never breaks a manifest.
    for name in settings.list_names() {
        if !config_values.names.contains_key(&name) {
            let config_value = read_setting(&name);
            config_values.names.insert(name, config_value);
        }
    }
    Error::reject_all(diagnostics)?;
    check_references(manifest, tasks, &config_values)?;
    Ok(config_values)
}

fn insert_name(
    config_values: &mut ConfigValues,
    name: &str,
    config_value: ConfigValue,
) -> Option<Diagnostic> {
    let is_identifier = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    if !is_valid_name(name) || (config_value.is_macro && !is_identifier) {
        let kind = if config_value.is_macro { "a C macro" } else { "a value" };
        return Some(
            Diagnostic::error(format!("`{name}` cannot be the name of {kind}"))
                .with_origin(&config_value.origin),
        );
    }
    match config_values.names.entry(name.to_owned()) {
        Entry::Vacant(entry) => {
            entry.insert(config_value);
            None
        }
        Entry::Occupied(first) if matches!(first.get().provenance, Provenance::BuiltIn) => Some(
            Diagnostic::error(format!("Gantry itself defines `{name}`"))
                .with_origin(&config_value.origin),
        ),
        Entry::Occupied(first) => Some(
            Diagnostic::error(format!("two entries would both define `{name}`"))
                .with_origin(&first.get().origin)
                .with_origin(&config_value.origin)
                .hint("remove one, or change its `name`"),
        ),
    }
}

fn check_references(
    manifest: &Manifest,
    tasks: &[Task<'_>],
    config_values: &ConfigValues,
) -> Result<()> {
    fn iter_references<T: FromToml>(
        entries: &[Declared<T>],
    ) -> impl Iterator<Item = Reference<'_>> {
        entries.iter().flat_map(Declared::list_references)
    }
    let iter_package_names = || manifest.packages.iter().map(|package| &package.name.value);
    let package_names: FxHashSet<_> = iter_package_names().collect();
    let unknown_package = tasks
        .iter()
        .flat_map(Task::list_packages)
        .find(|name| !package_names.contains(&name.value));
    if let Some(name) = unknown_package {
        let error = Diagnostic::error(format!("there is no package `{}`", name.value));
        return Err(error
            .with_origin(&name.origin)
            .suggest_closest(name, iter_package_names())
            .into());
    }
    let hidden_macros =
        tasks.iter().flat_map(Task::iter_hidden_macros).filter(|name| name.value != "*");
    let hidden_macros =
        hidden_macros.map(|name| Reference { name, origin: &name.origin, compared_with: None });
    let references = tasks.iter().flat_map(Task::list_inputs).chain(hidden_macros);
    let references = references
        .chain(iter_references(&manifest.headers))
        .chain(iter_references(&manifest.files));
    let mut diagnostics = Vec::new();
    let mut references: Vec<_> = references.chain(iter_references(&manifest.targets)).collect();
    references.extend(iter_references(&manifest.installs));
    manifest.dist.collect_references(&mut references);
    manifest
        .directories
        .iter()
        .for_each(|directory| directory.defaults.collect_references(&mut references));
    for reference in references {
        if diagnostics.len() > MAX_DIAGNOSTICS {
            break;
        }
        for diagnostic in
            config_values.check_reference(&reference).err().iter().flat_map(Error::diagnostics)
        {
            if !diagnostics.contains(diagnostic) {
                diagnostics.push(diagnostic.clone());
            }
        }
    }
    Error::reject_all(diagnostics)
}
