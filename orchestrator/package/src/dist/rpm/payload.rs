//! The files of an `.rpm`: the compressed `cpio` archive, and the per-file header tags.

use std::io::{self, Write};

use camino::Utf8Path;
use gantry_base::Digest;
use indexmap::IndexSet;
use sha2::{Digest as _, Sha256};

use super::header::{Header, Value};
use super::tag;
use crate::dist::gzip::GzipWriter;
use crate::dist::with_path_context;
use crate::tree::{Content, Entry};

pub struct PayloadFile<'a> {
    pub path: &'a Utf8Path,
    pub entry: &'a Entry,
    pub flags: u32,
}

pub struct PayloadInfo {
    /// The archive size before compression.
    pub size: u32,
    /// One for each file; empty for a link or directory.
    pub digests: Vec<String>,
}

impl PayloadFile<'_> {
    fn get_mode(&self) -> u32 {
        self.entry.mode
            | match self.entry.content {
                Content::Directory => 0o040_000,
                Content::Link(_) => 0o120_000,
                _ => 0o100_000,
            }
    }

    fn get_link_target(&self) -> &str {
        if let Content::Link(target) = &self.entry.content { target.as_str() } else { "" }
    }

    fn get_size(&self) -> u64 {
        self.entry.content.size() + self.get_link_target().len() as u64
    }
}

pub fn write_payload(
    writer: impl Write,
    files: &[PayloadFile],
    time: u32,
) -> io::Result<PayloadInfo> {
    let create_size_error = || io::Error::other("an `.rpm` must be smaller than 4 GiB");
    u32::try_from(files.iter().map(PayloadFile::get_size).sum::<u64>())
        .map_err(|_| create_size_error())?;
    let mut writer = GzipWriter::new(writer)?;
    let mut digests = Vec::new();
    for (file, inode) in files.iter().zip(1..) {
        write_cpio_header(
            &mut writer,
            &format!(".{}", file.path),
            [inode, file.get_mode(), time, file.get_size() as u32],
        )?;
        let mut hasher = Sha256::new();
        let copy_chunk = |bytes: &[u8]| {
            hasher.update(bytes);
            writer.write_all(bytes)
        };
        file.entry.content.for_each_chunk(copy_chunk).map_err(with_path_context(file.path))?;
        let digest = Digest(hasher.finalize().into());
        digests.push(if file.entry.is_file() { digest.to_string() } else { String::new() });
        writer.write_all(file.get_link_target().as_bytes())?;
        write_padding(&mut writer)?;
    }
    write_cpio_header(&mut writer, "TRAILER!!!", [0; 4])?;
    let size = u32::try_from(writer.uncompressed_size).map_err(|_| create_size_error())?;
    writer.finish().map(|()| PayloadInfo { size, digests })
}

fn write_cpio_header(
    writer: &mut GzipWriter<impl Write>,
    name: &str,
    [inode, mode, time, size]: [u32; 4],
) -> io::Result<()> {
    let fields = [inode, mode, 0, 0, 1, time, size, 0, 0, 0, 0, name.len() as u32 + 1, 0];
    write!(writer, "070701{}{name}\0", fields.map(|field| format!("{field:08x}")).concat())?;
    write_padding(writer)
}

fn write_padding(writer: &mut GzipWriter<impl Write>) -> io::Result<()> {
    writer.write_all(
        &[0; 3]
            [..(writer.uncompressed_size.next_multiple_of(4) - writer.uncompressed_size) as usize],
    )
}

pub fn add_file_tags(header: &mut Header, files: &[PayloadFile], digests: Vec<String>, time: u32) {
    let collect_int32s = |get_value: &dyn Fn(&PayloadFile) -> u32| {
        Value::Int32Array(files.iter().map(get_value).collect())
    };
    let collect_strings = |get_value: &dyn Fn(&PayloadFile) -> String| {
        Value::StringArray(files.iter().map(get_value).collect())
    };
    let get_directory = |file: &PayloadFile| {
        format!("{}/", file.path.as_str().rsplit_once('/').map_or("", |(dir, _)| dir))
    };
    let dirs: IndexSet<String> = files.iter().map(get_directory).collect();
    let get_color =
        |file: &PayloadFile| file.entry.elf.as_ref().map_or(0, |elf| 1 + u32::from(elf.is_64_bit));
    let columns = [
        (tag::FILE_SIZES, collect_int32s(&|file| file.get_size() as u32)),
        (
            tag::FILE_MODES,
            Value::Int16Array(files.iter().map(|file| file.get_mode() as u16).collect()),
        ),
        (tag::FILE_RDEVS, Value::Int16Array(vec![0; files.len()])),
        (tag::FILE_TIMES, collect_int32s(&|_| time)),
        (tag::FILE_DIGESTS, Value::StringArray(digests)),
        (tag::FILE_LINKS, collect_strings(&|file| file.get_link_target().to_owned())),
        (tag::FILE_FLAGS, collect_int32s(&|file| file.flags)),
        (tag::FILE_USERS, collect_strings(&|_| "root".to_owned())),
        (tag::FILE_GROUPS, collect_strings(&|_| "root".to_owned())),
        (tag::FILE_VERIFY_FLAGS, collect_int32s(&|_| u32::MAX)),
        (tag::FILE_DEVICES, collect_int32s(&|_| 1)),
        (tag::FILE_INODES, Value::Int32Array((1..=files.len() as u32).collect())),
        (tag::FILE_LANGUAGES, collect_strings(&|_| String::new())),
        (tag::FILE_COLORS, collect_int32s(&get_color)),
        (
            tag::DIR_INDEXES,
            collect_int32s(&|file| dirs.get_index_of(&get_directory(file)).unwrap_or(0) as u32),
        ),
        (
            tag::BASE_NAMES,
            collect_strings(&|file| file.path.file_name().unwrap_or_default().to_owned()),
        ),
        (tag::DIR_NAMES, Value::StringArray(dirs.iter().cloned().collect())),
    ];
    columns.into_iter().for_each(|(tag, value)| header.set_value(tag, value));
    header.set_int32(tag::SIZE, files.iter().map(|file| file.get_size() as u32).sum());
}
