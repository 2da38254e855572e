//! Rewrites a POSIX extended regular expression over symbols as the wildcards of a version script.
//!
//! No step has to list the objects' symbols, so this also works for LTO objects and archives.

use gantry_config::manifest::Glob;

/// Limits both the length of the expression and the number of wildcards.
const MAX_SIZE: usize = 4096;
const MAX_DEPTH: usize = 32;
const SYMBOL_CHARACTERS: &str = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
/// Marks the repetition of anything narrower than `?`, which no wildcard can express.
const REPEAT: &str = "+";

/// `None` if the expression is invalid, or if wildcards cannot match exactly the same symbols.
pub fn convert_regex(mut regex: &str) -> Option<Vec<String>> {
    if regex.len() > MAX_SIZE {
        return None;
    }
    let patterns = parse_alternatives(&mut regex, 0).filter(|_| regex.is_empty())?;
    patterns.iter().map(|pattern| resolve_anchors(pattern)).collect()
}

/// An unanchored end matches anything, so a repetition there is redundant.
fn resolve_anchors(pattern: &str) -> Option<String> {
    let repeat_markers = ['*', '+'];
    let pattern = pattern
        .strip_prefix('^')
        .map_or_else(|| format!("*{}", pattern.trim_start_matches(repeat_markers)), str::to_owned);
    let pattern = pattern
        .strip_suffix('$')
        .map_or_else(|| format!("{}*", pattern.trim_end_matches(repeat_markers)), str::to_owned);
    (!pattern.contains(['^', '$', '+'])).then_some(pattern)
}

/// Each alternative, as a wildcard that still contains `^`, `$` and [`REPEAT`].
fn parse_alternatives(rest: &mut &str, depth: usize) -> Option<Vec<String>> {
    let (mut completed_patterns, mut patterns) = (Vec::new(), vec![String::new()]);
    while !rest.is_empty() && !rest.starts_with(')') {
        if consume_character(rest, '|') {
            completed_patterns.append(&mut std::mem::replace(&mut patterns, vec![String::new()]));
            continue;
        }
        let atom = parse_atom(rest, depth)?;
        let item = parse_repetition(rest, atom);
        if completed_patterns.len() + patterns.len() * item.len() > MAX_SIZE {
            return None;
        }
        patterns = patterns
            .iter()
            .flat_map(|pattern| item.iter().map(move |end| format!("{pattern}{end}")))
            .collect();
    }
    Some([completed_patterns, patterns].concat())
}

fn parse_repetition(rest: &mut &str, atom: Vec<String>) -> Vec<String> {
    let repetition = if atom == ["?"] { "*" } else { REPEAT };
    if consume_character(rest, '*') {
        vec![repetition.to_owned()]
    } else if consume_character(rest, '+') {
        atom.into_iter().map(|pattern| pattern + repetition).collect()
    } else if consume_character(rest, '?') {
        [atom, vec![String::new()]].concat()
    } else {
        atom
    }
}

fn parse_atom(rest: &mut &str, depth: usize) -> Option<Vec<String>> {
    if depth < MAX_DEPTH && consume_character(rest, '(') {
        return parse_alternatives(rest, depth + 1).filter(|_| consume_character(rest, ')'));
    }
    if rest.starts_with('[') {
        let mut ends = rest.match_indices(']').map(|(index, _)| index + 1);
        let end = ends.find(|end| !rest[..*end].ends_with(":]"))?;
        let set = Glob::new(&rest[..end]);
        *rest = &rest[end..];
        let [token] = set.0.as_slice() else { return None };
        let is_any = SYMBOL_CHARACTERS.chars().all(|character| token.matches_character(character));
        return Some(vec![if is_any { "?".to_owned() } else { set.to_string() }]);
    }
    if consume_character(rest, '.') {
        return Some(vec!["?".to_owned()]);
    }
    let character = rest
        .chars()
        .next()
        .filter(|&character| SYMBOL_CHARACTERS.contains(character) || "^$".contains(character))?;
    *rest = &rest[1..];
    Some(vec![character.to_string()])
}

fn consume_character(rest: &mut &str, character: char) -> bool {
    rest.strip_prefix(character).map(|after| *rest = after).is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wildcards_match_same_symbols_as_regex() {
        let symbols = "a_x a_ b_1 _a_x __a_x ab xa_y a_X init init2 A9".split(' ');
        for regex in [
            "^a_",
            "^(a|b)_.*",
            "^[^_].*",
            "^_?a_",
            "a_",
            "^a_[a-z]+",
            "^(init|ab)$|^b",
            "^[[:upper:]][[:alnum:]_]*$",
            "_.+$",
            "^a_[a-z]*",
        ] {
            let (wildcards, oracle) =
                (convert_regex(regex).unwrap(), regex_lite::Regex::new(regex).unwrap());
            for symbol in symbols.clone() {
                let is_match = wildcards.iter().any(|wildcard| Glob::new(wildcard).matches(symbol));
                assert_eq!(
                    is_match,
                    oracle.is_match(symbol),
                    "{regex} as {wildcards:?} on {symbol}"
                );
            }
        }
    }

    #[test]
    fn rejects_regex_without_wildcard_equivalent() {
        for regex in ["^[a-z]+_x", "^_*a", "a{2}", "(a", "a)", "a^b", &"(a|b)".repeat(20)] {
            assert_eq!(convert_regex(regex), None, "{regex}");
        }
    }
}
