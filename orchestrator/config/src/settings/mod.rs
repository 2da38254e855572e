//! The typed settings of a build, merged from all layers. Each value records its origin.

mod arguments;
mod base_flags;
mod conflict;
mod definition;
mod describe;
mod directories;
mod flag;
mod flag_mapping;
mod flag_parser;
mod inference;
mod key;
pub mod keys;
mod layer;
mod merge;
mod passed_variables;
mod profile;
mod remote;
mod resolve;
mod saved;
pub mod schema;
mod triple;
mod variables;

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::sync::OnceLock;

use camino::{Utf8Path, Utf8PathBuf};
use gantry_base::normalize_path;
use gantry_probes::Triple;
use rustc_hash::FxHashMap;

pub use arguments::Arguments;
pub use base_flags::{BaseFlags, Machine};
pub use definition::list_built_in_setting_names;
pub use describe::list_help_sections;
pub use describe::{format_help, list_profiles};
pub use directories::list_directory_names;
pub use flag::{Directive, Flag};
pub use flag_mapping::parse_level_number;
pub use flag_parser::parse_flags;
pub use key::{Key, types};
pub use keys::DEFAULT_CACHE_SIZE;
pub use profile::list_available_profiles;
pub use resolve::{LOCAL_FILE, SavedSettingsPolicy, resolve_settings};
pub use saved::{SAVED_SETTINGS, add_reset_hint, is_saved_settings_file};

use crate::environment::Environment;
use crate::manifest::{Node, Scope, Value};
use definition::{Kind, Section};
use gantry_diagnostics::diagnostic::Diagnostic;
use gantry_diagnostics::origin::{Located, Origin};
use merge::Setting;
use profile::Profile;

/// The merged settings. Values are read through the typed constants in [`keys`].
#[derive(Debug)]
pub struct Settings {
    pub root: Utf8PathBuf,
    /// Absolute. It need not exist yet.
    pub build_dir: Utf8PathBuf,
    /// The process environment, overlaid with saved variables and `NAME=value` arguments.
    pub environment: Environment,
    passed_variables: OnceLock<BTreeMap<String, String>>,
    profiles: Vec<Profile>,
    pub languages: inference::Languages,
    /// The `[[rules]]` of the manifest, the profiles and the local file.
    pub rules: Vec<Node>,
    pub contradictions: Vec<Diagnostic>,
    pub warnings: Vec<Diagnostic>,
    settings: Vec<Setting>,
    indices: FxHashMap<String, usize>,
    /// The arguments and variables of this invocation.
    current: saved::SavedSettings,
    /// The arguments and variables that an earlier `configure` saved.
    saved: saved::SavedSettings,
}

/// The value of a package's `with-NAME` setting.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum PackageRequest {
    No,
    Auto,
    Yes,
    /// Absolute.
    Prefix(Utf8PathBuf),
}

impl Settings {
    fn find_setting(&self, name: &str) -> Option<&Setting> {
        self.indices.get(name).map(|&index| &self.settings[index])
    }

    /// The selected profiles and their ancestors, in increasing precedence.
    pub fn list_profile_names(&self) -> Vec<&str> {
        self.profiles.iter().map(|profile| profile.name.as_str()).collect()
    }

    /// The environment variables that affect a setting or a tool.
    pub fn list_variable_names(&self) -> impl Iterator<Item = &str> {
        let setting_variables =
            self.settings.iter().filter_map(|setting| setting.definition.variable);
        setting_variables.chain(variables::TOOL_VARIABLES.iter().copied())
    }

    /// The names of the settings that can affect outputs: all except [`Section::Running`].
    pub fn list_output_affecting_names(&self) -> impl Iterator<Item = &str> {
        self.settings
            .iter()
            .map(|setting| &setting.definition)
            .filter(|definition| definition.section != Section::Running)
            .map(|definition| definition.name.as_str())
    }

    /// The items of any setting, for code that iterates over all settings or takes `name` from the user.
    pub fn get_items_by_name(&self, name: &str) -> &[Located<String>] {
        self.find_setting(name).map_or(&[], |setting| &setting.items)
    }

    /// [`Settings::get_origin`] for code that iterates over all settings or takes `name` from the user.
    pub fn get_origin_by_name(&self, name: &str) -> Origin {
        let origin = self.find_setting(name).and_then(|setting| {
            let layer_value =
                setting.list_effective_values().next_back().map(|layer_value| &layer_value.origin);
            layer_value.or(setting.definition.default.first().map(|default| &default.origin))
        });
        origin.cloned().unwrap_or_default()
    }

    fn get_text_by_name(&self, name: &str) -> Option<Located<&str>> {
        let item = self.get_items_by_name(name).first().filter(|item| !item.is_empty())?;
        Some(Located::new(item.as_str(), item.origin.clone()))
    }

    fn get_setting<T>(&self, key: Key<T>) -> &Setting {
        &self.settings[self.indices[key.name()]]
    }

