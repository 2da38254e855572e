//! Verifies that a toolchain can both pass and fail a probe, if no probe has shown that.

use super::session::{CompileOptions, ProbeSession, Stage};
use super::setup::{FlagSet, SanityCheck};
use super::source;
use crate::{Error, ErrorKind, Result};

pub fn run_sanity_check(session: &mut ProbeSession, sanity_check: SanityCheck) -> Result<()> {
    let program = match sanity_check {
        SanityCheck::LinksStrictly => {
            source::generate_function_references(&[source::MISSING_SYMBOL], true)
        }
        _ => source::TRIVIAL_PROGRAM.into(),
    };
    if !session.compile(&program, CompileOptions::without_warnings(Stage::Object, &[]))? {
        return Err(create_failure_error(session, SanityCheck::Compiles));
    }
    let has_passed = match sanity_check {
        SanityCheck::Compiles => true,
        SanityCheck::Links => session.link(FlagSet::Probing, &[], &[])?,
        SanityCheck::LinksStrictly => !session.link(FlagSet::Probing, &[], &[])?,
        SanityCheck::Runs => session.link(FlagSet::Probing, &[], &[])? && session.execute()? == 0,
    };
    if !has_passed {
        return Err(create_failure_error(session, sanity_check));
    }
    session.record_sanity_check(sanity_check, true);
    Ok(())
}

/// The error for a sanity check that failed in the last command of `session`.
pub fn create_failure_error(session: &ProbeSession, sanity_check: SanityCheck) -> Error {
    let (cause, hint) = match sanity_check {
        SanityCheck::Compiles => {
            ("cannot compile an empty program", "check the compiler and its flags")
        }
        SanityCheck::Links => (
            "cannot link an empty program",
            "check the link flags, and that the C library is installed",
        ),
        SanityCheck::LinksStrictly => (
            "links a program that calls a missing function, so links cannot be probed",
            "remove the flag or the wrapper that skips the link or ignores undefined symbols",
        ),
        SanityCheck::Runs => (
            "builds programs that do not run",
            "when cross compiling, specify the host and check the emulator",
        ),
    };
    Error::new(ErrorKind::Toolchain, format!("`{}` {cause}", session.setup.compiler.argv[0]))
        .detail(session.steps.last().map(ToString::to_string).unwrap_or_default())
        .hint(hint)
}
