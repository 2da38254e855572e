//! `gantry test`.

use std::num::NonZeroU64;
use std::time::Duration;

use camino::Utf8PathBuf;
use gantry_base::fs::remove_path;
use gantry_config::manifest::targets::Kind;
use gantry_config::report_file::JUNIT;
use gantry_config::settings::{SavedSettingsPolicy, keys};
use gantry_diagnostics::diagnostic::{Diagnostic, Error, IoContext, Result};
use gantry_plan::overwrite_guard;

use super::last_build;
use super::skipped::SkipPolicy;
use crate::pipeline::{Pipeline, resolve_job_count};
use crate::session::Builder;
use crate::testing::{TestCounts, TestRunner, get_test_paths, junit, select_tests};

const DEFAULT_REPORT_PATH: &str = "tests/junit.xml";

#[derive(clap::Args)]
pub struct Options {
    /// Only the tests whose names contain one of these, or match it as a pattern
    #[arg(value_name = "FILTER")]
    filters: Vec<String>,
    /// Print the tests' names, and build nothing
    #[arg(long)]
    list: bool,
    /// The timeout of tests that set none
    #[arg(long, value_name = "SECONDS", default_value = "300")]
    timeout: NonZeroU64,
    /// Where to write the JUnit report [default: tests/junit.xml in the build directory]
    #[arg(long, value_name = "FILE")]
    junit: Option<Utf8PathBuf>,
    #[command(flatten)]
    skip_policy: SkipPolicy,
}

pub fn run_test(options: &Options, pipeline: &Pipeline, builder: &Builder) -> Result<()> {
    let events = &builder.events;
    if options.list {
        let plan = pipeline.configure(SavedSettingsPolicy::Load)?.create_plan(events)?;
        let selection = select_tests(&plan, &options.filters)?;
        selection.runnable_tests.iter().for_each(|(_, test)| events.emit_data(&test.name));
        plan.report_skipped_targets(events);
        return Ok(());
    }
    let session = builder.start_session(pipeline)?;
    let (configured_project, plan) = (&session.configured_project, &session.plan);
    let settings = &configured_project.validated_settings.settings;
    let selection = select_tests(plan, &options.filters)?;
    let (ids, tests): (Vec<_>, Vec<_>) = selection.runnable_tests.iter().copied().unzip();
    let needs_emulator = configured_project.validated_settings.is_cross()?
        && tests.iter().any(|test| test.is_for_host);
    if needs_emulator && settings.get_command(keys::EMULATOR).is_empty() {
        let error = Diagnostic::error("the tests are built for another machine");
        return Err(error.hint("specify an emulator, as in `--set emulator=qemu-aarch64`").into());
    }
    let mut output_paths: Vec<_> = tests.iter().copied().flat_map(get_test_paths).collect();
    if options.junit.is_none() {
        output_paths.push(DEFAULT_REPORT_PATH.to_owned());
    }
    overwrite_guard::reserve_test_outputs(&plan.graph, &output_paths)?;
    let report_path = match &options.junit {
        Some(path) => pipeline.loader.environment.current_dir.join(path),
        None => settings.build_dir.join(DEFAULT_REPORT_PATH),
    };
    // If the build fails, no stale report must remain.
    match options.junit {
        Some(_) => JUNIT.discard_report(&report_path)?,
        None => remove_path(&report_path).io_context("remove", &report_path)?,
    }
    options.skip_policy.check_targets(selection.list_skipped_targets(plan))?;
    last_build::record_test_build(settings)?;

    session.build(&plan.list_test_prerequisites(&ids))?;
    let runner = TestRunner {
        settings,
        events,
        jobs: resolve_job_count(builder.jobs),
        timeout: Duration::from_secs(options.timeout.get()),
        interrupt: &builder.interrupt,
    };
    let reports = runner.run_tests(&tests, &selection.skipped_tests)?;
    junit::write_report(&report_path, &configured_project.manifest.project.name, &reports)?;
    if options.filters.is_empty() {
        plan.report_skipped_targets(events);
    }
    if !configured_project.manifest.targets.iter().any(|target| target.kind == Kind::Test) {
        let warning = Diagnostic::warning("the project has no tests");
        events.emit_diagnostic(&warning.hint("add a target with `kind = \"test\"`"));
    }
    match TestCounts::from_reports(&reports) {
        counts if counts.failed_count > 0 => Err(Error::failed(format!("tests: {counts}"))),
        counts => {
            events.emit_status("Tested", counts.to_string());
            Ok(())
        }
    }
}
