//! The entries of `[values]` and `[defines]`: a value computed from other names.

use std::sync::Arc;

use gantry_diagnostics::diagnostic::{Diagnostic, Result};
use gantry_diagnostics::origin::Located;

use super::condition::Condition;
use super::read::{FromToml, Reference};
use super::text::{List, Text};
use super::tree::{Node, Toml};
use super::value::{Scope, Value};
use crate::table;

table! {
    pub(super) struct RawDerived {
        /// If false, the value is undefined.
        when: Option<Condition>,
        /// Its comment in a generated header.
        help: Option<String>,
        /// A boolean, a number, a string or a list.
        value: Option<DerivedForm>,
        /// Text that is written to a header verbatim, without quotes.
        code: Option<Text>,
        /// A condition, whose Boolean result is the value.
        that: Option<Condition>,
        /// The reason why the value is unresolved. Nothing that depends on it is built.
        unsettled: Option<Located<String>>,
        /// Alternative values. The first whose `when` is true is used.
        first: Option<Vec<Derived>>,
        /// Items to concatenate into one string.
        join: Option<List>,
        /// The separator between the items of `join`.
        separator: Option<String>,
    }
}

#[derive(Clone, Debug)]
pub struct Derived {
    when: Option<Condition>,
    form: DerivedForm,
    pub help: Option<String>,
}

#[derive(Clone, Debug)]
pub(super) enum DerivedForm {
    Constant(Value),
    Text(Text),
    Code(Text),
    List(List),
    Join(List, Located<String>),
    Condition(Condition),
    Unresolved(Arc<Diagnostic>),
    /// The first alternative whose `when` is true.
    First(Vec<Derived>),
}

impl Derived {
    pub fn is_unresolved(&self) -> bool {
        matches!(self.form, DerivedForm::Unresolved(_))
    }

    pub fn evaluate(&self, scope: &dyn Scope) -> Result<Value> {
        if !Condition::evaluate_all(&self.when, scope)? {
            return Ok(Value::Undefined);
        }
        Ok(match &self.form {
            DerivedForm::Constant(value) => value.clone(),
            DerivedForm::Text(text) => text.evaluate(scope)?,
            DerivedForm::Code(code) => Value::Code(code.resolve(scope)?),
            DerivedForm::List(list) => Value::List(list.resolve_strings(scope)?),
            DerivedForm::Join(list, separator) => Value::Text(list.join(separator, scope)?),
            DerivedForm::Condition(condition) => Value::Bool(condition.evaluate(scope)?),
            DerivedForm::Unresolved(cause) => Value::Unresolved(cause.clone()),
            DerivedForm::First(alternatives) => {
                for alternative in alternatives {
                    if Condition::evaluate_all(&alternative.when, scope)? {
                        return alternative.evaluate(scope);
                    }
                }
                Value::Undefined
            }
        })
    }
}

fn create_unresolved_form(reason: Located<String>) -> DerivedForm {
    let cause = Diagnostic::error(format!("unresolved value: {}", reason.value))
        .with_origin(&reason.origin);
    DerivedForm::Unresolved(Arc::new(cause.hint("replace the `unsettled` table with the value")))
}

impl FromToml for DerivedForm {
    fn from_toml(node: &Node) -> Result<DerivedForm> {
        Ok(match &node.value {
            Toml::Boolean(boolean) => DerivedForm::Constant(Value::Bool(*boolean)),
            Toml::Integer(number) => DerivedForm::Constant(Value::Integer((*number).into())),
            // A floating-point literal, which must not be quoted in C.
            Toml::String(text)
                if node.origin.get_source_text() == Some(text) && text.parse::<f64>().is_ok() =>
            {
                DerivedForm::Constant(Value::Code(text.clone()))
            }
            Toml::String(_) => DerivedForm::Text(Text::from_toml(node)?),
            Toml::Array(_) => DerivedForm::List(List::from_toml(node)?),
            Toml::Table(_) => DerivedForm::First(vec![Derived::from_toml(node)?]),
        })
    }
}

impl FromToml for Derived {
    fn from_toml(node: &Node) -> Result<Derived> {
        if !matches!(node.value, Toml::Table(_)) {
            return Ok(Derived { when: None, form: DerivedForm::from_toml(node)?, help: None });
        }
        let raw = RawDerived::from_toml(node)?;
        let (when, help) = (raw.when, raw.help);
        let separator = Located::new(raw.separator.unwrap_or_default(), node.origin.clone());
        let forms = [
            raw.value,
            raw.code.map(DerivedForm::Code),
            raw.that.map(DerivedForm::Condition),
            raw.unsettled.map(create_unresolved_form),
            raw.first.map(DerivedForm::First),
            raw.join.map(|list| DerivedForm::Join(list, separator)),
        ];
        let mut forms = forms.into_iter().flatten();
        match (forms.next(), forms.next()) {
            (Some(form), None) => Ok(Derived { when, form, help }),
            _ => Err(Diagnostic::error(
                "specify one of `value`, `code`, `that`, `first`, `join` and `unsettled`",
            )
            .with_origin(&node.origin)
            .into()),
        }
    }

    fn collect_references<'a>(&'a self, references: &mut Vec<Reference<'a>>) {
        self.when.collect_references(references);
        match &self.form {
            DerivedForm::Constant(_) | DerivedForm::Unresolved(_) => {}
            DerivedForm::Text(text) | DerivedForm::Code(text) => {
                text.collect_references(references)
            }
            DerivedForm::List(list) | DerivedForm::Join(list, _) => {
                list.collect_references(references)
            }
            DerivedForm::Condition(condition) => condition.collect_references(references),
            DerivedForm::First(alternatives) => alternatives.collect_references(references),
        }
    }
}
