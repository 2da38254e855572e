//! `__nvvm_reflect` calls are preserved until the arch is known, and then dead branches are removed.

use super::*;

/// Each form of condition selects between two instructions, each valid on only one of the archs.
const REFLECT_CONDITIONS: &str = r#"
#if !__has_builtin(__nvvm_reflect)
int __nvvm_reflect(const char *);
#endif
#define ARCH __nvvm_reflect("__CUDA_ARCH")
#define NEW __asm__ volatile("{ .reg .u32 r; redux.sync.add.u32 r, 1, -1; }")
#define OLD __asm__ volatile("{ .reg .pred p; vote.all.pred p, 1; }")
static int arch(void) { return ARCH; }
static void choose(int arch) { if (arch >= 800) NEW; else OLD; }
void by_if(void) { if (ARCH >= 800) NEW; else OLD; }
void by_switch(void) { switch (ARCH) { case 800: NEW; break; default: OLD; } }
void by_arithmetic(void) { if (ARCH / 10 == 80) NEW; else OLD; }
void by_local(void) { int a = ARCH; int b = a - 800; if (b == 0) NEW; else OLD; }
void by_result(void) { if (arch() >= 800) NEW; else OLD; }
void by_argument(void) { choose(ARCH); }
void by_logic(int x) { int is_new = ARCH > 700 && ARCH < 900; if (is_new && x) NEW; if (!is_new) OLD; }
"#;

/// C++ `inline` functions are replaceable at link time, and helper arguments differ between calls.
const INLINE_HELPERS: &str = r#"
inline int sm() { return ARCH / 10; }
inline bool at_least(int minimum) { return sm() >= minimum; }
template <class T> void pick(T is_new) { if (is_new) NEW; else OLD; }
inline int unrelated(int x) { return x + 1; }
void by_inline() { if (sm() == 80) NEW; else OLD; }
void by_parameter() { if (at_least(80)) NEW; if (!at_least(70)) OLD; }
void by_template() { pick(at_least(75)); }
int other(int x) { return unrelated(x); }
"#;

#[test]
fn dead_reflect_branches_are_removed_before_code_generation() {
    for specialize in ["late", "per-arch"] {
        let project = create_bitcode_project(&format!(
            "sources = [\"a.c\", \"b.cpp\"]\nspecialize = \"{specialize}\"\nlower = true\n\
             triples = [\"{NVIDIA_TRIPLE}\"]\narchs = [\"sm_60\", \"sm_80\"]"
        ));
        let macros = REFLECT_CONDITIONS
            .split_once("static")
            .unwrap()
            .0
            .replace("int __", "extern \"C\" int __");
        project.write_file("a.c", REFLECT_CONDITIONS).write_file("b.cpp", macros + INLINE_HELPERS);
        for (version, level) in
            LLVM_VERSIONS.into_iter().flat_map(|version| [(version, 0), (version, 2)])
        {
            run_build(&project, &format!("--set llvm={version} --set device-opt-level={level}"))
                .assert_success();
            for (arch, live_instruction, dead_instruction) in
                [("sm_60", "vote.all", "redux"), ("sm_80", "redux", "vote.all")]
            {
                let path = format!("b/device/lib-{NVIDIA_TRIPLE}-{arch}.ptx");
                let ptx = project.read_file(&path);
                let counts =
                    (ptx.matches(live_instruction).count(), ptx.matches(dead_instruction).count());
                assert_eq!(counts, (10, 0), "{specialize}, LLVM {version}, -O{level}:\n{ptx}");
                assert_eq!(ptx.contains("unrelated"), level == 0, "{ptx}");
                assemble_ptx(&project, arch, &path);
            }
            if specialize == "late" {
                let generic_ir =
                    verify_and_disassemble(&project, version, &format!("lib-{NVIDIA_TRIPLE}"));
                assert!(
                    generic_ir.contains("redux") && generic_ir.contains("vote.all"),
                    "{generic_ir}"
                );
            }
        }
    }
}

#[test]
fn late_specialization_compiles_once_for_all_archs() {
    let project = create_bitcode_project(&format!(
        "sources = [\"a.c\"]\nlower = true\ntriples = [\"{NVIDIA_TRIPLE}\"]"
    ));
    let first_output = run_build(&project, "--set gpu-archs=sm_70,sm_80").assert_success();
    assert_eq!(list_step_subjects(&first_output, "Compiling"), ["a.c"]);
    let second_output = run_build(&project, "--set gpu-archs=sm_70,sm_80,sm_120")
        .assert_success()
        .assert_output_excludes("Compiling");
    assert_eq!(
        list_step_subjects(&second_output, "Lowering"),
        [format!("b/device/lib-{NVIDIA_TRIPLE}-sm_120.ptx")]
    );
}

#[test]
fn amd_code_is_specialized_late_by_isa_version() {
    let project = create_bitcode_project(&format!(
        "sources = [\"a.c\"]\nlower = true\ntriples = [\"{AMD_TRIPLE}\"]\narchs = [\"gfx906\", \"gfx1030\"]"
    ));
    // Each instruction exists in only one of the two generations.
    project.write_file(
        "a.c",
        r#"extern const __attribute__((address_space(4))) int __oclc_ISA_version;
static int is(int version) { return __oclc_ISA_version == version; }
void f(void) {
    int isa = __oclc_ISA_version;
    if (is(10300)) __asm__ volatile("s_clause 1");
    if (isa == 9006 || is(9008)) __asm__ volatile("s_set_gpr_idx_off");
}"#,
    );
    for (version, level) in [(14, 0), (14, 2), (19, 0), (22, 0), (22, 2)] {
        let settings = format!("--set llvm={version} --set device-opt-level={level}");
        run_build(&project, &settings).assert_success().assert_output_excludes("warning");
        for (arch, instruction) in [("gfx906", "s_set_gpr_idx_off"), ("gfx1030", "s_clause")] {
            project
                .run_command(&format!("llvm-objdump-22 -d b/device/lib-{AMD_TRIPLE}-{arch}.hsaco"))
                .assert_output_contains(instruction);
        }
    }
}
