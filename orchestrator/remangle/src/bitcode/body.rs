//! Scans a function body for the operands that change when global values are inserted.

use super::codes::instruction::*;
use super::codes::{block, metadata::ATTACHMENT};
use super::debug_scopes::ClonedScopes;
use super::module::ModuleTables;
use super::{constants, metadata};
use crate::bitstream::{Block, Entry, Span, Splice};
use crate::error::{ModuleError, Result};

const TOO_FEW_CALL_OPERANDS: ModuleError = ModuleError::Corrupt("a call has too few operands");

/// The span of a body, and the type ID of its function.
#[derive(Clone, Copy)]
pub struct BodyLocation {
    pub span: Span,
    pub function_type: u64,
}

pub struct Body {
    pub location: BodyLocation,
    pub splice: Splice,
    /// The metadata ID of its `DISubprogram`.
    subprogram: Option<u64>,
    /// The number of metadata nodes that it defines, or `None` if it has no metadata block.
    metadata_count: Option<u64>,
    /// The value IDs of the functions that its `blockaddress` constants refer to.
    pub block_address_targets: Vec<u64>,
}

impl Body {
    pub fn scan(tables: &ModuleTables, location: BodyLocation) -> Result<Body> {
        BodyScanner::scan_body(tables, location, None)
    }

    /// Returns the body for a clone of this function, or `None` if the original bits can be reused.
    pub fn scan_for_clone(&self, tables: &ModuleTables) -> Result<Option<Body>> {
        let Some(shared_subprogram) = self.subprogram.filter(|id| *id < tables.metadata_count)
        else {
            return Ok(None);
        };
        let scopes = tables.scopes.clone_subprogram(
            shared_subprogram,
            tables.metadata_count + self.metadata_count.unwrap_or(0),
        )?;
        let clone_context =
            CloneContext { scopes: &scopes, needs_metadata_block: self.metadata_count.is_none() };
        BodyScanner::scan_body(tables, self.location, Some(clone_context)).map(Some)
    }
}

#[derive(Clone, Copy)]
struct CloneContext<'a> {
    scopes: &'a ClonedScopes,
    /// The original has no metadata block in which to insert `scopes`.
    needs_metadata_block: bool,
}

struct BodyScanner<'a> {
    tables: &'a ModuleTables<'a>,
    clone_context: Option<CloneContext<'a>>,
    body: Body,
    /// The ID of the next value to be defined.
    next_value_id: u64,
    /// The number of declared basic blocks whose terminator has not been read yet.
    remaining_basic_blocks: u64,
}

impl<'a> BodyScanner<'a> {
    fn scan_body(
        tables: &'a ModuleTables<'a>,
        location: BodyLocation,
        clone_context: Option<CloneContext<'a>>,
    ) -> Result<Body> {
        let splice = Splice::new(location.span);
        let body = Body {
            location,
            splice,
            subprogram: None,
            metadata_count: None,
            block_address_targets: Vec::new(),
        };
        let next_value_id = tables.value_count
            + tables.types.get_function_type(location.function_type)?.parameter_count as u64;
        let mut scanner =
            BodyScanner { tables, clone_context, body, next_value_id, remaining_basic_blocks: 0 };
        let mut block = Block::open(tables.bytes, location.span, &tables.block_info);
        while let Some(entry) = block.next_entry()? {
            match entry {
                Entry::Record(code) => scanner.scan_instruction(&mut block, code)?,
                Entry::Block(span) => scanner.scan_nested_block(&block, span)?,
            }
        }
        if scanner.remaining_basic_blocks != 0 {
            return Err(ModuleError::Corrupt("a function has the wrong number of basic blocks"));
        }
        scanner.body.splice.exit_block(&block);
        Ok(scanner.body)
    }

    fn end_basic_block(&mut self) {
        self.remaining_basic_blocks = self.remaining_basic_blocks.wrapping_sub(1);
    }

