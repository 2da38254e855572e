//! GNU make's text functions, applied to one token.

/// Returns the part of `token` that `%` matches, if `token` matches `pattern`.
pub fn match_stem<'w>(pattern: &str, token: &'w str) -> Option<&'w str> {
    match pattern.split_once('%') {
        Some((prefix, suffix)) => token.strip_prefix(prefix)?.strip_suffix(suffix),
        None => (pattern == token).then_some(""),
    }
}

/// Whether applying `function` to a `wildcard` pattern is equivalent to applying it to each match.
fn preserves_glob(function: &str, arguments: &[String]) -> bool {
    match function {
        "patsubst" => arguments.iter().all(|pattern| pattern.trim().ends_with('%')),
        _ => matches!(function, "wildcard" | "strip" | "notdir" | "addprefix"),
    }
}

pub fn apply_function(function: &str, arguments: &[String], token: &str) -> Option<String> {
    if token.contains('*') && !preserves_glob(function, arguments) {
        return None;
    }
    let name_start = token.rfind('/').map_or(0, |slash| slash + 1);
    Some(match (function, arguments) {
        ("subst", [from, to]) if !from.is_empty() && !from.contains(' ') => token.replace(from, to),
        ("patsubst", [from, to]) => match_stem(from.trim(), token)
            .map_or(token.to_owned(), |stem| to.replacen('%', stem, 1)),
        ("addprefix", [prefix]) => format!("{prefix}{token}"),
        ("addsuffix", [suffix]) => format!("{token}{suffix}"),
        ("filter" | "filter-out", [patterns]) => {
            let is_match =
                patterns.split_whitespace().any(|pattern| match_stem(pattern, token).is_some());
            if is_match == (function == "filter") { token } else { "" }.to_owned()
        }
        ("notdir", _) => token[name_start..].to_owned(),
        ("dir", _) => if name_start == 0 { "./" } else { &token[..name_start] }.to_owned(),
        ("basename", _) => {
            token[..token.rfind('.').filter(|dot| *dot >= name_start).unwrap_or(token.len())].into()
        }
        // The manifest accepts glob patterns, but would require a literal path to exist.
        ("wildcard", _) if token.contains('*') => token.to_owned(),
        ("strip", _) => token.to_owned(),
        _ => return None,
    })
}
