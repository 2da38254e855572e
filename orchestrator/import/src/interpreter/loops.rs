//! `for` and `while` loops. They are unrolled if their iterations are known. Otherwise the
//! variables that they assign become unknown.

use std::rc::Rc;

use gantry_config::manifest::Glob;

use super::control::JumpKind;
use super::{Status, SymbolicInterpreter};
use crate::analysis::{VariableKind, YES};
use crate::decision_diagram::{ALWAYS, Guard};
use crate::shell::{self, Command, CommandKind, PartKind, Script, Word};
use crate::text::{self, SymbolicText};

/// The maximum number of `while` iterations that exit on some paths and continue on others.
const MAX_CONDITIONAL_ITERATIONS: usize = 24;

impl SymbolicInterpreter {
    pub fn run_while_loop(
        &mut self,
        loop_command: &Command,
        until: bool,
        test: &Script,
        body: &Script,
    ) -> Status {
        self.run_in_frame(JumpKind::Break, |this| {
            let mut conditional_iteration_count = 0;
            while this.is_reachable() {
                let entry_condition = this.path_condition;
                let success = this.run_script(test).success;
                let exit_condition = if until { success } else { this.diagram().not(success) };
                this.with_guard(exit_condition, |this| {
                    this.jump_out(JumpKind::Break, 1, ALWAYS.into())
                });
                this.run_in_frame(JumpKind::Continue, |this| this.run_script(body));
                conditional_iteration_count += usize::from(this.path_condition != entry_condition);
                if this.is_reachable()
                    && (conditional_iteration_count > MAX_CONDITIONAL_ITERATIONS
                        || this.depends_on_unknown(exit_condition))
                {
                    this.invalidate_assignments(loop_command, |_| true);
                    break;
                }
            }
            ALWAYS.into()
        })
    }

    fn depends_on_unknown(&self, guard: Guard) -> bool {
        let top_kind =
            self.diagram().get_node(guard).map(|node| self.analysis.get_kind(node.variable));
        matches!(top_kind, Some(VariableKind::Unknown { .. }))
    }

    /// Makes unknown each variable that `skipped_command` could assign and that `is_selected`
    /// accepts.
    pub fn invalidate_assignments(
        &mut self,
        skipped_command: &Command,
        is_selected: fn(&str) -> bool,
    ) {
        self.cursor.set_command(skipped_command);
        let (mut names, mut defines_macros) = (Vec::new(), false);
        skipped_command.visit_commands(&mut |command| {
            if let CommandKind::Simple { assignments, words } = &command.kind {
                names.extend(assignments.iter().map(|(name, _)| name.clone()));
                if words.first().and_then(shell::to_literal).as_deref() == Some("as_fn_append") {
                    names.extend(words.get(1).and_then(shell::to_literal).map(Rc::from));
                }
                defines_macros |=
                    !command.redirects.is_empty() && command.source().contains(">confdefs.h");
            }
        });
        names.retain(|name| is_selected(name));
        names.sort();
        names.dedup();
        for name in names {
            let unknown = self.make_unknown_text(&format!("`{name}` after"));
            self.assign_variable(&name, unknown);
        }
        if defines_macros {
            self.record_untranslated("the macros of", true);
        }
    }

