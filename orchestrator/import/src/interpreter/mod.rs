//! Executes a `configure` script symbolically, for all hosts and option values at once.
//!
//! The interpreter has one merged state and a path condition, under which the current command is
//! reached. Both sides of a branch are interpreted, each under a narrower path condition. No
//! process is started, and anything that is not modeled evaluates to an unknown value.

mod autoconf;
mod builtins;
mod compare;
mod compiler;
mod conditions;
mod control;
mod cursor;
mod environment;
mod eval;
mod expand;
mod external;
mod file_system;
mod files;
mod loops;
mod macros;
mod options;
mod presets;
mod probes;
mod programs;
mod prologue;
mod recipe;
mod script;
mod store;
mod streams;
mod test_command;
mod test_programs;

use std::rc::Rc;

pub use recipe::{DESTDIR, ProgramInvocation, interpret_recipe};
pub use script::analyze_configure;

use super::analysis::{Analysis, UntranslatedCommand, VariableKind, YES};
use super::decision_diagram::{ALWAYS, DecisionDiagram, Guard, NEVER, Variable};
use super::text::{self, SymbolicText};
use conditions::ConditionCache;
use cursor::CommandCursor;
use environment::ShellEnvironment;
use file_system::VirtualFileSystem;
use options::OptionTable;
use probes::ProbeRegistry;
use store::Value;
use streams::StreamTable;

/// A text with more possible strings than this is treated as unknown.
const MAX_CASES: usize = 96;

/// The maximum size of a value or an input file, in bytes. Real ones are far smaller.
const MAX_TEXT_SIZE: usize = 1 << 20;

/// The exit status of a command.
#[derive(Clone, Default)]
struct Status {
    success: Guard,
    /// The value of `$?` on failure, if known.
    failure_code: Option<SymbolicText>,
}

impl From<Guard> for Status {
    fn from(success: Guard) -> Status {
        Status { success, failure_code: None }
    }
}

#[derive(Default)]
struct SymbolicInterpreter {
    /// The result under construction.
    analysis: Analysis,
    /// The condition under which the current command is reached.
    path_condition: Guard,
    /// The exit status of the last command.
    status: Status,
    /// The enclosing loops, functions and subshells, innermost last.
    frames: Vec<control::Frame>,
    cursor: CommandCursor,
    environment: ShellEnvironment,
    io: StreamTable,
    file_system: VirtualFileSystem,
    options: OptionTable,
    probes: ProbeRegistry,
    conditions: ConditionCache,
    cross_compiling: Guard,
    /// Set when interpreting a makefile recipe instead of `configure`.
    recipe_trace: Option<recipe::RecipeTrace>,
}

impl SymbolicInterpreter {
    fn diagram(&self) -> &DecisionDiagram {
        &self.analysis.diagram
    }

    fn is_reachable(&self) -> bool {
        self.path_condition != NEVER && !self.diagram().is_exhausted()
    }

    /// Runs `callback` with the path condition narrowed by `guard`. Returns `None` if that is
    /// unsatisfiable.
    fn with_guard<T>(&mut self, guard: Guard, callback: impl FnOnce(&mut Self) -> T) -> Option<T> {
        let inside_guard = self.diagram().and(self.path_condition, guard);
        let outside_guard = self.diagram().and_not(self.path_condition, guard);
        if inside_guard == NEVER {
            return None;
        }
        let saved_condition = std::mem::replace(&mut self.path_condition, inside_guard);
        let result = callback(self);
        self.path_condition = if self.path_condition == inside_guard {
            saved_condition
        } else {
            self.diagram().or(self.path_condition, outside_guard)
        };
        Some(result)
    }

    /// Runs `callback` once for each case under its guard, and merges the statuses.
    fn run_cases<T>(
        &mut self,
        cases: impl IntoIterator<Item = (Guard, T)>,
        mut callback: impl FnMut(&mut Self, T) -> Status,
    ) -> Status {
        let (initial_status, mut merged_status) = (self.status.clone(), None);
        for (guard, case) in cases {
            self.status = initial_status.clone();
            if let Some(status) = self.with_guard(guard, |this| callback(this, case)) {
                merged_status = Some(self.merge_statuses(guard, status, merged_status));
            }
        }
        merged_status.unwrap_or(ALWAYS.into())
    }

