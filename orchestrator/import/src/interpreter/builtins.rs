//! Simple commands: dispatch by command name, and the shell's built-in commands.

use std::rc::Rc;

use super::control::JumpKind;
use super::expand::Field;
use super::store::Value;
use super::{MAX_CASES, Status, SymbolicInterpreter};
use crate::analysis::{Failure, VariableKind};
use crate::decision_diagram::{ALWAYS, Guard, NEVER};
use crate::shell::{Command, PartKind, Word, is_name};
use crate::text::{self, SymbolicText};

/// The variable assignments that precede a command name.
pub type PrefixAssignments = [(Rc<str>, SymbolicText)];

impl SymbolicInterpreter {
    pub fn run_simple_command(
        &mut self,
        command: &Command,
        assignments: &[(Rc<str>, Word)],
        words: &[Word],
    ) -> Status {
        self.cursor.set_command(command);
        if self.skip_log_message(command, words) {
            return ALWAYS.into();
        }
        let fields = self.expand_fields(words);
        if fields.is_empty() {
            for (name, word) in assignments {
                let value = self.expand_word(word);
                self.assign_variable(name, value);
            }
            let mut parts = assignments.iter().map(|(_, word)| word).chain(words).flatten();
            let has_substitution = parts.any(|part| matches!(part.kind, PartKind::Substitution(_)));
            let status = if has_substitution { self.status.clone() } else { ALWAYS.into() };
            return self.run_with_redirects(&command.redirects, &mut |_| status.clone());
        }
        let prefix = assignments.iter().map(|(name, word)| (name.clone(), self.expand_word(word)));
        let prefix: Vec<_> = prefix.collect();
        self.run_with_redirects(&command.redirects, &mut |this| {
            this.dispatch_command(&fields, &prefix)
        })
    }

    pub fn dispatch_command(&mut self, fields: &[Field], prefix: &PrefixAssignments) -> Status {
        let Some((first, rest)) = fields.split_first() else { return ALWAYS.into() };
        if self.diagram().excludes(self.path_condition, first.guard) {
            let first_present_index = rest
                .iter()
                .position(|field| !self.diagram().excludes(self.path_condition, field.guard));
            return self
                .dispatch_command(&rest[first_present_index.unwrap_or(rest.len())..], prefix);
        }
        let names = self.enumerate_strings(&first.text).into_iter();
        let mut cases: Vec<_> = names
            .map(|(guard, name)| (self.diagram().and(guard, first.guard), Some(name)))
            .collect();
        cases.push((self.diagram().not(first.guard), None));
        self.run_cases(cases, |this, name| match name {
            Some(name) => this.run_named_command(&name, rest, prefix),
            None => this.dispatch_command(rest, prefix),
        })
    }

    fn run_named_command(
        &mut self,
        name: &str,
        fields: &[Field],
        prefix: &PrefixAssignments,
    ) -> Status {
        if let Some(VariableKind::Compiler(language)) =
            text::parse_symbol(name).map(|symbol| self.analysis.get_kind(symbol))
        {
            return self.run_compiler(name, *language, fields);
        }
        match name {
            "chmod" if self.recipe_trace.is_some() => self.run_unmodeled_command(&[]),
            ":" | "true" | "trap" | "wait" | "sleep" | "umask" | "ulimit" | "sync" | "chmod" => {
                ALWAYS.into()
            }
            "false" => Status { success: NEVER, failure_code: Some("1".into()) },
            "echo" => self.run_echo(fields),
            _ => {
                let argument_lists = self.enumerate_argument_lists(fields);
                self.run_cases(argument_lists, |this, arguments| {
                    this.run_function_or_builtin(name, &arguments, prefix)
                })
            }
        }
    }

