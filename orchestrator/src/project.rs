//! Locates a project, loads its manifest and resolves its settings.

use std::ffi::OsString;

use camino::Utf8PathBuf;
use gantry_config::environment::Environment;
use gantry_config::manifest::{FILE_NAME, Manifest};
use gantry_config::settings::{self, Arguments, SavedSettingsPolicy, Settings};
use gantry_diagnostics::diagnostic::{Diagnostic, Result};
use gantry_diagnostics::event::Events;

/// The location of a project and the sources of its settings. Loading starts no process.
#[derive(Clone)]
pub struct ProjectLoader {
    /// The project root. `None` searches the current directory and its ancestors.
    pub directory: Option<Utf8PathBuf>,
    pub arguments: Arguments,
    pub environment: Environment,
    pub events: Events,
}

impl ProjectLoader {
    /// Returns the directory that `-C` names, or else the current directory.
    pub fn get_base_directory(&self) -> Utf8PathBuf {
        let mut base_directory = self.environment.current_dir.clone();
        base_directory.extend(&self.directory);
        base_directory
    }

    pub fn load_manifest(&self) -> Result<Manifest> {
        self.find_manifest()?.ok_or_else(|| {
            let location = match &self.directory {
                Some(directory) => format!("`{directory}`"),
                None => format!("`{}` or above it", self.environment.current_dir),
            };
            Diagnostic::error(format!(
                "there is no `{FILE_NAME}` with a `[project]` table in {location}"
            ))
            .hint("`gantry init` starts a project, and `gantry import` translates a `configure` script")
            .into()
        })
    }

    /// Returns `None` outside a project.
    pub fn find_manifest(&self) -> Result<Option<Manifest>> {
        let current_dir = self.environment.current_dir.as_path();
        self.events.record_span("stage", "read the manifest", || match &self.directory {
            Some(directory) => Manifest::load(&current_dir.join(directory)),
            None => {
                let start_directories =
                    std::iter::once(current_dir).chain(self.environment.get_logical_dir());
                start_directories.map(Manifest::find).find_map(Result::transpose).transpose()
            }
        })
    }

    pub fn resolve_settings(
        &self,
        manifest: &Manifest,
        policy: SavedSettingsPolicy,
    ) -> Result<Settings> {
        let resolve_layers =
            || settings::resolve_settings(manifest, &self.arguments, &self.environment, policy);
        self.events.record_span("stage", "resolve the settings", resolve_layers)
    }
}

/// Returns `argv` without the program name, and rejects an argument that is not UTF-8.
pub fn decode_arguments(argv: impl IntoIterator<Item = OsString>) -> Result<Vec<String>> {
    let arguments = argv.into_iter().skip(1).map(|argument| {
        argument.into_string().map_err(|argument| {
            Diagnostic::error(format!("the argument {argument:?} is not UTF-8")).into()
        })
    });
    arguments.collect()
}
