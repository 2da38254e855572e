//! Itanium C++ mangled names: parses a name into a graph, maps its types, and mangles it again.
//!
//! Nodes are interned, so a substitution (`S0_`) is a second edge to a node. Substitutions are
//! renumbered when the graph is mangled.

mod parse;
#[cfg(test)]
mod tests;
mod write;

use rustc_hash::FxHashMap;

/// The maximum nesting depth of a parsed name. It bounds every recursion in this module.
const MAX_DEPTH: u16 = 256;

type NodeId = u32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Node<'a> {
    /// Text that is never substituted: a builtin type or a `std` abbreviation.
    Fixed(&'a str),
    /// A template parameter (`T_`) or a vendor extended type.
    Leaf(&'a str),
    /// A pointer or reference: its type code and its pointee.
    Pointer(&'a str, NodeId),
    /// A vector, array, pack expansion, complex or atomic type: its prefix and its element type.
    Compound(&'a str, NodeId),
    Qualified {
        address_space: &'a str,
        cv: &'a str,
        base: NodeId,
    },
    Function {
        head: &'a str,
        types: NodeId,
        tail: &'a str,
    },
    MemberPointer {
        class: NodeId,
        member: NodeId,
    },
    /// One component of a nested name. `operand` is the target type of a conversion operator.
    Component {
        scope: Option<NodeId>,
        text: &'a str,
        operand: Option<NodeId>,
    },
    TemplateInstance {
        template: NodeId,
        arguments: NodeId,
    },
    Literal {
        value_type: NodeId,
        value: &'a str,
    },
    Pack(Option<NodeId>),
    List {
        previous: Option<NodeId>,
        last: NodeId,
    },
}

impl Node<'_> {
    fn with_children(mut self, mut map_child: impl FnMut(NodeId) -> NodeId) -> Self {
        let (first, second) = match &mut self {
            Node::Fixed(_) | Node::Leaf(_) => (None, None),
            Node::Pointer(_, child)
            | Node::Compound(_, child)
            | Node::Qualified { base: child, .. }
            | Node::Function { types: child, .. }
            | Node::Literal { value_type: child, .. } => (Some(child), None),
            Node::MemberPointer { class, member } => (Some(class), Some(member)),
            Node::Component { scope, operand, .. } => (scope.as_mut(), operand.as_mut()),
            Node::TemplateInstance { template, arguments } => (Some(template), Some(arguments)),
            Node::Pack(items) => (items.as_mut(), None),
            Node::List { previous, last } => (previous.as_mut(), Some(last)),
        };
        for child in first.into_iter().chain(second) {
            *child = map_child(*child);
        }
        self
    }
}

/// Interned nodes in topological order, children first.
#[derive(Default)]
struct Graph<'a> {
    nodes: Vec<Node<'a>>,
    /// Indexes the nodes after the first `MAX_LINEAR_SEARCH`. For nearly all names it stays empty,
    /// because a linear search is faster.
    index: FxHashMap<Node<'a>, NodeId>,
}

impl<'a> Graph<'a> {
    const MAX_LINEAR_SEARCH: usize = 24;

    fn new() -> Graph<'a> {
        Graph { nodes: Vec::with_capacity(12), ..Graph::default() }
    }

    fn intern_node(&mut self, node: Node<'a>) -> NodeId {
        let next_id = self.nodes.len() as NodeId;
        let found_index =
            self.nodes.iter().take(Graph::MAX_LINEAR_SEARCH).position(|existing| *existing == node);
        let id = match found_index {
            Some(index) => index as NodeId,
            None if self.nodes.len() < Graph::MAX_LINEAR_SEARCH => next_id,
            None => *self.index.entry(node).or_insert(next_id),
        };
        if id == next_id {
            self.nodes.push(node);
        }
        id
    }

    fn get_node(&self, id: NodeId) -> Node<'a> {
        self.nodes[id as usize]
    }

    /// Converts a pointee's address space. On SPIR, OpenCL C mangles the generic address space, and
    /// C++ mangles the private one.
    fn map_spir_pointee(&mut self, id: NodeId) -> NodeId {
        let node = match self.get_node(id) {
            Node::Qualified { address_space: "U3AS4", cv: "", base } => return base,
            Node::Qualified { address_space: "U3AS4", cv, base } => {
                Node::Qualified { address_space: "", cv, base }
            }
            Node::Qualified { address_space: "", cv, base } => {
                Node::Qualified { address_space: "U3AS0", cv, base }
            }
            Node::Qualified { .. } | Node::Function { .. } => return id,
            Node::Compound(array, element) if array.starts_with('A') => {
                Node::Compound(array, self.map_spir_pointee(element))
            }
            _ => Node::Qualified { address_space: "U3AS0", cv: "", base: id },
        };
        self.intern_node(node)
    }
}

