//! Inputs and outputs that only file access tracing reveals.

use super::{APP_TARGET, create_app_project, format_command_target};
use crate::support::{CLANG, CLANGXX, Project, get_repository_root};

const TRACING_WARNING: &str = "file access tracing is unavailable";

/// Creates a project with a cached command whose standard output is that of `script`.
fn create_generator_project(script: &str) -> Project {
    Project::new(&format_command_target("out", "cache = true", &format!("({script}) > \"$1\"")))
}

impl Project {
    /// Asserts the generator's output incrementally and in a new build directory, and that the
    /// second build is a no-op.
    #[track_caller]
    fn assert_generates(&self, line: &str, expected: &str) -> &Project {
        for is_restored in [false, true] {
            if is_restored {
                self.remove_path("build");
            }
            let output = self.run_gantry(line).assert_success().assert_output_excludes("warning");
            if is_restored {
                output.assert_output_contains("0 ran");
            }
            assert_eq!(self.read_file("build/devel/gen/out/out.txt").trim_end(), expected);
            self.run_gantry(&format!("{line} -v"))
                .assert_success()
                .assert_output_contains("nothing to do");
        }
        self
    }
}

#[test]
fn command_depends_on_undeclared_files_directories_and_absent_paths() {
    let project = create_generator_project(". ./helper.sh; echo $V $(ls data) $(cat extra 2>&-)");
    project
        .write_file("helper.sh", "V=1")
        .write_file("data/a", "")
        .assert_generates("build", "1 a");
    project.write_file("helper.sh", "V=2").assert_generates("build", "2 a");
    project.write_file("data/b", "").assert_generates("build", "2 a b");
    project.write_file("extra", "x").assert_generates("build", "2 a b x");
    project
        .write_file("unrelated", "")
        .run_gantry("build")
        .assert_success()
        .assert_output_contains("nothing to do");
}

#[test]
fn command_depends_on_link_targets_directory_existence_and_interpreters() {
    let project = create_generator_project("echo $(readlink link) $([ -d d ] && echo d) $(./tool)");
    project.write_script("interpreter", "echo 1").write_script("tool", "");
    project
        .write_file("tool", format!("#!{}/interpreter\n", project.root))
        .write_file("d/file", "");
    project.create_symlink("link", "a").assert_generates("build", "a d 1");
    project.create_symlink("link", "b").assert_generates("build", "b d 1");
    project.remove_path("d").assert_generates("build", "b 1");
    project.write_script("interpreter", "echo 2").assert_generates("build", "b 2");
}

#[test]
fn command_depends_on_programs_resolved_through_path() {
    let project = create_generator_project("tool");
    project
        .write_script("one/tool", "echo 1")
        .write_script("two/tool", "echo 2")
        .write_file("empty/file", "");
    let format_line = |directories: &[&str]| {
        let prefix: String =
            directories.iter().map(|name| format!("{}/{name}:", project.root)).collect();
        format!("PATH={prefix}/usr/bin:/bin build")
    };
    project.assert_generates(&format_line(&["one"]), "1");
    let output = project.run_gantry(&format_line(&["empty", "one"])).assert_success();
    output.assert_output_contains("nothing to do");
    project.assert_generates(&format_line(&["two", "one"]), "2");
}

#[test]
fn another_checkout_is_checked_against_its_own_files() {
    let first = create_generator_project("cat \"$(pwd -P)/data\"");
    first.write_file("data", "1").assert_generates("build", "1");
    for (data, expected_summary) in [("1", "0 ran"), ("2", "1 ran")] {
        let mut second = create_generator_project("cat \"$(pwd -P)/data\"");
        second.cache_dir = first.cache_dir.clone();
        second
            .write_file("data", data)
            .run_gantry("build")
            .assert_success()
            .assert_output_contains(expected_summary);
        assert_eq!(second.read_file("build/devel/gen/out/out.txt"), data);
    }
}

#[test]
fn file_read_through_a_temporary_link_is_an_input() {
    let script = "t=$(mktemp -d); ln -s \"$PWD/data\" $t/link; cat $t/link; rm -r $t";
    let project = create_generator_project(script);
    project.write_file("data", "1").assert_generates("build", "1");
    project.write_file("data", "2").assert_generates("build", "2");
}

