//! Reads a template and substitutes the project's values into it.

use std::cell::{Cell, RefCell};
use std::os::unix::fs::PermissionsExt;

use camino::{Utf8Path, Utf8PathBuf};
use gantry_config::manifest::{Derived, ManifestDirectory, Named, TemplateFormat, Text, Value};
use gantry_config::text_file::read_bytes;
use gantry_diagnostics::diagnostic::{Diagnostic, Result, find_closest_match};
use gantry_diagnostics::origin::Origin;
use gantry_probes::header::{self, Binding, RenderedTemplate};
use memchr::memmem;
use rustc_hash::{FxHashMap, FxHashSet};

use super::config_values::{ConfigValues, format_macro_value};

/// The maximum total size of the values substituted into one template, in bytes.
const MAX_SUBSTITUTED_SIZE: usize = 64 << 20;

pub struct Template<'a> {
    /// Relative to the project.
    pub name: Utf8PathBuf,
    pub is_executable: bool,
    origin: &'a Origin,
    text: Vec<u8>,
    local_values: FxHashMap<&'a str, Value>,
    /// CMake's `PROJECT_*` variables, which every name of the manifest overrides.
    project_variables: FxHashMap<String, Value>,
    config_values: &'a ConfigValues,
    substituted_size: Cell<usize>,
}

impl<'a> Template<'a> {
    pub fn read(
        declared_path: &'a Text,
        values: &'a Named<Derived>,
        directory: &ManifestDirectory,
        root: &Utf8Path,
        config_values: &'a ConfigValues,
    ) -> Result<Template<'a>> {
        let (name, origin) =
            (directory.resolve_path(&declared_path.resolve(config_values)?), &declared_path.origin);
        let path = root.join(&name);
        let text = read_bytes(&path, name.as_str())
            .map_err(|diagnostic| diagnostic.with_origin(origin))?;
        let is_executable =
            path.metadata().is_ok_and(|metadata| metadata.permissions().mode() & 0o100 != 0);
        let mut template = Template {
            name,
            is_executable,
            origin,
            text,
            local_values: FxHashMap::default(),
            project_variables: FxHashMap::default(),
            config_values,
            substituted_size: Cell::new(0),
        };
        for (name, value) in &values.0 {
            let value = value.evaluate(config_values)?.require_resolved()?;
            template.reserve_size(value.estimate_size());
            template.check_size()?;
            template.local_values.insert(name, value);
        }
        template.reject_unresolved()?;
        Ok(template)
    }

    /// Preserves line endings, except in a script, which cannot start with `#!/bin/sh\r`.
    pub fn render_file(&mut self) -> Result<RenderedTemplate> {
        if self.text.starts_with(b"#!") {
            self.drop_carriage_returns();
        }
        let rendered_template =
            header::substitute_variables(&self.text, &|name| self.bind_name(name, to_text));
        self.check_size().map(|()| rendered_template)
    }

    pub fn render_header(&mut self, format: Option<TemplateFormat>) -> Result<RenderedTemplate> {
        self.drop_carriage_returns();
        self.project_variables = list_project_variables(self.config_values);
        // `#undef prefix` does not refer to the setting: only macros and local values are bound.
        let is_macro = |name: &str| {
            self.local_values.contains_key(name)
                || self.config_values.get(name).is_some_and(|config_value| config_value.is_macro)
        };
        let rendered_template = match format.map_or_else(|| self.detect_format(), Ok)? {
            TemplateFormat::Autoconf => header::render_autoconf_template(&self.text, &|name| {
                if is_macro(name) {
                    self.bind_name(name, format_macro_value)
                } else {
                    Binding::Unknown
                }
            }),
            TemplateFormat::CMake => header::render_cmake_template(&self.text, &|name| {
                self.bind_name(name, to_string_content)
            }),
        };
        self.check_size().map(|()| rendered_template)
    }

    /// Warns about unknown names that are likely typos. Autoconf and CMake ignore unknown names,
    /// and real templates have many. Each name comparison decrements `comparison_budget`.
    pub fn find_typos(
        &self,
        rendered_template: &RenderedTemplate,
        comparison_budget: &mut usize,
    ) -> Vec<Diagnostic> {
        let mut warnings = Vec::new();
        if rendered_template.unknown_names.is_empty() || *comparison_budget == 0 {
            return warnings;
        }
        let identifiers = self.text.split(|byte| !byte.is_ascii_alphanumeric() && *byte != b'_');
        let used_names: FxHashSet<_> = identifiers.collect();
        let macros = self.config_values.iter_macros().map(|(name, _)| name);
        let unused_names: Vec<_> =
            macros.filter(|name| !used_names.contains(name.as_bytes())).collect();
        for (name, line) in &rendered_template.unknown_names {
            let closest_match = find_closest_match(name, unused_names.iter().copied());
            if let Some(closest_match) =
                closest_match.filter(|closest_match| strsim::osa_distance(closest_match, name) <= 2)
            {
                let location = Origin::Described(format!("{}:{line}", self.name).into());
                let warning = Diagnostic::warning(format!("nothing defines `{name}`"));
                warnings
                    .push(warning.with_origin(&location).suggest_closest(name, [closest_match]));
            }
            *comparison_budget = comparison_budget.saturating_sub(unused_names.len());
            if *comparison_budget == 0 {
                break;
            }
        }
        warnings
    }

    fn detect_format(&self) -> Result<TemplateFormat> {
        let contains_keyword =
            |keyword: &str| memmem::find(&self.text, keyword.as_bytes()).is_some();
        if contains_keyword("cmakedefine") || !contains_keyword("undef") {
            return Ok(TemplateFormat::CMake);
        }
        if self.list_variable_values().is_empty() {
            return Ok(TemplateFormat::Autoconf);
        }
        let message = format!("`{}` has both `#undef` lines and `@name@` variables", self.name);
        let hint = "specify the template format: `format = \"autoconf\"` for the first, `format = \"cmake\"` for the second";
        Err(Diagnostic::error(message).with_origin(self.origin).hint(hint).into())
    }

    /// Lists the value of each defined `@name@` variable.
    fn list_variable_values(&self) -> Vec<&Value> {
        let variable_values = RefCell::new(Vec::new());
        header::substitute_variables(&self.text, &|name| {
            variable_values.borrow_mut().extend(self.get_value(name));
            Binding::Unknown
        });
        variable_values.into_inner()
    }

    fn reject_unresolved(&self) -> Result<()> {
        let unresolved_value = self
            .list_variable_values()
            .into_iter()
            .find(|value| matches!(value, Value::Unresolved(_)));
        unresolved_value.map_or(Ok(()), |value| value.clone().require_resolved().map(drop))
    }

    fn drop_carriage_returns(&mut self) {
        let lines = self.text.split(|&byte| byte == b'\n');
        let lines: Vec<_> = lines.map(|line| line.strip_suffix(b"\r").unwrap_or(line)).collect();
        self.text = lines.join(&b'\n');
    }

    fn get_value(&self, name: &str) -> Option<&Value> {
        self.local_values
            .get(name)
            .or_else(|| Some(&self.config_values.get(name)?.value))
            .or_else(|| self.project_variables.get(name))
    }

    fn bind_name(&self, name: &str, format_value: fn(&Value) -> Option<String>) -> Binding {
        let Some(value) = self.get_value(name) else { return Binding::Unknown };
        let text = self.reserve_size(value.estimate_size()).then(|| format_value(value)).flatten();
        text.map_or(Binding::Unset, Binding::Text)
    }

    /// Adds `size` to the total, and returns whether that is within `MAX_SUBSTITUTED_SIZE`.
    fn reserve_size(&self, size: usize) -> bool {
        self.substituted_size.update(|substituted_size| substituted_size + size);
        self.substituted_size.get() <= MAX_SUBSTITUTED_SIZE
    }

    fn check_size(&self) -> Result<()> {
        if self.reserve_size(0) {
            return Ok(());
        }
        let message =
            format!("`{}` substitutes more than {} MiB", self.name, MAX_SUBSTITUTED_SIZE >> 20);
        Err(Diagnostic::error(message).with_origin(self.origin).into())
    }
}

