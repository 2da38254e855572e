//! `gantry init`.

use std::fs;

use crate::support::{Project, get_repository_root};

const MAIN_SOURCE: &str = "int main(void) { return 0; }\n";

fn create_empty_project(name: &str) -> Project {
    let project = Project::new_in_directory(name, "");
    fs::remove_file(project.root.join("Gantry.toml")).unwrap();
    project
}

fn snapshot_files(project: &Project) -> String {
    project
        .run_command("sh -c 'find . | sort; find . -type f | sort | xargs cat'")
        .assert_success()
        .stdout
}

#[test]
fn samples_build_without_warnings_for_any_directory_name() {
    let project = create_empty_project("my \"café\" ${x} 1.0");
    project.run_gantry("init").assert_success();
    project.run_gantry("build").assert_success().assert_output_excludes("warning");
    project
        .run_command("build/devel/bin/my-caf-x-1.0")
        .assert_success()
        .assert_output_contains("Hello from my-caf-x-1.0 0.1.0");

    let project = create_empty_project("parent");
    project.run_gantry("init lib3d --lib --language c++").assert_success();
    project
        .run_gantry("-C lib3d test")
        .assert_success()
        .assert_output_excludes("warning")
        .assert_output_contains("1 passed");
    project
        .run_gantry("-C lib3d install --list")
        .assert_success()
        .assert_output_contains("/lib/lib3d.so.0.1.0\n");
}

#[test]
fn existing_sources_become_a_library_programs_and_tests() {
    let project = create_empty_project("calc");
    let caller_source =
        "#include <calc/calc.h>\nint helper(void);\nint main(void) { return root(4) - helper(); }";
    project
        .write_file("include/calc/calc.h", "int root(int);")
        .write_file("src/root.c", "#include \"config.h\"\n#include <math.h>\n#include \"table.c\"\n#include \"inner.h\"\nint root(int x) { return sqrt(x); }")
        .write_file("src/table.c", "int table[2] = {1};")
        .write_file("src/detail/inner.h", "#include <string.h>")
        .write_file("src/self.c", "#ifdef SELF_TEST\nint main(void) {}\n#endif")
        .write_file("src/self.h", "")
        .write_file("src/all.c", "#include \"self.c\"\n#include \"x.c\"\n#include \"y.c\"\n#error twice")
        .write_file("src/x.h", "")
        .write_file("src/y.h", "")
        .write_file("tests/two.c", "#include \"framework.h\"\nint main(void) {}")
        .write_file("src/console.c", "#include <windows.h>")
        .write_file("compat/string.h", "#error not for this system")
        .write_file("tools/a/main.c", caller_source)
        .write_file("tools/a/helper.c", "int helper(void) { return 2; }")
        .write_file("tools/b/main.c", caller_source)
        .write_file("tools/b/helper.c", "int helper(void) { return 1; }")
        .write_file("tests/one.c", caller_source)
        .write_file("tests/helper.c", "int helper(void) { return 2; }")
        .write_file("examples/a.c", "#include <absent.h>\nint main(void) {}")
        .write_file("out/CMakeCache.txt", "")
        .write_file("out/generated.c", MAIN_SOURCE)
        .write_file(".gitignore", "existing\n");
    project
        .run_gantry("init")
        .assert_success()
        .assert_output_contains("another operating system")
        .assert_output_contains("src/console.c");
    project.run_gantry("build").assert_success().assert_output_excludes("generated");
    project.run_gantry("test").assert_success().assert_output_contains("1 passed");
    project.run_command("build/devel/bin/a").assert_success();
    project.run_command("build/devel/bin/b").assert_exit_code(1);
    assert_eq!(project.read_file(".gitignore"), "existing\n");
}

