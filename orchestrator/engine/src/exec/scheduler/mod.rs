//! Schedules steps in dependency order: skips the fresh ones and runs the rest, longest path first.

mod dependency_tracker;
mod queue;
#[cfg(test)]
mod tests;

use std::cell::RefCell;
use std::num::NonZeroUsize;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Duration;

use gantry_base::jobserver::MAX_JOBS;
use gantry_diagnostics::diagnostic::{Error, Result};
use gantry_diagnostics::event::{Event, report_tracing_warning};

use self::dependency_tracker::DependencyTracker;
use self::queue::StepQueue;
use super::executor::{StepExecutor, StepRunner};
use super::freshness::FreshnessChecker;
use super::{BuildDirectory, BuildStats};
use crate::graph::{Pool, StepId, StepOrder};

/// The interval at which the main thread checks the remote cache timeout.
const POLL_INTERVAL: Duration = Duration::from_millis(40);

/// The number of threads that query the remote cache, and the maximum number of steps per query.
const LOOKUP_THREAD_COUNT: usize = 8;
const MAX_LOOKUP_BATCH_SIZE: usize = 128;

pub fn run_steps(
    checker: &FreshnessChecker,
    step_runner: &dyn StepRunner,
    directory: &BuildDirectory,
    order: &StepOrder,
    required_steps: &[StepId],
) -> Result<BuildStats> {
    let events = checker.options.events;
    let mut tracker = DependencyTracker::new(checker, order, required_steps);
    let initial_steps = tracker.list_initial_steps(required_steps);
    let dirty_steps = events
        .record_span("stage", "check freshness", || tracker.skip_fresh_steps(initial_steps))?;
    if dirty_steps.is_empty() {
        return Ok(tracker.stats);
    }
    let _deferral = checker.options.interrupt.defer();
    let executor = StepExecutor::new(checker, step_runner, directory, order)?;
    let priorities = order.compute_longest_paths(|id| estimate_milliseconds(checker, id));
    let launcher_slot_count =
        checker.options.launcher_jobs.map_or(0, NonZeroUsize::get).min(MAX_JOBS);
    let worker_count =
        (executor.jobserver.slot_count + launcher_slot_count).min(tracker.unfinished_count);
    let mut queue = StepQueue::new(tracker, &executor, priorities);
    queue.add_dirty_steps(dirty_steps);
    let pool = WorkerPool {
        queue: Mutex::new(queue),
        step_available: Condvar::new(),
        lookup_available: Condvar::new(),
        executor: &executor,
    };
    match executor.get_remote() {
        Some(remote) => remote.run_with_uploads(checker.options.interrupt, || {
            pool.run_threads(worker_count, LOOKUP_THREAD_COUNT)
        }),
        None => pool.run_threads(worker_count, 0),
    }
    let StepQueue { tracker: DependencyTracker { stats, .. }, failures, .. } =
        pool.queue.into_inner().unwrap_or_else(PoisonError::into_inner);
    executor.finish();
    report_tracing_warning(events);
    events.send(Event::Progress { done: 0, total: 0 });
    if checker.options.interrupt.is_raised() {
        Err(Error::Interrupted)
    } else if failures.is_empty() {
        Ok(stats)
    } else {
        Err(Error::Failed(failures))
    }
}

fn estimate_milliseconds(checker: &FreshnessChecker, id: StepId) -> u64 {
    let step = checker.graph.get_step(id);
    let default_estimate =
        if matches!(step.pool, Pool::Jobserver | Pool::AllFreeTokens) { 10_000 } else { 100 };
    checker
        .get_record(step)
        .map_or(default_estimate, |record| u64::from(record.duration_milliseconds) + 1)
}

struct WorkerPool<'a> {
    queue: Mutex<StepQueue<'a>>,
    step_available: Condvar,
    lookup_available: Condvar,
    executor: &'a StepExecutor<'a>,
}

