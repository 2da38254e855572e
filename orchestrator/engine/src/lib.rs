//! Gantry's build graph, scheduler, build log and caches.
//!
//! This crate is an implementation detail of `gantry-build`, with no stable API.

pub mod cycle;
pub mod exec;
pub mod graph;

/// Changes with the code of this crate.
pub const SOURCE_DIGEST: &str = env!("SOURCE_DIGEST");
