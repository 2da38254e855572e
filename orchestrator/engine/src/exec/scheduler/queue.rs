//! The dirty steps whose dependencies have finished, and the limits on starting them.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::num::NonZeroUsize;

use gantry_diagnostics::diagnostic::{Diagnostic, Result};
use gantry_diagnostics::event::{Event, StepOutcome};
use rustc_hash::FxHashMap;

use super::dependency_tracker::DependencyTracker;
use crate::exec::build_log::LogicalTime;
use crate::exec::executor::{StepError, StepExecutor};
use crate::exec::freshness::DirtyReason;
use crate::graph::{Pool, StepId};

type PriorityQueue = BinaryHeap<(u64, Reverse<StepId>)>;

/// Steps that count against the same limits.
#[derive(Clone, Copy)]
enum ResourceClass {
    Local,
    Link,
    Launcher,
}

pub struct StepQueue<'a> {
    pub tracker: DependencyTracker<'a>,
    pub failures: Vec<Diagnostic>,
    executor: &'a StepExecutor<'a>,
    priorities: Vec<u64>,
    reasons: FxHashMap<StepId, DirtyReason>,
    /// Steps to look up in the remote cache before they become ready. A lookup takes no job slot.
    pending_lookups: PriorityQueue,
    active_lookup_count: usize,
    /// Both arrays are indexed by `ResourceClass`.
    ready_steps: [PriorityQueue; 3],
    running_counts: [usize; 3],
}

impl<'a> StepQueue<'a> {
    pub fn new(
        tracker: DependencyTracker<'a>,
        executor: &'a StepExecutor,
        priorities: Vec<u64>,
    ) -> StepQueue<'a> {
        StepQueue {
            tracker,
            failures: Vec::new(),
            executor,
            priorities,
            reasons: FxHashMap::default(),
            pending_lookups: PriorityQueue::new(),
            active_lookup_count: 0,
            ready_steps: Default::default(),
            running_counts: [0; 3],
        }
    }

    fn get_resource_class(&self, id: StepId) -> ResourceClass {
        match self.tracker.checker.graph.get_step(id).pool {
            _ if self.executor.uses_launcher_slot(id) => ResourceClass::Launcher,
            Pool::Link => ResourceClass::Link,
            _ => ResourceClass::Local,
        }
    }

    fn has_capacity(&self, class: ResourceClass) -> bool {
        let ([local_count, link_count, launcher_count], options) =
            (self.running_counts, self.tracker.checker.options);
        match class {
            ResourceClass::Local => local_count + link_count < self.executor.jobserver.slot_count,
            ResourceClass::Link => {
                self.has_capacity(ResourceClass::Local) && link_count < options.link_jobs.get()
            }
            ResourceClass::Launcher => {
                launcher_count < options.launcher_jobs.map_or(0, NonZeroUsize::get)
            }
        }
    }

    pub fn add_dirty_steps(&mut self, dirty_steps: Vec<(StepId, DirtyReason)>) {
        for (id, reason) in dirty_steps {
            self.reasons.insert(id, reason);
            if self.executor.needs_remote_lookup(id) {
                self.pending_lookups.push((self.priorities[id.index()], Reverse(id)));
            } else {
                self.mark_ready(id);
            }
        }
        let done_count = self.tracker.stats.run_count + self.tracker.stats.restored_count;
        let progress =
            Event::Progress { done: done_count, total: done_count + self.tracker.unfinished_count };
        self.tracker.checker.options.events.send(progress);
    }

    fn mark_ready(&mut self, id: StepId) {
        self.ready_steps[self.get_resource_class(id) as usize]
            .push((self.priorities[id.index()], Reverse(id)));
    }

    pub fn has_ready_steps(&self) -> bool {
        self.ready_steps.iter().any(|heap| !heap.is_empty())
    }

    pub fn has_pending_lookups(&self) -> bool {
        !self.pending_lookups.is_empty()
    }

    fn has_unfinished_lookups(&self) -> bool {
        self.has_pending_lookups() || self.active_lookup_count > 0
    }

    /// Whether no step or lookup is in progress that could make another step ready.
    pub fn is_idle(&self) -> bool {
        self.running_counts == [0; 3] && !self.has_unfinished_lookups()
    }

    pub fn is_blocked_on_remote(&self) -> bool {
        if self.executor.is_stopping() {
            // No further lookup or step will start.
            self.active_lookup_count > 0 && self.running_counts == [0; 3]
        } else {
            self.has_unfinished_lookups()
                && !self.has_ready_steps()
                && self.has_capacity(ResourceClass::Local)
        }
    }

    pub fn take_pending_lookups(&mut self, max_count: usize) -> Vec<(StepId, LogicalTime)> {
        let ids = std::iter::from_fn(|| self.pending_lookups.pop())
            .take(max_count)
            .map(|(_, Reverse(id))| id);
        let steps: Vec<_> = ids.map(|id| (id, self.tracker.not_before[id.index()])).collect();
        self.active_lookup_count += steps.len();
        steps
    }

    pub fn complete_lookup(&mut self, id: StepId) {
        self.active_lookup_count -= 1;
        self.mark_ready(id);
    }

    pub fn take_ready_step(&mut self) -> Option<(StepId, DirtyReason)> {
        let classes =
            [ResourceClass::Local, ResourceClass::Link, ResourceClass::Launcher].into_iter();
        let available_classes = classes.filter(|&class| self.has_capacity(class));
        let class = available_classes
            .max_by_key(|&class| self.ready_steps[class as usize].peek())?
            as usize;
        let (_, Reverse(id)) = self.ready_steps[class].pop()?;
        self.running_counts[class] += 1;
        Some((id, self.reasons.remove(&id)?))
    }

    pub fn complete_step(
        &mut self,
        id: StepId,
        result: Result<StepOutcome, StepError>,
    ) -> Result<()> {
        self.running_counts[self.get_resource_class(id) as usize] -= 1;
        match result {
            Ok(StepOutcome::Restored) => self.tracker.stats.restored_count += 1,
            Ok(_) => self.tracker.stats.run_count += 1,
            Err(StepError::Cancelled) => return Ok(()),
            Err(StepError::Failed(error)) => return Err(error),
        }
        let mut unblocked_steps = Vec::new();
        self.tracker.finish_step(
            id,
            self.tracker.checker.file_states.advance_clock(),
            &mut unblocked_steps,
        );
        let dirty_steps = self.tracker.skip_fresh_steps(unblocked_steps)?;
        self.add_dirty_steps(dirty_steps);
        Ok(())
    }
}
