//! Adds an `xtask` crate and its alias to a Cargo workspace. Existing files are changed only by
//! inserting text.

use std::fs;
use std::io::ErrorKind;

use camino::{Utf8Path, Utf8PathBuf};
use gantry_config::manifest::format_toml_string;
use gantry_diagnostics::diagnostic::{Diagnostic, IoContext, Result};
use gantry_diagnostics::redact::strip_user_info;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::FileChange;

const ALIAS: &str = "xtask = \"run --quiet --release --package xtask --\"";
const MAIN_SOURCE: &str =
    "fn main() -> std::process::ExitCode {\n    gantry_build::run(std::env::args_os())\n}\n";

/// The source of the `gantry-build` dependency.
#[derive(Debug, PartialEq)]
pub enum Dependency {
    Registry,
    Git { url: String, commit: Option<String> },
    Path(Utf8PathBuf),
}

impl Dependency {
    /// Parses `source`: a git URL, or the directory of a checkout or of the crate.
    pub fn from_source(source: &str, current_dir: &Utf8Path) -> Result<Dependency> {
        if source.contains("://") {
            return Ok(Dependency::Git { url: source.to_owned(), commit: None });
        }
        let candidates =
            ["orchestrator", ""].map(|subdirectory| current_dir.join(source).join(subdirectory));
        let crate_dir = candidates.iter().find(|dir| dir.join("Cargo.toml").is_file());
        let crate_dir = crate_dir.ok_or_else(|| {
            Diagnostic::error(format!("`{source}` is neither a git URL nor Gantry's source"))
        })?;
        Ok(Dependency::Path(crate_dir.canonicalize_utf8().io_context("open", crate_dir)?))
    }

    /// Returns the source that `cargo install` recorded for this executable in `.crates.toml`.
    pub fn from_current_executable() -> Dependency {
        let executable = std::env::current_exe().unwrap_or_default();
        let record =
            executable.ancestors().nth(2).map(|root| fs::read_to_string(root.join(".crates.toml")));
        record
            .and_then(|record| Dependency::from_install_record(&record.ok()?))
            .unwrap_or(Dependency::Registry)
    }

    fn from_install_record(record: &str) -> Option<Dependency> {
        let (_, entry) =
            record.split_once(concat!("\"gantry-build ", env!("CARGO_PKG_VERSION"), " ("))?;
        let (source, _) = entry.split_once(")\"")?;
        if let Some(path) = source.strip_prefix("path+file://") {
            return Dependency::from_source(path, "/".into()).ok();
        }
        let (url, commit) = source.strip_prefix("git+")?.rsplit_once('#')?;
        let url = url.split('?').next().filter(|url| url.contains("://"))?;
        // Credentials must not be written to a committed file, but an SSH URL needs its user name.
        let url = if url.starts_with("ssh:") { url.to_owned() } else { strip_user_info(url) };
        Some(Dependency::Git { url, commit: Some(commit.to_owned()) })
    }

    fn to_toml(&self) -> String {
        match self {
            Dependency::Registry => format_toml_string(env!("CARGO_PKG_VERSION")),
            Dependency::Path(path) => format!("{{ path = {} }}", format_toml_string(path.as_str())),
            Dependency::Git { url, commit } => {
                let rev_key =
                    commit.iter().map(|commit| format!(", rev = {}", format_toml_string(commit)));
                format!("{{ git = {}{} }}", format_toml_string(url), rev_key.collect::<String>())
            }
        }
    }
}

pub fn plan_changes(root: &Utf8Path, dependency: &Dependency) -> Result<Vec<FileChange>> {
    let package =
        "[package]\nname = \"xtask\"\nversion = \"0.0.0\"\nedition = \"2024\"\npublish = false\n";
    let manifest = format!("{package}\n[dependencies]\ngantry-build = {}\n", dependency.to_toml());
    if let Some(workspace_dir) = find_enclosing_workspace(root) {
        let error = Diagnostic::error(format!(
            "this directory is inside the Cargo workspace `{workspace_dir}`"
        ));
        return Err(error.hint("run `gantry init --xtask` there").into());
    }
    // Cargo prefers the legacy file name if both exist.
    let config_path =
        if root.join(".cargo/config").is_file() { ".cargo/config" } else { ".cargo/config.toml" };
    let mut changes = vec![
        FileChange::create("xtask/Cargo.toml", manifest),
        FileChange::create("xtask/src/main.rs", MAIN_SOURCE),
    ];
    changes.extend(plan_edit(root, "Cargo.toml", find_member_insertion)?);
    changes.extend(plan_edit(root, config_path, find_alias_insertion)?);
    Ok(changes)
}

/// Finds a workspace above `root`. A nested `[workspace]` table would break it.
fn find_enclosing_workspace(root: &Utf8Path) -> Option<&Utf8Path> {
    let is_workspace = |dir: &&Utf8Path| {
        let text = fs::read_to_string(dir.join("Cargo.toml")).unwrap_or_default();
        DeTable::parse(&text).is_ok_and(|table| table.get_ref().contains_key("workspace"))
    };
    root.ancestors()
        .find(is_workspace)
        .filter(|dir| *dir != root && root.join("Cargo.toml").exists())
}