    fn merge_statuses(&self, condition: Guard, then: Status, otherwise: Option<Status>) -> Status {
        let Some(otherwise) = otherwise else { return then };
        let failure_code = match (then.failure_code, otherwise.failure_code) {
            (failure_code, _) if otherwise.success == ALWAYS => failure_code,
            (_, failure_code) if then.success == ALWAYS => failure_code,
            (Some(then_code), Some(otherwise_code)) => Some(SymbolicText::if_then_else(
                self.diagram(),
                condition,
                &then_code,
                &otherwise_code,
            )),
            _ => None,
        };
        Status {
            success: self.diagram().if_then_else(condition, then.success, otherwise.success),
            failure_code,
        }
    }

    fn read_variable(&mut self, name: &str) -> Value {
        self.activate_option(name);
        self.conditions.abstract_assignments(
            &mut self.analysis,
            &mut self.environment.variables,
            self.path_condition,
            name,
            self.cursor.line,
        );
        let diagram = &self.analysis.diagram;
        let value = self.environment.variables.read(diagram, self.path_condition, name);
        let mut segments = value.text.segments().iter();
        if let Some(yes_segment) =
            segments.find(|segment| &*segment.text == "yes" && segment.guard != ALWAYS)
            && !presets::is_internal(name)
        {
            let guard = diagram.and(self.path_condition, yes_segment.guard);
            self.analysis.name_hints.entry(guard).or_insert_with(|| name.to_owned());
        }
        self.environment.apply_clobbers(diagram, self.path_condition, name, value)
    }

    fn read_text(&mut self, name: &str) -> SymbolicText {
        self.read_variable(name).text
    }

    fn assign_variable(&mut self, name: &Rc<str>, value: impl Into<Value>) {
        if self.environment.pinned.contains(&**name) {
            return;
        }
        self.activate_option(name);
        let mut value =
            self.options.infer_default(&mut self.analysis, self.path_condition, name, value.into());
        self.resolve_program_paths(&mut value.text);
        self.environment.variables.write(&self.analysis.diagram, self.path_condition, name, value);
    }

    fn activate_option(&mut self, name: &str) {
        self.options.activate_option(
            &mut self.analysis,
            &mut self.environment.variables,
            name,
            self.cursor.line,
        );
    }

    fn add_variable(&mut self, kind: VariableKind) -> Variable {
        self.analysis.add_variable(kind, self.cursor.line)
    }

    /// Adds an unknown value, described by `description` followed by the current command.
    fn add_unknown(&mut self, description: &str, is_text: bool) -> Variable {
        let description = format!("{description} `{}`", self.cursor.format_excerpt());
        self.add_variable(VariableKind::Unknown { description, is_text })
    }

    fn make_unknown_text(&mut self, description: &str) -> SymbolicText {
        self.add_unknown(description, true).into()
    }

    fn make_unknown_guard(&mut self, description: &str) -> Guard {
        let variable = self.add_unknown(description, false);
        self.diagram().make_literal(variable, YES)
    }

    /// Records a command with unknown side effects. The build fails until the user resolves it.
    fn record_untranslated(&mut self, description: &str, may_define: bool) {
        let cause = self.add_unknown(description, false);
        self.analysis.untranslated_commands.push(UntranslatedCommand {
            guard: self.path_condition,
            cause,
            may_define,
        });
    }

    /// Returns the possible strings of `text` under the path condition. They may contain symbols.
    fn enumerate_strings(&mut self, text: &SymbolicText) -> Vec<(Guard, String)> {
        if let Some(string) = text.to_unconditional() {
            return vec![(ALWAYS, string)];
        }
        text.enumerate_cases(self.diagram(), self.path_condition, MAX_CASES).unwrap_or_else(|| {
            let unknown = self.add_unknown("a text with too many possible values in", true);
            vec![(ALWAYS, text::encode_symbol(unknown).to_string())]
        })
    }

    /// Charges the size of `text` to the step budget, so that exponential growth is rejected.
    fn charge_size(&self, text: SymbolicText) -> SymbolicText {
        let size: usize = text.segments().iter().map(|segment| segment.text.len() + 16).sum();
        let step_count = if size > MAX_TEXT_SIZE { usize::MAX } else { size / 256 };
        if self.diagram().consume_steps(step_count) { text } else { SymbolicText::default() }
    }
}
