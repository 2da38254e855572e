//! C++ compiled for each host ABI calls a remangled OpenCL C library, on the CPU.

use std::env::consts::ARCH;

use gantry_remangle::{CharSign, LongWidth, Variant};

use crate::support::{CLANG, CommandOutput, Project};

/// Runs a caller compiled for `host` against the library's `variant`.
fn run_caller(host: Variant, variant: Variant) -> CommandOutput {
    let project = Project::new("");
    project.write_file("library.cl", include_str!("inputs/overloads.cl"));
    project.write_file("caller.cpp", include_str!("inputs/caller.cpp"));
    let (is_long_64_bit, is_char_signed) =
        (host.long == LongWidth::L64, host.char == CharSign::Signed);
    // MinGW has a 32-bit `long`. Its bitcode still runs on Linux if it calls no system library.
    let system = if is_long_64_bit { "linux-gnu" } else { "windows-gnu" };
    let compile_command = format!("{CLANG} --target={ARCH}-{system} -O1 -g -emit-llvm -c");
    let opencl_flags = "-cl-no-stdinc -fsigned-char -Xclang -faddress-space-map-mangling=yes";
    project.run_command(&format!("{compile_command} {opencl_flags} library.cl")).assert_success();
    let char_flag = if is_char_signed { "-fsigned-char" } else { "-funsigned-char" };
    project
        .run_command(&format!("{compile_command} {char_flag} -DIS_LONG_64_BIT={is_long_64_bit} -DIS_CHAR_SIGNED={is_char_signed} caller.cpp"))
        .assert_success();
    project
        .run_gantry(&format!("remangle library.bc --variant {variant} -o out.bc"))
        .assert_success();
    project
        .run_command("llvm-link-22 caller.bc out.bc -o all.bc")
        .assert_success()
        .assert_transcript("");
    project.run_command(&format!("{CLANG} -Wno-override-module all.bc -o caller")).assert_success();
    project.run_command("./caller")
}

#[test]
fn caller_of_each_variant_calls_the_expected_overloads() {
    for variant in Variant::ALL {
        run_caller(variant, variant).assert_success();
    }
}

#[test]
fn caller_fails_with_the_variant_of_another_host() {
    assert_ne!(run_caller(Variant::ALL[0], Variant::ALL[1]).exit_code, Some(0));
    assert_ne!(run_caller(Variant::ALL[0], Variant::ALL[2]).exit_code, Some(0));
}
