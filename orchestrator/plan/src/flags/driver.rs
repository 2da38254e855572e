//! Selects and identifies a compiler, and validates its base flags with the rules and a test
//! compile.

use std::sync::Arc;

use camino::Utf8Path;
use gantry_config::settings::{BaseFlags, Flag, Key, Machine, add_reset_hint, keys, types};
use gantry_diagnostics::diagnostic::{Diagnostic, Error, MAX_DIAGNOSTICS, Result, Severity};
use gantry_diagnostics::origin::Origin;
use gantry_probes::options::Phase;
use gantry_probes::{Compiler, CompilerSpec, Context, ErrorKind, Execution, Language, Triple};

use super::effective::ResolvedFlags;
use super::portable::group_flags;
use super::try_compile::{Stage, TryCompile};
use super::{ValidatedSettings, macros};

/// A compiler with the base flags of all its commands.
#[derive(Debug)]
pub struct Driver {
    pub compiler: Arc<Compiler>,
    /// The same flags as tokens, for probes.
    pub context: Context,
    pub base: BaseFlags,
}

pub fn collect_tokens<'a>(flags: impl IntoIterator<Item = &'a Flag>) -> Vec<String> {
    flags.into_iter().flat_map(|flag| flag.tokens.iter().cloned()).collect()
}

/// The flags of a link: the compile flags except the preprocessor's, then the link flags.
pub fn list_link_flags(base: &BaseFlags) -> impl Iterator<Item = &Flag> {
    base.compile
        .iter()
        .filter(|flag| flag.parse_for_host().get_phase() != Phase::Preprocessor)
        .chain(&base.link)
}

pub fn list_staged_flags(base: &BaseFlags) -> Vec<(Stage, Flag)> {
    let stages = [
        (Stage::Base, &base.compile),
        (Stage::Link, &base.link),
        (Stage::Libraries, &base.libraries),
    ];
    let staged_flags = stages
        .into_iter()
        .flat_map(|(stage, flags)| group_flags(flags).into_iter().map(move |flag| (stage, flag)));
    staged_flags.collect()
}

fn get_compiler_key(machine: Machine, language: Language) -> Key<types::Compiler> {
    match (machine, language) {
        (Machine::Host, Language::C) => keys::CC,
        (Machine::Host, Language::Cxx) => keys::CXX,
        (Machine::Build, Language::C) => keys::CC_FOR_BUILD,
        (Machine::Build, Language::Cxx) => keys::CXX_FOR_BUILD,
    }
}

pub(super) fn get_compiler_variable(machine: Machine, language: Language) -> String {
    get_compiler_key(machine, language).name().to_uppercase().replace('-', "_")
}

impl ValidatedSettings {
    /// Returns the base flags and their rule violations. Most rules do not need to run the
    /// compiler.
    pub(super) fn check_base_flags(
        &self,
        machine: Machine,
        language: Language,
    ) -> Result<(BaseFlags, Vec<Diagnostic>)> {
        let mut base = self.settings.get_base_flags(machine, language);
        let identify_without_flags = || self.identify_compiler(machine, language, vec![]);
        let cpu = self.settings.get_origin(keys::CPU);
        for flag in base.compile.iter_mut().filter(|flag| flag.origin == cpu) {
            // On these architectures `-march` selects an instruction set and `-mcpu` a processor.
            let name =
                flag.tokens[0].strip_prefix("-march=").filter(|name| !name.starts_with("arm"));
            if let Some(name) = name.filter(|_| !self.settings.is_inferred_from_flag(keys::CPU))
                && ["aarch64", "arm", "powerpc", "sparc"]
                    .contains(&Triple(&identify_without_flags()?.triple).get_arch_family())
            {
                *flag = Flag::from_token(format!("-mcpu={name}"), &cpu);
            }
        }
        let compile: Vec<_> = base.compile.iter().collect();
        let link: Vec<_> = list_link_flags(&base).chain(&base.libraries).collect();
        let diagnostics = self.apply_rules(machine, language, &compile, &link)?;
        Ok((base, diagnostics))
    }

    /// Returns the rule violations of a compile and of the link of its object.
    pub(super) fn apply_rules(
        &self,
        machine: Machine,
        language: Language,
        compile: &[&Flag],
        link: &[&Flag],
    ) -> Result<Vec<Diagnostic>> {
        let get_family = || match self.drivers[machine as usize][language as usize].get() {
            Some(driver) => Ok(driver.compiler.family),
            None => Ok(self.identify_compiler(machine, language, vec![])?.family),
        };
        let mut diagnostics = macros::find_macro_contradictions(compile);
        diagnostics.extend(self.rules.find_violations(
            language,
            &ResolvedFlags::new(compile),
            &ResolvedFlags::new(link),
            &get_family,
        )?);
        Ok(diagnostics)
    }

    /// Queues the warnings in `diagnostics`, and fails if there are errors.
    pub(super) fn report_diagnostics(&self, diagnostics: Vec<Diagnostic>) -> Result<()> {
        let mut errors = vec![];
        let mut warnings = self.warnings.lock().unwrap_or_else(|error| error.into_inner());
        for diagnostic in diagnostics {
            match diagnostic.severity {
                Severity::Error
                    if errors.len() <= MAX_DIAGNOSTICS && !errors.contains(&diagnostic) =>
                {
                    errors.push(diagnostic)
                }
                Severity::Warning
                    if warnings.reported_messages.insert(diagnostic.message.clone()) =>
                {
                    warnings.pending.push(diagnostic);
                }
                _ => {}
            }
        }
        Error::reject_all(errors.into_iter().map(add_reset_hint).collect())
    }

