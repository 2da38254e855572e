//! Deserializes the TOML tree into typed tables and rejects unknown keys.

use std::ops::Deref;

use gantry_diagnostics::diagnostic::{Diagnostic, Result};
use gantry_diagnostics::origin::{Located, Origin};

use super::tree::{Node, Toml};
use crate::manifest::tree::create_type_error;

/// A name that a condition or `${...}` references.
#[derive(Clone, Copy, Debug)]
pub struct Reference<'a> {
    pub name: &'a str,
    pub origin: &'a Origin,
    /// The literal that the name is compared with. It must be one of the name's choices, if it has
    /// any.
    pub compared_with: Option<&'a str>,
}

pub trait FromToml: Sized {
    fn from_toml(node: &Node) -> Result<Self>;

    /// Returns the value for an omitted key. `None` makes the key required.
    fn get_default() -> Option<Self> {
        None
    }

    /// Appends every referenced name to `references`, even if this build does not evaluate it.
    fn collect_references<'a>(&'a self, _references: &mut Vec<Reference<'a>>) {}

    /// Deserializes the entry `key` of a table. Only [`Flattened`] overrides this.
    fn from_field(fields: &mut Fields<'_>, key: &'static str) -> Result<Self> {
        match (fields.get_node(key), Self::get_default()) {
            (Some(node), _) => Self::from_toml(node),
            (None, Some(default)) => Ok(default),
            (None, None) => Err(fields.create_missing_key_error(key).into()),
        }
    }
}

/// A struct that [`table!`](crate::table) declared.
pub trait Table: Sized {
    fn from_fields(fields: &mut Fields<'_>) -> Result<Self>;
}

/// The entries of one table, and the keys that have been requested from it.
pub struct Fields<'a> {
    entries: &'a [(Located<String>, Node)],
    pub origin: &'a Origin,
    /// The requested field names, which have `_` where the key has `-`.
    requested_fields: Vec<&'static str>,
}

fn is_key_for_field(key: &str, field: &str) -> bool {
    key.bytes().eq(iter_key_bytes(field))
}

fn iter_key_bytes(field: &str) -> impl Iterator<Item = u8> {
    field
        .strip_prefix("r#")
        .unwrap_or(field)
        .bytes()
        .map(|byte| if byte == b'_' { b'-' } else { byte })
}

pub(super) fn to_manifest_key(field: &str) -> String {
    iter_key_bytes(field).map(char::from).collect()
}

impl<'a> Fields<'a> {
    /// Runs `read` on the table at `node`, then rejects any key that `read` did not request.
    pub fn read<T>(node: &'a Node, read: impl FnOnce(&mut Fields<'a>) -> Result<T>) -> Result<T> {
        let Toml::Table(entries) = &node.value else {
            return Err(create_type_error(node, "a table").into());
        };
        let mut fields =
            Fields { entries, origin: &node.origin, requested_fields: Vec::with_capacity(32) };
        let value = read(&mut fields)?;
        if let Some(key) = fields.iter_unread_keys().next() {
            let valid_keys = fields.requested_fields.iter().map(|field| to_manifest_key(field));
            let diagnostic =
                Diagnostic::error(format!("unknown key `{}`", key.value)).with_origin(&key.origin);
            return Err(diagnostic.suggest_closest(key, valid_keys).into());
        }
        Ok(value)
    }

    pub fn take_field<T: FromToml>(&mut self, key: &'static str) -> Result<T> {
        T::from_field(self, key)
    }

    pub fn get_node(&mut self, key: &'static str) -> Option<&'a Node> {
        self.requested_fields.push(key);
        self.entries.iter().find(|(name, _)| is_key_for_field(name, key)).map(|(_, node)| node)
    }

    fn iter_unread_keys(&self) -> impl Iterator<Item = &'a Located<String>> {
        let keys = self.entries.iter().map(|(key, _)| key);
        keys.filter(|key| !self.requested_fields.iter().any(|field| is_key_for_field(key, field)))
    }

    fn create_missing_key_error(&self, field: &str) -> Diagnostic {
        let expected = to_manifest_key(field);
        let closest_key = gantry_diagnostics::diagnostic::find_closest_match(
            &expected,
            self.iter_unread_keys().map(|key| key.as_str()),
        );
        match self.iter_unread_keys().find(|key| Some(key.as_str()) == closest_key) {
            Some(key) => Diagnostic::error(format!("unknown key `{}`", key.value))
                .with_origin(&key.origin)
                .suggest_closest(key, [&expected]),
            None => Diagnostic::error(format!("the key `{expected}` is missing"))
                .with_origin(self.origin),
        }
    }
}