#[test]
fn command_depends_on_entry_types_and_on_the_metadata_that_it_examines() {
    let project = create_generator_project("echo $(find d -type f) $(stat -c %a data)");
    project.write_file("d/a", "").write_file("data", "");
    project.run_command("chmod 644 data").assert_success();
    project.assert_generates("build", "d/a 644").remove_path("d/a");
    project.write_file("d/a/b", "").assert_generates("build", "d/a/b 644");
    project.run_command("chmod 600 data").assert_success();
    project.assert_generates("build", "d/a/b 600");
}

#[test]
fn output_that_contains_the_project_path_is_not_restored_in_another_checkout() {
    let first = create_generator_project("pwd");
    first.assert_generates("build", first.root.as_str());
    let mut second = create_generator_project("pwd");
    second.cache_dir = first.cache_dir.clone();
    second.assert_generates("build", second.root.as_str());
}

#[test]
fn file_that_a_command_creates_and_then_reads_is_an_input() {
    let project = create_generator_project("[ -f local.conf ] || touch local.conf; cat local.conf");
    project.run_gantry("build").assert_success().assert_output_excludes("warning");
    project.run_gantry("build").assert_success();
    project.write_file("local.conf", "2").run_gantry("build").assert_success();
    assert_eq!(project.read_file("build/devel/gen/out/out.txt"), "2");
}

#[test]
fn command_that_searches_the_build_directory_too_becomes_fresh() {
    let project = create_generator_project("find . -name \"*.in\"");
    project.write_file("a.in", "").assert_generates("build", "./a.in");
    project.remove_path("a.in").write_file("d/b.in", "").assert_generates("build", "./d/b.in");
}

#[test]
fn output_directory_exists_when_the_only_output_is_stdout() {
    let target = "[targets.g]\nkind = 'command'\ncommand = ['ls', '${output-dir}']\noutputs = ['o']\nstdout = 'o'";
    Project::new(target).run_gantry("build").assert_success().assert_output_contains("1 ran");
}

#[test]
fn cmake_target_depends_on_a_header_that_it_links_or_configures() {
    for statement in [
        "file(CREATE_LINK ${CMAKE_SOURCE_DIR}/../v.in ${CMAKE_BINARY_DIR}/v.h SYMBOLIC)",
        "file(CREATE_LINK ${CMAKE_SOURCE_DIR}/../v.in ${CMAKE_BINARY_DIR}/v.h)",
        "configure_file(../v.in ${CMAKE_SOURCE_DIR}/v.h)",
    ] {
        let project = Project::new("[targets.sub]\nkind = 'cmake'\nsource = 'sub'");
        let script = format!(
            "cmake_minimum_required(VERSION 3.14)\nproject(sub C)\n{statement}\n\
            include_directories(${{CMAKE_BINARY_DIR}})\nadd_executable(tool tool.c)\ninstall(TARGETS tool)"
        );
        project.write_file("sub/CMakeLists.txt", script);
        project.write_file("sub/tool.c", "#include \"v.h\"\nint main(void) { return V; }");
        for value in [1, 2] {
            project.write_file("v.in", format!("#define V {value}\n"));
            project.run_gantry("build").assert_success();
            project.run_command("build/devel/cmake/sub/bin/tool").assert_exit_code(value);
            // A file that was created in the source directory changes the list of declared inputs once.
            project.run_gantry("build").assert_success();
            project.run_gantry("build").assert_success().assert_output_contains("nothing to do");
        }
    }
}

#[test]
fn undeclared_read_of_another_steps_output_is_an_error() {
    let producer = format_command_target("a", "", "echo 1 > \"$1\"");
    let reader = format_command_target("b", "", "cat build/devel/gen/a/a.txt > \"$1\"");
    let project = Project::new(&(producer + &reader));
    project.run_gantry("build a").assert_success();
    project
        .run_gantry("build b")
        .assert_exit_code(1)
        .assert_output_contains("add `a` to the `deps` of `b`");
}

#[test]
fn child_signals_do_not_fail_traced_file_tests() {
    let script = "i=0; while [ $i -lt 300 ]; do true & i=$((i + 1)); \
        for j in 1 2 3 4 5; do [ -e Gantry.toml ] || echo missing; done; done; wait; echo done";
    create_generator_project(script).assert_generates("build", "done");
}

