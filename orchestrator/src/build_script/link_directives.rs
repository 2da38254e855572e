//! The Cargo directives that link the selected targets and export the paths of their files.

use camino::{Utf8Path, Utf8PathBuf};
use gantry_config::manifest::targets::Kind;
use gantry_diagnostics::diagnostic::{Diagnostic, Result};
use gantry_engine::graph::{Arg, Graph};
use gantry_plan::configure::package::{
    FileLookup, LibrarySearch, get_static_mode, list_library_directories,
    order_library_directories, resolve_links,
};
use gantry_plan::flags::{Machine, ValidatedSettings};
use gantry_plan::plan::{
    ArchiveInclusion, BuildUnit, BuildUnitId, LinkItem, LinkRequirements, Plan, Runtimes,
    compute_closure, list_link_items,
};
use gantry_probes::options::{Class, parse_options};
use gantry_probes::{Language, ToolCommand, to_macro_name};
use indexmap::IndexSet;

use crate::session::BuildSession;

/// Resolves `names`, or selects the default libraries and bindings if `names` is empty.
pub fn select_targets(plan: &Plan, names: &[String]) -> Result<Vec<BuildUnitId>> {
    if !names.is_empty() {
        return Ok(names.iter().map(|name| plan.find_target(name)).collect::<Result<_, _>>()?);
    }
    // The crate cannot compile without its bindings, so skipping them is an error.
    if let Some(skipped_target) = plan
        .skipped_targets
        .iter()
        .find(|target| target.kind == Kind::Bindings && !target.is_disabled)
    {
        return Err(skipped_target.to_diagnostic().into());
    }
    let is_linkable = |unit: &BuildUnit| {
        let usage = &unit.outputs.usage;
        unit.is_default
            && unit.machine == Machine::Host
            && (usage.archive.is_some()
                || usage.shared.is_some()
                || unit.kind == Some(Kind::Bindings))
    };
    Ok(plan.list_targets().filter(|(_, unit)| is_linkable(unit)).map(|(id, _)| id).collect())
}

pub fn list_link_directives(
    session: &BuildSession<'_>,
    selected_units: &[BuildUnitId],
) -> Result<Vec<String>> {
    let Plan { graph, units, .. } = &session.plan;
    let layout = graph.layout();
    let mut lines = Vec::new();
    let mut roots = Vec::new();
    for &id in selected_units {
        let unit = &units[id.0];
        let main_file =
            unit.outputs.products.first().map(|product| graph.get_absolute_path(product.file));
        lines.extend(
            main_file.map(|path| format!("rustc-env=GANTRY_{}={path}", to_macro_name(&unit.name))),
        );
        roots.push(id);
        // A `bindings` target links the libraries that it describes.
        if unit.outputs.usage.archive.is_none() && unit.outputs.usage.shared.is_none() {
            roots.extend(unit.list_dependencies());
        }
    }
    let mut include_dirs = IndexSet::from([layout.build_dir().join("include")]);
    for id in compute_closure(units, selected_units.iter().copied(), |unit| {
        unit.public_deps.iter().copied()
    }) {
        let usage = &units[id.0].outputs.usage;
        let dirs = usage.include_dirs.iter().chain(&usage.system_include_dirs);
        include_dirs.extend(dirs.map(|&dir| graph.get_absolute_path(dir)));
        let package_dirs = usage.packages.iter().flat_map(|package| &package.headers.directories);
        include_dirs.extend(package_dirs.map(|dir| layout.root().join(dir)));
    }
    lines.extend(format_link_directives(layout.root(), &list_link_arguments(session, &roots)?));
    lines.push(format!("metadata=root={}", layout.build_dir()));
    lines.push(format!(
        "metadata=include={}",
        Vec::from_iter(include_dirs.iter().map(|dir| dir.as_str())).join(":")
    ));
    Ok(lines)
}

