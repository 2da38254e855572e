//! Resolves a compiler specification to its driver, and finds the matching archiver.

use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};

use super::{Compiler, CompilerSpec, Family, Language};
use crate::inputs::Hasher;
use crate::options::parse_options;
use crate::{Error, ErrorKind, Format1Recipe, Prober, Result, Tool, Triple};

/// Programs that wrap a compiler command.
const LAUNCHERS: [&str; 6] = ["buildcache", "cachepot", "ccache", "distcc", "icecc", "sccache"];

impl Prober {
    /// Finds and identifies a compiler. No process is started while it is unchanged.
    pub fn compiler(&self, spec: &CompilerSpec) -> Result<Arc<Compiler>> {
        let command = if spec.command.is_empty() {
            self.find_default_compiler(spec)?
        } else {
            spec.command.clone()
        };
        let (launcher, mut argv) = self.split_launchers(&command)?;
        let has_target = |arguments: &[String]| {
            parse_options(arguments).any(|option| option.name() == "--target=")
        };
        let mut target =
            spec.target.as_ref().filter(|_| !has_target(&argv) && !has_target(&spec.flags));
        // The flags may be invalid for the default target, so the family is identified without
        // them.
        if target.is_some()
            && !argv[0].rsplit('/').next().is_some_and(|name| name.contains("clang"))
        {
            let family = self.identify_compiler(&argv, spec.language, &[])?.family;
            target = target.filter(|_| family == Family::Clang);
        }
        if let Some(target) = target {
            argv.push(format!(
                "--target={}",
                self.select_clang_target(Triple(target), &spec.flags)
            ));
        }
        let compiler = self.identify_compiler(&argv, spec.language, &spec.flags)?;
        Ok(Arc::new(Compiler { launcher, ..compiler }))
    }

    /// Clang finds a cross gcc's linker and start files only with that gcc's form of `target`.
    fn select_clang_target(&self, target: Triple, flags: &[String]) -> String {
        let has_sysroot = parse_options(flags).any(|option| option.name() == "--sysroot");
        let is_installed = |prefix: &String| {
            Triple(prefix).get_arch() == target.get_arch()
                && self.find_program(&format!("{prefix}-gcc"), &[]).is_some()
        };
        if target.get_libc().is_none() || has_sysroot {
            return target.to_llvm();
        }
        let prefix = target.list_tool_prefixes().into_iter().find(is_installed);
        prefix.as_deref().map_or(target, Triple).to_llvm()
    }

    /// The archiver that matches `compiler`, and that can index its LTO objects.
    pub fn find_archiver(&self, compiler: &Compiler) -> Result<Tool> {
        let driver = Utf8Path::new(&compiler.argv[0]);
        let real_path = driver.canonicalize_utf8().unwrap_or_else(|_| driver.into());
        let (triple, major) = (Triple(&compiler.driver_triple), compiler.version.major);
        let mut names = Vec::new();
        match compiler.family {
            Family::Clang => {
                names.push(real_path.with_file_name("llvm-ar").into_string());
                names.push(format!("llvm-ar-{major}"));
            }
            Family::Gcc => {
                let name = real_path.file_name().unwrap_or_default().replace("g++", "gcc");
                if let Some((before, after)) = name.rsplit_once("gcc") {
                    names.push(
                        real_path.with_file_name(format!("{before}gcc-ar{after}")).into_string(),
                    );
                }
            }
        }
        names.extend(triple.list_tool_prefixes().iter().map(|prefix| format!("{prefix}-ar")));
        names.push("ar".into());
        let found_command = names.iter().find_map(|name| self.find_program(name, &[]));
        let mut tool =
            self.identify_tool(&[found_command.map_or("ar".into(), Utf8PathBuf::into_string)])?;
        // gcc-ar only wraps the `ar` of the compiler's binutils.
        let mut hasher = Hasher::new("archiver");
        tool.digest = hasher.add_field(tool.digest).add_field(compiler.digest).finish().0;
        tool.format1_recipe =
            Format1Recipe::Archiver([tool.format1_recipe, compiler.format1_recipe.clone()].into());
        Ok(tool)
    }

    fn split_launchers(&self, command: &[String]) -> Result<(Vec<String>, Vec<String>)> {
        let is_launcher =
            |path: &Utf8Path| path.file_name().is_some_and(|name| LAUNCHERS.contains(&name));
        let launcher_count =
            command.iter().take_while(|argument| is_launcher(Utf8Path::new(argument))).count();
        let (launcher_arguments, rest) = command.split_at(launcher_count.min(command.len() - 1));
        let mut launcher = launcher_arguments.to_vec();
        if let Some(first) = launcher.first_mut() {
            *first = self.require_program(first)?.into_string();
        }
        let mut driver = self.require_program(&rest[0])?;

        // A directory of symbolic links with compiler names can route each compiler through a
        // launcher.
        let resolve_launcher_link = |path: &Utf8Path| {
            path.canonicalize_utf8().ok().filter(|real_path| is_launcher(real_path))
        };
        if let Some(real_path) = resolve_launcher_link(&driver) {
            let name = driver.file_name().unwrap_or_default().to_owned();
            let real_compiler =
                self.list_programs(&name, &[]).find(|path| resolve_launcher_link(path).is_none());
            driver = real_compiler.ok_or_else(|| {
                let message =
                    format!("`{driver}` is a launcher, and PATH has no compiler of that name");
                Error::new(ErrorKind::NotFound, message)
                    .hint("specify the compiler after the launcher")
            })?;
            if launcher.is_empty() {
                launcher.push(real_path.into_string());
            }
        }
        Ok((launcher, [&[driver.into_string()], &rest[1..]].concat()))
    }

