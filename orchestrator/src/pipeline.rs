//! Runs the stages from settings to a plan: flag checks, probes and planning.

use std::collections::BTreeSet;
use std::num::NonZeroUsize;
use std::sync::Arc;

use camino::Utf8Path;
use gantry_base::parallel;
use gantry_config::environment::Environment;
use gantry_config::manifest::Manifest;
use gantry_config::settings::{self, SavedSettingsPolicy, Settings};
use gantry_diagnostics::diagnostic::{Diagnostic, Result};
use gantry_diagnostics::event::{Events, report_tracing_warning};
use gantry_engine::exec::Interrupt;
use gantry_engine::graph::{Anchor, Layout};
use gantry_plan::configure::{self, ConfigValues, ProcessLog, UnmetPolicy};
use gantry_plan::external_sources::{ExternalSources, SOURCES_DIR};
use gantry_plan::flags::{self, ValidatedSettings};
use gantry_plan::lock::{self, Lock};
use gantry_plan::overwrite_guard;
use gantry_plan::plan::{self, Plan};
use gantry_probes::Prober;

use crate::project::ProjectLoader;

#[derive(Clone)]
pub struct ProbeOptions {
    /// `None` uses the outer jobserver, or one job per core.
    pub jobs: Option<NonZeroUsize>,
    /// `false` compiles each probe separately, and caches no result.
    pub is_batched: bool,
    /// Runs `command` probes even if they are cached.
    pub reruns_commands: bool,
    /// Whether the prober collects the paths that its results depend on.
    pub records_inputs: bool,
}

/// Configures the project that `loader` locates.
#[derive(Clone)]
pub struct Pipeline {
    pub loader: ProjectLoader,
    pub probe_options: ProbeOptions,
    /// Rejects any difference from `Gantry.lock`.
    pub is_locked: bool,
    pub interrupt: Interrupt,
}

/// A project with validated settings and probe results. No header is written yet.
pub struct ConfiguredProject {
    pub manifest: Manifest,
    pub validated_settings: ValidatedSettings,
    pub config_values: ConfigValues,
    in_source_outputs: BTreeSet<String>,
    log: ProcessLog,
    is_locked: bool,
}

impl Pipeline {
    pub fn configure(&self, policy: SavedSettingsPolicy) -> Result<ConfiguredProject> {
        let manifest = self.loader.load_manifest()?;
        let settings = self.loader.resolve_settings(&manifest, policy)?;
        self.configure_with_settings(manifest, settings)
    }

    /// Configures the project in `build_dir` with other installation `directories`. The caller
    /// enforces the lock file, which has a variant for each package format.
    pub fn configure_variant(
        &self,
        directories: &[(&str, String)],
        build_dir: &Utf8Path,
    ) -> Result<ConfiguredProject> {
        let manifest = self.loader.load_manifest()?;
        let mut arguments = self.loader.arguments.clone();
        for (name, directory) in directories {
            arguments.set_value(name, directory, "the package format");
        }
        let mut settings = settings::resolve_settings(
            &manifest,
            &arguments,
            &self.loader.environment,
            SavedSettingsPolicy::Load,
        )?;
        settings.build_dir = build_dir.to_owned();
        Ok(ConfiguredProject {
            is_locked: false,
            ..self.configure_with_settings(manifest, settings)?
        })
    }

    pub fn configure_with_settings(
        &self,
        manifest: Manifest,
        settings: Settings,
    ) -> Result<ConfiguredProject> {
        self.configure_with_policy(manifest, settings, UnmetPolicy::Reject)
    }

    pub fn configure_with_policy(
        &self,
        manifest: Manifest,
        settings: Settings,
        policy: UnmetPolicy,
    ) -> Result<ConfiguredProject> {
        let log = ProcessLog::default();
        let prober = self.create_prober(&settings, &log);
        let validated_settings =
            self.loader.events.record_span("stage", "check the flags", || {
                flags::validate_settings(&manifest, settings, prober)
            })?;
        let config_values = self.loader.events.record_span("stage", "probe", || {
            configure::resolve_config_values(
                &manifest,
                &validated_settings,
                &self.loader.events,
                policy,
            )
        })?;
        let in_source_outputs =
            overwrite_guard::list_glob_exclusions(&manifest, &validated_settings.settings)?;
        Ok(ConfiguredProject {
            manifest,
            validated_settings,
            config_values,
            in_source_outputs,
            log,
            is_locked: self.is_locked,
        })
    }

    /// Creates a prober for a subcommand that needs no project.
    pub fn create_standalone_prober(&self) -> Prober {
        Prober::new(
            self.create_prober_options(
                &self.loader.environment,
                &self.loader.environment.current_dir,
            ),
        )
    }

