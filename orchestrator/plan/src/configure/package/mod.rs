//! The usage requirements of packages, and the header and library search paths that they produce.

mod directories;
mod headers;
mod libraries;
mod lookup;
mod precedence;
mod probe_flags;
mod usage;

pub use self::directories::{get_directory, list_library_directories, list_variable_directories};
pub use self::headers::HeaderSearch;
pub use self::libraries::{
    LibrarySearch, PackageLink, ResolvedLinks, get_static_mode, is_system_libdir,
    list_linker_tokens, list_linker_values, list_run_paths, order_library_directories,
    resolve_links,
};
pub use self::lookup::{FileLookup, read_dynamic_strings};
pub use self::probe_flags::add_packages;
pub(super) use self::probe_flags::format_linker_paths;
pub use self::usage::{PackageUsage, deduplicate_packages};
