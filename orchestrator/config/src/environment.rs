//! The process environment, read once.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::process::Command;

use camino::{Utf8Path, Utf8PathBuf};
use gantry_base::fs::can_write_in;
use gantry_base::process::{Process, ProcessRunner};
use gantry_diagnostics::diagnostic::{Diagnostic, IoContext, Result};
use gantry_diagnostics::origin::{Located, Origin};

/// Contains credentials, so it is never passed to a child process.
pub const REMOTE_HEADERS: &str = "GANTRY_REMOTE_HEADERS";

#[derive(Clone, Debug, Default)]
pub struct Environment {
    variables: BTreeMap<String, String>,
    /// The original bytes of non-UTF-8 variables. `variables` has their lossy conversions.
    non_utf8_variables: BTreeMap<OsString, OsString>,
    pub current_dir: Utf8PathBuf,
}

impl Environment {
    pub fn capture() -> Result<Environment> {
        let current_dir = std::env::current_dir().io_context("find", "the current directory")?;
        let current_dir = Utf8PathBuf::from_path_buf(current_dir).map_err(|path| {
            Diagnostic::error(format!("the path `{}` is not UTF-8", path.display()))
        })?;
        Ok(Environment::new(std::env::vars_os(), current_dir))
    }

    /// Removes the variables that `cargo run` adds, so `cargo xtask` and `gantry` run the same
    /// commands.
    pub fn new(
        variables: impl IntoIterator<Item = (OsString, OsString)>,
        current_dir: Utf8PathBuf,
    ) -> Environment {
        let entries = variables.into_iter();
        let (mut variables, mut non_utf8_variables) = (BTreeMap::new(), BTreeMap::new());
        for (name, value) in entries {
            variables.insert(name.to_string_lossy().into(), value.to_string_lossy().into());
            if value.to_str().is_none() && name != REMOTE_HEADERS {
                non_utf8_variables.insert(name, value);
            }
        }
        if variables.contains_key("CARGO_MANIFEST_DIR") {
            remove_cargo_library_dirs(&mut variables);
        }
        variables.retain(|name, _| name == "CARGO_MAKEFLAGS" || !is_cargo_variable(name));
        Environment { variables, non_utf8_variables, current_dir }
    }

    /// An empty variable counts as unset, as it does for `configure` scripts.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.variables.get(name).map(String::as_str).filter(|value| !value.is_empty())
    }

    pub fn get_located(&self, name: &str) -> Option<Located<&str>> {
        let value = self.get(name)?;
        Some(Located::new(value, Origin::Environment { name: name.into(), value: value.into() }))
    }

    pub fn set(&mut self, name: &str, value: &str) {
        if self
            .variables
            .insert(name.into(), value.into())
            .is_none_or(|old_value| old_value != value)
        {
            self.non_utf8_variables.remove(OsStr::new(name));
        }
    }

    /// Rejects a non-UTF-8 variable for which `is_relevant` is true, because its lossy conversion
    /// would refer to different files.
    pub fn reject_non_utf8(&self, is_relevant: impl Fn(&str) -> bool) -> Result<()> {
        let mut names = self.non_utf8_variables.keys().filter_map(|name| name.to_str());
        match names.find(|name| is_relevant(name)).and_then(|name| self.get_located(name)) {
            Some(variable) => Err(Diagnostic::error("this variable is not UTF-8")
                .with_origin(&variable.origin)
                .hint("rename the file or directory, or write the bytes in a C string as `\\351`")
                .into()),
            None => Ok(()),
        }
    }

    pub fn is_non_utf8(&self, name: &str) -> bool {
        self.non_utf8_variables.contains_key(OsStr::new(name))
    }

    /// The value of `PWD`, if it reaches the current directory through a symbolic link.
    pub fn get_logical_dir(&self) -> Option<&Utf8Path> {
        let dir = Utf8Path::new(self.get("PWD")?);
        let is_current_dir =
            || dir.canonicalize_utf8().is_ok_and(|real_path| real_path == self.current_dir);
        (dir != self.current_dir && is_current_dir()).then_some(dir)
    }

    /// The cache that build directories share. `None` if the user has no writable home directory.
    pub fn get_cache_dir(&self) -> Option<Utf8PathBuf> {
        let get_directory = |name| Some(self.current_dir.join(self.get(name)?));
        // Package builders set `HOME` to a nonexistent directory, which must not be created.
        let get_home_cache =
            || Some(get_directory("HOME").filter(|home| home.is_dir())?.join(".cache"));
        let get_default_dir =
            || Some(get_directory("XDG_CACHE_HOME").or_else(get_home_cache)?.join("gantry"));
        get_directory("GANTRY_CACHE_DIR")
            .or_else(|| get_default_dir().filter(|dir| can_write_in(dir)))
    }

    /// Creates the command of a tool such as git or curl, which receives all the user's variables.
    pub fn create_command(&self, argv: &[&str], dir: &Utf8Path) -> Command {
        let mut command = Command::new(argv[0]);
        command.args(&argv[1..]).current_dir(dir);
        command.env_clear().envs(self.list_variables()).envs(&self.non_utf8_variables);
        command
    }

    pub fn list_variables(&self) -> impl Iterator<Item = (&str, &str)> {
        let variables = self.variables.iter().map(|(name, value)| (name.as_str(), value.as_str()));
        variables.filter(|(name, _)| *name != REMOTE_HEADERS)
    }
}

/// Runs `command` to completion and returns its stdout. The arguments may contain a password, so an
/// error names only the program.
pub fn run_tool(command: Command) -> Result<String> {
    run_process(Process::new(command))
}

/// Like [`run_tool`], for a process with options.
pub fn run_process(process: Process) -> Result<String> {
    let program = process.command.get_program().display().to_string();
    let output = ProcessRunner::shared().run(process).io_context("run", &program)?;
    let [stdout, stderr] =
        [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes).into_owned());
    if output.is_success() {
        return Ok(stdout);
    }
    Err(Diagnostic::error(format!("`{program}` failed")).note(stdout).note(stderr).into_failure())
}

fn is_cargo_variable(name: &str) -> bool {
    matches!(name, "CARGO" | "RUST_RECURSION_COUNT")
        || ["CARGO_", "RUSTUP_"].iter().any(|prefix| name.starts_with(prefix))
}

/// Cargo prepends its output directories and the Rust toolchain's to `LD_LIBRARY_PATH`.
fn remove_cargo_library_dirs(variables: &mut BTreeMap<String, String>) {
    let Some(path) = variables.remove("LD_LIBRARY_PATH") else { return };
    let is_rust_library_dir = |dir: &&str| {
        let dir = Utf8Path::new(dir);
        dir.components().any(|component| component.as_str() == "rustlib")
            || dir.join("rustlib").is_dir()
            || dir.ancestors().take(4).any(|ancestor| ancestor.join(".fingerprint").is_dir())
    };
    let user_dirs: Vec<_> = path.split(':').skip_while(is_rust_library_dir).collect();
    if !user_dirs.is_empty() {
        variables.insert("LD_LIBRARY_PATH".into(), user_dirs.join(":"));
    }
}
