//! Extracts the files that a tool read and searched for from its output.

use std::io::Read;

use rustc_hash::FxHashMap;

use crate::CommandOutput;
use crate::cache::AccessedPaths;
use crate::inputs::DirHandle;

#[derive(Default)]
pub struct IncludedHeaders {
    pub read: Vec<String>,
    /// Names that were not found.
    pub missing: Vec<String>,
}

/// Moves the lines of `-H` into `included`. Unlike a depfile, they are printed despite a fatal
/// error.
pub fn take_headers(output: &mut CommandOutput, is_escaped: bool, included: &mut IncludedHeaders) {
    let mut remaining_output = String::new();
    let mut is_in_guard_list = false;
    for line in output.stderr.split_inclusive('\n') {
        let text = line.trim_end_matches('\n');
        let after_dots = text.trim_start_matches('.');
        // `!` and `x` mark precompiled headers, which may be at no depth.
        let path = match after_dots.strip_prefix(['!', 'x']) {
            Some(rest) => rest.strip_prefix(' '),
            None => after_dots.strip_prefix(' ').filter(|_| after_dots.len() < text.len()),
        };
        if let Some(path) = path {
            let unescape_path = || path.replace("\\\"", "\"").replace("\\\\", "\\");
            included.read.push(if is_escaped { unescape_path() } else { path.into() });
        } else if text == "Multiple include guards may be useful for:" {
            is_in_guard_list = true;
        } else if !is_in_guard_list || text.contains(": ") {
            remaining_output += line;
            included.missing.extend(parse_missing_header(text).map(Into::into));
        }
    }
    output.stderr = remaining_output;
}

fn parse_missing_header(line: &str) -> Option<&str> {
    let (_, message) = line.split_once("error: ")?;
    let parse_clang_message =
        || Some(message.strip_prefix('\'')?.split_once("' file not found")?.0);
    message.strip_suffix(": No such file or directory").or_else(parse_clang_message)
}

/// For each traced symbol, the files and archive members that define it.
pub type SymbolDefinitions = FxHashMap<String, String>;

/// Moves the lines of the linker's `--trace-symbol` into `definitions`.
pub fn take_symbol_definitions(output: &mut CommandOutput, definitions: &mut SymbolDefinitions) {
    for stream in [&mut output.stdout, &mut output.stderr] {
        let mut remaining_output = String::new();
        for line in stream.lines() {
            if let Some((file, symbol)) = line.rsplit_once(" definition of ") {
                definitions.entry(symbol.into()).or_default().push_str(file);
            } else if !line.contains(": reference to ") {
                remaining_output.extend([line, "\n"]);
            }
        }
        *stream = remaining_output;
    }
}

/// Consumes the output of GNU ld's `--verbose`, which lists each path that it tried to open.
/// Returns `None` if the link may have read other files.
pub fn take_link_inputs(
    output: &mut CommandOutput,
    dir_handle: &DirHandle,
) -> Option<AccessedPaths> {
    let mut reads = AccessedPaths::default();
    for line in std::mem::take(&mut output.stdout).lines() {
        let attempt = line.strip_prefix("attempt to open ").and_then(|rest| rest.rsplit_once(' '));
        let found_path = line.strip_prefix("found ").and_then(|rest| rest.split_once(" at "));
        match (attempt, found_path) {
            (Some((path, "failed")), _) => reads.searched_paths.push(path.into()),
            (Some((path, _)), _) | (_, Some((_, path))) => reads.files.push(path.into()),
            _ => {}
        }
    }
    // A thin archive only refers to its members, and the linker does not list them.
    let is_thin_archive = |path: &str| {
        let mut magic = [0; 8];
        let is_read =
            dir_handle.open(path).and_then(|mut file| file.read_exact(&mut magic)).is_ok();
        is_read && magic == object::archive::THIN_MAGIC
    };
    let mut archives = reads.files.iter().filter(|path| path.extension() == Some("a"));
    let is_complete = !reads.files.is_empty()
        && !output.stderr.contains("not found (try using -rpath")
        && !archives.any(|path| is_thin_archive(path.as_str()));
    is_complete.then_some(reads)
}
