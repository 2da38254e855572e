//! The inputs of a compile or a link: from its depfile if it is plain, and otherwise from a trace.

pub mod depfile;
mod headers;
mod plain;
mod scan;
mod tool_state;

pub use gantry_base::{
    Content, Digest, DirHandle, DiscoveredInputs, FileSnapshot, FileStat, Hasher, Timestamp,
};

pub use self::headers::{HeaderSearch, Scanner, TraceScope};
pub use self::plain::is_plain_compile;
pub(crate) use self::plain::is_plain_link;
pub use self::scan::{HeaderReference, IncludeScan, parse_include_directive};
pub use self::tool_state::ToolState;
