//! Evaluates the integer expressions of shell arithmetic expansion, `$(( ))`.

use crate::shell::is_name;

/// Bounds the recursion depth of the parser.
const MAX_EXPRESSION_LENGTH: usize = 1000;

/// Binary operators, lowest precedence first. Within a level, longer tokens come first.
const PRECEDENCE_LEVELS: [&[&str]; 10] = [
    &["||"],
    &["&&"],
    &["|"],
    &["^"],
    &["&"],
    &["==", "!="],
    &["<=", ">=", "<", ">"],
    &["<<", ">>"],
    &["+", "-"],
    &["*", "/", "%"],
];

/// Splits `text` at identifier boundaries. The flag of each token is `true` for a variable name.
pub fn tokenize(text: &str) -> impl Iterator<Item = (bool, &str)> {
    let is_name_part = |byte: &u8| crate::shell::is_name_byte(*byte);
    let tokens =
        text.as_bytes().chunk_by(move |left, right| is_name_part(left) == is_name_part(right));
    tokens.filter_map(|token| str::from_utf8(token).ok()).map(|token| (is_name(token), token))
}

/// Returns `None` unless `text` consists of numbers, parentheses and operators without side
/// effects.
pub fn evaluate_expression(text: &str) -> Option<i64> {
    if text.len() >= MAX_EXPRESSION_LENGTH {
        return None;
    }
    let mut rest = text;
    evaluate_binary(&mut rest, 0).filter(|_| rest.trim().is_empty())
}

fn consume_token(rest: &mut &str, token: &str) -> bool {
    let Some(after) = rest.trim_start().strip_prefix(token) else { return false };
    let is_doubled = matches!(token, "|" | "&" | "<" | ">") && after.starts_with(token);
    *rest = if is_doubled { rest } else { after };
    !is_doubled
}

fn evaluate_binary(rest: &mut &str, level: usize) -> Option<i64> {
    let Some(operators) = PRECEDENCE_LEVELS.get(level) else { return evaluate_unary(rest) };
    let mut left = evaluate_binary(rest, level + 1)?;
    while let Some(operator) = operators.iter().find(|operator| consume_token(rest, operator)) {
        left = apply_operator(left, operator, evaluate_binary(rest, level + 1)?)?;
    }
    Some(left)
}

pub fn apply_operator(left: i64, operator: &str, right: i64) -> Option<i64> {
    Some(match operator {
        "||" => (left != 0 || right != 0).into(),
        "&&" => (left != 0 && right != 0).into(),
        "|" => left | right,
        "^" => left ^ right,
        "&" => left & right,
        "==" => (left == right).into(),
        "!=" => (left != right).into(),
        "<=" => (left <= right).into(),
        ">=" => (left >= right).into(),
        "<" => (left < right).into(),
        ">" => (left > right).into(),
        "<<" => left.checked_shl(right.try_into().ok()?)?,
        ">>" => left.checked_shr(right.try_into().ok()?)?,
        "+" => left.checked_add(right)?,
        "-" => left.checked_sub(right)?,
        "*" => left.checked_mul(right)?,
        "/" => left.checked_div(right)?,
        "%" => left.checked_rem(right)?,
        _ => return None,
    })
}

fn evaluate_unary(rest: &mut &str) -> Option<i64> {
    match ["(", "-", "+", "!", "~"].into_iter().find(|token| consume_token(rest, token)) {
        Some("(") => evaluate_binary(rest, 0).filter(|_| consume_token(rest, ")")),
        Some("-") => evaluate_unary(rest)?.checked_neg(),
        Some("+") => evaluate_unary(rest),
        Some("!") => Some((evaluate_unary(rest)? == 0).into()),
        Some(_) => Some(!evaluate_unary(rest)?),
        None => {
            let text = rest.trim_start();
            let (number, after) =
                text.split_at(text.bytes().take_while(u8::is_ascii_alphanumeric).count());
            *rest = after;
            match number.strip_prefix("0x") {
                Some(digits) => i64::from_str_radix(digits, 16).ok(),
                None => {
                    i64::from_str_radix(number, if number.starts_with('0') { 8 } else { 10 }).ok()
                }
            }
        }
    }
}
