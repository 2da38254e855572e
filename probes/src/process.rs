//! Runs one process in a fixed environment, and distinguishes a failed probe from a tool crash.

use std::collections::BTreeMap;
use std::io;
use std::num::NonZeroUsize;
use std::process::Command;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::Instant;

use camino::{Utf8Path, Utf8PathBuf};
use gantry_base::jobserver::{JOBSERVER_VARIABLES, JobServer};
use gantry_base::process::{Process, ProcessOutput, ProcessRunner, Termination};
use gantry_base::trace::{FileTrace, TRACING_VARIABLE};

use crate::cache::AccessedPaths;
use crate::error::IoContext;
use crate::inputs::{DirHandle, DiscoveredInputs, ToolState};
use crate::variables::select_variables;
use crate::{CommandOutput, Error, ErrorKind, Event, Options, Result};

const MAX_OUTPUT_SIZE: u64 = 64 << 20;

const TEMP_DIR_PREFIX: &str = "gantry-probe-";

/// The messages that indicate a tool crash or a system failure.
const CRASH_MESSAGES: [&str; 13] = [
    "internal compiler error",
    "PLEASE submit a bug report",
    "terminated with signal",
    "signal terminated program",
    "failed due to signal",
    "unable to execute command",
    "No space left on device",
    "Disk quota exceeded",
    "Input/output error",
    "Too many open files",
    "Cannot allocate memory",
    "memory exhausted",
    "out of memory",
];

/// A command to run.
#[derive(Default)]
pub(crate) struct CommandSpec<'a> {
    pub purpose: &'a str,
    pub argv: Vec<String>,
    /// Overrides the working directory.
    pub dir: Option<&'a Utf8Path>,
    pub variables: &'a [(String, String)],
    pub stdin: &'a str,
    /// Converts standard output to text, instead of the lossy UTF-8 conversion.
    pub decode_stdout: Option<fn(&[u8]) -> String>,
    pub trace: Option<TraceSink<'a>>,
}

/// Receives the inputs of a traced command.
pub(crate) struct TraceSink<'a> {
    pub reads: &'a mut AccessedPaths,
    /// Programs and libraries whose digest is already in the cache key.
    pub hashed_files: &'a [Utf8PathBuf],
}

pub(crate) struct Runner {
    pub options: Options,
    /// The environment variables that are passed to every command and included in every cache key.
    pub variables: BTreeMap<String, String>,
    pub has_started: AtomicBool,
    process_runner: OnceLock<ProcessRunner>,
    tool_state: OnceLock<ToolState>,
}

impl Runner {
    pub fn new(options: Options) -> Runner {
        let environment = options.environment.iter().map(|(name, value)| (&**name, &**value));
        let variables = select_variables(environment, &options.pass_env);
        Runner {
            options,
            variables,
            has_started: AtomicBool::new(false),
            process_runner: OnceLock::new(),
            tool_state: OnceLock::new(),
        }
    }

    /// Created on first use, since a fully cached run starts no process.
    fn get_process_runner(&self) -> &ProcessRunner {
        self.process_runner.get_or_init(|| {
            let mut runner = ProcessRunner::default();
            runner.signals = self.options.signals.clone();
            runner.is_tracing_disabled = self.get_variable(TRACING_VARIABLE) == Some("off");
            if self.options.uses_outer_jobserver {
                let mut makeflags_values =
                    JOBSERVER_VARIABLES.iter().filter_map(|name| self.get_variable(name));
                runner.jobserver =
                    makeflags_values.find_map(|flags| JobServer::connect(flags, NonZeroUsize::MIN));
            }
            runner
        })
    }

    pub fn get_variable(&self, name: &str) -> Option<&str> {
        self.options.environment.get(name).map(String::as_str).filter(|value| !value.is_empty())
    }

    /// The directories in a variable such as `PATH`.
    pub fn split_path_variable(&self, name: &str) -> impl Iterator<Item = &Utf8Path> {
        self.get_variable(name).into_iter().flat_map(|list| list.split(':')).map(Utf8Path::new)
    }

    pub fn to_absolute(&self, path: impl AsRef<Utf8Path>) -> Utf8PathBuf {
        self.options.work_dir.join(path)
    }

    fn get_temp_root(&self) -> Utf8PathBuf {
        let parent = self.to_absolute(self.get_variable("TMPDIR").unwrap_or("/tmp"));
        // A trace has the canonical paths of files that are named relative to a working directory.
        parent.canonicalize_utf8().unwrap_or(parent)
    }

