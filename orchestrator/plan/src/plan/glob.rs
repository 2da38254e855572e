//! Expands file patterns in sorted order, so that no output depends on directory iteration order.

use std::path::{Path, PathBuf};

use camino::{Utf8Path, Utf8PathBuf};
use gantry_base::fs::{OUTPUT_MARKERS, is_not_found};
use gantry_diagnostics::diagnostic::{Diagnostic, IoContext, Result};
use gantry_diagnostics::origin::Origin;
use rustc_hash::FxHashSet;

use crate::path_pattern::PathPattern;

const MAX_ALTERNATIVES: usize = 4096;

pub fn is_pattern(text: &str) -> bool {
    text.bytes().any(|byte| matches!(byte, b'*' | b'?' | b'[' | b'{'))
}

/// Joins `path` to `dir` without `.` components, and applies leading `..` components to `dir`. A
/// later `..` is kept, because the component before it may be a symbolic link.
pub fn join_path(dir: &Utf8Path, path: &str) -> Utf8PathBuf {
    let normalized_path = gantry_base::remove_dot_components(path);
    let mut joined_path = Utf8PathBuf::with_capacity(dir.as_str().len() + path.len() + 1);
    if dir != "." {
        joined_path.push(dir);
    }
    let mut relative_path = Utf8Path::new(&*normalized_path);
    while let Ok(rest) = relative_path.strip_prefix("..")
        && joined_path.file_name().is_some()
    {
        joined_path.pop();
        relative_path = rest;
    }
    if !matches!(relative_path.as_str(), "" | ".") {
        joined_path.push(relative_path);
    }
    joined_path
}

/// The files that `pattern` matches from `dir`, relative to `root` unless it is absolute.
/// An existing file with that exact name matches itself. A path that is not UTF-8 is an error.
pub fn expand_pattern(
    root: &Utf8Path,
    dir: &Utf8Path,
    pattern: &str,
    origin: &Origin,
) -> Result<Vec<Utf8PathBuf>> {
    expand_pattern_ignoring(root, dir, pattern, origin, &|_| false)
}

/// Expands `pattern`, but drops a path that is not UTF-8 if `is_unused` accepts its lossy
/// conversion.
pub fn expand_pattern_ignoring(
    root: &Utf8Path,
    dir: &Utf8Path,
    pattern: &str,
    origin: &Origin,
    is_unused: &dyn Fn(&Utf8Path) -> bool,
) -> Result<Vec<Utf8PathBuf>> {
    let literal_path = join_path(dir, pattern);
    if root.join(&literal_path).is_file() {
        return Ok(vec![literal_path]);
    }
    let mut matches = Vec::new();
    for pattern in expand_alternatives(pattern, origin)? {
        find_matches(root, dir, &pattern, origin, &mut matches)?;
    }
    let mut paths = Vec::with_capacity(matches.len());
    for path in matches {
        match Utf8PathBuf::from_path_buf(path) {
            Ok(path) => paths.push(path),
            Err(path) if is_unused(Utf8Path::new(&path.to_string_lossy())) => {}
            Err(path) => {
                let message = format!("the path `{}` is not UTF-8", path.display());
                let error = Diagnostic::error(message).label(origin, "matches it");
                return Err(error.hint("rename or exclude it").into());
            }
        }
    }
    paths.sort_unstable_by(|left, right| left.as_str().cmp(right.as_str()));
    paths.dedup_by(|left, right| left.as_str() == right.as_str());
    Ok(paths)
}

/// A pattern is matched one component at a time, so each `{a/b,c}` is expanded first.
fn expand_alternatives(pattern: &str, origin: &Origin) -> Result<Vec<String>> {
    let (mut pending_patterns, mut expanded_patterns) = (vec![pattern.to_owned()], Vec::new());
    let mut alternative_count = 0;
    while let Some(pattern) = pending_patterns.pop() {
        let Some(delimiters) = find_group_with_separator(&pattern) else {
            expanded_patterns.push(pattern);
            continue;
        };
        alternative_count += delimiters.len() - 1;
        if alternative_count > MAX_ALTERNATIVES {
            let message = format!("this pattern has more than {MAX_ALTERNATIVES} alternatives");
            return Err(Diagnostic::error(message).with_origin(origin).into());
        }
        let (before, after) =
            (&pattern[..delimiters[0]], &pattern[delimiters[delimiters.len() - 1] + 1..]);
        pending_patterns.extend(
            delimiters
                .windows(2)
                .map(|pair| [before, &pattern[pair[0] + 1..pair[1]], after].concat()),
        );
    }
    Ok(expanded_patterns)
}

