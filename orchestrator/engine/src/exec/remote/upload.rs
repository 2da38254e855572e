//! Uploads results from the local cache to the server during the build.

use std::io;
use std::sync::PoisonError;
use std::sync::mpsc::RecvTimeoutError;
use std::thread;
use std::time::{Duration, Instant};

use gantry_base::Digest;
use gantry_diagnostics::diagnostic::Diagnostic;
use rustc_hash::{FxHashMap, FxHashSet};

use super::cached_result::{CachedResult, remove_missing_blob};
use super::fetch::deduplicate_blobs;
use super::server::{Blob, BlobSource, Entry, RemoteError, RemoteResult};
use super::{RemoteClient, create_timeout_error, redact_secrets};
use crate::exec::Interrupt;
use crate::exec::cache::StepResult;

const MAX_BATCH_SIZE: usize = 512;

/// The maximum time that an upload is delayed in order to batch it with others.
const BATCH_DELAY: Duration = Duration::from_millis(500);

/// The time limit for uploads after the last step, as a multiple of the timeout.
const FINAL_UPLOAD_TIMEOUT_FACTOR: u32 = 6;

pub(super) struct UploadRequest {
    key: Digest,
    result: StepResult,
    /// The step ran, so any result that the server has for it was unusable.
    is_new: bool,
}

impl RemoteClient<'_> {
    /// `result` and its blobs must be in the local cache.
    pub fn enqueue_upload(&self, key: &Digest, result: &StepResult, is_new: bool) {
        let state = self.lock_state();
        if !state.is_disabled
            && !state.is_read_only
            && (is_new || !state.fetched_keys.contains(key))
        {
            _ = self.upload_queue.0.send(Some(UploadRequest {
                key: *key,
                result: result.clone(),
                is_new,
            }));
        }
    }

    /// Calls `build`, and concurrently uploads the results that it enqueues.
    pub fn run_with_uploads(&self, interrupt: &Interrupt, build: impl FnOnce()) {
        thread::scope(|scope| {
            let (exit_sender, exit_receiver) = std::sync::mpsc::channel::<()>();
            scope.spawn(move || (self.process_upload_queue(), drop(exit_sender)));
            let build_result = std::panic::catch_unwind(std::panic::AssertUnwindSafe(build));
            _ = self.upload_queue.0.send(None);
            let deadline = Instant::now() + self.settings.timeout * FINAL_UPLOAD_TIMEOUT_FACTOR;
            while exit_receiver.recv_timeout(Duration::from_millis(40))
                == Err(RecvTimeoutError::Timeout)
            {
                if interrupt.is_raised() {
                    self.disconnect();
                } else if Instant::now() > deadline {
                    self.disable_uploads(&create_timeout_error(self.settings.timeout));
                    self.disconnect();
                }
            }
            build_result.unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        });
    }

    fn process_upload_queue(&self) {
        let receiver = self.upload_queue.1.lock().unwrap_or_else(PoisonError::into_inner);
        let mut is_open = true;
        while is_open {
            let mut batch = Vec::from_iter(receiver.recv().ok().flatten());
            is_open = !batch.is_empty();
            let deadline = Instant::now() + BATCH_DELAY;
            while is_open && batch.len() < MAX_BATCH_SIZE {
                match receiver.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
                    Ok(Some(request)) => batch.push(request),
                    Ok(None) => is_open = false,
                    Err(_) => break,
                }
            }
            match self.upload_batch(batch) {
                Ok(()) => {}
                Err(error) if error.is_rejection => return self.disable_uploads(&error),
                Err(error) => return self.disable_with_warning(&error),
            }
        }
    }

    /// Uploads blobs before entries, so that no entry references a missing blob.
    fn upload_batch(&self, requests: Vec<UploadRequest>) -> RemoteResult<()> {
        if requests.is_empty() {
            return Ok(());
        }
        let max_blob_size = self.server.get_upload_limit()?;
        let old_entries = self
            .server
            .get_entries(&requests.iter().map(|request| request.key).collect::<Vec<_>>())?;
        let (mut encoded_results, mut files) = (FxHashMap::default(), FxHashSet::default());
        let mut entries = Vec::new();
        // For each key whose existing entry is sufficient, the blobs that the server must still
        // have.
        let mut reusable_entries: FxHashMap<Digest, Vec<Blob>> = FxHashMap::default();
        for (UploadRequest { key, result, is_new }, old_entry) in
            requests.into_iter().zip(old_entries)
        {
            let get_size = |digest| {
                self.cache.get_blob_path(digest).metadata().ok().map(|metadata| metadata.len())
            };
            let Some(sizes) = result.list_blobs().map(get_size).collect() else { continue };
            let cached_result = CachedResult { key, result, sizes };
            let bytes = cached_result.encode();
            let entry = cached_result.prepend_to_entry(Blob::from_bytes(&bytes), &old_entry);
            if entry.iter().all(|(_, blob)| blob.size <= max_blob_size) {
                if !is_new && let Some(existing_blob) = cached_result.find_equivalent(&old_entry) {
                    reusable_entries
                        .insert(key, cached_result.list_blobs().chain([existing_blob]).collect());
                }
                encoded_results.insert(Blob::from_bytes(&bytes), bytes);
                files.extend(cached_result.list_blobs());
                entries.push((key, entry));
            }
        }

        let referenced_blobs = deduplicate_blobs(
            list_referenced_blobs(&entries).chain(reusable_entries.values().flatten().copied()),
        );
        let missing_blobs =
            FxHashSet::from_iter(self.server.find_missing_blobs(&referenced_blobs)?);
        let is_complete =
            |blobs: &Vec<Blob>| !blobs.iter().any(|blob| missing_blobs.contains(blob));
        entries.retain(|(key, _)| !reusable_entries.get(key).is_some_and(is_complete));
        let mut uploads = Vec::new();
        for blob in deduplicate_blobs(
            list_referenced_blobs(&entries).filter(|blob| missing_blobs.contains(blob)),
        ) {
            // Some digests were sent by the server, and must not expose other projects' cached
            // files.
            if let Some(bytes) = encoded_results.remove(&blob) {
                uploads.push((blob, BlobSource::Bytes(bytes)));
            } else if files.contains(&blob)
                && self.cache.read_blob(&blob.digest, io::sink()).is_ok()
            {
                uploads.push((blob, BlobSource::File(self.cache.get_blob_path(&blob.digest))));
            } else {
                // Drop an evicted older result, or the entire entry if an output file is missing.
                entries.retain_mut(|(_, entry)| remove_missing_blob(entry, blob));
            }
        }
        self.server.upload_blobs(&uploads)?;
        self.server.set_entries(&entries)?;
        self.lock_state().stored_count += entries.len();
        Ok(())
    }

    fn disable_uploads(&self, error: &RemoteError) {
        self.lock_state().is_read_only = true;
        if self.is_available() {
            let message = format!("cannot write to the remote cache `{}`", self.settings.address);
            let warning = Diagnostic::warning(message).note(redact_secrets(self.settings, error));
            self.failure_warning.call_once(|| self.events.emit_diagnostic(&warning));
        }
    }
}

fn list_referenced_blobs(entries: &[(Digest, Entry)]) -> impl Iterator<Item = Blob> {
    entries.iter().flat_map(|(_, entry)| entry).map(|(_, blob)| *blob)
}