    pub fn create_temp_dir(&self) -> Result<TempDir> {
        let parent = self.get_temp_root();
        let signal_guard = self.options.signals.as_ref().map(|signals| signals.defer_termination());
        let dir = tempfile::Builder::new().prefix(TEMP_DIR_PREFIX).tempdir_in(&parent);
        let dir = dir.io_context("create a directory in", &parent)?;
        let path = Utf8PathBuf::from(dir.path().to_string_lossy().into_owned());
        self.get_process_runner()
            .remove_on_kill(&path)
            .io_context("create a directory in", &parent)?;
        Ok(TempDir {
            path,
            stem_count: AtomicUsize::new(0),
            _dir: dir,
            _signal_guard: signal_guard,
        })
    }

    /// Runs a command to completion. Termination by a signal yields a negative status.
    /// `filter_output` can remove instrumentation output before the observer receives it.
    pub fn run(
        &self,
        command_spec: CommandSpec,
        filter_output: impl FnOnce(&mut CommandOutput),
    ) -> Result<CommandOutput> {
        self.has_started.store(true, Ordering::Relaxed);
        let start_time = Instant::now();
        let output = self.run_process(&command_spec);
        let mut command_output = CommandOutput {
            argv: command_spec.argv,
            status: 0,
            stdout: String::new(),
            stderr: String::new(),
        };
        let (status, output) = output.map_err(|error| {
            let is_foreign_executable =
                error.raw_os_error() == Some(rustix::io::Errno::NOEXEC.raw_os_error());
            let kind = if is_foreign_executable { ErrorKind::Toolchain } else { ErrorKind::System };
            let message = format!("cannot run `{}`: {error}", command_output.argv[0]);
            Error::new(kind, message).detail(command_output.format_command_line())
        })?;
        command_output.status = status;
        command_output.stdout = match command_spec.decode_stdout {
            Some(decode) => decode(&output.stdout),
            None => String::from_utf8_lossy(&output.stdout).into_owned(),
        };
        command_output.stderr = String::from_utf8_lossy(&output.stderr).into_owned();
        if let Some(sink) = command_spec.trace {
            let inputs =
                output.trace.and_then(|trace| self.convert_trace(trace, sink.hashed_files).ok());
            sink.reads.add(inputs.unwrap_or(DiscoveredInputs {
                is_incomplete: true,
                ..DiscoveredInputs::default()
            }));
        }
        filter_output(&mut command_output);
        if let Some(observer) = &self.options.observer {
            let (purpose, duration) = (command_spec.purpose, start_time.elapsed());
            observer(&Event { purpose, output: &command_output, start_time, duration });
        }
        Ok(command_output)
    }

    /// Runs a tool for which any exit status is a result.
    pub fn run_tool(&self, command_spec: CommandSpec) -> Result<CommandOutput> {
        let output = self.run(command_spec, |_| {})?;
        if output.status < 0 { Err(create_crash_error(&output)) } else { Ok(output) }
    }

    /// Runs a compiler or a linker. Any outcome other than success or an ordinary diagnostic is an
    /// error.
    pub fn run_compiler(
        &self,
        purpose: &str,
        argv: Vec<String>,
        trace: Option<TraceSink>,
        filter_output: impl FnOnce(&mut CommandOutput),
    ) -> Result<CommandOutput> {
        let output = self
            .run(CommandSpec { purpose, argv, trace, ..CommandSpec::default() }, filter_output)?;
        let is_crash_message = |line: &str| {
            // A plain diagnostic at a line and column may quote anything from the source.
            let is_located = |kind: &&str| {
                line.split_once(kind).is_some_and(|(location, _)| {
                    location.ends_with(char::is_numeric) && location.contains(':')
                })
            };
            let is_quoting = line.starts_with(' ')
                || [": error: ", ": warning: ", ": note: "].iter().any(is_located);
            !is_quoting && CRASH_MESSAGES.iter().any(|message| line.contains(message))
        };
        if output.success() || output.status == 1 && !output.stderr.lines().any(is_crash_message) {
            return Ok(output);
        }
        Err(create_crash_error(&output))
    }

