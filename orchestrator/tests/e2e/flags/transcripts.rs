//! The full text of each kind of flag error.

use super::{create_c_project, create_mixed_project};

#[test]
fn variable_conflicting_with_command_line_is_rejected() {
    let project = create_c_project("");
    project
        .run_gantry("CFLAGS='-g -Og' build --enable-compiler-opt=3")
        .assert_rejected()
        .assert_transcript(
            "\
error: `opt-level` is set to two different values
  environment CFLAGS=-g -Og         sets opt-level to `g` with `-Og`
  argument --enable-compiler-opt=3  sets opt-level to `3`
hint: remove one of them, or set both to the same value
",
        );
    project
        .run_gantry("check --enable-compiler-opt=3 CFLAGS=-Og")
        .assert_rejected()
        .assert_output_contains("argument CFLAGS=-Og");
    project
        .run_gantry("CC='gcc -Og' check --set opt-level=3")
        .assert_rejected()
        .assert_output_contains("CC=gcc -Og");
    project
        .run_gantry("CPPFLAGS=-Wp,-DNDEBUG check --enable-assertions")
        .assert_rejected()
        .assert_output_contains("-DNDEBUG");
    project
        .run_gantry("LDFLAGS=-fuse-ld=gold check --set linker=bfd")
        .assert_rejected()
        .assert_output_contains("`linker`");
    project.run_gantry("CFLAGS=-fsanitize=address check --set sanitizers=none").assert_rejected();
    project.run_gantry("CFLAGS='-O0 -O3' check --enable-compiler-opt=3").assert_success();
    assert!(!project.root.join("build/devel/bin").exists());
}

#[test]
fn conflicting_c_and_cxx_levels_are_rejected() {
    create_mixed_project("")
        .run_gantry("CFLAGS=-Og CXXFLAGS=-O3 check")
        .assert_rejected()
        .assert_transcript(
            "\
error: `opt-level` is set to two different values
  environment CXXFLAGS=-O3  sets opt-level to `3` with `-O3`
  environment CFLAGS=-Og    sets opt-level to `g` with `-Og`
hint: C and C++ share one level; set the same level for both, or set it for only one
",
        );
}

#[test]
fn link_incompatible_c_and_cxx_objects_are_rejected() {
    let project = create_mixed_project("");
    // Without a 32-bit C library, the test link succeeds only with `-r`.
    let output = project.run_gantry("CFLAGS=-m32 LDFLAGS='-nostdlib -r' check").assert_rejected();
    output
        .assert_output_contains("different word sizes")
        .assert_output_contains("environment CFLAGS=-m32");
    let command_line = format!("CC={} CXX=g++ check --profile lto", crate::support::CLANG);
    project
        .run_gantry(&command_line)
        .assert_rejected()
        .assert_output_contains("cannot share link-time")
        .assert_output_contains("profiles/lto.toml");
}

#[test]
fn conflict_within_one_file_is_rejected() {
    create_c_project("[settings]\nopt-level = 2\ncflags = [\"-O1\"]")
        .run_gantry("check")
        .assert_rejected()
        .assert_transcript(
            r#"error: `opt-level` is set to two different values
  Gantry.toml:8  sets opt-level to `2`
    | opt-level = 2
  Gantry.toml:9  sets opt-level to `1` with `-O1`
    | cflags = ["-O1"]
hint: remove one of them, or set both to the same value
"#,
        );
}

#[test]
fn response_file_violating_profile_requirement_is_rejected() {
    let project = create_c_project("");
    project.write_file("options", "-g\n-Og -pipe\n");
    project
        .run_gantry("CFLAGS=@options check --profile release")
        .assert_rejected()
        .assert_transcript(
            r#"error: a release needs an optimising level
  built-in profiles/release.toml:11  profile `release` requires this
    | that = 'opt-level != "0" && opt-level != "g"'
  options:2                          sets opt-level to `g` with `-Og`
    | -Og -pipe
hint: change `opt-level`, or choose another profile
"#,
        );
    project.run_gantry("CFLAGS=-O2 check --profile release").assert_success();
    project
        .run_gantry("CFLAGS=-O2 check --profile og-debug")
        .assert_rejected()
        .assert_output_contains("means -Og");
}

