//! The event loop of one running process: output, traced system calls, limits and termination.

use std::io::{self, PipeReader, Read};
use std::os::fd::{AsFd, OwnedFd};
use std::process::Child;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{
    Pid, PidfdFlags, Signal, WaitId, WaitIdOptions, kill_process, kill_process_group, pidfd_open,
    waitid,
};

use super::group::ProcessGroup;
use super::{Process, ProcessOutput, Termination};
use crate::trace::Tracer;

/// How often the limits and the interrupt flag are checked.
const POLL_TIMEOUT: Timespec = Timespec { tv_sec: 0, tv_nsec: 40_000_000 };

/// Replaces [`POLL_TIMEOUT`] on kernels without process descriptors, where exit must be polled for.
const EXIT_POLL_TIMEOUT: Timespec = Timespec { tv_sec: 0, tv_nsec: 1_000_000 };

/// The time between `SIGTERM` and `SIGKILL`, in which compilers remove their temporary files.
const TERMINATION_TIMEOUT: Duration = Duration::from_secs(2);

/// How long descendants may keep writing after the process has exited, as a wrapper's filter does.
const DRAIN_TIMEOUT: Duration = Duration::from_millis(200);

pub struct Monitor<'a> {
    child: Child,
    group: ProcessGroup<'a>,
    process: &'a Process,
    pidfd: Option<OwnedFd>,
    /// Standard output and standard error, until end of file.
    pipes: [Option<PipeReader>; 2],
    captured_output: [Vec<u8>; 2],
    printed_size: u64,
    tracer: Option<Tracer>,
    start_time: Instant,
    exit_time: Option<Instant>,
    interrupt_time: Option<Instant>,
}

