//! Restores the project of the `build` suite from a BuildGrid cache on loopback, with and without
//! added latency.

#[path = "../../../orchestrator/tests/e2e/engine/servers.rs"]
mod servers;

use std::fs;

use self::servers::{Server, SimulatedNetwork};
use super::build::write_project;
use super::harness::{Harness, capture_stdout, print_comparison, remove_directory, time_command};
use crate::Result;
use crate::shell::get_repository_root;

const PROGRAM_PATH: &str = "build/devel/bin/app";

#[derive(clap::Args)]
pub struct Options {
    /// The number of sources
    #[arg(long, default_value_t = Options::default().sources)]
    sources: usize,
    /// The round-trip times to add to the loopback connection, in milliseconds
    #[arg(long, value_delimiter = ',', default_values_t = Options::default().latency)]
    latency: Vec<u64>,
}

impl Default for Options {
    fn default() -> Options {
        Options { sources: 3000, latency: vec![0, 20, 100] }
    }
}

pub fn run_suite(harness: &Harness, options: &Options) -> Result {
    println!(
        "{} sources and a remote cache; every build starts with an empty local cache",
        options.sources
    );
    let server = Server::start_buildgrid(get_repository_root(), |config| config)?;
    let (writer_dir, reader_dir) =
        (harness.create_directory("writer")?, harness.create_directory("reader")?);
    write_project(&writer_dir, options.sources)?;
    write_project(&reader_dir, options.sources)?;
    let reset_build = |dir: &camino::Utf8Path| {
        remove_directory(&dir.join("build")).and(remove_directory(&harness.get_cache_dir()?))
    };
    let create_build_command = |dir, port| {
        let setting = format!("--set=remote-cache=grpc://127.0.0.1:{port}/main");
        harness.create_command(dir, &["gantry", "build", &setting])
    };

    reset_build(&writer_dir)?;
    let compile_time =
        time_command(&mut harness.create_command(&writer_dir, &["gantry", "build"]))?;
    let expected = fs::read(writer_dir.join(PROGRAM_PATH))?;
    reset_build(&writer_dir)?;
    let upload_time = time_command(
        create_build_command(&writer_dir, server.port).arg("--set=remote-cache-write=true"),
    )?;
    print_comparison("compile and upload", upload_time, &[("compiling", compile_time)]);

    for &latency in &options.latency {
        let port = match latency {
            0 => server.port,
            _ => SimulatedNetwork::with_round_trip(latency).start_proxy(server.port)?,
        };
        reset_build(&reader_dir)?;
        let events =
            capture_stdout(create_build_command(&reader_dir, port).arg("--message-format=json"))?;
        if events.contains(r#""outcome":"ran""#)
            || fs::read(reader_dir.join(PROGRAM_PATH))? != expected
        {
            let hint = "`--gantry` needs a binary with the feature `remote-cache`";
            return Err(
                format!("the remote cache did not restore the program\nhint: {hint}").into()
            );
        }
        let restore_time = harness
            .measure_median(&mut create_build_command(&reader_dir, port), || {
                reset_build(&reader_dir)
            })?;
        print_comparison(
            &format!("restore, {latency} ms latency"),
            restore_time,
            &[("compiling", compile_time)],
        );
    }
    Ok(())
}
