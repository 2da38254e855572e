//! `[sources]`: external source code, which is referenced and never copied into the project.

use gantry_diagnostics::diagnostic::{Diagnostic, Result};
use gantry_diagnostics::origin::Located;

use super::condition::Condition;
use super::read::{FromToml, Reference};
use super::tree::Node;
use crate::table;

table! {
    pub(super) struct RawSource {
        /// A directory.
        path: Option<Located<String>>,
        /// The URL or the path of a tar file, which needs a `sha256`.
        archive: Option<Located<String>>,
        sha256: Option<Located<String>>,
        /// A repository, which needs a `commit`.
        git: Option<Located<String>>,
        commit: Option<Located<String>>,
        /// If false, nothing is fetched.
        when: Option<Condition>,
        /// Applied in order, with `patch -p1`.
        patches: Vec<Located<String>>,
        /// For the SBOM.
        version: Option<String>,
        /// For the SBOM.
        license: Option<String>,
    }
}

/// No field allows `${...}`, so a source tarball can contain every source for any settings.
#[derive(Clone, Debug)]
pub struct Source {
    pub when: Option<Condition>,
    pub location: Located<Location>,
    /// Applied in order, with `patch -p1`.
    pub patches: Vec<Located<String>>,
    pub version: Option<String>,
    pub license: Option<String>,
}

#[derive(Clone, Debug)]
pub enum Location {
    Path(String),
    /// A URL, or the path of a file.
    Archive {
        url_or_path: String,
        sha256: String,
    },
    Git {
        url: String,
        commit: String,
    },
}

impl FromToml for Source {
    fn from_toml(node: &Node) -> Result<Source> {
        let RawSource { path, archive, sha256, git, commit, when, patches, version, license } =
            RawSource::from_toml(node)?;
        let location = match [path, archive, sha256, git, commit] {
            [Some(path), None, None, None, None] => path.map(Location::Path),
            [None, Some(archive), Some(sha256), None, None] => {
                let sha256 =
                    parse_hexadecimal(&sha256, &[64], "a SHA-256 has 64 hexadecimal digits")?;
                archive.map(|url_or_path| Location::Archive { url_or_path, sha256 })
            }
            [None, None, None, Some(git), Some(commit)] => {
                let message =
                    "`commit` must be a full hexadecimal hash: a tag or a branch can move";
                let commit = parse_hexadecimal(&commit, &[40, 64], message)?;
                git.map(|url| Location::Git { url, commit })
            }
            _ => {
                let message = "a source is a `path`, an `archive` with its `sha256`, or `git` with a `commit`";
                return Err(Diagnostic::error(message).with_origin(&node.origin).into());
            }
        };
        Ok(Source { when, location, patches, version, license })
    }

    fn collect_references<'a>(&'a self, references: &mut Vec<Reference<'a>>) {
        self.when.collect_references(references);
    }
}

fn parse_hexadecimal(text: &Located<String>, lengths: &[usize], message: &str) -> Result<String> {
    let digits = text.trim();
    if lengths.contains(&digits.len()) && digits.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        Ok(digits.to_ascii_lowercase())
    } else {
        Err(Diagnostic::error(message).with_origin(&text.origin).into())
    }
}
