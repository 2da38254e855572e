//! Generates the pkg-config and CMake files that describe the installed libraries.

mod arguments;
mod cmake;
mod interface;
mod pkg_config;

use camino::Utf8PathBuf;
use gantry_config::manifest::packaging::Part;
use gantry_config::manifest::sanitize_name;
use gantry_config::manifest::targets::Kind;
use gantry_config::settings::keys;
use gantry_diagnostics::diagnostic::{Diagnostic, Result};
use gantry_plan::plan::{BuildUnit, BuildUnitId};

use self::interface::{Form, Interface};
use super::select::targets::get_header_directory;
use super::sysroot::Sysroots;
use super::tree::Entry;
use super::{BuiltProject, Tree};

/// How a `.pc` file refers to the prefix.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum PrefixMode {
    Fixed,
    /// Relative to the `.pc` file, for an archive that can be unpacked anywhere.
    Relocatable,
}

/// The usage requirements of one installed library.
struct Export {
    name: String,
    description: String,
    default: Interface,
    /// `preferring_static` and `fully_static` are present if the library has a static form.
    preferring_static: Option<Interface>,
    fully_static: Option<Interface>,
}

pub fn add_package_files(
    built_project: BuiltProject,
    prefix: PrefixMode,
    tree: &mut Tree,
) -> Result<()> {
    let sysroots = Sysroots::find(built_project)?;
    let mut exports: Vec<(Export, &BuildUnit)> = Vec::new();
    for (id, unit) in built_project.plan.list_targets() {
        let Some(export) = Export::from_unit(built_project, id, &sysroots, tree)? else { continue };
        if let Some((_, other)) = exports.iter().find(|(existing, _)| existing.name == export.name)
        {
            let error = Diagnostic::error(format!(
                "two libraries have the same export name `{}`",
                export.name
            ));
            let placements = [other, unit].into_iter().flat_map(|unit| &unit.install);
            let error =
                placements.fold(error, |error, placement| error.with_origin(&placement.origin));
            return Err(error.hint("set `install = { name = \"...\" }` on one of them").into());
        }
        exports.push((export, unit));
    }
    let mut exports: Vec<Export> = exports.into_iter().map(|(export, _)| export).collect();
    exports.sort_by(|left, right| left.name.cmp(&right.name));
    let mut add_file = |path: Utf8PathBuf, text| {
        tree.insert_if_absent(path, Entry::from_bytes(text, Part::Development))
    };
    let dir = built_project.get_directory(keys::LIBDIR).join("pkgconfig");
    for export in &exports {
        add_file(
            dir.join(format!("{}.pc", export.name)),
            pkg_config::format_pc_file(built_project, export, prefix, &dir, &sysroots)?,
        );
    }

    let package = built_project.inputs.manifest.project.to_file_name();
    let names =
        [format!("{package}Config.cmake"), format!("{}-config.cmake", package.to_lowercase())];
    let has_project_config =
        tree.0.keys().any(|path| names.iter().any(|name| path.file_name() == Some(name)));
    if !exports.is_empty() && !has_project_config {
        let dir = built_project.get_directory(keys::LIBDIR).join("cmake").join(&package);
        let config = cmake::format_config_file(built_project, &exports, &dir, &sysroots);
        tree.insert_if_absent(dir.join(&names[0]), Entry::from_bytes(config, Part::Development));
        let version =
            Entry::from_bytes(cmake::format_version_file(built_project)?, Part::Development);
        tree.insert_if_absent(dir.join(format!("{package}ConfigVersion.cmake")), version);
    }
    Ok(())
}

/// Puts a backslash before each character of `text` for which `is_special` returns true.
fn escape_characters(text: &str, is_special: impl Fn(char) -> bool) -> String {
    let mut escaped_text = String::with_capacity(text.len());
    for character in text.chars() {
        if is_special(character) {
            escaped_text.push('\\');
        }
        escaped_text.push(character);
    }
    escaped_text
}

impl Export {
    /// Also adds to `tree` the dependencies that consumers must link.
    fn from_unit(
        built_project: BuiltProject,
        id: BuildUnitId,
        sysroots: &Sysroots,
        tree: &mut Tree,
    ) -> Result<Option<Export>> {
        let unit = &built_project.plan.units[id.0];
        let is_linked =
            matches!(unit.kind, Some(Kind::StaticLibrary | Kind::SharedLibrary | Kind::Library));
        let Some(placement) = unit.install.as_ref().filter(|_| is_linked) else { return Ok(None) };
        if get_header_directory(built_project, unit, placement)?.is_none() {
            return Ok(None);
        }
        let (keys, config_values, usage) =
            (&placement.keys, built_project.inputs.config_values, &unit.outputs.usage);
        let mut collect_interface =
            |form| Interface::collect(built_project, id, form, sysroots, tree);
        let default = collect_interface(Form::Default)?;
        let (preferring_static, fully_static) = match usage.archive {
            Some(_) => (
                Some(collect_interface(Form::PreferStatic)?),
                Some(collect_interface(Form::Static)?),
            ),
            None => (None, None),
        };
        let name = match &keys.name {
            Some(name) => name.resolve(config_values)?,
            None => interface::get_link_name(built_project, unit).unwrap_or(&unit.name).to_owned(),
        };
        let description =
            keys.description.as_ref().map(|text| text.resolve(config_values)).transpose()?;
        let description =
            description.or_else(|| built_project.inputs.manifest.project.description.clone());
        let description = description.unwrap_or_else(|| format!("The {name} library"));
        Ok(Some(Export {
            name: sanitize_name(&name),
            description,
            default,
            preferring_static,
            fully_static,
        }))
    }
}
