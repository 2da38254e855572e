//! Runs jobs in parallel, highest cost first. A job may create further jobs.

use std::sync::{Condvar, Mutex, PoisonError};

use crate::{Error, Result, lock};

struct Queue<J> {
    /// In ascending order of cost.
    pending_jobs: Vec<J>,
    running_count: usize,
    error: Option<Error>,
}

/// Runs until no job is left or one has failed. The calling thread counts towards `thread_count`.
pub fn run_jobs<J: Send>(
    thread_count: usize,
    mut jobs: Vec<J>,
    get_cost: impl Fn(&J) -> u64 + Sync,
    run_job: impl Fn(J) -> Result<Vec<J>> + Sync,
) -> Result<()> {
    jobs.reverse();
    jobs.sort_by_key(&get_cost);
    let queue = Mutex::new(Queue { pending_jobs: jobs, running_count: 0, error: None });
    let queue_changed = Condvar::new();
    let run_worker = || {
        loop {
            let must_wait =
                |queue: &mut Queue<J>| queue.pending_jobs.is_empty() && queue.running_count > 0;
            let mut state = queue_changed
                .wait_while(lock(&queue), must_wait)
                .unwrap_or_else(PoisonError::into_inner);
            let Some(job) = state.pending_jobs.pop() else { return };
            state.running_count += 1;
            drop(state);
            let _guard = RunningJobGuard(&queue, &queue_changed);
            let outcome = run_job(job);
            let mut state = lock(&queue);
            match outcome {
                Ok(new_jobs) => {
                    for job in new_jobs {
                        let index = state
                            .pending_jobs
                            .partition_point(|other| get_cost(other) <= get_cost(&job));
                        state.pending_jobs.insert(index, job);
                    }
                }
                Err(error) => _ = state.error.get_or_insert(error),
            }
            if state.error.is_some() {
                state.pending_jobs.clear();
            }
        }
    };
    std::thread::scope(|scope| {
        for _ in 1..thread_count {
            scope.spawn(run_worker);
        }
        run_worker();
    });
    lock(&queue).error.take().map_or(Ok(()), Err)
}

/// Decrements the running count even if the job panics, so that no other thread waits forever.
struct RunningJobGuard<'a, J>(&'a Mutex<Queue<J>>, &'a Condvar);

impl<J> Drop for RunningJobGuard<'_, J> {
    fn drop(&mut self) {
        lock(self.0).running_count -= 1;
        self.1.notify_all();
    }
}
