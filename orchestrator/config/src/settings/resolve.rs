//! Collects the layers in precedence order and merges them into [`Settings`].

use camino::{Utf8Path, Utf8PathBuf};
use gantry_base::fs::is_present;
use gantry_base::normalize_path;
use gantry_diagnostics::diagnostic::{Diagnostic, Error, Result, Severity};
use gantry_diagnostics::origin::Located;
use gantry_probes::Triple;

use super::arguments::Arguments;
use super::directories::{self, DirectoryExpander};
use super::inference::{Languages, infer_settings_from_flags};
use super::layer::{Layers, Tier};
use super::saved::{self, SavedSettings};
use super::variables::{Variables, find_misspelled_variables};
use super::{Settings, definition, keys, merge, profile};
use crate::environment::Environment;
use crate::manifest::targets::SourceLanguage;
use crate::manifest::{Manifest, Node, read_toml};
use crate::table;

/// The uncommitted settings of one checkout, in the project root.
pub const LOCAL_FILE: &str = "Gantry.local.toml";

table! {
    pub struct LocalFile {
        settings: Option<Node>,
        rules: Vec<Node>,
    }
}

/// Whether to load the settings that `configure` saved in the build directory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SavedSettingsPolicy {
    /// Load them. This invocation's arguments take precedence.
    Load,
    /// Ignore them, as `configure` does.
    Ignore,
}

/// Rejects unknown names and invalid values. Contradictions are only recorded, so that `explain`
/// can show them; flag validation reports them.
pub fn resolve_settings(
    manifest: &Manifest,
    arguments: &Arguments,
    environment: &Environment,
    policy: SavedSettingsPolicy,
) -> Result<Settings> {
    let root = &manifest.root;
    let build_dir = select_build_dir(root, arguments, environment, policy)?;
    let saved_settings = match policy {
        SavedSettingsPolicy::Load => SavedSettings::load(root, &build_dir)?,
        SavedSettingsPolicy::Ignore => {
            saved::check_build_directory(&build_dir).map(|()| SavedSettings::default())?
        }
    };
    let profile_arguments =
        if arguments.profiles.is_empty() { &saved_settings.arguments } else { arguments };
    let profiles = profile::select_profiles(root, &profile_arguments.profiles)?;
    let definitions = definition::list_definitions(Some(manifest))?;

    let mut layers = Layers::new(&definitions, root);
    let mut rules = manifest.rules.clone();
    for table in &manifest.settings {
        layers.add_table(Tier::Manifest, table)?;
    }
    for document in profiles.iter().map(|profile| &profile.document) {
        document.settings.iter().try_for_each(|table| layers.add_table(Tier::Profile, table))?;
        rules.extend_from_slice(&document.rules);
    }
    if is_present(&root.join(LOCAL_FILE)) {
        let local: LocalFile =
            definition::read_settings_file(&read_toml(&root.join(LOCAL_FILE), LOCAL_FILE)?)?;
        local.settings.iter().try_for_each(|table| layers.add_table(Tier::Local, table))?;
        rules.extend(local.rules);
    }
    let assignments: Vec<_> =
        saved_settings.arguments.assignments.iter().chain(&arguments.assignments).collect();
    let host = match assignments.iter().rfind(|assignment| assignment.name == keys::HOST.name()) {
        Some(assignment) => Some(assignment.value.clone()),
        None => layers
            .layer_values
            .iter()
            .rfind(|layer_value| {
                definitions[layer_value.definition_index].name == keys::HOST.name()
            })
            .map(|layer_value| layer_value.to_text()),
    };
    let variables =
        Variables::collect(&definitions, host.as_deref(), &saved_settings, environment, arguments);
    variables.reject_non_utf8(environment)?;
    layers.add_variables(Tier::Replaced, |definition| variables.get_overridden_value(definition));
    layers.add_variables(Tier::Variables, |definition| variables.get_effective_value(definition));
    layers.add_command_line(&assignments);
    let Layers { layer_values, mut diagnostics, .. } = layers;
    diagnostics.extend(find_misspelled_variables(&definitions, arguments));
    let warnings =
        diagnostics.extract_if(.., |diagnostic| diagnostic.severity == Severity::Warning);
    // `configure` has already reported the warnings about saved settings.
    let warnings = warnings.filter(|warning| !saved::involves_saved_settings(warning)).collect();
    Error::reject_all(diagnostics.into_iter().map(saved::add_reset_hint).collect())?;

    let cxx = manifest.uses_language(SourceLanguage::Cxx);
    let languages = Languages { c: !cxx || manifest.uses_language(SourceLanguage::C), cxx };
    let layer_values = infer_settings_from_flags(&definitions, &layer_values, languages);
    let indices = definitions
        .iter()
        .enumerate()
        .map(|(index, definition)| (definition.name.clone(), index))
        .collect();
    let mut settings = Settings {
        root: root.clone(),
        build_dir,
        environment: variables.overlay_environment(environment),
        passed_variables: Default::default(),
        languages,
        profiles,
        rules,
        warnings,
        contradictions: vec![],
        settings: merge::merge_layers(definitions, layer_values)?,
        indices,
        current: SavedSettings {
            arguments: arguments.clone(),
            environment: variables.from_environment,
        },
        saved: saved_settings,
    };
    settings.check_target_argument()?;
    settings.check_sysroot()?;
    settings.reject_non_utf8_variables()?;
    settings.expand_directories(&manifest.project.to_directory_name())?;
    settings.contradictions = settings.find_contradictions(manifest)?;
    Ok(settings)
}

