//! Conditions as reduced, ordered decision diagrams. The form is canonical: two guards are equal
//! exactly when they are logically equivalent.
//!
//! Variables are multi-valued, and a node stores only the choices whose child differs from its
//! default child. So `x == 'a'` excludes `x == 'b'` by construction, although `x` may be any
//! string.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

/// Bounds time and memory. Real scripts use less than a tenth of this budget.
const MAX_STEPS: usize = 3_000_000;

/// A Boolean condition, as a node ID in a [`DecisionDiagram`]. The default is [`NEVER`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Guard(u32);

/// A variable ID. Higher IDs are closer to the root.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Variable(pub u32);

pub type Choice = u32;

/// The cofactors of `N` guards for each explicit choice of a variable.
type Cofactors<const N: usize> = Vec<(Choice, [Guard; N])>;

pub const NEVER: Guard = Guard(0);
pub const ALWAYS: Guard = Guard(1);

#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Node {
    pub variable: Variable,
    /// Sorted by choice. No child equals `otherwise`, the default child.
    pub cases: Vec<(Choice, Guard)>,
    pub otherwise: Guard,
}

impl Node {
    pub fn get_child(&self, choice: Choice) -> Guard {
        self.cases
            .iter()
            .find(|(case, _)| *case == choice)
            .map_or(self.otherwise, |(_, child)| *child)
    }

    pub fn iter_children(&self) -> impl Iterator<Item = Guard> {
        self.cases.iter().map(|(_, child)| *child).chain([self.otherwise])
    }
}

#[derive(Default)]
pub struct DecisionDiagram {
    nodes: RefCell<Vec<Rc<Node>>>,
    unique_table: RefCell<FxHashMap<Rc<Node>, Guard>>,
    if_then_else_cache: RefCell<FxHashMap<[Guard; 3], Guard>>,
    restriction_cache: RefCell<FxHashMap<[Guard; 2], Guard>>,
    implication_cache: RefCell<FxHashMap<([Guard; 2], bool), bool>>,
    step_count: Cell<usize>,
}

impl DecisionDiagram {
    /// Whether the step budget is used up. If so, results are invalid and the import must fail.
    pub fn is_exhausted(&self) -> bool {
        self.step_count.get() > MAX_STEPS
    }

    pub fn step_count(&self) -> usize {
        self.step_count.get()
    }

    /// Charges `step_count` to the budget. Returns `false` if the budget is exhausted.
    pub fn consume_steps(&self, step_count: usize) -> bool {
        self.step_count.set(self.step_count.get().saturating_add(step_count));
        !self.is_exhausted()
    }

    pub fn get_node(&self, guard: Guard) -> Option<Rc<Node>> {
        Some(Rc::clone(&self.nodes.borrow()[guard.0.checked_sub(2)? as usize]))
    }

    pub fn make_node(
        &self,
        variable: Variable,
        mut cases: Vec<(Choice, Guard)>,
        otherwise: Guard,
    ) -> Guard {
        cases.retain(|(_, child)| *child != otherwise);
        if cases.is_empty() {
            return otherwise;
        }
        cases.sort_unstable();
        let node = Node { variable, cases, otherwise };
        if let Some(cached) = self.unique_table.borrow().get(&node) {
            return *cached;
        }
        let (node, mut nodes) = (Rc::new(node), self.nodes.borrow_mut());
        let guard = Guard(nodes.len() as u32 + 2);
        nodes.push(Rc::clone(&node));
        self.unique_table.borrow_mut().insert(node, guard);
        guard
    }

    pub fn make_literal(&self, variable: Variable, choice: Choice) -> Guard {
        self.make_node(variable, vec![(choice, ALWAYS)], NEVER)
    }

    pub fn not(&self, operand: Guard) -> Guard {
        self.if_then_else(operand, NEVER, ALWAYS)
    }

    pub fn and(&self, left: Guard, right: Guard) -> Guard {
        self.if_then_else(left.min(right), left.max(right), NEVER)
    }

    pub fn or(&self, left: Guard, right: Guard) -> Guard {
        self.if_then_else(left.min(right), ALWAYS, left.max(right))
    }

    pub fn and_not(&self, left: Guard, right: Guard) -> Guard {
        self.if_then_else(right, NEVER, left)
    }

    pub fn or_all(&self, guards: impl IntoIterator<Item = Guard>) -> Guard {
        guards.into_iter().fold(NEVER, |disjunction, guard| self.or(disjunction, guard))
    }