    #[inline(always)]
    fn scan_instruction(&mut self, block: &mut Block, code: u64) -> Result<()> {
        const METADATA_IN_BUNDLE: u64 = 0x8000_0000;
        const CALL_HAS_MATH_FLAGS: u64 = 1 << 17;
        if block.get_blob_range().is_some() {
            return Err(ModuleError::Corrupt("an instruction contains a blob"));
        }
        let scopes = self.clone_context.map(|clone_context| clone_context.scopes);
        match (code, &mut block.operands[..]) {
            (
                BINARY | CAST | EXTRACT_ELEMENT | INSERT_ELEMENT | SHUFFLE | PHI | LOAD | VA_ARG,
                _,
            )
            | (EXTRACT_VALUE | INSERT_VALUE | COMPARE | SELECT | LOAD_ATOMIC | GEP | UNARY, _)
            | (COMPARE_EXCHANGE | LANDING_PAD | FREEZE | ATOMIC_UPDATE, _) => {
                self.next_value_id += 1
            }
            (STORE | STORE_ATOMIC | FENCE | SAME_LOCATION, _) => {}
            (RETURN | BRANCH | UNREACHABLE | INDIRECT_BRANCH | RESUME, _) => self.end_basic_block(),
            (DECLARE_BLOCKS, &mut [count]) => {
                self.remaining_basic_blocks = count;
                if let Some(CloneContext { scopes, needs_metadata_block: true }) =
                    self.clone_context
                {
                    let insert_records = |splice: &mut Splice| insert_scopes(splice, block, scopes);
                    self.body.splice.insert_block(block, block::METADATA, insert_records);
                }
            }
            (CALL, &mut [_, flags, ..]) => {
                self.scan_call(block, code, 2 + usize::from(flags & CALL_HAS_MATH_FLAGS != 0))?;
            }
            (INVOKE, _) => {
                self.scan_call(block, code, 4)?;
                self.end_basic_block();
            }
            // The type, the condition and the default, then pairs of a constant and a label.
            (SWITCH, operands @ [_, _, _, ..]) if operands.len() % 2 == 1 => {
                self.body.splice.rewrite_record(block, code, |index| index >= 3 && index % 2 == 1);
                self.end_basic_block();
            }
            (ALLOCA, [_, _, _, _] | [_, _, _, _, _]) => {
                self.body.splice.rewrite_record(block, code, |index| index == 2);
                self.next_value_id += 1;
            }
            (BLOCK_ADDRESS_USERS, _) => self.body.splice.rewrite_record(block, code, |_| true),
            (OPERAND_BUNDLE, operands) if !operands.contains(&METADATA_IN_BUNDLE) => {}
            (LOCATION, [_, _, scope, ..]) => {
                if scopes.is_some_and(|scopes| scopes.remap_optional_id(scope)) {
                    self.body.splice.rewrite_record(block, code, |_| false);
                }
            }
            (FIRST_DEBUG_RECORD..=LAST_DEBUG_RECORD, [_, variable, ..]) => {
                if scopes.is_some_and(|scopes| scopes.remap_id(variable)) {
                    self.body.splice.rewrite_record(block, code, |_| false);
                }
            }
            _ => return Err(ModuleError::unsupported_record("function", code)),
        }
        Ok(())
    }

    /// A metadata argument is encoded as the call's value ID minus the node's ID, in 32 bits. Only
    /// the value ID increases, so the operand must be shifted.
    #[inline(always)]
    fn scan_call(&mut self, block: &mut Block, code: u64, type_index: usize) -> Result<()> {
        let Some(&[function_type, callee]) = block.operands.get(type_index..type_index + 2) else {
            return Err(TOO_FEW_CALL_OPERANDS);
        };
        let function = self.tables.types.get_function_type(function_type)?;
        // A forward reference to the callee is followed by its type.
        let first_argument_index = type_index + 2 + usize::from(callee as i32 <= 0);
        if block.operands.len() < first_argument_index + function.parameter_count {
            return Err(TOO_FEW_CALL_OPERANDS);
        }
        if !function.metadata_parameters.is_empty() {
            let call_value_id = self.next_value_id as u32;
            let toggle_relative_id = |id: u64| u64::from(call_value_id.wrapping_sub(id as u32));
            for parameter_index in &function.metadata_parameters {
                let operand = &mut block.operands[first_argument_index + parameter_index];
                let mut node = toggle_relative_id(*operand);
                if self
                    .clone_context
                    .is_some_and(|clone_context| clone_context.scopes.remap_id(&mut node))
                {
                    *operand = toggle_relative_id(node);
                }
            }
            self.body.splice.rewrite_record(block, code, |index| {
                index >= first_argument_index
                    && function
                        .metadata_parameters
                        .binary_search(&(index - first_argument_index))
                        .is_ok()
            });
        }
        self.next_value_id += u64::from(function.returns_value);
        Ok(())
    }

