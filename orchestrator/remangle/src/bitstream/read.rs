//! Iterates over the entries of a block. Every length in the file is validated before use.

use std::ops::Range;

use super::{
    DEFINE_ABBREVIATION, END_BLOCK, ENTER_BLOCK, FIRST_ABBREVIATION, UNABBREVIATED_RECORD,
};
use super::{TOP_LEVEL_WIDTH, mask_low_bits, peek_bits};
use crate::error::{ModuleError, Result};

/// LLVM's abbreviations have fewer than 20 fields. The limit keeps the cost of reading a record
/// proportional to its size.
const MAX_FIELDS: u64 = 64;
const OVERRUN: ModuleError = ModuleError::Corrupt("a record runs past the end of its block");
const MALFORMED_ABBREVIATION: ModuleError = ModuleError::Corrupt("an abbreviation is malformed");

/// The bit range of a block's contents.
#[derive(Clone, Copy, Debug)]
pub struct Span {
    pub id: u64,
    pub width: u32,
    pub start: usize,
    pub end: usize,
}

pub enum Entry {
    /// A nested block, which has been skipped.
    Block(Span),
    /// A record with this code. Its operands are in [`Block::operands`].
    Record(u64),
}

#[derive(Clone, Copy)]
enum Field {
    Literal(u64),
    Fixed(u32),
    Vbr(u32),
    Char6,
}

#[derive(Clone, Copy)]
enum Tail {
    None,
    Array(Field),
    Blob,
}

struct Abbreviation {
    code: Field,
    fields: Vec<Field>,
    tail: Tail,
}

/// The abbreviations that a block inherits, indexed by block ID.
#[derive(Default)]
pub struct BlockInfo(Vec<Vec<Abbreviation>>);

impl BlockInfo {
    pub fn read(bytes: &[u8], span: Span) -> Result<BlockInfo> {
        const SET_BLOCK_ID: u64 = 1;
        const MAX_BLOCK_ID: u64 = 255;
        let empty_block_info = BlockInfo::default();
        let mut info = BlockInfo::default();
        let mut block = Block::open(bytes, span, &empty_block_info);
        let mut current_block_id = None;
        loop {
            let entry = block.next_entry()?;
            if !block.local_abbreviations.is_empty() {
                let index: usize = current_block_id.ok_or(MALFORMED_ABBREVIATION)?;
                info.0.resize_with(info.0.len().max(index + 1), Vec::new);
                info.0[index].append(&mut block.local_abbreviations);
            }
            match (entry, &block.operands[..]) {
                (None, _) => return Ok(info),
                (Some(Entry::Record(SET_BLOCK_ID)), &[id @ 0..=MAX_BLOCK_ID]) => {
                    current_block_id = Some(id as usize)
                }
                _ => {
                    return Err(ModuleError::unsupported(
                        "its abbreviation table has unknown entries",
                    ));
                }
            }
        }
    }
}

/// A position in the file. Reads are not bounds-checked; the caller compares `bit_offset` with the
/// end of the block afterwards.
#[derive(Clone, Copy)]
struct Cursor<'a> {
    bytes: &'a [u8],
    bit_offset: usize,
}

impl Cursor<'_> {
    #[inline(always)]
    fn read_fixed(&mut self, width: u32) -> u64 {
        let value = mask_low_bits(peek_bits(self.bytes, self.bit_offset), width);
        self.bit_offset += width as usize;
        value
    }

    #[inline(always)]
    fn read_vbr(&mut self, width: u32) -> Result<u64> {
        let (mut value, mut shift) = (0, 0);
        while shift < u64::BITS {
            let chunk = self.read_fixed(width);
            value |= mask_low_bits(chunk, width - 1) << shift;
            if chunk >> (width - 1) == 0 {
                return Ok(value);
            }
            shift += width - 1;
        }
        Err(ModuleError::Corrupt("a number is wider than 64 bits"))
    }

    #[inline(always)]
    fn read_field(&mut self, field: Field) -> Result<u64> {
        const CHAR6: &[u8; 64] =
            b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";
        Ok(match field {
            Field::Literal(value) => value,
            Field::Fixed(width) => self.read_fixed(width),
            Field::Vbr(width) => self.read_vbr(width)?,
            Field::Char6 => CHAR6[self.read_fixed(6) as usize].into(),
        })
    }

    /// Reads an element count, and checks that that many elements of at least one bit fit before
    /// `end`.
    #[inline(always)]
    fn read_count(&mut self, end: usize) -> Result<usize> {
        let count = self.read_vbr(6)?;
        if count > end.saturating_sub(self.bit_offset) as u64 {
            Err(OVERRUN)
        } else {
            Ok(count as usize)
        }
    }

    fn align(&mut self) {
        self.bit_offset = self.bit_offset.next_multiple_of(32);
    }
}

