//! `cargo xtask ci`: checks formatting and lints, and runs every test, fastest first.

use std::collections::BTreeSet;

use crate::Result;
use crate::shell::{self, get_repository_root};

const LINT_BUILD_DIR: &str = "target/lint";

pub fn run_checks() -> Result {
    run_command_line("cargo fmt --all --check")?;
    run_command_line("shellcheck .ci/run")?;
    run_command_line(
        "shellcheck --shell=bash --severity=error orchestrator/generated/gantry.bash",
    )?;
    lint_vendor()?;
    run_command_line("cargo check --workspace --locked")?;
    run_command_line("cargo check -p gantry-build --no-default-features --locked")?;
    run_command_line(
        "cargo clippy --workspace --all-targets --all-features --locked -- -D warnings",
    )?;
    run_command_line("cargo test --workspace --all-features --locked --no-fail-fast")
}

/// Runs the test that checks the generated files, with `GANTRY_TEST_REFRESH` set so that it
/// rewrites them.
pub fn refresh_generated_files() -> Result {
    run_command_line(
        "env GANTRY_TEST_REFRESH=1 cargo test --quiet --package gantry-build --lib generated_files",
    )
}

fn run_command_line(line: &str) -> Result {
    shell::run_command(&line.split(' ').collect::<Vec<_>>())
}

/// clang-tidy reads each source, host or device, with the flags that Gantry compiles it with.
fn lint_vendor() -> Result {
    let xtask = std::env::current_exe()?.to_string_lossy().into_owned();
    let strict_warnings = "--set=warnings=all,extra,error";
    shell::run_command(&[
        &xtask,
        "build",
        "-B",
        LINT_BUILD_DIR,
        "--enable-stats",
        strict_warnings,
        "CC=clang-22",
    ])?;
    let database =
        std::fs::read(get_repository_root().join(LINT_BUILD_DIR).join("compile_commands.json"))?;
    let commands: Vec<serde_json::Value> = serde_json::from_slice(&database)?;
    let files = commands.iter().filter_map(|command| command["file"].as_str());
    let files: BTreeSet<_> = files.filter(|file| file.starts_with("vendor/")).collect();
    let clang_tidy = ["clang-tidy-22", "--quiet", "-p", LINT_BUILD_DIR];
    shell::run_command(&clang_tidy.into_iter().chain(files).collect::<Vec<_>>())?;
    // CMake compiles these, so they are not in the database.
    let sources = "vendor/crc32c/src/crc32c.c vendor/crc32c/src/sse42.c";
    run_command_line(&format!(
        "clang-tidy-22 --quiet {sources} -- -Ivendor/crc32c/include -msse4.2"
    ))?;
    let strict_flags = "-Werror=dev -Werror=deprecated --warn-uninitialized --log-level=WARNING";
    run_command_line(&format!(
        "cmake {strict_flags} -G Ninja -S vendor/crc32c -B {LINT_BUILD_DIR}-cmake"
    ))
}
