//! Compound checks, which expand into a sequence of simple probes.

use std::sync::Arc;

use super::{flags, source};
use crate::compiler::flags::{DIAGNOSTIC_SEVERITY_FLAGS, remove_flags};
use crate::{Check, Context, Probe, Value};

pub enum NextStep {
    /// Simple probes, which do not depend on each other.
    Request(Vec<Probe>),
    Done(Value),
}

/// The next step for `probe`, given the `probe_results` of all the probes that it has requested so
/// far.
pub fn get_next_step(probe: &Probe, probe_results: &[Value]) -> NextStep {
    let request_check = |check| NextStep::Request(vec![Probe::new(&probe.context, check)]);
    match (&probe.check, probe_results) {
        (Check::SearchLibraries { function, libraries }, _) => {
            let last_library =
                probe_results.len().checked_sub(2).and_then(|index| libraries.get(index));
            match probe_results.last() {
                Some(last) if last.is_yes() => NextStep::Done(Value::Words(
                    last_library.iter().map(|name| format!("-l{name}")).collect(),
                )),
                None => request_check(Check::Function(function.clone())),
                Some(_) => match libraries.get(probe_results.len() - 1) {
                    Some(name) => {
                        request_with_library(probe, name, Check::Function(function.clone()))
                    }
                    None => NextStep::Done(Value::Missing),
                },
            }
        }
        (Check::SupportedFlags(candidates), _) => {
            select_supported_flags(probe, candidates, probe_results)
        }
        (_, [probe_result, ..]) => NextStep::Done(probe_result.clone()),
        (Check::Library { name, function: Some(function) }, _) => {
            request_with_library(probe, name, Check::Function(function.clone()))
        }
        (Check::Library { name, function: None }, _) => {
            request_with_library(probe, name, Check::Links(source::TRIVIAL_PROGRAM.into()))
        }
        (Check::Standard(name), _) => request_check(Check::CompileFlag(format!("-std={name}"))),
        (check, _) => request_check(check.clone()),
    }
}

fn request_with_library(probe: &Probe, name: &str, check: Check) -> NextStep {
    let mut context = Context { includes: Vec::new(), ..(*probe.context).clone() };
    context.libraries.insert(0, format!("-l{name}"));
    NextStep::Request(vec![Probe { context: Arc::new(context), check }])
}

/// Independent warning flags are probed first, in one round. Each other flag is then probed after
/// the flags accepted before it, since it may require them or conflict with them.
fn select_supported_flags(
    probe: &Probe,
    candidates: &[String],
    probe_results: &[Value],
) -> NextStep {
    let create_probe = |text: &String| Probe::new(&probe.context, Check::CompileFlag(text.clone()));
    let independent_flags: Vec<_> =
        candidates.iter().filter(|flag| flags::is_independent(flag)).collect();
    let Some((independent_results, dependent_results)) =
        probe_results.split_at_checked(independent_flags.len())
    else {
        return NextStep::Request(independent_flags.into_iter().map(create_probe).collect());
    };
    let (mut independent_results, mut dependent_results) =
        (independent_results.iter(), dependent_results);
    let mut accepted_flags = Vec::new();
    let mut pending_results: &[Value] = &[];
    let mut rejection_count = 0;
    for (index, flag) in candidates.iter().enumerate() {
        if flags::is_independent(flag) {
            if independent_results.next().is_some_and(Value::is_yes) {
                accepted_flags.push(flag.clone());
            }
            continue;
        }
        if pending_results.is_empty() {
            // Flags for another compiler tend to be adjacent, so each rejection lengthens the next
            // speculative batch.
            let dependent_flags =
                candidates[index..].iter().take_while(|flag| !flags::is_independent(flag));
            let speculative_flags: Vec<_> = dependent_flags.take(rejection_count + 1).collect();
            let Some(batch_results) = dependent_results.split_off(..speculative_flags.len()) else {
                let preceding_flags = remove_flags(&accepted_flags, &[DIAGNOSTIC_SEVERITY_FLAGS]);
                let join_flags = |flag: &String| {
                    [&preceding_flags, std::slice::from_ref(flag)].concat().join(" ")
                };
                return NextStep::Request(
                    speculative_flags
                        .into_iter()
                        .map(|flag| create_probe(&join_flags(flag)))
                        .collect(),
                );
            };
            pending_results = batch_results;
        }
        rejection_count += 1;
        if pending_results.split_off_first().is_some_and(Value::is_yes) {
            accepted_flags.push(flag.clone());
            (pending_results, rejection_count) = (&[], 0);
        }
    }
    NextStep::Done(Value::Words(accepted_flags))
}
