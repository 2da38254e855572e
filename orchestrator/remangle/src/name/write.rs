//! Mangles a graph as a C++ compiler would, numbering substitutions from zero.

use super::{Graph, Node, NodeId};

pub fn mangle_signature(
    graph: &Graph,
    name: NodeId,
    qualifiers: &str,
    types: Option<NodeId>,
) -> String {
    let mut text = String::with_capacity(64);
    text.push_str("_Z");
    let mut writer = Writer {
        graph,
        text,
        substitution_indices: vec![None; graph.nodes.len()],
        next_substitution_index: 0,
    };
    writer.write_name(name, qualifiers);
    if let Some(types) = types {
        writer.write_node(types);
    }
    writer.text
}

struct Writer<'a> {
    graph: &'a Graph<'a>,
    text: String,
    substitution_indices: Vec<Option<u32>>,
    next_substitution_index: u32,
}

impl Writer<'_> {
    fn write_node(&mut self, id: NodeId) {
        match self.graph.get_node(id) {
            Node::Component { .. } | Node::TemplateInstance { .. } => {
                self.write_substitutable(id, |writer| writer.write_name(id, ""));
            }
            _ => self.write_prefix(id),
        }
    }

    /// Like `write_node`, but writes a name as the prefix of a nested name, without `N` and `E`.
    fn write_prefix(&mut self, id: NodeId) {
        match self.graph.get_node(id) {
            Node::Fixed(_) | Node::Literal { .. } | Node::Pack(_) | Node::List { .. } => {
                self.write_in_full(id);
            }
            _ => self.write_substitutable(id, |writer| writer.write_in_full(id)),
        }
    }

    fn write_substitutable(&mut self, id: NodeId, write_in_full: impl FnOnce(&mut Self)) {
        if let Some(index) = self.substitution_indices[id as usize] {
            self.text.push('S');
            if let Some(number) = index.checked_sub(1) {
                self.write_base36(number);
            }
            self.text.push('_');
        } else {
            write_in_full(self);
            self.substitution_indices[id as usize] = Some(self.next_substitution_index);
            self.next_substitution_index += 1;
        }
    }

    fn write_base36(&mut self, number: u32) {
        if number >= 36 {
            self.write_base36(number / 36);
        }
        self.text.extend(char::from_digit(number % 36, 36).map(|digit| digit.to_ascii_uppercase()));
    }

    fn write_name(&mut self, id: NodeId, qualifiers: &str) {
        if self.graph.is_nested(id) {
            self.text.extend(["N", qualifiers]);
            self.write_in_full(id);
            self.text.push('E');
        } else {
            self.write_in_full(id);
        }
    }

    fn write_delimited(&mut self, head: &str, inner: Option<NodeId>, tail: &str) {
        self.text.push_str(head);
        if let Some(inner) = inner {
            self.write_node(inner);
        }
        self.text.push_str(tail);
    }

    fn write_in_full(&mut self, id: NodeId) {
        match self.graph.get_node(id) {
            Node::Fixed(text) | Node::Leaf(text) => self.text.push_str(text),
            Node::Pointer(head, inner) | Node::Compound(head, inner) => {
                self.write_delimited(head, Some(inner), "");
            }
            Node::Qualified { address_space, cv, base } => {
                self.text.push_str(address_space);
                self.write_delimited(cv, Some(base), "");
            }
            Node::Function { head, types, tail } => self.write_delimited(head, Some(types), tail),
            Node::MemberPointer { class, member } => {
                self.write_delimited("M", Some(class), "");
                if let Node::Function { .. } = self.graph.get_node(member) {
                    // A member function's type is never substituted, but takes a substitution
                    // index.
                    self.write_in_full(member);
                    self.next_substitution_index += 1;
                } else {
                    self.write_node(member);
                }
            }
            Node::Component { scope, text, operand } => {
                if let Some(scope) = scope {
                    self.write_prefix(scope);
                }
                self.write_delimited(text, operand, "");
            }
            Node::TemplateInstance { template, arguments } => {
                self.write_prefix(template);
                self.write_delimited("I", Some(arguments), "E");
            }
            Node::Literal { value_type, value } => {
                self.write_delimited("L", Some(value_type), value);
                self.text.push('E');
            }
            Node::Pack(items) => self.write_delimited("J", items, "E"),
            Node::List { previous, last } => {
                if let Some(previous) = previous {
                    self.write_in_full(previous);
                }
                self.write_node(last);
            }
        }
    }
}

impl Graph<'_> {
    /// Whether the name is mangled between `N` and `E`. A direct member of `std` is not.
    pub(super) fn is_nested(&self, id: NodeId) -> bool {
        match self.get_node(id) {
            Node::Component { scope: Some(scope), .. } => self.get_node(scope) != Node::Fixed("St"),
            Node::TemplateInstance { template, .. } => self.is_nested(template),
            _ => false,
        }
    }
}
