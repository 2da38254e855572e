//! Reproducible tar archives, independent of the build machine, the user and the current time.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use camino::{Utf8Path, Utf8PathBuf};
use gantry_config::manifest::packaging::Part;
use gantry_config::settings::keys;
use gantry_diagnostics::diagnostic::{IoContext, Result};
use gantry_diagnostics::origin::Origin;
use tar::{Builder, EntryType, Header};

use super::gzip::GzipWriter;
use super::{PackageWriter, with_path_context};
use crate::tree::{Content, Entry, normalize_mode};
use crate::{BuiltProject, Tree};

const BLOCK_SIZE: u64 = 512;

/// Writes the installed files, and the debug files as a second archive. Both unpack into the same
/// directory, which corresponds to the prefix or to its nearest ancestor that contains every file.
pub fn write_binary(
    dist: &PackageWriter,
    built_project: BuiltProject,
    tree: &Tree,
) -> Result<Vec<String>> {
    let mut tree = tree.clone();
    for (name, entry) in &dist.metadata.license_files {
        tree.insert_if_absent(built_project.get_directory(keys::DOCDIR).join(name), entry.clone());
    }
    let contains_all_files = |dir: &&Utf8Path| tree.0.keys().all(|path| path.starts_with(dir));
    let base = built_project
        .get_directory(keys::PREFIX)
        .ancestors()
        .find(contains_all_files)
        .unwrap_or("/".into());
    let stem = dist.metadata.format_binary_stem();
    let mut names = Vec::new();
    for (suffix, is_debug) in [("", false), ("-debug", true)] {
        let part = tree.filter_by_part(|part| (part == Part::Debug) == is_debug);
        if !part.0.is_empty() {
            let (name, time) = (format!("{stem}{suffix}.tar.gz"), dist.metadata.release.time);
            names.push(
                dist.write_staged_file(name, |writer| write_tree(writer, part, base, &stem, time))?,
            );
        }
    }
    Ok(names)
}

/// Writes `tree` compressed, replacing the directory `base` with `top_dir` in member names.
pub fn write_tree(
    writer: impl Write,
    tree: Tree,
    base: &Utf8Path,
    top_dir: &str,
    time: u32,
) -> io::Result<()> {
    let mut archive = Builder::new(GzipWriter::new(writer)?);
    append_tree(&mut archive, tree, base, top_dir, time)?;
    archive.into_inner()?.finish()
}

/// The members of a source tarball, whose names and link targets need not be UTF-8.
#[derive(Default)]
pub struct SourceArchive {
    tree: Tree,
    /// The members with non-UTF-8 paths: the name, the link target, and the content.
    raw_members: Vec<(PathBuf, PathBuf, Entry)>,
}

impl SourceArchive {
    /// `members` maps each name to a file on disk. `generated` is the name and text of an extra
    /// member.
    pub fn new(
        members: BTreeMap<PathBuf, PathBuf>,
        generated: (&str, String),
    ) -> Result<SourceArchive> {
        let (mut archive, root) = (SourceArchive::default(), Utf8Path::new("/"));
        for (name, path) in members {
            let link_target = path.read_link().ok();
            let has_utf8_target = link_target.iter().all(|target| target.to_str().is_some());
            if let (Some(name), Some(path), true) = (name.to_str(), path.to_str(), has_utf8_target)
            {
                let entry = Entry::from_file_or_link(path.into(), Part::Runtime, &Origin::Default)?;
                archive.tree.add_entry(root.join(name), entry)?;
            } else if let Some(target) = link_target {
                let entry = Entry::new(Content::Link("".into()), Part::Runtime, &Origin::Default);
                archive.raw_members.push((name, target, entry));
            } else {
                let content = std::fs::read(&path).io_context("read", path.display())?;
                let mode = normalize_mode(&path.metadata().io_context("read", path.display())?);
                let entry = Entry { mode, ..Entry::from_bytes(content, Part::Runtime) };
                archive.raw_members.push((name, PathBuf::new(), entry));
            }
        }
        archive
            .tree
            .0
            .insert(root.join(generated.0), Entry::from_bytes(generated.1, Part::Runtime));
        Ok(archive)
    }

    /// Writes the members compressed, in the directory `top_dir`.
    pub fn write(self, writer: impl Write, top_dir: &str, time: u32) -> io::Result<()> {
        let mut archive = Builder::new(GzipWriter::new(writer)?);
        append_tree(&mut archive, self.tree, "/".into(), top_dir, time)?;
        for (name, link_target, entry) in &self.raw_members {
            let name = Path::new(top_dir).join(name);
            let paths = [&name, link_target].map(|path| path.as_os_str().as_encoded_bytes());
            append_member(&mut archive, paths, entry, time)?;
        }
        archive.into_inner()?.finish()
    }
}

fn append_tree(
    archive: &mut Builder<impl Write>,
    tree: Tree,
    base: &Utf8Path,
    top_dir: &str,
    time: u32,
) -> io::Result<()> {
    for (path, entry) in &tree.with_parent_directories(|directory| directory.starts_with(base)).0 {
        let name = Utf8PathBuf::from(top_dir).join(path.strip_prefix(base).unwrap_or(path));
        let (name, link) = match &entry.content {
            Content::Directory => (format!("{}/", name.as_str().trim_end_matches('/')), ""),
            Content::Link(target) => (name.into_string(), target.as_str()),
            _ => (name.into_string(), ""),
        };
        append_member(archive, [name.as_bytes(), link.as_bytes()], entry, time)
            .map_err(with_path_context(path))?;
    }
    Ok(())
}

/// Writes names verbatim: the `tar` crate would drop the leading `./` that Debian uses.
fn append_member(
    archive: &mut Builder<impl Write>,
    [name, link]: [&[u8]; 2],
    entry: &Entry,
    time: u32,
) -> io::Result<()> {
    let kind = match &entry.content {
        Content::Directory => EntryType::Directory,
        Content::Link(_) => EntryType::Symlink,
        _ => EntryType::Regular,
    };
    for (kind, text) in [(EntryType::GNULongLink, link), (EntryType::GNULongName, name)] {
        if text.len() > 100 {
            let header =
                create_header(kind, [b"././@LongLink", b""], 0o644, text.len() as u64 + 1, 0);
            archive.append(&header, [text, b"\0"].concat().as_slice())?;
        }
    }
    let size = entry.content.size();
    let writer = archive.get_mut();
    writer.write_all(create_header(kind, [name, link], entry.mode, size, time).as_bytes())?;
    entry.content.copy_to(writer)?;
    writer
        .write_all(&[0; BLOCK_SIZE as usize][..(size.next_multiple_of(BLOCK_SIZE) - size) as usize])
}

fn create_header(
    kind: EntryType,
    [name, link]: [&[u8]; 2],
    mode: u32,
    size: u64,
    time: u32,
) -> Header {
    let mut header = Header::new_gnu();
    if let Some(gnu) = header.as_gnu_mut() {
        let fields = [
            (&mut gnu.name[..], name),
            (&mut gnu.linkname, link),
            (&mut gnu.uname, b"root"),
            (&mut gnu.gname, b"root"),
        ];
        for (field, text) in fields {
            field.iter_mut().zip(text).for_each(|(slot, byte)| *slot = *byte);
        }
    }
    header.set_entry_type(kind);
    header.set_mode(mode);
    header.set_uid(0);
    header.set_gid(0);
    header.set_size(size);
    header.set_mtime(time.into());
    header.set_cksum();
    header
}
