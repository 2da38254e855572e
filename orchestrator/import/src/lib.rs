//! Generates a manifest from an Autotools project. Nothing else in Gantry depends on this module.
//!
//! `shell` parses `configure`, `interpreter` executes it symbolically to produce an `Analysis`,
//! `manifest_model` selects the relevant results, `automake` adds the targets, and `write`
//! serializes them as TOML.

mod analysis;
mod arithmetic;
mod automake;
mod backup;
mod c_source;
mod decision_diagram;
mod document;
mod field_splitting;
mod filters;
mod interpreter;
mod manifest_model;
mod shell;
mod text;
mod verify;
mod write;

use std::io::Write;
use std::ops::RangeInclusive;

use camino::Utf8Path;

pub use verify::{ConfigureSummary, get_configure_arguments, verify_manifest};

use gantry_config::manifest::{FILE_NAME, compare_versions};
use gantry_diagnostics::diagnostic::{Diagnostic, IoContext, Result};
use gantry_diagnostics::event::Events;
use gantry_diagnostics::origin::Origin;
use write::{ImportOutput, UnresolvedValue};

const AUTOCONF_VERSIONS: RangeInclusive<&str> = "2.69"..="2.72";

/// The maximum size of `configure`, in bytes. The largest real scripts are a few megabytes.
const MAX_SCRIPT_SIZE: u64 = 16 << 20;

/// Decision diagram operations recurse once per variable. Only the pages in use are committed.
const STACK_SIZE: usize = 256 << 20;

/// The maximum number of affected macros that one warning lists.
const MAX_LISTED_MACROS: usize = 12;

pub fn import_project(root: &Utf8Path, replace: bool, events: &Events) -> Result<()> {
    let script = read_script(root)?;
    let check_overwrite = |path: &Utf8Path| -> Result<()> {
        if !replace && path.symlink_metadata().is_ok() {
            let error = Diagnostic::error(format!("`{path}` already exists"));
            return Err(error.hint("pass `--force` to replace it").into());
        }
        Ok(())
    };
    check_overwrite(&root.join(FILE_NAME))?;
    let output = std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_SIZE);
        let thread = thread
            .spawn_scoped(scope, || translate_project(root, &script, events))
            .io_context("start", "a thread")?;
        thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })?;
    let ImportOutput { manifests, unresolved_values, option_count, probe_count } = output;
    let manifests =
        manifests.iter().map(|(directory, text)| (root.join(directory).join(FILE_NAME), text));
    manifests.clone().try_for_each(|(path, _)| check_overwrite(&path))?;
    for (path, text) in manifests.clone() {
        backup::back_up_manifest(&path, text, events)?;
    }
    // Write the root manifest last, so that it never includes a manifest that does not exist yet.
    manifests
        .clone()
        .rev()
        .try_for_each(|(path, text)| write_atomic(&path, text).io_context("write", &path))?;
    unresolved_values.iter().for_each(|cause| events.emit_diagnostic(&make_warning(cause)));
    let counts = format!(
        "options: {option_count}, probes: {probe_count}, unsettled: {}",
        unresolved_values.len()
    );
    let subdirectory_summary = match manifests.len() - 1 {
        0 => String::new(),
        count => format!(" and {count} more in subdirectories"),
    };
    events.emit_status("Imported", format!("{FILE_NAME}{subdirectory_summary} ({counts})"));
    Ok(())
}

fn translate_project(root: &Utf8Path, script: &str, events: &Events) -> Result<ImportOutput> {
    let mut analysis = events.record_span("stage", "interpret configure", || {
        interpreter::analyze_configure(root, script)
    })?;
    let model = manifest_model::build_manifest_model(&mut analysis, root)?;
    if let Some(level) = &model.level_macro {
        let warning =
            Diagnostic::warning("Gantry itself defines `OPTIMIZATION_LEVEL`, from `opt-level`");
        events.emit_diagnostic(
            &warning.label(&make_origin(level.line), "this definition is skipped"),
        );
    }
    model
        .makefiles
        .iter()
        .flat_map(|makefile| &makefile.warnings)
        .for_each(|warning| events.emit_diagnostic(warning));
    let output = events.record_span("stage", "write the manifest", || {
        write::write_manifests(&mut analysis, root, &model)
    });
    if analysis.diagram.is_exhausted() { Err(make_complexity_error().into()) } else { Ok(output) }
}

