//! Configures, builds and installs a CMake project into an output directory of its step.

mod inputs;
pub mod launcher;
mod log;
mod variables;

use std::fs;

use camino::{Utf8Path, Utf8PathBuf};
use gantry_base::fs::remove_path;
use gantry_config::environment::Environment;
use gantry_diagnostics::diagnostic::{Diagnostic, IoContext, Result};
use gantry_diagnostics::event::Events;
use gantry_plan::external_sources;
use gantry_plan::plan::{OUTSIDE_PREFIX, glob};

use self::log::Log;
use super::{JobArguments, catch_panic, write_depfile};

/// The `cmake` crate requires a Rust triple, from which it infers a toolchain. Every inferred value
/// is overridden, so any supported triple works.
const UNUSED_TRIPLE: &str = "x86_64-unknown-linux-gnu";

/// Relative paths start from the project root, which is the working directory.
pub struct Job {
    source: Utf8PathBuf,
    build_dir: Utf8PathBuf,
    /// Persists between runs, so that builds are incremental.
    workspace: Utf8PathBuf,
    /// Receives the installed tree.
    output: Utf8PathBuf,
    /// Receives a copy of the shared libraries.
    runtime_output: Option<Utf8PathBuf>,
    depfile: Utf8PathBuf,
    /// Contains the paths of the project and the build directory, one per line. A result that embeds
    /// either path lists this file as an input, so it is not reused at another location.
    location_file: Utf8PathBuf,
    /// The files that the installed tree must contain.
    expected_files: Vec<Utf8PathBuf>,
    generator: String,
    variables: variables::Variables,
}

impl Job {
    pub fn from_arguments(arguments: &mut JobArguments) -> Result<Job> {
        // This digest only makes the step's command change with the tools and the passed variables,
        // which invalidates the build tree.
        arguments.take_required::<String>("tools")?;
        Ok(Job {
            source: arguments.take_required("source")?,
            build_dir: arguments.take_required("build-dir")?,
            workspace: arguments.take_required("work")?,
            output: arguments.take_required("output")?,
            runtime_output: arguments.take_optional("runtime-output")?,
            depfile: arguments.take_required("depfile")?,
            location_file: arguments.take_required("location")?,
            expected_files: arguments.take_all("expect"),
            generator: arguments.take_required("generator")?,
            variables: variables::Variables::from_arguments(arguments)?,
        })
    }

    pub fn build_project(self, environment: &Environment, events: &Events) -> Result<()> {
        let root = Utf8Path::new(".").canonicalize_utf8().io_context("find", "the project")?;
        let (source, workspace) =
            (make_absolute(&root, &self.source), make_absolute(&root, &self.workspace));
        let build_dir = make_absolute(&root, &self.build_dir);
        let (build_tree, staging_dir) = (workspace.join("build"), workspace.join("stage"));
        let variables = self.variables.resolve_values(&root, &build_dir)?;

        fs::create_dir_all(&workspace).io_context("create", &workspace)?;
        remove_path(&staging_dir).io_context("remove", &staging_dir)?;

        let mut config = cmake::Config::new(&source);
        config.target(UNUSED_TRIPLE).host(UNUSED_TRIPLE).no_default_flags(true);
        config.out_dir(&workspace).generator(&self.generator).profile(&self.variables.build_type);
        // CMake would write the fixed `PWD` of steps into the build files as if it were a path.
        config.env("PWD", &build_tree).build_target("all");
        for (name, value) in &variables {
            // CMake strips one pair of single quotes, and unquoted trailing whitespace.
            if value.ends_with(['\'', ' ', '\t']) {
                config.define(name, format!("'{value}'"));
            } else {
                config.define(name, value);
            }
        }
        if self.generator == "Ninja" {
            config.build_arg("-dkeepdepfile");
        }
        let log = Log::capture_output(workspace.join("log"))?;
        // CMake omits the `install` target when the path of the build tree contains `$`.
        let argv = [environment.get("CMAKE").unwrap_or("cmake"), "--install", "."];
        let mut install_command = environment.create_command(&argv, &build_tree);
        install_command.env("PWD", &build_tree).env("DESTDIR", &staging_dir);
        let is_success = catch_panic(|| config.build()).is_ok()
            && install_command.status().is_ok_and(|status| status.success());
        let restore_paths = |text: &str| launcher::restore_paths(text, &root, &build_dir);
        let diagnostics =
            restore_paths(&log.finish_capture(&self.variables.list_user_variables())?);

        let compiled_files = inputs::list_compiled_files(&build_tree, &workspace, &restore_paths)?;
        let mut read_files: Vec<_> =
            compiled_files.iter().map(|path| make_relative(&root, path)).collect();
        // The build tree is reused after a compile error only if this depfile exists.
        if build_tree.join(inputs::GENERATION_STAMP).exists() {
            write_depfile(&self.depfile, &read_files)?;
        }
        if !is_success {
            let failure = Diagnostic::error(format!("CMake could not build `{}`", self.source));
            let hint = format!("the full log is in `{}`", self.workspace.join("log"));
            return Err(failure.note(diagnostics).hint(hint).into_failure());
        }
        if !diagnostics.is_empty() {
            events.emit_text(diagnostics);
        }

        let installed_tree = workspace.join("installed");
        self.collect_installed_files(&staging_dir, &installed_tree)?;
        self.check_expected_files(&installed_tree)?;
        if self.embeds_location(&installed_tree)? {
            read_files.push(&self.location_file);
        }
        self.move_to_outputs(&installed_tree)?;
        write_depfile(&self.depfile, read_files)
    }

