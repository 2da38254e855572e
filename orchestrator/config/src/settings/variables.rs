//! Variables such as `CFLAGS`, from the environment, from arguments and as saved.

use std::collections::BTreeMap;

use gantry_diagnostics::diagnostic::{Diagnostic, Result};
use gantry_diagnostics::origin::Located;

use super::arguments::Arguments;
use super::definition::Definition;
use super::saved::SavedSettings;
use crate::environment::Environment;

/// Variables read by the tools that Gantry runs. They are saved like the variables of settings.
pub const TOOL_VARIABLES: &[&str] = &[
    "CMAKE_PREFIX_PATH",
    "CPATH",
    "CPLUS_INCLUDE_PATH",
    "C_INCLUDE_PATH",
    "LIBRARY_PATH",
    "PKG_CONFIG_LIBDIR",
    "PKG_CONFIG_PATH",
    "PKG_CONFIG_SYSROOT_DIR",
];

/// Variables that packagers pass, which resemble known names but are not typos.
const OTHER_TOOL_VARIABLES: &[&str] =
    &["ARFLAGS", "DFLAGS", "FCFLAGS", "FFLAGS", "LFLAGS", "RCFLAGS", "YFLAGS"];

/// All values of each variable, in increasing precedence.
#[derive(Debug, Default)]
pub struct Variables {
    values: BTreeMap<String, Vec<Located<String>>>,
    /// The name suffixes to try, host-specific first, as in `CC_aarch64_linux_gnu`.
    suffixes: Vec<String>,
    /// The relevant environment variables, for saving.
    pub from_environment: Vec<(String, Located<String>)>,
}

impl Variables {
    /// An argument, even a saved one, takes precedence over the environment, as in make.
    pub fn collect(
        definitions: &[Definition],
        host: Option<&str>,
        saved: &SavedSettings,
        environment: &Environment,
        arguments: &Arguments,
    ) -> Variables {
        let suffixes = host.map(|host| format!("_{}", host.replace(['-', '.'], "_")));
        let mut suffixes: Vec<_> = suffixes.into_iter().collect();
        suffixes.push(String::new());
        let setting_variables = definitions.iter().filter_map(|definition| definition.variable);
        let setting_variables = setting_variables
            .flat_map(|name| suffixes.iter().map(move |suffix| format!("{name}{suffix}")));
        let from_environment: Vec<_> = setting_variables
            .chain(TOOL_VARIABLES.iter().map(|&name| name.to_owned()))
            .filter_map(|name| Some((environment.get_located(&name)?.map(str::to_owned), name)))
            .map(|(value, name)| (name, value))
            .collect();
        let mut values: BTreeMap<_, Vec<_>> = BTreeMap::new();
        let sources = [
            &saved.environment,
            &from_environment,
            &saved.arguments.variables,
            &arguments.variables,
        ];
        for (name, value) in sources.into_iter().flatten() {
            values.entry(name.clone()).or_default().push(value.clone());
        }
        Variables { values, suffixes, from_environment }
    }

    pub fn reject_non_utf8(&self, environment: &Environment) -> Result<()> {
        environment.reject_non_utf8(|name| {
            self.from_environment.iter().any(|(variable, _)| variable == name)
                || matches!(name, "DESTDIR" | "GANTRY_CACHE_DIR" | "XDG_CACHE_HOME")
        })
    }

    pub fn get_effective_value(&self, definition: &Definition) -> Option<Located<String>> {
        self.get_history(definition).last().filter(|value| !value.trim().is_empty()).cloned()
    }

    /// The most recent overridden value that differs from the effective one.
    pub fn get_overridden_value(&self, definition: &Definition) -> Option<Located<String>> {
        let (last, previous_values) = self.get_history(definition).split_last()?;
        previous_values.iter().rfind(|value| value.value != last.value).cloned()
    }

    fn get_history(&self, definition: &Definition) -> &[Located<String>] {
        let Some(name) = definition.variable else { return &[] };
        let mut names = self.suffixes.iter().map(|suffix| format!("{name}{suffix}"));
        names.find_map(|name| self.values.get(&name)).map_or(&[], Vec::as_slice)
    }

    /// A copy of `environment` with the effective value of each variable.
    pub fn overlay_environment(&self, environment: &Environment) -> Environment {
        let mut environment = environment.clone();
        for (name, value) in
            self.values.iter().filter_map(|(name, values)| Some((name, values.last()?)))
        {
            environment.set(name, value);
        }
        environment
    }
}

/// Any variable is a valid argument, so only a near match of a known name is reported.
pub fn find_misspelled_variables(
    definitions: &[Definition],
    arguments: &Arguments,
) -> Vec<Diagnostic> {
    let list_supported_names = || {
        definitions
            .iter()
            .filter_map(|definition| definition.variable)
            .chain(TOOL_VARIABLES.iter().copied())
    };
    let check_variable = |(name, value): &(String, Located<String>)| {
        let message = format!("nothing reads the variable `{name}`");
        let base_name = name.strip_suffix("_FOR_BUILD").unwrap_or(name);
        if list_supported_names()
            .chain(OTHER_TOOL_VARIABLES.iter().copied())
            .any(|supported_name| base_name == supported_name)
        {
            return None;
        }
        if let Some(definition) = definitions.iter().find(|definition| definition.has_name(name)) {
            let hint = format!("did you mean `--set {}={}`?", definition.name, value.value);
            return Some(Diagnostic::error(message).with_origin(&value.origin).hint(hint));
        }
        let closest_match = list_supported_names().find(|supported_name| {
            name.len() > 3 && strsim::osa_distance(name, supported_name) == 1
        })?;
        Some(
            Diagnostic::warning(message)
                .with_origin(&value.origin)
                .hint(format!("did you mean `{closest_match}`?")),
        )
    };
    arguments.variables.iter().filter_map(check_variable).collect()
}
