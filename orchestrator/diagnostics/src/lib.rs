//! Origins, diagnostics and events of Gantry.
//!
//! This crate is an implementation detail of `gantry-build`, with no stable API.

pub mod ansi;
pub mod columns;
pub mod diagnostic;
pub mod event;
pub mod origin;
pub mod redact;
