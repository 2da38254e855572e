//! Shell expansion: parameters, command substitutions, arithmetic and field splitting.

use std::rc::Rc;

use gantry_config::manifest::Glob;

use super::SymbolicInterpreter;
use crate::analysis::VariableKind;
use crate::arithmetic;
use crate::decision_diagram::{ALWAYS, Guard, NEVER};
use crate::field_splitting;
use crate::shell::{Modifier, PartKind, Word, WordPart};
use crate::text::{self, Segment, SymbolicText};

#[derive(Clone)]
pub struct Field {
    /// The condition under which the field is present.
    pub guard: Guard,
    pub text: SymbolicText,
    /// Whether it contains an unquoted symbol, which may expand to several fields.
    pub was_split: bool,
}

/// Expanded text, with the quoting that controls field splitting and globbing.
struct Fragment {
    text: SymbolicText,
    quoted: bool,
    is_splittable: bool,
}

impl Fragment {
    fn has_wildcard(&self) -> bool {
        !self.quoted && self.text.segments().iter().any(|segment| segment.text.contains('*'))
    }
}

impl SymbolicInterpreter {
    /// Expands `word` without field splitting, as in an assignment.
    pub fn expand_word(&mut self, word: &Word) -> SymbolicText {
        let mut text = SymbolicText::default();
        self.expand_fragments(word, false).iter().for_each(|fragment| text.append(&fragment.text));
        self.charge_size(text)
    }

    /// Expands a `case` pattern, escaping the glob characters in its quoted parts.
    pub fn expand_pattern(&mut self, word: &Word) -> SymbolicText {
        let mut text = SymbolicText::default();
        for fragment in self.expand_fragments(word, false) {
            text.append(&if fragment.quoted {
                fragment.text.map_strings(Glob::escape)
            } else {
                fragment.text
            });
        }
        text
    }

    pub fn expand_fields(&mut self, words: &[Word]) -> Vec<Field> {
        let mut fields = Vec::new();
        for word in words {
            if is_all_arguments(word) {
                fields.extend(self.expand_positional_parameters());
            } else {
                let fragments = self.expand_fragments(word, false);
                let (start, may_be_pattern) =
                    (fields.len(), fragments.iter().any(Fragment::has_wildcard));
                self.split_fragments(fragments, &mut fields);
                for field in fields[start..].iter_mut().filter(|_| may_be_pattern) {
                    let path = field.text.concat_segments();
                    if path
                        .starts_with(|first| first == '/' || text::decode_symbol(first).is_some())
                        && path.contains('*')
                    {
                        (field.text, field.was_split) =
                            (self.make_unknown_text("the files that match in"), true);
                    }
                }
            }
        }
        fields
    }

    pub fn expand_positional_parameters(&mut self) -> Vec<Field> {
        let mut fields = Vec::new();
        for (guard, arguments) in
            self.environment.enumerate_parameters(self.diagram(), self.path_condition)
        {
            let make_field = |text: &SymbolicText| Field {
                guard,
                text: text.clone(),
                was_split: self.has_unknown(text),
            };
            fields.extend(arguments.iter().map(make_field));
        }
        fields
    }

    pub fn has_unknown(&self, text: &SymbolicText) -> bool {
        let mut symbols =
            text.segments().iter().flat_map(|segment| text::find_symbols(&segment.text));
        symbols.any(|symbol| matches!(self.analysis.get_kind(symbol), VariableKind::Unknown { .. }))
    }

    fn split_fragments(&mut self, fragments: Vec<Fragment>, fields: &mut Vec<Field>) {
        let was_split =
            fragments.iter().any(|fragment| fragment.is_splittable && fragment.text.has_symbols());
        let separators = if fragments.iter().any(|fragment| fragment.is_splittable) {
            self.read_separators()
        } else {
            String::new()
        };
        let has_separator =
            |segment: &Segment| segment.text.contains(|character| separators.contains(character));
        if !fragments.iter().any(|fragment| {
            fragment.is_splittable && fragment.text.segments().iter().any(has_separator)
        }) {
            let mut text = SymbolicText::default();
            fragments.iter().for_each(|fragment| text.append(&fragment.text));
            let guard = if fragments.iter().any(|fragment| fragment.quoted) {
                ALWAYS
            } else {
                self.diagram().or_all(text.segments().iter().map(|segment| segment.guard))
            };
            let guard =
                if self.diagram().implies(self.path_condition, guard) { ALWAYS } else { guard };
            let text = self.charge_size(text);
            if guard != NEVER {
                fields.push(Field { guard, text, was_split });
            }
            return;
        }
        let mut segments = Vec::new();
        for Fragment { text, quoted, is_splittable } in fragments {
            if quoted {
                segments.push((Segment { guard: ALWAYS, text: "".into() }, false));
            }
            segments.extend(text.segments().iter().map(|segment| (segment.clone(), is_splittable)));
        }
        match field_splitting::split_fields(self.diagram(), &segments, &separators) {
            Some(strings) if self.diagram().consume_steps(strings.len() / 8) => {
                let diagram = self.diagram();
                let present_fields = strings
                    .iter()
                    .filter(|(guard, _)| !diagram.excludes(self.path_condition, *guard));
                fields.extend(present_fields.map(|(guard, string)| Field {
                    guard: if diagram.implies(self.path_condition, *guard) {
                        ALWAYS
                    } else {
                        *guard
                    },
                    text: string.as_str().into(),
                    was_split,
                }));
            }
            _ => {
                let text = self.make_unknown_text("the fields of");
                fields.push(Field { guard: ALWAYS, text, was_split: true });
            }
        }
    }