    /// Moves the prefix in `staging_dir` to `installed_tree`, and other files, such as `/etc`, to a
    /// subdirectory of it.
    fn collect_installed_files(
        &self,
        staging_dir: &Utf8Path,
        installed_tree: &Utf8Path,
    ) -> Result<()> {
        let prefix = staging_dir.join(self.variables.prefix.trim_start_matches('/'));
        remove_path(installed_tree).io_context("remove", installed_tree)?;
        let rename_result =
            fs::create_dir_all(&prefix).and_then(|()| fs::rename(&prefix, installed_tree));
        rename_result.io_context("write", installed_tree)?;
        if staging_dir.exists() && !external_sources::list_utf8_files(staging_dir)?.is_empty() {
            fs::rename(staging_dir, installed_tree.join(OUTSIDE_PREFIX))
                .io_context("write", installed_tree)?;
        }
        Ok(())
    }

    fn check_expected_files(&self, installed_tree: &Utf8Path) -> Result<()> {
        let Some(missing_file) =
            self.expected_files.iter().find(|file| !installed_tree.join(file).exists())
        else {
            return Ok(());
        };
        let libraries =
            glob::expand_pattern(installed_tree, "".into(), "lib/lib*", &Default::default())?;
        let hint = "`libraries` must name libraries that the CMake project installs in `lib`";
        let failure =
            Diagnostic::error(format!("`{}` did not install `{missing_file}`", self.source));
        Err(failure.hint(hint).suggest_closest(missing_file.as_str(), &libraries).into_failure())
    }

    fn embeds_location(&self, installed_tree: &Utf8Path) -> Result<bool> {
        let locations =
            fs::read_to_string(&self.location_file).io_context("read", &self.location_file)?;
        for file in glob::list_files_recursively(installed_tree, "".into())? {
            let bytes = fs::read(installed_tree.join(&file)).io_context("read", &file)?;
            if locations
                .lines()
                .any(|location| memchr::memmem::find(&bytes, location.as_bytes()).is_some())
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn move_to_outputs(&self, installed_tree: &Utf8Path) -> Result<()> {
        if let Some(runtime_dir) = &self.runtime_output {
            fs::create_dir_all(runtime_dir).io_context("create", runtime_dir)?;
            let library_dir = installed_tree.join("lib");
            for name in glob::expand_pattern(&library_dir, "".into(), "*.so*", &Default::default())?
            {
                let (source_path, destination_path) =
                    (library_dir.join(&name), runtime_dir.join(&name));
                match fs::read_link(&source_path) {
                    Ok(target) => std::os::unix::fs::symlink(target, &destination_path),
                    Err(_) => fs::copy(&source_path, &destination_path).map(drop),
                }
                .io_context("write", &destination_path)?;
            }
        }
        fs::rename(installed_tree, &self.output).io_context("write", &self.output)
    }
}

fn make_absolute(root: &Utf8Path, path: &Utf8Path) -> Utf8PathBuf {
    glob::join_path(root, path.as_str())
}

fn make_relative<'a>(root: &Utf8Path, path: &'a Utf8Path) -> &'a Utf8Path {
    path.strip_prefix(root).unwrap_or(path)
}
