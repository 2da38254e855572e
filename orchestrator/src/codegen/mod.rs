//! Generates the files that are derived from the code. This module is compiled only for tests, so
//! that its dependencies do not slow down a user's build; `cargo xtask codegen` runs it.

mod completions;
mod reference;
mod render;

use std::collections::BTreeSet;

use camino::Utf8Path;
use clap_complete::Shell;
use gantry_base::write_if_changed;
use gantry_config::manifest;
use gantry_config::manifest::schema::{JsonSchema, SchemaBuilder, TableKeys};
use gantry_config::settings::schema::{LocalFile, ProfileFile, build_file_schema};
use gantry_plan::flags;

fn generate_files() -> [(&'static str, String); 9] {
    let (commands, settings) = (reference::build_commands_page(), reference::build_settings_page());
    [
        ("generated/gantry.bash", completions::generate_script(Shell::Bash)),
        ("generated/gantry.zsh", completions::generate_script(Shell::Zsh)),
        ("generated/gantry.fish", completions::generate_script(Shell::Fish)),
        ("generated/gantry.1", render::render_manpage(&[&commands, &settings])),
        (
            "generated/manifest.schema.json",
            render::render_json(&generate_schema::<manifest::Document>("Gantry.toml", true)),
        ),
        (
            "generated/profile.schema.json",
            render::render_json(&generate_schema::<ProfileFile>("A Gantry profile", false)),
        ),
        (
            "generated/local.schema.json",
            render::render_json(&generate_schema::<LocalFile>("Gantry.local.toml", false)),
        ),
        ("../docs/commands.md", render::render_markdown(&commands)),
        ("../docs/settings.md", render::render_markdown(&settings)),
    ]
}

fn generate_schema<T: TableKeys>(title: &str, has_foreach: bool) -> serde_json::Value {
    let mut schema = SchemaBuilder::new(has_foreach);
    let rules = Vec::<flags::Rule>::build_schema(&mut schema);
    build_file_schema::<T>(schema, title, rules)
}

#[test]
fn the_manual_documents_every_key() {
    let docs = Utf8Path::new(env!("CARGO_MANIFEST_DIR")).join("../docs").read_dir_utf8().unwrap();
    let manual: String =
        docs.flat_map(|page| std::fs::read_to_string(page.unwrap().path())).collect();
    let tokens: Vec<_> =
        manual.split(|character: char| !character.is_alphanumeric() && character != '-').collect();
    let mut keys = BTreeSet::new();
    let mut pending_values = vec![
        generate_schema::<manifest::Document>("", true),
        generate_schema::<ProfileFile>("", false),
    ];
    while let Some(value) = pending_values.pop() {
        keys.extend(
            value["properties"].as_object().into_iter().flat_map(|object| object.keys().cloned()),
        );
        pending_values
            .extend(value.as_object().into_iter().flat_map(|object| object.values().cloned()));
        pending_values.extend(value.as_array().into_iter().flatten().cloned());
    }
    keys.retain(|key| tokens.iter().all(|token| token.trim_start_matches('-') != key));
    assert!(keys.is_empty(), "no page under docs/ mentions {keys:?}");
}

#[test]
fn generated_files_are_current() {
    let should_refresh = std::env::var_os("GANTRY_TEST_REFRESH").is_some();
    let mut stale_files = Vec::new();
    for (name, text) in generate_files() {
        let path = Utf8Path::new(env!("CARGO_MANIFEST_DIR")).join(name);
        if should_refresh {
            write_if_changed(&path, text.as_bytes()).unwrap();
        } else if !std::fs::read_to_string(&path).is_ok_and(|current_text| current_text == text) {
            stale_files.push(name);
        }
    }
    assert!(
        stale_files.is_empty(),
        "out of date: {}\nhint: run `cargo xtask codegen`",
        stale_files.join(", ")
    );
}
