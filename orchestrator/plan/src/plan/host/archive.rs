//! The step that creates a static library.

use gantry_engine::graph::{Action, Arg, CommandSpec, FileId, Graph, Step, StepKind};

use crate::plan::context::{PlanResult, TargetContext};
use crate::plan::toolchain::{ToolCommand, Toolchains};

pub fn plan_archive(
    context: &TargetContext,
    graph: &mut Graph,
    toolchains: &mut Toolchains,
    archive: FileId,
    members: Vec<FileId>,
) -> PlanResult<()> {
    let ToolCommand { argv: command, tools, discovery } =
        toolchains.get_archiver(context.machine)?;
    let response_file_after = Some(command.as_slice().len() + 2);
    // `q` keeps members with duplicate names, and `D` omits timestamps and owners.
    let head = ["qcsD".into(), Arg::Output(archive)].into();
    let argv = vec![command, head, members.iter().copied().collect()];
    let run = CommandSpec { response_file_after, ..CommandSpec::new(argv) };
    let step = Step::new(&context.owner, StepKind::Archive, archive, Action::Run(run));
    graph.add_step(Step {
        inputs: members,
        outputs: vec![archive],
        tools: Some(tools),
        discovery,
        ..step
    })?;
    Ok(())
}
