//! Temporary directories, timing and report formatting, shared by the suites.

use std::fs;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use camino::{Utf8Path, Utf8PathBuf};

use crate::Result;
use crate::shell::{self, get_repository_root};

/// A measurement is not repeated once its total time reaches this limit.
const MAX_TOTAL_DURATION: Duration = Duration::from_secs(8);

pub struct Harness {
    pub gantry: Utf8PathBuf,
    max_run_count: usize,
    temp_dir: tempfile::TempDir,
}

impl Harness {
    pub fn new(gantry: Option<&Utf8Path>, max_run_count: usize) -> Result<Harness> {
        let gantry = match gantry {
            Some(path) => path.canonicalize_utf8()?,
            None => {
                let build_command =
                    "cargo build --quiet --release --bin gantry --features remote-cache";
                shell::run_command(&build_command.split(' ').collect::<Vec<_>>())?;
                Utf8PathBuf::try_from(std::env::current_exe()?)?.with_file_name("../release/gantry")
            }
        };
        println!("{} cores", std::thread::available_parallelism()?);
        Ok(Harness { gantry, max_run_count: max_run_count.max(1), temp_dir: tempfile::tempdir()? })
    }

    /// Creates an empty directory `name` in the temporary directory.
    pub fn create_directory(&self, name: &str) -> Result<Utf8PathBuf> {
        let dir = Utf8PathBuf::try_from(self.temp_dir.path().join(name))?;
        remove_directory(&dir)?;
        fs::create_dir_all(&dir)?;
        Ok(dir)
    }

    /// Returns the cache directory of `gantry` and ccache. Remove it for a cold run.
    pub fn get_cache_dir(&self) -> Result<Utf8PathBuf> {
        Ok(self.temp_dir.path().join("cache").try_into()?)
    }

    /// Creates a command that runs in `dir`, isolated from the user's flags and caches.
    pub fn create_command(&self, dir: &Utf8Path, argv: &[&str]) -> Command {
        let program = if argv[0] == "gantry" { self.gantry.as_str() } else { argv[0] };
        let mut command = Command::new(program);
        command.args(&argv[1..]).current_dir(dir).stdin(Stdio::null()).env_clear();
        command.envs(
            ["PATH", "HOME"].into_iter().filter_map(|name| Some((name, std::env::var_os(name)?))),
        );
        command.env("GANTRY_CACHE_DIR", self.temp_dir.path().join("cache/gantry"));
        command.env("CCACHE_DIR", self.temp_dir.path().join("cache/ccache"));
        command
    }

    /// Returns a `cargo xtask build` command for the project in `dir`, after one warm-up run.
    /// Returns `None` in a debug build, because `cargo xtask` would first compile the release
    /// executable.
    pub fn prepare_xtask_command(&self, dir: &Utf8Path) -> Result<Option<Command>> {
        if cfg!(debug_assertions) {
            return Ok(None);
        }
        let mut command = self.create_command(
            get_repository_root(),
            &["cargo", "xtask", "build", "-C", dir.as_str()],
        );
        let is_rust_env_var = |name: &str| name.ends_with("_HOME") || name.starts_with("RUST");
        command.envs(
            std::env::vars()
                .filter(|(name, _)| is_rust_env_var(name) || name == "CARGO_TARGET_DIR"),
        );
        capture_stdout(&mut command)?;
        Ok(Some(command))
    }

    /// Returns the median wall time of `command`. `prepare` runs before each repetition and is not
    /// timed.
    pub fn measure_median(
        &self,
        command: &mut Command,
        mut prepare: impl FnMut() -> Result,
    ) -> Result<Duration> {
        let mut times = Vec::new();
        while times.len() < self.max_run_count
            && times.iter().sum::<Duration>() < MAX_TOTAL_DURATION
        {
            prepare()?;
            times.push(time_command(command)?);
        }
        times.sort();
        Ok(times[(times.len() - 1) / 2])
    }

    /// Returns the first line that `program --version` prints.
    pub fn get_version(&self, program: &str) -> Result<String> {
        let version_text = capture_stdout(
            &mut self.create_command(get_repository_root(), &[program, "--version"]),
        )?;
        Ok(version_text.lines().next().unwrap_or_default().to_owned())
    }
}

/// Runs `command`, which must succeed, and returns its standard output.
pub fn capture_stdout(command: &mut Command) -> Result<String> {
    let output = command.output().map_err(|error| format!("cannot run {command:?}: {error}"))?;
    let [stdout, stderr] =
        [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    if output.status.success() {
        Ok(stdout.into_owned())
    } else {
        Err(format!("{command:?} failed: {}\n{stdout}{stderr}", output.status).into())
    }
}

pub fn time_command(command: &mut Command) -> Result<Duration> {
    let start = Instant::now();
    capture_stdout(command)?;
    Ok(start.elapsed())
}

pub fn write_file(path: &Utf8Path, content: impl AsRef<[u8]>) -> Result {
    path.parent().map(fs::create_dir_all).transpose()?;
    Ok(fs::write(path, content)?)
}

pub fn remove_directory(dir: &Utf8Path) -> Result {
    if dir.exists() { Ok(fs::remove_dir_all(dir)?) } else { Ok(()) }
}

/// Prints one comparison, with the speedup over the fastest baseline.
pub fn print_comparison(label: &str, gantry_duration: Duration, baselines: &[(&str, Duration)]) {
    let times: String =
        baselines.iter().map(|(name, duration)| format!(", {name} {duration:.1?}")).collect();
    let fastest_baseline = baselines.iter().min_by_key(|(_, duration)| *duration);
    let speedup = fastest_baseline.map(|(name, duration)| {
        format!(": {:.2}x {name}", duration.div_duration_f64(gantry_duration))
    });
    println!("  {label:36} Gantry {gantry_duration:.1?}{times}{}", speedup.unwrap_or_default());
}
