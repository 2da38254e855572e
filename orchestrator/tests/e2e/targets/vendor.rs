//! The host projects in `vendor/`, built from the repository's root manifest.

use super::*;
use crate::support::get_repository_root;

const HOST_TARGETS: &str = "chunkstat chunk-bindings chunk-cut-test chunk-index-test crc32c-test";

/// Returns a temporary project and the arguments that build this repository into its `out`.
fn create_vendor_project(settings: &str) -> (Project, String) {
    let project = Project::new("");
    let arguments = format!("-C '{}' -B '{}/out' {settings}", get_repository_root(), project.root);
    (project, arguments)
}

fn assert_builds_and_passes_tests(settings: &str) -> Project {
    let (project, arguments) = create_vendor_project(settings);
    project
        .run_gantry(&format!("build {HOST_TARGETS} {arguments}"))
        .assert_success()
        .assert_output_excludes("warning");
    assert_eq!(
        build_and_list_executed_steps(&project, &format!("build {HOST_TARGETS} {arguments}")),
        [""; 0]
    );
    project
        .run_gantry(&format!("test chunk crc32c {arguments}"))
        .assert_success()
        .assert_output_contains("3 passed");
    project
        .run_command("out/bin/chunkstat out/bin/chunkstat out/bin/chunkstat")
        .assert_success()
        .assert_output_contains("repeated: 50.0%");
    project
}

#[test]
fn devel_profile_builds_with_statistics() {
    let project = assert_builds_and_passes_tests("--enable-stats");
    project
        .run_command("out/bin/chunkstat Gantry.toml")
        .assert_output_contains("0 by content, 0 by size, 1 by end of file");
    project
        .run_command("out/bin/chunkstat nothing")
        .assert_exit_code(1)
        .assert_output_contains("nothing: No such file");
}

#[test]
fn og_debug_profile_builds() {
    assert_builds_and_passes_tests("--profile og-debug");
}

#[test]
fn devel_profile_builds_with_og_in_cflags() {
    assert_builds_and_passes_tests("CFLAGS=-Og");
}

#[test]
fn release_header_forces_inlining_and_rust_calls_library() {
    let project = assert_builds_and_passes_tests("--profile release");
    let chunk_directory = get_repository_root().join("vendor/chunk");
    let compile_command = format!(
        "gcc -Og -Iout/include '-I{chunk_directory}/include' -c '{chunk_directory}/src/cut.c'"
    );
    project
        .run_command(&compile_command)
        .assert_exit_code(1)
        .assert_output_contains("inlining failed");

    let program = r#"
        include!("out/bindings/chunk.rs");
        fn main() {
            let data = b"123456789";
            let (checksum, totals) = unsafe {
                let index = chunk_index_new();
                for _ in 0..2 {
                    assert_eq!(chunk_index_add(index, data.as_ptr().cast(), data.len()), 0);
                }
                (chunk_checksum(data.as_ptr().cast(), data.len()), chunk_index_totals(index))
            };
            print!("{checksum:x} {} {} {CHUNK_MIN_SIZE}", totals.bytes, totals.unique_bytes);
        }"#;
    project.write_file("main.rs", program);
    let mut rustc = std::process::Command::new("rustc");
    rustc.args(["--edition=2024", "-Awarnings", "-lchunk", "-L"]).arg(project.root.join("out/lib"));
    CommandOutput::capture(
        rustc.arg("--out-dir").arg(&project.root).arg(project.root.join("main.rs")),
    )
    .assert_success();
    assert_eq!(capture_stdout(&project, "LD_LIBRARY_PATH=out/lib ./main"), "e3069283 18 9 1024");
}

#[test]
fn gcc_only_environment_skips_targets_with_missing_tools() {
    let (project, arguments) = create_vendor_project("--set libclang=none --set llvm=none");
    let path = create_minimal_path(&project, &[]);
    let output = project.run_gantry(&format!("{path} build {arguments}")).assert_success();
    let output =
        output.assert_output_contains("crc32c, crc32c-test: `cmake` was not found; install CMake");
    output
        .assert_output_contains("chunk-index-test: no C++ compiler was found")
        .assert_output_contains("chunk-bindings: ");
    project.run_command("out/bin/chunk-cut-test").assert_success();
    project.run_command("out/bin/chunkstat Gantry.toml").assert_success();
    project
        .run_gantry(&format!("{path} build crc32c {arguments}"))
        .assert_rejected()
        .assert_output_contains("install CMake");
}
