//! Device build outputs are independent of precompiled headers, edit history and directory paths.

use super::*;

const TARGET_KEYS: &str = r#"
sources = ["src/*.cl", "src/*.c", "src/*.cpp"]
include-dirs = ["include"]
triples = ["nvptx64-nvidia-cuda"]
"#;

/// Writes enough sources per language to trigger precompilation. Each group starts with the same
/// header, which has no include guard.
fn write_sources_with_common_headers(project: &Project) {
    let format_header = |name: &str| {
        format!(
            "enum {{ {name} = 3 }};\nstatic inline int {name}_size(void) {{ return sizeof __FILE__; }}\n"
        )
    };
    project
        .write_file("include/common.h", format_header("common"))
        .write_file("src/sibling.h", format_header("sibling"));
    for index in 0..6 {
        for (suffix, include, name) in [
            ("cl", "<common.h>", "common"),
            ("c", "\"sibling.h\"", "sibling"),
            ("cpp", "\"common.h\"", "common"),
        ] {
            let function =
                format!("int {suffix}{index}(void) {{ return {name} * 1000 + {name}_size(); }}");
            project.write_file(
                &format!("src/{index}.{suffix}"),
                format!("// {index}\n#include {include}\n{function}\n"),
            );
        }
    }
}

fn read_bytes(project: &Project, path: &str) -> Vec<u8> {
    std::fs::read(project.root.join(path)).unwrap()
}

#[test]
fn precompiled_headers_do_not_change_output() {
    let project = create_bitcode_project(&format!(
        "{TARGET_KEYS}\n[targets.plain]\nkind = \"bitcode\"\nprecompile = false\n{TARGET_KEYS}"
    ));
    write_sources_with_common_headers(&project);
    project.write_file(
        "src/first.cl",
        "#define common other\n#include <common.h>\nint f(void) { return other; }",
    );
    for version in LLVM_VERSIONS {
        let output = run_build(&project, &format!("--set llvm={version}")).assert_success();
        assert_eq!(list_step_subjects(&output, "Precompiling").len(), 3);
        let disassemble_target = |name| {
            verify_and_disassemble(&project, version, &format!("{name}-{NVIDIA_TRIPLE}"))
                .replace(name, "")
        };
        let [precompiled_bitcode, plain_bitcode] = ["lib", "plain"]
            .map(|name| read_bytes(&project, &format!("b/device/{name}-{NVIDIA_TRIPLE}.bc")));
        assert!(
            precompiled_bitcode == plain_bitcode,
            "LLVM {version}:\n{}\n{}",
            disassemble_target("lib"),
            disassemble_target("plain")
        );
    }
}

#[test]
fn edit_recompiles_only_affected_sources() {
    let project = create_bitcode_project(TARGET_KEYS);
    write_sources_with_common_headers(&project);
    let count_ir_matches = |value: &str| {
        verify_and_disassemble(&project, 22, &format!("lib-{NVIDIA_TRIPLE}")).matches(value).count()
    };
    run_build(&project, "").assert_success();
    run_build(&project, "")
        .assert_success()
        .assert_output_excludes("ompiling")
        .assert_output_excludes("Optimising");

    project
        .write_file("src/0.cl", "#include <common.h>\nint edited(void) { return common + 500; }");
    let output = run_build(&project, "").assert_success().assert_output_excludes("Precompiling");
    assert_eq!(list_step_subjects(&output, "Compiling"), ["src/0.cl"]);
    assert_eq!(count_ir_matches("ret i32 503"), 1);

    // The edit preserves the file size, which is the only property that clang validates.
    project.write_file("src/sibling.h", project.read_file("src/sibling.h").replace('3', "4"));
    assert_eq!(list_step_subjects(&run_build(&project, "").assert_success(), "Compiling").len(), 6);
    assert_eq!(count_ir_matches("ret i32 40"), 6);

    // A new header in the source directory shadows `"common.h"`, but not `<common.h>`.
    project.write_file("src/common.h", project.read_file("include/common.h").replace('3', "5"));
    run_build(&project, "").assert_success();
    assert_eq!((count_ir_matches("ret i32 50"), count_ir_matches("ret i32 30")), (6 + 1, 5));

    project.write_file("src/0.c", "#include \"sibling.h\"\nint sibling;");
    run_build(&project, "")
        .assert_exit_code(1)
        .assert_output_contains("src/sibling.h:1:8")
        .assert_output_excludes("cwd/src/sibling.h:");
}

