//! Compiling, linking, optimizing and remangling each source language.

use super::*;

#[test]
fn all_source_languages_link_and_lower_for_both_vendors() {
    let project = Project::new_in_directory(
        "a b$c#é",
        &format_bitcode_target(
            r#"
sources = ["src/*", "${device.vendor}.bc"]
specialize = "per-arch"
lower = true
"#,
        ),
    );
    let device = "extern \"C\" __attribute__((device))";
    project
        .write_file("src/a.c", "#include <stdint.h>\nint32_t from_c(void) { return 1; }")
        .write_file("src/a.cpp", "extern \"C\" int from_cxx() { return 2; }")
        .write_file("src/a.cl", "kernel void from_cl(global int *out) { *out = sizeof(uchar4); }")
        .write_file("src/a.cu", format!("{device} int from_cu() {{ return 4; }}"))
        .write_file("src/a.hip", format!("{device} int from_hip() {{ return 5; }}"))
        .write_file("src/a.ll", "define i32 @from_ll() { ret i32 6 }")
        .write_file("src/a.h", "#error headers are not compiled")
        .write_file("prebuilt.c", "int from_bc(void) { return 7; }");
    for version in LLVM_VERSIONS {
        for (vendor, triple) in [("nvidia", NVIDIA_TRIPLE), ("amd", AMD_TRIPLE)] {
            let flags = format!("--target={triple} -nogpulib -O1 -emit-llvm -c");
            project
                .run_command(&format!("clang-{version} {flags} prebuilt.c -o {vendor}.bc"))
                .assert_success();
        }
        let settings = format!("--set llvm={version} --set device-debug-info=2");
        run_build(&project, &settings).assert_success().assert_output_excludes("warning");
        let ptx = format!("b/device/lib-{NVIDIA_TRIPLE}-sm_75.ptx");
        assemble_ptx(&project, "sm_75", &ptx);
        let code_object = format!("b/device/lib-{AMD_TRIPLE}-gfx90a.hsaco");
        let elf = project
            .run_command(&format!("llvm-readelf-22 -hs {code_object}"))
            .assert_output_contains("gfx90a")
            .assert_output_contains("DYN");
        for kind in ["c", "cxx", "cl", "cu", "hip", "ll", "bc"] {
            assert!(
                project.read_file(&ptx).contains(&format!(" from_{kind}(")),
                "{kind} {version}"
            );
            assert!(elf.stdout.contains(&format!(" from_{kind}\n")), "{kind} {version}");
        }
    }
}

#[test]
fn last_override_with_same_stem_takes_precedence() {
    let project = create_bitcode_project(
        r#"
sources = ["generic/*.c"]
overrides = [
    { when = "device.vendor == 'nvidia'", value = "nvidia/*" },
    { when = "device.sm >= 80", value = "ampere/*" },
]
specialize = "per-arch"
archs = ["sm_70", "sm_80", "gfx90a"]
"#,
    );
    project
        .write_file("generic/which.c", "int which(void) { return 101; }")
        .write_file("generic/kept.c", "int kept(void) { return 104; }")
        .write_file("nvidia/which.ll", "define i32 @which() { ret i32 102 }")
        .write_file("ampere/which.cl", "int which(void) { return 103; }");
    run_build(&project, "").assert_success();
    for (triple, arch, value) in
        [(AMD_TRIPLE, "gfx90a", 101), (NVIDIA_TRIPLE, "sm_70", 102), (NVIDIA_TRIPLE, "sm_80", 103)]
    {
        let text = verify_and_disassemble(&project, 22, &format!("lib-{triple}-{arch}"));
        assert!(
            text.contains(&format!("ret i32 {value}")) && text.contains("ret i32 104"),
            "{text}"
        );
    }
}

#[test]
fn only_needed_library_symbols_are_linked_and_internalized() {
    let project = create_bitcode_project(
        r#"
sources = ["a.c"]
deps = ["low", "high"]
[targets.low]
kind = "bitcode"
sources = ["low.c"]
[targets.high]
kind = "bitcode"
sources = ["high.c"]
include-dirs = ["include"]
public-defines = ["HIGH_API"]
"#,
    );
    project
        .write_file("include/high.h", "#ifdef HIGH_API\nint high(void);\n#endif")
        .write_file("low.c", "int low(void) { return 1; }\nint unused(void) { return 2; }")
        .write_file("high.c", "int low(void);\nint high(void) { return low(); }")
        .write_file("a.c", "#include <high.h>\nint top(void) { return high(); }");
    run_build(&project, "--set device-opt-level=0").assert_success();
    let symbols = project
        .run_command(&format!("llvm-nm-22 b/device/lib-{NVIDIA_TRIPLE}.bc"))
        .assert_success()
        .stdout;
    let symbols: Vec<_> = symbols.lines().map(|line| line.trim_start_matches(['-', ' '])).collect();
    assert_eq!(symbols, ["t high", "t low", "T top"]);
}

