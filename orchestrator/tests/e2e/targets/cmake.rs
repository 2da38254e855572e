//! `cmake` targets: their inputs, their rebuild conditions, and Debian's googletest.

use super::*;
use crate::support::CLANG;

const CMAKE_LISTS: &str = r#"cmake_minimum_required(VERSION 3.16)
    project(sub C)
    option(OPT "" OFF)
    file(GLOB sources *.c)
    add_library(sub ${sources})
    set_target_properties(sub PROPERTIES VERSION 1.2 SOVERSION 1)
    target_compile_definitions(sub PRIVATE OPT=$<BOOL:${OPT}>)
    install(TARGETS sub)
    "#;

fn format_manifest(keys: &str) -> String {
    format!(
        "[targets]\nsub = {{ kind = 'cmake', source = 'sub', libraries = 'sub'{keys} }}\n\
        app = {{ kind = 'executable', sources = 'main.c', deps = 'sub' }}"
    )
}

fn create_project(keys: &str, value_definition: &str) -> Project {
    let project = Project::new_in_directory("a $project", &format_manifest(keys));
    project.write_file("main.c", PRINT_VALUE_SOURCE).write_file("sub/CMakeLists.txt", CMAKE_LISTS);
    project.write_file(
        "sub/v.c",
        format!("{value_definition}\nint value(void) {{ return VALUE; }}\n"),
    );
    project
}

#[track_caller]
fn build_and_run_app(project: &Project, settings: &str) -> String {
    project.run_gantry(&format!("build {settings}")).assert_success();
    capture_stdout(project, "build/devel/bin/app")
}

#[test]
fn cmake_defines_persist_across_compiler_change_until_removed() {
    let value = "#ifdef __clang__\n#define VALUE (10 + OPT)\n#else\n#define VALUE OPT\n#endif";
    let project = create_project(", cmake-defines.OPT = true", value);
    assert_eq!(build_and_run_app(&project, ""), "1");
    assert_eq!(build_and_run_app(&project, &format!("CC={CLANG}")), "11");
    project.write_manifest(&format_manifest(""));
    assert_eq!(build_and_run_app(&project, &format!("CC={CLANG}")), "10");
}

#[test]
fn profile_and_user_flags_are_passed_unchanged() {
    let value = "#include <n.h>\n#if defined NDEBUG || !defined __OPTIMIZE_SIZE__\n#error\n#endif\n\
        #define VALUE (sizeof TEXT + N)";
    let project = create_project("", value);
    project.write_file("inc/n.h", "#define N 100");
    let flags = r#"CFLAGS=-Os "CPPFLAGS=-Iinc '-DTEXT=\"a \$b;\"'""#;
    assert_eq!(build_and_run_app(&project, flags), "106");
    project.write_file("inc/n.h", "#define N 200");
    assert_eq!(build_and_run_app(&project, flags), "206");
}

#[test]
fn no_op_build_starts_no_process_and_every_edit_is_detected() {
    let project = create_project("", "#include \"n.h\"\n#define VALUE N");
    project.write_file("sub/n.h", "#define N 1").write_file("sub/other.c", "int other;");
    assert_eq!(build_and_run_app(&project, ""), "1");
    let gantry = env!("CARGO_BIN_EXE_gantry");
    let strace_output = project
        .run_command(&format!("strace -f -qq -e trace=execve {gantry} build"))
        .assert_success();
    assert_eq!(strace_output.stderr.matches("execve(").count(), 1, "{}", strace_output.stderr);

    let other_object =
        project.root.join("build/devel/obj/sub/cmake/build/CMakeFiles/sub.dir/other.c.o");
    let get_mtime = || other_object.metadata().unwrap().modified().unwrap();
    let previous_mtime = get_mtime();
    assert_eq!(build_and_run_app(project.write_file("sub/n.h", "#define N 2"), ""), "2");
    assert_eq!(get_mtime(), previous_mtime, "an ordinary edit must not recompile `other.c`");

    project
        .write_file("sub/n.h", "#define N 3")
        .run_command("touch -d 2001-01-01 sub/n.h")
        .assert_success();
    assert_eq!(build_and_run_app(&project, ""), "3");
    project.write_file("sub/new.c", "int brand_new;").run_gantry("build").assert_success();
    project
        .run_command("nm build/devel/cmake/sub/lib/libsub.a")
        .assert_output_contains("brand_new");
}

