//! `cmake` targets: one step, in which a worker process builds and installs the project.

use std::sync::Arc;

use camino::Utf8PathBuf;
use gantry_base::Hasher;
use gantry_config::manifest::targets::{Cmake, CmakeValue};
use gantry_config::settings::keys;
use gantry_diagnostics::diagnostic::Diagnostic;
use gantry_engine::graph::{
    Action, Arg, CURRENT_EXECUTABLE, CommandSpec, FileId, Graph, Pool, Step, StepKind,
    ToolEnvironment,
};
use gantry_probes::Language;

use super::BuildUnit;
use super::cmake_workspace::CmakeWorkspace;
use super::context::{PlanError, PlanResult, TargetContext, check_output_name};
use super::evaluator::KeyEvaluator;
use super::host::to_define_flags;
use super::planner::TargetPlanner;
use super::scope::ScopeOptions;
use super::toolchain::{Toolchains, create_worker_command};
use super::unit::list_transitive_products;
use super::{
    Archive, ArchiveInclusion, LinkRequirements, Product, ProductKind, SharedLibrary, SkipReason,
    TargetOutputs, UsageRequirements, glob,
};
use crate::flags::{Machine, OutputKind};

/// The subdirectory of an install tree that represents `/`, for files installed outside the prefix.
pub const OUTSIDE_PREFIX: &str = "_outside-prefix";

const INSTALL_HINT: &str = "install CMake and Ninja (Debian: cmake ninja-build)";

/// The worker's command line and the digest of the tools that it runs.
struct WorkerCommand {
    args: Vec<Arg>,
    tools: Hasher,
    /// The programs and libraries that `tools` covers.
    known_files: Vec<Utf8PathBuf>,
}

impl WorkerCommand {
    fn add_option(&mut self, name: &str, value: impl Into<Arg>) {
        self.args.push(Arg::with_prefix(format!("--{name}="), value));
    }

    fn set_variable(&mut self, variable: &str, value: &str) {
        self.add_option("set", format!("{variable}={value}"));
    }
}

pub fn plan_target(planner: &mut TargetPlanner, table: &Cmake) -> PlanResult<TargetOutputs> {
    let mut worker = WorkerCommand {
        args: create_worker_command("cmake"),
        tools: Hasher::new("cmake tools"),
        known_files: vec![CURRENT_EXECUTABLE.into()],
    };
    let (cmake, pool) = add_programs(planner.context, planner.toolchains, &mut worker)?;
    let (source, mut inputs) = list_source_files(planner.evaluator, planner.graph, table)?;
    add_definitions(planner.evaluator, table, &mut worker)?;
    let usage = planner.evaluator.collect_dependency_usage();
    add_toolchain(
        planner.context,
        &planner.evaluator.unit,
        planner.graph,
        planner.toolchains,
        &usage,
        &mut worker,
    )?;

    let dependencies: Vec<_> = planner
        .evaluator
        .unit
        .list_dependencies()
        .chain(planner.evaluator.unit.needs.iter().copied())
        .collect();
    for product in list_transitive_products(planner.context.units, &dependencies) {
        inputs.push(product.file);
        if product.kind == ProductKind::InstalledTree {
            worker.add_option("dependency", product.file);
        }
    }
    let work_dir = planner.context.get_machine_path(&format!("obj/{}", planner.context.owner.name));
    let layout = planner.graph.layout();
    let location_text = format!("{}\n{}\n", layout.root(), layout.build_dir()).into_bytes();
    let location = planner.graph.intern_build_path(format!("{work_dir}/location"));
    planner.context.add_builtin_step(
        planner.graph,
        location,
        Action::Write(location_text.into()),
        &[],
    )?;

    let outputs = declare_outputs(planner.evaluator, planner.graph, table, &mut worker)?;
    let settings = &planner.context.inputs.validated_settings.settings;
    let mut environment = settings.select_search_variables();
    // CMake's build tree is discarded when this digest changes.
    for (name, value) in settings.select_passed_variables().into_iter().chain(environment.clone()) {
        worker.tools.add_fields([name, value]);
    }
    environment.push(("CMAKE".to_owned(), cmake));
    let tools = worker.tools.add_field(crate::SOURCE_DIGEST).finish();
    worker.add_option("source", source);
    let workspace = planner.graph.intern_build_path(format!("{work_dir}/cmake"));
    planner.graph.add_workspace(workspace);
    worker.add_option("work", workspace);
    worker.add_option("build-dir", planner.graph.intern_build_path(""));
    worker.add_option("location", location);
    worker.add_option("depfile", Arg::Depfile);
    worker.add_option("tools", tools.to_string());
    let [directory, location_file] =
        [workspace, location].map(|file| planner.graph.get_absolute_path(file));
    let discovery = CmakeWorkspace::new(
        directory,
        location_file,
        worker.known_files,
        planner.toolchains.scanner.clone(),
    );
    let run = CommandSpec::new(vec![worker.args.into_iter().collect()]);
    let step = Step::new(&planner.context.owner, StepKind::ExternalBuild, source, Action::Run(run));
    planner.graph.add_step(Step {
        inputs,
        order_only_inputs: vec![location],
        outputs: outputs.products.iter().map(|product| product.file).collect(),
        tools: Some(ToolEnvironment::new(&[tools], environment)),
        discovery: Some(Arc::new(discovery)),
        pool,
        ..step
    })?;
    Ok(outputs)
}

