//! Records the edit for each kind of metadata record, at module or function level.

use super::codes::metadata::*;
use crate::bitstream::{Block, Splice};
use crate::error::{ModuleError, Result};

/// Adds the edit for the current record to `splice`. Returns the number of nodes that the record
/// defines.
pub fn scan_record<Placeholder>(
    block: &Block,
    code: u64,
    splice: &mut Splice<Placeholder>,
) -> Result<u64> {
    match (code, &block.operands[..]) {
        (VALUE, [_, _]) => splice.rewrite_record(block, code, |index| index == 1),
        (GLOBAL_ATTACHMENT, [_, ..]) => {
            splice.rewrite_record(block, code, |index| index == 0);
            return Ok(0);
        }
        // The index contains bit offsets, which would be stale. It is optional: small modules have
        // none.
        (INDEX | INDEX_OFFSET, _) => {
            splice.omit_entry(block);
            return Ok(0);
        }
        (NAME | NAMED_NODE, _) => {
            splice.keep_record(block);
            return Ok(0);
        }
        (STRINGS, &[count, _]) => {
            // Each length takes six bits.
            if block.get_blob_range().is_none_or(|blob| count > 2 * blob.len() as u64) {
                return Err(ModuleError::Corrupt("its metadata strings are malformed"));
            }
            splice.keep_record(block);
            return Ok(count);
        }
        // These refer to values only through `VALUE` nodes.
        (TUPLE | DISTINCT_TUPLE | LOCATION | GENERIC_DEBUG..=MACRO_FILE, _)
        | (GLOBAL_EXPRESSION | LABEL | STRING_TYPE | COMMON_BLOCK..=FIXED_POINT_TYPE, _) => {
            splice.keep_record(block);
        }
        _ => return Err(ModuleError::unsupported_record("metadata", code)),
    }
    Ok(1)
}
