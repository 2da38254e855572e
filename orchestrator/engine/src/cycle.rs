//! Finds a cycle in a graph as a path, so that an error can list its edges.

use std::collections::VecDeque;

use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use rustc_hash::FxHashMap;

/// Returns a shortest cycle through the first node that is on a cycle. Each returned node has an
/// edge to the next.
pub fn find_cycle<N, E>(graph: &DiGraph<N, E>) -> Option<Vec<NodeIndex>> {
    // Kosaraju's algorithm, since petgraph's Tarjan recurses and long chains overflow the stack.
    let components = kosaraju_scc(graph).into_iter();
    let cyclic_components =
        components.filter(|nodes| nodes.len() > 1 || graph.contains_edge(nodes[0], nodes[0]));
    let start = cyclic_components.flatten().min()?;
    let mut predecessors = FxHashMap::default();
    let mut queue = VecDeque::from([start]);
    while let Some(node) = queue.pop_front() {
        for next in graph.neighbors(node) {
            if next == start {
                let reverse_path =
                    std::iter::successors(Some(node), |node| predecessors.get(node).copied());
                let mut cycle: Vec<_> = reverse_path.collect();
                cycle.reverse();
                return Some(cycle);
            }
            predecessors.entry(next).or_insert_with(|| {
                queue.push_back(next);
                node
            });
        }
    }
    None
}
