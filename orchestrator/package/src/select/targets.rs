//! The files of installed targets, their headers, and the shared libraries that they load.

use camino::{Utf8Path, Utf8PathBuf};
use gantry_config::manifest::packaging::Part;
use gantry_config::manifest::targets::{Kind, SourceLanguage};
use gantry_config::settings::keys;
use gantry_diagnostics::diagnostic::{Diagnostic, Result};
use gantry_diagnostics::origin::Origin;
use gantry_engine::graph::Anchor;
use gantry_plan::external_sources::list_utf8_files;
use gantry_plan::plan::placement::InstallRule;
use gantry_plan::plan::{BuildUnit, BuildUnitId, Product, ProductKind, compute_closure, glob};

use super::get_default_part;
use crate::run_path::RunPathRule;
use crate::tree::{Entry, FileKind};
use crate::{BuiltProject, Tree};

pub fn add_target_files(built_project: BuiltProject, tree: &mut Tree) -> Result<()> {
    let units = &built_project.plan.units;
    let list_installed_units =
        || built_project.plan.list_targets().filter(|(_, unit)| unit.install.is_some());
    for (_, unit) in list_installed_units() {
        let Some(placement) = &unit.install else { continue };
        if unit.kind == Some(Kind::ConvenienceLibrary) {
            let error = Diagnostic::error(
                "a convenience library is merged into other targets, and cannot be installed",
            );
            return Err(error
                .with_origin(&placement.origin)
                .hint("change its kind to `static-library`")
                .into());
        }
        let products = unit
            .outputs
            .products
            .iter()
            .filter(|product| !is_empty_archive(built_project, product));
        for product in products.filter(|product| {
            !matches!(product.kind, ProductKind::Internal | ProductKind::LibraryDirectory)
        }) {
            add_product(built_project, unit, product, &placement.origin, tree)?;
        }
        add_headers(built_project, unit, placement, tree)?;
    }
    let list_loaded_libraries = |unit: &BuildUnit| {
        unit.run_paths.project_libraries.iter().map(|run_path| run_path.library).collect::<Vec<_>>()
    };
    let loaded_units = compute_closure(
        units,
        list_installed_units().flat_map(|(_, unit)| list_loaded_libraries(unit)),
        |unit| list_loaded_libraries(unit).into_iter(),
    );
    loaded_units.into_iter().try_for_each(|id| add_runtime_files(built_project, id, tree))
}

/// Adds the files of library `id` that are loaded at run time, even if it has no `install` key.
pub fn add_runtime_files(
    built_project: BuiltProject,
    id: BuildUnitId,
    tree: &mut Tree,
) -> Result<()> {
    let unit = &built_project.plan.units[id.0];
    let origin = Origin::Described(format!("target `{}`", unit.name).into());
    let mut loaded_products =
        unit.outputs.products.iter().filter(|product| product.kind.is_loaded());
    loaded_products.try_for_each(|product| add_product(built_project, unit, product, &origin, tree))
}

fn add_product(
    built_project: BuiltProject,
    unit: &BuildUnit,
    product: &Product,
    origin: &Origin,
    tree: &mut Tree,
) -> Result<()> {
    let graph = &built_project.plan.graph;
    let source = graph.get_absolute_path(product.file);
    let keys = unit.install.as_ref().map(|placement| &placement.keys);
    let explicit_part = keys.and_then(|keys| keys.part);
    let mut add_directory = |destination: Utf8PathBuf| {
        list_utf8_files(&source)?.into_iter().try_for_each(|(name, _)| {
            let external_path = name.strip_prefix(gantry_plan::plan::OUTSIDE_PREFIX);
            let path = external_path.map_or_else(
                |_| destination.join(&name),
                |relative_path| Utf8Path::new("/").join(relative_path),
            );
            let part = explicit_part.unwrap_or_else(|| get_default_part(built_project, &path));
            let kind = match product.kind {
                ProductKind::Generated => FileKind::Generated,
                _ => FileKind::Code(RunPathRule::from_cmake_file(&path)),
            };
            tree.add_entry(
                path,
                Entry { kind, ..Entry::from_file_or_link(&source.join(name), part, origin)? },
            )
        })
    };
    let (part, kind) = match product.kind {
        ProductKind::InstalledTree => {
            let destination =
                unit.install.as_ref().and_then(|placement| placement.destination.as_deref());
            return add_directory(
                destination.unwrap_or(built_project.get_directory(keys::PREFIX)).to_owned(),
            );
        }
        _ if source.is_dir() && product.kind == ProductKind::Generated => {
            return add_directory(get_installed_path(built_project, unit, product, origin)?);
        }
        ProductKind::LibraryDirectory => {
            return add_directory(get_installed_path(built_project, unit, product, origin)?);
        }
        ProductKind::StaticLibrary => {
            (Some(Part::Development), FileKind::Code(RunPathRule::default()))
        }
        // `dlopen` loads a module by its unversioned name, so that link is a runtime file.
        ProductKind::LinkerLink if unit.kind != Some(Kind::Module) => {
            (Some(Part::Development), FileKind::Verbatim)
        }
        ProductKind::Generated => (None, FileKind::Generated),
        ProductKind::Device => (Some(Part::Runtime), FileKind::Generated),
        _ => (Some(Part::Runtime), FileKind::Code(RunPathRule::from_link(&unit.run_paths))),
    };
    let path = get_installed_path(built_project, unit, product, origin)?;
    let part = explicit_part.or(part).unwrap_or_else(|| get_default_part(built_project, &path));
    tree.add_entry(path, Entry { kind, ..Entry::from_file_or_link(&source, part, origin)? })
}

