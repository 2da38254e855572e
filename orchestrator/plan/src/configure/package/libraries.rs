//! Makes a link, and then the loader, use the libraries that the probes found.

use camino::{Utf8Path, Utf8PathBuf};
use gantry_config::environment::Environment;
use gantry_diagnostics::diagnostic::Diagnostic;
use gantry_diagnostics::origin::Origin;
use gantry_probes::options::{Class, ParsedOption, Recipient, parse_options};
use gantry_probes::{Context, Execution};

use super::directories::{list_library_directories, list_variable_directories, parse_directory};
use super::lookup::FileLookup;
use super::precedence::{SearchOrder, describe_shadowing};

/// The library search path of a link, before any package is added.
#[derive(Clone, Debug)]
pub struct LibrarySearch {
    /// `-L` and `LIBRARY_PATH`.
    user_directories: Vec<Utf8PathBuf>,
    built_in: Vec<Utf8PathBuf>,
    /// False when cross compiling: the build machine's directories are then no run paths.
    is_native: bool,
}

/// A package's part of a link.
#[derive(Clone, Debug)]
pub struct PackageLink {
    pub arguments: Vec<String>,
    pub is_static: bool,
    pub libraries: Vec<FoundLibrary>,
    /// Where the linker finds the libraries that these depend on.
    pub indirect_directories: Vec<Utf8PathBuf>,
    origin: Origin,
    /// The prefix's library directory, which no `-L` names if it is built in.
    prefix_directory: Option<Utf8PathBuf>,
    search: LibrarySearch,
}

#[derive(Clone, Debug)]
pub struct FoundLibrary {
    pub path: Utf8PathBuf,
    /// The position of its option among the parsed arguments.
    option_index: usize,
    /// The file names that `-l` accepts, in order. Empty for a library that is named by path.
    file_names: Vec<String>,
    /// Whether it is in the package's directories rather than on the default search path.
    pub is_in_package: bool,
}

/// The packages of one link, with the conflicts among all its search paths resolved.
#[derive(Debug, Default)]
pub struct ResolvedLinks {
    /// Library directories that precede those of all other flags.
    leading_directories: Vec<Utf8PathBuf>,
    /// The arguments of each package, with each shadowed `-l` replaced by a path.
    pub arguments: Vec<Vec<String>>,
    /// Run paths that precede those of all other flags.
    pub run_paths: Vec<Utf8PathBuf>,
    /// The subset of `run_paths` that was added only to satisfy an ordering constraint.
    pub ordering_run_paths: Vec<Utf8PathBuf>,
    pub indirect_directories: Vec<Utf8PathBuf>,
}

/// Whether `directory` is a standard library directory, to which distributions forbid run paths.
pub fn is_system_libdir(directory: &Utf8Path) -> bool {
    let suffix = directory.as_str().strip_prefix("/usr").unwrap_or(directory.as_str());
    let is_multiarch = |name: &str| name.contains("-linux-") && !name.contains('/');
    matches!(suffix, "/lib" | "/lib32" | "/lib64" | "/libx32")
        || suffix.strip_prefix("/lib/").is_some_and(is_multiarch)
}

/// The tokens that `arguments` forward to the linker.
pub fn list_linker_tokens(arguments: &[String]) -> Vec<&str> {
    let options = parse_options(arguments);
    let options = options.filter(|option| option.get_recipient() == Some(Recipient::Linker));
    options.flat_map(|option| option.get_forwarded_tokens()).collect()
}

/// The values of the linker option with any of `names`, which have no leading dashes.
pub fn list_linker_values<'a>(arguments: &'a [String], names: &[&str]) -> Vec<&'a str> {
    let mut tokens = list_linker_tokens(arguments).into_iter();
    let mut values = Vec::new();
    while let Some(token) = tokens.next() {
        let Some(option) = token.strip_prefix("--").or(token.strip_prefix('-')) else { continue };
        match option.split_once('=') {
            Some((name, value)) if names.contains(&name) => values.push(value),
            None if names.contains(&option) => values.extend(tokens.next()),
            _ => {}
        }
    }
    values
}

