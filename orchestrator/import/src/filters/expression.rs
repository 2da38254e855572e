//! POSIX regular expressions, and the `expr` command.

use regex_lite::Regex;

/// Translates a POSIX `pattern` to `regex_lite` syntax. Returns `None` if it has a back-reference.
pub fn translate_regex(pattern: &str, is_extended: bool) -> Option<String> {
    let mut translated_pattern = String::new();
    let mut characters = pattern.chars();
    while let Some(character) = characters.next() {
        let is_at_start = translated_pattern.is_empty()
            || translated_pattern.ends_with(['(', '|']) && !translated_pattern.ends_with("\\(");
        let is_escaped = character == '\\';
        let character = if is_escaped { characters.next()? } else { character };
        let rest = characters.as_str();
        let is_special = match character {
            '(' | ')' | '{' | '}' | '|' | '+' | '?' => is_escaped != is_extended,
            _ if is_escaped && (character.is_ascii_digit() || "<>`'".contains(character)) => {
                return None;
            }
            'n' | 't' | 'w' | 'W' | 's' | 'S' | 'b' if is_escaped => {
                translated_pattern.push('\\');
                true
            }
            _ if is_escaped => false,
            '[' => {
                let (set, after) = translate_bracket(rest)?;
                translated_pattern += &set;
                characters = after.chars();
                continue;
            }
            '*' => !is_at_start && translated_pattern != "^",
            '^' => is_extended || is_at_start,
            '$' => {
                is_extended || rest.is_empty() || rest.starts_with("\\)") || rest.starts_with("\\|")
            }
            _ => character == '.',
        };
        translated_pattern += &if is_special {
            character.to_string()
        } else {
            regex_lite::escape(&character.to_string())
        };
    }
    Some(translated_pattern)
}

/// Translates the bracket expression in `text`, which starts after the `[`. Also returns the text
/// after the `]`.
pub fn translate_bracket(text: &str) -> Option<(String, &str)> {
    let mut set = String::from(if text.starts_with('^') { "[^" } else { "[" });
    let (opener_length, mut rest) = (set.len(), text.strip_prefix('^').unwrap_or(text));
    loop {
        let length = if rest.starts_with("[:") {
            rest.find(":]")? + 2
        } else {
            rest.chars().next()?.len_utf8()
        };
        let (member, after) = rest.split_at(length);
        rest = after;
        match member {
            "]" if set.len() > opener_length => return Some((set + "]", rest)),
            "-" if set.len() > opener_length && !rest.starts_with(']') => set.push('-'),
            "\\" if rest.starts_with(['n', 't']) => set.push('\\'),
            "]" | "[" | "\\" | "-" | "&" | "~" | "^" => set.extend(["\\", member]),
            _ => set += member,
        }
    }
}

pub fn evaluate_expr(mut arguments: &[&str]) -> Option<String> {
    evaluate_binary(&mut arguments, 0).filter(|_| arguments.is_empty())
}

const PRECEDENCE_LEVELS: [&[&str]; 6] =
    [&["|"], &["&"], &["=", "!=", "<", "<=", ">", ">="], &["+", "-"], &["*", "/", "%"], &[":"]];

fn evaluate_binary(arguments: &mut &[&str], level: usize) -> Option<String> {
    let Some(operators) = PRECEDENCE_LEVELS.get(level) else {
        return match *arguments.split_off_first()? {
            "(" if arguments.len() < 100 => {
                evaluate_binary(arguments, 0).filter(|_| arguments.split_off_first() == Some(&")"))
            }
            argument => Some(argument.to_owned()),
        };
    };
    let mut left = evaluate_binary(arguments, level + 1)?;
    while let Some(operator) =
        arguments.first().copied().filter(|argument| operators.contains(argument))
    {
        *arguments = &arguments[1..];
        left = apply_operator(left, operator, evaluate_binary(arguments, level + 1)?)?;
    }
    Some(left)
}

fn apply_operator(left: String, operator: &str, right: String) -> Option<String> {
    let is_null = |text: &str| matches!(text, "" | "0");
    let numbers = left.parse::<i64>().ok().zip(right.parse().ok());
    Some(match operator {
        "|" => [left, right].into_iter().find(|operand| !is_null(operand)).unwrap_or("0".into()),
        "&" => {
            if is_null(&left) || is_null(&right) {
                "0".into()
            } else {
                left
            }
        }
        ":" => {
            let regex =
                Regex::new(&format!("(?s)^(?:{})", translate_regex(&right, false)?)).ok()?;
            let captures = regex.captures(&left);
            let get_group = |index| {
                captures
                    .as_ref()
                    .and_then(|groups| groups.get(index))
                    .map_or("", |group| group.as_str())
            };
            if regex.captures_len() > 1 {
                get_group(1).to_owned()
            } else {
                get_group(0).len().to_string()
            }
        }
        _ => {
            let is_comparison = PRECEDENCE_LEVELS[2].contains(&operator);
            let (left_number, right_number) =
                numbers.or(is_comparison.then_some((left.cmp(&right) as i64, 0)))?;
            crate::arithmetic::apply_operator(
                left_number,
                if operator == "=" { "==" } else { operator },
                right_number,
            )?
            .to_string()
        }
    })
}
