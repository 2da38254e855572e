//! Parses search directories from flags and environment variables.

use camino::Utf8PathBuf;
use gantry_base::remove_dot_components;
use gantry_config::environment::Environment;
use gantry_probes::options::{Class, ParsedOption, parse_options};

/// The value of `-I` or `-isystem`.
pub fn get_directory(option: &ParsedOption) -> Option<Utf8PathBuf> {
    let is_searched = matches!(option.name(), "-I" | "-isystem");
    option.get_input_path().filter(|_| is_searched).map(parse_directory)
}

/// The values of the `-L` options among `arguments`.
pub fn list_library_directories(arguments: &[String]) -> Vec<Utf8PathBuf> {
    let options = parse_options(arguments);
    let options = options.filter(|option| option.get_class() == Class::LibraryDirectory);
    options.filter_map(|option| option.get_input_path()).map(parse_directory).collect()
}

/// Removes `.` components and redundant slashes. `..` stays, as it may follow a symbolic link.
pub fn parse_directory(text: &str) -> Utf8PathBuf {
    remove_dot_components(text).as_ref().into()
}

/// The directories of a variable such as `CPATH`.
pub fn list_variable_directories(environment: &Environment, name: &str) -> Vec<Utf8PathBuf> {
    let entries = environment.get(name).unwrap_or_default().split(':');
    entries.filter(|entry| !entry.is_empty()).map(parse_directory).collect()
}