/// Stops and wakes all other threads when one exits, including by a panic.
struct ShutdownGuard<'t, 'a>(&'t WorkerPool<'a>);

impl Drop for ShutdownGuard<'_, '_> {
    fn drop(&mut self) {
        self.0.executor.stop();
        drop(self.0.lock_queue());
        self.0.step_available.notify_all();
        self.0.lookup_available.notify_all();
    }
}

impl<'a> WorkerPool<'a> {
    fn lock_queue(&self) -> MutexGuard<'_, StepQueue<'a>> {
        self.queue.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn run_threads(&self, worker_count: usize, lookup_thread_count: usize) {
        thread::scope(|scope| {
            let (exit_sender, exit_receiver) = channel::<()>();
            for index in 0..worker_count + lookup_thread_count {
                let exit_sender = exit_sender.clone();
                scope.spawn(move || {
                    let _guards = (exit_sender, ShutdownGuard(self));
                    if index < worker_count { self.run_worker() } else { self.run_lookups() }
                });
            }
            drop(exit_sender);
            while exit_receiver.recv_timeout(POLL_INTERVAL) == Err(RecvTimeoutError::Timeout) {
                self.enforce_remote_timeout();
            }
        });
    }

    /// A thread that dequeues work wakes another while more work is queued.
    fn notify_waiters(&self, queue: &StepQueue) {
        if queue.has_ready_steps() {
            self.step_available.notify_one();
        }
        if queue.has_pending_lookups() {
            self.lookup_available.notify_one();
        }
    }

    fn run_worker(&self) {
        let mut queue = self.lock_queue();
        while !self.executor.is_stopping() {
            let Some((id, reason)) = queue.take_ready_step() else {
                if queue.is_idle() {
                    break;
                }
                queue = self.step_available.wait(queue).unwrap_or_else(PoisonError::into_inner);
                continue;
            };
            self.notify_waiters(&queue);
            let not_before = queue.tracker.not_before[id.index()];
            drop(queue);
            let result = self.executor.execute_step(id, &reason, not_before);
            queue = self.lock_queue();
            if let Err(error) = queue.complete_step(id, result) {
                queue.failures.extend_from_slice(error.diagnostics());
                if !queue.tracker.checker.options.keep_going {
                    break;
                }
            }
            if queue.has_pending_lookups() {
                self.lookup_available.notify_one();
            }
        }
    }

    fn run_lookups(&self) {
        let mut queue = self.lock_queue();
        while !self.executor.is_stopping() {
            let steps = queue.take_pending_lookups(MAX_LOOKUP_BATCH_SIZE);
            if steps.is_empty() {
                queue = self.lookup_available.wait(queue).unwrap_or_else(PoisonError::into_inner);
                continue;
            }
            self.notify_waiters(&queue);
            drop(queue);
            let blocked_steps = RefCell::new(steps.clone());
            let retain_blocked = |pending_steps: &[StepId]| {
                let (mut queue, mut blocked_steps) =
                    (self.lock_queue(), blocked_steps.borrow_mut());
                let completed_steps =
                    blocked_steps.extract_if(.., |(id, _)| !pending_steps.contains(id));
                completed_steps.for_each(|(id, _)| queue.complete_lookup(id));
                self.notify_waiters(&queue);
            };
            self.executor.prefetch_remote_results(&steps, &retain_blocked);
            retain_blocked(&[]);
            queue = self.lock_queue();
        }
    }

    fn enforce_remote_timeout(&self) {
        let Some(remote) = self.executor.get_remote() else { return };
        let is_blocked = self.lock_queue().is_blocked_on_remote();
        // The completed results of a failed build are still uploaded.
        if self.executor.checker.options.interrupt.is_raised()
            || self.executor.is_stopping() && !remote.is_writable()
        {
            remote.disconnect();
        } else if is_blocked {
            remote.add_wait_time(POLL_INTERVAL);
        }
    }
}
