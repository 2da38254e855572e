//! Step scheduling: order, concurrency, environment and output.

use super::{APP_TARGET, create_app_project, format_command_target};
use crate::support::Project;

/// Appends `+` to `log` at start and `-` at exit, and sleeps so that runs can overlap.
const LOGGING_SCRIPT: &str = "echo + >> log; sleep 0.15; echo - >> log";

fn create_logging_project(count: usize) -> Project {
    let script = format!("{LOGGING_SCRIPT}; touch \"$1\"");
    Project::new(
        &(0..count)
            .map(|index| format_command_target(&format!("c{index}"), "", &script))
            .collect::<String>(),
    )
}

/// Returns the maximum number of overlapping runs recorded in `log`.
pub fn get_max_concurrency(project: &Project) -> i32 {
    let log = project.read_file("log");
    let running_counts = log.lines().scan(0, |running_count, line| {
        *running_count += if line == "+" { 1 } else { -1 };
        Some(*running_count)
    });
    running_counts.max().unwrap()
}

/// Creates a project of `count` commands, each of which blocks until all have started.
fn create_barrier_project(count: usize) -> Project {
    let script = format!(
        "echo >> started; for i in $(seq 3000); do [ $(wc -l < started) = {count} ] && exec touch \"$1\"; \
        sleep 0.01; done"
    );
    Project::new(
        &(0..count)
            .map(|index| format_command_target(&format!("c{index}"), "", &script))
            .collect::<String>(),
    )
}

fn build_under_make(project: &Project, job_count: usize) {
    project.write_file("Makefile", format!("all:\n\t+'{}' build\n", env!("CARGO_BIN_EXE_gantry")));
    project
        .run_command(&format!("make -j{job_count}"))
        .assert_success()
        .assert_output_excludes("jobserver");
}

#[test]
fn concurrency_equals_job_count() {
    create_barrier_project(5).run_gantry("build -j5").assert_success();
    let project = create_logging_project(5);
    project.run_gantry("build -j2").assert_success();
    assert!(get_max_concurrency(&project) <= 2);
}

#[test]
fn parent_jobserver_provides_and_limits_tokens() {
    build_under_make(&create_barrier_project(5), 5);
    let project = create_logging_project(4);
    // `MAKEFLAGS` declares 4 jobs, but the pipe has one token, which allows 2.
    project.write_script(
        "outer",
        &format!(
            "mkfifo tokens; exec 3<>tokens; printf x >&3\n\
        MAKEFLAGS='-j4 --jobserver-auth=fifo:tokens' '{}' build && timeout 5 head -c1 <&3",
            env!("CARGO_BIN_EXE_gantry")
        ),
    );
    assert_eq!(project.run_command("./outer").assert_success().stdout, "x");
    assert!(get_max_concurrency(&project) <= 2);
}

#[test]
fn jobserver_with_closed_pipe_is_ignored() {
    create_logging_project(1)
        .run_gantry("'MAKEFLAGS=-j2 --jobserver-auth=3,4' build")
        .assert_success();
}

/// Installs a compiler wrapper that runs `script` before each link step. Returns the `CC=` argument.
fn install_link_hook(project: &Project, script: &str) -> String {
    project.write_script(
        "cc",
        &format!("case \"$*\" in *staging/bin/*) {script};; esac; exec gcc \"$@\""),
    );
    format!("CC={}/cc", project.root)
}

#[test]
fn link_jobs_limits_concurrent_links() {
    let project = create_app_project(
        &[APP_TARGET.replace("app", "b"), APP_TARGET.replace("app", "c")].concat(),
        "#define V 0",
    );
    let cc = install_link_hook(&project, LOGGING_SCRIPT);
    project.run_gantry(&format!("build -j8 --set link-jobs=1 {cc}")).assert_success();
    assert_eq!(project.read_file("log"), "+\n-\n".repeat(3));
}

