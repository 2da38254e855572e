//! Standard output contains only data, and color is used only when enabled.

use std::collections::BTreeSet;

use crate::support::{CommandOutput, Project};

/// A command line for each subcommand, and whether it prints data to standard output.
const INVOCATIONS: &[(&str, bool)] = &[
    ("init fresh", false),
    ("import old", false),
    ("configure", false),
    ("check", false),
    ("build -v", false),
    ("test", false),
    ("test --list", true),
    ("explain app", true),
    ("graph", true),
    ("lock", false),
    ("verify app", false),
    ("install --destdir staged", false),
    ("install --list", true),
    ("uninstall --destdir staged", false),
    ("package", true),
    ("remangle empty.bc --variant all -o variants", false),
    ("cache", true),
    ("clean", false),
    ("profiles", true),
    ("completions bash", true),
    ("manpage", true),
    ("schema", true),
];

pub fn list_subcommands(project: &Project) -> BTreeSet<String> {
    let help = project.run_gantry("--help").assert_success().stdout;
    let list = help.split("Subcommands:\n").nth(1).unwrap().split("\n\n").next().unwrap();
    let names = list.lines().filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    names.filter(|name| !["", "help"].contains(name)).map(String::from).collect()
}

/// Creates a project whose compile, command and test steps all print output.
fn create_verbose_project() -> Project {
    let project = Project::new(
        "[targets.app]\nkind = 'executable'\nsources = 'main.c'\ninstall = true\nneeds = 'note'
         [targets.note]\nkind = 'command'\ncommand = ['cp', '-v', 'main.c', '${outputs}']\noutputs = 'a'
         [targets.runs]\nkind = 'test'\ncommand = '${target.app}'",
    );
    project.write_file(
        "main.c",
        "#warning noise\nint puts(const char *);\nint main(void) { puts(\"noise\"); }",
    );
    project
}

#[test]
fn each_subcommand_prints_only_data_to_stdout() {
    let project = create_verbose_project();
    let covered_subcommands =
        INVOCATIONS.iter().map(|(line, _)| line.split(' ').next().unwrap().to_owned());
    assert_eq!(covered_subcommands.collect::<BTreeSet<_>>(), list_subcommands(&project));
    project.write_file("old/configure.ac", "AC_INIT([old], [1])\nAC_OUTPUT\n");
    project.run_command("env -C old autoconf").assert_success();
    project.run_command("llvm-as-22 /dev/null -o empty.bc").assert_success();
    for (line, prints_data) in INVOCATIONS {
        let output = project.run_gantry(line).assert_success().assert_output_excludes("\x1b");
        assert_eq!(output.stdout.is_empty(), !prints_data, "{line}: {}", output.stdout);
    }
    project.run_command("rm -r fresh old/Gantry.toml").assert_success();
    for (line, _) in INVOCATIONS {
        let output = project.run_gantry(&format!("{line} --message-format json")).assert_success();
        assert_eq!(output.stderr, "", "{line}");
        for object in output.stdout.lines() {
            assert!(object.parse::<serde_json::Value>().unwrap()["event"].is_string(), "{line}");
        }
    }
    for invalid_line in ["", "bild", "build --jbos 2", "build -B", "build absent", "explain absent"]
    {
        assert_eq!(project.run_gantry(invalid_line).assert_rejected().stdout, "", "{invalid_line}");
    }
}

#[test]
fn no_color_disables_terminal_color() {
    let project = create_verbose_project();
    let color_pattern = regex_lite::Regex::new("\x1b\\[[0-9;]*m").unwrap();
    for arguments in ["build --set cache=false", "build absent", "build -B", "bild", "--help"] {
        for no_color in ["", "1"] {
            let line = format!("'{}' {arguments}", env!("CARGO_BIN_EXE_gantry"));
            let mut script = project.create_command("script");
            script.env("TERM", "xterm").env("NO_COLOR", no_color).args([
                "-qec",
                &line,
                "/dev/null",
            ]);
            let terminal_output = CommandOutput::capture(&mut script).stdout;
            assert_eq!(
                color_pattern.is_match(&terminal_output),
                no_color.is_empty(),
                "{arguments}: {terminal_output}"
            );
            if arguments == "build --set cache=false" {
                // The next iteration must compile again to print the warning.
                project.remove_path("build");
            }
        }
    }
}

#[test]
fn stdout_write_error_fails_except_for_broken_pipe() {
    let project = Project::new("");
    let run_in_shell = |line: &str| {
        let script = format!("set -o pipefail; '{}' {line}", env!("CARGO_BIN_EXE_gantry"));
        CommandOutput::capture(project.create_command("bash").args(["-c", &script]))
    };
    run_in_shell("schema > /dev/full").assert_exit_code(1).assert_output_contains("cannot write");
    assert_eq!(run_in_shell("schema | true").assert_success().stderr, "");
}
