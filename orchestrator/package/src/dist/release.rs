//! Determines the package version from the manifest and the git tags and branch.

use std::path::PathBuf;

use gantry_config::manifest::{Manifest, Project};
use gantry_config::settings::Settings;
use gantry_config::vcs::{Checkout, ReleaseMetadata, get_source_date_epoch, list_tracked_files};
use gantry_diagnostics::diagnostic::{Diagnostic, Result};

use super::GantryOutputs;
use super::date::Date;

/// The timestamp for a project without history. Debian's tools report files dated 1970 as errors.
const START_OF_2000: u32 = 946_684_800;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum VersionPolicy {
    /// A release or a snapshot, depending on the commit.
    Auto,
    Release,
    Snapshot,
}

pub struct Release {
    /// Such as `1.2.0`, `1.2.0-rc1` or `1.2.0-git20270102171200.abc1234`.
    pub version: String,
    /// Whether a tag or a release branch marks the commit as a release.
    pub is_release: bool,
    pub commit: Option<String>,
    /// The modification time of every packaged file.
    pub time: u32,
    /// Relative to the project; `None` without git.
    pub tracked_files: Option<Vec<PathBuf>>,
}

impl Release {
    pub fn detect(
        manifest: &Manifest,
        settings: &Settings,
        gantry_outputs: &GantryOutputs,
        policy: VersionPolicy,
    ) -> Result<Release> {
        let (project, root) = (&manifest.project, &manifest.root);
        check_version(project)?;
        let time = get_source_date_epoch(root, &settings.environment)?
            .map_or(Ok(START_OF_2000), u32::try_from);
        let time =
            time.map_err(|_| Diagnostic::error("package timestamps after 2106 are not supported"))?;
        let Some(checkout) = Checkout::detect(root, &settings.environment)? else {
            if policy != VersionPolicy::Auto {
                let error = Diagnostic::error("release detection requires a git repository");
                return Err(error.hint("commit the project, or omit the option").into());
            }
            let matches_project =
                |version: &str| is_version(version) && is_variant_of(version, &project.version);
            let exported_metadata = ReleaseMetadata::load(root)?
                .filter(|exported_metadata| matches_project(&exported_metadata.version));
            let (version, commit) = exported_metadata
                .map_or((project.version.value.clone(), None), |exported_metadata| {
                    (exported_metadata.version, exported_metadata.commit)
                });
            return Ok(Release { version, is_release: false, commit, time, tracked_files: None });
        };

        let mut changes = checkout.list_modified_files()?;
        let untracked_files = checkout.list_untracked_files()?.into_iter();
        changes.extend(untracked_files.filter(|name| !gantry_outputs.contains(name)));
        let commit = checkout.get_commit()?;
        let is_version_tagged = checkout
            .list_all_tags()?
            .iter()
            .any(|tag| parse_tag_version(tag, project) == Some(&project.version));
        let release_version = match policy {
            VersionPolicy::Snapshot => None,
            _ => find_release_version(&checkout, project, is_version_tagged)?,
        };
        let version = match &release_version {
            Some((_, git_ref)) if !changes.is_empty() => {
                return Err(create_dirty_tree_error(git_ref, &changes).into());
            }
            Some((version, _)) => version.clone(),
            None if policy == VersionPolicy::Release => {
                let error = Diagnostic::error(
                    "this commit has no version tag, and is on no release branch",
                );
                return Err(error.hint(format!("run `git tag v{}`", project.version.value)).into());
            }
            None => {
                // A snapshot must sort before the upcoming release, or after the published one.
                let separator = if is_version_tagged { '+' } else { '-' };
                let date = Date::from_unix_time(
                    u32::try_from(checkout.get_commit_time()?).unwrap_or(u32::MAX),
                )
                .to_digits();
                let dirty_suffix = if changes.is_empty() { "" } else { ".dirty" };
                format!(
                    "{}{separator}git{date}.{}{dirty_suffix}",
                    project.version.value,
                    &commit[..7]
                )
            }
        };
        let tracked_files = Some(list_tracked_files(root, &settings.environment)?);
        Ok(Release {
            version,
            is_release: release_version.is_some(),
            commit: Some(commit),
            time,
            tracked_files,
        })
    }

    /// Returns the version for Debian and RPM, where `-` is reserved and `~` sorts before
    /// everything.
    pub fn to_system_version(&self) -> String {
        self.version.replace('-', "~")
    }
}

/// Whether `full_version` equals `version`, or is a release candidate or snapshot of it.
fn is_variant_of(full_version: &str, version: &str) -> bool {
    full_version
        .strip_prefix(version)
        .is_some_and(|rest| rest.is_empty() || rest.starts_with(['-', '+']))
}

fn check_version(project: &Project) -> Result<()> {
    if is_version(&project.version) {
        return Ok(());
    }
    let message =
        format!("`{}` cannot be the version of a package", project.version.escape_debug());
    let hint = "start with a digit, and use letters, digits, `.`, `+`, `-` and `~`";
    Err(Diagnostic::error(message).with_origin(&project.version.origin).hint(hint).into())
}

