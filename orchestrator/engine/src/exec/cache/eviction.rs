//! Keeps the cache within its size limit by evicting the least recently used entries.

use std::cmp::Reverse;
use std::fs::{self, File, Metadata};
use std::io::{self, Read};
use std::os::unix::fs::FileExt;
use std::sync::atomic::Ordering;
use std::time::Duration;

use camino::Utf8PathBuf;
use gantry_base::fs::remove_path;
use rustc_hash::FxHashMap;

use super::{BLOBS_DIRECTORY, Cache, ENTRIES_DIRECTORY, StepResult, decode_entry};
use gantry_base::with_parent_directory;

/// An older temporary file is assumed to belong to a terminated process.
const MAX_TEMP_FILE_AGE: Duration = Duration::from_secs(3600);

const UNITS: [&str; 5] = ["", "K", "M", "G", "T"];

#[derive(Clone, Copy, Debug, Default)]
pub struct CacheUsage {
    pub step_count: usize,
    pub total_size: u64,
}

impl Cache {
    pub fn get_usage(&self) -> CacheUsage {
        let (entries, blobs) =
            (self.list_files(ENTRIES_DIRECTORY), self.list_files(BLOBS_DIRECTORY));
        let total_size =
            entries.iter().chain(&blobs).map(|(_, metadata)| get_disk_size(metadata)).sum();
        CacheUsage { step_count: entries.len(), total_size }
    }

    /// Adds the bytes that this process wrote to the shared count, and evicts if it exceeds the
    /// limit.
    pub fn flush_size_and_evict(&self) -> io::Result<()> {
        let added_size = self.uncounted_size.swap(0, Ordering::Relaxed);
        if added_size == 0 {
            return Ok(());
        }
        self.update_size_file(|recorded_size| {
            match recorded_size
                .map_or_else(|| self.get_usage().total_size, |size| size + added_size)
            {
                // Evict to 80% of the limit, so that the next build need not evict again.
                size if size > self.max_size => self.evict_to_size(self.max_size / 5 * 4),
                size => Ok(size),
            }
        })
    }

    /// Evicts entries until the cache is within its size limit.
    pub fn evict_to_limit(&self) -> io::Result<()> {
        self.update_size_file(|_| self.evict_to_size(self.max_size))
    }

    pub fn clear(&self) -> io::Result<()> {
        self.update_size_file(|_| self.evict_to_size(0))
    }

    /// Replaces the recorded size with the result of `compute_size`, under a file lock.
    fn update_size_file(
        &self,
        compute_size: impl FnOnce(Option<u64>) -> io::Result<u64>,
    ) -> io::Result<()> {
        let path = self.directory.join("size");
        let open_size_file =
            || File::options().read(true).write(true).create(true).truncate(false).open(&path);
        let mut file = with_parent_directory(&path, open_size_file)?;
        file.lock()?;
        let mut text = String::new();
        let recorded_size =
            file.read_to_string(&mut text).ok().and_then(|_| text.trim().parse::<i64>().ok());
        if recorded_size.is_none() {
            file.set_len(0)?;
            // Backup programs and Gantry's globs skip a directory with this tag.
            let tag = "Signature: 8a477f597d28d172789f06886806bc55\n";
            fs::write(self.directory.join("CACHEDIR.TAG"), tag)?;
        }
        let size = compute_size(recorded_size.map(i64::unsigned_abs))?;
        file.write_all_at(format!("{size:20}\n").as_bytes(), 0)
    }

    /// Returns the remaining size in bytes.
    fn evict_to_size(&self, target_size: u64) -> io::Result<u64> {
        let with_size =
            |(path, metadata): (Utf8PathBuf, Metadata)| (path, get_disk_size(&metadata));
        // List blobs before entries, so that a blob that another process adds concurrently is kept.
        let mut unreferenced_blobs: FxHashMap<_, _> =
            self.list_files(BLOBS_DIRECTORY).into_iter().map(with_size).collect();
        let mut entries = self.list_files(ENTRIES_DIRECTORY);
        entries.sort_by_key(|(_, metadata)| Reverse(metadata.modified().ok()));
        let mut size = 0;
        for (path, entry_size) in entries.into_iter().map(with_size) {
            let blobs =
                if size + entry_size <= target_size { self.list_entry_blobs(&path) } else { None };
            let get_required_size = |blobs: &Vec<_>| {
                entry_size
                    + blobs.iter().filter_map(|blob| unreferenced_blobs.get(blob)).sum::<u64>()
            };
            match blobs.filter(|blobs| size + get_required_size(blobs) <= target_size) {
                Some(blobs) => {
                    size += entry_size
                        + blobs
                            .iter()
                            .filter_map(|blob| unreferenced_blobs.remove(blob))
                            .sum::<u64>()
                }
                None => remove_path(&path)?,
            }
        }
        unreferenced_blobs.keys().try_for_each(|path| remove_path(path))?;
        for (path, metadata) in list_directory(&self.get_temp_directory()) {
            if metadata.modified()?.elapsed().is_ok_and(|age| age > MAX_TEMP_FILE_AGE) {
                remove_path(&path)?;
            }
        }
        Ok(size)
    }

    fn list_entry_blobs(&self, entry: &Utf8PathBuf) -> Option<Vec<Utf8PathBuf>> {
        let (_, results) = decode_entry(&fs::read(entry).ok()?)?;
        Some(
            results
                .iter()
                .flat_map(StepResult::list_blobs)
                .map(|blob| self.get_blob_path(blob))
                .collect(),
        )
    }

    fn list_files(&self, subdirectory: &str) -> Vec<(Utf8PathBuf, Metadata)> {
        list_directory(&self.directory.join(subdirectory))
            .iter()
            .flat_map(|(shard, _)| list_directory(shard))
            .collect()
    }
}

fn list_directory(directory: &Utf8PathBuf) -> Vec<(Utf8PathBuf, Metadata)> {
    let entries = directory.read_dir_utf8().into_iter().flatten().flatten();
    entries.filter_map(|entry| Some((entry.path().to_owned(), entry.metadata().ok()?))).collect()
}

pub(super) fn get_disk_size(metadata: &Metadata) -> u64 {
    metadata.len().next_multiple_of(4096)
}

/// Parses `500M`, `1.5 GiB` or a number of bytes. The units are powers of 1,024.
pub fn parse_size(text: &str) -> Option<u64> {
    let text = text.to_ascii_uppercase();
    let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let power = UNITS
        .iter()
        .position(|&suffix| suffix == unit.trim_end_matches('B').trim_end_matches('I'))?;
    let number: f64 = number.trim().parse().ok().filter(|number| *number >= 0.0)?;
    Some((number * 1024_f64.powi(power as i32)) as u64)
}

pub fn format_size(bytes: u64) -> String {
    match (bytes.max(1).ilog2() as usize / 10).min(UNITS.len() - 1) {
        0 => format!("{bytes} B"),
        power => format!("{:.1} {}iB", bytes as f64 / 1024_f64.powi(power as i32), UNITS[power]),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_with_units_are_parsed_and_formatted() {
        let sizes = ["512", "2k", "1.5 GiB", "5MB", "-1G", "G", "5 items"].map(parse_size);
        assert_eq!(sizes, [Some(512), Some(2048), Some(3 << 29), Some(5 << 20), None, None, None]);
        assert_eq!(format_size(3 << 29), "1.5 GiB");
    }
}
