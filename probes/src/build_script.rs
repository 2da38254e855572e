//! Probing from a Cargo build script.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};
use gantry_base::watched_paths::WatchedPaths;

use crate::error::IoContext;
use crate::header::{self, Define};
use crate::variables::list_built_in_names;
use crate::{
    Answer, Check, CompilerSpec, Context, Error, ErrorKind, Execution, Language, Options, Probe,
    Prober, Result, Value,
};

/// Runs checks with the compiler and the flags of a [`cc::Build`].
///
/// Answers are cached in `GANTRY_CACHE_DIR` if that is set, and otherwise in `OUT_DIR`. When cross
/// compiling, programs are run by Cargo's runner for the target, if the environment names one.
pub struct BuildScript {
    prober: Prober,
    context: Context,
    out_dir: Utf8PathBuf,
    checks: Vec<(Option<String>, Probe)>,
}

impl BuildScript {
    /// For C. Set the build's flags, defines and include directories first.
    pub fn new(build: &cc::Build) -> Result<BuildScript> {
        BuildScript::for_language(build, Language::C)
    }

    /// For C, or for C++ if the build has `cpp(true)`.
    pub fn for_language(build: &cc::Build, language: Language) -> Result<BuildScript> {
        let to_string = |argument: &OsStr| argument.to_string_lossy().into_owned();
        let tool = build
            .try_get_compiler()
            .map_err(|error| Error::new(ErrorKind::NotFound, error.to_string()))?;
        let mut environment: BTreeMap<_, _> = std::env::vars_os()
            .map(|(name, value)| (to_string(&name), to_string(&value)))
            .collect();
        environment
            .extend(tool.get_envs().map(|(name, value)| (to_string(name), to_string(value))));
        let get_variable =
            |name: &str| environment.get(name).filter(|value| !value.is_empty()).cloned();
        let out_dir: Utf8PathBuf = get_variable("OUT_DIR")
            .ok_or_else(|| {
                Error::rejected("OUT_DIR is not set").hint("outside a build script, use `Prober`")
            })?
            .into();
        let target = get_variable("TARGET").unwrap_or_default();
        let runner = format!("CARGO_TARGET_{}_RUNNER", crate::to_macro_name(&target));
        let execution = match get_variable(&runner) {
            _ if get_variable("HOST").is_none_or(|host| host == target) => Execution::Native,
            Some(command) => {
                Execution::Emulator(command.split_whitespace().map(Into::into).collect())
            }
            None => Execution::Unavailable,
        };
        let cache_dir = Some(get_variable("GANTRY_CACHE_DIR").map_or(out_dir.clone(), Into::into));
        let jobs = get_variable("NUM_JOBS").and_then(|jobs| jobs.parse().ok());
        let work_dir = std::env::current_dir().io_context("find", "the current directory")?;
        let options = Options::new(to_string(work_dir.as_os_str()).into(), environment);
        let mut prober =
            Prober::new(Options { cache_dir, jobs: jobs.unwrap_or(options.jobs), ..options });
        prober.record_inputs();

        let command = tool.to_command();
        let mut arguments: Vec<_> =
            [command.get_program()].into_iter().chain(command.get_args()).map(to_string).collect();
        let first_flag_index = arguments
            .iter()
            .position(|argument| argument.starts_with('-'))
            .unwrap_or(arguments.len());
        let flags = arguments.split_off(first_flag_index);
        let spec =
            CompilerSpec { language, command: arguments, target: None, flags: flags.clone() };
        let context = Context { flags, execution, ..Context::new(prober.compiler(&spec)?) };
        Ok(BuildScript { prober, context, out_dir, checks: Vec::new() })
    }

    /// The context of the checks that are added after this call, such as their libraries.
    pub fn context(&mut self) -> &mut Context {
        &mut self.context
    }

    /// Adds `check` with its [conventional name](Check::macro_name), to be compiled after
    /// `includes`.
    pub fn check(&mut self, includes: &[&str], check: Check) -> &mut BuildScript {
        self.add_check(check.macro_name(), includes, check)
    }

    /// Adds `check` with the macro name `name`.
    pub fn check_as(&mut self, name: &str, includes: &[&str], check: Check) -> &mut BuildScript {
        self.add_check(Some(name.into()), includes, check)
    }

