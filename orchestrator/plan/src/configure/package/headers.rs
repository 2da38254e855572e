//! Makes a compile include the headers that the probes found, as system headers.

use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};
use gantry_config::environment::Environment;
use gantry_diagnostics::diagnostic::Diagnostic;
use gantry_probes::options::parse_options;
use gantry_probes::{Context, Language};

use super::directories::{get_directory, list_variable_directories};
use super::lookup::FileLookup;
use super::precedence::{SearchOrder, create_conflict_error, describe_shadowing};
use super::usage::{PackageHeaders, PackageUsage};

/// A placeholder for all built-in directories, whose order no flag can safely change.
const BUILT_IN: &str = "<built-in>";
const SUBJECT: &str = "include directories";

/// The header search path of a compile, before any package is added.
pub struct HeaderSearch {
    /// `-I` and `CPATH`.
    ordinary_directories: Vec<Utf8PathBuf>,
    /// `-isystem`, `C_INCLUDE_PATH` and `CPLUS_INCLUDE_PATH`.
    system: Vec<Utf8PathBuf>,
    built_in: Vec<Utf8PathBuf>,
}

fn list_directories(flags: &[String], option_name: &str) -> Vec<Utf8PathBuf> {
    let options = parse_options(flags).filter(|option| option.name() == option_name);
    options.filter_map(|option| get_directory(&option)).collect()
}

impl HeaderSearch {
    pub fn new(context: &Context, environment: &Environment) -> HeaderSearch {
        let compiler = &context.compiler;
        let system_variable = match compiler.language {
            Language::C => "C_INCLUDE_PATH",
            Language::Cxx => "CPLUS_INCLUDE_PATH",
        };
        let list_user_directories = |option_name, variable| {
            let mut directories = list_directories(&context.flags, option_name);
            directories.extend(list_variable_directories(environment, variable));
            directories
        };
        let mut ordinary_directories = list_user_directories("-I", "CPATH");
        let mut system = list_user_directories("-isystem", system_variable);
        // A built-in directory keeps its position when `-I` names it.
        let is_named = |directory: &&Utf8PathBuf| {
            ordinary_directories.contains(directory) || system.contains(directory)
        };
        let built_in: Vec<_> = compiler.include_dirs.iter().skip_while(is_named).cloned().collect();
        system.retain(|directory| !built_in.contains(directory));
        ordinary_directories
            .retain(|directory| !built_in.contains(directory) && !system.contains(directory));
        HeaderSearch { ordinary_directories, system, built_in }
    }

    pub fn is_built_in(&self, directory: &Utf8Path) -> bool {
        self.built_in.iter().any(|built_in| built_in == directory)
    }

    /// Adds a target's directories outside the project, and the absolute ones among its `flags`.
    pub fn add_target(&mut self, directories: Vec<Utf8PathBuf>, flags: &[String]) {
        let is_added =
            |directory: &Utf8PathBuf| directory.is_absolute() && !self.built_in.contains(directory);
        self.ordinary_directories.splice(..0, directories.into_iter().filter(is_added));
        self.ordinary_directories
            .extend(list_directories(flags, "-I").into_iter().filter(is_added));
        self.system.extend(list_directories(flags, "-isystem").into_iter().filter(is_added));
    }

    /// Locates the `declared_headers` of a package whose flags are `cflags`. `prefix_directories`
    /// are searched first, even if they are built in. If no header is declared, those of the
    /// `guessed_headers` that the package's directories contain identify it.
    pub fn locate_headers(
        &self,
        cflags: &[String],
        prefix_directories: &[Utf8PathBuf],
        declared_headers: &[String],
        guessed_headers: &[String],
        lookup: &FileLookup,
    ) -> PackageHeaders {
        let mut directories: Vec<_> =
            parse_options(cflags).filter_map(|option| get_directory(&option)).collect();
        // The compiler compares directories by inode, and `-isystem` would move a built-in one.
        let real_built_in: Vec<_> = if directories.is_empty() {
            Vec::new()
        } else {
            self.built_in.iter().map(|directory| lookup.resolve_links(directory)).collect()
        };
        directories.retain(|directory| !real_built_in.contains(&lookup.resolve_links(directory)));
        let names = if declared_headers.is_empty() { guessed_headers } else { declared_headers };
        let mut probed_headers = Vec::new();
        for name in names {
            let contains_header =
                |directory: &&Utf8PathBuf| lookup.get_identity(&directory.join(name)).is_some();
            let package_directory =
                directories.iter().chain(prefix_directories).find(contains_header);
            // The headers before the last may be prerequisites from the system.
            let other_directories =
                self.ordinary_directories.iter().chain(&self.system).chain(&self.built_in);
            let find_other_directory = || {
                other_directories
                    .filter(|_| declared_headers.last() == Some(name))
                    .find(contains_header)
            };
            probed_headers.extend(
                package_directory
                    .or_else(find_other_directory)
                    .map(|directory| (name.clone(), directory.clone())),
            );
        }
        let mut user_directories: Vec<_> =
            probed_headers.iter().map(|(_, found)| found.clone()).collect();
        user_directories.retain(|found| {
            !directories.contains(found)
                && (self.ordinary_directories.contains(found) || self.system.contains(found))
        });
        PackageHeaders { directories, user_directories, probed_headers }
    }

