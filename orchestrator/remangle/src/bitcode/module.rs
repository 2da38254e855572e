//! Scans a module once for all variants, collecting its symbols and the edits that every plan
//! needs.

use std::borrow::Cow;

use gantry_base::parallel;

use super::body::{Body, BodyLocation};
use super::codes::{block, field, metadata::NAME, module::*};
use super::debug_scopes::DebugScopes;
use super::types::Types;
use super::{File, constants, metadata};
use crate::bitstream::{Block, BlockInfo, Entry, Span, Splice};
use crate::error::{ModuleError, Result};
use crate::plan::{Symbol, SymbolKind};

/// The module-level tables needed to scan a function body.
#[derive(Default)]
pub struct ModuleTables<'a> {
    pub bytes: &'a [u8],
    pub block_info: BlockInfo,
    pub types: Types,
    pub scopes: DebugScopes,
    /// The numbers of module-level values and metadata nodes.
    pub value_count: u64,
    pub metadata_count: u64,
}

/// An entry of the module block that depends on the plan, with its index.
pub enum Placeholder {
    Comdat(usize),
    Global(usize),
    Body(usize),
}

/// The record of a global value.
pub struct Global {
    pub code: u64,
    pub operands: Vec<u64>,
    pub body: Option<usize>,
}

pub struct Comdat<'a> {
    pub name: &'a [u8],
    pub operands: [u64; 3],
}

pub struct Module<'a> {
    pub tables: ModuleTables<'a>,
    pub strings: &'a [u8],
    pub identification: Option<Splice>,
    pub splice: Splice<Placeholder>,
    /// `symbols` and `globals` are both indexed by value ID.
    pub symbols: Vec<Symbol<'a>>,
    pub globals: Vec<Global>,
    pub comdats: Vec<Comdat<'a>>,
    pub bodies: Vec<Body>,
    pub has_opencl_metadata: bool,
}

/// Temporary state of the module scan, which `scan_bodies` consumes.
#[derive(Default)]
struct ScanState {
    /// The type ID of each function that has a body.
    function_types: Vec<u64>,
    bodies: Vec<Span>,
    block_address_targets: Vec<u64>,
    total_name_length: usize,
}

impl<'a> Module<'a> {
    pub fn scan(file: &File<'a>) -> Result<Module<'a>> {
        if file.has_unknown_blocks {
            return Err(ModuleError::unsupported("it has an unknown block outside its module"));
        }
        let mut module = Module {
            tables: ModuleTables { bytes: file.bytes, ..ModuleTables::default() },
            strings: file.read_string_table()?,
            identification: file
                .identification
                .map(|span| copy_block_verbatim(file.bytes, span))
                .transpose()?,
            splice: Splice::new(file.module),
            symbols: Vec::new(),
            globals: Vec::new(),
            comdats: Vec::new(),
            bodies: Vec::new(),
            has_opencl_metadata: false,
        };
        let mut state = ScanState::default();
        let empty_block_info = BlockInfo::default();
        let mut block = Block::open(file.bytes, file.module, &empty_block_info);
        while let Some(entry) = block.next_entry()? {
            match entry {
                Entry::Record(code) => module.scan_record(&block, code, &mut state)?,
                Entry::Block(span) => module.scan_nested_block(&block, span, &mut state)?,
            }
        }
        module.splice.exit_block(&block);
        module.scan_bodies(state)?;
        Ok(module)
    }

    fn scan_record(&mut self, block: &Block, code: u64, state: &mut ScanState) -> Result<()> {
        // Clones are inserted before the first global value, so everything that they refer to must
        // precede it.
        let is_before_globals = self.globals.is_empty();
        let is_before_constants = self.tables.value_count == self.globals.len() as u64;
        match (code, &block.operands[..]) {
            (VERSION, [2]) | (TRIPLE | DATA_LAYOUT | ASSEMBLY | SOURCE_FILE, _) => {
                self.splice.keep_record(block)
            }
            (SECTION_NAME | COLLECTOR_NAME, _) if is_before_globals => {
                self.splice.keep_record(block)
            }
            (VALUE_NAMES_OFFSET | HASH, _) => self.splice.omit_entry(block),
            (COMDAT, &[offset, length, selection]) if is_before_globals => {
                self.splice.replace_entry(block, Placeholder::Comdat(self.comdats.len()));
                let operands = [offset, length, selection];
                self.comdats.push(Comdat { name: self.read_name(&operands)?, operands });
            }
            (VARIABLE | FUNCTION | ALIAS | IFUNC, _)
                if is_before_constants && state.bodies.is_empty() =>
            {
                self.splice.replace_entry(block, Placeholder::Global(self.globals.len()));
                self.scan_global(code, &block.operands, state)?;
            }
            _ => return Err(ModuleError::unsupported_record("module", code)),
        }
        Ok(())
    }

    fn read_name(&self, operands: &[u64]) -> Result<&'a [u8]> {
        let get_operand = |index: usize| usize::try_from(operands[index]).ok();
        let slice_name = || {
            self.strings
                .get(get_operand(field::NAME_OFFSET)?..)?
                .get(..get_operand(field::NAME_LENGTH)?)
        };
        slice_name().ok_or(ModuleError::Corrupt("a name is outside the string table"))
    }