pub struct Block<'a> {
    pub span: Span,
    cursor: Cursor<'a>,
    inherited_abbreviations: &'a [Abbreviation],
    local_abbreviations: Vec<Abbreviation>,
    entry_start: usize,
    /// The operands of the current record.
    pub operands: Vec<u64>,
    /// The blob of the current record: the bit offset of its padding, and its byte range.
    blob: Option<(usize, Range<usize>)>,
}

impl<'a> Block<'a> {
    pub fn open(bytes: &'a [u8], span: Span, info: &'a BlockInfo) -> Block<'a> {
        Block {
            span,
            cursor: Cursor { bytes, bit_offset: span.start },
            inherited_abbreviations: info.0.get(span.id as usize).map_or(&[], Vec::as_slice),
            local_abbreviations: Vec::new(),
            entry_start: span.start,
            operands: Vec::with_capacity(32),
            blob: None,
        }
    }

    /// Reads the spans of the top-level blocks, which follow the four-byte magic number.
    pub fn read_top_level_spans(bytes: &[u8]) -> Result<Vec<Span>> {
        let mut cursor = Cursor { bytes, bit_offset: 32 };
        let mut spans = Vec::new();
        // Some archivers and linkers pad the file.
        while bytes.iter().skip(cursor.bit_offset / 8).any(|byte| !matches!(byte, 0 | b'\n')) {
            if cursor.read_fixed(TOP_LEVEL_WIDTH) != ENTER_BLOCK {
                return Err(ModuleError::Corrupt("there are unexpected bytes between its blocks"));
            }
            let span = skip_block(&mut cursor, bytes.len() * 8);
            spans.push(span.map_err(|_| ModuleError::Corrupt("the file is truncated"))?);
        }
        Ok(spans)
    }

    /// The bit range of the current entry.
    pub fn get_entry_range(&self) -> Range<usize> {
        self.entry_start..self.cursor.bit_offset
    }

    /// The byte range of the current record's blob.
    pub fn get_blob_range(&self) -> Option<Range<usize>> {
        self.blob.as_ref().map(|(_, range)| range.clone())
    }

    /// The bit range of the padding before the current record's blob.
    pub(super) fn get_blob_padding(&self) -> Option<Range<usize>> {
        self.blob.as_ref().map(|(padding, range)| *padding..range.start * 8)
    }

    /// Decodes the current record as one character per operand.
    pub fn decode_text(&self) -> String {
        self.operands.iter().map(|&operand| char::from(operand as u8)).collect()
    }

    /// Reads the next entry. Returns `None` at the end of the block.
    #[inline(always)]
    pub fn next_entry(&mut self) -> Result<Option<Entry>> {
        self.blob = None;
        loop {
            // A local copy stays in registers while operands are stored.
            let mut cursor = self.cursor;
            self.entry_start = cursor.bit_offset;
            let code = match cursor.read_fixed(self.span.width) {
                END_BLOCK => {
                    self.cursor.bit_offset = cursor.bit_offset.next_multiple_of(32);
                    if self.cursor.bit_offset != self.span.end {
                        return Err(ModuleError::Corrupt("a block has the wrong length"));
                    }
                    return Ok(None);
                }
                ENTER_BLOCK => {
                    self.cursor = cursor;
                    return Ok(Some(Entry::Block(skip_block(&mut self.cursor, self.span.end)?)));
                }
                DEFINE_ABBREVIATION => {
                    self.cursor = cursor;
                    self.local_abbreviations.push(read_abbreviation_definition(&mut self.cursor)?);
                    if self.cursor.bit_offset > self.span.end {
                        return Err(OVERRUN);
                    }
                    continue;
                }
                UNABBREVIATED_RECORD => {
                    let code = cursor.read_vbr(6)?;
                    self.operands.clear();
                    for _ in 0..cursor.read_count(self.span.end)? {
                        self.operands.push(cursor.read_vbr(6)?);
                    }
                    code
                }
                abbreviation_id => self.read_abbreviated_record(
                    &mut cursor,
                    (abbreviation_id - FIRST_ABBREVIATION) as usize,
                )?,
            };
            self.cursor.bit_offset = cursor.bit_offset;
            return if cursor.bit_offset > self.span.end {
                Err(OVERRUN)
            } else {
                Ok(Some(Entry::Record(code)))
            };
        }
    }

    /// Reads the next record and returns its code. A nested block is an error.
    pub fn next_record(&mut self) -> Result<Option<u64>> {
        match self.next_entry()? {
            Some(Entry::Block(_)) => {
                Err(ModuleError::unsupported("it has a block at an unexpected position"))
            }
            Some(Entry::Record(code)) => Ok(Some(code)),
            None => Ok(None),
        }
    }

    #[inline(always)]
    fn read_abbreviated_record(&mut self, cursor: &mut Cursor, index: usize) -> Result<u64> {
        let abbreviation = self
            .inherited_abbreviations
            .get(index)
            .or_else(|| self.local_abbreviations.get(index - self.inherited_abbreviations.len()));
        let Some(abbreviation) = abbreviation else {
            return Err(ModuleError::Corrupt("a record uses an abbreviation that is not defined"));
        };
        let code = cursor.read_field(abbreviation.code)?;
        self.operands.clear();
        for &field in &abbreviation.fields {
            self.operands.push(cursor.read_field(field)?);
        }
        match abbreviation.tail {
            Tail::None => {}
            Tail::Array(element) => {
                for _ in 0..cursor.read_count(self.span.end)? {
                    self.operands.push(cursor.read_field(element)?);
                }
            }
            Tail::Blob => {
                let length = cursor.read_count(self.span.end)?;
                let padding = cursor.bit_offset;
                cursor.align();
                self.blob = Some((padding, cursor.bit_offset / 8..cursor.bit_offset / 8 + length));
                cursor.bit_offset += length * 8;
                cursor.align();
            }
        }
        Ok(code)
    }
}

