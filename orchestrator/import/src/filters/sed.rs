//! Emulates the `sed` commands `s`, `y`, `d`, `p` and `q`, each with at most one address.

use regex_lite::{Captures, Regex};

use super::expression::{translate_bracket, translate_regex};
use super::{Filter, make_input_filter, parse_options};

enum Address {
    All,
    Line(usize),
    Last,
    Matching(Regex),
}

enum Action {
    Substitute {
        regex: Regex,
        replacement: String,
        occurrence: usize,
        is_global: bool,
        prints: bool,
    },
    Transliterate(Vec<char>, Vec<char>),
    Delete,
    Print,
    Quit,
}

struct SedCommand {
    address: Address,
    is_negated: bool,
    action: Action,
}

pub fn parse_sed(arguments: &[String]) -> Option<Filter> {
    let (options, mut files) = parse_options(arguments, "e")?;
    let has_any_option = |names: &str| options.iter().any(|(option, _)| names.contains(*option));
    let expressions: Vec<_> = options
        .iter()
        .filter(|(option, _)| *option == 'e')
        .map(|(_, expression)| &**expression)
        .collect();
    let script = if expressions.is_empty() && !files.is_empty() {
        files.remove(0)
    } else {
        expressions.join("\n")
    };
    let (mut rest, mut commands) = (script.as_str(), Vec::new());
    loop {
        rest = rest.trim_start_matches([' ', '\t', '\n', ';']);
        if rest.is_empty() {
            break;
        }
        commands.push(parse_command(&mut rest, has_any_option("Er"))?);
    }
    let is_quiet = has_any_option("n");
    let is_supported = options.iter().all(|(option, _)| "enEr".contains(*option));
    let is_line_based = commands.iter().all(|command| {
        matches!(command.address, Address::All | Address::Matching(_))
            && !matches!(command.action, Action::Quit)
    });
    let filter =
        make_input_filter(&files, move |input| Some(run_commands(&commands, is_quiet, input)))?;
    is_supported.then_some(Filter { is_line_based, ..filter })
}

/// Reads up to the next `delimiter` that is neither escaped nor in a bracket expression.
fn read_until(rest: &mut &str, delimiter: char, has_sets: bool) -> Option<String> {
    let (mut text, mut characters) = (String::new(), rest.chars());
    loop {
        match characters.next()? {
            character if character == delimiter => break,
            '\\' => match characters.next()? {
                next if next == delimiter && !".*[^$&".contains(next) => text.push(next),
                next => text.extend(['\\', next]),
            },
            '[' if has_sets => {
                let (inside, after) =
                    (characters.as_str(), translate_bracket(characters.as_str())?.1);
                text.extend(["[", &inside[..inside.len() - after.len()]]);
                characters = after.chars();
            }
            character => text.push(character),
        }
    }
    *rest = characters.as_str();
    Some(text)
}

