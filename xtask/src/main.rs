//! `cargo xtask`: every subcommand of `gantry`, and this repository's maintenance tasks.

mod bench;
mod ci;
mod shell;
mod tools;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::{Parser, Subcommand};

use tools::Purpose;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Check formatting and lints, and run every test
    Ci,
    /// Refresh the completions, man page, schemas and reference
    Codegen,
    /// Benchmark Gantry against other build tools
    Bench(bench::Options),
}

const HELP: &str = "
This repository's maintenance tasks:
  ci               Check formatting and lints, and run every test
  codegen          Refresh the completions, man page, schemas and reference
  bench            Benchmark Gantry against other build tools
  --install-tools  With any subcommand: first install the missing tools";

fn main() -> ExitCode {
    let mut arguments: Vec<OsString> = std::env::args_os().collect();
    let should_install =
        arguments.extract_if(.., |argument| argument == "--install-tools").count() > 0;
    let subcommand =
        arguments.get(1).and_then(|subcommand| subcommand.to_str()).unwrap_or_default().to_owned();
    let purpose = match subcommand.as_str() {
        "ci" => Purpose::Test,
        "bench" => Purpose::Bench,
        _ => Purpose::Build,
    };
    let install_result =
        if should_install { tools::install_missing_tools(purpose) } else { Ok(()) };
    if install_result.is_ok() && !Task::has_subcommand(&subcommand) {
        let status = gantry_build::run(arguments);
        if matches!(subcommand.as_str(), "--help" | "-h") {
            println!("{HELP}");
        }
        return status;
    }
    let task_result = install_result.and_then(|()| match Task::parse_from(arguments) {
        Task::Ci => tools::require_tools(purpose).and_then(|()| ci::run_checks()),
        Task::Codegen => ci::refresh_generated_files(),
        Task::Bench(options) => bench::run_suites(&options),
    });
    match task_result {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

#[test]
fn every_xtask_command_in_the_manual_parses() {
    let docs = shell::get_repository_root().join("docs").read_dir_utf8().unwrap();
    let pages = docs
        .map(|page| page.unwrap().into_path())
        .chain([shell::get_repository_root().join("README.md")]);
    let text: String = pages
        .filter(|page| page.is_file())
        .map(|page| std::fs::read_to_string(page).unwrap())
        .collect();
    let command_pattern = regex_lite::Regex::new("(?m)(?:^|`)cargo (xtask [a-z][^`\n]*)").unwrap();
    let lines: Vec<_> =
        command_pattern.captures_iter(&text).map(|captures| captures[1].to_owned()).collect();
    assert!(lines.len() > 2);
    for line in lines {
        let mut arguments = shlex::split(&line).unwrap();
        arguments.retain(|argument| argument != "--install-tools");
        let parse_result = if Task::has_subcommand(&arguments[1]) {
            Task::try_parse_from(&arguments).map(drop)
        } else {
            gantry_build::cli::create_command().try_get_matches_from(&arguments).map(drop)
        };
        if let Some(error) = parse_result.err().filter(clap::Error::use_stderr) {
            panic!("`cargo {line}`: {error}");
        }
    }
}
