//! Gantry's toolchains, flag checks, configure stage and planner.
//!
//! This crate is an implementation detail of `gantry-build`, with no stable API.

pub mod configure;
pub mod device;
pub mod external_sources;
pub mod flags;
pub mod lock;
pub mod overwrite_guard;
mod path_pattern;
pub mod plan;

/// Changes with the code of this crate.
pub const SOURCE_DIGEST: &str = env!("SOURCE_DIGEST");
