//! The build log: known file versions, and the inputs and outputs of each step's last run.

mod journal;
mod migration;
#[cfg(test)]
mod tests;

use std::io;
use std::sync::Arc;

use gantry_base::InputKind;
use gantry_base::{Content, Digest, FileSnapshot, FileStat};
use indexmap::map::Entry as MapEntry;
use indexmap::{Equivalent, IndexMap, IndexSet};
use rustc_hash::{FxBuildHasher, FxHashSet};
use serde::{Deserialize, Serialize};

use self::journal::Journal;
use self::migration::{LEGACY_FILE_NAME, decode_claims};
use super::key::Fingerprint;
use crate::graph::{Anchor, Layout};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct PathId(u32);

/// Identifies a path together with its content digest or its absence.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct FileVersionId(u32);

/// Identifies a list of versions that many steps share, such as a system header and its includes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct GroupId(u32);

/// Orders the events of one build. The stat prefetch is at time 0.
pub type LogicalTime = u32;

/// The last successful run of a step, keyed by its first output.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct StepRecord {
    pub fingerprint: Fingerprint,
    /// The identity of the launcher that produced the outputs.
    pub launcher: Option<Digest>,
    pub inputs: Box<[GroupId]>,
    pub outputs: Box<[FileVersionId]>,
    pub links: Box<[(PathId, String)]>,
    pub side_outputs: Box<[SideOutputRecord]>,
    /// If false, the step may have inputs that are not recorded.
    pub is_complete: bool,
    pub duration_milliseconds: u32,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct SideOutputRecord {
    pub path: PathId,
    /// No other step is known to write it.
    pub is_exclusive: bool,
}

/// An input's kind and name. The name of a file is its step path.
#[derive(PartialEq, Eq, Hash)]
struct InputKey<Name>(InputKind, Name);

/// For lookups by a borrowed name.
#[derive(Hash)]
struct InputQuery<'a>(InputKey<&'a str>);

impl Equivalent<InputKey<Arc<str>>> for InputQuery<'_> {
    fn equivalent(&self, key: &InputKey<Arc<str>>) -> bool {
        self.0.0 == key.0 && *self.0.1 == *key.1
    }
}

impl InputQuery<'_> {
    fn for_content(path: &str) -> InputQuery<'_> {
        InputQuery(InputKey(InputKind::Content, path))
    }
}

#[derive(Default)]
pub struct PathState {
    pub version: Option<FileVersionId>,
    /// `version` is current while the file has this stat. For an absent path, it is the stat of the
    /// parent directory.
    pub stat: Option<FileStat>,
    /// The start time of this build's last read of the path.
    pub last_read_time: Option<LogicalTime>,
    /// No modification has been detected since this time.
    pub unchanged_since: LogicalTime,
    pub record: Option<Arc<StepRecord>>,
    /// Gantry created the path or was about to, and may therefore delete it.
    pub is_claimed: bool,
}

#[derive(Serialize, Deserialize)]
enum Entry<'a> {
    Path(InputKind, Anchor, &'a str),
    Version(PathId, Content),
    Stat(PathId, Option<FileStat>),
    Group(Box<[FileVersionId]>),
    Step(PathId, Box<StepRecord>),
    Claim(PathId),
    Release(PathId),
}

pub enum Validation {
    Valid,
    Outdated(FileVersionId),
    /// These paths must be read before validation can finish.
    Unchecked(Vec<PathId>),
}

#[derive(PartialEq, Eq)]
enum Change {
    Unchanged,
    Modified,
}

/// A new stat counts as a modification even with equal content, which may have been restored.
fn classify_change(old: Option<FileSnapshot>, new: FileSnapshot) -> Change {
    match old {
        None if new.content == Content::Absent => Change::Unchanged,
        None => Change::Modified,
        Some(old) if old.content != new.content => Change::Modified,
        // The stat of an absent path is that of its directory.
        Some(_) if new.content == Content::Absent => Change::Unchanged,
        Some(old) if old.stat.is_some() && old.stat != new.stat => Change::Modified,
        Some(_) => Change::Unchanged,
    }
}

