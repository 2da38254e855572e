//! Parses the command line and dispatches to a subcommand. Each subcommand has a module.

mod build;
mod cache;
mod check;
mod clean;
mod configure;
mod explain;
mod generated;
mod graph;
mod help;
mod import;
mod init;
mod install;
mod last_build;
mod lock;

mod package;
mod profiles;
mod remangle;
mod signals;
mod skipped;
mod test;
mod uninstall;
mod usage_errors;
mod verify;

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::process::ExitCode;

use camino::Utf8PathBuf;
use clap::Parser;
use clap::error::ErrorKind;
use gantry_config::environment::Environment;
use gantry_config::settings::Arguments;
use gantry_diagnostics::diagnostic::{Error, IoContext, Result};

pub use self::help::create_command;
#[cfg(test)]
pub use self::help::create_setting_options;
use crate::pipeline::{Pipeline, ProbeOptions};
use crate::project::{ProjectLoader, decode_arguments};
use crate::session::Builder;
use crate::ui::{Ui, UiOptions};
use crate::worker;

/// Configures and builds C, C++ and GPU projects
#[derive(Parser)]
#[command(
    name = "gantry",
    version,
    subcommand_value_name = "SUBCOMMAND",
    subcommand_help_heading = "Subcommands"
)]
#[command(next_help_heading = "Global options", max_term_width = 110)]
struct Cli {
    #[command(subcommand)]
    subcommand: Subcommand,
    /// The project directory [default: the nearest project]
    #[arg(short = 'C', global = true, value_name = "DIR")]
    project_directory: Option<Utf8PathBuf>,
    /// The number of parallel jobs [default: one for each core]
    #[arg(short, long, global = true, value_name = "N", value_parser = parse_job_count)]
    jobs: Option<NonZeroUsize>,
    /// Continue after a step fails
    #[arg(short, long, global = true)]
    keep_going: bool,
    /// Compile each probe separately, and cache no result
    #[arg(long, global = true)]
    no_batch: bool,
    /// Stop if anything differs from Gantry.lock
    #[arg(long, global = true)]
    locked: bool,
    #[command(flatten)]
    ui: UiOptions,
}

fn parse_job_count(argument: &str) -> Result<NonZeroUsize, &'static str> {
    argument.parse().map_err(|_| "expected an integer, 1 or more")
}

#[derive(clap::Subcommand)]
enum Subcommand {
    /// Start a project, or write a manifest for existing sources
    Init(init::Options),
    /// Write Gantry.toml from an Autotools project
    Import(import::Options),
    /// Probe, write headers, and save the settings for later commands
    Configure(configure::Options),
    /// Configure if needed, then build
    Build(build::Options),
    /// Build the tests and run them
    Test(test::Options),
    /// Check the settings for contradictions, without building
    Check,
    /// Show the origin of a value, or why a target would be rebuilt
    Explain(explain::Options),
    /// Print the steps and their dependencies
    Graph(graph::Options),
    /// Delete the build outputs, and keep the saved settings
    Clean(clean::Options),
    /// Show, trim or clear the cache that build directories share
    Cache(cache::Options),
    /// Build the installable targets, and copy them to the prefix
    Install(install::Options),
    /// Remove the files that `install` wrote
    Uninstall(uninstall::Options),
    /// Write tarballs, .deb and .rpm packages, an SBOM and checksums
    Package(package::Options),
    /// Pin the tools, settings, probe results and external sources
    Lock,
    /// Build twice under different conditions, and compare the results
    Verify(verify::Options),
    /// List the profiles
    Profiles,
    /// Make an OpenCL bitcode library callable from C++
    Remangle(remangle::Options),
    /// Print the completion script for a shell
    Completions {
        /// The shell
        shell: generated::Shell,
    },
    /// Print the manual page: `gantry manpage | man -l -`
    Manpage,
    /// Print a JSON Schema, for an editor or a validator
    Schema {
        /// The file that it describes
        #[arg(value_enum, default_value_t)]
        file: generated::SchemaKind,
    },
    #[command(name = worker::SUBCOMMAND, hide = true)]
    Worker { arguments: Vec<String> },
}

