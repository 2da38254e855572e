//! The definition of a setting, and validation of its values.

use gantry_diagnostics::diagnostic::{Diagnostic, Error};
use gantry_diagnostics::origin::{Located, Origin};

use super::flag_mapping::canonicalize_standard;
use super::keys;
use crate::manifest::{Declared, FromToml, Manifest, Node, OptionType, ProjectOption, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Bool,
    Integer,
    Text,
    /// A list that a higher-precedence layer replaces. Profiles append to each other.
    List,
    /// A list that every layer appends to, and from which `no-NAME` removes `NAME`.
    Names,
    /// Flags that every layer appends to, in order.
    Flags,
    /// A program and its arguments.
    Command,
    /// A command whose trailing flags count as compiler flags.
    Compiler,
    Directory,
    /// `yes`, `no`, `auto` or a prefix.
    Package,
}

/// The heading under which `--help` lists a setting.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Section {
    Options,
    Packages,
    Compiling,
    Tools,
    Cross,
    Device,
    Directories,
    /// Scheduling and caching. These settings are not recorded in the lock file.
    Running,
}

#[derive(Clone, Debug)]
pub struct Definition {
    pub name: String,
    pub kind: Kind,
    pub section: Section,
    pub help: String,
    /// If not empty, the only values or items allowed.
    pub choices: Vec<String>,
    /// The environment variable that also sets it.
    pub variable: Option<&'static str>,
    pub default: Vec<Located<String>>,
    /// Pairs of an alias and its canonical value.
    pub(super) aliases: &'static [(&'static str, &'static str)],
}

/// The definitions of the project's options and packages, followed by the built-in settings.
pub fn list_definitions(manifest: Option<&Manifest>) -> Result<Vec<Definition>, Diagnostic> {
    let declared_options = manifest.map_or(&[][..], |manifest| &manifest.options);
    let options = declared_options.iter().map(Definition::from_option);
    let packages = manifest.iter().flat_map(|manifest| &manifest.packages).map(|package| {
        let help = package.help.as_deref().unwrap_or_default();
        let definition = Definition::new(
            &format!("with-{}", package.name.value),
            Kind::Package,
            Section::Packages,
            help,
        );
        let default = match &package.default {
            Some(default) => default.clone().map(|default| default.as_str().to_owned()),
            None => Located::new("auto".into(), Origin::Default),
        };
        Definition { default: vec![default], ..definition }
    });
    let definitions: Vec<Definition> =
        options.chain(packages).chain(keys::list_built_in_definitions()).collect();

    let reserved_definitions = &definitions[declared_options.len()..];
    let mut options = declared_options.iter().map(|option| &option.name);
    match options
        .find(|name| reserved_definitions.iter().any(|definition| definition.has_name(name)))
    {
        Some(name) => Err(Diagnostic::error(format!("`{}` is already a setting", name.value))
            .with_origin(&name.origin)
            .hint("rename the option, or use the existing setting in conditions")),
        None => Ok(definitions),
    }
}

/// The names of the built-in settings, which project options cannot use.
pub fn list_built_in_setting_names() -> Vec<String> {
    list_definitions(None).into_iter().flatten().map(|definition| definition.name).collect()
}

/// Reads a profile or the local file, with a specific error for a setting outside `[settings]`.
pub fn read_settings_file<T: FromToml>(tree: &Node) -> Result<T, Error> {
    T::from_toml(tree).map_err(|error| {
        let mut definitions = keys::list_built_in_definitions().into_iter();
        match definitions
            .find_map(|definition| Some((tree.get(&definition.name)?, definition.name)))
        {
            Some((node, name)) => Diagnostic::error(format!("`{name}` is outside `[settings]`"))
                .with_origin(&node.origin)
                .hint("add a line `[settings]` above it")
                .into(),
            None => error,
        }
    })
}

impl Definition {
    pub(super) fn new(name: &str, kind: Kind, section: Section, help: &str) -> Definition {
        Definition {
            name: name.into(),
            kind,
            section,
            help: help.into(),
            choices: vec![],
            variable: None,
            default: vec![],
            aliases: &[],
        }
    }

