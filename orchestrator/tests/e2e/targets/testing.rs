//! `gantry test`.

use std::time::{Duration, Instant};

use super::*;

fn create_script_test_project(tests: &[(&str, &str, &str)]) -> Project {
    let format_table = |(name, script, keys): &(&str, &str, &str)| {
        format!(
            "[targets.\"{name}\"]\nkind = 'test'\ncommand = ['sh', '-c', '''{script}''']\n{keys}\n"
        )
    };
    Project::new(&tests.iter().map(format_table).collect::<String>())
}

#[test]
fn every_test_outcome_is_counted_printed_and_written_to_junit() {
    let project = create_script_test_project(&[
        ("passes", "echo quiet-output", ""),
        ("fails <&>", r"printf 'loud \033[1m<output> \001\377'; exit 3", ""),
        ("skips", "exit 77", ""),
        ("crashes", "kill -SEGV $$", "should-fail = true"),
        ("expected", "exit 1", "should-fail = true"),
        ("unexpected", "exit 0", "should-fail = true"),
    ]);
    let output = project.run_gantry("test --junit report.xml").assert_exit_code(1);
    let output = output
        .assert_output_contains("2 passed, 3 failed, 1 skipped")
        .assert_output_excludes("quiet-output");
    output
        .assert_output_contains("<output>")
        .assert_output_contains("exit status 3")
        .assert_output_contains("signal 11")
        .assert_output_contains("should fail");
    let report = project.read_file("report.xml");
    assert!(report.contains(r#"tests="6" failures="3" errors="0" skipped="1""#), "{report}");
    assert!(report.contains(r#"name="fails &lt;&amp;&gt;""#), "{report}");
    assert!(report.contains("loud &lt;output&gt; \u{fffd}"), "{report}");
    assert!(!report.contains(['\x01', '\x1b']));
}

#[test]
fn filter_builds_and_runs_only_matching_tests() {
    let project = Project::new(
        r#"[targets]
        net-a = { kind = "test", sources = "ok.c", args = "${source-dir}/ok.c", environment.WHO = "me" }
        net-b = { kind = "test", command = ["net-a", "ok.c"], working-dir = ".", environment.WHO = "me" }
        disk = { kind = "test", sources = "broken.c" }
        absent = { kind = "test", command = "no-such-interpreter" }"#,
    );
    let source = "#include <stdio.h>\n#include <stdlib.h>\n\
        int main(int n, char **v) { return !(n == 2 && fopen(v[1], \"r\") && getenv(\"WHO\")); }";
    project.write_file("ok.c", source).write_file("broken.c", "#error");
    project.run_gantry("test net").assert_success().assert_output_contains("2 passed");
    project.run_gantry("test '*-b'").assert_success().assert_output_contains("1 passed");
    assert_eq!(project.run_gantry("test --list").assert_success().stdout, "disk\nnet-a\nnet-b\n");
    project
        .run_gantry("test dsik")
        .assert_rejected()
        .assert_output_contains("did you mean `disk`?");
    project
        .run_gantry("test absent")
        .assert_rejected()
        .assert_output_contains("`no-such-interpreter` was not found");
    project.run_gantry("test --allow-skipped").assert_exit_code(1).assert_output_excludes("passed");
}

#[test]
fn timeout_kills_test_and_child_processes() {
    let hanging_script = "sleep 60 & echo $! > ../child; wait";
    let project = create_script_test_project(&[
        ("hangs", hanging_script, "timeout = 1"),
        ("leaves", "sleep 60 &", ""),
    ]);
    let start = Instant::now();
    project
        .run_gantry("test")
        .assert_exit_code(1)
        .assert_output_contains("timed out after 1 s")
        .assert_output_contains("1 passed, 1 failed");
    assert!(start.elapsed() < Duration::from_secs(30));
    assert_process_exits(&project.read_file("build/devel/tests/child"));
}

fn assert_process_exits(pid: &str) {
    let read_status = || std::fs::read_to_string(format!("/proc/{}/status", pid.trim()));
    let deadline = Instant::now() + Duration::from_secs(10);
    while read_status().is_ok_and(|status| !status.contains("zombie")) {
        assert!(Instant::now() < deadline, "process {pid} is still running after 10 s");
        std::thread::sleep(Duration::from_millis(10));
    }
}

#[test]
fn sigint_terminates_running_tests() {
    let interrupting_script = "echo $$ > ../child; kill -INT $PPID; exec sleep 60";
    let project = create_script_test_project(&[
        ("a", interrupting_script, ""),
        ("b", "touch ../started", ""),
    ]);
    project.run_gantry("test -j1").assert_exit_code(130);
    assert_process_exits(&project.read_file("build/devel/tests/child"));
    assert!(!project.root.join("build/devel/tests/started").exists());
}

#[test]
fn tests_run_in_parallel_unless_serial() {
    let format_barrier_script = |name: &str, peer_name: &str| {
        format!(
            "touch ../{name}.here; until [ -e ../{peer_name}.here ]; do sleep .05; done; sleep .2; touch ../{name}.done"
        )
    };
    let project = create_script_test_project(&[
        ("a-serial", "[ -e ../a.done -a -e ../b.done ]", "serial = true"),
        ("a", &format_barrier_script("a", "b"), "timeout = 20"),
        ("b", &format_barrier_script("b", "a"), "timeout = 20"),
    ]);
    project.run_gantry("test -j3").assert_success().assert_output_contains("3 passed");
}

#[test]
fn cross_compiled_test_requires_emulator() {
    let project = Project::new("[targets]\nt = { kind = 'test', sources = 't.c' }");
    project.write_file("t.c", "int main(void) { return (char)-1 < 0; }");
    project
        .run_gantry(&format!("test {CROSS_HOST_OPTION}"))
        .assert_rejected()
        .assert_output_contains("emulator");
    project
        .run_gantry(&format!("test {CROSS_HOST_OPTION} --set 'emulator={EMULATOR}'"))
        .assert_success()
        .assert_output_contains("1 passed");
}

#[test]
fn junit_report_is_written_through_symlink() {
    let project = Project::new("[targets.t]\nkind = 'test'\ncommand = 'true'\n");
    project.run_command("ln -s real.xml link.xml").assert_success();
    project.run_gantry("test --junit link.xml").assert_success();
    assert!(project.read_file("real.xml").contains("<testcase"));
}
