//! Sets `SOURCE_DIGEST` to a hash of the crate's `src` directory. Cache keys include it, so a change
//! of code invalidates existing cache entries. Several crates link to this file.

use std::path::Path;
use std::{fs, io};

/// The parameters of 128-bit FNV-1a.
const OFFSET_BASIS: u128 = 0x6c62_272e_07bb_0142_62b8_2175_6295_c58d;
const PRIME: u128 = (1 << 88) + 0x13b;

fn main() -> io::Result<()> {
    let digest = hash_tree(Path::new("src"), OFFSET_BASIS)?;
    println!("cargo::rerun-if-changed=src");
    println!("cargo::rustc-env=SOURCE_DIGEST={digest:032x}");
    Ok(())
}

fn hash_tree(path: &Path, state: u128) -> io::Result<u128> {
    if !path.is_dir() {
        let add_byte = |state: u128, byte: u8| (state ^ u128::from(byte)).wrapping_mul(PRIME);
        return Ok(fs::read(path)?.into_iter().fold(state, add_byte));
    }
    let entries = fs::read_dir(path)?.map(|entry| entry.map(|entry| entry.path()));
    let mut children = entries.collect::<io::Result<Vec<_>>>()?;
    // Editors keep swap files and dangling lock links under hidden names.
    children
        .retain(|child| child.file_name().is_some_and(|name| name.as_encoded_bytes()[0] != b'.'));
    children.sort();
    children.iter().try_fold(state, |state, child| hash_tree(child, state))
}
