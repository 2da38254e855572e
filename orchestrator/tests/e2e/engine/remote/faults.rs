//! Builds are correct when the server crashes, is slow, evicts blobs or returns corrupt data.

use std::fs;
use std::process::Stdio;

use camino::Utf8PathBuf;
use gantry_probes::inputs::Digest;

use super::*;
use crate::engine::read_tree;
use crate::engine::servers::bind_loopback;

/// Returns the server's blob file for the project file `path`.
fn find_stored_blob(server: &Server, project: &Project, path: &str) -> Utf8PathBuf {
    let name = Digest::from_bytes(fs::read(project.root.join(path)).unwrap()).to_string();
    let cas = server.directory.join("cas");
    cas.join(
        read_tree(&cas)
            .into_keys()
            .find(|blob_path| blob_path.as_str().contains(&name[2..]))
            .unwrap(),
    )
}

fn flip_bit(path: &Utf8PathBuf) {
    let mut bytes = fs::read(path).unwrap();
    let middle = bytes.len() / 2;
    bytes[middle] ^= 1;
    fs::write(path, bytes).unwrap();
}

#[test]
fn server_killed_during_build_warns_once() {
    for extra_arguments in ["", ENABLE_WRITE] {
        let server = start_buildgrid();
        let kill_target =
            format_command_target("kill", "deps = [\"c2\"]", "sh ./kill; touch \"$1\"");
        let project = create_app_project(
            &format!("deps = [\"kill\"]\n{kill_target}{}", format_cached_commands(3, true)),
            "#define V 1",
        );
        let build = format!("build {}", format_cache_settings(server.port));
        project.write_file("kill", "").assert_builds_to(&format!("{build} {ENABLE_WRITE}"), 1);
        project
            .write_file("kill", format!("kill -s KILL {}", server.process.child.id()))
            .remove_build_and_step_cache();
        let output = project.assert_builds_to(&format!("{build} {extra_arguments}"), 1);
        output
            .assert_single_warning("cannot use the remote cache")
            .assert_output_contains("3 ran, 3 restored");
    }
}

#[test]
fn corrupt_blob_is_never_used() {
    let (server, project) =
        (start_buildgrid(), create_app_project("", "#include <stddef.h>\n#define V 1"));
    let read_build = format!("build {}", format_cache_settings(server.port));
    let write_build = format!("{read_build} {ENABLE_WRITE}");
    project.assert_builds_to(&write_build, 1);
    let program = find_stored_blob(&server, &project, "build/devel/bin/app");
    flip_bit(&program);
    project
        .remove_build_and_step_cache()
        .assert_builds_to(&read_build, 1)
        .assert_single_warning("is corrupt")
        .assert_output_contains("1 ran");
    flip_bit(&program);
    project
        .remove_build_and_step_cache()
        .assert_builds_to(&read_build, 1)
        .assert_output_contains("0 ran")
        .assert_output_excludes("warning");

    let cas = server.directory.join("cas");
    for (path, original_bytes) in read_tree(&cas).into_iter().filter(|(_, bytes)| !bytes.is_empty())
    {
        flip_bit(&cas.join(&path));
        project.remove_build_and_step_cache().assert_builds_to(&read_build, 1);
        fs::write(cas.join(path), original_bytes).unwrap();
    }
}

#[test]
fn evicted_blob_is_a_silent_miss() {
    let (server, project) = (start_buildgrid(), create_app_project("", "#include \"v.h\""));
    let write_build = format!("build {} {ENABLE_WRITE}", format_cache_settings(server.port));
    let objects = [1, 2].map(|value| {
        project
            .write_file("v.h", format!("#define V {value}"))
            .assert_builds_to(&write_build, value);
        find_stored_blob(&server, &project, "build/devel/obj/app/main.c.o")
    });
    // The server checks only the blobs of the newest result, and each iteration replaces that result.
    for object in [&objects[0], &objects[0]] {
        fs::remove_file(object).unwrap();
        project.write_file("v.h", "#define V 1").remove_build_and_step_cache();
        project
            .assert_builds_to(&write_build, 1)
            .assert_output_contains("1 ran")
            .assert_output_contains("1 stored")
            .assert_output_excludes("warning");
        project
            .remove_build_and_step_cache()
            .assert_builds_to(&write_build, 1)
            .assert_output_contains("0 ran");
    }
}

