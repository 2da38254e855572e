//! Each test covers a case in which a build could keep a stale output or rerun a fresh step.

use crate::exec::fake::FakeProject;
use crate::graph::{Action, Args, Caching, CommandSpec};

/// `main.c` includes `a.h`, and `optional.h`, which is absent.
fn create_project() -> FakeProject {
    let source = "#include a.h\n#include optional.h\nmain";
    let mut project = FakeProject::new(&[("main.c", source), ("a.h", "a1 ")]);
    project.add_step("main.o", &["main.c"]);
    project.add_step("app", &["build/main.o"]);
    project
}

fn create_built_project() -> FakeProject {
    let project = create_project();
    project.build();
    project.assert_output("app", "a1 main");
    project.assert_up_to_date();
    project
}

/// Runs one build in which `path` is overwritten with each of `texts` after `main.o` has read it.
fn build_with_concurrent_writes(
    project: &mut FakeProject,
    path: &'static str,
    texts: &'static [&'static str],
) {
    let file_system = project.file_system.clone();
    project.runner.after_read = Some(Box::new(move |name, _| {
        if name == "main.o" {
            texts.iter().for_each(|text| file_system.write_file_now(path, text));
        }
    }));
    project.build();
    project.runner.after_read = None;
    // Backdates the file, so that the next build does not depend on the clock's resolution.
    project.file_system.write_file(path, texts[texts.len() - 1]);
}

#[test]
fn declared_input_changed() {
    let project = create_built_project();
    project.file_system.write_file("main.c", "new");
    assert_eq!(project.build(), ["main.o: `main.c` changed", "app: `build/main.o` changed"]);
    project.assert_output("app", "new");
    project.assert_up_to_date();
}

#[test]
fn discovered_input_changed_with_the_same_size_and_mtime() {
    let project = create_built_project();
    project.file_system.write_file("a.h", "a2 ");
    assert_eq!(project.build(), ["main.o: `a.h` changed", "app: `build/main.o` changed"]);
    project.assert_output("app", "a2 main");
}

#[test]
fn input_touched_without_a_change() {
    let project = create_built_project();
    project.file_system.write_file_now("a.h", "a1 ");
    project.assert_up_to_date();
}

#[test]
fn discovered_input_removed() {
    let project = create_built_project();
    project.file_system.remove_file("a.h");
    assert_eq!(project.build()[0], "main.o: `a.h` was removed");
    project.assert_output("app", "main");
}

#[test]
fn absent_path_appears() {
    let project = create_built_project();
    project.file_system.write_file("optional.h", "optional ");
    assert_eq!(project.build()[0], "main.o: `optional.h` was absent, and now exists");
    project.assert_output("app", "a1 optional main");
}

#[test]
fn early_cutoff_after_an_identical_output() {
    let project = create_built_project();
    project.file_system.write_file("a.h", "// comment\na1 ");
    assert_eq!(project.build(), ["main.o: `a.h` changed"]);
    project.assert_up_to_date();
}

#[test]
fn output_altered() {
    let project = create_built_project();
    project.file_system.write_file("build/main.o", "edited");
    assert_eq!(project.build(), ["main.o: `build/main.o` was altered"]);
    project.assert_output("main.o", "a1 main");
}

#[test]
fn output_missing() {
    let project = create_built_project();
    project.file_system.remove_file("build/app");
    assert_eq!(project.build(), ["app: `build/app` is missing"]);
    project.assert_output("app", "a1 main");
}

#[test]
fn command_changed() {
    let mut project = create_built_project();
    project.remove_all_steps();
    project.add_step_with("main.o", &["main.c"], |step| {
        step.action = Action::Run(CommandSpec::new(vec![Args::from(["preprocess", "-O2"])]));
    });
    assert_eq!(project.build(), ["main.o: its command changed"]);
}

#[test]
fn always_run_step_does_not_dirty_its_dependents() {
    let mut project = FakeProject::new(&[("version", "1")]);
    project.add_step_with("version.h", &["version"], |step| step.caching = Caching::AlwaysRun);
    project.add_step("app", &["build/version.h"]);
    project.build();
    assert_eq!(project.build(), ["version.h: it always runs"]);
}

#[test]
fn incomplete_trace_is_never_fresh() {
    let mut project = create_project();
    project.runner.after_read =
        Some(Box::new(|name, execution| execution.inputs.is_incomplete = name == "main.o"));
    project.build();
    let expected = ["main.o: its file accesses could not be traced"];
    assert_eq!(project.build(), expected);
    project.runner.after_read = None;
    assert_eq!(project.build(), expected);
    project.assert_up_to_date();
}

#[test]
fn declared_input_modified_during_run() {
    let mut project = create_project();
    build_with_concurrent_writes(&mut project, "main.c", &["new"]);
    project.assert_output("app", "a1 main");
    assert_eq!(project.build()[0], "main.o: it has not been built");
    project.assert_output("app", "new");
}

/// The header is first hashed after the run, so only its timestamp shows the modification.
#[test]
fn discovered_input_modified_during_run() {
    let mut project = create_project();
    build_with_concurrent_writes(&mut project, "a.h", &["a2 "]);
    project.assert_output("app", "a1 main");
    project.build();
    project.assert_output("app", "a2 main");
}

/// The step may have read the intermediate content.
#[test]
fn input_modified_and_reverted_during_run() {
    let mut project = FakeProject::new(&[("main.c", "original")]);
    project.add_step("main.o", &["main.c"]);
    build_with_concurrent_writes(&mut project, "main.c", &["intermediate", "original"]);
    assert_eq!(project.build(), ["main.o: it has not been built"]);
    project.assert_up_to_date();
}