    /// The options that precede all other flags. Each package's directory becomes a system
    /// directory. So does a directory of `-I` that has to follow one: gcc and clang ignore `-I`
    /// for a directory that `-isystem` names too.
    pub fn order_directories(
        &self,
        packages: &[Arc<PackageUsage>],
        lookup: &FileLookup,
    ) -> Result<Vec<(&'static str, Utf8PathBuf)>, Diagnostic> {
        let built_in = Utf8PathBuf::from(BUILT_IN);
        let package_directories: Vec<_> =
            packages.iter().flat_map(|package| &package.headers.directories).collect();
        let directories =
            self.ordinary_directories.iter().chain(package_directories.iter().copied());
        let mut order = SearchOrder::new(directories.chain(&self.system).chain([&built_in]));
        let user_directories: indexmap::IndexSet<_> =
            (self.ordinary_directories.iter().chain(&self.system))
                .filter(|directory| !package_directories.contains(directory))
                .collect();
        let successors = user_directories.iter().copied().skip(1).chain([&built_in]);
        for (predecessor, successor) in user_directories.iter().zip(successors) {
            order.add_constraint(predecessor, successor, None);
        }
        for directory in &self.system {
            order.add_constraint(directory, &built_in, None);
        }
        for package in packages {
            self.add_constraints(package, &mut order, lookup)?;
            if package.headers.probed_headers.is_empty() {
                for directory in &package.headers.directories {
                    let has_common_header =
                        |other: &&&Utf8PathBuf| has_common_file(directory, other, lookup);
                    if let Some(other) = user_directories.iter().find(has_common_header) {
                        let text = format!(
                            "uses `{directory}`, but `{other}` has headers of the same names"
                        );
                        order.add_constraint(
                            directory,
                            other,
                            Some((package.origin.clone(), text)),
                        );
                    }
                }
            }
        }

        let sorted_directories = order.sort(SUBJECT)?;
        let mut sections = sorted_directories.split(|directory| *directory == built_in);
        let (leading_directories, trailing_directories) =
            (sections.next().unwrap_or(&[]), sections.next().unwrap_or(&[]));
        let is_user = |directory: &Utf8PathBuf| user_directories.contains(directory);
        let mut moved_directories: Vec<_> = (leading_directories.iter())
            .skip_while(|directory| {
                is_user(directory) && self.ordinary_directories.contains(directory)
            })
            .collect();
        while moved_directories.pop_if(|last| is_user(last) && self.system.contains(last)).is_some()
        {
        }
        let mut options: Vec<_> = moved_directories
            .into_iter()
            .map(|directory| ("-isystem", directory.clone()))
            .collect();
        options
            .extend(trailing_directories.iter().map(|directory| ("-idirafter", directory.clone())));
        Ok(options)
    }

    /// Orders the directory of each probed header before every other that contains a header of that
    /// name.
    fn add_constraints(
        &self,
        package: &PackageUsage,
        order: &mut SearchOrder,
        lookup: &FileLookup,
    ) -> Result<(), Diagnostic> {
        let directories = order.list_directories();
        let get_node = |directory: &'_ Utf8PathBuf| {
            if self.built_in.contains(directory) { BUILT_IN.into() } else { directory.clone() }
        };
        for (name, found_directory) in &package.headers.probed_headers {
            let found_path = found_directory.join(name);
            let built_in = self.built_in.iter().take_while(|other| *other != found_directory);
            for other in directories.iter().chain(built_in) {
                if !lookup.has_other_file(other, name, &found_path)
                    || package.headers.directories.contains(other)
                    || is_wrapper(&lookup.make_absolute(&other.join(name)))
                {
                    continue;
                }
                let cause = (package.origin.clone(), describe_shadowing(&found_path, other));
                let (predecessor, successor) = (get_node(found_directory), get_node(other));
                if predecessor == successor {
                    return Err(create_conflict_error(SUBJECT, [cause]));
                }
                order.add_constraint(&predecessor, &successor, Some(cause));
            }
        }
        Ok(())
    }
}

/// Whether the header forwards to the next one of its name, which it therefore does not shadow.
fn is_wrapper(header: &Utf8Path) -> bool {
    std::fs::read(header).is_ok_and(|text| memchr::memmem::find(&text, b"include_next").is_some())
}

/// Whether both directories have a file at one relative path, and these are different files.
fn has_common_file(directory: &Utf8Path, other: &Utf8Path, lookup: &FileLookup) -> bool {
    let Ok(entries) = lookup.make_absolute(directory).read_dir_utf8() else { return false };
    entries.flatten().any(|entry| {
        let name = entry.file_name();
        if entry.file_type().is_ok_and(|file_type| file_type.is_dir()) {
            let other = lookup.make_absolute(&other.join(name));
            return other.is_dir() && has_common_file(entry.path(), &other, lookup);
        }
        lookup.has_other_file(other, name, entry.path())
    })
}
