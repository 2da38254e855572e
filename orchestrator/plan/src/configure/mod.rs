//! Computes the value of every name in the manifest by probing the checked toolchains.

mod bounds;
mod builtins;
mod checks;
mod config_values;
mod declare;
mod evaluate;
mod explain;
mod order;
pub mod package;
mod package_search;
mod probe_group;
mod programs;
mod record;
mod render;
mod replay;
mod rounds;
mod summary;
mod task;
mod task_context;
mod template;
mod toolchains;
mod unresolved;

pub use config_values::{
    AttemptSource, ConfigValues, FoundPackage, Provenance, format_macro_value,
};
pub use explain::explain_value;
pub use record::{CONFIG_LOG, ProcessLog, is_configured, list_recorded_files, write_configuration};
pub use rounds::UnmetPolicy;
pub use summary::format_summary;
pub use toolchains::is_static_link;

use gantry_config::manifest::Manifest;
use gantry_diagnostics::diagnostic::{Result, Severity};
use gantry_diagnostics::event::Events;

use crate::flags::ValidatedSettings;
use task::Task;

/// Writes only external sources to the build directory. [`write_configuration`] writes the other files.
pub fn resolve_config_values(
    manifest: &Manifest,
    validated_settings: &ValidatedSettings,
    events: &Events,
    policy: UnmetPolicy,
) -> Result<ConfigValues> {
    let tasks = Task::list_all(manifest, &validated_settings.settings)?;
    let mut config_values = declare::declare_names(manifest, validated_settings, &tasks)?;
    validated_settings.prober.with_stat_cache(|| {
        rounds::run_rounds(&tasks, manifest, validated_settings, events, policy, &mut config_values)
    })?;
    if !config_values.unmet_requirements.is_empty() {
        return Ok(config_values);
    }
    render::render_files(manifest, &mut config_values, &validated_settings.settings.build_dir)?;
    config_values.warnings.extend(config_values.list_unresolved_diagnostics(Severity::Warning));
    Ok(config_values)
}
