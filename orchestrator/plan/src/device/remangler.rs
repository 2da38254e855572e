//! Selects the remangler's backend, and converts its errors and warnings to diagnostics.

use gantry_diagnostics::diagnostic::{Diagnostic, Error, Result};
use gantry_remangle::{ErrorKind, Identity, Message, RemangleError};
use gantry_remangle::{Remangled, TextTools, Variant};

/// Produces `variants` of `bitcode`. `input_name` identifies it in messages.
///
/// `find_text_tools` is called only if the bitstream backend does not support the module.
pub fn remangle_module(
    input_name: &str,
    bitcode: &[u8],
    variants: &[Variant],
    find_text_tools: impl FnOnce(&Identity) -> Result<TextTools>,
) -> Result<Remangled> {
    let fallback_reason = match gantry_remangle::remangle_bitstream(input_name, bitcode, variants) {
        Err(error) if error.kind == ErrorKind::NeedsTextBackend => error.message.summary,
        result => return result.map_err(convert_error),
    };
    let identity = gantry_remangle::read_identity(input_name, bitcode).map_err(convert_error)?;
    find_text_tools(&identity)
        .and_then(|tools| {
            gantry_remangle::remangle_as_text(input_name, bitcode, variants, &tools)
                .map_err(convert_error)
        })
        .map_err(|error| add_note(error, &fallback_reason))
}

pub fn to_error_diagnostic(message: &Message) -> Diagnostic {
    add_details(Diagnostic::error(&message.summary), message)
}

pub fn to_warning_diagnostic(message: &Message) -> Diagnostic {
    add_details(Diagnostic::warning(&message.summary), message)
}

fn add_details(mut diagnostic: Diagnostic, message: &Message) -> Diagnostic {
    diagnostic.notes.extend(message.note.clone());
    Diagnostic { hint: message.hint.clone(), ..diagnostic }
}

fn convert_error(error: RemangleError) -> Error {
    let diagnostic = to_error_diagnostic(&error.message);
    match error.kind {
        ErrorKind::InvalidInput | ErrorKind::NeedsTextBackend => diagnostic.into(),
        ErrorKind::ToolFailure => diagnostic.into_failure(),
    }
}

fn add_note(mut error: Error, note: &str) -> Error {
    if let Error::Failed(diagnostics) | Error::InvalidInput(diagnostics) = &mut error {
        for diagnostic in diagnostics {
            diagnostic.notes.push(note.to_owned());
        }
    }
    error
}