    fn add_check(
        &mut self,
        name: Option<String>,
        includes: &[&str],
        check: Check,
    ) -> &mut BuildScript {
        let mut context = self.context.clone();
        context.includes.extend(includes.iter().map(|name| name.to_string()));
        self.checks.push((name, Probe { context: Arc::new(context), check }));
        self
    }

    /// Runs all the checks as one batch.
    pub fn run(self) -> Result<ProbeResults> {
        let (names, probes): (Vec<_>, Vec<_>) = self.checks.into_iter().unzip();
        let mut used_names = BTreeSet::new();
        let validate_name = |(name, probe): (Option<String>, &Probe)| {
            let is_name = |name: &String| {
                name.starts_with(|first: char| !first.is_ascii_digit())
                    && crate::to_macro_name(name) == name.to_ascii_uppercase()
            };
            name.filter(|name| is_name(name) && used_names.insert(name.to_ascii_lowercase()))
                .ok_or_else(|| {
                    Error::rejected(format!("{} has no unique macro name", probe.check.describe()))
                        .hint("specify one with `check_as`")
                })
        };
        let names: Vec<_> =
            names.into_iter().zip(&probes).map(validate_name).collect::<Result<_>>()?;
        let probe_results = self.prober.run(&probes).map_err(|error| match error.probe {
            Some(index) => {
                Error { message: format!("{}: {}", names[index], error.message), ..error }
            }
            None => error,
        })?;
        let checks = probes.into_iter().map(|probe| probe.check);
        let probe_results = names
            .into_iter()
            .zip(checks)
            .zip(probe_results)
            .map(|((name, check), probe_result)| (name, check, probe_result))
            .collect();
        let mut watched_paths = WatchedPaths::new(&self.out_dir);
        for path in self.prober.take_inputs() {
            watched_paths.add_entry(Utf8Path::new(&path));
        }
        let watched_paths = watched_paths.format_paths().collect();
        let mut watched_variables: BTreeSet<_> =
            list_built_in_names().chain(["PATH"]).map(Into::into).collect();
        watched_variables.extend(self.prober.runner.variables.keys().cloned());
        Ok(ProbeResults { probe_results, watched_paths, watched_variables, out_dir: self.out_dir })
    }
}

/// The results of a [`BuildScript`].
pub struct ProbeResults {
    probe_results: Vec<(String, Check, Answer)>,
    watched_paths: Vec<String>,
    watched_variables: BTreeSet<String>,
    out_dir: Utf8PathBuf,
}

impl ProbeResults {
    /// The result of the check with this macro name.
    pub fn get(&self, name: &str) -> Option<&Value> {
        self.probe_results
            .iter()
            .find(|(result_name, ..)| result_name == name)
            .map(|(.., probe_result)| &probe_result.value)
    }

    /// Emits each name, in lower case, as a `cfg`: bare for a true result, and with its value for a
    /// number or a text. Also instructs Cargo to rerun the script when a result may have changed.
    pub fn emit(&self) {
        for (name, _, Answer { value, warning, .. }) in &self.probe_results {
            let cfg = name.to_ascii_lowercase();
            println!("cargo::rustc-check-cfg=cfg({cfg}, values(any()))");
            match value {
                Value::Integer(number) => println!("cargo::rustc-cfg={cfg}=\"{number}\""),
                Value::Text(text) => println!("cargo::rustc-cfg={cfg}={text:?}"),
                _ if value.is_yes() => println!("cargo::rustc-cfg={cfg}"),
                _ => {}
            }
            if let Some(warning) = warning {
                println!("cargo::warning={name}: {warning}");
            }
        }
        for path in &self.watched_paths {
            println!("cargo::rerun-if-changed={path}");
        }
        for name in &self.watched_variables {
            println!("cargo::rerun-if-env-changed={name}");
        }
    }

    /// Writes every macro to the header `name` in `OUT_DIR`, and returns that directory.
    pub fn write_header(&self, name: &str) -> Result<&Utf8Path> {
        let create_define = |(name, check, probe_result): &(String, Check, Answer)| Define {
            name: name.clone(),
            value: header::format_macro_value(check, &probe_result.value),
            comment: None,
        };
        let text = header::render_defines(
            &self.probe_results.iter().map(create_define).collect::<Vec<_>>(),
        );
        gantry_base::write_if_changed(&self.out_dir.join(name), text.as_bytes())?;
        Ok(&self.out_dir)
    }
}