    /// Returns each argument list that the conditional `fields` can produce.
    fn enumerate_argument_lists(&mut self, fields: &[Field]) -> Vec<(Guard, Vec<SymbolicText>)> {
        let mut argument_lists = vec![(self.path_condition, Vec::new())];
        for field in fields {
            for index in 0..argument_lists.len() {
                let (guard, arguments) = &mut argument_lists[index];
                if self.diagram().implies(*guard, field.guard) {
                    arguments.push(field.text.clone());
                } else if !self.diagram().excludes(*guard, field.guard) {
                    let extended_case =
                        [&arguments[..], std::slice::from_ref(&field.text)].concat();
                    let extended_case = (self.diagram().and(*guard, field.guard), extended_case);
                    *guard = self.diagram().and_not(*guard, field.guard);
                    argument_lists.push(extended_case);
                }
            }
            if argument_lists.len() > MAX_CASES {
                return vec![(ALWAYS, vec![self.make_unknown_text("the arguments of")])];
            }
        }
        for (guard, arguments) in &mut argument_lists {
            arguments
                .iter_mut()
                .for_each(|text| *text = text.simplify_under(self.diagram(), *guard));
        }
        argument_lists
    }

    fn run_function_or_builtin(
        &mut self,
        name: &str,
        arguments: &[SymbolicText],
        prefix: &PrefixAssignments,
    ) -> Status {
        if let Some(status) = self.run_autoconf_function(name, arguments) {
            return status;
        }
        let Some(bodies) = self.environment.functions.get(name) else {
            return self.run_builtin(name, arguments, prefix);
        };
        let (layers, undefined_guard) = bodies.find_visible(self.diagram(), self.path_condition);
        let (mut uncovered_guard, mut cases) = (ALWAYS, vec![(undefined_guard, None)]);
        for (guard, body) in layers {
            cases.push((self.diagram().and(uncovered_guard, *guard), Some(body.clone())));
            uncovered_guard = self.diagram().and_not(uncovered_guard, *guard);
        }
        self.run_cases(cases, |this, body| match body {
            Some(body) => this.with_variables(prefix, |this| this.call_function(&body, arguments)),
            None => this.run_builtin(name, arguments, prefix),
        })
    }

    fn with_variables(
        &mut self,
        prefix: &PrefixAssignments,
        callback: impl FnOnce(&mut Self) -> Status,
    ) -> Status {
        let saved_values: Vec<_> =
            prefix.iter().map(|(name, _)| self.read_variable(name)).collect();
        prefix.iter().for_each(|(name, text)| self.assign_variable(name, text.clone()));
        let status = callback(self);
        prefix
            .iter()
            .zip(saved_values)
            .for_each(|((name, _), value)| self.assign_variable(name, value));
        status
    }

    fn run_builtin(
        &mut self,
        name: &str,
        arguments: &[SymbolicText],
        prefix: &PrefixAssignments,
    ) -> Status {
        let number = arguments
            .first()
            .and_then(SymbolicText::to_constant)
            .and_then(|text| text.parse().ok());
        match name {
            "test" => return self.run_test(arguments),
            "[" => return self.run_test(arguments.split_last().map_or(&[], |(_, inner)| inner)),
            "eval" => return self.with_variables(prefix, |this| this.run_eval(arguments)),
            "." | "source" => return self.source_file(arguments),
            "printf" => return self.run_printf(arguments),
            "break" | "continue" => {
                let jump_kind = if name == "break" { JumpKind::Break } else { JumpKind::Continue };
                self.jump_out(jump_kind, number.unwrap_or(1), ALWAYS.into());
            }
            "return" => {
                let status = self.make_status(arguments.first());
                self.jump_out(JumpKind::Return, 1, status);
            }
            "exit" => {
                let status = self.make_status(arguments.first());
                self.exit_shell(
                    status,
                    format!("`configure` exits at line {}", self.cursor.line).as_str().into(),
                );
            }
            "exec" if arguments.is_empty() => self.invalidate_open_files(),
            "set" => self.run_set(arguments),
            "shift" => return self.run_shift(number.unwrap_or(1)),
            "unset" | "export" | "readonly" => {
                arguments.iter().for_each(|argument| self.run_declaration(name, argument))
            }
            "local" | "typeset" | "declare" | "let" | "getopts" => self.clobber_variables(""),
            "read" => {
                for name in arguments
                    .iter()
                    .filter_map(SymbolicText::to_constant)
                    .filter(|name| is_name(name))
                {
                    let line = self.make_unknown_text("the input of");
                    self.assign_variable(&name.into(), line);
                }
                return self.make_unknown_guard("the result of").into();
            }
            _ => return self.run_program(name, arguments, prefix),
        }
        ALWAYS.into()
    }

