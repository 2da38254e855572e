//! `gantry configure`.

use gantry_config::settings::{self, SavedSettingsPolicy};
use gantry_diagnostics::diagnostic::Result;
use gantry_engine::exec::BuildDirectory;
use gantry_plan::plan;

use crate::pipeline::Pipeline;

#[derive(clap::Args)]
#[command(disable_help_flag = true)]
pub struct Options {
    /// Print help, with every setting and the project's options
    #[arg(short, long)]
    help: bool,
}

pub fn run_configure(options: &Options, pipeline: &Pipeline) -> Result<()> {
    if options.help {
        return print_help(pipeline);
    }
    let configured_project = pipeline.configure(SavedSettingsPolicy::Ignore)?;
    // Planning fails at the first unresolved value, so report all unresolved values instead.
    let plan = configured_project.create_plan(&pipeline.loader.events);
    let plan =
        plan.or_else(|error| configured_project.config_values.reject_unresolved().and(Err(error)))?;
    configured_project.reserve_build_directory(&plan)?;
    let _lock = BuildDirectory::lock(plan.graph.layout().clone(), &pipeline.loader.events)?;
    configured_project.validated_settings.settings.save_arguments()?;
    super::last_build::record_configure(&configured_project.validated_settings.settings)?;
    configured_project.write_generated_files(&pipeline.loader.events, true)?;
    plan::compile_commands::write_database(&plan.graph)?;
    plan.report_skipped_targets(&pipeline.loader.events);
    Ok(())
}

fn print_help(pipeline: &Pipeline) -> Result<()> {
    let mut command = super::create_command();
    command.build();
    let subcommand_help = command
        .find_subcommand_mut("configure")
        .map(|subcommand| subcommand.render_help().to_string());
    let manifest = pipeline.loader.find_manifest()?;
    let settings = settings::format_help(manifest.as_ref())?;
    pipeline.loader.events.emit_data(subcommand_help.unwrap_or_default());
    pipeline.loader.events.emit_table(settings);
    Ok(())
}
