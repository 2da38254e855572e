//! `test` targets: the test's program, if it has sources, and its command line.

use std::time::Duration;

use camino::Utf8PathBuf;
use gantry_config::manifest::targets::{Host, Test};
use gantry_diagnostics::diagnostic::Diagnostic;
use gantry_engine::graph::FileId;

use super::BuildUnit;
use super::command::{self, Program};
use super::context::{PlanResult, TargetContext};
use super::planner::TargetPlanner;
use super::scope::ScopeOptions;
use super::{ProductKind, TargetOutputs, glob, host};
use crate::flags::Machine;

#[derive(Clone, Debug)]
pub struct TestCase {
    pub name: String,
    /// Every path in `argv` is absolute.
    pub argv: Vec<String>,
    /// Whether the program was built for the host, and so needs the emulator in a cross build.
    pub is_for_host: bool,
    pub environment: Vec<(String, String)>,
    /// `None` selects an empty directory that is private to the test.
    pub working_dir: Option<Utf8PathBuf>,
    pub timeout: Option<Duration>,
    pub should_fail: bool,
    pub after_build: bool,
    pub serial: bool,
}

pub fn plan_target(
    planner: &mut TargetPlanner,
    table: &Host,
    test: &Test,
) -> PlanResult<TargetOutputs> {
    let options = ScopeOptions { absolute: true, ..planner.context.get_default_options() };
    let command = planner.evaluator.evaluate(options, |scope| test.command.resolve(scope))?;
    let args = planner.evaluator.evaluate(options, |scope| test.args.resolve_strings(scope))?;
    let environment = planner.evaluator.evaluate_variables(options, &test.environment)?;
    let base = planner.context.inputs.manifest.root.join(options.dir);
    let working_dir = test
        .working_dir
        .as_ref()
        .map(|dir| planner.evaluator.evaluate(options, |scope| dir.resolve(scope)));
    let working_dir = working_dir.transpose()?.map(|dir| glob::join_path(&base, &dir));
    let timeout = match &test.timeout {
        Some(seconds) if seconds.value <= 0 => {
            let error = Diagnostic::error("`timeout` must be a positive number of seconds");
            return Err(error.with_origin(&seconds.origin).into());
        }
        seconds => seconds.as_ref().map(|seconds| Duration::from_secs(seconds.unsigned_abs())),
    };

    let (mut outputs, program) = match command.first() {
        Some(argument) if table.build.sources.is_empty() => (
            TargetOutputs::default(),
            command::resolve_program(
                planner.context,
                &planner.evaluator.unit,
                planner.graph,
                argument,
            )?,
        ),
        Some(argument) => {
            let error = Diagnostic::error("a test has `sources` or a `command`, not both");
            let hint = "declare the program as an `executable`, and reference it in `command`";
            return Err(error.with_origin(&argument.origin).hint(hint).into());
        }
        None => {
            let outputs = host::plan_target(planner, table)?;
            let program = Program::File(outputs.products[0].file);
            (outputs, program)
        }
    };
    let (program, for_host) = match program {
        Program::File(file) => (
            planner.graph.get_absolute_path(file).into_string(),
            is_for_host(planner.context, &planner.evaluator.unit, &outputs, file),
        ),
        Program::System(path) => (path, false),
    };
    let arguments = command.into_iter().skip(1).map(|argument| argument.value).chain(args);
    outputs.test = Some(TestCase {
        name: planner.context.owner.name.clone(),
        argv: [program].into_iter().chain(arguments).collect(),
        is_for_host: for_host,
        environment,
        working_dir,
        timeout,
        should_fail: planner.context.is_enabled(&test.should_fail)?,
        after_build: test.after_build,
        serial: test.serial,
    });
    Ok(outputs)
}

fn is_for_host(
    context: &TargetContext,
    target_unit: &BuildUnit,
    test_outputs: &TargetOutputs,
    program: FileId,
) -> bool {
    let needed_units = target_unit.needs.iter().map(|id| &context.units[id.0]);
    let mut candidates = needed_units
        .map(|unit| (unit.machine, &unit.outputs))
        .chain([(context.machine, test_outputs)]);
    candidates.any(|(machine, outputs)| {
        let mut products = outputs.products.iter();
        machine == Machine::Host
            && products
                .any(|product| product.file == program && product.kind == ProductKind::Program)
    })
}
