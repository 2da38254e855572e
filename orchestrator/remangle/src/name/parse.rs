//! Parses a mangled name, numbering substitutions as clang does.
//!
//! Expressions, lambdas and local classes are unsupported: a name that contains one fails to parse.

use super::{Dialect, Graph, MAX_DEPTH, Node, NodeId, Signature};

pub fn parse_signature(text: &str, dialect: Dialect) -> Option<Signature<'_>> {
    let mut parser = Parser {
        text,
        offset: 0,
        dialect,
        graph: Graph::new(),
        node_info: Vec::with_capacity(12),
        substitutions: Vec::new(),
        depth: 0,
    };
    parser.expect_prefix("_Z")?;
    let (name, qualifiers) = parser.parse_name()?;
    let mut types = None;
    while parser.offset < text.len() {
        let last = parser.parse_type()?;
        types = Some(parser.intern_node(Node::List { previous: types, last })?);
    }
    Some(Signature { graph: parser.graph, name, qualifiers, types })
}

#[derive(Clone, Copy)]
struct Substitution {
    node: NodeId,
    /// The entry represents `node` in an address space that is not mangled.
    is_hidden: bool,
}

struct NodeInfo {
    depth: u16,
    has_substitution: bool,
}

struct Parser<'a> {
    text: &'a str,
    offset: usize,
    dialect: Dialect,
    graph: Graph<'a>,
    node_info: Vec<NodeInfo>,
    substitutions: Vec<Substitution>,
    depth: u16,
}

