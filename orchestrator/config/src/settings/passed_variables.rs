//! Selects the environment variables that are passed to probes and steps.

use std::collections::BTreeMap;

use gantry_diagnostics::diagnostic::{Diagnostic, Result};
use gantry_diagnostics::origin::{Located, Origin};
use gantry_probes::variables::select_variables;

use super::arguments::is_variable_name;
use super::remote::create_secret_error;
use super::{Settings, keys};
use crate::environment::REMOTE_HEADERS;

/// The variables that set the package search paths of pkg-config and CMake.
const PACKAGE_SEARCH_VARIABLES: [&str; 4] =
    ["CMAKE_PREFIX_PATH", "PKG_CONFIG_LIBDIR", "PKG_CONFIG_PATH", "PKG_CONFIG_SYSROOT_DIR"];

impl Settings {
    /// The patterns added to the built-in table: `pass-env`, and the `NAME=value` arguments that
    /// are not settings. A setting such as `LDFLAGS` is passed to its steps as arguments instead.
    pub fn list_passed_patterns(&self) -> Vec<String> {
        let argument_names = self.list_argument_names().filter(|name| !self.is_setting(name));
        let patterns = self.get_list(keys::PASS_ENV).iter().map(|pattern| pattern.as_str());
        patterns.chain(argument_names).map(str::to_owned).collect()
    }

    /// The variables that every probe and step receives, and that every key contains.
    pub fn select_passed_variables(&self) -> BTreeMap<String, String> {
        let compute_variables =
            || select_variables(self.environment.list_variables(), &self.list_passed_patterns());
        self.passed_variables.get_or_init(compute_variables).clone()
    }

    /// The additional variables of a step that searches for programs and packages.
    pub fn select_search_variables(&self) -> Vec<(String, String)> {
        self.select_by_name(PACKAGE_SEARCH_VARIABLES.into_iter().chain(["PATH"]))
    }

    /// The additional variables of a user's command, including arguments such as `CC=clang`.
    pub fn select_command_variables(&self) -> Vec<(String, String)> {
        let mut variables = self
            .select_by_name(PACKAGE_SEARCH_VARIABLES.into_iter().chain(self.list_argument_names()));
        variables.sort();
        variables.dedup();
        variables
    }

    /// The variables that can change the output of a step. `PATH` is included only if requested.
    pub fn select_output_variables(&self) -> BTreeMap<String, String> {
        let mut variables = self.select_passed_variables();
        variables.extend(self.select_by_name(PACKAGE_SEARCH_VARIABLES.into_iter()));
        variables
    }

    /// The origin of the value that the variable `name` has in `self.environment`.
    pub fn get_variable_origin(&self, name: &str) -> Origin {
        let (current, saved) = (&self.current, &self.saved);
        let assignments = (saved.environment.iter().chain(&current.environment))
            .chain(&saved.arguments.variables)
            .chain(&current.arguments.variables);
        match assignments.rev().find(|(assigned_name, _)| assigned_name == name) {
            Some((_, value)) => value.origin.clone(),
            None => {
                self.environment.get_located(name).map(|value| value.origin).unwrap_or_default()
            }
        }
    }

    /// The lossy conversion of a non-UTF-8 value would refer to different files.
    pub(super) fn reject_non_utf8_variables(&self) -> Result<()> {
        let passed_variables = self.select_passed_variables();
        match passed_variables.keys().find(|name| self.environment.is_non_utf8(name)) {
            Some(name) => Err(Diagnostic::error(format!("the variable `{name}` is not UTF-8"))
                .hint(
                    "it is passed to probes and steps: unset it, or rename the file that it names",
                )
                .into()),
            None => Ok(()),
        }
    }

    fn select_by_name<'a>(&self, names: impl Iterator<Item = &'a str>) -> Vec<(String, String)> {
        names.filter_map(|name| Some((name.into(), self.environment.get(name)?.into()))).collect()
    }

    fn list_argument_names(&self) -> impl Iterator<Item = &str> {
        let arguments =
            self.saved.arguments.variables.iter().chain(&self.current.arguments.variables);
        arguments.map(|(name, _)| name.as_str()).filter(|name| !is_gantry_variable(name))
    }

    /// Whether the variable `name` assigns a setting, with or without the host suffix.
    fn is_setting(&self, name: &str) -> bool {
        let host =
            self.get_text(keys::HOST).map(|host| format!("_{}", host.replace(['-', '.'], "_")));
        let name = host.and_then(|suffix| name.strip_suffix(&suffix)).unwrap_or(name);
        self.settings.iter().any(|setting| setting.definition.variable == Some(name))
    }
}

/// Whether the variable `name` configures Gantry itself and affects no step's output.
fn is_gantry_variable(name: &str) -> bool {
    name.starts_with("GANTRY_") || matches!(name, "DESTDIR" | "MAKEFLAGS" | "CARGO_MAKEFLAGS")
}

/// Validates one item of `pass-env`.
pub(super) fn check_pattern(pattern: &Located<String>) -> Result<(), Diagnostic> {
    let name = pattern.strip_prefix("no-").unwrap_or(pattern);
    if name == REMOTE_HEADERS {
        return Err(create_secret_error(&format!("`pass-env` cannot name `{name}`")));
    }
    if is_variable_name(name.strip_suffix('*').unwrap_or(name)) {
        return Ok(());
    }
    Err(Diagnostic::error("an item of `pass-env` is not a variable name")
        .with_origin(&pattern.origin)
        .hint("write a name such as `LM_LICENSE_FILE`, or a prefix such as `ACME_*`"))
}
