//! Flags and attributes for which a naive probe or batch returns a wrong result.

use gantry_probes::{Check, Value};

use crate::fixture::*;

#[test]
fn unknown_flags_that_only_warn_or_are_silent_are_false() {
    for_each_compiler(|fixture| {
        fixture.assert_results(&[
            ("", flag("-Wno-bogus"), NO),
            ("", flag("-Wno-shadow"), YES),
            ("", flag("-Wno-error=bogus"), NO),
            ("", flag("-Wbogus"), NO),
            ("", flag("-Wshadow"), YES),
            ("", flag("-Werror"), YES),
            ("", flag("-finline-limit=9"), Value::Bool(fixture.is_gcc())),
            ("-Werror -w", flag("-Wno-bogus"), NO),
            ("-Wno-other-bogus", flag("-Wno-shadow"), YES),
        ]);
    });
    Fixture::new(GCC).assert_results(&[
        ("", flag("-fno-rtti"), NO),
        ("", flag("-Wnon-virtual-dtor"), NO),
        ("", flag("-Wall"), YES),
    ]);
}

#[test]
fn batched_flags_do_not_affect_each_other() {
    for_each_compiler(|fixture| {
        let create_security_case =
            |arguments, expected| (arguments, flag("-Wformat-security"), expected);
        fixture.assert_results(&[
            ("", flag("-march=bogus"), NO),
            ("", flag("-march=x86-64"), YES),
            ("", flag("-fbogus"), NO),
            ("", flag("-Wbogus"), NO),
            ("", flag("-w"), YES),
            ("", flag("-Wno-unknown-warning-option"), Value::Bool(!fixture.is_gcc())),
            ("-Wno-unknown-warning-option", flag("-Wbogus"), NO),
            ("", flag("-Wformat"), YES),
            ("", flag("-Wall"), YES),
            create_security_case("", Value::Bool(!fixture.is_gcc())),
            create_security_case("-Wformat", YES),
            ("", flag("-fsanitize=address"), YES),
            ("", flag("-fsanitize=thread"), YES),
        ]);
    });
}

#[test]
fn supported_flags_depend_on_earlier_accepted_flags() {
    for_each_compiler(|fixture| {
        let candidates = split_arguments(
            "-Wformat -Wbogus -Wformat-security -fsanitize=address -fsanitize=thread '-D X'",
        );
        let expected = split_arguments("-Wformat -Wformat-security -fsanitize=address '-D X'");
        fixture.assert_results(&[("", Check::SupportedFlags(candidates), Value::Words(expected))]);
        // After consecutive rejections several flags are probed at once, and an accepted one
        // invalidates the later results.
        let candidates =
            split_arguments("-fx1 -fx2 -fx3 -fx4 -fsanitize=address -fsanitize=thread -fno-plt");
        let expected = split_arguments("-fsanitize=address -fno-plt");
        fixture.assert_results(&[("", Check::SupportedFlags(candidates), Value::Words(expected))]);
    });
}

#[test]
fn unused_linker_flag_fails_no_probe() {
    let arguments = "-Werror -L.";
    Fixture::new(CLANG).assert_results(&[
        (arguments, flag("-Wshadow"), YES),
        (arguments, flag("-fno-plt"), YES),
        (arguments, flag("-Wl,--as-needed"), NO),
        (arguments, header("stdio.h"), YES),
    ]);
}

#[test]
fn link_flags_are_linked() {
    for_each_compiler(|fixture| {
        fixture.assert_results(&[
            ("", link_flag("-Wl,--bogus"), NO),
            ("", link_flag("-Wl,-z,bogus"), NO),
            ("", link_flag("-Wl,-z,relro"), YES),
            ("", link_flag("-fuse-ld=lld"), YES),
        ]);
    });
    // With another resource directory, clang has no runtime to link.
    let arguments = "-resource-dir=empty";
    Fixture::new(CLANG).assert_results(&[
        (arguments, flag("-fsanitize=address"), YES),
        (arguments, link_flag("-fsanitize=address"), NO),
    ]);
}

#[test]
fn attribute_that_is_ignored_is_false() {
    for_each_compiler(|fixture| {
        fixture.assert_results(&[
            ("", attribute("stdcall"), NO),
            ("", attribute("packed"), NO),
            ("", attribute("bogus"), NO),
            ("-Werror -w", attribute("bogus"), NO),
            ("-Wno-attributes -isystem.", attribute("bogus"), NO),
        ]);
    });
}

#[test]
fn compile_flag_needs_no_linker() {
    let mut fixture = Fixture::new(CLANG);
    fixture.target = Some("wasm32".into());
    fixture.assert_results(&[
        ("", flag("-Wno-unused-function"), YES),
        ("", sizeof("long"), Value::Integer(4)),
    ]);
}

#[test]
fn cache_separates_compilers_and_languages() {
    let mut fixture = Fixture::new(GCC);
    fixture
        .assert_cached_results(&[("", flag("-finline-limit=9"), YES), ("", flag("-fno-rtti"), NO)]);
    fixture.use_cxx();
    fixture.assert_cached_results(&[("", flag("-fno-rtti"), YES)]);
    fixture.compiler = "clang++-22".into();
    fixture.assert_cached_results(&[("", flag("-finline-limit=9"), NO)]);
}
