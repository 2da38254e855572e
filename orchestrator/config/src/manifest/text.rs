//! Strings with `${name}` interpolation, and lists with conditional items.

use gantry_diagnostics::diagnostic::{Diagnostic, Result};
use gantry_diagnostics::origin::{Located, Origin};

use super::condition::{Condition, is_valid_name};
use super::read::{Fields, FromToml, Reference};
use super::tree::{Node, Toml};
use super::value::{Scope, Value};

/// Values can interpolate other values, so without a limit their size could grow exponentially.
const MAX_VALUE_SIZE: usize = 16 << 20;

/// Only `${` is special, so `$ORIGIN` needs no escape; `$${` is a literal `${`.
#[derive(Clone, Debug)]
pub struct Text {
    parts: Vec<Part>,
    pub origin: Origin,
}

#[derive(Clone, Debug)]
enum Part {
    Literal(String),
    Name(String),
}

impl Text {
    pub fn parse(text: &str, origin: &Origin) -> Result<Text> {
        let mut parts = Vec::new();
        let mut literal = String::new();
        let mut rest = text;
        while let Some((before, after)) = rest.split_once("${") {
            literal.push_str(before);
            if before.ends_with('$') {
                literal.push('{');
                rest = after;
                continue;
            }
            let name = after.split_once('}').filter(|(name, _)| is_valid_name(name));
            let (name, after) = name.ok_or_else(|| {
                Diagnostic::error("`${` must be followed by a name and `}`")
                    .with_origin(origin)
                    .hint("write `$${` for a literal `${`")
            })?;
            if !literal.is_empty() {
                parts.push(Part::Literal(std::mem::take(&mut literal)));
            }
            parts.push(Part::Name(name.to_owned()));
            rest = after;
        }
        literal.push_str(rest);
        if !literal.is_empty() || parts.is_empty() {
            parts.push(Part::Literal(literal));
        }
        Ok(Text { parts, origin: origin.clone() })
    }

    /// Returns the text, if it references no name.
    pub fn as_literal(&self) -> Option<&str> {
        if let [Part::Literal(text)] = self.parts.as_slice() { Some(text) } else { None }
    }

    /// Returns the literal parts between the `${name}` references.
    pub fn iter_literal_parts(&self) -> impl Iterator<Item = &str> {
        self.parts.iter().filter_map(|part| match part {
            Part::Literal(text) => Some(text.as_str()),
            Part::Name(_) => None,
        })
    }

    /// Evaluates the text. If it is exactly `${name}`, the result keeps the type of that value.
    pub fn evaluate(&self, scope: &dyn Scope) -> Result<Value> {
        match self.parts.as_slice() {
            [Part::Name(name)] => scope.get_value(name, &self.origin),
            _ => self.resolve(scope).map(Value::Text),
        }
    }

    pub fn resolve(&self, scope: &dyn Scope) -> Result<String> {
        let mut text = String::new();
        for part in &self.parts {
            match part {
                Part::Literal(literal) => text.push_str(literal),
                Part::Name(name) => text.push_str(&self.interpolate_name(name, scope)?),
            }
            check_size(text.len(), &self.origin)?;
        }
        Ok(text)
    }

    pub fn resolve_with_origin(&self, scope: &dyn Scope) -> Result<Located<String>> {
        Ok(Located::new(self.resolve(scope)?, self.origin.clone()))
    }

    fn interpolate_name(&self, name: &str, scope: &dyn Scope) -> Result<String> {
        let create_error = |reason: &str, hint: String| {
            Err(Diagnostic::error(format!("`{name}` {reason}"))
                .with_origin(&self.origin)
                .hint(hint)
                .into())
        };
        match scope.get_value(name, &self.origin)? {
            Value::Undefined => create_error(
                "has no value here",
                format!("guard this with `when = \"defined({name})\"`"),
            ),
            Value::List(_) => create_error(
                "is a list, and cannot be interpolated into a string",
                format!("write `{{ join = \"${{{name}}}\", separator = \" \" }}`"),
            ),
            // Booleans become 1 or 0, because `true` is not portable in C or the preprocessor.
            Value::Bool(boolean) => Ok(u8::from(boolean).to_string()),
            value => Ok(value.to_string()),
        }
    }
}

fn check_size(size: usize, origin: &Origin) -> Result<()> {
    if size > MAX_VALUE_SIZE {
        let message = format!("this value exceeds {} MiB", MAX_VALUE_SIZE >> 20);
        return Err(Diagnostic::error(message).with_origin(origin).into());
    }
    Ok(())
}

impl FromToml for Text {
    fn from_toml(node: &Node) -> Result<Text> {
        Text::parse(&String::from_toml(node)?, &node.origin)
    }

    fn collect_references<'a>(&'a self, references: &mut Vec<Reference<'a>>) {
        references.extend(self.parts.iter().filter_map(|part| match part {
            Part::Name(name) => Some(Reference { name, origin: &self.origin, compared_with: None }),
            Part::Literal(_) => None,
        }));
    }
}