#[test]
fn code_object_with_undefined_function_fails() {
    let project = create_bitcode_project(&format!(
        "sources = [\"a.c\"]\nlower = true\ntriples = [\"{AMD_TRIPLE}\"]"
    ));
    project.write_file("a.c", "int missing(void);\nint f(void) { return missing() + 1; }");
    run_build(&project, "")
        .assert_exit_code(1)
        .assert_output_contains("undefined")
        .assert_output_contains("missing");
}

#[test]
fn generated_source_and_header_are_built_first() {
    let project = create_bitcode_project(
        r#"
sources = ["${target.make}"]
[targets.make]
kind = "command"
command = ["sh", "-c", "echo '#include \"n.h\"\nint f(void) { return N; }' >$0; echo '#define N 77' >$1", "${outputs}"]
outputs = ["generated.c", "n.h"]
"#,
    );
    run_build(&project, "").assert_success();
    assert!(
        verify_and_disassemble(&project, 22, &format!("lib-{AMD_TRIPLE}")).contains("ret i32 77")
    );
}

#[test]
fn remangled_variants_have_prefixed_and_suffixed_names() {
    let project = create_bitcode_project(
        "sources = [\"a.cl\"]\nremangle = true\nremangled-names = [\"prefixed\", \"suffixed\"]",
    );
    project
        .write_file("a.cl", "__attribute__((overloadable)) long twice(long x) { return 2 * x; }");
    run_build(&project, "").assert_success();
    for triple in [NVIDIA_TRIPLE, AMD_TRIPLE] {
        for (long_width, signedness) in
            [("l64", "signed"), ("l64", "unsigned"), ("l32", "signed"), ("l32", "unsigned")]
        {
            let prefixed_name = format!("remangled-{long_width}-{signedness}_char.lib-{triple}");
            let suffixed_name = format!("{triple}/lib.{long_width}.{signedness}_char");
            let text = verify_and_disassemble(&project, 22, &prefixed_name);
            assert!(text.contains("@_Z5twicex("));
            assert_eq!(text.contains("@_Z5twicel("), long_width == "l64");
            project
                .run_command(&format!(
                    "cmp b/device/{prefixed_name}.bc b/device/{suffixed_name}.bc"
                ))
                .assert_success();
        }
    }
}

#[test]
fn failed_loop_unroll_is_reported_once_with_function_and_line() {
    let project = create_bitcode_project(
        "sources = [\"*.c\"]\nlower = true\narchs = [\"sm_70\", \"sm_80\", \"gfx90a\"]",
    );
    let format_function = |name: &str, condition: &str| {
        format!(
            "void {name}(volatile int *p, int n) {{\n\
             #pragma clang loop unroll(full)\nfor (int i = 0; {condition}; i++) p[i] = i;\n}}\n"
        )
    };
    project
        .write_file("a.c", format_function("direct", "p[i] < n"))
        .write_file("hidden.h", format_function("in_a_header", "p[i] > n"))
        .write_file("b.c", "#include \"hidden.h\"")
        .write_file(
            "c.c",
            format!(
                "static {}void fine(int *p) {{ inner(p, 4); }}",
                format_function("inner", "i < n")
            ),
        );
    for version in LLVM_VERSIONS {
        let output = run_build(&project, &format!("--set llvm={version}"))
            .assert_success()
            .assert_output_excludes("<unknown>");
        let warnings: Vec<_> =
            output.stderr.lines().filter(|line| line.contains("unrolled")).collect();
        assert_eq!(
            warnings,
            [
                "a.c:3:1: warning: loop not unrolled as its pragma requests, in `direct`",
                "warning: loop not unrolled as its pragma requests, in `in_a_header`",
            ]
        );
        project.remove_path("b");
    }
    run_build(&project, "--set device-debug-info=1")
        .assert_success()
        .assert_output_contains("hidden.h:3:1: warning: loop not");
}
