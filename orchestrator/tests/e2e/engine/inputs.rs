//! Inputs that a depfile omits or misreports. A change to each must invalidate the build log entry
//! and the cache entry.

use super::create_app_project;
use crate::support::{CLANG, Project};

const INCLUDE_DIRS: &str = "include-dirs = [\"hi\", \"lo\"]\n";

fn run_with_gcc_and_clang(test: impl Fn(&str)) {
    test("build CC=gcc");
    test(&format!("build CC={CLANG}"));
}

#[test]
fn new_header_earlier_in_search_path_is_used() {
    run_with_gcc_and_clang(|build| {
        let project = create_app_project(INCLUDE_DIRS, "#include <sub/v.h>");
        project
            .write_file("hi/other.h", "")
            .write_file("lo/sub/v.h", "#define V 1")
            .assert_builds_to(build, 1);
        project.write_file("hi/sub/v.h", "#define V 2").assert_builds_to(build, 2);
        project
            .remove_path("hi/sub")
            .assert_builds_to(build, 1)
            .assert_output_contains("Restored main.c");
    });
}

#[test]
fn header_in_includer_directory_takes_precedence() {
    let project = create_app_project(INCLUDE_DIRS, "#include <deep/outer.h>");
    project.write_file("lo/deep/outer.h", "#include \"v.h\"").write_file("hi/v.h", "#define V 1");
    project.assert_builds_to("build", 1);
    project.write_file("lo/deep/v.h", "#define V 2").assert_builds_to("build", 2);
}

#[test]
fn system_header_is_shadowed_from_newly_created_directory() {
    let prelude = "#include <iso646.h>\n#ifndef V\n#define V 1\n#endif";
    for build in ["build CPPFLAGS=-Ilater", "CPATH=later build", "build CFLAGS=-isystemlater"] {
        let project = create_app_project("", prelude);
        project.assert_builds_to(build, 1);
        project.write_file("later/iso646.h", "#define V 2").assert_builds_to(build, 2);
    }
}

#[test]
fn computed_include_is_shadowed() {
    let project = create_app_project(INCLUDE_DIRS, "#define S(x) #x\n#include S(v.h)");
    project
        .write_file("hi/other.h", "")
        .write_file("lo/v.h", "#define V 1")
        .assert_builds_to("build", 1);
    project.write_file("hi/v.h", "#define V 2").assert_builds_to("build", 2);
    project.write_file("v.h", "#define V 3").assert_builds_to("build", 3);
}

#[test]
fn include_next_uses_new_intermediate_header() {
    let project = create_app_project("include-dirs = [\"hi\", \"mid\", \"lo\"]", "#include <v.h>");
    project.write_file("hi/v.h", "#include_next <v.h>").write_file("mid/other.h", "");
    project.write_file("lo/v.h", "#define V 1").assert_builds_to("build", 1);
    project.write_file("mid/v.h", "#define V 2").assert_builds_to("build", 2);
}

#[test]
fn has_include_is_reevaluated_in_every_form() {
    for condition in [
        "#if __has_include(\"x.h\")",
        "#define HAS(name) __has_include(name)\n#if HAS(<x.h>)",
        "#define NAME \"x.h\"\n#if __has_include(NAME)",
    ] {
        let project = create_app_project(
            INCLUDE_DIRS,
            &format!("{condition}\n#define V 2\n#else\n#define V 1\n#endif"),
        );
        project
            .write_file("hi/other.h", "")
            .write_file("lo/other.h", "")
            .assert_builds_to("build", 1);
        project.write_file("lo/x.h", "").assert_builds_to("build", 2);
        project.remove_path("lo/x.h").assert_builds_to("build", 1);
    }
}

