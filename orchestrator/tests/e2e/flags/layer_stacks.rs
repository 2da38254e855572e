//! Random stacks of settings layers: accepted stacks build, and errors report the correct origins.
//!
//! `GANTRY_TEST_CASES` sets the number of stacks.

use std::collections::BTreeMap;

use super::MAIN_SOURCE;
use crate::support::{CLANG, CommandOutput, Project};

/// A raw flag and its equivalent setting and value, if any.
type FlagCase = (&'static str, Option<(&'static str, &'static str)>);

const COMPILE_FLAGS: &[FlagCase] = &[
    ("-O0", Some(("opt-level", "0"))),
    ("-O2", Some(("opt-level", "2"))),
    ("-O3", Some(("opt-level", "3"))),
    ("-Og", Some(("opt-level", "g"))),
    ("-g1", Some(("debug-info", "1"))),
    ("-g3", Some(("debug-info", "3"))),
    ("-DNDEBUG", Some(("assertions", "false"))),
    ("-UNDEBUG", Some(("assertions", "true"))),
    ("-fsanitize=address", Some(("sanitizers", "address"))),
    ("-fsanitize=thread", Some(("sanitizers", "thread"))),
    ("-fsanitize=undefined", Some(("sanitizers", "undefined"))),
    ("-flto=auto", Some(("lto", "on"))),
    ("-flto=thin", Some(("lto", "thin"))),
    ("-fno-lto", Some(("lto", "off"))),
    ("-fPIC", Some(("pic", "on"))),
    ("-fPIE", Some(("pic", "pie"))),
    ("-fno-pic", Some(("pic", "off"))),
    ("-std=c99", Some(("c-standard", "c99"))),
    ("-Wall", Some(("warnings", "all"))),
    ("-Werror", Some(("warnings", "error"))),
    ("-Werror=format-security", None),
    ("-DLEVEL=1", None),
    ("-DLEVEL=2", None),
    ("-ULEVEL", None),
    ("-Wp,-DLEVEL=3", None),
    ("-pg", None),
    ("-fomit-frame-pointer", None),
    ("-fno-omit-frame-pointer", None),
    ("-ftrapv", None),
    ("-fwrapv", None),
    ("-fcf-protection", None),
    ("-mindirect-branch=thunk", None),
];

const LINK_FLAGS: &[&str] =
    &["-pie", "-no-pie", "-static", "-fuse-ld=gold", "-fuse-ld=lld", "-Wl,-z,now", "-Wl,--no-such"];

/// Generates the `(key, value)` pairs of one layer. Raw flags are under `cflags` and `ldflags`.
fn generate_layer(rng: &mut fastrand::Rng) -> BTreeMap<&'static str, String> {
    let mut layer: BTreeMap<_, String> = BTreeMap::new();
    for _ in 0..rng.usize(0..3) {
        let (key, flag) = match *rng.choice(COMPILE_FLAGS).unwrap() {
            _ if rng.u8(..6) == 0 => ("ldflags", *rng.choice(LINK_FLAGS).unwrap()),
            (_, Some((key, value))) if rng.bool() => {
                layer.insert(key, value.to_string());
                continue;
            }
            (flag, _) => ("cflags", flag),
        };
        layer.entry(key).or_default().push_str(&format!(" {flag}"));
    }
    layer
}

fn format_settings_table(layer: &BTreeMap<&str, String>) -> String {
    layer
        .iter()
        .fold("[settings]\n".into(), |text, (key, value)| format!("{text}{key} = {value:?}\n"))
}