pub fn list_run_paths(arguments: &[String]) -> Vec<Utf8PathBuf> {
    let values = list_linker_values(arguments, &["rpath", "R"]).into_iter();
    values.flat_map(|value| value.split(':')).map(Utf8PathBuf::from).collect()
}

/// Whether `-l` takes only archives after `option`, if `option` changes that.
pub fn get_static_mode(option: &ParsedOption) -> Option<bool> {
    option.get_forwarded_tokens().into_iter().rev().find_map(|token| {
        match token.trim_start_matches('-') {
            "Bstatic" | "static" | "dn" | "non_shared" => Some(true),
            "Bdynamic" | "dy" | "call_shared" | "pop-state" => Some(false),
            _ => None,
        }
    })
}

fn find_file<'a>(
    directories: impl IntoIterator<Item = &'a Utf8PathBuf>,
    file_names: &[String],
    lookup: &FileLookup,
) -> Option<Utf8PathBuf> {
    let list_paths =
        |directory: &'a Utf8PathBuf| file_names.iter().map(|name| directory.join(name));
    directories.into_iter().flat_map(list_paths).find(|path| lookup.get_identity(path).is_some())
}

impl LibrarySearch {
    pub fn new(context: &Context, environment: &Environment) -> LibrarySearch {
        let mut user_directories = list_library_directories(&context.flags);
        user_directories.extend(list_library_directories(&context.link_flags));
        user_directories.extend(list_variable_directories(environment, "LIBRARY_PATH"));
        let mut built_in = context.compiler.library_dirs.clone();
        built_in.retain(|directory| {
            !user_directories.contains(directory) || is_system_libdir(directory)
        });
        LibrarySearch {
            user_directories,
            built_in,
            is_native: context.execution == Execution::Native,
        }
    }

    pub fn is_built_in(&self, directory: &Utf8Path) -> bool {
        self.built_in.iter().any(|built_in| built_in == directory)
    }

    /// The file that the loader finds for `soname` without any run path or configuration.
    pub fn find_system_library(&self, soname: &str, lookup: &FileLookup) -> Option<Utf8PathBuf> {
        let directories = self.built_in.iter().filter(|directory| is_system_libdir(directory));
        find_file(directories, &[soname.to_owned()], lookup)
    }

    /// Locates the libraries that a package's `arguments` name.
    pub fn locate_libraries(
        &self,
        origin: &Origin,
        arguments: Vec<String>,
        prefix_directory: Option<Utf8PathBuf>,
        is_static: bool,
        lookup: &FileLookup,
    ) -> PackageLink {
        let mut package_directories = list_library_directories(&arguments);
        package_directories.extend(prefix_directory.clone());
        let mut libraries = Vec::new();
        let mut is_static_mode = false;
        for (option_index, option) in parse_options(&arguments).enumerate() {
            is_static_mode = get_static_mode(&option).unwrap_or(is_static_mode);
            let value = option.get_value().unwrap_or_default();
            let file_names = match (option.name(), value.strip_prefix(':')) {
                ("-l", Some(file_name)) => vec![file_name.to_owned()],
                ("-l", None) if is_static || is_static_mode => vec![format!("lib{value}.a")],
                ("-l", None) => vec![format!("lib{value}.so"), format!("lib{value}.a")],
                (path, _) if option.get_class() == Class::Input => {
                    let (path, file_names) = (path.into(), Vec::new());
                    libraries.push(FoundLibrary {
                        path,
                        option_index,
                        file_names,
                        is_in_package: true,
                    });
                    continue;
                }
                _ => continue,
            };
            let package_path = find_file(&package_directories, &file_names, lookup);
            let is_in_package = package_path.is_some();
            let path = package_path.or_else(|| {
                find_file(self.user_directories.iter().chain(&self.built_in), &file_names, lookup)
            });
            libraries.extend(path.map(|path| FoundLibrary {
                path,
                option_index,
                file_names,
                is_in_package,
            }));
        }
        let mut link = PackageLink {
            arguments,
            is_static,
            libraries,
            indirect_directories: Vec::new(),
            origin: origin.clone(),
            prefix_directory,
            search: self.clone(),
        };
        let directories = link.libraries.iter().filter(|library| library.is_shared());
        let directories: Vec<_> =
            directories.map(|library| library.get_directory().into()).collect();
        link.add_indirect_directories(directories);
        link
    }
}

