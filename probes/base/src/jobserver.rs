//! Job slots as the tokens of a GNU make jobserver: that of an outer `make`, or Gantry's own.
//!
//! The `jobserver` crate (0.1.36) connects only through `unsafe` and the environment. Its
//! cancellable wait costs 11 µs of CPU per token (a pipe: 2), and it forks children (1.2 ms at 50
//! MB, not 0.08).

use std::fs::File;
use std::io::{self, Read, Write};
use std::iter::from_fn;
use std::num::NonZeroUsize;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::fs::FileTypeExt;
use std::sync::Mutex;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{Mode, OFlags};

/// The variables that can name an outer jobserver, in order of precedence.
pub const JOBSERVER_VARIABLES: [&str; 2] = ["CARGO_MAKEFLAGS", "MAKEFLAGS"];

/// The smallest capacity of a pipe, in tokens.
pub const MAX_JOBS: usize = 4096;

const POLL_TIMEOUT: Timespec = Timespec { tv_sec: 0, tv_nsec: 50_000_000 };

pub struct JobServer {
    /// Non-blocking token pipes. Under an outer jobserver the first contains the implicit token,
    /// the one that Gantry was started with.
    pipes: Vec<File>,
    /// The blocking read and write ends that child processes inherit.
    inherited_ends: (OwnedFd, OwnedFd),
    /// The maximum number of tokens.
    pub slot_count: usize,
    /// How many tokens [`JobServer::acquire_all`] waits for. An outer jobserver guarantees one.
    min_token_count: usize,
    /// Serialises waiting threads, so that tokens are granted in order.
    wait_lock: Mutex<()>,
}

/// A jobserver token, which is released on drop.
pub struct Token<'a> {
    pipe: &'a File,
    byte: [u8; 1],
}

impl JobServer {
    /// Creates a jobserver with `slot_count` tokens.
    pub fn new(slot_count: NonZeroUsize) -> io::Result<JobServer> {
        let slot_count = slot_count.get().min(MAX_JOBS);
        let (pipe, inherited_ends) = create_token_pipe(slot_count)?;
        Ok(JobServer {
            pipes: vec![pipe],
            inherited_ends,
            slot_count,
            min_token_count: slot_count.div_ceil(2),
            wait_lock: Mutex::default(),
        })
    }

    /// Connects to the jobserver that `makeflags` names. Returns `None` if there is none: `make`
    /// names one even to commands for which it has closed the pipe.
    pub fn connect(makeflags: &str, default_slot_count: NonZeroUsize) -> Option<JobServer> {
        let list_options = || makeflags.split(' ').take_while(|option| *option != "--");
        let address = list_options()
            .filter_map(|option| {
                option.strip_prefix("--jobserver-auth=").or(option.strip_prefix("--jobserver-fds="))
            })
            .last()?;
        let path = match address.strip_prefix("fifo:") {
            Some(path) => path.to_owned(),
            None => format!("/proc/self/fd/{}", address.split_once(',')?.0.parse::<u32>().ok()?),
        };
        std::fs::metadata(&path).ok().filter(|metadata| metadata.file_type().is_fifo())?;
        let slot_count = list_options().find_map(|option| option.strip_prefix("-j")?.parse().ok());
        // Children get descriptors even for a FIFO, since GCC before 13 corrupts `fifo:` addresses.
        let open_inherited_end = || rustix::fs::open(&path, OFlags::RDWR, Mode::empty()).ok();
        Some(JobServer {
            pipes: vec![create_token_pipe(1).ok()?.0, open_nonblocking(&path).ok()?],
            inherited_ends: (open_inherited_end()?, open_inherited_end()?),
            slot_count: slot_count.unwrap_or(default_slot_count).get().min(MAX_JOBS),
            min_token_count: 1,
            wait_lock: Mutex::default(),
        })
    }

    /// The value of `MAKEFLAGS` that passes this jobserver to a child process.
    pub fn format_makeflags(&self) -> String {
        let (reader, writer) = &self.inherited_ends;
        format!(
            "-j{} --jobserver-auth={},{}",
            self.slot_count,
            reader.as_raw_fd(),
            writer.as_raw_fd()
        )
    }

    /// Waits for a token. Returns `None` once `is_cancelled` returns `true`.
    pub fn acquire(&self, is_cancelled: impl Fn() -> bool) -> Option<Token<'_>> {
        let _guard = self.wait_lock.lock();
        self.wait_for_token(&is_cancelled)
    }

    /// Exchanges `token` for `min_token_count` tokens, plus any others that are free.
    pub fn acquire_all(&self, token: Token, is_cancelled: impl Fn() -> bool) -> Vec<Token<'_>> {
        // Two callers that each held some tokens and waited for more would deadlock.
        drop(token);
        let _guard = self.wait_lock.lock();
        let required_tokens =
            from_fn(|| self.wait_for_token(&is_cancelled)).take(self.min_token_count);
        required_tokens.chain(from_fn(|| self.try_acquire())).collect()
    }

    fn try_acquire(&self) -> Option<Token<'_>> {
        self.pipes.iter().find_map(|pipe| {
            let mut byte = [0];
            (&*pipe).read_exact(&mut byte).ok().map(|()| Token { pipe, byte })
        })
    }

    fn wait_for_token(&self, is_cancelled: &impl Fn() -> bool) -> Option<Token<'_>> {
        while !is_cancelled() {
            if let Some(token) = self.try_acquire() {
                return Some(token);
            }
            let mut descriptors: Vec<_> =
                self.pipes.iter().map(|pipe| PollFd::new(pipe, PollFlags::IN)).collect();
            _ = poll(&mut descriptors, Some(&POLL_TIMEOUT));
        }
        None
    }
}

impl Drop for Token<'_> {
    fn drop(&mut self) {
        _ = self.pipe.write_all(&self.byte);
    }
}

fn create_token_pipe(token_count: usize) -> io::Result<(File, (OwnedFd, OwnedFd))> {
    let ends = rustix::pipe::pipe()?;
    let mut pipe = open_nonblocking(&format!("/proc/self/fd/{}", ends.0.as_raw_fd()))?;
    pipe.write_all(&vec![b'+'; token_count])?;
    Ok((pipe, ends))
}

/// A new file description can be non-blocking here while the pipe stays blocking for other
/// processes.
fn open_nonblocking(path: &str) -> io::Result<File> {
    let flags = OFlags::RDWR | OFlags::NONBLOCK | OFlags::CLOEXEC;
    Ok(rustix::fs::open(path, flags, Mode::empty())?.into())
}
