//! Runs tests that are already built, in parallel, and reports on each.

pub mod junit;
mod process;
mod select;

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};
use std::{fmt, fs};

use camino::{Utf8Path, Utf8PathBuf};
use gantry_base::process::ProcessRunner;

use self::process::TestTermination;
pub use self::select::select_tests;
use gantry_base::parallel::run_on_threads;
use gantry_config::settings::{Settings, keys};
use gantry_diagnostics::diagnostic::{Diagnostic, Error, IoContext, Result};
use gantry_diagnostics::event::{Event, Events};
use gantry_engine::exec::Interrupt;
use gantry_plan::plan::{SkippedTarget, TestCase};

/// Automake's exit status for a skipped test.
const SKIP_STATUS: i32 = 77;
/// Automake's exit status for a setup failure. It fails the test even with `should-fail`.
const HARD_ERROR_STATUS: i32 = 99;

#[derive(Debug)]
pub struct TestReport {
    pub name: String,
    pub outcome: TestOutcome,
    pub duration: Duration,
    /// The tail of the test's output.
    pub output: String,
}

#[derive(Debug)]
pub enum TestOutcome {
    Passed,
    /// With the reason, if the test could not be built.
    Skipped(Option<String>),
    Failed(String),
}

#[derive(Debug, Default)]
pub struct TestCounts {
    pub passed_count: usize,
    pub failed_count: usize,
    pub skipped_count: usize,
}

impl TestCounts {
    pub fn from_reports(reports: &[TestReport]) -> TestCounts {
        let mut counts = TestCounts::default();
        for report in reports {
            match report.outcome {
                TestOutcome::Passed => counts.passed_count += 1,
                TestOutcome::Skipped(_) => counts.skipped_count += 1,
                TestOutcome::Failed(_) => counts.failed_count += 1,
            }
        }
        counts
    }
}

impl fmt::Display for TestCounts {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            formatter,
            "{} passed, {} failed, {} skipped",
            self.passed_count, self.failed_count, self.skipped_count
        )
    }
}

/// Returns the directory and the log file of `test`, relative to the build directory.
pub fn get_test_paths(test: &TestCase) -> [String; 2] {
    ["dir", "log"].map(|extension| format!("tests/{}.{extension}", test.name))
}

pub struct TestRunner<'a> {
    pub settings: &'a Settings,
    pub events: &'a Events,
    pub jobs: usize,
    /// The default for tests that set no timeout.
    pub timeout: Duration,
    pub interrupt: &'a Interrupt,
}

