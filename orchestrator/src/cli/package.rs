//! `gantry package`.

use std::collections::BTreeSet;

use camino::Utf8PathBuf;
use gantry_base::normalize_path;
use gantry_config::settings::SavedSettingsPolicy;
use gantry_diagnostics::diagnostic::Result;
use gantry_package::BuiltProject;
use gantry_package::dist::{Format, GantryOutputs, PackageWriter, Release, VersionPolicy};
use gantry_plan::lock::{Lock, capture_snapshot};
use gantry_plan::overwrite_guard;

use super::install::StripOptions;
use super::last_build;
use super::skipped::SkipPolicy;
use crate::pipeline::Pipeline;
use crate::session::{BuildSession, Builder};

#[derive(clap::Args)]
pub struct Options {
    /// The formats to write in addition to the SBOM and the checksums
    #[arg(long = "format", value_name = "FORMAT", value_delimiter = ',', default_value = "tar")]
    formats: Vec<Format>,
    /// The output directory [default: dist/ in the build directory]
    #[arg(short, long, value_name = "DIR")]
    output: Option<Utf8PathBuf>,
    /// Use a snapshot version, regardless of the tag, the branch and uncommitted changes
    #[arg(long)]
    snapshot: bool,
    /// Reject a commit that has no version tag and is on no release branch
    #[arg(long, conflicts_with = "snapshot")]
    require_release: bool,
    #[command(flatten)]
    strip_options: StripOptions,
    #[command(flatten)]
    skip_policy: SkipPolicy,
}

pub fn run_package(options: &Options, pipeline: &Pipeline, builder: &Builder) -> Result<()> {
    let events = &builder.events;
    let manifest = pipeline.loader.load_manifest()?;
    let settings = pipeline.loader.resolve_settings(&manifest, SavedSettingsPolicy::Load)?;
    let formats: BTreeSet<_> = options.formats.iter().copied().collect();
    if formats.iter().any(|&format| format != Format::Source) {
        last_build::check_build_directory(&pipeline.loader, &settings, "package")?;
        last_build::check_unsaved_settings(&settings, "package")?;
    }
    let configured_project = pipeline.configure_with_settings(manifest, settings)?;
    let settings = &configured_project.validated_settings.settings;
    let output_directory = match &options.output {
        Some(output_directory) => {
            normalize_path(&pipeline.loader.environment.current_dir.join(output_directory))
        }
        None => settings.build_dir.join("dist"),
    };
    let version_policy = if options.snapshot {
        VersionPolicy::Snapshot
    } else if options.require_release {
        VersionPolicy::Release
    } else {
        VersionPolicy::Auto
    };
    let in_source_outputs = overwrite_guard::list_in_source_outputs(&configured_project.manifest)?;
    let excluded_outputs = GantryOutputs::collect(
        &configured_project.manifest,
        settings,
        &output_directory,
        &in_source_outputs,
    );
    let release =
        Release::detect(&configured_project.manifest, settings, &excluded_outputs, version_policy)?;
    let version = release.version.clone();
    let session = builder.start_session_from(configured_project)?;
    let project =
        BuiltProject { inputs: session.configured_project.as_plan_inputs(), plan: &session.plan };
    // Every format is checked before any is built.
    let mut format_builds = Vec::new();
    for format in formats {
        let format_session = start_format_build(format, project, pipeline, builder)?;
        let session = format_session.as_ref().unwrap_or(&session);
        let built_project = BuiltProject {
            inputs: session.configured_project.as_plan_inputs(),
            plan: &session.plan,
        };
        if format != Format::Source {
            options
                .skip_policy
                .check_targets(gantry_package::list_skipped_targets(built_project)?)?;
        }
        if pipeline.is_locked && Format::DISTRIBUTIONS.contains(&format) {
            let current_snapshot =
                capture_snapshot(built_project.inputs, built_project.plan, events)?;
            Lock::load(&built_project.inputs.manifest.root)?
                .check_snapshot(&current_snapshot, Some(&format.get_name()))?;
        }
        format_builds.push((format, format_session));
    }
    project.plan.report_skipped_targets(events);

    // Outlives `writer`, so that a signal does not prevent the removal of its temporary files.
    let interrupt = &builder.interrupt;
    let _deferral = interrupt.defer();
    let mut writer = PackageWriter::new(
        project,
        release,
        &options.formats,
        &output_directory,
        &excluded_outputs,
        events,
        interrupt,
    )?;
    for (format, format_session) in format_builds {
        let session = format_session.as_ref().unwrap_or(&session);
        if format != Format::Source {
            let goals = gantry_package::list_install_goals(BuiltProject {
                inputs: session.configured_project.as_plan_inputs(),
                plan: &session.plan,
            })?;
            session.build(&goals)?;
            writer.record_read_files(&session.list_existing_source_inputs(&goals)?);
        }
        writer.add_format(
            format,
            BuiltProject {
                inputs: session.configured_project.as_plan_inputs(),
                plan: &session.plan,
            },
            options.strip_options.get_mode(),
        )?;
    }
    let paths = writer.publish_packages(project)?;
    events.emit_status(
        "Packaged",
        format!("{} {version}", project.inputs.manifest.project.to_file_name()),
    );
    paths.iter().for_each(|path| events.emit_data(path));
    Ok(())
}

/// Starts a separate build if `format` adds installation directories, which can be compiled in.
fn start_format_build<'a>(
    format: Format,
    project: BuiltProject,
    pipeline: &Pipeline,
    builder: &'a Builder,
) -> Result<Option<BuildSession<'a>>> {
    let directories = format.get_default_directories(project.inputs)?;
    if directories.is_empty() {
        return Ok(None);
    }
    let build_dir = project.plan.graph.layout().get_state_directory().join(format.get_name());
    builder.start_session_from(pipeline.configure_variant(&directories, &build_dir)?).map(Some)
}
