//! The compiler launcher of a CMake build with link-time optimisation.
//!
//! CMake passes absolute paths to compilers, and no flag removes those from an LTO object. The
//! launcher rewrites them to use two symlinks in the working directory, which have the same names
//! in every checkout. It also adds the LTO flags, so that they do not affect CMake's own checks.

use std::io::ErrorKind;
use std::os::unix::fs::symlink;
use std::os::unix::process::CommandExt;
use std::process::Command;

use camino::{Utf8Path, Utf8PathBuf};
use gantry_diagnostics::diagnostic::{Error, IoContext, Result};
use gantry_plan::plan::WORKING_DIRECTORY;
use gantry_probes::options::{Class, parse_options};

use crate::worker::{JobArguments, SUBCOMMAND};

const PROJECT_LINK: &str = ".gantry-project/";
const BUILD_LINK: &str = ".gantry-build/";

pub struct Job {
    root: Utf8PathBuf,
    build_dir: Utf8PathBuf,
    lto_flags: Vec<String>,
    /// The compile or link command. It is not empty.
    command: Vec<String>,
}

pub fn is_lto_flag(flag: &str) -> bool {
    ["-flto", "-fno-lto", "-ffat-lto", "-fno-fat-lto", "-fwhole-program-vtables"]
        .iter()
        .any(|prefix| flag.starts_with(prefix))
}

/// Returns the arguments that start this job. CMake prepends them to a compile or link command.
pub fn create_command(
    root: &Utf8Path,
    build_dir: &Utf8Path,
    flags: &[String],
) -> Result<Vec<String>> {
    let program = std::env::current_exe().io_context("find", "gantry")?;
    let mut argv = vec![program.to_string_lossy().into_owned()];
    argv.extend([SUBCOMMAND, "--", "cmake-launcher"].map(String::from));
    argv.extend([format!("--root={root}"), format!("--build-dir={build_dir}")]);
    argv.extend(flags.iter().map(|flag| format!("--flag={flag}")));
    argv.push("--".into());
    Ok(argv)
}

/// Replaces the symlink prefixes in the compiler output `text` with the original paths.
pub fn restore_paths(text: &str, root: &Utf8Path, build_dir: &Utf8Path) -> String {
    text.replace(PROJECT_LINK, &format!("{root}/")).replace(BUILD_LINK, &format!("{build_dir}/"))
}

impl Job {
    pub fn from_arguments(arguments: &mut JobArguments) -> Result<Job> {
        let command = arguments.take_trailing();
        if command.is_empty() {
            return Err(Error::failed("the CMake launcher has no command after `--`"));
        }
        Ok(Job {
            root: arguments.take_required("root")?,
            build_dir: arguments.take_required("build-dir")?,
            lto_flags: arguments.take_all("flag"),
            command,
        })
    }

    pub fn exec_compiler(self) -> Result<()> {
        // The build directory may be inside the project, so it is tried first.
        let links = [(&self.build_dir, BUILD_LINK), (&self.root, PROJECT_LINK)];
        for (directory, link) in links {
            match symlink(directory, link.trim_end_matches('/')) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
                result => result.io_context("create", link)?,
            }
        }
        let rewrite_path = |path: &str| {
            let path = Utf8Path::new(path);
            links.iter().find_map(|(directory, link)| {
                Some(format!("{link}{}", path.strip_prefix(directory).ok()?))
            })
        };
        let mut command = Command::new(&self.command[0]);
        command.env("PWD", WORKING_DIRECTORY);
        for option in parse_options(&self.command[1..]) {
            let is_header_path =
                matches!(option.get_class(), Class::IncludeDirectory | Class::ForcedInclude);
            match option.get_input_path().filter(|_| is_header_path).and_then(rewrite_path) {
                Some(path) => command.args(option.replace_value(&path)),
                None => command.args(
                    option
                        .tokens
                        .iter()
                        .map(|token| rewrite_path(token).unwrap_or_else(|| token.clone())),
                ),
            };
        }
        let prefix_maps = [(WORKING_DIRECTORY, "."), (PROJECT_LINK, "./"), (BUILD_LINK, "build/")];
        command.args(prefix_maps.map(|(from, to)| format!("-ffile-prefix-map={from}={to}")));
        // A project may disable LTO for some of its files.
        if !self.lto_flags.is_empty() && !self.command.iter().any(|argument| argument == "-fno-lto")
        {
            let object = self.command.iter().skip_while(|argument| *argument != "-o").nth(1);
            command
                .args(&self.lto_flags)
                .args(object.map(|object| format!("-frandom-seed={object}")));
        }
        Err(command.exec()).io_context("run", &self.command[0])
    }
}
