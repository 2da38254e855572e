//! `eval` and `.`: shell code that the script generates or loads at run time.

use std::rc::Rc;

use super::control::JumpKind;
use super::environment::Clobber;
use super::{MAX_CASES, Status, SymbolicInterpreter};
use crate::decision_diagram::ALWAYS;
use crate::shell::{self, is_name_byte};
use crate::text::{self, SymbolicText};

impl SymbolicInterpreter {
    pub fn run_eval(&mut self, arguments: &[SymbolicText]) -> Status {
        let mut source = SymbolicText::default();
        for argument in arguments {
            source.append(argument);
            source.push(" ");
        }
        if source.enumerate_cases(self.diagram(), self.path_condition, MAX_CASES).is_none() {
            source = self.extract_conditional_segments(&source);
        }
        let cases = self.enumerate_strings(&source);
        self.run_cases(cases, |this, source| this.run_source(&source, this.cursor.line))
    }

    /// Moves conditional segments of `source` into temporary variables, so that `eval` need not
    /// enumerate every combination of a long flag list.
    fn extract_conditional_segments(&mut self, source: &SymbolicText) -> SymbolicText {
        if source.concat_segments().contains('\'') {
            return source.clone();
        }
        let mut rewritten_source = SymbolicText::default();
        for (index, segment) in source.segments().iter().enumerate() {
            let value: SymbolicText = [segment.clone()].into_iter().collect();
            if segment.guard == ALWAYS
                || segment.text.contains(|character| "$`\"\\;&|<>()\n".contains(character))
            {
                rewritten_source.append(&value);
            } else {
                let name: Rc<str> = format!("as_piece_{}_{index}", self.cursor.depth).into();
                rewritten_source.push(&format!("${{{name}}}"));
                self.assign_variable(&name, value);
            }
        }
        rewritten_source
    }

    fn run_source(&mut self, source: &str, line: u32) -> Status {
        let saved_cursor = (self.cursor.line, self.cursor.source.clone());
        self.diagram().consume_steps(source.len() / 16);
        let source = self.replace_symbolic_names(source.trim_start());
        // A symbol is harmless in a value. As a command or in a variable name, it could assign any
        // variable.
        let (head, after) = source.split_at(source.find([' ', '=', '\n']).unwrap_or(source.len()));
        let has_symbolic_target =
            text::has_symbols(head) && after.starts_with('=') || self.has_unknown(&head.into());
        let status = match shell::parse_script(&source.as_str().into(), line) {
            Ok(script) if !has_symbolic_target => self.run_script(&script),
            parsed => {
                let prefix_length = head.bytes().take_while(|byte| is_name_byte(*byte)).count();
                self.clobber_variables(if parsed.is_ok() { &head[..prefix_length] } else { "" });
                self.run_unmodeled_command(&[])
            }
        };
        (self.cursor.line, self.cursor.source) = saved_cursor;
        status
    }

    /// Replaces each `$name` whose name contains a symbol with an unknown value.
    fn replace_symbolic_names(&mut self, source: &str) -> String {
        let mut chunks = source.split('$');
        let mut rewritten_source = chunks.next().unwrap_or("").to_owned();
        for chunk in chunks {
            let inner = chunk.strip_prefix('{').unwrap_or(chunk);
            let is_name_character = |character: char| {
                character.is_ascii_alphanumeric()
                    || character == '_'
                    || text::decode_symbol(character).is_some()
            };
            let after = inner.trim_start_matches(is_name_character);
            if text::has_symbols(&inner[..inner.len() - after.len()]) {
                rewritten_source
                    .push(text::encode_symbol(self.add_unknown("a variable read by", true)));
                let is_braced = inner.len() < chunk.len();
                rewritten_source.push_str(if is_braced {
                    after.split_once('}').map_or("", |(_, suffix)| suffix)
                } else {
                    after
                });
            } else {
                rewritten_source.extend(["$", chunk]);
            }
        }
        rewritten_source
    }

    /// Records that any variable whose name starts with `prefix` may have been assigned.
    pub fn clobber_variables(&mut self, prefix: &str) {
        if self.is_in_subshell() {
            return;
        }
        let cause = self.add_unknown("a variable set by", true);
        self.environment.clobbers.push(Clobber {
            guard: self.path_condition,
            value: cause,
            name_prefix: prefix.to_owned(),
        });
        if prefix.is_empty() {
            self.record_untranslated("the effect of", false);
            return;
        }
        let mut names: Vec<_> = self
            .environment
            .variables
            .keys()
            .filter(|name| name.starts_with(prefix))
            .cloned()
            .collect();
        names.sort();
        names.iter().for_each(|name| self.assign_variable(name, cause));
    }

    pub fn source_file(&mut self, arguments: &[SymbolicText]) -> Status {
        let paths = self.enumerate_strings(&arguments.first().cloned().unwrap_or_default());
        self.run_cases(paths, |this, path| {
            let content = this.read_file(&path);
            let cases = this.enumerate_strings(&content);
            // Diagnostics for a sourced file are reported from the line of the `.` command.
            let line = this.cursor.line;
            this.run_cases(cases, |this, source| {
                this.run_in_frame(JumpKind::Return, |this| this.run_source(&source, line))
            })
        })
    }
}