fn parse_command(rest: &mut &str, is_extended: bool) -> Option<SedCommand> {
    let take_character = |rest: &mut &str| {
        let character = rest.chars().next()?;
        *rest = &rest[character.len_utf8()..];
        Some(character)
    };
    let compile_regex = |pattern: String, flags: &str| {
        Regex::new(&format!("(?s{flags}){}", translate_regex(&pattern, is_extended)?))
            .ok()
            .filter(|_| !pattern.is_empty())
    };
    let (digits, after) = rest.split_at(rest.bytes().take_while(u8::is_ascii_digit).count());
    *rest = after;
    let address = match digits.parse() {
        Ok(line) => Address::Line(line),
        _ if rest.starts_with('$') => take_character(rest).map(|_| Address::Last)?,
        _ if rest.starts_with('/') => Address::Matching(compile_regex(
            take_character(rest).and_then(|_| read_until(rest, '/', true))?,
            "",
        )?),
        _ => Address::All,
    };
    *rest = rest.trim_start();
    let is_negated = rest.starts_with('!') && take_character(rest).is_some();
    let action = match take_character(rest)? {
        'd' => Action::Delete,
        'p' => Action::Print,
        'q' => Action::Quit,
        'y' => {
            let delimiter = take_character(rest)?;
            let (from, to) =
                (read_until(rest, delimiter, false)?, read_until(rest, delimiter, false)?);
            let has_no_escapes = !from.contains('\\') && !to.contains('\\');
            has_no_escapes
                .then(|| Action::Transliterate(from.chars().collect(), to.chars().collect()))?
        }
        's' => {
            let delimiter = take_character(rest)?;
            let (pattern, replacement) =
                (read_until(rest, delimiter, true)?, read_until(rest, delimiter, false)?);
            let (flags, after) =
                rest.split_at(rest.bytes().take_while(u8::is_ascii_alphanumeric).count());
            *rest = after;
            let number = flags.replace(['g', 'p', 'i', 'I'], "");
            let changes_case =
                ["\\U", "\\L", "\\u", "\\l"].iter().any(|escape| replacement.contains(escape));
            Action::Substitute {
                regex: compile_regex(pattern, if flags.contains(['i', 'I']) { "i" } else { "" })
                    .filter(|_| !changes_case)?,
                replacement,
                occurrence: if number.is_empty() { 1 } else { number.parse().ok()? },
                is_global: flags.contains('g'),
                prints: flags.contains('p'),
            }
        }
        _ => return None,
    };
    Some(SedCommand { address, is_negated, action })
}

fn run_commands(commands: &[SedCommand], is_quiet: bool, input: &str) -> String {
    let (mut output, line_count) = (String::new(), input.lines().count());
    'lines: for (line_number, line) in (1..).zip(input.lines()) {
        let (mut line, mut should_quit) = (line.to_owned(), false);
        for SedCommand { address, is_negated, action } in commands {
            let is_selected = match address {
                Address::All => true,
                Address::Line(address_line) => line_number == *address_line,
                Address::Last => line_number == line_count,
                Address::Matching(regex) => regex.is_match(&line),
            };
            match action {
                _ if is_selected == *is_negated || should_quit => {}
                Action::Delete => continue 'lines,
                Action::Print => output.extend([&line, "\n"]),
                Action::Quit => should_quit = true,
                Action::Transliterate(from, to) => {
                    let transliterate = |character| {
                        let mapping = from.iter().zip(to).find(|(source, _)| **source == character);
                        mapping.map_or(character, |(_, target)| *target)
                    };
                    line = line.chars().map(transliterate).collect();
                }
                Action::Substitute { regex, replacement, occurrence, is_global, prints } => {
                    let mut match_count = 0;
                    let replaced_line = regex.replace_all(&line, |captures: &Captures| {
                        match_count += 1;
                        let is_replaced =
                            match_count == *occurrence || *is_global && match_count > *occurrence;
                        if is_replaced {
                            expand_replacement(replacement, captures)
                        } else {
                            captures[0].to_owned()
                        }
                    });
                    line = replaced_line.into_owned();
                    if *prints && match_count >= *occurrence {
                        output.extend([&line, "\n"]);
                    }
                }
            }
        }
        if !is_quiet {
            output.extend([&line, "\n"]);
        }
        if should_quit {
            break;
        }
    }
    output
}

fn expand_replacement(replacement: &str, captures: &Captures) -> String {
    let (mut expanded, mut characters) = (String::new(), replacement.chars());
    while let Some(character) = characters.next() {
        match (character, if character == '\\' { characters.next() } else { None }) {
            ('&', _) => expanded += &captures[0],
            (_, Some(digit @ '0'..='9')) => {
                expanded +=
                    captures.get(digit as usize - '0' as usize).map_or("", |group| group.as_str());
            }
            (_, Some('n')) => expanded.push('\n'),
            (_, Some('t')) => expanded.push('\t'),
            (character, escaped) => expanded.push(escaped.unwrap_or(character)),
        }
    }
    expanded
}