impl Subcommand {
    fn dispatch(self, pipeline: &Pipeline, builder: &Builder) -> Result<()> {
        let loader = &pipeline.loader;
        let events = &loader.events;
        match self {
            Subcommand::Init(options) => init::run_init(&options, loader),
            Subcommand::Import(options) => import::run_import(&options, pipeline),
            Subcommand::Configure(options) => configure::run_configure(&options, pipeline),
            Subcommand::Build(options) => build::run_build(&options, pipeline, builder),
            Subcommand::Test(options) => test::run_test(&options, pipeline, builder),
            Subcommand::Check => check::run_check(pipeline),
            Subcommand::Explain(options) => explain::run_explain(&options, pipeline, builder),
            Subcommand::Graph(options) => graph::run_graph(&options, pipeline),
            Subcommand::Clean(options) => clean::run_clean(&options, pipeline),
            Subcommand::Cache(options) => cache::run_cache(&options, loader),
            Subcommand::Install(options) => install::run_install(&options, pipeline, builder),
            Subcommand::Uninstall(options) => uninstall::run_uninstall(&options, loader),
            Subcommand::Package(options) => package::run_package(&options, pipeline, builder),
            Subcommand::Lock => lock::run_lock(pipeline),
            Subcommand::Verify(options) => verify::run_verify(&options, pipeline, builder),
            Subcommand::Profiles => profiles::run_profiles(loader),
            Subcommand::Remangle(options) => remangle::run_remangle(&options, pipeline),
            Subcommand::Completions { shell } => generated::print_completions(shell, events),
            Subcommand::Manpage => generated::print_manpage(events),
            Subcommand::Schema { file } => generated::print_schema(file, events),
            Subcommand::Worker { arguments } => {
                worker::run_job(&arguments, &loader.environment, events)
            }
        }
    }
}

/// The entry point of `gantry` and of `cargo xtask`. `argv` starts with the program's name.
///
/// ```no_run
/// fn main() -> std::process::ExitCode {
///     gantry_build::run(std::env::args_os())
/// }
/// ```
pub fn run(argv: impl IntoIterator<Item = OsString>) -> ExitCode {
    let (environment, status) = match Environment::capture() {
        Ok(environment) => (environment.clone(), run_command_line(environment, argv)),
        Err(error) => (Environment::default(), Err(error)),
    };
    let report_error = |error| Ui::new(&UiOptions::default(), &environment).finish(Err(error));
    ExitCode::from(status.unwrap_or_else(report_error))
}

/// Returns the exit status, or an error that occurred before the output options were parsed.
fn run_command_line(
    environment: Environment,
    argv: impl IntoIterator<Item = OsString>,
) -> Result<u8> {
    let (cli, arguments) = parse_command_line(argv)?;
    let Cli { subcommand, project_directory, jobs, no_batch, locked, keep_going, ui } = match cli {
        Ok(cli) => cli,
        Err(usage_error) => {
            _ = usage_error.print();
            return Ok(if usage_error.use_stderr() { 2 } else { 0 });
        }
    };
    let interrupt = signals::install_handlers().io_context("handle", "signals")?;
    let _orphan_reaper = gantry_base::process::OrphanReaper::start();
    let ui = Ui::new(&ui, &environment);
    let events = ui.create_event_handle();
    // No trace shows whether a command used the clock or the network.
    let reruns_commands =
        matches!(subcommand, Subcommand::Configure(_) | Subcommand::Lock | Subcommand::Package(_));
    let pipeline = Pipeline {
        loader: ProjectLoader {
            directory: project_directory,
            arguments,
            environment,
            events: events.clone(),
        },
        probe_options: ProbeOptions {
            jobs,
            is_batched: !no_batch,
            reruns_commands,
            records_inputs: false,
        },
        is_locked: locked,
        interrupt: interrupt.clone(),
    };
    let builder = Builder { jobs, keep_going, events, interrupt };
    let outcome = ui.check_trace_path().and_then(|()| subcommand.dispatch(&pipeline, &builder));
    // Any failure after a signal is reported as the interruption.
    Ok(ui.finish(if builder.interrupt.is_raised() { Err(Error::Interrupted) } else { outcome }))
}

/// The inner error is a clap usage error, or the text for `--help` or `--version`.
fn parse_command_line(
    argv: impl IntoIterator<Item = OsString>,
) -> Result<(clap::error::Result<Cli>, Arguments)> {
    let (arguments, rest) = Arguments::extract_from(decode_arguments(argv)?)?;
    usage_errors::reject_bare_settings(&rest)?;
    let argv = [vec!["gantry".to_owned()], rest].concat();
    let cli = Cli::try_parse_from(&argv).map_err(|usage_error| match usage_error.kind() {
        ErrorKind::DisplayHelp | ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand => {
            create_command().try_get_matches_from(&argv).err().unwrap_or(usage_error)
        }
        _ => usage_error,
    });
    cli.as_ref().err().and_then(usage_errors::convert_usage_error).map_or(Ok((cli, arguments)), Err)
}
