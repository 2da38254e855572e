//! Runs an installation: selects and fixes up the files, writes them, and records them.

use std::fs;

use camino::{Utf8Path, Utf8PathBuf};
use gantry_base::normalize_path;
use gantry_config::manifest::packaging::Part;
use gantry_config::settings::{Settings, keys};
use gantry_diagnostics::diagnostic::{Diagnostic, Result};
use gantry_diagnostics::event::Events;
use gantry_engine::exec::Interrupt;
use gantry_plan::plan::placement::normalize_absolute_path;

use super::export::PrefixMode;
use super::fixup::{FixedUpTree, FixupOptions, fix_up_tree};
use super::install_manifest::InstallManifest;
use super::installer::Installer;
use super::journal::Journal;
use super::run_path::is_system_libdir;
use super::select::{list_install_goals, select_files};
use super::{BuiltProject, StripMode};

/// The location of an installation.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Destination {
    /// `DESTDIR`; absolute.
    #[serde(rename = "stage")]
    pub destdir: Option<Utf8PathBuf>,
    pub prefix: Utf8PathBuf,
}

impl Destination {
    /// `destdir_option` takes precedence over the `DESTDIR` environment variable.
    pub fn new(settings: &Settings, destdir_option: Option<&Utf8Path>) -> Destination {
        let environment = &settings.environment;
        let destdir = destdir_option.map(Utf8Path::as_str).or(environment.get("DESTDIR"));
        let destdir = destdir.filter(|destdir| !destdir.is_empty()).map(|destdir| {
            if destdir.starts_with("~/") {
                settings.resolve_path(destdir)
            } else {
                normalize_path(&environment.current_dir.join(destdir))
            }
        });
        Destination { destdir, prefix: settings.get_directory(keys::PREFIX).to_owned() }
    }

    pub(super) fn to_staged_path(&self, path: &Utf8Path) -> Utf8PathBuf {
        let path = normalize_absolute_path(path);
        match &self.destdir {
            Some(destdir) => destdir.join(path.as_str().trim_start_matches('/')),
            None => path,
        }
    }
}

/// Checks the existing outputs for `--no-build`. `stale_steps` cause only a warning: some steps run
/// in every build, and `sudo` changes environment variables that others depend on.
pub fn check_existing_outputs(
    built_project: BuiltProject,
    stale_steps: &[String],
    events: &Events,
) -> Result<()> {
    let (graph, hint) =
        (&built_project.plan.graph, "run `gantry build` with the same settings first");
    if let Some(&file) = list_install_goals(built_project)?
        .iter()
        .find(|&&file| !graph.get_absolute_path(file).exists())
    {
        let error = Diagnostic::error(format!("`{}` is not built", graph.get_path(file)));
        return Err(error.hint(hint).into());
    }
    let rewrite_reason = built_project.inputs.config_values.files.iter().find_map(|file| {
        let old_content = fs::read(graph.layout().build_dir().join(&file.path)).unwrap_or_default();
        (old_content != file.content)
            .then(|| format!("`{}` would be written differently", file.path))
    });
    if let Some(reason) = rewrite_reason.or(stale_steps.first().cloned()) {
        let warning =
            Diagnostic::warning("the existing build outputs are out of date for these settings");
        events.emit_diagnostic(&warning.note(reason).hint(hint));
    }
    Ok(())
}

/// Returns the paths that [`install`] would write.
pub fn list_install_paths(
    built_project: BuiltProject,
    destination: &Destination,
    strip: StripMode,
    parts: &[Part],
) -> Result<Vec<Utf8PathBuf>> {
    let fixed_up_tree = prepare_tree(built_project, destination, strip, parts)?;
    Ok(fixed_up_tree.tree.0.keys().map(|path| destination.to_staged_path(path)).collect())
}

/// An empty `parts` selects all parts.
pub fn install(
    built_project: BuiltProject,
    destination: &Destination,
    strip: StripMode,
    parts: &[Part],
    events: &Events,
    interrupt: &Interrupt,
) -> Result<()> {
    // Defer signals until temporary files are removed and the install manifest is stored.
    let _deferral = interrupt.defer();
    let fixed_up_tree = events.record_span("stage", "list the files", || {
        prepare_tree(built_project, destination, strip, parts)
    })?;
    fixed_up_tree.leak_warnings.iter().for_each(|warning| events.emit_diagnostic(warning));
    if fixed_up_tree.tree.0.is_empty() {
        let hint = "set `install = true` on targets, and list other files in `[[install]]`";
        events.emit_diagnostic(&Diagnostic::warning("there is nothing to install").hint(hint));
        return Ok(());
    }
    let build_dir = &built_project.inputs.validated_settings.settings.build_dir;
    let mut install_manifest = InstallManifest::load(build_dir)?;
    let journal = &Journal::open(build_dir, destination)?;
    let installer = Installer {
        destination,
        config_dir: built_project.get_directory(keys::SYSCONFDIR),
        events,
        journal,
        interrupt,
    };
    let result = events.record_span("stage", "copy", || {
        installer.write_tree(
            &fixed_up_tree.tree,
            install_manifest.get_or_insert_installation(destination),
        )
    });
    // Store the manifest after a failure too, so that a partial install can be uninstalled.
    install_manifest.store(build_dir)?;
    let (total_count, unchanged_count) = result?;
    let unchanged_note = if unchanged_count == 0 {
        String::new()
    } else {
        format!(" ({unchanged_count} unchanged)")
    };
    events.emit_status(
        "Installed",
        format!(
            "{} in {}{unchanged_note}",
            format_file_count(total_count),
            destination.to_staged_path(&destination.prefix)
        ),
    );
    Ok(())
}

pub(super) fn format_file_count(count: usize) -> String {
    format!("{count} file{}", if count == 1 { "" } else { "s" })
}

fn prepare_tree(
    built_project: BuiltProject,
    destination: &Destination,
    strip: StripMode,
    parts: &[Part],
) -> Result<FixedUpTree> {
    // For a local install, unlike a staged one, `libc.so.6` shows whether `lib64` is searched.
    let is_local_search_dir = |dir: &Utf8Path| {
        is_system_libdir(dir) && (dir.ends_with("lib") || dir.join("libc.so.6").exists())
    };
    let is_default_search_dir =
        if destination.destdir.is_some() { is_system_libdir } else { is_local_search_dir };
    let root = Some(destination.destdir.as_deref().unwrap_or("/".into()));
    let options = FixupOptions {
        strip,
        uses_system_debug_dir: destination.prefix == "/usr",
        is_default_search_dir,
        root,
    };
    let mut fixed_up_tree =
        fix_up_tree(built_project, select_files(built_project, PrefixMode::Fixed)?, options)?;
    fixed_up_tree.tree.0.retain(|_, entry| parts.is_empty() || parts.contains(&entry.part));
    Ok(fixed_up_tree)
}
