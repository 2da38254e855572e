//! Computes the dependencies between tasks, and the macros that each probe is compiled with.

use gantry_config::manifest::is_feature_test;
use gantry_diagnostics::diagnostic::{Diagnostic, Result};
use petgraph::Direction::Incoming;
use petgraph::algo::toposort;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::{Dfs, Walker};
use rustc_hash::{FxHashMap, FxHashSet};

use super::config_values::ConfigValues;
use super::task::Task;

pub struct TaskGraph {
    /// One node per task, with the task's index. An edge runs from a task to its dependency.
    pub dependencies: DiGraph<(), ()>,
    /// For each task, indices into the configuration values.
    pub visible_macros: Vec<Vec<usize>>,
}

impl TaskGraph {
    pub fn new(tasks: &[Task<'_>], config_values: &ConfigValues) -> Result<TaskGraph> {
        let mut dependencies = DiGraph::with_capacity(tasks.len(), 0);
        let mut providers = FxHashMap::default();
        for task in tasks {
            let node = dependencies.add_node(());
            providers
                .extend(task.list_outputs().into_iter().map(|output| (output.name.value, node)));
        }
        for (node, task) in dependencies.node_indices().zip(tasks) {
            let inputs = task.list_inputs();
            let input_providers = inputs.iter().filter_map(|input| providers.get(input.name));
            dependencies.extend_with_edges(input_providers.map(|provider| (node, *provider)));
        }
        if let Some(cycle) = gantry_engine::cycle::find_cycle(&dependencies) {
            return Err(describe_cycle(&cycle, tasks, &providers).into());
        }
        let list_requested_macros = |task: &Task| {
            task.list_visible_macros()
                .iter()
                .filter_map(|name| config_values.names.get_index_of(&name.value))
                .collect()
        };
        let mut graph = TaskGraph {
            dependencies,
            visible_macros: tasks.iter().map(list_requested_macros).collect(),
        };
        for (macro_index, consumers) in
            find_macro_consumers(tasks, config_values, &list_constants(tasks, &graph.dependencies))
        {
            let provider = config_values
                .names
                .get_index(macro_index)
                .and_then(|(name, _)| providers.get(name));
            graph.expose_macro(macro_index, provider.copied(), &consumers);
        }
        for macro_indices in &mut graph.visible_macros {
            macro_indices.sort_unstable();
            macro_indices.dedup();
        }
        Ok(graph)
    }

    /// Makes the macro `macro_index` visible to `consumers`, except those that its `provider`
    /// depends on.
    fn expose_macro(
        &mut self,
        macro_index: usize,
        provider: Option<NodeIndex>,
        consumers: &[NodeIndex],
    ) {
        // Searching from every provider would be quadratic in a chain of probes.
        let may_be_dependency = |consumer: NodeIndex, provider: NodeIndex| {
            consumer != provider
                && self.dependencies.neighbors_directed(consumer, Incoming).next().is_some()
                && !self.dependencies.contains_edge(consumer, provider)
        };
        let start = provider
            .filter(|node| consumers.iter().any(|consumer| may_be_dependency(*consumer, *node)));
        let transitive_dependencies = start
            .iter()
            .flat_map(|start| Dfs::new(&self.dependencies, *start).iter(&self.dependencies));
        let transitive_dependencies: FxHashSet<_> =
            transitive_dependencies.chain(provider).collect();
        for consumer in
            consumers.iter().filter(|consumer| !transitive_dependencies.contains(consumer))
        {
            self.dependencies.extend_with_edges(provider.map(|provider| (*consumer, provider)));
            self.visible_macros[consumer.index()].push(macro_index);
        }
    }
}

/// Lists the defines that depend only on settings.
fn list_constants<'a>(tasks: &'a [Task<'_>], dependencies: &DiGraph<(), ()>) -> Vec<&'a str> {
    if !tasks.iter().any(Task::requests_constants) {
        return Vec::new();
    }
    let is_resolved_expression = |node: NodeIndex| match &tasks[node.index()] {
        Task::Value(entry) | Task::Define(entry) => !entry.is_unresolved(),
        _ => false,
    };
    let mut is_constant = vec![false; tasks.len()];
    for node in toposort(dependencies, None).unwrap_or_default().into_iter().rev() {
        is_constant[node.index()] = is_resolved_expression(node)
            && dependencies.neighbors(node).all(|dependency| is_constant[dependency.index()]);
    }
    let constants = tasks.iter().zip(is_constant).filter(|(_, is_constant)| *is_constant);
    let defines = constants.filter(|(task, _)| matches!(task, Task::Define(_)));
    defines.map(|(task, _)| task.name().as_str()).collect()
}

/// Maps the index of each macro to the tasks whose result it can change.
fn find_macro_consumers(
    tasks: &[Task<'_>],
    config_values: &ConfigValues,
    constants: &[&str],
) -> std::collections::BTreeMap<usize, Vec<NodeIndex>> {
    let get_macro_index = |name: &str| {
        config_values
            .names
            .get_full(name)
            .filter(|(.., config_value)| config_value.is_macro)
            .map(|(index, ..)| index)
    };
    let feature_tests: Vec<_> = config_values
        .iter_macros()
        .filter(|(name, _)| is_feature_test(name))
        .map(|(name, _)| name)
        .collect();
    let mut consumers = std::collections::BTreeMap::<_, Vec<_>>::new();
    for (index, task) in tasks.iter().enumerate() {
        let Some(source) = task.list_source_fragments() else { continue };
        let identifiers = source.iter().flat_map(|text| {
            text.split(|character: char| !character.is_ascii_alphanumeric() && character != '_')
        });
        let constants = if task.requests_constants() { constants } else { &[] };
        let candidates = identifiers.chain(feature_tests.iter().chain(constants).copied());
        for macro_index in candidates
            .filter(|name| {
                !task.iter_hidden_macros().any(|hidden_macro| {
                    hidden_macro.value == *name
                        || hidden_macro.value == "*" && is_feature_test(name)
                })
            })
            .filter_map(get_macro_index)
        {
            consumers.entry(macro_index).or_default().push(NodeIndex::new(index));
        }
    }
    consumers
}

fn describe_cycle(
    cycle: &[NodeIndex],
    tasks: &[Task<'_>],
    providers: &FxHashMap<String, NodeIndex>,
) -> Diagnostic {
    let next = cycle.iter().cycle().skip(1);
    let references = cycle.iter().zip(next).filter_map(|(from, to)| {
        tasks[from.index()]
            .list_inputs()
            .into_iter()
            .find(|input| providers.get(input.name) == Some(to))
    });
    let references: Vec<_> = references.collect();
    let path: Vec<_> =
        references.last().into_iter().chain(&references).map(|reference| reference.name).collect();
    let error =
        Diagnostic::error(format!("these names form a dependency cycle: {}", path.join(" -> ")));
    references.iter().fold(error, |error, reference| {
        error.label(reference.origin, format!("needs `{}`", reference.name))
    })
}
