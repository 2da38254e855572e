//! Tests what the `BuildScript` call in `build.rs` provides to the crate.

use std::path::Path;

#[test]
fn the_library_and_its_cmake_dependency_are_linked() {
    let data = b"123456789";
    // SAFETY: the pointer and the length describe `data`.
    assert_eq!(unsafe { chunk_sys::chunk_checksum(data.as_ptr().cast(), data.len()) }, 0xe306_9283);
}

#[test]
fn bindings_use_the_defines_of_the_target() {
    // SAFETY: as above. `chunk_read_stats` is declared only under `--enable-stats`.
    let stats = unsafe {
        chunk_sys::chunk_cut(b"short".as_ptr().cast(), 5);
        chunk_sys::chunk_read_stats()
    };
    assert_eq!(stats.by_end, 1);
}

#[test]
fn cargo_watches_only_the_files_that_were_read() {
    // Cargo stores the build script's stdout next to `OUT_DIR`.
    let script_output =
        std::fs::read_to_string(Path::new(env!("OUT_DIR")).with_file_name("output")).unwrap();
    let watched_paths =
        script_output.lines().filter_map(|line| line.strip_prefix("cargo::rerun-if-changed="));
    // A padded path watches only the list of entries of its directory.
    let watched_paths: Vec<_> =
        watched_paths.filter(|path| !path.contains("///")).map(Path::new).collect();
    let is_watched = |suffix: &str| watched_paths.iter().any(|path| path.ends_with(suffix));
    for expected_path in [
        "vendor/chunk/Gantry.toml",
        "chunk/include/chunk.h",
        "vendor/chunk/src",
        "crc32c/CMakeLists.txt",
        "stdint.h",
    ] {
        assert!(is_watched(expected_path), "{expected_path} is not among {watched_paths:#?}");
    }
    assert!(!is_watched("chunkstat.c") && !is_watched("vendor"), "{watched_paths:#?}");
    assert!(
        watched_paths
            .iter()
            .all(|path| path.exists() && !Path::new(env!("OUT_DIR")).starts_with(path))
    );
    assert!(script_output.contains("cargo::rerun-if-env-changed=CFLAGS\n"));
}
