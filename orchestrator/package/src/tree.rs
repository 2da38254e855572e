//! The files of an installation or a package, by their final paths.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry as MapEntry;
use std::fs::{File, Metadata};
use std::io::{self, Read, Write};
use std::os::unix::fs::MetadataExt;

use camino::{Utf8Path, Utf8PathBuf};
use gantry_config::manifest::packaging::Part;
use gantry_diagnostics::diagnostic::{Diagnostic, IoContext, Result};
use gantry_diagnostics::origin::Origin;

use super::elf::ElfInfo;
use super::run_path::RunPathRule;

/// Sorted by path, so that each directory precedes its contents.
#[derive(Clone, Debug, Default)]
pub struct Tree(pub(super) BTreeMap<Utf8PathBuf, Entry>);

#[derive(Clone, Debug)]
pub struct Entry {
    pub content: Content,
    pub mode: u32,
    pub part: Part,
    pub origin: Origin,
    pub kind: FileKind,
    /// Set for executables and shared objects by the fixup pass.
    pub elf: Option<ElfInfo>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Content {
    File { path: Utf8PathBuf, size: u64, patches: Vec<Patch> },
    Bytes(Vec<u8>),
    Link(Utf8PathBuf),
    Directory,
}

/// Bytes that overwrite the same number of bytes at `offset`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Patch {
    pub offset: usize,
    pub bytes: Vec<u8>,
}

#[derive(Clone, Debug)]
pub enum FileKind {
    /// Copied unmodified.
    Verbatim,
    /// A build output, which may contain the build directory's path.
    Generated,
    /// Compiled for the host, so it can also be stripped and have its run path edited.
    Code(RunPathRule),
}

impl Entry {
    pub fn new(content: Content, part: Part, origin: &Origin) -> Entry {
        let mode = match content {
            Content::Directory => 0o755,
            Content::Link(_) => 0o777,
            _ => 0o644,
        };
        Entry { content, mode, part, origin: origin.clone(), kind: FileKind::Verbatim, elf: None }
    }

    pub fn from_bytes(bytes: impl Into<Vec<u8>>, part: Part) -> Entry {
        Entry::new(Content::Bytes(bytes.into()), part, &Origin::Default)
    }

    /// Creates an entry for the file at `path`, following symbolic links.
    pub fn from_file(path: &Utf8Path, part: Part, origin: &Origin) -> Result<Entry> {
        Entry::from_metadata(path, &path.metadata().io_context("read", path)?, part, origin)
    }

    /// Creates an entry for the file or symbolic link at `path`.
    pub fn from_file_or_link(path: &Utf8Path, part: Part, origin: &Origin) -> Result<Entry> {
        Entry::from_metadata(path, &path.symlink_metadata().io_context("read", path)?, part, origin)
    }

    fn from_metadata(
        path: &Utf8Path,
        metadata: &Metadata,
        part: Part,
        origin: &Origin,
    ) -> Result<Entry> {
        if metadata.is_symlink() {
            let target = path.read_link_utf8().io_context("read", path)?;
            return Ok(Entry::new(Content::Link(target), part, origin));
        }
        if !metadata.is_file() {
            let error = Diagnostic::error(format!("`{path}` is not a file")).with_origin(origin);
            return Err(error.hint("specify the files in a directory as `DIRECTORY/**`").into());
        }
        let content =
            Content::File { path: path.into(), size: metadata.len(), patches: Vec::new() };
        let mode = normalize_mode(metadata);
        Ok(Entry { mode, ..Entry::new(content, part, origin) })
    }

    pub fn is_file(&self) -> bool {
        matches!(self.content, Content::File { .. } | Content::Bytes(_))
    }
}

/// Uses only the owner's execute bit, because the other bits depend on the umask.
pub fn normalize_mode(metadata: &Metadata) -> u32 {
    if metadata.mode() & 0o100 == 0 { 0o644 } else { 0o755 }
}

impl Content {
    pub fn size(&self) -> u64 {
        match self {
            Content::File { size, .. } => *size,
            Content::Bytes(bytes) => bytes.len() as u64,
            Content::Link(_) | Content::Directory => 0,
        }
    }

    /// Writes exactly [`Content::size`] bytes, the size that an archive header has already
    /// declared.
    pub fn copy_to(&self, writer: &mut impl Write) -> io::Result<()> {
        let copied_size = match self {
            Content::File { path, patches, .. } if patches.is_empty() => {
                io::copy(&mut File::open(path)?, writer)?
            }
            Content::File { path, patches, .. } => {
                let (mut file, mut position) = (File::open(path)?, 0);
                for Patch { offset, bytes } in patches {
                    position += io::copy(&mut (&mut file).take(*offset as u64 - position), writer)?;
                    writer.write_all(bytes)?;
                    position +=
                        io::copy(&mut (&mut file).take(bytes.len() as u64), &mut io::sink())?;
                }
                position + io::copy(&mut file, writer)?
            }
            Content::Bytes(bytes) => return writer.write_all(bytes),
            Content::Link(_) | Content::Directory => 0,
        };
        if copied_size == self.size() {
            Ok(())
        } else {
            Err(io::Error::other("the file changed while it was being copied"))
        }
    }

