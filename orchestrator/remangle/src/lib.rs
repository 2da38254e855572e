//! Makes a bitcode library written in OpenCL C callable from C++, for each host ABI.
//!
//! `name` remangles one symbol name, and `plan` computes the new names of a whole module. Two
//! backends apply a plan: `bitcode` edits the bitstream, and `text` edits the output of `llvm-dis`.

mod bitcode;
mod bitstream;
mod error;
mod name;
mod plan;
mod text;
mod variant;

pub use bitcode::Identity;
pub use error::{ErrorKind, Message, RemangleError};
pub use text::TextTools;
pub use variant::{CharSign, FileNames, LongWidth, Variant};

/// Changes with the code of this crate.
pub const SOURCE_DIGEST: &str = env!("SOURCE_DIGEST");

/// Part of the cache key of a result. It changes whenever the output for the same input changes.
pub const FORMAT_VERSION: u32 = 1;

#[derive(Debug)]
pub struct Remangled {
    /// The bitcode of each variant, in the requested order.
    pub modules: Vec<Vec<u8>>,
    pub warnings: Vec<Message>,
}

/// Reads the producer and target triple of `bitcode`. `input_name` identifies it in messages.
pub fn read_identity(input_name: &str, bitcode: &[u8]) -> Result<Identity, RemangleError> {
    bitcode::File::open(bitcode)
        .map(|file| file.identity)
        .map_err(|error| error.into_remangle_error(input_name))
}

/// Produces `variants` of `bitcode` with the bitstream backend, which runs no process.
///
/// After an error of kind [`ErrorKind::NeedsTextBackend`], call [`remangle_as_text`].
pub fn remangle_bitstream(
    input_name: &str,
    bitcode: &[u8],
    variants: &[Variant],
) -> Result<Remangled, RemangleError> {
    let (modules, unparsed_names) = bitcode::File::open(bitcode)
        .and_then(|file| bitcode::rewrite_module(&file, variants))
        .map_err(|error| error.into_remangle_error(input_name))?;
    Ok(Remangled::new(input_name, modules, &unparsed_names))
}

/// Produces `variants` of `bitcode` with the slower text backend, which accepts any record. It is
/// also the test oracle for the bitstream backend.
pub fn remangle_as_text(
    input_name: &str,
    bitcode: &[u8],
    variants: &[Variant],
    tools: &TextTools,
) -> Result<Remangled, RemangleError> {
    let (modules, unparsed_names) = text::rewrite_module(input_name, bitcode, variants, tools)?;
    Ok(Remangled::new(input_name, modules, &unparsed_names))
}

impl Remangled {
    fn new(input_name: &str, modules: Vec<Vec<u8>>, unparsed_names: &[String]) -> Remangled {
        let mut warnings = Vec::new();
        if let [first_name, other_names @ ..] = unparsed_names {
            let mut note = format!("cannot parse the mangled name `{first_name}`");
            if !other_names.is_empty() {
                note += &format!(" and {} more", other_names.len());
            }
            warnings.push(
                Message::new(format!("`{input_name}` has symbols that were not remangled"))
                    .with_note(note)
                    .with_hint(
                        "in these functions `long` stays 64 bits wide and `char` stays signed",
                    ),
            );
        }
        Remangled { modules, warnings }
    }
}