impl FoundLibrary {
    pub fn get_directory(&self) -> &Utf8Path {
        self.path.parent().unwrap_or(&self.path)
    }

    pub fn is_shared(&self) -> bool {
        !matches!(self.path.extension(), Some("a" | "o"))
    }

    /// The name by which the loader searches for it. `None` if the loader does not, and for a
    /// stub, which exists only to be linked against.
    pub fn get_load_name(&self, lookup: &FileLookup) -> Option<String> {
        if !self.is_shared() || self.get_directory().ends_with("stubs") {
            return None;
        }
        let soname = lookup.get_soname(&self.path).filter(|soname| !soname.is_empty());
        soname.or_else(|| self.file_names.first().cloned())
    }
}

impl PackageLink {
    pub(super) fn relink(
        &self,
        arguments: Vec<String>,
        is_static: bool,
        lookup: &FileLookup,
    ) -> PackageLink {
        let prefix_directory = self.prefix_directory.clone();
        self.search.locate_libraries(&self.origin, arguments, prefix_directory, is_static, lookup)
    }

    pub(crate) fn add_indirect_directories(&mut self, directories: Vec<Utf8PathBuf>) {
        for directory in directories {
            // A cross linker does not search all built-in directories for indirect libraries.
            let is_searched = self.search.is_native && self.search.is_built_in(&directory);
            if !is_searched && !self.indirect_directories.contains(&directory) {
                self.indirect_directories.push(directory);
            }
        }
    }

    /// The directories of `LDFLAGS` or the environment in which its libraries were found.
    pub fn list_user_directories(&self) -> impl Iterator<Item = &Utf8Path> {
        let libraries = self.libraries.iter().filter(|library| !library.is_in_package);
        libraries.map(FoundLibrary::get_directory).filter(|found| !self.search.is_built_in(found))
    }

    /// Lists the package's directories that the loader needs as run paths to find its libraries.
    pub fn list_run_paths(&self, lookup: &FileLookup) -> Vec<Utf8PathBuf> {
        let mut run_paths = Vec::new();
        for library in self.libraries.iter().filter(|library| library.is_in_package) {
            let directory = library.get_directory();
            if !self.search.is_native || !directory.is_absolute() || is_system_libdir(directory) {
                continue;
            }
            let Some(name) = library.get_load_name(lookup) else { continue };
            let is_needed = match self.search.find_system_library(&name, lookup) {
                Some(system_path) => {
                    lookup.get_identity(&system_path) != lookup.get_identity(&library.path)
                }
                None => !self.search.is_built_in(directory),
            };
            if is_needed && !run_paths.iter().any(|run_path| run_path == directory) {
                run_paths.push(directory.to_owned());
            }
        }
        run_paths
    }
}

impl ResolvedLinks {
    pub fn list_directory_flags(&self) -> Vec<String> {
        self.leading_directories.iter().map(|directory| format!("-L{directory}")).collect()
    }
}

