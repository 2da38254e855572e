//! The JSON Schema of each type that is deserialized from TOML. `table!` and `keywords!` generate
//! the implementations for their types.

use gantry_diagnostics::origin::Located;
use serde_json::{Map, Value, json};

use super::derived::{self, DerivedForm};
use super::packaging::{Install, InstallFiles, InstallKeys, TargetInstall};
use super::targets::{self, CmakeValue, Kind, Target};
use super::{
    Condition, Derived, Flattened, FromToml, List, Named, ProbeGroup, ProbeTable, ProjectOption,
    Source, Text, Toml, options, sources,
};

#[diagnostic::on_unimplemented(note = "implement the schema of `{Self}` in `manifest/schema.rs`")]
pub trait JsonSchema: FromToml {
    fn build_schema(builder: &mut SchemaBuilder) -> Value;

    /// Returns the properties that a field of this type adds to its table.
    fn list_field_keys(builder: &mut SchemaBuilder, field: &str, doc: &str) -> Vec<Key> {
        let name = super::read::to_manifest_key(field);
        let schema = with_description(Self::build_schema(builder), doc);
        vec![Key { name, schema, is_required: Self::get_default().is_none() }]
    }
}

pub trait TableKeys {
    fn list_keys(builder: &mut SchemaBuilder) -> Vec<Key>;
}

pub struct Key {
    name: String,
    schema: Value,
    is_required: bool,
}

impl Key {
    fn new_optional(name: &str, schema: Value) -> Key {
        Key { name: name.into(), schema, is_required: false }
    }
}

pub struct SchemaBuilder {
    /// Whether tables may have `foreach`, as they may in a manifest.
    allows_foreach: bool,
    definitions: Map<String, Value>,
}

impl SchemaBuilder {
    pub fn new(allows_foreach: bool) -> SchemaBuilder {
        SchemaBuilder { allows_foreach, definitions: Map::new() }
    }

    /// Builds the schema of a file. `deferred_keys` has the schemas of the keys that a later stage
    /// deserializes.
    pub fn build_document<T: TableKeys>(
        mut self,
        title: &str,
        deferred_keys: &[(&str, Value)],
    ) -> Value {
        let mut keys = T::list_keys(&mut self);
        for (name, schema) in deferred_keys {
            let key = keys.iter_mut().find(|key| key.name == *name).expect("the file has this key");
            key.schema =
                with_description(schema.clone(), key.schema["description"].as_str().unwrap_or(""));
        }
        let mut document = build_closed_object(keys);
        document["$schema"] = "http://json-schema.org/draft-07/schema#".into();
        document["title"] = title.into();
        document["definitions"] = self.definitions.into();
        document
    }

    pub fn build_table(&mut self, mut keys: Vec<Key>) -> Value {
        if self.allows_foreach {
            keys.push(Key::new_optional("foreach", self.define_rows()));
        }
        build_closed_object(keys)
    }

    pub fn build_enum(&self, keywords: Value) -> Value {
        if self.allows_foreach {
            json!({ "anyOf": [{ "enum": keywords }, build_variable_schema()] })
        } else {
            json!({ "enum": keywords })
        }
    }

    /// Adds the definition `name` once and returns a `$ref` to it, which allows recursive schemas.
    fn add_definition(
        &mut self,
        name: &str,
        build_schema: impl FnOnce(&mut SchemaBuilder) -> Value,
    ) -> Value {
        if !self.definitions.contains_key(name) {
            self.definitions.insert(name.into(), Value::Null);
            self.definitions[name] = build_schema(self);
        }
        json!({ "$ref": format!("#/definitions/{name}") })
    }

    fn define_rows(&mut self) -> Value {
        self.add_definition("rows", |builder| {
            let list = Vec::<String>::build_schema(builder);
            let string = String::build_schema(builder);
let row = json!({ "type": "object", "additionalProperties": string });
            let single_variable = json!({
                "type": "object", "additionalProperties": list, "minProperties": 1, "maxProperties": 1,
            });
            let doc = "One variable and its list, or a list of rows that give several.";
            let schema = json!({ "anyOf": [single_variable, { "type": "array", "items": row }] });
with_description(schema, doc)
        })
    }
}

