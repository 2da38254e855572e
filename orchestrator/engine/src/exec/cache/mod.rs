//! The local step cache, shared by build directories. It stores blobs by SHA-256, and a list of
//! results for each step key. Every read is verified, so corruption causes only a miss.

mod eviction;

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, SystemTime};

use camino::{Utf8Path, Utf8PathBuf};
use gantry_base::InputKind;
use gantry_base::{Content, Digest};
use serde::{Deserialize, Serialize};

pub use self::eviction::{format_size, parse_size};
use super::outputs::{EntryKind, OutputEntry};
use crate::graph::Anchor;

/// The subdirectory of the cache. Keys contain a digest of the code, so versions can share it.
pub(super) const DIRECTORY_NAME: &str = "steps";
const ENTRIES_DIRECTORY: &str = "entries";
const BLOBS_DIRECTORY: &str = "blobs";
const TEMP_DIRECTORY: &str = "tmp";

/// The maximum number of results, each with different discovered inputs, for one key.
pub(super) const MAX_RESULTS_PER_KEY: usize = 12;

/// The resolution of an entry's last access time.
const ACCESS_TIME_RESOLUTION: Duration = Duration::from_secs(600);

/// A discovered input of a cached result.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct CachedInput {
    pub kind: InputKind,
    pub anchor: Anchor,
    pub path: String,
    pub content: Content,
}

/// The outputs of a step for one set of discovered inputs.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct StepResult {
    /// A blob that lists the inputs outside the project.
    pub system_inputs: Digest,
    pub inputs: Vec<CachedInput>,
    /// The identity of the launcher that produced the result.
    pub launcher: Option<Digest>,
    /// Sorted by path.
    pub entries: Vec<OutputEntry>,
    /// Undeclared files that the step wrote in the build directory.
    pub side_outputs: Vec<OutputEntry>,
    pub console_output: String,
    pub duration: Duration,
}

impl StepResult {
    /// Returns the digest of the system input list, followed by those of the output files.
    pub fn list_blobs(&self) -> impl Iterator<Item = &Digest> {
        let files =
            self.entries.iter().chain(&self.side_outputs).filter_map(|entry| match &entry.kind {
                EntryKind::File { digest, .. } => Some(digest),
                _ => None,
            });
        [&self.system_inputs].into_iter().chain(files)
    }

    /// Hashes the discovered inputs and the launcher. A key has at most one result per digest.
    pub fn hash_conditions(&self) -> Digest {
        let conditions = (self.system_inputs, &self.inputs, self.launcher);
        Digest::from_bytes(
            postcard::to_stdvec(&conditions).expect("serializing to a vector cannot fail"),
        )
    }
}

#[derive(Debug)]
pub struct Cache {
    directory: Utf8PathBuf,
    max_size: u64,
    /// Bytes written and not yet added to the shared count.
    uncounted_size: AtomicU64,
}

impl Cache {
    /// Performs no I/O. `max_size` is in bytes.
    pub fn new(cache_dir: &Utf8Path, max_size: u64) -> Cache {
        Cache {
            directory: cache_dir.join(DIRECTORY_NAME),
            max_size,
            uncounted_size: AtomicU64::new(0),
        }
    }

    pub fn directory(&self) -> &Utf8Path {
        &self.directory
    }

    fn get_path(&self, kind: &str, digest: &Digest) -> Utf8PathBuf {
        let name = digest.to_string();
        format!("{}/{kind}/{}/{name}", self.directory, &name[..2]).into()
    }

    pub(super) fn get_blob_path(&self, digest: &Digest) -> Utf8PathBuf {
        self.get_path(BLOBS_DIRECTORY, digest)
    }

    pub(super) fn has_blob(&self, blob: &Digest) -> bool {
        self.get_blob_path(blob).exists()
    }

    /// Returns the directory for partially written files. It may not exist yet.
    pub(super) fn get_temp_directory(&self) -> Utf8PathBuf {
        self.directory.join(TEMP_DIRECTORY)
    }

    /// Returns the results for `key`, newest first.
    pub(super) fn read_results(&self, key: &Digest) -> Vec<StepResult> {
        let read_content = || {
            let file = File::open(self.get_path(ENTRIES_DIRECTORY, key)).ok()?;
            let metadata = file.metadata().ok()?;
            if metadata.modified().ok()?.elapsed().is_ok_and(|age| age > ACCESS_TIME_RESOLUTION) {
                _ = file.set_modified(SystemTime::now());
            }
            let mut bytes = Vec::new();
            (&file).read_to_end(&mut bytes).ok()?;
            decode_entry(&bytes).filter(|(stored_key, _)| stored_key == key)
        };
        read_content().map_or(Vec::new(), |(_, results)| results)
    }

    pub(super) fn add_result(&self, key: &Digest, new: StepResult) -> io::Result<()> {
        let mut results = self.read_results(key);
        results.retain(|old| old.hash_conditions() != new.hash_conditions());
        results.insert(0, new);
        results.truncate(MAX_RESULTS_PER_KEY);
        let payload = postcard::to_stdvec(&(key, results)).map_err(io::Error::other)?;
        let bytes = [&Digest::from_bytes(&payload).0[..], &payload].concat();
        self.write_file(&self.get_path(ENTRIES_DIRECTORY, key), |mut file| file.write_all(&bytes))?;
        if self.uncounted_size.load(Ordering::Relaxed) > (self.max_size / 16).min(16 << 20) {
            self.flush_size_and_evict()?;
        }
        Ok(())
    }

