//! `gantry verify`.

use gantry_config::settings::SavedSettingsPolicy;
use gantry_diagnostics::diagnostic::Result;

use crate::pipeline::{Pipeline, resolve_job_count};
use crate::session::Builder;

#[derive(clap::Args)]
pub struct Options {
    /// The targets to compare [default: every default target]
    #[arg(value_name = "TARGET")]
    targets: Vec<String>,
}

pub fn run_verify(options: &Options, pipeline: &Pipeline, builder: &Builder) -> Result<()> {
    let events = &builder.events;
    let configured_project = pipeline.configure(SavedSettingsPolicy::Load)?;
    let plan = configured_project.create_plan(events)?;
    let goals = plan.resolve_goals(&options.targets)?;
    plan.report_skipped_targets(events);
    let arguments = [pipeline.loader.arguments.tokens(), &options.targets].concat();
    let jobs = resolve_job_count(builder.jobs);
    crate::verify::verify_reproducibility(
        configured_project.as_plan_inputs(),
        &plan,
        &goals,
        &arguments,
        jobs,
        &builder.interrupt,
        events,
    )
}
