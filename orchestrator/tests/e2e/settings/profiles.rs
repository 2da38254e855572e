//! Profiles and settings layer precedence.

use super::get_setting_value;
use crate::support::Project;

#[test]
fn explain_shows_value_of_each_layer() {
    let project = Project::new("[settings]\nopt-level = 1");
    project.write_file("Gantry.local.toml", "[settings]\ncflags = [\"-Os\"]\n");
    let line = "CFLAGS=-Og explain opt-level --profile release CFLAGS=-O2 --set opt-level=2";
    snapbox::assert_data_eq!(
        project.run_gantry(line).assert_success().stdout,
        "\
opt-level = 2  # [..]
  default       0             replaced
  manifest      1             replaced  Gantry.toml:5
  profile       3             replaced  built-in profiles/release.toml:5
  local file    s (from -Os)  replaced  Gantry.local.toml:2
  variable      g (from -Og)  replaced  environment CFLAGS=-Og
  variable      2 (from -O2)  replaced  argument CFLAGS=-O2
  command line  2             in force  argument --set opt-level=2
"
    );
}

#[test]
fn explain_succeeds_with_conflicting_settings() {
    let project = Project::new("");
    project
        .run_gantry("CFLAGS=-Og explain opt-level --set opt-level=3")
        .assert_success()
        .assert_output_contains("CFLAGS=-Og");
    project
        .run_gantry("CFLAGS='-flto -fno-lto' explain -- -flto")
        .assert_success()
        .assert_output_contains("cancelled");
}

#[test]
fn profiles_apply_left_to_right_after_their_parents() {
    let project = Project::new("");
    project.write_file("profiles/base.toml", "[settings]\nopt-level = 1\ncflags = [\"-DBASE\"]");
    project.write_file("profiles/small.toml", "extends = \"base\"\n[settings]\nopt-level = \"s\"");
    project.write_file(
        "profiles/fast.toml",
        "\u{feff}extends = [\"base\"]\r\n[settings]\r\nopt-level = 2\r\n",
    );
    assert_eq!(get_setting_value(&project, "opt-level", "--profile small,fast"), "2");
    assert_eq!(get_setting_value(&project, "opt-level", "--profile fast --profile small"), "s");
    assert_eq!(get_setting_value(&project, "cflags", "--profile fast,small"), "-DBASE");
    project
        .run_gantry("explain --profile small")
        .assert_output_contains("profiles: devel, base, small");
}

#[test]
fn profile_arch_lists_combine_and_override_manifest() {
    let project = Project::new("[settings]\ngpu-archs = [\"sm_50\"]");
    let archs = get_setting_value(&project, "gpu-archs", "--profile release,gpu-nvidia,gpu-amd");
    assert!(
        archs.contains("sm_80") && archs.contains("gfx90a") && !archs.contains("sm_50"),
        "{archs}"
    );
    assert_eq!(
        get_setting_value(&project, "gpu-archs", "--profile gpu-amd --set gpu-archs=sm_80"),
        "sm_80"
    );
    assert_eq!(get_setting_value(&project, "gpu-archs", "--set gpu-archs+=sm_80"), "sm_50 sm_80");
    assert_eq!(
        get_setting_value(&project, "gpu-archs", "DEVICE_FLAGS=--offload-arch=gfx908"),
        "gfx908"
    );
    assert_eq!(get_setting_value(&project, "device-opt-level", "CFLAGS=-O0"), "2");
    assert_eq!(
        get_setting_value(&project, "device-opt-level", "DEVICE_FLAGS=-O1 --profile release"),
        "1"
    );
    project.run_gantry("DEVICE_FLAGS=-O1 check --set device-opt-level=3").assert_rejected();
}

#[test]
fn project_profile_overrides_or_extends_builtin_profile() {
    let project = Project::new("");
    project.write_file("profiles/release.toml", "extends = \"release\"\n[settings]\nlto = true");
    project.write_file("profiles/lto.toml", "description = \"Ours\"\n[settings]\nlto = \"thin\"");
    assert_eq!(get_setting_value(&project, "opt-level", "--profile release"), "3");
    assert_eq!(get_setting_value(&project, "lto", "--profile release"), "on");
    assert_eq!(get_setting_value(&project, "lto", "--profile lto"), "thin");
    let profile_list = project.run_gantry("profiles").assert_success().stdout;
    assert!(
        profile_list.lines().any(|line| line.split_whitespace().eq(["lto", "project", "Ours"]))
    );
    assert!(
        profile_list.lines().any(|line| line.starts_with("gpu-amd") && line.contains("built-in"))
    );
}

#[test]
fn profiles_are_listed_without_manifest() {
    let project = Project::new("");
    std::fs::remove_file(project.root.join("Gantry.toml")).unwrap();
    project.run_gantry("profiles").assert_success().assert_output_contains("og-debug");
    project.run_gantry("configure --help").assert_success().assert_output_contains("--prefix=DIR");
}

#[test]
fn build_types_exclude_each_other_through_extends() {
    let project = Project::new("");
    project.write_file("profiles/ci.toml", "extends = [\"release\"]\nexcludes = [\"coverage\"]");
    project.run_gantry("check --profile ci,og-debug").assert_rejected().assert_transcript(
        r#"error: profiles `release` and `og-debug` exclude each other
  profiles/ci.toml:1                 selects `release`
    | extends = ["release"]
  argument --profile ci,og-debug     selects `og-debug`
  built-in profiles/og-debug.toml:2  both are in the group `build-type`
    | group = "build-type"
hint: choose one; each uses a separate build directory
"#,
    );
    project
        .run_gantry("check --profile coverage,ci")
        .assert_rejected()
        .assert_output_contains("profiles/ci.toml:2");
}

#[test]
fn invalid_profile_is_rejected() {
    let project = Project::new("");
    project.run_gantry("check --profile relaese").assert_rejected().assert_transcript(
        "error: there is no profile `relaese`\n  argument --profile relaese\nhint: did you mean `release`?\n",
    );
    project
        .run_gantry("check --profile ../Gantry")
        .assert_rejected()
        .assert_output_contains("there is no profile");
    for (text, expected) in [
        ("extends = \"p\"", "profiles form a cycle: p -> p"),
        ("excludes = \"tsna\"", "did you mean `tsan`?"),
        ("extend = \"devel\"", "did you mean `extends`?"),
        ("opt-level = 2", "[settings]"),
        ("[settings]\nopt_levle = 2", "did you mean `opt-level`?"),
        ("[settings]\nopt-level = [2]", "expected a plain value"),
        ("[[require]]\nthat = \"asertions\"", "did you mean `assertions`?"),
    ] {
        project.write_file("profiles/p.toml", text);
        project
            .run_gantry("check --profile p")
            .assert_rejected()
            .assert_output_contains("profiles/p.toml:")
            .assert_output_contains(expected);
    }
}

#[test]
fn requirement_may_reference_probe() {
    let project = Project::new("[[probes]]\nsizeof = [\"long\"]");
    project.write_file("profiles/narrow.toml", "[[require]]\nthat = \"SIZEOF_LONG == 4\"");
    project
        .run_gantry("check --profile narrow")
        .assert_rejected()
        .assert_output_contains("profile `narrow` requires")
        .assert_output_contains("is 8");
}
