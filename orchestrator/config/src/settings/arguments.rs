//! Parses the command-line arguments that specify settings, in Gantry or `configure` syntax.

use camino::Utf8PathBuf;
use gantry_diagnostics::diagnostic::{Diagnostic, Result};
use gantry_diagnostics::origin::{Located, Origin};

use super::{directories, remote};
use crate::environment::REMOTE_HEADERS;

/// Options that assign the setting of the same name. Each installation directory is one too.
const SETTING_OPTIONS: &[&str] = &["host", "build", "sysroot"];

/// `configure` options that packaging tools pass and that Gantry ignores.
const IGNORED_OPTIONS: &[&str] = &["cache-file", "x-includes", "x-libraries"];

/// Accepted only with an empty value, which packaging tools pass.
const PROGRAM_NAME_OPTIONS: &[&str] =
    &["program-prefix", "program-suffix", "program-transform-name"];

/// Non-setting options whose separate value could be mistaken for `NAME=value`.
const OTHER_OPTIONS_WITH_VALUE: &[&str] = &["-C", "-o"];

#[derive(Clone, Debug, Default)]
pub struct Arguments {
    pub build_dir: Option<Utf8PathBuf>,
    pub(super) profiles: Vec<Located<String>>,
    pub(super) assignments: Vec<Assignment>,
    /// `NAME=value` arguments.
    pub(super) variables: Vec<(String, Located<String>)>,
    /// Autoconf's `--target`, which packaging tools set to the host.
    pub(super) target: Option<Located<String>>,
    /// Every argument except `-B`, each as a single token, for saving.
    tokens: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum AssignmentKind {
    Set,
    /// `--set key+=value`.
    Add,
    Enable,
    With,
}

#[derive(Clone, Debug)]
pub(super) struct Assignment {
    pub assignment_kind: AssignmentKind,
    pub name: String,
    pub value: String,
    pub origin: Origin,
}

impl Arguments {
    /// Extracts the setting arguments from `argv`, and returns the remaining arguments in order.
    pub fn extract_from(
        argv: impl IntoIterator<Item = String>,
    ) -> Result<(Arguments, Vec<String>)> {
        let mut arguments = Arguments::default();
        let mut remaining_arguments = vec![];
        let mut argv = argv.into_iter();
        while let Some(token) = argv.next() {
            if token == "--" || OTHER_OPTIONS_WITH_VALUE.contains(&token.as_str()) {
                let count = if token == "--" { usize::MAX } else { 1 };
                remaining_arguments.push(token);
                remaining_arguments.extend(argv.by_ref().take(count));
            } else if let Some(attached_value) = token.strip_prefix("-B") {
                let dir = if attached_value.is_empty() {
                    argv.next()
                } else {
                    Some(attached_value.into())
                };
                let dir = dir
                    .filter(|dir| !dir.is_empty())
                    .ok_or_else(|| create_missing_value_error("-B"))?;
                arguments.build_dir = Some(dir.into());
            } else if token.strip_prefix("--").is_some_and(takes_value) {
                let value = argv.next().ok_or_else(|| create_missing_value_error(&token))?;
                let origin = Origin::Argument(format!("{token} {value}").into());
                arguments.parse_token(&format!("{token}={value}"), origin)?;
            } else if !arguments.parse_token(&token, Origin::Argument(token.as_str().into()))? {
                remaining_arguments.push(token);
            }
        }
        Ok((arguments, remaining_arguments))
    }

    /// Whether `--profile` or `-B` is given.
    pub fn selects_build_directory(&self) -> bool {
        self.build_dir.is_some() || !self.profiles.is_empty()
    }

    /// Each setting argument as a single token.
    pub fn tokens(&self) -> &[String] {
        &self.tokens
    }

    /// The long options that take a value, for typo suggestions.
    pub fn list_long_options() -> impl Iterator<Item = &'static str> {
        ["profile", "set"]
            .into_iter()
            .chain(SETTING_OPTIONS.iter().copied())
            .chain(directories::list_directory_names())
    }

    /// Equivalent to `--set name=value`. `source` describes the origin.
    pub fn set_value(&mut self, name: &str, value: &str, source: &str) {
        let (name, value, origin) = (name.into(), value.into(), Origin::Described(source.into()));
        self.assignments.push(Assignment {
            assignment_kind: AssignmentKind::Set,
            name,
            value,
            origin,
        });
    }

