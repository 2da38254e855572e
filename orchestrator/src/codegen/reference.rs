//! The command and settings reference, independent of the output format.

use clap::{Arg, Command};
use gantry_config::settings;

use crate::cli;

pub struct Page {
    pub title: &'static str,
    pub introduction: &'static str,
    pub sections: Vec<Section>,
}

#[derive(Default)]
pub struct Section {
    pub heading: String,
    pub text: String,
    pub usage: Option<String>,
    /// Pairs of syntax and description.
    pub rows: Vec<(String, String)>,
}

const ENV_VARS: &[(&str, &str)] = &[
    ("GANTRY_REMOTE_HEADERS", "Headers for the remote cache, such as a token"),
    (
        "GANTRY_CACHE_DIR",
        "The cache shared by all build directories [default: `gantry` in `$XDG_CACHE_HOME` or `~/.cache`]",
    ),
    ("DESTDIR", "Prepended to every path by `install` and `uninstall`"),
    ("SOURCE_DATE_EPOCH", "The time in `__DATE__` and in packages [default: the commit time]"),
    ("NO_COLOR", "Disables colour"),
    ("CLICOLOR_FORCE", "Enables colour when the output is not a terminal, as in a CI log"),
    ("CC, CFLAGS, ...", "Each sets the setting that lists it"),
];

const EXIT_STATUSES: &[(&str, &str)] = &[
    ("0", "Success"),
    ("1", "A step, a test or a tool failed"),
    ("2", "The input was rejected as invalid"),
    ("130", "Interrupted"),
];

pub fn build_commands_page() -> Page {
    let mut command = cli::create_command().disable_help_subcommand(true);
    command.build();
    let subcommands = command.get_subcommands().filter(|subcommand| !subcommand.is_hide_set());
    let setting_options = Command::new("settings").args(cli::create_setting_options());
    let is_setting = |option: &Arg| option.get_help_heading() == Some("Settings");
    let create_subcommand_section = |subcommand: &Command| {
        let positionals = subcommand.get_positionals().map(|positional| format!(" {positional}"));
        Section {
            heading: subcommand.get_name().to_owned(),
            text: format!("{}.", subcommand.get_about().expect("every subcommand has help")),
            usage: Some(format!(
                "gantry {}{}",
                subcommand.get_name(),
                positionals.collect::<String>()
            )),
            rows: list_option_rows(subcommand, |option| {
                !option.is_global_set() && !is_setting(option)
            }),
        }
    };
    let create_table_section =
        |heading: &str, rows| Section { heading: heading.into(), rows, ..Section::default() };
    let to_owned_rows = |rows: &[(&str, &str)]| {
        rows.iter().map(|&(syntax, description)| (syntax.into(), description.into())).collect()
    };
    let common_sections = [
        create_table_section("Global options", list_option_rows(&command, Arg::is_global_set)),
        create_table_section("Setting options", list_option_rows(&setting_options, |_| true)),
        create_table_section("Environment", to_owned_rows(ENV_VARS)),
        create_table_section("Exit status", to_owned_rows(EXIT_STATUSES)),
    ];
    Page {
        title: "Commands",
        introduction: "`gantry SUBCOMMAND` and `cargo xtask SUBCOMMAND` are the same program. A \
            subcommand prints the requested data to standard output, and all other messages to \
            standard error.",
        sections: subcommands.map(create_subcommand_section).chain(common_sections).collect(),
    }
}

fn list_option_rows(command: &Command, predicate: impl Fn(&Arg) -> bool) -> Vec<(String, String)> {
    let mut command = command.clone();
    command.build();
    let visible_options =
        command.get_arguments().filter(|option| !option.is_hide_set() && option.get_id() != "help");
    visible_options
        .filter(|option| predicate(option))
        .map(|option| (format_syntax(option), format_description(option)))
        .collect()
}

fn format_syntax(option: &Arg) -> String {
    match (option.get_short(), option.get_long()) {
        (Some(short), Some(_)) => format!("-{short}, {option}"),
        _ => option.to_string(),
    }
}

fn format_description(option: &Arg) -> String {
    let mut text = option.get_help().map_or(String::new(), ToString::to_string);
    assert!(!text.is_empty(), "`{option}` has no help");
    if !option.get_action().takes_values() {
        return text;
    }
    let choices = option.get_possible_values().into_iter().map(|choice| match choice.get_help() {
        Some(help) => format!("`{}` ({help})", choice.get_name()),
        None => format!("`{}`", choice.get_name()),
    });
    let choices: Vec<_> = choices.collect();
    if !choices.is_empty() {
        text += &format!(" [values: {}]", choices.join(", "));
    }
    if let [default] = option.get_default_values() {
        text += &format!(" [default: {}]", default.display());
    }
    text
}

pub fn build_settings_page() -> Page {
    let sections =
        settings::list_help_sections(None).expect("only a project's options can conflict");
    let create_section = |(heading, rows): (String, Vec<Vec<String>>)| Section {
        heading: heading.split([':', '(']).next().unwrap_or_default().trim().to_owned(),
        rows: rows.into_iter().map(|row| (row[0].clone(), row[1].clone())).collect(),
        ..Section::default()
    };
    Page {
        title: "Settings",
        introduction: "Pass a setting as `--set KEY=VALUE`, under `[settings]` in a manifest or a \
            profile, or through the environment variable listed with it. Defaults are in brackets. In a \
            project, `gantry configure --help` also lists its own options and packages.",
        sections: sections.into_iter().map(create_section).collect(),
    }
}
