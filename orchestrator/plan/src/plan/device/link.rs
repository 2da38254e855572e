//! Links a unit's modules, optimises the result, and lowers it to PTX or a code object.

use std::sync::Arc;

use gantry_engine::graph::{Action, Arg, Args, FileId, Graph, Step, StepKind};

use super::DeviceImage;
use super::compile_template::CompileTemplate;
use super::inline::MarkHelpers;
use super::remarks::{self, LoopReport};
use super::tools::{LlvmTools, get_work_dir};
use crate::device::{DeviceUnit, Vendor, parse_generation};
use crate::plan::context::{PlanResult, TargetContext};

/// The `-O0` passes that propagate the arch through locals, calls and arithmetic, and remove dead
/// branches.
const PRUNE_PASSES: &str = "default<O0>,function(sroa),ipsccp,function(simplifycfg),globaldce";

pub struct ImagePlanner<'a> {
    llvm_tools: &'a LlvmTools,
    name: &'a str,
    /// The remark file of each final optimisation step.
    remark_files: Vec<FileId>,
}

impl<'a> ImagePlanner<'a> {
    pub fn new(llvm_tools: &'a LlvmTools, name: &'a str) -> ImagePlanner<'a> {
        ImagePlanner { llvm_tools, name, remark_files: Vec::new() }
    }

    pub fn plan_library(
        &mut self,
        context: &TargetContext,
        graph: &mut Graph,
        template: &CompileTemplate,
        modules: Vec<FileId>,
        lowered: &[DeviceUnit],
    ) -> PlanResult<DeviceImage> {
        let unit = &template.unit;
        let linked_file = self.plan_link(context, graph, unit, modules, &template.libraries)?;
        let file =
            graph.intern_build_path(format!("device/{}-{}.bc", self.name, unit.format_label()));
        let is_last = unit.arch.is_some() || lowered.is_empty();
        self.plan_optimization(
            context,
            graph,
            unit,
            template.opt_level,
            [linked_file, file],
            is_last,
        )?;
        Ok(DeviceImage { file, unit: unit.clone(), format: "bc" })
    }

    /// Links all of `modules`, and an internalised copy of the symbols that they use from
    /// `libraries`.
    fn plan_link(
        &self,
        context: &TargetContext,
        graph: &mut Graph,
        unit: &DeviceUnit,
        modules: Vec<FileId>,
        libraries: &[FileId],
    ) -> PlanResult<FileId> {
        let dir = get_work_dir(context, &unit.format_label());
        let isa_module = plan_isa_version(context, graph, unit, &dir)?;
        let mut add_link_step =
            |name: &str, flags: &[Args], inputs: Vec<FileId>| -> PlanResult<FileId> {
                if flags.is_empty()
                    && let [input] = inputs[..]
                {
                    return Ok(input);
                }
                let output = graph.intern_build_path(format!("{dir}/_{name}.bc"));
                graph.add_step(self.llvm_tools.link.create_step(
                    context,
                    StepKind::Link,
                    flags,
                    inputs,
                    output,
                ))?;
                Ok(output)
            };
        if libraries.is_empty() {
            return add_link_step("linked", &[], modules.into_iter().chain(isa_module).collect());
        }
        let source_module = add_link_step("own", &[], modules)?;
        // Once merged into one module, libraries can reference each other in any order.
        let library_module = add_link_step("libraries", &[], libraries.to_vec())?;
        let inputs = [source_module, library_module].into_iter().chain(isa_module).collect();
        add_link_step("linked", &[["--only-needed", "--internalize"].into()], inputs)
    }

    fn plan_optimization(
        &mut self,
        context: &TargetContext,
        graph: &mut Graph,
        unit: &DeviceUnit,
        opt_level: char,
        [input, output]: [FileId; 2],
        is_last: bool,
    ) -> PlanResult<()> {
        let (input, passes) = match opt_level {
            '0' if unit.arch.is_some() => {
                (self.mark_helpers(context, graph, unit, input)?, format!("-passes={PRUNE_PASSES}"))
            }
            _ => (input, format!("-passes=default<O{opt_level}>")),
        };
        let mut flags = vec![unit.get_backend_flags().into_iter().chain([passes]).collect()];
        let path = format!("{}/_remarks.yaml", get_work_dir(context, &unit.format_label()));
        let remark_file = is_last.then(|| graph.intern_build_path(path));
        if let Some(file) = remark_file {
            flags.push(
                [
                    Arg::with_prefix("-pass-remarks-output=", Arg::Output(file)),
                    remarks::FILTER.into(),
                ]
                .into(),
            );
        }
        let mut step = self.llvm_tools.opt.create_step(
            context,
            StepKind::Optimize,
            &flags,
            vec![input],
            output,
        );
        step.outputs.extend(remark_file);
        self.remark_files.extend(remark_file);
        graph.add_step(step)?;
        Ok(())
    }

    fn mark_helpers(
        &self,
        context: &TargetContext,
        graph: &mut Graph,
        unit: &DeviceUnit,
        module: FileId,
    ) -> PlanResult<FileId> {
        let dir = get_work_dir(context, &unit.format_label());
        let [text, marked_file] =
            ["text", "marked"].map(|name| graph.intern_build_path(format!("{dir}/_{name}.ll")));
        let flags =
            [unit.get_backend_flags().iter().collect(), ["-S", "-passes=function(sroa)"].into()];
        graph.add_step(self.llvm_tools.opt.create_step(
            context,
            StepKind::Write,
            &flags,
            vec![module],
            text,
        ))?;
        let step = Step::new(
            &context.owner,
            StepKind::Write,
            marked_file,
            Action::Call(Arc::new(MarkHelpers)),
        );
        graph.add_step(Step { inputs: vec![text], outputs: vec![marked_file], ..step })?;
        Ok(marked_file)
    }

    pub fn plan_lowering(
        &mut self,
        context: &TargetContext,
        graph: &mut Graph,
        template: &CompileTemplate,
        library: &DeviceImage,
        unit: &DeviceUnit,
    ) -> PlanResult<DeviceImage> {
        let dir = get_work_dir(context, &unit.format_label());
        let mut module = library.file;
        if library.unit.arch.is_none() {
            let linked_file = self.plan_link(context, graph, unit, vec![module], &[])?;
            module = graph.intern_build_path(format!("{dir}/_specialised.bc"));
            self.plan_optimization(
                context,
                graph,
                unit,
                template.opt_level,
                [linked_file, module],
                true,
            )?;
        }
        let (format, flag) = match unit.vendor() {
            // LLVM 14 would write a form of `.file` that ptxas cannot read.
            Vendor::Nvidia => ("ptx", "-dwarf-directory=false"),
            Vendor::Amd => ("hsaco", "-filetype=obj"),
        };
        let file = graph.intern_build_path(format!(
            "device/{}-{}.{format}",
            self.name,
            unit.format_label()
        ));
        let opt_level = if template.opt_level.is_ascii_digit() { template.opt_level } else { '2' };
        let flags =
            unit.get_backend_flags().into_iter().chain([format!("-O{opt_level}"), flag.into()]);
        let lowered_file = match unit.vendor() {
            Vendor::Nvidia => file,
            Vendor::Amd => graph.intern_build_path(format!("{dir}/_lowered.o")),
        };
        let step = self.llvm_tools.llc.create_step(
            context,
            StepKind::Lower,
            &[flags.collect()],
            vec![module],
            lowered_file,
        );
        graph.add_step(Step { subject: file, ..step })?;
        if let Some(lld) = self.llvm_tools.lld.as_ref().filter(|_| lowered_file != file) {
            let flags = [["-shared", "--no-undefined"].into()];
            graph.add_step(lld.create_step(
                context,
                StepKind::Link,
                &flags,
                vec![lowered_file],
                file,
            ))?;
        }
        Ok(DeviceImage { file, unit: unit.clone(), format })
    }

    pub fn plan_loop_report(
        self,
        context: &TargetContext,
        graph: &mut Graph,
    ) -> PlanResult<FileId> {
        let file = graph.intern_build_path(get_work_dir(context, "loops.txt"));
        let step =
            Step::new(&context.owner, StepKind::Write, file, Action::Call(Arc::new(LoopReport)));
        graph.add_step(Step { inputs: self.remark_files, outputs: vec![file], ..step })?;
        Ok(file)
    }
}

/// AMD's counterpart of `__nvvm_reflect`: a constant that is linked only into code that reads it.
fn plan_isa_version(
    context: &TargetContext,
    graph: &mut Graph,
    unit: &DeviceUnit,
    dir: &str,
) -> PlanResult<Option<FileId>> {
    let arch = unit.arch.as_deref().filter(|_| unit.vendor() == Vendor::Amd);
    let Some(version) = arch.and_then(parse_generation) else { return Ok(None) };
    let text = format!(
        "@__oclc_ISA_version = linkonce_odr hidden unnamed_addr addrspace(4) constant i32 {version}, align 4\n"
    );
    let file = graph.intern_build_path(format!("{dir}/_isa-version.ll"));
    context.add_builtin_step(graph, file, Action::Write(text.into_bytes().into()), &[]).map(Some)
}
