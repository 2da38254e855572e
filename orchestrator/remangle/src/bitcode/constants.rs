//! Scans a constants block for the operands that are value IDs.

use super::codes::constant::*;
use crate::bitstream::{Block, Splice};
use crate::error::{ModuleError, Result};

/// Returns the number of values that `block` defines. Appends the function of each `blockaddress`
/// constant to `block_address_targets`.
pub fn scan_constants<Placeholder>(
    block: &mut Block,
    splice: &mut Splice<Placeholder>,
    block_address_targets: &mut Vec<u64>,
) -> Result<u64> {
    let mut value_count = 0;
    while let Some(code) = block.next_record()? {
        value_count += u64::from(code != SET_TYPE);
        // A `getelementptr` record is a header followed by pairs of a type ID and a value ID.
        let select_values_after = |header_length: usize| {
            move |index: usize| index > header_length && (index - header_length) % 2 == 1
        };
        match (code, &block.operands[..]) {
            (SET_TYPE | NULL | UNDEF | POISON | INTEGER | WIDE_INTEGER | FLOAT, _)
            | (STRING | C_STRING | DATA | INLINE_ASSEMBLY, _) => splice.keep_record(block),
            (AGGREGATE, _) | (SELECT | SHUFFLE, [_, _, _]) => {
                splice.rewrite_record(block, code, |_| true)
            }
            (BINARY, [_, _, _] | [_, _, _, _]) | (COMPARE, [_, _, _, _]) => {
                splice.rewrite_record(block, code, |index| matches!(index, 1 | 2));
            }
            (CAST, [_, _, _]) => splice.rewrite_record(block, code, |index| index == 2),
            (UNARY, [_, _] | [_, _, _]) | (DSO_LOCAL_EQUIVALENT | NO_CFI, [_, _]) => {
                splice.rewrite_record(block, code, |index| index == 1);
            }
            (BLOCK_ADDRESS, &[_, function, _]) => {
                block_address_targets.push(function);
                splice.rewrite_record(block, code, |index| index == 1);
            }
            (EXTRACT_ELEMENT, [_, _, _, _]) => {
                splice.rewrite_record(block, code, select_values_after(0))
            }
            (INSERT_ELEMENT, [_, _, _, _]) => {
                splice.rewrite_record(block, code, |index| index != 2)
            }
            (SHUFFLE_RESIZING, [_, _, _, _]) => {
                splice.rewrite_record(block, code, |index| index != 0)
            }
            (GEP_OLD | GEP_INBOUNDS, operands) if operands.len() % 2 == 1 => {
                splice.rewrite_record(block, code, select_values_after(1));
            }
            (GEP | GEP_INRANGE_INDEX, operands) if operands.len() % 2 == 0 => {
                splice.rewrite_record(block, code, select_values_after(2));
            }
            // The range is a width and, up to 64 bits, two bounds.
            (GEP_INRANGE, operands @ [_, _, ..=64, ..]) if operands.len() % 2 == 1 => {
                splice.rewrite_record(block, code, select_values_after(5));
            }
            _ => return Err(ModuleError::unsupported_record("constant", code)),
        }
    }
    splice.exit_block(block);
    Ok(value_count)
}
