//! Applies shell quoting and field splitting to expanded text.

use super::importer::Importer;
use super::location::Location;
use super::notes::abbreviate_text;
use crate::analysis::{GuardedArguments, VariableKind};
use crate::decision_diagram::{ALWAYS, Guard};
use crate::field_splitting::split_fields;
use crate::text::{Segment, SymbolicText};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Quoting {
    None,
    Double,
    /// In single quotes, or escaped by a backslash.
    Single,
    /// An opening or closing quotation mark.
    Quote,
    /// An escaping backslash, or the newline of a line continuation.
    Escape,
}

#[derive(Clone, Copy)]
pub struct QuotedChar {
    pub guard: Guard,
    pub character: char,
    pub quoting: Quoting,
}

impl QuotedChar {
    /// Whether this character starts a parameter or command substitution.
    pub fn starts_substitution(&self) -> bool {
        matches!(self.quoting, Quoting::None | Quoting::Double)
            && matches!(self.character, '$' | '`')
    }
}

/// Annotates each character with its quoting. Assumes that quotes are balanced within each
/// conditional segment.
pub fn annotate_quoting(text: &SymbolicText) -> Vec<QuotedChar> {
    let (mut characters, mut state) = (Vec::new(), Quoting::None);
    let input = text
        .segments()
        .iter()
        .flat_map(|segment| segment.text.chars().map(|character| (segment.guard, character)));
    let mut input = input.peekable();
    while let Some((guard, character)) = input.next() {
        let mut push =
            |character, quoting| characters.push(QuotedChar { guard, character, quoting });
        let is_escaped = |(_, next): &(Guard, char)| match state {
            Quoting::None => true,
            Quoting::Double => matches!(next, '$' | '`' | '"' | '\\' | '\n'),
            _ => false,
        };
        if character == '\\'
            && let Some((_, next)) = input.next_if(is_escaped)
        {
            push(character, Quoting::Escape);
            push(next, if next == '\n' { Quoting::Escape } else { Quoting::Single });
            continue;
        }
        let previous_state = state;
        state = match (state, character) {
            (Quoting::None, '\'') => Quoting::Single,
            (Quoting::None, '"') => Quoting::Double,
            (Quoting::Single, '\'') | (Quoting::Double, '"') => Quoting::None,
            _ => state,
        };
        push(character, if state == previous_state { state } else { Quoting::Quote });
    }
    characters
}

pub fn to_symbolic_text(characters: &[QuotedChar]) -> SymbolicText {
    characters.chunk_by(|left, right| left.guard == right.guard).map(to_segment).collect()
}

fn to_segment(run: &[QuotedChar]) -> Segment {
    Segment {
        guard: run[0].guard,
        text: run.iter().map(|quoted| quoted.character).collect::<String>().into(),
    }
}

impl Importer<'_> {
    /// Splits `characters` into arguments. Omits the user's flags, which Gantry adds to every
    /// command.
    pub fn split_arguments(
        &mut self,
        characters: &[QuotedChar],
        location: &Location,
    ) -> GuardedArguments {
        let characters = self.replace_substitutions(characters, location);
        let (mut segments, mut rest) = (Vec::new(), characters.as_slice());
        while let Some(first) = rest.first() {
            let length = if first.quoting == Quoting::Quote {
                let inner_length =
                    rest[1..].iter().take_while(|next| next.quoting != Quoting::Quote).count();
                let is_balanced =
                    rest.get(inner_length + 1).is_some_and(|end| end.guard == first.guard);
                segments.push((Segment { guard: first.guard, text: "".into() }, false));
                let quoted_text =
                    self.merge_quoted_segments(&rest[1..=inner_length], first.guard, is_balanced);
                segments
                    .extend(quoted_text.segments().iter().map(|segment| (segment.clone(), false)));
                rest.len().min(inner_length + 2)
            } else {
                let is_same_run =
                    |next: &&QuotedChar| (next.guard, next.quoting) == (first.guard, first.quoting);
                let length = rest.iter().take_while(is_same_run).count();
                segments.push((to_segment(&rest[..length]), first.quoting == Quoting::None));
                length
            };
            rest = &rest[length..];
        }
        let mut tokens =
            self.filter_satisfiable(split_fields(self.diagram(), &segments, " \t\n"), location);
        tokens.retain(|(_, token)| {
            !matches!(self.get_token_kind(token), Some(VariableKind::UserFlags(_)))
        });
        tokens
    }

    /// Converts conditional segments inside quotes to one named value, instead of one argument per
    /// combination.
    fn merge_quoted_segments(
        &mut self,
        inner: &[QuotedChar],
        guard: Guard,
        is_balanced: bool,
    ) -> SymbolicText {
        let text = to_symbolic_text(inner);
        if !is_balanced || text.segments().iter().all(|segment| segment.guard == guard) {
            return text;
        }
        // A symbol may be undefined where `guard` is false.
        let care_set = if text.has_symbols() { ALWAYS } else { guard };
        let text =
            text.map_guards(|segment_guard| self.diagram().restrict(segment_guard, care_set));
        SymbolicText::with_guard(guard, self.intern_text("quoted", text))
    }

    /// Replaces each shell substitution with an unknown symbol, and removes escape characters.
    fn replace_substitutions(
        &mut self,
        mut rest: &[QuotedChar],
        location: &Location,
    ) -> Vec<QuotedChar> {
        let mut result = Vec::new();
        while let Some(first) = rest.first() {
            let mut length = 1;
            if first.starts_substitution() {
                let terminator = match (first.character, rest.get(1).map(|next| next.character)) {
                    ('`', _) => Some('`'),
                    (_, Some('(')) => Some(')'),
                    (_, Some('{')) => Some('}'),
                    _ => None,
                };
                let is_inside = |next: &&QuotedChar| match terminator {
                    Some(terminator) => next.character != terminator,
                    None => next.character.is_alphanumeric() || next.character == '_',
                };
                length += rest[1..].iter().take_while(is_inside).count();
                length = rest.len().min(length + usize::from(terminator.is_some()));
                let code = abbreviate_text(&to_symbolic_text(&rest[..length]).concat_segments());
                let unknown =
                    self.intern_unknown(location, &format!("the shell expansion of {code}"));
                result.extend(unknown.chars().map(|character| QuotedChar { character, ..*first }));
            } else if first.quoting != Quoting::Escape {
                result.push(*first);
            }
            rest = &rest[length..];
        }
        result
    }
}
