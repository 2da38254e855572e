//! Comparisons and transformations of symbolic text.

use std::rc::Rc;

use gantry_config::manifest::{Glob, GlobToken as Token};

use super::{MAX_CASES, SymbolicInterpreter};
use crate::analysis::{Check, VariableKind};
use crate::decision_diagram::{ALWAYS, Guard, NEVER};
use crate::text::{self, Symbol, SymbolicText};

/// The description prefix of the unknown value that represents `$?` after a failed command.
const FAILURE_CODE_DESCRIPTION: &str = "the exit status before";

fn is_failure(status: &str) -> bool {
    status.parse::<u8>().is_ok_and(|code| code != 0)
}

impl SymbolicInterpreter {
    pub fn make_unknown_failure_code(&mut self) -> SymbolicText {
        self.make_unknown_text(FAILURE_CODE_DESCRIPTION)
    }

    pub fn test_empty(&mut self, text: &SymbolicText) -> Guard {
        let mut nonempty = NEVER;
        for segment in text.segments() {
            let mut empty = ALWAYS;
            for character in segment.text.chars() {
                let symbol_empty = text::decode_symbol(character)
                    .map_or(NEVER, |symbol| self.test_symbol_value(symbol, ""));
                empty = self.diagram().and(empty, symbol_empty);
                if empty == NEVER {
                    break;
                }
            }
            nonempty = self.diagram().or(nonempty, self.diagram().and_not(segment.guard, empty));
        }
        self.diagram().not(nonempty)
    }

    pub fn test_equal(&mut self, left: &SymbolicText, right: &SymbolicText) -> Guard {
        if left == right {
            return ALWAYS;
        }
        let get_complexity = |text: &SymbolicText| {
            (text.has_symbols(), text.to_unconditional().is_none(), text.segments().len())
        };
        let (subject, pattern) = if get_complexity(left) < get_complexity(right) {
            (right, left)
        } else {
            (left, right)
        };
        self.test_match(subject, &pattern.map_strings(Glob::escape))
    }

    pub fn test_match(&mut self, subject: &SymbolicText, pattern: &SymbolicText) -> Guard {
        let mut matched_guard = NEVER;
        for (guard, pattern) in self.enumerate_strings(pattern) {
            let case_matches = self.with_guard(guard, |this| this.match_pattern(subject, &pattern));
            matched_guard = self
                .diagram()
                .or(matched_guard, self.diagram().and(guard, case_matches.unwrap_or(NEVER)));
        }
        matched_guard
    }

    fn match_pattern(&mut self, subject: &SymbolicText, pattern: &str) -> Guard {
        let glob = Glob::new(pattern);
        self.diagram().consume_steps(subject.segments().len() * glob.0.len() / 256);
        if glob.0 == [Token::AnySequence] {
            return ALWAYS;
        }
        if !subject.has_symbols() && !text::has_symbols(pattern) {
            return subject.match_glob(self.diagram(), &glob);
        }
        // The cost of `test "x$LIBS" = x` must not grow with the number of conditional segments.
        let first_segment = subject.segments().first().filter(|segment| segment.guard == ALWAYS);
        if let Some(literal) = glob.to_literal()
            && (literal.is_empty() || first_segment.is_some_and(|segment| *segment.text == literal))
        {
            let rest = subject.segments().iter().skip(usize::from(!literal.is_empty()));
            return self.test_empty(&rest.cloned().collect());
        }
        if let Some(match_guard) = self.match_list_item(subject, &glob) {
            return match_guard;
        }
        let cases = subject.enumerate_cases(self.diagram(), self.path_condition, MAX_CASES / 3);
        let Some(cases) = cases.filter(|_| !self.has_many_symbols(subject)) else {
            return self.defer_comparison(subject.clone(), "~", pattern.into());
        };
        cases.into_iter().fold(NEVER, |matched, (guard, subject)| {
            let case_matches = self.match_string(&subject, pattern);
            self.diagram().or(matched, self.diagram().and(guard, case_matches))
        })
    }

