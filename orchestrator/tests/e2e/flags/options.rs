//! Flag validation keeps each option with its argument, and tests each option in the same form as the build commands.

use super::create_c_project;
use crate::support::{CLANG, Project};

#[test]
fn option_is_never_separated_from_its_argument() {
    let compile_options = [
        "-Xarch_host -DA=1",
        "-Xarch_device -I/none",
        "-mllvm -inline-threshold=9",
        "-isystem =/none",
    ];
    let link_options = [
        "-Xoffload-linker -L/none",
        "-Xoffload-linker -lm",
        "-Xlinker -z -Xlinker now",
        "-Xlinker -rpath -Xlinker /none",
    ];
    let format_toml_list =
        |options: &[&str]| format!("{:?}", options.join(" ").split(' ').collect::<Vec<_>>());
    let project = create_c_project(&format!(
        "flags = {}\nlink-flags = {}",
        format_toml_list(&compile_options),
        format_toml_list(&link_options)
    ));
    project.write_script(
        "logged-cc",
        &format!("echo \" $* \" >> {}/commands\nexec {CLANG} \"$@\"", project.root),
    );
    let compiler = format!("CC={}/logged-cc", project.root);
    project.run_gantry(&format!("build {compiler}")).assert_success();
    // Minimising a failure tries subsets of the flags.
    project
        .run_gantry(&format!(
            "build {compiler} LDFLAGS='{} -Wl,--no-such-option'",
            link_options.join(" ")
        ))
        .assert_rejected();

    let mut commands = project.read_file("commands");
    for option in compile_options.iter().chain(&link_options) {
        assert!(commands.contains(option), "no command has `{option}`");
        commands = commands.replace(&format!(" {option} "), " ");
    }
    for name in [
        "-Xarch_",
        "-Xoffload-linker",
        "-mllvm",
        "-isystem ",
        "-Xlinker -z",
        "-Xlinker now",
        "-Xlinker /none",
    ] {
        assert!(!commands.contains(name), "`{name}` is separated in:\n{commands}");
    }
}

#[test]
fn compile_only_flags_are_excluded_from_try_link() {
    let project = create_c_project(
        "flags = ['-Werror', '-mllvm', '-inline-threshold=9']\nlink-flags = ['-Wl,-z,now']",
    );
    project.run_gantry(&format!("build CC={CLANG}")).assert_success();
}

#[test]
fn try_link_uses_every_library_directory() {
    let project = create_c_project("");
    project
        .write_file("sdk/rt.c", "int rt;\n")
        .run_command("gcc -shared -fPIC sdk/rt.c -o sdk/libdemort.so")
        .assert_success();
    let rewrite_script =
        "for a; do shift; [ \"$a\" = -fdemo ] && a=-ldemort; set -- \"$@\" \"$a\"; done";
    project.write_script("demo-cc", &format!("{rewrite_script}\nexec gcc \"$@\""));
    project.write_file(
        "pc/rt.pc",
        format!("Name: rt\nDescription: rt\nVersion: 1\nLibs: -L{}/sdk\n", project.root),
    );
    let build_with_keys = |keys: &str| {
        project.write_manifest(&format!("[packages.rt]\npkg-config = 'rt'\n[targets.demo]\nkind = 'executable'\nsources = ['own_source.c']\n{keys}"));
        project.run_gantry(&format!("build CC={0}/demo-cc PKG_CONFIG_PATH={0}/pc", project.root))
    };
    for directory in [
        "'-Lsdk'",
        "'-L', 'sdk'",
        "'-Wl,-L,sdk'",
        "'-Xlinker', '-L', '-Xlinker', 'sdk'",
        "'-Bsdk/'",
    ] {
        build_with_keys(&format!("link-flags = [{directory}, '-fdemo']")).assert_success();
    }
    build_with_keys("link-flags = ['-fdemo']\ndeps = ['rt']").assert_success();
    build_with_keys("link-flags = ['-Lpc', '-fdemo']")
        .assert_rejected()
        .assert_output_contains("`-fdemo` does not work");
}