pub fn get_installed_path(
    built_project: BuiltProject,
    unit: &BuildUnit,
    product: &Product,
    origin: &Origin,
) -> Result<Utf8PathBuf> {
    let path = Utf8Path::new(built_project.plan.graph.get_anchored_path(product.file).1);
    let dir = built_project
        .inputs
        .get_install_directory(unit, path.parent().unwrap_or(path))
        .ok_or_else(|| {
            Diagnostic::error(format!("`{}` has no default installation directory", unit.name))
                .with_origin(origin)
                .hint("specify one, as in `install = { to = \"${datadir}/NAME\" }`")
        })?;
    // A command's outputs keep their paths relative to its output directory.
    let output_dir = ["gen", &unit.name].iter().collect::<Utf8PathBuf>();
    Ok(dir.join(
        path.strip_prefix(output_dir).unwrap_or(path.file_name().unwrap_or_default().as_ref()),
    ))
}

/// Returns the directory for the headers of `unit`, or `None` if it exports none.
pub fn get_header_directory(
    built_project: BuiltProject,
    unit: &BuildUnit,
    placement: &InstallRule,
) -> Result<Option<Utf8PathBuf>> {
    let keys = &placement.keys;
    let is_library = matches!(
        unit.kind,
        Some(Kind::StaticLibrary | Kind::SharedLibrary | Kind::Library | Kind::Bitcode)
    );
    if !keys.export.unwrap_or(is_library) {
        return Ok(None);
    }
    let explicit_dir = keys
        .headers_to
        .as_ref()
        .map(|destination| built_project.inputs.evaluate_install_directory(destination))
        .transpose()?;
    Ok(Some(
        explicit_dir.unwrap_or_else(|| built_project.get_directory(keys::INCLUDEDIR).to_owned()),
    ))
}

/// C++ libraries have headers without a suffix, such as `Eigen/Core`, so check their content.
fn is_header(file: &Utf8Path) -> bool {
    if file.extension().is_some() {
        return SourceLanguage::from_path(file.as_str()) == Some(SourceLanguage::Header);
    }
    let text = std::fs::read(file).unwrap_or_default();
    let is_directive = |line: &[u8]| {
        ["#include", "#ifndef", "#pragma"]
            .iter()
            .any(|directive| line.starts_with(directive.as_bytes()))
    };
    !text.starts_with(b"#!") && text.split(|&byte| byte == b'\n').any(is_directive)
}

/// Whether `product` is the archive of a library without sources, which need not be linked.
pub fn is_empty_archive(built_project: BuiltProject, product: &Product) -> bool {
    let graph = &built_project.plan.graph;
    product.kind == ProductKind::StaticLibrary
        && graph
            .get_producer(product.file)
            .is_some_and(|step| graph.get_step(step).inputs.is_empty())
}

fn add_headers(
    built_project: BuiltProject,
    unit: &BuildUnit,
    placement: &InstallRule,
    tree: &mut Tree,
) -> Result<()> {
    let Some(destination) = get_header_directory(built_project, unit, placement)? else {
        return Ok(());
    };
    let graph = &built_project.plan.graph;
    let dirs = unit.outputs.usage.include_dirs.iter().copied();
    let dirs: Vec<_> = dirs
        .filter(|&dir| graph.get_anchored_path(dir).0 != Anchor::Absolute)
        .map(|dir| graph.get_absolute_path(dir))
        .collect();
    let patterns = placement
        .keys
        .headers
        .as_ref()
        .map(|list| list.resolve(built_project.inputs.config_values));
    let is_other_file =
        |name: &Utf8Path| SourceLanguage::from_path(name.as_str()) != Some(SourceLanguage::Header);
    let mut headers = Vec::new();
    match patterns.transpose()? {
        None => {
            for dir in &dirs {
                let is_header_name = |name: &Utf8PathBuf| is_header(&dir.join(name));
                headers.extend(
                    glob::expand_pattern_ignoring(
                        dir,
                        "".into(),
                        "**",
                        &placement.origin,
                        &is_other_file,
                    )?
                    .into_iter()
                    .filter(is_header_name)
                    .map(|name| (dir, name)),
                );
            }
        }
        Some(patterns) => {
            for pattern in patterns {
                gantry_plan::plan::check_output_name(&pattern, &pattern.origin)?;
                let previous_count = headers.len();
                for dir in &dirs {
                    let names = glob::expand_pattern(dir, "".into(), &pattern, &pattern.origin)?;
                    headers.extend(names.into_iter().map(|name| (dir, name)));
                }
                if headers.len() == previous_count {
                    let error = Diagnostic::error(format!("no file matches `{}`", pattern.value));
                    let hint = "these patterns start from each of the target's `include-dirs`";
                    return Err(error.with_origin(&pattern.origin).hint(hint).into());
                }
            }
        }
    }
    // For duplicate names, the compiler uses the header in the earlier include directory.
    let mut unique_names = rustc_hash::FxHashSet::default();
    for (dir, name) in headers.into_iter().filter(|(_, name)| unique_names.insert(name.clone())) {
        let header = Entry::from_file(&dir.join(&name), Part::Development, &placement.origin)?;
        tree.add_entry(destination.join(name), Entry { mode: 0o644, ..header })?;
    }
    Ok(())
}