#[test]
fn unused_headers_cause_no_rebuild() {
    let project =
        create_app_project(INCLUDE_DIRS, "#include <v.h>\n#if 0\n#include <unused.h>\n#endif");
    project
        .write_file("hi/v.h", "#define V 1")
        .write_file("lo/unused.h", "")
        .assert_builds_to("build", 1);
    project
        .write_file("lo/v.h", "#error")
        .write_file("lo/unused.h", "#error")
        .write_file("hi/new.h", "");
    project
        .backdate_file("main.c")
        .run_gantry("build")
        .assert_success()
        .assert_output_contains("nothing to do");
}

#[test]
fn retargeted_or_no_longer_dangling_symlink_causes_rebuild() {
    // GCC lists a system header by its canonical path if that path is shorter.
    let project = create_app_project("", "#include <v.h>");
    project
        .write_file("1/v.h", "#define V 1")
        .write_file("2/v.h", "#define V 2")
        .create_symlink("current-sdk", "1");
    let root = &project.root;
    let build = format!("build 'CFLAGS=-isystem {root}/first -isystem {root}/current-sdk'");
    project
        .write_file("first/other.h", "")
        .create_symlink("first/v.h", "../3/v.h")
        .assert_builds_to(&build, 1);
    project.create_symlink("current-sdk", "2").assert_builds_to(&build, 2);
    project.write_file("3/v.h", "#define V 3").assert_builds_to(&build, 3);
}

#[test]
fn paths_with_punctuation_are_tracked_exactly() {
    run_with_gcc_and_clang(|build| {
        let project = Project::new_in_directory("my $project #1 'é'", super::APP_TARGET);
        let names = ["r&d.h", "a b#c$d[1]%.h", "x:y=z;é'.h"];
        let includes = names.map(|name| format!("#include \"{name}\"\n")).concat();
        project.write_file("main.c", format!("int main(void) {{ return 0\n{includes}; }}"));
        for name in names {
            project.write_file(name, "+1");
        }
        project.assert_builds_to(build, 3);
        for (index, name) in names.iter().enumerate() {
            project.write_file(name, "+2").assert_builds_to(build, 4 + index as i32);
        }
    });
}

#[test]
fn compiler_and_include_paths_may_contain_spaces() {
    let project = create_app_project("include-dirs = [\"my sdk\"]", "#include <v.h>");
    project.write_script("my sdk/cc", "exec gcc \"$@\"").write_file("my sdk/v.h", "#define V 1");
    project
        .assert_builds_to(&format!("build \"CC='{}/my sdk/cc'\" 'CFLAGS= -O1'", project.root), 1);
}

#[test]
fn repeated_arguments_and_include_order_are_preserved() {
    let project = create_app_project("", "#include <v.h>");
    project.write_file("b/v.h", "#define V 1").write_file("a/v.h", "#define V 2");
    let link_flags = "'LDFLAGS=-Xlinker -z -Xlinker relro -Xlinker -z -Xlinker now'";
    project.assert_builds_to(&format!("build 'CFLAGS=-isystem b -isystem a' {link_flags}"), 1);
    project.assert_builds_to(&format!("build 'CFLAGS=-isystem a -isystem b' {link_flags}"), 2);
}

#[test]
fn nested_response_files_are_inputs() {
    let config = format!("build CC={CLANG} 'CFLAGS=--config ./opts'");
    for build in ["build CFLAGS=@opts", &config] {
        let project = create_app_project("", "");
        project.write_file("opts", "@more").write_file("more", "-DV=1").assert_builds_to(build, 1);
        project.write_file("more", "-DV=2").assert_builds_to(build, 2);
    }
}

#[test]
fn builtin_bitcode_file_is_an_input() {
    let keys = "flags = [\"-Xclang\", \"-mlink-builtin-bitcode\", \"-Xclang\", \"k.bc\"]";
    let project = create_app_project(keys, "int k(void);\n#define V k()");
    for value in [1, 2] {
        project.write_file("k.c", format!("int k(void) {{ return {value}; }}"));
        project.run_command(&format!("{CLANG} -c -emit-llvm k.c -o k.bc")).assert_success();
        project.assert_builds_to(&format!("build CC={CLANG}"), value);
    }
}

