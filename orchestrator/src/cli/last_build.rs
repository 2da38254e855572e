//! Records the settings of `build` and `test`, so that `install` and `package` do not silently
//! produce a different configuration.

use std::collections::BTreeMap;
use std::fs::File;
use std::time::SystemTime;

use camino::{Utf8Path, Utf8PathBuf};
use gantry_base::fs::{list_build_directories, remove_path};
use gantry_base::{Hasher, normalize_path};
use gantry_config::manifest::make_relative;
use gantry_config::settings::{SAVED_SETTINGS, Settings, list_available_profiles};
use gantry_config::stored::{load_state, store_state};
use gantry_diagnostics::diagnostic::{Diagnostic, IoContext, Result};
use gantry_diagnostics::origin::Origin;
use gantry_probes::shell_quote;
use serde::{Deserialize, Serialize};

use crate::project::ProjectLoader;

/// Relative to the build directory. Its modification time is the time of the build.
const RECORD_PATH: &str = ".gantry/last-build.json";
const FORMAT_VERSION: i64 = 1;

#[derive(Serialize, Deserialize)]
struct BuildRecord {
    /// Relative to the build directory, so that the record survives a move of both.
    project_directory: Utf8PathBuf,
    scope: BuildScope,
    unsaved_settings: Vec<UnsavedSetting>,
}

/// Whether the last build in a directory covered all installed files.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
enum BuildScope {
    /// Only `test` has run.
    Test,
    /// The last `build` named targets that omit an installed file.
    Partial {
        full_build_time: Option<SystemTime>,
    },
    Full,
}

/// A setting or a variable that was given for one run only. The value may be secret, so only its
/// digest is kept.
#[derive(Serialize, Deserialize)]
struct UnsavedSetting {
    name: String,
    is_variable: bool,
    value_digest: String,
    /// The argument, or the name of the environment variable.
    source: String,
}

/// A build directory in which this project was built.
struct Candidate {
    directory: Utf8PathBuf,
    record: BuildRecord,
    build_time: SystemTime,
}

impl UnsavedSetting {
    fn is_argument(&self) -> bool {
        !self.source.starts_with('$')
    }

    fn has_same_name(&self, other: &UnsavedSetting) -> bool {
        self.name == other.name && self.is_variable == other.is_variable
    }
}

impl Candidate {
    fn get_full_build_time(&self) -> Option<SystemTime> {
        match self.record.scope {
            BuildScope::Test => None,
            BuildScope::Partial { full_build_time } => full_build_time,
            BuildScope::Full => Some(self.build_time),
        }
    }
}

pub fn record_full_build(settings: &Settings) -> Result<()> {
    store_record(settings, BuildScope::Full, list_unsaved_settings(settings))
}

/// Keeps the settings of earlier builds, with which the other targets are still built.
pub fn record_partial_build(settings: &Settings) -> Result<()> {
    let mut unsaved_settings = list_unsaved_settings(settings);
    let mut full_build_time = None;
    if let Some(previous) = load_candidate(&settings.build_dir, &settings.root)
        && previous.record.scope != BuildScope::Test
    {
        full_build_time = previous.get_full_build_time();
        for setting in previous.record.unsaved_settings {
            if !unsaved_settings.iter().any(|other| other.has_same_name(&setting)) {
                unsaved_settings.push(setting);
            }
        }
    }
    store_record(settings, BuildScope::Partial { full_build_time }, unsaved_settings)
}

/// A test run does not replace the record of a `build`.
pub fn record_test_build(settings: &Settings) -> Result<()> {
    let candidate = load_candidate(&settings.build_dir, &settings.root);
    if candidate.is_some_and(|candidate| candidate.record.scope != BuildScope::Test) {
        return Ok(());
    }
    store_record(settings, BuildScope::Test, list_unsaved_settings(settings))
}