    pub(super) fn read_input_list(&self, digest: &Digest) -> Option<Vec<CachedInput>> {
        let mut bytes = Vec::new();
        self.read_blob(digest, &mut bytes).ok()?;
        postcard::from_bytes(&bytes).ok()
    }

    pub(super) fn add_input_list(&self, inputs: &[CachedInput]) -> io::Result<Digest> {
        let bytes = postcard::to_stdvec(inputs).map_err(io::Error::other)?;
        let digest = Digest::from_bytes(&bytes);
        self.store_blob_if_missing(&digest, bytes.as_slice()).map(|()| digest)
    }

    /// Deletes a corrupt blob, so that the next run of its step stores it again.
    pub(super) fn read_blob(&self, digest: &Digest, writer: impl Write) -> io::Result<()> {
        let path = self.get_blob_path(digest);
        copy_and_verify(digest, File::open(&path)?, writer).inspect_err(|error| {
            if error.kind() == io::ErrorKind::InvalidData {
                _ = fs::remove_file(&path);
            }
        })
    }

    pub(super) fn store_blob_if_missing(
        &self,
        digest: &Digest,
        reader: impl Read,
    ) -> io::Result<()> {
        if self.read_blob(digest, io::sink()).is_ok() {
            return Ok(());
        }
        self.store_blob(digest, reader)
    }

    /// Stores the blob, or fails with `InvalidData` if the content of `reader` does not match
    /// `digest`.
    pub(super) fn store_blob(&self, digest: &Digest, reader: impl Read) -> io::Result<()> {
        self.write_file(&self.get_blob_path(digest), |file| copy_and_verify(digest, reader, file))
    }

    /// Writes `path` atomically and counts its size.
    fn write_file(
        &self,
        path: &Utf8Path,
        write_content: impl FnOnce(&File) -> io::Result<()>,
    ) -> io::Result<()> {
        let size = gantry_base::write_atomic_with(&self.get_temp_directory(), path, |file| {
            write_content(file)?;
            Ok(eviction::get_disk_size(&file.metadata()?))
        })?;
        self.uncounted_size.fetch_add(size, Ordering::Relaxed);
        Ok(())
    }
}

fn copy_and_verify(digest: &Digest, reader: impl Read, writer: impl Write) -> io::Result<()> {
    if Digest::copy_and_hash(reader, writer)? == *digest {
        Ok(())
    } else {
        Err(io::Error::new(
            io::ErrorKind::InvalidData,
            "the file content does not match its digest",
        ))
    }
}

fn decode_entry(bytes: &[u8]) -> Option<(Digest, Vec<StepResult>)> {
    let (checksum, payload) = bytes.split_first_chunk()?;
    postcard::from_bytes(payload).ok().filter(|_| Digest::from_bytes(payload).0 == *checksum)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The checksum is recomputed, so that the corruption reaches the decoder.
    #[test]
    fn corrupt_entry_can_be_read_evicted_and_replaced() {
        let directory = tempfile::tempdir().unwrap();
        let cache = Cache::new(Utf8Path::from_path(directory.path()).unwrap(), 1 << 20);
        let (key, digest) = (Digest::from_bytes("key"), Digest::from_bytes("blob"));
        let content = Content::File { digest, executable: false };
        let result = StepResult {
            system_inputs: digest,
            inputs: vec![CachedInput {
                kind: InputKind::Content,
                anchor: Anchor::Source,
                path: "a.h".into(),
                content,
            }],
            launcher: None,
            entries: vec![OutputEntry {
                path: "a.o".into(),
                kind: EntryKind::File { digest, executable: true },
            }],
            side_outputs: Vec::new(),
            console_output: "a warning".into(),
            duration: Duration::from_millis(1500),
        };
        let original = postcard::to_stdvec(&(key, vec![&result; 2])).unwrap();
        cache.add_result(&key, result.clone()).unwrap();
        let (mut rng, mut readable_count) = (fastrand::Rng::with_seed(1), 0);
        for _ in 0..300 {
            let (mut payload, offset) = (original.clone(), rng.usize(..original.len()));
            match rng.u8(..3) {
                0 => payload[offset] = rng.u8(..),
                1 => payload.truncate(offset),
                _ => drop(payload.splice(offset..offset, vec![0xff; rng.usize(1..10)])),
            }
            let entry = [&Digest::from_bytes(&payload).0[..], &payload].concat();
            fs::write(cache.get_path(ENTRIES_DIRECTORY, &key), entry).unwrap();
            fs::write(cache.directory.join("size"), &payload[..offset.min(20)]).unwrap();
            readable_count += usize::from(!cache.read_results(&key).is_empty());
            cache.evict_to_limit().unwrap();
            cache.add_result(&key, result.clone()).unwrap();
            assert_eq!(cache.read_results(&key)[0].hash_conditions(), result.hash_conditions());
        }
        assert!((30..270).contains(&readable_count), "{readable_count}");
    }
}
