//! Determines whether a step is fresh, and otherwise why it is dirty. Used to build and to explain.

#[cfg(test)]
mod tests;

use std::fmt;
use std::sync::{Arc, OnceLock};

use gantry_base::Content;
use gantry_base::InputKind;
use gantry_diagnostics::diagnostic::Result;

use super::BuildOptions;
use super::build_log::{BuildLog, FileVersionId, GroupId, LogicalTime, StepRecord};
use super::file_state::FileStateCache;
use super::key::StepKeys;
use crate::graph::{Caching, Graph, Step, StepId};

#[derive(Debug)]
pub enum DirtyReason {
    NeverBuilt,
    AlwaysRuns,
    InputsUnknown,
    CommandChanged,
    ToolsChanged,
    FileListChanged,
    OrderOnlyInputsChanged,
    LauncherChanged,
    DateChanged,
    LocationChanged,
    ProgramChanged(Arc<str>),
    VariableChanged(Arc<str>),
    InputChanged(Arc<str>),
    InputAppeared(Arc<str>),
    InputRemoved(Arc<str>),
    OutputMissing(Arc<str>),
    OutputAltered(Arc<str>),
}

impl fmt::Display for DirtyReason {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            DirtyReason::NeverBuilt => formatter.write_str("it has not been built"),
            DirtyReason::AlwaysRuns => formatter.write_str("it always runs"),
            DirtyReason::InputsUnknown => {
                formatter.write_str("its file accesses could not be traced")
            }
            DirtyReason::ProgramChanged(name) => {
                write!(formatter, "a search of PATH for `{name}` has a different result")
            }
            DirtyReason::VariableChanged(name) => write!(formatter, "the variable {name} changed"),
            DirtyReason::CommandChanged => formatter.write_str("its command changed"),
            DirtyReason::ToolsChanged => {
                formatter.write_str("its tools, environment or location changed")
            }
            DirtyReason::FileListChanged => {
                formatter.write_str("its list of inputs or outputs changed")
            }
            DirtyReason::OrderOnlyInputsChanged => {
                formatter.write_str("its order-only inputs changed")
            }
            DirtyReason::LauncherChanged => {
                formatter.write_str("it was built through a launcher that is not in use")
            }
            DirtyReason::DateChanged => {
                formatter.write_str("it uses the date, and SOURCE_DATE_EPOCH changed")
            }
            DirtyReason::LocationChanged => {
                formatter.write_str("its outputs contain the project's path, which changed")
            }
            DirtyReason::InputChanged(path) => write!(formatter, "`{path}` changed"),
            DirtyReason::InputAppeared(path) => {
                write!(formatter, "`{path}` was absent, and now exists")
            }
            DirtyReason::InputRemoved(path) => write!(formatter, "`{path}` was removed"),
            DirtyReason::OutputMissing(path) => write!(formatter, "`{path}` is missing"),
            DirtyReason::OutputAltered(path) => write!(formatter, "`{path}` was altered"),
        }
    }
}

pub struct FreshnessChecker<'a> {
    pub graph: &'a Graph,
    pub file_states: &'a FileStateCache,
    pub options: &'a BuildOptions<'a>,
    pub keys: StepKeys<'a>,
    date: OnceLock<Option<String>>,
}

