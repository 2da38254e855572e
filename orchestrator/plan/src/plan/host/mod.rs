//! Libraries, modules and programs: the files that each kind of target builds from its objects.

mod archive;
mod compile;
mod exports;
mod flags;
mod link;
mod reuse;
mod shared;
mod version;
mod wildcards;

use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};

pub use self::compile::get_object_path;
use self::compile::{Objects, Sources};
use self::flags::{Flags, evaluate_flags, list_defaults};
pub use self::flags::{collect_inherited_usage, to_define_flags};
use super::context::{PlanResult, TargetContext, check_output_name};
use super::device::cuda;
use super::evaluator::KeyEvaluator;
use super::planner::TargetPlanner;
use super::{
    Archive, ArchiveInclusion, LinkRequirements, Product, ProductKind, TargetOutputs,
    UsageRequirements,
};
use crate::flags::OutputKind;
use gantry_config::manifest::targets::{Host, Kind, Library, SourceLanguage};
use gantry_config::manifest::{List, ProbeLanguage, make_relative, to_library_flag};
use gantry_config::settings::keys;
use gantry_diagnostics::diagnostic::Diagnostic;
use gantry_diagnostics::origin::Located;
use gantry_engine::graph::{Action, Arg, FileId, Graph};

pub fn plan_target(planner: &mut TargetPlanner, table: &Host) -> PlanResult<TargetOutputs> {
    let sources = Sources::evaluate(planner, table)?;
    let mut outputs = TargetOutputs {
        usage: evaluate_public_usage(planner.evaluator, planner.graph, table)?,
        ..TargetOutputs::default()
    };
    let mut link_requirements =
        evaluate_link_requirements(planner.evaluator, planner.graph, table)?;
    link_requirements.needs_cxx_runtime |=
        sources.has_language(SourceLanguage::Cxx) || sources.has_language(SourceLanguage::Cuda);
    if sources.has_language(SourceLanguage::Cuda) {
        link_requirements.libraries.extend(cuda::list_runtime_libraries(planner.context)?);
    }
    let Some(library) = &table.library else {
        let objects =
            sources.plan_compiles(planner, table, &outputs.usage, OutputKind::Program, &[])?;
        let path = evaluate_output_path(planner.evaluator, table, "bin", "")?;
        let file = planner.graph.intern_build_path(path);
        link::Link::new(planner.evaluator, table, &objects, &link_requirements)?
            .plan_program(planner, file)?;
        let mut products = vec![Product { file, kind: ProductKind::Program }];
        products.extend(plan_aliases(planner.evaluator, planner.graph, table, file)?);
        return Ok(TargetOutputs { products, ..TargetOutputs::default() });
    };

    if let Some(alias) = planner.evaluator.evaluate_list(&table.build.aliases)?.first() {
        let error =
            Diagnostic::error("only a program can have `aliases`").with_origin(&alias.origin);
        return Err(error
            .hint("a library loaded through an alias would not find its dependencies")
            .into());
    }
    let kind = planner.context.target.kind;
    let (builds_static, builds_shared) = match kind {
        Kind::Library => select_library_forms(planner.context),
        Kind::SharedLibrary | Kind::Module => (false, true),
        _ => (true, false),
    };
    let prefix = planner
        .evaluator
        .evaluate_text(&library.output_prefix)?
        .map_or("lib".into(), |prefix| prefix.value);
    let stem = evaluate_output_path(planner.evaluator, table, "lib", &prefix)?;
    let (static_defines, shared_defines) = evaluate_form_defines(planner.evaluator, library)?;
    let differing_macros = list_differing_macros(&static_defines, &shared_defines);

    let mut objects: Option<Objects> = None;
    if let Some(keys) = table.shared.as_ref().filter(|_| builds_shared) {
        let shared_objects = sources.plan_compiles(
            planner,
            table,
            &outputs.usage,
            OutputKind::Shared,
            &shared_defines,
        )?;
        let link = link::Link::new(planner.evaluator, table, &shared_objects, &link_requirements)?;
        shared::plan_shared(planner, keys, &stem, link, &mut outputs)?;
        objects = Some(shared_objects);
    }
    if builds_static {
        let is_merged_into_shared =
            kind == Kind::ConvenienceLibrary && planner.context.in_shared_object;
        let defines = if is_merged_into_shared { &shared_defines } else { &static_defines };
        let output =
            if planner.context.in_shared_object { OutputKind::Shared } else { OutputKind::Program };
        let objects = match objects {
            Some(objects) if differing_macros.is_empty() => objects,
            Some(objects) => {
                let sources = sources.into_static_form(objects, differing_macros);
                sources.plan_compiles(planner, table, &outputs.usage, output, defines)?
            }
            None => sources.plan_compiles(planner, table, &outputs.usage, output, defines)?,
        };
        plan_static(planner, table, &stem, objects, link_requirements, &mut outputs)?;
    }
    Ok(outputs)
}