    /// Returns the guard that equals `then` where `condition` is true, and `otherwise` elsewhere.
    pub fn if_then_else(&self, condition: Guard, then: Guard, otherwise: Guard) -> Guard {
        let then = if then == condition { ALWAYS } else { then };
        let otherwise = if otherwise == condition { NEVER } else { otherwise };
        match (condition, then, otherwise) {
            (ALWAYS, ..) => return then,
            (NEVER, ..) => return otherwise,
            (_, ALWAYS, NEVER) => return condition,
            _ if then == otherwise => return then,
            _ => {}
        }
        let key = [condition, then, otherwise];
        if let Some(cached) = self.if_then_else_cache.borrow().get(&key) {
            return *cached;
        }
        if !self.consume_steps(1) {
            return NEVER;
        }
        let (variable, cases, default) = self.compute_cofactors(key);
        let recurse = |[condition, then, otherwise]: [Guard; 3]| {
            self.if_then_else(condition, then, otherwise)
        };
        let cases = cases.into_iter().map(|(choice, operands)| (choice, recurse(operands)));
        let result = self.make_node(variable, cases.collect(), recurse(default));
        self.if_then_else_cache.borrow_mut().insert(key, result);
        result
    }

    /// Returns the top variable of `guards`, their cofactors for each explicit choice of it, and
    /// their cofactors for the default choice.
    fn compute_cofactors<const N: usize>(
        &self,
        guards: [Guard; N],
    ) -> (Variable, Cofactors<N>, [Guard; N]) {
        let all_nodes = self.nodes.borrow();
        let nodes =
            guards.map(|guard| guard.0.checked_sub(2).map(|index| &*all_nodes[index as usize]));
        let top_variable =
            nodes.iter().flatten().map(|node| node.variable).max().unwrap_or(Variable(0));
        let nodes = nodes.map(|node| node.filter(|node| node.variable == top_variable));
        let follow_edge = |edge: &dyn Fn(&Node) -> Guard| {
            std::array::from_fn(|index| nodes[index].map_or(guards[index], edge))
        };
        let mut cases: Vec<(Choice, [Guard; N])> = Vec::new();
        for (choice, _) in nodes.iter().flatten().flat_map(|node| &node.cases) {
            if cases.iter().all(|(existing_choice, _)| existing_choice != choice) {
                cases.push((*choice, follow_edge(&|node| node.get_child(*choice))));
            }
        }
        (top_variable, cases, follow_edge(&|node| node.otherwise))
    }

    pub fn implies(&self, antecedent: Guard, consequent: Guard) -> bool {
        self.implies_value(antecedent, consequent, true)
    }

    pub fn excludes(&self, left: Guard, right: Guard) -> bool {
        self.implies_value(left, right, false)
    }

    /// Whether `consequent` evaluates to `value` wherever `antecedent` is true. Allocates no nodes.
    fn implies_value(&self, antecedent: Guard, consequent: Guard, value: bool) -> bool {
        match (antecedent, consequent) {
            (NEVER, _) => return true,
            (_, ALWAYS) => return value,
            (_, NEVER) => return !value,
            (ALWAYS, _) => return false,
            _ if antecedent == consequent => return value,
            _ => {}
        }
        if let Some(cached) =
            self.implication_cache.borrow().get(&([antecedent, consequent], value))
        {
            return *cached;
        }
        let (_, cases, otherwise) = self.compute_cofactors([antecedent, consequent]);
        let mut pairs = cases.into_iter().map(|(_, pair)| pair).chain([otherwise]);
        let result = self.consume_steps(1)
            && pairs
                .all(|[antecedent, consequent]| self.implies_value(antecedent, consequent, value));
        self.implication_cache.borrow_mut().insert(([antecedent, consequent], value), result);
        result
    }

    /// Returns a guard, usually smaller, that equals `guard` wherever `care_set` is true (the
    /// restrict operator of Coudert and Madre).
    pub fn restrict(&self, guard: Guard, care_set: Guard) -> Guard {
        let (Some(node), Some(care_node)) = (self.get_node(guard), self.get_node(care_set)) else {
            return guard;
        };
        if let Some(cached) = self.restriction_cache.borrow().get(&[guard, care_set]) {
            return *cached;
        }
        if !self.consume_steps(1) {
            return guard;
        }
        let result = if care_node.variable > node.variable {
            self.restrict(guard, self.or_all(care_node.iter_children()))
        } else {
            self.restrict_children(guard, care_set)
        };
        self.restriction_cache.borrow_mut().insert([guard, care_set], result);
        result
    }

