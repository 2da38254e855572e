//! The error type of probes and file operations. An error is never a negative probe result.

use std::fmt;

pub type Result<T> = std::result::Result<T, Error>;

/// The broad cause of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// A compiler or another tool is not installed.
    NotFound,
    /// The request is malformed, or this toolchain does not support it.
    Rejected,
    /// The toolchain fails on a trivial program, or passes one that must fail.
    Toolchain,
    /// A crash, a signal, a timeout or an I/O failure.
    System,
}

/// An error message with optional details and a hint.
#[derive(Clone, Debug)]
pub struct Error {
    pub kind: ErrorKind,
    pub message: String,
    /// The command and its output. May be empty.
    pub detail: String,
    pub hint: Option<String>,
    /// The index of the failed probe, in the list given to `Prober::run`.
    pub probe: Option<usize>,
}

impl Error {
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Error {
        Error { kind, message: message.into(), detail: String::new(), hint: None, probe: None }
    }

    pub fn rejected(message: impl Into<String>) -> Error {
        Error::new(ErrorKind::Rejected, message)
    }

    pub fn detail(self, detail: impl Into<String>) -> Error {
        Error { detail: detail.into(), ..self }
    }

    pub fn hint(self, hint: impl Into<String>) -> Error {
        Error { hint: Some(hint.into()), ..self }
    }

    pub fn with_probe_index(self, probe: usize) -> Error {
        Error { probe: Some(probe), ..self }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.message)?;
        for line in self.detail.lines() {
            write!(formatter, "\n  {line}")?;
        }
        self.hint.iter().try_for_each(|hint| write!(formatter, "\nhint: {hint}"))
    }
}

impl std::error::Error for Error {}

pub trait IoContext<T> {
    fn io_context(self, operation: &str, path: impl fmt::Display) -> Result<T>;
}

impl<T> IoContext<T> for std::io::Result<T> {
    fn io_context(self, operation: &str, path: impl fmt::Display) -> Result<T> {
        self.map_err(|error| {
            Error::new(ErrorKind::System, format!("cannot {operation} `{path}`: {error}"))
        })
    }
}
