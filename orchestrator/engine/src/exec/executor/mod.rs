//! Executes one dirty step and records the result: restores it from the cache, or else runs it.

mod action;
mod command;
mod reusable_object;
mod runner;
mod traced;

use std::num::NonZeroUsize;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use gantry_base::fs::remove_path;
use gantry_base::jobserver::JobServer;
use gantry_base::process::ProcessRunner;
use gantry_base::{Content, DirHandle, Timestamp};
use gantry_base::{InputKind, remove_dot_components};
use gantry_diagnostics::diagnostic::{Diagnostic, Error, IoContext, Result};
use gantry_diagnostics::event::{Event, StepOutcome, StepReport};
use rustc_hash::FxHashSet;

pub use self::action::Execution;
pub use self::runner::{LocalRunner, StepRunner};
use self::traced::PathMapper;
use crate::exec::BuildDirectory;
use crate::exec::action_cache::{ActionCache, CacheQuery};
use crate::exec::build_log::{FileVersionId, GroupId, LogicalTime, StepRecord};
use crate::exec::cache::StepResult;
use crate::exec::freshness::{DirtyReason, FreshnessChecker};
use crate::exec::outputs::{STAGING_DIRECTORY, StepOutputs};
use crate::exec::remote::RemoteClient;
use crate::exec::side_outputs::SideOutput;
use crate::graph::{Pool, Step, StepId, StepOrder};

/// A prefix that tools may use for the absolute path of a project file.
const WORKING_DIRECTORY_PREFIX: &str = "/proc/self/cwd/";

pub enum StepError {
    Failed(Error),
    /// The build is stopping because of an interrupt or another step's failure.
    Cancelled,
}

impl From<Error> for StepError {
    fn from(error: Error) -> StepError {
        StepError::Failed(error)
    }
}

pub struct StepExecutor<'a> {
    pub checker: &'a FreshnessChecker<'a>,
    pub jobserver: JobServer,
    directory: &'a BuildDirectory,
    order: &'a StepOrder,
    action_cache: ActionCache<'a>,
    step_runner: &'a dyn StepRunner,
    process_runner: ProcessRunner,
    project_root: DirHandle,
    path_mapper: PathMapper<'a>,
    is_stopping: AtomicBool,
}

/// The fields of a step's report, collected during its execution.
pub struct StepReportBuilder {
    argv: Vec<String>,
    output: String,
    start: Instant,
    slot_count: usize,
}

/// A step's discovered inputs, and whether its result is valid.
#[derive(Default)]
struct InputAnalysis {
    versions: Vec<FileVersionId>,
    is_cacheable: bool,
    /// An input that may have been modified while the step ran.
    modified_during_run: Option<FileVersionId>,
}

impl<'a> StepExecutor<'a> {
    pub fn new(
        checker: &'a FreshnessChecker,
        step_runner: &'a dyn StepRunner,
        directory: &'a BuildDirectory,
        order: &'a StepOrder,
    ) -> Result<Self> {
        let (graph, options) = (checker.graph, checker.options);
        let core_count =
            NonZeroUsize::new(gantry_base::parallel::count_cores()).unwrap_or(NonZeroUsize::MIN);
        // As with `make`, an explicit number of jobs overrides an outer jobserver.
        let makeflags_values = options.outer_makeflags.iter();
        let outer_jobserver = makeflags_values
            .filter(|_| options.jobs.is_none())
            .find_map(|flags| JobServer::connect(flags, core_count));
        let jobserver = outer_jobserver
            .map_or_else(|| JobServer::new(options.jobs.unwrap_or(core_count)), Ok)
            .io_context("start", "the jobserver")?;
        let mut process_runner = ProcessRunner::default();
        process_runner.signals = Some(Arc::new(options.interrupt.clone()));
        process_runner.is_tracing_disabled = options.is_tracing_disabled;
        process_runner.lock_file =
            Some(directory.clone_lock_file().io_context("lock", graph.layout().build_dir())?);
        for &workspace in graph.workspaces() {
            checker.file_states.lock_build_log().claim_path(graph.get_path(workspace).as_str());
        }
        let root = graph.layout().root();
        Ok(StepExecutor {
            checker,
            action_cache: ActionCache::new(checker, order, jobserver.slot_count),
            jobserver,
            directory,
            order,
            step_runner,
            process_runner,
            project_root: DirHandle::open_directory(root).io_context("open", root)?,
            path_mapper: PathMapper::new(graph.layout()),
            is_stopping: AtomicBool::new(false),
        })
    }

    /// Prevents further steps from starting.
    pub fn stop(&self) {
        self.is_stopping.store(true, Ordering::SeqCst);
    }

