//! The interface of a remote cache. Every call is batched, to amortize latency.

use std::io::Read;

use camino::Utf8PathBuf;
use gantry_base::Digest;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Blob {
    pub digest: Digest,
    pub size: u64,
}

impl Blob {
    pub fn from_bytes(bytes: &[u8]) -> Blob {
        Blob { digest: Digest::from_bytes(bytes), size: bytes.len() as u64 }
    }
}

/// The value of a key: named blobs, in any order.
pub type Entry = Vec<(String, Blob)>;

#[cfg_attr(not(feature = "remote-cache"), expect(dead_code))]
pub enum BlobSource {
    Bytes(Vec<u8>),
    File(Utf8PathBuf),
}

#[derive(Debug)]
pub struct RemoteError {
    pub cause: String,
    /// The server is reachable and rejected the request.
    pub is_rejection: bool,
}

impl RemoteError {
    pub fn new(cause: impl ToString) -> RemoteError {
        RemoteError { cause: cause.to_string(), is_rejection: false }
    }
}

pub type RemoteResult<T> = Result<T, RemoteError>;

pub trait Server: Sync {
    /// Returns one entry per key, which is empty for an unknown key.
    fn get_entries(&self, keys: &[Digest]) -> RemoteResult<Vec<Entry>>;

    /// Passes each available blob to `receive`, unverified. `blobs` must have no duplicates.
    fn download_blobs(
        &self,
        blobs: &[Blob],
        receive: &dyn Fn(Blob, &mut dyn Read),
    ) -> RemoteResult<()>;

    /// Returns the maximum blob size for uploads, or a rejection if the server is read-only.
    fn get_upload_limit(&self) -> RemoteResult<u64>;

    fn find_missing_blobs(&self, blobs: &[Blob]) -> RemoteResult<Vec<Blob>>;

    fn upload_blobs(&self, blobs: &[(Blob, BlobSource)]) -> RemoteResult<()>;

    /// The blobs that `entries` reference must already be uploaded.
    fn set_entries(&self, entries: &[(Digest, Entry)]) -> RemoteResult<()>;

    /// Fails all pending and future calls.
    fn disconnect(&self);
}
