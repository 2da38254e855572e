//! Stages, publishes and hashes the outputs of a step.

use std::fs::{self, File};
use std::io;
use std::time::SystemTime;

use camino::{Utf8Path, Utf8PathBuf};
use gantry_base::fs::remove_path;
use gantry_base::{Content, Digest};
use gantry_diagnostics::diagnostic::{Diagnostic, IoContext, Result};
use serde::{Deserialize, Serialize};

use super::build_log::{FileVersionId, PathId, SideOutputRecord};
use super::file_state::FileStateCache;
use crate::graph::{Action, Anchor, Arg, Args, FileId, Graph, Step};
use gantry_base::with_parent_directory;

/// Relative to the build directory, whose layout it mirrors so that staged outputs keep their
/// names.
pub const STAGING_DIRECTORY: &str = ".gantry/staging";

/// An output, or an entry within an output directory.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct OutputEntry {
    /// Relative to the build directory.
    pub path: String,
    pub kind: EntryKind,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum EntryKind {
    File { digest: Digest, executable: bool },
    Link(String),
    Directory,
}

/// The outputs in the form that the build log records.
#[derive(Default)]
pub struct RecordedOutputs {
    pub versions: Vec<FileVersionId>,
    pub links: Vec<(PathId, String)>,
    pub side_outputs: Vec<SideOutputRecord>,
}

pub struct StepOutputs<'a> {
    pub graph: &'a Graph,
    pub file_states: &'a FileStateCache,
    pub step: &'a Step,
}

impl StepOutputs<'_> {
    fn is_staged(&self, output: FileId) -> bool {
        fn refers_to_output(arg: &Arg, output: FileId) -> bool {
            match arg {
                Arg::Joined(parts) => parts.iter().any(|part| refers_to_output(part, output)),
                _ => *arg == Arg::Output(output),
            }
        }
        let Action::Run(run) = &self.step.action else { return true };
        let mut args = run.argv.iter().rev().flat_map(Args::as_slice);
        run.stdout == Some(output) || args.any(|arg| refers_to_output(arg, output))
    }

    /// Returns the step path to which the step writes `output`.
    pub fn get_destination(&self, output: FileId) -> String {
        let relative_path = self.graph.get_anchored_path(output).1;
        if self.is_staged(output) {
            self.graph
                .layout()
                .format_path(Anchor::Build, &format!("{STAGING_DIRECTORY}/{relative_path}"))
        } else {
            self.graph.get_path(output).to_string()
        }
    }

    pub fn get_absolute_destination(&self, output: FileId) -> Utf8PathBuf {
        self.graph.layout().root().join(self.get_destination(output))
    }

    /// Claims the outputs in the build log before they exist, so that a crash leaves none
    /// untracked.
    pub fn claim_outputs(&self) -> Result<()> {
        let mut build_log = self.file_states.lock_build_log();
        let list_output_paths =
            || self.step.outputs.iter().map(|&output| self.graph.get_path(output).as_str());
        let is_nonempty_directory = |path: &&str| {
            self.file_states.file_system.list_directory(path).is_ok_and(|names| !names.is_empty())
        };
        if let Some(path) = list_output_paths()
            .filter(|path| !build_log.is_claimed(path))
            .find(is_nonempty_directory)
        {
            let message = format!("the output `{path}` is a directory that Gantry did not create");
            return Err(Diagnostic::error(message)
                .hint("move or delete the directory")
                .into_failure());
        }
        if list_output_paths().filter(|path| build_log.claim_path(path)).count() > 0 {
            build_log.flush().io_context("write in", self.graph.layout().build_dir())?;
        }
        Ok(())
    }

    /// Removes any file or directory at the step's destinations.
    pub fn remove_destinations(&self) -> Result<()> {
        let mut paths =
            self.step.outputs.iter().map(|&output| self.get_absolute_destination(output));
        paths.try_for_each(|path| remove_path(&path).io_context("remove", &path))
    }

    pub fn prepare_destinations(&self) -> Result<()> {
        self.remove_destinations()?;
        // A command may be given the final directory, even if all of its outputs are staged.
        let list_paths =
            |&output| [self.get_absolute_destination(output), self.graph.get_absolute_path(output)];
        for path in self.step.outputs.iter().flat_map(list_paths) {
            let directory = path.parent().filter(|directory| !directory.is_dir());
            directory
                .map_or(Ok(()), fs::create_dir_all)
                .io_context("create the parent directory of", &path)?;
        }
        Ok(())
    }

    /// Moves the staged outputs to their final paths, and returns all output entries.
    pub fn publish_outputs(&self) -> Result<Vec<OutputEntry>> {
        let mut entries = Vec::new();
        for &output in &self.step.outputs {
            let (written_path, relative_path) =
                (self.get_absolute_destination(output), self.graph.get_anchored_path(output).1);
            if written_path.symlink_metadata().is_err() {
                let (description, path) =
                    (self.graph.describe_step(self.step), self.graph.get_path(output));
                let error = Diagnostic::error(format!("{description} did not create `{path}`"));
                return Err(error.with_origin(&self.step.owner.origin).into_failure());
            }
            collect_entries(&written_path, relative_path.to_owned(), &mut entries)
                .io_context("read", &written_path)?;
        }
        for &output in self.step.outputs.iter().filter(|&&output| self.is_staged(output)) {
            let destination_path = self.graph.get_absolute_path(output);
            move_to_destination(&self.get_absolute_destination(output), &destination_path)
                .io_context("write", &destination_path)?;
        }
        entries.sort_by(|left, right| left.path.cmp(&right.path));
        entries.dedup();
        Ok(entries)
    }

    /// Records the published `entries` in the build log.
    pub fn record_entries(&self, entries: &[OutputEntry]) -> Result<RecordedOutputs> {
        let mut recorded_outputs = RecordedOutputs::default();
        for OutputEntry { path, kind } in entries {
            let path = self.graph.layout().format_path(Anchor::Build, path);
            match *kind {
                EntryKind::File { digest, executable } => {
                    recorded_outputs.versions.push(
                        self.file_states
                            .record_written_file(&path, Content::File { digest, executable }),
                    );
                }
                EntryKind::Directory => recorded_outputs.versions.push(
                    self.file_states.get_file_state(&path, self.file_states.advance_clock())?.0,
                ),
                EntryKind::Link(ref target) => {
                    recorded_outputs.links.push((
                        self.file_states.lock_build_log().intern_path(&path),
                        target.clone(),
                    ));
                }
            }
        }
        Ok(recorded_outputs)
    }
}