    pub fn is_stopping(&self) -> bool {
        self.is_stopping.load(Ordering::SeqCst) || self.checker.options.interrupt.is_raised()
    }

    pub fn get_remote(&self) -> Option<&RemoteClient<'a>> {
        self.action_cache.remote.as_ref()
    }

    /// Whether the step must be looked up in the remote cache before it is executed.
    pub fn needs_remote_lookup(&self, id: StepId) -> bool {
        self.action_cache.is_cacheable(id)
            && self.get_remote().is_some_and(RemoteClient::is_available)
    }

    /// Whether the step counts against `launcher_jobs`, and not against the local slots.
    pub fn uses_launcher_slot(&self, id: StepId) -> bool {
        let FreshnessChecker { graph, options, .. } = self.checker;
        options.launcher_jobs.is_some() && graph.get_step(id).get_launcher().is_some()
    }

    /// Downloads remote results for `steps` into the local cache. Input errors are reported later,
    /// by [`StepExecutor::execute_step`]. `retain_pending` receives the steps whose lookup is
    /// unfinished.
    pub fn prefetch_remote_results(
        &self,
        steps: &[(StepId, LogicalTime)],
        retain_pending: &dyn Fn(&[StepId]),
    ) {
        let candidates = steps.iter().filter(|(id, _)| self.needs_remote_lookup(*id));
        let queries = candidates.filter_map(|&(id, not_before)| {
            let declared_inputs =
                self.read_declared_inputs(self.checker.graph.get_step(id), not_before).ok()?;
            Some(CacheQuery {
                id,
                key: self.action_cache.compute_key(id, &declared_inputs)?,
                not_before,
            })
        });
        self.action_cache.fetch_results(queries.collect(), retain_pending);
    }

    pub fn finish(self) {
        drop(self.process_runner);
        _ = remove_path(&self.directory.layout().build_dir().join(STAGING_DIRECTORY));
        self.action_cache.finish();
    }

    /// Executes and reports the step. File states older than `not_before` are stale.
    pub fn execute_step(
        &self,
        id: StepId,
        reason: &DirtyReason,
        not_before: LogicalTime,
    ) -> Result<StepOutcome, StepError> {
        let FreshnessChecker { graph, options, .. } = self.checker;
        let step = graph.get_step(id);
        let mut report = StepReportBuilder {
            argv: Vec::new(),
            output: String::new(),
            start: Instant::now(),
            slot_count: 1,
        };
        let result = self.restore_or_run_step(id, not_before, &mut report);
        let outcome = match &result {
            Ok(outcome) => *outcome,
            Err(StepError::Failed(_)) if !options.interrupt.is_raised() => StepOutcome::Failed,
            Err(_) => return Err(StepError::Cancelled),
        };
        options.events.send(Event::StepFinished(&StepReport {
            target: &step.owner.name,
            action: step.kind.get_label(),
            subject: graph.get_path(step.subject).as_str(),
            outcome,
            reason: &reason.to_string(),
            argv: &report.argv,
            output: &report.output,
            start: report.start,
            duration: report.start.elapsed(),
        }));
        result
    }

    fn restore_or_run_step(
        &self,
        id: StepId,
        not_before: LogicalTime,
        report: &mut StepReportBuilder,
    ) -> Result<StepOutcome, StepError> {
        let FreshnessChecker { graph, file_states, options, .. } = self.checker;
        let step = graph.get_step(id);
        let outputs = StepOutputs { graph, file_states, step };
        outputs.claim_outputs()?;
        let slot = if self.uses_launcher_slot(id) {
            None
        } else {
            Some(self.jobserver.acquire(|| self.is_stopping()).ok_or(StepError::Cancelled)?)
        };
        report.start = Instant::now();
        let declared_inputs = self.read_declared_inputs(step, file_states.advance_clock())?;
        if let Some(previous) = self.checker.get_record(step) {
            outputs.remove_side_outputs(&previous)?;
        }
        let query = self.action_cache.compute_key(id, &declared_inputs).map(|key| CacheQuery {
            id,
            key,
            not_before,
        });
        if let Some((cached_result, inputs)) =
            query.as_ref().and_then(|query| self.action_cache.restore_result(query))
        {
            let side_outputs: Vec<_> = cached_result
                .side_outputs
                .iter()
                .map(|entry| outputs.claim_side_output(&entry.path))
                .collect();
            self.record_step(id, declared_inputs, inputs, &cached_result, &side_outputs, true)?;
            report.output = cached_result.console_output;
            return Ok(StepOutcome::Restored);
        }

        options.events.send(Event::StepStarted { description: &graph.describe_step(step) });
        let slots = match (step.pool, slot) {
            (Pool::AllFreeTokens, Some(slot)) => {
                self.jobserver.acquire_all(slot, || self.is_stopping())
            }
            (_, slot) => Vec::from_iter(slot),
        };
        report.slot_count = slots.len();
        if self.is_stopping() {
            return Err(StepError::Cancelled);
        }
        file_states.start_timestamp.wait_until_elapsed();
        let start_time = (file_states.advance_clock(), Timestamp::now());
        let run_result = self.step_runner.run_step(self, &outputs, report).and_then(|execution| {
            let analysis = self.analyze_inputs(id, &declared_inputs, &execution, start_time)?;
            Ok((execution, analysis, self.step_runner.publish_outputs(&outputs)?))
        });
        let (execution, analysis, entries) =
            run_result.inspect_err(|_| _ = outputs.remove_destinations())?;
        let is_complete = !execution.inputs.is_incomplete;
        let changed_path = analysis.modified_during_run.map(|version| {
            let build_log = file_states.lock_build_log();
            build_log.get_path(build_log.get_version(version).0).to_string()
        });
        if let Some(path) = changed_path.as_ref().or(execution.effects.overwritten_input.as_ref()) {
            outputs.record_entries(&entries)?;
            file_states.lock_build_log().remove_record(graph.get_path(step.outputs[0]).as_str());
            self.warn_of_modified_input(step, path);
            return Ok(StepOutcome::Ran);
        }
        let side_outputs = &execution.effects.side_outputs;
        let result = StepResult {
            launcher: execution.launcher,
            entries,
            side_outputs: outputs.list_side_outputs(side_outputs),
            console_output: report.output.clone(),
            duration: report.start.elapsed(),
            ..StepResult::default()
        };
        if let Some(query) = query.filter(|_| analysis.is_cacheable) {
            self.action_cache.store_result(&query, &analysis.versions, result.clone());
        }
        let discovered_inputs =
            file_states.lock_build_log().intern_partitioned_groups(analysis.versions);
        self.record_step(
            id,
            declared_inputs,
            discovered_inputs,
            &result,
            side_outputs,
            is_complete,
        )?;
        Ok(StepOutcome::Ran)
    }

    fn read_declared_inputs(
        &self,
        step: &Step,
        not_before: LogicalTime,
    ) -> Result<Vec<FileVersionId>> {
        let FreshnessChecker { graph, file_states, .. } = self.checker;
        let mut versions = Vec::with_capacity(step.inputs.len());
        for path in step.inputs.iter().map(|&input| graph.get_path(input)) {
            let content =
                file_states.collect_tree_versions(path.as_str(), not_before, &mut versions)?;
            // Reading a FIFO would block. A device such as `/dev/null` is a legitimate input.
            if content == Content::Special && !path.starts_with("/dev") {
                let error = Diagnostic::error(format!("`{path}` is not a regular file"))
                    .label(&step.owner.origin, format!("required by `{}`", step.owner.name));
                return Err(error
                    .hint("replace the FIFO, socket or device with a file")
                    .into_failure());
            }
            if content == Content::Absent {
                let message = format!("`{path}` is missing or cannot be read");
                let label = format!("required by `{}`", step.owner.name);
                return Err(Diagnostic::error(message)
                    .label(&step.owner.origin, label)
                    .into_failure());
            }
        }
        Ok(versions)
    }

    fn record_step(
        &self,
        id: StepId,
        declared: Vec<FileVersionId>,
        discovered: Vec<GroupId>,
        result: &StepResult,
        side_outputs: &[SideOutput],
        is_complete: bool,
    ) -> Result<()> {
        let FreshnessChecker { graph, file_states, keys, .. } = self.checker;
        let (step, fingerprint) = (graph.get_step(id), *keys.get_fingerprint(id));
        let outputs = StepOutputs { graph, file_states, step };
        let mut recorded_outputs = outputs.record_entries(&result.entries)?;
        outputs.record_side_outputs(side_outputs, &mut recorded_outputs)?;
        let mut build_log = file_states.lock_build_log();
        let record = StepRecord {
            fingerprint,
            launcher: result.launcher,
            inputs: [build_log.intern_groups(declared), discovered].concat().into(),
            outputs: recorded_outputs.versions.into(),
            links: recorded_outputs.links.into(),
            side_outputs: recorded_outputs.side_outputs.into(),
            is_complete,
            duration_milliseconds: result.duration.as_millis().try_into().unwrap_or(u32::MAX),
        };
        build_log.set_record(graph.get_path(step.outputs[0]).as_str(), record);
        build_log.flush().io_context("write in", graph.layout().build_dir())
    }

    /// Reads the step's discovered inputs, and checks whether any input changed after `start_time`.
    fn analyze_inputs(
        &self,
        id: StepId,
        declared: &[FileVersionId],
        Execution { inputs: discovered, effects, .. }: &Execution,
        start_time: (LogicalTime, Timestamp),
    ) -> Result<InputAnalysis> {
        let FreshnessChecker { graph, file_states, .. } = self.checker;
        let step = graph.get_step(id);
        let end_time = file_states.advance_clock();
        self.read_declared_inputs(step, end_time)?;
        let used_system_clock = discovered.uses_date && self.checker.get_date().is_none();
        let is_cacheable =
            !discovered.is_incomplete && !used_system_clock && !effects.has_external_writes;
        let mut analysis = InputAnalysis { is_cacheable, ..InputAnalysis::default() };
        let mut recorded_versions: FxHashSet<FileVersionId> = declared.iter().copied().collect();
        let read_files = discovered.read_files.iter().map(|path| (InputKind::Content, path, true));
        let searched_paths =
            discovered.searched_paths.iter().map(|path| (InputKind::Content, path, false));
        let metadata = discovered.metadata.iter().map(|(kind, path)| (*kind, path, false));
        for (kind, path, was_read) in read_files.chain(searched_paths).chain(metadata) {
            let path = remove_dot_components(
                path.as_str().strip_prefix(WORKING_DIRECTORY_PREFIX).unwrap_or(path.as_str()),
            );
            // An absolute path into the project may or may not be relocatable, so record both
            // forms.
            let relative_path = graph.layout().strip_root(&path);
            let producer = graph.find_producer_of_path(relative_path.unwrap_or(&path));
            match producer {
                _ if path.contains(STAGING_DIRECTORY) => continue,
                Some(producer) if producer == id => continue,
                // The step modified it, so only its state after the run is recorded.
                _ if effects.modified_inputs.get(relative_path.unwrap_or(&path)) == Some(&kind) => {
                    continue;
                }
                Some(producer) if was_read && !self.order.precedes(producer, id) => {
                    return Err(self.create_missing_dependency_error(step, producer, &path));
                }
                _ => {}
            }
            for path in [&*path].into_iter().chain(relative_path) {
                let (version, content) = file_states.get_input_state(kind, path, end_time)?;
                if was_read && content == Content::Absent {
                    analysis.modified_during_run = Some(version);
                }
                if recorded_versions.insert(version) {
                    analysis.versions.push(version);
                }
            }
        }
        let mut final_versions = Vec::new();
        for (path, kind) in &effects.modified_inputs {
            final_versions.push(self.checker.read_input(*kind, path, end_time)?.0);
        }
        // A declared input that the step touched, but whose content it kept, has not changed.
        let touched_versions: FxHashSet<_> = final_versions.iter().collect();
        let all_versions = declared.iter().chain(&analysis.versions);
        let mut all_versions =
            all_versions.filter(|version| !touched_versions.contains(version)).copied();
        analysis.modified_during_run = analysis
            .modified_during_run
            .or(all_versions.find(|&version| file_states.is_modified_since(version, start_time)));
        let date = discovered.uses_date.then(|| (InputKind::Date, String::new()));
        let location = discovered.uses_location.then(|| (InputKind::Location, String::new()));
        let named_inputs = effects.named_inputs.iter().chain(&date).chain(&location);
        analysis.versions.extend(final_versions);
        for (kind, name) in named_inputs {
            analysis.versions.push(self.checker.read_input(*kind, name, end_time)?.0);
        }
        Ok(analysis)
    }

    fn create_missing_dependency_error(&self, step: &Step, producer: StepId, path: &str) -> Error {
        let (reader, writer) = (&step.owner, &self.checker.graph.get_step(producer).owner);
        Diagnostic::error(format!("`{path}` is read by a step that does not depend on it"))
            .label(&reader.origin, format!("read by `{}`", reader.name))
            .label(&writer.origin, format!("produced by `{}`", writer.name))
            .hint(format!("add `{}` to the `deps` of `{}`", writer.name, reader.name))
            .into_failure()
    }

    fn warn_of_modified_input(&self, step: &Step, path: &str) {
        let FreshnessChecker { graph, options, .. } = self.checker;
        let description = lowercase_first_character(graph.describe_step(step));
        let message = format!("`{path}` changed while {description}");
        options.events.emit_diagnostic(&Diagnostic::warning(message).hint("build again"));
    }
}

fn lowercase_first_character(mut text: String) -> String {
    text.get_mut(..1).map(str::make_ascii_lowercase);
    text
}
