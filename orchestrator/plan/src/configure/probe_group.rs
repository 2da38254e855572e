//! Runs the checks of one `[[probes]]` table.

use std::sync::Arc;

use gantry_config::manifest::{Declared, ManifestDirectory, ProbeGroup, ProbeTable, Value};
use gantry_diagnostics::diagnostic::{Diagnostic, Result};
use gantry_probes::{Answer, Check, Context, Probe};

use super::checks::{NamedCheck, Subject};
use super::config_values::{Attempt, AttemptSource, Provenance};
use super::programs;
use super::replay::{ReplayCursor, ReplayResult};
use super::task::{Task, TaskResult};
use super::task_context::{NO_TOOLCHAIN, TaskContext};

pub fn run_group(
    task: &Task<'_>,
    group: &Declared<ProbeGroup>,
    checks: &[Vec<NamedCheck<'_>>],
    task_context: &TaskContext<'_>,
    cursor: &mut ReplayCursor<'_>,
) -> ReplayResult<TaskResult> {
    let mut last_result = TaskResult::default();
    for ((variables, table), checks) in group.alternatives.iter().zip(checks) {
        let false_condition = task_context
            .describe_false_condition(group.directory.when.iter().chain(&table.when))?;
        if let Some(reason) = false_condition
            .or_else(|| task_context.describe_unused_package(&table.context.packages))
        {
            last_result = TaskResult::from_skip_reason(task, &reason);
            continue;
        }
        let Some(task_result) = run_table(table, checks, &group.directory, task_context, cursor)?
        else {
            return Ok(TaskResult::from_skip_reason(task, NO_TOOLCHAIN));
        };
        last_result = task_result;
        let (name, value, provenance) = last_result.values[0].clone();
        // 0 is a valid result for an `integer` check, and a failure for any other.
        if value.is_true() || (table.integer.is_some() && value != Value::Undefined) {
            let selected_values = variables.iter().map(|(variable, item)| {
                (format!("{name}.{variable}"), item.as_str().into(), provenance.clone())
            });
            last_result.values.extend(selected_values);
            break;
        }
    }
    Ok(last_result)
}

fn run_table(
    table: &ProbeTable,
    checks: &[NamedCheck<'_>],
    directory: &ManifestDirectory,
    task_context: &TaskContext<'_>,
    cursor: &mut ReplayCursor<'_>,
) -> ReplayResult<Option<TaskResult>> {
    // These checks require a `name`, so each is the only one in its table.
    match &checks[0].subject {
        Subject::Program(names) => {
            return programs::find_program(
                &checks[0],
                names,
                table,
                directory,
                task_context,
                cursor,
            )
            .map(Some);
        }
        Subject::Exists(predicate, path) => {
            let resolved_path = path.resolve(task_context.config_values)?;
            let exists = !resolved_path.is_empty()
                && predicate(&task_context.manifest.root.join(&directory.dir).join(&resolved_path));
            let attempt = Attempt {
                outcome: Some(format!("searched for `{resolved_path}`")),
                source: AttemptSource::None,
            };
            let value = (
                checks[0].name.value.clone(),
                Value::Bool(exists),
                Provenance::Checked(vec![attempt]),
            );
            return Ok(Some(TaskResult { values: vec![value], ..TaskResult::default() }));
        }
        Subject::Command(argv) => {
            return programs::capture_output(
                &checks[0],
                argv,
                table,
                directory,
                task_context,
                cursor,
            )
            .map(Some);
        }
        _ => {}
    }
    let Some(context) = task_context.create_group_context(&table.context, directory)? else {
        return Ok(None);
    };
    // A user-written program with extra flags is usually a test of those flags.
    let is_program = table.compiles.is_some()
        || table.links.is_some()
        || table.runs.is_some()
        || table.prints.is_some()
        || table.preprocesses.is_some();
    let has_flags = !task_context.resolve_arguments(&table.context.cflags)?.is_empty()
        || !task_context.resolve_arguments(&table.context.ldflags)?.is_empty();
    let context = Arc::new(Context {
        are_flags_under_test: is_program && has_flags && checks.len() == 1,
        ..context
    });
    let probes_per_check =
        checks.iter().map(|check| create_probes(check, table, &context, task_context));
    let probes_per_check: Vec<_> = probes_per_check.collect::<Result<_>>()?;
    let mut probe_results = cursor.request_probes(&probes_per_check.concat())?;
    let mut task_result = TaskResult::default();
    for (check, probes) in checks.iter().zip(probes_per_check) {
        let check_results = probe_results.split_off(..probes.len()).unwrap_or_default();
        for warning in check_results.iter().filter_map(|probe_result| probe_result.warning.as_ref())
        {
            let warning = Diagnostic::warning(format!("`{}`: {warning}", check.name.value));
            let hint = format!("`gantry explain {}` shows the compiler's output", check.name.value);
            task_result.warnings.push(warning.with_origin(&check.name.origin).hint(hint));
        }
        let value = compute_value(check, &probes, check_results);
        let attempts = probes
            .into_iter()
            .map(|probe| Attempt { outcome: None, source: AttemptSource::Probe(probe) });
        let provenance = Provenance::Checked(attempts.collect());
        let secondary_result =
            check.get_secondary_name().zip(check_results.first()).map(|(name, probe_result)| {
                (name, convert_probe_value(&probe_result.value), provenance.clone())
            });
        task_result.values.push((check.name.value.clone(), value, provenance));
        task_result.values.extend(secondary_result);
    }
    Ok(Some(task_result))
}

fn create_probes(
    check: &NamedCheck<'_>,
    table: &ProbeTable,
    context: &Arc<Context>,
    task_context: &TaskContext<'_>,
) -> Result<Vec<Probe>> {
    let checks = match &check.subject {
        Subject::Fixed(check) => vec![check.clone()],
        Subject::Code(constructor, text) => {
            vec![constructor(text.resolve(task_context.config_values)?)]
        }
        Subject::Runs(text) => {
            let cross = table
                .cross
                .as_ref()
                .map(|cross| cross.evaluate(task_context.config_values))
                .transpose()?;
            vec![Check::Runs { program: text.resolve(task_context.config_values)?, cross }]
        }
        Subject::Preprocesses(text) => {
            vec![Check::Preprocesses {
                program: text.resolve(task_context.config_values)?,
                finds: table.finds.clone(),
            }]
        }
        Subject::SupportedFlags(flags) => {
            vec![Check::SupportedFlags(task_context.resolve_arguments(flags)?)]
        }
        Subject::SupportedLinkFlags(flags) => {
            task_context.resolve_arguments(flags)?.into_iter().map(Check::LinkFlag).collect()
        }
        Subject::Program(_) | Subject::Command(_) | Subject::Exists(..) => Vec::new(),
    };
    Ok(checks.into_iter().map(|check| Probe::new(context, check)).collect())
}

fn compute_value(check: &NamedCheck<'_>, probes: &[Probe], probe_results: &[Answer]) -> Value {
    if let Subject::SupportedLinkFlags(_) = check.subject {
        let successful_probes = probes
            .iter()
            .zip(probe_results)
            .filter(|(_, probe_result)| probe_result.value.is_yes());
        let flags = successful_probes.filter_map(|(probe, _)| {
            if let Check::LinkFlag(flag) = &probe.check { Some(flag) } else { None }
        });
        return Value::List(
            flags.flat_map(|flag| shlex::split(flag).unwrap_or_default()).collect(),
        );
    }
    let probe_value = &probe_results[0].value;
    match probes[0].check {
        Check::SupportedFlags(_) if let gantry_probes::Value::Words(flags) = probe_value => {
            Value::List(
                flags.iter().flat_map(|flag| shlex::split(flag).unwrap_or_default()).collect(),
            )
        }
        Check::SearchLibraries { .. } => Value::Bool(probe_value.is_yes()),
        // Autoconf defines these as 0 on failure, whereas other macros stay undefined.
        Check::Declaration(_) => Value::Integer(probe_value.is_yes().into()),
        Check::SizeOf(_) | Check::AlignOf(_) if !probe_value.is_yes() => Value::Integer(0),
        _ => convert_probe_value(probe_value),
    }
}

fn convert_probe_value(probe_value: &gantry_probes::Value) -> Value {
    match probe_value {
        gantry_probes::Value::Bool(flag) => Value::Bool(*flag),
        gantry_probes::Value::Integer(number) => Value::Integer(*number),
        gantry_probes::Value::Text(code) => Value::Code(code.clone()),
        gantry_probes::Value::Words(tokens) => Value::List(tokens.clone()),
        gantry_probes::Value::Missing => Value::Undefined,
    }
}
