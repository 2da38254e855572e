//! The condition expressions of the `when` and `that` keys, and their evaluation.

mod parse;

use std::cmp::Ordering;

pub use parse::is_valid_name;

use super::glob::Glob;
use super::read::{FromToml, Reference};
use super::tree::{Node, Toml};
use super::value::{Scope, Value};
use super::version::compare_versions;
use crate::manifest::tree::create_type_error;
use gantry_diagnostics::diagnostic::{Diagnostic, Result};
use gantry_diagnostics::origin::Origin;

/// Matching time is proportional to the pattern length times the text length.
const MAX_PATTERN_LENGTH: usize = 4096;

#[derive(Clone, Debug)]
pub struct Condition {
    expression: Expression,
    pub text: String,
    pub origin: Origin,
}

#[derive(Clone, Debug)]
enum Expression {
    Literal(Value),
    Name(String),
    Defined(String),
    Not(Box<Expression>),
    And(Vec<Expression>),
    Or(Vec<Expression>),
    Compare(Comparison, Box<[Expression; 2]>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Comparison {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    In,
    Matches,
}

impl Condition {
    pub fn parse(text: &str, origin: &Origin) -> Result<Condition> {
        let expression = parse::parse_expression(text).map_err(|reason| {
            Diagnostic::error(format!("invalid condition: {reason}")).with_origin(origin)
        })?;
        Ok(Condition { expression, text: text.to_owned(), origin: origin.clone() })
    }

    pub fn evaluate(&self, scope: &dyn Scope) -> Result<bool> {
        // Check every name first, so that short-circuit evaluation cannot hide an undefined name.
        self.list_references().iter().try_for_each(|reference| scope.check_reference(reference))?;
        Ok(self.evaluate_expression(&self.expression, scope)?.is_true())
    }

    /// Returns whether all `conditions` are true. An absent `when` is therefore true.
    pub fn evaluate_all<'a>(
        conditions: impl IntoIterator<Item = &'a Condition>,
        scope: &dyn Scope,
    ) -> Result<bool> {
        Ok(Condition::find_first_false(conditions, scope)?.is_none())
    }

    pub fn find_first_false<'a>(
        conditions: impl IntoIterator<Item = &'a Condition>,
        scope: &dyn Scope,
    ) -> Result<Option<&'a Condition>> {
        for condition in conditions {
            if !condition.evaluate(scope)? {
                return Ok(Some(condition));
            }
        }
        Ok(None)
    }

    pub fn list_references(&self) -> Vec<Reference<'_>> {
        let mut references = Vec::new();
        self.collect_references(&mut references);
        references
    }

    fn evaluate_expression(&self, expression: &Expression, scope: &dyn Scope) -> Result<Value> {
        let any_operand_equals = |operands: &[Expression], expected: bool| -> Result<bool> {
            // An operand's error, such as an unresolved value, is ignored if a later operand
            // determines the result.
            let mut fallback_result = Ok(false);
            for operand in operands {
                match self.evaluate_expression(operand, scope) {
                    Ok(value) if value.is_true() == expected => return Ok(true),
                    Ok(_) => {}
                    Err(error) => fallback_result = fallback_result.and(Err(error)),
                }
            }
            fallback_result
        };
        Ok(Value::Bool(match expression {
            Expression::Literal(value) => return Ok(value.clone()),
            Expression::Name(name) => return scope.get_value(name, &self.origin),
            Expression::Defined(name) => !matches!(
                scope.get_value(name, &self.origin)?,
                Value::Undefined | Value::Bool(false)
            ),
            Expression::Not(operand) => !self.evaluate_expression(operand, scope)?.is_true(),
            Expression::And(operands) => !any_operand_equals(operands, false)?,
            Expression::Or(operands) => any_operand_equals(operands, true)?,
            Expression::Compare(operator, operands) => {
                let left = self.evaluate_expression(&operands[0], scope)?.decode_literal();
                let right = self.evaluate_expression(&operands[1], scope)?.decode_literal();
                if *operator == Comparison::Matches && right.estimate_size() > MAX_PATTERN_LENGTH {
                    let message = format!("this pattern is longer than {MAX_PATTERN_LENGTH} bytes");
                    return Err(Diagnostic::error(message).with_origin(&self.origin).into());
                }
                compare_values(*operator, &left, &right).map_err(|reason| {
                    Diagnostic::error(format!("cannot compare `{left}` with `{right}`: {reason}"))
                        .with_origin(&self.origin)
                })?
            }
        }))
    }

    fn visit_references<'a>(
        &'a self,
        expression: &'a Expression,
        references: &mut Vec<Reference<'a>>,
    ) {
        use Expression::*;
        let create_reference =
            |name, compared_with| Reference { name, origin: &self.origin, compared_with };
        match expression {
            Literal(_) => {}
            Name(name) | Defined(name) => references.push(create_reference(name, None)),
            Not(operand) => self.visit_references(operand, references),
            And(operands) | Or(operands) => {
                operands.iter().for_each(|operand| self.visit_references(operand, references));
            }
            Compare(operator, operands) => match (operator, &**operands) {
                (
                    Comparison::Equal | Comparison::NotEqual | Comparison::In,
                    [Name(name), Literal(Value::Text(text))]
                    | [Literal(Value::Text(text)), Name(name)],
                ) => references.push(create_reference(name, Some(text))),
                (Comparison::In, [Name(name), Literal(Value::List(items))])
                    if !items.is_empty() =>
                {
                    references.extend(items.iter().map(|item| create_reference(name, Some(item))));
                }
                _ => operands.iter().for_each(|operand| self.visit_references(operand, references)),
            },
        }
    }
}

