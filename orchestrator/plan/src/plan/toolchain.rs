//! The compilers and archivers that steps run. Each is prepared once and shared by its steps.

use std::rc::Rc;
use std::sync::Arc;

use camino::Utf8Path;
use gantry_config::settings::{Settings, keys};
use gantry_diagnostics::diagnostic::{Diagnostic, Result};
use gantry_diagnostics::origin::Located;
use gantry_engine::graph::{
    Arg, Args, CURRENT_EXECUTABLE, Caching, Graph, InputDiscovery, Launcher, ToolEnvironment,
};
use gantry_probes::inputs::{Digest, Scanner};
use gantry_probes::options::{Class, parse_options};
use gantry_probes::{Compiler, Family, Format1Recipe, Language, Tool};
use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use super::context::{PlanError, PlanResult};
use super::{LinkRequirements, SkipReason};
use crate::flags::{Driver, FlagSet, FlagSets, Machine, OutputKind, ValidatedSettings};

/// A path to the working directory of every step that is the same in every checkout.
pub const WORKING_DIRECTORY: &str = "/proc/self/cwd";

/// Launchers that do not change the compiler's output.
const TRANSPARENT_LAUNCHERS: [&str; 4] = ["ccache", "distcc", "icecc", "sccache"];

pub struct Toolchains<'a> {
    validated_settings: &'a ValidatedSettings,
    flag_sets: FlagSets<'a>,
    compilers: FxHashMap<*const Compiler, Rc<CompilerCommand>>,
    used_tools: IndexSet<UsedTool>,
    pub scanner: Arc<Scanner>,
    archivers: FxHashMap<Machine, ToolCommand>,
}

/// A system program that host steps run.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct UsedTool {
    pub path: String,
    pub version: Option<String>,
    pub digest: Digest,
    pub format1_recipe: Format1Recipe,
}

/// A program that reads only the files that its arguments name.
#[derive(Clone)]
pub struct ToolCommand {
    pub argv: Args,
    pub tools: Arc<ToolEnvironment>,
    /// Set if the program is a wrapper script, which must be traced.
    pub discovery: Option<Arc<dyn InputDiscovery>>,
}

impl ToolCommand {
    pub fn new(tool: &Tool, tools: Arc<ToolEnvironment>) -> ToolCommand {
        let create_discovery =
            || Arc::new(super::discovery::Traced::default()) as Arc<dyn InputDiscovery>;
        ToolCommand {
            argv: tool.argv.iter().collect(),
            tools,
            discovery: tool.is_script.then(create_discovery),
        }
    }
}

pub struct CompilerCommand {
    pub compiler: Arc<Compiler>,
    pub argv: Args,
    pub launcher: Option<Arc<Launcher>>,
    portable_tools: Arc<ToolEnvironment>,
    location_dependent_tools: Arc<ToolEnvironment>,
    /// For a step whose output contains the build directory's path as given on its command line.
    pub build_dir_tools: Arc<ToolEnvironment>,
}

impl CompilerCommand {
    /// A location-dependent step gets the real `PWD`, which `gcov` and debuggers need.
    pub fn get_tools(&self, caching: Caching) -> Arc<ToolEnvironment> {
        Arc::clone(if caching == Caching::Shared {
            &self.portable_tools
        } else {
            &self.location_dependent_tools
        })
    }
}

