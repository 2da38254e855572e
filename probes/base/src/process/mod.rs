//! The process runner: every program that Gantry starts goes through [`ProcessRunner::run`].

mod group;
mod monitor;
mod orphans;

use std::fs::File;
use std::io::{self, PipeReader, Seek, Write};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::{Arc, LazyLock, OnceLock};
use std::time::Duration;
use std::{fmt, thread};

use camino::Utf8Path;

pub use self::group::BackgroundProcess;
use self::group::Watchdog;
use self::monitor::Monitor;
pub use self::orphans::OrphanReaper;
use crate::jobserver::JobServer;
use crate::trace::{self, FileTrace, Tracer};

/// Lets an interrupted run stop its processes and remove its temporary directories before the
/// program exits.
pub trait Signals: Send + Sync {
    /// Until the result is dropped, a signal must not terminate the program.
    fn defer_termination(&self) -> Box<dyn Send + Sync>;
    /// Whether an interrupt was received. Every process is then terminated.
    fn is_interrupted(&self) -> bool;
}

/// A command, and how to run it.
pub struct Process {
    /// The runner sets its standard streams and its process group.
    pub command: Command,
    /// If `None`, standard input is empty.
    pub stdin: Option<File>,
    /// Receives standard output, which is otherwise captured.
    pub stdout: Option<File>,
    /// Standard error is merged into standard output; otherwise it is captured separately.
    pub merges_stderr: bool,
    pub timeout: Option<Duration>,
    /// The process is killed once it has printed more bytes than this.
    pub max_output_size: u64,
    /// The number of bytes that are kept of each captured stream.
    pub max_capture_size: usize,
    /// Whether file accesses are recorded, if tracing is available.
    pub is_traced: bool,
    /// The process stays in Gantry's process group, so that it can prompt on the terminal.
    pub is_interactive: bool,
}

impl Process {
    /// Captures both streams separately, with no limits and no tracing.
    pub fn new(command: Command) -> Process {
        Process {
            command,
            stdin: None,
            stdout: None,
            merges_stderr: false,
            timeout: None,
            max_output_size: u64::MAX,
            max_capture_size: usize::MAX,
            is_traced: false,
            is_interactive: false,
        }
    }

    /// Supplies `bytes` on standard input.
    pub fn set_input(&mut self, bytes: &[u8]) -> io::Result<()> {
        let mut file =
            File::from(rustix::fs::memfd_create("stdin", rustix::fs::MemfdFlags::CLOEXEC)?);
        file.write_all(bytes)?;
        file.rewind()?;
        self.stdin = Some(file);
        Ok(())
    }
}

/// Why a process ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Termination {
    Exited(i32),
    Signaled(i32),
    TimedOut,
    OutputTooLarge,
    Interrupted,
}

impl From<ExitStatus> for Termination {
    fn from(status: ExitStatus) -> Termination {
        match status.signal() {
            Some(signal) => Termination::Signaled(signal),
            None => Termination::Exited(status.code().unwrap_or(1)),
        }
    }
}

impl fmt::Display for Termination {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Termination::Exited(code) => write!(formatter, "exit status: {code}"),
            Termination::Signaled(signal) => ExitStatus::from_raw(signal).fmt(formatter),
            Termination::TimedOut => formatter.write_str("timed out"),
            Termination::OutputTooLarge => formatter.write_str("exceeded the output limit"),
            Termination::Interrupted => formatter.write_str("interrupted"),
        }
    }
}

#[derive(Debug)]
pub struct ProcessOutput {
    pub termination: Termination,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
    /// Some output was dropped because of [`Process::max_capture_size`].
    pub is_truncated: bool,
    /// `None` if tracing was not requested, is unavailable, or missed an access.
    pub trace: Option<FileTrace>,
}

impl ProcessOutput {
    pub fn is_success(&self) -> bool {
        self.termination == Termination::Exited(0)
    }
}

