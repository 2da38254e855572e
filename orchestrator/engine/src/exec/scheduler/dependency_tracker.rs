//! Tracks which steps have no unfinished dependencies, and skips the fresh ones.

use gantry_diagnostics::diagnostic::Result;

use crate::exec::BuildStats;
use crate::exec::build_log::LogicalTime;
use crate::exec::freshness::{DirtyReason, FreshnessChecker};
use crate::graph::{StepId, StepOrder};

pub struct DependencyTracker<'a> {
    pub checker: &'a FreshnessChecker<'a>,
    order: &'a StepOrder,
    /// The number of unfinished dependencies of each step. It never reaches 0 if the step is not
    /// required.
    pending_dependency_counts: Vec<usize>,
    /// For each step, the time at which its last transitive dependency finished running.
    pub not_before: Vec<LogicalTime>,
    pub unfinished_count: usize,
    pub stats: BuildStats,
}

impl<'a> DependencyTracker<'a> {
    pub fn new(
        checker: &'a FreshnessChecker,
        order: &'a StepOrder,
        required_steps: &[StepId],
    ) -> DependencyTracker<'a> {
        let mut pending_dependency_counts = vec![usize::MAX; order.sorted().len()];
        required_steps.iter().for_each(|&id| {
            pending_dependency_counts[id.index()] = order.get_dependencies(id).count()
        });
        let not_before = vec![0; pending_dependency_counts.len()];
        DependencyTracker {
            checker,
            order,
            pending_dependency_counts,
            not_before,
            unfinished_count: required_steps.len(),
            stats: BuildStats::default(),
        }
    }

    /// Returns the `required_steps` that have no dependencies, in reverse order.
    pub fn list_initial_steps(&self, required_steps: &[StepId]) -> Vec<StepId> {
        required_steps
            .iter()
            .rev()
            .copied()
            .filter(|id| self.pending_dependency_counts[id.index()] == 0)
            .collect()
    }

    /// Finishes the fresh steps in `unblocked_steps`, and transitively those that they unblock.
    /// Returns the dirty steps that were reached.
    pub fn skip_fresh_steps(
        &mut self,
        mut unblocked_steps: Vec<StepId>,
    ) -> Result<Vec<(StepId, DirtyReason)>> {
        let mut dirty_steps = Vec::new();
        while let Some(id) = unblocked_steps.pop() {
            let not_before = self.not_before[id.index()];
            match self.checker.get_dirty_reason(id, not_before)? {
                Some(reason) => dirty_steps.push((id, reason)),
                None => {
                    self.stats.fresh_count += 1;
                    self.finish_step(id, not_before, &mut unblocked_steps);
                }
            }
        }
        Ok(dirty_steps)
    }

    pub fn finish_step(
        &mut self,
        id: StepId,
        finish_time: LogicalTime,
        unblocked_steps: &mut Vec<StepId>,
    ) {
        self.unfinished_count -= 1;
        for dependent in self.order.get_dependents(id) {
            self.not_before[dependent.index()] =
                finish_time.max(self.not_before[dependent.index()]);
            self.pending_dependency_counts[dependent.index()] -= 1;
            if self.pending_dependency_counts[dependent.index()] == 0 {
                unblocked_steps.push(dependent);
            }
        }
    }
}