impl TestRunner<'_> {
    /// Returns the reports, sorted by test name.
    pub fn run_tests(
        &self,
        tests: &[&TestCase],
        skipped_tests: &[&SkippedTarget],
    ) -> Result<Vec<TestReport>> {
        let _deferral = self.interrupt.defer();
        let mut runner = ProcessRunner::default();
        runner.signals = Some(std::sync::Arc::new(self.interrupt.clone()));
        let (serial_tests, parallel_tests): (Vec<_>, Vec<_>) =
            tests.iter().partition(|test| test.serial);
        let mut reports = self.run_in_parallel(&parallel_tests, self.jobs, &runner)?;
        reports.extend(self.run_in_parallel(&serial_tests, 1, &runner)?);
        reports.extend(skipped_tests.iter().map(|test| self.report_skipped_test(test)));
        reports.sort_by(|left, right| left.name.cmp(&right.name));
        Ok(reports)
    }

    fn report_skipped_test(&self, test: &SkippedTarget) -> TestReport {
        let report = TestReport {
            name: test.target.value.clone(),
            outcome: TestOutcome::Skipped(Some(test.skip_reason.to_string())),
            duration: Duration::ZERO,
            output: String::new(),
        };
        self.emit_report(&report, None);
        report
    }

    fn run_in_parallel(
        &self,
        tests: &[&TestCase],
        jobs: usize,
        runner: &ProcessRunner,
    ) -> Result<Vec<TestReport>> {
        let next_index = AtomicUsize::new(0);
        let run_worker = || -> Result<Vec<TestReport>> {
            let claimed_tests =
                std::iter::from_fn(|| tests.get(next_index.fetch_add(1, Ordering::Relaxed)));
            claimed_tests.map(|test| self.run_test(test, runner)).collect()
        };
        let mut reports = Vec::new();
        for worker_reports in run_on_threads(jobs.min(tests.len()), run_worker) {
            reports.extend(worker_reports?);
        }
        Ok(reports)
    }

    fn run_test(&self, test: &TestCase, runner: &ProcessRunner) -> Result<TestReport> {
        if self.interrupt.is_raised() {
            return Err(Error::Interrupted);
        }
        let [test_directory, log] =
            get_test_paths(test).map(|path| self.settings.build_dir.join(path));
        _ = fs::remove_dir_all(&test_directory);
        fs::create_dir_all(&test_directory).io_context("create", &test_directory)?;
        let is_in_build_directory = |dir: &&Utf8PathBuf| dir.starts_with(&self.settings.build_dir);
        if let Some(dir) = test.working_dir.as_ref().filter(is_in_build_directory) {
            fs::create_dir_all(dir).io_context("create", dir)?;
        }
        let emulator =
            if test.is_for_host { self.settings.get_command(keys::EMULATOR) } else { Vec::new() };
        let argv: Vec<_> = emulator.iter().chain(&test.argv).map(String::as_str).collect();
        let environment = &self.settings.environment;
        let mut command =
            environment.create_command(&argv, test.working_dir.as_ref().unwrap_or(&test_directory));
        // `LD_LIBRARY_PATH` overrides run paths, and may name an installed copy of the libraries.
        if let Some(path) = environment.get("LD_LIBRARY_PATH") {
            command.env("LD_LIBRARY_PATH", format!("{}/lib:{path}", self.settings.build_dir));
        }
        command.envs(test.environment.iter().map(|(name, value)| (name, value)));

        let timeout = test.timeout.unwrap_or(self.timeout);
        let start = Instant::now();
        let outcome = match process::run_process(command, &log, timeout, runner)? {
            TestTermination::Exited(SKIP_STATUS) => TestOutcome::Skipped(None),
            TestTermination::Exited(0) if test.should_fail => {
                TestOutcome::Failed("passed, but should fail".into())
            }
            TestTermination::Exited(0) => TestOutcome::Passed,
            TestTermination::Exited(status) if test.should_fail && status != HARD_ERROR_STATUS => {
                TestOutcome::Passed
            }
            TestTermination::Exited(status) => TestOutcome::Failed(format!("exit status {status}")),
            TestTermination::Abnormal(reason) => TestOutcome::Failed(reason),
        };
        let duration = start.elapsed();
        let report = TestReport {
            name: test.name.clone(),
            outcome,
            duration,
            output: process::read_log_tail(&log)?,
        };
        self.events.send(Event::Span { category: "test", name: &test.name, start, duration });
        self.emit_report(&report, Some(&log));
        Ok(report)
    }

    fn emit_report(&self, report: &TestReport, log: Option<&Utf8Path>) {
        let TestReport { name, outcome, duration, output } = report;
        let seconds = duration.as_secs_f64();
        let line = format!("{name} ({seconds:.2}s)");
        let outcome_name = match outcome {
            TestOutcome::Passed => "passed",
            TestOutcome::Skipped(_) => "skipped",
            TestOutcome::Failed(_) => "failed",
        };
        match outcome {
            TestOutcome::Passed => self.events.emit_status("Passed", line),
            TestOutcome::Skipped(None) => self.events.emit_status("Skipped", line),
            TestOutcome::Skipped(Some(reason)) => {
                self.events.emit_status("Skipped", format!("{name}: {reason}"))
            }
            TestOutcome::Failed(reason) => {
                let failure =
                    Diagnostic::error(format!("test `{name}` failed: {reason}")).note(output);
                let log = log.map(|log| log.strip_prefix(&self.settings.root).unwrap_or(log));
                let hint = log.map(|log| format!("its output is in `{log}`"));
                self.events.emit_diagnostic(&Diagnostic { hint, ..failure });
            }
        }
        let record = serde_json::json!({
            "event": "test", "name": name, "verdict": outcome_name, "seconds": seconds, "log": log,
        });
        self.events.send(Event::Record(&record));
    }
}