#[test]
fn sanitizer_ignore_list_is_an_input() {
    let flags = "-fsanitize=shift -fsanitize-trap=shift -fsanitize-ignorelist=ig";
    let build = format!("build CC={CLANG} 'CFLAGS={flags}'");
    let project = create_app_project("", "volatile int shift = 40;\n#define V ((1 << shift) & 0)");
    project.write_file("ig", "fun:main\n").assert_builds_to(&build, 0);
    project.write_file("ig", "fun:other\n").run_gantry(&build).assert_success();
    assert_eq!(
        project.run_command("build/devel/bin/app").exit_code,
        None,
        "expected a trap signal"
    );
}

#[test]
fn assembler_includes_are_inputs() {
    run_with_gcc_and_clang(|build| {
        let format_incbin =
            |name| format!(r#"__asm__(".data\n{name}: .incbin \"" {name}_FILE "\"\n.text");"#);
        let prelude = format!(
            "__asm__(\".data\\na: .incbin \\\"a.bin\\\"\\n.text\");\n#define b_FILE \"b.bin\"\n{}\n\
            extern char a, b, c;\n#define V (a + b + c)",
            format_incbin("b")
        );
        let project = create_app_project("", &prelude);
        project.write_manifest(&super::APP_TARGET.replace("\"main.c\"", "\"main.c\", \"c.s\""));
        project.write_file("c.s", ".include \"c.inc\"\n.section .note.GNU-stack\n");
        project.write_file("c.inc", ".data\n.globl c\nc: .incbin \"c.bin\"\n");
        project
            .write_file("a.bin", [1])
            .write_file("b.bin", [1])
            .write_file("c.bin", [1])
            .assert_builds_to(build, 3);
        for (index, name) in ["a.bin", "b.bin", "c.bin"].iter().enumerate() {
            project.write_file(name, [2]).assert_builds_to(build, 4 + index as i32);
        }
    });
}

#[test]
fn gcc_precompiled_header_is_an_input() {
    let project = create_app_project("", "#include \"v.h\"");
    project.write_file("v.h", "#define V 1").assert_builds_to("build", 1);
    for value in [2, 3] {
        project.write_file("other.h", format!("#define V {value}\n"));
        project.run_command("gcc -g other.h -o v.h.gch").assert_success();
        project.assert_builds_to("build", value);
    }
    project.remove_path("v.h.gch").assert_builds_to("build", 1);
}

fn write_library(project: &Project, path: &str, value: i32) {
    project.write_file("k.c", format!("int k(void) {{ return {value}; }}")).write_file(path, "");
    project.remove_path(path).run_command("gcc -c k.c").assert_success();
    project.run_command(&format!("ar rc '{path}' k.o")).assert_success();
}

#[test]
fn linker_search_results_are_inputs() {
    for linker in ["bfd", "lld"] {
        let keys = "link-flags = [\"-Lhi\", \"-Lmy lo\"]\nlibraries = [\"k\"]";
        let project = create_app_project(keys, "int k(void);\n#define V k()");
        let build = format!("build --set linker={linker}");
        for (path, value) in [("my lo/libk.a", 1), ("my lo/libk.a", 2), ("hi/libk.a", 3)] {
            write_library(&project, path, value);
            project.assert_builds_to(&build, value).assert_output_contains("Linking");
        }
        // Replaces the shared library with a linker script, then modifies its input archive.
        for value in [4, 5] {
            write_library(&project, "real.a", value);
            project.write_file("hi/libk.so", "INPUT(real.a)").assert_builds_to(&build, value);
        }
    }
}

#[test]
fn included_linker_script_is_an_input() {
    let keys = "link-flags = [\"-no-pie\", \"outer.ld\"]\nflags = [\"-fno-pie\"]";
    let project = create_app_project(keys, "extern char k;\n#define V (int)(long)&k");
    project
        .write_file("outer.ld", "INCLUDE inner.ld\n")
        .write_file("inner.ld", "k = 1;")
        .assert_builds_to("build", 1);
    project.write_file("inner.ld", "k = 2;").assert_builds_to("build", 2);
}

#[test]
fn replaced_compiler_causes_rebuild() {
    let project = create_app_project("", "");
    for value in [1, 2] {
        project.write_script("cc", &format!("exec gcc -DV={value} \"$@\"")).backdate_file("cc");
        project.assert_builds_to(&format!("build CC={}/cc", project.root), value);
    }
}

#[test]
fn toolchain_environment_variable_is_in_cache_key() {
    let project = create_app_project("", "#include <v.h>");
    project.write_file("1/v.h", "#define V 1").write_file("2/v.h", "#define V 2");
    project.assert_builds_to("CPATH=1 build", 1);
    project.assert_builds_to("CPATH=2 build", 2);
}

#[test]
fn date_is_an_input_only_for_sources_with_date_macros() {
    let project = create_app_project("", "#define V (__DATE__[10] - '0')");
    project.assert_builds_to("SOURCE_DATE_EPOCH=40000000 build", 1);
    project.assert_builds_to("SOURCE_DATE_EPOCH=70000000 build", 2);
    project.run_gantry("build").assert_success();
    project
        .remove_path("build")
        .run_gantry("build")
        .assert_success()
        .assert_output_contains("Compiling main.c");

    project
        .write_file("main.c", "int main(void) { return 0; }")
        .assert_builds_to("SOURCE_DATE_EPOCH=1 build", 0);
    project
        .run_gantry("SOURCE_DATE_EPOCH=2 build")
        .assert_success()
        .assert_output_contains("nothing to do");
}

#[test]
fn pgo_profile_data_is_an_input() {
    let project = create_app_project("", "#define V 0");
    let build = "build 'CFLAGS=-O2 -fprofile-use -Wno-missing-profile'";
    project.assert_builds_to("build 'CFLAGS=-O2 -fprofile-generate'", 0);
    project.assert_builds_to(build, 0);
    project
        .remove_path("build/devel/obj/app/main.c.gcda")
        .assert_builds_to(build, 0)
        .assert_output_contains("Compiling main.c");
}

#[test]
fn user_depfile_flags_do_not_hide_headers() {
    for flags in ["-MMD -MP -MF x.d", "-Wp,-MMD,x.d"] {
        let project = create_app_project("", "#include <v.h>");
        let build = format!("build 'CFLAGS=-isystem sys {flags}'");
        project.write_file("sys/v.h", "#define V 1").assert_builds_to(&build, 1);
        project.write_file("sys/v.h", "#define V 2").assert_builds_to(&build, 2);
    }
}

#[test]
fn ccache_launcher_does_not_return_stale_object() {
    let project = create_app_project(INCLUDE_DIRS, "#include <v.h>");
    let build = "CCACHE_DIR=../ccache CCACHE_SLOPPINESS=include_file_ctime,include_file_mtime \
        build 'CC=ccache gcc'";
    project
        .write_file("hi/other.h", "")
        .write_file("lo/v.h", "#define V 1")
        .assert_builds_to(build, 1);
    project.write_file("hi/v.h", "#define V 2").assert_builds_to(build, 2);
}

#[test]
fn header_in_target_sysroot_is_shadowed() {
    let project = create_app_project("", "#include <v.h>");
    let flags = format!("flags = ['--sysroot={}/root']", project.root);
    project
        .write_manifest(&format!("{}{INCLUDE_DIRS}{flags}", super::APP_TARGET))
        .write_file("hi/other.h", "");
    project.write_file("root/usr/include/v.h", "#define V 1").assert_builds_to("build", 1);
    project.write_file("hi/v.h", "#define V 2").assert_builds_to("build", 2);
}