/// Lists the arguments that a C compiler would need to link with `roots`, without any runtime flag.
fn list_link_arguments(session: &BuildSession<'_>, roots: &[BuildUnitId]) -> Result<Vec<String>> {
    let (Plan { graph, units, .. }, validated_settings) =
        (&session.plan, &session.configured_project.validated_settings);
    let items = list_link_items(units, roots, true);
    let format_path = |file: &_| graph.get_absolute_path(*file).into_string();
    let (mut arguments, mut packages) = (Vec::new(), Vec::new());
    for (_, item) in &items {
        match item {
            LinkItem::Archive(archive) if matches!(archive.inclusion, ArchiveInclusion::Whole) => {
                arguments.push("-Wl,--whole-archive".to_owned());
                arguments.extend(archive.files.iter().map(format_path));
                arguments.push("-Wl,--no-whole-archive".to_owned());
            }
            LinkItem::Archive(archive) => arguments.extend(archive.files.iter().map(format_path)),
            LinkItem::Shared(shared) => arguments.extend(shared.files.iter().map(format_path)),
            LinkItem::Package(package) => {
                arguments.extend_from_slice(&package.link.arguments);
                packages.push(&package.link);
            }
            LinkItem::Requirements(link_requirements) => {
                arguments.extend(format_link_requirements(graph, link_requirements))
            }
        }
    }
    let base = &validated_settings.get_driver(Machine::Host, Language::C)?.context;
    let user_directories = list_library_directories(&base.link_flags);
    arguments.extend(user_directories.iter().map(|directory| format!("-L{directory}")));
    arguments.extend_from_slice(&base.libraries);

    let runtimes = Runtimes::find(validated_settings, &items, &arguments)?;
    arguments.extend(list_runtime_libraries(validated_settings, &runtimes.flags)?);
    arguments.extend(runtimes.cxx_library.map(str::to_owned));

    // Cargo accepts no path for a library, so only the order of the directories selects a file.
    let lookup = &FileLookup::new(graph.layout().root());
    let files = arguments.iter().filter(|argument| is_library(argument)).map(Utf8Path::new);
    let mut directories: Vec<Utf8PathBuf> =
        files.filter_map(Utf8Path::parent).map(Into::into).collect();
    directories.extend(list_library_directories(&arguments));
    let directories = order_library_directories(&packages, &directories, |_| true, lookup)?;
    let search = LibrarySearch::new(base, &validated_settings.settings.environment);
    for directory in resolve_links(&packages, &arguments, &search, lookup)?.run_paths {
        arguments.extend(["-Xlinker".to_owned(), format!("-rpath={directory}")]);
    }
    arguments.splice(..0, directories.iter().map(|directory| format!("-L{directory}")));
    Ok(arguments)
}

/// Lists the libraries that the driver adds for `flags`. rustc passes `-nodefaultlibs`, under which
/// `-fopenmp` itself adds none, and a flag would not reach the crates that depend on this one.
fn list_runtime_libraries(
    validated_settings: &ValidatedSettings,
    flags: &[String],
) -> Result<Vec<String>> {
    if flags.is_empty() {
        return Ok(Vec::new());
    }
    let compiler = validated_settings.get_host_compiler()?;
    let list_linker_arguments = |flags: &[String]| -> Result<Vec<String>> {
        let argv = [&compiler.argv, flags, &["-###".into(), "/dev/null".into()]].concat();
        let output =
            validated_settings.prober.run_tool(&ToolCommand { argv, ..ToolCommand::default() })?;
        let command = output.stderr.lines().rfind(|line| line.starts_with(' '));
        command.filter(|_| output.success()).and_then(shlex::split).ok_or_else(|| {
            let message = format!("cannot determine the libraries for `{}`", flags.join(" "));
            Diagnostic::error(message).note(output.to_string()).into()
        })
    };
    let default_arguments = list_linker_arguments(&[])?;
    let mut added_arguments = list_linker_arguments(flags)?;
    added_arguments.retain(|argument| {
        let is_input =
            argument.starts_with("-l") || argument.starts_with("-L") || is_library(argument);
        is_input && !default_arguments.contains(argument)
    });
    Ok(added_arguments)
}

fn format_link_requirements(graph: &Graph, link_requirements: &LinkRequirements) -> Vec<String> {
    let libraries = link_requirements.libraries.iter().filter_map(|library| match library {
        Arg::Path(file) | Arg::Absolute(file) => Some(graph.get_absolute_path(*file).into_string()),
        Arg::Text(argument) => Some(argument.to_string()),
        _ => None,
    });
    link_requirements.flags.iter().map(|flag| flag.value.clone()).chain(libraries).collect()
}