    fn scan_nested_block(&mut self, parent: &Block, span: Span) -> Result<()> {
        // Use-list order has no semantic effect, and the clones invalidate it.
        if span.id == block::USE_LISTS {
            self.body.splice.omit_entry(parent);
            return Ok(());
        }
        let block = &mut Block::open(self.tables.bytes, span, &self.tables.block_info);
        self.body.splice.enter_block(parent, span);
        match span.id {
            block::CONSTANTS => {
                let Body { splice, block_address_targets, .. } = &mut self.body;
                self.next_value_id +=
                    constants::scan_constants(block, splice, block_address_targets)?;
                return Ok(());
            }
            block::METADATA if self.body.metadata_count.is_none() => {
                self.scan_metadata_block(block)?
            }
            block::VALUE_NAMES => self.scan_value_names(block)?,
            block::ATTACHMENTS => self.scan_attachments(block)?,
            id => {
                return Err(ModuleError::unsupported(format!(
                    "a function has an unknown block (id {id})"
                )));
            }
        }
        self.body.splice.exit_block(block);
        Ok(())
    }

    fn scan_metadata_block(&mut self, block: &mut Block) -> Result<()> {
        let splice = &mut self.body.splice;
        let mut node_count = 0;
        while let Some(code) = block.next_record()? {
            if self.clone_context.is_some_and(|clone_context| {
                clone_context.scopes.remap_node(code, &mut block.operands)
            }) {
                splice.rewrite_record(block, code, |_| false);
                node_count += 1;
            } else {
                node_count += metadata::scan_record(block, code, splice)?;
            }
        }
        if let Some(clone_context) = self.clone_context {
            insert_scopes(splice, block, clone_context.scopes);
        }
        self.body.metadata_count = Some(node_count);
        Ok(())
    }

    fn scan_value_names(&mut self, block: &mut Block) -> Result<()> {
        const VALUE: u64 = 1;
        const LABEL: u64 = 2;
        while let Some(code) = block.next_record()? {
            match (code, &block.operands[..]) {
                (VALUE, &[value, ..]) if value < self.next_value_id => {
                    self.body.splice.rewrite_record(block, code, |index| index == 0);
                }
                (VALUE, _) => {
                    return Err(ModuleError::Corrupt(
                        "a symbol table entry has an invalid value ID",
                    ));
                }
                (LABEL, _) => self.body.splice.keep_record(block),
                _ => return Err(ModuleError::unsupported_record("value name", code)),
            }
        }
        Ok(())
    }

    fn scan_attachments(&mut self, block: &mut Block) -> Result<()> {
        const DEBUG_KIND: u64 = 0;
        while let Some(code) = block.next_record()? {
            if code != ATTACHMENT || block.get_blob_range().is_some() {
                return Err(ModuleError::unsupported_record("metadata attachment", code));
            }
            // Pairs of a kind ID and a node ID. The record of an instruction starts with the
            // instruction's ID, so its length is odd.
            let (pairs, []) = block.operands.as_chunks_mut::<2>() else { continue };
            let Some([_, node]) = pairs.iter_mut().find(|[kind, _]| *kind == DEBUG_KIND) else {
                continue;
            };
            self.body.subprogram = Some(*node);
            if self.clone_context.is_some_and(|clone_context| clone_context.scopes.remap_id(node)) {
                self.body.splice.rewrite_record(block, code, |_| false);
            }
        }
        Ok(())
    }
}

fn insert_scopes(splice: &mut Splice, block: &Block, scopes: &ClonedScopes) {
    for (code, operands) in &scopes.records {
        splice.insert_record(block, *code, operands);
    }
}
