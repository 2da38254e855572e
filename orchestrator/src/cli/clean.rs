//! `gantry clean`.

use std::cell::RefCell;

use gantry_config::settings::SavedSettingsPolicy;
use gantry_config::vcs::remove_unneeded_ignore_file;
use gantry_diagnostics::diagnostic::Result;
use gantry_engine::exec::BuildDirectory;
use gantry_engine::graph::Anchor;
use gantry_plan::configure;
use gantry_plan::external_sources::ExternalSources;
use gantry_plan::overwrite_guard;
use gantry_plan::plan::compile_commands;
use rustc_hash::FxHashSet;

use crate::pipeline::Pipeline;
use crate::session::create_layout;

#[derive(clap::Args)]
pub struct Options {
    /// The targets whose outputs to delete [default: all configure, build and test outputs]
    #[arg(value_name = "TARGET")]
    targets: Vec<String>,
}

pub fn run_clean(options: &Options, pipeline: &Pipeline) -> Result<()> {
    let settings = pipeline
        .loader
        .resolve_settings(&pipeline.loader.load_manifest()?, SavedSettingsPolicy::Load)?;
    let layout = create_layout(&settings);
    let display_path = layout.format_path(Anchor::Build, "");
    let selected_outputs = list_target_outputs(&options.targets, pipeline)?;
    if !layout.get_state_directory().exists() {
        pipeline
            .loader
            .events
            .emit_status("Cleaned", format!("nothing: Gantry has not built in {display_path}"));
        return Ok(());
    }
    let build_directory = BuildDirectory::lock(layout, &pipeline.loader.events)?;
    let configure_outputs = configure::list_recorded_files(build_directory.layout().build_dir())?;
    let coverage_counters = RefCell::new(Vec::new());
    let removed_count = build_directory.remove_outputs(|path| {
        let is_selected = selected_outputs.as_ref().is_none_or(|paths| paths.contains(path));
        if is_selected && let (Anchor::Build, output) = build_directory.layout().split_anchor(path)
        {
            coverage_counters.borrow_mut().extend(overwrite_guard::get_counter_path(output));
        }
        is_selected
    })?;
    coverage_counters
        .take()
        .iter()
        .try_for_each(|path| build_directory.remove_path(path.as_ref()))?;
    if selected_outputs.is_none() {
        let build_dir = build_directory.layout().build_dir();
        let database = compile_commands::find_database(build_dir);
        let test_outputs = overwrite_guard::list_test_outputs(build_dir)?;
        configure_outputs
            .iter()
            .map(AsRef::as_ref)
            .chain(test_outputs.iter().map(AsRef::as_ref))
            .chain(database)
            .try_for_each(|path| build_directory.remove_path(path))?;
        ExternalSources::new(&settings, &pipeline.loader.events).remove_unused_copies(|_| false)?;
        remove_unneeded_ignore_file(build_dir);
        build_directory.remove_state()?;
    }
    pipeline
        .loader
        .events
        .emit_status("Cleaned", format!("{display_path} (outputs: {removed_count})"));
    Ok(())
}

/// Returns `None`, which selects all outputs, if `targets` is empty.
fn list_target_outputs(
    targets: &[String],
    pipeline: &Pipeline,
) -> Result<Option<FxHashSet<String>>> {
    if targets.is_empty() {
        return Ok(None);
    }
    let plan =
        pipeline.configure(SavedSettingsPolicy::Load)?.create_plan(&pipeline.loader.events)?;
    plan.resolve_goals(targets)?;
    let steps = plan.graph.steps().filter(|(_, step)| targets.contains(&step.owner.name));
    let outputs: Vec<_> = steps.flat_map(|(_, step)| &step.outputs).collect();
    let paths = outputs.into_iter().map(|&output| plan.graph.get_path(output));
    // The last build may have had coverage enabled, although these settings do not.
    let objects = paths.clone().filter(|path| path.extension() == Some("o"));
    let coverage_notes = objects.map(|path| path.with_extension("gcno").into_string());
    Ok(Some(paths.map(|path| path.to_string()).chain(coverage_notes).collect()))
}
