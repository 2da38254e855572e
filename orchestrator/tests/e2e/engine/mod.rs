//! Freshness checks, caching and step execution.

mod cache;
mod environment;
mod inputs;
mod jobs;
mod launchers;
mod oracle;
mod processes;
mod random_edits;
mod recovery;
#[cfg(feature = "remote-cache")]
mod remote;
mod servers;
mod state;
mod subcommands;
mod tracing;

use std::collections::BTreeMap;
use std::fs;
use std::time::{Duration, Instant};

use camino::{Utf8Path, Utf8PathBuf};

use crate::support::{CommandOutput, Project};

/// The subdirectory of the cache that stores step results.
const STEP_CACHE_NAME: &str = "steps";

const APP_TARGET: &str = "[targets.app]\nkind = \"executable\"\nsources = [\"main.c\"]\n";

/// Creates a project whose program returns the macro `V`, defined by `prelude`.
/// `keys` is appended to the target's table.
fn create_app_project(keys: &str, prelude: &str) -> Project {
    let project = Project::new(&format!("{APP_TARGET}{keys}"));
    project.write_file("main.c", format!("{prelude}\nint main(void) {{ return V; }}\n"));
    project
}

/// Formats a `command` target that runs `script` with the output path as `$1`.
fn format_command_target(name: &str, keys: &str, script: &str) -> String {
    format!(
        "[targets.{name}]\nkind = \"command\"\noutputs = [\"{name}.txt\"]\n{keys}\n\
        command = [\"sh\", \"-c\", '''{script}''', \"sh\", \"${{outputs}}\"]\n"
    )
}

impl Project {
    /// Runs `line`, then asserts that the program exits with `exit_code` and that a rebuild is a no-op.
    #[track_caller]
    fn assert_builds_to(&self, line: &str, exit_code: i32) -> CommandOutput {
        let output = self.run_gantry(line).assert_success().assert_output_excludes("changed while");
        self.run_command("build/devel/bin/app").assert_exit_code(exit_code);
        self.run_gantry(&format!("{line} -v"))
            .assert_success()
            .assert_output_contains("nothing to do");
        output
    }

    /// Returns the step cache directory, which must exist.
    #[track_caller]
    fn get_step_cache_dir(&self) -> Utf8PathBuf {
        self.get_existing_path(self.cache_dir.join(STEP_CACHE_NAME))
    }

    #[track_caller]
    fn remove_step_cache(&self) -> &Project {
        self.remove_path(self.get_step_cache_dir())
    }

    fn has_file(&self, path: &str) -> bool {
        self.root.join(path).symlink_metadata().is_ok()
    }

    fn create_symlink(&self, path: &str, target: &str) -> &Project {
        if self.has_file(path) {
            self.remove_path(path);
        }
        std::os::unix::fs::symlink(target, self.root.join(path)).unwrap();
        self
    }

    fn backdate_file(&self, path: &str) -> &Project {
        let file = fs::File::open(self.root.join(path)).unwrap();
        file.set_modified(std::time::UNIX_EPOCH + Duration::from_secs(1_000_000_000)).unwrap();
        self
    }
}

/// Returns the content of each file and the target of each symlink under `directory`, by relative path.
fn read_tree(directory: &Utf8Path) -> BTreeMap<Utf8PathBuf, Vec<u8>> {
    let mut files = BTreeMap::new();
    let mut pending_paths = vec![directory.to_owned()];
    while let Some(path) = pending_paths.pop() {
        let bytes = match path.read_link_utf8() {
            Ok(target) => target.into_string().into_bytes(),
            Err(_) if path.is_dir() => {
                pending_paths
                    .extend(path.read_dir_utf8().unwrap().map(|entry| entry.unwrap().into_path()));
                continue;
            }
            Err(_) => fs::read(&path).unwrap(),
        };
        files.insert(path.strip_prefix(directory).unwrap().to_owned(), bytes);
    }
    files
}

/// Reads `build_dir`, except for files that depend on its path or on earlier builds.
fn read_build_outputs(build_dir: &Utf8Path) -> BTreeMap<Utf8PathBuf, Vec<u8>> {
    let mut files = read_tree(build_dir);
    let excluded_paths = [".gantry", "compile_commands.json", "config.log"];
    files.retain(|path, _| {
        !excluded_paths.iter().any(|excluded_path| path.starts_with(excluded_path))
    });
    files
}

#[track_caller]
fn assert_same_outputs(actual: &Utf8Path, expected: &Utf8Path, description: &str) {
    let (actual, expected) = (read_build_outputs(actual), read_build_outputs(expected));
    let paths = actual.keys().chain(expected.keys());
    let differing_paths: Vec<_> =
        paths.filter(|path| actual.get(*path) != expected.get(*path)).collect();
    assert!(
        !expected.is_empty() && differing_paths.is_empty(),
        "{differing_paths:?} differ after {description}"
    );
}

#[track_caller]
fn wait_until(condition: impl Fn() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < Duration::from_secs(60), "`condition` is still false after 60 s");
        std::thread::sleep(Duration::from_millis(5));
    }
}