    /// The items of a list, or the arguments of a flags setting.
    pub fn get_list(&self, key: Key<impl types::Sequence>) -> &[Located<String>] {
        &self.get_setting(key).items
    }

    /// `None` if the setting is unset or empty.
    pub fn get_text(&self, key: Key<impl types::Scalar>) -> Option<Located<&str>> {
        self.get_text_by_name(key.name())
    }

    pub fn is_enabled(&self, key: Key<types::Bool>) -> bool {
        self.get_setting(key).items.first().is_some_and(|item| item.value == "true")
    }

    /// `None` if the setting is unset, and an error if it is less than 1.
    pub fn get_count(&self, key: Key<types::Integer>) -> Result<Option<NonZeroUsize>, Diagnostic> {
        let Some(count) = self.get_text(key) else { return Ok(None) };
        count.parse().map(Some).map_err(|_| {
            Diagnostic::error(format!("`{key}` must be at least 1")).with_origin(&count.origin)
        })
    }

    /// The absolute path of a GNU installation directory, such as `libdir`.
    pub fn get_directory(&self, key: Key<types::Directory>) -> &Utf8Path {
        Utf8Path::new(self.get_setting(key).items.first().map_or("", |item| item))
    }

    /// The program and arguments of a command such as `emulator`. A compiler's flags are excluded.
    pub fn get_command(&self, key: Key<impl types::Executable>) -> Vec<String> {
        let layer_value = self.get_setting(key).list_effective_values().next_back();
        layer_value
            .iter()
            .flat_map(|layer_value| &layer_value.items)
            .map(|argument| argument.value.clone())
            .collect()
    }

    /// The origin of the highest-precedence value of `key`.
    pub fn get_origin<T>(&self, key: Key<T>) -> Origin {
        self.get_origin_by_name(key.name())
    }

    /// Whether the value of `key` was inferred from a raw flag, such as `-march` in `CFLAGS`.
    pub fn is_inferred_from_flag<T>(&self, key: Key<T>) -> bool {
        self.get_setting(key)
            .list_effective_values()
            .any(|layer_value| layer_value.source_flag.is_some())
    }

    /// The value of `OPTIMIZATION_LEVEL`. `None` at `-Og`, `-Os`, `-Oz` and `-Ofast`.
    pub fn get_optimization_level(&self) -> Option<u8> {
        parse_level_number(&self.get_text(keys::OPT_LEVEL)?)
    }

    pub fn get_package_request(&self, package: &str) -> Located<PackageRequest> {
        let text = self.get_text_by_name(&format!("with-{package}")).unwrap_or_default();
        text.map(|text| match text {
            "no" => PackageRequest::No,
            "auto" | "" => PackageRequest::Auto,
            "yes" => PackageRequest::Yes,
            prefix => PackageRequest::Prefix(self.resolve_path(prefix)),
        })
    }

    /// Makes a setting's path absolute. Relative paths are resolved against the project root.
    pub fn resolve_path(&self, text: &str) -> Utf8PathBuf {
        match (text.strip_prefix("~/"), self.environment.get("HOME")) {
            (Some(rest), Some(home)) => Utf8Path::new(home).join(rest),
            _ => normalize_path(&self.root.join(text)),
        }
    }

    pub fn get_cache_dir(&self) -> Utf8PathBuf {
        // Without a writable home directory, each build directory has a separate cache.
        self.environment.get_cache_dir().unwrap_or_else(|| self.build_dir.join(".gantry/cache"))
    }

    /// The triple of the build machine.
    pub fn get_build_triple(&self) -> String {
        self.get_text(keys::BUILD)
            .map_or_else(triple::get_native_triple, |build| build.value.to_owned())
    }

    /// The value of `host`, if it differs from the build machine.
    pub fn get_cross_target(&self) -> Option<Located<&str>> {
        self.get_text(keys::HOST)
            .filter(|host| !Triple(host).is_same_platform(Triple(&self.get_build_triple())))
    }
}

impl Scope for Settings {
    fn lookup(&self, name: &str) -> Option<Value> {
        let Setting { definition, items, .. } = self.find_setting(name)?;
        if definition.is_multi_valued() {
            return Some(Value::List(items.iter().map(|item| item.value.clone()).collect()));
        }
        Some(match (definition.kind, items.first()) {
            (_, None) => Value::Undefined,
            (Kind::Bool, Some(item)) => Value::Bool(item.value == "true"),
            (Kind::Integer, Some(item)) => item.parse().map_or(Value::Undefined, Value::Integer),
            (_, Some(item)) => Value::Text(item.value.clone()),
        })
    }

    fn list_names(&self) -> Vec<String> {
        self.settings.iter().map(|setting| setting.definition.name.clone()).collect()
    }

    fn get_choices(&self, name: &str) -> Option<Vec<String>> {
        Some(self.find_setting(name)?.definition.choices.clone())
            .filter(|choices| !choices.is_empty())
    }
}
