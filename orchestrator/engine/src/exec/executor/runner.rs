//! The part of executing a step that starts processes and writes outputs, as a trait that tests can
//! fake.

use gantry_diagnostics::diagnostic::Result;

use super::{Execution, StepExecutor, StepReportBuilder};
use crate::exec::outputs::{OutputEntry, StepOutputs};

pub trait StepRunner: Sync {
    /// Runs the step of `outputs`, and returns its discovered inputs and effects.
    fn run_step(
        &self,
        executor: &StepExecutor,
        outputs: &StepOutputs,
        report: &mut StepReportBuilder,
    ) -> Result<Execution>;

    /// Moves the outputs of a successful run to their final paths, and returns their entries.
    fn publish_outputs(&self, outputs: &StepOutputs) -> Result<Vec<OutputEntry>>;
}

/// Runs steps on this machine.
pub struct LocalRunner;

impl StepRunner for LocalRunner {
    fn run_step(
        &self,
        executor: &StepExecutor,
        outputs: &StepOutputs,
        report: &mut StepReportBuilder,
    ) -> Result<Execution> {
        executor.run_step(outputs, report)
    }

    fn publish_outputs(&self, outputs: &StepOutputs) -> Result<Vec<OutputEntry>> {
        outputs.publish_outputs()
    }
}
