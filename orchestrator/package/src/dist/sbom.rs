//! The software bill of materials in CycloneDX 1.6: the packaged files, their inputs and the tools.

use gantry_base::Digest;
use gantry_config::manifest::targets::Kind;
use gantry_config::manifest::{Condition, Declared, Location, Scope, Source};
use gantry_diagnostics::diagnostic::Result;
use gantry_diagnostics::redact::strip_user_info;
use gantry_plan::plan::{BuildUnit, compute_closure};
use serde_json::{Value, json};

use super::PackageWriter;
use super::date::Date;
use super::metadata::encode_url;
use crate::{BuiltProject, collapse_whitespace};

const PROJECT_REF: &str = "project";

pub fn format_sbom(
    dist: &PackageWriter,
    built_project: BuiltProject,
    files: &[(String, Digest)],
) -> Result<String> {
    let (metadata, manifest, units) =
        (&dist.metadata, built_project.inputs.manifest, &built_project.plan.units);
    let mut components = Vec::new();
    let mut dependencies = Vec::new();
    let mut direct_dependencies = Vec::new();

    let installed_units =
        built_project.plan.list_targets().filter(|(_, unit)| unit.install.is_some());
    for id in
        compute_closure(units, installed_units.map(|(id, _)| id), BuildUnit::list_dependencies)
    {
        let unit = &units[id.0];
        if unit.is_present {
            components.push(create_unit_component(built_project, unit));
            let used_references =
                unit.list_dependencies().map(|id| &units[id.0]).filter(|unit| unit.is_present);
            let used_references: std::collections::BTreeSet<_> =
                used_references.map(format_bom_ref).collect();
            dependencies.push(json!({ "ref": format_bom_ref(unit), "dependsOn": used_references }));
            if unit.install.is_some() {
                direct_dependencies.push(format_bom_ref(unit));
            }
        }
    }
    for source in &manifest.sources {
        let is_used = Condition::evaluate_all(
            source.directory.when.iter().chain(&source.when),
            built_project.inputs.config_values,
        )?;
        components.push(create_source_component(source, is_used));
        if is_used {
            direct_dependencies.push(format!("source:{}", source.name.value));
        }
    }
    for soname in &dist.external_libraries {
        let name = format!("soname:{soname}");
        components.push(json!({
            "type": "library",
            "bom-ref": name,
            "name": soname,
            "description": "Loaded from the system at run time",
        }));
        direct_dependencies.push(name);
    }
    for (name, digest) in files {
        components.push(json!({
            "type": "file",
            "bom-ref": format!("file:{name}"),
            "name": name,
            "hashes": format_hashes(&digest.to_string()),
        }));
    }
    dependencies.push(json!({ "ref": PROJECT_REF, "dependsOn": direct_dependencies }));
    components.sort_by_key(|component| component["bom-ref"].to_string());
    dependencies.sort_by_key(|dependency| dependency["ref"].to_string());

    let commit = metadata.release.commit.as_ref();
    let project = json!({
        "type": "application",
        "bom-ref": PROJECT_REF,
        "name": manifest.project.name.value,
        "version": metadata.release.version,
        "description": manifest.project.description,
        "purl": format!("pkg:generic/{}@{}", metadata.name, metadata.release.version).replace('+', "%2B"),
        "licenses": metadata.license.as_deref().map(format_licenses),
        "externalReferences": metadata.homepage.as_ref().map(|url| json!([{ "type": "website", "url": url }])),
        "properties": commit.map(|commit| json!([{ "name": "gantry:commit", "value": commit }])),
    });
    let mut sbom = json!({
        "bomFormat": "CycloneDX",
        "specVersion": "1.6",
        "version": 1,
        "metadata": {
            "timestamp": Date::from_unix_time(metadata.release.time).to_rfc3339(),
            "tools": { "components": list_tool_components(built_project)? },
            "component": project,
        },
        "components": components,
        "dependencies": dependencies,
    });
    remove_nulls(&mut sbom);
    sbom["serialNumber"] = format_serial_number(&Digest::from_bytes(sbom.to_string())).into();
    Ok(format!("{sbom:#}\n"))
}

fn format_bom_ref(unit: &BuildUnit) -> String {
    format!("{}:{}", if unit.kind.is_some() { "target" } else { "package" }, unit.name)
}

