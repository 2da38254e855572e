//! Control flow: lists, branches, subshells, function calls and jumps.

use std::rc::Rc;

use super::store::Layers;
use super::streams::Stream;
use super::{Status, SymbolicInterpreter};
use crate::decision_diagram::{ALWAYS, Guard, NEVER};
use crate::shell::{Command, CommandKind, MAX_DEPTH, Script, Word};
use crate::text::SymbolicText;

#[derive(Clone, Copy, PartialEq)]
pub enum JumpKind {
    Break,
    Continue,
    Return,
    Subshell,
}

/// Accumulates the condition and status of the jumps to the end of a construct.
pub struct Frame {
    jump_kind: JumpKind,
    jump_condition: Guard,
    status: Option<Status>,
}

impl SymbolicInterpreter {
    pub fn run_script(&mut self, script: &[Command]) -> Status {
        if script.is_empty() {
            return ALWAYS.into();
        }
        for command in script {
            self.run_command(command);
        }
        self.status.clone()
    }

    pub fn run_command(&mut self, command: &Command) -> Status {
        let cost = if self.cursor.depth > 2 * MAX_DEPTH { usize::MAX } else { 1 };
        if !self.diagram().consume_steps(cost) || !self.is_reachable() {
            return self.status.clone();
        }
        self.cursor.line = command.line;
        self.cursor.depth += 1;
        let initial_step_count = self.diagram().step_count();
        self.status = if let Some(status) = self.run_replacement(command) {
            status
        } else if let CommandKind::Simple { assignments, words } = &command.kind {
            self.run_simple_command(command, assignments, words)
        } else {
            self.run_with_redirects(&command.redirects, &mut |this| {
                this.run_compound_command(command)
            })
        };
        self.cursor.depth -= 1;
        if matches!(command.kind, CommandKind::Simple { .. }) {
            let step_count = self.diagram().step_count() - initial_step_count;
            self.cursor.most_expensive_command =
                self.cursor.most_expensive_command.max((step_count, command.line));
        }
        self.status.clone()
    }

    fn run_compound_command(&mut self, command: &Command) -> Status {
        match &command.kind {
            CommandKind::Simple { .. } => self.status.clone(),
            CommandKind::Pipeline(stages) => {
                self.cursor.set_command(command);
                let was_in_pipeline = std::mem::replace(&mut self.cursor.in_pipeline, true);
                let status = self.run_pipeline(stages);
                self.cursor.in_pipeline = was_in_pipeline;
                status
            }
            CommandKind::Not(inner) => {
                let success = self.run_command(inner).success;
                Status { success: self.diagram().not(success), failure_code: Some("1".into()) }
            }
            CommandKind::AndOrList(first, rest) => {
                let first = self.run_command(first);
                rest.iter().fold(first, |status, (on_success, next)| {
                    let runs_next = if *on_success {
                        status.success
                    } else {
                        self.diagram().not(status.success)
                    };
                    self.status = status.clone();
                    match self.with_guard(runs_next, |this| this.run_command(next)) {
                        Some(next_status) => {
                            self.merge_statuses(runs_next, next_status, Some(status))
                        }
                        None => status,
                    }
                })
            }
            CommandKind::Group(body) => self.run_script(body),
            CommandKind::Subshell(body) => self.run_subshell(|this| this.run_script(body)),
            CommandKind::If { arms, otherwise } => self.run_if(arms, otherwise),
            CommandKind::Loop { until, test, body } => {
                self.run_while_loop(command, *until, test, body)
            }
            CommandKind::For { name, items, body } => {
                self.run_for_loop(command, name, items.as_deref(), body)
            }
            CommandKind::Case { subject, arms } => self.run_case(command, subject, arms),
            CommandKind::Function { name, body } => {
                let bodies = self.environment.functions.entry(name.clone()).or_default();
                bodies.write(&self.analysis.diagram, self.path_condition, body.clone());
                ALWAYS.into()
            }
        }
    }

    fn run_if(&mut self, arms: &[(Script, Script)], otherwise: &Script) -> Status {
        let Some(((test, body), remaining_arms)) = arms.split_first() else {
            return self.run_script(otherwise);
        };
        let success = self.run_script(test).success;
        self.run_cases([(success, true), (self.diagram().not(success), false)], |this, passed| {
            if passed { this.run_script(body) } else { this.run_if(remaining_arms, otherwise) }
        })
    }

