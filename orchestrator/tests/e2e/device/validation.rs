//! Errors that are reported before any source is compiled.

use super::*;

#[track_caller]
fn assert_build_rejected(project: &Project, arguments: &str) -> CommandOutput {
    let output = run_build(project, arguments).assert_rejected();
    assert!(!project.root.join("b/obj").exists());
    output
}

#[test]
fn unknown_arch_is_rejected_with_suggestion_unless_optional() {
    let project = create_bitcode_project("sources = [\"a.c\"]\nspecialize = \"per-arch\"");
    assert_build_rejected(&project, "--set llvm=14 --set gpu-archs=sm_120").assert_transcript(
        "\
error: LLVM 14.[..] does not support the arch `sm_120`
  argument --set gpu-archs=sm_120
hint: the nearest is `sm_86`; write `sm_120?` to build it only where it is supported
",
    );
    assert_build_rejected(&project, "--set gpu-archs=sm80")
        .assert_output_contains("did you mean `sm_80`?");
    assert_build_rejected(&project, "--set gpu-archs=sm_100f")
        .assert_output_contains("does not support the arch `sm_100f`");
    let amd_project =
        create_bitcode_project(&format!("sources = 'a.c'\nlower = true\ntriples = '{AMD_TRIPLE}'"));
    assert_build_rejected(&amd_project, "lib --set gpu-archs=sm_80")
        .assert_output_contains("no arch of the list is compatible with");
    let output =
        run_build(&project, "--set llvm=14 --set gpu-archs=sm_120?,sm_86?").assert_success();
    assert_eq!(
        list_step_subjects(&output, "Optimising"),
        [format!("b/device/lib-{NVIDIA_TRIPLE}-sm_86.bc")]
    );
}

#[test]
fn host_flags_are_rejected_by_rule_or_try_compile_in_one_report() {
    let project = create_bitcode_project(
        "sources = [\"a.c\"]\nflags = [\"-DA\", \"-fno-lifetime-dse\", \"-Wall\"]",
    );
    assert_build_rejected(&project, "--set device-flags=-fno-tree-pre").assert_transcript(
        "\
error: `-fno-tree-pre` is not supported by the device compiler
...
error: `-fno-lifetime-dse` is not supported by the device compiler
  Gantry.toml:7  is given to clang 22.[..], compiling c for nvptx64-nvidia-cuda
    | flags = [..]
  clang[..]: error: unknown argument: '-fno-lifetime-dse'
hint: remove it, or move it to the flags of a host target, or limit it with `when`
",
    );
    // For CUDA, clang would silently treat these flags as host flags.
    project.write_file("a.cu", "").write_manifest(&format_bitcode_target(
        "sources = [\"a.cu\"]\nspecialize = \"per-arch\"\ncuda-flags = [\"-mavx2\", \"-march=native\"]",
    ));
    assert_build_rejected(&project, "")
        .assert_output_contains("`-mavx2` cannot be passed")
        .assert_output_contains("`-march=native` cannot be passed");
    project.write_file("more", "-Xlinker x -mllvm -lfoo");
    project.write_manifest(&format_bitcode_target(
        "sources = 'a.c'\ndefines = 'A=1'\nflags = ['@more', '-DA=2']",
    ));
    let output = assert_build_rejected(&project, "")
        .assert_output_contains("`-Xlinker x` cannot be passed")
        .assert_output_excludes("-lfoo`");
    output.assert_output_contains("macro `A` is defined with two values");
}

#[test]
fn host_flags_are_not_passed_to_device_compiler() {
    let project = create_bitcode_project("sources = [\"a.c\"]");
    project.write_file("a.c", "#if defined LEAK || !defined __OPTIMIZE__\n#error\n#endif\nint a;");
    run_build(&project, "'CFLAGS=-O0 -fno-lifetime-dse -DLEAK' CPPFLAGS=-DLEAK").assert_success();
}

