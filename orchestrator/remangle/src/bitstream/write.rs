//! Writes blocks, records, and bit ranges copied from another stream.

use std::ops::Range;

use super::{
    DEFINE_ABBREVIATION, END_BLOCK, ENTER_BLOCK, FIRST_ABBREVIATION, UNABBREVIATED_RECORD,
};
use super::{TOP_LEVEL_WIDTH, mask_low_bits, peek_bits};

pub struct Writer {
    bytes: Vec<u8>,
    /// Buffered bits that do not yet fill a 32-bit word.
    pending_bits: u64,
    pending_bit_count: u32,
    width: u32,
    /// For each open block: the byte offset of its contents, and the abbreviation ID width of its
    /// parent.
    open_blocks: Vec<(usize, u32)>,
}

impl Writer {
    pub fn new(magic: [u8; 4], capacity: usize) -> Writer {
        let mut bytes = Vec::with_capacity(capacity);
        bytes.extend(magic);
        Writer {
            bytes,
            pending_bits: 0,
            pending_bit_count: 0,
            width: TOP_LEVEL_WIDTH,
            open_blocks: Vec::new(),
        }
    }

    pub fn into_bytes(self) -> Vec<u8> {
        self.bytes
    }

    #[inline(always)]
    fn write_fixed(&mut self, value: u64, width: u32) {
        self.pending_bits |= value << self.pending_bit_count;
        self.pending_bit_count += width;
        if self.pending_bit_count >= 32 {
            self.bytes.extend_from_slice(&(self.pending_bits as u32).to_le_bytes());
            self.pending_bits >>= 32;
            self.pending_bit_count -= 32;
        }
    }

    #[inline(always)]
    fn write_vbr(&mut self, mut value: u64, width: u32) {
        let continuation_bit = 1 << (width - 1);
        while value >= continuation_bit {
            self.write_fixed(mask_low_bits(value, width - 1) | continuation_bit, width);
            value >>= width - 1;
        }
        self.write_fixed(value, width);
    }

    pub fn align(&mut self) {
        self.write_fixed(0, (32 - self.pending_bit_count) % 32);
    }

    pub fn enter_block(&mut self, id: u64, width: u32) {
        self.write_fixed(ENTER_BLOCK, self.width);
        self.write_vbr(id, 8);
        self.write_vbr(width.into(), 4);
        self.align();
        self.write_fixed(0, 32);
        self.open_blocks.push((self.bytes.len(), self.width));
        self.width = width;
    }

    pub fn exit_block(&mut self) {
        self.write_fixed(END_BLOCK, self.width);
        self.align();
        if let Some((start, parent_width)) = self.open_blocks.pop() {
            let word_count = ((self.bytes.len() - start) / 4) as u32;
            self.bytes[start - 4..start].copy_from_slice(&word_count.to_le_bytes());
            self.width = parent_width;
        }
    }

    /// Writes an unabbreviated record, so that no value can overflow a fixed-width field.
    pub fn write_record(&mut self, code: u64, operands: impl ExactSizeIterator<Item = u64>) {
        self.write_fixed(UNABBREVIATED_RECORD, self.width);
        self.write_vbr(code, 6);
        self.write_vbr(operands.len() as u64, 6);
        for operand in operands {
            self.write_vbr(operand, 6);
        }
    }

    /// Writes a block whose only record is a blob, the concatenation of `parts`.
    pub fn write_blob_block(&mut self, id: u64, code: u64, parts: [&[u8]; 2]) {
        const BLOB: u64 = 5;
        self.enter_block(id, 3);
        // Two fields: the code as a literal, and the blob.
        self.write_fixed(DEFINE_ABBREVIATION, self.width);
        self.write_vbr(2, 5);
        self.write_fixed(1, 1);
        self.write_vbr(code, 8);
        self.write_fixed(0, 1);
        self.write_fixed(BLOB, 3);
        self.write_fixed(FIRST_ABBREVIATION, self.width);
        self.write_vbr(parts.iter().map(|part| part.len() as u64).sum(), 6);
        self.align();
        for part in parts {
            self.bytes.extend_from_slice(part);
        }
        self.bytes.resize(self.bytes.len().next_multiple_of(4), 0);
        self.exit_block();
    }

    pub fn copy_bits(&mut self, source: &[u8], Range { mut start, end }: Range<usize>) {
        if self.pending_bit_count == 0 && start % 8 == 0 {
            let length = (end - start) / 32 * 4;
            self.bytes.extend_from_slice(&source[start / 8..start / 8 + length]);
            start += length * 8;
        }
        while start < end {
            let count = (end - start).min(32) as u32;
            self.write_fixed(mask_low_bits(peek_bits(source, start), count), count);
            start += count as usize;
        }
    }
}