/// Declares a struct that is deserialized from a TOML table. The field `include_dirs` is the key
/// `include-dirs`. Its type determines whether the key is optional, and its doc comment becomes the
/// description in the JSON Schema.
#[macro_export]
#[doc(hidden)]
macro_rules! table {
    ($(#[$meta:meta])* $vis:vis struct $name:ident {
        $($(#[doc = $doc:literal])* $field_vis:vis $field:ident: $type:ty),* $(,)?
    }) => {
        $(#[$meta])*
        #[derive(Clone, Debug)]
        $vis struct $name { $($(#[doc = $doc])* $field_vis $field: $type),* }

        impl $crate::manifest::Table for $name {
            fn from_fields(
                fields: &mut $crate::manifest::Fields<'_>,
            ) -> ::gantry_diagnostics::diagnostic::Result<Self> {
                Ok($name { $($field: fields.take_field(stringify!($field))?),* })
            }
        }

        impl $crate::manifest::FromToml for $name {
            fn from_toml(node: &$crate::manifest::Node) -> ::gantry_diagnostics::diagnostic::Result<Self> {
                $crate::manifest::Fields::read(node, $crate::manifest::Table::from_fields)
            }

            fn collect_references<'a>(&'a self, references: &mut Vec<$crate::manifest::Reference<'a>>) {
                $($crate::manifest::FromToml::collect_references(&self.$field, references);)*
            }
        }

        const _: () = {
            use $crate::manifest::schema::{Key, TableKeys, SchemaBuilder, JsonSchema};

            impl TableKeys for $name {
                fn list_keys(builder: &mut SchemaBuilder) -> Vec<Key> {
                    let keys = [$(<$type>::list_field_keys(builder, stringify!($field), concat!($($doc),*))),*];
                    keys.into_iter().flatten().collect()
                }
            }

            impl JsonSchema for $name {
                fn build_schema(builder: &mut SchemaBuilder) -> serde_json::Value {
                    let keys = Self::list_keys(builder);
                    builder.build_table(keys)
                }
            }
        };
    };
}

/// Declares an enum that is read from one of a few fixed strings.
#[macro_export]
#[doc(hidden)]
macro_rules! keywords {
    ($(#[$meta:meta])* $vis:vis enum $name:ident {
        $($(#[$variant_meta:meta])* $variant:ident = $keyword:literal),* $(,)?
    }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        $vis enum $name { $($(#[$variant_meta])* $variant),* }

        impl $name {
            pub const ALL: &[$name] = &[$($name::$variant),*];

            pub fn as_str(self) -> &'static str {
                match self { $($name::$variant => $keyword),* }
            }
        }

        impl $crate::manifest::FromToml for $name {
            fn from_toml(node: &$crate::manifest::Node) -> ::gantry_diagnostics::diagnostic::Result<Self> {
                $crate::manifest::parse_keyword(node, Self::ALL, Self::as_str)
            }
        }

        impl $crate::manifest::schema::JsonSchema for $name {
            fn build_schema(builder: &mut $crate::manifest::schema::SchemaBuilder) -> serde_json::Value {
                builder.build_enum(serde_json::json!([$($keyword),*]))
            }
        }
    };
}

/// Returns the element of `variants` whose string form equals the string at `node`.
pub fn parse_keyword<T: Copy>(
    node: &Node,
    variants: &[T],
    to_str: fn(T) -> &'static str,
) -> Result<T> {
    let input = String::from_toml(node)?;
    variants.iter().copied().find(|choice| to_str(*choice) == input).ok_or_else(|| {
        Diagnostic::error(format!("`{input}` is not one of the choices"))
            .with_origin(&node.origin)
            .suggest_closest(&input, variants.iter().copied().map(to_str))
            .into()
    })
}

/// A field whose keys are flattened into the enclosing table.
#[derive(Clone, Debug)]
pub struct Flattened<T>(pub T);

impl<T> Deref for Flattened<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T: Table + FromToml> FromToml for Flattened<T> {
    fn from_toml(node: &Node) -> Result<Self> {
        T::from_toml(node).map(Flattened)
    }

    fn collect_references<'a>(&'a self, references: &mut Vec<Reference<'a>>) {
        self.0.collect_references(references);
    }

    fn from_field(fields: &mut Fields<'_>, _key: &'static str) -> Result<Self> {
        T::from_fields(fields).map(Flattened)
    }
}

/// A table with user-defined keys, in source order.
#[derive(Clone, Debug)]
pub struct Named<T>(pub Vec<(Located<String>, T)>);

impl<T: FromToml> FromToml for Named<T> {
    fn from_toml(node: &Node) -> Result<Self> {
        let Toml::Table(entries) = &node.value else {
            return Err(create_type_error(node, "a table").into());
        };
        let entries = entries.iter().map(|(key, node)| Ok((key.clone(), T::from_toml(node)?)));
        entries.collect::<Result<_>>().map(Named)
    }

    fn get_default() -> Option<Self> {
        Some(Named(Vec::new()))
    }

    fn collect_references<'a>(&'a self, references: &mut Vec<Reference<'a>>) {
        self.0.iter().for_each(|(_, value)| value.collect_references(references));
    }
}

/// A single value is accepted as a one-element list.
impl<T: FromToml> FromToml for Vec<T> {
    fn from_toml(node: &Node) -> Result<Self> {
        match &node.value {
            Toml::Array(items) => items.iter().map(T::from_toml).collect(),
            _ => Ok(vec![T::from_toml(node)?]),
        }
    }

    fn get_default() -> Option<Self> {
        Some(Vec::new())
    }

    fn collect_references<'a>(&'a self, references: &mut Vec<Reference<'a>>) {
        self.iter().for_each(|item| item.collect_references(references));
    }
}

impl<T: FromToml> FromToml for Option<T> {
    fn from_toml(node: &Node) -> Result<Self> {
        T::from_toml(node).map(Some)
    }

    fn get_default() -> Option<Self> {
        Some(None)
    }

    fn collect_references<'a>(&'a self, references: &mut Vec<Reference<'a>>) {
        self.iter().for_each(|value| value.collect_references(references));
    }
}

impl<T: FromToml> FromToml for Located<T> {
    fn from_toml(node: &Node) -> Result<Self> {
        Ok(Located::new(T::from_toml(node)?, node.origin.clone()))
    }

    fn collect_references<'a>(&'a self, references: &mut Vec<Reference<'a>>) {
        self.value.collect_references(references);
    }
}

/// Keeps the raw TOML, for a later stage to deserialize.
impl FromToml for Toml {
    fn from_toml(node: &Node) -> Result<Self> {
        Ok(node.value.clone())
    }
}

impl FromToml for String {
    fn from_toml(node: &Node) -> Result<Self> {
        match &node.value {
            Toml::String(text) if text.contains('\0') => {
                Err(Diagnostic::error("a string cannot contain a NUL")
                    .with_origin(&node.origin)
                    .into())
            }
            Toml::String(text) => Ok(text.clone()),
            Toml::Integer(number) => {
                // `0o644` must not become "420".
                let source_literal =
                    node.origin.get_source_text().filter(|text| text.starts_with('0'));
                Ok(source_literal.map_or_else(|| number.to_string(), str::to_owned))
            }
            _ => Err(create_type_error(node, "a string").into()),
        }
    }
}

impl FromToml for i64 {
    fn from_toml(node: &Node) -> Result<Self> {
        match node.value {
            Toml::Integer(number) => Ok(number),
            _ => Err(create_type_error(node, "an integer").into()),
        }
    }
}

impl FromToml for bool {
    fn from_toml(node: &Node) -> Result<Self> {
        match node.value {
            Toml::Boolean(boolean) => Ok(boolean),
            _ => Err(create_type_error(node, "`true` or `false`").into()),
        }
    }

    fn get_default() -> Option<Self> {
        Some(false)
    }
}
