//! Errors with suggestions for invalid command lines.

use clap::error::{ContextKind, ErrorKind};
use clap::{Command, CommandFactory};
use gantry_config::settings::{Arguments, list_built_in_setting_names};
use gantry_diagnostics::diagnostic::{Diagnostic, Error, Result, find_closest_match};

/// Rejects an argument such as `opt-level=2`, which would otherwise be parsed as a target name.
pub fn reject_bare_settings(arguments: &[String]) -> Result<()> {
    let is_setting = |argument: &&String| {
        argument.split_once('=').is_some_and(|(name, _)| {
            !name.starts_with('-')
                && list_built_in_setting_names().iter().any(|built_in_name| built_in_name == name)
        })
    };
    arguments.iter().find(is_setting).map_or(Ok(()), |argument| {
        let error = Diagnostic::error(format!("`{argument}` is a setting, which needs `--set`"));
        Err(error.hint(format!("write `--set {argument}`")).into())
    })
}

/// Converts clap's error to a diagnostic whose suggestions include the setting options.
pub fn convert_usage_error(usage_error: &clap::Error) -> Option<Error> {
    let get_context = |kind| usage_error.get(kind).map(ToString::to_string);
    let error = match usage_error.kind() {
        ErrorKind::InvalidSubcommand => {
            let input = get_context(ContextKind::InvalidSubcommand)?;
            let command = super::Cli::command();
            let subcommands =
                command.get_subcommands().filter(|subcommand| !subcommand.is_hide_set());
            let error = Diagnostic::error(format!("there is no subcommand `{input}`"));
            error
                .hint("`gantry --help` lists them")
                .suggest_closest(&input, subcommands.map(Command::get_name))
        }
        ErrorKind::UnknownArgument => {
            let input = get_context(ContextKind::InvalidArg)?;
            let suggestion = match input.strip_prefix("--")? {
                "release" => "profile release",
                name => find_closest_match(name, Arguments::list_long_options())?,
            };
            let error = Diagnostic::error(format!("unknown option `{input}`"));
            error.hint(format!("did you mean `--{suggestion}`?"))
        }
        _ => return None,
    };
    Some(error.into())
}
