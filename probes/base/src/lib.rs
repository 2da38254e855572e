//! The lowest layer of Gantry: digests, file snapshots, the process runner and the file access
//! tracer. It is an implementation detail of `gantry-build` and `gantry-probes`, with no stable
//! API.

mod atomic_write;
mod digest;
pub mod error;
pub mod fs;
mod inputs;
pub mod jobserver;
pub mod parallel;
mod path;
pub mod process;
pub mod remote_cache;
mod snapshot;
pub mod trace;
pub mod watched_paths;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use atomic_write::{
    replace_file, with_parent_directory, write_atomic_in, write_atomic_with, write_if_changed,
};
pub use digest::{Digest, Hasher};
pub use inputs::{DiscoveredInputs, InputKind, find_program};
pub use path::{normalize_path, remove_dot_components};
pub use snapshot::{Content, DirHandle, FileSnapshot, FileStat, Timestamp};

/// Changes with the code of this crate.
pub const SOURCE_DIGEST: &str = env!("SOURCE_DIGEST");

/// Locks `mutex`, ignoring poisoning: a panic in another thread still propagates to the caller.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
