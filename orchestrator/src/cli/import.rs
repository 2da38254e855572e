//! `gantry import`.

use camino::{Utf8Path, Utf8PathBuf};
use gantry_config::manifest::{FILE_NAME, Value};
use gantry_config::settings::SavedSettingsPolicy;
use gantry_diagnostics::diagnostic::{IoContext, Result};
use gantry_diagnostics::event::Events;
use gantry_import::ConfigureSummary;
use gantry_plan::configure::format_macro_value;

use crate::pipeline::Pipeline;

#[derive(clap::Args)]
pub struct Options {
    /// The directory that contains `configure` [default: the current directory]
    #[arg(value_name = "DIR")]
    directory: Option<Utf8PathBuf>,
    /// Replace an existing manifest, and keep it as Gantry.toml.bak
    #[arg(long)]
    force: bool,
    /// Also run the real `configure`, with the settings given here, and compare every macro
    #[arg(long)]
    verify: bool,
}

pub fn run_import(options: &Options, pipeline: &Pipeline) -> Result<()> {
    let mut root = pipeline.loader.get_base_directory();
    root.extend(&options.directory);
    let root = root.canonicalize_utf8().io_context("open", &root)?;
    let arguments =
        gantry_import::get_configure_arguments(&pipeline.loader.arguments, options.verify)?;
    // `--verify` checks the existing manifest, including any edits.
    if !options.verify || options.force || !root.join(FILE_NAME).exists() {
        gantry_import::import_project(&root, options.force, &pipeline.loader.events)?;
    }
    if !options.verify {
        return Ok(());
    }
    gantry_import::verify_manifest(
        &root,
        &arguments,
        &pipeline.loader.environment,
        &pipeline.loader.events,
        |build_dir| configure_with_empty_cache(&root, build_dir, pipeline),
    )
}

/// Configures the project at `root` with an empty cache, so that the time is that of a first run.
fn configure_with_empty_cache(
    root: &Utf8Path,
    build_dir: &Utf8Path,
    pipeline: &Pipeline,
) -> Result<ConfigureSummary> {
    let mut pipeline = pipeline.clone();
    pipeline.loader.directory = Some(root.to_owned());
    pipeline.loader.arguments.build_dir = Some(build_dir.to_owned());
    pipeline.loader.environment.set("GANTRY_CACHE_DIR", build_dir.join("cache").as_str());
    let configured_project = pipeline.configure(SavedSettingsPolicy::Ignore)?;
    configured_project.write_generated_files(&Events::silent(), false)?;

    let mut summary = ConfigureSummary::default();
    for (name, config_value) in configured_project.config_values.iter() {
        summary.names.insert(name.to_owned());
        if let Value::Unresolved(cause) = &config_value.value {
            summary.unresolved_reasons.insert(name.to_owned(), cause.message.clone());
        }
    }
    for (name, config_value) in configured_project.config_values.iter_macros() {
        summary.macros.insert(name.to_owned(), format_macro_value(&config_value.value));
    }
    Ok(summary)
}
