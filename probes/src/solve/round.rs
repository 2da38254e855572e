//! Runs one round of simple probes: from the cache where it is valid, and otherwise in parallel
//! jobs.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use rustc_hash::FxHashMap;

use super::absence::{self, Presence};
use super::jobs::{self, Job};
use super::session::{ExecutionMode, ProbeSession};
use super::setup::{SanityCheck, Setup};
use super::{
    JobOutcome, ProbeResult, Strategy, expressions, flags, functions, headers, pool, sanity_checks,
    unbatched,
};
use crate::cache::{self, AccessedPaths, CacheEntry, InputRecorder, ProbeCacheFile};
use crate::inputs::{Digest, Hasher};
use crate::process::TempDir;
use crate::{Answer, Check, Context, Error, Probe, Prober, Result, Value, lock};

pub fn run_probes(prober: &Prober, probes: &[Probe]) -> Result<Vec<Answer>> {
    let (setups, requests) = create_requests(prober, probes)?;
    let get_cache_path =
        |setup: &Setup| prober.get_cache_path(setup.key).filter(|_| prober.runner.options.batch);
    let mut cache_files: Vec<_> =
        setups.iter().map(|setup| ProbeCacheFile::open(get_cache_path(setup))).collect();
    let dir_handle = prober.get_dir_handle()?;
    let mut probe_results = FxHashMap::default();
    let mut pending_indexes = Vec::new();
    for (index, request) in requests.iter().enumerate() {
        probe_results.entry(request.key).or_insert_with(|| {
            let entry =
                cache_files[request.setup].get(&request.key, dir_handle, &prober.stat_cache);
            if entry.is_none() {
                pending_indexes.push(index);
            }
            entry.map(|CacheEntry { value, warning }| Answer { value, cached: true, warning })
        });
    }

    let (probe_results, cache_files) = (Mutex::new(probe_results), Mutex::new(cache_files));
    if !pending_indexes.is_empty() {
        let (temp_dir, recorder) =
            (prober.runner.create_temp_dir()?, InputRecorder::start(prober)?);
        let (setups, requests, probe_results, cache_files) =
            (&setups, &requests, &probe_results, &cache_files);
        let round = Round {
            prober,
            probes,
            setups,
            requests,
            probe_results,
            cache_files,
            temp_dir,
            recorder,
        };
        round.run_pending(pending_indexes)?;
        round.run_sanity_checks()?;
    }
    for cache_file in std::mem::take(&mut *lock(&cache_files)) {
        prober.add_recorded_inputs(cache_file.list_inputs());
        cache_file.save();
    }
    let probe_results = lock(&probe_results);
    let get_result = |request: &ProbeRequest| probe_results[&request.key].clone();
    let create_missing_error =
        || Error::new(crate::ErrorKind::System, "a probe produced no result");
    requests.iter().map(|request| get_result(request).ok_or_else(create_missing_error)).collect()
}

struct ProbeRequest {
    setup: usize,
    key: Digest,
}

/// The distinct setups, and the index of each probe's setup. Each may need a compiler
/// identification.
fn create_setups(prober: &Prober, probes: &[Probe]) -> Result<(Vec<Setup>, Vec<usize>)> {
    let mut first_probe_indexes = Vec::new();
    let mut by_flags = FxHashMap::default();
    let mut by_context = FxHashMap::default();
    let setup_indexes = probes.iter().enumerate().map(|(index, probe)| {
        *by_context.entry(Arc::as_ptr(&probe.context)).or_insert_with(|| {
            let Context { compiler, flags, link_flags, execution, are_flags_under_test, .. } =
                &*probe.context;
            let key = (Arc::as_ptr(compiler), flags, link_flags, execution, are_flags_under_test);
            *by_flags.entry(key).or_insert_with(|| {
                first_probe_indexes.push(index);
                first_probe_indexes.len() - 1
            })
        })
    });
    let setup_indexes = setup_indexes.collect();
    let created_setups = Mutex::new(BTreeMap::new());
    let create_setup = |index: usize| {
        let setup = Setup::new(prober, &probes[index].context)
            .map_err(|error| error.with_probe_index(index))?;
        lock(&created_setups).insert(index, setup);
        Ok(Vec::new())
    };
    let mut remaining_indexes = first_probe_indexes.into_iter();
    while prober.is_warm()
        && let Some(index) = remaining_indexes.next()
    {
        create_setup(index)?;
    }
    pool::run_jobs(
        prober.runner.options.jobs.min(remaining_indexes.len()),
        remaining_indexes.collect(),
        |_| 0,
        create_setup,
    )?;
    let setups = std::mem::take(&mut *lock(&created_setups)).into_values().collect();
    Ok((setups, setup_indexes))
}