fn read_script(root: &Utf8Path) -> Result<String> {
    let path = root.join("configure");
    let reject = |message: String, hint: &str| Err(Diagnostic::error(message).hint(hint).into());
    let regenerate_hint = "run `autoreconf --force --install` there first";
    match path.metadata().ok().filter(|metadata| metadata.is_file()) {
        Some(metadata) if metadata.len() > MAX_SCRIPT_SIZE => {
            return Err(make_complexity_error()
                .note(format!("the script size exceeds {} MiB", MAX_SCRIPT_SIZE >> 20))
                .into());
        }
        Some(_) => {}
        None if ["configure.ac", "configure.in"]
            .iter()
            .any(|source| root.join(source).exists()) =>
        {
            return reject(
                format!("`{root}` has the source of `configure`, but not the script"),
                regenerate_hint,
            );
        }
        None => {
            return reject(
                format!("there is no `configure` in `{root}`"),
                "specify the directory of an Autoconf project",
            );
        }
    }
    let bytes = std::fs::read(&path).io_context("read", &path)?;
    let script = decode_source(&bytes);
    let version =
        script.lines().take(10).find_map(|line| line.strip_prefix("# Generated by GNU Autoconf "));
    let Some(version) = version
        .and_then(|rest| rest.split(' ').next())
        .map(|version| version.trim_end_matches('.'))
    else {
        return reject(
            "`configure` was not written by Autoconf".into(),
            "write the manifest manually",
        );
    };
    let (oldest, newest) = AUTOCONF_VERSIONS.into_inner();
    let release = version.get(..oldest.len()).unwrap_or(version);
    let comparisons = compare_versions(release, oldest).zip(compare_versions(release, newest));
    if !comparisons
        .is_some_and(|(from_oldest, from_newest)| from_oldest.is_ge() && from_newest.is_le())
    {
        return reject(
            format!("`configure` is from Autoconf {version}, not {oldest} to {newest}"),
            regenerate_hint,
        );
    }
    Ok(script)
}

/// Decodes a source file. Private-use characters are replaced with U+FFFD, because they encode
/// symbols.
fn decode_source(bytes: &[u8]) -> String {
    let is_private = |character: char| {
        text::decode_symbol(character).is_some() || ('\u{E000}'..='\u{E00F}').contains(&character)
    };
    let text = String::from_utf8_lossy(bytes);
    text.trim_start_matches('\u{FEFF}').replace("\r\n", "\n").replace(is_private, "\u{FFFD}")
}

/// Writes `text` to a temporary file and renames it to `path`, so that a manifest is never
/// truncated.
fn write_atomic(path: &Utf8Path, text: &str) -> std::io::Result<()> {
    let mut builder = tempfile::Builder::new();
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    let mut file = builder.tempfile_in(path.parent().unwrap_or(path))?;
    file.write_all(text.as_bytes())?;
    file.persist(path).map(drop).map_err(|failure| failure.error)
}

fn make_warning(cause: &UnresolvedValue) -> Diagnostic {
    let mut warning = Diagnostic::warning(format!("cannot translate {}", cause.description));
    if let Some(location) = &cause.location {
        warning = warning.with_origin(&Origin::Described(location.as_str().into()));
    }
    let (listed_macros, omitted_macros) =
        cause.macros.split_at(cause.macros.len().min(MAX_LISTED_MACROS));
    if !listed_macros.is_empty() {
        let omitted_suffix = if omitted_macros.is_empty() {
            String::new()
        } else {
            format!(" and {} more", omitted_macros.len())
        };
        warning =
            warning.note(format!("it can affect {}{omitted_suffix}", listed_macros.join(", ")));
    }
    warning
        .hint(format!("if the build requires it, set the value of `{}` in {FILE_NAME}", cause.name))
}

fn make_origin(line: u32) -> Origin {
    Origin::Described(format!("configure:{line}").into())
}

fn make_complexity_error() -> Diagnostic {
    Diagnostic::error("`configure` is too complex to import")
        .note("a loop does not end, a value keeps growing, or conditions combine in too many ways")
        .hint("simplify that part of `configure.ac`, or remove it and write its equivalent in the manifest")
}