#[test]
fn shared_libraries_load_from_build_directory_with_make_generator() {
    let project = create_project(", shared = true", "#define VALUE 5");
    let path = create_minimal_path(&project, &["cmake", "make", "uname"]);
    project.run_gantry(&format!("{path} build")).assert_success();
    project.run_command("rm -r build/devel/cmake build/devel/obj").assert_success();
    assert_eq!(capture_stdout(&project, "build/devel/bin/app"), "5");
    assert_eq!(
        read_dynamic_entries(&project, "build/devel/bin/app", "RUNPATH"),
        ["$ORIGIN/../lib/sub"]
    );
}

#[test]
fn cmake_target_finds_package_of_dependency() {
    let project = create_project("", "int base(void);\n#define VALUE (base() + 1)");
    project.write_manifest(&format_manifest(", deps = 'base'").replace(
        "[targets]",
        "[targets]\nbase = { kind = 'cmake', source = 'base', libraries = 'base' }",
    ));
    let base_lists = "cmake_minimum_required(VERSION 3.16)\nproject(base C)\nadd_library(base b.c)\n\
        install(TARGETS base EXPORT base-config)\ninstall(EXPORT base-config DESTINATION lib/base)";
    project.write_file("base/CMakeLists.txt", base_lists);
    let find_package_commands = "find_package(base REQUIRED)\ntarget_link_libraries(sub base)";
    project.write_file("sub/CMakeLists.txt", [CMAKE_LISTS, find_package_commands].concat());
    for (base_value, expected_sum) in [(10, "11"), (20, "21")] {
        project.write_file("base/b.c", format!("int base(void) {{ return {base_value}; }}"));
        assert_eq!(build_and_run_app(&project, ""), expected_sum);
    }
}

#[test]
fn cmake_receives_job_count_and_source_date() {
    let project = create_project("", "#define VALUE (__DATE__[10] - '0')");
    project.write_script(
        "logged-cmake",
        &format!("echo \"$*\" >> '{}/calls'; exec cmake \"$@\"", project.root),
    );
    let format_settings = |date| format!("-j3 --set cmake=./logged-cmake SOURCE_DATE_EPOCH={date}");
    assert_eq!(build_and_run_app(&project, &format_settings(40_000_000)), "1");
    assert!(project.read_file("calls").contains("--parallel 3"), "{}", project.read_file("calls"));
    assert_eq!(build_and_run_app(&project, &format_settings(70_000_000)), "2");
}

#[test]
fn cross_build_uses_cross_toolchain() {
    let project = create_project("", "#define VALUE 6");
    project.run_gantry(&format!("build -B out {CROSS_HOST_OPTION}")).assert_success();
    assert_eq!(capture_stdout(&project, &format!("{EMULATOR} out/bin/app")), "6");
}

#[test]
fn cached_output_with_absolute_path_is_not_reused_in_other_checkout() {
    let cmake_lists = format!(
        "{CMAKE_LISTS}file(WRITE ${{CMAKE_BINARY_DIR}}/where \"${{CMAKE_SOURCE_DIR}}\")\n\
        install(FILES ${{CMAKE_BINARY_DIR}}/where DESTINATION share)"
    );
    let (first, mut second) =
        (create_project("", "#define VALUE 1"), create_project("", "#define VALUE 1"));
    second.cache_dir = first.cache_dir.clone();
    for project in [&first, &second] {
        project
            .write_file("sub/CMakeLists.txt", &cmake_lists)
            .run_gantry("build sub")
            .assert_success();
        assert_eq!(
            project.read_file("build/devel/cmake/sub/share/where"),
            project.root.join("sub")
        );
    }
}