/// Makes the settings that `configure` last saved supersede all earlier builds.
pub fn record_configure(settings: &Settings) -> Result<()> {
    update_modification_time(&settings.build_dir.join(SAVED_SETTINGS));
    let path = settings.build_dir.join(RECORD_PATH);
    remove_path(&path).io_context("remove", &path)
}

/// Rejects a `subcommand` with no `--profile` and no `-B` if another directory was built after
/// the default directory was last configured or fully built.
pub fn check_build_directory(
    loader: &ProjectLoader,
    settings: &Settings,
    subcommand: &str,
) -> Result<()> {
    let Settings { root, build_dir, .. } = settings;
    if loader.arguments.selects_build_directory() {
        return Ok(());
    }
    let configure_time = get_modification_time(&build_dir.join(SAVED_SETTINGS));
    let build_time =
        load_candidate(build_dir, root).and_then(|candidate| candidate.get_full_build_time());
    if configure_time.is_some() && build_time.is_some() {
        return Ok(());
    }
    let mut directories = list_build_directories(root);
    directories.insert(loader.environment.current_dir.clone());
    let candidates = directories.iter().filter_map(|directory| load_candidate(directory, root));
    let mut candidates: Vec<_> = candidates
        .filter(|candidate| candidate.directory != *build_dir)
        .filter(|candidate| build_time.is_none() || candidate.record.scope != BuildScope::Test)
        .collect();
    candidates.sort_by_key(|candidate| std::cmp::Reverse(candidate.build_time));
    let Some(latest) = candidates.first() else { return Ok(()) };
    if Some(latest.build_time) < configure_time.max(build_time) {
        return Ok(());
    }
    let format_path = |path: &Utf8Path| make_relative(root, path);
    let error = Diagnostic::error(format!(
        "the last build was in `{}`, but `{subcommand}` defaults to `{}`",
        format_path(&latest.directory),
        format_path(build_dir)
    ));
    let format_choice = |directory: &Utf8Path, extra_arguments: String| {
        let option = format_directory_option(directory, root, &loader.environment.current_dir);
        format!("gantry {subcommand} {option}{extra_arguments}")
    };
    let choices = candidates
        .iter()
        .map(|other| format_choice(&other.directory, format_arguments(&other.record)))
        .chain([format_choice(build_dir, String::new())]);
    Err(choices
        .fold(error, Diagnostic::note)
        .hint("run one of these; `gantry configure` selects a configuration for later commands")
        .into())
}

/// Rejects a `subcommand` that would rebuild without a setting that the last build used.
pub fn check_unsaved_settings(settings: &Settings, subcommand: &str) -> Result<()> {
    let Some(candidate) = load_candidate(&settings.build_dir, &settings.root) else {
        return Ok(());
    };
    let (current_settings, variables) =
        (list_unsaved_settings(settings), settings.select_output_variables());
    let is_dropped = |setting: &&UnsavedSetting| {
        // An inherited environment variable is no explicit replacement for an argument.
        let is_replaced = current_settings.iter().any(|current| {
            current.has_same_name(setting) && (current.is_argument() || !setting.is_argument())
        });
        let value_digest = if setting.is_variable {
            hash_variable(&variables, &setting.name)
        } else if settings.list_output_affecting_names().any(|name| name == setting.name) {
            hash_value(settings, &setting.name)
        } else {
            return false;
        };
        !is_replaced && value_digest != setting.value_digest
    };
    let dropped_settings = candidate.record.unsaved_settings.iter().filter(is_dropped);
    let notes: Vec<_> = dropped_settings
        .map(|setting| format!("`{}` was set by {}", setting.name, setting.source))
        .collect();
    if notes.is_empty() {
        return Ok(());
    }
    let message = format!("`{subcommand}` would rebuild without settings that the last build had");
    Err(notes
        .into_iter()
        .fold(Diagnostic::error(message), Diagnostic::note)
        .hint("repeat them, save them with `gantry configure`, or run `gantry build` without them")
        .into())
}

