//! Configures the same list of probes with Gantry, Meson, CMake and Autoconf.

mod probe_list;
mod projects;

use std::collections::BTreeMap;

use camino::Utf8Path;

use self::probe_list::Probe;
use super::harness::{Harness, capture_stdout, print_comparison, remove_directory, write_file};
use crate::Result;

#[derive(clap::Args)]
pub struct Options {
    /// 302 selects the list of typical probes; any other size is sampled from this machine's
    /// headers
    #[arg(long, value_delimiter = ',', default_values_t = Options::default().sizes)]
    sizes: Vec<usize>,
    #[arg(long, value_delimiter = ',', default_values_t = Options::default().compilers)]
    compilers: Vec<String>,
    /// The baseline tools. With no value, only Gantry is timed
    #[arg(long = "peers", value_delimiter = ',', num_args = 0.., value_enum, default_values_t = Options::default().baselines)]
    baselines: Vec<Baseline>,
    /// The random seed for the sampled lists
    #[arg(long, default_value_t = 1)]
    seed: u64,
}

impl Default for Options {
    fn default() -> Options {
        Options {
            sizes: vec![302, 30, 3000],
            compilers: vec!["gcc".into(), "clang-22".into()],
            baselines: vec![Baseline::Meson, Baseline::Cmake, Baseline::Autoconf],
            seed: 1,
        }
    }
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Baseline {
    Meson,
    Cmake,
    Autoconf,
}

impl Baseline {
    /// Returns the tool's display name, its program, and the command that configures from inside a
    /// build directory.
    fn get_invocation(self) -> (&'static str, &'static str, &'static [&'static str]) {
        match self {
            Baseline::Meson => ("Meson", "meson", &["meson", "setup", ".", ".."]),
            Baseline::Cmake => ("CMake", "cmake", &["cmake", "-GNinja", ".."]),
            Baseline::Autoconf => ("Autoconf", "autoconf", &["../configure"]),
        }
    }

    fn write_project(self, harness: &Harness, dir: &Utf8Path, probes: &[Probe]) -> Result {
        match self {
            Baseline::Meson => {
                write_file(&dir.join("meson.build"), projects::generate_meson_build(probes))
            }
            Baseline::Cmake => {
                write_file(&dir.join("CMakeLists.txt"), projects::generate_cmake_lists(probes))
            }
            Baseline::Autoconf => {
                write_file(&dir.join("configure.ac"), projects::generate_configure_ac(probes))?;
                ["autoconf", "autoheader"].iter().try_for_each(|tool| {
                    capture_stdout(&mut harness.create_command(dir, &[tool])).map(drop)
                })
            }
        }
    }
}

pub fn run_suite(harness: &Harness, options: &Options) -> Result {
    for baseline in &options.baselines {
        let (name, program, _) = baseline.get_invocation();
        println!("{name}: {}", harness.get_version(program)?);
    }
    for &size in &options.sizes {
        let probes = match probe_list::load_typical_probes() {
            typical_probes if typical_probes.len() == size => typical_probes,
            _ => probe_list::sample_probes(harness, size, options.seed)?,
        };
        let dir = harness.create_directory("configure")?;
        write_file(&dir.join("Gantry.toml"), projects::generate_gantry_manifest(&probes))?;
        options
            .baselines
            .iter()
            .try_for_each(|baseline| baseline.write_project(harness, &dir, &probes))?;
        for compiler in &options.compilers {
            println!("configure, {size} probes, {}", harness.get_version(compiler)?);
            compare_configure_runs(harness, &dir, &probes, compiler, &options.baselines)?;
        }
    }
    Ok(())
}

fn compare_configure_runs(
    harness: &Harness,
    dir: &Utf8Path,
    probes: &[Probe],
    compiler: &str,
    baselines: &[Baseline],
) -> Result {
    let build_dir = dir.join("build");
    let reset_build_dir =
        || remove_directory(&build_dir).and_then(|()| Ok(std::fs::create_dir(&build_dir)?));
    let mut gantry = harness.create_command(dir, &["gantry", "configure", "-B", "build"]);
    gantry.env("CC", compiler);
    let read_gantry_results = || read_results(&build_dir.join("include/config.h"), probes);
    let cold_time = harness.measure_median(&mut gantry, || {
        reset_build_dir().and_then(|()| remove_directory(&harness.get_cache_dir()?))
    })?;
    let batched_results = read_gantry_results()?;
    let warm_time = harness.measure_median(&mut gantry, reset_build_dir)?;
    let cached_results = read_gantry_results()?;
    capture_stdout(gantry.arg("--no-batch"))?;
    if batched_results != read_gantry_results()? || cached_results != batched_results {
        return Err("batched, cached and unbatched results differ".into());
    }

    let mut times = Vec::new();
    for baseline in baselines {
        let (name, _, argv) = baseline.get_invocation();
        times.push((
            name,
            harness.measure_median(
                harness.create_command(&build_dir, argv).env("CC", compiler),
                reset_build_dir,
            )?,
        ));
        let baseline_results = read_results(&build_dir.join("config.h"), probes)?;
        let mismatches = probes
            .iter()
            .zip(batched_results.iter().zip(baseline_results))
            .filter(|(_, (gantry_value, baseline_value))| *gantry_value != baseline_value);
        let mismatches: Vec<_> = mismatches
            .map(|(probe, (gantry_value, baseline_value))| {
                format!("{} {baseline_value}, not {gantry_value}", probe.subject)
            })
            .collect();
        let mismatch_summary: String =
            mismatches.iter().take(12).map(|line| format!("; {line}")).collect();
        println!(
            "  {name} agrees on {} of {}{mismatch_summary}",
            probes.len() - mismatches.len(),
            probes.len()
        );
    }
    print_comparison("cold", cold_time, &times);
    print_comparison("new build directory, warm cache", warm_time, &times);
    Ok(())
}

/// Reads the value of each probe's macro from `header`. An undefined or negative value is 0.
fn read_results(header: &Utf8Path, probes: &[Probe]) -> Result<Vec<u64>> {
    let text = std::fs::read_to_string(header)?;
    let defines: BTreeMap<_, _> =
        text.lines().filter_map(|line| line.strip_prefix("#define ")?.split_once(' ')).collect();
    let get_value = |probe: &Probe| {
        defines.get(&*probe.get_macro_name()).and_then(|text| text.trim().parse().ok())
    };
    Ok(probes.iter().map(|probe| get_value(probe).unwrap_or(0)).collect())
}
