//! The step that links a program or a shared object: its inputs, their order, and the relocatable
//! run paths of the output.

use std::sync::Arc;

use camino::Utf8Path;
use gantry_config::manifest::ProbeLanguage;
use gantry_config::manifest::targets::Host;
use gantry_diagnostics::diagnostic::Diagnostic;
use gantry_engine::graph::{Action, Arg, CommandSpec, FileId, Pool, Step, StepKind};
use gantry_probes::Language;
use indexmap::IndexSet;

use super::compile::Objects;
use super::{evaluate_flags, list_defaults};
use crate::configure::is_static_link;
use crate::configure::package::{
    LibrarySearch, PackageLink, ResolvedLinks, list_library_directories, list_linker_values,
    resolve_links,
};
use crate::flags::{Machine, OutputKind};
use crate::plan::context::{PlanResult, TargetContext};
use crate::plan::discovery::Traced;
use crate::plan::evaluator::KeyEvaluator;
use crate::plan::link_items::list_merged_convenience_libraries;
use crate::plan::placement::{RunPaths, check_run_path};
use crate::plan::planner::TargetPlanner;
use crate::plan::toolchain::{create_prefix_maps, map_sysroots};
use crate::plan::unit::compute_closure;
use crate::plan::{
    ArchiveInclusion, BuildUnit, BuildUnitId, LinkItem, LinkRequirements, list_link_items,
};

pub struct Link {
    objects: Vec<FileId>,
    link_requirements: LinkRequirements,
    /// The units whose shared libraries are on the command line.
    shared: Vec<BuildUnitId>,
    /// Each package, with the index in `linking.libraries` at which its arguments belong.
    packages: Vec<(usize, PackageLink)>,
    /// A program that loads no shared library.
    is_static: bool,
    /// Arguments specific to this link, such as the soname.
    pub args: Vec<Arg>,
    /// The files that `args` refers to.
    pub inputs: Vec<FileId>,
}

pub fn list_convenience_objects(context: &TargetContext, target_unit: &BuildUnit) -> Vec<FileId> {
    let merged_libraries =
        list_merged_convenience_libraries(context.units, target_unit.list_dependencies());
    let archives =
        merged_libraries.into_iter().flat_map(|id| &context.units[id.0].outputs.usage.archive);
    let objects = archives.flat_map(|archive| match &archive.inclusion {
        ArchiveInclusion::Convenience(objects) => objects.as_slice(),
        _ => &[],
    });
    objects.copied().collect()
}

impl Link {
    pub fn new(
        evaluator: &mut KeyEvaluator,
        table: &Host,
        objects: &Objects,
        requirements: &LinkRequirements,
    ) -> PlanResult<Link> {
        let mut link = Link {
            objects: objects.files.clone(),
            link_requirements: LinkRequirements {
                compiled_with: objects.flag_sets.clone(),
                ..LinkRequirements::default()
            },
            shared: Vec::new(),
            packages: Vec::new(),
            is_static: false,
            args: Vec::new(),
            inputs: Vec::new(),
        };
        let is_program = table.library.is_none();
        if !is_program {
            link.objects.extend(list_convenience_objects(evaluator.context, &evaluator.unit));
        }
        let mut inherited_flags = Vec::new();
        for (dir, defaults) in list_defaults(&evaluator.context.target.directory) {
            inherited_flags.extend(evaluate_flags(evaluator, dir, &defaults.link_flags)?);
        }
        let base = &evaluator
            .context
            .inputs
            .validated_settings
            .get_driver(evaluator.context.machine, Language::C)?
            .context;
        let roots: Vec<_> = evaluator.unit.list_dependencies().collect();
        let prefers_static = evaluator.context.is_enabled(&table.build.prefer_static)?;
        let mut items = list_link_items(evaluator.context.units, &roots, prefers_static);
        if is_program {
            let dependency_requirements = items.iter().filter_map(|(_, item)| match item {
                LinkItem::Requirements(link_requirements) => Some(*link_requirements),
                _ => None,
            });
            let mut added_arguments: Vec<_> =
                inherited_flags.iter().map(|flag| flag.value.clone()).collect();
            for link_requirements in dependency_requirements.chain([requirements]) {
                added_arguments
                    .extend(link_requirements.flags.iter().map(|flag| flag.value.clone()));
                added_arguments.extend(list_text_arguments(&link_requirements.libraries));
            }
            link.is_static = is_static_link(base, &added_arguments);
        }
        if link.is_static && !prefers_static {
            items = list_link_items(evaluator.context.units, &roots, true);
        }
        link.add_dependencies(evaluator.context, items, is_program)?;
        let has_packages = link.packages.iter().any(|(_, package)| !package.arguments.is_empty());
        if link.objects.is_empty() && link.link_requirements.libraries.is_empty() && !has_packages {
            let error = Diagnostic::error(format!(
                "`{}` has nothing to link",
                evaluator.context.owner.name
            ));
            return Err(error
                .with_origin(&evaluator.context.owner.origin)
                .hint("set `sources`")
                .into());
        }

        link.link_requirements.flags.extend(inherited_flags);
        link.link_requirements.append(requirements);
        link.link_requirements.needs_cxx_runtime &=
            table.build.link_language != Some(ProbeLanguage::C);
        Ok(link)
    }