fn create_unit_component(built_project: BuiltProject, unit: &BuildUnit) -> Value {
    let package =
        built_project.inputs.config_values.get_package(&unit.name).filter(|_| unit.kind.is_none());
    let modules = package.iter().flat_map(|found| &found.modules);
    let properties: Vec<_> =
        modules.map(|name| json!({ "name": "gantry:pkg-config", "value": name })).collect();
    let is_project_target = unit.kind.is_some_and(|kind| kind != Kind::Cmake);
    let project_version =
        is_project_target.then_some(&built_project.inputs.manifest.project.version.value);
    json!({
        "type": if unit.kind == Some(Kind::Executable) { "application" } else { "library" },
        "bom-ref": format_bom_ref(unit),
        "name": unit.name,
        "version": project_version.or(package.and_then(|found| found.version.as_ref())),
        "properties": (!properties.is_empty()).then_some(properties),
    })
}

/// Local paths are omitted, because they are specific to the build machine.
fn create_source_component(source: &Declared<Source>, is_used: bool) -> Value {
    let create_reference = |kind: &str, location: &str| {
        let url = strip_user_info(location.split('?').next().unwrap_or(location));
        let is_remote = url.contains("://") && !url.starts_with("file:");
        is_remote.then(|| json!([{ "type": kind, "url": encode_url(&url) }]))
    };
    let (references, digests, commit) = match &source.location.value {
        Location::Path(_) => (None, None, None),
        Location::Archive { url_or_path, sha256 } => {
            (create_reference("distribution", url_or_path), Some(format_hashes(sha256)), None)
        }
        Location::Git { url, commit } => (create_reference("vcs", url), None, Some(commit)),
    };
    let create_patch = |url: String| json!({ "type": "unofficial", "diff": { "url": url } });
    let urls =
        source.patches.iter().map(|name| encode_url(source.directory.resolve_path(name).as_str()));
    let patches: Vec<_> = urls.map(create_patch).collect();
    let pedigree = json!({
        "commits": commit.map(|commit| json!([{ "uid": commit }])),
        "patches": (!patches.is_empty()).then_some(&patches),
    });
    json!({
        "type": "library",
        "bom-ref": format!("source:{}", source.name.value),
        "name": source.name.value,
        "version": source.version,
        "scope": if is_used { "required" } else { "excluded" },
        "licenses": source.license.as_deref().map(format_licenses),
        "hashes": digests,
        "externalReferences": references,
        "pedigree": (commit.is_some() || !patches.is_empty()).then_some(pedigree),
    })
}

fn list_tool_components(built_project: BuiltProject) -> Result<Vec<Value>> {
    let compiler = built_project.inputs.validated_settings.get_host_compiler()?;
    let mut tools = std::collections::BTreeSet::from([
        ("gantry".to_owned(), Some(env!("CARGO_PKG_VERSION").to_owned())),
        (
            built_project
                .inputs
                .config_values
                .get_value("compiler.family", &Default::default())?
                .to_string(),
            Some(compiler.version.to_string()),
        ),
    ]);
    let get_file_name = |path: &str| path.rsplit('/').next().unwrap_or(path).to_owned();
    let other_tools = built_project.plan.tools.iter().filter(|tool| tool.path != compiler.argv[0]);
    tools.extend(other_tools.map(|tool| (get_file_name(&tool.path), tool.version.clone())));
    let create_component =
        |(name, version)| json!({ "type": "application", "name": name, "version": version });
    Ok(tools.into_iter().map(create_component).collect())
}

fn format_hashes(sha256: &str) -> Value {
    json!([{ "alg": "SHA-256", "content": sha256 }])
}

/// Text that is not an SPDX expression is recorded as a license name.
fn format_licenses(text: &str) -> Value {
    let without_parentheses = text.replace(['(', ')'], " ");
    let is_valid_token = |(index, token): (usize, &str)| match index % 2 {
        0 => token
            .chars()
            .all(|character| character.is_ascii_alphanumeric() || "-.+".contains(character)),
        _ => matches!(token, "AND" | "OR" | "WITH"),
    };
    if without_parentheses.split_whitespace().enumerate().all(is_valid_token) {
        json!([{ "expression": collapse_whitespace(text) }])
    } else {
        json!([{ "license": { "name": text } }])
    }
}

fn remove_nulls(value: &mut Value) {
    match value {
        Value::Object(fields) => {
            fields.retain(|_, field| !field.is_null());
            fields.values_mut().for_each(remove_nulls);
        }
        Value::Array(items) => items.iter_mut().for_each(remove_nulls),
        _ => {}
    }
}

/// Formats a version 8 UUID, the version for custom digests.
fn format_serial_number(digest: &Digest) -> String {
    let hex = digest.to_string();
    format!(
        "urn:uuid:{}-{}-8{}-8{}-{}",
        &hex[..8],
        &hex[8..12],
        &hex[12..15],
        &hex[15..18],
        &hex[18..30]
    )
}