fn select_build_dir(
    root: &Utf8Path,
    arguments: &Arguments,
    environment: &Environment,
    policy: SavedSettingsPolicy,
) -> Result<Utf8PathBuf> {
    if let Some(dir) = &arguments.build_dir {
        return Ok(normalize_path(&environment.current_dir.join(dir)));
    }
    let names: Vec<_> = arguments.profiles.iter().map(|name| name.as_str()).collect();
    if !names.is_empty() {
        return Ok(root.join("build").join(names.join("+")));
    }
    let last_dir = if policy == SavedSettingsPolicy::Load {
        saved::read_last_configured_dir(root)?
    } else {
        None
    };
    Ok(last_dir.unwrap_or_else(|| root.join("build").join(profile::DEFAULT_PROFILE)))
}

impl Settings {
    /// Saves this invocation's arguments and variables in the build directory for later commands.
    pub fn save_arguments(&self) -> Result<()> {
        self.current.store(&self.build_dir)?;
        match self.current.arguments.build_dir {
            Some(_) => Ok(()),
            None => saved::write_last_configured_dir(&self.root, &self.build_dir),
        }
    }

    /// `--target` has other meanings in Cargo and CMake, so a value other than the host is an
    /// error.
    fn check_target_argument(&self) -> Result<()> {
        let host = self
            .get_text(keys::HOST)
            .map_or_else(|| self.get_build_triple(), |host| host.value.into());
        match &self.current.arguments.target {
            Some(target) if !Triple(target).is_same_platform(Triple(&host)) => Err(Diagnostic::error(
                "`--target` can only repeat the host",
            )
            .with_origin(&target.origin)
            .hint("cross compile with `--host=TRIPLE`; build one target with `gantry build NAME`")
            .into()),
            _ => Ok(()),
        }
    }

    /// A compiler accepts a nonexistent sysroot, and may then use the build machine's libraries.
    fn check_sysroot(&self) -> Result<()> {
        let missing_sysroot =
            self.get_text(keys::SYSROOT).filter(|sysroot| !self.resolve_path(sysroot).is_dir());
        missing_sysroot.map_or(Ok(()), |sysroot| {
            let message = format!("the sysroot `{}` is not a directory", sysroot.value);
            Err(Diagnostic::error(message).with_origin(&sysroot.origin).into())
        })
    }

    fn expand_directories(&mut self, project: &str) -> Result<()> {
        let get_raw_value =
            |name: &str| self.get_items_by_name(name).first().cloned().unwrap_or_default();
        let expander = DirectoryExpander {
            get_raw_value: &get_raw_value,
            project,
            home: self.environment.get("HOME"),
        };
        let paths: Vec<_> = directories::list_directory_names()
            .map(|name| expander.expand_directory(name))
            .collect::<Result<_, _>>()?;
        for (name, path) in directories::list_directory_names().zip(paths) {
            let origin = self.get_origin_by_name(name);
            self.settings[self.indices[name]].items = vec![Located::new(path, origin)];
        }
        Ok(())
    }
}
