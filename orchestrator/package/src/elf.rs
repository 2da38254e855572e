//! Reads the ELF properties of an executable or shared object that packaging needs.

use std::ops::Range;

use object::elf::{self, FileHeader32, FileHeader64};
use object::read::archive::ArchiveFile;
use object::read::elf::{Dyn, ElfFile, FileHeader};
use object::{Endianness, FileKind, Object, ObjectKind, ObjectSection, ObjectSymbol};

#[derive(Clone, Debug, Default)]
pub struct ElfInfo {
    pub is_64_bit: bool,
    pub soname: Option<String>,
    /// The `DT_NEEDED` sonames, each with the symbol versions required from it.
    pub needed: Vec<(String, Vec<String>)>,
    /// The symbol versions that the file defines.
    pub versions: Vec<String>,
    /// In hexadecimal.
    pub build_id: Option<String>,
    pub has_symbols: bool,
    /// Whether the run path may apply to libraries that `needed` does not list: the file calls
    /// `dlopen`, or has a `DT_RPATH`, which its dependencies inherit.
    pub has_indirect_loads: bool,
    pub dynamic: DynamicSection,
}

/// The file offsets of the dynamic table and its run paths.
#[derive(Clone, Debug, Default)]
pub struct DynamicSection {
    /// The byte range of the entries before `DT_NULL`. Each is a tag and a value of equal size.
    pub table: Range<usize>,
    pub entry_size: usize,
    pub is_big_endian: bool,
    pub run_paths: Vec<RunPathEntry>,
}

#[derive(Clone, Debug)]
pub struct RunPathEntry {
    pub index: usize,
    /// The run path's offset in the string table.
    pub value: u64,
    /// The run path's byte range in the file.
    pub text: Range<usize>,
}

impl ElfInfo {
    /// Returns `None` for any other kind of file, and for GPU code.
    pub fn parse(bytes: &[u8]) -> Option<ElfInfo> {
        match FileKind::parse(bytes).ok()? {
            FileKind::Elf32 => parse_elf::<FileHeader32<Endianness>>(bytes).ok()?,
            FileKind::Elf64 => parse_elf::<FileHeader64<Endianness>>(bytes).ok()?,
            _ => None,
        }
    }
}

fn parse_elf<H: FileHeader<Endian = Endianness>>(bytes: &[u8]) -> object::Result<Option<ElfInfo>> {
    let file = ElfFile::<H>::parse(bytes)?;
    let (endian, sections) = (file.endian(), file.elf_section_table());
    let is_device = matches!(file.elf_header().e_machine(endian), elf::EM_AMDGPU | elf::EM_CUDA);
    if is_device || !matches!(file.kind(), ObjectKind::Executable | ObjectKind::Dynamic) {
        return Ok(None);
    }
    let decode_name = |name: &[u8]| String::from_utf8_lossy(name).into_owned();
    let get_offset = |pointer: *const u8| pointer.addr().saturating_sub(bytes.as_ptr().addr());
    let to_hex = |id: &[u8]| id.iter().map(|byte| format!("{byte:02x}")).collect();
    let mut info = ElfInfo {
        is_64_bit: file.is_64(),
        build_id: file.build_id()?.filter(|id| id.len() > 1).map(to_hex),
        has_symbols: !file.elf_symbol_table().is_empty() || file.has_debug_symbols(),
        has_indirect_loads: file.dynamic_symbols().any(|symbol| {
            symbol.is_undefined() && matches!(symbol.name(), Ok("dlopen" | "dlmopen"))
        }),
        ..ElfInfo::default()
    };

    let table = file.elf_dynamic_table()?;
    let (start, entry_size) = (get_offset(table.dynamics().as_ptr().cast()), size_of::<H::Dyn>());
    let entry_count =
        table.dynamics().iter().take_while(|entry| entry.d_tag(endian) != elf::DT_NULL).count();
    info.dynamic = DynamicSection {
        table: start..start + entry_count * entry_size,
        entry_size,
        is_big_endian: !file.is_little_endian(),
        run_paths: Vec::new(),
    };
    for (index, entry) in table.iter().enumerate() {
        match entry.tag {
            elf::DT_SONAME => info.soname = Some(decode_name(table.string(entry)?)),
            elf::DT_NEEDED => info.needed.push((decode_name(table.string(entry)?), Vec::new())),
            elf::DT_RPATH | elf::DT_RUNPATH => {
                info.has_indirect_loads |= entry.tag == elf::DT_RPATH;
                let path = table.string(entry)?;
                let text = get_offset(path.as_ptr())..get_offset(path.as_ptr()) + path.len();
                info.dynamic.run_paths.push(RunPathEntry { index, value: entry.val, text });
            }
            _ => {}
        }
    }

    if let Some((mut requirements, link)) = sections.gnu_verneed(endian, bytes)? {
        let strings = sections.strings(endian, bytes, link)?;
        while let Some((requirement, mut names)) = requirements.next()? {
            let library = decode_name(requirement.file(endian, strings)?);
            let mut versions = info.needed.iter_mut().find(|(soname, _)| *soname == library);
            while let Some((name, (_, versions))) = names.next()?.zip(versions.as_mut()) {
                versions.push(decode_name(name.name(endian, strings)?));
            }
        }
    }
    if let Some((mut definitions, link)) = sections.gnu_verdef(endian, bytes)? {
        let strings = sections.strings(endian, bytes, link)?;
        while let Some((definition, mut names)) = definitions.next()? {
            let is_soname = definition.vd_flags.get(endian).contains(elf::VER_FLG_BASE);
            if let Some(name) = names.next()?.filter(|_| !is_soname) {
                info.versions.push(decode_name(name.name(endian, strings)?));
            }
        }
    }
    Ok(Some(info))
}

/// Whether `bytes` are a static library with removable debug information or LTO sections. An
/// archive with a slim LTO object has no machine code for it, and cannot be stripped.
pub fn is_strippable_archive(bytes: &[u8]) -> bool {
    let has_removable_sections = |member: &[u8]| {
        let object = object::File::parse(member).ok()?;
        let is_lto = |name: &str| name.starts_with(".gnu.lto_") || name == ".llvm.lto";
        let has_lto = object.sections().any(|section| section.name().is_ok_and(is_lto));
        let is_slim = has_lto && object.symbol_by_name("__gnu_lto_slim").is_some();
        (!is_slim).then(|| has_lto || object.has_debug_symbols())
    };
    let members = ArchiveFile::parse(bytes).ok().and_then(|archive| {
        let results =
            archive.members().map(|member| has_removable_sections(member.ok()?.data(bytes).ok()?));
        results.collect::<Option<Vec<bool>>>()
    });
    members.is_some_and(|members| members.contains(&true))
}
