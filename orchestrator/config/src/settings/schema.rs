//! The JSON Schemas of the files that contain settings.

use gantry_diagnostics::origin::{Located, Origin};
use serde_json::{Value, json};

use super::definition::{self, Definition, Kind};
use crate::manifest::schema::{SchemaBuilder, TableKeys, build_one_or_many, with_description};

pub use super::profile::ProfileFile;
pub use super::resolve::LocalFile;

/// Builds the schema of the file type `T`. `rules` is the schema of `[[rules]]`, which
/// `gantry-plan` defines.
pub fn build_file_schema<T: TableKeys>(schema: SchemaBuilder, title: &str, rules: Value) -> Value {
    let definitions =
        definition::list_definitions(None).expect("only a project's options can conflict");
    let to_property = |definition: &Definition| {
        (
            definition.name.clone(),
            with_description(build_value_schema(definition), &definition.help),
        )
    };
    let settings = json!({
        "type": "object",
        "properties": definitions.iter().map(to_property).collect::<Value>(),
        // The project's options and packages.
        "additionalProperties": build_one_or_many(build_scalar_schema()),
    });
    schema.build_document::<T>(title, &[("settings", settings), ("rules", rules)])
}

fn build_scalar_schema() -> Value {
    json!({ "type": ["string", "number", "boolean"] })
}

fn build_value_schema(definition: &Definition) -> Value {
    match definition.kind {
        _ if definition.is_multi_valued() => build_one_or_many(build_scalar_schema()),
        _ if definition.kind == Kind::Bool || !definition.choices.is_empty() => {
            json!({ "enum": list_accepted_values(definition) })
        }
        Kind::Integer => json!({ "type": ["integer", "string"], "pattern": "^[-+]?[0-9]+$" }),
        _ => build_scalar_schema(),
    }
}

/// Each string that `definition` accepts, and the TOML number or boolean with the same text.
fn list_accepted_values(definition: &Definition) -> Vec<Value> {
    let declared_values = definition
        .choices
        .iter()
        .map(String::as_str)
        .chain(definition.aliases.iter().map(|(alias, _)| *alias));
    let values = declared_values.chain(["true", "false", "yes", "no", "on", "off", "1", "0"]);
    let is_accepted = |value: &&str| {
        definition.canonicalize_value(&Located::new(value.to_string(), Origin::Default)).is_ok()
    };
    let values: indexmap::IndexSet<&str> = values.filter(is_accepted).collect();
    values.into_iter().flat_map(|value| value.parse().into_iter().chain([value.into()])).collect()
}
