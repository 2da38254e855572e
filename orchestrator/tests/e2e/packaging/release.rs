//! Package versions, release validation, and the release scripts in the manual.

use super::{ShellCommands, create_demo_project};
use crate::support::Project;

fn create_committed_project() -> Project {
    let project = Project::new("[[install]]\nto = 'share'\nfiles = 'data'\n");
    project.write_file("data", "1").run_shell("git init -qb main; git add .; git commit -qm first");
    project
}

#[track_caller]
fn get_package_version(project: &Project, options: &str) -> String {
    let stderr = project.run_gantry(&format!("package {options}")).assert_success().stderr;
    stderr.rsplit_once("Packaged demo ").unwrap().1.trim().to_owned()
}

#[test]
fn tag_marks_release_only_when_tree_is_clean() {
    let project = create_committed_project();
    let commit =
        project.run_shell("git rev-parse --short=7 HEAD; git tag nightly; git tag other-2.0");
    let snapshot = format!("git20260304050607.{}", commit.trim());
    assert_eq!(get_package_version(&project, ""), format!("1.2.0-{snapshot}"));
    project
        .run_gantry("package --require-release")
        .assert_rejected()
        .assert_output_contains("git tag v1.2.0");
    project.run_shell("git tag v1.2.0-rc9; git tag v1.2.0-rc10");
    assert_eq!(get_package_version(&project, ""), "1.2.0-rc10");
    project.run_shell("git tag -am release v1.2.0");
    assert_eq!(get_package_version(&project, "--require-release"), "1.2.0");
    project.write_file("data", "2").write_file("new.c", "");
    project
        .run_gantry("package")
        .assert_rejected()
        .assert_output_contains("the tag `v1.2.0` makes this a release")
        .assert_output_contains("  data\n  new.c\n");
    assert_eq!(get_package_version(&project, "--snapshot"), format!("1.2.0+{snapshot}.dirty"));
}

#[test]
fn tag_or_branch_with_mismatched_version_is_rejected() {
    let project = create_committed_project();
    project.run_shell("git tag v1.2.1");
    project
        .run_gantry("package")
        .assert_rejected()
        .assert_output_contains("the tag `v1.2.1` does not match")
        .assert_output_contains("Gantry.toml:3");
    project.run_shell("git tag -d v1.2.1; git switch -qc release/1.20");
    project
        .run_gantry("package")
        .assert_rejected()
        .assert_output_contains("`release/1.20` does not match");
    project.run_shell("git switch -qc v1.2.x");
    assert_eq!(get_package_version(&project, ""), "1.2.0");
    project
        .write_file("data", "2")
        .run_gantry("package")
        .assert_rejected()
        .assert_output_contains("differs from the commit");
    project.run_shell("git tag v1.2.0; git commit -qam fix");
    project
        .run_gantry("package")
        .assert_rejected()
        .assert_output_contains("1.2.0 is already released");
}

#[test]
fn package_managers_order_snapshots_candidates_and_releases() {
    let project = create_committed_project();
    project.run_shell("printf '[dist]\\nmaintainer = \"A <a@example.org>\"\\n' >>Gantry.toml; git commit -qam dist");
    let git_commands =
        ["true", "git tag v1.2.0-rc1", "git tag v1.2.0", "git commit -q --allow-empty -m next"];
    let versions = git_commands.map(|git_command| {
        project.run_shell(&format!(
            "{git_command}; dpkg-deb -f $(gantry package --format deb | grep deb$) Version"
        ))
    });
    for pair in versions.windows(2) {
        let (old, new) = (pair[0].trim(), pair[1].trim());
        let order = project.run_shell(&format!("dpkg --compare-versions {old} lt {new}; rpm -E '%{{lua: print(rpm.vercmp(\"{old}\", \"{new}\"))}}'"));
        assert_eq!(order, "-1\n", "{old} {new}");
    }
}