/// Asserts that the origin in `label`, such as ``profiles/a.toml:2  gives `-O2` ``, contains the
/// reported flag. `inputs` are the environment variables and `--set` arguments of the build.
fn assert_origin_contains_flag(project: &Project, label: &str, inputs: &[String]) {
    let (origin, description) = label.trim().split_once("  ").unwrap();
    let reported_flag = description.rsplit('`').nth(1).unwrap();
    let origin_text = match origin.split_once(' ') {
        Some(("environment" | "argument", text)) => {
            assert!(
                inputs.iter().any(|input| input == text.trim_start_matches("--set ")),
                "{label}"
            );
            text.to_owned()
        }
        None if origin == "default" => return assert_eq!(reported_flag, "-O0"),
        _ => {
            let (file, line_number) = origin.rsplit_once(':').unwrap();
            let text = match file.strip_prefix("built-in ") {
                Some(file) => {
                    std::fs::read_to_string(crate::support::get_repository_root().join(file))
                        .unwrap()
                }
                None => project.read_file(file),
            };
            text.lines().nth(line_number.parse::<usize>().unwrap() - 1).unwrap().to_owned()
        }
    };
    let tokens: Vec<_> = origin_text.split([' ', '"', '[', ']']).collect();
    let has_flag = tokens
        .iter()
        .any(|token| *token == reported_flag || token.ends_with(&format!("={reported_flag}")));
    let setting = COMPILE_FLAGS
        .iter()
        .find(|(flag, _)| *flag == reported_flag)
        .and_then(|(_, setting)| *setting);
    let has_setting = setting
        .is_some_and(|(key, value)| origin_text.contains(key) && origin_text.contains(value));
    assert!(has_flag || has_setting, "`{origin_text}` does not contain `{reported_flag}`");
}

#[test]
fn accepted_stacks_build_and_rejected_stacks_report_correct_origins() {
    let case_count = std::env::var("GANTRY_TEST_CASES").map_or(60, |count| count.parse().unwrap());
    let project = Project::new("");
    project.write_file("main.c", MAIN_SOURCE);
    let (mut built_count, mut rejected_count) = (0, 0);
    for seed in 0..case_count {
        let rng = &mut fastrand::Rng::with_seed(seed);
        let target_flags: Vec<_> =
            (0..rng.usize(..2)).map(|_| rng.choice(COMPILE_FLAGS).unwrap().0).collect();
        let target = format!(
            "[targets.demo]\nkind = \"executable\"\nsources = [\"main.c\"]\nflags = {target_flags:?}"
        );
        project
            .write_manifest(&format!("{target}\n{}", format_settings_table(&generate_layer(rng))));
        let base_profile = rng.choice(["devel", "devel", "release", "og-debug", "lto"]).unwrap();
        project.write_file(
            "profiles/a.toml",
            format!(
                "extends = \"{base_profile}\"\n{}",
                format_settings_table(&generate_layer(rng))
            ),
        );
        project.write_file("profiles/b.toml", format_settings_table(&generate_layer(rng)));
        project.write_file("Gantry.local.toml", format_settings_table(&generate_layer(rng)));
        project.write_file("options", generate_layer(rng).remove("cflags").unwrap_or_default());

        let mut variables = generate_layer(rng);
        let compiler = if seed % 4 == 3 { CLANG } else { "gcc" };
        let mut inputs = vec![
            format!("CC={compiler}{}", generate_layer(rng).remove("cflags").unwrap_or_default()),
            format!("CFLAGS=@options{}", variables.remove("cflags").unwrap_or_default()),
            format!("LDFLAGS=-Wl,-O1{}", variables.remove("ldflags").unwrap_or_default()),
        ];
        let mut command = project.create_gantry_command("build --profile a,b");
        command.envs(inputs.iter().filter_map(|variable| variable.split_once('=')));
        for (key, value) in generate_layer(rng) {
            inputs.push(format!("{key}={value}"));
            command.arg("--set").arg(&inputs[inputs.len() - 1]);
        }

        let CommandOutput { exit_code, stderr, .. } = CommandOutput::capture(&mut command);
        println!("seed {seed}: {inputs:?}\n{stderr}");
        let label_markers = ["  gives `", "  sets ", "  adds `"];
        let labels: Vec<_> = stderr
            .lines()
            .filter(|label| label_markers.iter().any(|marker| label.contains(marker)))
            .collect();
        labels.iter().for_each(|label| assert_origin_contains_flag(&project, label, &inputs));
        match exit_code {
            Some(0) => built_count += 1,
            Some(2) if !labels.is_empty() => rejected_count += 1,
            _ => panic!("seed {seed} was neither built nor rejected with an origin"),
        }
    }
    assert!(
        built_count >= case_count / 5 && rejected_count >= case_count / 5,
        "{built_count} built and {rejected_count} rejected"
    );
}
