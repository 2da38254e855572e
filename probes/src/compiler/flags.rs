//! The flags that probes remove, because they would mask the result or write extra files.

use crate::options::{Class, parse_options};

/// A pattern is an exact flag, or a prefix followed by `*`. A pair is matched as `FLAG VALUE`.
pub(crate) type Patterns = &'static [&'static str];

/// Flags that write extra files, or contain the path of the checkout.
pub(crate) const SIDE_EFFECT_FLAGS: Patterns = &[
    "-M",
    "-MD",
    "-MF*",
    "-MJ*",
    "-MM",
    "-MMD",
    "-MP",
    "-MQ*",
    "-MT*",
    "-Wp,-MD,*",
    "-Wp,-MMD,*",
    "-Wl,-Map=*",
    "-Wl,-Map,*",
    "-fdebug-prefix-map=*",
    "-ffile-prefix-map=*",
    "-fmacro-prefix-map=*",
    "-fprofile-prefix-map=*",
    "-ftime-trace*",
    "-save-temps*",
];

/// Flags that change only the amount and format of diagnostics.
pub(crate) const DIAGNOSTIC_FORMAT_FLAGS: Patterns = &[
    "-H",
    "-Wfatal-errors",
    "-fcolor-diagnostics",
    "-fdiagnostics-*",
    "-ferror-limit=*",
    "-fmax-errors=*",
    "-fmessage-length=*",
    "-fno-diagnostics-*",
    "-fno-show-*",
    "-ftime-report*",
    "-pipe",
    "-v",
];

/// Flags that let a link succeed with undefined symbols.
pub(crate) const ALLOW_UNDEFINED_FLAGS: Patterns = &[
    "-Wl,--noinhibit-exec",
    "-Wl,--unresolved-symbols=ignore-all",
    "-Wl,--unresolved-symbols=ignore-in-object-files",
    "-Wl,--warn-unresolved-symbols",
    "-Wl,-undefined,dynamic_lookup",
    "-Wl,-z,undefs",
    "-Xlinker --unresolved-symbols=ignore-all",
    "-Xlinker --warn-unresolved-symbols",
    "-shared",
    "-undefined dynamic_lookup",
];

/// Flags that suppress a diagnostic about a flag or an attribute, or make an unrelated one fatal.
pub(crate) const DIAGNOSTIC_SEVERITY_FLAGS: Patterns = &[
    "--no-warnings",
    "-Qunused-arguments",
    "-Werror",
    "-Werror=*",
    "-Wno-complain-wrong-lang",
    "-Wno-everything",
    "-Wno-ignored-optimization-argument",
    "-Wno-invalid-command-line-argument",
    "-Wno-option-ignored",
    "-Wno-unknown-warning-option",
    "-Wno-unused-command-line-argument",
    "-pedantic-errors",
    "-w",
];

/// Flags that Clang rejects without link-time optimisation, which probes disable.
pub(crate) const LTO_ONLY_FLAGS: Patterns =
    &["-fsanitize=cfi*", "-fvirtual-function-elimination", "-fwhole-program-vtables"];

pub(crate) fn remove_flags(arguments: &[String], excluded: &[Patterns]) -> Vec<String> {
    let is_retained =
        |flag: &&[String]| !excluded.iter().any(|patterns| matches_patterns(flag, patterns));
    split_options(arguments).filter(is_retained).flatten().cloned().collect()
}

/// The flags that can change what a compiler runs, searches or predefines.
pub(crate) fn select_identity_flags(arguments: &[String]) -> Vec<String> {
    // `-Wno-deprecated` undefines a macro, and a comma passes flags to another program.
    let is_warning_only = |argument: &str| {
        argument.starts_with("-W")
            && !argument.contains(',')
            && !argument.contains("error")
            && !argument.ends_with("deprecated")
    };
    let arguments = remove_flags(arguments, &[SIDE_EFFECT_FLAGS, DIAGNOSTIC_FORMAT_FLAGS]);
    split_options(&arguments).filter(|flag| !is_warning_only(&flag[0])).flatten().cloned().collect()
}

/// Whether a header can be found outside the search directories.
pub(crate) fn has_other_header_sources(arguments: &[String]) -> bool {
    parse_options(arguments)
        .any(|option| matches!(option.get_class(), Class::HeaderSource | Class::ResponseFile))
}

pub(crate) fn has_matching_flag(arguments: &[String], patterns: Patterns) -> bool {
    split_options(arguments).any(|flag| matches_patterns(flag, patterns))
}

fn split_options(arguments: &[String]) -> impl Iterator<Item = &[String]> {
    parse_options(arguments).map(|option| option.tokens)
}

fn matches_patterns(flag: &[String], patterns: Patterns) -> bool {
    let pair;
    let text = match flag {
        [argument] => argument,
        _ => {
            pair = flag.join(" ");
            &pair
        }
    };
    patterns.iter().any(|pattern| match pattern.strip_suffix('*') {
        Some(prefix) => text.starts_with(prefix),
        None => text == pattern,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn option_value_is_not_matched_as_flag() {
        let arguments = shlex::split("-MF a.d -Xlinker -M -Xassembler -v -v -O2 -Xclang").unwrap();
        let retained_flags =
            remove_flags(&arguments, &[SIDE_EFFECT_FLAGS, DIAGNOSTIC_FORMAT_FLAGS]);
        assert_eq!(retained_flags.join(" "), "-Xlinker -M -Xassembler -v -O2 -Xclang");
    }

    #[test]
    fn only_plain_warnings_are_excluded_from_identity() {
        let retained_flags =
            "-Werror=vla -Wno-error -Wl,-z,now -Wp,-DX -Wno-deprecated -Xassembler -W";
        let arguments =
            shlex::split(&format!("-Wall {retained_flags} -Wno-deprecated-copy -Wformat=2"))
                .unwrap();
        assert_eq!(select_identity_flags(&arguments).join(" "), retained_flags);
    }
}
