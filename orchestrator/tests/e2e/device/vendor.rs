//! The device runtime and the OpenCL library of `vendor/`.

use super::*;

/// Builds this repository into the directory `b` of a temporary project.
#[track_caller]
fn build_vendor(arguments: &str) -> Project {
    let project = Project::new("");
    let directory_options = format!("-C '{}' -B '{}/b'", get_repository_root(), project.root);
    project
        .run_gantry(&format!("build {directory_options} {arguments}"))
        .assert_success()
        .assert_output_excludes("warning");
    project
}

#[test]
fn match_any_is_native_from_sm_70_and_emulated_elsewhere() {
    for (version, profile) in [(14, "devel"), (19, "og-debug"), (22, "release")] {
        let archs = "--set gpu-archs=sm_60,sm_70,sm_80,sm_120?,gfx90a,gfx1030";
        let project =
            build_vendor(&format!("histogram --set llvm={version} --profile {profile} {archs}"));
        for sm in [60, 70, 80, 120].into_iter().filter(|&sm| sm < 120 || version == 22) {
            let path = format!("b/device/histogram-{NVIDIA_TRIPLE}-sm_{sm}.ptx");
            let ptx = project.read_file(&path);
            assert_eq!(ptx.contains("match.any.sync"), sm >= 70, "LLVM {version}:\n{ptx}");
            assert_eq!(ptx.contains("redux.sync"), sm >= 80, "LLVM {version}:\n{ptx}");
            assert_eq!(ptx.contains("trap;"), profile != "release", "LLVM {version}:\n{ptx}");
            assert_eq!(ptx.contains("devrt_failed_line"), profile == "og-debug");
            assemble_ptx(&project, &format!("sm_{sm}"), &path);
        }
        let runtime_ir =
            verify_and_disassemble(&project, version, &format!("devrt-{AMD_TRIPLE}-gfx90a"));
        assert_eq!(runtime_ir.contains("@llvm.assume"), profile == "release");
        let code_object = format!("b/device/histogram-{AMD_TRIPLE}-gfx90a.hsaco");
        project
            .run_command(&format!("llvm-objdump-22 -d {code_object}"))
            .assert_output_contains("ds_bpermute_b32");
    }
}

#[test]
fn fallbacks_are_correct_on_simulated_warp() {
    build_vendor("devrt-on-cpu")
        .run_command("b/bin/devrt-on-cpu")
        .assert_success()
        .assert_output_contains("agree");
}

#[test]
fn each_remangled_variant_returns_correct_values_to_cxx_caller() {
    let project = build_vendor("libspirv");
    let nvidia_ir = verify_and_disassemble(&project, 22, &format!("libspirv-{NVIDIA_TRIPLE}"));
    assert!(nvidia_ir.contains("mul.hi.u64") && !nvidia_ir.contains("__clc_"));
    let caller = get_repository_root().join("vendor/clc/tests/caller.cpp");
    for (bits, signed) in [(64, 1), (64, 0), (32, 1), (32, 0)] {
        let variant = format!("remangled-l{bits}-{}_char.libspirv", ["unsigned", "signed"][signed]);
        verify_and_disassemble(&project, 22, &format!("{variant}-{NVIDIA_TRIPLE}"));
        // The AMD library has no overrides, so the linked functions contain no GPU instructions.
        let flags = format!("-DHOST_LONG_BITS={bits} -DHOST_CHAR_SIGNED={signed} -O1 -nogpulib");
        project
            .run_command(&format!(
                "clang-22 --target={AMD_TRIPLE} {flags} -emit-llvm -c '{caller}'"
            ))
            .assert_success();
        let link =
            format!("llvm-link-22 -S --only-needed caller.bc b/device/{variant}-{AMD_TRIPLE}.bc");
        let linked_ir = project.run_command(&link).assert_success().stdout;
        let portable_lines = linked_ir.lines().filter(|line| !line.starts_with("target "));
        project.write_file("portable.ll", portable_lines.collect::<Vec<_>>().join("\n"));
        project.run_command("lli-22 portable.ll").assert_success();
    }
}

#[test]
fn opencl_library_builds_with_older_llvm() {
    for version in [14, 19] {
        let project = build_vendor(&format!("libspirv --set llvm={version}"));
        for triple in [NVIDIA_TRIPLE, AMD_TRIPLE] {
            let text = verify_and_disassemble(
                &project,
                version,
                &format!("remangled-l64-signed_char.libspirv-{triple}"),
            );
            assert!(
                text.contains("@_Z16__spirv_ocl_fabsDF16_(")
                    && text.contains("@_Z15__spirv_ocl_clzx(")
            );
        }
    }
}

#[test]
#[ignore = "needs an NVIDIA GPU and its driver"]
fn histogram_kernel_is_correct_on_a_gpu() {
    let project = build_vendor("devrt-on-gpu --set gpu-archs=sm_60,sm_70,sm_80");
    let mut program = project.create_command(project.root.join("b/bin/devrt-on-gpu"));
    program.envs(std::env::var_os("LD_LIBRARY_PATH").map(|path| ("LD_LIBRARY_PATH", path)));
    CommandOutput::capture(&mut program).assert_success().assert_output_contains("sm_60: correct");
}
