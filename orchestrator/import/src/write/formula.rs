//! Decomposes a condition into a short formula over smaller conditions.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use crate::analysis::{Analysis, VariableKind, YES};
use crate::decision_diagram::{ALWAYS, DecisionDiagram, Guard, NEVER};

/// A sum of products, with earlier variables first. Empty for a test of a single variable.
pub type Formula = Vec<Vec<Guard>>;

/// Removes the tests that a probe's result implies: a probe is true only if its guard is.
pub fn prune_implied_tests(
    analysis: &Analysis,
    restrict_guard: &dyn Fn(Guard) -> Guard,
    cache: &mut FxHashMap<Guard, Guard>,
    guard: Guard,
) -> Guard {
    let diagram = &analysis.diagram;
    let Some(node) = diagram.get_node(guard) else { return guard };
    if let Some(pruned_guard) = cache.get(&guard) {
        return *pruned_guard;
    }
    let implied_guard = match analysis.get_kind(node.variable) {
        VariableKind::Probe(probe) => restrict_guard(probe.guard),
        _ => ALWAYS,
    };
    let mut cases = Vec::new();
    for (choice, child) in &node.cases {
        let is_redundant =
            diagram.and(*child, implied_guard) == diagram.and(node.otherwise, implied_guard);
        if !is_redundant {
            let child = if *choice == YES {
                simplify_guard(diagram, *child, implied_guard)
            } else {
                *child
            };
            cases.push((*choice, prune_implied_tests(analysis, restrict_guard, cache, child)));
        }
    }
    let pruned_guard = diagram.make_node(
        node.variable,
        cases,
        prune_implied_tests(analysis, restrict_guard, cache, node.otherwise),
    );
    cache.insert(guard, pruned_guard);
    pruned_guard
}

/// Returns a simplified guard that equals `guard` wherever `care_set` is true.
pub fn simplify_guard(diagram: &DecisionDiagram, guard: Guard, care_set: Guard) -> Guard {
    if diagram.excludes(care_set, guard) {
        NEVER
    } else if diagram.implies(care_set, guard) {
        ALWAYS
    } else {
        diagram.restrict(guard, care_set)
    }
}

pub fn decompose_guard(diagram: &DecisionDiagram, guard: Guard) -> Formula {
    let Some(node) = diagram.get_node(guard) else { return Formula::new() };
    let Some([high, low]) = find_cut(diagram, guard) else {
        let children: BTreeSet<_> = node.iter_children().filter(|child| *child != NEVER).collect();
        if children.iter().all(|child| *child == ALWAYS) {
            return Formula::new();
        }
        let make_edge_guard = |child: Guard| {
            let cases = node
                .cases
                .iter()
                .map(|(choice, target)| (*choice, make_constant(*target == child)));
            diagram.make_node(
                node.variable,
                cases.collect(),
                make_constant(node.otherwise == child),
            )
        };
        return children
            .into_iter()
            .map(|child| make_product([child, make_edge_guard(child)]))
            .collect();
    };
    let test = compute_reach_condition(diagram, guard, [high, low], &mut FxHashMap::default());
    let (test, high, low) =
        if diagram.implies(high, low) { (diagram.not(test), low, high) } else { (test, high, low) };
    match low {
        NEVER => vec![make_product([high, test])],
        _ if diagram.implies(low, high) => {
            vec![vec![low], make_product([simplify_guard(diagram, high, diagram.not(low)), test])]
        }
        _ => vec![make_product([high, test]), make_product([low, diagram.not(test)])],
    }
}

fn make_constant(value: bool) -> Guard {
    if value { ALWAYS } else { NEVER }
}

fn make_product(factors: [Guard; 2]) -> Vec<Guard> {
    factors.into_iter().filter(|factor| *factor != ALWAYS).collect()
}

/// Finds two nodes such that every path passes through one of them. Prefers the first pair that
/// includes a constant, which is an `&&` or `||`; otherwise the deepest, which duplicates the
/// least.
fn find_cut(diagram: &DecisionDiagram, guard: Guard) -> Option<[Guard; 2]> {
    let sort_key = |guard| (diagram.get_node(guard).map(|node| node.variable), guard);
    let (mut frontier, mut deepest_cut) = (BTreeSet::from([sort_key(guard)]), None);
    while let Some(node) = frontier.pop_last().and_then(|(_, guard)| diagram.get_node(guard)) {
        frontier.extend(node.iter_children().map(sort_key));
        if let (2, Some((first, low)), Some((Some(_), high))) =
            (frontier.len(), frontier.first(), frontier.last())
        {
            deepest_cut = Some([*high, *low]);
            if first.is_none() {
                break;
            }
        }
    }
    deepest_cut
}

/// Returns the condition under which `guard` reaches `ends[0]` instead of `ends[1]`.
fn compute_reach_condition(
    diagram: &DecisionDiagram,
    guard: Guard,
    ends: [Guard; 2],
    cache: &mut FxHashMap<Guard, Guard>,
) -> Guard {
    let Some(node) = diagram.get_node(guard).filter(|_| !ends.contains(&guard)) else {
        return make_constant(guard == ends[0]);
    };
    if let Some(result) = cache.get(&guard) {
        return *result;
    }
    let cases = node
        .cases
        .iter()
        .map(|(choice, child)| (*choice, compute_reach_condition(diagram, *child, ends, cache)));
    let result = diagram.make_node(
        node.variable,
        cases.collect(),
        compute_reach_condition(diagram, node.otherwise, ends, cache),
    );
    cache.insert(guard, result);
    result
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::decision_diagram::tests::generate_guard;

    #[test]
    fn formula_is_equivalent_to_its_guard() {
        let (diagram, mut rng) = (DecisionDiagram::default(), fastrand::Rng::with_seed(8));
        let mut decomposed_count = 0;
        for _ in 0..500 {
            let guard = generate_guard(&diagram, &mut rng, 4);
            let formula = decompose_guard(&diagram, guard);
            let products = formula.iter().map(|factors| {
                factors.iter().fold(ALWAYS, |conjunction, factor| diagram.and(conjunction, *factor))
            });
            assert!(formula.is_empty() || diagram.or_all(products) == guard);
            assert!(!formula.concat().contains(&guard));
            decomposed_count += usize::from(!formula.is_empty());
        }
        assert!(decomposed_count > 200);
    }
}
