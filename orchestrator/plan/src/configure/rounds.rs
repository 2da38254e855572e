//! Runs the tasks in dependency order, and batches all pending requests into one probe round.

use std::collections::VecDeque;

use gantry_base::parallel;
use gantry_config::manifest::Manifest;
use gantry_diagnostics::diagnostic::{Error, MAX_DIAGNOSTICS, Result};
use gantry_diagnostics::event::Events;
use gantry_probes::Prober;
use petgraph::Direction::{Incoming, Outgoing};
use petgraph::graph::NodeIndex;

use super::config_values::ConfigValues;
use super::evaluate::evaluate_task;
use super::order::TaskGraph;
use super::replay::{ProbeRequest, ProbeResponses, TaskStop};
use super::task::{Task, TaskResult};
use super::task_context::TaskContext;
use crate::flags::ValidatedSettings;

/// The response to a requirement that fails, or a required package that is not found.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum UnmetPolicy {
    Reject,
    /// Adds the error to [`ConfigValues::unmet_requirements`] and continues, for `explain`.
    Record,
}

pub fn run_rounds(
    tasks: &[Task<'_>],
    manifest: &Manifest,
    validated_settings: &ValidatedSettings,
    events: &Events,
    policy: UnmetPolicy,
    config_values: &mut ConfigValues,
) -> Result<()> {
    let TaskGraph { dependencies, visible_macros } = TaskGraph::new(tasks, config_values)?;
    let mut dependency_counts: Vec<_> = dependencies
        .node_indices()
        .map(|node| dependencies.edges_directed(node, Outgoing).count())
        .collect();
    let initial_nodes =
        dependencies.node_indices().filter(|node| dependency_counts[node.index()] == 0);
    let mut ready_tasks: VecDeque<_> =
        initial_nodes.map(|node| (node, ProbeResponses::default())).collect();
    while !ready_tasks.is_empty() {
        let mut round = Vec::new();
        let mut diagnostics = Vec::new();
        while let Some((node, responses)) = ready_tasks.pop_front() {
            let task = &tasks[node.index()];
            let task_context = TaskContext {
                manifest,
                validated_settings,
                events,
                config_values,
                visible_macros: &visible_macros[node.index()],
            };
            match evaluate_task(task, &task_context, &mut responses.create_cursor()) {
                Ok(TaskResult { unmet: Some(error), .. }) if policy == UnmetPolicy::Reject => {
                    diagnostics.push(error);
                }
                Ok(task_result) => {
                    task_result.merge_into(task, config_values)?;
                    for probe_result in responses.probe_results.iter().flatten() {
                        config_values.probe_count += 1;
                        config_values.cached_probe_count += usize::from(probe_result.cached);
                    }
                    for dependent in dependencies.neighbors_directed(node, Incoming) {
                        dependency_counts[dependent.index()] -= 1;
                        if dependency_counts[dependent.index()] == 0 {
                            ready_tasks.push_back((dependent, ProbeResponses::default()));
                        }
                    }
                }
                Err(TaskStop::Pending(request)) => {
                    round.push(PendingTask { node, responses, request: *request })
                }
                Err(TaskStop::Error(Error::InvalidInput(task_diagnostics))) => {
                    diagnostics.extend(task_diagnostics);
                    if diagnostics.len() > MAX_DIAGNOSTICS {
                        break;
                    }
                }
                Err(TaskStop::Error(error)) => return Err(error),
            }
        }
        diagnostics.dedup();
        if policy == UnmetPolicy::Record && !config_values.unmet_requirements.is_empty() {
            // These errors result from the unmet requirements, and block only their dependents.
            config_values.unmet_requirements.append(&mut diagnostics);
        }
        Error::reject_all(diagnostics)?;
        if !round.is_empty() {
            execute_round(&mut round, tasks, &validated_settings.prober)?;
        }
        ready_tasks.extend(round.into_iter().map(|pending| (pending.node, pending.responses)));
    }
    Ok(())
}

struct PendingTask {
    node: NodeIndex,
    responses: ProbeResponses,
    request: ProbeRequest,
}

/// Runs tool and pkg-config requests. Tools run sequentially, since they may share files.
fn run_unbatched(pending_tasks: &mut [&mut PendingTask], prober: &Prober) {
    let mut queries = Vec::new();
    for PendingTask { responses, request, .. } in
        pending_tasks.iter_mut().map(|pending| &mut **pending)
    {
        match request {
            ProbeRequest::Tool(command) => responses.tools.push(prober.run_tool(command)),
            ProbeRequest::PkgConfig(query) => queries.push((&*query, &mut responses.packages)),
            ProbeRequest::Probes(_) => {}
        }
    }
    let batch_size = if prober.is_warm() { usize::MAX } else { 1 };
    let query_results =
        parallel::map(&queries, batch_size, |(query, _)| prober.query_pkg_config(query));
    queries
        .into_iter()
        .zip(query_results)
        .for_each(|((_, responses), result)| responses.push(result));
}

fn execute_round(round: &mut [PendingTask], tasks: &[Task<'_>], prober: &Prober) -> Result<()> {
    let mut probes = Vec::new();
    let mut batched_probes = Vec::new();
    let mut unbatched_probes = Vec::new();
    for pending in round {
        match &mut pending.request {
            ProbeRequest::Probes(task_probes) => {
                probes.append(task_probes);
                batched_probes.push((probes.len(), pending));
            }
            _ => unbatched_probes.push(pending),
        }
    }
    let probe_results = std::thread::scope(|scope| {
        if prober.is_warm() {
            run_unbatched(&mut unbatched_probes, prober);
        } else if !unbatched_probes.is_empty() {
            scope.spawn(|| run_unbatched(&mut unbatched_probes, prober));
        }
        prober.run(&probes)
    });
    let probe_results = probe_results.map_err(|error| {
        let failed_task =
            error.probe.and_then(|probe| batched_probes.iter().find(|(end, _)| probe < *end));
        let outputs = failed_task
            .map(|(_, pending)| tasks[pending.node.index()].list_outputs())
            .unwrap_or_default();
        match (Error::from(error), outputs.first()) {
            (error, None) => error,
            (error, Some(first)) => {
                let subject_prefix = if outputs.len() == 1 { "" } else { "the group of " };
                error.label(
                    &first.name.origin,
                    &format!("while checking {subject_prefix}`{}`", first.name.value),
                )
            }
        }
    })?;
    let mut start = 0;
    for (end, pending) in batched_probes {
        pending.responses.probe_results.push(probe_results[start..end].to_vec());
        start = end;
    }
    Ok(())
}
