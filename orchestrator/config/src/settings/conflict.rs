//! Detects contradictions between settings. These checks need no compiler.

use gantry_diagnostics::diagnostic::{Diagnostic, Result};

use super::definition::Kind;
use super::layer::{LayerValue, Tier};
use super::merge::Setting;
use super::{Settings, keys};
use crate::manifest::{Condition, FromToml, Manifest, Reference, Requirement, Scope};

impl Settings {
    pub(super) fn find_contradictions(&self, manifest: &Manifest) -> Result<Vec<Diagnostic>> {
        let mut diagnostics: Vec<_> =
            self.settings.iter().filter_map(find_value_conflict).collect();
        // Requirements that reference a probe result are evaluated after probing.
        let can_evaluate = |references: &[Reference]| {
            references.iter().all(|reference| self.lookup(reference.name).is_some())
        };
        for (owner, requirement) in self.list_profile_requirements() {
            let mut references = vec![];
            requirement.collect_references(&mut references);
            if can_evaluate(&references) {
                diagnostics.extend(self.check_requirement(&owner, requirement, self)?);
            }
        }
        for requirement in manifest
            .requirements
            .iter()
            .filter(|requirement| can_evaluate(&requirement.list_references()))
        {
            if Condition::evaluate_all(&requirement.directory.when, self)? {
                diagnostics.extend(self.check_requirement("the project", requirement, self)?);
            }
        }
        Ok(diagnostics)
    }

    /// The requirements of the selected profiles, each with a description of its profile.
    pub fn list_profile_requirements(&self) -> impl Iterator<Item = (String, &Requirement)> {
        self.profiles.iter().flat_map(|profile| {
            let describe_owner = move || format!("profile `{}`", profile.name.value);
            profile.document.require.iter().map(move |requirement| (describe_owner(), requirement))
        })
    }

    /// Returns an error if the requirement of `owner` is false in `scope`. The error lists the
    /// origin of each referenced setting.
    pub fn check_requirement(
        &self,
        owner: &str,
        Requirement { that: condition, message }: &Requirement,
        scope: &dyn Scope,
    ) -> Result<Option<Diagnostic>> {
        if condition.evaluate(scope)? {
            return Ok(None);
        }
        let message = match message {
            Some(message) => message.resolve(scope)?,
            None => format!("{owner} requires `{}`", condition.text),
        };
        let mut diagnostic =
            Diagnostic::error(message).label(&condition.origin, format!("{owner} requires this"));
        let mut names = indexmap::IndexSet::new();
        names.extend(condition.list_references().iter().map(|reference| reference.name));
        let mut setting_names = vec![];
        for name in names {
            let value = scope.get_value(name, &condition.origin)?;
            let Some(setting) = self.find_setting(name) else {
                diagnostic = diagnostic.note(format!("{name} is {value}"));
                continue;
            };
            setting_names.push(name);
            if setting.effective_indices.is_empty() {
                diagnostic = diagnostic
                    .label(&self.get_origin_by_name(name), format!("leaves {name} at `{value}`"));
            }
            diagnostic =
                setting.list_effective_values().fold(diagnostic, |diagnostic, layer_value| {
                    layer_value.add_label(name, diagnostic)
                });
        }
        if !setting_names.is_empty() {
            let profile_hint =
                if owner.starts_with("profile") { ", or choose another profile" } else { "" };
            diagnostic =
                diagnostic.hint(format!("change `{}`{profile_hint}", setting_names.join("` or `")));
        }
        Ok(Some(diagnostic))
    }
}

/// Returns an error if `setting` has two different values and neither overrides the other.
fn find_value_conflict(setting: &Setting) -> Option<Diagnostic> {
    let name = &setting.definition.name;
    let effective_value = setting.list_effective_values().next_back()?;
    let candidates = setting.layer_values.iter().rev().filter(|layer_value| {
        layer_value.layer == effective_value.layer
            || (layer_value.tier, effective_value.tier) == (Tier::Variables, Tier::CommandLine)
    });
    let conflicting_value = match setting.definition.kind {
        Kind::Names if name == keys::SANITIZERS.name() => return find_sanitizer_conflict(setting),
        Kind::Flags | Kind::Names => None,
        _ if effective_value.is_additive => None,
        _ => {
            // A later argument overrides an earlier one for the same setting, as in `configure`.
            let is_overridden = |layer_value: &LayerValue| {
                let last = setting
                    .layer_values
                    .iter()
                    .rfind(|other| other.layer == layer_value.layer && other.source_flag.is_none());
                layer_value.source_flag.is_none()
                    && !last.is_some_and(|last| std::ptr::eq(last, layer_value))
            };
            // C and C++ flags may differ in every setting except `opt-level`.
            let may_differ = |layer_value: &LayerValue| {
                layer_value.layer == effective_value.layer
                    && layer_value.source_flag.is_some()
                    && name != keys::OPT_LEVEL.name()
            };
            let mut candidates = candidates
                .filter(|layer_value| !is_overridden(layer_value) && !may_differ(layer_value));
            candidates.find(|layer_value| layer_value.to_text() != effective_value.to_text())
        }
    }?;
    let hint = match (&conflicting_value.source_flag, &effective_value.source_flag) {
        (Some(_), Some(_)) if conflicting_value.layer == effective_value.layer => {
            "C and C++ share one level; set the same level for both, or set it for only one"
        }
        _ => "remove one of them, or set both to the same value",
    };
    let diagnostic =
        Diagnostic::error(format!("`{name}` is set to two different values")).hint(hint);
    Some(effective_value.add_label(name, conflicting_value.add_label(name, diagnostic)))
}

/// Returns an error if a variable enables a sanitizer and the command line disables it, or vice
/// versa.
fn find_sanitizer_conflict(setting: &Setting) -> Option<Diagnostic> {
    let list_items = |tier| {
        let layer_values =
            setting.layer_values.iter().filter(move |layer_value| layer_value.tier == tier);
        layer_values.flat_map(|layer_value| {
            layer_value.items.iter().map(move |item| (layer_value, item.as_str()))
        })
    };
    let is_disabled_by = |enabled: &str, disabled: &str| {
        !enabled.starts_with("no-")
            && disabled
                .strip_prefix("no-")
                .is_some_and(|disabled| disabled == enabled || disabled == "all")
    };
    let (first, second) = list_items(Tier::Variables).find_map(|(first, variable_item)| {
        let mut conflicts = list_items(Tier::CommandLine).filter(|(_, argument_item)| {
            is_disabled_by(variable_item, argument_item)
                || is_disabled_by(argument_item, variable_item)
        });
        conflicts.next().map(|(second, _)| (first, second))
    })?;
    let diagnostic = Diagnostic::error("a sanitizer is both enabled and disabled")
        .hint("remove one of them, or set both to the same value");
    Some(
        second.add_label(
            keys::SANITIZERS.name(),
            first.add_label(keys::SANITIZERS.name(), diagnostic),
        ),
    )
}
