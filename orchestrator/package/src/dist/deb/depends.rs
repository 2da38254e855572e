//! Finds the dependencies of a `.deb`. The local dpkg database maps libraries to packages.

use std::collections::BTreeSet;

use camino::Utf8Path;
use gantry_base::write_if_changed;
use gantry_config::environment::run_tool;
use gantry_config::manifest::packaging::Part;
use gantry_diagnostics::diagnostic::{Diagnostic, Result};
use gantry_plan::plan::ProductKind;

use super::PackageSet;
use crate::dist::modules;
use crate::tree::Content;
use crate::{TempDirectory, Tree};

const MANUAL_DEPENDS_HINT: &str =
    "or set `depends` in `[dist.deb]` manually, with `find-depends = false`";

pub fn list_dependencies(
    package_set: &PackageSet,
    part: Part,
    files: &Tree,
) -> Result<Vec<String>> {
    let mut dependencies = Vec::new();
    if part != package_set.base_part {
        dependencies.push(format!(
            "{} (= {})",
            package_set.get_package_name(package_set.base_part),
            package_set.version
        ));
    }
    dependencies
        .extend(package_set.list_declared_dependencies(part)?.into_iter().map(|item| item.value));
    if package_set.should_find_dependencies() {
        dependencies.extend(find_library_dependencies(package_set, files)?);
        dependencies.extend(find_module_dependencies(package_set, files));
    }
    Ok(dependencies)
}

/// Formats the `shlibs` file, which maps `sonames` to the dependency that other packages need.
pub fn format_shlibs<'a>(
    package_set: &PackageSet,
    part: Part,
    sonames: impl Iterator<Item = &'a str>,
) -> String {
    let version = package_set.dist.metadata.release.to_system_version();
    let format_line = |soname: &str| {
        let split_dashed_version = || {
            soname.strip_suffix(".so")?.rsplit_once('-').filter(|(_, suffix)| {
                suffix.starts_with(|character: char| character.is_ascii_digit())
            })
        };
        let (name, number) = soname.rsplit_once(".so.").or_else(split_dashed_version)?;
        Some(format!("{name} {number} {} (>= {version})\n", package_set.get_package_name(part)))
    };
    sonames.filter_map(format_line).collect::<BTreeSet<_>>().into_iter().collect()
}

fn find_library_dependencies(package_set: &PackageSet, files: &Tree) -> Result<Vec<String>> {
    let linked_files = files.list_elf_files().filter(|(.., elf)| !elf.needed.is_empty());
    let paths = linked_files.filter_map(|(_, entry, _)| match &entry.content {
        Content::File { path, .. } => Some(format!("-e{path}")),
        _ => None,
    });
    let mut arguments: Vec<String> = paths.collect();
    if arguments.is_empty() {
        return Ok(arguments);
    }
    let (validated_settings, plan) =
        (package_set.built_project.inputs.validated_settings, package_set.built_project.plan);
    let program =
        validated_settings.prober.find_program("dpkg-shlibdeps", &[]).ok_or_else(|| {
            let error = Diagnostic::error(
                "cannot find `dpkg-shlibdeps`, which finds a `.deb`'s dependencies",
            );
            error.hint(format!("install dpkg-dev, {MANUAL_DEPENDS_HINT}"))
        })?;
    let temp_dir = TempDirectory::create_in(&package_set.dist.temp_dir.path)?;
    let local_shlibs = format_shlibs(
        package_set,
        Part::Runtime,
        package_set.tree.list_elf_files().filter_map(|(.., elf)| elf.soname.as_deref()),
    );
    let control = format!("Source: {0}\n\nPackage: {0}\nArchitecture: any\n", package_set.name);
    write_if_changed(&temp_dir.path.join("debian/control"), control.as_bytes())?;
    write_if_changed(&temp_dir.path.join("debian/shlibs.local"), local_shlibs.as_bytes())?;
    let products = plan.units.iter().flat_map(|unit| &unit.outputs.products);
    let dirs = products.filter_map(|product| {
        let path = plan.graph.get_absolute_path(product.file);
        match product.kind {
            ProductKind::SharedLibrary => path.parent().map(Utf8Path::to_owned),
            ProductKind::LibraryDirectory => Some(path),
            ProductKind::InstalledTree => Some(path.join("lib")),
            _ => None,
        }
    });
    arguments.extend(dirs.collect::<BTreeSet<_>>().iter().map(|dir| format!("-l{dir}")));
    if validated_settings.is_cross()? {
        let compiler = validated_settings.get_host_compiler()?;
        let dirs = compiler.library_dirs.iter().filter_map(|dir| dir.canonicalize_utf8().ok());
        arguments.extend(dirs.map(|dir| format!("-l{dir}")));
    }
    arguments.push(format!("-x{}", package_set.name));

    let base_argv = [program.as_str(), "-O", "--warnings=0"].into_iter();
    let argv: Vec<&str> = base_argv.chain(arguments.iter().map(String::as_str)).collect();
    let mut command = validated_settings.settings.environment.create_command(&argv, &temp_dir.path);
    command.env("DEB_HOST_ARCH", package_set.architecture.deb);
    let output = run_tool(command).map_err(|error| {
        let failure = Diagnostic::error(
            "cannot determine which packages provide the required shared libraries",
        );
        let notes = error.diagnostics().iter().flat_map(|diagnostic| &diagnostic.notes);
        notes
            .flat_map(|note| note.lines())
            .filter(|line| line.contains("error: "))
            .fold(failure, Diagnostic::note)
            .hint(format!("install them from packages, {MANUAL_DEPENDS_HINT}"))
            .into_failure()
    })?;
    let dependency_lists = output.lines().filter_map(|line| line.strip_prefix("shlibs:Depends="));
    Ok(dependency_lists.flat_map(|list| list.split(", ")).map(str::to_owned).collect())
}

/// Returns the packages that own the required `.pc` files. A module without an owner is skipped.
fn find_module_dependencies(package_set: &PackageSet, files: &Tree) -> BTreeSet<String> {
    let settings = &package_set.built_project.inputs.validated_settings.settings;
    let owners = modules::list_required_modules(files).into_iter().filter_map(|module| {
        let argv = ["dpkg-query", "--search", &format!("/usr/*/pkgconfig/{module}.pc")];
        let output = run_tool(settings.environment.create_command(&argv, &settings.root)).ok()?;
        output.split([':', ',']).next().map(str::to_owned)
    });
    owners.collect()
}
