//! Completes the depfile of a plain compile with the paths that were searched before each header,
//! by replaying its literal directives. A search that cannot be replayed exactly requires a trace.

use std::sync::{Arc, Mutex};

use camino::{Utf8Path, Utf8PathBuf};
use gantry_base::{InputKind, lock};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{DirHandle, DiscoveredInputs, FileStat, HeaderReference, IncludeScan, Timestamp};
use crate::options::{Class, parse_options};

/// Scans each header once, however many compiles read it.
#[derive(Debug, Default)]
pub struct Scanner(Mutex<FxHashMap<FileStat, Arc<IncludeScan>>>);

/// The part of a compile that must be traced for its inputs to be known.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum TraceScope {
    Preprocessor,
    WholeCompile,
}

struct ScannedFile {
    path: String,
    stat: FileStat,
    scan: Arc<IncludeScan>,
}

impl ScannedFile {
    fn directory(&self) -> &str {
        Utf8Path::new(&self.path).parent().map_or("", Utf8Path::as_str)
    }
}

impl Scanner {
    /// The inputs of a compile that are not files: the date and file times, if `paths` or the
    /// macros in `arguments` reference them.
    pub fn find_time_inputs(
        &self,
        dir_handle: &DirHandle,
        arguments: &[String],
        paths: &[String],
    ) -> DiscoveredInputs {
        collect_time_inputs(&self.scan_files(dir_handle, paths), &scan_macros(arguments))
    }

    fn scan_files(&self, dir_handle: &DirHandle, paths: &[String]) -> Vec<ScannedFile> {
        let scan_file = |(index, path): (usize, &String)| {
            let stat = dir_handle.stat_path(path).filter(FileStat::is_file)?;
            // The first path is the source, which no other compile reads.
            let scan = self.get_scan(dir_handle, path, stat, index > 0);
            Some(ScannedFile { path: join_path("", path), stat, scan })
        };
        paths.iter().enumerate().filter_map(scan_file).collect()
    }

    fn get_scan(
        &self,
        dir_handle: &DirHandle,
        path: &str,
        stat: FileStat,
        is_shared: bool,
    ) -> Arc<IncludeScan> {
        if let Some(scan) = lock(&self.0).get(&stat) {
            return Arc::clone(scan);
        }
        let is_cacheable = is_shared && !stat.may_have_changed_since(Timestamp::now());
        let scan = Arc::new(IncludeScan::from_source(&dir_handle.read(path).unwrap_or_default()));
        if is_cacheable {
            lock(&self.0).insert(stat, Arc::clone(&scan));
        }
        scan
    }
}

/// Scans the `-D` options as if they were directives.
fn scan_macros(arguments: &[String]) -> IncludeScan {
    let mut text = String::new();
    for option in parse_options(arguments) {
        let value = option.get_value().filter(|_| option.get_class() == Class::Macro);
        for definition in value.into_iter().chain(option.get_forwarded_tokens()) {
            text.extend(["#define ", definition, "\n"]);
        }
    }
    IncludeScan::from_source(text.as_bytes())
}

fn collect_time_inputs(files: &[ScannedFile], macros: &IncludeScan) -> DiscoveredInputs {
    let list_scans = || files.iter().map(|file| &*file.scan).chain([macros]);
    let mut inputs = DiscoveredInputs {
        uses_date: list_scans().any(|scan| scan.uses_date),
        ..DiscoveredInputs::default()
    };
    // `__TIMESTAMP__` is the mtime of the file in which it is expanded, which may be any of them.
    if list_scans().any(|scan| scan.uses_file_time) {
        let paths = files.iter().map(|file| Utf8PathBuf::from(&file.path));
        inputs.metadata.extend(paths.map(|path| (InputKind::Metadata, path)));
        inputs.uses_date = true;
    }
    inputs
}

/// A compiler's built-in header search path.
#[derive(Clone, Copy, Debug)]
pub struct HeaderSearch<'a> {
    /// In search order.
    pub dirs: &'a [Utf8PathBuf],
    /// Directories that it would search if they existed.
    pub missing_dirs: &'a [Utf8PathBuf],
    /// Like GCC, it reads `x.h.gch` instead of `x.h`, and skips a copy of a `#pragma once` header.
    pub is_gcc: bool,
}

