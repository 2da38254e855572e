//! Text that depends on options and probes: a sequence of segments, each with its own guard.
//!
//! A list of twenty optional flags takes twenty segments instead of a million strings. A value that
//! is unknown until configure time, such as an option's, is encoded as one private-use character: a
//! [`Symbol`].

use std::rc::Rc;

use gantry_config::manifest::Glob;

use super::decision_diagram::{ALWAYS, DecisionDiagram, Guard, NEVER, Variable};

/// A placeholder for the string value of a decision diagram variable.
pub type Symbol = Variable;

const FIRST_SYMBOL: u32 = 0xF_0000;

/// The number of private-use code points available for encoding symbols.
pub const MAX_SYMBOLS: usize = 0x2_0000;

pub fn encode_symbol(symbol: Symbol) -> char {
    char::from_u32(FIRST_SYMBOL + symbol.0).unwrap_or(char::MAX)
}

pub fn decode_symbol(character: char) -> Option<Symbol> {
    u32::from(character).checked_sub(FIRST_SYMBOL).map(Variable)
}

pub fn find_symbols(text: &str) -> impl Iterator<Item = Symbol> {
    if text.is_ascii() { "" } else { text }.chars().filter_map(decode_symbol)
}

pub fn has_symbols(text: &str) -> bool {
    find_symbols(text).next().is_some()
}

