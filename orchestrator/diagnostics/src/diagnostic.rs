//! Errors and warnings as data: the failure, its causes with their origins, and a remedy.

use std::fmt;
use std::sync::Arc;

use crate::origin::Origin;
use crate::redact::redact_credentials;

/// The maximum number of diagnostics in one error. Computing suggestions for more is slow.
pub const MAX_DIAGNOSTICS: usize = 50;

/// Longer names get no suggestion, because edit distance is quadratic in the length.
const MAX_NAME_LENGTH: usize = 200;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a subcommand failed. The variant determines the exit status.
#[derive(Debug)]
pub enum Error {
    /// A step, test, tool or file system operation failed.
    Failed(Vec<Diagnostic>),
    /// The user's input is invalid.
    InvalidInput(Vec<Diagnostic>),
    /// An `unsettled` value was read. Configure defers this error; elsewhere it is invalid input.
    Unresolved(Arc<Diagnostic>),
    Interrupted,
}

impl Error {
    pub fn failed(message: impl Into<String>) -> Error {
        Diagnostic::error(message).into_failure()
    }

    /// Returns one invalid-input error with all of `diagnostics`, or `Ok` if there are none.
    pub fn reject_all(mut diagnostics: Vec<Diagnostic>) -> Result<()> {
        if diagnostics.len() > MAX_DIAGNOSTICS {
            diagnostics.truncate(MAX_DIAGNOSTICS);
            diagnostics
                .push(Diagnostic::error(format!("only the first {MAX_DIAGNOSTICS} are shown")));
        }
        if diagnostics.is_empty() { Ok(()) } else { Err(Error::InvalidInput(diagnostics)) }
    }

    /// Adds a label with `origin` and `text` to each diagnostic.
    pub fn label(self, origin: &Origin, text: &str) -> Error {
        let add_labels = |diagnostics: Vec<Diagnostic>| {
            diagnostics.into_iter().map(|diagnostic| diagnostic.label(origin, text)).collect()
        };
        match self {
            Error::Failed(diagnostics) => Error::Failed(add_labels(diagnostics)),
            Error::InvalidInput(diagnostics) => Error::InvalidInput(add_labels(diagnostics)),
            Error::Unresolved(cause) => Arc::unwrap_or_clone(cause).label(origin, text).into(),
            Error::Interrupted => self,
        }
    }

    pub fn get_exit_status(&self) -> u8 {
        match self {
            Error::Failed(_) => 1,
            Error::InvalidInput(_) | Error::Unresolved(_) => 2,
            Error::Interrupted => 130,
        }
    }

    pub fn diagnostics(&self) -> &[Diagnostic] {
        match self {
            Error::Failed(diagnostics) | Error::InvalidInput(diagnostics) => diagnostics,
            Error::Unresolved(cause) => std::slice::from_ref(cause),
            Error::Interrupted => &[],
        }
    }
}

/// `?` on a diagnostic reports invalid input, the common case.
impl From<Diagnostic> for Error {
    fn from(diagnostic: Diagnostic) -> Error {
        Error::InvalidInput(vec![diagnostic])
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Error::Interrupted = self {
            return writeln!(f, "interrupted");
        }
        self.diagnostics()
            .iter()
            .try_for_each(|diagnostic| f.write_str(&redact_credentials(&diagnostic.to_string())))
    }
}

impl std::error::Error for Error {}

/// Adds the attempted `operation` and its `path` to an I/O error.
pub trait IoContext<T> {
    fn io_context(self, operation: &str, path: impl fmt::Display) -> Result<T>;
}

impl<T> IoContext<T> for std::io::Result<T> {
    fn io_context(self, operation: &str, path: impl fmt::Display) -> Result<T> {
        self.map_err(|error| Error::failed(format!("cannot {operation} `{path}`: {error}")))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    Error,
    Warning,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    pub severity: Severity,
    pub message: String,
    /// The origin of each value involved, with an explanation.
    pub labels: Vec<(Origin, String)>,
    /// Supporting details, such as a tool's output.
    pub notes: Vec<String>,
    pub hint: Option<String>,
}

impl Diagnostic {
    pub fn error(message: impl Into<String>) -> Diagnostic {
        let message = message.into();
        Diagnostic { severity: Severity::Error, message, labels: vec![], notes: vec![], hint: None }
    }

