//! The result of the configure stage: the value and the provenance of every name.

use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};
use gantry_config::manifest::{Scope, Value};
use gantry_diagnostics::diagnostic::Diagnostic;
use gantry_diagnostics::origin::Origin;
use gantry_probes::{CommandOutput, Probe, header};
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::package::PackageUsage;

#[derive(Debug, Default)]
pub struct ConfigValues {
    /// In the order of a generated header.
    pub(super) names: IndexMap<String, ConfigValue, FxBuildHasher>,
    pub(super) packages: FxHashMap<String, FoundPackage>,
    pub files: Vec<GeneratedFile>,
    /// The templates of `files`, relative to the project.
    pub templates: Vec<Utf8PathBuf>,
    /// The cause of each unresolved value, paired with a requirement or file that depends on it.
    pub(super) blocked_dependents: Vec<(Arc<Diagnostic>, String)>,
    /// Printed with the summary, and not repeated while the configuration is unchanged.
    pub warnings: Vec<Diagnostic>,
    /// Empty unless configured with `UnmetPolicy::Record`.
    pub unmet_requirements: Vec<Diagnostic>,
    /// The total size of all task results, in bytes.
    pub(super) total_size: usize,
    pub probe_count: usize,
    pub cached_probe_count: usize,
}

#[derive(Clone, Debug, Default)]
pub struct ConfigValue {
    pub value: Value,
    pub origin: Origin,
    /// Whether generated headers define it.
    pub is_macro: bool,
    /// Whether `Gantry.lock` omits it.
    pub is_unlocked: bool,
    pub help: Option<String>,
    pub(super) choices: Option<Vec<String>>,
    pub provenance: Provenance,
}

#[derive(Clone, Debug, Default)]
pub enum Provenance {
    /// A setting or an option.
    #[default]
    Setting,
    /// Taken from the project or the toolchain.
    BuiltIn,
    /// Computed from these names.
    Derived(Vec<String>),
    /// Skipped, with the reason.
    Skipped(String),
    /// The checks that ran, in order.
    Checked(Vec<Attempt>),
}

/// One check or lookup that ran.
#[derive(Clone, Debug)]
pub struct Attempt {
    /// A description of the result, if the value is not sufficient.
    pub outcome: Option<String>,
    pub source: AttemptSource,
}

#[derive(Clone, Debug)]
pub enum AttemptSource {
    None,
    Probe(Probe),
    Tool(CommandOutput),
}

/// The usage requirements of a package that was found.
#[derive(Clone, Debug)]
pub struct FoundPackage {
    pub usage: Arc<PackageUsage>,
    /// `usage` and the usage of all transitive dependencies, in link order.
    pub closure: Vec<Arc<PackageUsage>>,
    /// The values of `NAME.cflags` and `NAME.libs`, which cover the closure.
    pub cflags: Vec<String>,
    pub libs: Vec<String>,
    pub version: Option<String>,
    pub prefix: Option<Utf8PathBuf>,
    /// The pkg-config modules that provided the flags, if any.
    pub modules: Vec<String>,
}

/// A header or other file, not yet written.
#[derive(Debug)]
pub struct GeneratedFile {
    /// Relative to the build directory.
    pub path: Utf8PathBuf,
    pub content: Vec<u8>,
    pub is_executable: bool,
}

impl ConfigValues {
    pub fn get(&self, name: &str) -> Option<&ConfigValue> {
        self.names.get(name)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &ConfigValue)> {
        self.names.iter().map(|(name, config_value)| (name.as_str(), config_value))
    }

    pub fn iter_macros(&self) -> impl Iterator<Item = (&str, &ConfigValue)> {
        self.iter().filter(|(_, config_value)| config_value.is_macro)
    }

    /// `None` if the package is not used.
    pub fn get_package(&self, name: &str) -> Option<&FoundPackage> {
        self.packages.get(name)
    }

    /// Returns the directory of the external source `name`, or `None` if it is disabled.
    pub fn get_source_directory(&self, name: &str) -> Option<&Utf8Path> {
        let Value::Text(dir) = &self.get(&format!("sources.{name}"))?.value else { return None };
        Some(Utf8Path::new(dir))
    }

    /// The files that configure writes, relative to the build directory.
    pub fn iter_generated_paths(&self) -> impl Iterator<Item = &Utf8Path> {
        self.files.iter().map(|file| file.path.as_path())
    }
}

impl Scope for ConfigValues {
    fn lookup(&self, name: &str) -> Option<Value> {
        self.get(name).map(|config_value| config_value.value.clone())
    }

    fn list_names(&self) -> Vec<String> {
        self.names.keys().cloned().collect()
    }

    fn get_choices(&self, name: &str) -> Option<Vec<String>> {
        self.get(name)?.choices.clone()
    }
}

/// Formats `value` as the replacement text of a `#define`. `None` means undefined.
pub fn format_macro_value(value: &Value) -> Option<String> {
    match value {
        Value::Undefined | Value::Bool(false) | Value::Unresolved(_) => None,
        Value::Bool(true) => Some("1".to_owned()),
        Value::Integer(number) => Some(header::format_c_integer(*number)),
        Value::Text(text) => Some(header::format_c_string(text)),
        Value::Code(code) => Some(code.clone()),
        Value::List(items) => Some(header::format_c_string(&items.join(","))),
    }
}