/// Runs each process in a process group of its own, which is killed when the process exits or when
/// Gantry does, even by `SIGKILL`.
#[derive(Default)]
pub struct ProcessRunner {
    pub signals: Option<Arc<dyn Signals>>,
    /// Each process takes one of its tokens.
    pub jobserver: Option<JobServer>,
    /// Set by the user, with [`trace::TRACING_VARIABLE`].
    pub is_tracing_disabled: bool,
    /// Stays open until every process has terminated, so that its lock outlives them.
    pub lock_file: Option<File>,
    watchdog: OnceLock<io::Result<Watchdog>>,
}

impl ProcessRunner {
    /// For tools that need no jobserver or lock. Its watchdog kills them if a signal terminates
    /// Gantry.
    pub fn shared() -> &'static ProcessRunner {
        static RUNNER: LazyLock<ProcessRunner> = LazyLock::new(ProcessRunner::default);
        &RUNNER
    }

    /// Runs `process` to completion. An error means that it could not be started or monitored.
    pub fn run(&self, mut process: Process) -> io::Result<ProcessOutput> {
        let is_interrupted =
            || self.signals.as_ref().is_some_and(|signals| signals.is_interrupted());
        let _token = match &self.jobserver {
            Some(jobserver) => {
                Some(jobserver.acquire(is_interrupted).ok_or(io::ErrorKind::Interrupted)?)
            }
            None => None,
        };
        let watchdog = self.get_watchdog()?;
        let group = watchdog.lease_group()?;
        if !process.is_interactive {
            process.command.process_group(group.id().as_raw_nonzero().get());
        }
        let pipes = redirect_streams(&mut process)?;
        let (child, tracer) = self.spawn(&mut process)?;
        // The command owns the write ends of the pipes, which must close with the child.
        process.command.stdout(Stdio::null()).stderr(Stdio::null());
        let _registration = process.is_interactive.then(|| watchdog.register_process(&child));
        Monitor::new(child, group, pipes, tracer, &process).wait(&is_interrupted)
    }

    /// Whether tracing is available. If not, [`trace::take_warning`] explains why.
    pub fn can_trace(&self) -> bool {
        trace::check_availability(self.is_tracing_disabled)
    }

    /// Registers the directory `path` for removal if Gantry is killed.
    pub fn remove_on_kill(&self, path: &Utf8Path) -> io::Result<()> {
        self.get_watchdog()?.register_directory(path)
    }

    fn get_watchdog(&self) -> io::Result<&Watchdog> {
        let watchdog = self.watchdog.get_or_init(|| Watchdog::start(self.lock_file.as_ref()));
        watchdog.as_ref().map_err(|error| io::Error::other(format!("no process watchdog: {error}")))
    }

    fn spawn(&self, process: &mut Process) -> io::Result<(Child, Option<Tracer>)> {
        let mut spawn_child = || spawn_when_not_busy(&mut process.command);
        if process.is_traced
            && self.can_trace()
            && let Some((child, tracer)) = Tracer::spawn(&mut spawn_child)?
        {
            return Ok((child, Some(tracer)));
        }
        Ok((spawn_child()?, None))
    }
}

/// Sets the standard streams, and returns the pipes that capture standard output and error.
fn redirect_streams(process: &mut Process) -> io::Result<[Option<PipeReader>; 2]> {
    let command = &mut process.command;
    command.stdin(process.stdin.take().map_or_else(|| File::open("/dev/null"), Ok)?);
    let (stdout, stdout_pipe) = match &process.stdout {
        Some(file) => (file.try_clone()?.into(), None),
        None => {
            io::pipe().map(|(reader, writer)| (std::os::fd::OwnedFd::from(writer), Some(reader)))?
        }
    };
    let (stderr, stderr_pipe) = if process.merges_stderr {
        (stdout.try_clone()?, None)
    } else {
        io::pipe().map(|(reader, writer)| (writer.into(), Some(reader)))?
    };
    command.stdout(stdout).stderr(stderr);
    Ok([stdout_pipe, stderr_pipe])
}

/// A program that was newly written is busy until each child forked meanwhile has called `exec`.
fn spawn_when_not_busy(command: &mut Command) -> io::Result<Child> {
    for _ in 0..200 {
        match command.spawn() {
            Err(error) if error.kind() == io::ErrorKind::ExecutableFileBusy => {
                thread::sleep(Duration::from_millis(5));
            }
            result => return result,
        }
    }
    command.spawn()
}
