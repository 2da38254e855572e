//! An append-only file of checksummed frames. After any truncation, a valid prefix remains.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::FileExt;

use camino::Utf8PathBuf;
use gantry_base::Digest;
use serde::{Deserialize, Serialize};

pub const HEADER_PREFIX: &[u8] = b"gantry build log ";
const HEADER: &[u8] = concat!("gantry build log ", env!("SOURCE_DIGEST"), "\n").as_bytes();
const CHECKSUM_SIZE: usize = 8;

pub struct Journal {
    path: Utf8PathBuf,
    /// The length of the file's valid prefix. If 0, the next flush replaces the file.
    valid_length: u64,
    file: Option<File>,
    pub(super) pending: Vec<u8>,
}

impl Journal {
    pub fn new(path: Utf8PathBuf) -> Journal {
        Journal { path, valid_length: 0, file: None, pending: Vec::new() }
    }

    pub fn read(&self) -> io::Result<Vec<u8>> {
        match fs::read(&self.path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Vec::new()),
            other => other,
        }
    }

    /// Returns the entries before the first corrupt frame, which later writes overwrite. `None`
    /// marks a frame that has a valid checksum but cannot be decoded.
    pub fn decode_entries<'a, E: Deserialize<'a>>(
        &mut self,
        bytes: &'a [u8],
    ) -> impl Iterator<Item = Option<E>> + use<'a, E> {
        let Some(body) = bytes.strip_prefix(HEADER) else { return decode_payloads(Vec::new()) };
        let (payloads, trailing_bytes) = split_frames(body);
        self.valid_length = (bytes.len() - trailing_bytes.len()) as u64;
        decode_payloads(payloads)
    }

    /// Whether the file was decoded or written with the current header.
    pub fn is_current(&self) -> bool {
        self.valid_length > 0
    }

    pub fn push(&mut self, entry: &impl Serialize) {
        let pending = std::mem::take(&mut self.pending);
        self.pending =
            postcard::to_extend(entry, pending).expect("serializing to a vector cannot fail");
    }

    pub fn flush(&mut self) -> io::Result<()> {
        if self.pending.is_empty() {
            return Ok(());
        }
        let size = (self.pending.len() as u64).to_le_bytes();
        let header = if self.valid_length == 0 { HEADER } else { &[] };
        let checksum = &Digest::from_bytes(&self.pending).0[..CHECKSUM_SIZE];
        let bytes = [header, &size, checksum, &self.pending].concat();
        if self.valid_length == 0 {
            let temp_file = self.path.with_extension("new");
            fs::write(&temp_file, &bytes)?;
            fs::rename(&temp_file, &self.path)?;
        } else {
            let end = self.valid_length;
            self.get_or_open_file()?.write_all_at(&bytes, end)?;
        }
        self.valid_length += bytes.len() as u64;
        self.pending.clear();
        Ok(())
    }

    fn get_or_open_file(&mut self) -> io::Result<&File> {
        match &mut self.file {
            Some(file) => Ok(file),
            unopened => {
                let file = File::options().write(true).open(&self.path)?;
                file.set_len(self.valid_length)?;
                Ok(unopened.insert(file))
            }
        }
    }
}

/// Returns the payloads of the valid leading frames, and the bytes after them.
pub fn split_frames(mut bytes: &[u8]) -> (Vec<&[u8]>, &[u8]) {
    let mut payloads = Vec::new();
    while let Some((payload, remaining)) = split_frame(bytes) {
        payloads.push(payload);
        bytes = remaining;
    }
    (payloads, bytes)
}

pub fn decode_payloads<'a, E: Deserialize<'a>>(
    payloads: Vec<&'a [u8]>,
) -> impl Iterator<Item = Option<E>> + use<'a, E> {
    payloads.into_iter().flat_map(|mut payload| {
        std::iter::from_fn(move || {
            payload.first()?;
            let (entry, rest) = postcard::take_from_bytes(payload).ok().unzip();
            payload = rest.unwrap_or_default();
            Some(entry)
        })
    })
}

fn split_frame(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    let (size, rest) = bytes.split_first_chunk()?;
    let (checksum, rest) = rest.split_at_checked(CHECKSUM_SIZE)?;
    let (payload, rest) = rest.split_at_checked(u64::from_le_bytes(*size).try_into().ok()?)?;
    Digest::from_bytes(payload).0.starts_with(checksum).then_some((payload, rest))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn reopen_journal(path: &Utf8PathBuf) -> (Journal, Vec<u32>) {
        let mut journal = Journal::new(path.clone());
        let bytes = journal.read().unwrap();
        let entries = journal.decode_entries(&bytes).flatten().collect();
        (journal, entries)
    }

    #[test]
    fn truncation_or_bit_flip_preserves_an_appendable_prefix() {
        let directory = tempfile::tempdir().unwrap();
        let path = Utf8PathBuf::try_from(directory.path().join("build-log")).unwrap();
        let (mut journal, _) = reopen_journal(&path);
        for entry in [1000_u32, 2000, 3000] {
            journal.push(&entry);
            journal.flush().unwrap();
        }
        let original = fs::read(&path).unwrap();
        for offset in 0..original.len() {
            let mut flipped_bytes = original.clone();
            flipped_bytes[offset] ^= 0x40;
            for corrupted in [&original[..offset], &flipped_bytes] {
                fs::write(&path, corrupted).unwrap();
                let (mut journal, mut recovered) = reopen_journal(&path);
                assert!([1000, 2000].starts_with(&recovered), "{recovered:?}");
                journal.push(&7_u32);
                journal.flush().unwrap();
                recovered.push(7);
                assert_eq!(reopen_journal(&path).1, recovered);
            }
        }
    }
}
