//! Overwrite protection, secret redaction and cleanup for reports and logs.

use crate::support::{CommandOutput, Project};

const TEST_TARGET: &str = "[targets.t]\nkind = 'test'\ncommand = 'true'\n";

#[test]
fn report_overwrites_only_previous_report() {
    let project = Project::new(TEST_TARGET);
    project.write_file("data.json", "{}").run_command("ln -s data.json link.json").assert_success();
    for option in ["--junit", "--trace"] {
        for name in ["data.json", "link.json"] {
            project
                .run_gantry(&format!("test {option} {name}"))
                .assert_rejected()
                .assert_output_contains("would overwrite");
            assert_eq!(project.read_file("data.json"), "{}");
        }
    }
    for _ in 0..2 {
        project.run_gantry("test --junit report.xml --trace trace.json").assert_success();
    }
    project.run_gantry("test --junit trace.json").assert_rejected();
}

#[test]
fn report_on_stdout_does_not_truncate_redirected_file() {
    let project = Project::new(TEST_TARGET);
    project.write_file("log", "earlier\n");
    let log = std::fs::File::options().append(true).open(project.root.join("log")).unwrap();
    CommandOutput::capture(project.create_gantry_command("test --junit /dev/stdout").stdout(log))
        .assert_success();
    assert!(project.read_file("log").starts_with("earlier\n<?xml"));
}

#[test]
fn url_credentials_are_redacted_in_logs() {
    let url = format!("file://user:{}@localhost/absent?token=SECRET", "SECRET".repeat(60));
    let project = Project::new(&format!(
        "[sources]\ndep = {{ archive = '{url}', sha256 = '{}' }}\n",
        "0".repeat(64)
    ));
    for options in ["-v", "--message-format json"] {
        project
            .run_gantry(&format!("build {options}"))
            .assert_exit_code(1)
            .assert_output_contains("***@")
            .assert_output_excludes("SECRET");
    }
    project.write_manifest(&format!(
        "[[probes]]\nname = 'url'\ncommand = ['echo', '{url}']\n\
        [targets.t]\nkind = 'test'\ncommand = ['echo', '{url}']\n"
    ));
    for command in ["configure --trace", "explain url", "test", "lock"] {
        project.run_gantry(command).assert_success().assert_output_excludes("SECRET");
    }
    for path in
        ["trace.json", "Gantry.lock", "build/devel/config.log", "build/devel/tests/junit.xml"]
    {
        assert!(!project.read_file(path).contains("SECRET"), "{path}");
    }
}

#[test]
fn explain_succeeds_with_failed_requirement() {
    let project = Project::new(&format!(
        "{TEST_TARGET}[[probes]]\nlibrary = {{ name = 'absent', function = 'f' }}\n\
        [packages.bar]\nheader = 'absent-bar.h'\ndefault = 'yes'\n\
        [[require]]\nthat = 'HAVE_LIBABSENT'\nmessage = 'install libabsent'\n"
    ));
    project.run_gantry("check").assert_rejected();
    project
        .run_gantry("explain HAVE_LIBABSENT")
        .assert_success()
        .assert_output_contains("-labsent")
        .assert_output_contains("install libabsent");
    project
        .run_gantry("explain bar")
        .assert_success()
        .assert_output_contains("#include <absent-bar.h>");
    project.run_gantry("explain t").assert_success().assert_output_contains("`t` cannot be built");
}

#[test]
fn clean_removes_coverage_counters() {
    let project = Project::new("[targets.t]\nkind = 'test'\nsources = 't.c'\n");
    project.write_file("t.c", "int main(void) { return 0; }\n");
    let count_counters = || project.run_command("find . -name *.gcda").stdout.lines().count();
    for clean_command in ["clean", "clean t"] {
        project.run_gantry("build --set coverage=true").assert_success();
        project.run_command("build/devel/bin/t").assert_success();
        assert_eq!(count_counters(), 1);
        project.run_gantry(clean_command).assert_success();
        assert_eq!(count_counters(), 0);
    }
    // The second build deletes the `.gcno` file from which the counter path is derived.
    for command in ["test --set coverage=true", "build", "clean"] {
        project.run_gantry(command).assert_success();
    }
    assert_eq!(count_counters(), 0);
}
