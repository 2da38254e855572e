//! The origin of a value, recorded so that diagnostics can show its location.

use std::fmt;
use std::ops::{Deref, Range};
use std::sync::{Arc, OnceLock};

use crate::redact::contains_credentials;

/// The text of a file that values were read from.
#[derive(Debug)]
pub struct SourceFile {
    /// As shown to the user: relative to the project where possible.
    pub name: String,
    pub text: String,
    /// The byte offset of each newline, computed on first use.
    line_ends: OnceLock<Vec<usize>>,
}

impl SourceFile {
    pub fn new(name: &str, text: String) -> Arc<SourceFile> {
        Arc::new(SourceFile { name: name.to_owned(), text, line_ends: OnceLock::new() })
    }

    /// Returns the zero-based index and the byte range of the line that contains `offset`.
    fn find_line(&self, offset: usize) -> (usize, Range<usize>) {
        let find_line_ends = || memchr::memchr_iter(b'\n', self.text.as_bytes()).collect();
        let ends = self.line_ends.get_or_init(find_line_ends);
        let index = ends.partition_point(|&end| end < offset);
        let start = index.checked_sub(1).map_or(0, |previous| ends[previous] + 1);
        (index, start..ends.get(index).copied().unwrap_or(self.text.len()))
    }
}

impl PartialEq for SourceFile {
    fn eq(&self, other: &SourceFile) -> bool {
        (&self.name, &self.text) == (&other.name, &other.text)
    }
}

impl Eq for SourceFile {}

/// A longer line is truncated to this many bytes around the value.
const MAX_LINE_LENGTH: usize = 240;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Origin {
    #[default]
    Default,
    File {
        file: Arc<SourceFile>,
        span: Range<usize>,
    },
    Environment {
        name: Arc<str>,
        value: Arc<str>,
    },
    Argument(Arc<str>),
    /// Any other origin, as a description such as "package `numa`".
    Described(Arc<str>),
}

impl Origin {
    /// Returns the location at byte `offset` of the file `name`, whose content is `text`.
    pub fn from_offset(name: &str, text: String, offset: usize) -> Origin {
        Origin::File { file: SourceFile::new(name, text), span: offset..offset }
    }

    /// Returns the value's source text, if the origin is a file.
    pub fn get_source_text(&self) -> Option<&str> {
        let Origin::File { file, span } = self else { return None };
        file.text.get(span.clone())
    }

    /// Returns the one-based number and the text of the line on which the value starts.
    pub fn get_line(&self) -> Option<(usize, &str)> {
        let Origin::File { file, span } = self else { return None };
        let (index, line) = file.find_line(span.start);
        // A truncated URL could not be recognised and redacted when it is printed.
        if contains_credentials(&file.text[line.clone()]) {
            return Some((index + 1, &file.text[line]));
        }
        let max_start = line.end.saturating_sub(MAX_LINE_LENGTH).max(line.start);
        let start = span.start.saturating_sub(MAX_LINE_LENGTH / 4).clamp(line.start, max_start);
        let [start, end] = [start, line.end.min(start + MAX_LINE_LENGTH)]
            .map(|offset| file.text.floor_char_boundary(offset));
        Some((index + 1, &file.text[start..end]))
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Origin::Default => f.write_str("default"),
            Origin::File { file, .. } => match self.get_line() {
                Some((number, _)) => write!(f, "{}:{number}", file.name),
                None => f.write_str(&file.name),
            },
            Origin::Environment { name, value } => write!(f, "environment {name}={value}"),
            Origin::Argument(text) => write!(f, "argument {text}"),
            Origin::Described(text) => f.write_str(text),
        }
    }
}

/// A value with its origin.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Located<T> {
    pub value: T,
    pub origin: Origin,
}

impl<T> Located<T> {
    pub fn new(value: T, origin: Origin) -> Self {
        Located { value, origin }
    }

    pub fn map<U>(self, transform: impl FnOnce(T) -> U) -> Located<U> {
        Located { value: transform(self.value), origin: self.origin }
    }
}

impl<T> Deref for Located<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}
