//! Finds and identifies programs other than compilers, and caches their output.

use camino::{Utf8Path, Utf8PathBuf};

use crate::cache::{self, AccessedPaths};
use crate::inputs::{Digest, Hasher};
use crate::process::{CommandSpec, TraceSink};
use crate::program::ProgramFiles;
use crate::{CommandOutput, Error, ErrorKind, Format1Recipe, Prober, Result};

/// An identified program.
#[derive(Clone, Debug)]
pub struct Tool {
    /// The absolute path of the program, and its arguments.
    pub argv: Vec<String>,
    /// Changes when the program or one of its shared libraries does.
    pub digest: [u8; 32],
    /// The program and its shared libraries.
    pub files: Vec<Utf8PathBuf>,
    /// It starts with `#!`, so only a trace shows what it runs.
    pub is_script: bool,
    /// The input of [`Prober::compute_format1_digest`].
    pub format1_recipe: Format1Recipe,
}

/// A traced command whose result is cached until its program or a file that it read changes.
#[derive(Clone, Debug, Default)]
pub struct ToolCommand {
    /// The program, found as by [`Prober::find_program`], and its arguments.
    pub argv: Vec<String>,
    /// Overrides the command's working directory. The other paths stay relative to the prober's.
    pub dir: Option<Utf8PathBuf>,
    /// Additional input files and directories. For a directory, the input is its list of entries.
    pub inputs: Vec<Utf8PathBuf>,
    /// The names of the caller's environment variables to pass to the command.
    pub variables: Vec<String>,
    /// The content of standard input.
    pub stdin: String,
    /// It comes from a project, and so may depend on the clock, the network or the running kernel.
    pub is_user_command: bool,
}

impl Prober {
    /// Searches `dirs` and then `PATH`. A `name` with a slash is treated as a path.
    pub fn find_program(&self, name: &str, dirs: &[Utf8PathBuf]) -> Option<Utf8PathBuf> {
        self.list_programs(name, dirs).next()
    }

    /// Finds and identifies the program that `command` starts with.
    pub fn identify_tool(&self, command: &[String]) -> Result<Tool> {
        let (name, arguments) =
            command.split_first().ok_or_else(|| Error::rejected("a command is empty"))?;
        let path = self.require_program(name)?;
        let key = self.start_key("tool").add_field(path.as_str()).finish();
        let (digest, files, is_script): (Digest, _, _) = self.get_or_compute(key, |reads| {
            let mut program = ProgramFiles::default();
            let is_script = program.add_program(self, &path, reads)?;
            Ok((program.finish_digest(), program.files, is_script))
        })?;
        let format1_recipe = Format1Recipe::Program(path.clone());
        let argv = [&[path.into_string()], arguments].concat();
        Ok(Tool { argv, digest: digest.0, files, is_script, format1_recipe })
    }

    /// Runs a command, or returns its cached output. Any exit status is a result, but termination
    /// by a signal is an error.
    pub fn run_tool(&self, command: &ToolCommand) -> Result<CommandOutput> {
        let get_variable = |name: &String| {
            Some((name.clone(), self.runner.options.environment.get(name)?.clone()))
        };
        let variables = &command.variables.iter().filter_map(get_variable).collect::<Vec<_>>();
        let Tool { argv, digest, files, .. } = self.identify_tool(&command.argv)?;
        let dir = self.runner.to_absolute(command.dir.as_deref().unwrap_or("".into()));
        let mut key = self.start_key("tool run");
        key.add_field(digest).add_fields(&argv).add_field(dir.as_str()).add_field(&command.stdin);
        key.add_fields(variables.iter().flat_map(|(name, value)| [name, value]));
        key.add_fields(command.inputs.iter().map(|path| path.as_str()));
        if command.is_user_command {
            key.add_field(self.runner.get_variable("HOME").unwrap_or(""))
                .add_field(cache::get_boot_id());
        }
        let run_command = |reads: &mut AccessedPaths| {
            reads.searched_paths.extend_from_slice(&command.inputs);
            let purpose = command.argv.join(" ");
            let trace = Some(TraceSink { reads, hashed_files: &files });
            let command_spec = CommandSpec {
                purpose: &purpose,
                argv,
                dir: Some(&dir),
                variables,
                stdin: &command.stdin,
                decode_stdout: None,
                trace,
            };
            let output = self.runner.run_tool(command_spec);
            self.clear_stat_cache();
            let output = output?;
            // A shell reports these when it cannot start a command, or the command is killed.
            reads.is_incomplete |= output.status >= 126;
            Ok(output)
        };
        if command.is_user_command && self.runner.options.reruns_user_commands {
            self.recompute(key.finish(), run_command)
        } else {
            self.get_or_compute(key.finish(), run_command)
        }
    }

    /// Starts the cache key of a result that may depend on `PATH` and the toolchain variables.
    pub(crate) fn start_key(&self, purpose: &str) -> Hasher {
        let mut key = Hasher::new(purpose);
        key.add_field(self.runner.get_variable("PATH").unwrap_or(""));
        key.add_fields(self.runner.variables.iter().flat_map(|(name, value)| [name, value]));
        key
    }

    pub(crate) fn require_program(&self, name: &str) -> Result<Utf8PathBuf> {
        self.find_program(name, &[]).ok_or_else(|| {
            let (message, hint) = if name.contains('/') {
                (format!("`{name}` is not an executable file"), "check the path")
            } else {
                (format!("cannot find `{name}` in PATH"), "install it, or specify its path")
            };
            Error::new(ErrorKind::NotFound, message).hint(hint)
        })
    }

    pub(crate) fn list_programs(
        &self,
        name: &str,
        dirs: &[Utf8PathBuf],
    ) -> impl Iterator<Item = Utf8PathBuf> {
        self.list_candidate_paths(name, dirs)
            .into_iter()
            .map(|path| self.runner.to_absolute(path))
            .filter(|path| is_program(path))
    }

    /// Like [`Prober::find_program`], and records the searched paths in `reads`.
    pub(crate) fn find_and_record_program(
        &self,
        name: &str,
        dirs: &[Utf8PathBuf],
        reads: &mut AccessedPaths,
    ) -> Option<Utf8PathBuf> {
        for path in self.list_candidate_paths(name, dirs) {
            let absolute_path = self.runner.to_absolute(&path);
            if is_program(&absolute_path) {
                reads.programs.push(path);
                return Some(absolute_path);
            }
            reads.searched_paths.push(path);
        }
        None
    }

    /// A relative path stays relative, so that another project revalidates it against its own
    /// files.
    fn list_candidate_paths(&self, name: &str, dirs: &[Utf8PathBuf]) -> Vec<Utf8PathBuf> {
        if name.contains('/') {
            return vec![name.trim_start_matches("./").into()];
        }
        let dirs = dirs.iter().map(AsRef::as_ref).chain(self.runner.split_path_variable("PATH"));
        dirs.map(|dir| dir.join(name)).collect()
    }
}

fn is_program(path: &Utf8Path) -> bool {
    use std::os::unix::fs::PermissionsExt;
    path.metadata()
        .is_ok_and(|metadata| metadata.is_file() && metadata.permissions().mode() & 0o111 != 0)
}
