//! Storage for variables and files whose value depends on the path condition.
//!
//! Assignments are stored as layers and merged only on a read. A temporary variable that is always
//! assigned immediately before use is therefore never merged, however many branches assign it.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::decision_diagram::{ALWAYS, DecisionDiagram, Guard, NEVER};
use crate::text::SymbolicText;

/// The assigned values, each with the guard of its assignment, oldest first.
#[derive(Clone)]
pub struct Layers<T>(Vec<(Guard, T)>);

impl<T> Default for Layers<T> {
    fn default() -> Self {
        Layers(Vec::new())
    }
}

impl<T> Layers<T> {
    pub fn write(&mut self, diagram: &DecisionDiagram, path_condition: Guard, value: T) {
        while self.0.pop_if(|(guard, _)| diagram.implies(*guard, path_condition)).is_some() {}
        self.0.push((path_condition, value));
    }

    /// Returns the layers visible under `path_condition`, newest first, and the condition under
    /// which no layer applies.
    pub fn find_visible(
        &self,
        diagram: &DecisionDiagram,
        path_condition: Guard,
    ) -> (Vec<&(Guard, T)>, Guard) {
        let (mut layers, mut uncovered_guard) = (Vec::new(), path_condition);
        for layer in self.0.iter().rev() {
            if diagram.implies(uncovered_guard, layer.0) {
                layers.push(layer);
                return (layers, NEVER);
            }
            if !diagram.excludes(uncovered_guard, layer.0) {
                layers.push(layer);
                uncovered_guard = diagram.and_not(uncovered_guard, layer.0);
            }
        }
        (layers, uncovered_guard)
    }
}

#[derive(Clone, Debug, Default)]
pub struct Value {
    pub is_set: Guard,
    /// Empty where `is_set` is false.
    pub text: SymbolicText,
}

impl<T: Into<SymbolicText>> From<T> for Value {
    fn from(text: T) -> Value {
        Value { is_set: ALWAYS, text: text.into() }
    }
}

type LayersByName = FxHashMap<Rc<str>, Layers<Value>>;

#[derive(Default)]
pub struct Store {
    values: LayersByName,
    /// The undo log of each active subshell: the layers that its assignments replaced.
    journals: Vec<LayersByName>,
}

impl Store {
    pub fn keys(&self) -> impl Iterator<Item = &Rc<str>> {
        self.values.keys()
    }

    /// Inserts `value` as the oldest layer, which applies wherever `name` has not been assigned.
    pub fn insert_default(&mut self, name: &Rc<str>, value: Value) {
        let journaled_values = self.journals.iter_mut().filter_map(|journal| journal.get_mut(name));
        for layers in journaled_values.chain([self.values.entry(name.clone()).or_default()]) {
            layers.0.insert(0, (ALWAYS, value.clone()));
        }
    }

    pub fn write(
        &mut self,
        diagram: &DecisionDiagram,
        path_condition: Guard,
        name: &Rc<str>,
        value: Value,
    ) {
        let layers = self.values.entry(name.clone()).or_default();
        if let Some(journal) = self.journals.last_mut() {
            journal.entry(name.clone()).or_insert_with(|| layers.clone());
        }
        layers.write(diagram, path_condition, value);
    }

    pub fn read(&mut self, diagram: &DecisionDiagram, path_condition: Guard, name: &str) -> Value {
        let Some(layers) = self.values.get_mut(name) else { return Value::default() };
        let (visible_layers, uncovered_guard) = layers.find_visible(diagram, path_condition);
        let mut oldest_first = visible_layers.iter().rev();
        let base = if uncovered_guard == NEVER { oldest_first.next() } else { None };
        let base = base.map(|(_, value)| value.clone()).unwrap_or_default();
        let merged_value = oldest_first.fold(base, |older_value, (guard, newer_value)| Value {
            is_set: diagram.if_then_else(*guard, newer_value.is_set, older_value.is_set),
            text: SymbolicText::if_then_else(diagram, *guard, &newer_value.text, &older_value.text),
        });
        if visible_layers.len() > 1 {
            layers.write(diagram, path_condition, merged_value.clone());
        }
        let is_set = if diagram.implies(path_condition, merged_value.is_set) {
            ALWAYS
        } else {
            merged_value.is_set
        };
        Value { is_set, text: merged_value.text.simplify_under(diagram, path_condition) }
    }

    /// Unsets `name`. Adds no layer if it was never set under `path_condition`.
    pub fn remove(&mut self, diagram: &DecisionDiagram, path_condition: Guard, name: &Rc<str>) {
        let Some(Layers(layers)) = self.values.get_mut(name) else { return };
        layers.retain(|(guard, _)| !diagram.implies(*guard, path_condition));
        if layers.iter().any(|(guard, value)| {
            value.is_set != NEVER && !diagram.excludes(*guard, path_condition)
        }) {
            layers.push((path_condition, Value::default()));
        }
    }

    /// Returns the guards of the layers that a read would merge, newest first.
    pub fn get_unmerged_guards(
        &self,
        diagram: &DecisionDiagram,
        path_condition: Guard,
        name: &str,
    ) -> Vec<Guard> {
        let layers = self.values.get(name).into_iter().flat_map(|layers| layers.0.iter().rev());
        let conditional = layers
            .map(|(guard, _)| *guard)
            .take_while(|guard| !diagram.implies(path_condition, *guard));
        conditional.take_while(|guard| !diagram.excludes(path_condition, *guard)).collect()
    }

    /// Replaces the guards returned by [`Store::get_unmerged_guards`] with equivalent `guards`.
    pub fn replace_guards(&mut self, name: &str, guards: &[Guard]) {
        let layers =
            self.values.get_mut(name).into_iter().flat_map(|layers| layers.0.iter_mut().rev());
        layers.zip(guards).for_each(|(layer, guard)| layer.0 = *guard);
    }

    pub fn begin_transaction(&mut self) {
        self.journals.push(LayersByName::default());
    }

    /// Undoes every assignment since the matching [`Store::begin_transaction`].
    pub fn roll_back_transaction(&mut self) {
        self.values.extend(self.journals.pop().unwrap_or_default());
    }
}
