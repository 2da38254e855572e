//! Source locations in makefiles, and the check for cyclic or excessive nesting.

use std::fmt;
use std::rc::Rc;

use camino::{Utf8Path, Utf8PathBuf};
use gantry_diagnostics::diagnostic::{Diagnostic, Result};
use gantry_diagnostics::origin::Origin;

/// The maximum nesting depth of conditionals, includes, subdirectories and rule chains.
pub const MAX_DEPTH: usize = 60;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Location {
    /// Relative to the project root.
    pub file: Rc<str>,
    pub line: u32,
}

impl fmt::Display for Location {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}:{}", self.file, self.line)
    }
}

impl Location {
    pub fn to_origin(&self) -> Origin {
        Origin::Described(self.to_string().into())
    }

    pub fn make_error(&self, message: impl Into<String>) -> Diagnostic {
        Diagnostic::error(message).with_origin(&self.to_origin())
    }
}

/// Rejects `next` if pushing it on `stack` forms a cycle or exceeds [`MAX_DEPTH`]. `subject` names
/// the nested items in the error.
pub fn check_nesting(
    stack: &[Utf8PathBuf],
    next: &Utf8Path,
    subject: &str,
    location: &Location,
) -> Result<()> {
    if let Some(start) = stack.iter().position(|ancestor| ancestor == next) {
        let chain = stack[start..].iter().map(|path| path.as_str()).chain([next.as_str()]);
        let chain = chain.collect::<Vec<_>>().join(" -> ");
        return Err(location
            .make_error(format!("{subject} form a cycle: {chain}"))
            .hint("remove one")
            .into());
    }
    if stack.len() > MAX_DEPTH {
        return Err(location
            .make_error(format!("{subject} are nested more than {MAX_DEPTH} deep"))
            .into());
    }
    Ok(())
}