impl HeaderSearch<'_> {
    /// `read_paths` is the list that the compiler reported, with the source first. The inputs are
    /// complete unless a scope to trace is returned with them.
    pub fn replay(
        &self,
        dir_handle: &DirHandle,
        scanner: &Scanner,
        arguments: &[String],
        read_paths: Vec<String>,
    ) -> (DiscoveredInputs, Option<TraceScope>) {
        let files = scanner.scan_files(dir_handle, &read_paths);
        let macros = scan_macros(arguments);
        let mut replay = Replay::new(self, dir_handle, arguments, &files);
        replay.replay_includes(arguments);
        replay.replay_tests(&macros);

        let list_scans = || files.iter().map(|file| &*file.scan).chain([&macros]);
        let scope = if replay.has_precompiled_header
            || list_scans().any(|scan| scan.may_include_in_assembly)
        {
            Some(TraceScope::WholeCompile)
        } else {
            let is_exact = !replay.may_skip_copy
                && !list_scans().any(|scan| scan.includes_by_macro || scan.tests_by_macro)
                && files.iter().all(|file| replay.attributed_files.contains(&file.stat));
            (!is_exact).then_some(TraceScope::Preprocessor)
        };
        let mut inputs = collect_time_inputs(&files, &macros);
        inputs.searched_paths.extend(replay.searched_paths.into_iter().map(Into::into));
        inputs.read_files.extend(read_paths.into_iter().map(Into::into));
        (inputs, scope)
    }
}

struct Replay<'a> {
    dir_handle: &'a DirHandle,
    is_gcc: bool,
    files: &'a [ScannedFile],
    stats_by_path: FxHashMap<&'a str, FileStat>,
    /// GCC lists some headers under their canonical paths.
    read_stats: FxHashSet<FileStat>,
    /// The sizes of the `#pragma once` headers that were read.
    once_only_sizes: FxHashSet<u64>,
    /// The files that a literal directive accounts for.
    attributed_files: FxHashSet<FileStat>,
    quote_directories: Vec<&'a str>,
    directories: Vec<&'a str>,
    existence_by_directory: FxHashMap<String, bool>,
    searched_paths: FxHashSet<String>,
    has_precompiled_header: bool,
    may_skip_copy: bool,
}

