//! `cargo xtask bench`: times Gantry and baseline build tools on the same inputs, in one run.

mod autotools;
mod build;
mod configure;
mod device;
mod harness;
mod packaging;
mod remangle;
mod remote;
mod subcommands;

use crate::Result;
use harness::Harness;

#[derive(clap::Args)]
pub struct Options {
    /// The suite to run. By default all but `autotools` run, at their default sizes
    #[command(subcommand)]
    suite: Option<Suite>,
    /// How many times to repeat a fast measurement. The median is reported
    #[arg(long, global = true, default_value_t = 9)]
    runs: usize,
    /// Time this binary, and do not build one
    #[arg(long, global = true)]
    gantry: Option<camino::Utf8PathBuf>,
}

#[derive(clap::Subcommand)]
enum Suite {
    /// An imported Autotools project, compared with its `configure && make`
    Autotools(autotools::Options),
    /// No-op, incremental, clean and cached builds of many small sources, compared with CMake +
    /// Ninja + ccache
    Build(build::Options),
    /// Lists of probes with a cold and a warm cache, compared with Meson, CMake and Autoconf
    Configure(configure::Options),
    /// An OpenCL library for two triples and four variants, compared with CMake + Ninja
    Device(device::Options),
    /// Four remangled variants of libclc, compared with four runs of opt
    Remangle,
    /// Restoring a build from a BuildGrid cache on loopback, compared with compiling
    Remote(remote::Options),
    /// Installing and packaging, compared with `cmake --install` and CPack
    #[command(name = "ship")]
    Packaging(packaging::Options),
    /// Every subcommand and a build script, on projects of increasing size
    #[command(name = "verbs")]
    Subcommands(subcommands::Options),
}

pub fn run_suites(options: &Options) -> Result {
    let harness = Harness::new(options.gantry.as_deref(), options.runs)?;
    match &options.suite {
        Some(Suite::Autotools(options)) => autotools::run_suite(&harness, options),
        Some(Suite::Build(options)) => build::run_suite(&harness, options),
        Some(Suite::Configure(options)) => configure::run_suite(&harness, options),
        Some(Suite::Device(options)) => device::run_suite(&harness, options),
        Some(Suite::Remangle) => remangle::run_suite(&harness),
        Some(Suite::Remote(options)) => remote::run_suite(&harness, options),
        Some(Suite::Packaging(options)) => packaging::run_suite(&harness, options),
        Some(Suite::Subcommands(options)) => subcommands::run_suite(&harness, options),
        None => {
            configure::run_suite(&harness, &Default::default())?;
            remangle::run_suite(&harness)?;
            build::run_suite(&harness, &Default::default())?;
            remote::run_suite(&harness, &Default::default())?;
            device::run_suite(&harness, &Default::default())?;
            packaging::run_suite(&harness, &Default::default())?;
            subcommands::run_suite(&harness, &Default::default())
        }
    }
}