#[test]
fn large_tool_is_identified_by_all_of_its_bytes() {
    let project = Project::new(
        "[targets.out]\nkind = \"command\"\ncommand = [\"tool\"]\nstdout = \"out.txt\"\ncache = true",
    );
    project.write_file(
        "tool.c",
        "#include <stdio.h>\nchar padding[2000000] = {1};\nint main(void) { puts(\"version-1\"); }",
    );
    project.run_command("gcc -Wl,--build-id tool.c -o tool").assert_success();
    let line = format!("PATH={}:/usr/bin:/bin build", project.root);
    project.backdate_file("tool").assert_generates(&line, "version-1");
    project.run_command("sed -i s/version-1/version-2/ tool").assert_success();
    project.backdate_file("tool").assert_generates(&line, "version-2");
}

#[test]
fn wrapper_configuration_is_an_input_of_probes_and_compiles() {
    let probe = "[[probes]]\ndeclarations = [\"EXTRA\"]\n[headers.\"config.h\"]";
    let project =
        create_app_project(probe, "#include \"config.h\"\n#define V (BASE + HAVE_DECL_EXTRA)");
    project.write_script("cc", ". ./cc.conf; exec gcc $FLAGS \"$@\"");
    let line = format!("build CC={}/cc", project.root);
    for (flags, expected) in [("-DBASE=2", 2), ("-DBASE=4", 4), ("'-DBASE=4 -DEXTRA'", 5)] {
        project.write_file("cc.conf", format!("FLAGS={flags}")).assert_builds_to(&line, expected);
        project
            .remove_path("build")
            .assert_builds_to(&line, expected)
            .assert_output_contains("0 ran");
    }
}

#[test]
fn header_name_built_by_macros_is_an_input_even_through_ccache() {
    let prelude = "#define S(x) #x\n#define X(x) S(x)\n#if __has_include(X(arch/ARCH/tune.h))\n\
        #define V 2\n#else\n#define V 1\n#endif";
    for line in
        ["build CC=gcc", &format!("build CC={CLANG}"), "CCACHE_DIR=../ccache build 'CC=ccache gcc'"]
    {
        let project = create_app_project("defines = [\"ARCH=x86\"]", prelude);
        project.write_file("arch/x86/other.h", "").assert_builds_to(line, 1);
        project.write_file("arch/x86/tune.h", "").assert_builds_to(line, 2);
    }
}

#[test]
fn string_in_a_system_header_is_not_parsed_as_a_header_name() {
    let prelude = "#include <stdio.h>\n#define HAS(x) __has_include(x)\n#if !HAS(<user.h>)\n#define V 1\n#endif";
    create_app_project("", prelude).assert_builds_to("build", 1);
}

#[test]
fn incbin_name_joined_from_strings_is_an_input() {
    let prelude = r#"#define EMBED(f) __asm__(".data\nblob: .incbin \"assets/" f "\"\n.text")
EMBED("data"); extern char blob;
#define V blob"#;
    let project = create_app_project("", prelude);
    for value in [1, 2] {
        project.write_file("assets/data", [value]).assert_builds_to("build", value.into());
    }
}

#[test]
fn skipped_copy_of_a_pragma_once_header_is_an_input() {
    let project = create_app_project("", "#include \"x/v.h\"\n#include \"y/v.h\"");
    let format_header = |value| format!("#pragma once\n#undef V\n#define V {value}\n");
    for path in ["x/v.h", "y/v.h"] {
        project.write_file(path, format_header(1)).backdate_file(path);
    }
    project.assert_builds_to("build CC=gcc", 1);
    project.write_file("y/v.h", format_header(2)).assert_builds_to("build CC=gcc", 2);
}

#[test]
fn timestamp_macro_depends_on_the_modification_time() {
    let project =
        create_app_project("", "#define V (__TIMESTAMP__[23] == '1' && __TIMESTAMP__[22] == '0')");
    project.assert_builds_to("build", 0);
    project.backdate_file("main.c").assert_builds_to("build", 1);
}

