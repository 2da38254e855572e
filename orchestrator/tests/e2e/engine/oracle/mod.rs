//! After a change to any project path that a child process accessed according to `strace`, incremental
//! and cache-restored builds are identical to a clean build, with tracing on and off.
//!
//! `GANTRY_TEST_SEQUENCES` sets the number of seeds, and `GANTRY_TEST_SEED` the first seed.

mod scenarios;
mod strace;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use camino::{Utf8Path, Utf8PathBuf};

use self::scenarios::Scenario;
use super::read_tree;
use crate::support::CommandOutput;

/// The subdirectories of a build directory that contain final outputs.
const OUTPUT_DIRECTORIES: [&str; 5] = ["bin", "cmake", "device", "gen", "lib"];

/// The outputs of a build, or `None` if it failed.
type Outputs = Option<BTreeMap<Utf8PathBuf, Vec<u8>>>;

#[derive(Clone, Copy, Debug)]
enum Tracing {
    On,
    Off,
}

/// Modifies and restores one path at a time, and checks the builds after each change.
struct Experiment {
    scenario: Scenario,
    /// A sibling of the project root that contains the caches.
    temp_dir: Utf8PathBuf,
    failures: Vec<String>,
}

impl Experiment {
    fn list_variables(&self, cache_name: &str, tracing: Tracing) -> Vec<(&'static str, String)> {
        let mut variables = vec![
            ("PATH", self.scenario.search_path.clone()),
            ("GANTRY_CACHE_DIR", self.temp_dir.join(cache_name).into_string()),
        ];
        if let Tracing::Off = tracing {
            variables.push(("GANTRY_TRACING", "off".to_owned()));
        }
        variables
    }

    fn list_arguments(&self, build_name: &str) -> Vec<String> {
        [&["build".to_owned(), format!("-Bbuild/{build_name}")], &self.scenario.arguments[..]]
            .concat()
    }

    fn run_build(&self, build_name: &str, cache_name: &str, tracing: Tracing) -> Outputs {
        let project = &self.scenario.project;
        let mut command = project.create_gantry_command("");
        command
            .args(self.list_arguments(build_name))
            .envs(self.list_variables(cache_name, tracing));
        let output = CommandOutput::capture(&mut command);
        assert!(matches!(output.exit_code, Some(0..=2)), "{output:?}");
        let build_dir = project.root.join("build").join(build_name);
        let directories =
            OUTPUT_DIRECTORIES.into_iter().filter(|name| build_dir.join(name).exists());
        let outputs = directories.flat_map(|name| {
            let files = read_tree(&build_dir.join(name)).into_iter();
            files.map(move |(path, bytes)| (Utf8Path::new(name).join(path), bytes))
        });
        if output.exit_code == Some(0) { Some(outputs.collect()) } else { None }
    }

    fn run_clean_build(&self) -> Outputs {
        let outputs = self.run_build("clean", "empty", Tracing::Off);
        self.remove_build_directory("clean", &outputs);
        // A build that stores no result does not create the cache directory.
        let cache_dir = self.temp_dir.join("empty");
        if cache_dir.exists() {
            self.scenario.project.remove_path(cache_dir);
        }
        outputs
    }

    /// Removes `build/BUILD_NAME`, which may be absent only if the build failed.
    fn remove_build_directory(&self, build_name: &str, outputs: &Outputs) {
        let (project, path) = (&self.scenario.project, format!("build/{build_name}"));
        if outputs.is_some() || project.has_file(&path) {
            project.remove_path(path);
        }
    }

    /// Builds in the `directory_kind` directory of each tracing mode, and compares with `expected`.
    fn check_builds(&mut self, directory_kind: &str, expected: &Outputs, change: &str) {
        for tracing in [Tracing::On, Tracing::Off] {
            let build_name = format!("{directory_kind}-{tracing:?}");
            let outputs = self.run_build(&build_name, &format!("cache-{tracing:?}"), tracing);
            if outputs != *expected {
                self.failures
                    .push(format!("`{build_name}` differs from a clean build after {change}"));
            }
            if directory_kind == "restored" {
                self.remove_build_directory(&build_name, &outputs);
            }
        }
    }

