//! LLVM selection, and the handling of missing or failing LLVM tools.

use super::*;

const KEYS_AND_HOST_TARGET: &str = r#"sources = ["a.c"]
[targets.program]
kind = "executable"
sources = ["main.c"]
"#;

#[test]
fn missing_llvm_skips_device_targets_unless_requested() {
    let project = create_bitcode_project(KEYS_AND_HOST_TARGET);
    project.write_file("main.c", "int main(void) { return 0; }");
    let path = create_restricted_path(&project, &[]);
    let output = project.run_gantry(&format!("{path} build -B b")).assert_success();
    output
        .assert_output_contains("lib: LLVM was not found")
        .assert_output_contains("clang-22 llvm-22 lld-22");
    project.run_command("b/bin/program").assert_success();
    project
        .run_gantry(&format!("{path} build -B b lib"))
        .assert_rejected()
        .assert_output_contains("LLVM was not found");
    let profile_output = project.run_gantry(&format!("{path} build -B b --profile devel,gpu-amd"));
    profile_output
        .assert_rejected()
        .assert_output_contains("cannot build for a GPU")
        .assert_output_contains("gpu-amd.toml");
}

#[test]
fn newest_complete_installation_is_preferred_over_newer_partial_one() {
    let project = create_bitcode_project("sources = [\"a.c\"]");
    let links = [
        ("clang-14", "clang-14"),
        ("clang-19", "clang-19"),
        ("llvm-link", "llvm-link-14"),
        ("opt", "opt-14"),
        ("llc", "llc-14"),
    ];
    let path = create_restricted_path(&project, &links);
    project.write_script("path/clang-22", "exec /usr/bin/clang-22 \"$@\"");
    project.run_gantry(&format!("{path} build -B b")).assert_success();
    assert!(
        verify_and_disassemble(&project, 19, &format!("lib-{AMD_TRIPLE}"))
            .contains("clang version 19.")
    );
}

#[test]
fn mixed_tool_versions_are_rejected_and_listed() {
    let project = create_bitcode_project("sources = [\"a.c\"]");
    run_build(&project, "--set device-clang=clang-19 --set llvm-link=llvm-link-14")
        .assert_rejected()
        .assert_transcript(
            "\
error: the device tools come from different LLVM versions
  argument --set device-clang=clang-19   `[..]clang-19` is 19.[..]
  argument --set llvm-link=llvm-link-14  `[..]llvm-link-14` is 14.[..]
  found                                  `[..]opt` is 19.[..]
  found                                  `[..]llc` is 19.[..]
  a tool may misread the bitcode of another version
hint: install llvm-19, choose one complete installation [..]
",
        );
    run_build(&project, "--set llvm=13")
        .assert_rejected()
        .assert_output_contains("`13` selects no complete LLVM installation");
}

#[test]
fn mixed_tool_versions_on_path_do_not_block_host_targets() {
    let project = create_bitcode_project(KEYS_AND_HOST_TARGET);
    project.write_file("main.c", "int main(void) { return 0; }");
    let path = create_restricted_path(
        &project,
        &[("llvm-link", "llvm-link-14"), ("opt", "opt-14"), ("llc", "llc-14")],
    );
    project.write_script("path/clang", "exec /usr/bin/clang-22 \"$@\"");
    let expected = "the device tools come from different LLVM versions";
    project
        .run_gantry(&format!("{path} build -B b"))
        .assert_success()
        .assert_output_contains(expected)
        .assert_output_contains("opt` is 14.");
    project.run_command("b/bin/program").assert_success();
    for arguments in ["lib", "--profile gpu-amd"] {
        project
            .run_gantry(&format!("{path} build -B b {arguments}"))
            .assert_rejected()
            .assert_output_contains(expected);
    }
}

#[test]
fn tool_or_directory_setting_selects_installation() {
    let project = create_bitcode_project("sources = [\"a.c\"]");
    for setting in ["llvm-opt=opt-14", "llvm=/usr/lib/llvm-14"] {
        run_build(&project, &format!("--set {setting}")).assert_success();
        assert!(
            verify_and_disassemble(&project, 14, &format!("lib-{NVIDIA_TRIPLE}"))
                .contains("clang version 14.")
        );
    }
}

#[test]
fn tool_error_with_exit_code_zero_fails_step() {
    let project = create_bitcode_project(
        "sources = [\"a.c\"]\nlower = true\ntriples = [\"nvptx64-nvidia-cuda\"]",
    );
    project.write_script(
        "opt",
        "[ $1 = --version ] || echo \"error: unknown argument: '-fno-lifetime-dse'\" >&2\n\
         exec opt-22 \"$@\"",
    );
    for _ in 0..2 {
        run_build(&project, "--set llvm-opt=./opt")
            .assert_exit_code(1)
            .assert_output_contains("-fno-lifetime-dse");
        assert!(!project.root.join(format!("b/device/lib-{NVIDIA_TRIPLE}.bc")).exists());
    }
    // The real `llc` exits with 0 for an unknown arch.
    project.write_script(
        "llc",
        "case $1 in -mcpu=*) shift; set -- -mcpu=sm_1 \"$@\";; esac\nexec llc-22 \"$@\"",
    );
    run_build(&project, "--set llvm-llc=./llc")
        .assert_exit_code(1)
        .assert_output_contains("not a recognized processor");
    assert!(!project.root.join(format!("b/device/lib-{NVIDIA_TRIPLE}-sm_75.ptx")).exists());
}

#[test]
fn no_op_build_starts_no_device_tool() {
    let project = create_bitcode_project("sources = [\"a.c\"]\nlower = true");
    for tool in ["clang", "llvm-link", "opt", "llc"] {
        let log = project.root.join("log");
        project.write_script(
            &format!("llvm/{tool}"),
            &format!("echo >>'{log}'\nexec {tool}-22 \"$@\""),
        );
    }
    project.write_script("llvm/ld.lld", "exec ld.lld-22 \"$@\"");
    run_build(&project, "--set llvm=llvm").assert_success();
    let initial_log = project.read_file("log");
    run_build(&project, "--set llvm=llvm").assert_success();
    assert_eq!(project.read_file("log"), initial_log);
}

#[test]
fn probes_can_use_device_compiler() {
    let project = Project::new(
        r#"
[[probes]]
toolchain = "device"
triple = "nvptx-nvidia-cuda"
sizeof = ["long"]
headers = ["stdint.h", "unistd.h"]
[headers."config.h"]
"#,
    );
    project.run_gantry("configure -B b").assert_success();
    let header = project.read_file("b/include/config.h");
    for line in ["#define SIZEOF_LONG 4", "#define HAVE_STDINT_H 1", "#undef HAVE_UNISTD_H"] {
        assert!(header.contains(line), "{header}");
    }
}