impl<'a> Toolchains<'a> {
    pub fn new(validated_settings: &'a ValidatedSettings) -> Toolchains<'a> {
        Toolchains {
            validated_settings,
            flag_sets: validated_settings.create_flag_sets(),
            compilers: FxHashMap::default(),
            archivers: FxHashMap::default(),
            used_tools: IndexSet::new(),
            scanner: Arc::default(),
        }
    }

    /// The compiler and the final flags of a compile that adds `extra_flags` to the base flags.
    pub fn prepare_compile(
        &mut self,
        machine: Machine,
        language: Language,
        output: OutputKind,
        extra_flags: &[Located<String>],
    ) -> PlanResult<(Rc<CompilerCommand>, Arc<FlagSet>)> {
        self.get_driver(machine, language)?;
        let flags = self.flag_sets.build_compile_flags(machine, language, output, extra_flags)?;
        Ok((self.get_compiler_command(&flags.compiler)?, flags))
    }

    pub fn prepare_link(
        &mut self,
        machine: Machine,
        output: OutputKind,
        link_requirements: &LinkRequirements,
        package_arguments: &[&str],
    ) -> PlanResult<(Rc<CompilerCommand>, FlagSet)> {
        let language =
            if link_requirements.needs_cxx_runtime { Language::Cxx } else { Language::C };
        self.get_driver(machine, language)?;
        let (extra_flags, objects) = (&link_requirements.flags, &link_requirements.compiled_with);
        let libraries = link_requirements.libraries.iter().filter_map(|library| match library {
            Arg::Text(text) => Some(&**text),
            _ => None,
        });
        let libraries: Vec<_> = libraries.chain(package_arguments.iter().copied()).collect();
        let flags = self.flag_sets.build_link_flags(
            machine,
            language,
            output,
            extra_flags,
            objects,
            &libraries,
        )?;
        Ok((self.get_compiler_command(&flags.compiler)?, flags))
    }

    /// Creates the input discovery of a compile by `compiler`, which is traced unless `is_plain`.
    pub fn create_compile_discovery(
        &self,
        compiler: &Arc<Compiler>,
        is_plain: bool,
    ) -> Arc<dyn InputDiscovery> {
        let (compiler, scanner) = (Arc::clone(compiler), Arc::clone(&self.scanner));
        Arc::new(super::discovery::Compile { compiler, scanner, is_plain })
    }

    /// Skips the target if `language` is C++ and `machine` has no C++ compiler.
    pub fn get_driver(&self, machine: Machine, language: Language) -> PlanResult<&'a Driver> {
        match self.validated_settings.get_driver(machine, language) {
            Ok(driver) => Ok(driver),
            Err(_) if self.validated_settings.is_cxx_compiler_missing(machine, language) => {
                let hint = "install one (Debian: g++), or set `CXX` to its path";
                Err(PlanError::Skipped(SkipReason::new("no C++ compiler was found", hint)))
            }
            Err(error) => Err(error.into()),
        }
    }

    fn get_compiler_command(&mut self, compiler: &Arc<Compiler>) -> Result<Rc<CompilerCommand>> {
        if let Some(command) = self.compilers.get(&Arc::as_ptr(compiler)) {
            return Ok(command.clone());
        }
        let launcher = find_launcher(self.validated_settings, compiler)?;
        let create_command = || {
            let digests = [Digest(compiler.digest)];
            let Settings { root, build_dir, .. } = &self.validated_settings.settings;
            let build_dir = build_dir.strip_prefix(root).unwrap_or(build_dir);
            self.used_tools.insert(UsedTool {
                path: compiler.argv[0].clone(),
                version: Some(compiler.version.to_string()),
                digest: digests[0],
                format1_recipe: compiler.format1_recipe.clone(),
            });
            Rc::new(CompilerCommand {
                compiler: compiler.clone(),
                argv: compiler.argv.iter().collect(),
                launcher,
                portable_tools: create_portable_tools(&digests),
                build_dir_tools: create_portable_tools(&[
                    digests[0],
                    Digest::from_bytes(build_dir.as_str()),
                ]),
                location_dependent_tools: ToolEnvironment::new(
                    &digests,
                    vec![("PWD".into(), root.to_string())],
                ),
            })
        };
        Ok(self.compilers.entry(Arc::as_ptr(compiler)).or_insert_with(create_command).clone())
    }

    pub fn get_archiver(&mut self, machine: Machine) -> Result<ToolCommand> {
        if !self.archivers.contains_key(&machine) {
            let tool = self.validated_settings.get_archiver(machine)?;
            let tools = ToolEnvironment::new(&[self.record_tool(&tool)], Vec::new());
            self.archivers.insert(machine, ToolCommand::new(&tool, tools));
        }
        Ok(self.archivers[&machine].clone())
    }

