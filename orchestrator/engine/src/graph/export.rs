//! Exports the graph as Graphviz DOT or JSON.

use std::collections::BTreeSet;

use petgraph::dot::{Config, Dot};
use petgraph::graph::DiGraph;
use rustc_hash::FxHashMap;
use serde_json::json;

use super::{FileId, Graph, StepId, StepOrder};

impl Graph {
    /// `steps` must be in topological order and include their dependencies. Edges point to
    /// dependents.
    pub fn to_dot(&self, order: &StepOrder, steps: &[StepId]) -> String {
        let mut dag = DiGraph::<String, &str>::new();
        let mut nodes = FxHashMap::default();
        for &id in steps {
            let step = self.get_step(id);
            let node = dag.add_node(format!("{}: {}", step.owner.name, self.describe_step(step)));
            nodes.insert(id, node);
            for dependency in order.get_dependencies(id).collect::<BTreeSet<_>>() {
                dag.add_edge(nodes[&dependency], node, "");
            }
        }
        Dot::with_config(&dag, &[Config::EdgeNoLabel]).to_string()
    }

    /// Formats one step per line.
    pub fn to_json(&self, order: &StepOrder, steps: &[StepId]) -> String {
        let list_paths =
            |files: &[FileId]| files.iter().map(|&file| self.get_path(file)).collect::<Vec<_>>();
        let format_line = |&id: &StepId| {
            let step = self.get_step(id);
            let object = json!({
                "id": id.index(),
                "target": step.owner.name,
                "description": self.describe_step(step),
                "argv": self.get_argv(step),
                "inputs": list_paths(&step.inputs),
                "after": list_paths(&step.order_only_inputs),
                "outputs": list_paths(&step.outputs),
                "needs": order.get_dependencies(id).map(StepId::index).collect::<BTreeSet<_>>(),
            });
            object.to_string()
        };
        let lines: Vec<String> = steps.iter().map(format_line).collect();
        format!("{{\"version\":1,\"steps\":[\n{}\n]}}", lines.join(",\n"))
    }
}
