//! Files written by earlier Gantry versions remain readable. `format-1/` contains the files that
//! commit 2d335d4 wrote for the project in `format-1/manifest.toml`, and in `tools.lock` the
//! lock of the project in `format_1_lock_is_enforced_for_tools`.

use std::time::{Duration, UNIX_EPOCH};

use crate::support::Project;

/// The `--destdir` of the install in `installed.json`.
const FIXTURE_DESTDIR: &str = "/tmp/stage";

fn create_project() -> Project {
    let project = Project::new("");
    project
        .write_file("Gantry.toml", include_str!("format-1/manifest.toml"))
        .write_file("dep/data.txt", "data\n")
        .write_file("build/configured.toml", include_str!("format-1/configured.toml"))
        .write_file("build/release/settings.toml", include_str!("format-1/settings.toml"));
    project
}

#[test]
fn saved_settings_restore_directory_arguments_and_variables() {
    let project = create_project();
    project.run_gantry("build").assert_success();
    assert!(project.read_file("build/release/include/config.h").contains("#define STATS 1"));
    for (name, expected) in
        [("prefix", "/opt/demo"), ("cflags", "-fno-common"), ("cppflags", "-DAPI_KEY=hunter22")]
    {
        project
            .run_gantry(&format!("explain {name}"))
            .assert_success()
            .assert_output_contains(expected);
    }
}

#[test]
fn format_1_lock_is_enforced_for_recorded_fields() {
    let project = create_project();
    project.write_file("Gantry.lock", include_str!("format-1/Gantry.lock"));
    let assert_enforced = || {
        project.run_gantry("check --locked").assert_success();
        project.run_gantry("CPATH=dep check --locked").assert_success();
        project
            .run_gantry("check --locked --disable-stats")
            .assert_rejected()
            .assert_output_contains("+ stats = \"false\"");
        let output =
            project.run_gantry("CPPFLAGS=-DAPI_KEY=other check --locked").assert_rejected();
        output.assert_output_contains("+ cppflags").assert_output_excludes("hunter22");
        project
            .write_file("dep/data.txt", "edited\n")
            .run_gantry("check --locked")
            .assert_rejected()
            .assert_output_contains("[sources]");
        project.write_file("dep/data.txt", "data\n");
    };
    assert_enforced();

    project.run_gantry("lock --profile devel").assert_success();
    let migrated_lock = project.read_file("Gantry.lock");
    assert!(
        migrated_lock.contains("\nformat = 2\n") && !migrated_lock.contains("hunter22"),
        "{migrated_lock}"
    );
    assert_enforced();

    project.run_gantry("lock").assert_success();
    project
        .run_gantry("CPATH=dep check --locked")
        .assert_rejected()
        .assert_output_contains("+ CPATH");
}

#[test]
fn format_1_lock_is_enforced_for_tools() {
    let project = Project::new(
        "[targets.data]\nkind = 'command'\ncommand = ['generate-data']\n\
        outputs = ['data.txt']\nstdout = 'data.txt'\n",
    );
    project.write_file("Gantry.lock", include_str!("format-1/tools.lock"));
    let command =
        format!("PATH='{}/tools:{}' check --locked", project.root, std::env::var("PATH").unwrap());
    // The script references no other program, so its digest is the same on every machine.
    project.write_script("tools/generate-data", "# 1").run_gantry(&command).assert_success();
    let output =
        project.write_script("tools/generate-data", "# 2").run_gantry(&command).assert_rejected();
    output.assert_output_contains("[tools]").assert_output_contains("tools/generate-data");
}

#[test]
fn format_1_install_manifest_is_uninstalled() {
    let project = create_project();
    let fixture = include_str!("format-1/installed.json");
    let stage = project.root.join("stage");
    project.write_file(
        "build/release/installed.json",
        fixture.replace(FIXTURE_DESTDIR, stage.as_str()),
    );

    let path = "/opt/demo/share/demo/data.txt";
    let install_manifest: serde_json::Value = fixture.parse().unwrap();
    let file_stat =
        &install_manifest["installations"][0]["files"][format!("{FIXTURE_DESTDIR}{path}")]["file"];
    let mtime =
        Duration::new(file_stat[1].as_u64().unwrap(), file_stat[2].as_u64().unwrap() as u32);
    project.write_file(&format!("stage{path}"), "data\n");
    std::fs::File::open(format!("{stage}{path}"))
        .unwrap()
        .set_modified(UNIX_EPOCH + mtime)
        .unwrap();
    project.run_command("ln -s data.txt stage/opt/demo/share/demo/alias.txt").assert_success();

    project
        .run_gantry("uninstall --destdir stage")
        .assert_success()
        .assert_output_contains("Removed 2 files");
    assert!(!stage.exists());
}

#[test]
fn release_file_sets_package_version_and_timestamp() {
    let project = create_project();
    project.write_file(".gantry-release", include_str!("format-1/gantry-release"));
    let paths = project.run_gantry("package").assert_success().stdout;
    let tarball = paths.lines().next().unwrap();
    assert!(tarball.contains("/demo-1.2.0-git20260304050607.1acf70a.dirty-"), "{tarball}");
    project
        .run_command(&format!("tar --utc -tvf {tarball}"))
        .assert_success()
        .assert_output_contains("2026-03-04 05:06");
}
