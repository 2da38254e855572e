//! `gantry explain`.

use gantry_config::manifest::Scope;
use gantry_config::settings::SavedSettingsPolicy;
use gantry_diagnostics::diagnostic::{Diagnostic, Result, Severity};
use gantry_diagnostics::redact::redact_credentials;
use gantry_plan::configure;
use gantry_plan::configure::UnmetPolicy;
use gantry_plan::flags;

use crate::pipeline::{ConfiguredProject, Pipeline};
use crate::session::Builder;

#[derive(clap::Args)]
pub struct Options {
    /// A setting, option, flag, macro, package or target; without one, all effective settings
    #[arg(allow_hyphen_values = true)]
    name: Option<String>,
}

pub fn run_explain(options: &Options, pipeline: &Pipeline, builder: &Builder) -> Result<()> {
    builder.events.emit_data(redact_credentials(&create_explanation(
        options.name.as_deref(),
        pipeline,
        builder,
    )?));
    Ok(())
}

fn create_explanation(
    name: Option<&str>,
    pipeline: &Pipeline,
    builder: &Builder,
) -> Result<String> {
    let manifest = pipeline.loader.load_manifest()?;
    let settings = pipeline.loader.resolve_settings(&manifest, SavedSettingsPolicy::Load)?;
    let Some(name) = name else { return Ok(settings.format_overview()) };
    // Settings are explained without validation, so that conflicting values can be inspected.
    let layers = settings.explain_setting(name).or_else(|| flags::explain_flag(&settings, name));
    let is_package = manifest.packages.iter().any(|package| package.name.value == name);
    let is_target = manifest.targets.iter().any(|target| target.name.value == name);
    if let Some(layers) = layers.as_ref().filter(|_| !is_package && !is_target) {
        return Ok(layers.clone());
    }
    let configured_project =
        pipeline.configure_with_policy(manifest, settings, UnmetPolicy::Record)?;
    let config_values = &configured_project.config_values;
    for error in &config_values.unmet_requirements {
        builder
            .events
            .emit_diagnostic(&Diagnostic { severity: Severity::Warning, ..error.clone() });
    }
    if is_target {
        let status = match config_values.unmet_requirements.first() {
            Some(error) => format!("`{name}` cannot be built: {}\n", error.message),
            None => explain_target(&configured_project, name, builder)?,
        };
        return Ok(layers.unwrap_or_default() + &status);
    }
    let targets =
        configured_project.manifest.targets.iter().map(|target| target.name.value.clone());
    match configure::explain_value(
        name,
        config_values,
        &configured_project.validated_settings.prober,
    )? {
        Some(probe_log) => Ok(layers.unwrap_or_default() + &probe_log),
        None => Err(Diagnostic::error(format!("unknown name `{name}`"))
            .suggest_closest(name, config_values.list_names().into_iter().chain(targets))
            .into()),
    }
}

/// Describes the steps that a build of `target` would run, and why. Writes nothing.
fn explain_target(
    configured_project: &ConfiguredProject,
    target: &str,
    builder: &Builder,
) -> Result<String> {
    let plan = configured_project.create_plan(&builder.events)?;
    if let Some(skipped_target) =
        plan.skipped_targets.iter().find(|candidate| candidate.target.value == target)
    {
        let hint = skipped_target.skip_reason.hint.iter().map(|hint| format!("hint: {hint}\n"));
        let reason = &skipped_target.skip_reason.reason;
        return Ok(format!("`{target}` is skipped: {reason}\n{}", hint.collect::<String>()));
    }
    let goals = plan.resolve_goals(&[target.to_owned()])?;
    let stale_steps = builder.list_stale_steps(configured_project, &plan.graph, &goals)?;
    let status = if stale_steps.is_empty() { "is up to date" } else { "would be rebuilt:" };
    let lines = stale_steps.iter().map(|step| format!("  {step}\n"));
    Ok(format!("`{target}` {status}\n{}", lines.collect::<String>()))
}