#[test]
fn profiles_violating_flag_rule_are_rejected() {
    let project = create_c_project("");
    project.write_file("profiles/ci.toml", "[settings]\nsanitizers = [\"address\"]\n");
    project.write_file("profiles/race.toml", "[settings]\nflags = \"-fsanitize=thread\"\n");
    project.run_gantry("check --profile ci,race").assert_rejected().assert_transcript(
        r#"error: `address` and `thread` sanitizers cannot be combined
  profiles/ci.toml:2    gives `-fsanitize=address`
    | sanitizers = ["address"]
  profiles/race.toml:2  gives `-fsanitize=thread`
    | flags = "-fsanitize=thread"
hint: build each in a separate directory
"#,
    );
}

#[test]
fn undefine_overridden_by_wp_option_is_rejected() {
    let command_line = "CPPFLAGS=-Wp,-D_FORTIFY_SOURCE=2 CFLAGS='-O2 -U_FORTIFY_SOURCE' check";
    create_c_project("").run_gantry(command_line).assert_rejected().assert_transcript(
        "\
error: `-U_FORTIFY_SOURCE` has no effect, because `-Wp,` options are read last
  environment CPPFLAGS=-Wp,-D_FORTIFY_SOURCE=2  gives `-Wp,-D_FORTIFY_SOURCE=2`
  environment CFLAGS=-O2 -U_FORTIFY_SOURCE      gives `-U_FORTIFY_SOURCE`
hint: write `-Wp,-U_FORTIFY_SOURCE`
",
    );
}

#[test]
fn try_compile_failure_is_minimized_to_failing_flags() {
    // `-Werror=format-security` also fails once `-Wformat` is removed, but must not be reported.
    let command_line = "CPPFLAGS=-mindirect-branch=thunk check \
                CFLAGS='-g -Wformat -Werror=format-security -fcf-protection -O2 -pipe -fstack-protector'";
    create_c_project("").run_gantry(command_line).assert_rejected().assert_transcript(
        "\
error: `-mindirect-branch=thunk` and `-fcf-protection` do not work together with the C compiler `[..]`
  environment CPPFLAGS=-mindirect-branch=thunk[..]gives `-mindirect-branch=thunk`
  argument CFLAGS=[..]  gives `-fcf-protection`
  [..]error: [..]not compatible
hint: remove or change one of them
",
    );
}

#[test]
fn all_settings_conflicts_are_reported_together() {
    let command_line =
        "CFLAGS='-Og -DA=1 -DA=2 -ftrapv -fwrapv -g1' check --profile release --set debug-info=3";
    let output = create_c_project("").run_gantry(command_line).assert_rejected();
    let errors: Vec<_> = output.stderr.lines().filter(|line| line.starts_with("error")).collect();
    assert_eq!(
        errors,
        [
            "error: `debug-info` is set to two different values",
            "error: a release needs an optimising level",
            "error: macro `A` is defined with two values",
            "error: signed overflow cannot both trap and wrap",
        ]
    );
    create_c_project("")
        .run_gantry("CFLAGS='-fno-such-flag -O2' LIBS=-lno-such-library check")
        .assert_rejected()
        .assert_output_contains("`-fno-such-flag` does not work")
        .assert_output_contains("`-lno-such-library` does not work");
}

#[test]
fn compiler_not_targeting_host_is_rejected() {
    create_c_project("")
        .run_gantry("CC=gcc check --host=aarch64-linux-gnu")
        .assert_rejected()
        .assert_transcript(
            "\
error: the compiler does not generate code for `aarch64-linux-gnu`
  argument --host=aarch64-linux-gnu  names the host machine
  environment CC=gcc                 chooses a compiler for `x86_64-linux-gnu`
hint: set `CC` to a compiler for that machine
",
        );
}

#[test]
fn malformed_flags_and_missing_files_are_rejected() {
    let project = create_c_project("");
    project
        .run_gantry("CC=no-such-cc check")
        .assert_rejected()
        .assert_output_contains("environment CC=no-such-cc");
    project
        .run_gantry("CFLAGS=\"-DA='b\" check")
        .assert_rejected()
        .assert_output_contains("a quote is never closed");
    project
        .run_gantry("CFLAGS='-O2 -include' check")
        .assert_rejected()
        .assert_output_contains("`-include` needs an operand");
    project
        .run_gantry("CFLAGS=-E check")
        .assert_rejected()
        .assert_output_contains("changes what the compiler writes");
    project
        .run_gantry("CFLAGS=@absent check")
        .assert_rejected()
        .assert_output_contains("cannot read `absent`");
}

#[test]
fn debug_flag_is_not_reported_for_failed_link() {
    let command_line = "check --profile asan LDFLAGS=-fno-sanitize=address";
    create_c_project("")
        .run_gantry(command_line)
        .assert_rejected()
        .assert_output_contains("`-fno-sanitize=address` do not work")
        .assert_output_excludes("`-g`");
}
