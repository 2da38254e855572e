//! Converts the settings to each compiler's flags, in increasing layer precedence.

use gantry_diagnostics::origin::Origin;
use gantry_probes::Language;
use gantry_probes::options::Phase;

use super::definition::Kind;
use super::flag::Flag;
use super::flag_mapping::{format_flag, infer_device_setting, infer_setting};
use super::inference::{applies_to_language, get_compile_flag_keys};
use super::layer::LayerValue;
use super::merge::Setting;
use super::{Settings, keys};

/// The two machines that run code compiled from C and C++.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Machine {
    /// Runs the build's outputs.
    Host,
    /// Runs generators during the build.
    Build,
}

/// The flags common to every invocation of one compiler.
#[derive(Clone, Debug, Default)]
pub struct BaseFlags {
    /// Also passed to links, except for preprocessor flags.
    pub compile: Vec<Flag>,
    pub link: Vec<Flag>,
    /// Passed after the object files.
    pub libraries: Vec<Flag>,
}

impl Settings {
    pub fn get_base_flags(&self, machine: Machine, language: Language) -> BaseFlags {
        match machine {
            Machine::Host => self.get_host_flags(language),
            Machine::Build => self.get_build_machine_flags(language),
        }
    }

    /// The flags of `device-flags`, excluding those that map to settings.
    pub fn get_device_flags(&self) -> Vec<Flag> {
        let is_setting = |flag: &Flag| {
            !flag.is_host_only()
                && flag.directives.iter().any(|directive| infer_device_setting(directive).is_some())
        };
        let flags = self
            .get_setting(keys::DEVICE_FLAGS)
            .list_raw_flags()
            .filter(|(_, flag)| !is_setting(flag));
        flags.map(|(_, flag)| flag.clone()).collect()
    }

    fn get_host_flags(&self, language: Language) -> BaseFlags {
        // Pairs of layer index and flag. Flags from the compiler's command, as in `CC`, come first.
        let (compiler, flag_keys) = get_compile_flag_keys(language);
        let mut compile: Vec<_> = self
            .list_retained_flags(self.get_setting(compiler))
            .map(|(_, flag)| (0, flag))
            .collect();

        if let Some(sysroot) = self.get_text(keys::SYSROOT) {
            let flag = format!("--sysroot={}", self.resolve_path(&sysroot));
            compile.push((0, Flag::from_token(flag, &sysroot.origin)));
        }
        for setting in self
            .settings
            .iter()
            .filter(|setting| applies_to_language(&setting.definition.name, language))
        {
            compile.extend(generate_flags(setting, language));
        }
        compile.extend(
            flag_keys.iter().flat_map(|&key| self.list_retained_flags(self.get_setting(key))),
        );
        // clang warns about link flags on a compile, which `-Werror` makes fatal.
        let mut link: Vec<_> = compile
            .extract_if(.., |(_, flag)| flag.parse_option().get_phase() == Phase::Link)
            .collect();
        link.extend(self.list_retained_flags(self.get_setting(keys::LDFLAGS)));
        let sort_by_layer = |mut flags: Vec<(usize, Flag)>| -> Vec<Flag> {
            flags.sort_by_key(|(layer, _)| *layer);
            flags.into_iter().map(|(_, flag)| flag).collect()
        };
        let libraries =
            self.get_setting(keys::LIBS).list_raw_flags().map(|(_, flag)| flag.clone()).collect();
        let mut flags =
            BaseFlags { compile: sort_by_layer(compile), link: sort_by_layer(link), libraries };

        // Most compilers link a position-independent executable by default.
        let output_kind_flags = ["-pie", "-no-pie", "-static", "-static-pie", "-shared", "-r"];
        let mut all_flags = flags.compile.iter().chain(&flags.link);
        if self.get_text(keys::PIC).is_some_and(|pic| *pic == "off")
            && !all_flags.any(|flag| output_kind_flags.contains(&flag.tokens[0].as_str()))
        {
            flags.link.push(Flag::from_token("-no-pie", &self.get_origin(keys::PIC)));
        }
        flags
    }

