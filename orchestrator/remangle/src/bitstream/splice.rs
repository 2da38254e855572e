//! A list of edits to a stream, recorded once while reading and written once per variant.
//!
//! Unedited bit ranges are copied, which preserves the producer's encoding.

use std::convert::Infallible;
use std::ops::Range;

use super::{Block, Span, Writer};

enum Segment<Placeholder> {
    Bits(Range<usize>),
    EnterBlock { id: u64, width: u32 },
    ExitBlock,
    Align,
    Record { code: u64, operands: Range<usize> },
    Placeholder(Placeholder),
}

struct Operand {
    value: u64,
    /// Whether `value` is a 32-bit value ID, to which `write` adds its `offset`.
    is_shifted: bool,
}

/// A `Placeholder` marks content that the caller supplies on each write.
pub struct Splice<Placeholder = Infallible> {
    segments: Vec<Segment<Placeholder>>,
    operands: Vec<Operand>,
    /// `segments` covers the source up to this bit offset.
    covered_end: usize,
}

impl<Placeholder> Splice<Placeholder> {
    /// Creates a splice that starts by entering the block at `span`.
    pub fn new(span: Span) -> Splice<Placeholder> {
        let mut segments = Vec::with_capacity(4);
        segments.push(Segment::EnterBlock { id: span.id, width: span.width });
        Splice { segments, operands: Vec::new(), covered_end: span.start }
    }

    fn skip_bits(&mut self, bits: Range<usize>) {
        if self.covered_end < bits.start {
            self.segments.push(Segment::Bits(self.covered_end..bits.start));
        }
        self.covered_end = bits.end;
    }

    /// Omits the current entry of `block`.
    pub fn omit_entry(&mut self, block: &Block) {
        self.skip_bits(block.get_entry_range());
    }

    /// Keeps the current record of `block`. Records are kept by default, so this only realigns a
    /// blob.
    #[inline]
    pub fn keep_record(&mut self, block: &Block) {
        if let Some(padding) = block.get_blob_padding() {
            self.skip_bits(padding);
            self.segments.push(Segment::Align);
        }
    }

    /// Re-encodes the current record from `block.operands`. The operands whose index satisfies
    /// `is_shifted` get the offset added on each write.
    pub fn rewrite_record(&mut self, block: &Block, code: u64, is_shifted: impl Fn(usize) -> bool) {
        self.omit_entry(block);
        self.push_record(code, &block.operands, is_shifted);
    }

    /// Inserts a record before the current entry.
    pub fn insert_record(&mut self, block: &Block, code: u64, operands: &[u64]) {
        self.flush_before_entry(block);
        self.push_record(code, operands, |_| false);
    }

    /// Inserts a block before the current entry. `insert_records` inserts its contents.
    pub fn insert_block(&mut self, block: &Block, id: u64, insert_records: impl FnOnce(&mut Self)) {
        self.flush_before_entry(block);
        self.segments.push(Segment::EnterBlock { id, width: 3 });
        insert_records(self);
        self.segments.push(Segment::ExitBlock);
    }

    fn flush_before_entry(&mut self, block: &Block) {
        self.skip_bits(block.get_entry_range().start..block.get_entry_range().start);
    }

    fn push_record(&mut self, code: u64, operands: &[u64], is_shifted: impl Fn(usize) -> bool) {
        let start = self.operands.len();
        let create_operand =
            |(index, &value): (usize, &u64)| Operand { value, is_shifted: is_shifted(index) };
        self.operands.extend(operands.iter().enumerate().map(create_operand));
        self.segments.push(Segment::Record { code, operands: start..self.operands.len() });
    }

    /// Replaces the current entry with `placeholder`.
    pub fn replace_entry(&mut self, block: &Block, placeholder: Placeholder) {
        self.omit_entry(block);
        self.segments.push(Segment::Placeholder(placeholder));
    }

    /// Enters the block at `span`, which is the current entry of `parent`.
    pub fn enter_block(&mut self, parent: &Block, span: Span) {
        self.skip_bits(parent.get_entry_range().start..span.start);
        self.segments.push(Segment::EnterBlock { id: span.id, width: span.width });
    }

    /// Exits `block`, which has been read to its end.
    pub fn exit_block(&mut self, block: &Block) {
        self.omit_entry(block);
        self.segments.push(Segment::ExitBlock);
    }

    pub fn write_with_placeholders(
        &self,
        source: &[u8],
        offset: u32,
        writer: &mut Writer,
        mut write_placeholder: impl FnMut(&Placeholder, &mut Writer),
    ) {
        for segment in &self.segments {
            match segment {
                Segment::Bits(bits) => writer.copy_bits(source, bits.clone()),
                Segment::EnterBlock { id, width } => writer.enter_block(*id, *width),
                Segment::ExitBlock => writer.exit_block(),
                Segment::Align => writer.align(),
                Segment::Record { code, operands } => {
                    let resolve_operand = |&Operand { value, is_shifted }: &Operand| {
                        if is_shifted { (value as u32).wrapping_add(offset).into() } else { value }
                    };
                    writer.write_record(
                        *code,
                        self.operands[operands.clone()].iter().map(resolve_operand),
                    );
                }
                Segment::Placeholder(placeholder) => write_placeholder(placeholder, writer),
            }
        }
    }
}

impl Splice {
    pub fn write(&self, source: &[u8], offset: u32, writer: &mut Writer) {
        self.write_with_placeholders(source, offset, writer, |never, _| match *never {});
    }
}
