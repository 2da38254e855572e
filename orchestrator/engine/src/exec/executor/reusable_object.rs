//! Copies the output of an equivalent step in place of running a command.

use std::fs;

use gantry_base::{Content, InputKind};
use gantry_diagnostics::diagnostic::{IoContext, Result};

use super::{Execution, StepExecutor};
use crate::exec::freshness::FreshnessChecker;
use crate::exec::outputs::StepOutputs;
use crate::graph::{Action, CommandSpec};

impl StepExecutor<'_> {
    /// Copies the reusable object if it is equivalent, and returns the inputs of its producer.
    pub(super) fn copy_reusable_object(&self, outputs: &StepOutputs) -> Result<Option<Execution>> {
        let FreshnessChecker { graph, file_states, .. } = self.checker;
        let Action::Run(CommandSpec { reusable_object: Some(object), .. }) = &outputs.step.action
        else {
            return Ok(None);
        };
        let Some(producer) = graph.get_producer(object.output) else { return Ok(None) };
        let is_fresh =
            self.checker.get_dirty_reason(producer, file_states.advance_clock())?.is_none();
        let Some(record) = self
            .checker
            .get_record(graph.get_step(producer))
            .filter(|record| is_fresh && record.side_outputs.is_empty())
        else {
            return Ok(None);
        };
        let build_log = file_states.lock_build_log();
        let versions = record.inputs.iter().flat_map(|&group| build_log.get_group_members(group));
        let versions = versions.map(|&version| build_log.get_version(version));
        let versions: Vec<_> = versions
            .map(|(path, content)| {
                (build_log.get_kind(path), build_log.get_path(path).clone(), content)
            })
            .collect();
        drop(build_log);

        let mut execution = Execution::default();
        let Execution { inputs, effects, .. } = &mut execution;
        let mut read_files = Vec::new();
        for (kind, path, content) in &versions {
            match kind {
                InputKind::Content => inputs.searched_paths.push((**path).into()),
                InputKind::FileType => inputs.metadata.push((*kind, (**path).into())),
                InputKind::Program | InputKind::Variable => {
                    effects.named_inputs.push((*kind, path.to_string()));
                    continue;
                }
                _ => return Ok(None),
            }
            if let Content::File { digest, .. } = content {
                read_files.push((&**path, *digest));
            }
        }
        if !object.equivalence.produces_same_output(graph.layout().root(), &read_files) {
            return Ok(None);
        }
        outputs.prepare_destinations()?;
        let destination = outputs.get_absolute_destination(outputs.step.outputs[0]);
        fs::copy(graph.get_absolute_path(object.output), &destination)
            .io_context("write", &destination)?;
        Ok(Some(execution))
    }
}
