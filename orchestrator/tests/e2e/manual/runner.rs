//! Runs the examples of a page in order, in one shell session and one temporary directory.

use std::fs;

use camino::{Utf8Path, Utf8PathBuf};
use regex_lite::Regex;

use super::page::{Block, BlockKind};
use crate::support::{CommandOutput, Project, get_repository_root};

/// Preserves the working directory and the exported variables between commands.
const SHELL_WRAPPER: &str = r#"
source "$HOME/shell"
trap '{ export -p; printf "cd %q\n" "$PWD"; } > "$HOME/shell"' EXIT
exec 2>&1
set -eo pipefail
eval "$1"
"#;

pub struct ExampleRunner {
    project: Project,
    home: Utf8PathBuf,
    /// The location of the first block that wrote a file since the last command.
    unused_file_block: Option<String>,
}

impl ExampleRunner {
    pub fn new() -> ExampleRunner {
        let project = Project::new_in_directory("demo", "");
        fs::remove_file(project.root.join("Gantry.toml")).unwrap();
        let home = project.root.with_file_name("home");
        project.write_file("../home/shell", "");
        project.write_file(
            "../home/.gitconfig",
            "[user]\nname = Maintainers\nemail = maintainers@example.org\n",
        );
        ExampleRunner { project, home, unused_file_block: None }
    }

    pub fn run_block(&mut self, Block { location, kind, text, .. }: &Block) {
        match kind {
            BlockKind::Script => self.assert_script_succeeds(location, text),
            BlockKind::Transcript { on_terminal } => {
                self.assert_transcript_matches(location, text, *on_terminal)
            }
            BlockKind::Manifest => {
                self.add_to_manifest(text);
                self.assert_script_succeeds(location, "gantry build");
            }
            BlockKind::File { path, is_append } => {
                let path = self.get_current_dir().join(path);
                let old_text = if *is_append {
                    self.project.read_file(path.as_str()) + "\n"
                } else {
                    "".into()
                };
                self.project.write_file(path.as_str(), old_text + text);
                self.unused_file_block.get_or_insert(location.clone());
            }
            BlockKind::Excerpt(path) => {
                let file = fs::read_to_string(get_repository_root().join(path)).unwrap();
                let mut lines = file.lines().map(str::trim);
                for line in text.lines().map(str::trim) {
                    assert!(
                        lines.any(|candidate| candidate == line),
                        "{location}: `{path}` does not contain `{line}`"
                    );
                }
            }
            BlockKind::TestedBy(function) => {
                let signature = format!("fn {function}(");
                let mut grep = self.project.create_command("grep");
                grep.args(["-rqF", &signature, "orchestrator/tests", "probes/tests"]);
                let is_found = CommandOutput::capture(grep.current_dir(get_repository_root()))
                    .exit_code
                    == Some(0);
                assert!(is_found, "{location}: there is no test `{function}`");
            }
            BlockKind::Repository => {
                let is_cargo_command = |line: &str| line.contains("cargo ") || line.is_empty();
                assert!(
                    text.lines().all(is_cargo_command),
                    "{location}: run the other commands as `sh`"
                );
            }
            BlockKind::Figure => assert!(
                !text.contains("gantry "),
                "{location}: a figure must not contain a `gantry` command"
            ),
        }
    }

    pub fn finish(self) {
        assert_eq!(self.unused_file_block, None, "no later command uses the file of this block");
    }

    fn add_to_manifest(&self, text: &str) {
        let path = self.get_current_dir().join("Gantry.toml");
        let create_default_manifest =
            || "[project]\nname = \"demo\"\nversion = \"1.2.0\"\n".to_owned();
        let old_text = if text.contains("[project]") {
            String::new()
        } else {
            fs::read_to_string(&path).unwrap_or_else(|_| create_default_manifest())
        };
        self.project.write_file(path.as_str(), old_text + text);
    }

    fn get_current_dir(&self) -> Utf8PathBuf {
        self.run_shell("pwd").stdout.trim_end().into()
    }

    fn run_shell(&self, script: &str) -> CommandOutput {
        let binary_dir = Utf8Path::new(env!("CARGO_BIN_EXE_gantry")).parent().unwrap();
        let mut bash = self.project.create_command("bash");
        bash.env("PATH", format!("{binary_dir}:{}", std::env::var("PATH").unwrap()));
        bash.env("HOME", &self.home)
            .env("TMPDIR", &self.home)
            .env("REPOSITORY", get_repository_root());
        CommandOutput::capture(bash.args(["-c", SHELL_WRAPPER, "bash", script]))
    }

    fn assert_script_succeeds(&mut self, location: &str, script: &str) {
        self.unused_file_block = None;
        let output = self.run_shell(script);
        assert_eq!(output.exit_code, Some(0), "{location}:\n{}", output.stdout);
    }

    fn assert_transcript_matches(&mut self, location: &str, transcript: &str, on_terminal: bool) {
        self.unused_file_block = None;
        let commands = transcript.strip_prefix("$ ").expect("a transcript starts with a command");
        for entry in commands.split("\n$ ") {
            let (command, expected) = entry.split_once('\n').unwrap_or((entry, ""));
            let output = if on_terminal {
                let script = format!("stty cols 100; {command}");
                let quoted_script = shlex::try_quote(&script).unwrap();
                self.run_shell(&format!("TERM=xterm script -qec {quoted_script} /dev/null"))
            } else {
                self.run_shell(command)
            };
            // A redrawn line is treated as a new line.
            let actual = output.stdout.replace("\r\n", "\n").replace('\r', "\n");
            let actual = gantry_diagnostics::ansi::strip_ansi_codes(&actual);
            let expects_failure = expected.lines().any(|line| line.starts_with("error:"));
            let is_match = (output.exit_code != Some(0)) == expects_failure
                && build_output_regex(expected, on_terminal)
                    .is_match(&(actual.trim_end().to_owned() + "\n"));
            assert!(
                is_match,
                "{location}: `{command}` exited with {:?} and printed\n{actual}",
                output.exit_code
            );
        }
    }
}

/// Converts expected output to a regex. `...` matches any text, or any lines if it is alone on its line.
/// Durations and the progress bar's position are not compared.
fn build_output_regex(expected: &str, on_terminal: bool) -> Regex {
    let duration_pattern = Regex::new(r"\d+(\\\.\d+)? ?m?s\b").unwrap();
    let convert_line = |line: &str| match line.trim() {
        "..." => r"(?:.*\n)*".to_owned(),
        bar if on_terminal && bar.starts_with("Building [") => r" +Building \[.*\n".to_owned(),
        _ => {
            let escaped_text = regex_lite::escape(line).replace(r"\.\.\.", ".*");
            duration_pattern.replace_all(&escaped_text, r"[\d.]+ ?m?s").into_owned() + r" *\n"
        }
    };
    let separator = if on_terminal { r"(?:.*\n)*" } else { "" };
    let lines: Vec<_> = expected.trim_end().split('\n').map(convert_line).collect();
    Regex::new(&format!(r"\A{separator}{}{separator}\z", lines.join(separator))).unwrap()
}

#[test]
fn transcript_matches_only_marked_differences() {
    let is_match = |expected, actual| build_output_regex(expected, false).is_match(actual);
    assert!(is_match("a ... c\n...\nin 0.10s\n", "a b c\n1\n2\nin 12.34s\n") && is_match("", "\n"));
    assert!(!is_match("a\n", "a\nb\n") && !is_match("a.c\n", "abc\n") && !is_match("", "a\n"));
    assert!(!is_match("1 ran\n", "2 ran\n"));
}
