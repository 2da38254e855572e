//! `[options]`: project options that users set with `--enable-X`, `--with-X` and `--set`.

use gantry_diagnostics::diagnostic::{Diagnostic, Result};
use gantry_diagnostics::origin::Located;

use super::read::FromToml;
use super::tree::Node;
use super::value::Value;
use crate::keywords;
use crate::table;

keywords! {
    pub enum OptionType {
        Bool = "bool",
        Choice = "choice",
        String = "string",
        Integer = "integer",
        List = "list",
    }
}

table! {
    pub(super) struct RawOption {
        r#type: OptionType,
        /// If omitted: false, the first choice, undefined or an empty list.
        default: Option<Node>,
        /// The values of a choice, or those that a list may contain.
        choices: Vec<String>,
        /// A macro to define with the option's value.
        define: Option<Located<String>>,
        /// Shown by `gantry configure --help`.
        help: Option<String>,
    }
}

#[derive(Clone, Debug)]
pub struct ProjectOption {
    pub r#type: OptionType,
    pub default: Located<Value>,
    /// The values of a choice, or those that a list may contain; empty allows any.
    pub choices: Vec<String>,
    /// The macro to define with the option's value.
    pub define: Option<Located<String>>,
    pub help: Option<String>,
}

impl ProjectOption {
    /// Reads a value of this option's type from a manifest or a profile.
    pub fn parse_value(&self, node: &Node) -> Result<Value> {
        let value = match self.r#type {
            OptionType::Bool => Value::Bool(bool::from_toml(node)?),
            OptionType::Integer => Value::Integer(i64::from_toml(node)?.into()),
            OptionType::String | OptionType::Choice => Value::Text(String::from_toml(node)?),
            OptionType::List => Value::List(Vec::from_toml(node)?),
        };
        self.check_choices(&value).map_err(|diagnostic| diagnostic.with_origin(&node.origin))?;
        Ok(value)
    }

    pub fn check_choices(&self, value: &Value) -> Result<(), Diagnostic> {
        let selected_items = match value {
            _ if self.choices.is_empty() => &[][..],
            Value::Text(text) => std::slice::from_ref(text),
            Value::List(items) => items,
            _ => &[],
        };
        match selected_items.iter().find(|item| !self.choices.contains(item)) {
            Some(item) => Err(Diagnostic::error(format!("`{item}` is not one of the choices"))
                .suggest_closest(item, &self.choices)),
            None => Ok(()),
        }
    }
}

impl FromToml for ProjectOption {
    fn from_toml(node: &Node) -> Result<ProjectOption> {
        let RawOption { r#type, default, choices, define, help } = RawOption::from_toml(node)?;
        let create_error =
            |message: &str| Err(Diagnostic::error(message).with_origin(&node.origin).into());
        let implicit_default = match (r#type, choices.first()) {
            (OptionType::Choice, Some(first)) => Value::Text(first.clone()),
            (OptionType::Choice, None) => {
                return create_error("an option of type `choice` requires `choices`");
            }
            (OptionType::List, _) => Value::List(Vec::new()),
            (_, Some(_)) => return create_error("only a choice or a list takes `choices`"),
            (OptionType::Bool, None) => Value::Bool(false),
            (OptionType::String | OptionType::Integer, None) => Value::Undefined,
        };
        let implicit_default = Located::new(implicit_default, node.origin.clone());
        let mut option = ProjectOption { r#type, default: implicit_default, choices, define, help };
        if let Some(default) = default {
            option.default = Located::new(option.parse_value(&default)?, default.origin);
        }
        Ok(option)
    }
}
