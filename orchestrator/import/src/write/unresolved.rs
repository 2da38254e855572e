//! Groups the untranslated values by root cause.

use super::Writer;
use super::reachability::{Reachability, References};
use super::toml::{self, Table};
use crate::analysis::VariableKind;

pub struct UnresolvedValue {
    /// The name of its `[values]` entry.
    pub name: String,
    /// `None` if `description` includes the location.
    pub location: Option<String>,
    pub description: String,
    is_text: bool,
    /// The macros that depend on it for some host or options.
    pub macros: Vec<String>,
}

impl UnresolvedValue {
    pub(super) fn to_table(&self) -> Table {
        let mut comment = format!(
            "Replace this with {}.",
            if self.is_text { "a string" } else { "true, false or a condition" }
        );
        if !self.macros.is_empty() {
            comment += &format!(" It can affect {}.", self.macros.join(", "));
        }
        let location =
            self.location.as_ref().map_or(String::new(), |location| format!("{location}: "));
        let reason = toml::make_keys([(
            "unsettled",
            toml::make_string(format!("{location}{}", self.description)),
        )]);
        Table {
            comment: Some(comment),
            header: String::new(),
            keys: vec![(self.name.clone(), toml::Toml::Table(reason))],
        }
    }
}

impl Writer<'_> {
    pub fn collect_unresolved(&mut self) -> Vec<UnresolvedValue> {
        let mut causes = Vec::new();
        for variable in self.declared_variables.clone() {
            let info = self.analysis.get_variable(variable);
            if let VariableKind::Unknown { description, is_text } = &info.kind {
                let (name, description) =
                    (self.declare_variable(variable), self.format_message(description));
                let file = info.file.as_deref().unwrap_or("configure");
                causes.push((
                    variable,
                    UnresolvedValue {
                        name,
                        location: (info.line > 0).then(|| format!("{file}:{}", info.line)),
                        description,
                        is_text: *is_text,
                        macros: Vec::new(),
                    },
                ));
            }
        }
        for (name, definition) in
            self.macros.iter().filter(|_| !causes.is_empty()).collect::<Vec<_>>()
        {
            let mut references =
                References { guards: vec![definition.defined], ..References::default() };
            references.add_text(&definition.value);
            let reachability = Reachability::compute(self.analysis, references, &|guard| {
                self.restrict_guard(guard)
            });
            for (_, cause) in
                causes.iter_mut().filter(|(variable, _)| reachability.variables.contains(variable))
            {
                cause.macros.push((*name).to_owned());
            }
        }
        causes.into_iter().map(|(_, cause)| cause).collect()
    }
}