pub struct BuildLog {
    layout: Layout,
    paths: IndexMap<InputKey<Arc<str>>, PathState, FxBuildHasher>,
    versions: Vec<(PathId, Content)>,
    /// Maps each group to the `not_before` of its last successful validation.
    groups: IndexMap<Box<[FileVersionId]>, Option<LogicalTime>, FxBuildHasher>,
    journal: Journal,
    /// The approximate number of obsolete journal entries.
    superseded_count: usize,
    has_legacy_file: bool,
}

impl BuildLog {
    /// Loads the valid prefix of the log. From the log of another version, only claims are loaded.
    pub fn load(layout: Layout) -> io::Result<BuildLog> {
        let mut build_log = BuildLog::new(layout);
        let bytes = build_log.journal.read()?;
        build_log.paths.reserve(bytes.len() / 128);
        for entry in build_log.journal.decode_entries(&bytes) {
            match entry.filter(|entry| build_log.can_apply(entry)) {
                Some(entry) => build_log.apply_entry(entry),
                // IDs are indices, so a lost or duplicated frame invalidates all of them.
                None => return Ok(BuildLog::new(build_log.layout)),
            }
        }
        if !build_log.journal.is_current() {
            build_log.migrate_claims(bytes)?;
        }
        Ok(build_log)
    }

    /// `bytes` is the content of the log's file, which is empty if only the legacy file exists.
    fn migrate_claims(&mut self, mut bytes: Vec<u8>) -> io::Result<()> {
        if bytes.is_empty() {
            bytes =
                Journal::new(self.layout.get_state_directory().join(LEGACY_FILE_NAME)).read()?;
            self.has_legacy_file = !bytes.is_empty();
        }
        for path in decode_claims(&bytes).unwrap_or_default() {
            self.claim_path(&self.layout.format_path(Anchor::Build, path));
        }
        Ok(())
    }

    fn can_apply(&self, entry: &Entry) -> bool {
        let is_valid_path = |path: &PathId| (path.0 as usize) < self.paths.len();
        let are_valid_versions = |versions: &[FileVersionId]| {
            versions.iter().all(|version| (version.0 as usize) < self.versions.len())
        };
        match entry {
            Entry::Path(..) => true,
            Entry::Version(path, _) | Entry::Stat(path, _) => is_valid_path(path),
            Entry::Claim(path) | Entry::Release(path) => is_valid_path(path),
            Entry::Group(versions) => are_valid_versions(versions),
            Entry::Step(path, record) => {
                is_valid_path(path)
                    && record.inputs.iter().all(|group| (group.0 as usize) < self.groups.len())
                    && are_valid_versions(&record.outputs)
                    && record.links.iter().all(|(path, _)| is_valid_path(path))
                    && record
                        .side_outputs
                        .iter()
                        .all(|side_output| is_valid_path(&side_output.path))
            }
        }
    }

    fn new(layout: Layout) -> BuildLog {
        let journal = Journal::new(layout.get_state_directory().join("build-log"));

        BuildLog {
            layout,
            paths: IndexMap::default(),
            versions: Vec::new(),
            groups: IndexMap::default(),
            journal,
            superseded_count: 0,
            has_legacy_file: false,
        }
    }

    fn append_entry(&mut self, entry: Entry) {
        self.journal.push(&entry);
        self.apply_entry(entry);
    }

