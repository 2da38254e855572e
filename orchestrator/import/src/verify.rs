//! Runs the project's `configure` and Gantry's configure stage in empty directories, and compares
//! every macro.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Instant;

use camino::{Utf8Path, Utf8PathBuf};
use gantry_base::process::{Process, ProcessRunner};
use gantry_config::environment::Environment;
use gantry_config::manifest::OPTIMIZATION_LEVEL;
use gantry_config::settings::Arguments;
use gantry_diagnostics::columns::format_columns;
use gantry_diagnostics::diagnostic::{Diagnostic, Error, IoContext, Result};
use gantry_diagnostics::event::Events;

use super::c_source;

/// The definitions of each macro in a header. An undefined macro has none.
type MacroDefinitions = BTreeMap<String, Vec<String>>;

/// The results of Gantry's configure stage that verification needs.
#[derive(Default)]
pub struct ConfigureSummary {
    /// Every declared name, macro or not.
    pub names: BTreeSet<String>,
    /// The C text of each macro, or `None` if it is undefined.
    pub macros: BTreeMap<String, Option<String>>,
    /// The reason for each unresolved value.
    pub unresolved_reasons: BTreeMap<String, String>,
}

/// Returns the command-line settings as arguments for the project's `configure` script.
pub fn get_configure_arguments(arguments: &Arguments, is_verifying: bool) -> Result<Vec<String>> {
    let arguments = arguments.tokens();
    if !is_verifying && let Some(argument) = arguments.first() {
        let error = Diagnostic::error(format!("`{argument}` does not change what is imported"));
        let hint =
            "the manifest has every option; pass it to `gantry configure`, or add `--verify`";
        return Err(error.hint(hint).into());
    }
    let is_gantry_option = |argument: &&String| {
        ["--set=", "--profile=", "--sysroot="].iter().any(|prefix| argument.starts_with(prefix))
    };
    if let Some(argument) = arguments.iter().find(is_gantry_option) {
        let error = Diagnostic::error(format!("the real `configure` does not accept `{argument}`"));
        return Err(error.hint("use its syntax, such as `--enable-X` and `CFLAGS=...`").into());
    }
    Ok(arguments.to_vec())
}

/// Compares the macros of `root`'s `configure` script with those of its manifest. `run_configure`
/// runs Gantry's configure stage in the given build directory, and writes the headers there.
pub fn verify_manifest(
    root: &Utf8Path,
    arguments: &[String],
    environment: &Environment,
    events: &Events,
    run_configure: impl FnOnce(&Utf8Path) -> Result<ConfigureSummary>,
) -> Result<()> {
    let temp_dir = tempfile::tempdir().io_context("create", "a temporary directory")?;
    let temp_dir = Utf8Path::from_path(temp_dir.path())
        .ok_or_else(|| Error::failed("`TMPDIR` is not UTF-8"))?;
    let (script_dir, gantry_dir) = (temp_dir.join("real"), temp_dir.join("gantry"));

    let start_time = Instant::now();
    let summary = run_configure(&gantry_dir)?;
    let gantry_seconds = start_time.elapsed().as_secs_f64();
    events.emit_status("Running", format!("configure {}", arguments.join(" ")).trim_end());
    run_script(root, &script_dir, arguments, environment)?;
    let script_seconds = start_time.elapsed().as_secs_f64() - gantry_seconds;

    let (mut match_count, mut flagged_macros, mut mismatches) = (0, Vec::new(), Vec::new());
    for (expected, actual) in read_macro_pairs(&script_dir, &gantry_dir, &summary) {
        for name in expected.keys().chain(actual.keys()).collect::<BTreeSet<_>>() {
            let [expected, actual] = [&expected, &actual].map(|definitions| {
                match definitions.get(name).map(Vec::as_slice) {
                    None | Some([]) => "undefined".to_owned(),
                    Some(values) => format!("`{}`", values.join("`, `")),
                }
            });
            let make_row =
                |status: &str, detail: String| vec![status.to_owned(), name.clone(), detail];
            match summary.unresolved_reasons.get(name) {
                Some(reason) => flagged_macros.push(make_row("flagged", reason.clone())),
                _ if expected == actual => match_count += 1,
                _ if name == OPTIMIZATION_LEVEL => {
                    flagged_macros.push(make_row(
                        "flagged",
                        format!("follows `opt-level`: {actual}, not {expected}"),
                    ));
                }
                _ => mismatches
                    .push(make_row("wrong", format!("configure: {expected}, Gantry: {actual}"))),
            }
        }
    }
    let counts = format!(
        "right: {match_count}, flagged: {}, wrong: {}",
        flagged_macros.len(),
        mismatches.len()
    );
    let times = format!("configure: {script_seconds:.2} s, Gantry: {gantry_seconds:.2} s");
    let has_mismatches = !mismatches.is_empty();
    events.emit_data(format!(
        "{}{counts}\n{times}\n",
        format_columns(&[flagged_macros, mismatches].concat())
    ));
    if has_mismatches {
        let error =
            Diagnostic::error("the manifest and `configure` produce different macro values");
        return Err(error
            .hint("`gantry explain NAME` shows how Gantry computed a value")
            .into_failure());
    }
    Ok(())
}

