//! The dependency DAG of steps: topological order, cycles and longest paths.

use gantry_diagnostics::diagnostic::{Diagnostic, Result};
use petgraph::Direction::{Incoming, Outgoing};
use petgraph::algo::{has_path_connecting, toposort};
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::Reversed;

use super::{FileId, Graph, StepId};
use crate::cycle::find_cycle;

/// Each edge points from a step to one of its dependents.
pub struct StepOrder {
    dag: DiGraph<StepId, ()>,
    sorted: Vec<StepId>,
}

fn to_node(step: StepId) -> NodeIndex {
    NodeIndex::new(step.index())
}

impl Graph {
    /// Returns the step that produces `file` or one of its ancestor directories.
    fn find_producer(&self, file: FileId) -> Option<StepId> {
        self.get_producer(file).or_else(|| self.find_producer_of_path(self.get_path(file).as_str()))
    }

    /// Sorts the steps topologically. A cycle is an error that lists its steps.
    pub fn compute_order(&self) -> Result<StepOrder> {
        let mut dag = DiGraph::with_capacity(self.steps.len(), self.steps.len());
        for (id, _) in self.steps() {
            dag.add_node(id);
        }
        for (id, step) in self.steps() {
            for dependency in step
                .inputs
                .iter()
                .chain(&step.order_only_inputs)
                .filter_map(|&file| self.find_producer(file))
            {
                dag.add_edge(to_node(dependency), to_node(id), ());
            }
        }
        match toposort(&dag, None) {
            Ok(sorted) => {
                Ok(StepOrder { sorted: sorted.into_iter().map(|index| dag[index]).collect(), dag })
            }
            Err(_) => Err(self.create_cycle_error(&dag).into()),
        }
    }

    fn create_cycle_error(&self, dag: &DiGraph<StepId, ()>) -> Diagnostic {
        // Edges point to dependents, and the error lists dependencies, so reverse the cycle.
        let mut cycle: Vec<_> =
            find_cycle(dag).into_iter().flatten().map(|node| dag[node]).collect();
        cycle.reverse();
        cycle.rotate_right(1);
        let get_output_name = |id: &StepId| self.get_path(self.get_step(*id).outputs[0]).as_str();
        let path: Vec<_> = cycle.iter().chain(cycle.first()).map(get_output_name).collect();
        let mut error = Diagnostic::error(format!("dependency cycle: {}", path.join(" -> ")));
        for (id, next) in cycle.iter().zip(&path[1..]) {
            error = error.label(&self.get_step(*id).owner.origin, format!("needs `{next}`"));
        }
        error
    }
}

impl StepOrder {
    /// All steps in topological order.
    pub fn sorted(&self) -> &[StepId] {
        &self.sorted
    }

    /// Returns the producer of each input and order-only input, with duplicates.
    pub fn get_dependencies(&self, step: StepId) -> impl Iterator<Item = StepId> {
        self.dag.neighbors_directed(to_node(step), Incoming).map(|dependency| self.dag[dependency])
    }

    pub fn get_dependents(&self, step: StepId) -> impl Iterator<Item = StepId> {
        self.dag.neighbors_directed(to_node(step), Outgoing).map(|dependent| self.dag[dependent])
    }

    /// Whether `successor` cannot start until `predecessor` has finished.
    pub fn precedes(&self, predecessor: StepId, successor: StepId) -> bool {
        self.get_dependencies(successor).any(|dependency| dependency == predecessor)
            || has_path_connecting(
                Reversed(&self.dag),
                to_node(successor),
                to_node(predecessor),
                None,
            )
    }

    /// Returns the steps required to build `goals`, in topological order.
    pub fn list_required_steps(&self, graph: &Graph, goals: &[FileId]) -> Vec<StepId> {
        let mut is_required = vec![false; self.sorted.len()];
        for step in goals.iter().filter_map(|&goal| graph.find_producer(goal)) {
            is_required[step.index()] = true;
        }
        for &step in self.sorted.iter().rev() {
            if is_required[step.index()] {
                self.get_dependencies(step)
                    .for_each(|dependency| is_required[dependency.index()] = true);
            }
        }
        self.sorted.iter().copied().filter(|step| is_required[step.index()]).collect()
    }

    /// Returns, for each step, the maximum total cost of a path that starts at it.
    pub fn compute_longest_paths(&self, get_cost: impl Fn(StepId) -> u64) -> Vec<u64> {
        let mut path_costs = vec![0; self.sorted.len()];
        for &step in self.sorted.iter().rev() {
            let dependents_cost =
                self.get_dependents(step).map(|dependent| path_costs[dependent.index()]).max();
            path_costs[step.index()] = get_cost(step) + dependents_cost.unwrap_or(0);
        }
        path_costs
    }
}