    pub fn read_separators(&mut self) -> String {
        let value = self.read_variable("IFS");
        // Scripts restore `IFS` after changing it, except on some error paths, so a conditional
        // value is treated as the default.
        value
            .text
            .to_constant()
            .filter(|_| value.is_set == ALWAYS)
            .unwrap_or_else(|| " \t\n".to_owned())
    }

    fn expand_fragments(&mut self, word: &Word, is_nested: bool) -> Vec<Fragment> {
        let mut fragments = Vec::new();
        for WordPart { kind, quoted } in word {
            let make_fragment = |text| Fragment { text, quoted: *quoted, is_splittable: !quoted };
            match kind {
                PartKind::Literal(text) => fragments.push(Fragment {
                    is_splittable: is_nested && !quoted,
                    ..make_fragment(text.clone().into())
                }),
                PartKind::Parameter(name, Modifier::Test { operator, colon, word }) => {
                    if *quoted {
                        fragments.push(make_fragment(SymbolicText::default()));
                    }
                    fragments.extend(self.expand_conditional_parameter(
                        name,
                        (*operator, *colon),
                        word,
                        *quoted,
                    ));
                }
                PartKind::Parameter(name, modifier) => {
                    fragments.push(make_fragment(self.expand_parameter(name, modifier)))
                }
                PartKind::Substitution(script) => {
                    let saved_cursor = (self.cursor.source.clone(), self.cursor.line);
                    let (output, status) = self.capture_output(|this| this.run_script(script));
                    ((self.cursor.source, self.cursor.line), self.status) = (saved_cursor, status);
                    fragments.push(make_fragment(output.trim_end(self.diagram(), &['\n'])));
                }
                PartKind::Arithmetic(expression) => {
                    let expression = self.expand_word(expression);
                    fragments.push(make_fragment(self.evaluate_arithmetic(&expression)));
                }
                PartKind::Unsupported => {
                    fragments.push(make_fragment(self.make_unknown_text("the Bash syntax in")))
                }
            }
        }
        fragments
    }

    pub fn evaluate_arithmetic(&mut self, expression: &SymbolicText) -> SymbolicText {
        let mut resolved_text = SymbolicText::default();
        for segment in expression.segments() {
            for (is_name, token) in arithmetic::tokenize(&segment.text) {
                let text = if is_name { self.read_text(token) } else { token.into() };
                resolved_text.append(&text.apply_guard(self.diagram(), segment.guard));
            }
        }
        self.transform_strings(&[resolved_text], |texts| {
            Some(arithmetic::evaluate_expression(&texts[0])?.to_string())
        })
    }

    fn expand_conditional_parameter(
        &mut self,
        name: &Rc<str>,
        (operator, colon): (u8, bool),
        operand: &Word,
        quoted: bool,
    ) -> Vec<Fragment> {
        let (mut is_set, value) = self.read_parameter(name);
        if colon {
            let empty = self.test_empty(&value);
            is_set = self.diagram().not(empty);
        }
        let uses_operand = if operator == b'+' { is_set } else { self.diagram().not(is_set) };
        let mut fragments = Vec::new();
        if operator != b'+' {
            let text = if colon { value.apply_guard(self.diagram(), is_set) } else { value };
            fragments.push(Fragment { text, quoted, is_splittable: !quoted });
        }
        self.with_guard(uses_operand, |this| {
            let inner = this.expand_fragments(operand, true);
            if operator == b'=' {
                let mut text = SymbolicText::default();
                inner.iter().for_each(|fragment| text.append(&fragment.text));
                this.assign_variable(name, text);
            }
            fragments.extend(inner.into_iter().map(|fragment| Fragment {
                text: fragment.text.apply_guard(this.diagram(), uses_operand),
                // Conditional quotes must not produce an empty field on every path.
                quoted: fragment.quoted && (quoted || uses_operand == ALWAYS),
                is_splittable: fragment.is_splittable,
            }));
        });
        fragments.iter_mut().for_each(|fragment| {
            fragment.text = fragment.text.simplify_under(self.diagram(), self.path_condition)
        });
        fragments
    }