impl<'a> FreshnessChecker<'a> {
    pub fn new(
        graph: &'a Graph,
        file_states: &'a FileStateCache,
        keys: StepKeys<'a>,
        options: &'a BuildOptions,
    ) -> FreshnessChecker<'a> {
        FreshnessChecker { graph, file_states, options, keys, date: OnceLock::new() }
    }

    pub fn get_date(&self) -> Option<&str> {
        self.date.get_or_init(self.options.get_date).as_deref()
    }

    /// The current state of an input of any kind. A path is read at `not_before` or later.
    pub fn read_input(
        &self,
        kind: InputKind,
        name: &str,
        not_before: LogicalTime,
    ) -> Result<(FileVersionId, Content)> {
        if kind.is_path() {
            return self.file_states.get_input_state(kind, name, not_before);
        }
        let environment = &self.options.unkeyed_variables;
        Ok(self.file_states.get_value_state(kind, name, || match kind {
            InputKind::Date => self.get_date().map(str::to_owned),
            InputKind::Location => {
                let layout = self.graph.layout();
                Some(format!("{}\0{}", layout.root(), layout.build_dir()))
            }
            InputKind::Program => {
                self.file_states.file_system.find_program(name, environment.get("PATH")?)
            }
            _ => environment.get(name).cloned(),
        }))
    }

    pub fn get_record(&self, step: &Step) -> Option<Arc<StepRecord>> {
        self.file_states
            .lock_build_log()
            .get_record(self.graph.get_path(step.outputs[0]).as_str())
            .cloned()
    }

    /// Returns `None` if the step is fresh. File states older than `not_before` are read again,
    /// because the step's dependencies were still running.
    pub fn get_dirty_reason(
        &self,
        id: StepId,
        not_before: LogicalTime,
    ) -> Result<Option<DirtyReason>> {
        let step = self.graph.get_step(id);
        let Some(record) = self.get_record(step) else { return Ok(Some(DirtyReason::NeverBuilt)) };
        let (old, new) = (&record.fingerprint, self.keys.get_fingerprint(id));
        let differences = [
            (step.caching == Caching::AlwaysRun, DirtyReason::AlwaysRuns),
            (!record.is_complete, DirtyReason::InputsUnknown),
            (old.file_names != new.file_names, DirtyReason::FileListChanged),
            (old.command != new.command, DirtyReason::CommandChanged),
            (old.tools != new.tools, DirtyReason::ToolsChanged),
            (old.order_only_inputs != new.order_only_inputs, DirtyReason::OrderOnlyInputsChanged),
            (!step.accepts_launcher(record.launcher), DirtyReason::LauncherChanged),
        ];
        if let Some((_, reason)) = differences.into_iter().find(|(differs, _)| *differs) {
            return Ok(Some(reason));
        }
        if let Some(version) = self.find_outdated_version(&record.inputs, not_before)? {
            let build_log = self.file_states.lock_build_log();
            let kind = build_log.get_kind(build_log.get_version(version).0);
            drop(build_log);
            return Ok(Some(match self.describe_change(version) {
                _ if kind == InputKind::Date => DirtyReason::DateChanged,
                _ if kind == InputKind::Location => DirtyReason::LocationChanged,
                (name, ..) if kind == InputKind::Program => DirtyReason::ProgramChanged(name),
                (name, ..) if kind == InputKind::Variable => DirtyReason::VariableChanged(name),
                (path, Content::Absent, _) => DirtyReason::InputAppeared(path),
                (path, _, Content::Absent) => DirtyReason::InputRemoved(path),
                (path, ..) => DirtyReason::InputChanged(path),
            }));
        }
        self.check_outputs(&record)
    }

    pub fn find_outdated_version(
        &self,
        groups: &[GroupId],
        not_before: LogicalTime,
    ) -> Result<Option<FileVersionId>> {
        let validate = |build_log: &mut BuildLog| build_log.validate_groups(groups, not_before);
        self.file_states
            .find_outdated_version(|kind, name| self.read_input(kind, name, not_before), validate)
    }

    fn check_outputs(&self, record: &StepRecord) -> Result<Option<DirtyReason>> {
        let validate = |build_log: &mut BuildLog| build_log.validate_versions(&record.outputs, 0);
        if let Some(version) = self
            .file_states
            .find_outdated_version(|kind, name| self.read_input(kind, name, 0), validate)?
        {
            return Ok(Some(match self.describe_change(version) {
                (path, _, Content::Absent) => DirtyReason::OutputMissing(path),
                (path, ..) => DirtyReason::OutputAltered(path),
            }));
        }
        Ok(record.links.iter().find_map(|(path, expected_target)| {
            let path = Arc::clone(self.file_states.lock_build_log().get_path(*path));
            match self.file_states.file_system.read_link(&path) {
                Some(actual) if actual == *expected_target => None,
                None if self.file_states.file_system.get_entry_stat(&path).is_none() => {
                    Some(DirtyReason::OutputMissing(path))
                }
                _ => Some(DirtyReason::OutputAltered(path)),
            }
        }))
    }

    /// Returns the path of an outdated `version`, its recorded content and its current content.
    fn describe_change(&self, version: FileVersionId) -> (Arc<str>, Content, Content) {
        let build_log = self.file_states.lock_build_log();
        let (path, old) = build_log.get_version(version);
        let new = build_log.get_snapshot(path).map_or(Content::Absent, |actual| actual.content);
        (Arc::clone(build_log.get_path(path)), old, new)
    }
}
