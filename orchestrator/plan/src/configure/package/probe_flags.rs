//! Adds the flags of packages to a probe context.

use std::sync::Arc;

use camino::Utf8PathBuf;
use gantry_config::environment::Environment;
use gantry_diagnostics::diagnostic::Result;
use gantry_probes::Context;

use super::headers::HeaderSearch;
use super::libraries::{LibrarySearch, resolve_links};
use super::lookup::FileLookup;
use super::usage::PackageUsage;
use crate::configure::toolchains::is_static_link;
use crate::flags::add_dependency_flags;

/// Adds to `context` the flags with which a target would compile and link against `packages`.
pub fn add_packages(
    context: &mut Context,
    packages: &[Arc<PackageUsage>],
    environment: &Environment,
    lookup: &FileLookup,
) -> Result<()> {
    if packages.is_empty() {
        return Ok(());
    }
    let headers = HeaderSearch::new(context, environment).order_directories(packages, lookup)?;
    let includes = headers.into_iter().map(|(option, directory)| format!("{option}{directory}"));
    context.flags.splice(..0, includes);
    for package in packages {
        let flags = package.list_compile_flags();
        add_dependency_flags(context, &flags.iter().map(String::as_str).collect::<Vec<_>>());
    }

    let links: Vec<_> = packages.iter().map(|package| &package.link).collect();
    let mut command_line = [&context.flags[..], &context.link_flags].concat();
    command_line.extend(links.iter().flat_map(|link| link.arguments.iter().cloned()));
    let search = LibrarySearch::new(context, environment);
    let resolved_links = resolve_links(&links, &command_line, &search, lookup)?;
    let mut leading_flags = resolved_links.list_directory_flags();
    if !is_static_link(context, []) {
        leading_flags.extend(format_linker_paths("-rpath", &resolved_links.run_paths));
        leading_flags
            .extend(format_linker_paths("-rpath-link", &resolved_links.indirect_directories));
    }
    context.link_flags.splice(..0, leading_flags);
    context.libraries.splice(..0, resolved_links.arguments.concat());
    Ok(())
}

/// Uses `-Xlinker`, because `-Wl,` would split a path at its commas.
pub fn format_linker_paths(option: &str, directories: &[Utf8PathBuf]) -> Vec<String> {
    let format_path = |directory| ["-Xlinker".to_owned(), format!("{option}={directory}")];
    directories.iter().flat_map(format_path).collect()
}
