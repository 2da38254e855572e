use std::process::Command;

use super::table::list_specs;
use super::*;

fn split_command(command: &str) -> Vec<String> {
    let tokens: Vec<_> = command.split(' ').collect();
    parse_options(&tokens).map(|option| option.tokens.join(" ")).collect()
}

#[test]
fn parser_keeps_arguments_with_their_option() {
    let expected = [
        "-Xoffload-linker -L/a",
        "-Xoffload-linker-nvptx64 -lm",
        "-Xarch_device -O3",
        "-Xarch_sm_80 -g",
        "-Xopenmp-target=nvptx64 -march=sm_80",
        "-mllvm -I",
        "-mllvm=-x",
        "-include-pch a.pch",
        "-I-",
        "-undef",
        "-emit-llvm",
        "-sectcreate a b c",
        "main.c",
        "-Xclang",
    ];
    assert_eq!(split_command(&expected.join(" ")), expected);
}

#[test]
fn aliases_have_one_name_and_value() {
    for command in ["-Ia=b", "-I a=b", "--include-directory a=b", "--include-directory=a=b"] {
        let tokens: Vec<_> = command.split(' ').collect();
        let option = parse_options(&tokens).next().unwrap();
        assert_eq!((option.name(), option.get_input_path()), ("-I", Some("a=b")), "{command}");
        assert_eq!(option.replace_value("/c").join(" "), command.replace("a=b", "/c"));
    }
}

#[test]
fn sysroot_relative_directory_is_not_an_input_path() {
    let option = parse_options(&["-isystem=/usr/include"]).next().unwrap();
    assert_eq!((option.get_value(), option.get_input_path()), (Some("=/usr/include"), None));
}

#[test]
fn forwarded_argument_continues_its_option() {
    let tokens = ["-Wl,-rpath", "-Xlinker", "lib", "-Xclang", "a", "-Wl,-z,now"];
    let options: Vec<_> = parse_options(&tokens).collect();
    let continuations: Vec<_> =
        options.windows(2).map(|pair| pair[1].is_continuation_of(&pair[0])).collect();
    assert_eq!(continuations, [true, false, false]);
    assert_eq!(options[3].get_forwarded_tokens(), ["-z", "now"]);
}

#[test]
fn prefixes_are_unique() {
    let mut prefixes: Vec<_> = list_specs().iter().map(|spec| spec.prefix).collect();
    prefixes.sort_unstable();
    assert_eq!(prefixes.windows(2).find(|pair| pair[0] == pair[1]), None);
}

/// A driver reports a missing argument for an option at the end of the command line.
#[test]
fn separate_arguments_match_gcc_or_clang() {
    let reports_missing_argument = |compiler: &str, prefix: &str| {
        let mut command = Command::new(compiler);
        let output = command.args(["-###", prefix]).env("LC_ALL", "C").output().unwrap();
        String::from_utf8_lossy(&output.stderr)
            .lines()
            .any(|line| line.contains("missing") && line.contains(&format!("'{prefix}'")))
    };
    // Options of nvcc.
    let exempt_prefixes = ["-Xcompiler", "-Xptxas"];
    let mismatches: Vec<_> = list_specs()
        .iter()
        .map(|spec| spec.prefix)
        .filter(|prefix| count_separate_arguments(prefix) > 0 && !exempt_prefixes.contains(prefix))
        .filter(|prefix| {
            !["gcc", "clang-22"].iter().any(|compiler| reports_missing_argument(compiler, prefix))
        })
        .collect();
    assert_eq!(mismatches, [""; 0]);
}