/// Adds a symbolic link to `program` for each entry of `aliases`.
fn plan_aliases(
    evaluator: &mut KeyEvaluator,
    graph: &mut Graph,
    table: &Host,
    program: FileId,
) -> PlanResult<Vec<Product>> {
    let mut links = Vec::new();
    for alias in evaluator.evaluate_list(&table.build.aliases)? {
        check_output_name(&alias, &alias.origin)?;
        let path = Utf8PathBuf::from(evaluator.context.get_machine_path(&alias));
        let link = graph.intern_build_path(&path);
        if link != program {
            let program_path = graph.get_anchored_path(program).1.into();
            let text = make_relative(path.parent().unwrap_or(&path), program_path).into_string();
            let file = evaluator.context.add_builtin_step(
                graph,
                link,
                Action::Symlink(text),
                &[program],
            )?;
            links.push(Product { file, kind: ProductKind::Internal });
        }
    }
    Ok(links)
}

fn plan_static(
    planner: &mut TargetPlanner,
    table: &Host,
    stem: &str,
    objects: Objects,
    mut link_requirements: LinkRequirements,
    outputs: &mut TargetOutputs,
) -> PlanResult<()> {
    let TargetPlanner { context, evaluator, graph, toolchains, .. } = planner;
    link_requirements.compiled_with = objects.flag_sets;
    let (path, kind, inclusion, members) = if context.target.kind == Kind::ConvenienceLibrary {
        // Cargo finds an archive by file name, so the name must be unique.
        let path =
            context.get_machine_path(&format!("obj/{0}/{0}.convenience.a", context.owner.name));
        (
            path,
            ProductKind::Internal,
            ArchiveInclusion::Convenience(objects.files.clone()),
            objects.files,
        )
    } else {
        let inclusion =
            if table.link_whole { ArchiveInclusion::Whole } else { ArchiveInclusion::AsNeeded };
        let members =
            [objects.files, link::list_convenience_objects(context, &evaluator.unit)].concat();
        (format!("{stem}.a"), ProductKind::StaticLibrary, inclusion, members)
    };
    let file = graph.intern_build_path(path);
    archive::plan_archive(context, graph, toolchains, file, members)?;
    outputs.products.push(Product { file, kind });
    outputs.usage.archive = Some(Archive { files: vec![file], inclusion, link_requirements });
    Ok(())
}

/// Whether the static form and the shared form of a `library` are built.
fn select_library_forms(context: &TargetContext) -> (bool, bool) {
    let is_enabled = |form| context.inputs.validated_settings.settings.is_enabled(form);
    (is_enabled(keys::STATIC) || !is_enabled(keys::SHARED), is_enabled(keys::SHARED))
}

/// The path of the target's output relative to the build directory, without an extension.
fn evaluate_output_path(
    evaluator: &mut KeyEvaluator,
    table: &Host,
    directory: &str,
    prefix: &str,
) -> PlanResult<String> {
    let name = evaluator
        .evaluate_text(&table.build.output_name)?
        .unwrap_or_else(|| evaluator.context.target.name.clone());
    let mut path = format!("{prefix}{}", name.value);
    check_output_name(&path, &name.origin)?;
    if path.contains('/') {
        let error =
            Diagnostic::error(format!("`{path}` is not a file name")).with_origin(&name.origin);
        return Err(error.hint("specify the directory with `subdir`").into());
    }
    if let Some(subdir) = evaluator.evaluate_text(&table.build.subdir)? {
        check_output_name(&subdir, &subdir.origin)?;
        path = format!("{}/{path}", subdir.value);
    }
    Ok(evaluator.context.get_machine_path(&format!("{directory}/{path}")))
}

