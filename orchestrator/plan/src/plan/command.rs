//! `command` targets: one program with declared inputs and outputs.

use std::sync::Arc;

use camino::Utf8PathBuf;
use gantry_base::Digest;
use gantry_config::manifest::Value;
use gantry_config::manifest::targets::{Command, Kind};
use gantry_diagnostics::diagnostic::Diagnostic;
use gantry_diagnostics::origin::Located;
use gantry_engine::graph::{
    Action, Arg, Caching, CommandSpec, FileId, Graph, Step, StepKind, ToolEnvironment,
};
use indexmap::IndexSet;

use super::BuildUnit;
use super::context::{PlanResult, TargetContext, check_output_name};
use super::discovery::{Traced, UserCommand};
use super::planner::TargetPlanner;
use super::scope::{ScopeOptions, to_text_or_list};
use super::unit::list_transitive_products;
use super::{BuildUnitId, Product, ProductKind, TargetOutputs, UsageRequirements};

/// The placeholder for `${depfile}` until it becomes a typed argument. A manifest cannot contain
/// NUL.
const DEPFILE_PLACEHOLDER: &str = "\0";

pub fn plan_target(planner: &mut TargetPlanner, table: &Command) -> PlanResult<TargetOutputs> {
    let run_in = planner.evaluator.evaluate_text(&table.run_in)?;
    let dir = match &run_in {
        None => Utf8PathBuf::from(format!("gen/{}", planner.context.owner.name)),
        Some(dir) if dir.value == "." => Utf8PathBuf::new(),
        Some(dir) => check_output_name(dir, &dir.origin).map(|()| dir.value.clone().into())?,
    };
    let mut names = planner.evaluator.evaluate_list(&table.outputs)?;
    let stdout = planner.evaluator.evaluate_text(&table.stdout)?;
    names.extend(
        stdout.clone().filter(|stdout| names.iter().all(|name| name.value != stdout.value)),
    );
    let mut intern_output = |name: &Located<String>| -> PlanResult<FileId> {
        check_output_name(name, &name.origin)?;
        Ok(planner.graph.intern_build_path(dir.join(&name.value)))
    };
    let outputs = names.iter().map(&mut intern_output).collect::<PlanResult<Vec<_>>>()?;
    let stdout = stdout.as_ref().map(intern_output).transpose()?;
    if outputs.is_empty() {
        let error = Diagnostic::error(format!("`{}` has no output", planner.context.owner.name));
        return Err(error
            .with_origin(&planner.context.owner.origin)
            .hint("set `outputs` or `stdout`")
            .into());
    }
    let dir = planner.graph.intern_build_path(dir);
    let mut inputs: Vec<_> = planner
        .evaluator
        .expand_files(planner.graph, &table.inputs)?
        .iter()
        .map(|input| input.value)
        .collect();

    let directory = run_in.map(|_| dir);
    let format_path = |&file: &FileId| match directory {
        Some(_) => planner.graph.get_absolute_path(file).into_string(),
        None => escape_leading_option(planner.graph.get_path(file).as_str()),
    };
    let format_paths = |files: &[FileId]| to_text_or_list(files.iter().map(format_path).collect());
    let names = [
        ("inputs", format_paths(&inputs)),
        ("outputs", format_paths(&outputs)),
        ("output-dir", format_paths(&[dir])),
        ("depfile", Value::from(DEPFILE_PLACEHOLDER)),
    ];
    let options = ScopeOptions {
        names: &names,
        absolute: directory.is_some(),
        ..planner.context.get_default_options()
    };
    let arguments = planner.evaluator.evaluate(options, |scope| table.command.resolve(scope))?;
    let mut environment =
        planner.context.inputs.validated_settings.settings.select_command_variables();
    environment.extend(
        planner.evaluator.evaluate_variables(
            ScopeOptions { names: &names[..3], ..options },
            &table.environment,
        )?,
    );
    let absolute_options = ScopeOptions { absolute: true, ..options };
    let first = planner
        .evaluator
        .evaluate(absolute_options, |scope| table.command.resolve(scope))?
        .into_iter()
        .next();
    let (Some(first), Some(remaining_arguments)) = (first, arguments.get(1..)) else {
        return Err(Diagnostic::error("the command is empty")
            .with_origin(&table.command.origin)
            .into());
    };

    let mut traced = Traced::default();
    let mut identities = Vec::new();
    let program =
        match resolve_program(planner.context, &planner.evaluator.unit, planner.graph, &first)? {
            Program::File(file) => {
                inputs.push(file);
                Arg::Absolute(file)
            }
            Program::System(path) => {
                let tool = planner.toolchains.identify_program(path.as_ref())?;
                identities.push(Digest(tool.digest));
                traced.known_files = tool.files;
                path.into()
            }
        };
    // The libraries that the program loads are inputs too.
    let dependencies: Vec<_> = planner
        .evaluator
        .unit
        .list_dependencies()
        .chain(planner.evaluator.unit.needs.iter().copied())
        .collect();
    inputs.extend(
        list_transitive_products(planner.context.units, &dependencies).map(|product| product.file),
    );

    let argv = [program]
        .into_iter()
        .chain(remaining_arguments.iter().map(|argument| parse_argument(argument)))
        .collect();
    let run = CommandSpec { stdout, directory, ..CommandSpec::new(vec![argv]) };
    let mut step =
        Step::new(&planner.context.owner, StepKind::Generate, outputs[0], Action::Run(run));
    let depfile =
        remaining_arguments.iter().find(|argument| argument.contains(DEPFILE_PLACEHOLDER));
    if let Some(argument) = depfile.filter(|_| directory.is_some()) {
        let error = Diagnostic::error("`${depfile}` cannot be combined with `run-in`");
        return Err(error
            .with_origin(&argument.origin)
            .hint("remove it: the files that a command reads are traced")
            .into());
    }
    let has_depfile = depfile.is_some();
    let build_dir = planner.graph.layout().build_dir().to_owned();
    step.discovery =
        Some(Arc::new(UserCommand { traced, has_depfile, always_runs: table.always, build_dir }));
    step.caching = match (table.always, table.cache) {
        (true, _) => Caching::AlwaysRun,
        (_, true) if directory.is_some() => Caching::LocationDependent,
        (_, true) => Caching::Shared,
        _ => Caching::Never,
    };
    prefer_built_libraries(planner.context, planner.graph, &dependencies, &mut environment);
    step.tools = Some(ToolEnvironment::new(&identities, environment));
    let mut unique_inputs = rustc_hash::FxHashSet::default();
    inputs.retain(|input| unique_inputs.insert(*input));
    planner.graph.add_step(Step { inputs, outputs: outputs.clone(), ..step })?;

    let products =
        outputs.iter().map(|&file| Product { file, kind: ProductKind::Generated }).collect();
    // A `run-in` directory is shared with other targets and may contain unrelated headers.
    let include_dirs = if directory.is_none() { vec![dir] } else { Vec::new() };
    let usage = UsageRequirements {
        include_dirs,
        generated_files: outputs,
        ..UsageRequirements::default()
    };
    Ok(TargetOutputs { products, usage, ..TargetOutputs::default() })
}

