//! A project for unit tests, with a fake file system and a fake runner. Only the build log and the
//! lock are real files, in a temporary directory.

mod file_system;
mod runner;

use std::num::NonZeroUsize;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex};

use camino::Utf8Path;
use gantry_base::{Digest, Timestamp, lock};
use gantry_diagnostics::diagnostic::Result;
use gantry_diagnostics::event::{Event, Events, Sink};
use gantry_diagnostics::origin::Origin;
use tempfile::TempDir;

pub use self::file_system::FakeFileSystem;
use self::runner::FakeRunner;
use super::build_log::BuildLog;
use super::file_state::FileStateCache;
use super::freshness::FreshnessChecker;
use super::key::StepKeys;
use super::{BuildDirectory, BuildOptions, BuildStats, Interrupt, scheduler};
use crate::graph::{
    Action, Args, CommandSpec, Graph, Layout, Step, StepKind, StepOrder, StepOwner,
};

pub struct FakeProject {
    pub graph: Graph,
    pub file_system: FakeFileSystem,
    pub runner: FakeRunner,
    pub job_count: usize,
    pub link_job_count: usize,
    pub keep_going: bool,
    pub interrupt_flag: Arc<AtomicBool>,
    reasons: Arc<ReasonRecorder>,
    _temp_directory: TempDir,
}

/// Records `NAME: REASON` for each finished step.
#[derive(Default)]
struct ReasonRecorder(Mutex<Vec<String>>);

impl Sink for ReasonRecorder {
    fn send(&self, event: Event) {
        if let Event::StepFinished(report) = event {
            lock(&self.0).push(format!("{}: {}", report.target, report.reason));
        }
    }
}

impl FakeProject {
    /// `files` has the path and text of each source file.
    pub fn new(files: &[(&str, &str)]) -> FakeProject {
        let temp_directory = tempfile::tempdir().unwrap();
        let root = Utf8Path::from_path(temp_directory.path()).unwrap();
        let file_system = FakeFileSystem::default();
        for (path, text) in files {
            file_system.write_file(path, text);
        }
        FakeProject {
            graph: Graph::new(Layout::new(root, "build".into())),
            runner: FakeRunner { file_system: file_system.clone(), ..FakeRunner::default() },
            file_system,
            job_count: 1,
            link_job_count: 1,
            keep_going: false,
            interrupt_flag: Arc::default(),
            reasons: Arc::default(),
            _temp_directory: temp_directory,
        }
    }

    /// Adds a step that produces `build/{name}` from `inputs`.
    pub fn add_step(&mut self, name: &str, inputs: &[&str]) {
        self.add_step_with(name, inputs, |_| {});
    }

    pub fn add_step_with(&mut self, name: &str, inputs: &[&str], modify: impl FnOnce(&mut Step)) {
        let output = self.graph.intern_build_path(name);
        let action = Action::Run(CommandSpec::new(vec![Args::from(["preprocess"])]));
        let owner = StepOwner::new(name, &Origin::default());
        let mut step = Step::new(&owner, StepKind::Generate, output, action);
        step.inputs = inputs.iter().map(|path| self.graph.intern_path(path)).collect();
        step.outputs = vec![output];
        modify(&mut step);
        self.graph.add_step(step).unwrap();
    }

    pub fn remove_all_steps(&mut self) {
        self.graph = Graph::new(self.graph.layout().clone());
    }

    /// Loads the build log, as a new process would, and passes the scheduler's inputs to `operation`.
    pub fn with_checker<T>(
        &self,
        operation: impl FnOnce(&FreshnessChecker, &BuildDirectory, &StepOrder) -> T,
    ) -> T {
        let events = Events::new(self.reasons.clone());
        let options = BuildOptions {
            jobs: NonZeroUsize::new(self.job_count),
            link_jobs: NonZeroUsize::new(self.link_job_count).unwrap(),
            launcher_jobs: None,
            keep_going: self.keep_going,
            cache: None,
            remote_cache: None,
            outer_makeflags: Vec::new(),
            is_tracing_disabled: true,
            filter_trace: Box::new(|_| {}),
            code_digest: Digest::default(),
            unkeyed_variables: Default::default(),
            launcher_variables: Default::default(),
            keyed_variables: Vec::new(),
            get_date: &|| None,
            interrupt: &Interrupt::from_flags(self.interrupt_flag.clone(), Arc::default()),
            events: &events,
        };
        let layout = self.graph.layout();
        let directory = BuildDirectory::lock(layout.clone(), &events).unwrap();
        let build_log = BuildLog::load(layout.clone()).unwrap();
        // A start timestamp in the past avoids the wait for the next clock tick.
        let file_states = FileStateCache::new(
            Box::new(self.file_system.clone()),
            build_log,
            Timestamp::default(),
        );
        let keys = StepKeys::new(&self.graph, &options);
        let checker = FreshnessChecker::new(&self.graph, &file_states, keys, &options);
        let result = operation(&checker, &directory, &self.graph.compute_order().unwrap());
        file_states.lock_build_log().save().unwrap();
        result
    }

    pub fn try_build(&self) -> Result<BuildStats> {
        lock(&self.runner.started_steps).clear();
        lock(&self.reasons.0).clear();
        self.with_checker(|checker, directory, order| {
            scheduler::run_steps(checker, &self.runner, directory, order, order.sorted())
        })
    }

    /// Builds all steps, and returns `NAME: REASON` for each step that ran.
    pub fn build(&self) -> Vec<String> {
        self.try_build().unwrap();
        lock(&self.reasons.0).clone()
    }

    /// Returns the names of the steps that the last build started.
    pub fn get_started_steps(&self) -> Vec<String> {
        lock(&self.runner.started_steps).clone()
    }

    #[track_caller]
    pub fn assert_up_to_date(&self) {
        assert_eq!(self.build(), [""; 0]);
    }

    #[track_caller]
    pub fn assert_output(&self, name: &str, expected: &str) {
        assert_eq!(self.file_system.read_file(&format!("build/{name}")).as_deref(), Some(expected));
    }
}
