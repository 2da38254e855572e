//! The condition grammar: `!`, `&&`, `||`, comparisons, `in`, `defined()` and literals.

use super::{Comparison, Expression};
use crate::manifest::value::Value;

const MAX_DEPTH: usize = 64;

/// The error is a description of the syntax error.
type ParseResult<T> = Result<T, String>;

pub fn parse_expression(text: &str) -> ParseResult<Expression> {
    let mut parser = Parser { rest: text, depth: 0 };
    let expression = parser.parse_or()?;
    if parser.rest.trim().is_empty() {
        Ok(expression)
    } else {
        Err(parser.format_syntax_error("`&&` or `||`"))
    }
}

pub fn is_valid_name(text: &str) -> bool {
    text.starts_with(|character: char| character.is_ascii_alphabetic() || character == '_')
        && text.chars().all(is_name_character)
}

fn is_name_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '_' | '-' | '.' | '+')
}

struct Parser<'a> {
    rest: &'a str,
    depth: usize,
}

impl<'a> Parser<'a> {
    fn consume_token(&mut self, token: &str) -> bool {
        self.rest = self.rest.trim_start();
        let Some(rest) = self.rest.strip_prefix(token) else { return false };
        self.rest = rest;
        true
    }

    fn expect_token(&mut self, token: &str) -> ParseResult<()> {
        if self.consume_token(token) {
            Ok(())
        } else {
            Err(self.format_syntax_error(&format!("`{token}`")))
        }
    }

    fn format_syntax_error(&self, expected: &str) -> String {
        match self.rest.split_whitespace().next() {
            Some("=") => "`=` is not an operator; write `==`".to_owned(),
            Some(actual) => format!("expected {expected}, found `{actual}`"),
            None => format!("expected {expected} at the end"),
        }
    }

    fn peek_token(&self) -> &'a str {
        let rest = self.rest.trim_start();
        &rest[..rest.find(|character| !is_name_character(character)).unwrap_or(rest.len())]
    }

    fn parse_or(&mut self) -> ParseResult<Expression> {
        self.parse_operator_chain("||", Parser::parse_and, Expression::Or)
    }

    fn parse_and(&mut self) -> ParseResult<Expression> {
        self.parse_operator_chain("&&", Parser::parse_negation, Expression::And)
    }

    fn parse_operator_chain(
        &mut self,
        operator: &str,
        parse_operand: fn(&mut Self) -> ParseResult<Expression>,
        combine: fn(Vec<Expression>) -> Expression,
    ) -> ParseResult<Expression> {
        let mut operands = vec![parse_operand(self)?];
        while self.consume_token(operator) {
            operands.push(parse_operand(self)?);
        }
        Ok(if operands.len() == 1 { operands.remove(0) } else { combine(operands) })
    }

    fn parse_negation(&mut self) -> ParseResult<Expression> {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            return Err(format!("the expression is nested more than {MAX_DEPTH} deep"));
        }
        let expression = if self.consume_token("!") {
            let is_parenthesized = self.rest.trim_start().starts_with('(');
            match self.parse_negation()? {
                // `!a == b` is ambiguous: C negates only `a`, but it reads as `!(a == b)`.
                Expression::Compare(..) if !is_parenthesized => {
                    return Err("`!` before a comparison needs parentheses: `!(a == b)`".to_owned());
                }
                operand => Expression::Not(Box::new(operand)),
            }
        } else {
            self.parse_comparison()?
        };
        self.depth -= 1;
        Ok(expression)
    }

    fn parse_comparison(&mut self) -> ParseResult<Expression> {
        use Comparison::*;
        let left = self.parse_atom()?;
        let operators = [
            ("==", Equal),
            ("!=", NotEqual),
            ("<=", LessOrEqual),
            (">=", GreaterOrEqual),
            ("<", Less),
            (">", Greater),
            ("~", Matches),
        ];
        let operator = match operators.into_iter().find(|(token, _)| self.consume_token(token)) {
            Some((_, operator)) => operator,
            None if self.peek_token() == "in" && self.consume_token("in") => In,
            None => return Ok(left),
        };
        Ok(Expression::Compare(operator, Box::new([left, self.parse_atom()?])))
    }

    fn parse_atom(&mut self) -> ParseResult<Expression> {
        if self.consume_token("(") {
            let inner = self.parse_or()?;
            return self.expect_token(")").map(|()| inner);
        }
        if self.consume_token("[") {
            let mut items = Vec::new();
            while !self.consume_token("]") {
                items.push(self.parse_literal()?.to_string());
                if !self.rest.trim_start().starts_with(']') {
                    self.expect_token(",")?;
                }
            }
            return Ok(Expression::Literal(Value::List(items)));
        }
        match self.peek_token() {
            "true" | "false" => self.parse_literal().map(Expression::Literal),
            "defined" => {
                self.consume_token("defined");
                self.expect_token("(")?;
                let name = self.parse_name()?;
                self.expect_token(")").map(|()| Expression::Defined(name))
            }
            token if is_valid_name(token) => self.parse_name().map(Expression::Name),
            _ => self.parse_literal().map(Expression::Literal),
        }
    }

    fn parse_name(&mut self) -> ParseResult<String> {
        let token = self.peek_token();
        if is_valid_name(token) && self.consume_token(token) {
            Ok(token.to_owned())
        } else {
            Err(self.format_syntax_error("a name"))
        }
    }

    fn parse_literal(&mut self) -> ParseResult<Value> {
        if let Some(quote) = ["'", "\""].into_iter().find(|quote| self.consume_token(quote)) {
            let (text, rest) = self.rest.split_once(quote).ok_or("a quote is not closed")?;
            self.rest = rest;
            return Ok(text.into());
        }
        let token = self.peek_token();
        let hexadecimal =
            token.strip_prefix("0x").and_then(|digits| i128::from_str_radix(digits, 16).ok());
        let value = match (token, hexadecimal.or(token.parse().ok())) {
            (_, Some(number)) => Value::Integer(number),
            ("true", _) => Value::Bool(true),
            ("false", _) => Value::Bool(false),
            _ if token.starts_with(|character: char| character.is_ascii_digit()) => token.into(),
            _ => return Err(self.format_syntax_error("a value")),
        };
        self.consume_token(token);
        Ok(value)
    }
}
