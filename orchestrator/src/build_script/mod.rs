//! Builds a `Gantry.toml` from a `-sys` crate's `build.rs`.

mod link_directives;
mod rerun_directives;

use std::process::ExitCode;

use camino::Utf8PathBuf;
use gantry_config::environment::Environment;
use gantry_config::manifest::targets::Kind;
use gantry_config::settings::{Arguments, SavedSettingsPolicy, keys};
use gantry_diagnostics::diagnostic::{Diagnostic, Error, Result};
use gantry_diagnostics::event::Events;
use gantry_diagnostics::origin::Origin;
use gantry_engine::exec::Interrupt;
use gantry_engine::graph::FileId;

use crate::pipeline::{Pipeline, ProbeOptions};
use crate::project::ProjectLoader;
use crate::session::{BuildSession, Builder};
use crate::ui::{Ui, UiOptions};
use crate::worker;

/// Builds native targets for Cargo's target and profile, and emits Cargo's link directives.
///
/// ```no_run
/// fn main() -> std::process::ExitCode {
///     gantry_build::BuildScript::new("native").target("chunk").target("chunk-bindings").run()
/// }
/// ```
///
/// The crate then has `include!(env!("GANTRY_CHUNK_BINDINGS"))`.
#[must_use]
pub struct BuildScript {
    directory: Utf8PathBuf,
    targets: Vec<String>,
    arguments: Vec<String>,
}

impl BuildScript {
    /// `directory` contains the `Gantry.toml`, and is relative to the crate.
    pub fn new(directory: impl Into<Utf8PathBuf>) -> BuildScript {
        BuildScript { directory: directory.into(), targets: Vec::new(), arguments: Vec::new() }
    }

    /// Builds this target, and links it if it is a library. With none, every library and every
    /// `bindings` target is built.
    pub fn target(mut self, name: impl Into<String>) -> BuildScript {
        self.targets.push(name.into());
        self
    }

    /// Adds a setting in command-line syntax, such as `--enable-stats` or `--with-numa`.
    pub fn arg(mut self, argument: impl Into<String>) -> BuildScript {
        self.arguments.push(argument.into());
        self
    }

    /// Return this from `main`, and do nothing with side effects before it: CMake and bindgen run
    /// in copies of the build script, which start from `main` again.
    #[must_use]
    pub fn run(self) -> ExitCode {
        let environment = Environment::capture();
        let ui =
            Ui::new(&UiOptions::default(), environment.as_ref().unwrap_or(&Environment::default()));
        let events = ui.create_event_handle();
        let result = environment.and_then(|environment| {
            match &crate::project::decode_arguments(std::env::args_os())?[..] {
                [] => self.build_targets(environment, events),
                [subcommand, separator, job @ ..]
                    if subcommand == worker::SUBCOMMAND && separator == "--" =>
                {
                    worker::run_job(job, &environment, &events)
                }
                [argument, ..] => Err(Diagnostic::error(format!(
                    "a build script takes no arguments, but received `{argument}`"
                ))
                .into()),
            }
        });
        ui.finish(result).into()
    }

