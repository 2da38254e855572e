//! Infers typed settings from each layer's raw flags.

use gantry_diagnostics::origin::Located;
use gantry_probes::Language;
use rustc_hash::FxHashSet;

use super::definition::{Definition, Kind};
use super::flag::{Directive, Flag};
use super::flag_mapping::{infer_device_setting, infer_setting};
use super::layer::{LayerValue, SourceFlag, Tier};
use super::{Key, keys, types};

/// The languages that the project's targets are written in.
#[derive(Clone, Copy, Debug)]
pub struct Languages {
    pub c: bool,
    pub cxx: bool,
}

/// The keys of the host compiler for `language` and of its flags settings, in order within a layer.
pub fn get_compile_flag_keys(language: Language) -> (Key<types::Compiler>, [Key<types::Flags>; 3]) {
    match language {
        Language::C => (keys::CC, [keys::FLAGS, keys::CPPFLAGS, keys::CFLAGS]),
        Language::Cxx => (keys::CXX, [keys::FLAGS, keys::CPPFLAGS, keys::CXXFLAGS]),
    }
}

/// Whether the setting `name` applies to code in `language`.
pub fn applies_to_language(name: &str, language: Language) -> bool {
    let other_standard =
        if language == Language::C { keys::CXX_STANDARD } else { keys::C_STANDARD };
    name != other_standard.name()
}

/// Returns `layer_values` with the inferred values of each layer inserted after its explicit
/// values.
pub fn infer_settings_from_flags(
    definitions: &[Definition],
    layer_values: &[LayerValue],
    languages: Languages,
) -> Vec<LayerValue> {
    // Flags after a compiler's name are dropped when a higher layer selects another compiler.
    let is_active = |layer_value: &&LayerValue| {
        definitions[layer_value.definition_index].kind != Kind::Compiler
            || layer_values
                .iter()
                .rfind(|last| {
                    last.definition_index == layer_value.definition_index
                        && last.tier != Tier::Replaced
                })
                .is_some_and(|last| std::ptr::eq(last, *layer_value))
    };
    let mut result = Vec::with_capacity(layer_values.len());
    for layer in layer_values.chunk_by(|left, right| left.layer == right.layer) {
        result.extend_from_slice(layer);
        let collect_flags = |names: &[&'static str]| -> Vec<&Flag> {
            let find_values = |&name| {
                layer.iter().filter(move |layer_value| {
                    definitions[layer_value.definition_index].name == name
                })
            };
            names
                .iter()
                .flat_map(find_values)
                .filter(is_active)
                .flat_map(|layer_value| &layer_value.flags)
                .collect()
        };
        let inference = LayerInference { definitions, layer: layer[0].layer, tier: layer[0].tier };
        let [c, cxx] = [Language::C, Language::Cxx].map(|language| {
            let (compiler, [common, preprocessor, specific]) = get_compile_flag_keys(language);
            let names = [compiler.name(), common.name(), preprocessor.name(), specific.name()];
            inference.infer_from_compile_flags(&collect_flags(&names), language)
        });
        let (primary, mut secondary) = if languages.c { (c, cxx) } else { (cxx, c) };
        if !(languages.c && languages.cxx) {
            secondary.retain(|layer_value| {
                !primary
                    .iter()
                    .any(|primary| primary.definition_index == layer_value.definition_index)
            });
        }
        result.extend(secondary);
        result.extend(primary);
        result.extend(inference.infer_from_link_flags(&collect_flags(&[keys::LDFLAGS.name()])));
        result.extend(
            inference.infer_from_device_flags(&collect_flags(&[keys::DEVICE_FLAGS.name()])),
        );
    }
    result
}

struct LayerInference<'a> {
    definitions: &'a [Definition],
    layer: usize,
    tier: Tier,
}

impl LayerInference<'_> {
    /// If several flags map to one setting, the last takes effect, as in the compiler.
    fn infer_from_compile_flags(&self, flags: &[&Flag], language: Language) -> Vec<LayerValue> {
        let mut directives: Vec<_> = list_directives(flags).collect();
        directives.sort_by_key(|(_, directive)| directive.is_late);
        let layer_values = directives.into_iter().rev().filter_map(|(flag, directive)| {
            let inferred_setting = infer_setting(directive, language)
                .filter(|(name, _)| applies_to_language(name, language))?;
            self.create_layer_value(inferred_setting, flag, directive, Some(language))
        });
        let mut inferred_indices = FxHashSet::default();
        let mut layer_values: Vec<_> = layer_values
            .filter(|layer_value| {
                layer_value.is_additive || inferred_indices.insert(layer_value.definition_index)
            })
            .collect();
        layer_values.reverse();
        layer_values
    }

    fn infer_from_link_flags(&self, flags: &[&Flag]) -> Option<LayerValue> {
        let linkers = list_directives(flags).filter_map(|(flag, directive)| {
            self.create_layer_value(
                infer_setting(directive, Language::C)
                    .filter(|(name, _)| *name == keys::LINKER.name())?,
                flag,
                directive,
                None,
            )
        });
        linkers.last()
    }

    fn infer_from_device_flags(&self, flags: &[&Flag]) -> Vec<LayerValue> {
        let mut layer_values: Vec<LayerValue> = vec![];
        for (flag, directive) in list_directives(flags).filter(|(flag, _)| !flag.is_host_only()) {
            let layer_value = infer_device_setting(directive)
                .and_then(|inferred| self.create_layer_value(inferred, flag, directive, None));
            let Some(layer_value) = layer_value else { continue };
            let is_list = self.definitions[layer_value.definition_index].kind == Kind::List;
            match layer_values.iter_mut().find(|existing_value| {
                existing_value.definition_index == layer_value.definition_index
            }) {
                Some(existing_value) if is_list => existing_value.items.extend(layer_value.items),
                Some(existing_value) => *existing_value = layer_value,
                None => layer_values.push(LayerValue {
                    is_additive: is_list && self.tier == Tier::Profile,
                    ..layer_value
                }),
            }
        }
        layer_values
    }

    fn create_layer_value(
        &self,
        (name, value): (&str, String),
        flag: &Flag,
        directive: &Directive,
        language: Option<Language>,
    ) -> Option<LayerValue> {
        // Search from the end, where the built-in settings are.
        let definition_index =
            self.definitions.iter().rposition(|definition| definition.name == name)?;
        Some(LayerValue {
            definition_index,
            layer: self.layer,
            tier: self.tier,
            origin: flag.origin.clone(),
            items: vec![Located::new(value, flag.origin.clone())],
            flags: vec![],
            is_additive: self.definitions[definition_index].kind == Kind::Names,
            source_flag: Some(SourceFlag {
                text: flag.to_string(),
                canonical_text: directive.text.clone(),
                language,
            }),
        })
    }
}

fn list_directives<'a>(flags: &[&'a Flag]) -> impl Iterator<Item = (&'a Flag, &'a Directive)> {
    flags.iter().flat_map(|&flag| flag.directives.iter().map(move |directive| (flag, directive)))
}