    fn add_dependencies(
        &mut self,
        context: &TargetContext,
        items: Vec<(BuildUnitId, LinkItem)>,
        is_program: bool,
    ) -> PlanResult<()> {
        for (id, item) in items {
            check_machine(context, &context.units[id.0])?;
            let libraries = &mut self.link_requirements.libraries;
            match item {
                LinkItem::Archive(archive) => {
                    let files = archive.files.iter().map(|&file| Arg::Path(file));
                    match archive.inclusion {
                        // A library includes the objects directly.
                        ArchiveInclusion::Convenience(_) if !is_program => {}
                        ArchiveInclusion::AsNeeded | ArchiveInclusion::Convenience(_) => {
                            libraries.extend(files)
                        }
                        ArchiveInclusion::Whole => {
                            libraries.push("-Wl,--whole-archive".into());
                            libraries.extend(files.chain(["-Wl,--no-whole-archive".into()]));
                        }
                    }
                }
                LinkItem::Shared(shared) => {
                    libraries.extend(shared.files.iter().map(|&file| Arg::Path(file)));
                    self.shared.push(id);
                }
                LinkItem::Package(package) => {
                    let prober = &context.inputs.validated_settings.prober;
                    let link = package.get_link(self.is_static, prober, context.lookup)?;
                    self.packages.push((libraries.len(), link));
                }
                LinkItem::Requirements(link_requirements) => {
                    self.link_requirements.append(link_requirements)
                }
            }
        }
        Ok(())
    }

    /// Rejects a flag that sets another soname, for which no file would exist.
    pub fn set_soname(&mut self, context: &TargetContext, soname: &str) -> PlanResult<()> {
        let base =
            &context.inputs.validated_settings.get_driver(context.machine, Language::C)?.base;
        let mut flags: Vec<_> =
            base.link.iter().flat_map(|flag| flag.list_located_tokens()).collect();
        flags.extend_from_slice(&self.link_requirements.flags);
        let mut arguments: Vec<_> = flags.iter().map(|flag| flag.value.clone()).collect();
        arguments.extend(list_text_arguments(&self.link_requirements.libraries));
        let sonames = list_linker_values(&arguments, &["soname", "h"]);
        if let Some(other) = sonames.into_iter().find(|other| *other != soname) {
            let flag = flags.iter().find(|flag| flag.ends_with(other));
            let message = format!("a link flag replaces the soname `{soname}` with `{other}`");
            return Err(Diagnostic::error(message)
                .with_origin(flag.map_or(&context.owner.origin, |flag| &flag.origin))
                .hint("remove the flag, and set `soversion`, `soname-suffix` or `output-name`")
                .into());
        }
        self.args.extend(format_linker_option("-soname", soname.to_owned().into()));
        Ok(())
    }