    fn apply_entry(&mut self, entry: Entry) {
        match entry {
            Entry::Path(kind, anchor, relative_path) => {
                let step_path: Arc<str> = match anchor {
                    Anchor::Build => self.layout.format_path(anchor, relative_path).into(),
                    _ => relative_path.into(),
                };
                // After the build directory moves, two entries can have the same step path.
                let index = self.paths.len();
                match self.paths.entry(InputKey(kind, step_path)) {
                    MapEntry::Vacant(slot) => _ = slot.insert(PathState::default()),
                    MapEntry::Occupied(_) => {
                        self.paths.insert(
                            InputKey(kind, format!("\0{index}").into()),
                            PathState::default(),
                        );
                    }
                }
            }
            Entry::Version(path, content) => {
                let version = FileVersionId(self.versions.len() as u32);
                self.versions.push((path, content));
                let state = &mut self.paths[path.0 as usize];
                self.superseded_count += usize::from(state.version.replace(version).is_some());
                state.stat = None;
            }
            Entry::Stat(path, stat) => {
                let old = std::mem::replace(&mut self.get_state_mut(path).stat, stat);
                self.superseded_count += usize::from(old.is_some());
            }
            Entry::Group(versions) => _ = self.groups.insert(versions, None),
            Entry::Step(path, record) => {
                let old = self.get_state_mut(path).record.replace(record.into());
                self.superseded_count += 4 * usize::from(old.is_some());
            }
            Entry::Claim(path) => self.get_state_mut(path).is_claimed = true,
            Entry::Release(path) => {
                let state = self.get_state_mut(path);
                (state.is_claimed, state.record) = (false, None);
                self.superseded_count += 8;
            }
        }
    }

    /// Returns the ID of the content input at `step_path`.
    pub fn intern_path(&mut self, step_path: &str) -> PathId {
        self.intern_input(InputKind::Content, step_path)
    }

    pub fn intern_input(&mut self, kind: InputKind, name: &str) -> PathId {
        if let Some(index) = self.paths.get_index_of(&InputQuery(InputKey(kind, name))) {
            return PathId(index as u32);
        }
        let (anchor, relative_path) = self.layout.split_input_anchor(kind, name);
        self.journal.push(&Entry::Path(kind, anchor, relative_path));
        PathId(self.paths.insert_full(InputKey(kind, name.into()), PathState::default()).0 as u32)
    }

    fn get_key(&self, path: PathId) -> &InputKey<Arc<str>> {
        self.paths.get_index(path.0 as usize).expect("the ID belongs to this build log").0
    }

    pub fn get_path(&self, path: PathId) -> &Arc<str> {
        &self.get_key(path).1
    }

    pub fn get_kind(&self, path: PathId) -> InputKind {
        self.get_key(path).0
    }

    pub fn iter_paths(&self) -> impl Iterator<Item = (PathId, &str, &PathState)> {
        let indexed_paths = self.paths.iter().enumerate();
        indexed_paths.map(|(index, (key, state))| (PathId(index as u32), &*key.1, state))
    }

    pub fn get_state(&self, path: PathId) -> &PathState {
        &self.paths[path.0 as usize]
    }

    fn get_state_mut(&mut self, path: PathId) -> &mut PathState {
        &mut self.paths[path.0 as usize]
    }

    pub fn get_version(&self, version: FileVersionId) -> (PathId, Content) {
        self.versions[version.0 as usize]
    }

    pub fn get_snapshot(&self, path: PathId) -> Option<FileSnapshot> {
        let state = self.get_state(path);
        Some(FileSnapshot { content: self.get_version(state.version?).1, stat: state.stat })
    }

    /// Records that the stat prefetch found `path` unchanged.
    pub fn mark_unchanged(&mut self, path: PathId) {
        self.get_state_mut(path).last_read_time = Some(0);
    }

    /// Forces the next query for `path` to read the file system.
    pub fn invalidate_state(&mut self, path: PathId) {
        self.get_state_mut(path).last_read_time = None;
    }

