//! The errors and warnings of the remangler.

use std::fmt;

pub type Result<T> = std::result::Result<T, ModuleError>;

/// The text of an error or a warning.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Message {
    pub summary: String,
    /// Details, such as a tool's stderr.
    pub note: Option<String>,
    pub hint: Option<String>,
}

impl Message {
    pub(super) fn new(summary: String) -> Message {
        Message { summary, note: None, hint: None }
    }

    pub(super) fn with_note(self, note: String) -> Message {
        Message { note: Some(note), ..self }
    }

    pub(super) fn with_hint(self, hint: impl Into<String>) -> Message {
        Message { hint: Some(hint.into()), ..self }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// No backend can remangle the input.
    InvalidInput,
    /// The bitstream backend does not support the input. The text backend may.
    NeedsTextBackend,
    /// An LLVM tool could not be run, or rejected the remangled module.
    ToolFailure,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RemangleError {
    pub kind: ErrorKind,
    pub message: Message,
}

impl RemangleError {
    pub(super) fn invalid_input(message: Message) -> RemangleError {
        RemangleError { kind: ErrorKind::InvalidInput, message }
    }

    pub(super) fn tool_failure(message: Message) -> RemangleError {
        RemangleError { kind: ErrorKind::ToolFailure, message }
    }
}

impl fmt::Display for RemangleError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message.summary)
    }
}

impl std::error::Error for RemangleError {}

/// Why a module could not be rewritten. It stays small, because the bitstream reader returns it.
#[derive(Debug)]
pub enum ModuleError {
    NotBitcode,
    Corrupt(&'static str),
    /// Possibly valid, but outside the bitstream backend's allow-lists.
    Unsupported(Box<str>),
    /// Valid, but no backend can produce a correct result.
    Unrepresentable(Box<Message>),
}

impl ModuleError {
    #[cold]
    pub fn unsupported(reason: impl Into<Box<str>>) -> ModuleError {
        ModuleError::Unsupported(reason.into())
    }

    #[cold]
    pub fn unsupported_record(block_name: &str, code: u64) -> ModuleError {
        ModuleError::unsupported(format!(
            "it has a {block_name} record of an unknown kind or layout (code {code})"
        ))
    }

    pub fn unrepresentable(cause: String, hint: &str) -> ModuleError {
        ModuleError::Unrepresentable(Box::new(Message::new(cause).with_hint(hint)))
    }

    /// Converts to the public error type. `input_name` identifies the module in the message.
    pub fn into_remangle_error(self, input_name: &str) -> RemangleError {
        let message = match self {
            ModuleError::NotBitcode => {
                let hint =
                    "bitcode comes from `clang -emit-llvm -c`, or from `llvm-as` for a `.ll` file";
                Message::new(format!("`{input_name}` is not LLVM bitcode")).with_hint(hint)
            }
            ModuleError::Corrupt(cause) => {
                Message::new(format!("`{input_name}` is corrupt bitcode: {cause}"))
                    .with_hint("build or copy the file again")
            }
            ModuleError::Unsupported(reason) => {
                let summary = format!("`{input_name}` needs LLVM's textual IR, because {reason}");
                let message = Message::new(summary);
                return RemangleError { kind: ErrorKind::NeedsTextBackend, message };
            }
            ModuleError::Unrepresentable(cause) => {
                let summary = format!("cannot remangle `{input_name}`: {}", cause.summary);
                Message { summary, ..*cause }
            }
        };
        RemangleError::invalid_input(message)
    }
}
