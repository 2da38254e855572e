//! A temporary project with a private cache, and assertions on command output.

use std::fs;
use std::process::Command;

use camino::{Utf8Path, Utf8PathBuf};

pub const CLANG: &str = "clang-22";
pub const CLANGXX: &str = "clang++-22";

/// Returns the root of this repository.
pub fn get_repository_root() -> &'static Utf8Path {
    Utf8Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

pub struct Project {
    _temp_dir: tempfile::TempDir,
    pub root: Utf8PathBuf,
    pub cache_dir: Utf8PathBuf,
}

impl Project {
    /// Creates a project whose manifest is a `[project]` table followed by `manifest`.
    pub fn new(manifest: &str) -> Project {
        Project::new_in_directory("project", manifest)
    }

    pub fn new_in_directory(directory: &str, manifest: &str) -> Project {
        let temp_dir = tempfile::tempdir().unwrap();
        let base = Utf8Path::from_path(temp_dir.path()).unwrap().canonicalize_utf8().unwrap();
        let project = Project {
            root: base.join(directory),
            cache_dir: base.join("cache"),
            _temp_dir: temp_dir,
        };
        project.write_manifest(manifest);
        project
    }

    pub fn write_manifest(&self, body: &str) -> &Project {
        self.write_file(
            "Gantry.toml",
            format!("[project]\nname = \"demo\"\nversion = \"1.2.0\"\n{body}"),
        )
    }

    pub fn write_file(&self, path: &str, content: impl AsRef<[u8]>) -> &Project {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
        self
    }

    /// Writes an executable shell script.
    pub fn write_script(&self, path: &str, body: &str) -> &Project {
        // A child process creates the file: a write descriptor opened here could leak into another
        // test's fork and make `exec` fail with ETXTBSY.
        self.write_file(&format!("{path}.text"), format!("#!/bin/sh\n{body}\n"));
        CommandOutput::capture(
            self.create_command("install").arg(format!("{path}.text")).arg(path),
        )
        .assert_success();
        fs::remove_file(self.root.join(format!("{path}.text"))).unwrap();
        self
    }

    #[track_caller]
    pub fn read_file(&self, path: &str) -> String {
        fs::read_to_string(self.root.join(path)).unwrap_or_else(|error| panic!("{path}: {error}"))
    }

    /// Resolves `path` against the project root and asserts that it exists. Use it before modifying
    /// a file that Gantry wrote, so that a layout change fails the test instead of disabling it.
    #[track_caller]
    pub fn get_existing_path(&self, path: impl AsRef<Utf8Path>) -> Utf8PathBuf {
        let path = self.root.join(path);
        assert!(path.symlink_metadata().is_ok(), "`{path}` does not exist");
        path
    }

    /// Removes the file, symlink or directory `path`, which must exist.
    #[track_caller]
    pub fn remove_path(&self, path: impl AsRef<Utf8Path>) -> &Project {
        let path = self.get_existing_path(path);
        fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path)).unwrap();
        self
    }

    /// Creates a command that runs `program` in the project root with a minimal environment.
    pub fn create_command(&self, program: impl AsRef<str>) -> Command {
        let mut command = Command::new(program.as_ref());
        command.current_dir(&self.root).env_clear();
        command
            .env("PATH", std::env::var_os("PATH").unwrap())
            .env("GANTRY_CACHE_DIR", &self.cache_dir);
        command
    }

    /// Creates a `gantry` command from `line`, which is split by shell rules. Leading `NAME=value`
    /// tokens set environment variables.
    pub fn create_gantry_command(&self, line: &str) -> Command {
        self.parse_command_line(Some(env!("CARGO_BIN_EXE_gantry")), line)
    }

    pub fn run_gantry(&self, line: &str) -> CommandOutput {
        CommandOutput::capture(&mut self.create_gantry_command(line))
    }

    /// Runs any command line, such as `build/devel/bin/demo 3`.
    pub fn run_command(&self, line: &str) -> CommandOutput {
        CommandOutput::capture(&mut self.parse_command_line(None, line))
    }

    fn parse_command_line(&self, program: Option<&str>, line: &str) -> Command {
        let tokens = shlex::split(line).unwrap();
        let is_variable = |token: &&String| !token.starts_with('-') && token.contains('=');
        let (variables, arguments) = tokens.split_at(tokens.iter().take_while(is_variable).count());
        let mut argv = program.into_iter().chain(arguments.iter().map(String::as_str));
        let mut command = self.create_command(argv.next().unwrap());
        command.args(argv).envs(variables.iter().filter_map(|token| token.split_once('=')));
        command
    }
}

#[derive(Debug)]
pub struct CommandOutput {
    pub exit_code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl CommandOutput {
    #[track_caller]
    pub fn capture(command: &mut Command) -> CommandOutput {
        let output = command.output().unwrap_or_else(|error| {
            panic!("cannot run {command:?}: {error}\nhint: `cargo xtask ci --install-tools`")
        });
        let decode_text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        CommandOutput {
            exit_code: output.status.code(),
            stdout: decode_text(&output.stdout),
            stderr: decode_text(&output.stderr),
        }
    }

    #[track_caller]
    pub fn assert_exit_code(self, expected: i32) -> CommandOutput {
        assert_eq!(self.exit_code, Some(expected), "\n{}{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn assert_success(self) -> CommandOutput {
        self.assert_exit_code(0)
    }

    #[track_caller]
    pub fn assert_rejected(self) -> CommandOutput {
        self.assert_exit_code(2)
    }

    #[track_caller]
    pub fn assert_output_contains(self, text: &str) -> CommandOutput {
        let is_found = [&self.stdout, &self.stderr]
            .iter()
            .any(|output| contains_at_number_boundaries(output, text));
        assert!(is_found, "no `{text}` in:\n{}{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn assert_output_excludes(self, text: &str) -> CommandOutput {
        assert!(!self.contains(text), "`{text}` in:\n{}{}", self.stdout, self.stderr);
        self
    }

    /// Compares all of standard error with `expected`, in which `[..]` matches within a line.
    #[track_caller]
    pub fn assert_transcript(self, expected: &str) -> CommandOutput {
        snapbox::assert_data_eq!(self.stderr.as_str(), expected);
        self
    }

    fn contains(&self, text: &str) -> bool {
        self.stdout.contains(text) || self.stderr.contains(text)
    }
}

/// Like `contains`, but a match must not start or end inside a number: `1 ran` is not in `11 ran`.
fn contains_at_number_boundaries(output: &str, expected: &str) -> bool {
    let splits_number = |left: &str, right: &str| {
        left.ends_with(|character: char| character.is_ascii_digit())
            && right.starts_with(|character: char| character.is_ascii_digit())
    };
    output.match_indices(expected).any(|(start, _)| {
        !splits_number(&output[..start], expected)
            && !splits_number(expected, &output[start + expected.len()..])
    })
}

#[test]
fn output_assertion_does_not_match_part_of_a_number() {
    assert!(contains_at_number_boundaries("11 ran, then 1 ran", "1 ran"));
    assert!(!contains_at_number_boundaries("11 ran", "1 ran"));
    assert!(!contains_at_number_boundaries("cached: 30", "cached: 3"));
}
