//! Checks the targets' flags when the settings are rejected and planning will not run, so that all
//! contradictions are reported at once.

use gantry_config::manifest::targets::{Build, Compile, SourceLanguage, Toolchain};
use gantry_config::manifest::{Condition, Manifest};
use gantry_config::settings::{BaseFlags, Flag, parse_flags};
use gantry_diagnostics::diagnostic::{Diagnostic, Result};
use gantry_probes::Language;

use super::driver::list_link_flags;
use super::{Machine, ValidatedSettings};

impl ValidatedSettings {
    /// Skips the targets that depend on a probe result, because no probe has run.
    pub(super) fn precheck_targets(
        &self,
        manifest: &Manifest,
        language: Language,
        base: &BaseFlags,
    ) -> Vec<Diagnostic> {
        let source = if language == Language::C { SourceLanguage::C } else { SourceLanguage::Cxx };
        let is_built = |when| Condition::evaluate_all(when, &self.settings).unwrap_or(false);
        let targets = manifest.targets.iter();
        let targets = targets
            .filter(|target| is_built(target.directory.when.iter().chain(&target.common.when)));
        targets
            .filter_map(|target| Some(&target.as_host()?.build))
            .filter(|build| {
                build.toolchain != Some(Toolchain::Build) && build.has_sources_in(source)
            })
            .flat_map(|build| self.precheck_target(build, language, base).unwrap_or_default())
            .collect()
    }

    fn precheck_target(
        &self,
        build: &Build,
        language: Language,
        base: &BaseFlags,
    ) -> Result<Vec<Diagnostic>> {
        let target_flags = self.resolve_compile_flags(&build.compile, language)?;
        let target_link_flags =
            parse_flags(build.link_flags.resolve(&self.settings)?, &self.settings.root)?;
        let link: Vec<_> = list_link_flags(base).chain(&target_link_flags).collect();
        let mut diagnostics = vec![];
        let files =
            build.files.iter().map(|file| self.resolve_compile_flags(&file.compile, language));
        for file in [Ok(vec![])].into_iter().chain(files) {
            let file = file?;
            let compile: Vec<_> = base.compile.iter().chain(&target_flags).chain(&file).collect();
            diagnostics.extend(self.apply_rules(Machine::Host, language, &compile, &link)?);
        }
        Ok(diagnostics)
    }

    fn resolve_compile_flags(&self, compile: &Compile, language: Language) -> Result<Vec<Flag>> {
        let settings = &self.settings;
        let language_flags =
            if language == Language::C { &compile.c_flags } else { &compile.cxx_flags };
        let defines = compile.defines.resolve(settings)?.into_iter();
        let defines = defines.map(|define| define.map(|define| format!("-D{define}")));
        let tokens = defines
            .chain(compile.flags.resolve(settings)?)
            .chain(language_flags.resolve(settings)?);
        Ok(parse_flags(tokens, &settings.root)?)
    }
}