/// Finds CMake and its build tool. Ninja takes a job count, and make uses the jobserver.
fn add_programs(
    context: &TargetContext,
    toolchains: &mut Toolchains,
    worker: &mut WorkerCommand,
) -> PlanResult<(String, Pool)> {
    let validated_settings = context.inputs.validated_settings;
    let cmake = match validated_settings.settings.get_text(keys::CMAKE) {
        None => context.find_program("cmake", INSTALL_HINT)?,
        Some(setting) => {
            validated_settings.prober.find_program(&setting, &[]).ok_or_else(|| {
                Diagnostic::error(format!("cannot find `{}`", setting.value))
                    .with_origin(&setting.origin)
            })?
        }
    };
    let choices =
        [("ninja", "Ninja", Pool::AllFreeTokens), ("make", "Unix Makefiles", Pool::Jobserver)];
    let found_generator = choices.into_iter().find_map(|(program, generator, pool)| {
        Some((validated_settings.prober.find_program(program, &[])?, generator, pool))
    });
    let create_skip_reason =
        || SkipReason::new("neither `ninja` nor `make` was found", INSTALL_HINT);
    let (program, generator, pool) =
        found_generator.ok_or_else(|| PlanError::Skipped(create_skip_reason()))?;
    worker.add_option("generator", generator);
    worker.set_variable("CMAKE_MAKE_PROGRAM", program.as_str());
    let tool = toolchains.identify_program(&cmake)?;
    worker.tools.add_field(tool.digest);
    worker.known_files.extend(tool.files);
    Ok((cmake.into_string(), pool))
}

/// The source directory and its files. All are inputs, because CMake scripts may glob or read any.
fn list_source_files(
    evaluator: &mut KeyEvaluator,
    graph: &mut Graph,
    table: &Cmake,
) -> PlanResult<(FileId, Vec<FileId>)> {
    let options = ScopeOptions { absolute: true, ..evaluator.context.get_default_options() };
    let source_path = evaluator.evaluate(options, |scope| table.source.resolve(scope))?;
    let source = evaluator.context.intern_path(graph, options.dir, &source_path);
    let dir = graph.get_absolute_path(source);
    let paths = [&dir, graph.layout().build_dir()];
    if let Some(path) = paths.iter().find(|path| path.as_str().contains([';', '\\', '"', '\n'])) {
        // CMake would truncate the path at that character and write to the wrong directory.
        let error = Diagnostic::error(format!("CMake cannot work in `{path}`"));
        let hint = "use directories without `;`, `\\`, `\"` or a line break in their paths";
        return Err(error.with_origin(&table.source.origin).hint(hint).into());
    }
    if graph.find_producer_of_path(graph.get_path(source).as_str()).is_some() {
        return Ok((source, Vec::new()));
    }
    if !dir.join("CMakeLists.txt").is_file() {
        let error = Diagnostic::error(format!("there is no `CMakeLists.txt` in `{dir}`"));
        return Err(error.with_origin(&table.source.origin).into());
    }
    let mut files = glob::list_files_recursively(&dir, &dir)?;
    let build_dir = graph.layout().build_dir();
    files.retain(|file| dir.starts_with(build_dir) || !file.starts_with(build_dir));
    Ok((source, files.iter().map(|file| graph.intern_path(file)).collect()))
}