#[test]
fn blob_above_batch_limit_is_streamed_resumed_and_verified() {
    let script = "seq 1300000 > \"$1\"";
    let empty = format_command_target("empty", "cache = true", "touch \"$1\"");
    let (server, project) = (
        start_buildgrid(),
        Project::new(&(format_command_target("big", "cache = true", script) + &empty)),
    );
    let path = "build/devel/gen/big/big.txt";
    project
        .run_gantry(&format!("build {} {ENABLE_WRITE}", format_cache_settings(server.port)))
        .assert_success()
        .assert_output_contains("2 stored");
    let (expected, blob_path) =
        (project.read_file(path), find_stored_blob(&server, &project, path));
    assert!(expected.len() > 2 * (4 << 20));
    let fetch_output = |port| {
        let output = project
            .remove_build_and_step_cache()
            .run_gantry(&format!("build {}", format_cache_settings(port)))
            .assert_success();
        assert!(project.read_file(path) == expected);
        output
    };
    fetch_output(server.port).assert_output_contains("0 ran").assert_output_excludes("warning");
    let unreliable_network = SimulatedNetwork {
        disconnect_after_bytes: 5 << 20,
        ..SimulatedNetwork::with_round_trip(0)
    };
    fetch_output(unreliable_network.start_proxy(server.port).unwrap())
        .assert_output_contains("0 ran")
        .assert_output_excludes("warning");
    flip_bit(&blob_path);
    fetch_output(server.port).assert_single_warning("is corrupt").assert_output_contains("1 ran");
}

#[test]
fn unreachable_or_slow_server_warns_once_and_times_out() {
    let (server, (_listener, unresponsive_port)) = (start_buildgrid(), bind_loopback().unwrap());
    let slow_port = SimulatedNetwork::with_round_trip(400).start_proxy(server.port).unwrap();
    // A client socket reserves its port without listening, so no other test can bind that port.
    let client_socket = std::net::TcpStream::connect(("127.0.0.1", unresponsive_port)).unwrap();
    let closed_port = client_socket.local_addr().unwrap().port();
    let project = Project::new(&format_cached_commands(60, true));
    for (port, cause) in
        [(closed_port, "refused"), (unresponsive_port, "too slow"), (slow_port, "too slow")]
    {
        let start = Instant::now();
        let build = format!(
            "build {} {ENABLE_WRITE} --set remote-cache-timeout=2",
            format_cache_settings(port)
        );
        project
            .run_gantry(&build)
            .assert_success()
            .assert_single_warning(cause)
            .assert_output_contains("60 ran");
        // Waiting for every response from `slow_port` would take 24 s.
        assert!(start.elapsed() < Duration::from_secs(18), "{:?}", start.elapsed());
        project.remove_build_and_step_cache();
    }
}

#[test]
fn interrupt_cancels_pending_request() {
    let (project, (listener, port)) =
        (Project::new(&format_cached_commands(1, false)), bind_loopback().unwrap());
    let mut command = project
        .create_gantry_command(&format!("build {} {ENABLE_WRITE}", format_cache_settings(port)));
    let mut build = command.stderr(Stdio::null()).spawn().unwrap();
    let (_connection, start) = (listener.accept().unwrap(), Instant::now());
    project.run_command(&format!("sh -c 'kill -s INT {}'", build.id())).assert_success();
    assert_eq!(build.wait().unwrap().code(), Some(130));
    assert!(start.elapsed() < Duration::from_secs(30));
}
