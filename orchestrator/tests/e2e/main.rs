//! Tests that write a small project, run the real `gantry` binary on it, and run what it built.

pub mod support;

mod cli;
mod manual;

mod engine;

mod flags;

mod configure;
mod settings;

mod targets;

mod external_sources;

mod lock;
mod stored;

mod device;
mod remangle;
mod verify;

mod packaging;

mod import;

mod inputs;
