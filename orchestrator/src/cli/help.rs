//! The command line as `--help`, the completions and the reference show it.

use clap::{Arg, ArgAction, Command, CommandFactory, ValueHint};

const SETTINGS_HEADING: &str = "Settings";
const SETTINGS_FOOTER: &str =
    "`gantry configure --help` lists every setting, and the project's options.";
const MAIN_FOOTER: &str = "\
Start with `gantry init`, or with `gantry import` if there is a `configure`.
`gantry SUBCOMMAND --help` shows its options, and settings such as --profile.";

const SUBCOMMANDS_WITHOUT_SETTINGS: &[&str] =
    &["init", "profiles", "remangle", "completions", "manpage", "schema"];

/// Creates the clap command, including the options that `Arguments::extract` removes before parsing.
pub fn create_command() -> Command {
    let add_settings = |subcommand: Command| match subcommand.get_name() {
        name if SUBCOMMANDS_WITHOUT_SETTINGS.contains(&name) => subcommand,
        "configure" => subcommand.args(create_setting_options()),
        _ => subcommand.args(create_setting_options()).after_help(SETTINGS_FOOTER),
    };
    super::Cli::command().after_help(MAIN_FOOTER).mut_subcommands(add_settings)
}

/// A capital `X` in a name is a placeholder for a project option or package.
#[rustfmt::skip]
pub fn create_setting_options() -> [Arg; 9] {
    let create_option = |name, help| Arg::new(name).help_heading(SETTINGS_HEADING).help(help);
    let create_value_option = |name, value, help| create_option(name, help).long(name).value_name(value).action(ArgAction::Append);
    let create_switch = |name, help| create_option(name, help).long(name).action(ArgAction::SetTrue);
    [
        create_option("build-dir", "The build directory [default: build/<profiles joined by +>]").short('B').value_name("DIR").value_hint(ValueHint::DirPath),
        create_value_option("profile", "A,B", "Profiles, lowest precedence first [default: those last configured, or devel]"),
        create_value_option("set", "KEY=VALUE", "Any setting or project option; KEY+=VALUE adds to a list. Variables such as CC=clang and CFLAGS=-O2 need no --set."),
        create_switch("enable-X", "Enable a project option, or set its value with =VALUE"),
        create_switch("disable-X", "Disable a project option"),
        create_switch("with-X", "Require a package, or specify its location with =PREFIX"),
        create_switch("without-X", "Build without a package"),
        create_value_option("prefix", "DIR", "The installation prefix; --libdir and the other GNU directories work too").value_hint(ValueHint::DirPath),
        create_value_option("host", "TRIPLE", "The machine to build for; --build and --sysroot work too"),
    ]
}
