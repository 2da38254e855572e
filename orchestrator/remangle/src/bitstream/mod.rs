//! LLVM's container format: nested blocks of records, packed at bit granularity.
//!
//! This module does not interpret blocks or records.

mod read;
mod splice;
mod write;

pub use read::{Block, BlockInfo, Entry, Span};
pub use splice::Splice;
pub use write::Writer;

// Built-in abbreviation IDs. Every entry of a block starts with one of these, or with the ID of a
// defined abbreviation.
const END_BLOCK: u64 = 0;
const ENTER_BLOCK: u64 = 1;
const DEFINE_ABBREVIATION: u64 = 2;
const UNABBREVIATED_RECORD: u64 = 3;
const FIRST_ABBREVIATION: u64 = 4;

/// The width of an abbreviation ID outside all blocks.
const TOP_LEVEL_WIDTH: u32 = 2;

/// Returns at least 57 bits starting at `bit_offset`. Bits past the end of `bytes` are zero.
#[inline(always)]
fn peek_bits(bytes: &[u8], bit_offset: usize) -> u64 {
    let word =
        match bytes.get(bit_offset / 8..bit_offset / 8 + 8).and_then(|word| word.first_chunk()) {
            Some(word) => *word,
            None => read_padded_tail(bytes, bit_offset / 8),
        };
    u64::from_le_bytes(word) >> (bit_offset % 8)
}

#[cold]
fn read_padded_tail(bytes: &[u8], start: usize) -> [u8; 8] {
    std::array::from_fn(|offset| bytes.get(start + offset).copied().unwrap_or(0))
}

#[inline(always)]
fn mask_low_bits(value: u64, bit_count: u32) -> u64 {
    value & ((1 << bit_count) - 1)
}
