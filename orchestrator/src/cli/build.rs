//! `gantry build`.

use gantry_diagnostics::diagnostic::Result;
use gantry_engine::graph::FileId;
use gantry_package::BuiltProject;

use super::last_build;
use crate::pipeline::Pipeline;
use crate::session::Builder;

#[derive(clap::Args)]
pub struct Options {
    /// The targets to build [default: every default target]
    #[arg(value_name = "TARGET")]
    targets: Vec<String>,
}

pub fn run_build(options: &Options, pipeline: &Pipeline, builder: &Builder) -> Result<()> {
    let session = builder.start_session(pipeline)?;
    let goals = session.plan.resolve_goals(&options.targets)?;
    if options.targets.is_empty() {
        session.plan.report_skipped_targets(&builder.events);
    }
    let settings = &session.configured_project.validated_settings.settings;
    let built_project =
        BuiltProject { inputs: session.configured_project.as_plan_inputs(), plan: &session.plan };
    if options.targets.is_empty() || contains_installed_files(&goals, built_project) {
        last_build::record_full_build(settings)?;
    } else {
        last_build::record_partial_build(settings)?;
    }
    session.build(&goals)?;
    session.unlock_and_leak();
    Ok(())
}

fn contains_installed_files(goals: &[FileId], built_project: BuiltProject) -> bool {
    // An invalid `[[install]]` table is reported by `install`, and must not fail a build.
    gantry_package::list_install_goals(built_project)
        .is_ok_and(|files| files.iter().all(|file| goals.contains(file)))
}
