//! Reports the constructs that are not translated. Every skipped construct gets a note.

use camino::Utf8PathBuf;
use gantry_diagnostics::diagnostic::Diagnostic;

use super::location::Location;
use crate::analysis::{BUILD_DIR, SOURCE_DIR};
use crate::text;

#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Note {
    pub location: Location,
    pub description: String,
    /// Whether `make`, `make check` or `make install` uses the construct.
    pub affects_build: bool,
}

/// Normalizes whitespace and placeholders in `text`, and truncates it for a message.
pub fn abbreviate_text(text: &str) -> String {
    const MAX_LENGTH: usize = 80;
    let text = text.replace(SOURCE_DIR, ".").replace(BUILD_DIR, ".");
    let text = text.replace(|character| text::decode_symbol(character).is_some(), "...");
    let normalized_text = text.split_whitespace().collect::<Vec<_>>().join(" ");
    match normalized_text.char_indices().nth(MAX_LENGTH) {
        Some((end, _)) => format!("{} ...", &normalized_text[..end]),
        None => normalized_text,
    }
}

/// Returns one warning per note that affects the build, and one summary of the other notes.
pub fn make_warnings(notes: &[(Utf8PathBuf, Note)]) -> Vec<Diagnostic> {
    let mut notes: Vec<_> = notes.iter().map(|(_, note)| note).collect();
    notes.sort();
    notes.dedup();
    let (build_notes, unused_notes): (Vec<_>, Vec<_>) =
        notes.into_iter().partition(|note| note.affects_build);
    let mut warnings = Vec::new();
    if !unused_notes.is_empty() {
        let mut summary =
            Diagnostic::warning("skipped constructs that no build or install target depends on");
        for note in unused_notes {
            summary = summary.label(&note.location.to_origin(), &note.description);
        }
        warnings.push(summary);
    }
    for note in build_notes {
        let warning = Diagnostic::warning(format!("cannot translate {}", note.description));
        let hint = "if you need it, add it to the directory's manifest";
        warnings.push(warning.with_origin(&note.location.to_origin()).hint(hint));
    }
    warnings
}
