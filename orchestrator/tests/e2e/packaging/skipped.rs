//! `test`, `install` and `package` with targets that need a missing tool.

use super::ShellCommands;
use crate::support::Project;

const GENERATOR: &str =
    "[targets.gen]\nkind = 'command'\ncommand = 'no-such-generator'\nstdout = 'g.h'\n";
const README: &str = "[[install]]\nto = 'doc'\nfiles = 'README'\n";

fn create_project(tables: &str) -> Project {
    let project = Project::new(&[GENERATOR, README, tables].concat());
    project.write_file("README", "").write_file("main.c", "int main(void) { return 0; }\n");
    project
}

#[test]
fn install_and_package_reject_skipped_target_unless_allowed() {
    for tables in [
        "[targets.app]\nkind = 'executable'\nsources = 'main.c'\ndeps = 'gen'\ninstall = true",
        "[[install]]\nto = 'include'\nfiles = '${target.gen}'",
    ] {
        let project = create_project(tables);
        project.run_gantry("build").assert_success();
        for command in ["install --destdir stage", "install --no-build --destdir stage", "package"]
        {
            project
                .run_gantry(command)
                .assert_rejected()
                .assert_output_contains("no-such-generator")
                .assert_output_contains("--allow-skipped");
        }
        assert_eq!(project.run_shell("find . -name stage -o -name dist"), "");
        project.run_gantry("package --format source").assert_success();
        project
            .run_gantry("package --allow-skipped")
            .assert_success()
            .assert_output_contains("Skipped");
        project.run_gantry("install --allow-skipped --destdir stage --prefix /").assert_success();
        assert_eq!(project.list_files("stage"), "doc/README 644\n");
    }
}

#[test]
fn disabled_or_unneeded_targets_are_not_errors() {
    let project = create_project(
        "[options]\nextra = { type = 'bool' }\n[targets]\n\
        off = { kind = 'static-library', when = 'extra' }\n\
        user = { kind = 'executable', sources = 'main.c', deps = 'off', install = true }\n\
        tool = { kind = 'executable', sources = 'main.c', deps = 'gen', install.when = 'extra' }\n\
        disabled = { kind = 'test', command = 'no-such-runner', when = 'extra' }\n\
        manual = { kind = 'test', command = 'no-such-runner', default = false }\n\
        unit = { kind = 'test', command = 'true' }\n",
    );
    project.run_gantry("install --destdir stage").assert_success();
    project
        .run_gantry("test")
        .assert_success()
        .assert_output_contains("1 passed, 0 failed, 0 skipped");
}

#[test]
fn skipped_test_is_rejected_or_counted_when_allowed() {
    let project = create_project(
        "[targets]\nunit-fast = { kind = 'test', command = 'true' }\n\
        unit-gen = { kind = 'test', sources = 'main.c', deps = 'gen' }\n\
        suite = { kind = 'test', command = 'no-such-runner' }\n",
    );
    project.run_gantry("test fast").assert_success();
    project
        .run_gantry("test")
        .assert_rejected()
        .assert_output_contains("`suite` cannot be built")
        .assert_output_contains("`unit-gen` cannot");
    assert!(!project.root.join("build/devel/tests/junit.xml").exists());
    project
        .run_gantry("test unit")
        .assert_rejected()
        .assert_output_contains("`unit-gen` cannot")
        .assert_output_excludes("`suite`");
    project
        .run_gantry("test --allow-skipped suite")
        .assert_success()
        .assert_output_contains("0 passed, 0 failed, 1 skipped");
    project
        .run_gantry("test --allow-skipped")
        .assert_success()
        .assert_output_contains("1 passed, 0 failed, 2 skipped");
    let report = project.read_file("build/devel/tests/junit.xml");
    assert!(report.contains("tests=\"3\" failures=\"0\" errors=\"0\" skipped=\"2\""), "{report}");
    assert!(report.contains("<skipped message=\"`no-such-runner` was not found\"/>"), "{report}");
}

#[test]
fn after_build_test_requires_every_default_target() {
    let project =
        create_project("[targets.t]\nkind = 'test'\ncommand = 'true'\nafter-build = true");
    project.run_gantry("test").assert_rejected().assert_output_contains("`gen` cannot be built");
    project.run_gantry("test --allow-skipped").assert_success().assert_output_contains("1 passed");
}
