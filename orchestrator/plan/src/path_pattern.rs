//! Compiles a file pattern, with `*`, `?`, `[a-z]`, `{a,b}` and `**`, to a regular expression.

use gantry_diagnostics::diagnostic::{Diagnostic, Result};
use gantry_diagnostics::origin::Origin;
use regex_lite::Regex;

const SPECIAL_CHARACTERS: [char; 7] = ['*', '?', '[', ']', '{', '}', '\\'];

pub struct PathPattern {
    regex: Regex,
    /// Every match ends with this, which rules out most paths cheaply.
    literal_suffix: String,
}

impl PathPattern {
    pub fn parse(pattern: &str, origin: &Origin) -> Result<PathPattern> {
        let regex = translate_pattern(pattern)
            .and_then(|source| {
                Regex::new(&source).map_err(|_| "a range is invalid, or it is too large")
            })
            .map_err(|cause| {
                Diagnostic::error(format!("invalid file pattern: {cause}")).with_origin(origin)
            })?;
        let literal_suffix = pattern.rsplit(SPECIAL_CHARACTERS).next().unwrap_or_default();
        // `**/` can match nothing at all.
        Ok(PathPattern { regex, literal_suffix: literal_suffix.trim_start_matches('/').to_owned() })
    }

    /// Returns a pattern that matches only `text`.
    pub fn escape(text: &str) -> String {
        let mut escaped_text = String::with_capacity(text.len());
        for character in text.chars() {
            if SPECIAL_CHARACTERS.contains(&character) {
                escaped_text.push('\\');
            }
            escaped_text.push(character);
        }
        escaped_text
    }

    pub fn matches(&self, path: &str) -> bool {
        path.ends_with(&self.literal_suffix) && self.regex.is_match(path)
    }
}

fn translate_pattern(pattern: &str) -> Result<String, &'static str> {
    let mut regex = String::from("(?s)^");
    let (mut rest, mut depth, mut starts_component) = (pattern, 0, true);
    while let Some(character) = take_character(&mut rest) {
        let is_recursive = starts_component && character == '*' && rest.starts_with('*');
        starts_component = character == '/' || character == '{' || character == ',' && depth > 0;
        match character {
            '*' if is_recursive && rest.starts_with("*/") => {
                (rest, starts_component) = (&rest[2..], true);
                regex.push_str("(?:.*/)?");
            }
            '*' if is_recursive
                && (rest == "*" || depth > 0 && rest[1..].starts_with([',', '}'])) =>
            {
                rest = &rest[1..];
                regex.push_str(".*");
            }
            '*' => regex.push_str("[^/]*"),
            '?' => regex.push_str("[^/]"),
            '[' => translate_class(&mut rest, &mut regex)
                .ok_or("unclosed character class; missing `]`")?,
            '{' => {
                depth += 1;
                regex.push_str("(?:");
            }
            ',' if depth > 0 => regex.push('|'),
            '}' if depth == 0 => return Err("unopened alternate group; missing `{`"),
            '}' => {
                depth -= 1;
                regex.push(')');
            }
            '\\' => push_literal(&mut regex, take_character(&mut rest).ok_or("dangling `\\`")?),
            _ => push_literal(&mut regex, character),
        }
    }
    if depth > 0 { Err("unclosed alternate group; missing `}`") } else { Ok(regex + "$") }
}

/// Translates the character class after a `[`. Returns `None` if it is not closed.
fn translate_class(rest: &mut &str, regex: &mut String) -> Option<()> {
    regex.push('[');
    if let Some(members) = rest.strip_prefix(['!', '^']) {
        *rest = members;
        regex.push('^');
    }
    // The first member may be `]`.
    push_literal(regex, take_character(rest)?);
    loop {
        match take_character(rest)? {
            ']' => break,
            '-' if !rest.starts_with(']') => regex.push('-'),
            member => push_literal(regex, member),
        }
    }
    regex.push(']');
    Some(())
}

fn push_literal(regex: &mut String, character: char) {
    regex.push_str(&regex_lite::escape(character.encode_utf8(&mut [0; 4])));
}

fn take_character(text: &mut &str) -> Option<char> {
    let character = text.chars().next()?;
    *text = &text[character.len_utf8()..];
    Some(character)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_match_whole_paths() {
        for (pattern, matching_path, other_path) in [
            ("*.c", "a.c", "x/a.c"),
            ("**/a?.c", "ab.c", "x/a/.c"),
            ("x/**/*.{c,c{c,pp}}", "x/y/z/a.cpp", "x/a.cp"),
            ("x/**", "x/y/z", "xy/z"),
            ("a**b", "axb", "a/b"),
            ("[!a-c-][]x]+", "d]+", "-]+"),
            ("\\[é\\],(1)", "[é],(1)", "é,(1)"),
        ] {
            let compiled_pattern = PathPattern::parse(pattern, &Origin::Default).unwrap();
            assert!(
                compiled_pattern.matches(matching_path) && !compiled_pattern.matches(other_path),
                "{pattern}"
            );
        }
    }

    #[test]
    fn malformed_patterns_are_rejected() {
        for pattern in ["[a", "{a,b", "a}*", "*\\", "[z-a]"] {
            assert!(PathPattern::parse(pattern, &Origin::Default).is_err(), "{pattern}");
        }
    }
}
