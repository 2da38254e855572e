//! Which flags each compiler receives from the settings layers, and in which order.

use super::{create_c_project, create_mixed_project, filter_arguments, get_compile_command};
use crate::support::{CLANG, CLANGXX};

#[test]
fn flags_keep_order_and_duplicates_across_layers() {
    let project = create_c_project("[settings]\ncflags = \"-DA -isystem a\"");
    project.write_file("profiles/p.toml", "[settings]\nflags = [\"-DB\", \"-isystem\", \"b\"]");
    project.write_file("Gantry.local.toml", "[settings]\ncppflags = [\"-DA\"]");
    project.run_gantry("CFLAGS=' -DC -DC' build --profile p --set cflags=-DD").assert_success();
    let command = get_compile_command(&project, "build/p", "own_source.c");
    assert!(command.join(" ").contains("-isystem b -DA -DC -DC -DD"), "{command:?}");
    assert_eq!(
        filter_arguments(&command, &["-DA", "-DB", "-isystem"]),
        "-DA -isystem -DB -isystem -DA"
    );
}

#[test]
fn typed_settings_become_flags_for_both_languages() {
    let project = create_mixed_project(
        r#"
[settings]
c-standard = 11
cxx-standard = "gnu++17"
warnings = ["all", "no-unused"]
lto = true
pic = "off"
cpu = "x86-64-v2"
linker = "gold"
"#,
    );
    project.run_gantry("build --profile release").assert_success();
    let get_flags = |source| {
        filter_arguments(
            &get_compile_command(&project, "build/release", source),
            &["-std", "-W", "-flto", "-fno-pic", "-march", "-DNDEBUG"],
        )
    };
    let common_flags = "-Wall -Wno-unused -flto=auto -fno-pic -march=x86-64-v2 -DNDEBUG";
    assert_eq!(get_flags("a.c"), format!("-std=c11 {common_flags}"));
    assert_eq!(get_flags("b.cpp"), format!("-std=gnu++17 {common_flags}"));
    project
        .run_command("readelf -hn build/release/bin/demo")
        .assert_output_contains("EXEC")
        .assert_output_contains("gold");
    project.run_command("build/release/bin/demo").assert_output_contains("hello");
}

#[test]
fn higher_priority_layer_removes_overridden_raw_flag() {
    let project =
        create_c_project("[settings]\ncflags = [\"-flto\", \"-DNDEBUG\", \"-g3\", \"-pipe\"]");
    project
        .run_gantry("build --disable-lto --enable-assertions --set debug-info=none")
        .assert_success();
    let command = get_compile_command(&project, "build/devel", "own_source.c");
    assert_eq!(filter_arguments(&command, &["-flto", "-DNDEBUG", "-g", "-pipe"]), "-pipe -g0");
}

#[test]
fn cxx_inherits_c_settings_except_warnings_and_overrides() {
    let project = create_mixed_project("");
    let command_line =
        "CFLAGS='-g1 -fsanitize=undefined -Wstrict-prototypes -std=c99' CXXFLAGS=-g3 build";
    project.run_gantry(command_line).assert_success().assert_output_excludes("warning");
    let get_flags = |source| {
        filter_arguments(
            &get_compile_command(&project, "build/devel", source),
            &["-g", "-fsan", "-W", "-std"],
        )
    };
    assert_eq!(get_flags("a.c"), "-g1 -fsanitize=undefined -Wstrict-prototypes -std=c99");
    assert_eq!(get_flags("b.cpp"), "-fsanitize=undefined -g3");
}

#[test]
fn cxx_link_includes_runtime_required_by_cflags() {
    let project = create_mixed_project("");
    project.write_file("a.c", "int main(void) {\n#pragma omp parallel\n  __asm__(\"\");\n}\n");
    project.run_gantry("CFLAGS=-fopenmp build").assert_success();
    project.run_command("nm build/devel/bin/demo").assert_output_contains("GOMP_parallel");
}