fn add_definitions(
    evaluator: &mut KeyEvaluator,
    table: &Cmake,
    worker: &mut WorkerCommand,
) -> PlanResult<()> {
    let settings = &evaluator.context.inputs.validated_settings.settings;
    let opt_level = settings.get_text(keys::OPT_LEVEL).unwrap_or_default().value;
    let debug_info = settings.get_text(keys::DEBUG_INFO).unwrap_or_default().value;
    let build_type = match (settings.is_enabled(keys::ASSERTIONS), debug_info == "0") {
        (true, _) if matches!(opt_level, "0" | "g") => "Debug",
        (false, true) if matches!(opt_level, "s" | "z") => "MinSizeRel",
        (false, true) => "Release",
        _ => "RelWithDebInfo",
    };
    worker.add_option("build-type", build_type);
    worker.add_option("prefix", settings.get_directory(keys::PREFIX).to_string());
    worker.set_variable("BUILD_SHARED_LIBS", if table.shared { "ON" } else { "OFF" });
    let config_values = evaluator.context.inputs.config_values;
    for prefix in evaluator
        .context
        .list_visible_dependencies(&evaluator.unit)
        .filter_map(|unit| config_values.get_package(&unit.name)?.prefix.as_ref())
    {
        worker.add_option("package-prefix", prefix.to_string());
    }
    let options = ScopeOptions { absolute: true, ..evaluator.context.get_default_options() };
    for (name, value) in &table.cmake_defines.0 {
        let value = evaluator.evaluate(options, |scope| match value {
            CmakeValue::List(list) => Ok(list.resolve_strings(scope)?.join(";")),
            CmakeValue::Switch(when) => Ok(if when.evaluate(scope)? { "ON" } else { "OFF" }.into()),
        })?;
        worker.add_option("define", format!("{}={value}", name.value));
    }
    Ok(())
}

fn add_toolchain(
    context: &TargetContext,
    target_unit: &BuildUnit,
    graph: &Graph,
    toolchains: &mut Toolchains,
    usage: &UsageRequirements,
    worker: &mut WorkerCommand,
) -> PlanResult<()> {
    let (validated_settings, machine) = (context.inputs.validated_settings, context.machine);
    for (language, option, name) in [(Language::C, "c", "C"), (Language::Cxx, "cxx", "CXX")] {
        let (command, flags) = match context.prepare_compiler(
            target_unit,
            toolchains,
            language,
            OutputKind::Program,
            &usage.flags,
        ) {
            Err(PlanError::Skipped(_)) => continue,
            result => result?,
        };
        let compiler = &flags.compiler;
        let launchers = command.launcher.iter().flat_map(|launcher| &launcher.suffix_arguments);
        let arguments =
            compiler.argv[1..].iter().chain(filter_cmake_flags(&flags.tokens)).chain(launchers);
        worker.add_option(option, &compiler.argv[0]);
        for flag in context
            .list_includes(graph, usage, language, &usage.flags)?
            .into_iter()
            .chain(arguments.map(Arg::from))
        {
            worker.add_option(&format!("{option}-flag"), flag);
        }
        let launcher = command
            .launcher
            .as_ref()
            .map_or(String::new(), |launcher| launcher.prefix_arguments.join(";"));
        worker.set_variable(&format!("CMAKE_{name}_COMPILER_LAUNCHER"), &launcher);
        worker.tools.add_field(compiler.digest);
        worker.known_files.extend_from_slice(&compiler.files);
    }
    let context = &validated_settings.get_driver(machine, Language::C)?.context;
    for flag in filter_cmake_flags(&context.link_flags) {
        worker.add_option("link-flag", flag);
    }
    let archiver = validated_settings.get_archiver(machine)?;
    worker.set_variable("CMAKE_AR", &archiver.argv[0]);
    worker.tools.add_digest(&toolchains.record_tool(&archiver));
    if machine == Machine::Host && validated_settings.is_cross()? {
        let triple = gantry_probes::Triple(&context.compiler.triple);
        worker.set_variable(
            "CMAKE_SYSTEM_NAME",
            if triple.get_os() == "linux" { "Linux" } else { "Generic" },
        );
        worker.set_variable("CMAKE_SYSTEM_PROCESSOR", triple.get_arch());
        worker.set_variable(
            "CMAKE_CROSSCOMPILING_EMULATOR",
            &validated_settings.settings.get_command(keys::EMULATOR).join(";"),
        );
        if let Some(sysroot) = validated_settings.settings.get_text(keys::SYSROOT) {
            worker.set_variable(
                "CMAKE_SYSROOT",
                validated_settings.settings.resolve_path(&sysroot).as_str(),
            );
        }
    }
    Ok(())
}