fn build_variable_schema() -> Value {
    json!({ "type": "string", "pattern": r"\$\{" })
}

fn build_closed_object(keys: Vec<Key>) -> Value {
    let required_keys: Vec<_> =
        keys.iter().filter(|key| key.is_required).map(|key| &key.name).collect();
    let mut table = json!({ "type": "object", "additionalProperties": false });
    if !required_keys.is_empty() {
        table["required"] = json!(required_keys);
    }
    table["properties"] = keys.into_iter().map(|key| (key.name, key.schema)).collect();
    table
}

pub fn with_description(schema: Value, doc: &str) -> Value {
    if doc.is_empty() {
        return schema;
    }
    // Draft 7 ignores the siblings of a `$ref`.
    let mut schema =
        if schema.get("$ref").is_some() { json!({ "allOf": [schema] }) } else { schema };
    schema["description"] = doc.trim().into();
    schema
}

/// Implements the schema trait for each `type => schema` entry.
macro_rules! impl_json_schema {
    ($builder:ident; $($type:ty $(where $item:ident)? => $schema:expr;)*) => {$(
        impl$(<$item: JsonSchema>)? JsonSchema for $type {
            #[allow(unused_variables)]
            fn build_schema($builder: &mut SchemaBuilder) -> Value {
                $schema
            }
        }
    )*};
}

impl_json_schema! { builder;
    Toml => json!({});
    bool => json!({ "type": "boolean" });
    i64 => json!({ "type": "integer" });
    String => json!({ "type": ["string", "number"] });
    Text => String::build_schema(builder);
    Condition => json!({ "type": ["string", "boolean"] });
    Option<T> where T => T::build_schema(builder);
    Located<T> where T => T::build_schema(builder);
    Vec<T> where T => build_one_or_many(T::build_schema(builder));
    Named<T> where T => build_named_schema::<T>(builder);
    List => builder.add_definition("list", build_list_schema);
    ProjectOption => options::RawOption::build_schema(builder);
    Source => sources::RawSource::build_schema(builder);
    Install => InstallFiles::build_schema(builder);
    DerivedForm => json!({
        "anyOf": [
            bool::build_schema(builder),
            List::build_schema(builder),
            Derived::build_schema(builder),
        ],
    });
    Derived => builder.add_definition("value", build_value_schema);
    ProbeGroup => build_probe_group_schema(builder);
    CmakeValue => build_cmake_value_schema(builder);
    TargetInstall => builder.add_definition("install", |builder| {
        json!({ "anyOf": [bool::build_schema(builder), InstallKeys::build_schema(builder)] })
    });
    Target => build_target_schema(builder);
}

impl<T: JsonSchema + TableKeys + super::Table> JsonSchema for Flattened<T> {
    fn build_schema(builder: &mut SchemaBuilder) -> Value {
        T::build_schema(builder)
    }

    fn list_field_keys(builder: &mut SchemaBuilder, _field: &str, _doc: &str) -> Vec<Key> {
        T::list_keys(builder)
    }
}

pub fn build_one_or_many(item: Value) -> Value {
    json!({ "anyOf": [item, { "type": "array", "items": item }] })
}

fn build_named_schema<T: JsonSchema>(builder: &mut SchemaBuilder) -> Value {
    let mut table = json!({ "type": "object", "additionalProperties": T::build_schema(builder) });
    if builder.allows_foreach {
        // `[targets.foreach]` can also be a target named `foreach`.
        let rows_or_target = json!({ "anyOf": [builder.define_rows(), { "required": ["kind"] }] });
        table["properties"] = json!({ "foreach": rows_or_target });
    }
    table
}

fn build_list_schema(builder: &mut SchemaBuilder) -> Value {
    let mut build_item = |key, extra_keys: Vec<Key>| {
        let when = Option::<Condition>::list_field_keys(builder, "when", "");
        let items = Located::<List>::list_field_keys(builder, key, "");
        builder.build_table(when.into_iter().chain(items).chain(extra_keys).collect())
    };
    let separator = Key::new_optional("separator", json!({ "type": "string" }));
    let tables = [
        build_item("value", vec![]),
        build_item("join", vec![separator]),
        build_item("split", vec![]),
    ];
    let plain_forms = [
        String::build_schema(builder),
        json!({ "type": "array", "items": List::build_schema(builder) }),
    ];
    json!({ "anyOf": plain_forms.into_iter().chain(tables).collect::<Vec<_>>() })
}