#[test]
fn overriding_compiler_drops_its_embedded_flags() {
    let project = create_c_project("[settings]\ncc = \"gcc -O2 -DOLD\"");
    project.run_gantry("explain opt-level").assert_output_contains("opt-level = 2");
    project.run_gantry("CC=gcc build").assert_success();
    assert_eq!(
        filter_arguments(
            &get_compile_command(&project, "build/devel", "own_source.c"),
            &["-O", "-DOLD"]
        ),
        "-O0"
    );
}

#[test]
fn c_compiler_selects_matching_cxx_compiler() {
    let project = create_mixed_project("");
    project.run_gantry(&format!("CC={CLANG} build")).assert_success();
    assert!(get_compile_command(&project, "build/devel", "b.cpp")[0].ends_with(CLANGXX));
}

#[test]
fn paths_with_whitespace_are_not_split() {
    let project = create_c_project("");
    project
        .write_script("my sdk/cc", "exec gcc \"$@\"")
        .write_file("my sdk/sdk.h", "#define EXIT_CODE 7\n");
    project.write_file("own_source.c", "#include <sdk.h>\nint main(void) { return EXIT_CODE; }\n");
    project.run_gantry(r#"CC='my sdk/cc' CFLAGS=' -I"my sdk" ' build"#).assert_success();
    project.run_command("build/devel/bin/demo").assert_exit_code(7);
}

#[test]
fn edited_response_file_triggers_rebuild() {
    let project = create_c_project("");
    project.write_file("own_source.c", "int main(void) { return EXIT_CODE; }\n");
    for exit_code in [1, 2] {
        project.write_file("options", format!("-DEXIT_CODE={exit_code}\r\n"));
        project.run_gantry("CFLAGS=@options build").assert_success();
        project.run_command("build/devel/bin/demo").assert_exit_code(exit_code);
    }
}

#[test]
fn sanitizer_profiles_detect_errors_and_coverage_is_instrumented() {
    let project = create_c_project("");
    project.write_file(
        "own_source.c",
        "#include <stdlib.h>\nint main(int count, char **arguments) {\n  char *bytes = malloc(1);\n  \
         free(bytes);\n  return count > 1 ? *bytes : 0x7fffffff + count;\n}\n",
    );
    project.run_gantry("build --profile asan,ubsan,coverage -B out").assert_success();
    project
        .run_command("out/bin/demo freed")
        .assert_exit_code(1)
        .assert_output_contains("heap-use-after-free");
    project
        .run_command("out/bin/demo")
        .assert_exit_code(1)
        .assert_output_contains("signed integer overflow");
    project.run_command("nm out/bin/demo").assert_output_contains("__gcov_");
    project.run_gantry("build --profile release,tsan,lto -B out").assert_success();
    project.run_command("nm out/bin/demo").assert_output_contains("__tsan_init");
}

#[test]
fn generators_use_build_machine_compiler_and_flags() {
    let project = create_c_project(
        "[targets.tool]\nkind = \"executable\"\nsources = [\"tool.c\"]\ntoolchain = \"build\"\ndefault = true",
    );
    project.write_file("tool.c", "int main(void) { return 0; }\n");
    let command_line = "CFLAGS=-DHOST CFLAGS_FOR_BUILD=-DBUILD build --host=aarch64-linux-gnu --set cpu=cortex-a53";
    project
        .run_gantry(&format!("CC=gcc CC_aarch64_linux_gnu=aarch64-linux-gnu-gcc {command_line}"))
        .assert_success();
    let [host_command, build_command] = ["own_source.c", "tool.c"]
        .map(|source| get_compile_command(&project, "build/devel", source));
    assert!(host_command[0].contains("aarch64") && !build_command[0].contains("aarch64"));
    let prefixes = ["-DHOST", "-DBUILD", "-m"];
    assert_eq!(
        [filter_arguments(&host_command, &prefixes), filter_arguments(&build_command, &prefixes)],
        ["-DHOST -mcpu=cortex-a53", "-DBUILD"]
    );
}
