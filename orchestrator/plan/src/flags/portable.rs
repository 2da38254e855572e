//! Selects the flags of a target that are valid in a test compile of an unrelated program.

use gantry_config::settings::Flag;
use gantry_diagnostics::origin::Origin;
use gantry_probes::options::{Class, Phase, Recipient, parse_options};

/// Linker options whose argument is one of the target's files or symbols.
#[rustfmt::skip]
const LINKER_OPTIONS_WITH_NAMES: &[&str] = &[
    "version-script", "dynamic-list", "export-dynamic-symbol", "retain-symbols-file", "just-symbols",
    "wrap", "defsym", "undefined", "require-defined", "init", "fini", "soname", "rpath", "Map",
    "out-implib", "exclude-libs", "library", "u", "h", "R",
];

/// Compiler options that read a file which the build may generate.
const FILE_OPTIONS: &[&str] = &["-fsanitize-ignorelist", "-fsanitize-blacklist"];

/// Groups each flag with the flags that carry its arguments, as in `-Xlinker -z -Xlinker now`, so a
/// test compile has all or none of them. An operand after an unlisted option may be its argument
/// too.
pub fn group_flags<'a>(flags: impl IntoIterator<Item = &'a Flag>) -> Vec<Flag> {
    let mut groups: Vec<Flag> = Vec::new();
    let mut previous: Option<&Flag> = None;
    for flag in flags {
        let is_argument = previous.replace(flag).is_some_and(|previous| {
            let (option, previous) = (flag.parse_for_host(), previous.parse_for_host());
            option.is_continuation_of(&previous)
                || option.get_class() == Class::Input && previous.is_unlisted()
        });
        match groups.last_mut() {
            Some(group) if is_argument => {
                group.tokens.extend_from_slice(&flag.tokens);
                group.directives.extend_from_slice(&flag.directives);
            }
            _ => groups.push(flag.clone()),
        }
    }
    groups
}

/// The arguments that `tokens` forward to the linker.
fn list_linker_arguments<Token: AsRef<str>>(tokens: &[Token]) -> Vec<&str> {
    let options =
        parse_options(tokens).filter(|option| option.get_recipient() == Some(Recipient::Linker));
    options.flat_map(|option| option.get_forwarded_tokens()).collect()
}

/// Whether `flags` replace the start files or the linker script, which makes a test link
/// meaningless.
pub fn has_custom_startup(flags: &[Flag]) -> bool {
    flags.iter().any(|flag| {
        let is_startup = |argument: &&str| {
            argument.starts_with("-T")
                || matches!(argument.split('=').next(), Some("-e" | "--entry" | "--script"))
        };
        flag.parse_option().get_class() == Class::Startup
            || list_linker_arguments(&flag.tokens).iter().any(is_startup)
    })
}

/// One `-L` for each directory that `tokens` add to the library search path, in any syntax.
pub fn extract_library_dirs<Token: AsRef<str>>(tokens: &[Token], origin: &Origin) -> Vec<Flag> {
    let directory_options =
        parse_options(tokens).filter(|option| option.get_class() == Class::LibraryDirectory);
    let mut directories: Vec<_> =
        directory_options.filter_map(|option| option.get_value()).collect();
    let mut arguments = list_linker_arguments(tokens).into_iter();
    while let Some(argument) = arguments.next() {
        directories.extend(match argument {
            "-L" | "--library-path" => arguments.next(),
            _ => argument.strip_prefix("-L").or(argument.strip_prefix("--library-path=")),
        });
    }
    directories.iter().map(|directory| Flag::from_token(format!("-L{directory}"), origin)).collect()
}

/// The `flags` that are independent of the program, and the directories and tools that they may
/// need: `-fopenmp` links a library that may exist only in a `-L` directory.
pub fn select_portable_flags(flags: &[Flag]) -> Vec<Flag> {
    let groups = group_flags(flags);
    let has_unknown_macros = groups.iter().any(may_define_unknown_macros);
    let mut selected_flags = Vec::new();
    for group in groups {
        let library_dirs = extract_library_dirs(&group.tokens, &group.origin);
        if !library_dirs.is_empty() {
            selected_flags.extend(library_dirs);
        } else if is_portable(&group) || !has_unknown_macros && sets_feature_test_macro(&group) {
            selected_flags.push(group);
        }
    }
    selected_flags
}

fn may_define_unknown_macros(group: &Flag) -> bool {
    match group.parse_for_host().get_class() {
        Class::ForcedInclude | Class::Forward(Recipient::Frontend) => true,
        Class::Forward(Recipient::Preprocessor) => {
            group.directives.iter().any(|directive| directive.get_macro_change().is_none())
        }
        _ => false,
    }
}

/// The C library's headers reject some combinations, such as `_TIME_BITS` alone.
fn sets_feature_test_macro(group: &Flag) -> bool {
    let mut names =
        group.directives.iter().filter_map(|directive| Some(directive.get_macro_change()?.0));
    names.any(|name| name.starts_with('_') && (name.contains("_SOURCE") || name.ends_with("_BITS")))
}

fn is_portable(group: &Flag) -> bool {
    let option = group.parse_for_host();
    let names_file = |token: &String| {
        token.contains(['/', '@']) || token.ends_with(".a") || token.ends_with(".o")
    };
    let names_target_item = |argument: &&str| {
        let name = argument.trim_start_matches('-').split('=').next().unwrap_or_default();
        argument.starts_with("-l")
            || argument.starts_with('-') && LINKER_OPTIONS_WITH_NAMES.contains(&name)
    };
    match option.get_class() {
        Class::Toolchain | Class::Sysroot => true,
        Class::HeaderSearch if option.get_value().is_none() => true,
        Class::HeaderSource
        | Class::Plugin
        | Class::Language
        | Class::Output
        | Class::Library
        | Class::Symbol
        | Class::Input
        | Class::Forward(Recipient::Frontend) => false,
        _ => {
            option.get_phase() != Phase::Preprocessor
                && !group.starts_with(FILE_OPTIONS)
                && !group.tokens.iter().any(names_file)
                && parse_options(&group.tokens).all(|option| option.get_class() != Class::Input)
                && !list_linker_arguments(&group.tokens).iter().any(names_target_item)
        }
    }
}
