//! The remote cache, tested against a real BuildGrid server.

mod access;
mod faults;
mod mock;
mod protocol;

use std::time::{Duration, Instant};

use super::servers::{Server, SimulatedNetwork};
use super::{assert_same_outputs, create_app_project, format_command_target};
use crate::support::{CommandOutput, Project, get_repository_root};

const ENABLE_WRITE: &str = "--set remote-cache-write=true";

fn start_buildgrid() -> Server {
    Server::start_buildgrid(get_repository_root(), |config| config).unwrap()
}

/// Formats the settings for a server on `port`. The timeout is long because tests run in parallel.
fn format_cache_settings(port: u16) -> String {
    format!("--set remote-cache=grpc://127.0.0.1:{port}/main --set remote-cache-timeout=100")
}

/// Formats `count` cached command targets. If `is_chained`, each depends on the previous target.
fn format_cached_commands(count: usize, is_chained: bool) -> String {
    let format_target = |index: usize| {
        let previous_index = index.checked_sub(1).filter(|_| is_chained);
        let deps = previous_index
            .map_or(String::new(), |previous_index| format!("deps = [\"c{previous_index}\"]"));
        let script = format!("echo {index} > \"$1\"");
        format_command_target(&format!("c{index}"), &format!("cache = true\n{deps}"), &script)
    };
    (0..count).map(format_target).collect()
}

impl Project {
    /// Simulates a new machine, but keeps the probe cache.
    #[track_caller]
    fn remove_build_and_step_cache(&self) -> &Project {
        self.remove_path("build").remove_step_cache()
    }
}

impl CommandOutput {
    #[track_caller]
    fn assert_single_warning(self, text: &str) -> CommandOutput {
        assert_eq!(self.stderr.matches("warning:").count(), 1, "{}", self.stderr);
        self.assert_output_contains(text)
    }
}

#[test]
fn other_checkout_restores_vendor_from_remote_cache_without_running_tools() {
    let server = start_buildgrid();
    let [first, second] = ["first", "a longer path/second"].map(|directory| {
        let checkout = Project::new_in_directory(directory, "");
        let repository_root = get_repository_root();
        checkout
            .run_command(&format!(
                "cp -r '{repository_root}/vendor' '{repository_root}/Gantry.toml' ."
            ))
            .assert_success();
        checkout
    });
    let build = format!("build {}", format_cache_settings(server.port));
    first
        .run_gantry(&format!("{build} {ENABLE_WRITE}"))
        .assert_success()
        .assert_output_excludes("warning");
    let output = second.run_gantry(&format!("{build} --message-format json")).assert_success();
    let events = output.stdout.lines().map(|line| serde_json::from_str(line).unwrap());
    let steps: Vec<serde_json::Value> = events.collect();
    let is_restored = |label: &str| {
        steps.iter().any(|step| step["verb"] == label && step["outcome"] == "restored")
    };
    assert!(["Compiling", "Linking", "Building", "Remangling"].into_iter().all(is_restored));
    for step in steps.iter().filter(|step| step["outcome"] == "ran") {
        assert_eq!(step["argv"], serde_json::json!([]), "{step}");
    }
    for directory in ["bin", "lib", "device", "bindings", "cmake"] {
        let [actual, expected] =
            [&second, &first].map(|checkout| checkout.root.join("build/devel").join(directory));
        assert_same_outputs(&actual, &expected, "a fetch");
    }
    second.run_command("build/devel/bin/chunk-index-test").assert_success();
}

#[test]
fn upload_is_opt_in_and_hit_requires_identical_headers() {
    let server = start_buildgrid();
    let read_build = format!("build {}", format_cache_settings(server.port));
    let write_build = format!("{read_build} {ENABLE_WRITE}");
    let project = create_app_project(
        "include-dirs = [\"hi\", \"lo\"]",
        "#warning sample warning\n#include <v.h>",
    );
    project
        .write_file("hi/other.h", "")
        .write_file("lo/v.h", "#define V 1")
        .assert_builds_to(&read_build, 1);
    assert!(
        !server.directory.join("cas").exists()
            || super::read_tree(&server.directory.join("cas")).is_empty()
    );

    // Results that are only in the local cache are also uploaded, once.
    project
        .remove_path("build")
        .assert_builds_to(&write_build, 1)
        .assert_output_contains("0 ran")
        .assert_output_contains("0 fetched, 2 stored");
    project
        .remove_path("build")
        .assert_builds_to(&write_build, 1)
        .assert_output_excludes("2 stored");
    project
        .write_file("lo/v.h", "#define V 2")
        .remove_build_and_step_cache()
        .assert_builds_to(&write_build, 2)
        .assert_output_contains("2 ran");
    for value in [1, 2] {
        project.write_file("lo/v.h", format!("#define V {value}")).remove_build_and_step_cache();
        project
            .assert_builds_to(&write_build, value)
            .assert_output_contains("2 fetched, 0 stored")
            .assert_output_contains("sample warning");
    }
    project
        .write_file("hi/v.h", "#define V 3")
        .remove_build_and_step_cache()
        .assert_builds_to(&read_build, 3)
        .assert_output_contains("2 ran");
    project.remove_path("hi/v.h").remove_build_and_step_cache();
    project
        .assert_builds_to(&format!("{read_build} --set cache=false"), 2)
        .assert_output_contains("2 ran");
}

#[test]
fn requests_are_pipelined_with_small_server_thread_pool() {
    let shrink_thread_pool =
        |config: String| config.replace("thread-pool-size: 30", "thread-pool-size: 10");
    let server = Server::start_buildgrid(get_repository_root(), shrink_thread_pool).unwrap();
    let port = SimulatedNetwork::with_round_trip(100).start_proxy(server.port).unwrap();
    let project = Project::new(&format_cached_commands(300, false));
    for (extra_arguments, expected) in [(ENABLE_WRITE, "300 stored"), ("", "300 fetched")] {
        let start = Instant::now();
        let output = project
            .run_gantry(&format!("build -j1 {} {extra_arguments}", format_cache_settings(port)));
        output.assert_success().assert_output_contains(expected).assert_output_excludes("warning");
        // One sequential round trip per step would take 30 s.
        assert!(start.elapsed() < Duration::from_secs(28), "{:?}", start.elapsed());
        project.remove_build_and_step_cache();
    }
}
