//! Shell completions, including the built-in profiles, the settings and the GNU directory options.

use clap::builder::PossibleValuesParser;
use clap::{Arg, Command, ValueHint};
use clap_complete::Shell;
use gantry_config::settings::{self, Arguments};

pub fn generate_script(shell: Shell) -> String {
    let full_command = crate::cli::create_command();
    let subcommands = full_command.get_subcommands().filter(|subcommand| !subcommand.is_hide_set());
    let mut command = copy_with_concrete_options(&full_command).version(env!("CARGO_PKG_VERSION"));
    command = command
        .subcommands(subcommands.map(copy_with_concrete_options))
        .disable_help_subcommand(true);
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command, "gantry", &mut script);
    String::from_utf8(script).expect("the help is UTF-8")
}

/// Copies `subcommand` without placeholder options such as `--enable-X`. Adds all GNU directory
/// options to the subcommands that use them.
fn copy_with_concrete_options(subcommand: &Command) -> Command {
    let is_concrete = |option: &&Arg| !option.get_id().as_str().ends_with("-X");
    let mut options: Vec<Arg> =
        subcommand.get_arguments().filter(is_concrete).map(add_value_hints).collect();
    if matches!(subcommand.get_name(), "configure" | "install" | "uninstall") {
        let is_undeclared =
            |name: &&str| subcommand.get_arguments().all(|option| option.get_id() != name);
        let directory_options = Arguments::list_long_options().filter(is_undeclared);
        options.extend(
            directory_options.map(|name| Arg::new(name).long(name).value_hint(ValueHint::DirPath)),
        );
    }
    Command::new(subcommand.get_name().to_owned())
        .about(subcommand.get_about().cloned().unwrap_or_default())
        .disable_help_flag(subcommand.is_disable_help_flag_set())
        .args(options)
}

fn add_value_hints(option: &Arg) -> Arg {
    let values: Vec<String> = match option.get_id().as_str() {
        "profile" => settings::list_available_profiles("/nonexistent".into()).into_iter().collect(),
        "set" => {
            settings::list_built_in_setting_names().into_iter().map(|name| name + "=").collect()
        }
        _ if option.get_value_names().is_some_and(|names| names[0] == "DIR") => {
            return option.clone().value_hint(ValueHint::DirPath);
        }
        _ => return option.clone(),
    };
    option.clone().value_parser(PossibleValuesParser::new(values))
}