    /// Identifies the system program at `program`, and records it as used.
    pub fn identify_program(&mut self, program: &Utf8Path) -> Result<Tool> {
        let tool = self.validated_settings.prober.identify_tool(&[program.to_string()])?;
        self.record_tool(&tool);
        Ok(tool)
    }

    pub fn record_tool(&mut self, tool: &Tool) -> Digest {
        let digest = Digest(tool.digest);
        self.used_tools.insert(UsedTool {
            path: tool.argv[0].clone(),
            version: None,
            digest,
            format1_recipe: tool.format1_recipe.clone(),
        });
        digest
    }

    /// Rejects contradictions among the requested flags, and returns the tools that were used.
    pub fn finish(self) -> Result<Vec<UsedTool>> {
        self.flag_sets.finish()?;
        Ok(self.used_tools.into_iter().collect())
    }
}

/// The `launcher` setting, or else the tokens before the compiler, as in `CC="ccache gcc"`.
fn find_launcher(
    validated_settings: &ValidatedSettings,
    compiler: &Compiler,
) -> Result<Option<Arc<Launcher>>> {
    let mut arguments = validated_settings.settings.get_command(keys::LAUNCHER);
    match arguments.first_mut() {
        None => arguments = compiler.launcher.clone(),
        Some(name) => {
            let error = Diagnostic::error(format!("cannot find the launcher `{name}`"))
                .with_origin(&validated_settings.settings.get_origin(keys::LAUNCHER))
                .hint("install it, or pass `--set launcher=`");
            *name = validated_settings.prober.find_program(name, &[]).ok_or(error)?.into_string();
        }
    }
    // Unlike GCC, Clang would record the working directory of a remote compile.
    let compiler_flags =
        (compiler.family == Family::Clang).then(|| "-fdebug-compilation-dir=.".into());
    let is_transparent_launcher = |token: &String| {
        Utf8Path::new(token).file_name().is_some_and(|name| TRANSPARENT_LAUNCHERS.contains(&name))
    };
    let is_transparent = arguments.iter().all(is_transparent_launcher);
    if arguments.is_empty() {
        return Ok(None);
    }
    Ok(Some(Arc::new(Launcher::new(
        arguments,
        compiler_flags.into_iter().collect(),
        is_transparent,
    ))))
}

/// For programs whose output must be identical in every checkout.
pub fn create_portable_tools(identities: &[Digest]) -> Arc<ToolEnvironment> {
    ToolEnvironment::new(identities, vec![("PWD".into(), WORKING_DIRECTORY.into())])
}

/// Removes the paths of the project and the build directory from a compiler's output. `option` is a
/// prefix such as `-ffile-prefix-map=`.
pub fn create_prefix_maps(graph: &mut Graph, option: &'static str) -> [Arg; 2] {
    let build_dir =
        Arg::Joined([option.into(), graph.intern_build_path("").into(), "/=build/".into()].into());
    [format!("{option}{WORKING_DIRECTORY}=.").into(), build_dir]
}

/// The directories that `--sysroot` and `-isysroot` name among `flags`, other than `/`.
pub fn list_sysroots(flags: &[String]) -> impl Iterator<Item = &str> {
    let options = parse_options(flags).filter(|option| option.get_class() == Class::Sysroot);
    let sysroots = options.filter_map(|option| Some(option.get_value()?.trim_end_matches('/')));
    sysroots.filter(|sysroot| sysroot.starts_with('/'))
}

/// Strips the sysroot prefix from header paths in debug information and `__FILE__`.
pub fn map_sysroots(flags: &[String]) -> impl Iterator<Item = Arg> {
    list_sysroots(flags).map(|sysroot| format!("-ffile-prefix-map={sysroot}/=/").into())
}

/// A command that runs `job` in a new process of this program. The executable's path is resolved in
/// the child, so the command is the same under `gantry` and under any `xtask`.
pub fn create_worker_command(job: &'static str) -> Vec<Arg> {
    vec![CURRENT_EXECUTABLE.into(), "__worker".into(), "--".into(), job.into()]
}