#[test]
fn header_of_the_device_pass_is_an_input() {
    let flags = "cxx-flags = [\"-xhip\", \"--offload-arch=gfx90a\", \"-nogpulib\", \"-nogpuinc\"]";
    let project = Project::new(&format!(
        "[targets.k]\nkind = \"static-library\"\nsources = [\"k.cpp\"]\n{flags}"
    ));
    let source = "#ifdef __HIP_DEVICE_COMPILE__\n#include \"device.h\"\n#else\n#define TAG \"host-\"\n#endif\n\
        __attribute__((device)) char tag[] = TAG;\n";
    project.write_file("k.cpp", source);
    for tag in ["tag-1", "tag-2"] {
        project.write_file("device.h", format!("#define TAG \"{tag}\"\n"));
        project.run_gantry(&format!("build CC={CLANG} CXX={CLANGXX}")).assert_success();
        project.run_command(&format!("grep -q {tag} build/devel/lib/libk.a")).assert_success();
    }
}

#[test]
fn source_that_uses_thrust_is_fresh_after_one_build() {
    let project = Project::new("[targets.k]\nkind = \"static-library\"\nsources = [\"k.cpp\"]");
    project.write_file("k.cpp", "#include <thrust/pair.h>\nthrust::pair<int, int> pair;\n");
    let include = get_repository_root().join("target/tools/nvidia/nvidia/cu13/include");
    let line = format!(
        "build 'CPPFLAGS=-I{include}/cccl -I{include} -DTHRUST_DEVICE_SYSTEM=THRUST_DEVICE_SYSTEM_CPP'"
    );
    project.run_gantry(&line).assert_success().assert_output_excludes("changed while");
    project.run_gantry(&line).assert_success().assert_output_contains("nothing to do");
}

#[test]
fn library_referenced_by_a_linker_script_is_an_input_with_every_linker() {
    for linker in ["bfd", "gold", "lld", "mold"] {
        let keys = "link-flags = [\"-Lmy sdk\"]\nlibraries = [\"k\"]";
        let project = create_app_project(keys, "int k(void);\n#define V k()");
        project.write_file("my sdk/libk.so", "INPUT(-limpl)");
        for value in [1, 2] {
            project
                .write_file("k.c", format!("int k(void) {{ return {value}; }}"))
                .run_command("gcc -c k.c")
                .assert_success();
            project.run_command("ar rc 'my sdk/libimpl.a' k.o").assert_success();
            project.assert_builds_to(&format!("build --set linker={linker}"), value);
        }
    }
}

#[test]
fn link_map_is_restored_and_removed_with_its_step() {
    let project =
        create_app_project("link-flags = [\"-Wl,-Map=${build-dir}/app.map\"]", "#define V 1");
    project.assert_builds_to("build", 1);
    let map = project.read_file("build/devel/app.map");
    for deleted_path in ["build/devel/app.map", "build"] {
        project
            .remove_path(deleted_path)
            .assert_builds_to("build", 1)
            .assert_output_contains("0 ran");
        assert_eq!(project.read_file("build/devel/app.map"), map);
    }
    project.write_manifest(APP_TARGET).assert_builds_to("build", 1);
    assert!(!project.has_file("build/devel/app.map"));
}

#[test]
fn link_map_in_source_directory_is_written_by_every_clean_build() {
    let project = create_app_project("link-flags = [\"-Wl,-Map=app.map\"]", "#define V 1");
    project.assert_builds_to("build", 1);
    project.remove_path("app.map").remove_path("build").assert_builds_to("build", 1);
    assert!(project.has_file("app.map"));
}

#[test]
fn link_map_that_two_links_share_does_not_keep_them_stale() {
    let project = create_app_project(&APP_TARGET.replace("app", "other"), "#define V 1");
    let line = "build -j1 LDFLAGS=-Wl,-Map=build/devel/shared.map";
    project.run_gantry(line).assert_success();
    project.run_gantry(line).assert_success();
    project.assert_builds_to(line, 1).assert_output_contains("nothing to do");
}

