//! Runs the process of one test, with a timeout and a log file.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::process::Command;
use std::time::Duration;

use camino::Utf8Path;
use gantry_base::process::{Process, ProcessRunner, Termination};
use gantry_diagnostics::diagnostic::{Error, IoContext, Result};

/// A test that prints in a loop would fill the disk long before its timeout.
const MAX_LOG_SIZE: u64 = 1 << 30;
const MAX_TAIL_SIZE: u64 = 64 << 10;

pub enum TestTermination {
    Exited(i32),
    Abnormal(String),
}

/// Redirects output to the file `log`. A child process that outlives the test would keep a pipe open.
pub fn run_process(
    command: Command,
    log: &Utf8Path,
    timeout: Duration,
    runner: &ProcessRunner,
) -> Result<TestTermination> {
    let program = command.get_program().display().to_string();
    let process = Process {
        stdout: Some(File::create(log).io_context("write", log)?),
        merges_stderr: true,
        timeout: Some(timeout),
        max_output_size: MAX_LOG_SIZE,
        ..Process::new(command)
    };
    Ok(TestTermination::Abnormal(match runner.run(process).map(|output| output.termination) {
        Ok(Termination::Exited(status)) => return Ok(TestTermination::Exited(status)),
        Ok(Termination::Interrupted) => return Err(Error::Interrupted),
        Ok(Termination::Signaled(signal)) => format!("killed by signal {signal}"),
        Ok(Termination::TimedOut) => format!("timed out after {} s", timeout.as_secs()),
        Ok(Termination::OutputTooLarge) => "output exceeded 1 GiB".into(),
        Err(error) => format!("cannot start `{program}`: {error}"),
    }))
}

/// Reads the last `MAX_TAIL_SIZE` bytes of `log`.
pub fn read_log_tail(log: &Utf8Path) -> Result<String> {
    let read_content = || -> std::io::Result<String> {
        let mut file = File::open(log)?;
        let skipped_size = file.metadata()?.len().saturating_sub(MAX_TAIL_SIZE);
        file.seek(SeekFrom::Start(skipped_size))?;
        let mut bytes = Vec::new();
        file.take(MAX_TAIL_SIZE).read_to_end(&mut bytes)?;
        let truncation_notice = if skipped_size > 0 {
            format!("[{skipped_size} bytes skipped]\n")
        } else {
            String::new()
        };
        Ok(truncation_notice + &String::from_utf8_lossy(&bytes))
    };
    read_content().io_context("read", log)
}
