//! Caches one `stat` call per path, while the caller guarantees that files are unchanged.

use std::sync::Mutex;

use rustc_hash::FxHashMap;

use crate::inputs::{DirHandle, FileStat};
use crate::{Prober, lock};

/// Empty outside [`Prober::with_stat_cache`].
#[derive(Default)]
pub struct StatCache(Mutex<Option<FxHashMap<Box<str>, Option<FileStat>>>>);

impl StatCache {
    pub fn get_stat(&self, dir_handle: &DirHandle, path: &str) -> Option<FileStat> {
        // Under the lock, so that a stat from before `clear_stat_cache` is not inserted after it.
        let mut guard = lock(&self.0);
        let Some(stats) = &mut *guard else {
            drop(guard);
            return dir_handle.stat_path(path);
        };
        let cached_stat = stats.get(path).copied();
        cached_stat
            .unwrap_or_else(|| *stats.entry(path.into()).or_insert(dir_handle.stat_path(path)))
    }
}

impl Prober {
    /// During `operation`, cached results are validated with one `stat` call per path, since
    /// successive rounds depend on the same files. After writing a file, call
    /// [`Prober::clear_stat_cache`].
    pub fn with_stat_cache<T>(&self, operation: impl FnOnce() -> T) -> T {
        *lock(&self.stat_cache.0) = Some(FxHashMap::default());
        let result = operation();
        *lock(&self.stat_cache.0) = None;
        result
    }

    /// Clears the cache of [`Prober::with_stat_cache`]. [`Prober::run_tool`] does so automatically.
    pub fn clear_stat_cache(&self) {
        lock(&self.stat_cache.0).iter_mut().for_each(FxHashMap::clear);
    }
}