    pub fn warning(message: impl Into<String>) -> Diagnostic {
        Diagnostic { severity: Severity::Warning, ..Diagnostic::error(message) }
    }

    pub fn with_origin(self, origin: &Origin) -> Diagnostic {
        self.label(origin, "")
    }

    pub fn label(mut self, origin: &Origin, text: impl Into<String>) -> Diagnostic {
        self.labels.push((origin.clone(), text.into()));
        self
    }

    pub fn note(mut self, text: impl Into<String>) -> Diagnostic {
        self.notes.push(text.into());
        self
    }

    /// Adds a note for each of the first `max_count` lines, and one with the number of omitted
    /// lines.
    pub fn with_note_list(
        mut self,
        lines: impl IntoIterator<Item: ToString>,
        max_count: usize,
    ) -> Diagnostic {
        let mut lines = lines.into_iter();
        self.notes.extend(lines.by_ref().take(max_count).map(|line| line.to_string()));
        match lines.count() {
            0 => self,
            omitted_count => self.note(format!("and {omitted_count} more")),
        }
    }

    pub fn hint(mut self, text: impl Into<String>) -> Diagnostic {
        self.hint = Some(text.into());
        self
    }

    /// Suggests the candidate closest to `input`, or lists the candidates if there are at most 16.
    pub fn suggest_closest(
        self,
        input: &str,
        candidates: impl IntoIterator<Item: AsRef<str>>,
    ) -> Diagnostic {
        let candidates: Vec<_> = candidates.into_iter().collect();
        let candidates: Vec<&str> = candidates.iter().map(AsRef::as_ref).collect();
        match find_closest_match(input, candidates.iter().copied()) {
            Some(name) => self.hint(format!("did you mean `{name}`?")),
            None if (1..=16).contains(&candidates.len()) => {
                self.hint(format!("the choices are `{}`", candidates.join("`, `")))
            }
            None => self,
        }
    }

    pub fn into_failure(self) -> Error {
        Error::Failed(vec![self])
    }
}

/// Returns the candidate with the smallest edit distance to `input`, if it is a likely typo.
pub fn find_closest_match<'a>(
    input: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    if input.len() > MAX_NAME_LENGTH {
        return None;
    }
    let normalize_name = |name: &str| name.to_lowercase().replace('_', "-");
    let input = normalize_name(input);
    let max_distance = (input.len() / 3).max(1);
    candidates
        .into_iter()
        .filter(|name| name.len().abs_diff(input.len()) <= max_distance)
        .map(|name| (strsim::osa_distance(&input, &normalize_name(name)), name))
        .filter(|(distance, _)| *distance <= max_distance)
        .min_by_key(|(distance, _)| *distance)
        .map(|(_, name)| name)
}

/// Formats as plain text that starts with the severity, which the terminal renderer colours.
impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let severity = match self.severity {
            Severity::Error => "error",
            Severity::Warning => "warning",
        };
        writeln!(f, "{severity}: {}", self.message)?;
        let locations: Vec<_> = self.labels.iter().map(|(origin, _)| origin.to_string()).collect();
        let width =
            locations.iter().map(|location| location.chars().count()).max().unwrap_or(0).min(48);
        for (location, (origin, text)) in locations.iter().zip(&self.labels) {
            writeln!(f, "{}", format!("  {location:width$}  {text}").trim_end())?;
            if let Some((_, line)) = origin.get_line() {
                writeln!(f, "    | {}", line.trim())?;
            }
        }
        for line in self.notes.iter().flat_map(|note| note.lines()) {
            writeln!(f, "{}", format!("  {line}").trim_end())?;
        }
        self.hint.iter().try_for_each(|hint| writeln!(f, "hint: {hint}"))
    }
}

impl From<gantry_base::error::Error> for Error {
    fn from(error: gantry_base::error::Error) -> Error {
        let diagnostic = Diagnostic::error(error.message).note(error.detail);
        let diagnostic = Diagnostic { hint: error.hint, ..diagnostic };
        match error.kind {
            gantry_base::error::ErrorKind::System => diagnostic.into_failure(),
            _ => diagnostic.into(),
        }
    }
}