#[test]
fn macros_that_the_c_library_rejects_fail_before_any_compile() {
    let expected_message = "`-D_TIME_BITS=64` does not work";
    create_c_project("")
        .run_gantry("build CPPFLAGS=-D_TIME_BITS=64")
        .assert_rejected()
        .assert_output_contains(expected_message)
        .assert_output_excludes("Compiling");
    let project = create_c_project("defines = ['_TIME_BITS=64']");
    project
        .run_gantry("build")
        .assert_rejected()
        .assert_output_contains(expected_message)
        .assert_output_excludes("Compiling");
    project.run_gantry("build CPPFLAGS=-D_FILE_OFFSET_BITS=64").assert_success();

    let project = create_c_project("flags = ['-D_TIME_BITS=64', '-include', 'offsets.h']");
    project
        .write_file("offsets.h", "#define _FILE_OFFSET_BITS 64\n")
        .run_gantry("build")
        .assert_success();
}

#[test]
fn header_warning_and_missing_libc_headers_are_not_flag_errors() {
    let project = create_c_project("flags = ['-Werror', '-D_BSD_SOURCE']");
    project.write_file("own_source.c", format!("#define _DEFAULT_SOURCE\n{}", super::MAIN_SOURCE));
    project.run_gantry("build").assert_success();
    project
        .write_file("own_source.c", "int main(void) { return 0; }\n")
        .run_gantry("build CFLAGS=-nostdinc")
        .assert_success();
}

#[test]
fn dependency_standard_is_a_minimum() {
    let project = Project::new("");
    project.write_file("l.cpp", "int l;\n").write_file("c.c", "int c;\n");
    project.write_file(
        "m.cpp",
        "#include <stdio.h>\nint main() { printf(\"<%ld>\", __cplusplus); }\n",
    );
    for (minimum_standard, target_flags, arguments, expected) in [
        ("c++17", "", "--set cxx-standard=20", "<202002>"),
        ("c++17", "", "CXXFLAGS=-std=gnu++2a", "<202002>"),
        ("c++11", "", "", "<201703>"),
        ("c++20", "", "", "<202002>"),
        ("c++17", "", "--set cxx-standard=11", "<201703>"),
        ("c++17", "'-std=c++14'", "", "<201703>"),
        ("c++11", "'-std=c++14'", "--set cxx-standard=20", "<201402>"),
    ] {
        project.write_manifest(&format!(
            "[targets.l]\nkind = 'static-library'\nsources = ['l.cpp']\npublic-flags = ['-std={minimum_standard}']\n\
             [targets.m]\nkind = 'executable'\nsources = ['m.cpp', 'c.c']\ndeps = ['l']\ncxx-flags = [{target_flags}]"
        ));
        // Clang rejects a C++ standard for the C source.
        project.run_gantry(&format!("build CC={CLANG} {arguments}")).assert_success();
        project.run_command("build/devel/bin/m").assert_output_contains(expected);
    }
}

#[test]
fn package_standard_lowers_neither_compiles_nor_probes() {
    let project = create_c_project(
        "deps = ['old']\n[packages.old]\npkg-config = 'old'\nheader = 'old.h'\ndefault = 'yes'",
    );
    project.write_file("pc/old.h", "#if __STDC_VERSION__ != 201112L\n#error not C11\n#endif\n");
    project.write_file(
        "pc/old.pc",
        "Name: old\nDescription: old\nVersion: 1\nCflags: -std=gnu99 -I${pcfiledir}\n",
    );
    project.write_file("own_source.c", format!("#include <old.h>\n{}", super::MAIN_SOURCE));
    project
        .run_gantry(&format!("build --set c-standard=11 PKG_CONFIG_PATH={}/pc", project.root))
        .assert_success();
}
