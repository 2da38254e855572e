//! Bitcode targets, and the device parts of host targets: embedded images and `.cu` sources.

mod check;
mod compile;
mod compile_template;
pub(super) mod cuda;
pub(super) mod embed;
mod inline;
mod leading_include;
mod link;
mod names;
mod output_validator;
mod precompiled;
mod remangle;
mod remarks;
mod tools;

use self::compile::CompilePlanner;
use self::compile_template::CompileTemplate;
use self::link::ImagePlanner;
pub(super) use self::names::DeviceScope;
use self::tools::LlvmTools;
use super::context::{PlanError, PlanResult, check_output_name};
use super::evaluator::KeyEvaluator;
use super::planner::TargetPlanner;
use super::{Product, ProductKind, SkipReason, TargetOutputs};
use crate::device::{DeviceUnit, Llvm, MissingTool, Triple, Vendor, parse_ptx_version};
use gantry_config::manifest::targets::{Bitcode, Specialize};
use gantry_diagnostics::diagnostic::Diagnostic;
use gantry_engine::graph::FileId;

/// One output of a bitcode target.
#[derive(Clone, Debug)]
pub struct DeviceImage {
    pub file: FileId,
    pub unit: DeviceUnit,
    /// `bc`, `ptx` or `hsaco`.
    pub format: &'static str,
}

/// The sources are compiled once for `unit`, and the result is lowered for each of `lowered`.
struct Variant {
    unit: DeviceUnit,
    lowered: Vec<DeviceUnit>,
}

impl From<MissingTool> for PlanError {
    fn from(missing: MissingTool) -> PlanError {
        PlanError::Skipped(SkipReason::new(missing.reason, missing.hint))
    }
}

pub fn plan_target(planner: &mut TargetPlanner, table: &Bitcode) -> PlanResult<TargetOutputs> {
    names::check_references(table)?;
    let llvm = planner.context.device.find_llvm()??;
    let variants = list_variants(planner.evaluator, table, &llvm)?;
    let name = evaluate_output_name(planner.evaluator, table)?;
    let mut outputs = TargetOutputs::default();
    outputs.usage.include_dirs =
        planner.evaluator.intern_paths(planner.graph, &table.include_dirs)?;
    outputs.usage.flags =
        super::host::to_define_flags(planner.evaluator.evaluate_list(&table.public_defines)?)?;

    let evaluate_template = |variant: &Variant| {
        CompileTemplate::evaluate(
            planner.evaluator,
            planner.graph,
            table,
            &outputs.usage,
            &llvm,
            &variant.unit,
        )
    };
    let templates = variants.iter().map(evaluate_template).collect::<PlanResult<Vec<_>>>()?;
    check::check_flags(planner.evaluator, table, &llvm, &templates)?;

    let mut lowered_units = variants.iter().flat_map(|variant| &variant.lowered);
    let needs_lld = lowered_units.any(|unit| unit.vendor() == Vendor::Amd);
    let lld = if needs_lld { Some(planner.context.device.find_lld(&llvm)??) } else { None };
    let llvm_tools = LlvmTools::new(planner.graph, planner.toolchains, llvm, lld.as_ref());
    let mut compile_planner = CompilePlanner::new(&llvm_tools, table.precompile.unwrap_or(true));
    let mut image_planner = ImagePlanner::new(&llvm_tools, &name);
    let mut remangled_files = Vec::new();
    for (variant, template) in variants.iter().zip(&templates) {
        let modules = compile_planner.plan_compiles(planner, template)?;
        let library = image_planner.plan_library(
            planner.context,
            planner.graph,
            template,
            modules,
            &variant.lowered,
        )?;
        if table.remangle {
            remangled_files.extend(remangle::plan_remangle(
                planner.context,
                planner.graph,
                table,
                &llvm_tools.llvm,
                &name,
                &library,
            )?);
        }
        outputs.images.push(library.clone());
        for unit in &variant.lowered {
            outputs.images.push(image_planner.plan_lowering(
                planner.context,
                planner.graph,
                template,
                &library,
                unit,
            )?);
        }
    }
    let files = outputs.images.iter().map(|image| image.file).chain(remangled_files);
    outputs.products.extend(files.map(|file| Product { file, kind: ProductKind::Device }));
    outputs.products.push(Product {
        file: image_planner.plan_loop_report(planner.context, planner.graph)?,
        kind: ProductKind::Internal,
    });
    Ok(outputs)
}

