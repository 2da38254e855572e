//! Writes one variant of a scanned module.

use rustc_hash::FxHashMap;

use super::body::Body;
use super::codes::{MAGIC, TEXT, block, field, module::*};
use super::module::{Global, Module, Placeholder};
use crate::bitstream::Writer;
use crate::error::Result;
use crate::plan::{SymbolAction, SymbolClone};

pub fn write_variant(
    module: &Module,
    actions: &[SymbolAction],
    clones: &[SymbolClone],
) -> Result<Vec<u8>> {
    let bytes = module.tables.bytes;
    let mut cloned_bodies: Vec<(&Body, Option<Body>)> = Vec::with_capacity(clones.len());
    for index in clones.iter().filter_map(|clone| module.globals[clone.source].body) {
        let body = &module.bodies[index];
        cloned_bodies.push((body, body.scan_for_clone(&module.tables)?));
    }
    let offset = clones.len() as u32;
    let mut symbols = SymbolWriter::new(module, actions, offset);
    let mut writer = Writer::new(MAGIC, bytes.len() * 2);
    if let Some(block) = &module.identification {
        block.write(bytes, 0, &mut writer);
    }
    module.splice.write_with_placeholders(bytes, offset, &mut writer, |placeholder, writer| {
        match *placeholder {
            Placeholder::Comdat(index) => symbols.write_comdat(index, writer),
            Placeholder::Global(index) => {
                if index == 0 {
                    symbols.write_clones(clones, writer);
                }
                symbols.write_original(index, writer);
            }
            Placeholder::Body(index) => {
                if index == 0 {
                    for (original, clone_body) in &cloned_bodies {
                        clone_body.as_ref().unwrap_or(original).splice.write(bytes, offset, writer);
                    }
                }
                module.bodies[index].splice.write(bytes, offset, writer);
            }
        }
    });
    writer.write_blob_block(block::STRINGS, TEXT, [module.strings, &symbols.new_strings]);
    Ok(writer.into_bytes())
}

/// Writes the records of global values and comdats.
struct SymbolWriter<'a> {
    module: &'a Module<'a>,
    actions: &'a [SymbolAction],
    /// Maps old names to new names. Filled only if the module has comdats: a comdat named after a
    /// function is renamed with it.
    new_names: FxHashMap<&'a [u8], &'a str>,
    offset: u32,
    new_strings: Vec<u8>,
    operand_buffer: Vec<u64>,
}

impl<'a> SymbolWriter<'a> {
    fn new(module: &'a Module, actions: &'a [SymbolAction], offset: u32) -> SymbolWriter<'a> {
        let mut new_names = FxHashMap::default();
        if !module.comdats.is_empty() {
            for (symbol, action) in module.symbols.iter().zip(actions) {
                if let SymbolAction::Rename(name) = action {
                    new_names.insert(&*symbol.name, name.as_str());
                }
            }
        }
        SymbolWriter {
            module,
            actions,
            new_names,
            offset,
            new_strings: Vec::new(),
            operand_buffer: Vec::new(),
        }
    }

    /// Appends `name` to the string table. Returns its offset and length, the first two operands of
    /// a record.
    fn append_name(&mut self, name: &str) -> [u64; 2] {
        let start = self.module.strings.len() + self.new_strings.len();
        self.new_strings.extend_from_slice(name.as_bytes());
        [start as u64, name.len() as u64]
    }

    fn write_comdat(&mut self, index: usize, writer: &mut Writer) {
        let comdat = &self.module.comdats[index];
        let mut operands = comdat.operands;
        if let Some(name) = self.new_names.get(comdat.name).copied() {
            operands[..2].copy_from_slice(&self.append_name(name));
        }
        writer.write_record(COMDAT, operands.into_iter());
    }

    fn write_original(&mut self, index: usize, writer: &mut Writer) {
        let name = match &self.actions[index] {
            SymbolAction::Rename(name) => Some(self.append_name(name)),
            _ => None,
        };
        self.write_global(&self.module.globals[index], name, None, writer);
    }

    /// Each clone gets a separate comdat; otherwise the linker could discard it with the original.
    fn write_clones(&mut self, clones: &[SymbolClone], writer: &mut Writer) {
        let mut comdat_count = self.module.comdats.len() as u64;
        for clone in clones {
            let (global, name) =
                (&self.module.globals[clone.source], self.append_name(&clone.name));
            let mut clone_comdat = None;
            if global.code == FUNCTION && global.operands[field::COMDAT] != 0 {
                let index = global.operands[field::COMDAT] as usize - 1;
                let [.., selection] = self.module.comdats[index].operands;
                writer.write_record(COMDAT, [name[0], name[1], selection].into_iter());
                comdat_count += 1;
                clone_comdat = Some(comdat_count);
            }
            self.write_global(global, Some(name), clone_comdat, writer);
        }
    }

    fn write_global(
        &mut self,
        global: &Global,
        name: Option<[u64; 2]>,
        comdat: Option<u64>,
        writer: &mut Writer,
    ) {
        let operands = &mut self.operand_buffer;
        operands.clone_from(&global.operands);
        if let Some(name) = name {
            operands[..2].copy_from_slice(&name);
        }
        if let Some(comdat) = comdat {
            operands[field::COMDAT] = comdat;
        }
        // An optional value ID is stored plus one, with zero for null.
        let (value_indices, is_optional): (&[usize], bool) = match global.code {
            FUNCTION => (&[field::PROLOGUE, field::PREFIX, field::PERSONALITY], true),
            VARIABLE => (&[field::INITIALISER], true),
            _ => (&[field::ALIASEE], false),
        };
        for &index in value_indices {
            if !is_optional || operands[index] != 0 {
                operands[index] = operands[index].wrapping_add(self.offset.into());
            }
        }
        writer.write_record(global.code, operands.iter().copied());
    }
}
