//! The names that describe the project and its toolchain.

use gantry_config::manifest::{Manifest, OPTIMIZATION_LEVEL, Value};
use gantry_diagnostics::diagnostic::Result;
use gantry_probes::{Family, Triple};

use crate::flags::ValidatedSettings;

pub fn list_builtin_values(
    manifest: &Manifest,
    validated_settings: &ValidatedSettings,
) -> Result<Vec<(&'static str, Value)>> {
    let project = &manifest.project;
    let compiler = validated_settings.get_host_compiler()?;
    let to_optional_value =
        |text: &Option<String>| text.as_deref().map_or(Value::Undefined, Value::from);
    let numbers = project
        .version
        .trim_start_matches('v')
        .split(|character: char| !character.is_ascii_digit() && character != '.')
        .next()
        .unwrap_or("");
    let get_version_component = |index| {
        Value::Integer(
            numbers.split('.').nth(index).and_then(|digits| digits.parse().ok()).unwrap_or(0),
        )
    };
    let family = if compiler.family == Family::Clang { "clang" } else { "gcc" };
    let level = validated_settings.settings.get_optimization_level();
    let host = Triple(&compiler.triple);
    let libc = match (host.get_libc(), host.get_abi()) {
        (Some("gnu"), "x32") => "gnux32",
        (libc, _) => libc.unwrap_or_default(),
    };
    Ok(vec![
        ("project.name", project.name.as_str().into()),
        ("project.version", project.version.as_str().into()),
        ("project.version.major", get_version_component(0)),
        ("project.version.minor", get_version_component(1)),
        ("project.version.patch", get_version_component(2)),
        ("project.description", to_optional_value(&project.description)),
        ("project.license", to_optional_value(&project.license)),
        ("project.homepage", to_optional_value(&project.homepage)),
        ("host.triple", compiler.triple.as_str().into()),
        ("host.arch", host.get_arch().into()),
        ("host.os", host.get_os().into()),
        ("host.libc", libc.into()),
        ("project-dir", manifest.root.as_str().into()),
        ("build-dir", validated_settings.settings.build_dir.as_str().into()),
        ("build.triple", Value::Text(validated_settings.settings.get_build_triple())),
        ("cross", Value::Bool(validated_settings.is_cross()?)),
        ("compiler.family", family.into()),
        ("compiler.version", Value::Text(compiler.version.to_string())),
        (OPTIMIZATION_LEVEL, level.map_or(Value::Undefined, |level| Value::Integer(level.into()))),
    ])
}
