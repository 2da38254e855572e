//! The entry point for all probes and toolchain queries.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use camino::Utf8PathBuf;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::cache::{RecordedInput, StatCache};
use crate::error::IoContext;
use crate::inputs::{Digest, DirHandle, FileStat, Scanner, Timestamp};
use crate::process::Runner;
use crate::program::ProgramFileSlot;
use crate::solve::SanityCheck;
use crate::{CommandOutput, Error, Result, Signals, lock};

/// The configuration of a [`Prober`].
#[derive(Clone)]
pub struct Options {
    /// The directory of the probe cache. With `None`, nothing is cached.
    pub cache_dir: Option<Utf8PathBuf>,
    /// The absolute working directory of commands, and the base of relative paths.
    pub work_dir: Utf8PathBuf,
    /// The caller's environment. Only the selected variables are passed to commands.
    pub environment: BTreeMap<String, String>,
    /// Variables that reach every command and key, beyond the [built-in ones](crate::variables).
    pub pass_env: Vec<String>,
    /// The maximum number of concurrent processes.
    pub jobs: usize,
    /// Each process takes a token of the jobserver that `environment` names, if there is one.
    pub uses_outer_jobserver: bool,
    /// Runs every [user command](crate::ToolCommand::is_user_command) again, since no trace shows
    /// whether it used the clock or the network.
    pub reruns_user_commands: bool,
    /// With `false`, every probe runs unbatched through the compiler driver, and none is cached.
    pub batch: bool,
    /// The timeout of one process.
    pub timeout: Duration,
    /// Notified of every process.
    pub observer: Option<Observer>,
    /// For a program that handles Ctrl-C.
    pub signals: Option<Arc<dyn Signals>>,
}

/// Called on the thread that ran the process.
pub type Observer = Arc<dyn Fn(&Event) + Send + Sync>;

/// A process that has terminated.
pub struct Event<'a> {
    /// A description, such as `header sys/epoll.h` or `148 functions`.
    pub purpose: &'a str,
    /// The command and its output.
    pub output: &'a CommandOutput,
    /// The start time.
    pub start_time: Instant,
    /// The elapsed time.
    pub duration: Duration,
}

impl Options {
    /// Batched, on every core, with no cache.
    pub fn new(work_dir: Utf8PathBuf, environment: BTreeMap<String, String>) -> Options {
        let jobs = std::thread::available_parallelism().map_or(1, usize::from);
        let timeout = Duration::from_secs(120);
        Options {
            cache_dir: None,
            work_dir,
            environment,
            pass_env: Vec::new(),
            jobs,
            uses_outer_jobserver: true,
            reruns_user_commands: false,
            batch: true,
            timeout,
            observer: None,
            signals: None,
        }
    }
}

/// Runs probes on toolchains. Create one for each run, and share it between threads.
pub struct Prober {
    pub(crate) runner: Runner,
    pub(crate) scanner: Scanner,
    /// Files modified before this time can be recorded as inputs.
    pub(crate) creation_time: Timestamp,
    /// The sanity checks that have passed, each with the key of its setup.
    pub(crate) passed_sanity_checks: Mutex<FxHashSet<(Digest, SanityCheck)>>,
    /// The output of each `ld --verbose` command.
    pub(crate) linker_scripts: Mutex<FxHashMap<Vec<String>, String>>,
    pub(crate) program_files: Mutex<FxHashMap<FileStat, ProgramFileSlot>>,
    pub(crate) stat_cache: StatCache,
    /// The paths that results depend on, if [`Prober::record_inputs`] was called.
    pub(crate) inputs: Option<Mutex<BTreeSet<String>>>,
    dir_handle: Result<DirHandle>,
}

impl Prober {
    /// Starts no process and reads no file.
    pub fn new(options: Options) -> Prober {
        Prober {
            dir_handle: DirHandle::open_directory(&options.work_dir)
                .io_context("open", &options.work_dir),
            runner: Runner::new(options),
            scanner: Scanner::default(),
            creation_time: Timestamp::now_precise(),
            passed_sanity_checks: Mutex::default(),
            program_files: Mutex::default(),
            linker_scripts: Mutex::default(),
            stat_cache: StatCache::default(),
            inputs: None,
        }
    }

    /// Starts collecting the paths that results depend on, for [`Prober::take_inputs`].
    pub fn record_inputs(&mut self) {
        self.inputs = Some(Mutex::default());
    }

    /// The paths that were read or searched, absolute or relative to the working directory.
    pub fn take_inputs(&self) -> BTreeSet<String> {
        self.inputs.as_ref().map(|inputs| std::mem::take(&mut *lock(inputs))).unwrap_or_default()
    }

    /// Whether every result so far was a cache hit. Threads then cost more than they save.
    pub fn is_warm(&self) -> bool {
        !self.runner.has_started.load(Ordering::Relaxed)
    }

    pub(crate) fn add_recorded_inputs<'a>(
        &self,
        recorded_inputs: impl Iterator<Item = &'a RecordedInput>,
    ) {
        if let Some(inputs) = &self.inputs {
            lock(inputs).extend(
                recorded_inputs
                    .filter(|input| input.kind == gantry_base::InputKind::Content)
                    .map(|input| input.path.clone()),
            );
        }
    }

    pub(crate) fn get_dir_handle(&self) -> Result<&DirHandle> {
        self.dir_handle.as_ref().map_err(Error::clone)
    }
}