/// Finds the distinct setups, and computes the cache key of each probe.
fn create_requests(prober: &Prober, probes: &[Probe]) -> Result<(Vec<Setup>, Vec<ProbeRequest>)> {
    let (setups, setup_indexes) = create_setups(prober, probes)?;
    let mut by_context = FxHashMap::default();
    let mut requests = Vec::with_capacity(probes.len());
    for (index, probe) in probes.iter().enumerate() {
        let context = &*probe.context;
        let (setup, link_key, source_key) = match by_context.get(&Arc::as_ptr(&probe.context)) {
            Some(keys) => *keys,
            None => {
                let setup = setup_indexes[index];
                let mut key = Hasher::default();
                let link_key =
                    key.add_digest(&setups[setup].key).add_fields(&context.libraries).finish();
                let source_key = key
                    .add_digest(&setups[setup].key)
                    .add_fields(&context.defines)
                    .add_fields(&context.includes)
                    .finish();
                *by_context
                    .entry(Arc::as_ptr(&probe.context))
                    .or_insert((setup, link_key, source_key))
            }
        };
        let mut key = Hasher::default();
        key.add_field(postcard::to_stdvec(&probe.check).unwrap_or_default());
        match &probe.check {
            Check::CompileFlag(_) => key.add_digest(&setups[setup].key),
            Check::LinkFlag(_) => {
                key.add_digest(&setups[setup].key).add_digest(&prober.start_key("path").finish())
            }
            Check::Function(_) => key.add_digest(&link_key),
            Check::Symbol(_) | Check::Links(_) => key.add_digest(&link_key).add_digest(&source_key),
            Check::Runs { .. } | Check::Prints { .. } => {
                key.add_digest(&link_key).add_digest(&source_key).add_field(cache::get_boot_id())
            }
            _ => key.add_digest(&source_key),
        };
        requests.push(ProbeRequest { setup, key: key.finish() });
    }
    Ok((setups, requests))
}

struct Round<'a> {
    prober: &'a Prober,
    probes: &'a [Probe],
    setups: &'a [Setup],
    requests: &'a [ProbeRequest],
    probe_results: &'a Mutex<FxHashMap<Digest, Option<Answer>>>,
    cache_files: &'a Mutex<Vec<ProbeCacheFile>>,
    temp_dir: TempDir,
    recorder: InputRecorder<'a>,
}

