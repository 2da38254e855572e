//! Downloads results from the server into the local cache, in batches.

use std::cell::RefCell;
use std::io::{self, Read};
use std::time::Duration;

use gantry_base::Digest;
use rustc_hash::{FxHashMap, FxHashSet};

use super::RemoteClient;
use super::cached_result::{self, CachedResult};
use super::server::{Blob, RemoteError, RemoteResult};
use crate::exec::cache::StepResult;

/// A batch of lookups. The callbacks identify steps by their indices in `keys`.
pub struct LookupRequest<'a> {
    pub keys: &'a [Digest],
    /// Whether the step would reproduce a result, whose system input list is in the local cache.
    pub is_applicable: &'a dyn Fn(usize, &StepResult) -> bool,
    /// Receives the steps that may still hit, so that the others can start.
    pub retain_pending: &'a dyn Fn(&[usize]),
}

impl RemoteClient<'_> {
    pub fn fetch_results(&self, request: &LookupRequest) {
        if let Err(error) = self.try_fetch_results(request) {
            self.disable_with_warning(&error);
        }
    }

    fn try_fetch_results(&self, request: &LookupRequest) -> RemoteResult<()> {
        let entries = self.server.get_entries(request.keys)?;
        let result_lists: Vec<_> = entries.iter().map(cached_result::list_results).collect();
        let mut unresolved_indices: Vec<usize> =
            (0..result_lists.len()).filter(|&index| !result_lists[index].is_empty()).collect();
        let mut hits = Vec::new();
        // The newest result almost always matches, so the others are requested in a second pass.
        for ages in [0..1, 1..usize::MAX] {
            let pending = hits.iter().map(|(index, _)| index).chain(&unresolved_indices);
            (request.retain_pending)(&pending.copied().collect::<Vec<_>>());
            let candidates = unresolved_indices.iter().flat_map(|&index| {
                result_lists[index]
                    .iter()
                    .take(ages.end)
                    .skip(ages.start)
                    .map(move |&(_, blob)| (index, blob))
            });
            for (index, candidate) in
                self.download_results(&candidates.collect::<Vec<_>>(), request.keys)?
            {
                if unresolved_indices.contains(&index)
                    && (request.is_applicable)(index, &candidate.result)
                {
                    unresolved_indices.retain(|&other| other != index);
                    hits.push((index, candidate));
                }
            }
        }
        (request.retain_pending)(&hits.iter().map(|(index, _)| *index).collect::<Vec<_>>());
        self.add_saved_time(hits.iter().map(|(_, candidate)| candidate.result.duration));
        self.download_missing_blobs(hits.iter().flat_map(|(_, candidate)| candidate.list_blobs()))?;
        for (_, CachedResult { key, result, .. }) in hits {
            // Blobs can be evicted while their entry stays.
            if result.list_blobs().all(|digest| self.cache.has_blob(digest)) {
                self.cache
                    .add_result(&key, result)
                    .map_err(|error| self.create_write_error(&error))?;
                self.lock_state().fetched_keys.insert(key);
            }
        }
        Ok(())
    }

    /// Returns the available results, and stores their system input lists in the local cache.
    fn download_results(
        &self,
        requested_blobs: &[(usize, Blob)],
        keys: &[Digest],
    ) -> RemoteResult<Vec<(usize, CachedResult)>> {
        let received_blobs = RefCell::new(FxHashMap::default());
        let receive_blob = |blob: Blob, content: &mut dyn Read| {
            let mut bytes = Vec::new();
            match Digest::copy_and_hash(content, &mut bytes) {
                Ok(digest) if digest == blob.digest => {
                    _ = received_blobs.borrow_mut().insert(blob, bytes)
                }
                _ => self.warn_of_corruption(blob),
            }
        };
        self.server.download_blobs(
            &deduplicate_blobs(requested_blobs.iter().map(|(_, blob)| *blob)),
            &receive_blob,
        )?;
        let received_blobs = received_blobs.into_inner();
        let decode_result = |&(index, blob)| {
            Some((index, CachedResult::decode(received_blobs.get(&blob)?, keys.get(index)?)?))
        };
        let results: Vec<(usize, CachedResult)> =
            requested_blobs.iter().filter_map(decode_result).collect();
        self.download_missing_blobs(
            results.iter().filter_map(|(_, candidate)| candidate.list_blobs().next()),
        )?;
        Ok(results)
    }

    /// Downloads those `blobs` that are missing locally and intact on the server.
    fn download_missing_blobs(&self, blobs: impl Iterator<Item = Blob>) -> RemoteResult<()> {
        let mut blobs = deduplicate_blobs(blobs);
        blobs.retain(|blob| !self.cache.has_blob(&blob.digest));
        let write_error = RefCell::new(None);
        let store_blob =
            |blob: Blob, content: &mut dyn Read| match self.cache.store_blob(&blob.digest, content)
            {
                Ok(()) => {}
                Err(error) if error.kind() == io::ErrorKind::InvalidData => {
                    self.warn_of_corruption(blob)
                }
                Err(error) => *write_error.borrow_mut() = Some(self.create_write_error(&error)),
            };
        self.server.download_blobs(&blobs, &store_blob)?;
        write_error.into_inner().map_or(Ok(()), Err)
    }

    fn add_saved_time(&self, durations: impl Iterator<Item = Duration> + Clone) {
        let max_duration = durations.clone().max().unwrap_or_default();
        let parallel_duration =
            durations.fold(Duration::ZERO, Duration::saturating_add) / self.slot_count;
        let mut state = self.lock_state();
        state.saved_time = state.saved_time.saturating_add(max_duration.max(parallel_duration));
    }

    fn create_write_error(&self, error: &io::Error) -> RemoteError {
        RemoteError::new(format!("cannot write in `{}`: {error}", self.cache.directory()))
    }
}

pub(super) fn deduplicate_blobs(blobs: impl Iterator<Item = Blob>) -> Vec<Blob> {
    let mut unique_blobs = FxHashSet::default();
    blobs.filter(|&blob| unique_blobs.insert(blob)).collect()
}
