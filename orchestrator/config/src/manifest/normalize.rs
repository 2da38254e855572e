//! Normalizes the names and paths in a manifest.

use camino::{Utf8Path, Utf8PathBuf};

/// Reduces `name` to the characters that file systems, shells, pkg-config and CMake all accept.
pub fn sanitize_name(name: &str) -> String {
    let segments = name
        .split(|character: char| !character.is_ascii_alphanumeric() && !"+-._".contains(character));
    let joined_name = segments.filter(|segment| !segment.is_empty()).collect::<Vec<_>>().join("-");
    match joined_name.trim_start_matches(['+', '-', '.']) {
        "" => "project".to_owned(),
        trimmed => trimmed.to_owned(),
    }
}

/// Converts a `libraries` item to a linker flag: `m` becomes `-lm`. Returns `None` for a file path.
pub fn to_library_flag(item: &str) -> Option<String> {
    let is_file = item.contains('/') || item.ends_with(".a") || item.ends_with(".so");
    if item.starts_with('-') {
        Some(item.to_owned())
    } else if item.starts_with(':') || !is_file {
        Some(format!("-l{item}"))
    } else {
        None
    }
}

/// Returns the path from the directory `from` to `to`, which is empty if they are equal.
pub fn make_relative(from: &Utf8Path, to: &Utf8Path) -> Utf8PathBuf {
    let common_count = from.iter().zip(to).take_while(|(left, right)| left == right).count();
    from.iter().skip(common_count).map(|_| "..").chain(to.iter().skip(common_count)).collect()
}
