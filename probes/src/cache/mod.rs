//! The probe cache: results stored between runs, each with its inputs.
//!
//! Files are replaced atomically and have a checksum, so a reader needs no lock, and a corrupt file
//! is a cache miss. An unwritable cache only costs time.

mod file;
mod recorder;
mod stat_cache;

use std::sync::LazyLock;

use camino::{Utf8Path, Utf8PathBuf};
use serde::Serialize;
use serde::de::DeserializeOwned;

pub(crate) use self::file::{CacheEntry, ProbeCacheFile};
pub(crate) use self::recorder::{AccessedPaths, InputRecorder, RecordedInput};
pub(crate) use self::stat_cache::StatCache;
use crate::inputs::{Digest, Hasher};
use crate::{Prober, Result};

const CACHE_SUBDIRECTORY: &str = "probes";

/// Deletes every cached result under `cache_dir`.
pub fn clear_cache(cache_dir: &Utf8Path) -> std::io::Result<()> {
    match std::fs::remove_dir_all(cache_dir.join(CACHE_SUBDIRECTORY)) {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(()),
        other => other,
    }
}

impl Prober {
    pub(crate) fn get_cache_path(&self, key: Digest) -> Option<Utf8PathBuf> {
        let dir = self.runner.options.cache_dir.as_ref()?;
        // Other code may store another format, or define the same check differently.
        let key = Hasher::new(gantry_base::SOURCE_DIGEST)
            .add_field(crate::SOURCE_DIGEST)
            .add_digest(&key)
            .finish();
        Some(self.runner.to_absolute(dir).join(CACHE_SUBDIRECTORY).join(key.to_string()))
    }

    /// Returns the result cached under `key` if its inputs are unchanged, and otherwise computes
    /// it.
    pub(crate) fn get_or_compute<T: Serialize + DeserializeOwned>(
        &self,
        key: Digest,
        compute: impl FnOnce(&mut AccessedPaths) -> Result<T>,
    ) -> Result<T> {
        let file = self.get_cache_path(key);
        let dir_handle = self.get_dir_handle()?;
        let revalidate = |input: &RecordedInput| input.revalidate(dir_handle, &self.stat_cache);
        if let Some(file) = &file
            && let Some((value, inputs)) = load::<(T, Vec<RecordedInput>)>(file)
            && let Some(current_states) = inputs.iter().map(revalidate).collect::<Option<Vec<_>>>()
        {
            self.add_recorded_inputs(inputs.iter());
            if inputs.iter().zip(&current_states).any(|(input, state)| input.state != *state) {
                let inputs: Vec<_> = inputs
                    .into_iter()
                    .zip(current_states)
                    .map(|(input, state)| RecordedInput { state, ..input })
                    .collect();
                store(file, &(&value, inputs));
            }
            return Ok(value);
        }
        self.recompute(key, compute)
    }

    /// Computes a result and stores it under `key`, ignoring any cached one.
    pub(crate) fn recompute<T: Serialize>(
        &self,
        key: Digest,
        compute: impl FnOnce(&mut AccessedPaths) -> Result<T>,
    ) -> Result<T> {
        let file = self.get_cache_path(key);
        let recorder = InputRecorder::start(self)?;
        let mut reads = AccessedPaths::default();
        let value = compute(&mut reads)?;
        if let Some(file) = &file
            && let Some(inputs) = recorder.snapshot_inputs(reads)
        {
            self.add_recorded_inputs(inputs.iter().map(|input| &**input));
            store(file, &(&value, inputs.iter().map(|input| &**input).collect::<Vec<_>>()));
        } else if let Some(file) = &file {
            // The stale result must not remain in the cache.
            _ = std::fs::remove_file(file);
        }
        Ok(value)
    }
}

fn load<T: DeserializeOwned>(file: &Utf8Path) -> Option<T> {
    let bytes = std::fs::read(file).ok()?;
    let (payload, checksum) = bytes.split_last_chunk()?;
    (Digest::from_bytes(payload).0 == *checksum).then(|| postcard::from_bytes(payload).ok())?
}

fn store(file: &Utf8Path, value: &impl Serialize) {
    if let Ok(mut bytes) = postcard::to_stdvec(value) {
        bytes.extend(Digest::from_bytes(&bytes).0);
        _ = gantry_base::replace_file(file, &bytes);
    }
}

/// Identifies this machine and its running kernel, on which a program's result may depend.
pub(crate) fn get_boot_id() -> &'static str {
    static BOOT_ID: LazyLock<String> = LazyLock::new(|| {
        std::fs::read_to_string("/proc/sys/kernel/random/boot_id").unwrap_or_default()
    });
    &BOOT_ID
}
