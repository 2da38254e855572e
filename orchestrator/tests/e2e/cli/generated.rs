//! Shell completions, the man page and JSON schemas, validated by the tools that consume them.

use std::collections::BTreeSet;

use crate::manual::page::{self, BlockKind};
use crate::support::{CommandOutput, Project, get_repository_root};

const INVALID_MANIFESTS: &[&str] = &[
    "[projects]",
    "[[probes]]\nfunction = ['accept4']",
    "[[probes]]\nlanguage = 'fortran'",
    "[options]\nstats = { default = true }",
    "[targets.a]\nsources = ['a.c']",
    "[targets.a]\nkind = 'program'",
    "[targets.a]\nkind = 'executable'\nlibtool-version = '1:0:0'",
    "[targets.a]\nkind = 'executable'\nsources = [{ when = 'cross' }]",
    "[targets.a]\nkind = 'executable'\ninstall = 'yes'",
    "[targets.a]\nkind = 'cmake'",
    "[defines]\nA = { text = 'a' }",
    "[sources.a]\nurl = 'a'",
    "[[install]]\nfiles = ['a']",
    "[settings]\nopt-level = 7",
    "[[rules]]\ncompile = ['-O2']",
];

const INVALID_PROFILES: &[&str] = &[
    "opt-level = 2",
    "extends = [true]",
    "[settings]\nlto = 'fat'",
    "[settings]\nassertions = 'perhaps'",
    "[settings]\nlink-jobs = 'many'",
    "[[require]]\nmessage = 'no condition'",
];

const UNUSUAL_VALID_MANIFEST: &str = r#"
[settings]
opt-level = "3"
lto = true
debug-info = "full"
[defines]
foreach = { n = [1, 2] }
"N_${n}" = 1.5
[targets."t-${kind}"]
foreach = [{ kind = "executable" }, { kind = "test" }]
kind = "${kind}"
sources = "a.c"
[targets.foreach]
kind = "static-library"
"#;

/// Returns the `files` that check-jsonschema rejects under `schema`.
fn list_invalid_files(project: &Project, schema: &str, files: &[String]) -> BTreeSet<String> {
    project.write_file(
        "schema.json",
        project.run_gantry(&format!("schema {schema}")).assert_success().stdout,
    );
    let mut validator = project.create_command("python3");
    validator.env("PYTHONPATH", get_repository_root().join("target/tools/jsonschema"));
    validator.args("-m check_jsonschema --schemafile schema.json -o json".split(' ')).args(files);
    let output = CommandOutput::capture(&mut validator);
    let report: serde_json::Value = serde_json::from_str(&output.stdout).expect(&output.stderr);
    assert!(report["parse_errors"].as_array().is_none_or(Vec::is_empty), "{report}");
    let errors = report["errors"].as_array().unwrap().iter();
    errors.map(|error| error["filename"].as_str().unwrap().to_owned()).collect()
}

fn find_repository_files(project: &Project, pattern: &str) -> Vec<String> {
    let mut find = project.create_command("find");
    find.arg(get_repository_root())
        .args("( -name target -o -name build ) -prune -o -path".split(' '));
    let paths = CommandOutput::capture(find.args([pattern, "-print"])).assert_success().stdout;
    assert!(paths.lines().count() > 4, "{paths}");
    paths.lines().map(String::from).collect()
}

/// Writes each manual example whose path satisfies `is_selected` to a file. Returns the file names.
fn write_manual_examples(project: &Project, is_selected: impl Fn(&str) -> bool) -> Vec<String> {
    let blocks = page::list_pages().into_iter().flat_map(|name| page::read_blocks(&name));
    let examples = blocks.filter_map(|block| {
        let path =
            if let BlockKind::File { path, .. } = &block.kind { path } else { "Gantry.toml" };
        let is_file = matches!(block.kind, BlockKind::File { .. } | BlockKind::Manifest);
        let name = format!("manual/{}.toml", block.location);
        if !is_file || !is_selected(path) {
            return None;
        }
        project.write_file(&name, &block.text);
        Some(name)
    });
    examples.collect()
}

