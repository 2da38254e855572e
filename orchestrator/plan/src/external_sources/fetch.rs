//! Obtains a source's archive from the project, the cache or the network.

use std::fs;

use camino::{Utf8Path, Utf8PathBuf};
use gantry_base::Digest;
use gantry_base::fs::lock_directory;
use gantry_config::environment::run_tool;
use gantry_config::manifest::{Declared, Location, Source};
use gantry_config::text_file::check_regular_file;
use gantry_config::vcs::run_git;
use gantry_diagnostics::diagnostic::{Diagnostic, IoContext, Result};
use gantry_diagnostics::redact::strip_user_info;

use super::ExternalSources;

/// Returns the path of an archive whose content matches the pin in the manifest.
pub fn fetch_archive(
    sources: &ExternalSources<'_>,
    source: &Declared<Source>,
    temp_dir: &Utf8Path,
) -> Result<Utf8PathBuf> {
    let shared_cache =
        sources.environment.get_cache_dir().map(|directory| directory.join("sources"));
    let cache_directory = shared_cache
        .filter(|directory| fs::create_dir_all(directory).is_ok())
        .unwrap_or_else(|| temp_dir.to_owned());
    match &source.location.value {
        Location::Archive { url_or_path, sha256 } if url_or_path.contains("://") => {
            download_archive(sources, url_or_path, sha256, &cache_directory)
        }
        Location::Archive { url_or_path, sha256 } => {
            let path = sources.resolve_location(source, url_or_path)?;
            check_regular_file(&path, url_or_path)?;
            verify_checksum(&path, sha256).map(|()| path)
        }
        Location::Git { url, commit } => {
            let is_path = !url.contains(':');
            let url = if is_path {
                sources.root.join(source.directory.resolve_path(url)).into_string()
            } else {
                url.clone()
            };
            let repository = fetch_commit(sources, &url, commit, &cache_directory)?;
            let path = temp_dir.join("commit.tar");
            let options = [
                "-c",
                "core.autocrlf=false",
                "archive",
                "--format=tar",
                "-o",
                path.as_str(),
                commit,
            ];
            run_git(&repository, sources.environment, &[&["--git-dir=."], &options[..]].concat())
                .map(|_| path)
        }
        Location::Path(path) => sources.resolve_location(source, path),
    }
}

fn verify_checksum(path: &Utf8Path, expected: &str) -> Result<()> {
    let actual = fs::File::open(path).and_then(Digest::from_reader).io_context("read", path)?;
    if actual.to_string() == expected {
        return Ok(());
    }
    Err(Diagnostic::error("the archive does not have the SHA-256 that the manifest gives")
        .note(format!("expected {expected}\nfound    {actual}"))
        .hint("if the new content is intended, and you trust it, change `sha256`")
        .into())
}

fn download_archive(
    sources: &ExternalSources<'_>,
    url: &str,
    sha256: &str,
    cache_directory: &Utf8Path,
) -> Result<Utf8PathBuf> {
    let cached_path = cache_directory.join(sha256);
    if verify_checksum(&cached_path, sha256).is_err() {
        sources.events.emit_status("Fetching", strip_user_info(url));
        let staging_dir =
            tempfile::tempdir_in(cache_directory).io_context("write in", cache_directory)?;
        let path = cache_directory
            .join(staging_dir.path().file_name().and_then(|name| name.to_str()).unwrap_or_default())
            .join("archive");
        let argv = [
            "curl",
            "--silent",
            "--show-error",
            "--fail",
            "--location",
            "--globoff",
            "--retry",
            "2",
            "--connect-timeout",
            "30",
            "--speed-time",
            "60",
            "--max-filesize",
            "8G",
            "--output",
            path.as_str(),
            "--url",
            url,
        ];
        run_tool(sources.environment.create_command(&argv, cache_directory))?;
        verify_checksum(&path, sha256)?;
        fs::rename(&path, &cached_path).io_context("write", &cached_path)?;
    }
    Ok(cached_path)
}

/// Returns a bare repository that contains `commit`. Git verifies objects against their hashes.
fn fetch_commit(
    sources: &ExternalSources<'_>,
    url: &str,
    commit: &str,
    cache_directory: &Utf8Path,
) -> Result<Utf8PathBuf> {
    let repository = cache_directory.join(format!("{commit}.git"));
    fs::create_dir_all(repository.join("info")).io_context("create", &repository)?;
    let _lock = lock_directory(&repository).io_context("lock", &repository)?;
    let run_git = |arguments: &[&str]| {
        run_git(&repository, sources.environment, &[&["--git-dir=."], arguments].concat())
    };
    let has_commit = || run_git(&["rev-list", "--quiet", "--objects", "-1", commit]).is_ok();
    if has_commit() {
        return Ok(repository);
    }
    sources.events.emit_status("Fetching", format!("{} at {commit}", strip_user_info(url)));
    run_git(&[
        "init",
        "--bare",
        if commit.len() == 64 { "--object-format=sha256" } else { "--object-format=sha1" },
    ])?;
    // Disable the attributes that make `git archive` alter or omit the commit's files.
    let attributes = repository.join("info/attributes");
    fs::write(&attributes, "* -export-ignore -export-subst -filter\n")
        .io_context("write", &attributes)?;
    // Some servers do not allow fetching a commit by its hash.
    run_git(&["fetch", "--quiet", "--depth=1", "--", url, commit])
        .or_else(|_| run_git(&["fetch", "--quiet", "--", url, "+refs/*:refs/fetched/*"]))?;
    if !has_commit() {
        return Err(Diagnostic::error(format!("the repository has no commit {commit}")).into());
    }
    Ok(repository)
}