    /// The compiler that the cc crate selects, honouring variables such as `CC_<target>`.
    fn find_default_compiler(&self, spec: &CompilerSpec) -> Result<Vec<String>> {
        let is_cxx = spec.language == Language::Cxx;
        let (variable_name, gnu, clang) =
            if is_cxx { ("CXX", "g++", "clang++") } else { ("CC", "gcc", "clang") };
        if let Some(command) = self.read_compiler_variable(spec, variable_name, gnu) {
            return Ok(command);
        }
        let is_installed = |name: &String| self.find_program(name, &[]).is_some();
        let target = spec.target.as_deref().map(Triple);
        let prefixes = target.into_iter().flat_map(Triple::list_tool_prefixes);
        let prefixed_name = prefixes.map(|prefix| format!("{prefix}-{gnu}")).find(is_installed);
        if let Some(name) = prefixed_name {
            return Ok(vec![name]);
        }
        let default_name = match &spec.target {
            None => Some(if is_cxx { "c++" } else { "cc" }.to_owned()),
            // cc reads the process environment, and would return the host compiler.
            Some(_) if std::env::var_os(variable_name).is_some() => None,
            Some(target) => {
                let key = Hasher::new("default compiler")
                    .add_field(variable_name)
                    .add_field(target)
                    .finish();
                self.get_or_compute(key, |_| Ok(query_cc(target, is_cxx)))?
            }
        };
        let host_triple = get_host_triple();
        let candidates = match target {
            None => vec![gnu, clang],
            // The native gcc supports this target with a flag such as `-m32`.
            Some(target)
                if (target.get_arch_family(), target.get_libc())
                    == (
                        Triple(&host_triple).get_arch_family(),
                        Triple(&host_triple).get_libc(),
                    ) =>
            {
                vec![clang, gnu]
            }
            Some(_) => vec![clang],
        };
        let mut candidates =
            default_name.into_iter().chain(candidates.into_iter().map(String::from));
        let found_command = candidates.find(is_installed).map(|name| vec![name]);
        found_command.ok_or_else(|| {
            let language = if is_cxx { "C++" } else { "C" };
            let (purpose, example) = match &spec.target {
                Some(target) => (format!(" for `{target}`"), format!("{target}-{gnu}")),
                None => (String::new(), gnu.into()),
            };
            Error::new(ErrorKind::NotFound, format!("cannot find a {language} compiler{purpose}"))
                .hint(format!("install `{example}`, or set {variable_name}"))
        })
    }

    /// The command in one of Cargo's conventional variables, such as `CC_<target>` or `HOST_CC`.
    fn read_compiler_variable(
        &self,
        spec: &CompilerSpec,
        variable_name: &str,
        gnu_name: &str,
    ) -> Option<Vec<String>> {
        let host = get_host_triple();
        let target = spec.target.as_deref().map_or(host.clone(), to_rust_triple);
        let variable_prefix = if target == host { "HOST" } else { "TARGET" };
        let names = [
            format!("{variable_name}_{target}"),
            format!("{variable_name}_{}", target.replace(['-', '.'], "_")),
            format!("{variable_prefix}_{variable_name}"),
        ];
        match names.iter().find_map(|name| self.runner.get_variable(name)).map(str::trim) {
            Some(path) if Utf8Path::new(path).is_file() => Some(vec![path.to_owned()]),
            Some(command) if !command.is_empty() => {
                Some(command.split_whitespace().map(Into::into).collect())
            }
            _ => {
                let prefix =
                    self.runner.get_variable("CROSS_COMPILE").filter(|_| target != host)?;
                Some(vec![format!("{}-{gnu_name}", prefix.trim_end_matches('-'))])
            }
        }
    }
}

/// The cross compiler that the cc crate selects for `target`.
fn query_cc(target: &str, is_cxx: bool) -> Option<String> {
    let mut build = cc::Build::new();
    build
        .cpp(is_cxx)
        .host(&get_host_triple())
        .target(&to_rust_triple(target))
        .opt_level(0)
        .debug(false);
    build.cargo_metadata(false).cargo_warnings(false).cargo_output(false).cargo_debug(false);
    let tool = build.no_default_flags(true).inherit_rustflags(false).try_get_compiler().ok()?;
    // For an unknown target, cc selects the native compiler.
    Some(tool.path().to_str()?.to_owned()).filter(|name| !matches!(name.as_str(), "cc" | "c++"))
}

fn get_host_triple() -> String {
    let arch = match std::env::consts::ARCH {
        "x86" => "i686",
        "riscv64" => "riscv64gc",
        other => other,
    };
    match std::env::consts::OS {
        "linux" => format!("{arch}-unknown-linux-gnu"),
        "macos" => format!("{arch}-apple-darwin"),
        other => format!("{arch}-unknown-{other}"),
    }
}

/// Rust's triples always include a vendor.
fn to_rust_triple(triple: &str) -> String {
    match triple.split_once('-') {
        Some((arch, rest)) if rest.starts_with("linux-") => format!("{arch}-unknown-{rest}"),
        _ => triple.into(),
    }
}
