//! Records the state of a result's inputs, so that the result can be revalidated.

use std::sync::{Arc, Mutex};

use camino::Utf8PathBuf;
use gantry_base::InputKind;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::StatCache;
use crate::inputs::{Content, DirHandle, DiscoveredInputs, FileSnapshot, FileStat, Timestamp};
use crate::{Prober, Result, lock};

/// The paths that a result depends on, absolute or relative to the working directory.
#[derive(Default)]
pub struct AccessedPaths {
    /// Files that were read.
    pub files: Vec<Utf8PathBuf>,
    /// Paths that were searched, whether or not they exist.
    pub searched_paths: Vec<Utf8PathBuf>,
    /// Paths of which only a property other than the content is an input.
    pub metadata: Vec<(InputKind, Utf8PathBuf)>,
    /// Programs and their libraries, which are too large to hash whenever their stat changes.
    pub programs: Vec<Utf8PathBuf>,
    /// There may be other inputs, so the result must not be cached.
    pub is_incomplete: bool,
}

impl AccessedPaths {
    pub fn add(&mut self, inputs: DiscoveredInputs) {
        self.files.extend(inputs.read_files);
        self.searched_paths.extend(inputs.searched_paths);
        self.metadata.extend(inputs.metadata);
        self.is_incomplete |= inputs.is_incomplete;
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct RecordedInput {
    pub kind: InputKind,
    pub path: String,
    pub state: InputState,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum InputState {
    Snapshot(FileSnapshot),
    Stat(FileStat),
}

impl RecordedInput {
    /// The current state, if the content is unchanged. Only the stat may differ.
    pub fn revalidate(&self, dir_handle: &DirHandle, stat_cache: &StatCache) -> Option<InputState> {
        let get_stat = || stat_cache.get_stat(dir_handle, &self.path);
        match &self.state {
            InputState::Stat(previous) => (get_stat()? == *previous).then_some(self.state),
            InputState::Snapshot(previous) => {
                let current = match self.kind {
                    InputKind::Content => {
                        dir_handle.snapshot_file_with_stat(get_stat(), &self.path, Some(previous))
                    }
                    kind => dir_handle.snapshot_input(kind, &self.path, None),
                };
                let current = current.ok()?;
                (current.content == previous.content).then_some(InputState::Snapshot(current))
            }
        }
    }
}

type RecordedInputs = FxHashMap<(InputKind, String), Option<Arc<RecordedInput>>>;

/// Snapshots each path once, however many results depend on it.
pub struct InputRecorder<'a> {
    dir_handle: &'a DirHandle,
    start_time: Timestamp,
    recorded: Mutex<RecordedInputs>,
}

impl<'a> InputRecorder<'a> {
    /// Call it before the first process starts.
    pub fn start(prober: &'a Prober) -> Result<InputRecorder<'a>> {
        prober.creation_time.wait_until_elapsed();
        Ok(InputRecorder {
            dir_handle: prober.get_dir_handle()?,
            start_time: Timestamp::now(),
            recorded: Mutex::default(),
        })
    }

    /// Returns `None` if an input may have changed while it was in use.
    pub fn snapshot_inputs(&self, reads: AccessedPaths) -> Option<Vec<Arc<RecordedInput>>> {
        if reads.is_incomplete {
            return None;
        }
        let mut inputs = Vec::new();
        for path in reads.programs {
            let stat = self
                .dir_handle
                .stat_path(path.as_str())
                .filter(|stat| self.is_unmodified_since_start(stat))?;
            inputs.push(Arc::new(RecordedInput {
                kind: InputKind::Content,
                path: path.into(),
                state: InputState::Stat(stat),
            }));
        }
        for path in reads.files {
            let exists = |input: &Arc<RecordedInput>| !matches!(input.state, InputState::Snapshot(snapshot) if snapshot.content == Content::Absent);
            inputs.push(self.get_recorded_input(InputKind::Content, path.into()).filter(exists)?);
        }
        for path in reads.searched_paths {
            inputs.push(self.get_recorded_input(InputKind::Content, path.into())?);
        }
        for (kind, path) in reads.metadata {
            inputs.push(self.get_recorded_input(kind, path.into())?);
        }
        // The sort is stable, so a program keeps its stat.
        inputs.sort_by(|left, right| (&left.path, left.kind).cmp(&(&right.path, right.kind)));
        inputs.dedup_by(|left, right| (&left.path, left.kind) == (&right.path, right.kind));
        Some(inputs)
    }

    fn get_recorded_input(&self, kind: InputKind, path: String) -> Option<Arc<RecordedInput>> {
        let key = (kind, path);
        let path = &key.1;
        if let Some(input) = lock(&self.recorded).get(&key) {
            return input.clone();
        }
        let is_usable = |snapshot: &FileSnapshot| match snapshot.content {
            Content::Absent | Content::Special | Content::Value(_) => true,
            _ => snapshot.stat.is_some_and(|stat| self.is_unmodified_since_start(&stat)),
        };
        let file_snapshot = self.dir_handle.snapshot_input(kind, path, None).ok().filter(is_usable);
        let input = file_snapshot.map(|snapshot| {
            Arc::new(RecordedInput {
                kind,
                path: path.clone(),
                state: InputState::Snapshot(snapshot),
            })
        });
        lock(&self.recorded).entry(key).or_insert(input).clone()
    }

    fn is_unmodified_since_start(&self, stat: &FileStat) -> bool {
        !stat.may_have_changed_since(self.start_time)
    }
}