    pub fn make_status(&mut self, code: Option<&SymbolicText>) -> Status {
        let Some(code) = code else { return self.status.clone() };
        Status { success: self.test_equal(code, &"0".into()), failure_code: Some(code.clone()) }
    }

    /// Exits the current subshell, or else records a failure of the script. Interpretation then
    /// continues on that path, because the manifest rejects it at configure time.
    pub fn exit_shell(&mut self, status: Status, message: SymbolicText) {
        if !self.jump_out(JumpKind::Subshell, 1, status) {
            self.probes.record_abort(&self.analysis, self.path_condition);
            self.analysis.failures.push(Failure { guard: self.path_condition, message });
        }
    }

    fn run_shift(&mut self, count: usize) -> Status {
        let cases = self.environment.enumerate_parameters(self.diagram(), self.path_condition);
        self.run_cases(cases, |this, parameters| {
            let Some(remaining_parameters) = parameters.get(count..) else { return NEVER.into() };
            let layers = &mut this.environment.positional_parameters;
            layers.write(&this.analysis.diagram, this.path_condition, remaining_parameters.into());
            ALWAYS.into()
        })
    }

    fn run_set(&mut self, arguments: &[SymbolicText]) {
        let mut arguments = match arguments.first().map(SymbolicText::to_constant) {
            None => {
                let listing = self.make_unknown_text("the output of");
                return self.write_stdout(&listing);
            }
            Some(Some(first)) if first == "--" => arguments[1..].to_vec(),
            Some(Some(first)) if first.starts_with(['-', '+']) => return,
            _ => arguments.to_vec(),
        };
        // An unknown argument may expand to any number of fields, so all later positions are
        // unknown.
        let first_unknown = arguments.iter().position(|text| self.has_unknown(text));
        if let Some(position) = first_unknown {
            arguments.truncate(position + 1);
            arguments.extend([(); 8].map(|()| self.make_unknown_text("an item of")));
        }
        self.environment.positional_parameters.write(
            &self.analysis.diagram,
            self.path_condition,
            arguments.into(),
        );
    }

    fn run_declaration(&mut self, builtin: &str, argument: &SymbolicText) {
        let cases = self.enumerate_strings(argument);
        self.run_cases(cases, |this, argument| {
            let (name, value) = argument
                .split_once('=')
                .map_or((&*argument, None), |(name, value)| (name, Some(value)));
            let name: Rc<str> = name.into();
            match (builtin, value) {
                ("unset", _) => this.assign_variable(&name, Value::default()),
                (_, Some(value)) => this.assign_variable(&name, value),
                _ => {}
            }
            if builtin == "export" {
                this.environment.exported.insert(name);
            }
            ALWAYS.into()
        });
    }

    fn run_echo(&mut self, fields: &[Field]) -> Status {
        let omits_newline =
            fields.first().and_then(|field| field.text.to_constant()).as_deref() == Some("-n");
        let mut line = SymbolicText::default();
        let mut has_output = NEVER;
        for field in &fields[usize::from(omits_newline)..] {
            line.append(&SymbolicText::with_guard(
                self.diagram().and(has_output, field.guard),
                " ",
            ));
            line.append(&field.text.apply_guard(self.diagram(), field.guard));
            has_output = self.diagram().or(has_output, field.guard);
        }
        line.push(if omits_newline { "" } else { "\n" });
        self.write_stdout(&line);
        ALWAYS.into()
    }

    fn run_printf(&mut self, arguments: &[SymbolicText]) -> Status {
        let Some((format, mut values)) = arguments.split_first() else { return NEVER.into() };
        let unescaped_format =
            format.to_constant().map(|format| format.replace("\\n", "\n").replace("\\t", "\t"));
        let is_supported = |format: &String| !format.replace("%s", "").contains(['%', '\\']);
        let Some(format) = unescaped_format.filter(is_supported) else {
            return self.run_program("printf", arguments, &[]);
        };
        let mut output = SymbolicText::default();
        loop {
            for (index, literal) in format.split("%s").enumerate() {
                if index > 0
                    && let Some(value) = values.split_off_first()
                {
                    output.append(value);
                }
                output.push(literal);
            }
            if values.is_empty() || !format.contains("%s") {
                break;
            }
        }
        self.write_stdout(&output);
        ALWAYS.into()
    }
}
