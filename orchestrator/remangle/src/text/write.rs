//! Writes one variant of a module, with its items in the same order as the bitstream backend.

use rustc_hash::FxHashMap;

use super::module::{Item, Section, TextModule};
use super::tokens::{Token, quote_identifier, replace_tokens};
use crate::plan::{SymbolAction, SymbolClone};

pub fn write_variant(
    module: &TextModule,
    actions: &[SymbolAction],
    clones: &[SymbolClone],
) -> String {
    let new_names =
        module.symbols.iter().zip(actions).filter_map(|(symbol, action)| match action {
            SymbolAction::Rename(name) | SymbolAction::Merge(name) => {
                Some((&*symbol.name, name.as_str()))
            }
            SymbolAction::Keep => None,
        });
    let mut writer = Writer {
        module,
        new_names: new_names.collect(),
        next_node_id: module.metadata.next_free_id,
        trailer: String::new(),
    };
    let mut output = String::new();
    let mut pending_sections = vec![Section::Function, Section::Alias, Section::Ifunc];
    for item in &module.items {
        if pending_sections.contains(&item.section) {
            pending_sections.retain(|section| *section != item.section);
            for clone in clones {
                let source = &module.items[module.symbol_items[clone.source]];
                if source.section == item.section {
                    writer.write_clone(clone, source, &mut output);
                }
            }
        }
        if !item.symbol.is_some_and(|index| matches!(actions[index], SymbolAction::Merge(_))) {
            replace_tokens(item.text, &mut output, |token| rename_token(&writer.new_names, token));
        }
    }
    output + &writer.trailer
}

type NewNames<'a> = FxHashMap<&'a [u8], &'a str>;

/// A comdat that is named after a function is renamed with it.
fn rename_token(new_names: &NewNames, token: Token) -> Option<String> {
    match token {
        Token::Global(name) => Some(quote_identifier('@', new_names.get(&*name)?)),
        Token::Comdat(name) => Some(quote_identifier('$', new_names.get(&*name)?)),
        Token::Node(_) | Token::Keyword(_) => None,
    }
}

struct Writer<'a> {
    module: &'a TextModule<'a>,
    new_names: NewNames<'a>,
    next_node_id: u32,
    /// The comdats and metadata of the clones, which are appended to the module.
    trailer: String,
}

impl Writer<'_> {
    fn write_clone(&mut self, clone: &SymbolClone, source: &Item, output: &mut String) {
        let TextModule { metadata, comdats, symbols, .. } = self.module;
        let nodes = metadata.find_duplicates(clone.source, source.text, &mut self.next_node_id);
        let mut clone_name = Some(quote_identifier('@', &clone.name));
        let mut selection = None;
        replace_tokens(source.text, output, |token| match token {
            Token::Global(_) if clone_name.is_some() => clone_name.take(),
            Token::Keyword("comdat") => {
                selection = comdats.get(&symbols[clone.source].name);
                None
            }
            Token::Comdat(name) => {
                selection = Some(comdats.get(&*name)?);
                Some(quote_identifier('$', &clone.name))
            }
            Token::Node(id) => Some(format!("!{}", nodes.get_new_id(id)?)),
            other => rename_token(&self.new_names, other),
        });
        if let Some(selection) = selection {
            self.trailer.extend([
                &quote_identifier('$', &clone.name),
                " = comdat ",
                selection,
                "\n",
            ]);
        }
        metadata.write_duplicates(&nodes, &mut self.trailer, |token| {
            rename_token(&self.new_names, token)
        });
    }
}