/// Sets a high-resolution mtime that a later write in the same clock tick cannot produce, so that
/// the file's stat is immediately reliable.
pub fn set_precise_mtime(file: &File) -> io::Result<()> {
    file.set_modified(SystemTime::now())
}

pub fn move_to_destination(staged_path: &Utf8Path, destination_path: &Utf8Path) -> io::Result<()> {
    let rename_output =
        || with_parent_directory(destination_path, || fs::rename(staged_path, destination_path));
    // `rename` fails if only one of the paths is a directory, or the destination is a nonempty one.
    rename_output().or_else(|_| remove_path(destination_path).and_then(|()| rename_output()))
}

pub fn collect_entries(
    absolute_path: &Utf8Path,
    path: String,
    entries: &mut Vec<OutputEntry>,
) -> io::Result<()> {
    use std::os::unix::fs::PermissionsExt;
    let metadata = absolute_path.symlink_metadata()?;
    let kind = if metadata.is_symlink() {
        EntryKind::Link(absolute_path.read_link_utf8()?.into_string())
    } else if metadata.is_dir() {
        for entry in absolute_path.read_dir_utf8()? {
            let entry = entry?;
            collect_entries(entry.path(), format!("{path}/{}", entry.file_name()), entries)?;
        }
        EntryKind::Directory
    } else if metadata.is_file() {
        let file = File::open(absolute_path)?;
        set_precise_mtime(&file)?;
        let executable = metadata.permissions().mode() & 0o100 != 0;
        EntryKind::File { digest: Digest::from_reader(&file)?, executable }
    } else {
        return Err(io::Error::other(format!(
            "`{absolute_path}` is not a file, directory or symbolic link"
        )));
    };
    entries.push(OutputEntry { path, kind });
    Ok(())
}
