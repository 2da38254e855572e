//! Parses the prologue of a standard check into lists of defines and includes.

use super::SymbolicInterpreter;
use crate::analysis::{GuardedArguments, ProbeContext};
use crate::c_source;
use crate::decision_diagram::{ALWAYS, Guard, NEVER};
use crate::text::SymbolicText;

impl SymbolicInterpreter {
    /// Adds the directives of `prologue` to `context`. Returns `None` if it contains any other
    /// code.
    pub fn parse_prologue(
        &mut self,
        prologue: &SymbolicText,
        context: &mut ProbeContext,
    ) -> Option<()> {
        for (guard, text) in prologue.enumerate_cases(self.diagram(), self.path_condition, 4)? {
            let guard =
                if self.diagram().implies(self.path_condition, guard) { ALWAYS } else { guard };
            let (defines, includes) =
                self.parse_directives(&c_source::strip_comments(&text), guard)?;
            context.defines.extend(defines);
            context.includes.extend(includes);
        }
        Some(())
    }

    fn parse_directives(
        &mut self,
        text: &str,
        guard: Guard,
    ) -> Option<(GuardedArguments, GuardedArguments)> {
        let (mut defines, mut includes) = (GuardedArguments::new(), GuardedArguments::new());
        // For each open `#if`: the guard of its current branch, and the guard left for later
        // branches.
        let mut branch_stack = vec![(guard, NEVER)];
        for line in text.lines().map(str::trim).filter(|line| !line.is_empty()) {
            let line = line.strip_prefix('#')?.trim_start();
            let (directive, rest) = line.split_at(
                line.find(|character: char| !character.is_ascii_lowercase()).unwrap_or(line.len()),
            );
            let (rest, (branch_guard, _)) = (rest.trim(), *branch_stack.last()?);
            let (enclosing_guard, test) = match directive {
                "include" => {
                    let header = rest.strip_prefix('<')?.strip_suffix('>')?;
                    includes.push((branch_guard, header.to_owned()));
                    continue;
                }
                "define" if includes.is_empty() && !rest.contains(['(', '\\']) => {
                    let (name, value) = rest.split_once(char::is_whitespace).unwrap_or((rest, ""));
                    defines.push((branch_guard, format!("{name}={}", value.trim())));
                    continue;
                }
                "endif" => {
                    branch_stack.pop();
                    continue;
                }
                "if" => (branch_guard, self.evaluate_preprocessor_condition(rest)?),
                "ifdef" => (
                    branch_guard,
                    self.evaluate_preprocessor_condition(&format!("defined {rest}"))?,
                ),
                "ifndef" => (
                    branch_guard,
                    self.evaluate_preprocessor_condition(&format!("!defined {rest}"))?,
                ),
                "elif" => (branch_stack.pop()?.1, self.evaluate_preprocessor_condition(rest)?),
                "else" => (branch_stack.pop()?.1, ALWAYS),
                _ => return None,
            };
            branch_stack.push((
                self.diagram().and(enclosing_guard, test),
                self.diagram().and_not(enclosing_guard, test),
            ));
        }
        for list in [&mut defines, &mut includes] {
            list.retain(|(guard, _)| !self.diagram().excludes(self.path_condition, *guard));
        }
        (branch_stack.len() == 1).then_some((defines, includes))
    }

    /// Evaluates `&&`, `||`, `!` and `defined` over the script's macros. Grouping with parentheses
    /// is not supported.
    fn evaluate_preprocessor_condition(&mut self, expression: &str) -> Option<Guard> {
        let mut disjunction = NEVER;
        for alternative in expression.split("||") {
            let mut conjunction = ALWAYS;
            for term in alternative.split("&&").map(str::trim) {
                let positive = term.strip_prefix('!').unwrap_or(term).trim();
                let defined_operand = positive.strip_prefix("defined").map(str::trim);
                let parenthesized_name =
                    defined_operand.and_then(|name| name.strip_prefix('(')?.strip_suffix(')'));
                let name = parenthesized_name.or(defined_operand).unwrap_or(positive).trim();
                let term_condition = self.test_macro(name, defined_operand.is_some())?;
                conjunction = if term.starts_with('!') {
                    self.diagram().and_not(conjunction, term_condition)
                } else {
                    self.diagram().and(conjunction, term_condition)
                };
            }
            disjunction = self.diagram().or(disjunction, conjunction);
        }
        Some(if self.diagram().implies(self.path_condition, disjunction) {
            ALWAYS
        } else {
            disjunction
        })
    }

    fn test_macro(&mut self, name: &str, only_defined: bool) -> Option<Guard> {
        let Some(definition) = self.analysis.macros.get(name) else {
            // Any other name may be defined by the compiler or by a header.
            let is_header_macro = name.starts_with("HAVE_") && crate::shell::is_name(name);
            return is_header_macro.then_some(NEVER);
        };
        let (defined, value) = (definition.defined, definition.value.clone());
        let zero = if only_defined { NEVER } else { self.test_equal(&value, &"0".into()) };
        Some(self.diagram().and_not(defined, zero))
    }
}