/// The loader searches `LD_LIBRARY_PATH` before a program's run path, so an installed copy of a
/// library of `used_units` would shadow the newly built library.
fn prefer_built_libraries(
    context: &TargetContext,
    graph: &Graph,
    used_units: &[BuildUnitId],
    environment: &mut Vec<(String, String)>,
) {
    const NAME: &str = "LD_LIBRARY_PATH";
    let declared_value =
        environment.iter().rfind(|(name, _)| name == NAME).map(|(_, value)| &**value);
    let inherited_value = context.inputs.validated_settings.settings.environment.get(NAME);
    let Some(search_path) = declared_value.or(inherited_value).filter(|path| !path.is_empty())
    else {
        return;
    };
    let mut directories = IndexSet::new();
    for product in list_transitive_products(context.units, used_units)
        .filter(|product| product.kind.is_loaded())
    {
        let mut path = graph.get_absolute_path(product.file);
        // The variable has no escape for its separators, but the relative path may contain none.
        if path.as_str().contains([':', ';']) {
            path = graph.get_path(product.file).to_owned();
        }
        if product.kind != ProductKind::LibraryDirectory {
            path.pop();
        }
        directories.insert(path.into_string());
    }
    if !directories.is_empty() {
        let value = directories.iter().map(String::as_str).chain([search_path]);
        environment.push((NAME.to_owned(), value.collect::<Vec<_>>().join(":")));
    }
}

pub enum Program {
    /// A file that is built by the project or stored with its sources.
    File(FileId),
    System(String),
}

/// The first `argument` of a command names a program of this project, a path relative to the
/// manifest's directory, or a program on `PATH`.
pub fn resolve_program(
    context: &TargetContext,
    target_unit: &BuildUnit,
    graph: &mut Graph,
    argument: &Located<String>,
) -> PlanResult<Program> {
    let mut needed_units = target_unit.needs.iter().map(|id| &context.units[id.0]);
    let is_program = |kind| matches!(kind, Some(Kind::Executable | Kind::Test));
    let built_program =
        needed_units.find(|unit| unit.name == argument.value && is_program(unit.kind));
    if let Some(product) = built_program.and_then(|unit| unit.outputs.products.first()) {
        return Ok(Program::File(product.file));
    }
    if !argument.contains('/') {
        let hint = format!("install `{}`, or add its directory to `PATH`", argument.value);
        let found_program = context.find_program(argument, &hint);
        if found_program.is_err()
            && context
                .inputs
                .manifest
                .root
                .join(context.target.directory.resolve_path(argument))
                .is_file()
        {
            let error = Diagnostic::error(format!("there is no `{}` on `PATH`", argument.value));
            return Err(error
                .with_origin(&argument.origin)
                .hint(format!("for the project's own file, write `./{}`", argument.value))
                .into());
        }
        return Ok(Program::System(found_program?.into_string()));
    }
    Ok(Program::File(context.intern_path(graph, &context.target.directory.dir, argument)))
}

/// Prefixes `path` with `./` if a program would parse it as an option or a response file.
fn escape_leading_option(path: &str) -> String {
    if path.starts_with(['-', '@']) { format!("./{path}") } else { path.to_owned() }
}

fn parse_argument(argument: &str) -> Arg {
    match argument.split_once(DEPFILE_PLACEHOLDER) {
        Some((before, after)) => {
            Arg::Joined([before.to_owned().into(), Arg::Depfile, parse_argument(after)].into())
        }
        None => argument.to_owned().into(),
    }
}
