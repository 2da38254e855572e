//! Builds many small sources in 40 libraries. Compares Gantry with CMake + Ninja, and with ccache
//! for a cached rebuild.

use std::fmt::Write;
use std::fs;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use camino::Utf8Path;

use super::harness::{
    Harness, capture_stdout, print_comparison, remove_directory, time_command, write_file,
};
use crate::Result;

const LIBRARY_COUNT: usize = 40;

#[derive(clap::Args)]
pub struct Options {
    /// The source counts to measure. Each source is compiled three times: by Gantry, by Ninja and
    /// by Ninja with ccache
    #[arg(long, value_delimiter = ',', default_values_t = Options::default().sources)]
    sources: Vec<usize>,
    /// Skip the ccache measurement, and with it one of the three compiles
    #[arg(long)]
    no_ccache: bool,
}

impl Default for Options {
    fn default() -> Options {
        Options { sources: vec![300, 3000, 30_000], no_ccache: false }
    }
}

pub fn run_suite(harness: &Harness, options: &Options) -> Result {
    let (cmake_version, ninja_version) =
        (harness.get_version("cmake")?, harness.get_version("ninja")?);
    println!(
        "{cmake_version}, ninja {ninja_version}, {}, {}",
        harness.get_version("ccache")?,
        harness.get_version("cc")?
    );
    for &source_count in &options.sources {
        println!("{source_count} sources in {} libraries", LIBRARY_COUNT.min(source_count));
        let dir = harness.create_directory("build")?;
        remove_directory(&harness.get_cache_dir()?)?;
        write_project(&dir, source_count)?;
        compare_builds(harness, &dir, !options.no_ccache)?;
    }
    Ok(())
}

fn compare_builds(harness: &Harness, dir: &Utf8Path, with_ccache: bool) -> Result {
    let create_gantry_command = || harness.create_command(dir, &["gantry", "build"]);
    let create_ninja_command = |build_dir| harness.create_command(dir, &["ninja", "-C", build_dir]);
    let run_cmake = |build_dir, extra_arguments: &[&str]| {
        let argv = ["cmake", "-GNinja", "-DCMAKE_BUILD_TYPE=Debug", "-B", build_dir];
        capture_stdout(harness.create_command(dir, &argv).args(extra_arguments))
    };
    let check_outputs_match = |programs: &[&str]| -> Result {
        let run_program = |program| capture_stdout(&mut Command::new(dir.join(program)));
        let expected = run_program("build/devel/bin/app")?;
        let mut outputs = programs.iter().map(|program| run_program(program));
        match outputs.find(|actual| actual.as_ref().ok() != Some(&expected)) {
            None => Ok(()),
            Some(actual) => {
                Err(format!("the programs' outputs differ: {expected:?}, {actual:?}").into())
            }
        }
    };
    // Ninja's times exclude CMake. Gantry's include all its stages, which every run executes.
    run_cmake("build/ninja", &[])?;
    let (clean_time, clean_peak) = measure_time_and_peak_memory(create_gantry_command())?;
    print_comparison(
        "clean build",
        clean_time,
        &[("Ninja", time_command(&mut create_ninja_command("build/ninja"))?)],
    );
    check_outputs_match(&["build/ninja/app"])?;

    let measure_gantry_and_ninja = |label,
                                    prepare: &mut dyn FnMut() -> Result|
     -> Result<Duration> {
        let gantry_time = harness.measure_median(&mut create_gantry_command(), &mut *prepare)?;
        print_comparison(
            label,
            gantry_time,
            &[(
                "Ninja",
                harness.measure_median(&mut create_ninja_command("build/ninja"), prepare)?,
            )],
        );
        Ok(gantry_time)
    };
    let no_op_time = measure_gantry_and_ninja("no-op", &mut || Ok(()))?;
    let no_op_peak = measure_peak_memory(harness, dir, &["gantry", "build"])?;
    if let Some(mut command) = harness.prepare_xtask_command(dir)? {
        let xtask_time = harness.measure_median(&mut command, || Ok(()))?;
        println!("  {:36} {:.1?}", "`cargo xtask` adds", xtask_time.saturating_sub(no_op_time));
    }
    // Each edit is unique, so that nothing comes from the cache.
    let mut edit_count = 0;
    measure_gantry_and_ninja("one edited source", &mut || {
        edit_count += 1;
        write_file(&dir.join("lib0/src/f0.c"), generate_source(0, 0, edit_count))
    })?;
    capture_stdout(&mut create_gantry_command())?;
    check_outputs_match(&["build/ninja/app"])?;

    let cached_time = harness.measure_median(&mut create_gantry_command(), || {
        remove_directory(&dir.join("build/devel"))
    })?;
    let mut baselines = Vec::new();
    if with_ccache {
        run_cmake("build/ccache", &["-DCMAKE_C_COMPILER_LAUNCHER=ccache"])?;
        capture_stdout(&mut create_ninja_command("build/ccache"))?;
        let clean_outputs =
            || capture_stdout(create_ninja_command("build/ccache").args(["-t", "clean"])).map(drop);
        baselines.push((
            "Ninja + ccache",
            harness.measure_median(&mut create_ninja_command("build/ccache"), clean_outputs)?,
        ));
        check_outputs_match(&["build/ccache/app"])?;
    }
    print_comparison("rebuild from the cache", cached_time, &baselines);
    let ninja_peak = measure_peak_memory(harness, dir, &["ninja", "-C", "build/ninja"])?;
    println!(
        "  {:36} Gantry {no_op_peak} MB, Ninja {ninja_peak} MB; {clean_peak} MB in Gantry's clean build",
        "peak memory of a no-op"
    );
    Ok(())
}

