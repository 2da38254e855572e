//! Redirects CMake's output to a log file, and extracts the warnings and errors.

use std::fs::{self, File};
use std::io::Write;
use std::os::fd::OwnedFd;

use camino::Utf8PathBuf;
use gantry_diagnostics::diagnostic::{IoContext, Result};
use rustix::stdio;

const UNUSED_VARIABLES: &str = "Manually-specified variables were not used by the project:";

/// The prefixes of the progress lines of CMake, make, Ninja and the `cmake` crate.
const PROGRESS_PREFIXES: [&str; 7] =
    ["-- ", "[", "running: ", "cargo:", "ninja: no work", "make[", "gmake["];

pub struct Log {
    path: Utf8PathBuf,
    stderr: OwnedFd,
}

impl Log {
    /// Redirects standard output and standard error of this process and its children to `path`.
    pub fn capture_output(path: Utf8PathBuf) -> Result<Log> {
        let redirect_output = || -> std::io::Result<OwnedFd> {
            let file = File::create(&path)?;
            let stderr = stdio::stderr().try_clone_to_owned()?;
            stdio::dup2_stdout(&file)?;
            stdio::dup2_stderr(&file)?;
            Ok(stderr)
        };
        Ok(Log { stderr: redirect_output().io_context("write", &path)?, path })
    }

    /// Restores standard error, and returns the warnings and errors. An unused variable is reported
    /// only if it is in `user_variables`.
    pub fn finish_capture(self, user_variables: &[&str]) -> Result<String> {
        let restore_and_read_log = || -> std::io::Result<Vec<u8>> {
            std::io::stdout().flush()?;
            stdio::dup2_stderr(&self.stderr)?;
            fs::read(&self.path)
        };
        Ok(extract_diagnostics(
            &String::from_utf8_lossy(&restore_and_read_log().io_context("read", &self.path)?),
            user_variables,
        ))
    }
}

fn extract_diagnostics(log: &str, user_variables: &[&str]) -> String {
    let mut diagnostic_lines: Vec<String> = Vec::new();
    // Before its first command, the `cmake` crate logs the environment variables that it reads.
    let mut lines = log.lines().skip_while(|line| !line.starts_with("running: ")).peekable();
    while let Some(line) = lines.next() {
        if line.trim() == UNUSED_VARIABLES {
            diagnostic_lines.pop();
            while let Some(name) = lines.next_if(|line| line.is_empty() || line.starts_with(' ')) {
                if user_variables.contains(&name.trim()) {
                    diagnostic_lines
                        .push(format!("warning: the CMake project does not use `{}`", name.trim()));
                }
            }
        } else if !line.is_empty()
            && !PROGRESS_PREFIXES.iter().any(|prefix| line.starts_with(prefix))
        {
            diagnostic_lines.push(line.to_owned());
        }
    }
    diagnostic_lines.into_iter().map(|line| line + "\n").collect()
}