/// The substitution numbering of the compiler that mangled a name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    Cxx,
    /// Every pointee has an address space. Address space 0 is not mangled, but takes a *hidden
    /// substitution* index.
    OpenCl,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CharMapping {
    Char,
    SignedChar,
    UnsignedChar,
}

/// The mapping of `long`, which also applies to `unsigned long`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LongMapping {
    Long,
    LongLong,
    Int,
}

/// The replacement for each type that differs between OpenCL C and a C++ host.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TypeMapping {
    pub char: CharMapping,
    pub long: LongMapping,
    pub half_as_float16: bool,
    pub spir_pointers: bool,
}

impl TypeMapping {
    fn map_builtin(self, code: &str) -> &str {
        match (code, self.char, self.long) {
            ("c", CharMapping::SignedChar, _) => "a",
            ("c", CharMapping::UnsignedChar, _) => "h",
            ("l", _, LongMapping::LongLong) => "x",
            ("m", _, LongMapping::LongLong) => "y",
            ("l", _, LongMapping::Int) => "i",
            ("m", _, LongMapping::Int) => "j",
            ("Dh", ..) if self.half_as_float16 => "DF16_",
            _ => code,
        }
    }
}

/// A parsed mangled name.
pub struct Signature<'a> {
    graph: Graph<'a>,
    name: NodeId,
    /// A member function's `const` and `&`.
    qualifiers: &'a str,
    /// The parameter types, preceded by the return type for a template. `None` for a variable.
    types: Option<NodeId>,
}

impl<'a> Signature<'a> {
    /// Returns `None` if `name` is invalid in `dialect`, or is outside the supported grammar.
    pub fn parse(name: &'a str, dialect: Dialect) -> Option<Signature<'a>> {
        parse::parse_signature(name, dialect)
    }

    pub fn is_function(&self) -> bool {
        self.types.is_some()
    }

    pub fn has_char(&self) -> bool {
        self.graph.nodes.iter().any(|node| matches!(node, Node::Fixed("c")))
    }

    pub fn has_long(&self) -> bool {
        self.graph.nodes.iter().any(|node| matches!(node, Node::Fixed("l" | "m")))
    }

    /// Returns the C++ mangled name of this function after `mapping` is applied to its types.
    pub fn mangle(&self, mapping: TypeMapping) -> String {
        let mut graph = Graph::new();
        let mut new_ids: Vec<NodeId> = Vec::with_capacity(self.graph.nodes.len());
        for node in &self.graph.nodes {
            let node = match node.with_children(|child| new_ids[child as usize]) {
                Node::Fixed(code) => Node::Fixed(mapping.map_builtin(code)),
                Node::Pointer(code, pointee) if mapping.spir_pointers => {
                    Node::Pointer(code, graph.map_spir_pointee(pointee))
                }
                other => other,
            };
            new_ids.push(graph.intern_node(node));
        }
        let types = self.types.map(|types| new_ids[types as usize]);
        write::mangle_signature(&graph, new_ids[self.name as usize], self.qualifiers, types)
    }
}
