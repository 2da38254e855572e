//! Compiles and links a small program, to detect contradictions that no rule covers.

use std::sync::Arc;

use gantry_config::settings::Flag;
use gantry_diagnostics::diagnostic::{Diagnostic, Result};
use gantry_probes::options::{Class, Phase};
use gantry_probes::{Compiler, Context, Language, ProbeLog, Prober};

use super::minimize::{Failure, MAX_FAILING_GROUPS, minimize_failing_flags};

/// Valid C and C++ of every standard, and clean under every warning. It needs no C library, and
/// takes an address so that the link tests the relocation model.
const PROGRAM: &str = "\
extern int gantry_counter;
int gantry_counter;
extern int *volatile gantry_address;
int *volatile gantry_address;
int main(void) {
    gantry_address = &gantry_counter;
    return gantry_counter;
}
";

/// Reads the feature test macros, and declares no name that a project could define as a macro.
const LIBC_INCLUDE: &str = "#if __STDC_HOSTED__\n#include <assert.h>\n#endif\n";

/// What gcc and clang print for a header that is not installed.
const MISSING_HEADER: [&str; 3] =
    ["No such file or directory", "file not found", "no include path"];

/// What GNU ld, lld and mold print for a library that they cannot find.
const MISSING_LIBRARY: [&str; 3] =
    ["cannot find -l", "unable to find library", "library not found"];

/// Every supported compiler accepts these, in any combination that the rules allow.
#[rustfmt::skip]
const KNOWN_SAFE_FLAGS: &[&str] = &[
    "-O0", "-O1", "-O2", "-O3", "-Os", "-Og", "-g", "-g0", "-g1", "-g2", "-g3",
    "-Wall", "-Wextra", "-Wpedantic", "-Wshadow", "-Werror", "-w", "-pedantic", "-pipe", "-pthread",
    "-fPIC", "-fvisibility=hidden", "-fno-omit-frame-pointer", "-fno-strict-aliasing", "-fno-common",
    "-std=c99", "-std=c11", "-std=c17", "-std=gnu99", "-std=gnu11", "-std=gnu17",
    "-std=c++11", "-std=c++14", "-std=c++17", "-std=gnu++11", "-std=gnu++14", "-std=gnu++17",
    "-shared", "-lm",
];