/// Lists the settings and variables that this run's arguments or environment set.
fn list_unsaved_settings(settings: &Settings) -> Vec<UnsavedSetting> {
    let mut unsaved_settings = Vec::new();
    for name in settings.list_output_affecting_names() {
        let source = match settings.get_origin_by_name(name) {
            Origin::Argument(argument) => argument.to_string(),
            Origin::Environment { name, .. } => format!("${name}"),
            _ => continue,
        };
        let (name, value_digest) = (name.to_owned(), hash_value(settings, name));
        unsaved_settings.push(UnsavedSetting { name, is_variable: false, value_digest, source });
    }
    let variables = settings.select_output_variables();
    for name in variables.keys() {
        let source = match settings.get_variable_origin(name) {
            // Any variable can be an argument, including a credential.
            Origin::Argument(_) => format!("{name}=..."),
            Origin::Environment { .. } => format!("${name}"),
            _ => continue,
        };
        let (name, value_digest) = (name.clone(), hash_variable(&variables, name));
        unsaved_settings.push(UnsavedSetting { name, is_variable: true, value_digest, source });
    }
    unsaved_settings
}

fn store_record(
    settings: &Settings,
    scope: BuildScope,
    unsaved_settings: Vec<UnsavedSetting>,
) -> Result<()> {
    let project_directory = make_relative(&settings.build_dir, &settings.root);
    let record = BuildRecord { project_directory, scope, unsaved_settings };
    let path = settings.build_dir.join(RECORD_PATH);
    store_state(&path, FORMAT_VERSION, &record)?;
    update_modification_time(&path);
    Ok(())
}

fn load_candidate(directory: &Utf8Path, root: &Utf8Path) -> Option<Candidate> {
    let path = directory.join(RECORD_PATH);
    let record: BuildRecord = load_state(&path, FORMAT_VERSION).ok()??;
    if normalize_path(&directory.join(&record.project_directory)) != root {
        return None;
    }
    let build_time = get_modification_time(&path)?;
    Some(Candidate { directory: directory.to_owned(), record, build_time })
}

fn hash_variable(variables: &BTreeMap<String, String>, name: &str) -> String {
    Hasher::new("variable value").add_fields(variables.get(name)).finish().to_string()
}

fn hash_value(settings: &Settings, name: &str) -> String {
    let items = settings.get_items_by_name(name).iter().map(|item| &item.value);
    Hasher::new("setting value").add_fields(items).finish().to_string()
}

/// Formats the distinct arguments of `record`, each after a space.
fn format_arguments(record: &BuildRecord) -> String {
    let settings = record.unsaved_settings.iter().filter(|setting| setting.is_argument());
    let arguments: indexmap::IndexSet<_> = settings.map(|setting| &setting.source).collect();
    arguments.iter().map(|argument| format!(" {argument}")).collect()
}

fn format_directory_option(
    directory: &Utf8Path,
    root: &Utf8Path,
    current_dir: &Utf8Path,
) -> String {
    let profiles = directory.strip_prefix(root.join("build")).map(Utf8Path::as_str);
    let is_profile = |name: &str| list_available_profiles(root).contains(name);
    match profiles {
        Ok(profiles) if profiles.split('+').all(is_profile) => {
            format!("--profile {}", profiles.replace('+', ","))
        }
        _ if directory == current_dir => "-B .".to_owned(),
        _ => format!("-B {}", shell_quote(make_relative(current_dir, directory).as_str())),
    }
}

fn get_modification_time(path: &Utf8Path) -> Option<SystemTime> {
    path.metadata().and_then(|metadata| metadata.modified()).ok()
}

/// Ignores errors: the modification time of another user's file cannot be set.
fn update_modification_time(path: &Utf8Path) {
    _ = File::open(path).and_then(|file| file.set_modified(SystemTime::now()));
}