impl<'a> Replay<'a> {
    fn new(
        built_in: &HeaderSearch<'a>,
        dir_handle: &'a DirHandle,
        arguments: &'a [String],
        files: &'a [ScannedFile],
    ) -> Replay<'a> {
        let options: Vec<_> = parse_options(arguments)
            .filter(|option| option.get_class() == Class::IncludeDirectory)
            .collect();
        let list_values = |name: &str| -> Vec<&'a str> {
            options
                .iter()
                .filter(|option| option.name() == name)
                .filter_map(|option| option.get_value())
                .collect()
        };
        let mut directories = [list_values("-I"), list_values("-isystem")].concat();
        directories
            .extend(built_in.missing_dirs.iter().chain(built_in.dirs).map(|path| path.as_str()));
        directories.extend(list_values("-idirafter"));
        // A repeated directory is searched at one of its positions. The last yields the most
        // inputs.
        let mut visited_directories = FxHashSet::default();
        directories.reverse();
        directories.retain(|directory| visited_directories.insert(directory.trim_end_matches('/')));
        directories.reverse();
        let once_only_files = files.iter().filter(|file| built_in.is_gcc && file.scan.is_once_only);
        Replay {
            dir_handle,
            is_gcc: built_in.is_gcc,
            files,
            stats_by_path: files.iter().map(|file| (file.path.as_str(), file.stat)).collect(),
            read_stats: files.iter().map(|file| file.stat).collect(),
            once_only_sizes: once_only_files.map(|file| file.stat.size()).collect(),
            attributed_files: files.first().map(|source| source.stat).into_iter().collect(),
            quote_directories: list_values("-iquote"),
            directories,
            existence_by_directory: FxHashMap::default(),
            searched_paths: FxHashSet::default(),
            has_precompiled_header: false,
            may_skip_copy: false,
        }
    }

    /// The paths to try for `name`, in order. A quoted search starts in `start_directory`.
    fn list_candidates(&self, name: &str, start_directory: Option<&str>) -> Vec<String> {
        let quoted_search_directories = start_directory
            .iter()
            .flat_map(|start| [start].into_iter().chain(&self.quote_directories));
        quoted_search_directories
            .chain(&self.directories)
            .map(|directory| join_path(directory, name))
            .collect()
    }

    /// An absent directory is recorded instead of the paths under it. Returns whether the parent
    /// exists.
    fn add_searched_path(&mut self, mut path: String) -> bool {
        let mut has_parent = true;
        for (slash, _) in path.match_indices('/').filter(|(slash, _)| *slash > 0) {
            let directory = &path[..slash];
            has_parent = self.existence_by_directory.get(directory).copied().unwrap_or_else(|| {
                let exists = self.dir_handle.stat_path(directory).is_some();
                self.existence_by_directory.insert(directory.to_owned(), exists);
                exists
            });
            if !has_parent {
                path.truncate(slash);
                break;
            }
        }
        self.searched_paths.insert(path);
        has_parent
    }

    /// Adds the candidates up to the header that was read. If none was, the directive was inactive.
    fn replay_include(&mut self, name: &str, start_directory: Option<&str>, is_next: bool) {
        let mut candidates = self.list_candidates(name, start_directory);
        let find_match = |get_stat: &dyn Fn(&String) -> Option<FileStat>| {
            let mut matches = candidates
                .iter()
                .enumerate()
                .filter_map(|(index, path)| Some((index, get_stat(path)?)));
            if is_next { matches.next_back() } else { matches.next() }
        };
        let listed_match = find_match(&|path| self.stats_by_path.get(path.as_str()).copied());
        let find_linked_match = || {
            find_match(&|path| {
                self.dir_handle.stat_path(path).filter(|stat| self.read_stats.contains(stat))
            })
        };
        let Some((index, stat)) = listed_match.or_else(find_linked_match) else {
            let is_copy =
                |stat: &FileStat| stat.is_file() && self.once_only_sizes.contains(&stat.size());
            self.may_skip_copy |= !self.once_only_sizes.is_empty()
                && find_match(&|path| self.dir_handle.stat_path(path).filter(is_copy)).is_some();
            return;
        };
        self.attributed_files.insert(stat);
        candidates.truncate(index + 1);
        for path in candidates {
            // With `#include_next`, one directive can read several of the candidates.
            if is_next && let Some(stat) = self.dir_handle.stat_path(&path) {
                self.attributed_files.insert(stat);
            }
            self.add_searched_path(path);
        }
    }

    fn replay_includes(&mut self, arguments: &[String]) {
        let mut replayed_includes = FxHashSet::default();
        for file in self.files {
            for HeaderReference { name, is_quoted, is_next } in &file.scan.included_headers {
                let start_directory = is_quoted.then(|| file.directory());
                if replayed_includes.insert((name, start_directory, is_next)) {
                    self.replay_include(name, start_directory, *is_next);
                }
            }
        }
        let forced_includes =
            parse_options(arguments).filter(|option| option.get_class() == Class::ForcedInclude);
        for name in forced_includes.filter_map(|option| option.get_value()) {
            self.replay_include(name, Some(""), false);
            self.search_precompiled(name, Some(""), &[".gch", ".pch"]);
        }
        self.replay_include("stdc-predef.h", None, false);
        // Only a header that the source itself includes can be precompiled.
        if let Some(source) = self.files.first().filter(|_| self.is_gcc) {
            for HeaderReference { name, is_quoted, .. } in &source.scan.included_headers {
                self.search_precompiled(name, is_quoted.then(|| source.directory()), &[".gch"]);
            }
        }
    }

    fn search_precompiled(
        &mut self,
        name: &str,
        start_directory: Option<&str>,
        extensions: &[&str],
    ) {
        for header in self.list_candidates(name, start_directory) {
            for path in extensions.iter().map(|extension| format!("{header}{extension}")) {
                if self.add_searched_path(path.clone())
                    && self.dir_handle.stat_path(&path).is_some()
                {
                    self.has_precompiled_header = true;
                }
            }
            if self.stats_by_path.contains_key(header.as_str()) {
                break;
            }
        }
    }

    fn replay_tests(&mut self, macros: &IncludeScan) {
        let file_tests = self.files.iter().flat_map(|file| {
            file.scan
                .tested_headers
                .iter()
                .map(|test| (test, test.is_quoted.then(|| file.directory())))
        });
        for (test, start_directory) in
            file_tests.chain(macros.tested_headers.iter().map(|test| (test, None)))
        {
            for path in self.list_candidates(&test.name, start_directory) {
                let stat = self.dir_handle.stat_path(&path).filter(FileStat::is_file);
                // Clang lists a header that `__has_include` found.
                self.attributed_files.extend(stat);
                self.add_searched_path(path);
                if stat.is_some() && !test.is_next {
                    break;
                }
            }
        }
    }
}

/// Joins paths as a depfile shows them: with no leading `./`.
fn join_path(directory: &str, name: &str) -> String {
    let path = match directory {
        _ if name.starts_with('/') => return name.to_owned(),
        "" => name.to_owned(),
        _ => [directory.trim_end_matches('/'), "/", name].concat(),
    };
    if path.starts_with("./") { path.trim_start_matches("./").to_owned() } else { path }
}
