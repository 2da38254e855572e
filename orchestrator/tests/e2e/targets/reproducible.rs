//! The same sources produce identical output in any checkout and build directory.

use super::*;
use crate::support::CLANG;

const MANIFEST: &str = r#"
    [headers."config.h"]
    [targets]
    generated = { kind = "command", command = ["cp", "${inputs}", "${outputs}"], inputs = "generated.in", outputs = "generated.c" }
    sub = { kind = "cmake", source = "sub", libraries = "sub" }
    dynamic = { kind = "cmake", source = "sub", libraries = "sub", shared = true }
    v = { kind = "library", sources = ["src/*.c", "src/*.S"], include-dirs = "inc", deps = "sub" }
    app = { kind = "executable", sources = ["main.c", "${target.generated}"], deps = "v", prefer-static = true }"#;

const CMAKE_LISTS: &str = "cmake_minimum_required(VERSION 3.16)\nproject(sub C)\n\
    add_library(sub sub.c)\ninstall(TARGETS sub)";

fn create_checkout(directory: &str, creation_order: [&str; 2]) -> Project {
    let project = Project::new_in_directory(directory, MANIFEST);
    let format_source = |name: &str| format!("const char *{name}(void) {{ return __FILE__; }}\n");
    for name in creation_order {
        let source = format!("#include <config.h>\n#include <h.h>\n{}", format_source(name));
        project.write_file(&format!("src/{name}.c"), source);
    }
    project.write_file("inc/h.h", format!("static inline {}", format_source("h")));
    project.write_file("src/s.S", ".text\nnop\n.section .note.GNU-stack,\"\",%progbits\n");
    let value_source = "const char *a(void), *sub(void); int value(void) { return *a() + *sub(); }";
    project
        .write_file("generated.in", format_source("generated") + value_source)
        .write_file("main.c", PRINT_VALUE_SOURCE);
    project
        .write_file("sub/CMakeLists.txt", CMAKE_LISTS)
        .write_file("sub/sub.c", format_source("sub"));
    project
}

fn assert_same_bytes(settings: &str) {
    let (first, second) =
        (create_checkout("one", ["a", "b"]), create_checkout("elsewhere/t wo", ["b", "a"]));
    first.run_gantry(&format!("build -B build/x {settings}")).assert_success();
    second.run_gantry(&format!("build -B ../outside {settings}")).assert_success();
    let cmake_outputs = ["cmake/sub/lib/libsub.a", "lib/dynamic/libsub.so"];
    for file in ["bin/app", "lib/libv.so", "lib/libv.a"].into_iter().chain(cmake_outputs) {
        let read_output = |project: &Project, build_directory| {
            std::fs::read(project.root.join(build_directory).join(file)).unwrap()
        };
        assert!(
            read_output(&first, "build/x") == read_output(&second, "../outside"),
            "{file} with {settings}"
        );
    }
}

#[test]
fn gcc_debug_build_is_reproducible() {
    assert_same_bytes("CFLAGS=-g3");
}

#[test]
fn archives_are_deterministic_with_timestamping_archiver() {
    let tools = Project::new("");
    tools.write_script("ar", "case $1 in -*) exec /usr/bin/ar \"$@\";; esac\nmode=$1; shift\nexec /usr/bin/ar U$mode \"$@\"");
    let project = create_checkout("one", ["a", "b"]);
    project.run_gantry(&format!("build v AR={}/ar", tools.root)).assert_success();
    for archive in ["lib/libv.a", "cmake/sub/lib/libsub.a"] {
        let listing = capture_stdout(&project, &format!("TZ=UTC ar tv build/devel/{archive}"));
        assert!(listing.lines().all(|member| member.contains(" 1970 ")), "{listing}");
    }
}

#[test]
fn gcc_lto_build_is_reproducible() {
    assert_same_bytes("'CFLAGS=-g -O2 -flto'");
}

#[test]
fn clang_debug_lto_build_is_reproducible() {
    assert_same_bytes(&format!("CC={CLANG} 'CFLAGS=-g -O2 -flto' LDFLAGS=-fuse-ld=lld"));
}

#[test]
fn second_checkout_is_restored_from_cache() {
    let (first, mut second) =
        (create_checkout("one", ["a", "b"]), create_checkout("two", ["a", "b"]));
    second.cache_dir = first.cache_dir.clone();
    first.run_gantry("build").assert_success();
    let mut steps = build_and_list_executed_steps(&second, "build -B other");
    steps.retain(|step| !step.starts_with("Writing"));
    assert_eq!(steps, ["Generating other/gen/generated/generated.c"]);
    assert_eq!(
        capture_stdout(&second, "other/bin/app"),
        capture_stdout(&first, "build/devel/bin/app")
    );
}
