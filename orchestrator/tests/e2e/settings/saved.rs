//! Settings passed to `configure` persist in that build directory.

use super::get_setting_value;
use super::options::OPTIONS;
use crate::flags::create_c_project;
use crate::support::Project;

#[test]
fn build_without_arguments_uses_saved_settings() {
    let project = create_c_project(OPTIONS);
    let source =
        "#include \"config.h\"\nint main(void) { return OPTIMIZATION_LEVEL + STATS + MORE; }\n";
    project.write_file("own_source.c", source);
    project
        .run_gantry("CPPFLAGS=-DMORE=10 configure --profile release --enable-stats")
        .assert_success();
    project.run_gantry("build").assert_success();
    project.run_command("build/release/bin/demo").assert_exit_code(14);
    assert!(!project.root.join("build/devel").exists());
    project.run_gantry("clean").assert_success();
    project.run_gantry("build --profile release").assert_success();
    project.run_command("build/release/bin/demo").assert_exit_code(14);
}

#[test]
fn saved_settings_can_be_shown_and_reset() {
    let project = Project::new(OPTIONS);
    project
        .run_gantry("CFLAGS='-O2 -pipe' configure --profile release --enable-stats")
        .assert_success();
    project
        .run_gantry("explain")
        .assert_output_contains("saved in build/release/settings.toml")
        .assert_output_contains(
            "CFLAGS='-O2 -pipe' gantry configure --profile=release --enable-stats",
        );
    project.run_gantry("configure --profile release").assert_success();
    assert_eq!(get_setting_value(&project, "stats", ""), "false");
    assert_eq!(get_setting_value(&project, "opt-level", ""), "3");
    project.run_gantry("configure").assert_success();
    assert_eq!(get_setting_value(&project, "opt-level", ""), "0");
}

#[test]
fn only_successful_configure_saves_settings() {
    let project = Project::new(OPTIONS);
    project.run_gantry("configure --set greeting=kept").assert_success();
    project.run_gantry("build --set greeting=once").assert_success();
    project.run_gantry("check --profile release").assert_success();
    project.run_gantry("configure --set greeting=lost --with-numa").assert_rejected();
    assert_eq!(get_setting_value(&project, "greeting", ""), "kept");
}

#[test]
fn environment_variable_conflicts_with_saved_argument() {
    let project = Project::new("");
    project.run_gantry("configure --enable-compiler-opt=3").assert_success();
    project.run_gantry("CFLAGS=-Og build").assert_rejected().assert_transcript(
        r#"error: `opt-level` is set to two different values
  environment CFLAGS=-Og       sets opt-level to `g` with `-Og`
  build/devel/settings.toml:4  sets opt-level to `3`
    | "--enable-compiler-opt=3",
hint: remove one of them, or set both to the same value; `gantry configure` replaces what is saved
"#,
    );
    project.run_gantry("build --enable-compiler-opt=1").assert_success();
}

#[test]
fn environment_overrides_saved_environment_but_not_saved_argument() {
    let project = Project::new("");
    project.run_gantry("CFLAGS=-O2 configure CFLAGS=-O3").assert_success();
    assert_eq!(get_setting_value(&project, "opt-level", "CFLAGS=-O2"), "3");
    project.run_gantry("CFLAGS=-O2 configure").assert_success();
    assert_eq!(get_setting_value(&project, "opt-level", "CFLAGS=-O1"), "1");
    project.run_gantry("explain opt-level CFLAGS=").assert_output_contains("opt-level = 0");
}

#[test]
fn external_build_directory_saves_its_profile_outside_project() {
    let project = Project::new("");
    project.run_gantry("configure -B ../out --profile release").assert_success();
    assert!(!project.root.join("build").exists());
    assert_eq!(get_setting_value(&project, "opt-level", "-B ../out"), "3");
    assert_eq!(get_setting_value(&project, "opt-level", ""), "0");
}

#[test]
fn saved_value_preserves_special_characters() {
    let project = Project::new(OPTIONS);
    let text = "a\"b'''\\n $x # é\t\u{7f}";
    let mut command = project.create_gantry_command("configure --set");
    crate::support::CommandOutput::capture(command.arg(format!("greeting={text}")))
        .assert_success();
    assert!(project.run_gantry("explain greeting").assert_success().stdout.contains(text));
}

#[test]
fn missing_corrupt_or_outdated_settings_file_is_recoverable() {
    let project = Project::new(OPTIONS);
    project.run_gantry("configure --profile release --enable-stats").assert_success();
    project
        .write_manifest("")
        .run_gantry("build")
        .assert_rejected()
        .assert_output_contains("settings.toml:5")
        .assert_output_contains("gantry configure");
    let saved_settings = project.read_file("build/release/settings.toml");
    for text in ["", &saved_settings[..saved_settings.find(']').unwrap()]] {
        project.write_file("build/release/settings.toml", text);
        project
            .run_gantry("build")
            .assert_rejected()
            .assert_output_contains("run `gantry configure` again");
    }
    project.remove_path("build/release");
    assert_eq!(get_setting_value(&project, "opt-level", ""), "0");
}
