//! Finds every file that a header can include and every macro that those files can change, ignoring
//! preprocessor conditions.

use camino::{Utf8Path, Utf8PathBuf};
use memchr::memmem;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Compiler;
use crate::inputs::{DirHandle, FileStat, IncludeScan};

/// Tokens that change preprocessor state in a way that `#undef` cannot revert, or that hide a
/// directive.
const IRREVERSIBLE_TOKENS: [&str; 5] = ["__COUNTER__", "??=", "??/", "%:", "\r"];
const IRREVERSIBLE_DIRECTIVES: [&str; 4] = ["pragma", "import", "assert", "unassert"];

struct HeaderFile {
    macros: Vec<String>,
    /// Each name, with the directory in which a quoted search starts.
    includes: Vec<(String, Option<Utf8PathBuf>)>,
}

pub struct IncludeGraph<'a> {
    dir_handle: &'a DirHandle,
    compiler: &'a Compiler,
    /// `None` for a file whose effects cannot be reverted.
    files: Vec<Option<HeaderFile>>,
    by_stat: FxHashMap<(FileStat, Option<FileStat>), usize>,
    by_name: FxHashMap<(String, Option<Utf8PathBuf>), Vec<usize>>,
}

impl<'a> IncludeGraph<'a> {
    pub fn new(dir_handle: &'a DirHandle, compiler: &'a Compiler) -> IncludeGraph<'a> {
        IncludeGraph {
            dir_handle,
            compiler,
            files: Vec::new(),
            by_stat: FxHashMap::default(),
            by_name: FxHashMap::default(),
        }
    }

    /// The files reachable from `headers`, or `None` if one of them has an irreversible effect.
    pub fn collect_files<'n>(
        &mut self,
        headers: impl Iterator<Item = &'n str>,
    ) -> Option<FxHashSet<usize>> {
        let mut reachable_files = FxHashSet::default();
        let mut pending_includes: Vec<_> = headers.map(|name| (name.to_owned(), None)).collect();
        while let Some(name) = pending_includes.pop() {
            for file in self.resolve_include(name) {
                if reachable_files.insert(file) {
                    pending_includes.extend_from_slice(&self.files[file].as_ref()?.includes);
                }
            }
        }
        Some(reachable_files)
    }

    pub fn list_macros(&self, file: usize) -> impl Iterator<Item = &str> {
        self.files[file].iter().flat_map(|file| &file.macros).map(String::as_str)
    }

    /// All files that match `include`, since `#include_next` can continue to any of them.
    fn resolve_include(&mut self, include: (String, Option<Utf8PathBuf>)) -> Vec<usize> {
        if let Some(file_indexes) = self.by_name.get(&include) {
            return file_indexes.clone();
        }
        let mut file_indexes = Vec::new();
        for dir in
            include.1.iter().chain(&self.compiler.quote_dirs).chain(&self.compiler.include_dirs)
        {
            let path = dir.join(&include.0);
            let Some(stat) = self.dir_handle.stat_path(path.as_str()).filter(FileStat::is_file)
            else {
                continue;
            };
            // A quoted include is searched next to the including path, so a link is a separate
            // node.
            let directory = self.dir_handle.stat_path(path.with_file_name(".").as_str());
            file_indexes.push(*self.by_stat.entry((stat, directory)).or_insert_with(|| {
                self.files.push(
                    self.dir_handle
                        .read(path.as_str())
                        .ok()
                        .and_then(|text| scan_header(&text, &path)),
                );
                self.files.len() - 1
            }));
        }
        self.by_name.entry(include).or_insert(file_indexes).clone()
    }
}

fn scan_header(bytes: &[u8], path: &Utf8Path) -> Option<HeaderFile> {
    let scan = IncludeScan::from_source(bytes);
    let text = String::from_utf8_lossy(bytes);
    let contains = |pattern: &str| memmem::find(text.as_bytes(), pattern.as_bytes()).is_some();
    // glibc's only use of `_Pragma` is to warn.
    let has_pragma = contains("_Pragma")
        && !(path.ends_with("sys/cdefs.h") && contains("__glibc_macro_warning"));
    if scan.includes_by_macro || has_pragma || IRREVERSIBLE_TOKENS.into_iter().any(contains) {
        return None;
    }
    let mut macros = Vec::new();
    for hash_offset in memchr::memchr_iter(b'#', text.as_bytes()) {
        let (directive, rest) = split_identifier(&text[hash_offset + 1..])?;
        // The preprocessor passes this pragma through, and the renamer then rejects the text.
        if IRREVERSIBLE_DIRECTIVES.contains(&directive) && !rest.starts_with(" GCC diagnostic ") {
            return None;
        }
        if matches!(directive, "define" | "undef") {
            // In a comment, anything can follow.
            let is_name = |name: &&str| {
                name.starts_with(|first: char| !first.is_ascii_digit())
                    && !matches!(*name, "defined" | "__VA_ARGS__" | "__VA_OPT__")
            };
            let (name, _) = split_identifier(rest)?;
            if is_name(&name) {
                macros.push(name.into());
            }
        }
    }
    let directory = path.parent()?;
    let includes = scan
        .included_headers
        .into_iter()
        .map(|inclusion| (inclusion.name, inclusion.is_quoted.then(|| directory.into())));
    Some(HeaderFile { macros, includes: includes.collect() })
}

/// The next identifier and the text after it, or `None` if a comment, a line splice or a non-ASCII
/// character may hide a part of it.
fn split_identifier(text: &str) -> Option<(&str, &str)> {
    let mut text = text.trim_start_matches([' ', '\t', '\x0b', '\x0c']);
    while let Some(rest) = text.strip_prefix("\\\n") {
        text = rest.trim_start_matches([' ', '\t']);
    }
    let length = text.bytes().take_while(|byte| super::rename::is_identifier_byte(*byte)).count();
    let (identifier, rest) = text.split_at(length);
    let continues_identifier = |rest: &str| {
        rest.bytes().next().is_some_and(|byte| {
            super::rename::is_identifier_byte(byte) || byte >= 0x80 || byte == b'\\'
        })
    };
    let is_hidden = identifier.is_empty() && rest.starts_with("/*")
        || continues_identifier(rest.strip_prefix("\\\n").unwrap_or(rest));
    (!is_hidden).then_some((identifier, rest))
}
