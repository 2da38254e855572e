//! Compares an imported Autotools project with its `configure` and `make`.

use std::collections::BTreeSet;

use camino::{Utf8Path, Utf8PathBuf};

use super::harness::{Harness, capture_stdout, print_comparison, remove_directory, time_command};
use crate::Result;

#[derive(clap::Args)]
pub struct Options {
    /// A directory with a `configure` script. It is copied, and imported unless it has a manifest
    project: Utf8PathBuf,
    /// Arguments for both `configure` and `gantry configure`
    #[arg(last = true)]
    arguments: Vec<String>,
}

pub fn run_suite(harness: &Harness, options: &Options) -> Result {
    let (source_dir, gantry_dir, make_dir) = (
        harness.create_directory("source")?,
        harness.create_directory("gantry-build")?,
        harness.create_directory("make-build")?,
    );
    let project = options.project.canonicalize_utf8()?;
    // Preserve modification times, or make would rerun Autoconf.
    capture_stdout(&mut harness.create_command(&project, &["cp", "-a", ".", source_dir.as_str()]))?;
    println!("{project}, {}, {}", harness.get_version("make")?, harness.get_version("cc")?);
    if !source_dir.join("Gantry.toml").exists() {
        let import_time =
            time_command(&mut harness.create_command(&source_dir, &["gantry", "import"]))?;
        println!("  {:36} {import_time:.1?}", "import");
    }

    let create_gantry_command = |subcommand| {
        harness.create_command(&source_dir, &["gantry", subcommand, "-B", gantry_dir.as_str()])
    };
    let jobs = format!("-j{}", std::thread::available_parallelism()?);
    let create_make_command = || harness.create_command(&make_dir, &["make", &jobs]);

    let reset_build =
        || remove_directory(&gantry_dir).and_then(|()| remove_directory(&harness.get_cache_dir()?));
    let configure_time = harness
        .measure_median(create_gantry_command("configure").args(&options.arguments), reset_build)?;
    let script_time = time_command(
        harness.create_command(&make_dir, &["../source/configure"]).args(&options.arguments),
    )?;
    print_comparison("cold configure", configure_time, &[("configure", script_time)]);
    let (build_time, make_time) = (
        time_command(&mut create_gantry_command("build"))?,
        time_command(&mut create_make_command())?,
    );
    print_comparison("clean build", build_time, &[("make", make_time)]);
    print_comparison(
        "both",
        configure_time + build_time,
        &[("configure && make", script_time + make_time)],
    );
    let no_op_time = harness.measure_median(&mut create_gantry_command("build"), || Ok(()))?;
    print_comparison(
        "no-op",
        no_op_time,
        &[("make", harness.measure_median(&mut create_make_command(), || Ok(()))?)],
    );

    let (gantry_root, make_root) =
        (harness.create_directory("gantry-root")?, harness.create_directory("make-root")?);
    capture_stdout(create_gantry_command("install").env("DESTDIR", &gantry_root))?;
    capture_stdout(create_make_command().arg("install").arg(format!("DESTDIR={make_root}")))?;
    compare_installed_files(
        &list_installed_files(harness, &gantry_root)?,
        &list_installed_files(harness, &make_root)?,
    )
}

/// Lists the files under `root`, except `.la` files, which only Libtool uses.
fn list_installed_files(harness: &Harness, root: &Utf8Path) -> Result<BTreeSet<String>> {
    let find_argv = ["find", ".", "!", "-type", "d", "!", "-name", "*.la"];
    Ok(capture_stdout(&mut harness.create_command(root, &find_argv))?
        .lines()
        .map(str::to_owned)
        .collect())
}

/// The timings are valid only if Gantry installs every file that make installs.
fn compare_installed_files(
    gantry_files: &BTreeSet<String>,
    make_files: &BTreeSet<String>,
) -> Result {
    println!("  both install {} files", gantry_files.intersection(make_files).count());
    for file in gantry_files.difference(make_files) {
        println!("  only Gantry installs {file}");
    }
    let missing_files: String =
        make_files.difference(gantry_files).map(|file| format!("\n  {file}")).collect();
    if missing_files.is_empty() {
        Ok(())
    } else {
        Err(format!("only make installs{missing_files}").into())
    }
}
