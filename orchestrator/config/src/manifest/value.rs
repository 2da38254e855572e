//! The typed values that conditions test and `${...}` inserts.

use std::fmt;
use std::sync::Arc;

use gantry_diagnostics::diagnostic::{Diagnostic, Error, Result};
use gantry_diagnostics::origin::Origin;

use super::read::Reference;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Value {
    /// A known name with no value, such as the size of a missing type. It is not 0.
    #[default]
    Undefined,
    Bool(bool),
    Integer(i128),
    Text(String),
    /// Text that is written to a header as C tokens, not as a string literal.
    Code(String),
    List(Vec<String>),
    /// An unresolved value. Reading it fails with this diagnostic.
    Unresolved(Arc<Diagnostic>),
}

impl Value {
    pub fn require_resolved(self) -> Result<Value> {
        if let Value::Unresolved(cause) = self { Err(Error::Unresolved(cause)) } else { Ok(self) }
    }

    /// Returns the approximate heap size in bytes.
    pub fn estimate_size(&self) -> usize {
        match self {
            Value::Text(text) | Value::Code(text) => text.len(),
            Value::List(items) => items.iter().map(|item| item.len() + size_of::<String>()).sum(),
            _ => 0,
        }
    }

    pub fn is_true(&self) -> bool {
        match self {
            Value::Undefined | Value::Unresolved(_) => false,
            Value::Bool(boolean) => *boolean,
            Value::Integer(number) => *number != 0,
            Value::Text(text) => !text.is_empty(),
            Value::Code(code) => !code.is_empty() && parse_c_integer(code) != Some(0),
            Value::List(items) => !items.is_empty(),
        }
    }

    /// Converts `Code` that is a single C literal to an integer or a string.
    pub fn decode_literal(self) -> Value {
        let Value::Code(code) = &self else { return self };
        let text = code.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
        let text = text.filter(|text| !text.contains(['"', '\\'])).map(Value::from);
        parse_c_integer(code).map(Value::Integer).or(text).unwrap_or(self)
    }
}

/// Parses a C integer literal such as `201112L`, `0x30000020UL` or `(-1)`.
pub fn parse_c_integer(code: &str) -> Option<i128> {
    let trimmed_code =
        code.trim_start_matches(['(', ' ']).trim_end_matches([')', ' ']).to_lowercase();
    let (sign, digits) =
        trimmed_code.strip_prefix('-').map_or((1, &*trimmed_code), |rest| (-1, rest.trim_start()));
    let digits = digits.trim_end_matches(['u', 'l']);
    let number = match digits.split_at_checked(2) {
        Some(("0x", digits)) => u64::from_str_radix(digits, 16),
        Some(("0b", digits)) => u64::from_str_radix(digits, 2),
        _ => u64::from_str_radix(digits, if digits.starts_with('0') { 8 } else { 10 }),
    };
    Some(sign * i128::from(number.ok()?))
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Value::Undefined => f.write_str("undefined"),
            Value::Unresolved(_) => f.write_str("unsettled"),
            Value::Bool(boolean) => boolean.fmt(f),
            Value::Integer(number) => number.fmt(f),
            Value::Text(text) | Value::Code(text) => f.write_str(text),
            Value::List(items) => f.write_str(&items.join(" ")),
        }
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Value {
        Value::Text(text.to_owned())
    }
}

/// Maps names to values.
pub trait Scope {
    /// `None` if `name` is not declared.
    fn lookup(&self, name: &str) -> Option<Value>;

    /// Returns all defined names, for typo suggestions.
    fn list_names(&self) -> Vec<String>;

    /// Returns the possible values of `name`, if they are a fixed set.
    fn get_choices(&self, _name: &str) -> Option<Vec<String>> {
        None
    }

    fn get_value(&self, name: &str, origin: &Origin) -> Result<Value> {
        self.get_declared_value(name, origin)?.require_resolved()
    }

    /// Returns the value of `name`, even if it is unresolved.
    fn get_declared_value(&self, name: &str, origin: &Origin) -> Result<Value> {
        self.lookup(name).ok_or_else(|| {
            let diagnostic =
                Diagnostic::error(format!("nothing defines `{name}`")).with_origin(origin);
            diagnostic.suggest_closest(name, self.list_names()).into()
        })
    }

    /// Rejects a `reference` to an undefined name, or a comparison with a literal that is not one
    /// of the name's choices.
    fn check_reference(&self, reference: &Reference<'_>) -> Result<()> {
        let Reference { name, origin, compared_with } = *reference;
        self.get_declared_value(name, origin)?;
        match compared_with.and_then(|literal| Some((literal, self.get_choices(name)?))) {
            Some((literal, choices)) if !choices.iter().any(|choice| choice == literal) => {
                let diagnostic =
                    Diagnostic::error(format!("`{name}` is never `{literal}`")).with_origin(origin);
                Err(diagnostic.suggest_closest(literal, choices).into())
            }
            _ => Ok(()),
        }
    }
}