/// Returns the peak memory of `argv` in megabytes. The command must start no subprocess, because
/// GNU `time` reports the maximum over all of them.
fn measure_peak_memory(harness: &Harness, dir: &Utf8Path, argv: &[&str]) -> Result<u64> {
    let program = if argv[0] == "gantry" { harness.gantry.as_str() } else { argv[0] };
    capture_stdout(
        harness
            .create_command(dir, &["time", "--format=%M", "--output=peak", program])
            .args(&argv[1..]),
    )?;
    Ok(to_megabytes(fs::read_to_string(dir.join("peak"))?.trim().parse()?))
}

/// Returns the wall time of `command` and its sampled peak memory in megabytes. Subprocesses are
/// excluded, because `ar` can use far more.
fn measure_time_and_peak_memory(mut command: Command) -> Result<(Duration, u64)> {
    let start = Instant::now();
    let child = command.stderr(Stdio::piped()).spawn()?;
    let status_path = format!("/proc/{}/status", child.id());
    let sampler = std::thread::spawn(move || {
        let sample_memory = || {
            std::thread::sleep(Duration::from_millis(50));
            let text = fs::read_to_string(&status_path).ok()?;
            text.split_once("VmHWM:")?.1.split_whitespace().next()?.parse().ok()
        };
        std::iter::from_fn(sample_memory).max().unwrap_or(0)
    });
    let (process_output, duration) = (child.wait_with_output()?, start.elapsed());
    if !process_output.status.success() {
        return Err(String::from_utf8_lossy(&process_output.stderr).into());
    }
    Ok((duration, to_megabytes(sampler.join().map_err(|_| "cannot sample the memory")?)))
}

fn to_megabytes(kibibytes: u64) -> u64 {
    kibibytes * 1024 / 1_000_000
}

/// Each source includes two system headers, a header of the project and one of its library.
fn generate_source(library: usize, index: usize, salt: usize) -> String {
    format!(
        "#include <stddef.h>\n#include <stdint.h>\n#include \"common.h\"\n#include \"lib{library}.h\"\n\
        int lib{library}_f{index}(int x) {{ return mix(x + {index} + {salt}); }}\n"
    )
}

pub fn write_project(dir: &Utf8Path, source_count: usize) -> Result {
    let mut manifest = String::from("[project]\nname = \"bench\"\nversion = \"1\"\n");
    let mut cmake_lists = String::from("cmake_minimum_required(VERSION 3.20)\nproject(bench C)\n");
    let mut includes = String::new();
    let mut calls = String::new();
    let mut names = Vec::new();
    for library in 0..LIBRARY_COUNT.min(source_count) {
        let name = format!("lib{library}");
        let file_count = (source_count - library).div_ceil(LIBRARY_COUNT);
        for index in 0..file_count {
            write_file(
                &dir.join(format!("{name}/src/f{index}.c")),
                generate_source(library, index, 0),
            )?;
        }
        write_file(
            &dir.join(format!("{name}/include/{name}.h")),
            format!("int {name}_f0(int);\n"),
        )?;
        writeln!(
            manifest,
            "[targets.{name}]\nkind = \"static-library\"\nsources = [\"{name}/src/*.c\"]\n\
            include-dirs = [\"{name}/include\", \"common\"]"
        )?;
        let files: String =
            (0..file_count).map(|index| format!(" {name}/src/f{index}.c")).collect();
        writeln!(cmake_lists, "add_library({name} STATIC{files})")?;
        writeln!(cmake_lists, "target_include_directories({name} PUBLIC {name}/include common)")?;
        writeln!(includes, "#include \"{name}.h\"")?;
        writeln!(calls, "  x = {name}_f0(x);")?;
        names.push(name);
    }
    writeln!(manifest, "[targets.app]\nkind = \"executable\"\nsources = [\"main.c\"]")?;
    writeln!(manifest, "deps = {names:?}")?;
    writeln!(
        cmake_lists,
        "add_executable(app main.c)\ntarget_link_libraries(app {})",
        names.join(" ")
    )?;
    let body = format!("int main(void) {{\n  int x = 1;\n{calls}  printf(\"%d\\n\", x);\n}}\n");
    write_file(&dir.join("main.c"), format!("#include <stdio.h>\n{includes}{body}"))?;
    write_file(
        &dir.join("common/common.h"),
        "static inline int mix(int x) { return x * 31 % 65521; }\n",
    )?;
    write_file(&dir.join("Gantry.toml"), manifest)?;
    write_file(&dir.join("CMakeLists.txt"), cmake_lists)
}
