//! Installs and packages build outputs.
//!
//! `select` lists the files as a [`Tree`], `fixup` strips the binaries and edits their run paths,
//! and `install` or one of the formats in `dist` writes the tree.

pub mod dist;
mod elf;
mod export;
mod fixup;
mod install;
mod install_manifest;
mod installer;
mod journal;
mod run_path;
mod select;
mod strip;
mod sysroot;
mod tree;
mod uninstall;

use camino::{Utf8Path, Utf8PathBuf};

pub use self::install::{Destination, check_existing_outputs, install, list_install_paths};
pub use self::select::{list_install_goals, list_skipped_targets};
pub use self::strip::StripMode;
use self::tree::Tree;
pub use self::uninstall::uninstall;
use gantry_config::settings::{Key, types};
use gantry_diagnostics::diagnostic::{IoContext, Result};
use gantry_plan::plan::{Plan, PlanInputs};

/// A configured and planned project. Installing it requires that its install goals are built.
#[derive(Clone, Copy)]
pub struct BuiltProject<'a> {
    pub inputs: PlanInputs<'a>,
    pub plan: &'a Plan,
}

impl<'a> BuiltProject<'a> {
    fn get_directory(&self, key: Key<types::Directory>) -> &'a Utf8Path {
        self.inputs.validated_settings.settings.get_directory(key)
    }
}

/// A temporary directory, deleted on drop.
struct TempDirectory {
    path: Utf8PathBuf,
    _guard: tempfile::TempDir,
}

impl TempDirectory {
    const PREFIX: &str = ".gantry-scratch-";

    fn create_in(dir: &Utf8Path) -> Result<TempDirectory> {
        let result = std::fs::create_dir_all(dir)
            .and_then(|()| tempfile::TempDir::with_prefix_in(TempDirectory::PREFIX, dir));
        let guard = result.io_context("create a directory in", dir)?;
        Ok(TempDirectory { path: guard.path().to_string_lossy().as_ref().into(), _guard: guard })
    }
}

/// Replaces each run of whitespace and control characters with a space, for a single-line field.
fn collapse_whitespace(text: &str) -> String {
    let tokens = text.split(|character: char| character.is_whitespace() || character.is_control());
    tokens.filter(|token| !token.is_empty()).collect::<Vec<_>>().join(" ")
}
