//! Shell field splitting of symbolic text.

use super::decision_diagram::{ALWAYS, DecisionDiagram, Guard, NEVER};
use super::text::Segment;

/// The maximum number of incomplete fields at one position of the text.
const MAX_OPEN_FIELDS: usize = 256;

enum Token<'a> {
    Content(&'a str),
    Whitespace,
    /// A non-whitespace separator such as `:`, which also terminates an empty field.
    Delimiter,
}

struct Field {
    guard: Guard,
    /// The index of its first token, which determines the order of the fields.
    start: usize,
    text: String,
}

/// Splits the segments flagged `true` at the characters of `separators`. An empty segment flagged
/// `false` represents `""`, which produces an empty field. Returns `None` above
/// [`MAX_OPEN_FIELDS`].
pub fn split_fields(
    diagram: &DecisionDiagram,
    segments: &[(Segment, bool)],
    separators: &str,
) -> Option<Vec<(Guard, String)>> {
    let tokens = tokenize(segments, separators);
    // `is_boundary[index]` is the condition that the first token present from `index` on is not
    // content. It lets most fields be finished immediately.
    let mut is_boundary = vec![ALWAYS; tokens.len() + 1];
    for (index, (guard, token)) in tokens.iter().enumerate().rev() {
        let is_separator = if matches!(token, Token::Content(_)) { NEVER } else { ALWAYS };
        is_boundary[index] = diagram.if_then_else(*guard, is_separator, is_boundary[index + 1]);
    }
    let (mut finished_fields, mut open_fields): (Vec<Field>, Vec<Field>) = (Vec::new(), Vec::new());
    let mut in_field = NEVER;
    for (start, (guard, token)) in tokens.into_iter().enumerate() {
        let content = match token {
            Token::Whitespace => continue,
            Token::Delimiter => {
                finished_fields.push(Field {
                    guard: diagram.and_not(guard, in_field),
                    start,
                    text: String::new(),
                });
                in_field = diagram.and_not(in_field, guard);
                continue;
            }
            Token::Content(content) => content,
        };
        if !separators.trim().is_empty() {
            in_field = diagram.or(in_field, guard);
        }
        let starts_field = open_fields
            .iter()
            .fold(guard, |starts_field, field| diagram.and_not(starts_field, field.guard));
        let mut extended_fields =
            vec![Field { guard: starts_field, start, text: content.to_owned() }];
        for field in &mut open_fields {
            let text = format!("{}{content}", field.text);
            extended_fields.push(Field {
                guard: diagram.and(field.guard, guard),
                start: field.start,
                text,
            });
            field.guard = diagram.and_not(field.guard, guard);
        }
        for field in extended_fields.into_iter().filter(|field| field.guard != NEVER) {
            let ended_guard = diagram.and(field.guard, is_boundary[start + 1]);
            finished_fields.push(Field {
                guard: ended_guard,
                start: field.start,
                text: field.text.clone(),
            });
            open_fields.push(Field { guard: diagram.and_not(field.guard, ended_guard), ..field });
        }
        open_fields.retain(|field| field.guard != NEVER);
        if open_fields.len() > MAX_OPEN_FIELDS {
            return None;
        }
    }
    finished_fields.retain(|field| field.guard != NEVER);
    finished_fields.sort_by_key(|field| field.start);
    Some(merge_equal_fields(diagram, finished_fields))
}

fn tokenize<'a>(segments: &'a [(Segment, bool)], separators: &str) -> Vec<(Guard, Token<'a>)> {
    let mut tokens = Vec::new();
    for (Segment { guard, text }, is_splittable) in segments {
        if !is_splittable {
            tokens.push((*guard, Token::Content(text)));
            continue;
        }
        for chunk in text.split_inclusive(|character| separators.contains(character)) {
            let content =
                chunk.strip_suffix(|character| separators.contains(character)).unwrap_or(chunk);
            if !content.is_empty() {
                tokens.push((*guard, Token::Content(content)));
            }
            match &chunk[content.len()..] {
                "" => {}
                " " | "\t" | "\n" => tokens.push((*guard, Token::Whitespace)),
                _ => tokens.push((*guard, Token::Delimiter)),
            }
        }
    }
    tokens
}

/// Merges each field into an equal earlier one, if its guard is disjoint from that field's and from
/// those of all fields in between.
fn merge_equal_fields(diagram: &DecisionDiagram, fields: Vec<Field>) -> Vec<(Guard, String)> {
    let mut merged_fields: Vec<(Guard, String)> = Vec::new();
    for Field { guard, text, .. } in fields {
        let is_disjoint =
            |(previous_guard, _): &&mut (Guard, String)| diagram.excludes(*previous_guard, guard);
        match merged_fields
            .iter_mut()
            .rev()
            .take_while(is_disjoint)
            .find(|(_, previous_text)| *previous_text == text)
        {
            Some((previous_guard, _)) => *previous_guard = diagram.or(*previous_guard, guard),
            None => merged_fields.push((guard, text)),
        }
    }
    merged_fields
}