impl<'a> Monitor<'a> {
    pub fn new(
        child: Child,
        group: ProcessGroup<'a>,
        pipes: [Option<PipeReader>; 2],
        tracer: Option<Tracer>,
        process: &'a Process,
    ) -> Monitor<'a> {
        Monitor {
            pidfd: pidfd_open(Pid::from_child(&child), PidfdFlags::empty()).ok(),
            child,
            group,
            process,
            pipes,
            captured_output: [Vec::new(), Vec::new()],
            printed_size: 0,
            tracer,
            start_time: Instant::now(),
            exit_time: None,
            interrupt_time: None,
        }
    }

    pub fn wait(mut self, is_interrupted: &dyn Fn() -> bool) -> io::Result<ProcessOutput> {
        let abort_reason = self.run_event_loop(is_interrupted);
        self.send_signal(Signal::KILL);
        let status = self.child.wait()?;
        let termination = match abort_reason? {
            _ if self.interrupt_time.is_some() => Termination::Interrupted,
            Some(reason) => reason,
            None => status.into(),
        };
        let [stdout, stderr] = self.captured_output;
        Ok(ProcessOutput {
            termination,
            is_truncated: self.printed_size > (stdout.len() + stderr.len()) as u64,
            stdout,
            stderr,
            trace: self.tracer.and_then(Tracer::finish),
        })
    }

    /// Returns the limit that the process exceeded, if it did not exit by itself.
    fn run_event_loop(
        &mut self,
        is_interrupted: &dyn Fn() -> bool,
    ) -> io::Result<Option<Termination>> {
        loop {
            let has_read_output = self.handle_events()?;
            if let Some(exit_time) = self.exit_time {
                let is_drained = self.pipes.iter().all(Option::is_none);
                if is_drained || !has_read_output && exit_time.elapsed() > DRAIN_TIMEOUT {
                    return Ok(None);
                }
            }
            match self.interrupt_time {
                Some(time) if time.elapsed() > TERMINATION_TIMEOUT => return Ok(None),
                None if is_interrupted() => {
                    self.interrupt_time = Some(Instant::now());
                    self.send_signal(Signal::TERM);
                }
                _ => {}
            }
            if self.process.timeout.is_some_and(|timeout| self.start_time.elapsed() > timeout) {
                return Ok(Some(Termination::TimedOut));
            }
            if self.measure_output() > self.process.max_output_size {
                return Ok(Some(Termination::OutputTooLarge));
            }
        }
    }

    /// Waits for one round of events and handles them. Returns whether output was read.
    fn handle_events(&mut self) -> io::Result<bool> {
        let is_running = self.exit_time.is_none();
        let sources = [
            self.tracer.as_ref().and_then(Tracer::listener),
            self.pidfd.as_ref().filter(|_| is_running).map(AsFd::as_fd),
            self.pipes[0].as_ref().map(AsFd::as_fd),
            self.pipes[1].as_ref().map(AsFd::as_fd),
        ];
        let mut descriptors: Vec<_> = (sources.iter().flatten())
            .map(|source| PollFd::from_borrowed_fd(*source, PollFlags::IN))
            .collect();
        let timeout = if self.pidfd.is_some() { POLL_TIMEOUT } else { EXIT_POLL_TIMEOUT };
        match poll(&mut descriptors, Some(&timeout)) {
            Ok(_) | Err(rustix::io::Errno::INTR) => {}
            Err(error) => return Err(error.into()),
        }
        let mut results = descriptors.iter().map(PollFd::revents);
        let [syscall_events, exit_events, pipe_events @ ..] =
            sources.map(|source| source.and_then(|_| results.next()).unwrap_or(PollFlags::empty()));

        if let Some(tracer) = &mut self.tracer {
            tracer.handle_events(syscall_events);
            self.group.set_escaped_groups(tracer.list_new_groups());
        }
        if is_running && (!exit_events.is_empty() || self.pidfd.is_none() && self.has_exited()?) {
            self.exit_time = Some(Instant::now());
        }
        for (index, events) in pipe_events.iter().enumerate() {
            if !events.is_empty() {
                self.read_pipe(index)?;
            }
        }
        Ok(pipe_events.iter().any(|events| !events.is_empty()) && !self.is_drain_overdue())
    }

    /// A descendant that never stops printing must not block completion.
    fn is_drain_overdue(&self) -> bool {
        self.exit_time.is_some_and(|time| time.elapsed() > TERMINATION_TIMEOUT)
    }

    fn read_pipe(&mut self, index: usize) -> io::Result<()> {
        let Some(pipe) = &mut self.pipes[index] else { return Ok(()) };
        let mut buffer = [0; 16 * 1024];
        let length = pipe.read(&mut buffer)?;
        if length == 0 {
            self.pipes[index] = None;
        }
        self.printed_size += length as u64;
        let capacity = self.process.max_capture_size - self.captured_output[index].len();
        self.captured_output[index].extend_from_slice(&buffer[..length.min(capacity)]);
        Ok(())
    }

    fn measure_output(&self) -> u64 {
        let is_limited = self.process.max_output_size < u64::MAX;
        let file = self.process.stdout.as_ref().filter(|_| is_limited);
        let metadata = file.and_then(|file| file.metadata().ok());
        self.printed_size + metadata.map_or(0, |metadata| metadata.len())
    }

    /// Does not reap the child, so that its ID cannot be reused before it is signalled.
    fn has_exited(&self) -> io::Result<bool> {
        let options = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
        Ok(waitid(WaitId::Pid(Pid::from_child(&self.child)), options)?.is_some())
    }

    fn send_signal(&self, signal: Signal) {
        let pid = Pid::from_child(&self.child);
        let escaped_groups = self.tracer.iter().flat_map(Tracer::list_new_groups).copied();
        // The child may have become the leader of a group of its own.
        for group in [self.group.id(), pid].into_iter().chain(escaped_groups) {
            _ = kill_process_group(group, signal);
        }
        if self.process.is_interactive {
            _ = kill_process(pid, signal);
        }
    }
}
