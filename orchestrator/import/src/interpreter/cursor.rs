//! Tracks the command being interpreted, for diagnostics and limits.

use crate::shell::{Command, CommandKind};
use crate::text;

/// The maximum number of bytes kept of a command's source.
const MAX_SOURCE_LENGTH: usize = 600;

/// The maximum number of characters quoted in a diagnostic.
const MAX_EXCERPT_LENGTH: usize = 160;

#[derive(Default)]
pub struct CommandCursor {
    pub line: u32,
    /// The source of the current command, quoted in the description of unknown values.
    pub source: String,
    /// Whether `source` is an enclosing pipeline, which is more informative than one stage.
    pub in_pipeline: bool,
    /// The nesting depth of the current command.
    pub depth: usize,
    /// The step count and line of the most expensive simple command so far.
    pub most_expensive_command: (usize, u32),
}

impl CommandCursor {
    pub fn set_command(&mut self, command: &Command) {
        if self.in_pipeline {
            return;
        }
        let mut source = command.source();
        if !matches!(command.kind, CommandKind::Simple { .. } | CommandKind::Pipeline(_)) {
            source = source.lines().next().unwrap_or(source);
        }
        self.line = command.line;
        self.source.clear();
        self.source.push_str(&source[..source.floor_char_boundary(MAX_SOURCE_LENGTH)]);
    }

    /// Formats `source` as one truncated line, with each symbol replaced by `...`.
    pub fn format_excerpt(&self) -> String {
        let collapsed_source = self.source.split_whitespace().collect::<Vec<_>>().join(" ");
        let mut excerpt: String = collapsed_source.chars().take(MAX_EXCERPT_LENGTH).collect();
        if excerpt.len() < collapsed_source.len() {
            excerpt.push_str(" ...");
        }
        excerpt.replace(|character| text::decode_symbol(character).is_some(), "...")
    }
}
