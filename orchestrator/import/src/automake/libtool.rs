//! Tables of Libtool's options.

use super::paths::is_object;
use crate::analysis::{BUILD_DIR, SOURCE_DIR};
use crate::text;

/// Compile flags that Libtool consumes.
pub const LIBTOOL_COMPILE_FLAGS: [&str; 3] = ["-no-suppress", "-prefer-pic", "-prefer-non-pic"];

/// Libtool options that take a value.
pub const LIBTOOL_VALUE_OPTIONS: [&str; 16] = [
    "-version-info",
    "-version-number",
    "-release",
    "-rpath",
    "-R",
    "-export-symbols",
    "-export-symbols-regex",
    "-dlopen",
    "-dlpreopen",
    "-shrext",
    "-objectlist",
    "-Xcompiler",
    "-XCClinker",
    "-bindir",
    "-precious-files-regex",
    "-weak",
];

pub const LIBTOOL_SWITCHES: [&str; 7] = [
    "-module",
    "-shared",
    "-static",
    "-static-libtool-libs",
    "-all-static",
    "-avoid-version",
    "-export-dynamic",
];

/// Libtool options that have no effect with ELF libraries and no relinking.
pub const IGNORED_LIBTOOL_OPTIONS: [&str; 8] = [
    "-no-undefined",
    "-allow-undefined",
    "-no-install",
    "-no-fast-install",
    "-thread-safe",
    "-bindir",
    "-precious-files-regex",
    "-weak",
];

pub fn is_libtool_option(token: &str) -> bool {
    token.starts_with("-R")
        || [&LIBTOOL_VALUE_OPTIONS[..], &LIBTOOL_SWITCHES, &IGNORED_LIBTOOL_OPTIONS]
            .iter()
            .any(|options| options.contains(&token))
}

/// Whether `token` has a different meaning or belongs under a different key in a manifest.
pub fn needs_translation(token: &str) -> bool {
    let is_relative = |path: &str| {
        !path.starts_with(|first| first == '/' || text::decode_symbol(first).is_some())
    };
    token.contains(SOURCE_DIR)
        || token.contains(BUILD_DIR)
        || token.strip_prefix("-I").or(token.strip_prefix("-L")).is_some_and(is_relative)
        || token.starts_with("-Wc,")
        || LIBTOOL_COMPILE_FLAGS.contains(&token)
        || is_libtool_option(token)
        || token.ends_with(".la")
        || (token.ends_with(".a") || is_object(token)) && is_relative(token)
}
