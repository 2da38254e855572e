//! Probes in a cross build.

use super::{DEFINED, UNDEFINED, assert_macros, create_project};

const HOST_OPTION: &str = "--host=aarch64-linux-gnu";

#[test]
fn sizes_are_probed_per_toolchain_without_execution() {
    let project = create_project(
        r#"
[[probes]]
foreach = { machine = ["host", "build"] }
name = "STAT_ON_${machine|macro}"
toolchain = "${machine}"
includes = ["sys/stat.h"]
sizeof = "struct stat"

[[probes]]
foreach = { triple = ["nvptx-nvidia-cuda", "amdgcn-amd-amdhsa"] }
name = "LONG_ON_${triple|macro}"
toolchain = "device"
triple = "${triple}"
sizeof = "long"

[defines]
FOR_ARM = { that = "cross && host.arch == 'aarch64' && host.os == 'linux'" }
"#,
    );
    project.run_gantry(&format!("configure {HOST_OPTION}")).assert_success();
    assert_macros(
        &project,
        &[
            ("STAT_ON_HOST", Some("128")),
            ("STAT_ON_BUILD", Some("144")),
            ("FOR_ARM", DEFINED),
            ("LONG_ON_NVPTX_NVIDIA_CUDA", Some("4")),
            ("LONG_ON_AMDGCN_AMD_AMDHSA", Some("8")),
        ],
    );
}

#[test]
fn run_probe_requires_emulator_or_cross_fallback() {
    let probe =
        "[[probes]]\nname = 'CHAR_IS_UNSIGNED'\nruns = 'int main(void) { return (char)-1 < 0; }'\n";
    let project_without_fallback = create_project(probe);
    project_without_fallback
        .run_gantry(&format!("configure {HOST_OPTION}"))
        .assert_rejected()
        .assert_output_contains("CHAR_IS_UNSIGNED");
    let project_with_fallback = create_project(&format!("{probe}cross = false\n"));
    project_with_fallback.run_gantry(&format!("configure {HOST_OPTION}")).assert_success();
    assert_macros(&project_with_fallback, &[("CHAR_IS_UNSIGNED", UNDEFINED)]);
    project_with_fallback
        .run_gantry(&format!(
            "configure {HOST_OPTION} --set 'emulator=qemu-aarch64 -L /usr/aarch64-linux-gnu'"
        ))
        .assert_success();
    assert_macros(&project_with_fallback, &[("CHAR_IS_UNSIGNED", DEFINED)]);
}

#[test]
fn native_library_does_not_enable_package_in_cross_build() {
    let project = create_project(
        "[packages.widget]\npkg-config = 'widget'\nheader = 'widget.h'\nlibrary = 'widget'\nfunction = 'widget'\nprefixes = ['sdk']\n",
    );
    project
        .write_file("sdk/include/widget.h", "int widget(void);\n")
        .write_file("sdk/lib/widget.c", "int widget(void) { return 0; }\n");
    project
        .run_command("gcc -shared -fPIC sdk/lib/widget.c -o sdk/lib/libwidget.so")
        .assert_success();
    project.run_gantry("configure").assert_success();
    assert_macros(&project, &[("HAVE_WIDGET", DEFINED)]);
    project.run_gantry(&format!("configure {HOST_OPTION}")).assert_success();
    assert_macros(&project, &[("HAVE_WIDGET", UNDEFINED)]);
}
