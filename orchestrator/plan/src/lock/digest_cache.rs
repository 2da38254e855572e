//! Digests of packages' files, cached by their metadata, so that `--locked` does not reread an SDK.

use std::collections::BTreeMap;
use std::fs::File;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::{Duration, SystemTime};

use camino::{Utf8Path, Utf8PathBuf};
use gantry_base::Digest;
use gantry_base::fs::STATE_DIR;
use gantry_config::stored::{load_state, store_state};
use gantry_diagnostics::diagnostic::{IoContext, Result};

const FORMAT_VERSION: i64 = 1;
/// A file that changed more recently could change again within the same timestamp.
const TIMESTAMP_RESOLUTION: Duration = Duration::from_secs(2);

/// Digests by device, inode, size, and modification and change times.
type Digests = BTreeMap<String, String>;

pub struct DigestCache {
    path: Utf8PathBuf,
    stored_digests: Digests,
    /// The entries used in this run, which replace `stored_digests`.
    used_digests: Digests,
}

impl DigestCache {
    pub fn load(build_dir: &Utf8Path) -> Result<DigestCache> {
        let path = build_dir.join(STATE_DIR).join("package-digests.json");
        let stored_digests = load_state(&path, FORMAT_VERSION)?.unwrap_or_default();
        Ok(DigestCache { path, stored_digests, used_digests: Digests::new() })
    }

    /// Returns the hexadecimal SHA-256 of the file at `path`, following symbolic links.
    pub fn hash_file(&mut self, path: &Path) -> Result<String> {
        let metadata = path.metadata().io_context("read", path.display())?;
        let times =
            [metadata.mtime(), metadata.mtime_nsec(), metadata.ctime(), metadata.ctime_nsec()];
        let key = format!("{} {} {} {times:?}", metadata.dev(), metadata.ino(), metadata.len());
        let change_time = SystemTime::UNIX_EPOCH
            + Duration::new(metadata.ctime().unsigned_abs(), metadata.ctime_nsec() as u32);
        let is_cacheable = change_time.elapsed().is_ok_and(|age| age > TIMESTAMP_RESOLUTION);
        let digest = match self.stored_digests.get(&key).or(self.used_digests.get(&key)) {
            Some(digest) => digest.clone(),
            None => {
                let digest = File::open(path).and_then(Digest::from_reader);
                digest.io_context("read", path.display())?.to_string()
            }
        };
        if is_cacheable {
            self.used_digests.insert(key, digest.clone());
        }
        Ok(digest)
    }

    /// Does not create the build directory. A write error is ignored: it only causes cache misses.
    pub fn store(self) {
        if self.used_digests != self.stored_digests
            && self.path.parent().is_some_and(Utf8Path::is_dir)
        {
            _ = store_state(&self.path, FORMAT_VERSION, &self.used_digests);
        }
    }
}
