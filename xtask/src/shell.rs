//! Runs the commands of a maintenance task, printing each one.

use std::process::Command;

use camino::Utf8Path;

use crate::Result;

/// Returns the root of this repository. `xtask` is never installed, so its compile-time path is
/// valid.
pub fn get_repository_root() -> &'static Utf8Path {
    let xtask_dir = Utf8Path::new(env!("CARGO_MANIFEST_DIR"));
    xtask_dir.parent().unwrap_or(xtask_dir)
}

/// Prints `argv`, then runs it in the repository root.
pub fn run_command(argv: &[impl AsRef<str>]) -> Result {
    let argv: Vec<&str> = argv.iter().map(AsRef::as_ref).collect();
    eprintln!("$ {}", shlex::try_join(argv.iter().copied())?);
    let status = Command::new(argv[0]).args(&argv[1..]).current_dir(get_repository_root()).status();
    match status.map_err(|error| format!("cannot run `{}`: {error}", argv[0]))? {
        status if status.success() => Ok(()),
        status => Err(format!("`{}` failed: {status}", argv[0]).into()),
    }
}

pub fn is_on_path(program: &str) -> bool {
    let path = std::env::var_os("PATH").unwrap_or_default();
    std::env::split_paths(&path).any(|dir| dir.join(program).is_file())
}
