//! Gantry's manifests, profiles, settings and stored formats.
//!
//! This crate is an implementation detail of `gantry-build`, with no stable API.

pub mod environment;
pub mod manifest;
pub mod report_file;
pub mod settings;
pub mod stored;
pub mod text_file;
pub mod vcs;
