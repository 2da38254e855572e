//! Writes the generated files and `config.log` to the build directory.

use std::fmt::Write;
use std::os::unix::fs::PermissionsExt;
use std::sync::{Arc, Mutex, PoisonError};

use camino::{Utf8Component, Utf8Path, Utf8PathBuf};
use gantry_base::fs::STATE_DIR;
use gantry_base::write_atomic_in;
use gantry_config::stored::{load_state, store_state};
use gantry_diagnostics::diagnostic::{IoContext, Result};
use gantry_diagnostics::event::{Event, Events};
use gantry_diagnostics::redact::redact_credentials;
use gantry_probes::Observer;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::config_values::{ConfigValues, GeneratedFile, Provenance};
use super::explain::format_assignment;

pub const CONFIG_LOG: &str = "config.log";
const STATE_FILE: &str = ".gantry/configured.json";
const FORMAT_VERSION: i64 = 1;
const LOG_HEADING: &str = "
# The commands of the last run that started any. Cached results start none:
# `gantry explain NAME` shows the probe log of one result.
";

/// A text log of every process that the probes started.
#[derive(Clone, Default)]
pub struct ProcessLog(Arc<Mutex<String>>);

impl ProcessLog {
    pub fn create_observer(&self, events: &Events) -> Observer {
        let (log, events) = (self.clone(), events.clone());
        Arc::new(move |event| {
            let (name, start, duration) = (event.purpose, event.start_time, event.duration);
            events.send(Event::Span { category: "probe", name, start, duration });
            let mut text = log.0.lock().unwrap_or_else(PoisonError::into_inner);
            _ = write!(text, "\n# {name} ({duration:.1?})\n{}", event.output);
        })
    }

    fn take_text(&self) -> String {
        std::mem::take(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

/// The outputs of the previous configure, used to remove files that are no longer generated.
#[derive(Default, PartialEq, Serialize, Deserialize)]
struct State {
    files: Vec<Utf8PathBuf>,
    report: String,
}

impl State {
    fn load(build_dir: &Utf8Path) -> Result<State> {
        let is_inside_build_dir = |path: &Utf8PathBuf| {
            path != ""
                && path.components().all(|component| matches!(component, Utf8Component::Normal(_)))
        };
        let state: Option<State> = load_state(&build_dir.join(STATE_FILE), FORMAT_VERSION)?;
        Ok(state.filter(|state| state.files.iter().all(is_inside_build_dir)).unwrap_or_default())
    }
}

/// Lists the files that configure has written, relative to `build_dir`.
pub fn list_recorded_files(build_dir: &Utf8Path) -> Result<Vec<Utf8PathBuf>> {
    Ok(State::load(build_dir)?.files)
}

/// Whether `build_dir` has been configured, even if it was copied without its hidden files.
pub fn is_configured(build_dir: &Utf8Path) -> bool {
    let has_log_heading =
        |log: Vec<u8>| memchr::memmem::find(&log, LOG_HEADING.as_bytes()).is_some();
    build_dir.join(STATE_FILE).exists()
        || std::fs::read(build_dir.join(CONFIG_LOG)).is_ok_and(has_log_heading)
}

/// Returns whether the configuration differs from the previous one in `build_dir`.
pub fn write_configuration(
    config_values: &ConfigValues,
    summary: &str,
    log: &ProcessLog,
    build_dir: &Utf8Path,
) -> Result<bool> {
    let old_state = State::load(build_dir)?;
    let files = config_values
        .iter_generated_paths()
        .chain([CONFIG_LOG.into()])
        .map(Utf8Path::to_owned)
        .collect();
    let new_state = State { files, report: format_report(config_values, summary) };
    let current_files: FxHashSet<_> = new_state.files.iter().collect();
    for stale_path in old_state
        .files
        .iter()
        .filter(|path| !current_files.contains(path))
        .map(|path| build_dir.join(path))
    {
        if stale_path.exists() {
            std::fs::remove_file(&stale_path).io_context("remove", &stale_path)?;
        }
    }
    // Stored after the removals and before the writes, so that every file on disk is listed.
    let mut has_changed = new_state != old_state;
    if has_changed {
        store_state(&build_dir.join(STATE_FILE), FORMAT_VERSION, &new_state)?;
    }
    for file in &config_values.files {
        has_changed |= write_generated_file(file, build_dir)?;
    }
    let process_log_text = log.take_text();
    if has_changed || !process_log_text.is_empty() {
        write_atomic_in(
            &build_dir.join(STATE_DIR),
            &build_dir.join(CONFIG_LOG),
            redact_credentials(&[&new_state.report, LOG_HEADING, &process_log_text].concat())
                .as_bytes(),
        )?;
    }
    Ok(has_changed)
}

fn write_generated_file(file: &GeneratedFile, build_dir: &Utf8Path) -> Result<bool> {
    let path = build_dir.join(&file.path);
    let has_changed = write_atomic_in(&build_dir.join(STATE_DIR), &path, &file.content)?;
    let mode = path.metadata().io_context("read", &path)?.permissions().mode();
    let expected_mode = if file.is_executable { mode | (mode & 0o444) >> 2 } else { mode & !0o111 };
    if expected_mode != mode {
        std::fs::set_permissions(&path, PermissionsExt::from_mode(expected_mode))
            .io_context("set the permissions of", &path)?;
    }
    Ok(has_changed)
}

fn format_report(config_values: &ConfigValues, summary: &str) -> String {
    let mut report = format!("{summary}\n");
    for (name, config_value) in config_values
        .iter()
        .filter(|(_, config_value)| !matches!(config_value.provenance, Provenance::Setting))
    {
        _ = writeln!(report, "{}", format_assignment(name, config_value));
    }
    report
}
