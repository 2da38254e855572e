//! Captures the content of a lock entry from a planned build.

use std::collections::{BTreeMap, BTreeSet};

use gantry_base::Digest;
use gantry_config::manifest::{Scope, Value};
use gantry_config::settings::Settings;
use gantry_diagnostics::diagnostic::Result;
use gantry_diagnostics::event::Events;
use gantry_diagnostics::origin::Origin;
use gantry_diagnostics::redact::contains_credentials;

use super::packages::hash_packages;
use super::secrets::{find_macro_values, hash_text, is_committed, join_tokens, mask_macro_values};
use super::sources::{Coverage, hash_sources};
use super::{Entry, VARIANT_SEPARATOR};
use crate::configure::{Provenance, format_macro_value};
use crate::flags::ValidatedSettings;
use crate::plan::{Plan, PlanInputs, UsedTool};

pub const SETTINGS: &str = "settings";

/// A variable that reaches steps is locked if its name has one of these suffixes.
const SEARCH_PATH_SUFFIXES: [&str; 8] =
    ["PATH", "LIB", "LIBDIR", "INCLUDEDIR", "SDKROOT", "SYSROOT", "SYSROOT_DIR", "EXEC_PREFIX"];
/// A variable whose name contains one of these adds options, and is locked as a digest.
const OPTION_VARIABLE_PARTS: [&str; 2] = ["FLAGS", "OVERRIDE_OPTIONS"];
/// Shorter macro values are not treated as secrets, as they would match unrelated probe results.
const MIN_SECRET_LENGTH: usize = 4;

type Section = BTreeMap<String, SnapshotValue>;

#[derive(Clone)]
pub struct LockSnapshot {
    /// The profiles and the host.
    pub key: (String, String),
    pub sections: BTreeMap<String, Section>,
}

#[derive(Clone, Default)]
pub struct SnapshotValue {
    pub text: String,
    /// `text` with each potential secret replaced by its digest.
    pub public_text: String,
    /// Whether a lock entry without this name still matches.
    pub is_optional: bool,
}

impl From<String> for SnapshotValue {
    fn from(text: String) -> SnapshotValue {
        let public_text = if contains_credentials(&text) { hash_text(&text) } else { text.clone() };
        SnapshotValue { text, public_text, is_optional: false }
    }
}

impl LockSnapshot {
    pub(super) fn to_public_entry(&self) -> Entry {
        let convert_section = |values: &Section| {
            values.iter().map(|(name, value)| (name.clone(), value.public_text.clone())).collect()
        };
        self.sections.iter().map(|(name, values)| (name.clone(), convert_section(values))).collect()
    }

    /// Replaces the digests of the tools and sources with those that a format 1 entry records.
    pub fn use_format1_digests(
        &mut self,
        inputs: PlanInputs,
        plan: &Plan,
        events: &Events,
    ) -> Result<()> {
        let ValidatedSettings { prober, settings, .. } = inputs.validated_settings;
        let tools =
            list_tools(plan, |tool| Ok(prober.compute_format1_digest(&tool.format1_recipe)?))?;
        let tools = tools
            .into_iter()
            .map(|(path, identity)| (make_portable(&path, settings), identity.into()));
        self.sections.insert("tools".to_owned(), tools.collect());
        let sources = hash_sources(inputs, plan, Coverage::AllFiles, events)?.into_iter();
        let sources = sources.map(|(name, checksum)| (name, checksum.into()));
        self.sections.insert("sources".to_owned(), sources.collect());
        Ok(())
    }

    /// Adds what differs in `variant`, the same build with the directories of the format `name`.
    pub fn add_variant(&mut self, name: &str, variant: LockSnapshot) {
        for (section, mut values) in variant.sections {
            for (key, base_value) in self.sections.get(&section).into_iter().flatten() {
                if values.entry(key.clone()).or_default().text == base_value.text {
                    values.remove(key);
                }
            }
            self.sections.insert(format!("{name}{VARIANT_SEPARATOR}{section}"), values);
        }
    }
}