#[test]
fn release_rejects_target_skipped_for_missing_tool() {
    let project = create_committed_project();
    let target = "[targets.table]\nkind = 'command'\ncommand = ['no-such-generator']\nstdout = 't'\ninstall = { to = 'share' }\n";
    project.write_file("Gantry.toml", project.read_file("Gantry.toml") + target);
    project
        .run_gantry("package --allow-skipped")
        .assert_success()
        .assert_output_contains("Skipped");
    project.run_shell("git commit -qam table; git tag v1.2.0");
    project
        .run_gantry("package")
        .assert_rejected()
        .assert_output_contains("`table` cannot be built");
}

#[test]
fn documented_release_scripts_succeed() {
    let project = create_demo_project();
    project
        .write_file("src/broken.c", "int main(void) { return 0; }")
        .write_file(".gitignore", "/build/\n/dist/\n");
    project.run_shell(
        "gantry lock --profile release; git init -qb main; git add .; git commit -qm first",
    );
    let scripts = crate::manual::page::find_blocks_tested_by("documented_release_scripts_succeed");
    project.run_shell(&scripts[0]);
    assert!(project.read_file("dist/SHA256SUMS").contains("  demo-1.2.0-git20260304050607."));

    project.run_shell(&format!("rm -r dist\n{}", scripts[1]));
    let checksums = project.read_file("dist/SHA256SUMS");
    for name in ["  demo-1.2.0.tar.gz", "  demo_1.2.0-1_", "  demo-devel-1.2.0-1."] {
        assert!(checksums.contains(name), "{checksums}");
    }
    assert_eq!(project.run_shell("git tag"), "v1.2.0\n");
}

#[test]
fn output_directory_containing_project_does_not_hide_changes() {
    let project = create_committed_project();
    project.run_shell("git tag v1.2.0");
    for output_directory in ["..", ".", "."] {
        let source_tarball = format!("{output_directory}/demo-1.2.0.tar.gz");
        project.run_shell(&format!("gantry package --format tar,source -o {output_directory}"));
        let files = project.run_shell(&format!("tar tf {source_tarball} | cut -d/ -f2 | xargs"));
        assert_eq!(files, ".gantry-release Gantry.toml data\n");
        project.write_file("data", "2");
        project
            .run_gantry(&format!("package -o {output_directory}"))
            .assert_rejected()
            .assert_output_contains("differs from the commit");
        project.run_shell("git checkout data");
    }
}

#[test]
fn release_excludes_git_ignored_files() {
    let project = Project::new(
        "[headers.'c.h']\ntemplate = 'c.in'\n[sources.near]\npath = 'near'\n\
        [targets.a]\nkind = 'executable'\nsources = '${sources.near}/a.c'\ninstall = true\n\
        [[install]]\nto = 'share'\nfiles = 'data/*'\n",
    );
    let main_source =
        "#if __has_include(\"local.h\")\n#include \"local.h\"\n#endif\nint main(void) {}\n";
    project
        .write_file("near/a.c", main_source)
        .write_file("c.in", "")
        .write_file("data/public", "");
    project.write_file(".gitignore", "secret\nlocal.h\nLICENSE~\n").write_file("near/secret", "");
    project.run_shell("git init -q; git add .; git commit -qm first; git tag v1.2.0");
    let listing = project.run_shell("tar tf $(gantry package --format tar,source | grep 0.tar.gz)");
    assert!(listing.contains("near/a.c") && !listing.contains("secret"), "{listing}");
    for name in ["data/secret", "near/local.h", "LICENSE~"] {
        let output = project.write_file(name, "").run_gantry("package").assert_rejected();
        output.assert_output_contains(&format!("`{name}` is needed to build, but git ignores it"));
        let combined_output = project.run_gantry("package --snapshot --format source,tar");
        combined_output
            .assert_rejected()
            .assert_output_contains("would not be in the source tarball");
        project.run_shell(&format!("rm {name}"));
    }
    project.write_file(".env", "TOKEN=1").write_file("new.txt", "");
    let listing =
        project.run_shell("tar tf $(gantry package --snapshot --format source | grep tar.gz)");
    assert!(!listing.contains("new.txt") && !listing.contains(".env"), "{listing}");
    project.run_shell("git rm -q --cached c.in; echo c.in >>.gitignore; git commit -qam drop");
    project
        .run_gantry("package --snapshot --format source")
        .assert_rejected()
        .assert_output_contains("`c.in` is needed");
}
