//! The top level of a bitcode file: its producer, its target triple and the spans of its blocks.

use super::codes::{MAGIC, TEXT, block, module};
use crate::bitstream::{Block, BlockInfo, Entry, Span};
use crate::error::{ModuleError, Result};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Identity {
    /// Such as `LLVM22.1.8`. Empty before LLVM 3.8.
    pub producer: String,
    /// The LLVM major version. Apple's compilers do not record it.
    pub major: Option<u32>,
    /// Empty if the module has no target triple.
    pub triple: String,
}

pub struct File<'a> {
    pub identity: Identity,
    pub(super) bytes: &'a [u8],
    pub(super) identification: Option<Span>,
    pub(super) module: Span,
    pub(super) strings: Option<Span>,
    pub(super) has_multiple_modules: bool,
    pub(super) has_unknown_blocks: bool,
}

impl<'a> File<'a> {
    pub fn open(bytes: &'a [u8]) -> Result<File<'a>> {
        let bytes = strip_wrapper_header(bytes)?;
        if !bytes.starts_with(&MAGIC) {
            return Err(ModuleError::NotBitcode);
        }
        let spans = Block::read_top_level_spans(bytes)?;
        let find_blocks = |id| spans.iter().copied().filter(move |span| span.id == id);
        let module = find_blocks(block::MODULE)
            .next()
            .ok_or(ModuleError::Corrupt("it contains no module"))?;
        let identification = find_blocks(block::IDENTIFICATION).next();
        let producer = match identification {
            Some(span) => read_first_text_record(bytes, span, TEXT)?,
            None => String::new(),
        };
        let major = producer
            .strip_prefix("LLVM")
            .and_then(|version| version.split('.').next()?.parse().ok());
        let triple = read_first_text_record(bytes, module, module::TRIPLE)?;
        let known_block_ids =
            [block::IDENTIFICATION, block::MODULE, block::STRINGS, block::LINKER_SYMBOLS];
        Ok(File {
            identity: Identity { producer, major, triple },
            bytes,
            identification,
            module,
            strings: find_blocks(block::STRINGS).next(),
            has_multiple_modules: find_blocks(block::MODULE).count() > 1,
            has_unknown_blocks: spans.iter().any(|span| !known_block_ids.contains(&span.id)),
        })
    }

    /// Reads the string table, which contains the symbol names.
    pub(super) fn read_string_table(&self) -> Result<&'a [u8]> {
        const MISSING_TABLE: ModuleError = ModuleError::Corrupt("its string table is missing");
        let empty_block_info = BlockInfo::default();
        let mut table =
            Block::open(self.bytes, self.strings.ok_or(MISSING_TABLE)?, &empty_block_info);
        table.next_record()?.filter(|code| *code == TEXT).ok_or(MISSING_TABLE)?;
        table.get_blob_range().map(|range| &self.bytes[range]).ok_or(MISSING_TABLE)
    }
}

/// Strips the wrapper header that Darwin targets put before the bitcode.
fn strip_wrapper_header(bytes: &[u8]) -> Result<&[u8]> {
    if !bytes.starts_with(&[0xDE, 0xC0, 0x17, 0x0B]) {
        return Ok(bytes);
    }
    let read_header_word =
        |index: usize| Some(u32::from_le_bytes(*bytes.get(index * 4..)?.first_chunk()?) as usize);
    let get_payload = || bytes.get(read_header_word(2)?..)?.get(..read_header_word(3)?);
    get_payload().ok_or(ModuleError::Corrupt("the file is truncated"))
}

/// Reads the first record with `code` as text. Returns an empty string if there is none.
fn read_first_text_record(bytes: &[u8], span: Span, code: u64) -> Result<String> {
    let empty_block_info = BlockInfo::default();
    let mut block = Block::open(bytes, span, &empty_block_info);
    while let Some(entry) = block.next_entry()? {
        if matches!(entry, Entry::Record(record_code) if record_code == code) {
            return Ok(block.decode_text());
        }
    }
    Ok(String::new())
}