fn run_script(
    root: &Utf8Path,
    build_dir: &Utf8Path,
    arguments: &[String],
    environment: &Environment,
) -> Result<()> {
    std::fs::create_dir(build_dir).io_context("create", build_dir)?;
    let script = root.join("configure");
    let mut command = environment.create_command(&["/bin/sh", script.as_str()], build_dir);
    command.args(arguments);
    let output = ProcessRunner::shared().run(Process::new(command)).io_context("run", &script)?;
    let make_error = || Diagnostic::error("the real `configure` fails, and the manifest does not");
    if output.is_success() {
        Ok(())
    } else {
        Err(make_error().note(String::from_utf8_lossy(&output.stderr)).into_failure())
    }
}

/// Returns the expected and actual macros of each header that the script wrote, or of its `DEFS` if
/// it wrote no header.
fn read_macro_pairs(
    script_dir: &Utf8Path,
    gantry_dir: &Utf8Path,
    summary: &ConfigureSummary,
) -> Vec<(MacroDefinitions, MacroDefinitions)> {
    let read_text = |path: Utf8PathBuf| {
        String::from_utf8_lossy(&std::fs::read(path).unwrap_or_default()).into_owned()
    };
    let status = read_text(script_dir.join("config.status"));
    let headers =
        status.split_once("\nconfig_headers=\"").and_then(|(_, rest)| rest.split('"').next());
    let Some(headers) = headers else {
        let log = read_text(script_dir.join("config.log"));
        let mut expected = parse_macros(log.rsplit("## confdefs.h. ##").next().unwrap_or(""));
        // The last definition of each macro takes effect.
        for values in expected.values_mut() {
            values.drain(..values.len().saturating_sub(1));
        }
        let actual = summary
            .macros
            .iter()
            .filter(|(name, _)| *name != OPTIMIZATION_LEVEL || expected.contains_key(*name))
            .map(|(name, value)| (name.clone(), value.iter().cloned().collect()))
            .collect();
        return vec![(expected, actual)];
    };
    let mut pairs = Vec::new();
    for header in headers.split_whitespace().filter_map(|header| header.split(':').next()) {
        let generated_header = read_text(gantry_dir.join("include").join(header));
        let template_output =
            generated_header.split("\n#ifdef GANTRY_OPT_LEVEL").next().unwrap_or("");
        let mut expected = parse_macros(&read_text(script_dir.join(header)));
        let mut actual = parse_macros(template_output);
        // Macros that the template defines literally do not test the import.
        expected.retain(|name, values| {
            let is_configured = values.is_empty() || summary.names.contains(name);
            let is_literal = !is_configured && actual.get(name) == Some(values);
            if is_literal {
                actual.remove(name);
            }
            !is_literal
        });
        pairs.push((expected, actual));
    }
    pairs
}

fn parse_macros(header: &str) -> MacroDefinitions {
    let mut macros = MacroDefinitions::new();
    for line in header.replace("\\\n", "").lines() {
        let undefined_name = line
            .strip_prefix("/* ")
            .and_then(|line| c_source::parse_directive(line.trim(), "undef"));
        if let Some(name) = undefined_name.and_then(|rest| c_source::find_identifiers(rest).next())
        {
            macros.entry(name.to_owned()).or_default();
        } else if let Some(rest) = c_source::parse_directive(line, "define")
            && let Some(name) = c_source::find_identifiers(rest).next()
        {
            let value = rest.strip_prefix(name).unwrap_or(rest).trim();
            macros.entry(name.to_owned()).or_default().push(value.to_owned());
        }
    }
    macros
}