/// Removes `-Werror`, which would fail the project's checks, and the PIE flags, which CMake
/// selects.
fn filter_cmake_flags(flags: &[String]) -> impl Iterator<Item = &String> {
    let is_pie = |flag: &str| matches!(flag, "-pie" | "-fPIE" | "-fpie");
    let options = gantry_probes::options::parse_options(flags);
    let options = options
        .filter(move |option| !option.name().starts_with("-Werror") && !is_pie(option.name()));
    options.flat_map(|option| option.tokens)
}

fn declare_outputs(
    evaluator: &mut KeyEvaluator,
    graph: &mut Graph,
    table: &Cmake,
    worker: &mut WorkerCommand,
) -> PlanResult<TargetOutputs> {
    let install_tree =
        evaluator.context.get_machine_path(&format!("cmake/{}", evaluator.context.owner.name));
    let output = graph.intern_build_path(&install_tree);
    worker.add_option("output", Arg::Output(output));
    let mut products = vec![Product { file: output, kind: ProductKind::InstalledTree }];
    let mut usage =
        UsageRequirements { generated_files: vec![output], ..UsageRequirements::default() };
    usage.flags = to_define_flags(evaluator.evaluate_list(&table.public_defines)?)?;
    usage.public_linking.libraries = evaluator
        .evaluate_list(&table.public_link_flags)?
        .into_iter()
        .map(|flag| flag.value.into())
        .collect();
    for dir in evaluator.evaluate_list(&table.include_dirs)? {
        check_output_name(&dir, &dir.origin)?;
        usage
            .system_include_dirs
            .push(graph.intern_build_path(format!("{install_tree}/{}", dir.value)));
    }
    if table.include_dirs.is_empty() {
        usage.system_include_dirs.push(graph.intern_build_path(format!("{install_tree}/include")));
    }
    let mut files = Vec::new();
    for library in evaluator.evaluate_list(&table.libraries)? {
        let path = format!("lib/lib{}.{}", library.value, if table.shared { "so" } else { "a" });
        files.push(graph.intern_build_path(format!("{install_tree}/{path}")));
        worker.add_option("expect", path);
    }
    if table.shared {
        let dir =
            evaluator.context.get_machine_path(&format!("lib/{}", evaluator.context.owner.name));
        let library_directory = graph.intern_build_path(&dir);
        worker.add_option("runtime-output", Arg::Output(library_directory));
        products.push(Product { file: library_directory, kind: ProductKind::LibraryDirectory });
        usage.shared = Some(SharedLibrary { files, dir });
    } else {
        let link_requirements = LinkRequirements::default();
        usage.archive =
            Some(Archive { files, inclusion: ArchiveInclusion::AsNeeded, link_requirements });
    }
    Ok(TargetOutputs { products, usage, ..TargetOutputs::default() })
}