    pub fn read(&self) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::with_capacity(self.size() as usize);
        self.copy_to(&mut bytes).map(|()| bytes)
    }

    /// Passes the content to `callback` in chunks.
    pub fn for_each_chunk(&self, callback: impl FnMut(&[u8]) -> io::Result<()>) -> io::Result<()> {
        let capacity = self.size().min(1 << 17) as usize;
        let mut writer = io::BufWriter::with_capacity(capacity, CallbackWriter(callback));
        self.copy_to(&mut writer).and_then(|()| writer.flush())
    }

    /// Whether the file at `path`, which must have the same size, has identical content.
    pub fn equals(&self, path: &Utf8Path) -> bool {
        let Ok(mut file) = File::open(path) else { return false };
        let mut actual = Vec::new();
        let compare_chunk = |expected: &[u8]| {
            actual.resize(expected.len(), 0);
            file.read_exact(&mut actual)?;
            if actual == expected { Ok(()) } else { Err(io::ErrorKind::Other.into()) }
        };
        self.for_each_chunk(compare_chunk).is_ok()
    }
}

struct CallbackWriter<F>(F);

impl<F: FnMut(&[u8]) -> io::Result<()>> Write for CallbackWriter<F> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0(bytes).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Tree {
    /// Accepts a duplicate entry, and rejects different content at the same path.
    pub(super) fn add_entry(&mut self, path: Utf8PathBuf, entry: Entry) -> Result<()> {
        match self.0.entry(path) {
            MapEntry::Vacant(slot) => drop(slot.insert(entry)),
            MapEntry::Occupied(slot) if slot.get().content == entry.content => {}
            MapEntry::Occupied(slot) => {
                let message = format!("two different files would be installed as `{}`", slot.key());
                let error = Diagnostic::error(message)
                    .with_origin(&slot.get().origin)
                    .with_origin(&entry.origin);
                return Err(error.hint("change the name or directory of one of them").into());
            }
        }
        Ok(())
    }

    /// Adds a generated entry, unless the project installs its own file at `path`.
    pub(super) fn insert_if_absent(&mut self, path: Utf8PathBuf, entry: Entry) {
        self.0.entry(path).or_insert(entry);
    }

    /// Rejects a path whose ancestor is a file, or a symbolic link, which could point anywhere.
    pub(super) fn check_nesting(&self) -> Result<()> {
        let mut adjacent_pairs = self.0.iter().zip(self.0.iter().skip(1));
        let conflict = adjacent_pairs.find(|((ancestor, entry), (descendant, _))| {
            entry.content != Content::Directory && descendant.starts_with(ancestor)
        });
        let Some(((ancestor, first), (descendant, second))) = conflict else { return Ok(()) };
        let error =
            Diagnostic::error(format!("`{descendant}` needs `{ancestor}` to be a directory"));
        Err(error
            .label(&first.origin, "makes it a file or link")
            .with_origin(&second.origin)
            .into())
    }

    pub(super) fn filter_by_part(&self, is_selected: impl Fn(Part) -> bool) -> Tree {
        let selected_entries = self.0.iter().filter(|(_, entry)| is_selected(entry.part));
        Tree(selected_entries.map(|(path, entry)| (path.clone(), entry.clone())).collect())
    }

    /// Adds each entry's ancestor directories for which `is_listed` returns true.
    pub(super) fn with_parent_directories(mut self, is_listed: impl Fn(&Utf8Path) -> bool) -> Tree {
        let mut directories = BTreeMap::new();
        for (path, entry) in &self.0 {
            for directory in path.ancestors().skip(1).filter(|directory| is_listed(directory)) {
                if directories.contains_key(directory) {
                    break;
                }
                let directory_entry = Entry::new(Content::Directory, entry.part, &entry.origin);
                directories.insert(directory.to_owned(), directory_entry);
            }
        }
        directories.into_iter().for_each(|(path, entry)| self.insert_if_absent(path, entry));
        self
    }

    pub(super) fn list_elf_files(&self) -> impl Iterator<Item = (&Utf8Path, &Entry, &ElfInfo)> {
        self.0.iter().filter_map(|(path, entry)| Some((&**path, entry, entry.elf.as_ref()?)))
    }
}
