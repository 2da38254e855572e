//! The local cache, shared by build directories and checkouts.

use std::fs;

use super::{assert_same_outputs, create_app_project, format_command_target, read_tree};
use crate::support::Project;

fn share_cache(first: &Project, mut second: Project) -> Project {
    second.cache_dir = first.cache_dir.clone();
    second
}

#[test]
fn other_checkout_restores_outputs_identical_to_clean_build() {
    let create_checkout =
        || create_app_project("", "#include <assert.h>\n#define V (assert(__FILE__), 1)");
    let first = create_checkout();
    first.assert_builds_to("build", 1);
    let second = share_cache(&first, create_checkout());
    second
        .run_gantry("build -B ../elsewhere")
        .assert_success()
        .assert_output_contains("0 ran, 2 restored");
    second
        .run_gantry("build -B clean --set cache=false")
        .assert_success()
        .assert_output_contains("2 ran");
    assert_same_outputs(&second.root.join("../elsewhere"), &second.root.join("clean"), "a restore");
}

#[test]
fn other_checkout_with_different_header_misses_cache() {
    let create_checkout = || create_app_project("", "#include \"v.h\"");
    let first = create_checkout();
    first.write_file("v.h", "#define V 1").assert_builds_to("build", 1);
    share_cache(&first, create_checkout())
        .write_file("v.h", "#define V 2")
        .assert_builds_to("build", 2);
}

#[test]
fn absolute_include_path_is_not_remapped_to_other_checkout() {
    let create_checkout = || create_app_project("", "#include <v.h>");
    let first = create_checkout();
    let build = format!("build CPPFLAGS=-I{}/include", first.root);
    first.write_file("include/v.h", "#define V 1").assert_builds_to(&build, 1);
    let second = share_cache(&first, create_checkout());
    first.write_file("include/v.h", "#define V 2");
    second.write_file("include/v.h", "#define V 1").assert_builds_to(&build, 2);
}

#[test]
fn march_native_on_different_cpu_misses_cache() {
    let project =
        create_app_project("", "#ifdef __AVX2__\n#define V 2\n#else\n#define V 1\n#endif");
    let script = "for argument; do shift; \
        [ \"$argument\" = -march=native ] && argument=-march=$(cat \"$0.cpu\"); \
        set -- \"$@\" \"$argument\"; done; exec gcc \"$@\"";
    project.write_script("cc", script);
    let build = format!("build CC={}/cc CFLAGS=-march=native", project.root);
    project.write_file("cc.cpu", "x86-64").assert_builds_to(&build, 1);
    // Simulates a second machine with the same step cache and an empty probe cache.
    gantry_probes::clear_cache(&project.cache_dir).unwrap();
    project.remove_path("build");
    project.write_file("cc.cpu", "haswell").assert_builds_to(&build, 2);
}

#[test]
fn cache_hit_replays_warnings_with_color_only_on_request() {
    let project = create_app_project("", "#warning sample warning\n#define V 1");
    project
        .assert_builds_to("build", 1)
        .assert_output_contains("sample warning")
        .assert_output_excludes("\x1b");
    let run_rebuild = |line| {
        project
            .remove_path("build")
            .assert_builds_to(line, 1)
            .assert_output_contains("Restored")
            .assert_output_contains("sample warning")
    };
    run_rebuild("CLICOLOR_FORCE=1 build").assert_output_contains("\x1b[01;35m");
    run_rebuild("CLICOLOR_FORCE=1 NO_COLOR=1 build").assert_output_excludes("\x1b");
}

#[test]
fn editing_output_does_not_corrupt_cache() {
    let project = create_app_project("", "#define V 1");
    for _ in 0..3 {
        project.assert_builds_to("build", 1);
        project.write_file("build/devel/bin/app", "overwritten in place").remove_path("build");
    }
    project.assert_builds_to("build", 1).assert_output_contains("0 ran");
}

#[test]
fn corrupt_cache_file_is_a_miss_and_is_repaired() {
    let project = create_app_project("", "#include <stddef.h>\n#define V 1");
    project.assert_builds_to("build", 1);
    let step_cache_dir = project.get_step_cache_dir();
    let cache_files = read_tree(&step_cache_dir);
    assert!(!cache_files.is_empty());
    for (index, (path, mut bytes)) in cache_files.into_iter().enumerate() {
        let middle = bytes.len() / 2;
        if index % 2 == 0 {
            bytes[middle] ^= 1
        } else {
            bytes.truncate(middle)
        }
        fs::write(step_cache_dir.join(&path), bytes).unwrap();
        let is_result_file = path.starts_with("blobs") || path.starts_with("entries");
        let expected = if is_result_file { "1 ran" } else { "0 ran" };
        project.remove_path("build").assert_builds_to("build", 1).assert_output_contains(expected);
    }
    project.remove_path("build").assert_builds_to("build", 1).assert_output_contains("0 ran");
}

#[test]
fn unwritable_cache_warns_once() {
    let project = create_app_project("", "#define V 1");
    project.write_file("file", "");
    let output = project.assert_builds_to("GANTRY_CACHE_DIR=file/cache build", 1);
    assert_eq!(output.stderr.matches("cannot write to the cache").count(), 1);
}

#[test]
fn cache_eviction_enforces_size_limit_and_keeps_newest_entries() {
    let script = "{ cat in; head -c 100000 /dev/zero; } > \"$1\"";
    let project =
        Project::new(&format_command_target("big", "inputs = [\"in\"]\ncache = true", script));
    let run_build = |value: usize| {
        project.write_file("in", value.to_string()).run_gantry("GANTRY_CACHE_SIZE=500K build")
    };
    for iteration in 0..10 {
        run_build(iteration).assert_success().assert_output_contains("1 ran");
        let stored_bytes: usize =
            read_tree(&project.get_step_cache_dir()).values().map(Vec::len).sum();
        assert!(stored_bytes <= 500 << 10, "{stored_bytes}");
    }
    run_build(8).assert_success().assert_output_contains("1 restored");
    run_build(0).assert_success().assert_output_contains("1 ran");
    project
        .run_gantry("build --set cache-size=lots")
        .assert_rejected()
        .assert_output_contains("`500M`");
}

#[test]
fn cache_subcommand_reports_trims_and_clears() {
    let project = create_app_project("", "#define V 1");
    project.assert_builds_to("build", 1);
    project
        .write_file("../cache/mine", "")
        .run_gantry("cache")
        .assert_success()
        .assert_output_contains("steps      2")
        .assert_output_contains("of 10.0 GiB");
    project.run_gantry("cache trim").assert_success().assert_output_contains("steps      2");
    project
        .run_gantry("cache clear -C ..")
        .assert_success()
        .assert_output_contains("steps      0")
        .assert_output_contains("size       0 B");
    let remaining_paths: Vec<_> = read_tree(&project.cache_dir).into_keys().collect();
    assert_eq!(remaining_paths, ["mine", "steps/CACHEDIR.TAG", "steps/size"]);
    project.remove_path("build").assert_builds_to("build", 1).assert_output_contains("2 ran");
    project
        .run_gantry("cache trim --set cache-size=0")
        .assert_success()
        .assert_output_contains("steps      0");
}

#[test]
#[cfg(not(feature = "remote-cache"))]
fn build_without_remote_cache_feature_warns_and_succeeds() {
    let build = "build --set remote-cache=grpc://127.0.0.1:1";
    create_app_project("", "#define V 1")
        .assert_builds_to(build, 1)
        .assert_output_contains("--features remote-cache");
}
