//! The build directory: its lock, and the removal of Gantry's outputs.

use std::fs::{self, File, TryLockError};
use std::io;

use camino::Utf8Path;
use gantry_base::fs::remove_path;
use gantry_diagnostics::diagnostic::{IoContext, Result};
use gantry_diagnostics::event::Events;
use rustc_hash::FxHashSet;

use super::build_log::BuildLog;
use super::file_state::FileStateCache;
use crate::graph::{Anchor, Graph, Layout};

/// Exclusive write access to a build directory.
#[derive(Debug)]
pub struct BuildDirectory {
    layout: Layout,
    lock: File,
}

impl BuildDirectory {
    /// Creates the directory if needed, and waits until no other Gantry process has locked it.
    pub fn lock(layout: Layout, events: &Events) -> Result<BuildDirectory> {
        let path = layout.get_state_directory().join("lock");
        let open_lock_file = || File::options().create(true).append(true).open(&path);
        loop {
            let lock = open_lock_file()
                .or_else(|_| {
                    fs::create_dir_all(layout.get_state_directory()).and_then(|()| open_lock_file())
                })
                .io_context("write in", layout.build_dir())?;
            match lock.try_lock() {
                Err(TryLockError::WouldBlock) => {
                    let directory = layout.format_path(Anchor::Build, "");
                    events.emit_status(
                        "Waiting",
                        format!("for another gantry to finish in {directory}"),
                    );
                    lock.lock()
                }
                other => other.map_err(io::Error::from),
            }
            .io_context("lock", &path)?;
            // `clean` may have deleted the file while this process waited on it.
            if rustix::fs::fstat(&lock).is_ok_and(|stat| stat.st_nlink > 0) {
                return Ok(BuildDirectory { layout, lock });
            }
        }
    }

    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// The directory stays locked while the returned handle is open in any process.
    pub(super) fn clone_lock_file(&self) -> io::Result<File> {
        self.lock.try_clone()
    }

    /// Deletes the outputs that no step of `graph` produces, which a clean build would not have.
    pub(super) fn remove_stale_outputs(
        &self,
        file_states: &FileStateCache,
        graph: &Graph,
    ) -> Result<()> {
        let mut build_log = file_states.lock_build_log();
        let is_owned = |path: &str| graph.find_file(path).is_some_and(|file| graph.is_owned(file));
        let mut side_outputs = FxHashSet::default();
        for (_, path, state) in build_log.iter_paths() {
            if let Some(record) = &state.record
                && !record.side_outputs.is_empty()
                && is_owned(path)
            {
                side_outputs.extend(
                    record.side_outputs.iter().map(|file| build_log.get_path(file.path).clone()),
                );
            }
        }
        let is_stale = |path: &str| !is_owned(path) && !side_outputs.contains(path);
        if self.remove_claimed_paths(&mut build_log, is_stale)? > 0 {
            // Empty directories were removed too, and symbolic links may now dangle.
            let paths: Vec<_> = build_log.iter_paths().map(|(path, ..)| path).collect();
            paths.into_iter().for_each(|path| build_log.invalidate_state(path));
        }
        Ok(())
    }

    /// Deletes the outputs whose step paths match `should_remove`, and returns their count.
    pub fn remove_outputs(&self, should_remove: impl Fn(&str) -> bool) -> Result<usize> {
        let state_dir = self.layout.get_state_directory();
        let mut build_log =
            BuildLog::load(self.layout.clone()).io_context("read in", &state_dir)?;
        let removed_count = self.remove_claimed_paths(&mut build_log, should_remove)?;
        // Cleaning must succeed on a full disk, and leftover claims are harmless.
        _ = build_log.save();
        Ok(removed_count)
    }

    fn remove_claimed_paths(
        &self,
        build_log: &mut BuildLog,
        should_remove: impl Fn(&str) -> bool,
    ) -> Result<usize> {
        let claimed_paths = build_log
            .iter_paths()
            .filter(|(_, path, state)| state.is_claimed && should_remove(path));
        let claimed_paths: Vec<_> = claimed_paths.map(|(path, ..)| path).collect();
        for &path in &claimed_paths {
            if let (Anchor::Build, relative_path) =
                self.layout.split_anchor(build_log.get_path(path))
            {
                self.remove_path(relative_path.into())?;
            }
            build_log.release_path(path);
        }
        Ok(claimed_paths.len())
    }

    /// Deletes the state directory, and the build directory if it is then empty.
    pub fn remove_state(self) -> Result<()> {
        remove_path(&self.layout.get_state_directory())
            .io_context("remove", self.layout.get_state_directory())?;
        let ancestors = self
            .layout
            .build_dir()
            .ancestors()
            .take_while(|ancestor| *ancestor != self.layout.root());
        let max_depth = if self.layout.build_prefix().starts_with('/') { 1 } else { usize::MAX };
        _ = ancestors.take(max_depth).try_for_each(fs::remove_dir);
        Ok(())
    }

    /// Deletes `path`, which is relative to the build directory, and any parents that are then
    /// empty.
    pub fn remove_path(&self, path: &Utf8Path) -> Result<()> {
        // `path` is untrusted: it was read from a file in the build directory.
        if path.as_str().split('/').any(|component| matches!(component, "" | "." | "..")) {
            return Ok(());
        }
        let build_dir = self.layout.build_dir();
        remove_path(&build_dir.join(path)).io_context("remove", build_dir.join(path))?;
        let parents = path.ancestors().skip(1).filter(|parent| *parent != "");
        _ = parents.map(|parent| build_dir.join(parent)).try_for_each(fs::remove_dir);
        Ok(())
    }
}
