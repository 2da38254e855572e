//! Groups probes into jobs, and estimates the cost that orders the jobs.

use std::collections::BTreeMap;

use super::{Strategy, expressions, flags, headers};
use crate::{Check, Probe};

/// Larger batches gain nothing, and leave other cores idle.
const MAX_BATCH_SIZE: usize = 500;

/// The duration of a header batch is proportional to its size.
const MAX_HEADER_BATCH_SIZE: usize = 32;

/// The cost of a batch that takes several long rounds.
pub const LARGE_COST: u64 = 60;

pub struct Job {
    pub strategy: Strategy,
    /// Indexes of probes in the round. All have the same setup.
    pub probes: Vec<usize>,
    /// The estimated share of the critical path, in arbitrary units.
    pub cost: u64,
}

impl Job {
    /// A batch may need further rounds, so it is scheduled before all but the largest headers.
    pub fn new(strategy: Strategy, probes: Vec<usize>) -> Job {
        let cost = match strategy {
            Strategy::Functions { .. } | Strategy::Headers => LARGE_COST,
            Strategy::Expressions { .. } | Strategy::Flags => 30,
            Strategy::Unbatched => 20,
        };
        Job { strategy, probes, cost }
    }
}

/// Each item of `probes` is a probe's index, the index of its setup, and the probe.
pub fn create_batches<'a>(probes: impl Iterator<Item = (usize, usize, &'a Probe)>) -> Vec<Job> {
    let mut jobs = Vec::new();
    let mut groups = BTreeMap::<_, (Strategy, Vec<usize>)>::new();
    let empty = &[][..];
    for (index, setup_index, probe) in probes {
        let context = &*probe.context;
        let (strategy, group_key) = match &probe.check {
            Check::Function(_) => {
                (Strategy::Functions { has_canary: true }, (0, &context.libraries[..], empty))
            }
            Check::Header(_) => (Strategy::Headers, (4, &context.defines[..], empty)),
            // A later `-Wno-x` would suppress the diagnostic for `-Wx`.
            Check::CompileFlag(flag) if flags::is_independent(flag) => {
                (Strategy::Flags, (1 + u8::from(flag.starts_with("-Wno-")), empty, empty))
            }
            check if expressions::is_batchable(check) => (
                Strategy::Expressions { is_first_round: true },
                (3, &context.defines[..], &context.includes[..]),
            ),
            _ => {
                jobs.push(Job::new(Strategy::Unbatched, vec![index]));
                continue;
            }
        };
        groups.entry((setup_index, group_key)).or_insert((strategy, Vec::new())).1.push(index);
    }
    for (strategy, member_indexes) in groups.into_values() {
        let (min_size, max_size) = if strategy == Strategy::Headers {
            (headers::MIN_BATCH_SIZE, MAX_HEADER_BATCH_SIZE)
        } else {
            (2, MAX_BATCH_SIZE)
        };
        if member_indexes.len() < min_size {
            jobs.extend(
                member_indexes.into_iter().map(|index| Job::new(Strategy::Unbatched, vec![index])),
            );
        } else {
            let parts = member_indexes
                .chunks(member_indexes.len().div_ceil(member_indexes.len().div_ceil(max_size)));
            jobs.extend(parts.map(|part| Job::new(strategy, part.to_vec())));
        }
    }
    jobs
}