    fn restrict_children(&self, guard: Guard, care_set: Guard) -> Guard {
        let (variable, mut cases, otherwise) = self.compute_cofactors([guard, care_set]);
        cases.retain(|(_, [_, care_set])| *care_set != NEVER);
        let [mut default_child, mut default_care_set] = otherwise;
        // Merge a choice into the default child if the two agree on the intersection of their care
        // sets.
        cases.retain(|(_, [child, care_set])| {
            let difference = self.if_then_else(*child, self.not(default_child), default_child);
            let can_merge = self.excludes(difference, self.and(*care_set, default_care_set));
            if can_merge {
                default_child = if self.excludes(difference, *care_set) {
                    default_child
                } else if self.excludes(difference, default_care_set) {
                    *child
                } else {
                    return true;
                };
                default_care_set = self.or(default_care_set, *care_set);
            }
            !can_merge
        });
        let cases = cases
            .iter()
            .map(|(choice, [child, care_set])| (*choice, self.restrict(*child, *care_set)));
        self.make_node(variable, cases.collect(), self.restrict(default_child, default_care_set))
    }

    /// Calls `visitor` once on each node that is reachable from `guard` and not yet in `visited`.
    pub fn visit_nodes(
        &self,
        guard: Guard,
        visited: &mut FxHashSet<Guard>,
        visitor: &mut dyn FnMut(&Node),
    ) {
        if let Some(node) = self.get_node(guard).filter(|_| visited.insert(guard)) {
            visitor(&node);
            node.iter_children().for_each(|child| self.visit_nodes(child, visited, visitor));
        }
    }

    /// Returns the variables that `guard` depends on, in ascending order.
    pub fn get_support(&self, guard: Guard) -> Vec<Variable> {
        let mut variables = Vec::new();
        self.visit_nodes(guard, &mut FxHashSet::default(), &mut |node| {
            variables.push(node.variable)
        });
        variables.sort_unstable();
        variables.dedup();
        variables
    }
}

#[cfg(test)]
pub mod tests {
    use super::*;

    const VARIABLE_COUNT: u32 = 4;

    fn evaluate_guard(diagram: &DecisionDiagram, guard: Guard, assignment: u32) -> bool {
        match diagram.get_node(guard) {
            Some(node) => evaluate_guard(
                diagram,
                node.get_child(assignment / 3_u32.pow(node.variable.0) % 3),
                assignment,
            ),
            None => guard == ALWAYS,
        }
    }

    pub fn generate_guard(diagram: &DecisionDiagram, rng: &mut fastrand::Rng, depth: u32) -> Guard {
        if depth == 0 {
            return diagram.make_literal(Variable(rng.u32(..VARIABLE_COUNT)), rng.u32(..2));
        }
        let [left, right] = [(); 2].map(|()| generate_guard(diagram, rng, depth - 1));
        [DecisionDiagram::and, DecisionDiagram::or, DecisionDiagram::or, DecisionDiagram::and_not]
            [rng.usize(..4)](diagram, left, right)
    }

    #[test]
    fn operations_agree_with_truth_tables() {
        let (diagram, mut rng) = (DecisionDiagram::default(), fastrand::Rng::with_seed(8));
        for _ in 0..300 {
            let [first, second, third] = [(); 3].map(|()| generate_guard(&diagram, &mut rng, 3));
            let make_truth_table = |guard| -> Vec<bool> {
                (0..3_u32.pow(VARIABLE_COUNT))
                    .map(|assignment| evaluate_guard(&diagram, guard, assignment))
                    .collect()
            };
            let [first_table, second_table, third_table] =
                [first, second, third].map(make_truth_table);
            let (selected, restricted) = (
                make_truth_table(diagram.if_then_else(first, second, third)),
                make_truth_table(diagram.restrict(first, second)),
            );
            for row in 0..first_table.len() {
                assert_eq!(
                    selected[row],
                    if first_table[row] { second_table[row] } else { third_table[row] }
                );
                assert!(!second_table[row] || restricted[row] == first_table[row]);
            }
            assert_eq!(
                diagram.implies(first, second),
                first_table.iter().zip(&second_table).all(|(first, second)| !first || *second)
            );
            assert_eq!(first == second, first_table == second_table);
        }
    }
}
