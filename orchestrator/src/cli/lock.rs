//! `gantry lock`.

use gantry_config::settings::SavedSettingsPolicy;
use gantry_diagnostics::diagnostic::{Error, Result};
use gantry_diagnostics::event::Events;
use gantry_package::dist::Format;
use gantry_plan::lock::{LOCK_FILE, Lock, LockSnapshot, capture_snapshot};

use crate::pipeline::{ConfiguredProject, Pipeline};

pub fn run_lock(pipeline: &Pipeline) -> Result<()> {
    let events = &pipeline.loader.events;
    let configured_project = pipeline.configure(SavedSettingsPolicy::Load)?;
    let root = &configured_project.manifest.root;
    let mut current_snapshot = capture_snapshot(
        configured_project.as_plan_inputs(),
        &configured_project.create_plan(events)?,
        events,
    )?;
    for format in Format::DISTRIBUTIONS {
        match capture_variant_snapshot(format, &configured_project, pipeline) {
            Ok(variant) => current_snapshot.add_variant(&format.get_name(), variant),
            // `package` rejects this format for the same reason, so there is nothing to lock.
            Err(Error::InvalidInput(_) | Error::Unresolved(_)) => {}
            Err(error) => return Err(error),
        }
    }
    let changes = Lock::update_entry(&current_snapshot, root)?;
    configured_project.emit_warnings(events);
    let (profile, host) = &current_snapshot.key;
    events.emit_status("Locked", format!("`{profile}` for {host} in {LOCK_FILE}"));
    events.emit_text(changes);
    Ok(())
}

/// Captures a snapshot of `base` with the installation directories that `format` adds.
fn capture_variant_snapshot(
    format: Format,
    base: &ConfiguredProject,
    pipeline: &Pipeline,
) -> Result<LockSnapshot> {
    let directories = format.get_default_directories(base.as_plan_inputs())?;
    let variant =
        pipeline.configure_variant(&directories, &base.validated_settings.settings.build_dir)?;
    // The variant would repeat the warnings of `base`.
    let events = Events::silent();
    capture_snapshot(variant.as_plan_inputs(), &variant.create_plan(&events)?, &events)
}
