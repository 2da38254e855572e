//! The bitstream backend must produce a valid module, equal to that of the text backend.

use std::fs;

use gantry_remangle::{TextTools, Variant, read_identity, remangle_as_text};

use super::{
    FEATURES_SOURCE, LLVM_VERSIONS, get_requested_case_count, read_bytes, run_bitstream_backend,
};
use crate::support::Project;

/// Asserts that the verifier accepts `bitcode` with no diagnostic, and returns its textual IR.
fn verify_and_disassemble(project: &Project, version: u32, bitcode: &[u8]) -> String {
    project.write_file("out.bc", bitcode);
    let output =
        project.run_command(&format!("opt-{version} -passes=verify -S out.bc")).assert_success();
    assert_eq!(output.stderr, "");
    // The `preds` comments depend on use-list order, so they are stripped.
    let lines = output.stdout.lines().map(|line| line.split("; preds = ").next().unwrap());
    lines.collect::<Vec<_>>().join("\n")
}

/// Returns the text of the first variant.
#[track_caller]
fn compare_backends(
    project: &Project,
    version: u32,
    bitcode: &[u8],
    variants: &[Variant],
) -> String {
    let tools = TextTools {
        disassembler: format!("llvm-dis-{version}").into(),
        assembler: format!("llvm-as-{version}").into(),
        removed_env_vars: &[],
    };
    let bitstream_output = run_bitstream_backend(bitcode, variants).unwrap();
    let text_output = remangle_as_text("in.bc", bitcode, variants, &tools).unwrap();
    assert_eq!((&bitstream_output.warnings, &text_output.warnings), (&vec![], &vec![]));
    let mut texts = Vec::new();
    for ((bitstream_output, text_output), variant) in
        bitstream_output.modules.iter().zip(&text_output.modules).zip(variants)
    {
        let [bitstream_output, text_output] = [bitstream_output, text_output]
            .map(|module| verify_and_disassemble(project, version, module));
        let difference = bitstream_output
            .lines()
            .zip(text_output.lines())
            .find(|(bitstream_output, text_output)| bitstream_output != text_output);
        assert!(bitstream_output == text_output, "LLVM {version}, {variant}: {difference:#?}");
        texts.push(bitstream_output);
    }
    texts.swap_remove(0)
}

/// Two variants that differ in both `long` width and `char` signedness.
const OPPOSITE_VARIANTS: [Variant; 2] = [Variant::ALL[0], Variant::ALL[3]];

fn compile_and_compare(version: u32, flags: &str) -> String {
    let project = Project::new("");
    project.write_file("a.cpp", FEATURES_SOURCE);
    project
        .run_command(&format!("clang-{version} -w -emit-llvm -c a.cpp -o a.bc {flags}"))
        .assert_success();
    let bitcode = read_bytes(&project, "a.bc");
    assert_eq!(read_identity("a.bc", &bitcode).unwrap().major, Some(version));
    compare_backends(&project, version, &bitcode, &OPPOSITE_VARIANTS)
}

#[test]
fn debug_info_comdats_and_metadata_arguments_are_preserved_on_every_version() {
    for version in LLVM_VERSIONS {
        for flags in ["-O0 -g", "-O2 -g -fno-discard-value-names", "-O1"] {
            let text = compile_and_compare(version, flags);
            assert!(text.contains("$_Z7largestIlET_S0_S0_ = comdat any"));
            assert!(text.contains("$_Z7largestIxET_S0_S0_ = comdat any"));
            assert!(flags.contains("-O0") || text.contains("noalias.scope.decl(metadata !"));
            let clone_definition = text
                .lines()
                .find(|line| line.starts_with("define") && line.contains("@_Z5twicel("));
            assert_eq!(clone_definition.unwrap().contains("!dbg"), flags.contains("-g"));
        }
    }
}

#[test]
fn debug_intrinsics_are_preserved_where_debug_records_are_the_default() {
    compile_and_compare(
        19,
        "-O2 -g -mllvm -write-experimental-debuginfo-iterators-to-bitcode=false",
    );
}

#[test]
fn stale_summaries_and_wrapper_headers_are_dropped() {
    for flags in ["-O1 -flto=thin", "-O1 -flto", "-O1 -g --target=arm64-apple-macos"] {
        compile_and_compare(22, flags);
    }
}

#[test]
fn value_ids_outside_instructions_are_shifted() {
    let project = Project::new("");
    let assemble_and_compare = |version: u32, source: &str| {
        project
            .write_file("a.ll", source)
            .run_command(&format!("llvm-as-{version} a.ll"))
            .assert_success();
        compare_backends(&project, version, &read_bytes(&project, "a.bc"), &OPPOSITE_VARIANTS[..1])
    };
    for version in LLVM_VERSIONS {
        let mut source = include_str!("inputs/constants.ll").to_owned();
        for (placeholder, typed_pointer) in
            [("PTR", "i8*"), ("FUNCTION", "i64 (i64)*"), ("PERSONALITY", "i32 (...)*")]
        {
            source = source.replace(placeholder, if version == 14 { typed_pointer } else { "ptr" });
        }
        let text = assemble_and_compare(version, &source);
        for expected in
            ["section \"; @_Z6markedl\"", "!\"@_Z6markedl\"", "$_Z6markedl = comdat largest"]
        {
            assert!(text.contains(expected), "no {expected} in {text}");
        }
        assert!(text.contains("@_Z5aliasl = alias") && text.contains("@_Z5aliasx = alias"));
    }
    assemble_and_compare(14, include_str!("inputs/expressions.ll"));
}

/// Compares one variant to keep the test fast, or all four if `GANTRY_TEST_CASES` is set.
fn compare_libclc(file: &str, variant_index: usize) -> String {
    let bitcode = fs::read(format!("/usr/lib/clc/{file}")).expect("libclc-22 is installed");
    let mut variants = Variant::ALL;
    variants.swap(0, variant_index);
    compare_backends(
        &Project::new(""),
        22,
        &bitcode,
        &variants[..if get_requested_case_count().is_some() { 4 } else { 1 }],
    )
}

#[test]
fn debian_nvptx_library_verifies_and_matches_the_text_backend() {
    let text = compare_libclc("nvptx64--nvidiacl.bc", 0);
    assert!(text.contains("@_Z3clzl(") && text.contains("@_Z3clzx("));
    assert!(text.contains("@_Z10vload_halfmPKDF16_(") && !text.contains("@_Z10vload_halfmPKDh("));
}

#[test]
fn debian_amdgcn_library_verifies_and_matches_the_text_backend() {
    let text = compare_libclc("amdgcn-amd-amdhsa.bc", 3);
    let has_return_type = |return_type: &str, name: &str| {
        let is_definition = |line: &&str| line.starts_with("define") && line.contains(name);
        text.lines().find(is_definition).unwrap().split('@').next().unwrap().contains(return_type)
    };
    assert!(has_return_type(" i32 ", "@_Z3clzl(") && has_return_type(" i64 ", "@_Z3clzx("));
}