    /// Whether comparing `text` symbol by symbol would multiply the size of the diagram.
    pub fn has_many_symbols(&self, text: &SymbolicText) -> bool {
        let mut symbols: Vec<_> = text::find_symbols(&text.concat_segments()).collect();
        symbols.sort_unstable();
        symbols.dedup();
        symbols.len() > 5
    }

    /// Matches a `glob` of the form `*text*` or `* text *` against `list`, one item at a time.
    fn match_list_item(&mut self, list: &SymbolicText, glob: &Glob) -> Option<Guard> {
        let [Token::AnySequence, inner @ .., Token::AnySequence] = glob.0.as_slice() else {
            return None;
        };
        let substring =
            Glob(inner.to_vec()).to_literal().filter(|literal| !text::has_symbols(literal))?;
        let [first, last] = [list.segments().first()?, list.segments().last()?];
        let is_padded = [first, last].iter().all(|segment| segment.guard == ALWAYS)
            && first.text.starts_with(' ')
            && last.text.ends_with(' ');
        let token = if is_padded { substring.trim_matches(' ') } else { &substring };
        if token.is_empty() || token.contains(char::is_whitespace) {
            return None;
        }
        let mut found_guard = NEVER;
        for (guard, item) in list.split_fields(self.diagram())? {
            let padded_item = if token == substring { item.clone() } else { format!(" {item} ") };
            // A directory inside a flag is assumed to contain no further flags.
            let is_concrete =
                !text::has_symbols(&item) || item.starts_with('-') && token.starts_with('-');
            let item_matches = if !is_concrete {
                self.match_string(&padded_item, &glob.to_string())
            } else if glob.matches(&padded_item) {
                ALWAYS
            } else {
                NEVER
            };
            found_guard = self.diagram().or(found_guard, self.diagram().and(guard, item_matches));
        }
        Some(found_guard)
    }

    fn match_string(&mut self, subject: &str, pattern: &str) -> Guard {
        let full_glob = Glob::new(pattern);
        let (subject, glob) = match strip_common_affixes(subject, &full_glob.0) {
            Some((subject, tokens)) => (subject, Glob(tokens.to_vec())),
            None => return NEVER,
        };
        let literal = glob.to_literal();
        let is_single = |token: &Token| matches!(token, Token::AnyCharacter | Token::Set { .. });
        if glob.matches(subject) && !glob.0.iter().any(is_single) {
            return ALWAYS;
        }
        let pattern = glob.to_string();
        let Some(symbol) = text::find_symbols(subject).chain(text::find_symbols(&pattern)).next()
        else {
            return if glob.matches(subject) { ALWAYS } else { NEVER };
        };
        let replace_symbols_with_wildcards = |text: &str| {
            Glob::new(
                &Glob::escape(text)
                    .replace(|character| text::decode_symbol(character).is_some(), "*"),
            )
        };
        match &literal {
            Some(literal) if !text::has_symbols(subject) => {
                return self.match_string(literal, &Glob::escape(subject));
            }
            Some(literal) if text::has_symbols(literal) => {}
            Some(literal) if !replace_symbols_with_wildcards(subject).matches(literal) => {
                return NEVER;
            }
            Some(literal) if text::parse_symbol(subject).is_some() => {
                return self.test_symbol_value(symbol, literal);
            }
            _ => {}
        }
        let (mut matched, mut has_other_value) = (NEVER, ALWAYS);
        let encoded_symbol = text::encode_symbol(symbol);
        for value in self.get_candidate_values(symbol, &pattern) {
            let has_value = self.test_symbol_value(symbol, &value);
            let pattern = pattern.replace(encoded_symbol, &Glob::escape(&value));
            let value_matches =
                self.match_string(&subject.replace(encoded_symbol, &value), &pattern);
            matched = self.diagram().or(matched, self.diagram().and(has_value, value_matches));
            has_other_value = self.diagram().and_not(has_other_value, has_value);
        }
        let deferred_guard = match literal {
            Some(literal) => self.defer_comparison(subject.into(), "==", literal.as_str().into()),
            None => self.defer_comparison(subject.into(), "~", pattern.as_str().into()),
        };
        self.diagram().if_then_else(has_other_value, deferred_guard, matched)
    }