    fn expand_parameter(&mut self, name: &str, modifier: &Modifier) -> SymbolicText {
        let text = self.read_parameter(name).1;
        match modifier {
            Modifier::None | Modifier::Test { .. } => text,
            Modifier::Length => {
                self.transform_strings(&[text], |texts| Some(texts[0].len().to_string()))
            }
            Modifier::Trim { suffix, longest, pattern } => {
                let pattern = self.expand_pattern(pattern);
                self.transform_strings(&[text, pattern], |texts| {
                    Some(
                        trim_pattern(&texts[0], &Glob::new(&texts[1]), *suffix, *longest)
                            .to_owned(),
                    )
                })
            }
            Modifier::Replace { is_global, pattern, replacement } => {
                let texts = [text, self.expand_pattern(pattern), self.expand_word(replacement)];
                self.transform_strings(&texts, |texts| {
                    let from = Glob::new(&texts[1]).to_literal().filter(|from| !from.is_empty())?;
                    Some(texts[0].replacen(
                        &from,
                        &texts[2],
                        if *is_global { usize::MAX } else { 1 },
                    ))
                })
            }
        }
    }

    /// Returns the condition under which parameter `name` is set, and its text.
    fn read_parameter(&mut self, name: &str) -> (Guard, SymbolicText) {
        let text = match name {
            "?" => {
                let success = self.status.success;
                let failure_code = match self.status.failure_code.clone() {
                    _ if self.diagram().implies(self.path_condition, success) => {
                        SymbolicText::default()
                    }
                    Some(code) => code,
                    None => self.make_unknown_failure_code(),
                };
                SymbolicText::if_then_else(self.diagram(), success, &"0".into(), &failure_code)
                    .simplify_under(self.diagram(), self.path_condition)
            }
            "$" | "!" => "1".into(),
            "-" => SymbolicText::default(),
            "0" => "configure".into(),
            "LINENO" => self.cursor.line.to_string().as_str().into(),
            "#" | "*" | "@" => self.expand_special_parameter(name),
            _ => {
                let Ok(index) = name.parse::<usize>() else {
                    let value = self.read_variable(name);
                    return (value.is_set, value.text);
                };
                let cases = self
                    .environment
                    .enumerate_parameters(self.diagram(), self.path_condition)
                    .into_iter();
                let values: Vec<_> = cases
                    .filter_map(|(guard, parameters)| {
                        Some((guard, parameters.get(index.checked_sub(1)?)?.clone()))
                    })
                    .collect();
                let is_set = self.diagram().or_all(values.iter().map(|(guard, _)| *guard));
                return (
                    is_set,
                    SymbolicText::from_cases(self.diagram(), values)
                        .simplify_under(self.diagram(), self.path_condition),
                );
            }
        };
        (ALWAYS, text)
    }

    /// Expands `$#`, `$*` or `$@`.
    fn expand_special_parameter(&mut self, name: &str) -> SymbolicText {
        let separator: String = self.read_separators().chars().take(1).collect();
        let mut cases = Vec::new();
        for (guard, arguments) in
            self.environment.enumerate_parameters(self.diagram(), self.path_condition)
        {
            let mut text = SymbolicText::default();
            if arguments.iter().any(|argument| self.has_unknown(argument)) {
                text = self.make_unknown_text("the arguments in");
            } else if name == "#" {
                text.push(&arguments.len().to_string());
            } else {
                for (index, argument) in arguments.iter().enumerate() {
                    text.push(if index == 0 { "" } else { &separator });
                    text.append(argument);
                }
            }
            cases.push((guard, text));
        }
        SymbolicText::from_cases(self.diagram(), cases)
            .simplify_under(self.diagram(), self.path_condition)
    }
}

/// Whether `word` is `"$@"` or its portable form `${1+"$@"}`.
fn is_all_arguments(word: &Word) -> bool {
    match word.as_slice() {
        [WordPart { kind: PartKind::Parameter(name, Modifier::None), quoted }] => {
            *quoted && &**name == "@"
        }
        [
            WordPart {
                kind: PartKind::Parameter(name, Modifier::Test { operator: b'+', word, .. }),
                ..
            },
        ] => &**name == "1" && is_all_arguments(word),
        _ => false,
    }
}

fn trim_pattern<'a>(text: &'a str, glob: &Glob, suffix: bool, longest: bool) -> &'a str {
    let offsets = (0..=text.len()).filter(|offset| text.is_char_boundary(*offset));
    let mut offsets = offsets
        .filter(|offset| glob.matches(if suffix { &text[*offset..] } else { &text[..*offset] }));
    let boundary = if suffix == longest { offsets.next() } else { offsets.next_back() };
    match boundary {
        Some(offset) if suffix => &text[..offset],
        Some(offset) => &text[offset..],
        None => text,
    }
}