#[test]
fn cmake_target_depends_on_searched_paths_and_linked_libraries() {
    let cmake = "[targets.sub]\nkind = \"cmake\"\nsource = \"sub\"";
    let project = Project::new(cmake);
    let script = "cmake_minimum_required(VERSION 3.16)\nproject(sub C)\nadd_executable(tool tool.c)\n\
        find_path(OPTIONAL optional.h)\nif(OPTIONAL)\nadd_compile_definitions(OFFSET=10)\nelse()\n\
        add_compile_definitions(OFFSET=0)\nendif()\nadd_library(k STATIC IMPORTED)\n\
        set_target_properties(k PROPERTIES IMPORTED_LOCATION $ENV{CMAKE_PREFIX_PATH}/libk.a)\n\
        target_link_libraries(tool k)\ninstall(TARGETS tool)\n";
    project.write_file("sub/CMakeLists.txt", script).write_file("sdk/README", "");
    project.write_file("sub/tool.c", "int k(void);\nint main(void) { return k() + OFFSET; }\n");
    let line = format!("CMAKE_PREFIX_PATH={}/sdk build", project.root);
    let write_library = |value: i32| {
        project
            .write_file("k.c", format!("int k(void) {{ return {value}; }}"))
            .run_command("gcc -c k.c")
            .assert_success();
        project.run_command("ar rc sdk/libk.a k.o").assert_success();
    };
    let assert_result = |expected: i32| {
        project.run_gantry(&line).assert_success();
        project.run_command("build/devel/cmake/sub/bin/tool").assert_exit_code(expected);
    };
    write_library(1);
    assert_result(1);
    write_library(2);
    assert_result(2);
    project.write_file("sdk/include/optional.h", "").remove_path("build");
    assert_result(12);
}

#[test]
fn probes_depend_on_the_files_that_their_programs_read() {
    let project = Project::new("");
    let program = format!(
        "#include <unistd.h>\nint main(void) {{ return access(\"{}/marker\", F_OK); }}",
        project.root
    );
    project.write_manifest(&format!(
        "[[probes]]\nname = \"HAVE_MARKER\"\nruns = '''{program}'''\n\
        [[probes]]\nname = \"revision\"\ncommand = [\"sh\", \"-c\", \"cat rev*\"]\n\
        [defines]\nREVISION = \"${{revision}}\"\n[headers.\"config.h\"]"
    ));
    let build_header = || {
        project.run_gantry("build").assert_success();
        project.read_file("build/devel/include/config.h")
    };
    project.write_file("revision", "one");
    let header = build_header();
    assert!(header.contains("\"one\"") && !header.contains("#define HAVE_MARKER"), "{header}");
    project.write_file("revision", "two").write_file("marker", "").remove_path("build");
    let header = build_header();
    assert!(header.contains("\"two\"") && header.contains("#define HAVE_MARKER 1"), "{header}");
}

#[test]
fn command_probe_is_rerun_by_configure_lock_and_package_only() {
    let probe = "install = true\n[[probes]]\nname = \"runs\"\ncommand = [\"sh\", \"-c\", \"echo >> ../runs\"]";
    let project = create_app_project(probe, "#define V 0");
    for (subcommand, expected_count) in
        [("build", 1), ("build", 1), ("configure", 2), ("lock", 3), ("package", 4)]
    {
        project.run_gantry(subcommand).assert_success();
        let run_count = project.read_file("../runs").len();
        assert!(run_count >= expected_count, "{subcommand}: {run_count}");
        assert!(subcommand != "build" || run_count == 1);
        project.write_file("../runs", "\n".repeat(expected_count));
    }
}

#[test]
fn without_tracing_only_steps_with_unknown_inputs_always_run() {
    let generator = format_command_target("out", "cache = true", "cat data > \"$1\"");
    let project = create_app_project(&generator, "#define V 1");
    for (data, expected_summary) in [("1", "3 ran"), ("2", "2 ran")] {
        let output = project
            .write_file("data", data)
            .run_gantry("GANTRY_TRACING=off build")
            .assert_success();
        assert_eq!(output.stderr.matches(TRACING_WARNING).count(), 1, "{}", output.stderr);
        output.assert_output_contains(expected_summary);
        assert_eq!(project.read_file("build/devel/gen/out/out.txt"), data);
    }
    project
        .remove_path("build")
        .assert_builds_to("build", 1)
        .assert_output_contains("2 ran, 1 restored");
}

#[test]
fn gantry_inside_a_traced_step_builds_without_tracing() {
    let inner = create_app_project("", "#define V 3");
    let script = format!("'{}' -C '{}' build 2> \"$1\"", env!("CARGO_BIN_EXE_gantry"), inner.root);
    let outer = Project::new(&format_command_target("out", "", &script));
    outer.run_gantry("build").assert_success();
    assert!(outer.read_file("build/devel/gen/out/out.txt").contains(TRACING_WARNING));
    inner.run_command("build/devel/bin/app").assert_exit_code(3);
}
