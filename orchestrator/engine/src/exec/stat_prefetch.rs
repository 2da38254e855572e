//! Checks every path in the build log against the file system while the caller plans the build.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};
use std::thread::JoinHandle;

use gantry_base::InputKind;
use gantry_base::parallel;
use gantry_base::{Content, DirHandle, FileSnapshot, FileStat, Timestamp};
use gantry_diagnostics::diagnostic::{IoContext, Result};
use rustc_hash::FxHashMap;

use super::build_log::{BuildLog, PathId};
use super::file_state::FileStateCache;
use crate::graph::Layout;

/// The number of paths that a thread takes at a time, and the number in one directory that
/// justifies opening it. Their quotient bounds a thread's open descriptors.
const CHUNK_SIZE: usize = 256;
const DIRECTORY_OPEN_THRESHOLD: usize = 8;

type Changes = Vec<(PathId, Option<FileSnapshot>)>;

pub struct StatPrefetch {
    layout: Layout,
    /// Loaded by the first thread that needs it.
    job: Arc<OnceLock<Result<PrefetchJob>>>,
    background_thread: JoinHandle<Changes>,
}

struct PrefetchJob {
    start_timestamp: Timestamp,
    root_handle: DirHandle,
    build_log: BuildLog,
    paths: Vec<PathId>,
    next_chunk_index: AtomicUsize,
}

impl StatPrefetch {
    /// Leaves one core to the caller, whose thread takes part in `finish`.
    pub fn start(layout: Layout) -> StatPrefetch {
        let job = Arc::new(OnceLock::new());
        let (shared_job, thread_layout) = (Arc::clone(&job), layout.clone());
        let background_thread = parallel::spawn(move || {
            let Ok(job) = shared_job.get_or_init(|| PrefetchJob::load(thread_layout)) else {
                return Vec::new();
            };
            let thread_count =
                (parallel::count_cores() - 1).min(job.paths.len().div_ceil(CHUNK_SIZE));
            parallel::run_on_threads(thread_count, || job.check_remaining_paths()).concat()
        });
        StatPrefetch { layout, job, background_thread }
    }

    pub fn finish(self) -> Result<FileStateCache> {
        let job = self.job.get_or_init(|| PrefetchJob::load(self.layout));
        let mut changes = job.as_ref().map(PrefetchJob::check_remaining_paths).unwrap_or_default();
        changes.extend(parallel::unwrap_joined(self.background_thread.join()));
        let job = Arc::into_inner(self.job).and_then(OnceLock::into_inner);
        let PrefetchJob { start_timestamp, root_handle, mut build_log, paths, .. } =
            job.expect("the job is loaded and the background thread has exited")?;
        paths.into_iter().for_each(|path| build_log.mark_unchanged(path));
        for (path, snapshot) in changes {
            match snapshot {
                Some(snapshot) => _ = build_log.record_snapshot(path, snapshot, 0, 0),
                None => build_log.invalidate_state(path),
            }
        }
        Ok(FileStateCache::new(Box::new(root_handle), build_log, start_timestamp))
    }
}

impl PrefetchJob {
    fn load(layout: Layout) -> Result<PrefetchJob> {
        let start_timestamp = Timestamp::now_precise();
        let root_handle =
            DirHandle::open_directory(layout.root()).io_context("open", layout.root())?;
        let state_dir = layout.get_state_directory();
        let build_log = BuildLog::load(layout).io_context("read in", state_dir)?;
        let paths = build_log.iter_paths().map(|(id, ..)| id).collect();
        Ok(PrefetchJob {
            start_timestamp,
            root_handle,
            build_log,
            paths,
            next_chunk_index: AtomicUsize::new(0),
        })
    }

    fn check_remaining_paths(&self) -> Changes {
        let take_next_chunk = || {
            self.paths.chunks(CHUNK_SIZE).nth(self.next_chunk_index.fetch_add(1, Ordering::Relaxed))
        };
        let chunks = std::iter::from_fn(take_next_chunk);
        chunks.flat_map(|chunk| find_changes(chunk, &self.build_log, &self.root_handle)).collect()
    }
}

/// Returns the `paths` that differ from `build_log`. `None` marks a path that must be read later.
fn find_changes(paths: &[PathId], build_log: &BuildLog, root_handle: &DirHandle) -> Changes {
    let mut directories: FxHashMap<&str, DirectoryState> = FxHashMap::default();
    let mut changes = Vec::new();
    for &path in paths {
        let (step_path, previous) = (&**build_log.get_path(path), build_log.get_snapshot(path));
        let (directory, name) = step_path.rsplit_once('/').unwrap_or((".", step_path));
        let directory = if directory.is_empty() { "/" } else { directory };
        let kind = build_log.get_kind(path);
        let snapshot = previous.filter(|_| kind.is_path()).and_then(|previous| {
            if kind != InputKind::Content {
                return root_handle.snapshot_input(kind, step_path, None).ok();
            }
            let directory_state = directories.entry(directory).or_default();
            match previous.content {
                Content::Absent => directory_state.snapshot_absent_path(
                    root_handle,
                    directory,
                    step_path,
                    previous,
                ),
                _ => directory_state.snapshot_existing_path(
                    root_handle,
                    directory,
                    (step_path, name),
                    previous,
                ),
            }
        });
        if snapshot.is_none() || snapshot != previous {
            changes.push((path, snapshot));
        }
    }
    changes
}

/// State shared by the checks of paths in one directory.
#[derive(Default)]
struct DirectoryState {
    stable_stat: Option<Option<FileStat>>,
    stat_count: usize,
    handle: Option<DirHandle>,
}

impl DirectoryState {
    /// If a directory's stat is unchanged, all entries that were absent from it are still absent.
    fn snapshot_absent_path(
        &mut self,
        root_handle: &DirHandle,
        directory: &str,
        path: &str,
        previous: FileSnapshot,
    ) -> Option<FileSnapshot> {
        let directory_stat = *self.stable_stat.get_or_insert_with(|| {
            let now = Timestamp::now();
            root_handle.stat_path(directory).filter(|stat| !stat.may_have_changed_since(now))
        });
        if directory_stat.is_some()
            && (directory_stat == previous.stat || root_handle.is_entry_absent(path))
        {
            return Some(FileSnapshot { stat: directory_stat, ..previous });
        }
        root_handle.snapshot_input(InputKind::Content, path, None).ok()
    }

    /// Opens a frequently used directory, to avoid repeated path resolution in the kernel.
    fn snapshot_existing_path(
        &mut self,
        root_handle: &DirHandle,
        directory: &str,
        (path, name): (&str, &str),
        previous: FileSnapshot,
    ) -> Option<FileSnapshot> {
        self.stat_count += 1;
        if self.stat_count == DIRECTORY_OPEN_THRESHOLD {
            self.handle = root_handle.open_subdirectory(directory).ok();
        }
        let (base, path) = match &self.handle {
            Some(handle) => (handle, name),
            None => (root_handle, path),
        };
        base.snapshot_input(InputKind::Content, path, Some(&previous)).ok()
    }
}