/// Profile data describes the project's code, and compilers warn when it is used for other code.
const PROFILE_USE_FLAGS: &[&str] =
    &["-fprofile-use", "-fprofile-instr-use", "-fprofile-sample-use", "-fauto-profile"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Stage {
    /// The compile, and also the link unless it is a preprocessor flag.
    Base,
    Compile,
    Link,
    Libraries,
}

type StagedFlag = (Stage, Flag);

#[derive(Clone, Debug)]
pub struct TryCompile {
    pub compiler: Arc<Compiler>,
    pub staged_flags: Vec<StagedFlag>,
    pub should_link: bool,
    /// Whether the project's objects could define the symbols that the flags make the program use.
    pub allows_undefined_symbols: bool,
    /// Whether the build could generate a library that the flags make the driver link.
    pub allows_missing_libraries: bool,
}

pub fn is_known_safe(flag: &Flag) -> bool {
    let token = flag.tokens[0].as_str();
    // A compiler may predefine a reserved name, and then reject a different value.
    let is_unreserved_macro = matches!(flag.directives.as_slice(), [directive]
        if directive.get_macro_change().is_some_and(|(name, _)| name.starts_with(char::is_alphabetic)));
    let is_search_path = flag.parse_option().name() == "-I"
        || flag.parse_option().get_class() == Class::LibraryDirectory;
    is_unreserved_macro
        || is_search_path
        || flag.tokens.len() == 1 && KNOWN_SAFE_FLAGS.contains(&token)
}

fn contains_any(text: &str, patterns: &[&str]) -> bool {
    patterns.iter().any(|pattern| text.contains(pattern))
}

impl TryCompile {
    /// Returns one error for each group of flags that fails.
    pub fn run(&self, prober: &Prober) -> Result<Vec<Diagnostic>> {
        let mut staged_flags: Vec<&StagedFlag> = self
            .staged_flags
            .iter()
            .filter(|(_, flag)| !flag.starts_with(PROFILE_USE_FLAGS))
            .collect();
        let mut diagnostics = vec![];
        let mut should_link = self.should_link;
        while diagnostics.len() < MAX_FAILING_GROUPS
            && !staged_flags.iter().all(|(_, flag)| is_known_safe(flag))
        {
            let Some(failure) = self.compile_with(prober, &staged_flags, should_link)? else {
                break;
            };
            let run_attempt =
                |staged_flags: &[&StagedFlag]| self.compile_with(prober, staged_flags, should_link);
            let (failing_flags, failure) = minimize_failing_flags(
                staged_flags.clone(),
                failure,
                |(_, flag)| flag,
                &run_attempt,
            )?;
            if failing_flags.is_empty() {
                // No flag caused the failure: a toolchain without a C library can still create
                // archives.
                if !std::mem::take(&mut should_link) {
                    break;
                }
                continue;
            }
            diagnostics.push(self.create_error(&failing_flags, &failure));
            staged_flags.retain(|staged_flag| {
                !failing_flags.iter().any(|(_, flag)| flag.tokens == staged_flag.1.tokens)
            });
        }
        Ok(diagnostics)
    }

    fn compile_with(
        &self,
        prober: &Prober,
        staged_flags: &[&StagedFlag],
        should_link: bool,
    ) -> Result<Option<Failure>> {
        let mut context = Context::new(self.compiler.clone());
        for (stage, flag) in staged_flags {
            let lists = match stage {
                Stage::Base if flag.parse_for_host().get_phase() != Phase::Preprocessor => {
                    vec![&mut context.flags, &mut context.link_flags]
                }
                Stage::Base | Stage::Compile => vec![&mut context.flags],
                Stage::Link => vec![&mut context.link_flags],
                Stage::Libraries => vec![&mut context.libraries],
            };
            lists.into_iter().for_each(|list| list.extend_from_slice(&flag.tokens));
        }
        let failure = self.parse_failure(&prober.try_compile(
            &context,
            &format!("{LIBC_INCLUDE}{PROGRAM}"),
            should_link,
        )?);
        // A toolchain without the C library's headers can still compile freestanding code.
        if failure.as_ref().is_some_and(|failure| contains_any(&failure.message, &MISSING_HEADER)) {
            return Ok(self.parse_failure(&prober.try_compile(&context, PROGRAM, should_link)?));
        }
        Ok(failure)
    }

    fn parse_failure(&self, probe_log: &ProbeLog) -> Option<Failure> {
        let step = probe_log.steps.iter().find(|step| !step.success())?;
        let is_error_line = |line: &&str| {
            !line.starts_with(' ')
                && !line.ends_with(':')
                && !contains_any(line, &["warning:", "note:", "In file included"])
        };
        // A header may warn about a missing macro that the real source file defines.
        let is_header_warning = |line: &&str| line.contains(".h:") && line.contains("[-Werror");
        let lines = || step.stderr.lines().filter(is_error_line);
        let error_lines: Vec<_> = lines().filter(|line| !is_header_warning(line)).take(3).collect();
        if lines().any(|line| is_header_warning(&line))
            && !error_lines.iter().any(|line| line.contains("error:"))
        {
            return None;
        }
        let first = error_lines.first().copied().unwrap_or_default();
        let is_test_program_warning =
            first.contains(&probe_log.file_name) && first.contains("[-Werror");
        let is_undefined_symbol = first.contains("undefined ") && !first.contains("main");
        let is_missing_library =
            self.allows_missing_libraries && contains_any(first, &MISSING_LIBRARY);
        if is_test_program_warning
            || (self.allows_undefined_symbols && is_undefined_symbol)
            || is_missing_library
        {
            return None;
        }
        // Locations are excluded: a linker prints a line with debug information and a section
        // without.
        let is_location =
            |token: &&str| token.contains(['/', '(']) || token.contains(&probe_log.file_name);
        let signature = first.split_whitespace().filter(|token| !is_location(token));
        Some(Failure { signature: signature.collect(), message: error_lines.join("\n") })
    }

    fn create_error(&self, failing_flags: &[&StagedFlag], failure: &Failure) -> Diagnostic {
        let names: Vec<_> = failing_flags.iter().map(|(_, flag)| format!("`{flag}`")).collect();
        let language = if self.compiler.language == Language::C { "C" } else { "C++" };
        let (message, hint) = match names.split_last() {
            Some((last, others)) if !others.is_empty() => {
                (format!("{} and {last} do not work together", others.join(", ")), "one of them")
            }
            _ => (format!("{} does not work", names.concat()), "it"),
        };
        let program = self.compiler.argv.first().map_or("", String::as_str);
        let diagnostic =
            Diagnostic::error(format!("{message} with the {language} compiler `{program}`"))
                .note(&failure.message)
                .hint(match &failure.message {
                    stderr if stderr.contains("libclang_rt.") => {
                        "install clang's runtime libraries (Debian: libclang-rt-dev)".into()
                    }
                    stderr if contains_any(stderr, &MISSING_LIBRARY) => {
                        "install the library, or specify its directory with `-L` in `LDFLAGS`"
                            .into()
                    }
                    stderr
                        if stderr.contains("cannot find 'ld'")
                            || stderr.contains("invalid linker") =>
                    {
                        "install that linker, or choose another".into()
                    }
                    _ => format!("remove or change {hint}"),
                });
        failing_flags.iter().fold(diagnostic, |diagnostic, (_, flag)| flag.add_label(diagnostic))
    }
}
