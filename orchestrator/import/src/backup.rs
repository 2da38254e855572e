//! Keeps a copy of each manifest that `import --force` replaces.

use std::fs::{self, File};
use std::io::{self, ErrorKind};

use camino::{Utf8Path, Utf8PathBuf};
use gantry_diagnostics::diagnostic::{IoContext, Result};
use gantry_diagnostics::event::Events;

/// Copies `path` to the first free name of `PATH.bak`, `PATH.bak.2`, ..., unless it is absent or
/// equals `new_text`.
pub fn back_up_manifest(path: &Utf8Path, new_text: &str, events: &Events) -> Result<()> {
    if !path.is_file() || fs::read(path).io_context("read", path)? == new_text.as_bytes() {
        return Ok(());
    }
    let mut backup_path = Utf8PathBuf::from(format!("{path}.bak"));
    let mut backup_number = 1;
    let mut backup = loop {
        match File::create_new(&backup_path) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {
                backup_number += 1;
                backup_path = format!("{path}.bak.{backup_number}").into();
            }
            result => break result.io_context("create", &backup_path)?,
        }
    };
    let mut copy_original = || {
        let mut original = File::open(path)?;
        backup.set_permissions(original.metadata()?.permissions())?;
        io::copy(&mut original, &mut backup)
    };
    copy_original().io_context("write", &backup_path)?;
    events.emit_status("Saved", format!("the previous manifest as {backup_path}"));
    Ok(())
}