    fn build_targets(&self, environment: Environment, events: Events) -> Result<()> {
        let get_cargo_variable = |name: &str| {
            let create_error =
                || Diagnostic::error(format!("`{name}` is not set: this is not a build script"));
            environment.get(name).map(str::to_owned).ok_or_else(create_error)
        };
        let [out_dir, target, host, opt_level, debug, profile] =
            ["OUT_DIR", "TARGET", "HOST", "OPT_LEVEL", "DEBUG", "PROFILE"].map(get_cargo_variable);
        let (target, opt_level) = (target?, opt_level?);
        let mut argv = vec![format!("-B{}/gantry", out_dir?)];
        if target != host? {
            argv.push(format!("--host={target}"));
        }
        let has_user_profile =
            self.arguments.iter().any(|argument| argument.starts_with("--profile"));
        if !has_user_profile && profile? == "release" && opt_level != "0" {
            argv.push("--profile=release".into());
        }
        argv.extend_from_slice(&self.arguments);
        let mut loader = ProjectLoader {
            directory: Some(self.directory.clone()),
            arguments: parse_settings(&argv)?,
            environment: environment.clone(),
            events: events.clone(),
        };

        // User settings override Cargo's, so that a distribution's `CFLAGS=-O2` causes no conflict.
        let user_settings =
            loader.resolve_settings(&loader.load_manifest()?, SavedSettingsPolicy::Ignore)?;
        let debug_info = if matches!(debug?.as_str(), "false" | "0" | "none") { "0" } else { "2" };
        let cargo_defaults = [
            (keys::OPT_LEVEL.name(), &*opt_level),
            (keys::DEBUG_INFO.name(), debug_info),
            (keys::PIC.name(), "on"),
            (keys::SHARED.name(), "false"),
        ];
        let is_overridable = |name: &str| match user_settings.get_origin_by_name(name) {
            Origin::Environment { .. } | Origin::Argument(_) => false,
            Origin::File { .. } => !has_user_profile,
            _ => true,
        };
        argv.extend(
            cargo_defaults
                .iter()
                .filter(|(name, _)| is_overridable(name))
                .map(|(name, value)| format!("--set={name}={value}")),
        );
        // Rust's linker may be unable to read the compiler's LTO format.
        if user_settings.get_text(keys::LTO).is_some_and(|lto| lto.value != "off") {
            argv.extend(
                ["c", "cxx"].map(|language| format!("--set={language}flags+=-ffat-lto-objects")),
            );
        }
        loader.arguments = parse_settings(&argv)?;

        let probe_options = ProbeOptions {
            jobs: None,
            is_batched: true,
            reruns_commands: false,
            records_inputs: true,
        };
        let interrupt = Interrupt::default();
        let pipeline =
            Pipeline { loader, probe_options, is_locked: false, interrupt: interrupt.clone() };
        let builder = Builder { jobs: None, keep_going: false, events, interrupt };
        let session = builder.start_session(&pipeline)?;
        let units = link_directives::select_targets(&session.plan, &self.targets)?;
        let goals = session.plan.list_product_files(&units);
        if !cfg!(feature = "bindgen") {
            reject_bindings_targets(&session, &goals)?;
        }
        session.build(&goals)?;
        let mut lines = link_directives::list_link_directives(&session, &units)?;
        lines.extend(rerun_directives::list_rerun_directives(&session, &goals, &target)?);
        // Cargo reads a directive to the end of its line, so a line break would start another directive.
        if let Some(line) = lines.iter().find(|line| line.contains('\n')) {
            return Err(Diagnostic::error(format!(
                "the Cargo directive {line:?} contains a line break"
            ))
            .into());
        }
        builder
            .events
            .emit_data(lines.iter().map(|line| format!("cargo::{line}\n")).collect::<String>());
        Ok(())
    }
}

/// Rejects each `bindings` target that `goals` require, even if its result is cached.
fn reject_bindings_targets(session: &BuildSession, goals: &[FileId]) -> Result<()> {
    let graph = &session.plan.graph;
    let steps = graph.compute_order()?.list_required_steps(graph, goals);
    let required_targets = session.configured_project.manifest.targets.iter().filter(|target| {
        target.kind == Kind::Bindings
            && steps.iter().any(|&step| graph.get_step(step).owner.name == target.name.value)
    });
    let errors = required_targets.map(|target| {
        let name = &target.name.value;
        Diagnostic::error(format!("target `{name}` requires the `bindgen` feature of gantry-build"))
            .with_origin(&target.name.origin)
            .hint("add `features = [\"bindgen\"]` to the build dependency in Cargo.toml")
    });
    Error::reject_all(errors.collect())
}

fn parse_settings(argv: &[String]) -> Result<Arguments> {
    let (arguments, rest) = Arguments::extract_from(argv.iter().cloned())?;
    rest.first().map_or(Ok(arguments), |argument| {
        Err(Diagnostic::error(format!("`{argument}` is not a setting")).into())
    })
}