#[test]
fn prebuilt_bitcode_must_be_readable_and_match_triple() {
    let project =
        create_bitcode_project(&format!("sources = [\"new.bc\"]\ntriples = [\"{AMD_TRIPLE}\"]"));
    project
        .run_command(&format!(
            "clang-22 --target={AMD_TRIPLE} -nogpulib -emit-llvm -c a.c -o new.bc"
        ))
        .assert_success();
    assert_build_rejected(&project, "--set llvm=19")
        .assert_output_contains("`new.bc` is newer than")
        .assert_output_contains("--set llvm=22");
    project.write_manifest(&format_bitcode_target("sources = [\"a.c\"]\nlibraries = [\"new.bc\"]"));
    assert_build_rejected(&project, "").assert_output_contains(&format!(
        "is for {AMD_TRIPLE}, and cannot be linked for {NVIDIA_TRIPLE}"
    ));
    project.write_file("new.bc", "not bitcode");
    assert_build_rejected(&project, "")
        .assert_output_contains("new.bc")
        .assert_output_contains("Gantry.toml:7");
    project.write_file("x.ll", "target triple = \"x86_64-linux-gnu\"\n");
    project.write_manifest(&format_bitcode_target("sources = [\"x.ll\"]"));
    assert_build_rejected(&project, "").assert_output_contains("`x.ll` is for x86_64-linux-gnu");
}

#[test]
fn data_model_violating_target_requirement_is_rejected() {
    let require = "require = { that = \"device.long-width == 64 && device.char-signed\" }";
    let project = create_bitcode_project("");
    project.write_file("a.cu", "");
    let cuda = format!("sources = [\"a.cu\"]\ntriples = [\"{NVIDIA_TRIPLE}\"]\nhost-triple = ");
    for (keys, expected) in [
        (format!("{cuda}\"x86_64-pc-windows-msvc\""), "32 bits and `char` is signed"),
        (format!("{cuda}\"aarch64-linux-gnu\""), "64 bits and `char` is unsigned"),
        ("sources = [\"a.c\"]\ntriples = [\"nvptx-nvidia-cuda\"]".into(), "32 bits"),
        ("sources = [\"a.c\"]\nflags = [\"-funsigned-char\"]".into(), "`char` is unsigned"),
    ] {
        project.write_manifest(&format_bitcode_target(&format!("{keys}\n{require}")));
        assert_build_rejected(&project, "")
            .assert_output_contains("`lib` requires `device.long-width")
            .assert_output_contains(expected);
    }
    project.write_manifest(&format_bitcode_target(&format!("sources = [\"a.c\"]\n{require}")));
    run_build(&project, "").assert_success();
}

#[test]
fn invalid_bitcode_target_is_rejected() {
    let project = create_bitcode_project("");
    project.write_file("a.hip", "").write_file("a.f90", "");
    let per_arch =
        "[targets.inner]\nkind = \"bitcode\"\nsources = [\"a.c\"]\nspecialize = \"per-arch\"";
    for (keys, expected) in [
        ("sources = [\"a.hip\"]", "HIP needs an arch"),
        ("sources = [\"a.f90\"]", "`a.f90` has an unsupported source file extension"),
        ("sources = [\"a.c\"]\ntriples = [\"nvptx46-nvidia-cuda\"]", "mean `nvptx64-nvidia-cuda`"),
        ("sources = [{ when = \"device.vendor == 'nvdia'\", value = \"a.c\" }]", "mean `nvidia`"),
        ("sources = [{ when = \"false\", value = \"${device.ach}\" }]", "mean `device.arch`"),
        (
            "sources = [{ when = \"device.vendor == 'amd'\", value = \"a.c\" }]",
            "has no sources for",
        ),
        (&format!("sources = [\"a.c\"]\ndeps = [\"inner\"]\n{per_arch}"), "cannot link a per-arch"),
    ] {
        project.write_manifest(&format_bitcode_target(keys));
        assert_build_rejected(&project, "").assert_output_contains(expected);
    }
}