    /// The build machine's flags inherit only the project's language standards.
    fn get_build_machine_flags(&self, language: Language) -> BaseFlags {
        let (compiler, standard, flags_key) = match language {
            Language::C => (keys::CC_FOR_BUILD, keys::C_STANDARD, keys::CFLAGS_FOR_BUILD),
            Language::Cxx => (keys::CXX_FOR_BUILD, keys::CXX_STANDARD, keys::CXXFLAGS_FOR_BUILD),
        };
        let clone_flags =
            |key| self.get_setting(key).list_raw_flags().map(|(_, flag)| flag.clone());
        let explicit_value = self
            .get_setting(standard)
            .layer_values
            .iter()
            .rfind(|layer_value| layer_value.source_flag.is_none());
        let standard = explicit_value.and_then(|layer_value| {
            Some(Flag::from_token(
                format_flag(standard.name(), &layer_value.to_text())?,
                &layer_value.origin,
            ))
        });
        let compiler_flags =
            self.get_setting(compiler).list_raw_flags().map(|(_, flag)| flag.clone());
        let mut compile: Vec<_> = compiler_flags.chain(standard).collect();
        if !compile.iter().any(|flag| flag.starts_with(&["-O"])) {
            compile.push(Flag::from_token("-O2", &Origin::Default));
        }
        compile.extend(clone_flags(keys::CPPFLAGS_FOR_BUILD).chain(clone_flags(flags_key)));
        BaseFlags {
            compile,
            link: clone_flags(keys::LDFLAGS_FOR_BUILD).collect(),
            libraries: vec![],
        }
    }

    /// The flags of `setting`, excluding those whose value a higher-precedence layer overrides.
    fn list_retained_flags(&self, setting: &Setting) -> impl Iterator<Item = (usize, Flag)> {
        let language =
            if setting.definition.name.starts_with("cxx") { Language::Cxx } else { Language::C };
        let is_replaced = move |layer: usize, flag: &Flag| {
            let [directive] = flag.directives.as_slice() else { return false };
            infer_setting(directive, language).is_some_and(|(name, value)| {
                let effective_value = self
                    .find_setting(name)
                    .and_then(|inferred| inferred.list_effective_values().next_back());
                effective_value.is_some_and(|layer_value| {
                    !layer_value.is_additive
                        && layer_value.layer > layer
                        && layer_value.to_text() != value
                })
            })
        };
        let retained_flags =
            setting.list_raw_flags().filter(move |(layer, flag)| !is_replaced(*layer, flag));
        retained_flags.map(|(layer, flag)| (layer, flag.clone()))
    }
}

/// The flags that `setting` generates for `language`, excluding those already present as raw flags.
fn generate_flags(setting: &Setting, language: Language) -> Vec<(usize, Flag)> {
    let name = setting.definition.name.as_str();
    if setting.effective_indices.is_empty() {
        // `-O` is always passed, so the level does not depend on the compiler's default.
        let level = setting.items.first().filter(|_| name == keys::OPT_LEVEL.name());
        return level
            .map(|level| (0, Flag::from_token(format!("-O{}", level.value), &level.origin)))
            .into_iter()
            .collect();
    }
    if setting.definition.is_multi_valued() && setting.definition.kind != Kind::Names {
        return vec![];
    }
    let applies_to_compile = |layer_value: &LayerValue| {
        layer_value.source_flag.as_ref().is_some_and(|source_flag| {
            source_flag.language.is_none_or(|source_language| source_language == language)
        })
    };
    let mut flags = vec![];
    for layer_value in setting.list_effective_values() {
        let Some(source_flag) = &layer_value.source_flag else {
            let generated_flags = layer_value.items.iter().filter_map(|item| {
                Some((layer_value.layer, Flag::from_token(format_flag(name, item)?, &item.origin)))
            });
            flags.extend(generated_flags);
            continue;
        };
        // A raw flag propagates to the other language unless that has a flag for the same setting.
        // Warning flags never propagate, because each language rejects some of the other's.
        let has_language_flag = || {
            setting
                .layer_values
                .iter()
                .any(|other| other.layer == layer_value.layer && applies_to_compile(other))
        };
        if name != keys::WARNINGS.name() && !has_language_flag() {
            // `-ftest-coverage` alone does not instrument the code.
            let text = if name == keys::COVERAGE.name() {
                "--coverage"
            } else {
                &source_flag.canonical_text
            };
            flags.push((layer_value.layer, Flag::from_token(text, &layer_value.origin)));
        }
    }
    flags
}
