//! File access tracing by seccomp user notification.
//!
//! A filter suspends each file system call of a process and its descendants. The runner's thread
//! reads the path, records its stat, and resumes the call.

mod filter;
mod recorder;
mod result;
#[allow(unsafe_code, reason = "seccomp has no safe wrapper")]
mod seccomp;
mod syscalls;

use std::io;
use std::os::fd::{AsFd, BorrowedFd};
use std::process::Child;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{OnceLock, mpsc};
use std::thread;

use rustix::event::{EventfdFlags, PollFd, PollFlags, eventfd, poll};
use rustix::process::{Pid, test_kill_process, test_kill_process_group};

use self::recorder::Recorder;
pub use self::result::{FileRead, FileTrace, FileWrite};
use self::seccomp::Listener;
use self::syscalls::Request;

/// Tracing is not used if this environment variable is `off`.
pub const TRACING_VARIABLE: &str = "GANTRY_TRACING";

/// Why tracing is unavailable. Set when a trace request first fails.
static UNAVAILABLE_CAUSE: OnceLock<String> = OnceLock::new();

pub(crate) fn check_availability(is_disabled: bool) -> bool {
    if is_disabled {
        UNAVAILABLE_CAUSE.get_or_init(|| format!("{TRACING_VARIABLE} is `off`"));
    }
    UNAVAILABLE_CAUSE.get().is_none()
}

/// Why a requested trace could not be recorded. The cause is returned once in each process.
pub fn take_warning() -> Option<&'static str> {
    static IS_REPORTED: AtomicBool = AtomicBool::new(false);
    let cause = UNAVAILABLE_CAUSE.get()?;
    (!IS_REPORTED.swap(true, Ordering::Relaxed)).then_some(cause)
}

/// Traces one process and its descendants.
pub(crate) struct Tracer {
    /// `None` once every traced process has exited.
    listener: Option<Listener>,
    recorder: Recorder,
    /// The process groups that descendants have created.
    new_groups: Vec<Pid>,
}

impl Tracer {
    /// Calls `spawn` on a thread that has the filter, which the child inherits. Returns `None`,
    /// without calling `spawn`, if tracing is unavailable.
    pub fn spawn(
        spawn: &mut (dyn FnMut() -> io::Result<Child> + Send),
    ) -> io::Result<Option<(Child, Tracer)>> {
        let recorder = Recorder::new()?;
        let spawned_event = &eventfd(0, EventfdFlags::CLOEXEC)?;
        let (sender, receiver) = mpsc::sync_channel(1);
        thread::scope(|scope| {
            let spawner = scope.spawn(move || {
                let listener = filter::get_program().and_then(Listener::install);
                let is_installed = listener.is_ok();
                let descriptor = listener.as_ref().ok().map(Listener::detach_from_thread);
                _ = sender.send(listener);
                descriptor.into_iter().for_each(|close| close());
                let child = is_installed.then(spawn);
                _ = rustix::io::write(spawned_event, &1u64.to_ne_bytes());
                child
            });
            let listener = match receiver.recv().map_err(io::Error::other)? {
                Ok(listener) => listener,
                Err(error) => {
                    UNAVAILABLE_CAUSE.get_or_init(|| describe_failure(&error));
                    return Ok(None);
                }
            };
            let mut tracer = Tracer { listener: Some(listener), recorder, new_groups: Vec::new() };
            tracer.serve_until(spawned_event.as_fd());
            let child = spawner.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
            Ok(child.transpose()?.map(|child| (child, tracer)))
        })
    }

    /// `spawn` returns only after the child's `execve`, which is itself traced.
    fn serve_until(&mut self, event: BorrowedFd) {
        while let Some(listener) = self.listener() {
            let mut descriptors =
                [listener, event].map(|source| PollFd::from_borrowed_fd(source, PollFlags::IN));
            _ = poll(&mut descriptors, None);
            let [syscall_events, spawn_events] = descriptors.each_ref().map(PollFd::revents);
            self.handle_events(syscall_events);
            if !spawn_events.is_empty() {
                break;
            }
        }
    }

    /// The descriptor to poll for [`Tracer::handle_events`].
    pub fn listener(&self) -> Option<BorrowedFd<'_>> {
        self.listener.as_ref().map(AsFd::as_fd)
    }

    pub fn handle_events(&mut self, events: PollFlags) {
        if events.contains(PollFlags::IN) {
            self.handle_syscall();
        } else if events.contains(PollFlags::HUP) {
            self.listener = None;
        }
    }

    fn handle_syscall(&mut self) {
        let Some(listener) = &self.listener else { return };
        // `receive` fails if the caller was killed or interrupted, and then the call has no effect.
        let Ok(syscall) = listener.receive() else { return };
        let request = syscalls::decode(&syscall);
        let is_observed = match request {
            Some(Request::FileAccess(accesses)) => {
                accesses.into_iter().flatten().all(|access| self.recorder.record(access))
            }
            Some(Request::NewGroup(group)) => {
                // The ID of a group that has ended can be reused by an unrelated process.
                self.new_groups.retain(|&group| {
                    test_kill_process_group(group).is_ok() || test_kill_process(group).is_ok()
                });
                self.new_groups.push(group);
                true
            }
            Some(Request::ChildSignalHandler { address }) => {
                syscalls::set_restart_flag(&syscall, address);
                true
            }
            None => false,
        };
        let was_pending = listener.resume(&syscall);
        if was_pending && !is_observed {
            self.recorder.mark_incomplete();
        }
    }

    /// The groups that descendants created, unless all of those processes have exited.
    pub fn list_new_groups(&self) -> &[Pid] {
        if self.listener.is_some() { &self.new_groups } else { &[] }
    }

    /// `None` if some access could not be observed.
    pub fn finish(self) -> Option<FileTrace> {
        self.recorder.finish()
    }
}

fn describe_failure(error: &io::Error) -> String {
    match error.kind() {
        io::ErrorKind::ResourceBusy => "Gantry is running under another seccomp tracer".to_owned(),
        _ => format!("seccomp user notification failed: {error}"),
    }
}