    /// Returns the files to modify or create, relative to the project root.
    fn list_accessed_paths(&self) -> Vec<Utf8PathBuf> {
        let project = &self.scenario.project;
        let variables = self.list_variables("cache-strace", Tracing::Off);
        let accesses = strace::trace_build(project, &variables, &self.list_arguments("strace"));
        let new_entries = accesses.listed_directories.iter().map(|path| path.join("new-entry"));
        let paths: BTreeSet<_> = accesses.paths.iter().cloned().chain(new_entries).collect();
        // An absent directory is created along with a file in it.
        let is_directory = |path: &Utf8Path| {
            path.is_dir() || paths.iter().any(|other| other != path && other.starts_with(path))
        };
        let files = paths.iter().filter(|path| !is_directory(path));
        let real_paths =
            files.map(|path| path.canonicalize_utf8().unwrap_or_else(|_| path.clone()));
        let relative_paths: BTreeSet<_> = real_paths
            .filter_map(|path| Some(path.strip_prefix(&project.root).ok()?.to_owned()))
            .filter(|path| !path.starts_with("build"))
            .collect();
        relative_paths.into_iter().collect()
    }

    /// Modifies or creates `path`. Preserves the mtime, and the size if the file has a template.
    fn change_file(&mut self, path: &Utf8Path) {
        let number = self.scenario.rng.u32(500..1000);
        let absolute_path = self.scenario.project.root.join(path);
        let mtime = absolute_path.metadata().and_then(|metadata| metadata.modified());
        if !self.scenario.write_template(path.as_str(), number) {
            let text = fs::read_to_string(&absolute_path).map_or(number.to_string(), |text| text);
            self.scenario.project.write_file(path.as_str(), text + "\n");
        }
        if let Ok(mtime) = mtime {
            fs::File::open(absolute_path).unwrap().set_modified(mtime).unwrap();
        }
    }

    /// Returns the names of the files whose change altered the outputs.
    fn change_each_path(&mut self) -> BTreeSet<String> {
        let mut paths = self.list_accessed_paths();
        self.scenario.rng.shuffle(&mut paths);
        let baseline = self.run_clean_build();
        assert!(baseline.as_ref().is_some_and(|outputs| !outputs.is_empty()));
        self.check_builds("incremental", &baseline, "no change");

        let root = self.scenario.project.root.clone();
        let mut effective_names = BTreeSet::new();
        for path in paths {
            let original = fs::read(root.join(&path)).ok();
            let outermost_absent_path =
                path.ancestors().filter(|path| !root.join(path).exists()).last();
            self.change_file(&path);
            let expected = self.run_clean_build();
            if expected.is_some() && expected != baseline {
                effective_names.insert(path.file_name().unwrap().to_owned());
            }
            // Build in the empty directory first, before the cache has a result for this change.
            self.check_builds("restored", &expected, &format!("writing `{path}`"));
            self.check_builds("incremental", &expected, &format!("writing `{path}`"));

            match original {
                Some(bytes) => self.scenario.project.write_file(path.as_str(), bytes),
                None => self.scenario.project.remove_path(outermost_absent_path.unwrap().as_str()),
            };
            self.check_builds("incremental", &baseline, &format!("restoring `{path}`"));
        }
        effective_names
    }
}

fn check_scenario(create_scenario: fn(u64) -> Scenario) {
    let get_number =
        |name, default| std::env::var(name).map_or(default, |text| text.parse().unwrap());
    let first_seed = get_number("GANTRY_TEST_SEED", 0);
    for seed in first_seed..first_seed + get_number("GANTRY_TEST_SEQUENCES", 1) {
        let scenario = create_scenario(seed);
        let temp_dir = scenario.project.root.with_file_name("caches");
        let mut experiment = Experiment { scenario, temp_dir, failures: Vec::new() };
        let effective_names = experiment.change_each_path();
        assert!(experiment.failures.is_empty(), "seed {seed}:\n{}", experiment.failures.join("\n"));
        for name in experiment.scenario.templates.keys() {
            assert!(
                effective_names.contains(*name),
                "seed {seed}: no change to `{name}` had an effect"
            );
        }
    }
}

#[test]
fn command_target_is_never_stale() {
    check_scenario(scenarios::create_command_target);
}

#[test]
fn command_probe_is_never_stale() {
    check_scenario(scenarios::create_command_probe);
}

#[test]
fn compiler_wrapper_is_never_stale() {
    check_scenario(scenarios::create_compiler_wrapper);
}

#[test]
fn cmake_target_is_never_stale() {
    check_scenario(scenarios::create_cmake_target);
}

#[test]
fn assembly_is_never_stale() {
    check_scenario(scenarios::create_assembly);
}

#[test]
fn device_code_is_never_stale() {
    check_scenario(scenarios::create_device_code);
}