/// The indices of the braces and top-level commas of the first outer group that contains a `/`.
fn find_group_with_separator(pattern: &str) -> Option<Vec<usize>> {
    let (mut delimiters, mut depth) = (Vec::new(), 0);
    let mut bytes = pattern.bytes().enumerate();
    while let Some((index, byte)) = bytes.next() {
        match (byte, depth) {
            (b'\\', _) => _ = bytes.next(),
            (b'{', 0) => (delimiters, depth) = (vec![index], 1),
            (b'{', _) => depth += 1,
            (b',', 1) => delimiters.push(index),
            (b'}', 1) if pattern[delimiters[0]..index].contains('/') => {
                return Some([delimiters, vec![index]].concat());
            }
            (b'}', 1..) => depth -= 1,
            _ => {}
        }
    }
    None
}

fn find_matches(
    root: &Utf8Path,
    dir: &Utf8Path,
    pattern: &str,
    origin: &Origin,
    paths: &mut Vec<PathBuf>,
) -> Result<()> {
    let parts: Vec<&str> = Utf8Path::new(pattern).iter().collect();
    let literal_count = parts.iter().take_while(|part| !is_pattern(part)).count();
    let start = join_path(dir, parts[..literal_count].iter().collect::<Utf8PathBuf>().as_str());
    let mut matchers = Vec::new();
    for &text in &parts[literal_count..] {
        matchers.push(match text {
            "**" => ComponentPattern::AnyDirectories,
            _ => ComponentPattern::parse(text, origin)?,
        });
    }
    if let Some(ComponentPattern::AnyDirectories) = matchers.last() {
        matchers.push(ComponentPattern::parse("*", origin)?);
    }
    if matchers.is_empty() && root.join(&start).is_file() {
        paths.push(start.into());
        return Ok(());
    }
    walk_directory(
        root.as_std_path(),
        start.as_std_path(),
        &matchers,
        paths,
        &mut FxHashSet::default(),
    )
}

/// Every file under `dir`, except hidden ones, build outputs and paths that are not UTF-8.
pub fn list_files_recursively(root: &Utf8Path, dir: &Utf8Path) -> Result<Vec<Utf8PathBuf>> {
    expand_pattern_ignoring(root, dir, "**", &Origin::Default, &|_| true)
}

/// Tests whole paths against a pattern without file system access. A directory matches its
/// contents.
pub struct PathMatcher {
    literal: Utf8PathBuf,
    glob: Option<PathPattern>,
}

impl PathMatcher {
    pub fn new(dir: &Utf8Path, pattern: &str, origin: &Origin) -> Result<PathMatcher> {
        let mut glob = None;
        if is_pattern(pattern) {
            let text = join_path(Utf8Path::new(&PathPattern::escape(dir.as_str())), pattern);
            glob = Some(PathPattern::parse(text.as_str(), origin)?);
        }
        Ok(PathMatcher { literal: join_path(dir, pattern), glob })
    }

    pub fn matches(&self, path: &Utf8Path) -> bool {
        path.starts_with(&self.literal)
            || self.glob.as_ref().is_some_and(|glob| glob.matches(path.as_str()))
    }
}

enum ComponentPattern<'a> {
    AnyDirectories,
    /// `*` and a literal suffix. This covers most patterns, and is much cheaper than a compiled
    /// glob.
    Suffix(&'a str),
    Name {
        glob: PathPattern,
        matches_hidden: bool,
    },
}

