//! Shell patterns over text: `*`, `?`, `[a-z]`, `[!a]`, `[[:digit:]]` and `\` to escape.

#[derive(Clone, Debug, PartialEq)]
pub enum Token {
    Literal(char),
    AnyCharacter,
    AnySequence,
    Set { negated: bool, ranges: Vec<(char, char)> },
}

#[derive(Clone, Debug, PartialEq)]
pub struct Glob(pub Vec<Token>);

impl Glob {
    /// Parses `text`, which cannot fail: an unclosed `[` is a literal character.
    pub fn new(mut text: &str) -> Glob {
        let mut tokens = Vec::new();
        while let Some(character) = take_character(&mut text) {
            tokens.push(match character {
                '*' if tokens.last() == Some(&Token::AnySequence) => continue,
                '*' => Token::AnySequence,
                '?' => Token::AnyCharacter,
                '\\' => Token::Literal(take_character(&mut text).unwrap_or('\\')),
                '[' => parse_set(&mut text).unwrap_or(Token::Literal('[')),
                _ => Token::Literal(character),
            });
        }
        Glob(tokens)
    }

    /// Returns a pattern that matches only `text`.
    pub fn escape(text: &str) -> String {
        let mut escaped_text = String::with_capacity(text.len());
        for character in text.chars() {
            if matches!(character, '*' | '?' | '[' | ']' | '\\') {
                escaped_text.push('\\');
            }
            escaped_text.push(character);
        }
        escaped_text
    }

    /// Returns the only matching text, if the pattern has no wildcard.
    pub fn to_literal(&self) -> Option<String> {
        let characters = self.0.iter().map(|token| match token {
            Token::Literal(character) => Some(character),
            _ => None,
        });
        characters.collect()
    }

    pub fn matches(&self, text: &str) -> bool {
        self.advance_states(0, text).contains(&self.0.len())
    }

    /// Returns the token indices that are reachable from `start_state` by consuming `text`.
    pub fn advance_states(&self, start_state: usize, text: &str) -> Vec<usize> {
        let add_state = |states: &mut Vec<usize>, state: usize| {
            let last = state + usize::from(self.0.get(state) == Some(&Token::AnySequence));
            let first = states.last().map_or(state, |previous| state.max(previous + 1));
            states.extend(first..=last);
        };
        let mut states = Vec::new();
        let mut next_states = Vec::new();
        add_state(&mut states, start_state);
        for character in text.chars() {
            for state in states.drain(..) {
                match self.0.get(state) {
                    Some(Token::AnySequence) => add_state(&mut next_states, state),
                    Some(token) if token.matches_character(character) => {
                        add_state(&mut next_states, state + 1)
                    }
                    _ => {}
                }
            }
            std::mem::swap(&mut states, &mut next_states);
            if states.is_empty() {
                break;
            }
        }
        states
    }
}

impl std::fmt::Display for Glob {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let escape_member = |character: char| match character {
            '!' | '^' | '-' => format!("\\{character}"),
            _ => Glob::escape(&character.to_string()),
        };
        self.0.iter().try_for_each(|token| match token {
            Token::Literal(character) => f.write_str(&Glob::escape(&character.to_string())),
            Token::AnyCharacter => f.write_str("?"),
            Token::AnySequence => f.write_str("*"),
            Token::Set { negated, ranges } => {
                let ranges = ranges.iter().map(|(low, high)| {
                    if low == high {
                        escape_member(*low)
                    } else {
                        format!("{}-{}", escape_member(*low), escape_member(*high))
                    }
                });
                write!(f, "[{}{}]", if *negated { "!" } else { "" }, ranges.collect::<String>())
            }
        })
    }
}

impl Token {
    pub fn matches_character(&self, character: char) -> bool {
        match self {
            Token::Literal(expected) => *expected == character,
            Token::AnyCharacter | Token::AnySequence => true,
            Token::Set { negated, ranges } => {
                ranges.iter().any(|(low, high)| (*low..=*high).contains(&character)) != *negated
            }
        }
    }
}

fn take_character(text: &mut &str) -> Option<char> {
    let character = text.chars().next()?;
    *text = &text[character.len_utf8()..];
    Some(character)
}

/// Parses the character set after a `[`. Leaves `text` unchanged if it is not a valid set.
fn parse_set(text: &mut &str) -> Option<Token> {
    let mut rest = *text;
    let is_negated = rest.starts_with(['!', '^']);
    if is_negated {
        take_character(&mut rest);
    }
    let mut ranges = Vec::new();
    loop {
        if let Some((name, after)) = rest.strip_prefix("[:").and_then(|rest| rest.split_once(":]"))
        {
            ranges.extend(get_class_ranges(name)?);
            rest = after;
            continue;
        }
        let low = match take_character(&mut rest)? {
            ']' if !ranges.is_empty() => break,
            '\\' => take_character(&mut rest)?,
            low => low,
        };
        let mut high = low;
        if rest.starts_with('-') && !rest.starts_with("-]") {
            take_character(&mut rest);
            high = take_character(&mut rest)?;
        }
        ranges.push((low, high));
    }
    *text = rest;
    Some(Token::Set { negated: is_negated, ranges })
}

/// Returns the ranges of a character class such as `digit`, in the C locale.
pub fn get_class_ranges(name: &str) -> Option<&'static [(char, char)]> {
    Some(match name {
        "digit" => &[('0', '9')],
        "xdigit" => &[('0', '9'), ('A', 'F'), ('a', 'f')],
        "lower" => &[('a', 'z')],
        "upper" => &[('A', 'Z')],
        "alpha" => &[('A', 'Z'), ('a', 'z')],
        "alnum" => &[('0', '9'), ('A', 'Z'), ('a', 'z')],
        "blank" => &[('\t', '\t'), (' ', ' ')],
        "space" => &[('\t', '\r'), (' ', ' ')],
        "punct" => &[('!', '/'), (':', '@'), ('[', '`'), ('{', '~')],
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn matches_shell_patterns() {
        for (pattern, text, expected) in [
            ("i?86", "i686", true),
            ("*-*-linux*", "x86_64-pc-linux-gnu", true),
            ("*a*a", "aab", false),
            ("*ab", "aab", true),
            ("[0-9]*", "x1", false),
            ("*[!A-Za-z_-]*", "a-b", false),
            ("[]x]", "]", true),
            ("[[:digit:]]", "7", true),
            ("a[", "a[", true),
            ("\\*", "a", false),
            ("", "", true),
        ] {
            assert_eq!(Glob::new(pattern).matches(text), expected, "{pattern} on {text}");
        }
    }
}