pub fn capture_snapshot(inputs: PlanInputs, plan: &Plan, events: &Events) -> Result<LockSnapshot> {
    let validated_settings = inputs.validated_settings;
    let settings = &validated_settings.settings;
    let create_section = |values: Vec<(String, String)>| -> Section {
        let values = values.into_iter();
        values
            .map(|(name, text)| {
                (make_portable(&name, settings), make_portable(&text, settings).into())
            })
            .collect()
    };

    let sources = hash_sources(inputs, plan, Coverage::DistributedFiles, events)?;
    let unavailable_targets = plan.skipped_targets.iter().filter(|skipped| !skipped.is_disabled);
    let skipped_targets = unavailable_targets
        .map(|skipped| (skipped.target.value.clone(), skipped.skip_reason.to_string()));

    let sections = [
        ("tools", create_section(list_tools(plan, |tool| Ok(tool.digest))?)),
        (SETTINGS, capture_settings(settings)),
        ("environment", capture_variables(settings)),
        ("answers", capture_probe_results(inputs)),
        ("packages", capture_packages(inputs)?),
        ("sources", create_section(sources)),
        ("left-out", create_section(skipped_targets.collect())),
    ];
    let sections = sections.map(|(name, values)| (name.to_owned(), values)).into();
    let host = gantry_probes::Triple(&validated_settings.get_host_compiler()?.driver_triple)
        .without_vendor();
    Ok(LockSnapshot { key: (settings.list_profile_names().join("+"), host), sections })
}

fn capture_settings(settings: &Settings) -> Section {
    let capture_setting = |name: &str| {
        let value = settings.lookup(name)?;
        let mut captured_value = SnapshotValue::from(format_value(&value, settings)?);
        if let Value::List(tokens) = &value
            && captured_value.public_text == captured_value.text
        {
            let tokens: Vec<_> =
                tokens.iter().map(|token| make_portable(token, settings)).collect();
            let is_private =
                |index: usize| !is_committed(&settings.get_items_by_name(name)[index].origin);
            captured_value.public_text = join_tokens(&mask_macro_values(&tokens, is_private));
        }
        // A setting added by a later version is not drift while it has its default value.
        captured_value.is_optional = settings.get_origin_by_name(name) == Origin::Default;
        Some((name.to_owned(), captured_value))
    };
    settings.list_output_affecting_names().filter_map(capture_setting).collect()
}

fn capture_variables(settings: &Settings) -> Section {
    let mut variables = settings.select_passed_variables();
    variables.extend(settings.select_search_variables());
    // `PATH` is not locked; the programs that it resolves are locked by digest.
    variables.remove("PATH");
    let capture_variable = |(name, value): (String, String)| {
        let mut captured_value = SnapshotValue::from(make_portable(&value, settings));
        if OPTION_VARIABLE_PARTS.iter().any(|part| name.contains(part)) {
            captured_value.public_text = hash_text(&captured_value.text);
        } else if !SEARCH_PATH_SUFFIXES.iter().any(|suffix| name.ends_with(suffix)) {
            return None;
        }
        Some((name, captured_value))
    };
    let variables = variables.into_iter().filter(|(_, value)| !value.is_empty());
    variables.filter_map(capture_variable).collect()
}

fn capture_probe_results(inputs: PlanInputs) -> Section {
    let settings = &inputs.validated_settings.settings;
    let secrets = list_private_macro_values(settings);
    let probed_values = inputs.config_values.iter().filter(|(_, config_value)| {
        matches!(config_value.provenance, Provenance::Checked(_)) && !config_value.is_unlocked
    });
    let results = probed_values.filter_map(|(name, config_value)| {
        let text = if config_value.is_macro {
            make_portable(
                format_macro_value(&config_value.value).as_deref().unwrap_or("undefined"),
                settings,
            )
        } else {
            format_value(&config_value.value, settings)?
        };
        let mut captured_value = SnapshotValue::from(text);
        // A probe can return the value of a macro.
        if secrets.iter().any(|secret| captured_value.text.contains(secret)) {
            captured_value.public_text = hash_text(&captured_value.text);
        }
        Some((name.to_owned(), captured_value))
    });
    results.collect()
}

