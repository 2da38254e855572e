//! Starts the process of a step: its arguments, its launcher and its environment.

use std::fs::{self, File};
use std::process::Command;

use gantry_base::fs::remove_path;
use gantry_base::process::{Process, ProcessOutput};
use gantry_base::trace::FileTrace;
use gantry_diagnostics::diagnostic::{IoContext, Result};

use super::StepExecutor;
use crate::exec::outputs::StepOutputs;
use crate::graph::{CommandSpec, Invocation, Launcher, Pool, Step};
use gantry_base::with_parent_directory;

/// GCC passes its options in one environment variable, which Linux limits to 128 KiB.
const MAX_COMMAND_LENGTH: usize = 100_000;

const MAX_CAPTURE_SIZE: usize = 16 << 20;

/// The parameters that can differ between the runs of one step.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct RunMode<'a> {
    /// The value of `SOURCE_DATE_EPOCH`.
    pub date: Option<&'a str>,
    /// The command's inputs can be discovered only by tracing it.
    pub needs_trace: bool,
}

impl RunMode<'_> {
    /// Skips a transparent launcher if a trace is needed: a compiler cache or a remote compiler
    /// would hide reads from the tracer, and would not track those inputs itself.
    pub fn select_launcher(self, step: &Step) -> Option<&Launcher> {
        step.get_launcher().filter(|launcher| !(self.needs_trace && launcher.is_transparent))
    }

    pub fn is_traced(self, step: &Step) -> bool {
        self.needs_trace || step.get_launcher().is_some_and(|launcher| !launcher.is_transparent)
    }

    pub fn add_launcher(self, step: &Step, argv: &[String]) -> Vec<String> {
        match self.select_launcher(step) {
            Some(launcher) => {
                [&launcher.prefix_arguments, argv, &launcher.suffix_arguments].concat()
            }
            None => argv.to_vec(),
        }
    }
}

impl StepExecutor<'_> {
    pub(super) fn run_command(
        &self,
        outputs: &StepOutputs,
        run: &CommandSpec,
        invocation: &Invocation,
        mode: RunMode,
        slot_count: usize,
    ) -> Result<ProcessOutput> {
        let StepOutputs { graph, step, .. } = outputs;
        let depfile = &invocation.depfile;
        with_parent_directory(depfile, || {
            depfile.parent().map_or(Ok(()), |parent| parent.metadata().map(drop))
        })
        .and_then(|()| remove_path(depfile))
        .io_context("write", depfile)?;
        let launcher = mode.select_launcher(step);
        let mut argv = mode.add_launcher(step, &invocation.argv);
        let length: usize = argv.iter().map(|argument| argument.len() + 9).sum();
        if let Some(retained_count) =
            run.response_file_after.filter(|_| length > MAX_COMMAND_LENGTH)
        {
            let retained_count = retained_count.max(1)
                + launcher.map_or(0, |launcher| launcher.prefix_arguments.len());
            let path = depfile.with_extension("rsp");
            fs::write(&path, format_response_file(&argv.split_off(retained_count)))
                .io_context("write", &path)?;
            argv.push(format!("@{path}"));
        }
        let mut command = self.create_command(outputs, &argv, mode);
        if let Some(directory) = run.directory.map(|directory| graph.get_absolute_path(directory)) {
            fs::create_dir_all(&directory).io_context("create", &directory)?;
            command.current_dir(directory);
        }
        if step.pool == Pool::AllFreeTokens {
            command.env("NUM_JOBS", slot_count.to_string());
        }
        let stdout = run.stdout.map(|output| outputs.get_absolute_destination(output));
        let stdout =
            stdout.map(|path| File::create(&path).io_context("write", &path)).transpose()?;
        let process = Process {
            merges_stderr: stdout.is_none(),
            stdout,
            max_capture_size: MAX_CAPTURE_SIZE,
            is_traced: mode.is_traced(step),
            ..Process::new(command)
        };
        let _token = self.acquire_local_token(step, launcher.is_some());
        self.process_runner.run(process).io_context("run", &argv[0])
    }

    /// Runs `argv` only to trace its reads. Returns `None` if it fails or cannot be traced.
    pub(super) fn trace_command(
        &self,
        outputs: &StepOutputs,
        argv: &[String],
        mode: RunMode,
    ) -> Result<Option<FileTrace>> {
        let command = self.create_command(outputs, argv, mode);
        let process = Process { is_traced: true, max_capture_size: 0, ..Process::new(command) };
        let _token = self.acquire_local_token(outputs.step, false);
        let output = self.process_runner.run(process).ok();
        Ok(output.filter(ProcessOutput::is_success).and_then(|output| output.trace))
    }

    /// A step that counts against `launcher-jobs` has no token yet, and needs one to run locally.
    fn acquire_local_token(&self, step: &Step, uses_launcher: bool) -> Option<impl Sized> {
        let has_no_token =
            self.checker.options.launcher_jobs.is_some() && step.get_launcher().is_some();
        if has_no_token && !uses_launcher {
            self.jobserver.acquire(|| self.is_stopping())
        } else {
            None
        }
    }

    fn create_command(&self, outputs: &StepOutputs, argv: &[String], mode: RunMode) -> Command {
        let (options, step) = (self.checker.options, outputs.step);
        let mut command = Command::new(&argv[0]);
        command.args(&argv[1..]).current_dir(outputs.graph.layout().root());
        command.env_clear().envs(&options.unkeyed_variables);
        if step.get_launcher().is_some() {
            command.envs(&options.launcher_variables);
        }
        if matches!(step.pool, Pool::Link | Pool::Jobserver) {
            let makeflags = self.jobserver.format_makeflags();
            command.envs(["MAKEFLAGS", "CARGO_MAKEFLAGS"].map(|name| (name, &makeflags)));
        }
        let step_variables = step.tools.iter().flat_map(|tools| &tools.environment);
        command.envs(
            options.keyed_variables.iter().chain(step_variables).map(|(name, value)| (name, value)),
        );
        command.envs(mode.date.map(|date| ("SOURCE_DATE_EPOCH", date)));
        command
    }
}

/// Formats `arguments` as an `@file` for GCC, Clang and binutils.
fn format_response_file(arguments: &[String]) -> String {
    let quote_argument = |argument: &String| {
        format!("\"{}\"\n", argument.replace('\\', "\\\\").replace('"', "\\\""))
    };
    arguments.iter().map(quote_argument).collect()
}