    fn create_prober_options(
        &self,
        environment: &Environment,
        root: &Utf8Path,
    ) -> gantry_probes::Options {
        let variables =
            environment.list_variables().map(|(name, value)| (name.into(), value.into()));
        let options = gantry_probes::Options::new(root.to_owned(), variables.collect());
        gantry_probes::Options { signals: Some(Arc::new(self.interrupt.clone())), ..options }
    }

    fn create_prober(&self, settings: &Settings, log: &ProcessLog) -> Arc<Prober> {
        let mut options = self.create_prober_options(&settings.environment, &settings.root);
        options.cache_dir = Some(settings.get_cache_dir());
        options.pass_env = settings.list_passed_patterns();
        options.jobs = resolve_job_count(self.probe_options.jobs);
        options.batch = self.probe_options.is_batched;
        options.uses_outer_jobserver = self.probe_options.jobs.is_none();
        options.reruns_user_commands = self.probe_options.reruns_commands;
        options.observer = Some(log.create_observer(&self.loader.events));
        let mut prober = Prober::new(options);
        if self.probe_options.records_inputs {
            prober.record_inputs();
        }
        Arc::new(prober)
    }
}

/// Returns `jobs`, or else the number of cores.
pub fn resolve_job_count(jobs: Option<NonZeroUsize>) -> usize {
    jobs.map_or_else(parallel::count_cores, usize::from)
}

impl ConfiguredProject {
    pub fn as_plan_inputs(&self) -> plan::PlanInputs<'_> {
        plan::PlanInputs {
            manifest: &self.manifest,
            validated_settings: &self.validated_settings,
            config_values: &self.config_values,
            in_source_outputs: &self.in_source_outputs,
        }
    }

    /// Plans every target, and validates the flags of each.
    pub fn create_plan(&self, events: &Events) -> Result<Plan> {
        let plan =
            events.record_span("stage", "plan", || plan::create_plan(self.as_plan_inputs()))?;
        if self.is_locked {
            let mut current_snapshot =
                lock::capture_snapshot(self.as_plan_inputs(), &plan, events)?;
            let lock = Lock::load(&self.manifest.root)?;
            if lock.has_format1_entry(&current_snapshot) {
                current_snapshot.use_format1_digests(self.as_plan_inputs(), &plan, events)?;
            }
            lock.check_snapshot(&current_snapshot, None)?;
        }
        report_tracing_warning(events);
        plan.warnings.iter().for_each(|warning| events.emit_diagnostic(warning));
        Ok(plan)
    }

    /// Writes the generated files, and returns whether anything changed. Emits the summary
    /// and the warnings after a change, or if `always_report` is set.
    pub fn write_generated_files(&self, events: &Events, always_report: bool) -> Result<bool> {
        let ConfiguredProject { manifest, validated_settings, config_values, log, .. } = self;
        let settings = &validated_settings.settings;
        let summary = configure::format_summary(manifest, validated_settings, config_values)?;
        // The warnings are stored, so that a new warning counts as a change and an old one is not repeated.
        let warnings = self.collect_warnings();
        let report =
            warnings.iter().fold(summary.clone(), |text, warning| text + &warning.to_string());
        let write_files =
            || configure::write_configuration(config_values, &report, log, &settings.build_dir);
        let has_changed = events.record_span("stage", "write headers", write_files)?;
        // A disabled external source is kept, so that enabling it again unpacks nothing.
        ExternalSources::new(settings, events).remove_unused_copies(|name| {
            let is_copy = |dir: &Utf8Path| dir.starts_with(settings.build_dir.join(SOURCES_DIR));
            manifest.sources.iter().any(|source| *source.name == name)
                && config_values.get_source_directory(name).is_none_or(is_copy)
        })?;
        if has_changed || always_report {
            warnings.iter().for_each(|warning| events.emit_diagnostic(warning));
            let project = &manifest.project;
            let build_directory =
                Layout::new(&settings.root, &settings.build_dir).format_path(Anchor::Build, "");
            let (probe_count, cached_count) =
                (config_values.probe_count, config_values.cached_probe_count);
            let probe_summary = if probe_count == 0 {
                String::new()
            } else {
                format!(" (probes: {probe_count}, cached: {cached_count})")
            };
            events.emit_status(
                "Configured",
                format!(
                    "{} {} in {build_directory}{probe_summary}",
                    *project.name, *project.version
                ),
            );
            events.emit_text(summary);
        }
        Ok(has_changed)
    }

    pub fn emit_warnings(&self, events: &Events) {
        self.collect_warnings().iter().for_each(|warning| events.emit_diagnostic(warning));
    }

    fn collect_warnings(&self) -> Vec<Diagnostic> {
        [self.validated_settings.take_warnings(), self.config_values.warnings.clone()].concat()
    }
}