    /// Records a `snapshot` that was read between `start_time` and `end_time`.
    pub fn record_snapshot(
        &mut self,
        path: PathId,
        snapshot: FileSnapshot,
        start_time: LogicalTime,
        end_time: LogicalTime,
    ) -> FileVersionId {
        let old = self.get_snapshot(path);
        let is_absent = snapshot.content == Content::Absent;
        let change = classify_change(old, snapshot);
        if old.is_none_or(|old| old.content != snapshot.content) {
            self.append_entry(Entry::Version(path, snapshot.content));
        }
        if self.get_state(path).stat != snapshot.stat && (snapshot.stat.is_some() || !is_absent) {
            self.append_entry(Entry::Stat(path, snapshot.stat));
        }
        let state = self.get_state_mut(path);
        state.last_read_time = Some(start_time);
        if change == Change::Modified {
            state.unchanged_since = end_time;
        }
        state.version.expect("a version was recorded above")
    }

    /// Splits `versions` by content-defined chunking, so that similar lists share most of their
    /// groups.
    pub fn intern_groups(&mut self, mut versions: Vec<FileVersionId>) -> Vec<GroupId> {
        versions.sort_unstable();
        versions.dedup();
        let continues_group = |version: &FileVersionId, _: &FileVersionId| {
            version.0.wrapping_mul(0x9e37_79b9) >> 27 != 0
        };
        let intern_group = |chunk: &[FileVersionId]| {
            GroupId(self.groups.get_index_of(chunk).unwrap_or_else(|| {
                self.append_entry(Entry::Group(chunk.into()));
                self.groups.len() - 1
            }) as u32)
        };
        versions.chunk_by(continues_group).map(intern_group).collect()
    }

    /// Groups system files separately from project files, because far more steps share them.
    pub fn intern_partitioned_groups(&mut self, versions: Vec<FileVersionId>) -> Vec<GroupId> {
        let is_system_file =
            |version: &FileVersionId| self.get_path(self.get_version(*version).0).starts_with('/');
        let (system, project) = versions.into_iter().partition(is_system_file);
        [self.intern_groups(system), self.intern_groups(project)].concat()
    }

    pub fn get_group_members(&self, group: GroupId) -> &[FileVersionId] {
        self.groups.get_index(group.0 as usize).expect("the ID belongs to this build log").0
    }

    /// Compares `versions` with the reads that started at `not_before` or later.
    pub fn validate_versions(
        &self,
        versions: &[FileVersionId],
        not_before: LogicalTime,
    ) -> Validation {
        let mut unchecked_ids = Vec::new();
        for &version in versions {
            let (path, content) = self.get_version(version);
            let state = self.get_state(path);
            match state.version.filter(|_| state.last_read_time >= Some(not_before)) {
                None => unchecked_ids.push(path),
                Some(current) if current == version || self.get_version(current).1 == content => {}
                Some(_) => return Validation::Outdated(version),
            }
        }
        if unchecked_ids.is_empty() {
            Validation::Valid
        } else {
            Validation::Unchecked(unchecked_ids)
        }
    }

    pub fn validate_groups(&mut self, groups: &[GroupId], not_before: LogicalTime) -> Validation {
        let mut unchecked_ids = Vec::new();
        for &group in groups {
            if self.groups[group.0 as usize] < Some(not_before) {
                match self.validate_versions(self.get_group_members(group), not_before) {
                    Validation::Valid => self.groups[group.0 as usize] = Some(not_before),
                    Validation::Unchecked(paths) => unchecked_ids.extend(paths),
                    outdated => return outdated,
                }
            }
        }
        if unchecked_ids.is_empty() {
            Validation::Valid
        } else {
            Validation::Unchecked(unchecked_ids)
        }
    }

    pub fn get_record(&self, first_output: &str) -> Option<&Arc<StepRecord>> {
        self.paths.get(&InputQuery::for_content(first_output))?.record.as_ref()
    }

    pub fn set_record(&mut self, first_output: &str, record: StepRecord) {
        let path = self.intern_path(first_output);
        self.append_entry(Entry::Step(path, Box::new(record)));
    }

    /// Removes the record of the step with `first_output`. The path stays claimed.
    pub fn remove_record(&mut self, first_output: &str) {
        let path = self.intern_path(first_output);
        self.release_path(path);
        self.claim_path(first_output);
    }

