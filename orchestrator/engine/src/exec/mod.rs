//! Brings the outputs of a graph up to date, independently of any language.
//!
//! A step is *fresh* if its command equals the recorded one and every recorded *file version* (a
//! path with its digest or its absence) is current. A dirty step is restored from the cache or run.

mod action_cache;
mod build_directory;
mod build_log;
pub mod cache;
mod executor;
#[cfg(test)]
mod fake;
mod file_state;
mod file_system;
mod freshness;
mod interrupt;
mod key;
mod outputs;
mod remote;
mod scheduler;
mod side_outputs;
mod stat_prefetch;

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::sync::{Mutex, OnceLock, PoisonError};

use camino::Utf8PathBuf;
use gantry_base::trace::FileTrace;
use gantry_base::{Content, Digest};
use rustc_hash::FxHashMap;

pub use self::build_directory::BuildDirectory;
use self::cache::Cache;
use self::executor::LocalRunner;
use self::file_state::FileStateCache;
use self::freshness::FreshnessChecker;
pub use self::interrupt::Interrupt;
use self::key::StepKeys;
use self::stat_prefetch::StatPrefetch;
use crate::graph::{FileId, Graph, Layout, StepId};
use gantry_base::remote_cache::RemoteCache;
use gantry_diagnostics::diagnostic::{Error, IoContext, Result};
use gantry_diagnostics::event::Events;

pub struct BuildOptions<'a> {
    /// Defaults to the job count of an outer `make`, or else to the core count.
    pub jobs: Option<NonZeroUsize>,
    pub link_jobs: NonZeroUsize,
    /// A separate limit for steps with a launcher, which otherwise count against `jobs`.
    pub launcher_jobs: Option<NonZeroUsize>,
    /// After a failure, continue with the steps that do not depend on the failed step.
    pub keep_going: bool,
    pub cache: Option<Cache>,
    /// Used only together with `cache`.
    pub remote_cache: Option<RemoteCache>,
    /// The values of `MAKEFLAGS` that may name an outer jobserver, in order of precedence.
    pub outer_makeflags: Vec<String>,
    pub is_tracing_disabled: bool,
    /// Removes tools' private files from a trace.
    pub filter_trace: Box<dyn Fn(&mut FileTrace) + Sync>,
    /// Identifies the code that plans and runs steps, and is in every key.
    pub code_digest: Digest,
    /// Variables that are passed to every step and excluded from keys, such as `PATH`.
    pub unkeyed_variables: BTreeMap<String, String>,
    /// Additional unkeyed variables for steps with a launcher.
    pub launcher_variables: BTreeMap<String, String>,
    /// Variables that are passed to every step and included in every key.
    pub keyed_variables: Vec<(String, String)>,
    /// Returns the `SOURCE_DATE_EPOCH` for compiles. Called at most once.
    pub get_date: &'a (dyn Fn() -> Option<String> + Sync),
    pub interrupt: &'a Interrupt,
    pub events: &'a Events,
}

/// The number of required steps with each outcome.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct BuildStats {
    pub fresh_count: usize,
    pub restored_count: usize,
    pub run_count: usize,
}

pub struct Engine {
    prefetch: Mutex<Option<StatPrefetch>>,
    file_states: OnceLock<FileStateCache>,
}

impl Engine {
    /// Starts loading the build log and checking it against the file system in the background.
    /// Files that change after this call may not be detected until the next build.
    pub fn start(layout: &Layout) -> Engine {
        let prefetch = StatPrefetch::start(layout.clone());
        Engine { prefetch: Mutex::new(Some(prefetch)), file_states: OnceLock::new() }
    }

    fn get_file_states(&self) -> Result<&FileStateCache> {
        let mut prefetch = self.prefetch.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(prefetch) = prefetch.take() {
            let file_states = prefetch.finish()?;
            return Ok(self.file_states.get_or_init(|| file_states));
        }
        self.file_states.get().ok_or_else(|| Error::failed("the build directory could not be read"))
    }

    /// Builds `goals`, after deleting the outputs of steps that are no longer in `graph`.
    pub fn build_goals(
        &self,
        directory: &BuildDirectory,
        graph: &Graph,
        goals: &[FileId],
        options: &BuildOptions,
    ) -> Result<BuildStats> {
        let events = options.events;
        let order = graph.compute_order()?;
        let required_steps = order.list_required_steps(graph, goals);
        let keys =
            events.record_span("stage", "compute step keys", || StepKeys::new(graph, options));
        let file_states = events.record_span("stage", "stat files", || self.get_file_states())?;
        directory.remove_stale_outputs(file_states, graph)?;
        let checker = FreshnessChecker::new(graph, file_states, keys, options);
        let build_result =
            scheduler::run_steps(&checker, &LocalRunner, directory, &order, &required_steps);
        let save_result =
            file_states.lock_build_log().save().io_context("write in", graph.layout().build_dir());
        build_result.and_then(|stats| save_result.map(|()| stats))
    }

    /// Assumes that `step_path` contains `bytes`, to explain a build that would first write that
    /// file.
    pub fn assume_file_content(
        &self,
        step_path: &str,
        bytes: &[u8],
        executable: bool,
    ) -> Result<()> {
        self.get_file_states()?.record_written_file(
            step_path,
            Content::File { digest: Digest::from_bytes(bytes), executable },
        );
        Ok(())
    }

    /// Returns each step that a build of `goals` would or might rerun, with the reason. Writes
    /// nothing.
    pub fn explain_build(
        &self,
        graph: &Graph,
        goals: &[FileId],
        options: &BuildOptions,
    ) -> Result<Vec<(StepId, String)>> {
        let order = graph.compute_order()?;
        let checker = FreshnessChecker::new(
            graph,
            self.get_file_states()?,
            StepKeys::new(graph, options),
            options,
        );
        let mut dirty_reasons = FxHashMap::default();
        let required_steps = order.list_required_steps(graph, goals);
        for &id in &required_steps {
            let dirty_dependency = order
                .get_dependencies(id)
                .filter(|dependency| dirty_reasons.contains_key(dependency))
                .min();
            if let Some(reason) = checker.get_dirty_reason(id, 0)? {
                dirty_reasons.insert(id, reason.to_string());
            } else if let Some(dependency) = dirty_dependency {
                let output = graph.get_path(graph.get_step(dependency).outputs[0]);
                dirty_reasons.insert(id, format!("if `{output}` changes"));
            }
        }
        Ok(required_steps
            .into_iter()
            .filter_map(|id| Some((id, dirty_reasons.remove(&id)?)))
            .collect())
    }

    /// Returns the paths outside the build directory that the steps for `goals` read or searched.
    pub fn list_source_inputs(&self, graph: &Graph, goals: &[FileId]) -> Result<Vec<Utf8PathBuf>> {
        let required_steps = graph.compute_order()?.list_required_steps(graph, goals);
        let outputs =
            required_steps.iter().map(|&id| graph.get_path(graph.get_step(id).outputs[0]).as_str());
        let sources = self.get_file_states()?.lock_build_log().list_source_paths(outputs);
        Ok(sources.iter().map(|path| graph.layout().root().join(path)).collect())
    }
}
