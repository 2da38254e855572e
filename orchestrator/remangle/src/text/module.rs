//! Splits the output of `llvm-dis` into its top-level items.

use std::borrow::Cow;

use rustc_hash::{FxHashMap, FxHashSet};

use super::metadata::Metadata;
use super::tokens::{Token, tokenize};
use crate::plan::{Symbol, SymbolKind};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Section {
    Function,
    Alias,
    Ifunc,
    Other,
}

/// A top-level entity: one line, or a whole function definition.
pub struct Item<'a> {
    pub text: &'a str,
    pub section: Section,
    /// The index of the symbol that it declares or defines.
    pub symbol: Option<usize>,
}

#[derive(Default)]
pub struct TextModule<'a> {
    pub items: Vec<Item<'a>>,
    pub symbols: Vec<Symbol<'a>>,
    /// The index of each symbol's item.
    pub symbol_items: Vec<usize>,
    /// The selection kind of each comdat.
    pub comdats: FxHashMap<Cow<'a, [u8]>, &'a str>,
    pub metadata: Metadata<'a>,
    pub triple: &'a str,
    pub has_opencl_metadata: bool,
}

impl<'a> TextModule<'a> {
    pub fn parse(mut remaining_text: &'a str) -> TextModule<'a> {
        let mut module = TextModule::default();
        while !remaining_text.is_empty() {
            let terminator = if remaining_text.starts_with("define ") { "\n}\n" } else { "\n" };
            let (text, tail) = remaining_text.split_at(
                remaining_text
                    .find(terminator)
                    .map_or(remaining_text.len(), |index| index + terminator.len()),
            );
            remaining_text = tail;
            // A link-time summary (`^0 = ...`) would be stale.
            if !text.starts_with(['^', ';', '\n']) {
                module.add_item(text);
            }
        }
        module.mark_block_addresses();
        for Item { text, symbol, .. } in &module.items {
            module.metadata.record_uses(text, symbol.filter(|_| text.starts_with("define ")));
        }
        module
    }

    fn add_item(&mut self, text: &'a str) {
        if let Some(triple) = text.strip_prefix("target triple = ") {
            self.triple = triple.trim().trim_matches('"');
        }
        self.has_opencl_metadata |= text.starts_with("!opencl.ocl.version ");
        let mut item = Item { text, section: Section::Other, symbol: None };
        let line = text.lines().next().unwrap_or(text);
        let has_keyword = |keywords: &[&str]| {
            tokenize(line)
                .any(|(_, token)| matches!(token, Token::Keyword(keyword) if keywords.contains(&keyword)))
        };
        let kind = match tokenize(line).next() {
            Some((_, Token::Keyword(keyword @ ("define" | "declare"))))
                if line.starts_with(keyword) =>
            {
                item.section = Section::Function;
                Some(if keyword == "define" {
                    SymbolKind::Definition
                } else {
                    SymbolKind::Declaration
                })
            }
            Some((range, token)) if range.start == 0 => match token {
                Token::Global(_) if has_keyword(&["alias", "ifunc"]) => {
                    item.section =
                        if has_keyword(&["alias"]) { Section::Alias } else { Section::Ifunc };
                    Some(SymbolKind::Definition)
                }
                Token::Global(_) => Some(SymbolKind::Variable),
                Token::Comdat(name) => {
                    self.comdats.insert(name, line.rsplit(' ').next().unwrap_or(line));
                    None
                }
                Token::Node(id) => {
                    self.metadata.define_node(id, &text[range.end..]);
                    None
                }
                Token::Keyword(_) => None,
            },
            _ => None,
        };
        let name = tokenize(line).find_map(|(_, token)| match token {
            Token::Global(name) => Some(name),
            _ => None,
        });
        if let (Some(kind), Some(name)) = (kind, name) {
            item.symbol = Some(self.symbols.len());
            let is_local = has_keyword(&["internal", "private"]);
            self.symbols.push(Symbol { name, kind, is_local, has_block_address: false });
            self.symbol_items.push(self.items.len());
        }
        self.items.push(item);
    }

    fn mark_block_addresses(&mut self) {
        let mut block_address_targets = FxHashSet::default();
        for item in self.items.iter().filter(|item| item.text.contains("blockaddress(")) {
            let mut follows_keyword = false;
            for (_, token) in tokenize(item.text) {
                let is_keyword = token == Token::Keyword("blockaddress");
                if follows_keyword && let Token::Global(name) = token {
                    block_address_targets.insert(name);
                }
                follows_keyword = is_keyword;
            }
        }
        for symbol in &mut self.symbols {
            symbol.has_block_address = block_address_targets.contains(&symbol.name);
        }
    }
}
