//! Builds a project twice, varying each condition that must not affect the outputs.

mod compare;
mod project_copy;

use std::time::{Duration, Instant};

use camino::Utf8Path;
use gantry_diagnostics::diagnostic::{Diagnostic, Error, IoContext, Result};
use gantry_diagnostics::event::Events;
use gantry_engine::exec::Interrupt;
use gantry_engine::graph::FileId;
use gantry_plan::plan::{Plan, PlanInputs};

use self::project_copy::{ProjectCopy, Variation};

/// `arguments` follow `gantry build` in each copy; `goals` are the files of `plan` that they select.
pub fn verify_reproducibility(
    inputs: PlanInputs,
    plan: &Plan,
    goals: &[FileId],
    arguments: &[String],
    jobs: usize,
    interrupt: &Interrupt,
    events: &Events,
) -> Result<()> {
    // Outlives the temporary directory, so that a signal does not prevent its removal.
    let _deferral = interrupt.defer();
    let temp_dir = tempfile::Builder::new()
        .prefix("gantry-verify-")
        .tempdir()
        .io_context("create", "a temporary directory")?;
    let temp_path =
        Utf8Path::from_path(temp_dir.path()).ok_or_else(|| Error::failed("TMPDIR is not UTF-8"))?;
    let variations = [
        Variation {
            name: "first",
            umask: 0o022,
            jobs,
            time_zone: "UTC0",
            locale: "C",
            copies_in_reverse_order: false,
        },
        Variation {
            name: "the-second",
            umask: 0o077,
            jobs: jobs + 3,
            time_zone: "XYZ-14",
            locale: "C.UTF-8",
            copies_in_reverse_order: true,
        },
    ];
    let mut build_directories = Vec::new();
    let mut end_time = None;
    for variation in &variations {
        let copy = ProjectCopy::create(&inputs.validated_settings.settings, variation, temp_path)?;
        // Timestamps with one-second resolution must also differ between the builds.
        let elapsed = end_time.map_or(Duration::MAX, |end_time: Instant| end_time.elapsed());
        std::thread::sleep(Duration::from_millis(1100).saturating_sub(elapsed));
        events.emit_status(
            "Building",
            format!(
                "{} with umask {:03o} and {} jobs",
                copy.build_dir, variation.umask, variation.jobs
            ),
        );
        copy.build(arguments, interrupt, events)?;
        end_time = Some(Instant::now());
        build_directories.push(copy.build_dir);
    }
    let (file_count, differences) = compare::compare_builds(
        inputs.config_values,
        plan,
        goals,
        [&build_directories[0], &build_directories[1]],
    )?;
    if differences.is_empty() {
        events.emit_status("Verified", format!("{file_count} files are the same in both builds"));
        return Ok(());
    }
    _ = temp_dir.keep();
    let summary = Diagnostic::error("the build is not reproducible").note(format!(
        "both builds are kept:\n  {}\n  {}",
        build_directories[0], build_directories[1]
    ));
    Err(Error::Failed(differences.into_iter().chain([summary]).collect()))
}