    /// Inserts the packages' arguments among the libraries. `flags` precede those.
    fn insert_packages(
        &mut self,
        context: &TargetContext,
        flags: &[String],
    ) -> PlanResult<ResolvedLinks> {
        if self.packages.is_empty() {
            return Ok(ResolvedLinks::default());
        }
        let validated_settings = context.inputs.validated_settings;
        let (mut command_line, mut start) = (flags.to_vec(), 0);
        for (index, package) in &self.packages {
            command_line
                .extend(list_text_arguments(&self.link_requirements.libraries[start..*index]));
            command_line.extend_from_slice(&package.arguments);
            start = *index;
        }
        command_line.extend(list_text_arguments(&self.link_requirements.libraries[start..]));
        let base = &validated_settings.get_driver(context.machine, Language::C)?.context;
        command_line.extend_from_slice(&base.libraries);
        let search = LibrarySearch::new(base, &validated_settings.settings.environment);
        let links: Vec<_> = self.packages.iter().map(|(_, link)| link).collect();
        let resolved_links = resolve_links(&links, &command_line, &search, context.lookup)?;
        for ((index, _), arguments) in self.packages.iter().zip(&resolved_links.arguments).rev() {
            self.link_requirements.libraries.splice(index..index, arguments.iter().map(Arg::from));
        }
        Ok(resolved_links)
    }

    pub fn add_requirements(&mut self, link_requirements: &LinkRequirements) {
        self.link_requirements.append(link_requirements);
    }

    pub fn plan_program(self, planner: &mut TargetPlanner, file: FileId) -> PlanResult<()> {
        self.add_step(planner, file, OutputKind::Program)
    }

    pub fn plan_shared_object(self, planner: &mut TargetPlanner, file: FileId) -> PlanResult<()> {
        self.add_step(planner, file, OutputKind::Shared)
    }

    fn add_step(
        mut self,
        planner: &mut TargetPlanner,
        file: FileId,
        output: OutputKind,
    ) -> PlanResult<()> {
        let package_arguments: Vec<_> = self
            .packages
            .iter()
            .flat_map(|(_, link)| &link.arguments)
            .map(String::as_str)
            .collect();
        let (command, flags) = planner.toolchains.prepare_link(
            planner.context.machine,
            output,
            &self.link_requirements,
            &package_arguments,
        )?;
        let mut user_flags = flags.tokens.clone();
        user_flags.extend(list_text_arguments(&self.link_requirements.libraries));
        let resolved_links = self.insert_packages(planner.context, &flags.tokens)?;
        let Link { objects, link_requirements, shared, packages, is_static, mut args, mut inputs } =
            self;
        args.extend(resolved_links.list_directory_flags().into_iter().map(Arg::from));

        // These run paths precede the user's, or an installed copy would shadow the newly built
        // library.
        let output_dir =
            Utf8Path::new(planner.graph.get_anchored_path(file).1).parent().unwrap_or("".into());
        let shared = shared.into_iter().map(|id| (id, &planner.context.units[id.0]));
        let mut run_paths = RunPaths::new(
            planner.context.inputs,
            (&planner.evaluator.unit, output_dir),
            shared,
            planner.context.lookup,
        );
        if !is_static {
            run_paths.add_packages(
                packages.iter().map(|(_, link)| link),
                &resolved_links,
                planner.context.lookup,
            );
        }
        run_paths.mark_requested(&user_flags);
        // A cross linker ignores run paths, and needs these directories to find indirect libraries.
        if planner.context.inputs.validated_settings.is_cross()? {
            run_paths.link_directories.extend(list_library_directories(&user_flags));
            let prebuilt_libraries =
                link_requirements.libraries.iter().filter_map(|library| match library {
                    Arg::Path(file) if planner.graph.get_producer(*file).is_none() => {
                        Some(planner.graph.get_path(*file))
                    }
                    _ => None,
                });
            let prebuilt_libraries =
                prebuilt_libraries.filter(|path| path.as_str().contains(".so"));
            let directories =
                prebuilt_libraries.map(|path| Utf8Path::new(".").join(path.with_file_name("")));
            run_paths.link_directories.extend(directories);
        }
        planner.evaluator.unit.run_paths = run_paths;
        let run_paths = &planner.evaluator.unit.run_paths;
        for path in
            run_paths.list_entries().chain(&run_paths.package_entries).collect::<IndexSet<_>>()
        {
            if !run_paths.requested_entries.contains(path) {
                check_run_path(path)
                    .map_err(|error| error.with_origin(&planner.context.owner.origin))?;
            }
            args.extend(format_linker_option("-rpath", path.into()));
        }
        let (indirect_dirs, indirect_libraries) =
            list_indirect_libraries(planner.context, &planner.evaluator.unit);
        for dir in indirect_dirs {
            args.extend(format_linker_option(
                "-rpath-link",
                planner.graph.intern_build_path(dir).into(),
            ));
        }
        for directory in list_external_directories(planner.context, &planner.evaluator.unit)
            .into_iter()
            .filter(|_| !is_static)
        {
            args.extend(format_linker_option("-rpath-link", directory.into()));
        }
        if flags.tokens.iter().any(|flag| flag.starts_with("-flto")) {
            args.extend(create_prefix_maps(planner.graph, "-ffile-prefix-map="));
            args.extend(map_sysroots(&flags.tokens));
        }
        args.extend(["-o".into(), Arg::Output(file)]);

        inputs.extend(&objects);
        inputs.extend(link_requirements.libraries.iter().filter_map(|library| match library {
            Arg::Path(file) => Some(file),
            _ => None,
        }));
        let argv = vec![
            command.argv.clone(),
            args.into_iter().collect(),
            objects.into_iter().collect(),
            flags.tokens.iter().collect(),
            link_requirements.libraries.into_iter().collect(),
            flags.libraries.iter().collect(),
        ];
        let run = CommandSpec {
            response_file_after: Some(command.argv.as_slice().len()),
            ..CommandSpec::new(argv)
        };
        let step = Step::new(&planner.context.owner, StepKind::Link, file, Action::Run(run));
        planner.graph.add_step(Step {
            inputs,
            order_only_inputs: indirect_libraries,
            outputs: vec![file],
            tools: Some(command.get_tools(step.caching)),
            discovery: Some(Arc::new(Traced { known_files: command.compiler.files.clone() })),
            pool: Pool::Link,
            ..step
        })?;
        Ok(())
    }
}

