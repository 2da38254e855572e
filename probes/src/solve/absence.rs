//! Probes that need no process, because their header or library is in no search directory.

use camino::Utf8Path;

use super::setup::{Setup, may_change_toolchain_files};
use crate::Context;
use crate::cache::AccessedPaths;
use crate::inputs::DirHandle;
use crate::options::{Class, ParsedOption, Recipient, parse_options};

/// The result of looking up a header in the search directories.
pub enum Presence {
    /// Every compile fails while these paths stay absent.
    Absent(AccessedPaths),
    /// A compile is required. The value is its estimated cost.
    Possible(u64),
}

pub fn locate_header(dir_handle: &DirHandle, setup: &Setup, name: &str) -> Presence {
    let compiler = &setup.compiler;
    let mut reads = AccessedPaths::default();
    for dir in &compiler.include_dirs {
        let path = dir.join(name);
        if dir_handle.stat_path(path.as_str()).is_some() {
            // An umbrella header such as immintrin.h is small, but takes as long as thirty others.
            let text = dir_handle.read(path.as_str()).unwrap_or_default();
            let include_count = memchr::memmem::find_iter(&text, "include <").count()
                + memchr::memmem::find_iter(&text, "include \"").count();
            return Presence::Possible(include_count as u64 * 2 + text.len() as u64 / 16_000);
        }
        let precompiled_path = format!("{path}.gch");
        let is_directory =
            dir_handle.stat_path(dir.as_str()).is_none_or(|stat| stat.is_directory());
        if !is_directory
            || dir.as_str().ends_with(')')
            || dir_handle.stat_path(&precompiled_path).is_some()
        {
            return Presence::Possible(0);
        }
        reads.searched_paths.extend([path, precompiled_path.into()]);
    }
    if setup.has_other_header_sources() || compiler.include_dirs.is_empty() {
        Presence::Possible(0)
    } else {
        Presence::Absent(reads)
    }
}

/// The searched paths, if the link must fail because its first library is absent. Later libraries
/// are not checked: a library can be a linker script that adds search directories.
pub fn find_absent_library(
    dir_handle: &DirHandle,
    setup: &Setup,
    context: &Context,
) -> Option<AccessedPaths> {
    let compiler = &setup.compiler;
    let arguments =
        [&compiler.argv[1..], &context.flags, &context.link_flags, &context.libraries].concat();
    let list_options = || parse_options(&arguments);
    let list_values = |class: Class| {
        list_options()
            .filter(move |option| option.get_class() == class)
            .filter_map(|option| option.get_value())
    };
    let name = list_values(Class::Library).next()?;
    let is_modeled = |option: ParsedOption| match option.tokens {
        [flag] if flag.starts_with("-m") => compiler.flags.contains(flag),
        _ => preserves_library_search(&option),
    };
    if !compiler.has_complete_library_dirs
        || name.contains([':', '/'])
        || !list_options().all(is_modeled)
    {
        return None;
    }
    let dirs = list_values(Class::LibraryDirectory).map(Utf8Path::new);
    let dirs = dirs.chain(compiler.library_dirs.iter().map(AsRef::as_ref));
    let list_candidates =
        |dir: &Utf8Path| ["so", "a"].map(|extension| dir.join(format!("lib{name}.{extension}")));
    let searched_paths: Vec<_> = dirs.flat_map(list_candidates).collect();
    let is_absent = searched_paths.iter().all(|path| dir_handle.stat_path(path.as_str()).is_none());
    is_absent.then(|| AccessedPaths { searched_paths, ..AccessedPaths::default() })
}

/// Whether `option` adds no library search directory, other than by `-L`.
fn preserves_library_search(option: &ParsedOption) -> bool {
    match option.get_class() {
        Class::Library => option.name() == "-l" && option.get_value().is_some(),
        Class::LibraryDirectory | Class::IncludeDirectory => option.get_input_path().is_some(),
        Class::Forward(Recipient::Linker) => match option.get_forwarded_tokens()[..] {
            ["-z", _] => true,
            [flag] => ["-O", "--as-", "--no-"].iter().any(|prefix| flag.starts_with(prefix)),
            _ => false,
        },
        Class::Input => false,
        _ => {
            matches!(option.name(), "-shared" | "-static" | "-pie" | "-no-pie" | "-rdynamic")
                || !may_change_toolchain_files(option.name())
        }
    }
}
