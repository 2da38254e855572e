//! Runs the engine on a planned project, in its locked build directory.

use std::mem::ManuallyDrop;
use std::num::NonZeroUsize;
use std::time::Instant;

use camino::Utf8PathBuf;
use gantry_base::Hasher;
use gantry_base::fs::can_write_in;
use gantry_base::jobserver::JOBSERVER_VARIABLES;
use gantry_base::trace::TRACING_VARIABLE;
use gantry_config::settings::{SavedSettingsPolicy, Settings, keys};
use gantry_config::vcs::get_source_date_epoch;
use gantry_diagnostics::diagnostic::{Diagnostic, Result};
use gantry_diagnostics::event::{Event, Events};
use gantry_diagnostics::origin::Located;
use gantry_engine::exec::cache::{Cache, parse_size};
use gantry_engine::exec::{BuildDirectory, BuildOptions, BuildStats, Engine, Interrupt};
use gantry_engine::graph::{Anchor, FileId, Graph, Layout};
use gantry_plan::overwrite_guard;
use gantry_plan::plan::{self, Plan};
use gantry_probes::inputs::ToolState;

use crate::pipeline::{ConfiguredProject, Pipeline};
use crate::step_environment::{select_launcher_variables, select_unkeyed_variables};

/// The crates whose code can affect the inputs or the outputs of a step.
const SOURCE_DIGESTS: [&str; 6] = [
    gantry_base::SOURCE_DIGEST,
    gantry_probes::SOURCE_DIGEST,
    gantry_engine::SOURCE_DIGEST,
    gantry_remangle::SOURCE_DIGEST,
    gantry_plan::SOURCE_DIGEST,
    crate::SOURCE_DIGEST,
];

/// The options for running build steps.
pub struct Builder {
    /// `None` uses the outer jobserver, or one job per core.
    pub jobs: Option<NonZeroUsize>,
    /// Continues after a step fails.
    pub keep_going: bool,
    pub events: Events,
    pub interrupt: Interrupt,
}

/// A configured and planned project, with its build directory locked and its headers written.
pub struct BuildSession<'a> {
    pub configured_project: ConfiguredProject,
    pub plan: Plan,
    builder: &'a Builder,
    engine: Engine,
    build_directory: BuildDirectory,
    start_time: Instant,
}

impl Builder {
    /// Configures the project with its saved settings, and starts a session.
    pub fn start_session(&self, pipeline: &Pipeline) -> Result<BuildSession<'_>> {
        let start_time = Instant::now();
        let configured_project = pipeline.configure(SavedSettingsPolicy::Load)?;
        Ok(BuildSession { start_time, ..self.start_session_from(configured_project)? })
    }

    pub fn start_session_from(
        &self,
        configured_project: ConfiguredProject,
    ) -> Result<BuildSession<'_>> {
        let (events, start_time) = (&self.events, Instant::now());
        configured_project.config_values.reject_unresolved()?;
        let layout = create_layout(&configured_project.validated_settings.settings);
        // A rejected project must not create a build directory, so a new one is locked after planning.
        let lock_directory = || BuildDirectory::lock(layout.clone(), events);
        let early_lock =
            if layout.get_state_directory().exists() { Some(lock_directory()?) } else { None };
        let engine = early_lock.as_ref().map(|_| Engine::start(&layout));
        let plan = configured_project.create_plan(events)?;
        configured_project.reserve_build_directory(&plan)?;
        let build_directory = early_lock.map_or_else(lock_directory, Ok)?;
        let has_written = configured_project.write_generated_files(events, false)?;
        plan::compile_commands::write_database(&plan.graph)?;
        let engine = engine.filter(|_| !has_written).unwrap_or_else(|| Engine::start(&layout));
        Ok(BuildSession {
            configured_project,
            plan,
            builder: self,
            engine,
            build_directory,
            start_time,
        })
    }

    /// Lists each step that a build of `goals` would run, with the reason. Writes nothing.
    pub fn list_stale_steps(
        &self,
        configured_project: &ConfiguredProject,
        graph: &Graph,
        goals: &[FileId],
    ) -> Result<Vec<String>> {
        let settings = &configured_project.validated_settings.settings;
        let engine = Engine::start(graph.layout());
        for file in &configured_project.config_values.files {
            let formatted_path = graph.layout().format_path(Anchor::Build, file.path.as_str());
            engine.assume_file_content(&formatted_path, &file.content, file.is_executable)?;
        }
        let get_date = || get_source_date(settings);
        let stale_steps = engine.explain_build(
            graph,
            goals,
            &self.create_engine_options(settings, &get_date)?,
        )?;
        let format_line = |(id, reason): &(_, String)| {
            format!("{}: {reason}", graph.describe_step(graph.get_step(*id)))
        };
        Ok(stale_steps.iter().map(format_line).collect())
    }

    fn create_engine_options<'a>(
        &'a self,
        settings: &'a Settings,
        get_date: &'a (dyn Fn() -> Option<String> + Sync),
    ) -> Result<BuildOptions<'a>> {
        let environment = &settings.environment;
        let tool_state = ToolState::new(|name| environment.get(name), &settings.root);
        let outer_makeflags = JOBSERVER_VARIABLES.iter().filter_map(|name| environment.get(name));
        Ok(BuildOptions {
            jobs: self.jobs,
            link_jobs: settings.get_count(keys::LINK_JOBS)?.unwrap_or(NonZeroUsize::MIN),
            launcher_jobs: settings.get_count(keys::LAUNCHER_JOBS)?,
            keep_going: self.keep_going,
            cache: if settings.is_enabled(keys::CACHE) {
                Some(open_cache(settings)?)
            } else {
                None
            },
            remote_cache: settings.get_remote_cache()?,
            outer_makeflags: outer_makeflags.map(str::to_owned).collect(),
            is_tracing_disabled: environment.get(TRACING_VARIABLE) == Some("off"),
            filter_trace: Box::new(move |trace| tool_state.exclude_from(trace)),
            code_digest: Hasher::default().add_fields(SOURCE_DIGESTS).finish(),
            unkeyed_variables: select_unkeyed_variables(environment),
            launcher_variables: select_launcher_variables(environment),
            keyed_variables: settings.select_passed_variables().into_iter().collect(),
            get_date,
            interrupt: &self.interrupt,
            events: &self.events,
        })
    }
}