fn skip_block(cursor: &mut Cursor, limit: usize) -> Result<Span> {
    let id = cursor.read_vbr(8)?;
    let width = cursor.read_vbr(4)?;
    cursor.align();
    let word_count = cursor.read_fixed(32);
    if !(2..=32).contains(&width) || cursor.bit_offset as u64 + word_count * 32 > limit as u64 {
        return Err(ModuleError::Corrupt("a block extends past the end of its parent block"));
    }
    let start = cursor.bit_offset;
    cursor.bit_offset += word_count as usize * 32;
    Ok(Span { id, width: width as u32, start, end: cursor.bit_offset })
}

fn read_abbreviation_definition(cursor: &mut Cursor) -> Result<Abbreviation> {
    const FIXED: u64 = 1;
    const VBR: u64 = 2;
    const ARRAY: u64 = 3;
    const CHAR6: u64 = 4;
    const BLOB: u64 = 5;
    let count = cursor.read_vbr(5)?;
    if count > MAX_FIELDS {
        return Err(MALFORMED_ABBREVIATION);
    }
    let mut fields = Vec::new();
    let mut tail = Tail::None;
    let mut in_array = false;
    for remaining_count in (0..count).rev() {
        let field = if cursor.read_fixed(1) == 1 {
            Field::Literal(cursor.read_vbr(8)?)
        } else {
            match (cursor.read_fixed(3), remaining_count) {
                (kind @ (FIXED | VBR), _) => match (kind, cursor.read_vbr(5)?) {
                    (_, 0) => Field::Literal(0),
                    (FIXED, width @ 1..=32) => Field::Fixed(width as u32),
                    (VBR, width @ 2..=32) => Field::Vbr(width as u32),
                    _ => return Err(MALFORMED_ABBREVIATION),
                },
                (CHAR6, _) => Field::Char6,
                (ARRAY, 1) => {
                    in_array = true;
                    continue;
                }
                (BLOB, 0) if !in_array => {
                    tail = Tail::Blob;
                    continue;
                }
                _ => return Err(MALFORMED_ABBREVIATION),
            }
        };
        match field {
            Field::Literal(_) if in_array => return Err(MALFORMED_ABBREVIATION),
            _ if in_array => tail = Tail::Array(field),
            _ => fields.push(field),
        }
    }
    if fields.is_empty() {
        return Err(MALFORMED_ABBREVIATION);
    }
    Ok(Abbreviation { code: fields.remove(0), fields, tail })
}