    /// Identifies the compiler with `base`, which has passed the rules, and runs a test compile.
    pub(super) fn create_driver(
        &self,
        machine: Machine,
        language: Language,
        base: BaseFlags,
    ) -> Result<Driver> {
        let (flags, link_flags) = (collect_tokens(&base.compile), collect_tokens(&base.link));
        let identified_compiler =
            self.identify_compiler(machine, language, [&flags[..], &link_flags].concat());
        let compiler = match &identified_compiler {
            Ok(compiler) => compiler.clone(),
            // A flag may have caused the error, and the test compile can identify it.
            Err(_) => self.identify_compiler(machine, language, vec![])?,
        };
        if !self.is_auxiliary(machine, language) {
            self.check_arch_family(machine, &compiler)?;
            if machine == Machine::Host && identified_compiler.is_ok() {
                self.check_host(&compiler, &base.compile)?;
            }
        }
        let staged_flags = list_staged_flags(&base);
        let try_compile = TryCompile {
            compiler,
            staged_flags,
            should_link: true,
            allows_undefined_symbols: false,
            allows_missing_libraries: false,
        };
        self.report_diagnostics(try_compile.run(&self.prober)?)?;
        let compiler = identified_compiler?;
        let emulator = self.settings.get_command(keys::EMULATOR);
        let execution = match machine {
            Machine::Host if !emulator.is_empty() => Execution::Emulator(emulator),
            Machine::Host if self.is_cross_compiler(&compiler) => Execution::Unavailable,
            _ => Execution::Native,
        };
        let libraries = collect_tokens(&base.libraries);
        let context =
            Context { flags, link_flags, libraries, execution, ..Context::new(compiler.clone()) };
        Ok(Driver { compiler, context, base })
    }

    /// Whether `language` is C++, no compiler is set, and the default one is not installed. A
    /// compiler for a different host counts as missing if the project has no C++ sources.
    pub fn is_cxx_compiler_missing(&self, machine: Machine, language: Language) -> bool {
        if language != Language::Cxx {
            return false;
        }
        let target = self.settings.get_cross_target().filter(|_| machine == Machine::Host);
        let target = target.map(|target| target.value.to_owned());
        let default_spec = CompilerSpec { language, command: vec![], target, flags: vec![] };
        let is_missing = self
            .get_compiler_command(machine, language)
            .is_ok_and(|(configured_command, _)| configured_command.is_empty())
            && self
                .prober
                .compiler(&default_spec)
                .is_err_and(|error| error.kind == ErrorKind::NotFound);
        let is_optional = machine == Machine::Host
            && !self.settings.languages.cxx
            && self.settings.get_command(keys::CXX).is_empty();
        let has_other_target = || {
            let flags = self.settings.get_base_flags(machine, language).compile;
            let compiler = self.identify_compiler(machine, language, collect_tokens(&flags));
            compiler.is_ok_and(|compiler| self.check_host(&compiler, &flags).is_err())
        };
        is_missing || is_optional && has_other_target()
    }

    pub(super) fn identify_compiler(
        &self,
        machine: Machine,
        language: Language,
        flags: Vec<String>,
    ) -> Result<Arc<Compiler>> {
        let (command, origin) = self.get_compiler_command(machine, language)?;
        let target = self.settings.get_cross_target().filter(|_| machine == Machine::Host);
        let origin = match &target {
            Some(target) if command.is_empty() => target.origin.clone(),
            _ => origin,
        };
        let target = target.map(|target| target.value.to_owned());
        self.prober.compiler(&CompilerSpec { language, command, target, flags }).map_err(|error| {
            if error.kind == ErrorKind::System {
                return error.into();
            }
            let variable = get_compiler_variable(machine, language);
            let mut diagnostic = Diagnostic::error(error.message).note(error.detail);
            if origin != Origin::Default {
                diagnostic = diagnostic.label(&origin, "chooses the compiler");
            }
            diagnostic
                .hint(
                    error.hint.unwrap_or(format!("install it, or specify another in `{variable}`")),
                )
                .into()
        })
    }

    /// The compiler command that the settings specify or imply, or an empty one for the default.
    pub(super) fn get_compiler_command(
        &self,
        machine: Machine,
        language: Language,
    ) -> Result<(Vec<String>, Origin)> {
        let key = get_compiler_key(machine, language);
        let configured_command = self.settings.get_command(key);
        if !configured_command.is_empty() {
            return Ok((configured_command, self.settings.get_origin(key)));
        }
        if language == Language::Cxx {
            let c_key = get_compiler_key(machine, Language::C);
            let mut command = self.settings.get_command(c_key);
            let sibling = command.pop().and_then(|c| derive_cxx_compiler(&c));
            if let Some(cxx) = sibling.filter(|cxx| self.prober.find_program(cxx, &[]).is_some()) {
                command.push(cxx);
                return Ok((command, self.settings.get_origin(c_key)));
            }
        }
        if machine == Machine::Build && !self.is_cross()? {
            return self.get_compiler_command(Machine::Host, language);
        }
        Ok((vec![], Origin::Default))
    }
}

/// The C++ compiler that corresponds to `c_compiler`, so that `CC=clang` is sufficient.
fn derive_cxx_compiler(c_compiler: &str) -> Option<String> {
    let path = Utf8Path::new(c_compiler);
    let name = path.file_name()?;
    let pairs = [("clang", "clang++"), ("gcc", "g++"), ("icx", "icpx"), ("cc", "c++")];
    let sibling = pairs.iter().find_map(|(c, cxx)| {
        name.rsplit_once(c).map(|(before, after)| format!("{before}{cxx}{after}"))
    })?;
    Some(path.with_file_name(sibling).into_string())
}
