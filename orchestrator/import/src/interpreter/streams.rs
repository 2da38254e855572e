//! The shell's file descriptors and the buffers of command substitutions.

use std::rc::Rc;

use crate::decision_diagram::{DecisionDiagram, Guard};
use crate::text::SymbolicText;

#[derive(Clone, Default)]
pub enum Stream {
    /// Reads return nothing, and writes are discarded.
    #[default]
    Null,
    Input(SymbolicText),
    /// An index into [`StreamTable::captures`].
    Capture(usize),
    /// An absolute path in the virtual file system.
    File(Rc<str>),
    /// `confdefs.h`: each write defines macros.
    Macros,
}

#[derive(Default)]
pub struct StreamTable {
    /// Indexed by file descriptor.
    pub streams: [Stream; 10],
    /// The output of each active command substitution or pipeline stage, innermost last.
    pub captures: Vec<SymbolicText>,
}

impl StreamTable {
    /// Whether output to `descriptor` is kept rather than discarded.
    pub fn is_consumed(&self, descriptor: usize) -> bool {
        !matches!(self.streams[descriptor], Stream::Null)
    }

    pub fn read_stdin(&self, diagram: &DecisionDiagram, path_condition: Guard) -> SymbolicText {
        match &self.streams[0] {
            Stream::Input(text) => text.simplify_under(diagram, path_condition),
            _ => SymbolicText::default(),
        }
    }
}