    /// Returns whether the claim is new.
    pub fn claim_path(&mut self, step_path: &str) -> bool {
        let path = self.intern_path(step_path);
        let is_new = !self.get_state(path).is_claimed;
        if is_new {
            self.append_entry(Entry::Claim(path));
        }
        is_new
    }

    pub fn is_claimed(&self, step_path: &str) -> bool {
        self.paths.get(&InputQuery::for_content(step_path)).is_some_and(|state| state.is_claimed)
    }

    pub fn release_path(&mut self, path: PathId) {
        self.append_entry(Entry::Release(path));
    }

    /// Returns the input paths outside the build directory in the records of `outputs`.
    pub fn list_source_paths<'a>(&self, outputs: impl Iterator<Item = &'a str>) -> Vec<String> {
        let records = outputs.filter_map(|output| self.get_record(output));
        let groups: FxHashSet<u32> =
            records.flat_map(|record| &record.inputs).map(|group| group.0).collect();
        let versions = groups.into_iter().flat_map(|group| self.get_group_members(GroupId(group)));
        let versions = versions
            .filter(|&&version| self.get_kind(self.get_version(version).0) == InputKind::Content);
        let mut paths: IndexSet<&str> =
            versions.map(|&version| &**self.get_path(self.get_version(version).0)).collect();
        paths.retain(|path| {
            !path.starts_with('\0') && self.layout.split_anchor(path).0 != Anchor::Build
        });
        paths.sort_unstable();
        paths.into_iter().map(str::to_owned).collect()
    }

    /// Writes the pending entries. The caller must own the build directory's lock.
    pub fn flush(&mut self) -> io::Result<()> {
        self.journal.flush()?;
        if std::mem::take(&mut self.has_legacy_file) {
            _ = std::fs::remove_file(self.layout.get_state_directory().join(LEGACY_FILE_NAME));
        }
        Ok(())
    }

    /// Flushes the log, or compacts it if many entries are obsolete. Invalidates all IDs.
    pub fn save(&mut self) -> io::Result<()> {
        if self.superseded_count > self.paths.len() / 4 + 64 {
            *self = BuildLog { has_legacy_file: self.has_legacy_file, ..self.to_compacted() };
        }
        self.flush()
    }

    fn to_compacted(&self) -> BuildLog {
        let mut new = BuildLog::new(self.layout.clone());
        let mut versions = vec![None; self.versions.len()];
        let mut copy_version = |new: &mut BuildLog, version: FileVersionId| {
            *versions[version.0 as usize].get_or_insert_with(|| {
                let (old_path, content) = self.get_version(version);
                let path = new.intern_input(self.get_kind(old_path), self.get_path(old_path));
                let current =
                    self.get_snapshot(old_path).filter(|snapshot| snapshot.content == content);
                new.record_snapshot(
                    path,
                    current.unwrap_or(FileSnapshot { content, stat: None }),
                    0,
                    0,
                )
            })
        };
        for (_, path, state) in self.iter_paths().filter(|(_, _, state)| state.is_claimed) {
            new.claim_path(path);
            let Some(record) = &state.record else { continue };
            let members = record.inputs.iter().flat_map(|&group| self.get_group_members(group));
            let inputs: Vec<FileVersionId> =
                members.map(|&version| copy_version(&mut new, version)).collect();
            let inputs = new.intern_partitioned_groups(inputs).into();
            let outputs =
                record.outputs.iter().map(|&version| copy_version(&mut new, version)).collect();
            let copy_link = |(path, target): &(PathId, String)| {
                (new.intern_path(self.get_path(*path)), target.clone())
            };
            let links = record.links.iter().map(copy_link).collect();
            let side_outputs = (record.side_outputs.iter())
                .map(|old| SideOutputRecord {
                    path: new.intern_path(self.get_path(old.path)),
                    ..*old
                })
                .collect();
            new.set_record(path, StepRecord { inputs, outputs, links, side_outputs, ..**record });
        }
        new.paths.values_mut().for_each(|state| state.last_read_time = None);
        new
    }
}
