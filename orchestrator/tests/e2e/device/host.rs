//! Host targets that embed device images or have `.cu` sources.

use super::*;

#[test]
fn executable_embeds_exact_bytes_of_each_image() {
    let project = create_bitcode_project(
        r#"
sources = ["a.c"]
lower = true
[targets.program]
kind = "executable"
sources = ["main.c"]
embed = ["lib"]
flags = ["-std=c99", "-Wall", "-Wpedantic", "-Werror"]
"#,
    );
    project.write_file(
        "main.c",
        r#"#include "lib_images.h"
#include <stdio.h>
int main(void) {
    for (const struct gantry_device_image *i = lib_images; i < lib_images + lib_image_count; i++) {
        printf("%s %s %s %d\n", i->triple, i->arch, i->format, i->data[i->size] + (int)((size_t)i->data % 16));
        fwrite(i->data, 1, i->size, fopen(i->format, "wb"));
    }
}"#,
    );
    for value in [1, 2] {
        project.write_file("a.c", format!("int f(void) {{ return {value}; }}"));
        run_build(&project, "program").assert_success();
        let image_list = project.run_command("b/bin/program").assert_success().stdout;
        assert_eq!(
            image_list,
            format!("{NVIDIA_TRIPLE} sm_75 ptx 0\n{AMD_TRIPLE} gfx90a hsaco 0\n")
        );
        project
            .run_command(&format!("cmp ptx b/device/lib-{NVIDIA_TRIPLE}-sm_75.ptx"))
            .assert_success();
        project
            .run_command(&format!("cmp hsaco b/device/lib-{AMD_TRIPLE}-gfx90a.hsaco"))
            .assert_success();
    }
    run_build(&project, "program --set llvm=none")
        .assert_rejected()
        .assert_output_contains("it needs `lib`");
}

const CUDA_MANIFEST: &str = r#"
[targets.program]
kind = "executable"
sources = ["main.cu"]
private-include-dirs = ["my include"]
defines = ['TEXT="a, $HOME \\ it\x27s"']
cuda-flags = ["-lineinfo"]
"#;

fn create_cuda_project(directory: &str) -> Project {
    let project = Project::new_in_directory(directory, CUDA_MANIFEST);
    project.write_file("my include/value.h", "#define VALUE 1\n").write_file(
        "main.cu",
        r#"#include "value.h"
extern "C" int printf(const char *, ...);
namespace { __global__ void kernel(int *out) { *out = VALUE; } }
int main(int count, char **) {
    if (count > 1) kernel<<<1, 1>>>(nullptr);
    printf("%d %s\n", VALUE, TEXT);
}"#,
    );
    project
}

fn format_nvcc_setting() -> String {
    format!("--set nvcc={}", format_nvidia_tool_path("cu13/bin/nvcc"))
}

#[test]
fn nvcc_builds_sass_and_ptx_separately_and_reproducibly() {
    let arguments =
        format!("{} --set gpu-archs=sm_60?,sm_80,compute_90,gfx90a", format_nvcc_setting());
    let project = create_cuda_project("one");
    run_build(&project, &arguments).assert_success();
    assert_eq!(
        project.run_command("b/bin/program").assert_success().stdout,
        "1 a, $HOME \\ it's\n"
    );
    let commands = project.read_file("b/compile_commands.json");
    let gencode_values: Vec<_> =
        commands.split('"').filter_map(|argument| argument.strip_prefix("-gencode=")).collect();
    assert_eq!(gencode_values, ["arch=compute_80,code=sm_80", "arch=compute_90,code=compute_90"]);

    let other_project = create_cuda_project("an other");
    other_project.run_gantry(&format!("build -B elsewhere {arguments}")).assert_success();
    project
        .run_command(&format!("cmp b/bin/program '{}/elsewhere/bin/program'", other_project.root))
        .assert_success();

    run_build(&project, &arguments).assert_success().assert_output_excludes("Compiling");
    project.write_file("my include/value.h", "#define VALUE 2\n");
    run_build(&project, &arguments).assert_success();
    project.run_command("b/bin/program").assert_output_contains("2 a,");
}

#[test]
fn nvcc_receives_flags_from_environment() {
    let project = Project::new("[targets.a]\nkind = 'static-library'\nsources = ['a.cu']");
    project.write_file("a.cu", "int NAME;");
    for name in ["first_name", "second_name"] {
        project
            .run_gantry(&format!(
                "NVCC_APPEND_FLAGS=-DNAME={name} build -B b {}",
                format_nvcc_setting()
            ))
            .assert_success();
        project.run_command("nm b/lib/liba.a").assert_success().assert_output_contains(name);
    }
}

#[test]
fn unsupported_nvcc_configuration_is_rejected_before_compiling() {
    let project = create_cuda_project("project");
    let assert_build_rejected = |arguments: &str| {
        run_build(&project, &format!("{} {arguments}", format_nvcc_setting())).assert_rejected()
    };
    assert_build_rejected("--set gpu-archs=sm_60")
        .assert_output_contains("does not support the arch `sm_60`")
        .assert_output_contains("nearest is `sm_75`");
    assert_build_rejected("--set nvcc-flags=-fno-lifetime-dse")
        .assert_output_contains("rejects its flags")
        .assert_output_contains("-fno-lifetime-dse");
    let path = create_restricted_path(&project, &[("c++", "c++"), ("g++", "g++")]);
    project
        .run_gantry(&format!("{path} build -B b"))
        .assert_success()
        .assert_output_contains("nvcc was not found");
    project
        .run_gantry(&format!("{path} build -B b program"))
        .assert_rejected()
        .assert_output_contains("CUDA toolkit");
}