/// Only libraries and their directories propagate to dependent crates. Paths become absolute, because
/// Cargo does not link in the project's `root`.
fn format_link_directives(root: &Utf8Path, arguments: &[String]) -> Vec<String> {
    let (mut directories, mut libraries, mut flags) =
        (IndexSet::new(), IndexSet::new(), Vec::new());
    let (mut is_whole, mut is_static) = (false, false);
    for option in parse_options(arguments) {
        let value = option.get_value().unwrap_or_default();
        let format_file = |name: &str| match (name.ends_with(".a"), is_whole) {
            (true, true) => format!("static:+whole-archive,+verbatim={name}"),
            (true, false) => format!("static:+verbatim={name}"),
            (false, _) => format!("dylib:+verbatim={name}"),
        };
        let library = match option.get_class() {
            Class::Library if option.name() == "-l" => match value.strip_prefix(':') {
                Some(name) if is_whole => format_file(name),
                // The linker searches for `-l:` files, so they may be in its built-in directories.
                Some(name) => format!("dylib:+verbatim={name}"),
                None if is_whole => format!("static:-bundle,+whole-archive={value}"),
                None if is_static => format!("static:-bundle={value}"),
                None => value.to_owned(),
            },
            Class::Input if is_library(option.name()) => {
                let path = root.join(option.name());
                directories.extend(path.parent().map(Utf8Path::to_owned));
                format_file(path.file_name().unwrap_or_default())
            }
            Class::LibraryDirectory => {
                directories.insert(root.join(value));
                continue;
            }
            _ => {
                match (&option.get_forwarded_tokens()[..], get_static_mode(&option)) {
                    (["--whole-archive"], _) => is_whole = true,
                    (["--no-whole-archive"], _) => is_whole = false,
                    ([_], Some(mode)) => is_static = mode,
                    _ if option.name() == "-Xlinker" => flags.push(format!("--for-linker={value}")),
                    _ => flags.extend_from_slice(option.tokens),
                }
                continue;
            }
        };
        // A library must follow all of its dependents.
        libraries.shift_remove(&library);
        libraries.insert(library);
    }
    let directories = directories.iter().map(|path| format!("rustc-link-search=native={path}"));
    let libraries = libraries.iter().map(|library| format!("rustc-link-lib={library}"));
    let flags = flags.iter().map(|flag| format!("rustc-link-arg={flag}"));
    directories.chain(libraries).chain(flags).collect()
}

fn is_library(argument: &str) -> bool {
    let unversioned_name =
        argument.trim_end_matches(|character: char| character.is_ascii_digit() || character == '.');
    !argument.starts_with('-')
        && (argument.ends_with(".a")
            || unversioned_name.ends_with(".so")
            || argument.contains(".so."))
}

#[cfg(test)]
mod tests {
    #[test]
    fn directives_keep_link_order_and_modifiers() {
        let arguments = "-lm -z now -l:libz.a /opt/libq.so.1d -Lsdk x/liby.a -Wl,--whole-archive -lw \
            -Wl,--no-whole-archive -Wl,-Bstatic -ls -Wl,-Bdynamic -lm";
        let arguments: Vec<_> = arguments.split(' ').map(str::to_owned).collect();
        let expected = [
            "rustc-link-search=native=/opt",
            "rustc-link-search=native=/p/sdk",
            "rustc-link-search=native=/p/x",
            "rustc-link-lib=dylib:+verbatim=libz.a",
            "rustc-link-lib=dylib:+verbatim=libq.so.1d",
            "rustc-link-lib=static:+verbatim=liby.a",
            "rustc-link-lib=static:-bundle,+whole-archive=w",
            "rustc-link-lib=static:-bundle=s",
            "rustc-link-lib=m",
            "rustc-link-arg=-z",
            "rustc-link-arg=now",
        ];
        assert_eq!(super::format_link_directives("/p".into(), &arguments), expected);
    }
}
