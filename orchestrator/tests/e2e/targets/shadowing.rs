//! A stale header that shadows a generated header in the include search order is an error.

use std::fs;

use crate::support::Project;

const MANIFEST: &str = r#"
[options]
stats = { type = "bool", default = true, define = "STATS" }
[headers."config.h"]
[targets.version]
kind = "command"
command = ["echo", "enum { VERSION = 2 };"]
stdout = "version.h"
[targets.app]
kind = "executable"
deps = ["version"]
include-dirs = ["include"]
flags = ["-iquote", "quoted"]
"#;

const STALE_HEADER: &str = "/* #undef STATS */\n";

fn create_project(sources: &str) -> Project {
    let project = Project::new(&format!("{MANIFEST}sources = {sources}\n"));
    project.write_file("include/api.h", "#include \"config.h\"\n#include <version.h>\n");
    project.write_file(
        "src/main.c",
        "#include \"config.h\"\n#include <api.h>\nint main(void) { return STATS + VERSION; }\n",
    );
    project
}

#[test]
fn stale_header_created_after_build_is_reported() {
    let project = create_project("[\"src/*\"]");
    fs::create_dir(project.root.join("quoted")).unwrap();
    project.run_gantry("build").assert_success();
    for (stale_path, generated_path) in [
        ("src/config.h", "include/config.h"),
        ("include/config.h", "include/config.h"),
        ("quoted/config.h", "include/config.h"),
        ("include/version.h", "gen/version/version.h"),
    ] {
        project.write_file(stale_path, STALE_HEADER);
        let expected_message =
            format!("`{stale_path}` shadows the generated header `build/devel/{generated_path}`");
        project.run_gantry("build").assert_rejected().assert_output_contains(&expected_message);
        fs::remove_file(project.root.join(stale_path)).unwrap();
    }
    project.run_gantry("build").assert_success().assert_output_contains("nothing to do");
}

#[test]
fn header_that_shadows_nothing_is_accepted() {
    let project = create_project("[\"src/main.c\"]");
    // No source file in the project root includes this header.
    project.write_file("config.h", STALE_HEADER).run_gantry("build").assert_success();
    let header_copy =
        format!("/* shipped */\n{}", project.read_file("build/devel/include/config.h"));
    for text in [&header_copy, "#define UNRELATED_MACRO 1\n", "#include <config.h>\n#undef STATS\n"]
    {
        project.write_file("src/config.h", text).run_gantry("build").assert_success();
        project.run_command("build/devel/bin/app").assert_exit_code(3);
    }
    project
        .write_file("src/config.h", header_copy)
        .run_gantry("build --disable-stats")
        .assert_rejected()
        .assert_output_contains("shadows");
}

#[test]
fn header_listed_in_sources_is_accepted() {
    let project = create_project("[\"src/main.c\", \"src/config.h\"]");
    project.write_file("src/config.h", STALE_HEADER).run_gantry("build").assert_success();
}

#[test]
fn build_in_source_directory_does_not_shadow_itself() {
    let project = create_project("[\"src/main.c\"]");
    project.run_gantry("build -B .").assert_success();
    project.run_gantry("build -B . --set stats=true CFLAGS=-g").assert_success();
    project.run_command("bin/app").assert_exit_code(3);
}

#[test]
fn stale_header_in_device_source_directory_is_reported() {
    let project = Project::new(
        "[options]\nstats = { type = \"bool\", define = \"STATS\" }\n[headers.\"config.h\"]\n\
        [targets.lib]\nkind = \"bitcode\"\nsources = [\"gpu/a.c\"]\n",
    );
    project
        .write_file("gpu/a.c", "#include \"config.h\"\n")
        .write_file("gpu/config.h", STALE_HEADER);
    project
        .run_gantry("build")
        .assert_rejected()
        .assert_output_contains("`gpu/config.h` shadows the generated header");
}