impl<'a> ComponentPattern<'a> {
    fn parse(text: &'a str, origin: &Origin) -> Result<ComponentPattern<'a>> {
        Ok(match text.strip_prefix('*') {
            Some(suffix) if !is_pattern(suffix) => ComponentPattern::Suffix(suffix),
            _ => ComponentPattern::Name {
                glob: PathPattern::parse(text, origin)?,
                matches_hidden: text.starts_with('.'),
            },
        })
    }

    fn matches(&self, name: &str) -> bool {
        let is_visible = !name.starts_with('.');
        match self {
            ComponentPattern::AnyDirectories => is_visible,
            ComponentPattern::Suffix(suffix) => is_visible && name.ends_with(suffix),
            ComponentPattern::Name { glob, matches_hidden } => {
                (is_visible || *matches_hidden) && glob.matches(name)
            }
        }
    }
}

fn walk_directory(
    root: &Path,
    dir: &Path,
    parts: &[ComponentPattern],
    paths: &mut Vec<PathBuf>,
    visited_states: &mut FxHashSet<(PathBuf, usize)>,
) -> Result<()> {
    let Some((part, rest)) = parts.split_first() else { return Ok(()) };
    // With several `**`, the number of routes to a directory grows exponentially.
    if matches!(part, ComponentPattern::AnyDirectories)
        && !visited_states.insert((dir.to_owned(), rest.len()))
    {
        return Ok(());
    }
    let absolute_path = root.join(dir);
    let entries = match std::fs::read_dir(&absolute_path) {
        Err(error) if is_not_found(&error) => return Ok(()),
        entries => entries.io_context("list", absolute_path.display())?,
    };
    if let ComponentPattern::AnyDirectories = part {
        walk_directory(root, dir, rest, paths, visited_states)?;
    }
    for entry in entries {
        let entry = entry.io_context("list", absolute_path.display())?;
        let name = entry.file_name();
        if !part.matches(&name.to_string_lossy()) {
            continue;
        }
        let file_type = entry.file_type().io_context("list", absolute_path.display())?;
        if file_type.is_file()
            && (matches!(part, ComponentPattern::AnyDirectories) || !rest.is_empty())
        {
            continue;
        }
        let mut path = PathBuf::with_capacity(dir.as_os_str().len() + name.len() + 1);
        path.extend([dir.as_os_str(), &name]);
        let is_output = || OUTPUT_MARKERS.iter().any(|name| entry.path().join(name).exists());
        if let ComponentPattern::AnyDirectories = part {
            if file_type.is_dir() && !is_output() {
                walk_directory(root, &path, parts, paths, visited_states)?;
            }
        } else if !rest.is_empty() {
            if !is_output() {
                walk_directory(root, &path, rest, paths, visited_states)?;
            }
        } else if file_type.is_file() || (file_type.is_symlink() && entry.path().is_file()) {
            paths.push(path);
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn expand_in_temp_dir(files: &[&str], dir: &str, pattern: &str) -> Vec<Utf8PathBuf> {
        let temp_dir = tempfile::tempdir().unwrap();
        let root = Utf8Path::from_path(temp_dir.path()).unwrap();
        for file in files {
            std::fs::create_dir_all(root.join(file).parent().unwrap()).unwrap();
            std::fs::write(root.join(file), "").unwrap();
        }
        expand_pattern(root, dir.into(), pattern, &Origin::Default).unwrap()
    }

    #[test]
    fn sorts_matches_and_skips_hidden_files() {
        let files = ["s/b.c", "s/a.c", "s/.#a.c", "s/a.h", "s/deep/c.c"];
        assert_eq!(expand_in_temp_dir(&files, "", "s/*.c"), ["s/a.c", "s/b.c"]);
        assert_eq!(expand_in_temp_dir(&files, "s/deep", "../[a].{c,h}"), ["s/a.c", "s/a.h"]);
    }

    #[test]
    fn recursive_pattern_skips_build_directories() {
        let files = ["a.c", "x/y/b.c", "build/devel/.gantry/log", "build/devel/gen/g.c"];
        assert_eq!(expand_in_temp_dir(&files, "", "**/*.c"), ["a.c", "x/y/b.c"]);
    }

    #[test]
    fn brackets_in_existing_names_match_literally() {
        let files = ["v[1]/a[2].c", "v[1]/b.c"];
        assert_eq!(expand_in_temp_dir(&files, "v[1]", "a[2].c"), ["v[1]/a[2].c"]);
        assert_eq!(expand_in_temp_dir(&files, "v[1]", "*.c"), files);
        let matcher = PathMatcher::new("v[1]".into(), "*.c", &Origin::Default).unwrap();
        assert!(matcher.matches("v[1]/b.c".into()));
        assert!(!matcher.matches("v1/b.c".into()) && !matcher.matches("v[1]/x/b.c".into()));
    }
}