#[test]
fn single_program_library_or_header_set_gets_one_target() {
    for (files, expected_path) in [
        (&[("main.c", MAIN_SOURCE), ("a.c", ""), ("b $x.cpp", "")][..], "bin/libfoo\n"),
        (&[("a.c", "int a;"), ("include/a.h", "")], "lib/libfoo.so\n"),
        (&[("include/foo/a.h", "")], "include/foo/a.h\n"),
    ] {
        let project = create_empty_project("libfoo");
        for (path, text) in files {
            project.write_file(path, text);
        }
        project.run_gantry("init").assert_success();
        assert_eq!(project.read_file("Gantry.toml").matches("[targets.").count(), 1);
        project.run_gantry("install --list").assert_success().assert_output_contains(expected_path);
    }
}

#[test]
fn rejected_init_changes_no_file() {
    for (path, text, arguments, expected_error) in [
        ("Gantry.toml", "existing", "", "`Gantry.toml` already exists"),
        ("src", "a file", "", "`src` already exists"),
        ("configure.ac", "", "", "gantry import"),
        ("a.c", MAIN_SOURCE, "--lib", "already has sources"),
        ("xtask/src/main.rs", "existing", "--xtask", "`xtask/src/main.rs` already exists"),
        ("Cargo.toml", "[workspace", "--xtask", "cannot add `xtask` to `Cargo.toml`"),
        ("Cargo.toml", "workspace = { resolver = '3' }", "--xtask", "add this to the file"),
        (".cargo/config.toml", "alias.xtask = 'test'", "--xtask", "runs a different command"),
    ] {
        let project = create_empty_project("demo");
        project.write_file(path, text);
        let initial_snapshot = snapshot_files(&project);
        project
            .run_gantry(&format!("init {arguments}"))
            .assert_rejected()
            .assert_output_contains(expected_error);
        assert_eq!(snapshot_files(&project), initial_snapshot, "{path}");
    }
    let project = create_empty_project("demo");
    project.run_command("ln -s ../elsewhere Gantry.toml").assert_success();
    project.run_gantry("init").assert_rejected().assert_output_contains("already exists");
}

#[test]
fn xtask_is_added_to_any_workspace_and_existing_content_is_kept() {
    let package = "[package]\nname = 'app' # kept\nedition = '2024'";
    for (cargo_manifest, cargo_config) in [
        (None, None),
        (Some(package.to_owned()), Some("[build]\njobs = 1")),
        (Some(format!("[workspace] # kept\n{package}")), Some("[alias] # kept\nb = 'build'\n")),
        (
            Some(
                format!("\u{feff}{package}\n[workspace]\nmembers = [\n  '.', # kept\n]")
                    .replace('\n', "\r\n"),
            ),
            None,
        ),
        (Some(format!("workspace.members = ['.']\n{package}")), None),
    ] {
        let project = Project::new("");
        project.write_file("src/lib.rs", "");
        let existing_files =
            [("Cargo.toml", cargo_manifest.as_deref()), (".cargo/config.toml", cargo_config)];
        let existing_files =
            existing_files.into_iter().filter_map(|(path, text)| Some((path, text?)));
        for (path, text) in existing_files.clone() {
            project.write_file(path, text);
        }
        project
            .run_gantry(&format!("init --xtask --gantry-from '{}'", get_repository_root()))
            .assert_success();
        for (path, old_text) in existing_files {
            let new_text = project.read_file(path);
            let mut new_characters = new_text.chars();
            let is_subsequence =
                old_text.chars().all(|expected| new_characters.any(|actual| actual == expected));
            assert!(is_subsequence, "{new_text}");
        }
        let run_cargo = |arguments| {
            project.run_command(&format!("'{}' {arguments}", env!("CARGO"))).assert_success()
        };
        run_cargo("metadata --no-deps --format-version 1")
            .assert_output_contains("\"name\":\"xtask\"")
            .assert_output_contains("orchestrator");
        run_cargo("--list")
            .assert_output_contains("alias: run --quiet --release --package xtask --");
        assert!(project.read_file(".gitignore").contains("/target/"));
    }
}
