//! Removes the files that the install manifest lists.

use std::fs;
use std::io::ErrorKind;

use camino::Utf8Path;
use gantry_base::fs::is_not_found;
use gantry_diagnostics::diagnostic::{Diagnostic, IoContext, Result};
use gantry_diagnostics::event::Events;

use super::Destination;
use super::install::format_file_count;
use super::install_manifest::{FileFingerprint, InstallManifest, Installation};

/// Without `force`, a file that was modified after its installation is kept.
pub fn uninstall(
    build_dir: &Utf8Path,
    destination: &Destination,
    force: bool,
    events: &Events,
) -> Result<()> {
    let mut install_manifest = InstallManifest::load(build_dir)?;
    let index = install_manifest
        .find_installation_index(destination)
        .ok_or_else(|| create_not_installed_error(&install_manifest, destination, build_dir))?;
    let installation = &mut install_manifest.installations[index];
    let (mut removed_count, mut failure) = (0, Ok(()));
    installation.files.retain(|path, fingerprint| {
        let path = Utf8Path::new(path);
        let result = path.symlink_metadata().and_then(|metadata| {
            if metadata.is_dir()
                || !force && FileFingerprint::from_metadata(path, &metadata) != *fingerprint
            {
                let warning = Diagnostic::warning(format!("`{path}` has changed, and is kept"));
                events.emit_diagnostic(&warning.hint("`--force` removes changed files, too"));
                return Ok(true);
            }
            fs::remove_file(path)?;
            events.emit_detail(format!("Removed {path}\n"));
            removed_count += 1;
            Ok(false)
        });
        match result {
            Ok(is_retained) => is_retained,
            Err(error) if is_not_found(&error) => false,
            Err(error) => {
                failure = Err(error).io_context("remove", path);
                true
            }
        }
    });
    // A non-empty directory is kept.
    let is_removal_failed =
        |dir: &&String| fs::remove_dir(dir).is_err_and(|error| error.kind() != ErrorKind::NotFound);
    installation.directories =
        installation.directories.iter().rev().filter(is_removal_failed).cloned().collect();
    if installation.files.is_empty() {
        install_manifest.installations.remove(index);
    }
    install_manifest.store(build_dir)?;
    failure?;
    events.emit_status(
        "Removed",
        format!(
            "{} from {}",
            format_file_count(removed_count),
            destination.to_staged_path(&destination.prefix)
        ),
    );
    Ok(())
}

fn create_not_installed_error(
    install_manifest: &InstallManifest,
    destination: &Destination,
    build_dir: &Utf8Path,
) -> Diagnostic {
    let message = format!(
        "nothing in `{}` was installed from `{build_dir}`",
        destination.to_staged_path(&destination.prefix)
    );
    let notes =
        install_manifest.installations.iter().map(|Installation { destination, .. }| {
            let destdir =
                destination.destdir.as_ref().map(|destdir| format!(" --destdir={destdir}"));
            format!(
                "there is an install with --prefix={}{}",
                destination.prefix,
                destdir.unwrap_or_default()
            )
        });
    let hint = "specify the profile, prefix and `DESTDIR` that were used for `install`";
    notes.fold(Diagnostic::error(message), Diagnostic::note).hint(hint)
}
