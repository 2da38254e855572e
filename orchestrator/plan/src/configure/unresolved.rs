//! Reports `unsettled` values and their dependents.
//!
//! Reading such a value returns [`Error::Unresolved`]. The outputs of a task that gets this error
//! become unresolved too, so configure completes and only the build is rejected.

use std::sync::Arc;

use gantry_config::manifest::Value;
use gantry_diagnostics::diagnostic::{Diagnostic, Error, Result, Severity};
use indexmap::IndexMap;

use super::config_values::{ConfigValues, Provenance};
use super::task::{Task, TaskResult};

impl ConfigValues {
    /// Returns one diagnostic for each unresolved value that a macro, a requirement or a generated
    /// file depends on.
    pub(super) fn list_unresolved_diagnostics(&self, severity: Severity) -> Vec<Diagnostic> {
        let macros =
            self.iter_macros().filter_map(|(name, config_value)| match &config_value.value {
                Value::Unresolved(cause) => Some((cause, format!("`{name}`"))),
                _ => None,
            });
        let mut dependents = IndexMap::<_, (&Arc<Diagnostic>, Vec<String>)>::new();
        for (cause, dependent) in macros.chain(
            self.blocked_dependents.iter().map(|(cause, dependent)| (cause, dependent.clone())),
        ) {
            dependents.entry(Arc::as_ptr(cause)).or_insert((cause, Vec::new())).1.push(dependent);
        }
        let create_diagnostic = |(cause, mut dependents): (&Arc<Diagnostic>, Vec<String>)| {
            dependents.dedup();
            let diagnostic = Diagnostic { severity, ..Diagnostic::clone(cause) };
            diagnostic
                .note(format!("required by {}", dependents.join(", ")))
                .note("nothing is built until it is resolved")
        };
        dependents.into_values().map(create_diagnostic).collect()
    }

    pub fn reject_unresolved(&self) -> Result<()> {
        Error::reject_all(self.list_unresolved_diagnostics(Severity::Error))
    }
}

impl TaskResult {
    pub fn from_unresolved(task: &Task<'_>, cause: Arc<Diagnostic>) -> TaskResult {
        let provenance = Provenance::Skipped(cause.message.clone());
        let outputs = task.list_outputs().into_iter();
        let values = outputs.map(|output| {
            (output.name.value, Value::Unresolved(cause.clone()), provenance.clone())
        });
        let blocked_dependent = match task {
            Task::Require(..) => Some((cause.clone(), "a requirement".to_owned())),
            _ => None,
        };
        TaskResult { values: values.collect(), blocked_dependent, ..TaskResult::default() }
    }
}
