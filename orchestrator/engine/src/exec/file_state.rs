//! A thread-safe cache of file states, backed by the build log.

use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use gantry_base::InputKind;
use gantry_base::fs::OUTPUT_MARKERS;
use gantry_base::{Content, FileSnapshot, FileStat, Timestamp};
use gantry_diagnostics::diagnostic::{IoContext, Result};
use rustc_hash::{FxHashMap, FxHashSet};

use super::build_log::{BuildLog, FileVersionId, LogicalTime, Validation};
use super::file_system::FileSystem;

pub struct FileStateCache {
    pub file_system: Box<dyn FileSystem>,
    build_log: Mutex<BuildLog>,
    clock: AtomicU32,
    /// The time at which each output of this build was written. Keyed by stat, because steps may
    /// access an output through any path.
    write_times: Mutex<FxHashMap<FileStat, LogicalTime>>,
    /// All writes that preceded the engine's start are no later than this.
    pub start_timestamp: Timestamp,
}

impl FileStateCache {
    /// `build_log` was checked against `file_system` after `start_timestamp`.
    pub fn new(
        file_system: Box<dyn FileSystem>,
        build_log: BuildLog,
        start_timestamp: Timestamp,
    ) -> FileStateCache {
        FileStateCache {
            file_system,
            build_log: Mutex::new(build_log),
            clock: AtomicU32::new(0),
            write_times: Mutex::default(),
            start_timestamp,
        }
    }

    pub fn lock_build_log(&self) -> MutexGuard<'_, BuildLog> {
        self.build_log.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn lock_write_times(&self) -> MutexGuard<'_, FxHashMap<FileStat, LogicalTime>> {
        self.write_times.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Returns a time later than the start of every earlier file system read.
    pub fn advance_clock(&self) -> LogicalTime {
        self.clock.fetch_add(1, Ordering::SeqCst) + 1
    }

    fn get_time(&self) -> LogicalTime {
        self.clock.load(Ordering::SeqCst)
    }

    /// Returns the state of `step_path`, from a read that started at `not_before` or later.
    pub fn get_file_state(
        &self,
        step_path: &str,
        not_before: LogicalTime,
    ) -> Result<(FileVersionId, Content)> {
        self.get_input_state(InputKind::Content, step_path, not_before)
    }

    /// Like [`FileStateCache::get_file_state`], for any property of a path.
    pub fn get_input_state(
        &self,
        kind: InputKind,
        step_path: &str,
        not_before: LogicalTime,
    ) -> Result<(FileVersionId, Content)> {
        let start_time = self.get_time();
        let (path, previous) = {
            let mut build_log = self.lock_build_log();
            let path = build_log.intern_input(kind, step_path);
            let state = build_log.get_state(path);
            if let Some(version) =
                state.version.filter(|_| state.last_read_time >= Some(not_before))
            {
                return Ok((version, build_log.get_version(version).1));
            }
            let previous = build_log.get_snapshot(path);
            (path, previous.filter(|snapshot| snapshot.content != Content::Absent))
        };
        let snapshot = self
            .file_system
            .snapshot_input(kind, step_path, previous.as_ref())
            .io_context("read", step_path)?;
        let mut build_log = self.lock_build_log();
        let version = build_log.record_snapshot(path, snapshot, start_time, self.get_time());
        Ok((version, snapshot.content))
    }

    /// Records a newly written file whose `content` is known without reading it.
    pub fn record_written_file(&self, step_path: &str, content: Content) -> FileVersionId {
        let snapshot = FileSnapshot { content, stat: self.file_system.get_stat(step_path) };
        if let Some(stat) = snapshot.stat {
            self.lock_write_times().insert(stat, self.get_time());
        }
        let mut build_log = self.lock_build_log();
        let path = build_log.intern_path(step_path);
        build_log.record_snapshot(path, snapshot, self.get_time(), self.get_time())
    }

