//! Finds the metadata nodes that must be duplicated for the clone of a function.
//!
//! As in the bitstream backend, these are the nodes that only this function uses, and its debug
//! scopes even if they are shared.

use rustc_hash::FxHashMap;

use super::tokens::{self, Token};

/// The node kinds that belong to the function that contains their `scope`.
const SCOPED_KINDS: [&str; 5] = [
    "!DILexicalBlock(",
    "!DILexicalBlockFile(",
    "!DILocalVariable(",
    "!DILabel(",
    "!DIImportedEntity(",
];

#[derive(Default)]
pub struct Metadata<'a> {
    /// The definition of each node: the text after its ID.
    nodes: FxHashMap<u32, &'a str>,
    /// The direct children of each scope.
    scope_children: FxHashMap<u32, Vec<u32>>,
    /// The only function that uses each node, or `None` if the node is shared or module-level.
    owners: FxHashMap<u32, Option<usize>>,
    /// One more than the highest node ID.
    pub next_free_id: u32,
}

/// The nodes to duplicate for one clone.
pub struct Duplicates {
    /// Maps an old ID to the new ID, and whether only this function uses the node.
    new_ids: FxHashMap<u32, (u32, bool)>,
    order: Vec<u32>,
}

fn is_kind(definition: &str, kinds: &[&str]) -> bool {
    let node = definition.trim_start_matches(" = ").trim_start_matches("distinct ");
    kinds.iter().any(|kind| node.starts_with(kind))
}

/// Returns the ID of the node that the field `name` refers to.
fn get_node_field(definition: &str, name: &str) -> Option<u32> {
    let mut field_tokens =
        tokens::tokenize(definition).skip_while(|(_, token)| *token != Token::Keyword(name));
    if let (_, Token::Node(id)) = field_tokens.nth(1)? { Some(id) } else { None }
}

impl<'a> Metadata<'a> {
    pub fn define_node(&mut self, id: u32, definition: &'a str) {
        self.nodes.insert(id, definition);
        self.next_free_id = self.next_free_id.max(id.saturating_add(1));
        if is_kind(definition, &SCOPED_KINDS)
            && let Some(scope) = get_node_field(definition, "scope")
        {
            self.scope_children.entry(scope).or_default().push(id);
        }
    }

    fn get_referenced_nodes(&self, id: u32) -> impl Iterator<Item = u32> {
        tokens::find_node_ids(self.nodes.get(&id).copied().unwrap_or_default())
    }

    /// Records the nodes that the item `text` uses. `function` is `None` for a module-level item.
    pub fn record_uses(&mut self, text: &str, function: Option<usize>) {
        if matches!(text.as_bytes(), [b'!', b'0'..=b'9', ..]) {
            return;
        }
        let mut queue: Vec<_> = tokens::find_node_ids(text).map(|id| (id, function)).collect();
        while let Some((id, user)) = queue.pop() {
            let owner = match self.owners.get(&id) {
                None => user,
                Some(owner) if owner.is_none() || *owner == user => continue,
                Some(_) => None,
            };
            self.owners.insert(id, owner);
            queue.extend(self.get_referenced_nodes(id).map(|child| (child, owner)));
        }
    }

    /// Finds the nodes to duplicate for a clone of `function`, whose definition is `text`. New IDs
    /// are allocated from `next_id`.
    pub fn find_duplicates(&self, function: usize, text: &str, next_id: &mut u32) -> Duplicates {
        let mut duplicates = Duplicates { new_ids: FxHashMap::default(), order: Vec::new() };
        let mut add_duplicate = |id: u32, is_exclusive: bool| {
            let is_new = !duplicates.new_ids.contains_key(&id);
            if is_new {
                duplicates.new_ids.insert(id, (*next_id, is_exclusive));
                duplicates.order.push(id);
                *next_id += 1;
            }
            is_new
        };
        let mut queue: Vec<u32> = tokens::find_node_ids(text).collect();
        while let Some(id) = queue.pop() {
            if self.owners.get(&id) == Some(&Some(function)) && add_duplicate(id, true) {
                queue.extend(self.get_referenced_nodes(id));
            }
        }
        let header = text.lines().next().unwrap_or(text);
        let subprogram =
            header.rsplit_once(" !dbg ").and_then(|(_, rest)| tokens::find_node_ids(rest).next());
        queue.extend(
            subprogram.and_then(|id| get_node_field(self.nodes.get(&id)?, "retainedNodes")),
        );
        queue.extend(subprogram);
        while let Some(id) = queue.pop() {
            if add_duplicate(id, false) {
                queue.extend(self.scope_children.get(&id).into_iter().flatten());
            }
        }
        duplicates
    }

    /// Appends the duplicates' definitions to `output`, applying `rename_global` to tokens that are
    /// not node IDs.
    pub fn write_duplicates(
        &self,
        duplicates: &Duplicates,
        output: &mut String,
        rename_global: impl Fn(Token) -> Option<String>,
    ) {
        for id in &duplicates.order {
            let definition = self.nodes.get(id).copied().unwrap_or_default();
            let (new_id, is_exclusive) = duplicates.new_ids[id];
            // A local type stays in the original's scope.
            let remaps_scopes = !is_exclusive
                || is_kind(definition, &SCOPED_KINDS)
                || is_kind(definition, &["!DILocation(", "!{"]);
            output.push_str(&format!("!{new_id}"));
            tokens::replace_tokens(definition, output, |token| match token {
                Token::Node(id) => {
                    let (new_id, is_exclusive) = duplicates.new_ids.get(&id)?;
                    (remaps_scopes || *is_exclusive).then(|| format!("!{new_id}"))
                }
                other => rename_global(other),
            });
        }
    }
}

impl Duplicates {
    pub fn get_new_id(&self, id: u32) -> Option<u32> {
        self.new_ids.get(&id).map(|(new_id, _)| *new_id)
    }
}
