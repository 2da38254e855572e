//! The inputs of a task, and the compiler, flags and macros that its probes use.

use gantry_config::manifest::{
    Condition, List, Manifest, ManifestDirectory, ProbeContext, ProbeLanguage, ProbeToolchain,
    to_library_flag,
};
use gantry_diagnostics::diagnostic::{Diagnostic, Result};
use gantry_diagnostics::event::Events;
use gantry_diagnostics::origin::Located;
use gantry_probes::Context;

use super::config_values::{ConfigValues, format_macro_value};
use super::package::{FileLookup, add_packages, deduplicate_packages};
use crate::flags::ValidatedSettings;

pub const NO_TOOLCHAIN: &str = "there is no device toolchain";

/// The read-only inputs of one task.
pub struct TaskContext<'a> {
    pub manifest: &'a Manifest,
    pub validated_settings: &'a ValidatedSettings,
    pub events: &'a Events,
    pub config_values: &'a ConfigValues,
    /// The macros that the task's probes are compiled with, as indices into `config_values`.
    pub visible_macros: &'a [usize],
}

impl TaskContext<'_> {
    /// Describes the first of `conditions` that is false, if any.
    pub fn describe_false_condition<'c>(
        &self,
        conditions: impl IntoIterator<Item = &'c Condition>,
    ) -> Result<Option<String>> {
        let condition = Condition::find_first_false(conditions, self.config_values)?;
        Ok(condition.map(|condition| format!("`{}` is false", condition.text)))
    }

    /// Creates a context with the toolchain's flags and the macros that are visible to the task.
    pub fn create_base_context(
        &self,
        toolchain: Option<ProbeToolchain>,
        language: Option<ProbeLanguage>,
        triple: Option<Located<String>>,
    ) -> Result<Option<Context>> {
        let Some(mut context) = super::toolchains::create_probe_context(
            self.validated_settings,
            toolchain,
            language,
            triple,
        )?
        else {
            return Ok(None);
        };
        let macros = self
            .visible_macros
            .iter()
            .filter_map(|index| self.config_values.names.get_index(*index));
        for (name, config_value) in macros {
            let value = format_macro_value(&config_value.value.clone().require_resolved()?);
            context.defines.extend(value.map(|value| format!("{name}={value}")));
        }
        Ok(Some(context))
    }

    pub fn create_group_context(
        &self,
        declared: &ProbeContext,
        directory: &ManifestDirectory,
    ) -> Result<Option<Context>> {
        let triple = declared
            .triple
            .as_ref()
            .map(|triple| triple.resolve_with_origin(self.config_values))
            .transpose()?;
        let toolchain = declared.toolchain.as_ref().map(|toolchain| toolchain.value);
        let Some(mut context) = self.create_base_context(toolchain, declared.language, triple)?
        else {
            return Ok(None);
        };
        let declared_defines = self.resolve_arguments(&declared.defines)?;
        let get_macro_name = |define: &str| define.split('=').next().map(str::to_owned);
        context.defines.retain(|inherited| {
            !declared_defines
                .iter()
                .any(|define| get_macro_name(define) == get_macro_name(inherited))
        });
        context.defines.extend(declared_defines);
        context.includes = self.resolve_includes(&declared.includes)?;
        let include_directories = self.resolve_arguments(&declared.include_dirs)?;
        context.flags.extend(
            include_directories
                .iter()
                .map(|path| format!("-I{}", self.manifest.root.join(directory.resolve_path(path)))),
        );
        context.flags.extend(self.resolve_arguments(&declared.cflags)?);
        context.link_flags.extend(self.resolve_arguments(&declared.ldflags)?);
        let packages =
            declared.packages.iter().filter_map(|name| self.config_values.get_package(name));
        let packages = deduplicate_packages(packages.flat_map(|package| &package.closure));
        let lookup = FileLookup::new(&self.manifest.root);
        add_packages(
            &mut context,
            &packages,
            &self.validated_settings.settings.environment,
            &lookup,
        )?;
        context.libraries.splice(0..0, self.resolve_libraries(&declared.libraries, directory)?);
        Ok(Some(context))
    }

    /// Describes the first of `packages` that is not in use, if any.
    pub fn describe_unused_package(&self, packages: &[Located<String>]) -> Option<String> {
        let unused_package =
            packages.iter().find(|name| self.config_values.get_package(name).is_none())?;
        Some(format!("package `{}` is not used", unused_package.value))
    }

    /// Resolves `list` and drops empty items, which `first-of` produces for "no flag".
    pub fn resolve_arguments(&self, list: &List) -> Result<Vec<String>> {
        let mut arguments = list.resolve_strings(self.config_values)?;
        arguments.retain(|argument| !argument.is_empty());
        Ok(arguments)
    }

    /// Resolves a `list` of libraries from the manifest in `directory` to link arguments.
    pub fn resolve_libraries(
        &self,
        list: &List,
        directory: &ManifestDirectory,
    ) -> Result<Vec<String>> {
        let resolve_file =
            |path: &str| self.manifest.root.join(directory.resolve_path(path)).into_string();
        Ok(self
            .resolve_arguments(list)?
            .iter()
            .map(|name| to_library_flag(name).unwrap_or_else(|| resolve_file(name)))
            .collect())
    }

    fn resolve_includes(&self, list: &List) -> Result<Vec<String>> {
        let headers = &self.manifest.headers;
        for include in list.resolve(self.config_values)? {
            if headers.iter().any(|header| header.name.value == include.value) {
                return Err(Diagnostic::error(format!(
                    "`{}` is written after the probes, so they cannot include it",
                    include.value
                ))
                .with_origin(&include.origin)
                .hint("list the macros that the probe needs in `sees`")
                .into());
            }
        }
        self.resolve_arguments(list)
    }
}