fn capture_packages(inputs: PlanInputs) -> Result<Section> {
    let digests = hash_packages(inputs)?.into_iter().map(|package| {
        let value = SnapshotValue::from(format!("sha256:{}", package.digest));
        let name = make_portable(&package.name, &inputs.validated_settings.settings);
        (name, SnapshotValue { is_optional: package.is_optional, ..value })
    });
    Ok(digests.collect())
}

/// Lists the unquoted macro values in settings that do not come from a committed file.
fn list_private_macro_values(settings: &Settings) -> Vec<String> {
    let mut values = Vec::new();
    for items in settings.list_output_affecting_names().map(|name| settings.get_items_by_name(name))
    {
        let tokens: Vec<_> = items.iter().map(|item| item.value.clone()).collect();
        for (item, offset) in items.iter().zip(find_macro_values(&tokens)) {
            if let Some(offset) = offset.filter(|_| !is_committed(&item.origin)) {
                values.push(item[offset..].trim_matches('"').to_owned());
            }
        }
    }
    values.retain(|value| value.len() >= MIN_SECRET_LENGTH);
    values
}

/// A program has several identities if flags select its subprograms, as `-fuse-ld` does.
fn list_tools(
    plan: &Plan,
    get_digest: impl Fn(&UsedTool) -> Result<Digest>,
) -> Result<Vec<(String, String)>> {
    let mut identities = BTreeMap::<_, BTreeSet<_>>::new();
    for tool in &plan.tools {
        let version = tool.version.as_ref().map_or(String::new(), |version| format!("{version} "));
        let identity = format!("{version}sha256:{}", get_digest(tool)?);
        identities.entry(tool.path.clone()).or_default().insert(identity);
    }
    Ok(identities
        .into_iter()
        .map(|(path, variants)| (path, Vec::from_iter(variants).join(", ")))
        .collect())
}

/// `None` for a value that is unset or empty.
fn format_value(value: &Value, settings: &Settings) -> Option<String> {
    let text = match value {
        Value::Undefined => return None,
        // Before any quoting, which must not depend on the name of the project's directory.
        Value::List(tokens) => {
            let tokens = tokens.iter().map(|token| make_portable(token, settings));
            join_tokens(&tokens.collect::<Vec<_>>())
        }
        value => make_portable(&value.to_string(), settings),
    };
    Some(text).filter(|text| !text.is_empty())
}

fn make_portable(text: &str, settings: &Settings) -> String {
    let text = replace_directory(text, settings.build_dir.as_str(), "${build-dir}");
    replace_directory(&text, settings.root.as_str(), "${project-dir}")
}

/// Replaces `directory` with `placeholder` wherever it is the prefix of a path in `text`.
fn replace_directory(text: &str, directory: &str, placeholder: &str) -> String {
    let is_separator = |character: char| character.is_whitespace() || "=,:'\"".contains(character);
    let mut replaced_text = String::new();
    let mut copied_length = 0;
    for (offset, _) in text.match_indices(directory) {
        let (before, after) = (&text[..offset], &text[offset + directory.len()..]);
        let starts_path = !before.rsplit(is_separator).next().unwrap_or_default().contains('/');
        if starts_path && after.chars().next().is_none_or(|next| next == '/' || is_separator(next))
        {
            replaced_text.extend([&text[copied_length..offset], placeholder]);
            copied_length = offset + directory.len();
        }
    }
    replaced_text + &text[copied_length..]
}

#[cfg(test)]
mod tests {
    #[test]
    fn replace_directory_matches_only_whole_path_prefixes() {
        let replaced_text =
            super::replace_directory("-I/src/src -I/usr/src -I/srcs x=/src", "/src", "@");
        assert_eq!(replaced_text, "-I@/src -I/usr/src -I/srcs x=@");
    }
}
