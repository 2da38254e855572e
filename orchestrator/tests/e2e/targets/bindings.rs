//! `bindings` targets parse headers with the same settings as the compiler.

use super::*;

const MANIFEST: &str = r#"
    [options]
    wide = { type = "bool", default = false }
    [targets]
    v = { kind = "static-library", include-dirs = "inc", public-defines = { when = "wide", value = "WIDE" } }
    rust = { kind = "bindings", headers = "inc/v.h", deps = "v" }"#;

const HEADER: &str = "#include <size.h>\n#include <stdio.h>\n#include <sys/stat.h>\n\
    #ifdef __x86_64__\n#include <xmmintrin.h>\n#endif\n\
    enum { STAT_SIZE = sizeof(struct stat), SIZE = N };\n#ifdef WIDE\nvoid wide(void);\n#endif\n";

#[test]
fn bindings_track_defines_headers_and_host() {
    let project = Project::new(MANIFEST);
    project.write_file("inc/v.h", HEADER).write_file("inc/size.h", "#define N 3");
    let generate_bindings = |settings: &str| {
        project
            .run_gantry(&format!("build rust -B out CFLAGS=-fno-lifetime-dse {settings}"))
            .assert_success();
        project.read_file("out/bindings/rust.rs")
    };
    let default_bindings = generate_bindings("");
    assert!(default_bindings.contains("pub const SIZE: _bindgen_ty_1 = 3;"), "{default_bindings}");
    assert!(!default_bindings.contains("fn wide") && !default_bindings.contains("fn printf"));
    assert!(generate_bindings("--enable-wide").contains("pub fn wide();"));
    project.write_file("inc/size.h", "#define N 4");
    assert!(generate_bindings("--enable-wide").contains("pub const SIZE: _bindgen_ty_1 = 4;"));
    assert!(generate_bindings(CROSS_HOST_OPTION).contains("STAT_SIZE: _bindgen_ty_1 = 128;"));
}

#[test]
fn explicit_libclang_uses_matching_builtin_headers() {
    let project = Project::new(MANIFEST);
    let header = format!("{HEADER}enum {{ CLANG = __clang_major__ }};");
    project.write_file("inc/v.h", header).write_file("inc/size.h", "#define N 3");
    project.run_gantry("LIBCLANG_PATH=/usr/lib/llvm-14/lib build").assert_success();
    assert!(
        project.read_file("build/devel/bindings/rust.rs").contains("CLANG: _bindgen_ty_2 = 14;")
    );
    project
        .run_gantry("LIBCLANG_PATH=/nowhere build")
        .assert_rejected()
        .assert_output_contains("no libclang");
    project
        .write_file("inc/size.h", "#error broken")
        .run_gantry("build")
        .assert_exit_code(1)
        .assert_output_contains("broken");
    project
        .write_file("inc/v.h", "#include <stdio.h>")
        .run_gantry("build")
        .assert_exit_code(1)
        .assert_output_contains("would be empty");
}
