//! Evaluates one task after all of its inputs are resolved.

use gantry_config::manifest::Condition;
use gantry_diagnostics::diagnostic::Error;

use super::config_values::Provenance;
use super::replay::{ReplayCursor, ReplayResult, TaskStop};
use super::task::{Task, TaskResult, format_source_name};
use super::task_context::TaskContext;
use super::{package_search, probe_group};
use crate::external_sources::ExternalSources;

pub fn evaluate_task(
    task: &Task<'_>,
    task_context: &TaskContext<'_>,
    cursor: &mut ReplayCursor<'_>,
) -> ReplayResult<TaskResult> {
    match execute_task(task, task_context, cursor) {
        Err(TaskStop::Error(Error::Unresolved(cause))) => {
            Ok(TaskResult::from_unresolved(task, cause))
        }
        result => result,
    }
}

fn execute_task(
    task: &Task<'_>,
    task_context: &TaskContext<'_>,
    cursor: &mut ReplayCursor<'_>,
) -> ReplayResult<TaskResult> {
    let config_values = task_context.config_values;
    match task {
        Task::Value(entry) | Task::Define(entry) => {
            if let Some(reason) = task_context.describe_false_condition(&entry.directory.when)? {
                return Ok(TaskResult::from_skip_reason(task, &reason));
            }
            let names: indexmap::IndexSet<_> =
                entry.list_references().iter().map(|reference| reference.name.to_owned()).collect();
            let provenance = Provenance::Derived(names.into_iter().collect());
            let values =
                vec![(entry.name.value.clone(), entry.evaluate(config_values)?, provenance)];
            Ok(TaskResult { values, ..TaskResult::default() })
        }
        Task::Source(source) => {
            if let Some(reason) = task_context
                .describe_false_condition(source.directory.when.iter().chain(&source.when))?
            {
                return Ok(TaskResult::from_skip_reason(task, &reason));
            }
            let directory = ExternalSources::new(
                &task_context.validated_settings.settings,
                task_context.events,
            )
            .prepare_source(source)?;
            task_context.validated_settings.prober.clear_stat_cache();
            let values = vec![(
                format_source_name(source),
                directory.as_str().into(),
                Provenance::Derived(Vec::new()),
            )];
            Ok(TaskResult { values, ..TaskResult::default() })
        }
        Task::Package(package) => package_search::find_package(package, task_context, cursor),
        Task::Probes(group, checks) => {
            probe_group::run_group(task, group, checks, task_context, cursor)
        }
        Task::Require(owner, when, requirement) => {
            if Condition::evaluate_all(*when, config_values)?
                && let Some(diagnostic) = task_context
                    .validated_settings
                    .settings
                    .check_requirement(owner, requirement, config_values)?
            {
                return Ok(TaskResult { unmet: Some(diagnostic), ..TaskResult::default() });
            }
            Ok(TaskResult::default())
        }
    }
}