    fn scan_global(&mut self, code: u64, operands: &[u64], state: &mut ScanState) -> Result<()> {
        const INTERNAL: u64 = 3;
        const PRIVATE: u64 = 9;
        // A longer record has fields from a newer LLVM version.
        let kind = match (code, operands.len()) {
            (VARIABLE, 8..=20) => SymbolKind::Variable,
            (FUNCTION, 21) if operands[field::IS_DECLARATION] != 0 => SymbolKind::Declaration,
            (FUNCTION, 21) | (ALIAS, 13) | (IFUNC, 10) => SymbolKind::Definition,
            _ => return Err(ModuleError::unsupported_record("module", code)),
        };
        let name = self.read_name(operands)?;
        // Distinct names never overlap. The check keeps the cost of processing them proportional to
        // the file size.
        state.total_name_length += name.len();
        if state.total_name_length > self.strings.len() {
            return Err(ModuleError::Corrupt("the names of its symbols overlap"));
        }
        if code == FUNCTION && operands[field::COMDAT] > self.comdats.len() as u64 {
            return Err(ModuleError::Corrupt("a function is in a comdat that does not exist"));
        }
        let body = (code == FUNCTION && kind == SymbolKind::Definition)
            .then_some(state.function_types.len());
        if body.is_some() {
            state.function_types.push(operands[field::TYPE]);
        }
        let is_local = matches!(operands[field::LINKAGE], INTERNAL | PRIVATE);
        self.symbols.push(Symbol {
            name: Cow::Borrowed(name),
            kind,
            is_local,
            has_block_address: false,
        });
        self.globals.push(Global { code, operands: operands.to_vec(), body });
        self.tables.value_count += 1;
        Ok(())
    }

    fn scan_nested_block(
        &mut self,
        parent: &Block,
        span: Span,
        state: &mut ScanState,
    ) -> Result<()> {
        let Module { tables, splice, .. } = self;
        match span.id {
            block::FUNCTION => {
                splice.replace_entry(parent, Placeholder::Body(state.bodies.len()));
                state.bodies.push(span);
                return Ok(());
            }
            // Offsets, use-list orders and summaries would be stale, and all are optional.
            block::VALUE_NAMES | block::USE_LISTS | block::THIN_SUMMARY | block::FULL_SUMMARY => {
                splice.omit_entry(parent);
                return Ok(());
            }
            _ if !state.bodies.is_empty() => {
                return Err(ModuleError::unsupported("it has a table after a function's body"));
            }
            block::INFO => tables.block_info = BlockInfo::read(tables.bytes, span)?,
            _ => {}
        }
        let block = &mut Block::open(tables.bytes, span, &tables.block_info);
        splice.enter_block(parent, span);
        if span.id == block::CONSTANTS {
            tables.value_count +=
                constants::scan_constants(block, splice, &mut state.block_address_targets)?;
            return Ok(());
        }
        while let Some(code) = block.next_record()? {
            match (span.id, code) {
                (block::METADATA, _) => {
                    self.has_opencl_metadata |=
                        code == NAME && block.decode_text() == "opencl.ocl.version";
                    tables.scopes.add_node(tables.metadata_count, code, &block.operands);
                    tables.metadata_count += metadata::scan_record(block, code, splice)?;
                    continue;
                }
                (block::TYPES, _) => tables.types.add_record(code, &block.operands)?,
                // Each of these blocks has one record kind, which contains no value ID.
                (block::INFO | block::BUNDLE_TAGS | block::SYNC_SCOPES, 1)
                | (block::ATTRIBUTES, 2)
                | (block::ATTRIBUTE_GROUPS, 3)
                | (block::METADATA_KINDS, 6) => {}
                (id, _) => {
                    return Err(ModuleError::unsupported_record(&format!("block {id}"), code));
                }
            }
            splice.keep_record(block);
        }
        splice.exit_block(block);
        Ok(())
    }

    fn scan_bodies(
        &mut self,
        ScanState { function_types, bodies, block_address_targets, .. }: ScanState,
    ) -> Result<()> {
        if function_types.len() != bodies.len() {
            return Err(ModuleError::Corrupt("its function count differs from its body count"));
        }
        let create_location = |(span, function_type)| BodyLocation { span, function_type };
        let locations: Vec<BodyLocation> =
            bodies.into_iter().zip(function_types).map(create_location).collect();
        let bodies = parallel::map(&locations, 128, |location| Body::scan(&self.tables, *location));
        self.bodies = bodies.into_iter().collect::<Result<_>>()?;
        for &function in block_address_targets
            .iter()
            .chain(self.bodies.iter().flat_map(|body| &body.block_address_targets))
        {
            let symbol =
                usize::try_from(function).ok().and_then(|index| self.symbols.get_mut(index));
            symbol
                .ok_or(ModuleError::Corrupt("a block address has an invalid function ID"))?
                .has_block_address = true;
        }
        Ok(())
    }
}

fn copy_block_verbatim(bytes: &[u8], span: Span) -> Result<Splice> {
    let empty_block_info = BlockInfo::default();
    let mut block = Block::open(bytes, span, &empty_block_info);
    let mut splice = Splice::new(span);
    while block.next_record()?.is_some() {
        splice.keep_record(&block);
    }
    splice.exit_block(&block);
    Ok(splice)
}
