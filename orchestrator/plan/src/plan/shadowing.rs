//! Rejects a file in the source tree that a compile would include in place of a generated header.

use std::fs;

use camino::{Utf8Path, Utf8PathBuf};
use gantry_config::manifest::targets::SourceLanguage;
use gantry_diagnostics::diagnostic::{Diagnostic, Error, Result};
use gantry_engine::graph::{Anchor, FileId, Graph};
use gantry_probes::options::{ParsedOption, parse_options};
use indexmap::{IndexMap, IndexSet};
use memchr::memmem;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::c_text::{split_tokens, strip_comments};
use super::{UsageRequirements, glob};
use crate::configure::ConfigValues;

type OrderedSet<T> = IndexSet<T, FxBuildHasher>;

/// The header searches of all targets, merged so that each candidate path is checked once.
#[derive(Default)]
pub struct HeaderSearches {
    /// By include directory within the build directory.
    searches: IndexMap<FileId, Search, FxBuildHasher>,
    command_outputs: OrderedSet<FileId>,
}

/// The directories that can take precedence over one include directory.
#[derive(Default)]
struct Search {
    /// Searched before the include directory.
    preceding_directories: OrderedSet<FileId>,
    /// Searched first by an `#include "..."` in one of their own files.
    includer_directories: OrderedSet<FileId>,
}

struct GeneratedHeader<'a> {
    /// Relative to the build directory.
    path: &'a Utf8Path,
    /// `None` for the output of a command, which has not run yet.
    content: Option<&'a [u8]>,
}

impl HeaderSearches {
    /// Records that `sources` are compiled with the include directories of `usage`, and `flags`.
    pub fn add_compiles<'a>(
        &mut self,
        graph: &mut Graph,
        usage: &UsageRequirements,
        sources: impl IntoIterator<Item = FileId>,
        flags: impl IntoIterator<Item = &'a String>,
    ) {
        let mut source_directories = Vec::new();
        for source in sources {
            let directory =
                graph.get_path(source).as_str().rsplit_once('/').map_or("", |pair| pair.0);
            if source_directories.last().is_none_or(|last| last != directory) {
                source_directories.push(directory.to_owned());
            }
        }
        let source_directories: Vec<_> =
            source_directories.iter().map(|directory| graph.intern_path(directory)).collect();
        let mut preceding_directories: Vec<_> =
            list_quote_directories(flags).into_iter().map(|path| graph.intern_path(path)).collect();
        for &directory in &usage.include_dirs {
            if graph.get_anchored_path(directory).0 == Anchor::Build {
                let search = self.searches.entry(directory).or_default();
                search.preceding_directories.extend(&preceding_directories);
                search.includer_directories.extend(&source_directories);
                search.includer_directories.extend(&usage.include_dirs);
            }
            preceding_directories.push(directory);
        }
        self.command_outputs.extend(&usage.generated_files);
    }

    /// `declared_headers` are listed by name in a manifest, and so are never treated as stale.
    pub fn reject_shadowing_files(
        &self,
        graph: &Graph,
        config_values: &ConfigValues,
        declared_headers: &FxHashSet<Utf8PathBuf>,
    ) -> Result<()> {
        let headers = self.list_generated_headers(graph, config_values);
        let root = graph.layout().root();
        // An earlier `./configure` leaves its header in the project root or the template's
        // directory.
        let configured_directories: OrderedSet<_> = (config_values.templates.iter())
            .filter_map(|template| template.parent())
            .chain([Utf8Path::new("")])
            .collect();
        let mut errors = IndexMap::new();
        for (&include_directory, search) in &self.searches {
            let prefix = graph.get_anchored_path(include_directory).1;
            let mut named_headers = (headers.iter())
                .filter_map(|header| Some((header.path.strip_prefix(prefix).ok()?, header)))
                .peekable();
            if named_headers.peek().is_none() {
                continue;
            }
            let directories = search.list_directories(graph, &configured_directories);
            for (name, header) in named_headers {
                for (&directory, &is_preceding) in &directories {
                    let path = glob::join_path(directory, name.as_str());
                    if root.join(&path).is_file()
                        && !declared_headers.contains(&path)
                        && self.is_stale_copy(graph, &path, header)
                        && (is_preceding || has_quoted_include(&root.join(directory), name))
                    {
                        errors.insert(path.clone(), create_shadowing_error(graph, &path, header));
                    }
                }
            }
        }
        Error::reject_all(errors.into_values().collect())
    }

    fn list_generated_headers<'a>(
        &self,
        graph: &'a Graph,
        config_values: &'a ConfigValues,
    ) -> Vec<GeneratedHeader<'a>> {
        let configured_files = (config_values.files.iter())
            .map(|file| GeneratedHeader { path: &file.path, content: Some(&file.content) });
        // A command with `run-in` mirrors a makefile rule, whose outputs a tarball may include on
        // purpose.
        let generated_files = (self.command_outputs.iter())
            .map(|&output| GeneratedHeader {
                path: graph.get_anchored_path(output).1.into(),
                content: None,
            })
            .filter(|header| header.path.starts_with("gen"));
        configured_files.chain(generated_files).filter(|header| is_header(header.path)).collect()
    }

    /// Whether the file at `path` is another version of `header`, and not an unrelated header.
    fn is_stale_copy(&self, graph: &Graph, path: &Utf8Path, header: &GeneratedHeader) -> bool {
        let layout = graph.layout();
        let absolute_path = layout.root().join(path);
        let is_generated = absolute_path == layout.build_dir().join(header.path)
            || layout.build_dir() != layout.root() && absolute_path.starts_with(layout.build_dir());
        if is_generated {
            return false;
        }
        let Ok(text) = fs::read(absolute_path) else { return false };
        let code = strip_comments(&text);
        if is_forwarding_header(&code, header.path) {
            return false;
        }
        let Some(generated_text) = header.content else { return true };
        let (macros, generated_macros) = (list_macros(&text), list_macros(generated_text));
        let is_unrelated = !macros.is_empty() && macros.is_disjoint(&generated_macros);
        !is_unrelated
            && !list_code_lines(&code).eq(list_code_lines(&strip_comments(generated_text)))
    }
}

