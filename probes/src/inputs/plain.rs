//! Decides from its options that a command reads only what it reports, and so needs no trace.
//! An option that is not known to be harmless makes a command non-plain.

use crate::Compiler;
use crate::options::{Class, ParsedOption, Phase, Recipient, parse_options};

/// Options that neither read nor write a file, by prefix.
const PLAIN_PREFIXES: [&str; 7] = ["-W", "-O", "-g", "-m", "-f", "-pedantic", "--param"];

/// Those among [`PLAIN_PREFIXES`] that do, even without a value.
const FILE_ACCESS_PREFIXES: [&str; 21] = [
    "-fauto-profile",
    "-fbranch-probabilities",
    "-fcallgraph-info",
    "-fcompare-debug",
    "-fcs-profile",
    "-fcxx-modules",
    "-fdeps",
    "-fdump",
    "-fimplicit-module",
    "-fopenacc",
    "-fpch",
    "-fprebuilt",
    "-fprofile-instr-use",
    "-fprofile-sample-use",
    "-fprofile-use",
    "-fsave-optimization-record",
    "-fstack-usage",
    "-fsycl",
    "-ftime-trace",
    "-gsplit-dwarf",
    "-gcc",
];

/// The `-f` options whose value is known not to name a file.
const PLAIN_VALUE_OPTIONS: [&str; 30] = [
    "-falign-functions",
    "-falign-jumps",
    "-falign-labels",
    "-falign-loops",
    "-fcf-protection",
    "-fconstexpr-depth",
    "-fdebug-compilation-dir",
    "-fdebug-default-version",
    "-fdebug-prefix-map",
    "-fdiagnostics-color",
    "-ferror-limit",
    "-fexcess-precision",
    "-ffile-prefix-map",
    "-ffp-contract",
    "-flto",
    "-fmacro-prefix-map",
    "-fmax-errors",
    "-fmessage-length",
    "-fno-sanitize",
    "-fno-sanitize-recover",
    "-frandom-seed",
    "-fsanitize",
    "-fsanitize-recover",
    "-fsanitize-trap",
    "-fstrict-flex-arrays",
    "-ftemplate-depth",
    "-ftls-model",
    "-ftrack-macro-expansion",
    "-ftrivial-auto-var-init",
    "-fvisibility",
];

const PLAIN_SWITCHES: [&str; 14] = [
    "--coverage",
    "-E",
    "-H",
    "-P",
    "-Qunused-arguments",
    "-S",
    "-c",
    "-emit-llvm",
    "-pg",
    "-pipe",
    "-pthread",
    "-static",
    "-undef",
    "-w",
];

/// In a link, these make the driver search for files itself, or run the compiler again.
const LINK_SEARCH_PREFIXES: [&str; 8] =
    ["--coverage", "-flto", "-fopenmp", "-fprofile", "-fsanitize", "-fxray", "-pg", "-static"];

/// Whether the depfile and the search path account for every file that `compiler` reads with
/// `arguments`, provided that the sources contain only literal includes.
pub fn is_plain_compile(compiler: &Compiler, arguments: &[String]) -> bool {
    compiler.is_plain && parse_options(arguments).all(|option| is_plain_option(compiler, &option))
}

/// Whether GNU ld's `--verbose` output accounts for every file that such a link reads.
pub fn is_plain_link(compiler: &Compiler, arguments: &[String]) -> bool {
    let is_plain = |option: ParsedOption| match option.get_class() {
        Class::Library | Class::LibraryDirectory | Class::Symbol => true,
        Class::Forward(Recipient::Linker) => match option.get_forwarded_tokens()[..] {
            ["-z" | "-u", _] => true,
            [flag] => {
                ["-O", "--as-", "--no-", "--gc-"].iter().any(|prefix| flag.starts_with(prefix))
            }
            _ => false,
        },
        Class::Other if option.get_phase() == Phase::Link => option.get_value().is_none(),
        _ if option.get_phase() == Phase::Link => false,
        _ => {
            !LINK_SEARCH_PREFIXES.iter().any(|prefix| option.name().starts_with(prefix))
                && is_plain_option(compiler, &option)
        }
    };
    compiler.is_plain
        && compiler.has_complete_library_dirs
        && parse_options(arguments).all(is_plain)
}

fn is_plain_option(compiler: &Compiler, option: &ParsedOption) -> bool {
    let name = option.name();
    match option.get_class() {
        _ if option.get_phase() == Phase::Link => true,
        Class::Macro | Class::Depfile | Class::Standard | Class::Input => true,
        Class::IncludeDirectory => {
            matches!(name, "-I" | "-iquote" | "-isystem" | "-idirafter")
                && option.get_input_path().is_some()
        }
        Class::ForcedInclude => name != "-include-pch",
        Class::Output => name == "-o",
        Class::Language => matches!(option.get_value(), Some("c" | "c++" | "none")),
        Class::Forward(Recipient::Preprocessor) => {
            let is_macro = |token: &&str| token.starts_with("-D") || token.starts_with("-U");
            option.get_forwarded_tokens().iter().all(is_macro)
        }
        Class::Forward(Recipient::Assembler) => option.get_forwarded_tokens() == ["--noexecstack"],
        // These change the built-in search path, which is known only for the flags of
        // identification.
        Class::Sysroot | Class::Target | Class::HeaderSearch | Class::Toolchain => {
            let is_present = |flags: &&Vec<String>| {
                flags.windows(option.tokens.len()).any(|window| window == option.tokens)
            };
            name != "-wrapper" && [&compiler.flags, &compiler.argv].iter().any(is_present)
        }
        Class::Startup => true,
        Class::Other => is_plain_switch(name),
        _ => false,
    }
}

fn is_plain_switch(flag: &str) -> bool {
    let has_prefix = |prefixes: &[&str]| prefixes.iter().any(|prefix| flag.starts_with(prefix));
    match flag.split_once('=') {
        Some((name, _)) if name.starts_with("-f") => PLAIN_VALUE_OPTIONS.contains(&name),
        _ => {
            PLAIN_SWITCHES.contains(&flag)
                || has_prefix(&PLAIN_PREFIXES) && !has_prefix(&FILE_ACCESS_PREFIXES)
        }
    }
}
