//! The flags of one package and the files that its probes used, excluding its dependencies.

use std::sync::Arc;

use camino::Utf8PathBuf;
use gantry_diagnostics::diagnostic::{Diagnostic, Result};
use gantry_diagnostics::origin::Origin;
use gantry_probes::options::parse_options;
use gantry_probes::{PackageQuery, Prober};

use super::directories::get_directory;
use super::libraries::PackageLink;
use super::lookup::FileLookup;

#[derive(Debug)]
pub struct PackageUsage {
    pub origin: Origin,
    /// pkg-config's `--cflags`, or the flags that search the prefix.
    pub found_cflags: Vec<String>,
    /// The manifest's `cflags` and `ldflags`.
    pub declared_cflags: Vec<String>,
    pub declared_ldflags: Vec<String>,
    pub headers: PackageHeaders,
    pub link: PackageLink,
    /// The successful pkg-config queries, if any.
    pub queries: Vec<PackageQuery>,
    /// Those modules with the manifest's version bounds, as entries of `Requires`.
    pub requirements: Vec<String>,
}

#[derive(Debug, Default)]
pub struct PackageHeaders {
    /// The package's include directories, without the compiler's built-in ones.
    pub directories: Vec<Utf8PathBuf>,
    /// The directories of `CPPFLAGS` or the environment in which its headers were found.
    pub user_directories: Vec<Utf8PathBuf>,
    /// Each header that identifies the package, with the directory in which it was found.
    pub probed_headers: Vec<(String, Utf8PathBuf)>,
}

impl PackageUsage {
    /// All compile flags but those that name [`PackageHeaders::directories`].
    pub fn list_compile_flags(&self) -> Vec<String> {
        let options = parse_options(&self.found_cflags).chain(parse_options(&self.declared_cflags));
        let options = options.filter(|option| get_directory(option).is_none());
        options.flat_map(|option| option.tokens).cloned().collect()
    }

    /// `is_static` adds the package's private dependencies, and selects archives.
    pub fn get_link(
        &self,
        is_static: bool,
        prober: &Prober,
        lookup: &FileLookup,
    ) -> Result<PackageLink> {
        if !is_static || self.link.is_static {
            return Ok(self.link.clone());
        }
        let mut arguments = self.link.arguments.clone();
        if !self.queries.is_empty() {
            arguments.truncate(self.declared_ldflags.len());
        }
        for query in &self.queries {
            let result = prober.query_pkg_config(&PackageQuery { is_static, ..query.clone() })?;
            let package = result.map_err(|output| {
                Diagnostic::error(format!("`pkg-config --static` fails for `{}`", query.module))
                    .with_origin(&self.origin)
                    .note(output.stderr.trim())
                    .hint("install the package's private dependencies")
            })?;
            arguments.extend(package.libraries);
        }
        Ok(self.link.relink(arguments, is_static, lookup))
    }
}

/// Keeps the last occurrence of each of `packages`, so that a library follows all its dependents.
pub fn deduplicate_packages<'a>(
    packages: impl DoubleEndedIterator<Item = &'a Arc<PackageUsage>>,
) -> Vec<Arc<PackageUsage>> {
    let mut visited_packages = rustc_hash::FxHashSet::default();
    let mut unique_packages: Vec<_> = packages
        .rev()
        .filter(|package| visited_packages.insert(Arc::as_ptr(package)))
        .cloned()
        .collect();
    unique_packages.reverse();
    unique_packages
}
