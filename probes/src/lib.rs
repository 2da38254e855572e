//! Batched, cached checks of C and C++ toolchains, like those of a `configure` script. The results
//! are those of one compile per check, in a fraction of the time.
//!
//! In a `build.rs`, start from the [`cc::Build`] that will compile your code:
//!
//! ```no_run
#![doc = include_str!("../examples/build.rs")]
//! ```
//!
//! Elsewhere, create a [`Prober`], get a [`Compiler`] from it, and run probes:
//!
//! ```
//! use std::sync::Arc;
//! use gantry_probes::{Check, CompilerSpec, Context, Language, Options, Probe, Prober, Value};
//!
//! let prober = Prober::new(Options::new("/".into(), std::env::vars().collect()));
//! let spec = CompilerSpec { language: Language::C, command: vec![], target: None, flags: vec![] };
//! let context = Arc::new(Context::new(prober.compiler(&spec)?));
//! let answers = prober.run(&[
//!     Probe::new(&context, Check::Header("stdio.h".into())),
//!     Probe::new(&context, Check::SizeOf("char".into())),
//! ])?;
//! assert_eq!(answers[0].value, Value::Bool(true));
//! assert_eq!(answers[1].value, Value::Integer(1));
//! # Ok::<(), gantry_probes::Error>(())
//! ```
//!
//! Pass as many probes as possible to one call of [`Prober::run`], which batches them and runs
//! them in parallel. A crash, a timeout or a broken toolchain is an [`Error`], never a false
//! result.

mod build_script;
mod cache;
mod check;
mod compiler;
mod format1_digest;
pub mod header;
pub mod inputs;
pub mod options;
mod pkg_config;
mod probe_log;
mod prober;
mod process;
mod program;
mod solve;
mod sysroot;
mod tool;
mod triple;
pub mod variables;
mod version;

pub use gantry_base::process::Signals;
use gantry_base::{error, lock};

pub use build_script::{BuildScript, ProbeResults};
pub use cache::clear_cache;
pub use check::{Answer, Check, Context, Execution, Place, Probe, Value, to_macro_name};
pub use compiler::{Compiler, CompilerSpec, Family, Language};
pub use error::{Error, ErrorKind, Result};
pub use format1_digest::Format1Recipe;
pub use pkg_config::{Package, PackageQuery};
pub use probe_log::{CommandOutput, ProbeLog, shell_quote};
pub use prober::{Event, Observer, Options, Prober};
pub use sysroot::Sysroot;
pub use tool::{Tool, ToolCommand};
pub use triple::Triple;
pub use version::{Version, find_version};

/// Changes with the code of this crate.
#[doc(hidden)]
pub const SOURCE_DIGEST: &str = env!("SOURCE_DIGEST");
