//! Tries each lookup method of a package in each candidate prefix, in order.

use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};
use gantry_base::normalize_path;
use gantry_config::manifest::{Declared, LookupMethod, Package, parse_c_integer};
use gantry_diagnostics::diagnostic::{Diagnostic, Error};
use gantry_diagnostics::origin::Origin;
use gantry_probes::{Check, Context, ErrorKind, Execution, PackageQuery, Probe, find_version};

use super::prefix::Prefix;
use crate::configure::bounds::{Bounds, get_module_name};
use crate::configure::package::{
    FileLookup, HeaderSearch, LibrarySearch, PackageUsage, add_packages, deduplicate_packages,
    format_linker_paths, list_library_directories,
};
use crate::configure::replay::{ReplayCursor, ReplayResult};
use crate::configure::task_context::{NO_TOOLCHAIN, TaskContext};

use crate::configure::config_values::{Attempt, AttemptSource, FoundPackage};
use crate::configure::toolchains::{create_package_query, is_static_link};

/// Unverified flags for the package.
#[derive(Default)]
struct Candidate {
    cflags: Vec<String>,
    libs: Vec<String>,
    version: Option<String>,
    queries: Vec<PackageQuery>,
    /// The prefix's directory that contains the package's library.
    library_directory: Option<Utf8PathBuf>,
    /// The library directories of its private dependencies, when cross compiling.
    indirect_directories: Vec<Utf8PathBuf>,
}

/// The reason that a candidate was rejected.
struct Rejection(String, AttemptSource);

type LookupResult<T> = ReplayResult<Result<T, Rejection>>;

pub fn search_package(
    package: &Declared<Package>,
    requested_prefix: Option<&Utf8Path>,
    task_context: &TaskContext<'_>,
    cursor: &mut ReplayCursor<'_>,
) -> ReplayResult<(Option<FoundPackage>, Vec<Attempt>)> {
    let Some(context) =
        task_context.create_base_context(package.toolchain, package.language, None)?
    else {
        return Ok((
            None,
            vec![Attempt { outcome: Some(NO_TOOLCHAIN.to_owned()), source: AttemptSource::None }],
        ));
    };
    let default_prefixes = task_context.resolve_arguments(&package.prefixes)?;
    let default_prefixes: Vec<_> = default_prefixes
        .iter()
        .map(|directory| task_context.manifest.root.join(package.directory.resolve_path(directory)))
        .collect();
    let prefix_directories: Vec<_> = match requested_prefix {
        Some(prefix) => vec![Some(prefix)],
        None => [None]
            .into_iter()
            .chain(default_prefixes.iter().map(|directory| Some(directory.as_path())))
            .collect(),
    };
    let lookup = &FileLookup::new(&task_context.manifest.root);
    let mut attempts = Vec::new();
    for lookup_method in [&*package.lookup_method].into_iter().chain(&package.alternatives) {
        // A header alone is no fallback for pkg-config, as it does not determine the libraries.
        let has_files = !(lookup_method.library.is_empty() && lookup_method.function.is_empty())
            || (lookup_method.pkg_config.is_empty() && !lookup_method.header.is_empty());
        let methods = [(true, !lookup_method.pkg_config.is_empty()), (false, has_files)];
        for prefix_directory in &prefix_directories {
            let prefix =
                prefix_directory.map(|directory| Prefix { directory, compiler: &context.compiler });
            let package_lookup = PackageLookup {
                package,
                lookup_method,
                prefix,
                context: &context,
                task_context,
                lookup,
            };
            for (uses_pkg_config, _) in
                methods.into_iter().filter(|(_, is_applicable)| *is_applicable)
            {
                let description = package_lookup.describe_lookup(uses_pkg_config)?;
                let candidate = if uses_pkg_config {
                    package_lookup.query_pkg_config(cursor)?
                } else {
                    package_lookup.guess_flags()?
                };
                let result = match candidate {
                    Ok(candidate) => package_lookup.verify_candidate(candidate, cursor)?,
                    Err(rejection) => Err(rejection),
                };
                match result {
                    Ok((found, source)) => {
                        attempts.push(Attempt { outcome: Some(description), source });
                        return Ok((Some(found), attempts));
                    }
                    Err(Rejection(reason, source)) => attempts.push(Attempt {
                        outcome: Some(format!("{description}: {reason}")),
                        source,
                    }),
                }
            }
        }
    }
    if attempts.is_empty() {
        return Err(Diagnostic::error(format!(
            "package `{}` specifies no search method",
            package.name.value
        ))
        .with_origin(&package.name.origin)
        .hint("set `pkg-config`, or `header`, `library` and `function`")
        .into());
    }
    Ok((None, attempts))
}