fn compare_values(operator: Comparison, left: &Value, right: &Value) -> Result<bool, &'static str> {
    if *left == Value::Undefined || *right == Value::Undefined {
        return Ok(operator == Comparison::NotEqual);
    }
    let get_ordering =
        || compute_ordering(left, right).ok_or("only integers and versions have an order");
    let is_equal =
        || match (left, right) {
            (Value::List(left), Value::List(right)) => Ok(left == right),
            (Value::List(_), _) | (_, Value::List(_)) => Err("test a list with `in`"),
            (Value::Bool(_), Value::Text(_)) | (Value::Text(_), Value::Bool(_)) => {
                Err("a boolean is `true` or `false`, with no quotes")
            }
            _ => Ok(get_ordering()
                .map_or_else(|_| left.to_string() == right.to_string(), Ordering::is_eq)),
        };
    Ok(match (operator, right) {
        (Comparison::Equal, _) => is_equal()?,
        (Comparison::NotEqual, _) => !is_equal()?,
        (Comparison::Less, _) => get_ordering()?.is_lt(),
        (Comparison::LessOrEqual, _) => get_ordering()?.is_le(),
        (Comparison::Greater, _) => get_ordering()?.is_gt(),
        (Comparison::GreaterOrEqual, _) => get_ordering()?.is_ge(),
        (Comparison::Matches, _) => Glob::new(&right.to_string()).matches(&left.to_string()),
        (Comparison::In, Value::List(items)) => items.contains(&left.to_string()),
        (Comparison::In, _) => return Err("the right operand of `in` must be a list"),
    })
}

fn compute_ordering(left: &Value, right: &Value) -> Option<Ordering> {
    let to_integer = |value: &Value| match value {
        Value::Integer(number) => Some(*number),
        Value::Bool(boolean) => Some(i128::from(*boolean)),
        Value::Text(text) | Value::Code(text) => text.parse().ok(),
        Value::Undefined | Value::List(_) | Value::Unresolved(_) => None,
    };
    match (to_integer(left), to_integer(right)) {
        (Some(left), Some(right)) => Some(left.cmp(&right)),
        _ => compare_versions(&left.to_string(), &right.to_string()),
    }
}

impl FromToml for Condition {
    fn from_toml(node: &Node) -> Result<Condition> {
        match &node.value {
            Toml::String(text) => Condition::parse(text, &node.origin),
            Toml::Boolean(boolean) => Condition::parse(&boolean.to_string(), &node.origin),
            _ => Err(create_type_error(node, "a condition, as a string").into()),
        }
    }

    fn collect_references<'a>(&'a self, references: &mut Vec<Reference<'a>>) {
        self.visit_references(&self.expression, references);
    }
}
