//! Remangles four variants of a real library. The baseline is the time that `opt` needs just to
//! read and write it four times.

use std::thread;
use std::time::Instant;

use super::harness::{self, Harness};
use crate::Result;

const LIBRARY: &str = "/usr/lib/clc/amdgcn-amd-amdhsa.bc";

pub fn run_suite(harness: &Harness) -> Result {
    println!("Remangling {LIBRARY}");
    let dir = harness.create_directory("remangle")?;
    let argv = ["gantry", "remangle", LIBRARY, "--variant", "all", "-o", "out"];
    let gantry_time = harness.measure_median(&mut harness.create_command(&dir, &argv), || {
        harness::remove_directory(&dir.join("out"))
    })?;

    // The four runs are concurrent, so that the baseline can also use every core.
    let run_opt = |output_path: &str| {
        let mut opt = harness.create_command(&dir, &["opt-22", LIBRARY, "-o", output_path]);
        harness::capture_stdout(&mut opt).map_err(|error| error.to_string())
    };
    let start = Instant::now();
    let results = thread::scope(|scope| {
        let output_paths = ["1.bc", "2.bc", "3.bc", "4.bc"];
        output_paths
            .map(|output_path| scope.spawn(move || run_opt(output_path)))
            .map(|handle| handle.join())
    });
    let opt_time = start.elapsed();
    for result in results {
        result.map_err(|_| "a thread that ran `opt` panicked")??;
    }

    for variant in dir.join("out").read_dir_utf8()? {
        let verify_argv = ["opt-22", "-passes=verify", "-disable-output"];
        harness::capture_stdout(harness.create_command(&dir, &verify_argv).arg(variant?.path()))?;
    }
    harness::print_comparison("four variants", gantry_time, &[("4 x opt", opt_time)]);
    Ok(())
}