impl ConfiguredProject {
    /// Rejects a build directory that is not writable, or in which outputs would overwrite user files.
    pub fn reserve_build_directory(&self, plan: &Plan) -> Result<()> {
        let layout = plan.graph.layout();
        if !can_write_in(&layout.get_state_directory()) {
            let message = format!("cannot write in the build directory `{}`", layout.build_dir());
            return Err(Diagnostic::error(message).hint("specify another path with `-B`").into());
        }
        overwrite_guard::reserve_outputs(&plan.graph, &self.config_values)
    }
}

impl BuildSession<'_> {
    /// Brings `goals` up to date, and reports the step counts and the duration.
    pub fn build(&self, goals: &[FileId]) -> Result<BuildStats> {
        let settings = &self.configured_project.validated_settings.settings;
        let get_date = || get_source_date(settings);
        let options = self.builder.create_engine_options(settings, &get_date)?;
        let stats =
            self.engine.build_goals(&self.build_directory, &self.plan.graph, goals, &options)?;
        let BuildStats { fresh_count, restored_count, run_count } = stats;
        let summary = if run_count + restored_count == 0 {
            "nothing to do".to_owned()
        } else {
            format!("{run_count} ran, {restored_count} restored, {fresh_count} fresh")
        };
        let seconds = self.start_time.elapsed().as_secs_f64();
        self.builder.events.emit_status("Finished", format!("in {seconds:.2}s: {summary}"));
        let record = serde_json::json!({
            "event": "finished", "ran": run_count, "restored": restored_count, "fresh": fresh_count, "seconds": seconds,
        });
        self.builder.events.send(Event::Record(&record));
        Ok(stats)
    }

    /// Lists the files and directories outside the build directory that the steps of `goals` read.
    pub fn list_existing_source_inputs(&self, goals: &[FileId]) -> Result<Vec<Utf8PathBuf>> {
        let mut paths = self.list_source_inputs(goals)?;
        paths.retain(|path| path.exists());
        Ok(paths)
    }

    /// Like [`Self::list_existing_source_inputs`], but includes searched paths that do not exist.
    pub fn list_source_inputs(&self, goals: &[FileId]) -> Result<Vec<Utf8PathBuf>> {
        self.engine.list_source_inputs(&self.plan.graph, goals)
    }

    /// Unlocks the build directory and leaks the rest. The process is about to exit, and freeing a
    /// large plan takes as long as checking its freshness.
    pub fn unlock_and_leak(self) {
        let BuildSession { configured_project, plan, engine, .. } = self;
        _ = ManuallyDrop::new((configured_project, plan, engine));
    }
}

pub fn create_layout(settings: &Settings) -> Layout {
    Layout::new(&settings.root, &settings.build_dir)
}

fn open_cache(settings: &Settings) -> Result<Cache> {
    let size = settings.get_text(keys::CACHE_SIZE).unwrap_or_default();
    Ok(Cache::new(&settings.get_cache_dir(), parse_cache_limit(&size)?))
}

pub fn parse_cache_limit(size: &Located<&str>) -> Result<u64, Diagnostic> {
    parse_size(size).ok_or_else(|| {
        let error = Diagnostic::error(format!("`cache-size` cannot be `{}`", size.value));
        error.with_origin(&size.origin).hint("write a size such as `500M` or `10G`")
    })
}

/// Returns the user's `SOURCE_DATE_EPOCH`, or else the commit time.
fn get_source_date(settings: &Settings) -> Option<String> {
    let user_value = settings.environment.get("SOURCE_DATE_EPOCH").map(str::to_owned);
    user_value.or_else(|| {
        Some(get_source_date_epoch(&settings.root, &settings.environment).ok()??.to_string())
    })
}
