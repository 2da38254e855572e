//! Scans the sources and headers under a directory for `main` functions and includes.

use std::sync::LazyLock;

use camino::{Utf8Path, Utf8PathBuf};
use gantry_base::parallel;
use gantry_config::manifest::targets::SourceLanguage;
use gantry_diagnostics::diagnostic::{IoContext, Result};
use gantry_plan::plan::glob::list_files_recursively;
use regex_lite::Regex;

pub struct SourceFile {
    pub path: Utf8PathBuf,
    pub language: SourceLanguage,
    pub main: Option<Occurrence>,
    pub includes: Vec<Include>,
}

impl SourceFile {
    pub fn directory(&self) -> &Utf8Path {
        self.path.parent().unwrap_or("".into())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Occurrence {
    Unconditional,
    /// Inside an `#if`.
    Conditional,
}

pub struct Include {
    pub name: String,
    pub is_quoted: bool,
    pub occurrence: Occurrence,
}

/// Returns the source files under `root` in sorted order, excluding those in CMake or Meson build
/// directories.
pub fn scan_sources(root: &Utf8Path) -> Result<Vec<SourceFile>> {
    let all_paths = list_files_recursively(root, "".into())?;
    let marker_files = all_paths
        .iter()
        .filter(|path| matches!(path.file_name(), Some("CMakeCache.txt" | "build.ninja")));
    let build_dirs: Vec<_> =
        marker_files.filter_map(|path| path.parent()).filter(|dir| *dir != "").collect();
    let is_project_file = |path: &&Utf8PathBuf| {
        !build_dirs.iter().any(|dir| path.starts_with(dir))
            && !path.iter().any(|component| matches!(component, "CMakeFiles" | "node_modules"))
    };
    let sources = all_paths
        .iter()
        .filter(is_project_file)
        .filter_map(|path| Some((path, SourceLanguage::from_path(path.as_str())?)));
    let sources: Vec<_> =
        sources.filter(|(_, language)| *language != SourceLanguage::Object).collect();
    let scan_file = |&(path, language): &(&Utf8PathBuf, _)| {
        let bytes = std::fs::read(root.join(path)).io_context("read", path)?;
        let (main, includes) = find_main_and_includes(&String::from_utf8_lossy(&bytes));
        Ok(SourceFile { path: path.clone(), language, main, includes })
    };
    parallel::map(&sources, 16, scan_file).into_iter().collect()
}

fn find_main_and_includes(text: &str) -> (Option<Occurrence>, Vec<Include>) {
    static MAIN_DEFINITION: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^\s*((int|void|auto)\s+(\w+\s+)?)?main\s*\([^;]*($|\{)")
            .expect("the pattern is valid")
    });
    let mut main = None;
    let mut includes = Vec::new();
    let mut depth = 0usize;
    for line in strip_comments(text.trim_start_matches('\u{feff}')).lines() {
        let occurrence =
            if depth == 0 { Occurrence::Unconditional } else { Occurrence::Conditional };
        match line.trim_start().strip_prefix('#').map(str::trim_start) {
            Some(directive) if directive.starts_with("if") => depth += 1,
            Some(directive) if directive.starts_with("endif") => depth = depth.saturating_sub(1),
            Some(directive) => includes.extend(parse_include(directive, occurrence)),
            None if line.contains("main") && MAIN_DEFINITION.is_match(line) => {
                main = Some(occurrence)
            }
            None => {}
        }
    }
    (main, includes)
}

fn parse_include(directive: &str, occurrence: Occurrence) -> Option<Include> {
    let operand = directive.strip_prefix("include")?.trim_start();
    let (name, _) = operand.strip_prefix(['"', '<'])?.split_once(['"', '>'])?;
    Some(Include { name: name.to_owned(), is_quoted: operand.starts_with('"'), occurrence })
}

fn strip_comments(text: &str) -> String {
    let mut code = String::with_capacity(text.len());
    let mut remaining = text;
    while let Some(start) = remaining.find(['/', '"', '\'']) {
        code.push_str(&remaining[..start]);
        remaining = &remaining[start..];
        let length = match remaining.as_bytes() {
            [b'/', b'*', ..] => remaining[2..].find("*/").map_or(remaining.len(), |end| end + 4),
            [b'/', b'/', ..] => remaining.find('\n').unwrap_or(remaining.len()),
            [b'/', ..] => 1,
            _ => get_literal_length(remaining),
        };
        let is_comment = length > 1 && remaining.starts_with('/');
        code.push_str(if is_comment { " " } else { &remaining[..length] });
        remaining = &remaining[length..];
    }
    code + remaining
}

/// Returns the length of the string or character literal that starts `text`. An unclosed quote, as
/// in `#error don't`, ends at the end of the line.
fn get_literal_length(text: &str) -> usize {
    let mut bytes = text.bytes().enumerate().skip(1);
    while let Some((index, byte)) = bytes.next() {
        match byte {
            b'\\' => drop(bytes.next()),
            _ if byte == b'\n' || byte == text.as_bytes()[0] => return index + 1,
            _ => {}
        }
    }
    text.len()
}

#[test]
fn only_a_definition_of_main_is_detected() {
    for (text, expected) in [
        ("int main(void) { return 0; }", Some(Occurrence::Unconditional)),
        ("\u{feff}int\r\nmain (int argc,\r\n char **argv)\r\n{", Some(Occurrence::Unconditional)),
        ("char *glob = \"src/*\";\nint main() {} /* end */", Some(Occurrence::Unconditional)),
        ("#ifdef TEST\nint main(void) {\n#endif", Some(Occurrence::Conditional)),
        ("/* Use:\nint main(void) {\n*/\n// int main() {", None),
        ("int main(int, char **);\nint domain(void) {\n  main(1, 0);\n}", None),
    ] {
        assert_eq!(find_main_and_includes(text).0, expected, "{text}");
    }
}
