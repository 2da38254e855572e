//! The `explain`, `graph` and `clean` subcommands, and message formats.

use serde_json::Value;

use super::{create_app_project, format_command_target, read_tree};
use crate::support::Project;

#[test]
fn explain_reports_rebuild_reason_without_writing() {
    let keys = "include-dirs = [\"lo\"]\n[options]\nx = { type = \"bool\", default = false, define = \"X\" }\n\
        [headers.\"config.h\"]";
    let project = create_app_project(keys, "#include <config.h>\n#include \"v.h\"");
    project
        .write_file("lo/v.h", "#define V 1")
        .run_gantry("explain app")
        .assert_success()
        .assert_output_contains("has not been built");
    assert!(!project.has_file("build"));
    project.assert_builds_to("build", 1);
    let initial_files = read_tree(&project.root.join("build"));
    project
        .run_gantry("explain app")
        .assert_success()
        .assert_output_contains("`app` is up to date");
    project
        .run_gantry("explain app CFLAGS=-O2")
        .assert_success()
        .assert_output_contains("main.c: its command changed");
    project
        .run_gantry("explain app --enable-x")
        .assert_success()
        .assert_output_contains("include/config.h` changed");
    assert_eq!(
        project.write_file("v.h", "#define V 2").run_gantry("explain app").assert_success().stdout,
        "`app` would be rebuilt:\n  Compiling main.c: `v.h` was absent, and now exists\n  \
        Linking build/devel/bin/app: if `build/devel/obj/app/main.c.o` changes\n"
    );
    assert!(initial_files == read_tree(&project.root.join("build")));
    project
        .run_gantry("explain apq")
        .assert_rejected()
        .assert_output_contains("did you mean `app`?");
}

#[test]
fn graph_prints_dot_and_json() {
    let project = Project::new("[targets.app]\nkind = \"executable\"\nsources = ['a\"b.c']");
    project.write_file("a\"b.c", "");
    project
        .run_gantry("graph")
        .assert_success()
        .assert_output_contains(r#""app: Compiling a\"b.c""#)
        .assert_output_contains("0 -> 1");
    let graph: Value =
        project.run_gantry("graph app --format json").assert_success().stdout.parse().unwrap();
    let (compile, link) = (&graph["steps"][0], &graph["steps"][1]);
    assert_eq!(compile["inputs"][0], "a\"b.c");
    assert_eq!((&link["needs"][0], &link["inputs"]), (&compile["id"], &compile["outputs"]));
}

#[test]
fn file_dependency_cycle_is_reported_with_its_path() {
    let format_reader = |name, dependency| {
        let input = format!("inputs = [\"${{build-dir}}/gen/{dependency}/{dependency}.txt\"]");
        format_command_target(name, &input, "touch \"$1\"")
    };
    let project = Project::new(
        &[format_reader("a", "b"), format_reader("b", "c"), format_reader("c", "a")].concat(),
    );
    let path = ["a", "b", "c", "a"].map(|name| format!("build/devel/gen/{name}/{name}.txt"));
    project.run_gantry("build").assert_rejected().assert_output_contains(&path.join(" -> "));
}

#[test]
fn clean_removes_only_generated_files() {
    let project = create_app_project("[headers.\"config.h\"]", "#define V 1");
    project
        .write_file("out/bin/mine", "")
        .write_file("out/config.log", "")
        .run_gantry("clean -B out")
        .assert_success();
    assert!(project.has_file("out/config.log") && !project.has_file("out/.gantry"));
    std::fs::remove_file(project.root.join("out/config.log")).unwrap();
    project
        .write_file("out/obj/app/mine", "")
        .run_gantry("configure -B out CFLAGS=-O1")
        .assert_success();
    project.run_gantry("build -B out").assert_success();
    project.run_gantry("clean app -B out").assert_success();
    assert!(!project.has_file("out/bin/app") && project.has_file("out/include/config.h"));
    project.run_gantry("build -B out").assert_success();
    project.run_gantry("clean -B out").assert_success();
    let remaining_paths: Vec<_> = read_tree(&project.root.join("out")).into_keys().collect();
    assert_eq!(remaining_paths, ["bin/mine", "obj/app/mine", "settings.toml"]);

    project.assert_builds_to("build", 1);
    project.run_gantry("clean").assert_success();
    assert!(!project.has_file("build"));
}

#[test]
fn json_message_format_prints_only_json() {
    let project = create_app_project("", "#error no\n#define V 1");
    let output =
        project.run_gantry("build --message-format json").assert_exit_code(1).assert_transcript("");
    let events: Vec<Value> = output.stdout.lines().map(|line| line.parse().unwrap()).collect();
    let step = events.iter().find(|event| event["event"] == "step").unwrap();
    assert_eq!((&step["outcome"], &step["subject"]), (&"failed".into(), &"main.c".into()));
    assert!(step["output"].as_str().unwrap().contains("main.c:1:2: error: #error no"));
    assert_eq!(events.last().unwrap()["severity"], "error");
}

#[test]
fn trace_contains_stages_probes_and_steps() {
    let project = create_app_project("[[probes]]\nheaders = [\"stdio.h\"]", "#define V 1");
    for (option, file) in
        [("--trace", "trace.json"), ("--trace=a.json", "a.json"), ("--trace b.json", "b.json")]
    {
        project
            .run_gantry(&format!("GANTRY_CACHE_DIR=cache/{file} build -B out/{file} {option}"))
            .assert_success();
        let trace: Value = project.read_file(file).parse().unwrap();
        let spans = trace["traceEvents"].as_array().unwrap();
        for category in ["stage", "probe", "step"] {
            assert!(
                spans.iter().any(|span| span["cat"] == category && span["dur"].as_u64() > Some(0))
            );
        }
    }
}

#[test]
fn terminal_output_has_progress_bar_and_color() {
    let project = create_app_project("", "#warning sample warning\n#define V 1");
    let line =
        format!("TERM=xterm script -qec \"'{}' build\" /dev/null", env!("CARGO_BIN_EXE_gantry"));
    project
        .run_command(&line)
        .assert_success()
        .assert_output_contains("Building [")
        .assert_output_contains("\x1b[01;35m")
        .assert_output_contains("sample warning");
}