impl Round<'_> {
    fn run_pending(&self, pending_indexes: Vec<usize>) -> Result<()> {
        let options = &self.prober.runner.options;
        let jobs = if options.batch {
            self.plan_jobs(pending_indexes)?
        } else {
            pending_indexes
                .into_iter()
                .map(|index| Job::new(Strategy::Unbatched, vec![index]))
                .collect()
        };
        let thread_count = options.jobs.min(jobs.iter().map(|job| job.probes.len()).sum());
        pool::run_jobs(
            thread_count,
            jobs,
            |job| job.cost,
            |job| {
                let single_index = (job.probes.len() == 1).then(|| job.probes[0]);
                self.run_job(job).map_err(|error| Error { probe: single_index, ..error })
            },
        )
    }

    fn plan_jobs(&self, pending_indexes: Vec<usize>) -> Result<Vec<Job>> {
        let mut jobs = Vec::new();
        let mut batchable_probes = Vec::new();
        for index in pending_indexes {
            let (probe, setup_index) = (&self.probes[index], self.requests[index].setup);
            let (dir_handle, setup) = (self.prober.get_dir_handle()?, &self.setups[setup_index]);
            let presence = match &probe.check {
                Check::Header(name) => Some(absence::locate_header(dir_handle, setup, name)),
                Check::Function(_) | Check::Symbol(_) | Check::Links(_) => {
                    absence::find_absent_library(dir_handle, setup, &probe.context)
                        .map(Presence::Absent)
                }
                _ => None,
            };
            match presence {
                Some(Presence::Absent(reads)) => self.record_results(
                    setup_index,
                    vec![(index, Value::Bool(false).into())],
                    reads,
                ),
                Some(Presence::Possible(cost))
                    if cost >= jobs::LARGE_COST || !headers::is_batching_supported(setup) =>
                {
                    jobs.push(Job { cost, ..Job::new(Strategy::Unbatched, vec![index]) })
                }
                _ => batchable_probes.push((index, setup_index, probe)),
            }
        }
        jobs.extend(jobs::create_batches(batchable_probes.into_iter()));
        Ok(jobs)
    }

    fn run_job(&self, job: Job) -> Result<Vec<Job>> {
        let setup_index = self.requests[job.probes[0]].setup;
        let probes: Vec<_> = job.probes.iter().map(|index| &self.probes[*index]).collect();
        let purpose = match job.strategy {
            Strategy::Unbatched => probes[0].check.describe(),
            Strategy::Expressions { .. } => {
                format!("{} declarations, types and constants", probes.len())
            }
            Strategy::Functions { .. } => format!("{} functions", probes.len()),
            Strategy::Headers => format!("{} headers", probes.len()),
            Strategy::Flags => format!("{} warning flags", probes.len()),
        };
        let mode = if self.prober.runner.options.batch {
            ExecutionMode::Optimized
        } else {
            ExecutionMode::Reference
        };
        let mut session = ProbeSession::new(
            self.prober,
            &self.setups[setup_index],
            &self.temp_dir,
            mode,
            purpose,
        );
        let JobOutcome { resolved: resolved_probes, deferred } = match job.strategy {
            Strategy::Unbatched => JobOutcome {
                resolved: vec![(0, unbatched::run_probe(&mut session, probes[0])?)],
                deferred: Vec::new(),
            },
            Strategy::Expressions { is_first_round } => {
                expressions::run_probes(&mut session, &probes, is_first_round)?
            }
            Strategy::Functions { has_canary } => {
                functions::run_probes(&mut session, &probes, has_canary)?
            }
            Strategy::Headers => headers::run_probes(&mut session, &probes)?,
            Strategy::Flags => flags::run_probes(&mut session, &probes)?,
        };
        let resolved_probes = resolved_probes
            .into_iter()
            .map(|(index, result)| (job.probes[index], result))
            .collect();
        self.record_results(setup_index, resolved_probes, session.take_reads());
        let to_round_indexes =
            |indexes: Vec<usize>| indexes.into_iter().map(|index| job.probes[index]).collect();
        Ok(deferred
            .into_iter()
            .map(|(strategy, indexes)| Job::new(strategy, to_round_indexes(indexes)))
            .collect())
    }

    fn record_results(
        &self,
        setup_index: usize,
        resolved: Vec<(usize, ProbeResult)>,
        reads: AccessedPaths,
    ) {
        let mut cacheable_results = Vec::new();
        for (index, ProbeResult { value, warning, is_cacheable }) in resolved {
            let key = self.requests[index].key;
            if is_cacheable {
                cacheable_results
                    .push((key, CacheEntry { value: value.clone(), warning: warning.clone() }));
            }
            lock(self.probe_results).insert(key, Some(Answer { value, cached: false, warning }));
        }
        if !cacheable_results.is_empty()
            && lock(self.cache_files)[setup_index].is_persistent()
            && let Some(inputs) = self.recorder.snapshot_inputs(reads)
        {
            lock(self.cache_files)[setup_index].add(cacheable_results, inputs);
        }
    }

    /// Runs the sanity checks that the round's results depend on and that no probe has passed.
    fn run_sanity_checks(&self) -> Result<()> {
        let mut unverified_setups: Vec<_> = self.setups.iter().collect();
        unverified_setups.retain(|setup| {
            !setup.context.are_flags_under_test && !lock(&setup.required_sanity_checks).is_empty()
        });
        let thread_count = self.prober.runner.options.jobs.min(unverified_setups.len());
        pool::run_jobs(
            thread_count,
            unverified_setups,
            |_| 0,
            |setup| self.run_setup_sanity_checks(setup).map(|()| Vec::new()),
        )
    }

    fn run_setup_sanity_checks(&self, setup: &Setup) -> Result<()> {
        for sanity_check in [
            SanityCheck::Runs,
            SanityCheck::Links,
            SanityCheck::Compiles,
            SanityCheck::LinksStrictly,
        ] {
            let is_unverified = lock(&setup.required_sanity_checks).contains(&sanity_check)
                && !lock(&self.prober.passed_sanity_checks).contains(&(setup.key, sanity_check));
            if is_unverified {
                let purpose = "toolchain sanity check".into();
                let mut session = ProbeSession::new(
                    self.prober,
                    setup,
                    &self.temp_dir,
                    ExecutionMode::Reference,
                    purpose,
                );
                sanity_checks::run_sanity_check(&mut session, sanity_check)?;
            }
        }
        Ok(())
    }
}
