//! Rejects contradictory flags. Compilers and their flags are available only after validation.

mod driver;
mod effective;
mod explain;
mod macros;
pub mod minimize;
mod mixed_languages;
mod portable;
mod precheck;
mod rules;
mod sets;
mod standard;
mod target;
mod try_compile;

use std::sync::{Arc, Mutex, OnceLock};

use gantry_probes::{Compiler, Language, Prober, Tool};
use rustc_hash::FxHashSet;

pub use driver::Driver;
pub use explain::explain_flag;
pub use macros::find_macro_contradictions;
pub use rules::Rule;
pub use rules::Rules;
pub use sets::{FlagSet, FlagSets, OutputKind, is_runtime_flag};
pub use standard::{Standard, add_dependency_flags, raise_standard};

use gantry_base::parallel;
use gantry_config::manifest::Manifest;
pub use gantry_config::settings::Machine;
use gantry_config::settings::{Settings, keys};
use gantry_diagnostics::diagnostic::{Diagnostic, Error, Result, Severity};

/// Settings that passed validation, with the compilers that they select.
pub struct ValidatedSettings {
    pub settings: Settings,
    pub prober: Arc<Prober>,
    rules: Rules,
    /// Indexed by machine, then language.
    drivers: [[OnceLock<Driver>; 2]; 2],
    warnings: Mutex<Warnings>,
}

#[derive(Default)]
struct Warnings {
    reported_messages: FxHashSet<String>,
    pending: Vec<Diagnostic>,
}

/// Checks the settings and the host's base flags, and reports all contradictions at once.
pub fn validate_settings(
    manifest: &Manifest,
    settings: Settings,
    prober: Arc<Prober>,
) -> Result<ValidatedSettings> {
    let rules = Rules::load(&settings)?;
    let mut diagnostics = [&settings.contradictions[..], &settings.warnings].concat();
    let languages = &[Language::C, Language::Cxx][..if settings.languages.cxx { 2 } else { 1 }];
    let validated_settings = ValidatedSettings {
        settings,
        prober,
        rules,
        drivers: Default::default(),
        warnings: Mutex::default(),
    };
    let mut bases = vec![];
    for &language in languages {
        let (base, new_diagnostics) =
            validated_settings.check_base_flags(Machine::Host, language)?;
        diagnostics.extend(new_diagnostics);
        bases.push((language, base));
    }
    if diagnostics.iter().any(|diagnostic| diagnostic.severity == Severity::Error) {
        diagnostics.extend(bases.iter().flat_map(|(language, base)| {
            validated_settings.precheck_targets(manifest, *language, base)
        }));
    }
    validated_settings.report_diagnostics(diagnostics)?;
    let results = parallel::map(&bases, 1, |(language, base)| {
        validated_settings.create_driver(Machine::Host, *language, base.clone())
    });
    let mut diagnostics = vec![];
    let slots = validated_settings.drivers[Machine::Host as usize].iter().zip(languages);
    for ((slot, language), driver) in slots.zip(results) {
        match driver {
            Ok(driver) => drop(slot.set(driver)),
            // The planner skips the targets that need the missing compiler.
            Err(_) if validated_settings.is_cxx_compiler_missing(Machine::Host, *language) => {}
            // An error that occurs for both languages is reported once.
            Err(Error::InvalidInput(new_diagnostics)) => {
                let is_new = |candidate: &Diagnostic| {
                    !diagnostics
                        .iter()
                        .any(|existing: &Diagnostic| existing.labels == candidate.labels)
                };
                diagnostics.extend(new_diagnostics.into_iter().filter(is_new).collect::<Vec<_>>());
            }
            Err(error) => return Err(error),
        }
    }
    if let [Some(c), Some(cxx)] =
        validated_settings.drivers[Machine::Host as usize].each_ref().map(OnceLock::get)
        && validated_settings.settings.languages.c
    {
        diagnostics.extend(mixed_languages::check_compatibility(c, cxx));
    }
    Error::reject_all(diagnostics)?;
    Ok(validated_settings)
}

impl ValidatedSettings {
    /// Returns a compiler and its base flags, identifying and validating them on first use.
    pub fn get_driver(&self, machine: Machine, language: Language) -> Result<&Driver> {
        let slot = &self.drivers[machine as usize][language as usize];
        if let Some(driver) = slot.get() {
            return Ok(driver);
        }
        let (base, diagnostics) = self.check_base_flags(machine, language)?;
        self.report_diagnostics(diagnostics)?;
        let driver = self.create_driver(machine, language, base)?;
        Ok(slot.get_or_init(|| driver))
    }

    /// The compiler that determines the target machine: the host's C compiler, unless the project
    /// has only C++ sources and compiles them for a different target.
    pub fn get_host_compiler(&self) -> Result<&Compiler> {
        let c = self.get_driver(Machine::Host, Language::C)?;
        match self.drivers[Machine::Host as usize][Language::Cxx as usize].get() {
            Some(cxx)
                if !self.settings.languages.c
                    && mixed_languages::compare_targets(c, cxx).is_some() =>
            {
                Ok(&cxx.compiler)
            }
            _ => Ok(&c.compiler),
        }
    }

    pub fn get_archiver(&self, machine: Machine) -> Result<Tool> {
        let key = if machine == Machine::Host { keys::AR } else { keys::AR_FOR_BUILD };
        let command = self.settings.get_command(key);
        if command.is_empty() {
            let compiler = match machine {
                Machine::Host => self.get_host_compiler()?,
                Machine::Build => &self.get_driver(machine, Language::C)?.compiler,
            };
            return Ok(self.prober.find_archiver(compiler)?);
        }
        self.prober.identify_tool(&command).map_err(|error| {
            let origin = self.settings.get_origin(key);
            Diagnostic::error(error.message).label(&origin, "chooses the archiver").into()
        })
    }

    /// The flag that links the host's C++ library, for a link that does not use the C++ driver.
    pub fn get_cxx_runtime_flag(&self) -> Result<&'static str> {
        let flags = &self.get_driver(Machine::Host, Language::Cxx)?.context.flags;
        Ok(if flags.iter().any(|flag| flag == "-stdlib=libc++") { "-lc++" } else { "-lstdc++" })
    }

    /// Whether the host differs from the build machine.
    pub fn is_cross(&self) -> Result<bool> {
        Ok(self.is_cross_compiler(self.get_host_compiler()?))
    }

    /// Creates the builder of the final flags of each compile and link.
    pub fn create_flag_sets(&self) -> FlagSets<'_> {
        FlagSets::new(self)
    }

    /// Drains the pending warnings. Each is reported once, even if several flag sets cause it.
    pub fn take_warnings(&self) -> Vec<Diagnostic> {
        let mut warnings = self.warnings.lock().unwrap_or_else(|error| error.into_inner());
        std::mem::take(&mut warnings.pending)
    }
}
