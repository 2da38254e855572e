//! `gantry install`.

use camino::Utf8PathBuf;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use gantry_config::manifest::packaging::Part;
use gantry_config::settings::SavedSettingsPolicy;
use gantry_diagnostics::diagnostic::Result;
use gantry_package::{BuiltProject, Destination, StripMode};

use super::last_build;
use super::skipped::SkipPolicy;
use crate::pipeline::Pipeline;
use crate::session::Builder;

#[derive(clap::Args)]
pub struct Options {
    /// Prepend this directory to every path [default: $DESTDIR]
    #[arg(long, value_name = "DIR")]
    destdir: Option<Utf8PathBuf>,
    /// Install only these parts
    #[arg(long = "part", value_name = "PART", value_delimiter = ',', value_parser = create_part_parser())]
    parts: Vec<Part>,
    #[command(flatten)]
    strip_options: StripOptions,
    /// Print the paths, and install nothing
    #[arg(long)]
    list: bool,
    /// Install the outputs of the last build without building; recommended under sudo
    #[arg(long)]
    no_build: bool,
    #[command(flatten)]
    skip_policy: SkipPolicy,
}

#[derive(clap::Args)]
pub struct StripOptions {
    /// Remove symbols and debug information
    #[arg(long)]
    strip: bool,
    /// Move debug information to separate files, where debuggers find it
    #[arg(long)]
    split_debug: bool,
}

impl StripOptions {
    pub fn get_mode(&self) -> StripMode {
        if self.split_debug {
            StripMode::Split
        } else if self.strip {
            StripMode::Discard
        } else {
            StripMode::Keep
        }
    }
}

fn create_part_parser() -> impl TypedValueParser<Value = Part> {
    let find_part = |name: String| Part::ALL.iter().copied().find(|part| part.as_str() == name);
    PossibleValuesParser::new(Part::ALL.iter().map(|part| part.as_str()))
        .try_map(move |name| find_part(name).ok_or("no such part"))
}

pub fn run_install(options: &Options, pipeline: &Pipeline, builder: &Builder) -> Result<()> {
    let manifest = pipeline.loader.load_manifest()?;
    let settings = pipeline.loader.resolve_settings(&manifest, SavedSettingsPolicy::Load)?;
    last_build::check_build_directory(&pipeline.loader, &settings, "install")?;
    if !options.no_build {
        last_build::check_unsaved_settings(&settings, "install")?;
    }
    let configured_project = pipeline.configure_with_settings(manifest, settings)?;
    if options.no_build {
        let plan = configured_project.create_plan(&builder.events)?;
        let built_project =
            BuiltProject { inputs: configured_project.as_plan_inputs(), plan: &plan };
        options.skip_policy.check_targets(gantry_package::list_skipped_targets(built_project)?)?;
        let stale_steps = builder.list_stale_steps(
            &configured_project,
            &plan.graph,
            &gantry_package::list_install_goals(built_project)?,
        )?;
        gantry_package::check_existing_outputs(built_project, &stale_steps, &builder.events)?;
        return install_files(options, built_project, builder);
    }
    let session = builder.start_session_from(configured_project)?;
    let built_project =
        BuiltProject { inputs: session.configured_project.as_plan_inputs(), plan: &session.plan };
    options.skip_policy.check_targets(gantry_package::list_skipped_targets(built_project)?)?;
    session.build(&gantry_package::list_install_goals(built_project)?)?;
    install_files(options, built_project, builder)?;
    session.unlock_and_leak();
    Ok(())
}

fn install_files(options: &Options, built_project: BuiltProject, builder: &Builder) -> Result<()> {
    let events = &builder.events;
    built_project.plan.report_skipped_targets(events);
    let destination = Destination::new(
        &built_project.inputs.validated_settings.settings,
        options.destdir.as_deref(),
    );
    let strip = options.strip_options.get_mode();
    if options.list {
        let paths =
            gantry_package::list_install_paths(built_project, &destination, strip, &options.parts)?;
        paths.iter().for_each(|path| events.emit_data(path));
        return Ok(());
    }
    gantry_package::install(
        built_project,
        &destination,
        strip,
        &options.parts,
        events,
        &builder.interrupt,
    )
}
