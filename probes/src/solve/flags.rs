//! Flag checks. A flag is supported if the tools succeed and print no new diagnostic.

use super::session::{CompileOptions, ProbeSession, Stage};
use super::setup::{FlagSet, SanityCheck};
use super::{JobOutcome, Strategy, sanity_checks, source};
use crate::compiler::flags::{self, DIAGNOSTIC_FORMAT_FLAGS, DIAGNOSTIC_SEVERITY_FLAGS};
use crate::{Error, Probe, Result, Value};

/// gcc reports an unknown `-Wno-` flag only if it emits another diagnostic.
const FORCED_WARNING: &str = "makes gcc name the flags that it ignored";

pub fn split_flag(flag: &str) -> Result<Vec<String>> {
    let arguments = shlex::split(flag)
        .filter(|arguments| arguments.first().is_some_and(|argument| argument.starts_with('-')));
    arguments.ok_or_else(|| Error::rejected(format!("`{flag}` is not a flag")))
}

/// Whether `flag` only toggles a warning, and so cannot affect the result of another flag. The
/// exceptions are gcc's `-Wformat-*`, which need `-Wformat`, and the flags that control diagnostic
/// severity.
pub fn is_independent(flag: &str) -> bool {
    let is_plain = |character: char| character.is_ascii_alphanumeric() || "+-".contains(character);
    let arguments = [flag.to_owned()];
    flag.strip_prefix("-W").is_some_and(|name| !name.is_empty() && name.chars().all(is_plain))
        && !["format", "error", "everything"].iter().any(|pattern| flag.contains(pattern))
        && flags::remove_flags(&arguments, &[DIAGNOSTIC_SEVERITY_FLAGS, DIAGNOSTIC_FORMAT_FLAGS])
            == arguments
}

/// Runs one round for independent flags.
pub fn run_probes(session: &mut ProbeSession, probes: &[&Probe]) -> Result<JobOutcome> {
    let flags: Vec<String> = probes.iter().map(|probe| probe.check.get_subject().into()).collect();
    let diagnostics = collect_compile_diagnostics(session, &flags)?;
    let unknown_flags: Vec<_> =
        diagnostics.iter().filter_map(|line| parse_unknown_flag(line)).collect();
    let (failed_indexes, remaining_indexes): (Vec<_>, Vec<_>) =
        (0..probes.len()).partition(|index| unknown_flags.contains(&&*flags[*index]));
    let mut outcome = JobOutcome::default();
    for &index in &failed_indexes {
        outcome.resolve(index, Value::Bool(false));
    }
    if diagnostics.is_empty() {
        for index in remaining_indexes {
            outcome.resolve(index, Value::Bool(true));
        }
    } else if failed_indexes.is_empty() {
        outcome.bisect(Strategy::Flags, remaining_indexes);
    } else {
        outcome.defer(Strategy::Flags, remaining_indexes);
    }
    Ok(outcome)
}

fn parse_unknown_flag(line: &str) -> Option<&str> {
    let prefixes =
        ["unrecognized command-line option '", "unknown warning option '", "command-line option '"];
    let is_final = !line.contains("command-line option '")
        || line.contains("unrecognized")
        || line.contains("but not for");
    let (_, rest) =
        prefixes.iter().find_map(|prefix| line.split_once(prefix)).filter(|_| is_final)?;
    rest.split('\'').next()
}

/// The new diagnostics of a compile with `flags`. Empty if they are supported.
pub fn collect_compile_diagnostics(
    session: &mut ProbeSession,
    flags: &[String],
) -> Result<Vec<String>> {
    let has_passed = compile_with_flags(session, flags)?;
    list_new_diagnostics(session, has_passed, false)
}

pub fn check_link_flags(session: &mut ProbeSession, flags: &[String]) -> Result<bool> {
    let has_passed = link_with_flags(session, flags)?;
    Ok(list_new_diagnostics(session, has_passed, true)?.is_empty())
}

fn compile_with_flags(session: &mut ProbeSession, flags: &[String]) -> Result<bool> {
    let mut extra_flags: Vec<_> = flags.iter().map(String::as_str).collect();
    let mut program = String::from(source::TRIVIAL_PROGRAM);
    if session.setup.is_gcc() {
        program += &format!("#pragma GCC warning \"{FORCED_WARNING}\"\n");
        extra_flags.push("-Wno-error");
    }
    session.compile(
        &program,
        CompileOptions {
            flags: FlagSet::Diagnosing,
            extra_flags: &extra_flags,
            ..CompileOptions::new(Stage::Compiled, &[])
        },
    )
}

fn link_with_flags(session: &mut ProbeSession, flags: &[String]) -> Result<bool> {
    // Position-independent code is valid for every kind of output that the flag may select.
    let compile_options =
        CompileOptions { extra_flags: &["-w", "-fPIC"], ..CompileOptions::new(Stage::Object, &[]) };
    Ok(session.compile(source::TRIVIAL_PROGRAM, compile_options)?
        && session.link(FlagSet::Diagnosing, flags, &[])?)
}

fn list_new_diagnostics(
    session: &ProbeSession,
    has_passed: bool,
    is_link: bool,
) -> Result<Vec<String>> {
    let mut diagnostics = list_command_diagnostics(session);
    if !has_passed {
        diagnostics.push("failed".into());
    } else if !diagnostics.is_empty() {
        let baseline = session.setup.baseline_diagnostics[usize::from(is_link)].get_or_init(|| {
            let mut session = session.create_auxiliary("the flags without the one under test");
            if is_link && !link_with_flags(&mut session, &[])? {
                return Err(sanity_checks::create_failure_error(&session, SanityCheck::Links));
            }
            if !is_link && !compile_with_flags(&mut session, &[])? {
                return Err(sanity_checks::create_failure_error(&session, SanityCheck::Compiles));
            }
            Ok(list_command_diagnostics(&session))
        });
        let baseline = baseline.as_ref().map_err(Error::clone)?;
        diagnostics.retain(|line| !baseline.contains(line));
    }
    Ok(diagnostics)
}

/// The diagnostics about the command line. One about the program only shows that a warning flag
/// works.
fn list_command_diagnostics(session: &ProbeSession) -> Vec<String> {
    let source = format!("{}:", session.get_source_name());
    let is_command_diagnostic = |line: &&str| {
        if line.starts_with(&source) {
            line.contains("warning: ") && !line.contains(" [-W") && !line.contains(FORCED_WARNING)
        } else {
            let is_unknown_flag_note = line.contains("note: unrecognized");
            is_unknown_flag_note
                || ["warning: ", "Warning: ", "error: "].iter().any(|kind| line.contains(kind))
        }
    };
    session.stderr().lines().filter(is_command_diagnostic).map(Into::into).collect()
}