#[test]
fn child_make_shares_jobserver() {
    let project = create_app_project("", "#define V 0");
    let barrier_script =
        "touch $@; timeout 30 sh -c 'until [ -e a -a -e b -a -e c ]; do sleep 0.01; done'";
    project.write_file(
        "Makefile",
        format!("all: a b c\na b c:\n\t@{barrier_script}\nd e f g:\n\t@{LOGGING_SCRIPT}\n"),
    );
    let cc = install_link_hook(&project, "make && make d e f g || exit");
    project
        .run_gantry(&format!("build -j3 {cc}"))
        .assert_success()
        .assert_output_excludes("jobserver");
    assert!(get_max_concurrency(&project) <= 3);
}

#[test]
fn critical_path_starts_first() {
    let format_step = |name: &str, keys: &str, script: &str| {
        format_command_target(
            name,
            &format!("inputs = [\"in\"]\n{keys}"),
            &format!("printf {name} >> log; {script}; cp in \"$1\""),
        )
    };
    let steps = [
        format_step("a", "", ":"),
        format_step("b", "", ":"),
        format_step("c", "deps = [\"b\"]", ":"),
    ];
    let project = Project::new(&(steps.concat() + &format_step("z", "", "sleep 1.5")));
    // Without recorded durations, the longest dependency chain has priority.
    project.write_file("in", "1").run_gantry("build -j1").assert_success();
    assert!(project.read_file("log").starts_with('b'));
    project.write_file("in", "2").remove_path("log").run_gantry("build -j1").assert_success();
    assert!(project.read_file("log").starts_with('z'));
}

#[test]
fn failure_stops_build_without_keep_going() {
    let touch = "touch \"$1\"";
    let steps = [
        format_command_target("bad", "", "echo partial > \"$1\"; echo broken; exit 3"),
        format_command_target("after", "deps = [\"bad\"]", touch),
        format_command_target("other", "", touch),
    ];
    let project = Project::new(&steps.concat());
    let has_output = |name: &str| project.has_file(&format!("build/devel/gen/{name}/{name}.txt"));
    project
        .run_gantry("build -j1")
        .assert_exit_code(1)
        .assert_output_contains("broken")
        .assert_output_contains("exit status: 3");
    assert_eq!(["bad", "after", "other"].map(has_output), [false; 3]);
    project.run_gantry("build -j1 -k").assert_exit_code(1).assert_output_contains("broken");
    assert_eq!(["bad", "after", "other"].map(has_output), [false, false, true]);
}

#[test]
fn step_with_missing_output_fails() {
    Project::new(&format_command_target("no_output", "", "true"))
        .run_gantry("build")
        .assert_exit_code(1)
        .assert_output_contains("did not create");
}

#[test]
fn parallel_step_output_is_not_interleaved() {
    let format_verbose_target = |name| {
        let script = format!(
            "for i in 1 2 3; do echo {name}; sleep 0.02; echo {name} >&2; done; touch \"$1\""
        );
        format_command_target(name, "", &script)
    };
    let output = Project::new(&[format_verbose_target("a"), format_verbose_target("b")].concat())
        .run_gantry("build -j2")
        .assert_success();
    output.assert_output_contains(&"a\n".repeat(6)).assert_output_contains(&"b\n".repeat(6));
}

#[test]
fn steps_run_in_fixed_environment() {
    let project = Project::new(&format_command_target("env", "", "env > \"$1\""));
    project.run_gantry("LC_ALL=tr_TR.UTF-8 MY_TOKEN=secret build").assert_success();
    let environment = project.read_file("build/devel/gen/env/env.txt");
    assert!(environment.contains("LC_ALL=C\n") && !environment.contains("secret"), "{environment}");
}

#[test]
fn overlong_command_uses_response_file() {
    let flags = (0..12_000).map(|index| format!("\"-Wl,--defsym,{}{index}=0\"", "x".repeat(180)));
    let keys = format!("link-flags = [{}]\n", flags.collect::<Vec<_>>().join(","));
    let project = create_app_project(&keys, "#define V 1");
    project.run_gantry("build").assert_success();
    project.run_command("build/devel/bin/app").assert_exit_code(1);
}

#[test]
fn response_file_preserves_quotes_and_backslashes() {
    let padding =
        (0..550).map(|index| format!("\"{}{index}\",", "X".repeat(180))).collect::<String>();
    let project =
        create_app_project(&format!(r#"defines = [{padding} 'V=sizeof "a\\ $b\""']"#), "");
    project.assert_builds_to("build", 7);
}
