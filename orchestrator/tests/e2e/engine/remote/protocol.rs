//! Requirements and behavior of servers other than BuildGrid.

use bazel_remote_apis::build::bazel::remote::execution::v2 as api;
use gantry_probes::inputs::Digest;
use tonic::Status;

use super::mock::MockServer;
use super::*;

/// Line counts by target: two outputs that need separate batches, and one above the batch limit.
const LINE_COUNTS: [(&str, u32); 3] = [("small", 9000), ("other", 9001), ("big", 100_000)];

fn format_file_targets() -> String {
    let format_target = |(name, line_count)| {
        format_command_target(name, "cache = true", &format!("seq {line_count} > \"$1\""))
    };
    LINE_COUNTS.map(format_target).concat()
}

/// Returns a server that caches the `LINE_COUNTS` outputs, their project, and read-only build arguments.
fn populate_cache() -> (MockServer, Project, String) {
    let ((server, port), project) = (MockServer::start(), Project::new(&format_file_targets()));
    let read_build = format!("build {}", format_cache_settings(port));
    project
        .run_gantry(&format!("{read_build} {ENABLE_WRITE}"))
        .assert_success()
        .assert_output_excludes("warning")
        .assert_output_contains("3 stored");
    (server, project, read_build)
}

fn compute_output_digest(project: &Project, name: &str) -> api::Digest {
    let text = project.read_file(&format!("build/devel/gen/{name}/{name}.txt"));
    api::Digest { hash: Digest::from_bytes(&text).to_string(), size_bytes: text.len() as i64 }
}

#[test]
fn uploads_follow_protocol_order_and_batch_limit() {
    let (_server, project, read_build) = populate_cache();
    project
        .remove_build_and_step_cache()
        .run_gantry(&read_build)
        .assert_success()
        .assert_output_excludes("warning")
        .assert_output_contains("3 fetched");
}

#[test]
fn blob_read_error_is_retried_then_reported() {
    let (server, project, read_build) = populate_cache();
    for name in ["small", "big"] {
        let run_build = |fault: Status, failure_count| {
            server.lock_state().faults =
                [(compute_output_digest(&project, name).hash, vec![fault; failure_count])].into();
            let headers = "'GANTRY_REMOTE_HEADERS=cookie: session=s3cret; team=ours'";
            project
                .remove_build_and_step_cache()
                .run_gantry(&format!("{headers} {read_build}"))
                .assert_success()
        };
        run_build(Status::unavailable("busy"), 3)
            .assert_output_excludes("warning")
            .assert_output_contains("3 fetched");
        run_build(Status::unavailable("busy"), 4).assert_single_warning("busy");
        run_build(Status::permission_denied("not s3cret"), 1).assert_single_warning("not [hidden]");
        // The statuses that Buildbarn and bazel-remote return for a corrupt blob.
        for status in [Status::internal("checksum"), Status::data_loss("checksum")] {
            run_build(status, 4)
                .assert_single_warning("is corrupt")
                .assert_output_contains("2 fetched");
        }
    }
}

#[test]
fn writer_reuploads_evicted_blobs_without_running_steps() {
    let (server, project, read_build) = populate_cache();
    let run_write_build = || {
        project
            .remove_path("build")
            .run_gantry(&format!("{read_build} {ENABLE_WRITE}"))
            .assert_success()
    };
    run_write_build().assert_output_contains("0 ran").assert_output_excludes("Remote");
    let entries = server.lock_state().entries.clone();
    let entry = entries.values().next().unwrap();
    for file in entry.output_files.iter().filter(|file| file.path != "files/0") {
        server.lock_state().blobs.remove(&file.digest.as_ref().unwrap().hash).unwrap();
        run_write_build()
            .assert_output_contains("0 ran")
            .assert_output_contains("1 stored")
            .assert_output_excludes("warning");
    }
    project
        .remove_build_and_step_cache()
        .run_gantry(&read_build)
        .assert_success()
        .assert_output_contains("3 fetched");
}

#[test]
fn client_uploads_only_blobs_that_it_offered() {
    let (server, project, read_build) = populate_cache();
    project.write_manifest(&format_command_target(
        "private",
        "cache = true",
        "echo private > \"$1\"",
    ));
    project.run_gantry("build").assert_success();
    let private_digest = compute_output_digest(&project, "private");
    let mut state = server.lock_state();
    state.forced_missing_digest = Some(private_digest.clone());
    let result_prefix = "parcels/";
    let mut output_files = state.entries.values().flat_map(|entry| &entry.output_files);
    assert!(output_files.any(|file| file.path.starts_with(result_prefix)));
    for file in state.entries.values_mut().flat_map(|entry| &mut entry.output_files) {
        (file.path, file.digest) =
            (format!("{result_prefix}00-other"), Some(private_digest.clone()));
    }
    drop(state);
    project.write_manifest(&format_file_targets()).remove_path("build");
    project
        .run_gantry(&format!("{read_build} {ENABLE_WRITE}"))
        .assert_success()
        .assert_output_contains("3 stored");
    assert!(!server.lock_state().blobs.contains_key(&private_digest.hash));
}

#[test]
fn failed_build_does_not_wait_for_slow_download() {
    let (server, project, read_build) = populate_cache();
    // The stream never stalls, and takes about a minute in total.
    server.lock_state().chunk_delay = Duration::from_millis(100);
    let failing_targets =
        ["a", "b"].map(|name| format_command_target(name, "", "sleep 1; false")).concat();
    project
        .write_manifest(&(format_file_targets() + &failing_targets))
        .remove_build_and_step_cache();
    let start = Instant::now();
    project
        .run_gantry(&format!("{read_build} {ENABLE_WRITE} -j1 --set remote-cache-timeout=2"))
        .assert_exit_code(1);
    assert!(start.elapsed() < Duration::from_secs(30), "{:?}", start.elapsed());
}

#[test]
fn failed_build_uploads_steps_that_finish_after_failure() {
    let (_server, port) = MockServer::start();
    let wait_script = "until [ -e started ]; do sleep 0.01; done";
    let project = Project::new(
        &[
            format_command_target(
                "long",
                "cache = true",
                "touch started; sleep 5; rm started; touch \"$1\"",
            ),
            format_command_target("failing", "", &format!("{wait_script}; false")),
            format_command_target(
                "first",
                "always = true",
                &format!("{wait_script}; sleep 0.5; touch \"$1\""),
            ),
            format_command_target("never", "cache = true\ndeps = [\"first\"]", "touch \"$1\""),
        ]
        .concat(),
    );
    let build = format!(
        "build -j3 {} {ENABLE_WRITE} --set remote-cache-timeout=3",
        format_cache_settings(port)
    );
    project
        .run_gantry(&build)
        .assert_exit_code(1)
        .assert_output_excludes("warning")
        .assert_output_contains("1 stored");
}
