//! Checks that need no compiler: finding a program, and capturing a command's output.

use gantry_config::manifest::{List, ManifestDirectory, ProbeTable, Value};
use gantry_diagnostics::diagnostic::{Diagnostic, Error};
use gantry_probes::{CommandOutput, ErrorKind, ToolCommand, find_version};

use super::bounds::Bounds;
use super::checks::NamedCheck;
use super::config_values::{Attempt, AttemptSource, Provenance};
use super::replay::{ReplayCursor, ReplayResult};
use super::task::TaskResult;
use super::task_context::TaskContext;

pub fn find_program(
    check: &NamedCheck<'_>,
    names: &List,
    table: &ProbeTable,
    directory: &ManifestDirectory,
    task_context: &TaskContext<'_>,
    cursor: &mut ReplayCursor<'_>,
) -> ReplayResult<TaskResult> {
    let bounds = Bounds::parse(table.version.as_ref())?;
    let arguments = table
        .version_arguments
        .as_ref()
        .map(|list| task_context.resolve_arguments(list))
        .transpose()?;
    // Pass `--version` only on request: a program that does not support it may run normally.
    let arguments =
        arguments.or_else(|| table.version.as_ref().map(|_| vec!["--version".to_owned()]));
    let mut attempts = Vec::new();
    let mut found_values = [Value::Undefined, Value::Undefined];
    for name in task_context.resolve_arguments(names)? {
        let Some(path) = task_context
            .validated_settings
            .prober
            .find_program(&resolve_program(&name, directory, task_context), &[])
        else {
            attempts.push(Attempt {
                outcome: Some(format!("`{name}` is not installed")),
                source: AttemptSource::None,
            });
            continue;
        };
        let argv =
            arguments.as_ref().map(|arguments| [&[path.to_string()], &arguments[..]].concat());
        let version_output = argv
            .map(|argv| run_if_installed(ToolCommand { argv, ..ToolCommand::default() }, cursor))
            .transpose()?
            .flatten();
        let version = version_output.and_then(|version_output| {
            find_version(&version_output.stdout).or(find_version(&version_output.stderr))
        });
        let outcome = match (version_output, version) {
            (None, _) => format!("found `{path}`"),
            (_, version) => format!("`{path}` is version {}", version.unwrap_or("unknown")),
        };
        attempts.push(Attempt {
            outcome: Some(outcome),
            source: version_output.cloned().map_or(AttemptSource::None, AttemptSource::Tool),
        });
        if bounds.is_satisfied_by(version) {
            found_values = [path.as_str().into(), version.map_or(Value::Undefined, Value::from)];
            break;
        }
    }
    let names = [check.name.value.clone()].into_iter().chain(check.get_secondary_name());
    let values = names
        .zip(found_values)
        .map(|(name, value)| (name, value, Provenance::Checked(attempts.clone())));
    Ok(TaskResult { values: values.collect(), ..TaskResult::default() })
}

pub fn capture_output(
    check: &NamedCheck<'_>,
    argv: &List,
    table: &ProbeTable,
    directory: &ManifestDirectory,
    task_context: &TaskContext<'_>,
    cursor: &mut ReplayCursor<'_>,
) -> ReplayResult<TaskResult> {
    let pattern = table.capture.as_ref().map(|pattern| {
        regex_lite::RegexBuilder::new(pattern).multi_line(true).build().map_err(|error| {
            Diagnostic::error(format!("invalid regular expression: {error}"))
                .with_origin(&pattern.origin)
        })
    });
    let pattern = pattern.transpose()?;
    let mut argv = argv.resolve_strings(task_context.config_values)?;
    let program = argv.first_mut().ok_or_else(|| {
        Diagnostic::error("this command is empty").with_origin(&check.name.origin)
    })?;
    *program = resolve_program(program, directory, task_context);
    let working_directory = task_context.manifest.root.join(&directory.dir);
    let inputs = task_context
        .resolve_arguments(&table.inputs)?
        .into_iter()
        .map(|input| working_directory.join(input))
        .collect();
    let stdin = table
        .input
        .as_ref()
        .map(|input| input.resolve(task_context.config_values))
        .transpose()?
        .unwrap_or_default();
    let variables = task_context.validated_settings.settings.select_command_variables();
    let variables = variables.into_iter().map(|(name, _)| name).collect();
    let command_output = run_if_installed(
        ToolCommand {
            argv: argv.clone(),
            dir: Some(working_directory),
            inputs,
            variables,
            stdin,
            is_user_command: true,
        },
        cursor,
    )?;
    let output =
        command_output.filter(|command_output| command_output.success()).map(|command_output| {
            match table.input {
                Some(_) => command_output.stdout.trim_end_matches('\n'),
                None => command_output.stdout.trim(),
            }
        });
    let captured_text = match &pattern {
        None => output,
        Some(pattern) => output
            .and_then(|output| pattern.captures(output))
            .and_then(|groups| groups.get(1).or(groups.get(0)))
            .map(|found| found.as_str()),
    };
    if captured_text.is_some_and(|text| text.contains(char::REPLACEMENT_CHARACTER)) {
        let error = Diagnostic::error(format!("`{}` printed text that is not UTF-8", argv[0]));
        return Err(error.with_origin(&check.name.origin).hint("convert it, with `iconv`").into());
    }
    let attempt = match command_output {
        Some(command_output) => {
            Attempt { outcome: None, source: AttemptSource::Tool(command_output.clone()) }
        }
        None => Attempt {
            outcome: Some(format!("`{}` is not installed", argv[0])),
            source: AttemptSource::None,
        },
    };
    let value = captured_text.map_or(Value::Undefined, Value::from);
    Ok(TaskResult {
        values: vec![(check.name.value.clone(), value, Provenance::Checked(vec![attempt]))],
        ..TaskResult::default()
    })
}

/// `None` if the program is not installed.
fn run_if_installed<'a>(
    command: ToolCommand,
    cursor: &mut ReplayCursor<'a>,
) -> ReplayResult<Option<&'a CommandOutput>> {
    match cursor.request_tool(command)? {
        Ok(command_output) => Ok(Some(command_output)),
        Err(error) if error.kind == ErrorKind::NotFound => Ok(None),
        Err(error) => Err(Error::from(error.clone()).into()),
    }
}

/// Resolves a `name` that contains a slash against `directory`. Other names are searched on `PATH`.
fn resolve_program(
    name: &str,
    directory: &ManifestDirectory,
    task_context: &TaskContext<'_>,
) -> String {
    if name.contains('/') {
        task_context.manifest.root.join(directory.resolve_path(name)).into_string()
    } else {
        name.to_owned()
    }
}
