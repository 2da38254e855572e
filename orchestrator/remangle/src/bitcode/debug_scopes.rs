//! Duplicates debug scopes for the clone of a function.
//!
//! No two functions may share a `DISubprogram`. Metadata used by a single function is stored in its
//! body and is copied with it. If the function has been inlined or has a static variable, its
//! subprogram, lexical blocks and variables are stored at module level instead. Duplicates of those
//! nodes are then appended to the metadata of the clone's body.

use rustc_hash::FxHashMap;

use super::codes::metadata::*;
use crate::error::{ModuleError, Result};

const RETAINED_NODES: usize = 15;

struct Node {
    code: u64,
    operands: Vec<u64>,
}

/// The module-level nodes that a clone may need, by metadata ID.
#[derive(Default)]
pub struct DebugScopes {
    nodes: FxHashMap<u64, Node>,
    /// The direct children of each scope.
    children: FxHashMap<u64, Vec<u64>>,
}

/// Returns the index of the scope operand of a function-local node. The operand is a metadata ID
/// plus one.
fn get_scope_operand_index(code: u64) -> Option<usize> {
    match code {
        LEXICAL_BLOCK | LEXICAL_BLOCK_FILE | LOCAL_VARIABLE | LABEL => Some(1),
        IMPORTED_ENTITY => Some(2),
        _ => None,
    }
}

impl DebugScopes {
    pub fn add_node(&mut self, id: u64, code: u64, operands: &[u64]) {
        let scope =
            get_scope_operand_index(code).and_then(|index| operands.get(index)?.checked_sub(1));
        if let Some(scope) = scope {
            self.children.entry(scope).or_default().push(id);
        }
        if scope.is_some() || matches!(code, SUBPROGRAM | TUPLE) {
            self.nodes.insert(id, Node { code, operands: operands.to_vec() });
        }
    }

    /// Duplicates `subprogram` and its descendants, with metadata IDs starting at `first_id`.
    pub fn clone_subprogram(&self, subprogram: u64, first_id: u64) -> Result<ClonedScopes> {
        let root = self.nodes.get(&subprogram).filter(|node| node.code == SUBPROGRAM);
        let retained_nodes = root.and_then(|root| root.operands.get(RETAINED_NODES));
        let retained_nodes = retained_nodes
            .ok_or(ModuleError::Corrupt("a function's `!dbg` attachment is not a subprogram"))?;
        // A node has one scope and a subprogram is never a child, so the traversal has no cycle.
        let mut members = vec![subprogram];
        let mut next_index = 0;
        while let Some(scope) = members.get(next_index) {
            members.extend(self.children.get(scope).into_iter().flatten());
            next_index += 1;
        }
        let is_tuple = |id: &u64| self.nodes.get(id).is_some_and(|node| node.code == TUPLE);
        members.extend(retained_nodes.checked_sub(1).filter(is_tuple));

        let new_ids = members.iter().copied().zip(first_id..).collect();
        let mut cloned_scopes = ClonedScopes { new_ids, records: Vec::new() };
        for Node { code, operands } in members.iter().filter_map(|id| self.nodes.get(id)) {
            let mut operands = operands.clone();
            if *code == SUBPROGRAM {
                cloned_scopes.remap_optional_id(&mut operands[RETAINED_NODES]);
            }
            cloned_scopes.remap_node(*code, &mut operands);
            cloned_scopes.records.push((*code, operands));
        }
        Ok(cloned_scopes)
    }
}

/// The duplicated nodes of one clone. Each `remap_*` method returns whether it changed an operand.
pub struct ClonedScopes {
    new_ids: FxHashMap<u64, u64>,
    pub records: Vec<(u64, Vec<u64>)>,
}

impl ClonedScopes {
    pub fn remap_id(&self, id: &mut u64) -> bool {
        let Some(new_id) = self.new_ids.get(id) else { return false };
        *id = *new_id;
        true
    }

    /// Remaps an operand that is an ID plus one, or zero for null.
    pub fn remap_optional_id(&self, operand: &mut u64) -> bool {
        let Some(new_id) = operand.checked_sub(1).and_then(|id| self.new_ids.get(&id)) else {
            return false;
        };
        *operand = new_id + 1;
        true
    }

    pub fn remap_node(&self, code: u64, operands: &mut [u64]) -> bool {
        match (code, operands) {
            (LOCATION, [_, _, _, scope, ..]) => self.remap_id(scope),
            (TUPLE | DISTINCT_TUPLE, items) => {
                items.iter_mut().fold(false, |changed, item| self.remap_optional_id(item) | changed)
            }
            (_, operands) => get_scope_operand_index(code)
                .and_then(|index| operands.get_mut(index))
                .is_some_and(|scope| self.remap_optional_id(scope)),
        }
    }
}
