//! State left in a build directory by earlier builds must not affect later builds.

use super::{APP_TARGET, assert_same_outputs, create_app_project, format_command_target};
use crate::support::Project;

const LIBRARY: &str = "[targets.k]\nkind = \"static-library\"\nsources = [\"k/*.c\"]\n";
const BUILD_LOG_PATH: &str = "build/devel/.gantry/build-log";

#[test]
fn modified_or_deleted_output_is_rebuilt() {
    let project = create_app_project("", "#define V 1");
    project.assert_builds_to("build", 1);
    project.write_file("build/devel/bin/app", "#!/bin/sh\nexit 9").assert_builds_to("build", 1);
    project.run_command("chmod -x build/devel/bin/app").assert_success();
    project.assert_builds_to("build", 1);
    project
        .remove_path("build/devel/bin")
        .write_file("build/devel/bin/app/file", "")
        .assert_builds_to("build", 1);
}

#[test]
fn input_with_same_size_and_older_mtime_causes_rebuild() {
    let project = create_app_project("", "#include \"v.h\"");
    for value in [1, 2] {
        project.write_file("v.h", format!("#define V {value}")).backdate_file("v.h");
        project.assert_builds_to("build", value);
    }
}

#[test]
fn unchanged_object_skips_relink() {
    let project = create_app_project("", "#include \"v.h\"");
    project.write_file("v.h", "#define V 1\n").assert_builds_to("build", 1);
    project
        .write_file("v.h", "#define V 1\n/* more */")
        .assert_builds_to("build", 1)
        .assert_transcript(
            "   Compiling main.c\n    Finished in [..]: 1 ran, 0 restored, 1 fresh\n",
        );
}

#[test]
fn object_of_removed_source_is_deleted_from_archive_and_build_directory() {
    let project = Project::new(LIBRARY);
    project
        .write_file("k/a.c", "int a;")
        .write_file("k/b.c", "int b;")
        .run_gantry("build")
        .assert_success();
    project.remove_path("k/b.c").run_gantry("build").assert_success();
    project
        .run_command("ar t build/devel/lib/libk.a")
        .assert_success()
        .assert_output_contains("a.c.o")
        .assert_output_excludes("b.c.o");
    assert!(!project.has_file("build/devel/obj/k/k/b.c.o"));
}

#[test]
fn outputs_of_renamed_target_and_old_version_are_deleted() {
    let format_shared_library = |name: &str, version: &str| {
        format!(
            "[targets.{name}]\nkind = \"shared-library\"\nsources = [\"k.c\"]\nversion = \"{version}\""
        )
    };
    let project = Project::new(&format_shared_library("old", "1.0.0"));
    project.write_file("k.c", "int k;").run_gantry("build").assert_success();
    project
        .write_manifest(&format_shared_library("new", "1.0.0"))
        .run_gantry("build")
        .assert_success();
    project
        .write_manifest(&format_shared_library("new", "2.1.0"))
        .run_gantry("build")
        .assert_success();
    project.run_gantry("build -B clean --set cache=false").assert_success();
    assert_same_outputs(&project.root.join("build/devel"), &project.root.join("clean"), "renames");
}

#[test]
fn stale_generated_header_stops_shadowing() {
    let generator = format_command_target("v", "", "echo '#define V 2' > \"$1\"");
    let project = create_app_project(&format!("deps = [\"v\"]\n{generator}"), "#include <v.txt>");
    project.write_file("lo/v.txt", "#define V 1").assert_builds_to("build CPPFLAGS=-Ilo", 2);
    let renamed_generator = generator.replace("v.txt", "w.txt");
    project
        .write_manifest(&format!("{APP_TARGET}deps = [\"v\"]\n{renamed_generator}"))
        .assert_builds_to("build CPPFLAGS=-Ilo", 1);
}

#[test]
fn building_one_target_keeps_other_outputs() {
    let project = create_app_project(LIBRARY, "#define V 1");
    project.write_file("k/a.c", "int a;").assert_builds_to("build", 1);
    project.run_gantry("build k").assert_success();
    project.run_gantry("build").assert_success().assert_output_contains("nothing to do");
}