/// A byte offset and the text to insert there, or `None` if the file needs no change.
type Insertion = Option<(usize, String)>;

fn plan_edit(
    root: &Utf8Path,
    path: &str,
    find_insertion: fn(&str, &DeTable) -> Result<Insertion, String>,
) -> Result<Option<FileChange>> {
    let (old_text, is_existing_file) = match fs::read_to_string(root.join(path)) {
        Err(error) if error.kind() == ErrorKind::NotFound => (String::new(), false),
        result => (result.io_context("read", path)?, true),
    };
    let create_error = |reason: String| {
        Diagnostic::error(format!("cannot add `xtask` to `{path}`, so nothing was written"))
            .note(reason)
    };
    let table = DeTable::parse(&old_text).map_err(|error| create_error(error.to_string()))?;
    let Some((offset, inserted_text)) =
        find_insertion(&old_text, table.get_ref()).map_err(create_error)?
    else {
        return Ok(None);
    };
    let inserted_text =
        if old_text.contains("\r\n") { inserted_text.replace('\n', "\r\n") } else { inserted_text };
    let text = [&old_text[..offset], &inserted_text, &old_text[offset..]].concat();
    let is_applied = DeTable::parse(&text)
        .is_ok_and(|new_table| find_insertion(&text, new_table.get_ref()) == Ok(None));
    if !is_applied {
        return Err(create_error(format!(
            "add this to the file, and try again:\n{}",
            inserted_text.trim()
        ))
        .into());
    }
    Ok(Some(FileChange { path: path.into(), text, is_existing_file }))
}

fn find_member_insertion(text: &str, table: &DeTable) -> Result<Insertion, String> {
    let workspace = table.get("workspace");
    let Some(members) = workspace.and_then(|workspace| workspace.get_ref().get("members")) else {
        // Cargo warns about a virtual workspace that does not set `resolver`.
        let resolver = if text.is_empty() { "\nresolver = \"3\"" } else { "" };
        return Ok(insert_into_table(
            text,
            "workspace",
            workspace,
            &format!("members = [\"xtask\"]{resolver}"),
        ));
    };
    let items = members.get_ref().as_array().ok_or("`members` is not a list")?;
    if items.iter().any(|item| matches!(item.get_ref().as_str(), Some("xtask" | "./xtask" | "*"))) {
        return Ok(None);
    }
    let Some(last_item) = items.last().map(Spanned::span) else {
        return Ok(Some((members.span().start + 1, "\"xtask\"".into())));
    };
    let line_prefix = text[..last_item.start].rsplit('\n').next().unwrap_or_default();
    if line_prefix.trim().is_empty() {
        Ok(Some((last_item.start, format!("\"xtask\",\n{line_prefix}"))))
    } else {
        Ok(Some((last_item.end, ", \"xtask\"".into())))
    }
}

fn find_alias_insertion(text: &str, table: &DeTable) -> Result<Insertion, String> {
    let aliases = table.get("alias");
    match aliases.and_then(|aliases| aliases.get_ref().get("xtask")) {
        None => Ok(insert_into_table(text, "alias", aliases, ALIAS)),
        Some(alias) if text[alias.span()].contains("xtask") => Ok(None),
        Some(_) => Err("its alias `xtask` runs a different command".into()),
    }
}

/// Inserts `lines` below the header of `table`, or appends them with a new header.
fn insert_into_table(
    text: &str,
    name: &str,
    table: Option<&Spanned<DeValue>>,
    lines: &str,
) -> Insertion {
    let header = table.map(Spanned::span).filter(|span| text[span.clone()].starts_with('['));
    Some(match header {
        Some(header) => {
            let end = text[header.end..]
                .find(['\r', '\n'])
                .map_or(text.len(), |offset| header.end + offset);
            (end, format!("\n{lines}"))
        }
        None if text.is_empty() => (0, format!("[{name}]\n{lines}\n")),
        None => (text.len(), format!("\n[{name}]\n{lines}\n")),
    })
}

#[test]
fn dependency_source_matches_the_install_record_without_credentials() {
    let parse_source = |source: &str| {
        let version = env!("CARGO_PKG_VERSION");
        Dependency::from_install_record(&format!(
            "[v1]\n\"gantry-build {version} ({source})\" = [\"gantry\"]"
        ))
    };
    let create_git_dependency =
        |url: &str| Some(Dependency::Git { url: url.into(), commit: Some("12ab".into()) });
    assert_eq!(
        parse_source("git+https://a:secret@example.org/g?branch=b#12ab"),
        create_git_dependency("https://example.org/g")
    );
    assert_eq!(
        parse_source("git+ssh://git@example.org/g#12ab"),
        create_git_dependency("ssh://git@example.org/g")
    );
    assert_eq!(parse_source("git+file:///a@b/g#12ab"), create_git_dependency("file:///a@b/g"));
    assert_eq!(parse_source("path+file:///nonexistent"), None);
    assert_eq!(parse_source("registry+https://example.org/index"), None);
}