impl Search {
    /// Each candidate directory, and whether it is searched for every `#include`.
    fn list_directories<'a>(
        &self,
        graph: &'a Graph,
        configured_directories: &OrderedSet<&'a Utf8Path>,
    ) -> IndexMap<&'a Utf8Path, bool, FxBuildHasher> {
        let includers =
            self.includer_directories.iter().map(|&directory| graph.get_path(directory));
        let includers = includers.chain(configured_directories.iter().copied());
        let preceding_directories =
            self.preceding_directories.iter().map(|&directory| graph.get_path(directory));
        includers
            .map(|path| (path, false))
            .chain(preceding_directories.map(|path| (path, true)))
            .collect()
    }
}

fn create_shadowing_error(graph: &Graph, path: &Utf8Path, header: &GeneratedHeader) -> Diagnostic {
    let generated_path = graph.layout().format_path(Anchor::Build, header.path.as_str());
    Diagnostic::error(format!("`{path}` shadows the generated header `{generated_path}`"))
        .note("The compiler finds it first. It may be left over from another build system.")
        .hint(format!("delete `{path}`; if it is meant to be included, list it in `sources`"))
}

pub fn is_header(path: &Utf8Path) -> bool {
    SourceLanguage::from_path(path.as_str()) == Some(SourceLanguage::Header)
}

fn list_quote_directories<'a>(flags: impl IntoIterator<Item = &'a String>) -> Vec<&'a str> {
    let flags: Vec<&'a str> = flags.into_iter().map(String::as_str).collect();
    let options = parse_options(&flags).filter(|option| option.name() == "-iquote");
    // The last token outlives `flags`, and ends with the value.
    let get_value = |option: ParsedOption<&'a str>| {
        let token: &'a str = option.tokens.last()?;
        Some(&token[token.len() - option.get_value()?.len()..])
    };
    options.filter_map(get_value).collect()
}

/// Whether a source or header in `directory` has `name` in quotation marks.
fn has_quoted_include(directory: &Utf8Path, name: &Utf8Path) -> bool {
    let quoted_name = format!("\"{name}\"");
    let entries = directory.read_dir_utf8().into_iter().flatten().flatten();
    entries
        .filter(|entry| {
            SourceLanguage::from_path(entry.file_name()).is_some() && entry.path().is_file()
        })
        .filter_map(|entry| fs::read(entry.path()).ok())
        .any(|text| memmem::find(&strip_comments(&text), quoted_name.as_bytes()).is_some())
}

/// Whether `code` is a wrapper that includes a header with the file name of `header_path`.
fn is_forwarding_header(code: &[u8], header_path: &Utf8Path) -> bool {
    let file_name = header_path.file_name();
    let is_include = |line: &&[u8]| {
        line.starts_with(b"#")
            && split_tokens(line).next().is_some_and(|name| name.starts_with(b"include"))
    };
    list_code_lines(code).filter(is_include).any(|line| {
        line.split(|byte| b"\"<>/".contains(byte))
            .any(|part| str::from_utf8(part).ok() == file_name)
    })
}

/// The names after `define` and `undef`, also in comments such as `/* #undef HAVE_X */`.
fn list_macros(text: &[u8]) -> FxHashSet<&[u8]> {
    let directives = text.split(|&byte| byte == b'#').skip(1);
    let get_name = |directive| {
        let mut tokens = split_tokens(directive);
        tokens.next().filter(|keyword| matches!(*keyword, b"define" | b"undef")).and(tokens.next())
    };
    directives.filter_map(get_name).collect()
}

fn list_code_lines(code: &[u8]) -> impl Iterator<Item = &[u8]> {
    code.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii).filter(|line| !line.is_empty())
}
