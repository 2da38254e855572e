//! `gantry check`.

use gantry_config::settings::SavedSettingsPolicy;
use gantry_diagnostics::diagnostic::Result;

use crate::pipeline::Pipeline;

pub fn run_check(pipeline: &Pipeline) -> Result<()> {
    let configured_project = pipeline.configure(SavedSettingsPolicy::Load)?;
    configured_project.create_plan(&pipeline.loader.events)?;
    configured_project.emit_warnings(&pipeline.loader.events);
    pipeline.loader.events.emit_status("Checked", "no contradiction in the settings");
    Ok(())
}
