//! Computes the results of probes.
//!
//! `unbatched` defines every check. `round` gets the same results faster: from the cache, from the
//! `absence` of a file, or from a batch in `expressions`, `flags`, `functions` or `headers`. A
//! batch resolves only what it can prove. The remaining probes go to smaller batches, and finally
//! to `unbatched`.

mod absence;
mod compound;
mod direct;
mod expressions;
mod flags;
mod functions;
mod headers;
mod jobs;
mod pool;
mod round;
mod sanity_checks;
mod session;
mod setup;
mod source;
mod trace;
mod unbatched;
mod validate;

use std::sync::Arc;

use self::compound::NextStep;
use self::session::{CompileOptions, ExecutionMode, ProbeSession, Stage};
pub(crate) use self::setup::SanityCheck;
use self::setup::{FlagSet, Setup};
use crate::inputs::Hasher;
use crate::{Answer, Context, Error, Probe, ProbeLog, Prober, Result, Value};

impl Prober {
    /// Runs independent `probes`, and returns their results in the same order.
    pub fn run(&self, probes: &[Probe]) -> Result<Vec<Answer>> {
        for (index, probe) in probes.iter().enumerate() {
            let is_new_context =
                index == 0 || !Arc::ptr_eq(&probes[index - 1].context, &probe.context);
            let context_result =
                if is_new_context { validate::validate_context(&probe.context) } else { Ok(()) };
            context_result
                .and_then(|()| validate::validate_check(probe))
                .map_err(|error| error.with_probe_index(index))?;
        }
        let mut probe_results =
            vec![Answer { value: Value::Missing, cached: true, warning: None }; probes.len()];
        let mut pending_probes: Vec<(usize, Vec<Value>)> =
            (0..probes.len()).map(|index| (index, Vec::new())).collect();
        loop {
            let mut requests = Vec::new();
            let mut requester_indexes = Vec::new();
            let mut next_pending_probes = Vec::new();
            for (index, values) in pending_probes {
                match compound::get_next_step(&probes[index], &values) {
                    NextStep::Done(value) => probe_results[index].value = value,
                    NextStep::Request(mut simple_probes) => {
                        requester_indexes
                            .extend(simple_probes.iter().map(|_| next_pending_probes.len()));
                        requests.append(&mut simple_probes);
                        next_pending_probes.push((index, values));
                    }
                }
            }
            pending_probes = next_pending_probes;
            if pending_probes.is_empty() {
                return Ok(probe_results);
            }
            let map_probe_index = |error: Error| Error {
                probe: error.probe.map(|index| pending_probes[requester_indexes[index]].0),
                ..error
            };
            let results = round::run_probes(self, &requests).map_err(map_probe_index)?;
            for (requester_index, Answer { value, cached, warning }) in
                requester_indexes.into_iter().zip(results)
            {
                let (index, values) = &mut pending_probes[requester_index];
                values.push(value);
                probe_results[*index].cached &= cached;
                probe_results[*index].warning = probe_results[*index].warning.take().or(warning);
            }
        }
    }

    /// Runs `probe` unbatched and uncached, with commands that can be repeated in a shell.
    pub fn create_probe_log(&self, probe: &Probe) -> Result<ProbeLog> {
        validate::validate_context(&probe.context)
            .and_then(|()| validate::validate_check(probe))?;
        let setup = Setup::new(self, &probe.context)?;
        let temp_dir = self.runner.create_temp_dir()?;
        let mut session = ProbeSession::new(
            self,
            &setup,
            &temp_dir,
            ExecutionMode::Reference,
            probe.check.describe(),
        );
        let mut values = Vec::new();
        loop {
            match compound::get_next_step(probe, &values) {
                NextStep::Done(value) => return Ok(session.create_log(value)),
                NextStep::Request(simple_probes) => {
                    for probe in &simple_probes {
                        values.push(unbatched::run_probe(&mut session, probe)?.value);
                    }
                }
            }
        }
    }

    /// Compiles `program`, and links it if `link` is set, with exactly the flags of `context`. The
    /// link gets only `link_flags`. The result and the tools' output are cached.
    pub fn try_compile(&self, context: &Context, program: &str, link: bool) -> Result<ProbeLog> {
        let initial_setup = Setup::with_compiler(self, context, Arc::clone(&context.compiler));
        let probe_log = self.try_compile_with_setup(&initial_setup, context, program, link)?;
        if probe_log.value.is_yes() {
            return Ok(probe_log);
        }
        // Identifying the compiler with these flags costs as much as the compile. Only a failure
        // needs it, to record every path at which a missing file may later be installed.
        match Setup::new(self, context) {
            Ok(exact_setup) if exact_setup.key != initial_setup.key => {
                self.try_compile_with_setup(&exact_setup, context, program, link)
            }
            Err(error) if error.kind != crate::ErrorKind::Toolchain => Err(error),
            _ => Ok(probe_log),
        }
    }

    fn try_compile_with_setup(
        &self,
        setup: &Setup,
        context: &Context,
        program: &str,
        link: bool,
    ) -> Result<ProbeLog> {
        let mut key = Hasher::new("trial");
        key.add_digest(&setup.key).add_fields(&context.defines).add_fields(&context.includes);
        key.add_fields(&context.libraries).add_field(program).add_number(link.into());
        self.get_or_compute(key.finish(), |reads| {
            let temp_dir = self.runner.create_temp_dir()?;
            let mut session = ProbeSession::new(
                self,
                setup,
                &temp_dir,
                ExecutionMode::Recorded,
                "a test compile with the flags".into(),
            );
            let compile_options = CompileOptions {
                flags: FlagSet::Exact,
                ..CompileOptions::new(Stage::Object, &context.defines)
            };
            let has_passed = session
                .compile(&source::generate_user_program(context, program), compile_options)?
                && (!link || session.link(FlagSet::Exact, &context.libraries, &[])?);
            *reads = session.take_reads();
            Ok(session.create_log(Value::Bool(has_passed)))
        })
    }
}

/// The result of one probe, before it is cached.
struct ProbeResult {
    value: Value,
    warning: Option<String>,
    /// The result is valid while its inputs are unchanged.
    is_cacheable: bool,
}

impl From<Value> for ProbeResult {
    fn from(value: Value) -> ProbeResult {
        ProbeResult { value, warning: None, is_cacheable: true }
    }
}

/// How a job runs its probes.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Strategy {
    Unbatched,
    Expressions { is_first_round: bool },
    Functions { has_canary: bool },
    Flags,
    Headers,
}

/// The outcome of one job. Probes are identified by their index in the job.
#[derive(Default)]
struct JobOutcome {
    resolved: Vec<(usize, ProbeResult)>,
    deferred: Vec<(Strategy, Vec<usize>)>,
}

impl JobOutcome {
    fn resolve(&mut self, index: usize, result: impl Into<ProbeResult>) {
        self.resolved.push((index, result.into()));
    }

    /// Defers `probes` to another job.
    fn defer(&mut self, strategy: Strategy, probes: Vec<usize>) {
        match probes.len() {
            0 => {}
            1 => self.deferred.push((Strategy::Unbatched, probes)),
            _ => self.deferred.push((strategy, probes)),
        }
    }

    /// Splits `probes` between two jobs, when the failing probe is unknown.
    fn bisect(&mut self, strategy: Strategy, mut probes: Vec<usize>) {
        let second_half = probes.split_off(probes.len() / 2);
        self.defer(strategy, probes);
        self.defer(strategy, second_half);
    }
}
