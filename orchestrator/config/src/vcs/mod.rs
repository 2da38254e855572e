//! Queries git for the project's commit, tags and uncommitted changes.

mod ignore;
mod release_metadata;

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;

use camino::Utf8Path;
use gantry_base::process::Process;

pub use self::ignore::{remove_unneeded_ignore_file, write_ignore_file};
pub use self::release_metadata::ReleaseMetadata;
use crate::environment::{Environment, run_process};
use crate::manifest::FILE_NAME;
use gantry_diagnostics::diagnostic::{Diagnostic, Result};

/// A git checkout that tracks the project.
pub struct Checkout<'a> {
    root: &'a Utf8Path,
    environment: &'a Environment,
}

impl<'a> Checkout<'a> {
    /// `None` unless the manifest is committed. An unpacked tarball may be inside an unrelated
    /// repository, whose commit does not describe it.
    pub fn detect(
        root: &'a Utf8Path,
        environment: &'a Environment,
    ) -> Result<Option<Checkout<'a>>> {
        let checkout = Checkout { root, environment };
        if find_work_tree(root).is_none() {
            return Ok(None);
        }
        let has_commit = !checkout.run_git(&["rev-parse", "--revs-only", "HEAD"])?.is_empty();
        let is_tracked =
            has_commit && !checkout.run_git(&["ls-tree", "HEAD", "--", FILE_NAME])?.is_empty();
        Ok(is_tracked.then_some(checkout))
    }

    pub fn get_commit(&self) -> Result<String> {
        self.run_git(&["rev-parse", "HEAD"])
    }

    /// In seconds since 1970.
    pub fn get_commit_time(&self) -> Result<u64> {
        let time = self.run_git(&["log", "-1", "--no-show-signature", "--format=%ct"])?;
        time.parse().map_err(|_| {
            Diagnostic::error(format!("git returned the invalid timestamp `{time}`")).into_failure()
        })
    }

    /// The tags that point at `HEAD`.
    pub fn list_head_tags(&self) -> Result<Vec<String>> {
        Ok(self.run_git(&["tag", "--points-at", "HEAD"])?.lines().map(str::to_owned).collect())
    }

    pub fn list_all_tags(&self) -> Result<Vec<String>> {
        Ok(self.run_git(&["tag"])?.lines().map(str::to_owned).collect())
    }

    /// `None` when the head is detached.
    pub fn get_branch(&self) -> Result<Option<String>> {
        Ok(Some(self.run_git(&["branch", "--show-current"])?).filter(|name| !name.is_empty()))
    }

    /// The tracked files that differ from the commit, relative to the project.
    pub fn list_modified_files(&self) -> Result<Vec<PathBuf>> {
        list_paths(self.root, self.environment, &["diff", "--name-only", "--relative", "HEAD"])
    }

    /// The files that are neither tracked nor ignored, relative to the project.
    pub fn list_untracked_files(&self) -> Result<Vec<PathBuf>> {
        list_paths(self.root, self.environment, &["ls-files", "--others", "--exclude-standard"])
    }

    fn run_git(&self, arguments: &[&str]) -> Result<String> {
        run_git(self.root, self.environment, arguments)
    }
}

/// The innermost git work tree that contains `directory`.
pub fn find_work_tree(directory: &Utf8Path) -> Option<&Utf8Path> {
    directory.ancestors().find(|ancestor| ancestor.join(".git").exists())
}

/// The tracked files in `directory` and its submodules, relative to it; none outside a work tree.
pub fn list_tracked_files(directory: &Utf8Path, environment: &Environment) -> Result<Vec<PathBuf>> {
    if find_work_tree(directory).is_none() {
        return Ok(Vec::new());
    }
    list_paths(directory, environment, &["ls-files", "--recurse-submodules"])
}

/// Runs a git command that prints one path per line. Quoting preserves names that are not UTF-8.
fn list_paths(
    directory: &Utf8Path,
    environment: &Environment,
    arguments: &[&str],
) -> Result<Vec<PathBuf>> {
    let output =
        run_git(directory, environment, &[&["-c", "core.quotePath=true"], arguments].concat())?;
    Ok(output.lines().map(unquote_path).collect())
}

/// Decodes git's C-style quoting.
fn unquote_path(line: &str) -> PathBuf {
    let Some(quoted) = line.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) else {
        return line.into();
    };
    let (mut decoded, mut bytes) = (Vec::new(), quoted.bytes());
    while let Some(byte) = bytes.next() {
        if byte != b'\\' {
            decoded.push(byte);
            continue;
        }
        decoded.extend(bytes.next().map(|escape| match escape {
            b'0'..=b'3' => {
                bytes.by_ref().take(2).fold(escape & 7, |value, digit| value << 3 | digit & 7)
            }
            b'a' => 0x07,
            b'b' => 0x08,
            b't' => b'\t',
            b'n' => b'\n',
            b'v' => 0x0b,
            b'f' => 0x0c,
            b'r' => b'\r',
            other => other,
        }));
    }
    OsString::from_vec(decoded).into()
}

/// The timestamp for outputs: `SOURCE_DATE_EPOCH` if set, otherwise the commit time.
pub fn get_source_date_epoch(root: &Utf8Path, environment: &Environment) -> Result<Option<u64>> {
    if let Some(variable) = environment.get_located("SOURCE_DATE_EPOCH") {
        let error = Diagnostic::error("`SOURCE_DATE_EPOCH` is not a number of seconds since 1970");
        return Ok(Some(variable.parse().map_err(|_| error.with_origin(&variable.origin))?));
    }
    match Checkout::detect(root, environment)? {
        Some(checkout) => checkout.get_commit_time().map(Some),
        None => Ok(ReleaseMetadata::load(root)?.map(|release_metadata| release_metadata.time)),
    }
}

/// Runs git in `dir`, and returns its stdout without trailing newlines.
pub fn run_git(dir: &Utf8Path, environment: &Environment, arguments: &[&str]) -> Result<String> {
    let mut command = environment.create_command(&[&["git"], arguments].concat(), dir);
    // In a git hook, these variables refer to the hook's repository.
    for name in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY"] {
        command.env_remove(name);
    }
    // A fetch may prompt for a password.
    let process = Process { is_interactive: arguments.contains(&"fetch"), ..Process::new(command) };
    Ok(run_process(process)?.trim_end_matches('\n').to_owned())
}
