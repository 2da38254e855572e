//! Batches the function checks with equal libraries into one link.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::session::ProbeSession;
use super::setup::{FlagSet, SanityCheck};
use super::source::{MISSING_SYMBOL, STUB_PREFIX};
use super::{JobOutcome, Strategy, sanity_checks};
use crate::{Probe, Result, Value};

/// Runs one round. A symbol that the linker reports as undefined has failed, since more references
/// can only pull in more definitions. The others pass only if they link together.
pub fn run_probes(
    session: &mut ProbeSession,
    probes: &[&Probe],
    has_canary: bool,
) -> Result<JobOutcome> {
    let libraries = &probes[0].context.libraries;
    let names: Vec<_> = probes.iter().map(|probe| probe.check.get_subject()).collect();
    let mut symbols = names.clone();
    if has_canary {
        symbols.push(MISSING_SYMBOL);
    }
    let mut outcome = JobOutcome::default();
    let list_all_indexes = || (0..probes.len()).collect();
    let strategy = Strategy::Functions { has_canary: false };
    if !session.compile_references(&symbols)? {
        outcome.bisect(strategy, list_all_indexes());
        return Ok(outcome);
    }
    let has_libraries = !libraries.is_empty()
        || has_library_inputs(&session.setup.build_link_argv(FlagSet::Probing));
    let is_linked =
        session.link(FlagSet::Probing, libraries, if has_libraries { &names } else { &[] })?;
    if is_linked && has_canary {
        return Err(sanity_checks::create_failure_error(session, SanityCheck::LinksStrictly));
    }
    let stderr = session.stderr();
    let undefined_symbols: FxHashSet<_> =
        stderr.lines().filter_map(parse_undefined_symbol).collect();
    if undefined_symbols.contains(MISSING_SYMBOL) {
        session.record_sanity_check(SanityCheck::LinksStrictly, true);
    }
    let is_library_missing = ["cannot find -l", "unable to find library -l"]
        .iter()
        .any(|pattern| stderr.contains(pattern));
    let has_failed = |name: &str| {
        is_library_missing
            || undefined_symbols.contains(name)
            || undefined_symbols.contains(&*format!("{STUB_PREFIX}{name}"))
    };
    let (failed_indexes, remaining_indexes): (Vec<_>, Vec<_>) =
        (0..probes.len()).partition(|index| !is_linked && has_failed(names[*index]));
    for &index in &failed_indexes {
        outcome.resolve(index, Value::Bool(false));
    }

    // One probe can pull in an archive member or an as-needed library that another needs. So a
    // batched result is reused only for symbols that are defined in the same object.
    let mut groups = BTreeMap::<&str, Vec<usize>>::new();
    for index in remaining_indexes {
        let group = match session.definitions.get(names[index]) {
            _ if !has_libraries => "",
            Some(defining_files) => defining_files,
            None if is_linked => names[index],
            None => "",
        };
        groups.entry(group).or_default().push(index);
    }
    let is_single_group = groups.len() == 1;
    for group in groups.into_values() {
        if is_linked && is_single_group {
            for index in group {
                outcome.resolve(index, Value::Bool(true));
            }
        } else if is_single_group && failed_indexes.is_empty() && !has_canary {
            outcome.bisect(strategy, group);
        } else {
            outcome.defer(strategy, group);
        }
    }
    Ok(outcome)
}

/// Whether `command` may link inputs other than the toolchain's default libraries.
fn has_library_inputs(command: &[String]) -> bool {
    command[1..].iter().flat_map(|argument| argument.split(',')).any(|argument| {
        ["-l", "--library", "@", "-T", "-nostdlib", "-nodefaultlibs"]
            .iter()
            .any(|prefix| argument.starts_with(prefix))
            || [".a", ".o", ".so"].iter().any(|suffix| argument.ends_with(suffix))
            || argument.contains(".so.")
    })
}

/// The symbol in an undefined-symbol error of GNU ld, gold, lld or mold.
fn parse_undefined_symbol(line: &str) -> Option<&str> {
    match line.split_once("undefined reference to ") {
        Some((_, quoted)) => quoted.strip_prefix(['`', '\''])?.strip_suffix('\''),
        None => Some(line.split_once("error: undefined symbol: ")?.1),
    }
}
