//! The items that a set of dependencies adds to a link. The project's links, the `.pc` files, the
//! CMake package and Cargo's directives are all rendered from this list.

use gantry_config::manifest::targets::Kind;
use gantry_diagnostics::diagnostic::Result;
use gantry_probes::Language;
use gantry_probes::options::parse_options;
use indexmap::IndexSet;
use rustc_hash::FxHashSet;

use super::{
    Archive, ArchiveInclusion, BuildUnit, BuildUnitId, LinkRequirements, SharedLibrary,
    compute_closure,
};
use crate::configure::package::PackageUsage;
use crate::flags::{Machine, ValidatedSettings, is_runtime_flag};

#[derive(Clone, Copy)]
pub enum LinkItem<'a> {
    Archive(&'a Archive),
    Shared(&'a SharedLibrary),
    Package(&'a PackageUsage),
    /// Flags, libraries and runtimes that the preceding code needs.
    Requirements(&'a LinkRequirements),
}

/// The convenience libraries that `roots` reach through no other kind of library.
pub fn list_merged_convenience_libraries(
    units: &[BuildUnit],
    roots: impl Iterator<Item = BuildUnitId>,
) -> Vec<BuildUnitId> {
    let is_convenience = |id: &BuildUnitId| units[id.0].kind == Some(Kind::ConvenienceLibrary);
    compute_closure(units, roots.filter(is_convenience), |unit| {
        unit.list_dependencies().filter(is_convenience)
    })
}

/// The items in link order, each with its unit. An archive adds all its dependencies, and a shared
/// library only its public dependencies. `prefers_static` selects the form of a unit that has both.
pub fn list_link_items<'a>(
    units: &'a [BuildUnit],
    roots: &[BuildUnitId],
    prefers_static: bool,
) -> Vec<(BuildUnitId, LinkItem<'a>)> {
    let get_archive = |unit: &'a BuildUnit| {
        let usage = &unit.outputs.usage;
        usage.archive.as_ref().filter(|_| prefers_static || usage.shared.is_none())
    };
    let reachable_units = compute_closure(units, roots.iter().copied(), |unit| {
        unit.list_dependencies().take(if get_archive(unit).is_some() {
            usize::MAX
        } else {
            unit.public_deps.len()
        })
    });
    let merged_libraries: FxHashSet<_> =
        list_merged_convenience_libraries(units, roots.iter().copied()).into_iter().collect();
    let used_by_archives: FxHashSet<_> = (reachable_units.iter().map(|id| &units[id.0]))
        .filter(|unit| get_archive(unit).is_some())
        .flat_map(BuildUnit::list_dependencies)
        .collect();

    let mut items = Vec::new();
    for id in reachable_units {
        let usage = &units[id.0].outputs.usage;
        if let Some(archive) = get_archive(&units[id.0]) {
            // The objects of any other convenience library are inside the library that uses it.
            let is_linked = !matches!(archive.inclusion, ArchiveInclusion::Convenience(_))
                || merged_libraries.contains(&id);
            if is_linked {
                items.push((id, LinkItem::Archive(archive)));
            }
            if is_linked || used_by_archives.contains(&id) {
                items.push((id, LinkItem::Requirements(&archive.link_requirements)));
            }
        } else if let Some(shared) = &usage.shared {
            items.push((id, LinkItem::Shared(shared)));
        }
        items.extend(usage.packages.iter().map(|package| (id, LinkItem::Package(package))));
        items.push((id, LinkItem::Requirements(&usage.public_linking)));
    }
    items
}

/// The runtimes that the compiler driver links implicitly, which an external build must list.
pub struct Runtimes {
    /// Such as `-fopenmp`.
    pub flags: Vec<String>,
    pub cxx_library: Option<&'static str>,
}

impl Runtimes {
    /// For a link of `items` with objects that were compiled with `public_flags`.
    pub fn find(
        validated_settings: &ValidatedSettings,
        items: &[(BuildUnitId, LinkItem)],
        public_flags: &[String],
    ) -> Result<Runtimes> {
        // A sanitizer's runtime must be in the program even if only a shared library uses it.
        let base = &validated_settings.get_driver(Machine::Host, Language::C)?.context;
        let mut flags: IndexSet<&str> = list_runtime_flags(&base.flags).collect();
        flags.retain(|flag| flag.contains("sanitize="));
        flags.extend(list_runtime_flags(public_flags));
        let (mut needs_cxx, mut uses_libcxx) = (false, false);
        for (_, item) in items {
            let LinkItem::Requirements(link_requirements) = item else { continue };
            needs_cxx |= link_requirements.needs_cxx_runtime;
            for flag_set in &link_requirements.compiled_with {
                flags.extend(list_runtime_flags(&flag_set.tokens));
                uses_libcxx |= flag_set.tokens.iter().any(|flag| flag == "-stdlib=libc++");
            }
        }
        let cxx_library = match (needs_cxx, uses_libcxx) {
            (false, _) => None,
            (true, true) => Some("-lc++"),
            (true, false) => Some(validated_settings.get_cxx_runtime_flag()?),
        };
        Ok(Runtimes { flags: flags.into_iter().map(str::to_owned).collect(), cxx_library })
    }
}

fn list_runtime_flags(flags: &[String]) -> impl Iterator<Item = &str> {
    let flags = parse_options(flags).map(|option| option.tokens[0].as_str());
    flags.filter(|flag| is_runtime_flag(flag)).map(|flag| match flag.split_once('=') {
        // The value is a directory of this build.
        Some((name, _)) if name.starts_with("-fprofile") => name,
        _ => flag,
    })
}