#[test]
fn cuda_and_hip_headers_are_inputs() {
    let project = create_bitcode_project("sources = [\"a.cu\"]\nspecialize = \"per-arch\"");
    project
        .write_file("a.cu", "#include \"a.h\"\n__attribute__((device)) int f() { return VALUE; }");
    for value in [11, 22] {
        project.write_file("a.h", format!("#define VALUE {value}"));
        run_build(&project, "").assert_success();
        for name in [format!("lib-{NVIDIA_TRIPLE}-sm_75"), format!("lib-{AMD_TRIPLE}-gfx90a")] {
            assert!(
                verify_and_disassemble(&project, 22, &name).contains(&format!("ret i32 {value}"))
            );
        }
    }
}

#[test]
fn builtin_bitcode_file_is_an_input() {
    let project = create_bitcode_project(&format!(
        "sources = [\"a.c\"]\ntriples = [\"{AMD_TRIPLE}\"]\n\
         flags = [\"-Xclang\", \"-mlink-builtin-bitcode\", \"-Xclang\", \"k.bc\"]"
    ));
    project.write_file("a.c", "int k(void);\nint f(void) { return k(); }");
    for value in [11, 22] {
        project.write_file("k.c", format!("int k(void) {{ return {value}; }}"));
        project
            .run_command(&format!("clang-22 --target={AMD_TRIPLE} -nogpulib -O2 -emit-llvm -c k.c"))
            .assert_success();
        run_build(&project, "").assert_success();
        assert!(
            verify_and_disassemble(&project, 22, &format!("lib-{AMD_TRIPLE}"))
                .contains(&format!("ret i32 {value}"))
        );
    }
}

#[test]
fn outputs_are_independent_of_checkout_and_build_paths() {
    let manifest = format_bitcode_target(
        "sources = [\"src/*.c\", \"k.cu\"]\nspecialize = \"per-arch\"\nlower = true\nremangle = true",
    ) + "[headers.\"config.h\"]\ntemplate = \"config.in\"";
    let results = [("one", "b"), ("an other", "../other build")].map(|(directory, build_dir)| {
        let project = Project::new_in_directory(directory, &manifest);
        write_sources_with_common_headers(&project);
        let config = "static inline const char *get_file(void) { return __FILE__; }\n";
        project
            .write_file("config.in", config)
            .write_file(
                "src/sibling.h",
                project.read_file("src/sibling.h") + "#include <config.h>\n",
            )
            .write_file(
                "src/uses.c",
                "#include \"sibling.h\"\nconst char *get_path(void) { return get_file(); }",
            )
            .write_file(
                "k.cu",
                "static __attribute__((device)) int n;\n__attribute__((global)) void k() { n++; }",
            );
        project
            .run_gantry(&format!("build -B '{build_dir}' --set device-debug-info=2"))
            .assert_success();
        let names = [
            format!("lib-{NVIDIA_TRIPLE}-sm_75.ptx"),
            format!("lib-{AMD_TRIPLE}-gfx90a.hsaco"),
            format!("remangled-l64-signed_char.lib-{NVIDIA_TRIPLE}-sm_75.bc"),
            format!("lib-{AMD_TRIPLE}-gfx90a.bc"),
        ];
        names.map(|name| (read_bytes(&project, &format!("{build_dir}/device/{name}")), name))
    });
    for (first, second) in results[0].iter().zip(&results[1]) {
        assert!(first == second, "{} differs", first.1);
    }
}

#[test]
fn precompiled_header_keeps_context_dependent_macros() {
    let keys = format!("sources = [\"s*.c\"]\ntriples = [\"{NVIDIA_TRIPLE}\"]");
    let project = create_bitcode_project(&format!(
        "{keys}\n[targets.plain]\nkind = \"bitcode\"\nprecompile = false\n{keys}"
    ));
    for index in 0..6 {
        let function = format!("const char *f{index}(void) {{ return get_text() + __COUNTER__; }}");
        project.write_file(&format!("s{index}.c"), format!("#include \"common.h\"\n{function}\n"));
    }
    for (expression, is_precompiled) in [
        ("TEXT(__INCLUDE_LEVEL__) TEXT(__COUNTER__) __FILE__ __FILE_NAME__", true),
        ("__BASE_FILE__", false),
        ("PASTE(__BASE, _FILE__)", false),
    ] {
        let header = format!(
            "#define PASTE(a, b) a##b\n#define QUOTE(x) #x\n#define TEXT(x) QUOTE(x)\n\
            static inline const char *get_text(void) {{ return {expression}; }}\n"
        );
        project.write_file("common.h", header);
        run_build(&project, "").assert_success();
        let [precompiled_bitcode, plain_bitcode] = ["lib", "plain"]
            .map(|name| read_bytes(&project, &format!("b/device/{name}-{NVIDIA_TRIPLE}.bc")));
        assert!(precompiled_bitcode == plain_bitcode, "{expression}");
        let grep_output = project.run_command("grep -r --include=*.rsp include-pch b/obj/lib");
        assert_eq!(grep_output.exit_code == Some(0), is_precompiled, "{expression}");
    }
}