/// The arguments that are not files of the graph.
fn list_text_arguments(arguments: &[Arg]) -> impl Iterator<Item = String> {
    arguments.iter().filter_map(|argument| match argument {
        Arg::Text(text) => Some(text.to_string()),
        _ => None,
    })
}

fn check_machine(context: &TargetContext, dependency: &BuildUnit) -> PlanResult<()> {
    let usage = &dependency.outputs.usage;
    let has_code = usage.archive.is_some()
        || usage.shared.is_some()
        || !usage.public_linking.libraries.is_empty()
        || usage.packages.iter().any(|package| !package.link.arguments.is_empty());
    if !has_code
        || dependency.machine == context.machine
        || !context.inputs.validated_settings.is_cross()?
    {
        return Ok(());
    }
    let format_machine = |machine| if machine == Machine::Host { "host" } else { "build" };
    let (name, expected_machine) = (&dependency.name, format_machine(context.machine));
    let message = format!(
        "`{}` is needed for the {expected_machine} machine, but `{name}` is for the {} machine",
        context.owner.name,
        format_machine(dependency.machine)
    );
    let hint =
        format!("depend on a target or package that has `toolchain = \"{expected_machine}\"`");
    Err(Diagnostic::error(message).with_origin(&context.owner.origin).hint(hint).into())
}

/// Uses `-Xlinker`, because `-Wl,` would split `value` at each comma.
pub fn format_linker_option(option: &'static str, value: Arg) -> [Arg; 4] {
    ["-Xlinker".into(), option.into(), "-Xlinker".into(), value]
}

/// The directories and files of all transitive shared libraries, which the linker opens by soname.
fn list_indirect_libraries(
    context: &TargetContext,
    target_unit: &BuildUnit,
) -> (IndexSet<String>, Vec<FileId>) {
    let dependencies = compute_closure(
        context.units,
        target_unit.list_dependencies(),
        BuildUnit::list_dependencies,
    );
    let list_outputs = || dependencies.iter().map(|id| &context.units[id.0].outputs);
    let dirs =
        list_outputs().filter_map(|outputs| Some(outputs.usage.shared.as_ref()?.dir.clone()));
    let products = list_outputs()
        .flat_map(|outputs| &outputs.products)
        .filter(|product| product.kind.is_loaded());
    (dirs.collect(), products.map(|product| product.file).collect())
}

/// The directories of the external shared libraries that this link or any dependency's used.
fn list_external_directories(context: &TargetContext, target_unit: &BuildUnit) -> IndexSet<String> {
    let dependencies = compute_closure(
        context.units,
        target_unit.list_dependencies(),
        BuildUnit::list_dependencies,
    );
    let units = [target_unit].into_iter().chain(dependencies.iter().map(|id| &context.units[id.0]));
    units.flat_map(|unit| &unit.run_paths.link_directories).map(|path| path.to_string()).collect()
}