    fn from_option(option: &Declared<ProjectOption>) -> Definition {
        let kind = match option.r#type {
            OptionType::Bool => Kind::Bool,
            OptionType::Integer => Kind::Integer,
            OptionType::Choice | OptionType::String => Kind::Text,
            OptionType::List => Kind::List,
        };
        let items = match &option.default.value {
            Value::Undefined => vec![],
            Value::List(items) => items.clone(),
            value => vec![value.to_string()],
        };
        let attach_origin = |item| Located::new(item, option.default.origin.clone());
        Definition {
            choices: option.choices.clone(),
            default: items.into_iter().map(attach_origin).collect(),
            ..Definition::new(
                &option.name,
                kind,
                Section::Options,
                option.help.as_deref().unwrap_or_default(),
            )
        }
    }

    pub(super) fn with_default(self, default: &str) -> Definition {
        Definition { default: vec![Located::new(default.into(), Origin::Default)], ..self }
    }

    pub(super) fn with_variable(self, variable: &'static str) -> Definition {
        Definition { variable: Some(variable), ..self }
    }

    pub(super) fn with_choices(
        self,
        choices: &[&str],
        aliases: &'static [(&str, &str)],
    ) -> Definition {
        Definition {
            choices: choices.iter().map(|&choice| choice.into()).collect(),
            aliases,
            ..self
        }
    }

    /// Compares names with `-` and `_` treated as equal, as `configure` scripts do.
    pub fn has_name(&self, name: &str) -> bool {
        let normalize_byte = |byte| if byte == b'_' { b'-' } else { byte };
        self.name.bytes().map(normalize_byte).eq(name.bytes().map(normalize_byte))
    }

    pub fn is_multi_valued(&self) -> bool {
        matches!(self.kind, Kind::List | Kind::Names | Kind::Flags | Kind::Command | Kind::Compiler)
    }

    /// Validates a value or list item, and returns its canonical form.
    pub fn canonicalize_value(
        &self,
        input: &Located<String>,
    ) -> Result<Located<String>, Diagnostic> {
        super::remote::validate_value(
            &self.name,
            &Located::new(input.as_str(), input.origin.clone()),
        )?;
        if self.name == keys::PASS_ENV.name() {
            super::passed_variables::check_pattern(input)?;
        }
        let boolean = match input.as_str() {
            "yes" | "true" | "on" => Some(true),
            "no" | "false" | "off" => Some(false),
            _ => None,
        };
        let normalized_input =
            boolean.map_or(input.as_str(), |is_true| if is_true { "yes" } else { "no" });
        let alias = self.aliases.iter().find(|(alias, _)| *alias == normalized_input);
        let text = alias.map_or(input.as_str(), |(_, canonical)| canonical);
        let create_error = |detail: &str| {
            Diagnostic::error(format!("`{}` cannot be `{text}`{detail}", self.name))
                .with_origin(&input.origin)
        };
        let value = match self.kind {
            _ if self.choices.iter().any(|choice| choice == text) => text.to_owned(),
            _ if !self.choices.is_empty() => {
                // Suppress suggestions for short values, which are within edit distance of every
                // choice.
                let query = if text.len() > 2 { text } else { "no such choice" };
                return Err(create_error("").suggest_closest(query, &self.choices));
            }
            Kind::Bool => match (boolean, text) {
                (Some(true), _) | (_, "1") => "true".into(),
                (Some(false), _) | (_, "0") => "false".into(),
                _ => return Err(create_error("").hint("write `true` or `false`")),
            },
            Kind::Integer => {
                let number: i64 =
                    text.parse().map_err(|_| create_error(": expected an integer"))?;
                number.to_string()
            }
            Kind::Package if text.is_empty() => "yes".into(),
            Kind::Package => normalized_input.into(),
            _ if text.parse::<u8>().is_ok() && self.name == keys::C_STANDARD.name() => {
                canonicalize_standard(&format!("c{text}"))
            }
            _ if text.parse::<u8>().is_ok() && self.name == keys::CXX_STANDARD.name() => {
                canonicalize_standard(&format!("c++{text}"))
            }
            _ if [keys::C_STANDARD.name(), keys::CXX_STANDARD.name()]
                .contains(&self.name.as_str()) =>
            {
                canonicalize_standard(text)
            }
            _ if self.name == keys::WARNINGS.name() => {
                text.strip_prefix("-W").unwrap_or(text).into()
            }
            _ => text.into(),
        };
        Ok(Located::new(value, input.origin.clone()))
    }
}