fn is_version(text: &str) -> bool {
    text.starts_with(|character: char| character.is_ascii_digit())
        && text
            .chars()
            .all(|character| character.is_ascii_alphanumeric() || ".+-~".contains(character))
}

/// Returns the version that a tag or the branch assigns to this commit, and a description of that
/// ref.
fn find_release_version(
    checkout: &Checkout,
    project: &Project,
    is_version_tagged: bool,
) -> Result<Option<(String, String)>> {
    let version = project.version.as_str();
    let create_mismatch_error = |git_ref: String| {
        Diagnostic::error(format!("{git_ref} does not match the manifest version"))
            .label(&project.version.origin, format!("has the version {version}"))
    };
    let tags = checkout.list_head_tags()?;
    let tagged_versions: Vec<_> =
        tags.iter().filter_map(|tag| Some((tag, parse_tag_version(tag, project)?))).collect();
    let candidates =
        tagged_versions.iter().filter(|(_, tag_version)| is_candidate(tag_version, version));
    let latest_candidate =
        candidates.max_by_key(|(_, tag_version)| (tag_version.len(), *tag_version));
    let matching_tag = tagged_versions
        .iter()
        .find(|(_, tag_version)| *tag_version == version)
        .or(latest_candidate);
    match (matching_tag, tagged_versions.first()) {
        (Some((tag, tag_version)), _) => {
            return Ok(Some(((*tag_version).to_owned(), format!("the tag `{tag}`"))));
        }
        (None, Some((tag, _))) => {
            let hint = "change the version and tag that commit, or pass `--snapshot`";
            return Err(create_mismatch_error(format!("the tag `{tag}`")).hint(hint).into());
        }
        (None, None) => {}
    }
    let Some(branch) = checkout.get_branch()? else { return Ok(None) };
    let Some(series) = parse_branch_series(&branch) else { return Ok(None) };
    let git_ref = format!("the release branch `{branch}`");
    let rest = version
        .strip_prefix(series)
        .filter(|rest| !rest.starts_with(|character: char| character.is_ascii_digit()));
    if rest.is_none() {
        return Err(create_mismatch_error(git_ref)
            .hint("change the version, or pass `--snapshot`")
            .into());
    }
    if is_version_tagged {
        let error =
            Diagnostic::error(format!("{version} is already released: another commit has its tag"));
        return Err(error
            .with_origin(&project.version.origin)
            .hint("increment the version, or pass `--snapshot`")
            .into());
    }
    Ok(Some((version.to_owned(), git_ref)))
}

/// `1.2.0-rc1` is a candidate for `1.2.0`, and need not be written in the manifest.
fn is_candidate(tag_version: &str, version: &str) -> bool {
    let rest = tag_version.strip_prefix(version).and_then(|rest| rest.strip_prefix('-'));
    rest.is_some_and(|rest| rest.starts_with(|character: char| character.is_ascii_alphabetic()))
}

/// Parses `v1.2`, `1.2`, `NAME-1.2`, `NAME/v1.2` or `release-1.2`. Other tags are ignored.
fn parse_tag_version<'a>(tag: &'a str, project: &Project) -> Option<&'a str> {
    let strip_name = |name: &str| tag.strip_prefix(name)?.strip_prefix(['-', '/']);
    let rest = strip_name(&project.to_file_name()).or(strip_name("release")).unwrap_or(tag);
    let without_v_prefix = rest.strip_prefix('v');
    without_v_prefix
        .or(Some(rest).filter(|rest| rest.contains('.') || *rest == project.version.value))
        .filter(|version| is_version(version))
}

/// Returns `1.2` for `release/1.2`, `release-v1.2.x` and `v1.2.x`.
fn parse_branch_series(branch: &str) -> Option<&str> {
    let unprefixed_name =
        ["release/", "releases/", "release-"].iter().find_map(|start| branch.strip_prefix(start));
    let rest = unprefixed_name.or(Some(branch).filter(|branch| branch.ends_with(".x")))?;
    let series = rest.trim_start_matches('v').trim_end_matches(".x");
    is_version(series).then_some(series)
}

fn create_dirty_tree_error(git_ref: &str, changes: &[PathBuf]) -> Diagnostic {
    let error = Diagnostic::error(format!(
        "{git_ref} makes this a release, but the tree differs from the commit"
    ));
    let paths = changes.iter().map(|path| path.to_string_lossy().escape_debug().to_string());
    error
        .with_note_list(paths, 10)
        .hint("commit, remove or ignore these files, or pass `--snapshot`")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_release_branches_have_a_series() {
        for branch in ["release/1.2", "release-v1.2.x", "v1.2.x", "1.2.x", "releases/v1.2"] {
            assert_eq!(parse_branch_series(branch), Some("1.2"), "{branch}");
        }
        for branch in ["main", "release/notes", "1.2-experiment", "fix.x"] {
            assert_eq!(parse_branch_series(branch), None, "{branch}");
        }
    }
}