/// Returns the symbol, if `text` consists of exactly one.
pub fn parse_symbol(text: &str) -> Option<Symbol> {
    text.parse().ok().and_then(decode_symbol)
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Segment {
    pub guard: Guard,
    pub text: Rc<str>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct SymbolicText(Vec<Segment>);

impl From<Rc<str>> for SymbolicText {
    fn from(text: Rc<str>) -> SymbolicText {
        SymbolicText::with_guard(ALWAYS, text)
    }
}

impl From<&str> for SymbolicText {
    fn from(text: &str) -> SymbolicText {
        SymbolicText::with_guard(ALWAYS, text)
    }
}

impl From<Symbol> for SymbolicText {
    fn from(symbol: Symbol) -> SymbolicText {
        SymbolicText::with_guard(ALWAYS, encode_symbol(symbol).to_string())
    }
}

impl FromIterator<Segment> for SymbolicText {
    fn from_iter<I: IntoIterator<Item = Segment>>(segments: I) -> SymbolicText {
        let is_present = |segment: &Segment| segment.guard != NEVER && !segment.text.is_empty();
        SymbolicText(segments.into_iter().filter(is_present).collect())
    }
}

impl SymbolicText {
    pub fn with_guard(guard: Guard, text: impl Into<Rc<str>>) -> SymbolicText {
        [Segment { guard, text: text.into() }].into_iter().collect()
    }

    /// Combines alternative texts whose guards are mutually exclusive.
    pub fn from_cases(
        diagram: &DecisionDiagram,
        cases: impl IntoIterator<Item = (Guard, SymbolicText)>,
    ) -> SymbolicText {
        let mut merged_text = SymbolicText::default();
        for (guard, text) in cases {
            text.apply_guard(diagram, guard)
                .0
                .into_iter()
                .for_each(|segment| merged_text.merge_segment(diagram, segment));
        }
        merged_text
    }

    pub fn segments(&self) -> &[Segment] {
        &self.0
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn append(&mut self, suffix: &SymbolicText) {
        self.0.extend_from_slice(&suffix.0);
    }

    pub fn push(&mut self, suffix: &str) {
        self.append(&suffix.into());
    }

    /// Returns the string, if no segment is conditional. It may contain symbols.
    pub fn to_unconditional(&self) -> Option<String> {
        self.0.iter().map(|segment| (segment.guard == ALWAYS).then_some(&*segment.text)).collect()
    }

    /// Returns the string, if it has no conditional segments and no symbols.
    pub fn to_constant(&self) -> Option<String> {
        self.to_unconditional().filter(|text| !has_symbols(text))
    }

    /// Concatenates all segments, ignoring their guards.
    pub fn concat_segments(&self) -> String {
        self.0.iter().map(|segment| &*segment.text).collect()
    }

    pub fn has_symbols(&self) -> bool {
        self.0.iter().any(|segment| has_symbols(&segment.text))
    }

    pub fn map_guards(&self, mut transform: impl FnMut(Guard) -> Guard) -> SymbolicText {
        self.0
            .iter()
            .map(|segment| Segment { guard: transform(segment.guard), text: segment.text.clone() })
            .collect()
    }

    pub fn map_strings(&self, mut transform: impl FnMut(&str) -> String) -> SymbolicText {
        self.0
            .iter()
            .map(|segment| Segment { guard: segment.guard, text: transform(&segment.text).into() })
            .collect()
    }

    /// Returns a text that equals `self` where `guard` is true, and is empty elsewhere.
    pub fn apply_guard(&self, diagram: &DecisionDiagram, guard: Guard) -> SymbolicText {
        self.map_guards(|segment_guard| diagram.and(segment_guard, guard))
    }

    /// Returns a simpler text that equals `self` wherever `care_set` is true.
    pub fn simplify_under(&self, diagram: &DecisionDiagram, care_set: Guard) -> SymbolicText {
        self.map_guards(|guard| {
            if diagram.implies(care_set, guard) {
                ALWAYS
            } else if diagram.excludes(care_set, guard) {
                NEVER
            } else {
                guard
            }
        })
    }

    /// Returns `then` where `condition` is true, and `otherwise` elsewhere. Shared segments are
    /// stored once.
    pub fn if_then_else(
        diagram: &DecisionDiagram,
        condition: Guard,
        then: &SymbolicText,
        otherwise: &SymbolicText,
    ) -> SymbolicText {
        let mut merged_text = SymbolicText::default();
        for (left, right) in align_segments(&then.0, &otherwise.0) {
            let [left_guard, right_guard] =
                [left, right].map(|operand| operand.map_or(NEVER, |segment| segment.guard));
            if let Some(Segment { text, .. }) = left.or(right) {
                let guard = diagram.if_then_else(condition, left_guard, right_guard);
                merged_text.merge_segment(diagram, Segment { guard, text: text.clone() });
            }
        }
        merged_text
    }

    /// Appends `segment`, or merges it into an equal earlier one. Segments with disjoint guards can
    /// be reordered, which makes the merge valid.
    fn merge_segment(&mut self, diagram: &DecisionDiagram, segment: Segment) {
        for previous_segment in self.0.iter_mut().rev() {
            if !diagram.excludes(previous_segment.guard, segment.guard) {
                break;
            }
            if previous_segment.text == segment.text {
                previous_segment.guard = diagram.or(previous_segment.guard, segment.guard);
                return;
            }
        }
        if segment.guard != NEVER {
            self.0.push(segment);
        }
    }

    /// Returns each possible string within `care_set`, or `None` if there are more than
    /// `max_cases`.
    pub fn enumerate_cases(
        &self,
        diagram: &DecisionDiagram,
        care_set: Guard,
        max_cases: usize,
    ) -> Option<Vec<(Guard, String)>> {
        let mut cases =
            if care_set == NEVER { Vec::new() } else { vec![(care_set, String::new())] };
        for segment in &self.0 {
            for index in 0..cases.len() {
                let (guard, text) = &mut cases[index];
                if diagram.implies(*guard, segment.guard) {
                    text.push_str(&segment.text);
                } else if !diagram.excludes(*guard, segment.guard) {
                    let extended_case =
                        (diagram.and(*guard, segment.guard), format!("{text}{}", segment.text));
                    *guard = diagram.and_not(*guard, segment.guard);
                    cases.push(extended_case);
                }
            }
            if cases.len() > max_cases {
                return None;
            }
        }
        let mut distinct_cases: Vec<(Guard, String)> = Vec::new();
        for (guard, text) in cases {
            match distinct_cases.iter_mut().find(|(_, existing)| *existing == text) {
                Some((existing, _)) => *existing = diagram.or(*existing, guard),
                None => distinct_cases.push((guard, text)),
            }
        }
        Some(distinct_cases)
    }

    /// Returns the condition that the text matches `glob`. Symbols count as ordinary characters.
    pub fn match_glob(&self, diagram: &DecisionDiagram, glob: &Glob) -> Guard {
        let mut state_guards = vec![NEVER; glob.0.len() + 1];
        glob.advance_states(0, "").into_iter().for_each(|state| state_guards[state] = ALWAYS);
        for segment in &self.0 {
            let mut next_guards = vec![NEVER; state_guards.len()];
            for (source_state, guard) in
                state_guards.iter().enumerate().filter(|(_, guard)| **guard != NEVER)
            {
                for target_state in glob.advance_states(source_state, &segment.text) {
                    next_guards[target_state] = diagram.or(next_guards[target_state], *guard);
                }
            }
            for (state_guard, next_guard) in state_guards.iter_mut().zip(next_guards) {
                *state_guard = diagram.if_then_else(segment.guard, next_guard, *state_guard);
            }
        }
        state_guards[glob.0.len()]
    }

    /// Removes any trailing `characters`.
    pub fn trim_end(&self, diagram: &DecisionDiagram, characters: &[char]) -> SymbolicText {
        let (mut has_later_content, mut reversed_segments) = (NEVER, Vec::new());
        for segment in self.0.iter().rev() {
            let body = segment.text.trim_end_matches(characters);
            if body.len() == segment.text.len() || has_later_content == ALWAYS {
                reversed_segments.push(segment.clone());
            } else {
                let guard = diagram.and(segment.guard, has_later_content);
                reversed_segments.push(Segment { guard, text: segment.text[body.len()..].into() });
                reversed_segments.push(Segment { guard: segment.guard, text: body.into() });
            }
            has_later_content = if body.is_empty() {
                has_later_content
            } else {
                diagram.or(has_later_content, segment.guard)
            };
        }
        reversed_segments.into_iter().rev().collect()
    }

    /// Splits at whitespace, and returns the fields in order with their guards. Returns `None` if
    /// conditional segments combine into too many distinct fields.
    pub fn split_fields(&self, diagram: &DecisionDiagram) -> Option<Vec<(Guard, String)>> {
        let segments: Vec<_> = self.0.iter().map(|segment| (segment.clone(), true)).collect();
        super::field_splitting::split_fields(diagram, &segments, " \t\n")
    }
}

/// Aligns two segment lists like a diff, pairing the segments that originate from the same string
/// allocation.
fn align_segments<'a>(
    left: &'a [Segment],
    right: &'a [Segment],
) -> Vec<(Option<&'a Segment>, Option<&'a Segment>)> {
    const MAX_TABLE_SIZE: usize = 1 << 16;
    let is_same_origin =
        |(first, second): &(&Segment, &Segment)| Rc::ptr_eq(&first.text, &second.text);
    let make_pair = |(first, second)| (Some(first), Some(second));
    let prefix_length = left.iter().zip(right).take_while(is_same_origin).count();
    let suffix_length = left[prefix_length..]
        .iter()
        .rev()
        .zip(right[prefix_length..].iter().rev())
        .take_while(is_same_origin)
        .count();
    let (left_middle, right_middle) = (
        &left[prefix_length..left.len() - suffix_length],
        &right[prefix_length..right.len() - suffix_length],
    );
    let mut pairs: Vec<_> = left.iter().zip(right).take(prefix_length).map(make_pair).collect();
    let (mut row, mut column) = (0, 0);
    if left_middle.len() * right_middle.len() <= MAX_TABLE_SIZE {
        // The length of the longest common subsequence of `left_middle[row..]` and
        // `right_middle[column..]`.
        let mut lcs_lengths = vec![vec![0_u16; right_middle.len() + 1]; left_middle.len() + 1];
        for (row, column) in (0..left_middle.len())
            .rev()
            .flat_map(|row| (0..right_middle.len()).rev().map(move |column| (row, column)))
        {
            let paired_length = if is_same_origin(&(&left_middle[row], &right_middle[column])) {
                lcs_lengths[row + 1][column + 1] + 1
            } else {
                0
            };
            lcs_lengths[row][column] =
                paired_length.max(lcs_lengths[row + 1][column]).max(lcs_lengths[row][column + 1]);
        }
        while lcs_lengths[row][column] > 0 {
            let is_paired = is_same_origin(&(&left_middle[row], &right_middle[column]));
            let skips_left = lcs_lengths[row + 1][column] > lcs_lengths[row][column + 1];
            let (takes_left, takes_right) = (is_paired || skips_left, is_paired || !skips_left);
            pairs.push((
                takes_left.then(|| &left_middle[row]),
                takes_right.then(|| &right_middle[column]),
            ));
            (row, column) = (row + usize::from(takes_left), column + usize::from(takes_right));
        }
    }
    pairs.extend(right_middle[column..].iter().map(|segment| (None, Some(segment))));
    pairs.extend(left_middle[row..].iter().map(|segment| (Some(segment), None)));
    pairs.extend(
        left[left.len() - suffix_length..]
            .iter()
            .zip(&right[right.len() - suffix_length..])
            .map(make_pair),
    );
    pairs
}

#[cfg(test)]
mod tests {
    use super::*;

    fn generate_text(diagram: &DecisionDiagram, rng: &mut fastrand::Rng) -> SymbolicText {
        let samples = ["a", "b ", " ", " -x", "\n", "a b\n"];
        let segments = (0..rng.usize(..6)).map(|_| {
            let atom = diagram.make_literal(Variable(rng.u32(..3)), 1);
            let guard = [ALWAYS, atom, diagram.not(atom)][rng.usize(..3)];
            Segment { guard, text: samples[rng.usize(..samples.len())].into() }
        });
        segments.collect()
    }

    #[test]
    fn operations_match_string_operations_under_every_assignment() {
        let (diagram, mut rng) = (DecisionDiagram::default(), fastrand::Rng::with_seed(8));
        for _ in 0..1000 {
            let shared_suffix = generate_text(&diagram, &mut rng);
            let [left, right] = [(); 2].map(|()| {
                let mut text = generate_text(&diagram, &mut rng);
                text.append(&shared_suffix);
                text
            });
            let assignment = (0..3).fold(ALWAYS, |conjunction, index| {
                diagram.and(conjunction, diagram.make_literal(Variable(index), rng.u32(..2)))
            });
            let evaluate_text = |text: &SymbolicText| {
                text.simplify_under(&diagram, assignment).to_unconditional().unwrap()
            };
            let is_true = |guard| diagram.implies(assignment, guard);
            let condition = diagram.make_literal(Variable(1), 1);
            let expected = evaluate_text(if is_true(condition) { &left } else { &right });
            assert_eq!(
                evaluate_text(&SymbolicText::if_then_else(&diagram, condition, &left, &right)),
                expected
            );
            assert_eq!(
                evaluate_text(&left.trim_end(&diagram, &['\n'])),
                evaluate_text(&left).trim_end_matches('\n')
            );
            let glob = Glob::new("*a*b ?*");
            assert_eq!(
                is_true(left.match_glob(&diagram, &glob)),
                glob.matches(&evaluate_text(&left))
            );
            let fields = left.split_fields(&diagram).unwrap();
            let fields = fields.iter().filter(|(guard, _)| is_true(*guard)).map(|(_, field)| field);
            assert!(fields.eq(evaluate_text(&left).split_whitespace()));
        }
    }
}