/// One lookup method, applied to one prefix.
struct PackageLookup<'a> {
    package: &'a Declared<Package>,
    lookup_method: &'a LookupMethod,
    prefix: Option<Prefix<'a>>,
    context: &'a Context,
    task_context: &'a TaskContext<'a>,
    lookup: &'a FileLookup,
}

impl PackageLookup<'_> {
    fn describe_lookup(&self, uses_pkg_config: bool) -> ReplayResult<String> {
        let description = if uses_pkg_config {
            format!("pkg-config {}", self.lookup_method.pkg_config.join(" "))
        } else {
            let libraries = self
                .task_context
                .resolve_libraries(&self.lookup_method.library, &self.package.directory)?;
            let files = self.lookup_method.header.iter().cloned().chain(libraries);
            let files = files.collect::<Vec<_>>().join(" ");
            if files.is_empty() { "the C library".to_owned() } else { files }
        };
        Ok(self.prefix.as_ref().map_or(description.clone(), |prefix| {
            format!("{description} under `{}`", prefix.directory)
        }))
    }

    fn query_pkg_config(&self, cursor: &mut ReplayCursor<'_>) -> LookupResult<Candidate> {
        let reject = |reason: String| Ok(Err(Rejection(reason, AttemptSource::None)));
        let mut candidate = Candidate::default();
        let pkg_config_directory = self
            .prefix
            .as_ref()
            .map(|prefix| prefix.find_pkg_config_directory(&self.lookup_method.pkg_config[0]));
        if pkg_config_directory == Some(None) {
            return reject("the prefix contains no matching `.pc` file".to_owned());
        }
        for module in &self.lookup_method.pkg_config {
            let query = PackageQuery {
                module: module.clone(),
                search_first: pkg_config_directory.clone().flatten().into_iter().collect(),
                ..create_package_query(
                    self.task_context.validated_settings,
                    self.package.toolchain,
                    self.context,
                )?
            };
            match cursor.request_pkg_config(query.clone())? {
                Ok(Ok(found)) => {
                    candidate.version.get_or_insert_with(|| found.version.clone());
                    candidate.cflags.extend_from_slice(&found.compile_flags);
                    candidate.libs.extend_from_slice(&found.libraries);
                }
                Ok(Err(command_output)) => {
                    let reason =
                        command_output.stderr.lines().last().unwrap_or("not found").to_owned();
                    return Ok(Err(Rejection(reason, AttemptSource::Tool(command_output.clone()))));
                }
                Err(error) if error.kind == ErrorKind::NotFound => {
                    return reject(error.message.clone());
                }
                Err(error) => return Err(Error::from(error.clone()).into()),
            }
            // A cross linker needs the location of each library that a shared one depends on.
            if self.context.execution != Execution::Native
                && let Ok(Ok(found)) =
                    cursor.request_pkg_config(PackageQuery { is_static: true, ..query.clone() })?
            {
                candidate.indirect_directories.extend(list_library_directories(&found.libraries));
            }
            candidate.queries.push(query);
        }
        Ok(Ok(candidate))
    }

    fn guess_flags(&self) -> LookupResult<Candidate> {
        let libraries = self
            .task_context
            .resolve_libraries(&self.lookup_method.library, &self.package.directory)?;
        let Some(prefix) = &self.prefix else {
            return Ok(Ok(Candidate { libs: libraries, ..Candidate::default() }));
        };
        // The first library belongs to the package; the others may be system libraries.
        let primary_library = libraries.iter().find_map(|flag| flag.strip_prefix("-l"));
        let environment = &self.task_context.validated_settings.settings.environment;
        let search = LibrarySearch::new(self.context, environment);
        let candidate =
            prefix.find_include_directory(&self.lookup_method.header).and_then(|directory| {
                let library_directory =
                    primary_library.map(|name| prefix.find_library_directory(name)).transpose()?;
                let search_flag = (library_directory.iter())
                    .filter(|directory| !search.is_built_in(&normalize_path(directory)))
                    .map(|directory| format!("-L{directory}"));
                let is_built_in =
                    HeaderSearch::new(self.context, environment).is_built_in(&directory);
                Ok(Candidate {
                    cflags: if is_built_in { Vec::new() } else { vec![format!("-I{directory}")] },
                    libs: search_flag.chain(libraries.iter().cloned()).collect(),
                    library_directory,
                    ..Candidate::default()
                })
            });
        Ok(candidate.map_err(|reason| Rejection(reason, AttemptSource::None)))
    }

    /// Compiles and links with `candidate`. Even pkg-config may describe a removed package, or one
    /// for another architecture.
    fn verify_candidate(
        &self,
        candidate: Candidate,
        cursor: &mut ReplayCursor<'_>,
    ) -> LookupResult<(FoundPackage, AttemptSource)> {
        let bounds = Bounds::parse(self.lookup_method.version.as_ref())?;
        let mut found_package = self.locate_files(candidate, &bounds)?;
        let mut context = self.context.clone();
        let environment = &self.task_context.validated_settings.settings.environment;
        add_packages(&mut context, &found_package.closure, environment, self.lookup)?;
        let create_context = |header_count: usize| {
            Arc::new(Context {
                includes: self.lookup_method.header[..header_count].to_vec(),
                ..context.clone()
            })
        };
        let (context_without_headers, context_with_headers) =
            (create_context(0), create_context(self.lookup_method.header.len()));

        let headers = self.lookup_method.header.iter().enumerate();
        let headers = headers
            .map(|(index, name)| Probe::new(&create_context(index), Check::Header(name.clone())));
        let headers: Vec<_> = headers.collect();
        if let Some(index) = find_first_failure(&headers, cursor)? {
            let reason =
                format!("`{}` is missing or does not compile", self.lookup_method.header[index]);
            return Ok(Err(Rejection(reason, AttemptSource::Probe(headers[index].clone()))));
        }

        let mut link_probes: Vec<_> = self
            .lookup_method
            .function
            .iter()
            .map(|name| Probe::new(&context_without_headers, Check::Function(name.clone())))
            .collect();
        if link_probes.is_empty() && !found_package.libs.is_empty() {
            link_probes.push(Probe::new(
                &context_without_headers,
                Check::Links("int main(void) { return 0; }".to_owned()),
            ));
        }
        if let Some(index) = find_first_failure(&link_probes, cursor)? {
            // The headers may rename the symbols, as with C++ mangling and versioned interfaces.
            let symbol_probes = self.lookup_method.function.iter().filter(|_| !headers.is_empty());
            let symbol_probes: Vec<_> = symbol_probes
                .map(|name| Probe::new(&context_with_headers, Check::Symbol(name.clone())))
                .collect();
            if symbol_probes.is_empty() || find_first_failure(&symbol_probes, cursor)?.is_some() {
                let description = self
                    .lookup_method
                    .function
                    .get(index)
                    .map_or("a program".to_owned(), |name| format!("`{name}`"));
                return Ok(Err(Rejection(
                    format!("{description} does not link"),
                    AttemptSource::Probe(link_probes[index].clone()),
                )));
            }
            link_probes = symbol_probes;
        }

        if let Some(name) =
            self.lookup_method.version_macro.as_ref().filter(|_| found_package.version.is_none())
        {
            found_package.version = read_version_macro(name, &context_with_headers, cursor)?;
            if let (Some(value), Some(declared_bounds)) =
                (&found_package.version, &self.lookup_method.version)
                && let Some(bound) = bounds.find_incomparable(value)
            {
                let message = format!("version `{bound}` cannot be compared with `{name}`");
                return Err(Diagnostic::error(message)
                    .with_origin(&declared_bounds.origin)
                    .note(format!("`{name}` is the integer {value}, whose encoding is unknown"))
                    .hint(format!(
                        "write the bound in the same encoding, as in `>= {value}`, \
                         or specify a macro that is a version string"
                    ))
                    .into());
            }
        }
        if !bounds.is_satisfied_by(found_package.version.as_deref()) {
            let expected = self.lookup_method.version.as_ref().map_or("", |bounds| bounds);
            let reason = format!(
                "version {} does not satisfy `{expected}`",
                found_package.version.as_deref().unwrap_or("unknown")
            );
            return Ok(Err(Rejection(reason, AttemptSource::None)));
        }
        Ok(Ok((
            found_package,
            link_probes
                .last()
                .or(headers.last())
                .cloned()
                .map_or(AttemptSource::None, AttemptSource::Probe),
        )))
    }

    fn locate_files(&self, candidate: Candidate, bounds: &Bounds) -> ReplayResult<FoundPackage> {
        let Candidate { cflags, libs, version, queries, library_directory, indirect_directories } =
            candidate;
        let (environment, lookup) =
            (&self.task_context.validated_settings.settings.environment, self.lookup);
        let origin = Origin::Described(format!("package `{}`", self.package.name.value).into());
        let declared_cflags = self.task_context.resolve_arguments(&self.lookup_method.cflags)?;
        let declared_ldflags = self.task_context.resolve_arguments(&self.lookup_method.ldflags)?;
        let modules: Vec<_> = queries.iter().map(|query| query.module.clone()).collect();

        let library_names = libs.iter().filter_map(|flag| flag.strip_prefix("-l")).take(1);
        let stems = modules.iter().map(|module| get_module_name(module)).chain(library_names);
        let guessed_headers: Vec<_> = stems
            .flat_map(|stem| {
                [format!("{stem}.h"), format!("{stem}.hpp"), format!("{stem}/{stem}.h")]
            })
            .collect();
        let headers = HeaderSearch::new(self.context, environment).locate_headers(
            &[&cflags[..], &declared_cflags].concat(),
            &self.prefix.as_ref().map(Prefix::list_include_directories).unwrap_or_default(),
            &self.lookup_method.header,
            &guessed_headers,
            lookup,
        );

        // pkg-config omits `-L` for a system directory.
        let library_directory = library_directory.or_else(|| {
            let name = libs.iter().find_map(|flag| flag.strip_prefix("-l"))?;
            self.prefix.as_ref()?.find_library_directory(name).ok()
        });
        let arguments = [&declared_ldflags[..], &libs].concat();
        let is_static = is_static_link(self.context, []);
        let search = LibrarySearch::new(self.context, environment);
        let mut link =
            search.locate_libraries(&origin, arguments, library_directory, is_static, lookup);
        link.add_indirect_directories(indirect_directories);

        // The bounds are on the version of the first module.
        let mut requirements = modules.clone();
        if let (Some(module), Some(version)) = (modules.first(), &version) {
            requirements.splice(..1, bounds.format_requirements(module, version));
        }
        let usage = Arc::new(PackageUsage {
            origin,
            found_cflags: cflags,
            declared_cflags,
            declared_ldflags,
            headers,
            link,
            queries,
            requirements,
        });
        let dependencies = self
            .package
            .packages
            .iter()
            .filter_map(|name| self.task_context.config_values.get_package(name));
        let closure = deduplicate_packages(
            [&usage].into_iter().chain(dependencies.flat_map(|found| &found.closure)),
        );
        let (mut cflags, mut libs) = (Vec::new(), Vec::new());
        for package in &closure {
            cflags.extend(package.found_cflags.iter().chain(&package.declared_cflags).cloned());
            libs.extend_from_slice(&package.link.arguments);
            libs.extend(format_linker_paths("-rpath", &package.link.list_run_paths(lookup)));
        }
        let prefix = self.prefix.as_ref().map(|prefix| prefix.directory.to_owned());
        Ok(FoundPackage { usage, closure, cflags, libs, version, prefix, modules })
    }
}

/// The version in a string or a number, or the value of an integer constant expression.
fn read_version_macro(
    name: &str,
    context: &Arc<Context>,
    cursor: &mut ReplayCursor<'_>,
) -> ReplayResult<Option<String>> {
    let probe_results =
        cursor.request_probes(&[Probe::new(context, Check::MacroValue(name.to_owned()))])?;
    let gantry_probes::Value::Text(text) = &probe_results[0].value else { return Ok(None) };
    if !text.contains(['"', '.']) && parse_c_integer(text).is_none() {
        let probe_results =
            cursor.request_probes(&[Probe::new(context, Check::Integer(name.to_owned()))])?;
        if let gantry_probes::Value::Integer(number) = &probe_results[0].value {
            return Ok(Some(number.to_string()));
        }
    }
    Ok(Some(find_version(text).unwrap_or(text.trim_matches(['"', '(', ')'])).to_owned()))
}

fn find_first_failure(
    probes: &[Probe],
    cursor: &mut ReplayCursor<'_>,
) -> ReplayResult<Option<usize>> {
    Ok(cursor.request_probes(probes)?.iter().position(|probe_result| !probe_result.value.is_yes()))
}