    /// The state of an input that is not a path. It cannot change within a run, so `get_value` is
    /// called only the first time.
    pub fn get_value_state(
        &self,
        kind: InputKind,
        name: &str,
        get_value: impl FnOnce() -> Option<String>,
    ) -> (FileVersionId, Content) {
        let mut build_log = self.lock_build_log();
        let id = build_log.intern_input(kind, name);
        let state = build_log.get_state(id);
        if let Some(version) =
            state.version.filter(|_| state.last_read_time == Some(LogicalTime::MAX))
        {
            return (version, build_log.get_version(version).1);
        }
        drop(build_log);
        let snapshot = FileSnapshot::from_value(get_value().as_deref());
        (self.lock_build_log().record_snapshot(id, snapshot, LogicalTime::MAX, 0), snapshot.content)
    }

    /// Adds to `versions` the version of `step_path` and, for a directory, of its descendants.
    /// Nested build directories are skipped.
    pub fn collect_tree_versions(
        &self,
        step_path: &str,
        not_before: LogicalTime,
        versions: &mut Vec<FileVersionId>,
    ) -> Result<Content> {
        let (version, root_content) = self.get_file_state(step_path, not_before)?;
        versions.push(version);
        let mut directories = Vec::new();
        if matches!(root_content, Content::Directory(_)) {
            directories.push(step_path.to_owned());
        }
        // Symbolic links can form a cycle.
        let mut visited = FxHashSet::default();
        while let Some(directory) = directories.pop() {
            if !visited.insert(self.file_system.get_stat(&directory)) {
                continue;
            }
            for name in
                self.file_system.list_directory(&directory).io_context("read", &directory)?
            {
                let path = if directory == "." { name } else { format!("{directory}/{name}") };
                let has_marker =
                    |marker| self.file_system.get_stat(&format!("{path}/{marker}")).is_some();
                let is_directory =
                    self.file_system.get_stat(&path).is_some_and(|stat| stat.is_directory());
                if !(is_directory && OUTPUT_MARKERS.into_iter().any(has_marker)) {
                    versions.push(self.get_file_state(&path, not_before)?.0);
                    if is_directory {
                        directories.push(path);
                    }
                }
            }
        }
        Ok(root_content)
    }

    /// Returns the first version that `validate` reports as outdated, reading any unchecked inputs.
    pub fn find_outdated_version(
        &self,
        read_input: impl Fn(InputKind, &str) -> Result<(FileVersionId, Content)>,
        validate: impl Fn(&mut BuildLog) -> Validation,
    ) -> Result<Option<FileVersionId>> {
        loop {
            let mut build_log = self.lock_build_log();
            let unchecked_inputs: Vec<_> = match validate(&mut build_log) {
                Validation::Valid => return Ok(None),
                Validation::Outdated(version) => return Ok(Some(version)),
                Validation::Unchecked(paths) => paths
                    .iter()
                    .map(|&id| (build_log.get_kind(id), build_log.get_path(id).clone()))
                    .collect(),
            };
            drop(build_log);
            for (kind, name) in unchecked_inputs {
                read_input(kind, &name)?;
            }
        }
    }

    /// Whether the file of `version` may have been modified since a step started.
    pub fn is_modified_since(
        &self,
        version: FileVersionId,
        (start_time, start_timestamp): (LogicalTime, Timestamp),
    ) -> bool {
        let build_log = self.lock_build_log();
        let (path, content) = build_log.get_version(version);
        if build_log.get_kind(path) != InputKind::Content {
            return false;
        }
        let state = build_log.get_state(path);
        if state.version != Some(version) || state.unchanged_since < start_time {
            return state.version != Some(version);
        }
        // The file was first read, or a change was detected, after the step started.
        let predates_start = |stat: FileStat| {
            !stat.may_have_changed_since(start_timestamp)
                || self
                    .lock_write_times()
                    .get(&stat)
                    .is_some_and(|&write_time| write_time < start_time)
        };
        content == Content::Absent
            || !self.file_system.get_stat(build_log.get_path(path)).is_some_and(predates_start)
    }
}
