//! Creates steps that run the programs of one LLVM installation, with strict output validation.

use std::sync::Arc;

use gantry_base::Digest;
use gantry_engine::graph::{
    Action, Anchor, Arg, Args, CommandSpec, FileId, Graph, Step, StepKind, ToolEnvironment,
};
use gantry_probes::Tool;

use super::output_validator::StrictValidator;
use crate::device::Llvm;
use crate::plan::context::TargetContext;
use crate::plan::toolchain::{ToolCommand, Toolchains, create_portable_tools};

pub struct LlvmTools {
    pub llvm: Arc<Llvm>,
    pub clang: LlvmProgram,
    pub link: LlvmProgram,
    pub opt: LlvmProgram,
    pub llc: LlvmProgram,
    /// Set if an AMD code object is requested.
    pub lld: Option<LlvmProgram>,
    /// A precompiled header records the paths of its inputs, some of which are in the build
    /// directory.
    pub precompile_tools: Arc<ToolEnvironment>,
}

impl LlvmTools {
    pub fn new(
        graph: &Graph,
        toolchains: &mut Toolchains,
        llvm: Arc<Llvm>,
        lld: Option<&Tool>,
    ) -> LlvmTools {
        let mut create_program = |tool: &Tool| {
            let tools = create_portable_tools(&[toolchains.record_tool(tool)]);
            LlvmProgram(ToolCommand::new(tool, tools))
        };
        let [clang, link, opt, llc] =
            [&llvm.clang, &llvm.link, &llvm.opt, &llvm.llc].map(&mut create_program);
        let lld = lld.map(create_program);
        let build_dir = Digest::from_bytes(graph.layout().format_path(Anchor::Build, ""));
        let precompile_tools = create_portable_tools(&[Digest(llvm.clang.digest), build_dir]);
        LlvmTools { llvm, clang, link, opt, llc, lld, precompile_tools }
    }
}

pub struct LlvmProgram(ToolCommand);

impl LlvmProgram {
    /// Creates a step that runs `PROGRAM FLAGS INPUTS -o OUTPUT`.
    pub fn create_step(
        &self,
        context: &TargetContext,
        kind: StepKind,
        flags: &[Args],
        inputs: Vec<FileId>,
        output: FileId,
    ) -> Step {
        let files = inputs.iter().map(|&input| Arg::Path(input));
        let files = files.chain(["-o".into(), Arg::Output(output)]).collect();
        let argv = [std::slice::from_ref(&self.0.argv), flags, &[files]].concat();
        let response_file_after = Some(self.0.argv.as_slice().len());
        let run = CommandSpec {
            response_file_after,
            output_validator: Some(Arc::new(StrictValidator)),
            ..CommandSpec::new(argv)
        };
        let step = Step::new(&context.owner, kind, output, Action::Run(run));
        Step {
            inputs,
            outputs: vec![output],
            tools: Some(self.0.tools.clone()),
            discovery: self.0.discovery.clone(),
            ..step
        }
    }
}

/// The directory of a target's intermediate files for one unit.
pub fn get_work_dir(context: &TargetContext, label: &str) -> String {
    format!("obj/{}/{label}", context.owner.name)
}
