//! Merges the layers into one value for each setting.

use figment::Figment;
use gantry_diagnostics::diagnostic::{Error, Result};
use gantry_diagnostics::origin::Located;
use rustc_hash::FxHashSet;

use super::definition::{Definition, Kind};
use super::flag::Flag;
use super::keys;
use super::layer::{LayerValue, Tier};

/// A setting with the values of all layers.
#[derive(Clone, Debug)]
pub struct Setting {
    pub definition: Definition,
    /// In increasing precedence.
    pub layer_values: Vec<LayerValue>,
    /// The indices in `layer_values` of the values that are not overridden.
    pub effective_indices: Vec<usize>,
    pub items: Vec<Located<String>>,
}

pub fn merge_layers(
    definitions: Vec<Definition>,
    layer_values: Vec<LayerValue>,
) -> Result<Vec<Setting>> {
    let create_setting = |definition| Setting {
        definition,
        layer_values: vec![],
        effective_indices: vec![],
        items: vec![],
    };
    let mut settings: Vec<_> = definitions.into_iter().map(create_setting).collect();
    layer_values.into_iter().for_each(|layer_value| {
        settings[layer_value.definition_index].layer_values.push(layer_value)
    });
    for setting in &mut settings {
        if !setting.layer_values.is_empty() {
            setting.effective_indices = compute_effective_indices(&setting.layer_values)?;
        }
        setting.items = setting.compute_items();
    }
    Ok(settings)
}

/// Merges the indices of `layer_values`, so that each value keeps its origin. Figment's merge is
/// linear in the data already merged, so each setting is merged separately and consecutive additive
/// values are merged in one call.
fn compute_effective_indices(layer_values: &[LayerValue]) -> Result<Vec<usize>> {
    let active_indices: Vec<_> = (0..layer_values.len())
        .filter(|&index| layer_values[index].tier != Tier::Replaced)
        .collect();
    let start = Figment::from(("indices", [0_usize; 0]));
    let merged_value = active_indices
        .chunk_by(|_, &next_index| layer_values[next_index].is_additive)
        .fold(start, |merged_value, run| {
            if layer_values[run[0]].is_additive {
                merged_value.admerge(("indices", run))
            } else {
                merged_value.merge(("indices", run))
            }
        });
    merged_value
        .extract_inner("indices")
        .map_err(|error| Error::failed(format!("cannot merge settings: {error}")))
}

impl Setting {
    pub fn list_effective_values(&self) -> impl DoubleEndedIterator<Item = &LayerValue> {
        self.effective_indices.iter().map(|&index| &self.layer_values[index])
    }

    /// Each effective flag with the index of its layer.
    pub fn list_raw_flags(&self) -> impl Iterator<Item = (usize, &Flag)> {
        self.list_effective_values()
            .flat_map(|layer_value| layer_value.flags.iter().map(|flag| (layer_value.layer, flag)))
    }

    fn compute_items(&self) -> Vec<Located<String>> {
        let mut items = self.definition.default.clone();
        for layer_value in self.list_effective_values() {
            if !layer_value.is_additive {
                items.clear();
            }
            // Two profiles can list the same item.
            let existing_items = if self.definition.kind == Kind::List { &items[..] } else { &[] };
            let existing_items: FxHashSet<_> =
                existing_items.iter().map(|item| item.value.clone()).collect();
            items.extend(
                layer_value
                    .items
                    .iter()
                    .filter(|item| !existing_items.contains(&item.value))
                    .cloned(),
            );
            items.extend(layer_value.flags.iter().flat_map(Flag::list_located_tokens));
        }
        if self.definition.kind == Kind::Names { self.retain_enabled_names(items) } else { items }
    }

    /// The distinct names in `items` that no later `no-NAME` removes.
    fn retain_enabled_names(&self, items: Vec<Located<String>>) -> Vec<Located<String>> {
        let clears_list = |item: &Located<String>| {
            item.value == "no-all" && self.definition.name == keys::SANITIZERS.name()
        };
        let mut visited_names = FxHashSet::default();
        let reversed_items = items.into_iter().rev().take_while(|item| !clears_list(item));
        let mut enabled_items: Vec<_> = reversed_items
            .filter(|item| {
                visited_names.insert(item.strip_prefix("no-").unwrap_or(item).to_owned())
            })
            .filter(|item| !item.starts_with("no-"))
            .collect();
        enabled_items.reverse();
        enabled_items
    }
}
