//! Runs independent work on several cores, and preserves its order.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::{panic, thread};

use rustix::thread::{sched_getaffinity, sched_getcpu, sched_setaffinity};

pub fn count_cores() -> usize {
    // The query reads several files.
    static CORE_COUNT: LazyLock<usize> =
        LazyLock::new(|| thread::available_parallelism().map_or(1, usize::from));
    *CORE_COUNT
}

/// Maps `items` in parallel. Each thread takes `batch_size` items at a time.
pub fn map<T: Sync, R: Send>(
    items: &[T],
    batch_size: usize,
    process_item: impl Fn(&T) -> R + Sync,
) -> Vec<R> {
    let batches: Vec<&[T]> = items.chunks(batch_size).collect();
    let next_index = AtomicUsize::new(0);
    let map_batches = || {
        let mut completed_batches: Vec<(usize, Vec<R>)> = Vec::new();
        loop {
            let index = next_index.fetch_add(1, Ordering::Relaxed);
            let Some(batch) = batches.get(index) else { return completed_batches };
            completed_batches.push((index, batch.iter().map(&process_item).collect()));
        }
    };
    let thread_count = if batches.len() < 2 { 1 } else { count_cores().min(batches.len()) };
    let mut completed_batches: Vec<_> =
        run_on_threads(thread_count, map_batches).into_iter().flatten().collect();
    completed_batches.sort_unstable_by_key(|(index, _)| *index);
    let mut results = Vec::with_capacity(items.len());
    for (_, batch) in completed_batches {
        results.extend(batch);
    }
    results
}

/// Calls `process_item` on `thread_count` threads, including the calling thread.
pub fn run_on_threads<R: Send>(thread_count: usize, process_item: impl Fn() -> R + Sync) -> Vec<R> {
    thread::scope(|scope| {
        let handles: Vec<_> =
            (1..thread_count).map(|_| scope.spawn(wrap_with_migration(&process_item))).collect();
        let local_result = process_item();
        handles
            .into_iter()
            .map(|handle| unwrap_joined(handle.join()))
            .chain([local_result])
            .collect()
    })
}

pub fn spawn<R: Send + 'static>(
    process_item: impl FnOnce() -> R + Send + 'static,
) -> thread::JoinHandle<R> {
    let handle = thread::spawn(wrap_with_migration(process_item));
    // The new thread may be queued behind this one, and must run before it can migrate.
    thread::yield_now();
    handle
}

/// Returns a joined thread's result, or resumes its panic.
pub fn unwrap_joined<R>(join_result: thread::Result<R>) -> R {
    join_result.unwrap_or_else(|cause| panic::resume_unwind(cause))
}

/// In a virtual machine Linux often starts a thread on its parent's core, and migrates it only at
/// the next scheduler tick. That delay is a quarter of a no-op build.
fn wrap_with_migration<R>(process_item: impl FnOnce() -> R) -> impl FnOnce() -> R {
    let parent_cpu = sched_getcpu();
    move || {
        if sched_getcpu() == parent_cpu
            && let Ok(allowed_cpus) = sched_getaffinity(None)
        {
            let mut other_cpus = allowed_cpus;
            other_cpus.unset(parent_cpu);
            _ = sched_setaffinity(None, &other_cpus)
                .and_then(|()| sched_setaffinity(None, &allowed_cpus));
        }
        process_item()
    }
}
