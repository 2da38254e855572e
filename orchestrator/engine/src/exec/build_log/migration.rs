//! Recovers the claims from the build log of another Gantry version.
//!
//! Step records can be rebuilt, but claims cannot: without them, existing outputs would be treated
//! as the user's files, which are never replaced or cleaned.

use std::collections::BTreeSet;

use gantry_base::{Content, Digest, FileStat};
use serde::Deserialize;

use super::journal::{HEADER_PREFIX, decode_payloads, split_frames};
use super::{Entry, FileVersionId, GroupId, PathId};
use crate::graph::Anchor;

/// The build log's file name in the first release.
pub const LEGACY_FILE_NAME: &str = "ledger";
const LEGACY_HEADER: &[u8] = b"gantry ledger 3\n";

#[derive(Deserialize)]
#[expect(dead_code, reason = "fields are decoded to find the start of the next entry")]
enum LegacyEntry<'a> {
    Path(Anchor, &'a str),
    Version(PathId, Content),
    Stat(PathId, Option<FileStat>),
    Group(Vec<FileVersionId>),
    Step {
        first_output: PathId,
        fingerprint: [Digest; 4],
        launcher: Option<Digest>,
        inputs: Vec<GroupId>,
        outputs: Vec<FileVersionId>,
        links: Vec<(PathId, String)>,
        duration_milliseconds: u32,
    },
    Claim(PathId),
    Release(PathId),
}

#[derive(Default)]
struct ClaimSet<'a> {
    paths: Vec<(Anchor, &'a str)>,
    claimed_paths: BTreeSet<PathId>,
}

/// Returns the claimed paths, relative to the build directory, or `None` if `bytes` is not a log in
/// a known format.
pub fn decode_claims(bytes: &[u8]) -> Option<Vec<&str>> {
    let (header, body) = bytes.split_at(memchr::memchr(b'\n', bytes)? + 1);
    let (payloads, _) = split_frames(body);
    let mut claims = ClaimSet::default();
    if header == LEGACY_HEADER {
        for entry in decode_payloads(payloads) {
            match entry? {
                LegacyEntry::Path(anchor, path) => claims.paths.push((anchor, path)),
                LegacyEntry::Claim(id) => _ = claims.claimed_paths.insert(id),
                LegacyEntry::Release(id) => _ = claims.claimed_paths.remove(&id),
                _ => {}
            }
        }
    } else if header.starts_with(HEADER_PREFIX) {
        for entry in decode_payloads(payloads) {
            match entry? {
                Entry::Path(_, anchor, path) => claims.paths.push((anchor, path)),
                Entry::Claim(id) => _ = claims.claimed_paths.insert(id),
                Entry::Release(id) => _ = claims.claimed_paths.remove(&id),
                _ => {}
            }
        }
    }
    let get_path = |id: &PathId| match claims.paths.get(id.0 as usize)? {
        (Anchor::Build, path) => Some(*path),
        _ => None,
    };
    claims.claimed_paths.iter().map(get_path).collect()
}