    /// Returns a condition for a comparison that is evaluated at configure time.
    pub fn defer_comparison(
        &mut self,
        left: SymbolicText,
        operator: &'static str,
        right: SymbolicText,
    ) -> Guard {
        self.conditions.intern_comparison(
            &mut self.analysis,
            (left, operator, right),
            self.cursor.line,
        )
    }

    pub fn test_symbol_value(&mut self, symbol: Symbol, literal: &str) -> Guard {
        let is_possible = match self.analysis.get_kind(symbol) {
            // The list of a disabled option is empty in Gantry.
            VariableKind::OptionItems(option) if matches!(literal, "" | "no") => {
                return self.analysis.make_equality(*option, "no");
            }
            VariableKind::OptionItems(_) => {
                return self.defer_comparison(symbol.into(), "==", literal.into());
            }
            VariableKind::BuiltinSetting(name) => {
                literal.starts_with('/') || *name == "host" && !literal.is_empty()
            }
            VariableKind::UserFlags(_) => literal.is_empty() || literal.starts_with('-'),
            VariableKind::Compiler(_) => !matches!(literal, "" | "no" | ":" | "false" | "cl"),
            VariableKind::ProbeValue(probe, field) => match self.get_check(*probe) {
                Some(Check::SizeOf(_) | Check::Integer(_)) => literal.parse::<i128>().is_ok(),
                Some(Check::Program(_)) => literal.starts_with('/'),
                Some(Check::ExitStatus(_)) => is_failure(literal),
                _ if matches!(*field, ".cflags" | ".libs") => {
                    literal.is_empty() || literal.starts_with('-')
                }
                _ => true,
            },
            VariableKind::Unknown { description, .. }
                if description.starts_with(FAILURE_CODE_DESCRIPTION) =>
            {
                is_failure(literal)
            }
            _ => true,
        };
        if is_possible { self.analysis.make_equality(symbol, literal) } else { NEVER }
    }

    pub fn get_check(&self, probe: Symbol) -> Option<&Check> {
        if let VariableKind::Probe(probe) = self.analysis.get_kind(probe) {
            Some(&probe.check)
        } else {
            None
        }
    }

    /// Returns the values of `symbol` for which an operation is evaluated at import time.
    fn get_candidate_values(&self, symbol: Symbol, pattern: &str) -> Vec<Rc<str>> {
        let info = self.analysis.get_variable(symbol);
        let to_values = |values: &[&str]| values.iter().map(|value| Rc::from(*value)).collect();
        match &info.kind {
            VariableKind::Option(option) => {
                let tokenize = |text| {
                    str::split(text, |character: char| {
                        !character.is_ascii_alphanumeric() && character != '_'
                    })
                };
                let help = option.help.as_deref().filter(|_| option.takes_value).unwrap_or("");
                let documented_values = tokenize(pattern).filter(|token| {
                    token.len() > 2 && tokenize(help).any(|help_token| help_token == *token)
                });
                let mut values: Vec<Rc<str>> =
                    documented_values.chain(["yes", "no"]).map(Rc::from).collect();
                values.extend(option.default.iter().chain(&info.choices[1..]).cloned());
                values.sort();
                values.dedup();
                values
            }
            VariableKind::UserFlags(_) => to_values(&[""]),
            VariableKind::ProbeValue(probe, _) => match self.get_check(*probe) {
                Some(Check::SizeOf(_)) => to_values(&["1", "2", "4", "8", "16"]),
                Some(Check::Command(..) | Check::Package(_) | Check::Prints(_)) => to_values(&[""]),
                _ => Vec::new(),
            },
            _ => Vec::new(),
        }
    }