#[test]
fn manifest_schema_matches_gantry_validation() {
    let project = Project::new(UNUSUAL_VALID_MANIFEST);
    project.write_file("a.c", "").run_gantry("check").assert_success();
    let mut files = find_repository_files(&project, "*/Gantry.toml");
    files.extend(write_manual_examples(&project, |path| path.ends_with("Gantry.toml")));
    files.push("Gantry.toml".into());
    let mut invalid_files = BTreeSet::new();
    for (index, text) in INVALID_MANIFESTS.iter().enumerate() {
        let file = format!("invalid{index}/Gantry.toml");
        project.write_file(&file, format!("[project]\nname = 'a'\nversion = '1'\n{text}"));
        project.run_gantry(&format!("check -C invalid{index}")).assert_rejected();
        invalid_files.insert(file);
    }
    files.extend(invalid_files.clone());
    assert_eq!(list_invalid_files(&project, "manifest", &files), invalid_files);
}

#[test]
fn profile_schemas_match_gantry_validation() {
    let project = Project::new("");
    let mut files = find_repository_files(&project, "*/profiles/*.toml");
    files.extend(write_manual_examples(&project, |path| path.starts_with("profiles/")));
    let mut invalid_files = BTreeSet::new();
    for (index, text) in INVALID_PROFILES.iter().enumerate() {
        let file = format!("profiles/invalid{index}.toml");
        project
            .write_file(&file, text)
            .run_gantry(&format!("check --profile invalid{index}"))
            .assert_rejected();
        invalid_files.insert(file);
    }
    files.extend(invalid_files.clone());
    assert_eq!(list_invalid_files(&project, "profile", &files), invalid_files);

    let builtin_rules =
        get_repository_root().join("orchestrator/plan/src/flags/rules.toml").into_string();
    project.write_file("local.toml", "extends = 'release'");
    let files = [builtin_rules, "local.toml".into()];
    assert_eq!(list_invalid_files(&project, "local", &files), ["local.toml".to_owned()].into());
}

#[test]
fn each_shell_completes_subcommands_options_and_profiles() {
    let project = Project::new("");
    for shell in ["bash", "zsh", "fish"] {
        project.write_file(
            shell,
            project.run_gantry(&format!("completions {shell}")).assert_success().stdout,
        );
    }
    project.run_command("zsh -n zsh").assert_success();
    project.run_command("fish -N -n fish").assert_success();
    let bash = r#"source ./bash; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
        _gantry gantry "${@: -1}" "${@: -2:1}"; echo "${COMPREPLY[@]}""#;
    for (partial_line, expected) in [
        ("gantry unin", "uninstall"),
        ("gantry install --libd", "--libdir"),
        ("gantry build --profile gpu-n", "gpu-nvidia"),
        ("gantry test --set opt-l", "opt-level="),
    ] {
        CommandOutput::capture(
            project.create_command("bash").args(["-c", bash, "bash"]).args(partial_line.split(' ')),
        )
        .assert_output_contains(expected);
        let fish = format!("source ./fish; complete -C '{partial_line}'");
        let mut command = project.create_command("fish");
        CommandOutput::capture(command.env("HOME", &project.cache_dir).args(["-N", "-c", &fish]))
            .assert_output_contains(expected);
    }
}

#[test]
fn man_page_passes_lint_and_lists_all_subcommands() {
    let project = Project::new("");
    project.write_file("gantry.1", project.run_gantry("manpage").assert_success().stdout);
    project.run_command("mandoc -T lint -W error gantry.1").assert_success();
    let page = project
        .run_command("sh -c 'mandoc -T ascii gantry.1 | sed s/.\x08//g'")
        .assert_success()
        .stdout;
    for subcommand in super::streams::list_subcommands(&project) {
        assert!(page.contains(&format!("gantry {subcommand}")), "{subcommand}");
    }
    assert!(page.contains("--profile <A,B>") && page.contains("opt-level=0|1|2|3"), "{page}");
}