    /// Records `token` if it specifies a setting, and returns whether it does.
    pub(super) fn parse_token(&mut self, token: &str, origin: Origin) -> Result<bool, Diagnostic> {
        let (name, value) =
            token.split_once('=').map_or((token, None), |(name, value)| (name, Some(value)));
        let is_setting = match (name.strip_prefix("--"), value) {
            (Some(option), _) => self.parse_option(option, value, origin)?,
            (None, Some(_)) if name == REMOTE_HEADERS => {
                return Err(remote::create_secret_error(&format!(
                    "`{name}` cannot be an argument"
                )));
            }
            (None, Some(value)) if is_variable_name(name) => {
                self.variables.push((name.into(), Located::new(value.into(), origin)));
                true
            }
            _ => false,
        };
        if is_setting {
            self.tokens.push(token.into());
        }
        Ok(is_setting)
    }

    fn parse_option(
        &mut self,
        option: &str,
        value: Option<&str>,
        origin: Origin,
    ) -> Result<bool, Diagnostic> {
        let (assignment_kind, name, value) = match (option.split_once('-'), value) {
            (Some(("enable", name)), _) => (AssignmentKind::Enable, name, value.unwrap_or("yes")),
            (Some(("with", name)), _) => (AssignmentKind::With, name, value.unwrap_or("yes")),
            (Some(("disable", name)), None) => (AssignmentKind::Enable, name, "no"),
            (Some(("without", name)), None) => (AssignmentKind::With, name, "no"),
            (Some(("disable" | "without", _)), Some(_)) => {
                return Err(
                    Diagnostic::error(format!("`--{option}` takes no value")).with_origin(&origin)
                );
            }
            (_, Some(names)) if option == "profile" => {
                let names = names.split(',').map(|name| name.trim().to_owned());
                self.profiles.extend(names.map(|name| Located::new(name, origin.clone())));
                return Ok(true);
            }
            (_, Some(target)) if option == "target" => {
                self.target = Some(Located::new(target.into(), origin));
                return Ok(true);
            }
            (_, Some(pair)) if option == "set" => {
                let (name, value) = pair.split_once('=').ok_or_else(|| {
                    Diagnostic::error(format!("`{pair}` has no value"))
                        .with_origin(&origin)
                        .hint(format!("write `--set {pair}=VALUE`"))
                })?;
                match name.strip_suffix('+') {
                    Some(name) => (AssignmentKind::Add, name, value),
                    None => (AssignmentKind::Set, name, value),
                }
            }
            (_, Some(value)) if PROGRAM_NAME_OPTIONS.contains(&option) && !value.is_empty() => {
                return Err(Diagnostic::error("programs cannot be renamed as they are installed")
                    .with_origin(&origin)
                    .hint("rename the target to its installed name"));
            }
            (_, Some(_))
                if PROGRAM_NAME_OPTIONS.contains(&option) || IGNORED_OPTIONS.contains(&option) =>
            {
                return Ok(true);
            }
            (_, Some(value)) if takes_value(option) => (AssignmentKind::Set, option, value),
            _ => return Ok(false),
        };
        let (name, value) = (name.into(), value.into());
        self.assignments.push(Assignment { assignment_kind, name, value, origin });
        Ok(true)
    }
}

fn takes_value(option: &str) -> bool {
    let option = option.replace('_', "-");
    let mut value_options = Arguments::list_long_options()
        .chain([&["target"], IGNORED_OPTIONS, PROGRAM_NAME_OPTIONS].concat());
    value_options.any(|value_option| value_option == option)
}

pub(super) fn is_variable_name(name: &str) -> bool {
    name.starts_with(|character: char| character.is_ascii_alphabetic() || character == '_')
        && name.chars().all(|character| character.is_ascii_alphanumeric() || character == '_')
}

fn create_missing_value_error(option: &str) -> Diagnostic {
    Diagnostic::error(format!("`{option}` needs a value after it"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn extract_preserves_order_of_other_arguments() {
        let line =
            "gantry -C a=b test -Bout --set x=1 unit CC=gcc -j 2 --prefix /p -- A=1 --with-x";
        let (arguments, remaining_arguments) =
            Arguments::extract_from(line.split(' ').map(String::from)).unwrap();
        assert_eq!(remaining_arguments.join(" "), "gantry -C a=b test unit -j 2 -- A=1 --with-x");
        assert_eq!(arguments.tokens, ["--set=x=1", "CC=gcc", "--prefix=/p"]);
        assert_eq!(arguments.build_dir.unwrap(), "out");
    }
}