    pub fn test_multiple_fields(&mut self, symbol: Symbol) -> Guard {
        match self.analysis.get_kind(symbol) {
            VariableKind::BuiltinSetting(_) | VariableKind::Compiler(_) => NEVER,
            VariableKind::Option(_) => self.test_match(&symbol.into(), &"* *".into()),
            VariableKind::ProbeValue(probe, _) => match self.get_check(*probe) {
                Some(
                    Check::SizeOf(_) | Check::Integer(_) | Check::Program(_) | Check::ExitStatus(_),
                ) => NEVER,
                _ => ALWAYS,
            },
            _ => ALWAYS,
        }
    }

    /// Returns each combination of symbol-free strings that `texts` can equal. `None` covers the
    /// remaining cases.
    pub fn enumerate_concrete_values(
        &mut self,
        texts: &[SymbolicText],
    ) -> Vec<(Guard, Option<Vec<String>>)> {
        let mut joined_text = SymbolicText::default();
        for text in texts {
            joined_text.append(text);
            joined_text.push("\0");
        }
        let (mut pending_cases, mut finished_cases) =
            (self.enumerate_strings(&joined_text), Vec::new());
        while let Some((mut guard, case)) = pending_cases.pop() {
            let Some(symbol) = text::find_symbols(&case).next() else {
                finished_cases
                    .push((guard, Some(case.split_terminator('\0').map(str::to_owned).collect())));
                continue;
            };
            let is_intractable = pending_cases.len() + finished_cases.len() > 4 * MAX_CASES
                || text::find_symbols(&case)
                    .any(|symbol| self.get_candidate_values(symbol, "").is_empty());
            for value in
                if is_intractable { Vec::new() } else { self.get_candidate_values(symbol, "") }
            {
                let has_value = self.test_symbol_value(symbol, &value);
                pending_cases.push((
                    self.diagram().and(guard, has_value),
                    case.replace(text::encode_symbol(symbol), &value),
                ));
                guard = self.diagram().and_not(guard, has_value);
            }
            pending_cases
                .retain(|(guard, _)| !self.diagram().excludes(self.path_condition, *guard));
            finished_cases.push((guard, None));
        }
        let unknown = self
            .diagram()
            .or_all(finished_cases.iter().filter(|case| case.1.is_none()).map(|case| case.0));
        finished_cases.retain(|(_, strings)| strings.is_some());
        if !self.diagram().excludes(self.path_condition, unknown) {
            finished_cases.push((unknown, None));
        }
        finished_cases
    }

    /// Applies `operation` to each concrete value of `texts`. The result is unknown where there is
    /// no concrete value or `operation` returns `None`.
    pub fn transform_strings(
        &mut self,
        texts: &[SymbolicText],
        operation: impl Fn(&[String]) -> Option<String>,
    ) -> SymbolicText {
        let mut results = Vec::new();
        for (guard, strings) in self.enumerate_concrete_values(texts) {
            let result = strings.and_then(|strings| operation(&strings));
            let result = result.map(|result| result.as_str().into());
            results
                .push((guard, result.unwrap_or_else(|| self.make_unknown_text("an expansion in"))));
        }
        SymbolicText::from_cases(self.diagram(), results)
            .simplify_under(self.diagram(), self.path_condition)
    }
}

/// Removes the common prefix and suffix of `subject` and `tokens`. Returns `None` on a mismatch.
fn strip_common_affixes<'a, 'b>(
    mut subject: &'a str,
    mut tokens: &'b [Token],
) -> Option<(&'a str, &'b [Token])> {
    for from_end in [false, true] {
        loop {
            let mut characters = subject.chars();
            let (character, token) = if from_end {
                (characters.next_back(), tokens.split_last())
            } else {
                (characters.next(), tokens.split_first())
            };
            let (Some(character), Some((token, remaining_tokens))) = (character, token) else {
                break;
            };
            let is_symbol = |character| text::decode_symbol(character).is_some();
            match token {
                Token::Literal(literal) if *literal == character => {}
                Token::AnySequence => break,
                Token::Literal(other) if is_symbol(*other) => break,
                _ if is_symbol(character) => break,
                _ if token.matches_character(character) => {}
                _ => return None,
            }
            (subject, tokens) = (characters.as_str(), remaining_tokens);
        }
    }
    Some((subject, tokens))
}