    /// Returns the exit status, or the negated signal number.
    fn run_process(&self, command_spec: &CommandSpec) -> io::Result<(i32, ProcessOutput)> {
        let mut command = Command::new(&command_spec.argv[0]);
        command
            .args(&command_spec.argv[1..])
            .current_dir(command_spec.dir.unwrap_or(&self.options.work_dir));
        command.env_clear().envs(&self.variables).env("LC_ALL", "C");
        // Python would otherwise modify the directories that it has already listed.
        command.env("PYTHONDONTWRITEBYTECODE", "1");
        for name in ["PATH", "HOME", "TMPDIR"] {
            command.envs(self.get_variable(name).map(|value| (name, value)));
        }
        command.envs(command_spec.variables.iter().map(|(name, value)| (name, value)));
        let mut process = Process {
            timeout: Some(self.options.timeout),
            max_output_size: MAX_OUTPUT_SIZE,
            is_traced: command_spec.trace.is_some(),
            ..Process::new(command)
        };
        if !command_spec.stdin.is_empty() {
            process.set_input(command_spec.stdin.as_bytes())?;
        }
        let output = self.get_process_runner().run(process)?;
        match output.termination {
            Termination::Exited(code) => Ok((code, output)),
            Termination::Signaled(signal) => Ok((-signal, output)),
            Termination::TimedOut => Err(io::Error::other("the process timed out")),
            Termination::OutputTooLarge => Err(io::Error::other(format!(
                "the process output exceeds {} MB",
                MAX_OUTPUT_SIZE >> 20
            ))),
            Termination::Interrupted => Err(io::ErrorKind::Interrupted.into()),
        }
    }

    /// A relative access stays relative, so that another project checks its own file.
    fn convert_trace(
        &self,
        mut trace: FileTrace,
        hashed_files: &[Utf8PathBuf],
    ) -> io::Result<DiscoveredInputs> {
        let work_dir = self.options.work_dir.canonicalize_utf8()?;
        let dir_handle = DirHandle::open_directory(&work_dir)?;
        let excluded_stats: Vec<_> =
            hashed_files.iter().filter_map(|path| dir_handle.stat_path(path.as_str())).collect();
        trace.exclude_files(&excluded_stats);
        let create_tool_state = || ToolState::new(|name| self.get_variable(name), &work_dir);
        self.tool_state.get_or_init(create_tool_state).exclude_from(&mut trace);
        let mut inputs = DiscoveredInputs::default();
        for read in &trace.reads {
            let path = match read.path.strip_prefix(&work_dir).map(Utf8Path::as_str) {
                Ok("") if read.is_relative => ".",
                Ok(relative_path) if read.is_relative => relative_path,
                _ => read.path.as_str(),
            };
            read.add_to(&mut inputs, path);
            if read.is_stat_only() {
                inputs.metadata.push((gantry_base::InputKind::Metadata, path.into()));
            }
        }
        // A command that changed a file it had read may yield another result next time, unless the
        // file is in a probe's temporary directory, which always starts empty.
        let temp_prefix = self.get_temp_root().join(TEMP_DIR_PREFIX);
        let is_temporary = |path: &Utf8Path| path.as_str().starts_with(temp_prefix.as_str());
        inputs.is_incomplete = trace
            .writes
            .iter()
            .any(|write| (write.was_read || write.was_opened) && !is_temporary(&write.path));
        Ok(inputs)
    }
}

pub(crate) fn create_crash_error(output: &CommandOutput) -> Error {
    let cause = match output.status {
        ..0 => format!("was terminated by signal {}", -output.status),
        status => format!("crashed with exit status {status}"),
    };
    Error::new(ErrorKind::System, format!("`{}` {cause}", output.argv[0]))
        .detail(output.to_string())
        .hint("this is not a probe result; fix the cause and run again")
}

/// A temporary directory that is removed recursively when dropped.
pub(crate) struct TempDir {
    path: Utf8PathBuf,
    stem_count: AtomicUsize,
    _dir: tempfile::TempDir,
    /// Dropped after the directory.
    _signal_guard: Option<Box<dyn Send + Sync>>,
}

impl TempDir {
    /// A unique path stem in the directory, which is not a prefix of any other stem.
    pub fn create_stem(&self) -> String {
        format!("{}/p{}q", self.path, self.stem_count.fetch_add(1, Ordering::Relaxed))
    }

    /// Removes the paths inside this directory from `reads`.
    pub fn exclude_from(&self, reads: &mut AccessedPaths) {
        let is_outside = |path: &Utf8PathBuf| !path.as_str().starts_with(self.path.as_str());
        reads.files.retain(is_outside);
        reads.searched_paths.retain(is_outside);
        reads.metadata.retain(|(_, path)| is_outside(path));
    }
}
