//! Runs a step's action and discovers its inputs.

use std::fs;

use gantry_base::trace::FileTrace;
use gantry_base::{Digest, DiscoveredInputs};
use gantry_diagnostics::diagnostic::{Diagnostic, Error, IoContext, Result};

use super::command::RunMode;
use super::traced::TracedEffects;
use super::{StepExecutor, StepReportBuilder, WORKING_DIRECTORY_PREFIX, lowercase_first_character};
use crate::exec::outputs::{STAGING_DIRECTORY, StepOutputs};
use crate::graph::{Action, Anchor, DiscoveryResult, Invocation, Rerun};

/// The inputs and effects of one run of a step.
#[derive(Default)]
pub struct Execution {
    pub inputs: DiscoveredInputs,
    pub effects: TracedEffects,
    /// The identity of the launcher that ran it.
    pub launcher: Option<Digest>,
}

impl StepExecutor<'_> {
    /// Runs the step, and reruns it if it needs the date or a trace. The date is passed only to a
    /// step that uses it, because only that step records it as an input.
    pub(super) fn run_step(
        &self,
        outputs: &StepOutputs,
        report: &mut StepReportBuilder,
    ) -> Result<Execution> {
        if let Some(execution) = self.copy_reusable_object(outputs)? {
            return Ok(execution);
        }
        let mut execution = Execution::default();
        let step = outputs.step;
        let mut mode = RunMode {
            date: None,
            needs_trace: step
                .discovery
                .as_ref()
                .is_some_and(|discovery| discovery.requires_trace()),
        };
        loop {
            let rerun = self.run_step_once(outputs, mode, report, &mut execution)?;
            let next_mode = RunMode {
                date: if execution.inputs.uses_date { self.checker.get_date() } else { mode.date },
                needs_trace: mode.needs_trace || rerun == Some(Rerun::WholeStep),
            };
            if next_mode == mode {
                return Ok(execution);
            }
            mode = next_mode;
        }
    }

    /// Returns the rerun under the tracer that is still required, if any.
    fn run_step_once(
        &self,
        outputs: &StepOutputs,
        mode: RunMode,
        report: &mut StepReportBuilder,
        execution: &mut Execution,
    ) -> Result<Option<Rerun>> {
        let StepOutputs { graph, step, .. } = outputs;
        let layout = graph.layout();
        outputs.prepare_destinations()?;
        let name = Digest::from_bytes(graph.get_anchored_path(step.outputs[0]).1);
        let depfile = layout.format_path(Anchor::Build, &format!("{STAGING_DIRECTORY}/.{name}.d"));
        if let Action::Run(run) = &step.action {
            report.argv =
                graph.render_argv(run, &|output| outputs.get_destination(output), &depfile);
        }
        let invocation = Invocation {
            root: layout.root(),
            argv: report.argv.clone(),
            inputs: step.inputs.iter().map(|&input| graph.get_path(input)).collect(),
            outputs: step
                .outputs
                .iter()
                .map(|&output| outputs.get_absolute_destination(output))
                .collect(),
            depfile: layout.root().join(depfile),
            date: mode.date,
        };
        let is_traced = mode.is_traced(step);
        execution.launcher = mode.select_launcher(step).map(|launcher| launcher.identity);
        let mut trace =
            self.run_action(outputs, &invocation, mode, report, &mut execution.effects)?;

        let discovered_inputs = step.discovery.as_ref().map(|discovery| {
            discovery.discover_inputs(&invocation, &self.project_root, trace.as_ref())
        });
        let discovered_inputs = discovered_inputs
            .transpose()
            .io_context("discover the inputs of", graph.get_path(step.subject))?;
        let DiscoveryResult { mut inputs, mut rerun } = discovered_inputs.unwrap_or_default();
        if is_traced {
            inputs.is_incomplete |= trace.is_none();
            // A user-defined launcher was traced together with the command.
            rerun = None;
        } else if rerun.is_some() && !self.process_runner.can_trace() {
            inputs.is_incomplete = true;
            // The launcher may have missed the same inputs.
            rerun =
                rerun.filter(|rerun| *rerun == Rerun::WholeStep && execution.launcher.is_some());
        } else if let Some(Rerun::Command(argv)) = &rerun {
            trace = self.trace_command(outputs, argv, mode)?;
            rerun = if trace.is_none() { Some(Rerun::WholeStep) } else { None };
        }
        _ = fs::remove_file(&invocation.depfile);
        if let Some(trace) = trace {
            self.add_traced_inputs(
                outputs,
                &invocation,
                trace,
                &mut inputs,
                &mut execution.effects,
            );
        }
        execution.inputs = inputs;
        Ok(rerun)
    }

    /// Stores the console output in `report`, and returns the trace, if any.
    fn run_action(
        &self,
        outputs: &StepOutputs,
        invocation: &Invocation,
        mode: RunMode,
        report: &mut StepReportBuilder,
        effects: &mut TracedEffects,
    ) -> Result<Option<FileTrace>> {
        let StepOutputs { graph, step, .. } = outputs;
        let create_error = |detail: &str| -> Error {
            let message =
                format!("{} failed{detail}", lowercase_first_character(graph.describe_step(step)));
            Diagnostic::error(message).into_failure()
        };
        let first_output = &invocation.outputs[0];
        let mut trace = None;
        let result = match &step.action {
            Action::Write(bytes) => {
                fs::write(first_output, bytes).io_context("write", first_output)?;
                Ok(String::new())
            }
            Action::Symlink(target) => {
                std::os::unix::fs::symlink(target, first_output)
                    .io_context("write", first_output)?;
                Ok(String::new())
            }
            Action::Call(function) => function.call(invocation),
            Action::Run(run) => {
                if let Some(discovery) = &step.discovery {
                    discovery
                        .prepare(invocation)
                        .io_context("prepare", graph.get_path(step.subject))?;
                }
                let output = self.run_command(outputs, run, invocation, mode, report.slot_count)?;
                let mut console_output = String::from_utf8_lossy(&output.stdout).into_owned();
                console_output.push_str(&String::from_utf8_lossy(&output.stderr));
                if output.is_truncated {
                    console_output.push_str("\n[output truncated]\n");
                }
                // An editor would resolve this prefix to its own working directory.
                let console_output = console_output.replace(WORKING_DIRECTORY_PREFIX, "");
                // Report a command that the user can rerun after the staging directory is removed.
                report.argv = mode.add_launcher(step, &graph.get_argv(step));
                let is_success = output.is_success();
                trace = output.trace;
                if let Some(trace) = &mut trace {
                    self.collect_traced_writes(outputs, trace, effects)?;
                    if let Some(discovery) = &step.discovery {
                        discovery
                            .complete_trace(invocation, trace)
                            .io_context("record the inputs of", graph.get_path(step.subject))?;
                    }
                }
                if !is_success {
                    report.output = console_output;
                    return Err(create_error(&format!(" ({})", output.termination)));
                }
                match &run.output_validator {
                    Some(validator) => validator.validate_output(invocation, console_output),
                    None => Ok(console_output),
                }
            }
        };
        let has_failed = result.is_err();
        report.output = result.unwrap_or_else(|message| message);
        if has_failed { Err(create_error("")) } else { Ok(trace) }
    }
}
