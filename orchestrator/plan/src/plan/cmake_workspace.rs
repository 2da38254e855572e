//! Decides whether to reuse the CMake build tree, and completes the trace of a run that reuses it.
//!
//! After most changes CMake's incremental build differs from a clean build: its cache keeps stale
//! results, and its build tool only detects files that are newer than their objects. The tree is
//! therefore reused only in the common case, when nothing but sources and headers was edited.

use std::sync::{Arc, Mutex};
use std::{fs, io};

use camino::Utf8PathBuf;
use gantry_base::fs::remove_path;
use gantry_base::trace::{FileRead, FileTrace};
use gantry_base::{Content, Digest, DirHandle, Hasher, InputKind, Timestamp, lock};
use gantry_engine::graph::{DiscoveryResult, InputDiscovery, Invocation};
use gantry_probes::inputs::Scanner;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::discovery::read_depfile;

const STATE_FILE: &str = "inputs";

/// CMake writes this file after it has run the project's scripts, and before the build starts.
const END_OF_CONFIGURE: &str = "build/CMakeFiles/cmake.check_cache";

#[derive(Debug)]
pub struct CmakeWorkspace {
    /// An absolute path.
    directory: Utf8PathBuf,
    /// The worker reads this file in every run, but lists it only if the output depends on it.
    location_file: Utf8PathBuf,
    known_files: Vec<Utf8PathBuf>,
    scanner: Arc<Scanner>,
    /// The inputs of the runs whose work the current run reuses.
    reused_inputs: Mutex<Vec<SavedInput>>,
}

#[derive(Serialize, Deserialize)]
struct SavedState {
    command: Digest,
    end_time: Timestamp,
    inputs: Vec<SavedInput>,
}

#[derive(Debug, Serialize, Deserialize)]
struct SavedInput {
    read: FileRead,
    /// State that a stat omits: the entries of a directory, or the target of a symbolic link.
    snapshots: Vec<(InputKind, Content)>,
    is_read_by_configure: bool,
    is_compiled: bool,
}

impl CmakeWorkspace {
    pub fn new(
        directory: Utf8PathBuf,
        location_file: Utf8PathBuf,
        known_files: Vec<Utf8PathBuf>,
        scanner: Arc<Scanner>,
    ) -> CmakeWorkspace {
        CmakeWorkspace {
            directory,
            location_file,
            known_files,
            scanner,
            reused_inputs: Mutex::default(),
        }
    }

    /// The saved inputs, if the build tree is valid for `invocation`.
    fn load_valid_inputs(&self, invocation: &Invocation) -> Option<Vec<SavedInput>> {
        let bytes = fs::read(self.directory.join(STATE_FILE)).ok()?;
        let mut state: SavedState = postcard::from_bytes(&bytes).ok()?;
        let disk = DirHandle::open_directory(invocation.root).ok()?;
        for input in &mut state.inputs {
            let stat = disk.stat_path(input.read.path.as_str());
            let is_unchanged = match (input.read.stat, stat) {
                (Some(old), Some(new)) if old.is_file() && input.read.is_content_used => old == new,
                (old, new) => old.is_some() == new.is_some(),
            };
            let is_recompiled = input.is_compiled
                && !input.is_read_by_configure
                && stat.is_some_and(|stat| stat.is_file() && stat.modified() > state.end_time);
            if !is_unchanged && !is_recompiled
                || take_snapshots(&disk, &input.read) != input.snapshots
            {
                return None;
            }
            input.read.stat = stat;
        }
        (state.command == hash_command(invocation)).then_some(state.inputs)
    }
}

impl InputDiscovery for CmakeWorkspace {
    fn list_known_files(&self) -> &[Utf8PathBuf] {
        &self.known_files
    }

    fn prepare(&self, invocation: &Invocation) -> io::Result<()> {
        let inputs = self.load_valid_inputs(invocation);
        // The state file is always removed, so that a killed or untraced run leaves no valid state.
        let state_file = self.directory.join(STATE_FILE);
        remove_path(if inputs.is_some() { &state_file } else { &self.directory })?;
        *lock(&self.reused_inputs) = inputs.unwrap_or_default();
        Ok(())
    }

