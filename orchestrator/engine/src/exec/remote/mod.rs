//! The remote cache client. Results pass through the local cache in both directions, so the same
//! rules validate every hit. No server failure fails the build.

mod cached_result;
mod fetch;
#[cfg(feature = "remote-cache")]
mod grpc;
mod server;
mod upload;

use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Mutex, MutexGuard, Once, PoisonError};
use std::time::Duration;

use gantry_base::Digest;
use rustc_hash::FxHashSet;

pub use self::fetch::LookupRequest;
use self::server::{Blob, RemoteError, Server};
use self::upload::UploadRequest;
use super::cache::Cache;
use gantry_base::remote_cache::RemoteCache;
use gantry_diagnostics::diagnostic::Diagnostic;
use gantry_diagnostics::event::Events;

pub struct RemoteClient<'a> {
    settings: &'a RemoteCache,
    cache: &'a Cache,
    events: &'a Events,
    /// The number of local job slots.
    slot_count: u32,
    server: Box<dyn Server>,
    state: Mutex<ClientState>,
    /// `None` stops the upload thread.
    upload_queue: (Sender<Option<UploadRequest>>, Mutex<Receiver<Option<UploadRequest>>>),
    failure_warning: Once,
    corruption_warning: Once,
}

#[derive(Default)]
struct ClientState {
    is_disabled: bool,
    is_read_only: bool,
    /// The keys of the results that were fetched from the server.
    fetched_keys: FxHashSet<Digest>,
    stored_count: usize,
    /// The total time for which the build was blocked on the server.
    wait_time: Duration,
    /// The estimated time to run the steps whose results were fetched.
    saved_time: Duration,
}

impl<'a> RemoteClient<'a> {
    /// Sends no request. Emits a warning and returns `None` if the client cannot be created.
    pub fn new(
        settings: &'a RemoteCache,
        cache: &'a Cache,
        events: &'a Events,
        slot_count: usize,
    ) -> Option<RemoteClient<'a>> {
        let server =
            connect(settings, cache).map_err(|warning| events.emit_diagnostic(&warning)).ok()?;
        let (sender, receiver) = channel();
        Some(RemoteClient {
            settings,
            cache,
            events,
            slot_count: slot_count as u32,
            server,
            state: Mutex::new(ClientState {
                is_read_only: !settings.writes,
                ..ClientState::default()
            }),
            upload_queue: (sender, Mutex::new(receiver)),
            failure_warning: Once::new(),
            corruption_warning: Once::new(),
        })
    }

    fn lock_state(&self) -> MutexGuard<'_, ClientState> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn is_available(&self) -> bool {
        !self.lock_state().is_disabled
    }

    pub fn is_writable(&self) -> bool {
        !self.lock_state().is_read_only
    }

    /// Disables the remote cache without a warning.
    pub fn disconnect(&self) {
        self.lock_state().is_disabled = true;
        self.server.disconnect();
    }

    /// Disables a slow server once the wait time exceeds the saved time by more than the timeout.
    pub fn add_wait_time(&self, duration: Duration) {
        let mut state = self.lock_state();
        state.wait_time += duration;
        if state.wait_time.saturating_sub(state.saved_time) > self.settings.timeout {
            drop(state);
            self.disable_with_warning(&create_timeout_error(self.settings.timeout));
        }
    }

    fn disable_with_warning(&self, error: &RemoteError) {
        if self.is_available() {
            self.failure_warning.call_once(|| {
                self.events.emit_diagnostic(&create_unusable_warning(self.settings, error))
            });
            self.disconnect();
        }
    }

    fn warn_of_corruption(&self, blob: Blob) {
        self.corruption_warning.call_once(|| {
            let message = format!("the remote cache `{}` is corrupt", self.settings.address);
            let note = format!(
                "The content of blob {}/{} does not match its digest.",
                blob.digest, blob.size
            );
            let hint = "the affected steps run locally until the server evicts that blob";
            self.events.emit_diagnostic(&Diagnostic::warning(message).note(note).hint(hint));
        });
    }

    pub fn report_totals(&self) {
        let ClientState { fetched_keys, stored_count, .. } = &*self.lock_state();
        if fetched_keys.len() + stored_count > 0 {
            self.events.emit_status(
                "Remote",
                format!("{} fetched, {stored_count} stored", fetched_keys.len()),
            );
        }
    }
}

fn create_timeout_error(timeout: Duration) -> RemoteError {
    RemoteError::new(format!(
        "the server is too slow (`remote-cache-timeout` is {} s)",
        timeout.as_secs()
    ))
}

fn create_unusable_warning(settings: &RemoteCache, error: &RemoteError) -> Diagnostic {
    let warning =
        Diagnostic::warning(format!("cannot use the remote cache `{}`", settings.address));
    warning.note(redact_secrets(settings, error)).hint("the build continues without it")
}

/// A server's error message may echo any part of a request header.
fn redact_secrets(settings: &RemoteCache, error: &RemoteError) -> String {
    let tokens =
        settings.headers.iter().flat_map(|(_, value)| value.split([' ', ',', ';', ':', '=', '"']));
    let mut secrets: Vec<_> = tokens.filter(|token| token.len() > 3).collect();
    // Redact the longest first, because one secret may contain another.
    secrets.sort_unstable_by_key(|secret| std::cmp::Reverse(secret.len()));
    secrets.into_iter().fold(error.cause.clone(), |text, secret| text.replace(secret, "[hidden]"))
}

#[cfg(feature = "remote-cache")]
fn connect(settings: &RemoteCache, cache: &Cache) -> Result<Box<dyn Server>, Diagnostic> {
    match grpc::Client::new(settings, cache.get_temp_directory()) {
        Ok(client) => Ok(Box::new(client)),
        Err(error) => Err(create_unusable_warning(settings, &error)),
    }
}

#[cfg(not(feature = "remote-cache"))]
fn connect(settings: &RemoteCache, _: &Cache) -> Result<Box<dyn Server>, Diagnostic> {
    let error = RemoteError::new("This program was compiled without the feature `remote-cache`.");
    Err(create_unusable_warning(settings, &error).hint(
        "add `--features remote-cache` to `cargo install`, \
        or that feature to the `gantry-build` dependency of your xtask",
    ))
}