/// `command_line` is all the flags and libraries of the link, those of `links` included.
pub fn resolve_links(
    links: &[&PackageLink],
    command_line: &[String],
    search: &LibrarySearch,
    lookup: &FileLookup,
) -> Result<ResolvedLinks, Diagnostic> {
    let mut resolved_links = ResolvedLinks::default();
    let explicit_directories = list_library_directories(command_line);
    // The path of a shared object without a soname would become a `DT_NEEDED` entry.
    let has_no_soname = |library: &FoundLibrary| {
        library.is_shared() && lookup.get_soname(&library.path).is_some_and(|name| name.is_empty())
    };
    let directories =
        order_library_directories(links, &explicit_directories, has_no_soname, lookup)?;
    if !directories.iter().eq(indexmap::IndexSet::<_>::from_iter(&explicit_directories)) {
        resolved_links.leading_directories.clone_from(&directories);
    }
    for link in links {
        let mut arguments: Vec<Vec<String>> =
            parse_options(&link.arguments).map(|option| option.tokens.to_vec()).collect();
        for library in &link.libraries {
            let built_in = search.built_in.iter().filter(|_| library.is_in_package);
            let linked_file =
                find_file(directories.iter().chain(built_in), &library.file_names, lookup);
            if linked_file.is_some_and(|path| {
                lookup.get_identity(&path) != lookup.get_identity(&library.path)
            }) {
                arguments[library.option_index] = vec![library.path.to_string()];
            }
        }
        resolved_links.arguments.push(arguments.concat());
        resolved_links.indirect_directories.extend_from_slice(&link.indirect_directories);
    }
    if search.is_native {
        order_run_paths(links, command_line, lookup, &mut resolved_links)?;
    }
    Ok(resolved_links)
}

/// Sorts `directories` so that `-l` finds the probed file of each library that `is_constrained`.
pub fn order_library_directories(
    links: &[&PackageLink],
    directories: &[Utf8PathBuf],
    is_constrained: impl Fn(&FoundLibrary) -> bool,
    lookup: &FileLookup,
) -> Result<Vec<Utf8PathBuf>, Diagnostic> {
    let mut order = SearchOrder::new(directories);
    for link in links {
        for library in &link.libraries {
            let has_copy = |directory: &&Utf8PathBuf| {
                let mut names = library.file_names.iter();
                names.any(|name| lookup.has_other_file(directory, name, &library.path))
                    && *directory != library.get_directory()
            };
            for other in directories.iter().filter(has_copy).filter(|_| is_constrained(library)) {
                let cause = (link.origin.clone(), describe_shadowing(&library.path, other));
                order.add_constraint(library.get_directory(), other, Some(cause));
            }
        }
    }
    order.sort("library directories")
}

fn order_run_paths(
    links: &[&PackageLink],
    command_line: &[String],
    lookup: &FileLookup,
    resolved: &mut ResolvedLinks,
) -> Result<(), Diagnostic> {
    let explicit_run_paths = list_run_paths(command_line);
    let added_run_paths: Vec<_> =
        links.iter().flat_map(|link| link.list_run_paths(lookup)).collect();
    let mut order = SearchOrder::new(explicit_run_paths.iter().chain(&added_run_paths));
    let directories = order.list_directories();
    if directories.is_empty() {
        return Ok(());
    }
    for link in links {
        for library in &link.libraries {
            let Some(name) = library.get_load_name(lookup) else { continue };
            let directory = parse_directory(library.get_directory().as_str());
            // The user's run path may replace a library that was only on the search path.
            let candidates = if library.is_in_package { &directories } else { &added_run_paths };
            for other in candidates.iter().filter(|other| other.is_absolute()) {
                if lookup.has_other_file(other, &name, &directory.join(&name)) {
                    let cause = (link.origin.clone(), describe_shadowing(&library.path, other));
                    order.add_constraint(&lookup.make_absolute(&directory), other, Some(cause));
                }
            }
        }
    }
    let mut sorted_directories = order.sort("run paths")?;
    resolved.ordering_run_paths =
        sorted_directories.iter().filter(|entry| !directories.contains(entry)).cloned().collect();
    while sorted_directories.pop_if(|last| explicit_run_paths.contains(last)).is_some() {}
    resolved.run_paths = sorted_directories;
    Ok(())
}
