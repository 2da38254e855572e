//! `gantry __worker`: steps that run a library written for `build.rs`.
//!
//! Such a library reads the process environment, prints, panics and exits, so it runs in a separate
//! process. The engine starts that process like any other tool and captures its output.

mod arguments;
#[cfg(feature = "bindgen")]
mod bindgen;
mod cmake;

use std::panic::{self, AssertUnwindSafe};

use camino::Utf8Path;

use gantry_config::environment::Environment;
use gantry_diagnostics::diagnostic::{Error, IoContext, Result};
use gantry_diagnostics::event::Events;

use self::arguments::JobArguments;

/// The first argument of a worker process. `--` and the job's name follow it.
pub const SUBCOMMAND: &str = "__worker";

/// Runs the job that the first of `arguments` names.
pub fn run_job(arguments: &[String], environment: &Environment, events: &Events) -> Result<()> {
    let (name, options) =
        arguments.split_first().ok_or_else(|| Error::failed("the worker has no job name"))?;
    match name.as_str() {
        #[cfg(feature = "bindgen")]
        "bindgen" => {
            JobArguments::parse_job(options, bindgen::Job::from_arguments)?.generate_bindings()
        }
        "cmake" => JobArguments::parse_job(options, cmake::Job::from_arguments)?
            .build_project(environment, events),
        "cmake-launcher" => {
            JobArguments::parse_job(options, cmake::launcher::Job::from_arguments)?.exec_compiler()
        }
        _ => Err(Error::failed(format!("unknown worker job `{name}`"))),
    }
}

/// Converts a panic in `call`, with which a library reports failure, to an error.
fn catch_panic<T>(call: impl FnOnce() -> T) -> Result<T> {
    panic::set_hook(Box::new(|_| {}));
    let outcome = panic::catch_unwind(AssertUnwindSafe(call));
    drop(panic::take_hook());
    outcome.map_err(|payload| {
        let text = payload.downcast_ref::<String>().map(String::as_str);
        let text =
            text.or(payload.downcast_ref::<&str>().copied()).unwrap_or("the library panicked");
        Error::failed(text.trim().lines().next().unwrap_or(text))
    })
}

/// Writes `read_files` to `path` as a Makefile rule, which the engine reads.
fn write_depfile(path: &Utf8Path, read_files: impl IntoIterator<Item: AsRef<str>>) -> Result<()> {
    let mut text = String::from("output:");
    for file in read_files {
        text.push_str(" \\\n ");
        text.push_str(&file.as_ref().replace('$', "$$").replace(' ', "\\ ").replace('#', "\\#"));
    }
    std::fs::write(path, text + "\n").io_context("write", path)
}