#[test]
fn errors_are_shown_without_progress_output() {
    let project = create_project(", cmake-defines.OTP = 'ON'", "#define VALUE undeclared_name");
    project
        .run_gantry("build -B a;b")
        .assert_rejected()
        .assert_output_contains("CMake cannot work in");
    let output = project
        .run_gantry("build")
        .assert_exit_code(1)
        .assert_output_contains("undeclared_name")
        .assert_output_contains("does not use `OTP`");
    output.assert_output_excludes("panicked").assert_output_excludes("Detecting C compiler");
    project.write_manifest(&format_manifest("").replace("libraries = 'sub'", "libraries = 'sbu'"));
    project
        .write_file("sub/v.c", "int x;")
        .run_gantry("build")
        .assert_exit_code(1)
        .assert_output_contains("did you mean `lib/libsub.a`?");
}

#[test]
fn debian_googletest_builds_and_runs_test() {
    let gtest_table =
        crate::manual::page::find_blocks_tested_by("debian_googletest_builds_and_runs_test")
            .concat();
    let project = Project::new(
        &(gtest_table + "[targets.sums]\nkind = 'test'\nsources = 'sums.cc'\ndeps = 'gtest'"),
    );
    project.write_file(
        "sums.cc",
        "#include <gtest/gtest.h>\nTEST(Sums, Add) { EXPECT_EQ(1 + 1, 2); }",
    );
    project
        .run_gantry("test --set debug-info=0")
        .assert_success()
        .assert_output_contains("1 passed");
    assert!(project.read_file("build/devel/tests/sums.log").contains("[       OK ] Sums.Add"));
    assert_eq!(build_and_list_executed_steps(&project, "build --set debug-info=0"), [""; 0]);
}

#[test]
fn failure_shows_cmake_output_without_worker_command() {
    let project = Project::new("[targets.c]\nkind = 'cmake'\nsource = 'c'\n");
    project.write_file("c/CMakeLists.txt", "message(FATAL_ERROR configure-failed)\n");
    project
        .run_gantry("build")
        .assert_exit_code(1)
        .assert_output_contains("configure-failed")
        .assert_output_excludes("__worker");
}

#[test]
fn dollars_and_quotes_are_preserved_in_link_flags_and_variables() {
    let keys = ", shared = true, cmake-defines.TEXT = \"'a' \", cmake-defines.QUOTED = \"'b'\"";
    let project = create_project(keys, "#define VALUE 5");
    project.write_file(
        "sub/CMakeLists.txt",
        [CMAKE_LISTS, "message(\"<${TEXT}|${QUOTED}>\")"].concat(),
    );
    for path in [String::new(), create_minimal_path(&project, &["cmake", "make", "uname"])] {
        let output =
            project.run_gantry(&format!("{path} build sub 'LDFLAGS=-Wl,-rpath,$ORIGIN/x'"));
        output.assert_success().assert_output_contains("<'a' |'b'>");
        let run_paths = read_dynamic_entries(&project, "build/devel/lib/sub/libsub.so", "RUNPATH");
        assert!(run_paths[0].starts_with("$ORIGIN/x:"), "{run_paths:?}");
    }
}

#[test]
fn lto_applies_to_sources_but_not_cmake_checks() {
    let project = create_project("", "#include \"n.h\"\n#define VALUE (N + CHECK)");
    let check_commands = r#"include(CheckCSourceCompiles)
        check_c_source_compiles("void a(void) { __asm__(\"no_insn\"); } int main(void) {}" ASM)
        target_compile_definitions(sub PRIVATE CHECK=$<BOOL:${ASM}>)
        add_executable(inner ../main.c)
        target_link_libraries(inner sub)"#;
    project.write_file("sub/CMakeLists.txt", [CMAKE_LISTS, check_commands].concat());
    for path in [String::new(), create_minimal_path(&project, &["cmake", "make", "uname"])] {
        for value in ["10", "20"] {
            project.write_file("inc/n.h", format!("#define N {value}"));
            let settings = format!("{path} 'CFLAGS=-O2 -flto -Iinc'");
            project.run_gantry(&format!("{settings} build")).assert_success();
            assert_eq!(capture_stdout(&project, "build/devel/bin/app"), value);
        }
        project
            .run_command("nm build/devel/bin/app")
            .assert_success()
            .assert_output_excludes("value");
    }
    project
        .write_file("sub/v.c", "bad")
        .run_gantry("CFLAGS=-flto build")
        .assert_exit_code(1)
        .assert_output_contains("project/sub/v.c:1");
}