fn list_variants(
    evaluator: &mut KeyEvaluator,
    table: &Bitcode,
    llvm: &Llvm,
) -> PlanResult<Vec<Variant>> {
    let per_arch = table.specialize.as_deref() == Some(&Specialize::PerArch);
    let target_archs = evaluator.evaluate_list(&table.archs)?;
    let min_ptx_version = evaluate_min_ptx_version(evaluator, table)?;
    let mut variants = Vec::new();
    for triple in evaluate_triples(evaluator, table)? {
        let arch_requests =
            evaluator.context.device.list_arch_requests(&target_archs, triple.vendor)?;
        let archs =
            evaluator.context.device.select_archs(llvm, &triple, &arch_requests, per_arch)?;
        let mut neutral_unit = DeviceUnit::new_arch_neutral(triple);
        neutral_unit.ptx = neutral_unit.ptx.max(min_ptx_version);
        let archs = if per_arch || table.lower { &archs[..] } else { &[] };
        let units = evaluator.context.device.specialize_units(llvm, &neutral_unit, archs)?;
        if per_arch {
            for unit in units {
                let lowered_units = if table.lower { vec![unit.clone()] } else { Vec::new() };
                variants.push(Variant { unit, lowered: lowered_units });
            }
        } else {
            variants.push(Variant { unit: neutral_unit, lowered: units });
        }
    }
    if variants.iter().all(|variant| table.lower && variant.lowered.is_empty()) {
        return Err(create_no_arch_error("its triples"));
    }
    Ok(variants)
}

fn create_no_arch_error(subject: &str) -> PlanError {
    let reason = format!("no arch of the list is compatible with {subject}");
    PlanError::Skipped(SkipReason::new(
        reason,
        "add one to `gpu-archs`, or choose a `gpu-` profile",
    ))
}

fn evaluate_triples(evaluator: &mut KeyEvaluator, table: &Bitcode) -> PlanResult<Vec<Triple>> {
    if table.triples.is_empty() {
        return Ok(Vendor::ALL.map(Triple::default_for_vendor).into());
    }
    let mut triples = Vec::new();
    for text in evaluator.evaluate_list(&table.triples)? {
        let triple = Triple::parse(&text)?;
        if !triples.contains(&triple) {
            triples.push(triple);
        }
    }
    Ok(triples)
}

fn evaluate_min_ptx_version(evaluator: &mut KeyEvaluator, table: &Bitcode) -> PlanResult<u32> {
    let Some(text) = evaluator.evaluate_text(&table.ptx_version)? else { return Ok(0) };
    let create_error = || Diagnostic::error(format!("`{}` is not a PTX version", text.value));
    Ok(parse_ptx_version(&text)
        .ok_or_else(|| create_error().with_origin(&text.origin).hint("write it as \"7.8\""))?)
}

fn evaluate_output_name(evaluator: &mut KeyEvaluator, table: &Bitcode) -> PlanResult<String> {
    let name = evaluator
        .evaluate_text(&table.output_name)?
        .unwrap_or_else(|| evaluator.context.target.name.clone());
    check_output_name(&name, &name.origin)?;
    if name.contains('/') {
        let message = format!("`{}` is not a file name", name.value);
        return Err(Diagnostic::error(message).with_origin(&name.origin).into());
    }
    Ok(name.value)
}
