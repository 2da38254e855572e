//! Rejects prebuilt bitcode that the selected LLVM cannot read, or that targets another
//! architecture.

use std::fs;

use camino::Utf8Path;
use gantry_diagnostics::diagnostic::{Diagnostic, Result};
use gantry_diagnostics::origin::Origin;
use gantry_remangle::Identity;

use super::arch::Triple;
use super::llvm::Llvm;
use super::remangler::to_error_diagnostic;

/// A file that the manifest names, and the triple that it is to be linked for.
pub struct PrebuiltFile<'a> {
    pub root: &'a Utf8Path,
    pub path: &'a Utf8Path,
    pub origin: &'a Origin,
    pub triple: &'a Triple,
}

impl PrebuiltFile<'_> {
    pub(super) fn read_identity(&self) -> Result<Identity> {
        gantry_remangle::read_identity(self.path.as_str(), &self.read_file()?)
            .map_err(|error| to_error_diagnostic(&error.message).with_origin(self.origin).into())
    }

    /// Compares versions, because an older reader rejects only some newer files and a test link
    /// could pass.
    pub fn check_bitcode(&self, llvm: &Llvm, identity: Identity) -> Result<()> {
        let path = self.path;
        if let Some(major) = identity.major.filter(|major| *major > llvm.major) {
            return Err(self
                .create_error(format!("`{path}` is newer than the LLVM that would read it"))
                .note(format!("it was written by {}", identity.producer))
                .note(format!("`{}` is {}", llvm.link.argv[0], llvm.version))
                .hint(format!(
                    "use `--set llvm={major}` or later, or rebuild it with LLVM {}",
                    llvm.major
                ))
                .into());
        }
        self.check_triple(&identity.triple)
    }

    /// Checks the triple of textual IR, which clang would otherwise silently override.
    pub fn check_text(&self) -> Result<()> {
        self.check_triple(
            parse_target_triple(&String::from_utf8_lossy(&self.read_file()?)).unwrap_or(""),
        )
    }

    fn check_triple(&self, actual: &str) -> Result<()> {
        if actual.is_empty() || self.triple.has_same_architecture(actual) {
            return Ok(());
        }
        let (path, expected) = (self.path, &self.triple.name);
        Err(self
            .create_error(format!("`{path}` is for {actual}, and cannot be linked for {expected}"))
            .hint("limit it with `when = \"device.vendor == '...'\"`, or limit the target's `triples`")
            .into())
    }

    fn read_file(&self) -> Result<Vec<u8>> {
        let to_error =
            |error| self.create_error(format!("cannot read `{}`: {error}", self.path)).into();
        fs::read(self.root.join(self.path)).map_err(to_error)
    }

    fn create_error(&self, message: String) -> Diagnostic {
        Diagnostic::error(message).with_origin(self.origin)
    }
}

pub fn parse_target_triple(module: &str) -> Option<&str> {
    module
        .lines()
        .find_map(|line| line.trim_start().strip_prefix("target triple")?.split('"').nth(1))
}
