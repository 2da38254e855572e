//! Configures and builds C, C++ and GPU projects.
//!
//! `run` is the entire `gantry` command, for an `xtask` crate. [`BuildScript`] builds a project
//! from a `build.rs`.
//!
//! | Feature | Default | Provides |
//! |---|---|---|
//! | `cli` | yes | `run` and the `gantry` binary |
//! | `bindgen` | yes | Targets of the kind `bindings` |
//! | `remote-cache` | no | The remote cache client |

// The shared modules have items that only subcommands use.
#![cfg_attr(not(feature = "cli"), allow(dead_code))]

mod build_script;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
#[cfg(all(test, feature = "cli"))]
mod codegen;
#[cfg(feature = "cli")]
mod init;
mod pipeline;
mod project;
mod session;
mod step_environment;
#[cfg(feature = "cli")]
mod testing;
mod ui;
#[cfg(feature = "cli")]
mod verify;
mod worker;

pub use build_script::BuildScript;
#[cfg(feature = "cli")]
pub use cli::run;

/// A hash of this crate's sources.
const SOURCE_DIGEST: &str = env!("SOURCE_DIGEST");
