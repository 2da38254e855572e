//! The arguments and variables of `gantry configure`, saved in the build directory for later
//! commands.

use std::fmt::Write as _;

use camino::{Utf8Path, Utf8PathBuf};
use gantry_base::write_if_changed;
use gantry_diagnostics::diagnostic::{Diagnostic, Error, Result};
use gantry_diagnostics::origin::{Located, Origin};

use super::arguments::Arguments;
use crate::manifest::{
    FromToml, Named, format_toml_key, format_toml_string, parse_toml, read_toml,
};
use crate::report_file::has_prefix;
use crate::stored;
use crate::table;
use crate::vcs::write_ignore_file;

/// Relative to the build directory.
pub const SAVED_SETTINGS: &str = "settings.toml";
/// Relative to the project root. Names the build directory used without `--profile` and `-B`.
const LAST_CONFIGURED: &str = "build/configured.toml";
const HEADING: &str = "# Written by `gantry configure`, which replaces it.";
const FORMAT_VERSION: i64 = 1;

table! {
    struct SettingsFile {
        arguments: Vec<Located<String>>,
        environment: Named<Located<String>>,
    }
}

table! {
    struct LastConfigured {
        // The field's name is the stored key.
        folder: String,
    }
}

#[derive(Debug, Default)]
pub struct SavedSettings {
    pub arguments: Arguments,
    pub environment: Vec<(String, Located<String>)>,
}

impl SavedSettings {
    pub fn load(root: &Utf8Path, build_dir: &Utf8Path) -> Result<SavedSettings> {
        let mut saved_settings = SavedSettings::default();
        let path = build_dir.join(SAVED_SETTINGS);
        let Some(file) = read_saved_file::<SettingsFile>(root, &path)? else {
            return Ok(saved_settings);
        };
        for token in file.arguments {
            if !saved_settings.arguments.parse_token(&token, token.origin.clone())? {
                let error = Diagnostic::error(format!("`{}` is not a setting", token.value));
                return Err(add_reconfigure_hint(error.with_origin(&token.origin).into()));
            }
        }
        saved_settings
            .environment
            .extend(file.environment.0.into_iter().map(|(name, value)| (name.value, value)));
        Ok(saved_settings)
    }

    pub fn store(&self, build_dir: &Utf8Path) -> Result<()> {
        let mut text = String::from("arguments = [\n");
        for token in self.arguments.tokens() {
            let _ = writeln!(text, "  {},", format_toml_string(token));
        }
        text.push_str("]\n\n[environment]\n");
        for (name, value) in &self.environment {
            let _ = writeln!(text, "{} = {}", format_toml_key(name), format_toml_string(value));
        }
        write_saved_file(&build_dir.join(SAVED_SETTINGS), &text)
    }
}

/// The build directory of the last `configure` without `-B`, if it still exists.
pub fn read_last_configured_dir(root: &Utf8Path) -> Result<Option<Utf8PathBuf>> {
    let last = read_saved_file::<LastConfigured>(root, &root.join(LAST_CONFIGURED))?;
    let directory = last.map(|last| root.join("build").join(last.folder));
    Ok(directory.filter(|directory| directory.join(SAVED_SETTINGS).exists()))
}

pub fn write_last_configured_dir(root: &Utf8Path, build_dir: &Utf8Path) -> Result<()> {
    let directory = format_toml_string(build_dir.file_name().unwrap_or_default());
    write_saved_file(&root.join(LAST_CONFIGURED), &format!("folder = {directory}\n"))?;
    write_ignore_file(&root.join("build"), "/.gitignore\n/configured.toml");
    Ok(())
}

/// Whether `path` is one of the files that `gantry configure` saves.
pub fn is_saved_settings_file(path: &Utf8Path) -> bool {
    has_prefix(path, HEADING)
}

/// Adds a hint on resetting saved settings if `diagnostic` involves one.
pub fn add_reset_hint(diagnostic: Diagnostic) -> Diagnostic {
    const RESET_HINT: &str = "`gantry configure` replaces what is saved";
    if !involves_saved_settings(&diagnostic) {
        return diagnostic;
    }
    let hint =
        diagnostic.hint.as_ref().map_or(RESET_HINT.into(), |hint| format!("{hint}; {RESET_HINT}"));
    diagnostic.hint(hint)
}

pub fn involves_saved_settings(diagnostic: &Diagnostic) -> bool {
    let mut origins = diagnostic.labels.iter().map(|(origin, _)| origin);
    origins
        .any(|origin| matches!(origin, Origin::File { file, .. } if file.text.starts_with(HEADING)))
}

fn read_saved_file<T: FromToml>(root: &Utf8Path, path: &Utf8Path) -> Result<Option<T>> {
    if !path.exists() {
        return Ok(None);
    }
    let name = path.strip_prefix(root).unwrap_or(path);
    let parse_content = |tree| stored::from_toml(tree, name.as_str(), FORMAT_VERSION);
    let result = read_toml(path, name.as_str()).and_then(parse_content);
    result
        .map(Some)
        .map_err(|error| check_replaceable(path).err().unwrap_or(add_reconfigure_hint(error)))
}

/// Rejects a `path` that contains a user's file, or a file in a newer format.
fn check_replaceable(path: &Utf8Path) -> Result<()> {
    let Ok(bytes) = std::fs::read(path) else { return Ok(()) };
    let text = String::from_utf8_lossy(&bytes);
    let text = text.trim_start_matches('\u{feff}');
    let format = parse_toml(text, "").ok().as_ref().and_then(stored::get_format);
    stored::reject_newer_format(path.as_str(), format.unwrap_or(FORMAT_VERSION), FORMAT_VERSION)?;
    // A crash can leave a file empty, or full of zeros.
    if text.starts_with(HEADING) || bytes.iter().all(|&byte| byte == 0) {
        return Ok(());
    }
    Err(Diagnostic::error(format!("`{path}` already exists, and Gantry did not write it"))
        .hint("move it, or build in another directory, with `-B`")
        .into())
}

/// Rejects a `build_dir` whose settings file `configure` cannot replace. Called before probing.
pub fn check_build_directory(build_dir: &Utf8Path) -> Result<()> {
    check_replaceable(&build_dir.join(SAVED_SETTINGS))
}

fn add_reconfigure_hint(error: Error) -> Error {
    let add_hint =
        |diagnostic: &Diagnostic| diagnostic.clone().hint("run `gantry configure` again");
    Error::InvalidInput(error.diagnostics().iter().map(add_hint).collect())
}

fn write_saved_file(path: &Utf8Path, body: &str) -> Result<()> {
    let text = format!("{HEADING}\nformat = {FORMAT_VERSION}\n{body}");
    check_replaceable(path)?;
    write_if_changed(path, text.as_bytes())?;
    Ok(())
}