/// A list of strings and `{ when, value }`, `{ join, separator }` and `{ split }` items. An item
/// that is exactly `${name}` expands to all items of a list, or to none if the value is undefined
/// or empty.
#[derive(Clone, Debug, Default)]
pub struct List(Vec<Item>);

#[derive(Clone, Debug)]
enum Item {
    Text(Text),
    When(Option<Condition>, List),
    Join(List, Located<String>),
    /// The items, split at whitespace.
    Split(List),
}

impl List {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn resolve(&self, scope: &dyn Scope) -> Result<Vec<Located<String>>> {
        let mut items = Vec::with_capacity(self.0.len());
        self.append_to(&mut items, &mut 0, scope)?;
        Ok(items)
    }

    pub fn resolve_strings(&self, scope: &dyn Scope) -> Result<Vec<String>> {
        Ok(self.resolve(scope)?.into_iter().map(|item| item.value).collect())
    }

    pub fn join(&self, separator: &Located<String>, scope: &dyn Scope) -> Result<String> {
        let items = self.resolve_strings(scope)?;
        let size = items.iter().map(|item| item.len() + separator.len()).sum();
        check_size(size, &separator.origin)?;
        Ok(items.join(separator))
    }

    /// Returns every possible item, with the conditions under which the list contains it.
    pub fn list_candidates(&self) -> Vec<(Vec<&Condition>, &Text)> {
        let candidates = self.0.iter().flat_map(|item| match item {
            Item::Text(text) => vec![(Vec::new(), text)],
            Item::Join(list, _) | Item::Split(list) => list.list_candidates(),
            Item::When(when, list) => {
                let mut nested_candidates = list.list_candidates();
                nested_candidates.iter_mut().for_each(|(conditions, _)| conditions.extend(when));
                nested_candidates
            }
        });
        candidates.collect()
    }

    fn append_to(
        &self,
        items: &mut Vec<Located<String>>,
        size: &mut usize,
        scope: &dyn Scope,
    ) -> Result<()> {
        for item in &self.0 {
            let (values, origin) = match item {
                Item::When(when, list) => {
                    if Condition::evaluate_all(when, scope)? {
                        list.append_to(items, size, scope)?;
                    }
                    continue;
                }
                Item::Split(list) => {
                    for Located { value, origin } in list.resolve(scope)? {
                        *size +=
                            value.len() + value.split_whitespace().count() * size_of::<String>();
                        check_size(*size, &origin)?;
                        items.extend(
                            value
                                .split_whitespace()
                                .map(|token| Located::new(token.into(), origin.clone())),
                        );
                    }
                    continue;
                }
                Item::Join(list, separator) => {
                    (vec![list.join(separator, scope)?], &separator.origin)
                }
                Item::Text(text) => match text.evaluate(scope)? {
                    Value::Undefined => continue,
                    Value::Text(value) if value.is_empty() && text.as_literal().is_none() => {
                        continue;
                    }
                    Value::Text(value) => (vec![value], &text.origin),
                    Value::List(values) => (values, &text.origin),
                    _ => (vec![text.resolve(scope)?], &text.origin),
                },
            };
            *size += values.iter().map(|value| value.len() + size_of::<String>()).sum::<usize>();
            check_size(*size, origin)?;
            items.extend(values.into_iter().map(|value| Located::new(value, origin.clone())));
        }
        Ok(())
    }
}

impl FromToml for Item {
    fn from_toml(node: &Node) -> Result<Item> {
        match &node.value {
            Toml::Array(_) => Ok(Item::When(None, List::from_toml(node)?)),
            Toml::Table(_) => Fields::read(node, |fields| {
                let when = fields.take_field("when")?;
                let list = match fields.take_field::<Option<List>>("join")? {
                    Some(list) => {
                        let separator =
                            fields.take_field::<Option<_>>("separator")?.unwrap_or_default();
                        List(vec![Item::Join(list, Located::new(separator, node.origin.clone()))])
                    }
                    None => match fields.take_field::<Option<List>>("split")? {
                        Some(list) => List(vec![Item::Split(list)]),
                        None => fields.take_field::<Located<List>>("value")?.value,
                    },
                };
                Ok(Item::When(when, list))
            }),
            _ => Text::from_toml(node).map(Item::Text),
        }
    }

    fn collect_references<'a>(&'a self, references: &mut Vec<Reference<'a>>) {
        match self {
            Item::Text(text) => text.collect_references(references),
            Item::Join(list, _) | Item::Split(list) => list.collect_references(references),
            Item::When(when, list) => {
                when.collect_references(references);
                list.collect_references(references);
            }
        }
    }
}

impl FromToml for List {
    fn from_toml(node: &Node) -> Result<List> {
        Vec::from_toml(node).map(List)
    }

    fn get_default() -> Option<List> {
        Some(List::default())
    }

    fn collect_references<'a>(&'a self, references: &mut Vec<Reference<'a>>) {
        self.0.collect_references(references);
    }
}
