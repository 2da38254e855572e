//! The layout of a step's results in a remote cache.
//!
//! A step's inputs are known only after it has run, so one key has several results. The key's entry
//! references a blob for each, newest first. It also references the output files of the newest, so
//! that the server retains them as long as the entry.

use gantry_base::Digest;
use serde::{Deserialize, Serialize};

use super::server::{Blob, Entry};
use crate::exec::cache::{MAX_RESULTS_PER_KEY, StepResult};

pub const FILES_DIRECTORY: &str = "files";
pub const RESULTS_DIRECTORY: &str = "parcels";

/// Results are decoded in memory, so their size is limited.
const MAX_RESULT_SIZE: u64 = 64 << 20;

#[derive(Serialize, Deserialize)]
pub struct CachedResult {
    /// Entries are not content-addressed, so each result includes its key for verification.
    pub key: Digest,
    pub result: StepResult,
    /// The size of each blob of `result`, in order.
    pub sizes: Vec<u64>,
}

impl CachedResult {
    pub fn decode(bytes: &[u8], key: &Digest) -> Option<CachedResult> {
        let cached_result: CachedResult = postcard::from_bytes(bytes).ok()?;
        (cached_result.key == *key
            && cached_result.sizes.len() == cached_result.result.list_blobs().count())
        .then_some(cached_result)
    }

    pub fn encode(&self) -> Vec<u8> {
        postcard::to_stdvec(self).expect("serializing to a vector cannot fail")
    }

    /// Returns the system input list, followed by the output files.
    pub fn list_blobs(&self) -> impl Iterator<Item = Blob> {
        self.result.list_blobs().zip(&self.sizes).map(|(&digest, &size)| Blob { digest, size })
    }

    /// Returns the result in `entry` that has the same conditions.
    pub fn find_equivalent(&self, entry: &Entry) -> Option<Blob> {
        let conditions = self.result.hash_conditions().to_string();
        list_results(entry)
            .into_iter()
            .find(|(other, _)| *other == conditions)
            .map(|(_, blob)| blob)
    }

    /// Returns `old` with this result, stored as `encoded_blob`, inserted first.
    pub fn prepend_to_entry(&self, encoded_blob: Blob, old: &Entry) -> Entry {
        let conditions = self.result.hash_conditions().to_string();
        let other_results = list_results(old).into_iter().filter(|(other, _)| *other != conditions);
        let results = [(conditions.as_str(), encoded_blob)]
            .into_iter()
            .chain(other_results)
            .take(MAX_RESULTS_PER_KEY);
        let results = results.enumerate().map(|(age, (conditions, blob))| {
            (format!("{RESULTS_DIRECTORY}/{age:02}-{conditions}"), blob)
        });
        let files = self
            .list_blobs()
            .enumerate()
            .map(|(index, blob)| (format!("{FILES_DIRECTORY}/{index}"), blob));
        files.chain(results).collect()
    }
}

/// Returns the results in `entry`, newest first, each with the digest of its conditions.
pub fn list_results(entry: &Entry) -> Vec<(&str, Blob)> {
    let results = entry.iter().filter(|(_, blob)| blob.size <= MAX_RESULT_SIZE);
    let mut results: Vec<_> = results
        .filter_map(|(name, blob)| {
            Some((name.strip_prefix(RESULTS_DIRECTORY)?.split_once('-')?, *blob))
        })
        .collect();
    results.sort_unstable_by_key(|(name, _)| *name);
    results
        .into_iter()
        .take(MAX_RESULTS_PER_KEY)
        .map(|((_, conditions), blob)| (conditions, blob))
        .collect()
}

/// Removes the result `missing_blob` from `entry`. Returns `false` if it is a required output file.
pub fn remove_missing_blob(entry: &mut Entry, missing_blob: Blob) -> bool {
    entry.retain(|(name, blob)| *blob != missing_blob || name.starts_with(FILES_DIRECTORY));
    entry.iter().all(|(_, blob)| *blob != missing_blob)
}