/// The variables that CMake's `project()` sets. An absent version component is empty.
fn list_project_variables(config_values: &ConfigValues) -> FxHashMap<String, Value> {
    let get_text = |name: &str| {
        config_values
            .get(name)
            .and_then(|config_value| to_text(&config_value.value))
            .unwrap_or_default()
    };
    let (project_name, version) = (get_text("project.name"), get_text("project.version"));
    let is_suffix = |character: char| !character.is_ascii_digit() && character != '.';
    let numbers = version.trim_start_matches('v').split(is_suffix).next().unwrap_or_default();
    let get_component = |index| numbers.split('.').nth(index).unwrap_or_default().to_owned();
    let attributes = [
        ("VERSION", version.clone()),
        ("VERSION_MAJOR", get_component(0)),
        ("VERSION_MINOR", get_component(1)),
        ("VERSION_PATCH", get_component(2)),
        ("VERSION_TWEAK", get_component(3)),
        ("DESCRIPTION", get_text("project.description")),
        ("HOMEPAGE_URL", get_text("project.homepage")),
        ("SOURCE_DIR", get_text("project-dir")),
        ("BINARY_DIR", get_text("build-dir")),
        ("IS_TOP_LEVEL", "ON".to_owned()),
    ];
    let mut variables = FxHashMap::default();
    for prefix in ["PROJECT", "CMAKE_PROJECT"] {
        variables.insert(format!("{prefix}_NAME"), project_name.as_str().into());
    }
    for prefix in ["PROJECT", "CMAKE_PROJECT", &project_name] {
        for (suffix, value) in &attributes {
            variables.insert(format!("{prefix}_{suffix}"), value.as_str().into());
        }
    }
    variables
}

fn to_text(value: &Value) -> Option<String> {
    match value {
        Value::Undefined | Value::Unresolved(_) => None,
        Value::Bool(is_true) => Some(u8::from(*is_true).to_string()),
        value => Some(value.to_string()),
    }
}

/// Escapes `value` for use inside a string literal whose quotes are in the template.
fn to_string_content(value: &Value) -> Option<String> {
    let (Value::Text(_) | Value::List(_)) = value else { return to_text(value) };
    let literal = header::format_c_string(&value.to_string());
    Some(literal[1..literal.len() - 1].to_owned())
}