fn build_value_schema(builder: &mut SchemaBuilder) -> Value {
    let scalar_forms = json!({ "type": ["string", "number", "boolean"] });
    let list = json!({ "type": "array", "items": List::build_schema(builder) });
    json!({ "anyOf": [scalar_forms, list, derived::RawDerived::build_schema(builder)] })
}

fn build_probe_group_schema(builder: &mut SchemaBuilder) -> Value {
    builder.add_definition("probes", |builder| {
        let mut keys = ProbeTable::list_keys(builder);
        keys.push(Key::new_optional("first-of", builder.define_rows()));
        builder.build_table(keys)
    })
}

fn build_cmake_value_schema(builder: &mut SchemaBuilder) -> Value {
    let switch = Condition::list_field_keys(builder, "when", "");
    let forms =
        [bool::build_schema(builder), List::build_schema(builder), builder.build_table(switch)];
    json!({ "anyOf": forms })
}

fn build_target_schema(builder: &mut SchemaBuilder) -> Value {
    let build_kind_schema = |&kind: &Kind| {
        let schema = json!({ "const": kind.as_str() });
        let kind_key = Key { name: "kind".into(), schema, is_required: true };
        let keys = [kind_key].into_iter().chain(list_target_keys(kind, builder)).collect();
        builder.build_table(keys)
    };
    let mut kinds: Vec<_> = Kind::ALL.iter().map(build_kind_schema).collect();
    let variable_kind = json!({ "kind": build_variable_schema() });
    kinds.push(json!({ "type": "object", "required": ["kind"], "properties": variable_kind }));
    json!({ "anyOf": kinds })
}

fn list_target_keys(kind: Kind, builder: &mut SchemaBuilder) -> Vec<Key> {
    use targets::*;
    type Group = fn(&mut SchemaBuilder) -> Vec<Key>;
    let groups: &[(bool, Group)] = match kind {
        Kind::Command => &[(true, Command::list_keys)],
        Kind::Cmake => &[(true, Cmake::list_keys)],
        Kind::Bitcode => &[(true, Bitcode::list_keys)],
        Kind::Bindings => &[(true, Bindings::list_keys)],
        _ => &[
            (true, Build::list_keys),
            (kind.has_library_keys(), Library::list_keys),
            (kind.has_shared_keys(), Shared::list_keys),
            (kind.has_archive_keys(), |builder| bool::list_field_keys(builder, "link_whole", "")),
            (kind == Kind::Test, Test::list_keys),
        ],
    };
    let mut keys = Common::list_keys(builder);
    keys.extend(
        groups
            .iter()
            .filter(|(is_applicable, _)| *is_applicable)
            .flat_map(|(_, list_keys)| list_keys(builder)),
    );
    keys
}

#[test]
fn target_schema_keys_match_deserialized_keys() {
    let list_keys = |kind| list_target_keys(kind, &mut SchemaBuilder::new(false));
    let all_keys: Vec<Key> = Kind::ALL.iter().copied().flat_map(list_keys).collect();
    for &kind in Kind::ALL {
        let kind_keys = list_keys(kind);
        for name in all_keys.iter().map(|key| &key.name) {
            let required_keys = kind_keys.iter().filter(|key| key.is_required && key.name != *name);
            let required_keys: String =
                required_keys.map(|key| format!("{} = 'x'\n", key.name)).collect();
            let text = format!("kind = '{}'\n{required_keys}{name} = []", kind.as_str());
            let result = Target::from_toml(&super::parse_toml(&text, "target").unwrap());
            let is_unknown = result.is_err_and(|error| error.to_string().contains("unknown key"));
            assert_eq!(is_unknown, kind_keys.iter().all(|key| key.name != *name), "{text}");
        }
    }
}