    pub fn run_for_loop(
        &mut self,
        loop_command: &Command,
        name: &Rc<str>,
        items: Option<&[Word]>,
        body: &Script,
    ) -> Status {
        self.cursor.set_command(loop_command);
        let fields = match items {
            Some(words) => self.expand_fields(words),
            None => self.expand_positional_parameters(),
        };
        let mut iterations = Vec::new();
        for field in fields {
            let pattern = field
                .text
                .to_unconditional()
                .filter(|token| token.starts_with("conftest") && token.contains('*'));
            if let Some(pattern) = pattern {
                iterations.extend(
                    self.find_written_files(&pattern)
                        .into_iter()
                        .map(|(guard, name)| (guard, Some(name))),
                );
            } else if field.was_split && field.text.has_symbols() && self.read_separators() != ":" {
                for (case, token) in self.enumerate_strings(&field.text) {
                    iterations.extend(self.enumerate_iterations(
                        self.diagram().and(field.guard, case),
                        &token,
                        name,
                        body,
                    ));
                }
            } else {
                iterations.push((field.guard, Some(field.text)));
            }
        }
        let run_iteration = |this: &mut SymbolicInterpreter, item: SymbolicText| {
            this.assign_variable(name, item);
            this.run_in_frame(JumpKind::Continue, |this| this.run_script(body));
        };
        let source_contains = |token: &str| loop_command.source().contains(token);
        let only_assigns = iterations.iter().any(|(_, item)| item.is_none())
            && !["eval", "conf", "read "]
                .into_iter()
                .chain(self.environment.functions.keys().map(|name| &**name))
                .any(source_contains);
        self.run_in_frame(JumpKind::Break, |this| {
            for (guard, item) in iterations {
                this.with_guard(guard, |this| match item {
                    Some(item) => run_iteration(this, item),
                    None if only_assigns => this.invalidate_assignments(loop_command, |_| true),
                    // The second iteration represents all later ones, which observe the effects of
                    // the first.
                    None => (0..2).for_each(|_| {
                        this.cursor.set_command(loop_command);
                        let is_executed = this.make_unknown_guard("the number of iterations of");
                        let token = this.make_unknown_text("an item of");
                        this.with_guard(is_executed, |this| run_iteration(this, token));
                    }),
                });
            }
            this.status.clone()
        })
    }

    /// Returns the iterations for a `field` with symbols. `None` represents an unknown number of
    /// items.
    fn enumerate_iterations(
        &mut self,
        guard: Guard,
        field: &str,
        name: &str,
        body: &Script,
    ) -> Vec<(Guard, Option<SymbolicText>)> {
        if let Some(VariableKind::OptionItems(option)) =
            text::parse_symbol(field).map(|symbol| self.analysis.get_kind(symbol))
            && let Some(items) = find_case_items(name, body)
        {
            let option = *option;
            let iterations = items.iter().map(|item| {
                let variable =
                    self.add_variable(VariableKind::OptionContains(option, item.clone()));
                let contains_item = self.diagram().make_literal(variable, YES);
                (self.diagram().and(guard, contains_item), Some(item.as_str().into()))
            });
            return iterations.collect();
        }
        let mut has_multiple_fields = Guard::default();
        for symbol in text::find_symbols(field) {
            let symbol_splits = self.test_multiple_fields(symbol);
            has_multiple_fields = self.diagram().or(has_multiple_fields, symbol_splits);
        }
        let empty = self.test_empty(&field.into());
        let guard = self.diagram().and_not(guard, empty);
        vec![
            (self.diagram().and_not(guard, has_multiple_fields), Some(field.into())),
            (self.diagram().and(guard, has_multiple_fields), None),
        ]
    }
}

/// Returns the items that `body` distinguishes, if it is a single `case` on the loop variable
/// `name` whose arms only assign constants. The order and repetition of the items are then
/// irrelevant.
fn find_case_items(name: &str, body: &Script) -> Option<Vec<String>> {
    let [case_command @ Command { kind: CommandKind::Case { subject, arms }, .. }] =
        body.as_slice()
    else {
        return None;
    };
    let is_variable = |word: &Word| matches!(word.as_slice(), [part] if matches!(&part.kind, PartKind::Parameter(parameter, _) if &**parameter == name));
    let (mut values, mut is_commutative) = (Vec::new(), true);
    case_command.visit_commands(&mut |command| {
        if let CommandKind::Simple { assignments, .. } = &command.kind {
            for (target, value) in assignments {
                let value = shell::to_literal(value);
                is_commutative &= value.is_some()
                    && values.iter().all(|(previous_target, previous_value)| {
                        previous_target != target || *previous_value == value
                    });
                values.push((target.clone(), value));
            }
        }
    });
    let patterns = arms.iter().flat_map(|(patterns, _)| patterns).map(shell::to_literal);
    let patterns = patterns.filter(|pattern| pattern.as_deref() != Some("*"));
    let items = patterns.map(|pattern| Glob::new(&pattern?).to_literal());
    items.collect::<Option<_>>().filter(|_| is_commutative && is_variable(subject))
}