/// The defines of the static form and of the shared form.
fn evaluate_form_defines(
    evaluator: &mut KeyEvaluator,
    library: &Library,
) -> PlanResult<(Flags, Flags)> {
    let mut shared = Vec::new();
    for (dir, defaults) in list_defaults(&evaluator.context.target.directory) {
        shared.extend(evaluate_flags(evaluator, dir, &defaults.shared_defines)?);
    }
    shared.extend(evaluator.evaluate_list(&library.shared_defines)?);
    Ok((
        to_define_flags(evaluator.evaluate_list(&library.static_defines)?)?,
        to_define_flags(shared)?,
    ))
}

/// The macros that only one list of `-D` flags defines, or that the two define differently.
fn list_differing_macros(static_flags: &Flags, shared_flags: &Flags) -> Arc<[String]> {
    let contains_flag = |list: &Flags, flag: &str| list.iter().any(|other| other.value == flag);
    let differing_flags = static_flags
        .iter()
        .chain(shared_flags)
        .filter(|flag| !contains_flag(static_flags, flag) || !contains_flag(shared_flags, flag));
    differing_flags
        .filter_map(|flag| flag[2..].split(['=', '(']).next())
        .map(String::from)
        .collect()
}

fn evaluate_public_usage(
    evaluator: &mut KeyEvaluator,
    graph: &mut Graph,
    table: &Host,
) -> PlanResult<UsageRequirements> {
    let mut usage = UsageRequirements {
        include_dirs: evaluator.intern_paths(graph, &table.build.include_dirs)?,
        ..UsageRequirements::default()
    };
    if let Some(library) = &table.library {
        usage.flags = to_define_flags(evaluator.evaluate_list(&library.public_defines)?)?;
        usage.flags.extend(evaluator.evaluate_list(&library.public_flags)?);
        usage.public_linking.flags = evaluator.evaluate_list(&library.public_link_flags)?;
        usage.public_linking.libraries = evaluate_libraries(
            evaluator,
            graph,
            &evaluator.context.target.directory.dir,
            &library.public_libraries,
        )?;
    }
    Ok(usage)
}

/// The requirements of any link that includes this target's code, excluding its dependencies.
fn evaluate_link_requirements(
    evaluator: &mut KeyEvaluator,
    graph: &mut Graph,
    table: &Host,
) -> PlanResult<LinkRequirements> {
    let (build, directory) = (&table.build, &evaluator.context.target.directory);
    let cxx = build.link_language == Some(ProbeLanguage::Cxx);
    let mut link_requirements = LinkRequirements {
        needs_cxx_runtime: cxx,
        flags: evaluator.evaluate_list(&build.link_flags)?,
        ..LinkRequirements::default()
    };
    let inherited_libraries =
        list_defaults(directory).into_iter().map(|(dir, defaults)| (dir, &defaults.libraries));
    for (dir, list) in [(&*directory.dir, &build.libraries)].into_iter().chain(inherited_libraries)
    {
        link_requirements.libraries.extend(evaluate_libraries(evaluator, graph, dir, list)?);
    }
    Ok(link_requirements)
}

/// Evaluates `list`, a list of libraries in the manifest in `dir`.
fn evaluate_libraries(
    evaluator: &mut KeyEvaluator,
    graph: &mut Graph,
    dir: &Utf8Path,
    list: &List,
) -> PlanResult<Vec<Arg>> {
    let libraries = evaluator.evaluate_paths(dir, list)?;
    let to_argument = |library: &Located<String>| {
        to_library_flag(library).map_or_else(
            || Arg::Path(evaluator.context.intern_path(graph, dir, library)),
            Arg::from,
        )
    };
    Ok(libraries.iter().map(to_argument).collect())
}