    fn run_case(
        &mut self,
        command: &Command,
        subject: &Word,
        arms: &[(Vec<Word>, Script)],
    ) -> Status {
        self.cursor.set_command(command);
        let subject = self.expand_word(subject);
        let (mut unmatched_guard, mut branches) = (ALWAYS, Vec::new());
        for (patterns, body) in arms {
            let matched_guard = self.with_guard(unmatched_guard, |this| {
                patterns.iter().fold(NEVER, |matched_guard, pattern| {
                    let pattern = this.expand_pattern(pattern);
                    let pattern_matches = this.test_match(&subject, &pattern);
                    let pattern_matches = this.conditions.abstract_if_large(
                        &mut this.analysis,
                        pattern_matches,
                        this.cursor.line,
                    );
                    this.diagram().or(matched_guard, pattern_matches)
                })
            });
            let Some(matched_guard) = matched_guard else { break };
            branches.push((self.diagram().and(unmatched_guard, matched_guard), body.as_slice()));
            unmatched_guard = self.diagram().and_not(unmatched_guard, matched_guard);
        }
        branches.push((unmatched_guard, &[]));
        self.run_cases(branches, Self::run_script)
    }

    fn run_pipeline(&mut self, stages: &[Command]) -> Status {
        let input = self.io.streams[0].clone();
        let mut status = self.status.clone();
        for (index, stage) in stages.iter().enumerate() {
            if index + 1 == stages.len() {
                status = self.run_subshell(|this| this.run_command(stage));
            } else {
                self.io.streams[0] =
                    Stream::Input(self.capture_output(|this| this.run_command(stage)).0);
            }
        }
        self.io.streams[0] = input;
        status
    }

    /// Runs `callback` in a subshell and returns its standard output and status.
    pub fn capture_output(
        &mut self,
        callback: impl FnOnce(&mut Self) -> Status,
    ) -> (SymbolicText, Status) {
        let saved_stdout =
            std::mem::replace(&mut self.io.streams[1], Stream::Capture(self.io.captures.len()));
        self.io.captures.push(SymbolicText::default());
        let status = self.run_subshell(callback);
        self.io.streams[1] = saved_stdout;
        let output = self.io.captures.pop().unwrap_or_default();
        (output.simplify_under(self.diagram(), self.path_condition), status)
    }

    pub fn run_subshell(&mut self, callback: impl FnOnce(&mut Self) -> Status) -> Status {
        let saved_state = (
            self.environment.positional_parameters.clone(),
            self.io.streams.clone(),
            self.path_condition,
        );
        let frames = std::mem::take(&mut self.frames);
        self.environment.variables.begin_transaction();
        let status = self.run_in_frame(JumpKind::Subshell, callback);
        self.environment.variables.roll_back_transaction();
        self.frames = frames;
        (self.environment.positional_parameters, self.io.streams, self.path_condition) =
            saved_state;
        status
    }

    /// Runs `callback`, and merges the paths that leave it by a `jump_kind` jump with those that
    /// fall through.
    pub fn run_in_frame(
        &mut self,
        jump_kind: JumpKind,
        callback: impl FnOnce(&mut Self) -> Status,
    ) -> Status {
        self.frames.push(Frame { jump_kind, jump_condition: NEVER, status: None });
        let status = callback(self);
        let Some(Frame { jump_condition, status: Some(jump_status), .. }) = self.frames.pop()
        else {
            return status;
        };
        let fallthrough_status = (self.path_condition != NEVER).then_some(status);
        self.path_condition = self.diagram().or(self.path_condition, jump_condition);
        self.merge_statuses(jump_condition, jump_status, fallthrough_status)
    }

    /// Exits `levels` enclosing frames of `jump_kind`. Returns `false`, with no effect, if there is
    /// none.
    pub fn jump_out(&mut self, jump_kind: JumpKind, levels: usize, status: Status) -> bool {
        let matching_frames =
            (0..self.frames.len()).rev().filter(|index| self.frames[*index].jump_kind == jump_kind);
        let Some(index) = matching_frames.take(levels).last() else { return false };
        let previous_status = self.frames[index].status.take();
        self.frames[index].status =
            Some(self.merge_statuses(self.path_condition, status, previous_status));
        self.frames[index].jump_condition =
            self.diagram().or(self.frames[index].jump_condition, self.path_condition);
        self.path_condition = NEVER;
        true
    }

    pub fn is_in_subshell(&self) -> bool {
        self.frames.first().is_some_and(|frame| frame.jump_kind == JumpKind::Subshell)
    }

    pub fn call_function(&mut self, body: &Command, arguments: &[SymbolicText]) -> Status {
        let mut parameters = Layers::default();
        parameters.write(self.diagram(), ALWAYS, Rc::from(arguments));
        let saved_parameters =
            std::mem::replace(&mut self.environment.positional_parameters, parameters);
        // Restore the caller's line, which locates a probe better than a line inside Autoconf's
        // function.
        let line = self.cursor.line;
        let status = self.run_in_frame(JumpKind::Return, |this| this.run_command(body));
        (self.environment.positional_parameters, self.cursor.line) = (saved_parameters, line);
        status
    }
}