impl<'a> Parser<'a> {
    fn get_remaining_bytes(&self) -> &'a [u8] {
        &self.text.as_bytes()[self.offset..]
    }

    fn get_slice_from(&self, start: usize) -> &'a str {
        &self.text[start..self.offset]
    }

    fn take_bytes(&mut self, length: usize) -> Option<&'a str> {
        let consumed_text = self.text.get(self.offset..self.offset.checked_add(length)?)?;
        self.offset += length;
        Some(consumed_text)
    }

    fn take_while(&mut self, predicate: impl Fn(&u8) -> bool) -> &'a str {
        let start = self.offset;
        self.offset += self.get_remaining_bytes().iter().take_while(|byte| predicate(byte)).count();
        self.get_slice_from(start)
    }

    fn consume_prefix(&mut self, prefix: &str) -> bool {
        let is_match = self.get_remaining_bytes().starts_with(prefix.as_bytes());
        self.offset += if is_match { prefix.len() } else { 0 };
        is_match
    }

    fn expect_prefix(&mut self, prefix: &str) -> Option<()> {
        self.consume_prefix(prefix).then_some(())
    }

    /// Parses a code of `length` bytes, an optional number and `_`.
    fn parse_numbered_code(&mut self, length: usize) -> Option<&'a str> {
        let start = self.offset;
        self.take_bytes(length)?;
        self.take_while(u8::is_ascii_digit);
        self.expect_prefix("_")?;
        Some(self.get_slice_from(start))
    }

    fn parse_identifier(&mut self) -> Option<&'a str> {
        let length =
            self.take_while(u8::is_ascii_digit).parse().ok().filter(|length| *length > 0)?;
        self.take_bytes(length)
    }

    fn parse_cv_qualifiers(&mut self) -> &'a str {
        self.take_while(|byte| b"rVK".contains(byte))
    }

    fn intern_node(&mut self, node: Node<'a>) -> Option<NodeId> {
        let id = self.graph.intern_node(node);
        if id as usize == self.node_info.len() {
            let mut depth = 0;
            node.with_children(|child| {
                depth = depth.max(self.node_info[child as usize].depth + 1);
                child
            });
            self.node_info.push(NodeInfo { depth, has_substitution: false });
        }
        (self.node_info[id as usize].depth < MAX_DEPTH).then_some(id)
    }

    /// Appends `node`, which was mangled in full, to the substitution table.
    fn add_substitution(&mut self, node: NodeId) -> Option<NodeId> {
        let is_repeated =
            std::mem::replace(&mut self.node_info[node as usize].has_substitution, true);
        // A compiler substitutes a repeated type, unless the two differ in an unmangled address
        // space: on NVPTX both private and generic pointers are in address space 0.
        let may_differ = self.dialect == Dialect::OpenCl
            && matches!(
                self.graph.get_node(node),
                Node::Pointer(..) | Node::Qualified { address_space: "", .. }
            );
        self.substitutions.push(Substitution { node, is_hidden: false });
        (!is_repeated || may_differ).then_some(node)
    }

    fn parse_nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        self.depth += 1;
        let parse_result = if self.depth < MAX_DEPTH { parse(self) } else { None };
        self.depth -= 1;
        parse_result
    }

    fn parse_substitution(&mut self) -> Option<Substitution> {
        self.expect_prefix("S")?;
        let index = match self.take_while(|byte| byte.is_ascii_digit() || byte.is_ascii_uppercase())
        {
            "" => 0,
            digits if digits.len() > 1 && digits.starts_with('0') => return None,
            digits => usize::from_str_radix(digits, 36).ok()?.checked_add(1)?,
        };
        self.expect_prefix("_")?;
        self.substitutions.get(index).copied()
    }

    fn is_at_substitution(&self) -> bool {
        matches!(self.get_remaining_bytes(), [b'S', b'_' | b'0'..=b'9' | b'A'..=b'Z', ..])
    }

    /// Parses a name and its member qualifiers. The last component is not added to the substitution
    /// table.
    fn parse_name(&mut self) -> Option<(NodeId, &'a str)> {
        if !self.consume_prefix("N") {
            let scope = if self.consume_prefix("St") {
                Some(self.intern_node(Node::Fixed("St"))?)
            } else {
                None
            };
            let mut name = self.parse_component(scope)?;
            if self.get_remaining_bytes().starts_with(b"I") {
                self.add_substitution(name)?;
                name = self.parse_instance(name)?;
            }
            return Some((name, ""));
        }
        let start = self.offset;
        self.parse_cv_qualifiers();
        self.take_while(|byte| b"RO".contains(byte));
        let qualifiers = self.get_slice_from(start);
        let mut scope = match self.get_remaining_bytes() {
            [b'S', ..] => Some(self.parse_abbreviation()?),
            [b'T', ..] => Some(self.parse_template_parameter()?),
            _ => None,
        };
        loop {
            let is_instance = self.get_remaining_bytes().starts_with(b"I");
            let component = if is_instance {
                self.parse_instance(scope?)?
            } else {
                self.parse_component(scope)?
            };
            if self.consume_prefix("E") {
                return self.graph.is_nested(component).then_some((component, qualifiers));
            }
            scope = Some(self.add_substitution(component)?);
        }
    }

    /// Parses a substitution, or one of the standard abbreviations for `std` and its classes.
    fn parse_abbreviation(&mut self) -> Option<NodeId> {
        if let [b'S', b't' | b'a' | b'b' | b's' | b'i' | b'o' | b'd', ..] =
            self.get_remaining_bytes()
        {
            let text = self.take_bytes(2)?;
            return self.intern_node(Node::Fixed(text));
        }
        self.parse_substitution()
            .filter(|substitution| !substitution.is_hidden)
            .map(|substitution| substitution.node)
    }

    fn parse_template_parameter(&mut self) -> Option<NodeId> {
        let text = self.parse_numbered_code(1)?;
        let parameter = self.intern_node(Node::Leaf(text))?;
        self.add_substitution(parameter)
    }

    fn parse_component(&mut self, scope: Option<NodeId>) -> Option<NodeId> {
        if scope.is_some_and(|scope| !self.graph.is_name(scope)) {
            return None;
        }
        let start = self.offset;
        match self.get_remaining_bytes() {
            [b'c', b'v', ..] => {
                let text = self.take_bytes(2)?;
                let operand = Some(self.parse_type()?);
                return self.intern_node(Node::Component { scope, text, operand });
            }
            [b'0'..=b'9', ..] => self.parse_identifier()?,
            [b'L', ..] => self.take_bytes(1).and_then(|_| self.parse_identifier())?,
            [b'l', b'i', ..] => self.take_bytes(2).and_then(|_| self.parse_identifier())?,
            [b'U', b't', ..] => self.parse_numbered_code(2)?,
            [b'C' | b'D', b'0'..=b'5', ..] | [b'a'..=b'z', b'a'..=b'z' | b'A'..=b'Z', ..] => {
                self.take_bytes(2)?
            }
            _ => return None,
        };
        while self.consume_prefix("B") {
            self.parse_identifier()?;
        }
        self.intern_node(Node::Component { scope, text: self.get_slice_from(start), operand: None })
    }

    fn parse_instance(&mut self, template: NodeId) -> Option<NodeId> {
        self.expect_prefix("I").filter(|()| self.graph.is_name(template))?;
        let arguments = self.parse_template_arguments()??;
        self.intern_node(Node::TemplateInstance { template, arguments })
    }

    /// Parses template arguments up to and including the closing `E`.
    fn parse_template_arguments(&mut self) -> Option<Option<NodeId>> {
        let mut previous = None;
        while !self.consume_prefix("E") {
            let last = if self.consume_prefix("J") {
                let items = self.parse_nested(Self::parse_template_arguments)?;
                self.intern_node(Node::Pack(items))?
            } else if self.consume_prefix("L") {
                let value_type = self.parse_type()?;
                let value =
                    self.take_while(|byte| byte.is_ascii_digit() || b"abcdefn".contains(byte));
                self.expect_prefix("E")?;
                self.intern_node(Node::Literal { value_type, value })?
            } else {
                self.parse_type()?
            };
            previous = Some(self.intern_node(Node::List { previous, last })?);
        }
        Some(previous)
    }

    fn parse_type(&mut self) -> Option<NodeId> {
        if let Some(code) = self.parse_builtin_type() {
            return self.intern_node(Node::Fixed(code));
        }
        self.parse_nested(|parser| match parser.get_remaining_bytes() {
            [b'S', b't', ..] | [b'N' | b'0'..=b'9', ..] => {
                let (name, _) =
                    parser.parse_name().filter(|(_, qualifiers)| qualifiers.is_empty())?;
                parser.add_substitution(name)
            }
            [first @ (b'S' | b'T'), ..] => {
                let referenced_node = if *first == b'S' {
                    parser.parse_abbreviation()?
                } else {
                    parser.parse_template_parameter()?
                };
                if !parser.get_remaining_bytes().starts_with(b"I") {
                    return Some(referenced_node);
                }
                let instance = parser
                    .parse_instance(referenced_node)
                    .filter(|id| !parser.graph.is_nested(*id))?;
                parser.add_substitution(instance)
            }
            _ => {
                let node = parser.parse_derived_type()?;
                let id = parser.intern_node(node)?;
                parser.add_substitution(id)
            }
        })
    }

    fn parse_builtin_type(&mut self) -> Option<&'a str> {
        let length = match self.get_remaining_bytes() {
            [b'a'..=b'j' | b'l'..=b'o' | b's' | b't' | b'v'..=b'z', ..] => 1,
            [b'D', b'a' | b'c'..=b'f' | b'h' | b'i' | b'n' | b's' | b'u', ..] => 2,
            [b'D', b'F', rest @ ..] => {
                let digit_count = rest.iter().take_while(|byte| byte.is_ascii_digit()).count();
                rest.get(digit_count).filter(|end| digit_count > 0 && b"_bx".contains(end))?;
                digit_count + 3
            }
            _ => return None,
        };
        self.take_bytes(length)
    }

    fn parse_derived_type(&mut self) -> Option<Node<'a>> {
        const ATOMIC: &str = "U7_Atomic";
        let start = self.offset;
        let head = match self.get_remaining_bytes() {
            [b'P' | b'R' | b'O', ..] => {
                return Some(Node::Pointer(self.take_bytes(1)?, self.parse_pointee()?));
            }
            [b'u', ..] => {
                self.take_bytes(1).and_then(|_| self.parse_identifier())?;
                return Some(Node::Leaf(self.get_slice_from(start)));
            }
            [b'D', b'B' | b'U', ..] => return Some(Node::Leaf(self.parse_numbered_code(2)?)),
            [b'M', ..] => return self.parse_member_pointer(),
            [b'F', ..] | [b'D', b'o', ..] => return self.parse_function_type(start),
            [b'C' | b'G', ..] => self.take_bytes(1)?,
            [b'D', b'p', ..] => self.take_bytes(2)?,
            [b'D', b'v', ..] => self.parse_numbered_code(2)?,
            [b'A', ..] => self.parse_numbered_code(1)?,
            rest if rest.starts_with(ATOMIC.as_bytes()) => self.take_bytes(ATOMIC.len())?,
            [b'U' | b'r' | b'V' | b'K', ..] => {
                // Clang uses one substitution for all the qualifiers of a type, and another for
                // `_Atomic`.
                while !self.get_remaining_bytes().starts_with(ATOMIC.as_bytes())
                    && self.consume_prefix("U")
                {
                    self.parse_identifier()?;
                }
                let (address_space, cv) = (self.get_slice_from(start), self.parse_cv_qualifiers());
                if let [b'F', ..] | [b'D', b'o', ..] = self.get_remaining_bytes() {
                    return self.parse_function_type(start);
                }
                let base = self.parse_type()?;
                let is_unqualified = !matches!(self.graph.get_node(base), Node::Qualified { .. });
                return is_unqualified.then_some(Node::Qualified { address_space, cv, base });
            }
            _ => return None,
        };
        Some(Node::Compound(head, self.parse_type()?))
    }

    fn parse_function_type(&mut self, start: usize) -> Option<Node<'a>> {
        self.consume_prefix("Do");
        self.expect_prefix("F")?;
        self.consume_prefix("Y");
        let head = self.get_slice_from(start);
        let mut types = None;
        loop {
            let end = self.offset;
            if self.consume_prefix("E") || self.consume_prefix("RE") || self.consume_prefix("OE") {
                return Some(Node::Function {
                    head,
                    types: types?,
                    tail: self.get_slice_from(end),
                });
            }
            let last = self.parse_type()?;
            types = Some(self.intern_node(Node::List { previous: types, last })?);
        }
    }

    fn parse_member_pointer(&mut self) -> Option<Node<'a>> {
        self.expect_prefix("M")?;
        let class = self.parse_type()?;
        let start = self.offset;
        self.parse_cv_qualifiers();
        if !matches!(self.get_remaining_bytes(), [b'F', ..] | [b'D', b'o', ..]) {
            self.offset = start;
            let member = self.parse_type()?;
            let is_data = !matches!(self.graph.get_node(member), Node::Function { .. });
            return is_data.then_some(Node::MemberPointer { class, member });
        }
        // A member function's type takes a substitution index that cannot be referenced.
        let function = self.parse_nested(|parser| parser.parse_function_type(start))?;
        let member = self.intern_node(function)?;
        self.substitutions.push(Substitution { node: member, is_hidden: true });
        Some(Node::MemberPointer { class, member })
    }

    /// Parses the pointee type, and adds its hidden substitution if it has one.
    fn parse_pointee(&mut self) -> Option<NodeId> {
        if self.get_remaining_bytes().starts_with(b"A") {
            // An array's address space is on its elements.
            let array = Node::Compound(
                self.parse_numbered_code(1)?,
                self.parse_nested(Self::parse_pointee)?,
            );
            let id = self.intern_node(array)?;
            return self.add_substitution(id);
        }
        let start = self.offset;
        if self.is_at_substitution() {
            match self.parse_substitution()? {
                Substitution { node, is_hidden: true } if self.dialect == Dialect::OpenCl => {
                    return Some(node);
                }
                _ => self.offset = start,
            }
        }
        let node = self.parse_type()?;
        let is_unqualified =
            !matches!(self.graph.get_node(node), Node::Qualified { .. } | Node::Function { .. });
        if is_unqualified && self.dialect == Dialect::OpenCl {
            self.substitutions.push(Substitution { node, is_hidden: true });
        }
        Some(node)
    }
}

impl Graph<'_> {
    /// Whether a node can be a scope or a template.
    fn is_name(&self, id: NodeId) -> bool {
        match self.get_node(id) {
            Node::Fixed(text) => text.starts_with('S'),
            Node::Leaf(text) => text.starts_with('T'),
            node => matches!(node, Node::Component { .. } | Node::TemplateInstance { .. }),
        }
    }
}