    fn complete_trace(&self, invocation: &Invocation, trace: &mut FileTrace) -> io::Result<()> {
        let disk = DirHandle::open_directory(invocation.root)?;
        let canonical_directory =
            self.directory.canonicalize_utf8().unwrap_or_else(|_| self.directory.clone());
        let location_stat = disk.stat_path(self.location_file.as_str());
        trace.reads.retain(|read| {
            let is_in_workspace = read.path.starts_with(&self.directory)
                || read.path.starts_with(&canonical_directory);
            !is_in_workspace && (read.stat.is_none() || read.stat != location_stat)
        });
        // A later run would read through such a link unobserved, as the workspace is not an input.
        let is_external_link = |path: &Utf8PathBuf| {
            path.is_symlink()
                && !path
                    .canonicalize_utf8()
                    .is_ok_and(|target| target.starts_with(&canonical_directory))
        };
        let mut workspace_files = trace
            .writes
            .iter()
            .map(|write| &write.path)
            .filter(|path| path.starts_with(&canonical_directory));
        let has_external_link = workspace_files.any(is_external_link);
        let marker = canonical_directory.join(END_OF_CONFIGURE);
        let end_of_configure =
            trace.writes.iter().find(|write| write.path == marker).map(|write| write.sequence);
        // The worker writes no depfile if configuring failed.
        let (Some(end_of_configure), Ok(compiled_paths)) =
            (end_of_configure, read_depfile(invocation))
        else {
            return Ok(());
        };
        let compiled_stats: FxHashSet<_> =
            compiled_paths.iter().map(|path| disk.stat_path(path)).collect();

        let mut inputs: indexmap::IndexMap<Utf8PathBuf, SavedInput> =
            std::mem::take(&mut *lock(&self.reused_inputs))
                .into_iter()
                .map(|input| (input.read.path.clone(), input))
                .collect();
        for mut read in std::mem::take(&mut trace.reads) {
            let mut is_read_by_configure =
                read.open_sequence.is_some_and(|sequence| sequence < end_of_configure);
            if let Some(previous_input) = inputs.get(&read.path) {
                is_read_by_configure |= previous_input.is_read_by_configure;
                read.is_content_used |= previous_input.read.is_content_used;
                read.open_sequence = read.open_sequence.or(previous_input.read.open_sequence);
            }
            let snapshots = take_snapshots(&disk, &read);
            let is_compiled = read.stat.is_some() && compiled_stats.contains(&read.stat);
            inputs.insert(
                read.path.clone(),
                SavedInput { read, snapshots, is_read_by_configure, is_compiled },
            );
        }
        trace.reads = inputs.values().map(|input| input.read.clone()).collect();
        if has_external_link {
            return Ok(());
        }
        let state = SavedState {
            command: hash_command(invocation),
            end_time: Timestamp::now_precise(),
            inputs: inputs.into_values().collect(),
        };
        fs::write(
            self.directory.join(STATE_FILE),
            postcard::to_stdvec(&state).map_err(io::Error::other)?,
        )
    }

    fn discover_inputs(
        &self,
        invocation: &Invocation,
        disk: &DirHandle,
        _: Option<&FileTrace>,
    ) -> io::Result<DiscoveryResult> {
        let paths = read_depfile(invocation)?;
        let mut inputs = self.scanner.find_time_inputs(disk, &[], &paths);
        inputs.read_files.extend(paths.into_iter().map(Into::into));
        Ok(inputs.into())
    }
}

/// The arguments contain a digest of the tools and the environment variables.
fn hash_command(invocation: &Invocation) -> Digest {
    Hasher::default()
        .add_fields(&invocation.argv)
        .add_field(invocation.root.as_str())
        .add_fields(invocation.date)
        .finish()
}

fn take_snapshots(disk: &DirHandle, read: &FileRead) -> Vec<(InputKind, Content)> {
    let is_directory = read.stat.is_some_and(|stat| stat.is_directory());
    let kinds = read.list_input_kinds().filter(|kind| is_directory || *kind != InputKind::Content);
    let take_snapshot =
        |kind| Some((kind, disk.snapshot_input(kind, read.path.as_str(), None).ok()?.content));
    kinds.filter_map(take_snapshot).collect()
}
