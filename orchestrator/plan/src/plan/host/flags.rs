//! Evaluates the flags and include directories of a target and of its enclosing `[defaults]`.

use std::sync::Arc;

use camino::Utf8Path;
use gantry_config::manifest::targets::{Compile, Defaults, Host, SourceLanguage};
use gantry_config::manifest::{List, ManifestDirectory};
use gantry_diagnostics::diagnostic::Diagnostic;
use gantry_diagnostics::origin::Located;
use gantry_engine::graph::Graph;

use crate::plan::UsageRequirements;
use crate::plan::context::PlanResult;
use crate::plan::evaluator::KeyEvaluator;
use crate::plan::scope::ScopeOptions;

/// The `[defaults]` tables that apply to `directory`, outermost first, each with its manifest's
/// directory.
pub fn list_defaults(directory: &Arc<ManifestDirectory>) -> Vec<(&Utf8Path, &Defaults)> {
    let directories = std::iter::successors(Some(directory), |directory| directory.parent.as_ref());
    let mut tables: Vec<_> = directories
        .filter_map(|directory| Some((&*directory.dir, directory.defaults.as_ref()?)))
        .collect();
    tables.reverse();
    tables
}

/// Evaluates `list`, a list of flags in the manifest in `dir`.
pub fn evaluate_flags(
    evaluator: &mut KeyEvaluator,
    dir: &Utf8Path,
    list: &List,
) -> PlanResult<Vec<Located<String>>> {
    evaluator.evaluate(ScopeOptions { dir, ..evaluator.context.get_default_options() }, |scope| {
        list.resolve(scope)
    })
}

/// `NAME` and `NAME=VALUE` as flags.
pub fn to_define_flags(defines: Vec<Located<String>>) -> PlanResult<Vec<Located<String>>> {
    let to_flag = |define: Located<String>| {
        let has_valid_start =
            define.starts_with(|character: char| character.is_alphabetic() || character == '_');
        if has_valid_start && !define.contains(['\n', '\r']) {
            return Ok(define.map(|define| format!("-D{define}")));
        }
        let error = Diagnostic::error(format!("`{}` is not a define", define.escape_debug()));
        let hint = "write `NAME` or `NAME=VALUE` on one line, without `-D`";
        Err(error.with_origin(&define.origin).hint(hint).into())
    };
    defines.into_iter().map(to_flag).collect()
}

pub type Flags = Vec<Located<String>>;

/// Adds the defaults' include directories and the dependencies' usage to `target_usage`. The
/// directory of the generated `config.h` is first, so that no other file of that name shadows it.
pub fn complete_usage(
    evaluator: &mut KeyEvaluator,
    graph: &mut Graph,
    target_usage: UsageRequirements,
) -> PlanResult<UsageRequirements> {
    let mut usage = UsageRequirements {
        include_dirs: vec![graph.intern_build_path("include")],
        ..UsageRequirements::default()
    };
    usage.include_dirs.extend(target_usage.include_dirs);
    for (dir, defaults) in list_defaults(&evaluator.context.target.directory).into_iter().rev() {
        usage.include_dirs.extend(evaluator.intern_paths_in(graph, dir, &defaults.include_dirs)?);
    }
    usage.merge(&evaluator.collect_dependency_usage());
    usage.flags.extend(target_usage.flags);
    usage.generated_files.extend(target_usage.generated_files);
    Ok(usage)
}

/// The usage for a source in `language`: `target_usage` plus the defaults and the dependencies.
pub fn collect_inherited_usage(
    evaluator: &mut KeyEvaluator,
    graph: &mut Graph,
    mut target_usage: UsageRequirements,
    language: SourceLanguage,
) -> PlanResult<UsageRequirements> {
    target_usage.flags.splice(..0, evaluate_default_flags(evaluator, language)?);
    complete_usage(evaluator, graph, target_usage)
}

fn evaluate_default_flags(
    evaluator: &mut KeyEvaluator,
    language: SourceLanguage,
) -> PlanResult<Flags> {
    let mut flags = Vec::new();
    for (dir, defaults) in list_defaults(&evaluator.context.target.directory) {
        flags.extend(evaluate_compile_flags(evaluator, dir, &defaults.compile, language)?);
    }
    Ok(flags)
}

/// The flags of the defaults, then those of the target.
pub fn evaluate_target_flags(
    evaluator: &mut KeyEvaluator,
    table: &Host,
    language: SourceLanguage,
) -> PlanResult<Flags> {
    let mut flags = evaluate_default_flags(evaluator, language)?;
    flags.extend(evaluate_compile_flags(
        evaluator,
        &evaluator.context.target.directory.dir,
        &table.build.compile,
        language,
    )?);
    Ok(flags)
}

/// The nvcc flags of the defaults, the target and the `files` entries at the indices `overrides`.
pub fn evaluate_cuda_flags(
    evaluator: &mut KeyEvaluator,
    table: &Host,
    overrides: &[usize],
) -> PlanResult<Flags> {
    let mut flags = Vec::new();
    for (dir, defaults) in list_defaults(&evaluator.context.target.directory) {
        flags.extend(evaluate_flags(evaluator, dir, &defaults.compile.cuda_flags)?);
    }
    let per_file = overrides.iter().map(|&index| &table.build.files[index].compile);
    for keys in [&table.build.compile].into_iter().chain(per_file) {
        flags.extend(evaluator.evaluate_list(&keys.cuda_flags)?);
    }
    Ok(flags)
}

pub fn evaluate_compile_flags(
    evaluator: &mut KeyEvaluator,
    dir: &Utf8Path,
    keys: &Compile,
    language: SourceLanguage,
) -> PlanResult<Flags> {
    let mut flags = to_define_flags(evaluate_flags(evaluator, dir, &keys.defines)?)?;
    let visibility = keys.visibility.clone();
    flags.extend(visibility.map(|kind| kind.map(|kind| format!("-fvisibility={}", kind.as_str()))));
    flags.extend(evaluate_flags(evaluator, dir, &keys.flags)?);
    let language_flags = match language {
        SourceLanguage::C => &keys.c_flags,
        SourceLanguage::Cxx | SourceLanguage::Cuda => &keys.cxx_flags,
        _ => &keys.asm_flags,
    };
    flags.extend(evaluate_flags(evaluator, dir, language_flags)?);
    Ok(flags)
}