#[test]
fn link_order_is_independent_of_file_creation_order() {
    let programs = [["a", "b", "c"], ["c", "b", "a"]].map(|names| {
        let project = Project::new(&APP_TARGET.replace("main.c", "*.c"));
        for name in names {
            project.write_file(&format!("{name}.c"), format!("int {name} = 1;"));
        }
        project
            .write_file("main.c", "int main(void) { return 0; }")
            .run_gantry("build")
            .assert_success();
        std::fs::read(project.root.join("build/devel/bin/app")).unwrap()
    });
    assert!(programs[0] == programs[1]);
}

#[test]
fn build_in_copied_directory_does_not_modify_original() {
    let project = create_app_project(LIBRARY, "#define V 1");
    project.write_file("k/a.c", "int a;").assert_builds_to("build", 1);
    project.run_command("cp -a build/devel copy").assert_success();
    project
        .write_manifest(APP_TARGET)
        .run_gantry("build -B copy")
        .assert_success()
        .assert_output_contains("nothing to do");
    assert!(project.has_file("build/devel/lib/libk.a") && !project.has_file("copy/lib/libk.a"));
}

#[test]
fn build_recovers_from_corrupt_build_log() {
    let project = create_app_project("", "#define V 1");
    project.assert_builds_to("build", 1);
    let path = project.get_existing_path(BUILD_LOG_PATH);
    let original = std::fs::read(&path).unwrap();
    let current_header = original.split_inclusive(|byte| *byte == b'\n').next().unwrap();
    for header in [current_header, b"gantry ledger 3\n"] {
        std::fs::write(&path, [header, b"invalid"].concat()).unwrap();
        project.assert_builds_to("build", 1);
    }
}

#[test]
fn build_log_is_compacted() {
    let copy = format_command_target("copy", "inputs = [\"in\"]", "cp in \"$1\"");
    let project = create_app_project(&copy, "#include <stddef.h>\n#define V 1");
    let sizes = (0..60).map(|iteration| {
        let output =
            project.write_file("in", format!("{iteration}")).run_gantry("build").assert_success();
        assert!(
            iteration == 0 || output.stderr.contains("1 ran, 0 restored, 2 fresh"),
            "{output:?}"
        );
        project.get_existing_path(BUILD_LOG_PATH).metadata().unwrap().len()
    });
    assert!(!sizes.collect::<Vec<_>>().is_sorted());
}

#[test]
fn reading_generated_file_without_dependency_is_an_error() {
    let project = create_app_project(
        &format_command_target("v", "", "echo '#define V 2' > \"$1\""),
        "#include <v.txt>",
    );
    project.run_gantry("build v").assert_success();
    let build = "build CPPFLAGS=-Ibuild/devel/gen/v";
    project
        .run_gantry(build)
        .assert_exit_code(1)
        .assert_output_contains("add `v` to the `deps` of `app`");
}

#[test]
fn output_never_replaces_user_directory() {
    let project = create_app_project("", "#define V 1");
    project
        .write_file("out/bin/app/notes", "mine")
        .run_gantry("build -B out")
        .assert_rejected()
        .assert_output_contains("did not create");
    assert_eq!(project.read_file("out/bin/app/notes"), "mine");
}

#[test]
fn removed_dependency_fails_like_clean_build() {
    let format_reader = |keys: &str| {
        let script =
            "cat build/devel/gen/v/v.txt > \"$1\"; echo x: build/devel/gen/v/v.txt > \"$2\"";
        let target = format_command_target("r", &format!("cache = true\n{keys}"), script);
        target.replace("\"${outputs}\"", "\"${outputs}\", \"${depfile}\"")
    };
    let generator = format_command_target("v", "", "echo 2 > \"$1\"");
    let project = Project::new(&format!("{}{generator}", format_reader("deps = [\"v\"]")));
    project.run_gantry("build").assert_success();
    project
        .write_manifest(&format!("{}{generator}", format_reader("")))
        .run_gantry("build")
        .assert_exit_code(1)
        .assert_output_contains("add `v`");
}
