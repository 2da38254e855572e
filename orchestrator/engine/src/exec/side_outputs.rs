//! Side outputs: the undeclared files that a step writes in the build directory, such as a link
//! map. They are recorded, cached and deleted with the step's declared outputs.

use camino::Utf8Path;
use gantry_base::InputKind;
use gantry_base::fs::{STATE_DIR, remove_path};
use gantry_diagnostics::diagnostic::{IoContext, Result};

use super::build_log::{SideOutputRecord, StepRecord};
use super::outputs::{
    OutputEntry, RecordedOutputs, STAGING_DIRECTORY, StepOutputs, collect_entries,
};
use crate::graph::Anchor;

pub struct SideOutput {
    /// Relative to the build directory.
    pub path: String,
    /// No other step is known to write it.
    pub is_exclusive: bool,
}

impl StepOutputs<'_> {
    /// Whether the step path `path` is within one of this step's outputs, staged or not, a
    /// workspace or a temporary file of the engine.
    pub fn is_private(&self, path: &str) -> bool {
        let (Anchor::Build, relative_path) = self.graph.layout().split_anchor(path) else {
            return false;
        };
        let staged_path =
            relative_path.strip_prefix(STAGING_DIRECTORY).map(|rest| rest.trim_start_matches('/'));
        let path = Utf8Path::new(staged_path.unwrap_or(relative_path));
        let mut owned_paths = self.step.outputs.iter().chain(self.graph.workspaces());
        staged_path.is_some_and(|path| path.starts_with('.'))
            || owned_paths.any(|&file| path.starts_with(self.graph.get_anchored_path(file).1))
    }

    /// Whether the step path `directory` is the parent of one of this step's outputs.
    pub fn is_parent(&self, directory: &str) -> bool {
        self.step
            .outputs
            .iter()
            .any(|&output| self.graph.get_path(output).parent() == Some(directory.into()))
    }

    /// Whether Gantry may own `path`, which is relative to the build directory. It must be neither
    /// another step's output nor a user's file. `was_created` is set if the step created it.
    pub fn can_own_side_output(&self, path: &str, was_created: bool) -> bool {
        let layout = self.graph.layout();
        let step_path = layout.format_path(Anchor::Build, path);
        layout.build_dir() != layout.root()
            && !path.split('/').any(|component| matches!(component, "" | "." | ".." | STATE_DIR))
            && self.graph.find_producer_of_path(&step_path).is_none()
            && (was_created
                || self.file_states.lock_build_log().is_claimed(&step_path)
                || self.file_states.file_system.get_entry_stat(&step_path).is_none())
    }

    pub fn claim_side_output(&self, path: &str) -> SideOutput {
        let step_path = self.graph.layout().format_path(Anchor::Build, path);
        let mut build_log = self.file_states.lock_build_log();
        let is_new = build_log.claim_path(&step_path);
        let id = build_log.intern_path(&step_path);
        let previous_record =
            build_log.get_record(self.graph.get_path(self.step.outputs[0]).as_str());
        let mut recorded_side_outputs =
            previous_record.into_iter().flat_map(|record| &record.side_outputs);
        let was_exclusive = recorded_side_outputs
            .any(|side_output| side_output.path == id && side_output.is_exclusive);
        SideOutput { path: path.to_owned(), is_exclusive: is_new || was_exclusive }
    }

    /// Removes the side outputs of the step's previous run, which a clean build would not start with.
    pub fn remove_side_outputs(&self, previous_record: &StepRecord) -> Result<()> {
        for side_output in
            previous_record.side_outputs.iter().filter(|side_output| side_output.is_exclusive)
        {
            let step_path = self.file_states.lock_build_log().get_path(side_output.path).clone();
            // The path may be a declared output in the current graph.
            if let (Anchor::Build, path) = self.graph.layout().split_anchor(&step_path)
                && self.can_own_side_output(path, false)
            {
                let path = self.graph.layout().build_dir().join(path);
                remove_path(&path).io_context("remove", &path)?;
            }
        }
        Ok(())
    }

    /// Hashes `side_outputs`, omitting those that no longer exist.
    pub fn list_side_outputs(&self, side_outputs: &[SideOutput]) -> Vec<OutputEntry> {
        let mut entries = Vec::new();
        for SideOutput { path, .. } in side_outputs {
            _ = collect_entries(
                &self.graph.layout().build_dir().join(path),
                path.clone(),
                &mut entries,
            );
        }
        entries
    }

    /// Adds `side_outputs` to `recorded_outputs`. For a file that several steps write, only its
    /// existence is recorded.
    pub fn record_side_outputs(
        &self,
        side_outputs: &[SideOutput],
        recorded_outputs: &mut RecordedOutputs,
    ) -> Result<()> {
        for &SideOutput { ref path, is_exclusive } in side_outputs {
            let step_path = self.graph.layout().format_path(Anchor::Build, path);
            let kind = if is_exclusive { InputKind::Content } else { InputKind::FileType };
            recorded_outputs.versions.push(
                self.file_states
                    .get_input_state(kind, &step_path, self.file_states.advance_clock())?
                    .0,
            );
            let path = self.file_states.lock_build_log().intern_path(&step_path);
            recorded_outputs.side_outputs.push(SideOutputRecord { path, is_exclusive });
        }
        Ok(())
    }
}
