//! Textual operations on paths.

use std::borrow::Cow;

use camino::{Utf8Component, Utf8Path, Utf8PathBuf};

/// Removes `.` and `name/..` components without accessing the file system.
pub fn normalize_path(path: &Utf8Path) -> Utf8PathBuf {
    let mut normalized_path = Utf8PathBuf::with_capacity(path.as_str().len());
    for component in path.components() {
        match component {
            Utf8Component::CurDir => {}
            Utf8Component::ParentDir if normalized_path.file_name().is_some() => {
                normalized_path.pop();
            }
            _ => normalized_path.push(component),
        }
    }
    normalized_path
}

/// Drops `.` components and repeated slashes. `..` stays, since its meaning depends on symbolic links.
pub fn remove_dot_components(path: &str) -> Cow<'_, str> {
    let relative_path = path.strip_prefix('/').unwrap_or(path);
    if !relative_path.as_bytes().split(|&byte| byte == b'/').any(|part| matches!(part, b"" | b"."))
    {
        return Cow::Borrowed(path);
    }
    let components: Vec<_> =
        relative_path.split('/').filter(|part| !matches!(*part, "" | ".")).collect();
    let joined_path = components.join("/");
    if path.starts_with('/') {
        Cow::Owned(format!("/{joined_path}"))
    } else if joined_path.is_empty() {
        Cow::Borrowed(".")
    } else {
        Cow::Owned(joined_path)
    }
}
