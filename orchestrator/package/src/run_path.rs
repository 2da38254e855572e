//! Removes build-only and redundant entries from a binary's run path, without relinking.

use camino::{Utf8Path, Utf8PathBuf};

use super::elf::{DynamicSection, ElfInfo};
use super::sysroot::Sysroots;
use super::tree::{Patch, Tree};
use gantry_config::manifest::make_relative;
use gantry_diagnostics::diagnostic::Diagnostic;
pub use gantry_plan::configure::package::is_system_libdir;
use gantry_plan::configure::package::{FileLookup, LibrarySearch};
use gantry_plan::plan::placement::{RunPaths, normalize_absolute_path};

/// The run path entries of one file that Gantry added. All others come from the user's flags.
#[derive(Clone, Debug, Default)]
pub struct RunPathRule {
    /// The entries for the project's libraries, in the build directory or installed.
    project_entries: Vec<String>,
    /// The installation directories of those libraries.
    library_directories: Vec<Utf8PathBuf>,
    package_entries: Vec<String>,
    package_libraries: Vec<(String, Utf8PathBuf)>,
}

/// A model of the dynamic loader's search at the location where `tree` is installed.
pub struct Loader<'a> {
    pub tree: &'a Tree,
    /// Whether the loader searches a directory by default.
    pub is_default_search_dir: fn(&Utf8Path) -> bool,
    /// The directory that corresponds to `/`. `None` for an archive, where no symbolic links apply.
    pub root: Option<&'a Utf8Path>,
    pub build_dir: Option<&'a Utf8Path>,
    pub sysroots: &'a Sysroots,
    pub search: &'a LibrarySearch,
}

impl RunPathRule {
    pub fn from_link(paths: &RunPaths) -> RunPathRule {
        let is_removable = |entry: &&String| !paths.requested_entries.contains(entry);
        let package_entries = paths.package_entries.iter().chain(&paths.package_flag_entries);
        let directories =
            paths.project_libraries.iter().filter(|path| !path.installed_entries.is_empty());
        let directories: indexmap::IndexSet<_> =
            directories.filter_map(|path| path.installed_directory.clone()).collect();
        RunPathRule {
            project_entries: paths.list_entries().filter(is_removable).cloned().collect(),
            library_directories: directories.into_iter().collect(),
            package_entries: package_entries.filter(is_removable).cloned().collect(),
            package_libraries: paths.package_libraries.clone(),
        }
    }

    /// Every file of a CMake project gets the entry for libraries and the one for programs.
    pub fn from_cmake_file(installed_path: &Utf8Path) -> RunPathRule {
        let is_library = installed_path.file_name().is_some_and(|name| name.contains(".so"));
        let directory = installed_path.with_file_name(if is_library { "" } else { "../lib" });
        RunPathRule {
            project_entries: ["$ORIGIN", "$ORIGIN/../lib"].map(str::to_owned).into(),
            library_directories: vec![normalize_absolute_path(&directory)],
            ..RunPathRule::default()
        }
    }
}

impl Loader<'_> {
    /// The replacement for each of the `entries` of the file at `path`; `None` removes the entry.
    pub fn select_entries(
        &self,
        rule: &RunPathRule,
        path: &Utf8Path,
        elf: &ElfInfo,
        entries: &[&str],
    ) -> Result<Vec<Option<String>>, Diagnostic> {
        let lookup = &FileLookup::new("/".into());
        let project_entries = self.select_project_entries(rule, path, elf, entries, lookup)?;
        let mut selected_directories: Vec<Option<String>> = Vec::new();
        for &entry in entries {
            let is_listed_in = |list: &[String]| list.iter().any(|listed| listed == entry);
            let is_needed = if is_listed_in(&rule.project_entries) {
                project_entries.contains(&entry)
            } else if is_listed_in(&rule.package_entries) {
                self.needs_package_entry(entry.into(), elf, lookup)
            } else {
                true
            };
            let is_in_build_dir =
                self.build_dir.is_some_and(|dir| Utf8Path::new(entry).starts_with(dir));
            let replacement = Some(self.sysroots.strip(entry));
            let is_retained =
                is_needed && !is_in_build_dir && !selected_directories.contains(&replacement);
            selected_directories.push(replacement.filter(|_| is_retained));
        }
        Ok(selected_directories)
    }

    /// Returns one entry for each project library directory that the loader does not search by
    /// default.
    fn select_project_entries<'e>(
        &self,
        rule: &RunPathRule,
        path: &Utf8Path,
        elf: &ElfInfo,
        entries: &[&'e str],
        lookup: &FileLookup,
    ) -> Result<Vec<&'e str>, Diagnostic> {
        let resolve_path = |path: &Utf8Path| match self.root {
            Some(root) => lookup.resolve_links(&root.join(path.as_str().trim_start_matches('/'))),
            None => path.to_owned(),
        };
        let directory = path.parent().unwrap_or(path);
        let origin = resolve_path(directory);
        let mut selected_directories = Vec::new();
        for library_directory in &rule.library_directories {
            let location = resolve_path(library_directory);
            let is_loaded = elf.needed.iter().any(|(soname, _)| {
                self.tree.0.contains_key(&library_directory.join(soname))
                    || self.root.is_some() && location.join(soname).exists()
            });
            if (self.is_default_search_dir)(library_directory)
                || !is_loaded && !elf.has_indirect_loads
            {
                continue;
            }
            let reaches_directory = |entry: &&&str| {
                let Some(suffix) = entry.strip_prefix("$ORIGIN") else { return false };
                let expanded_path =
                    normalize_absolute_path(Utf8Path::new(&format!("{origin}{suffix}")));
                location
                    == if self.root.is_some() {
                        lookup.resolve_links(&expanded_path)
                    } else {
                        expanded_path
                    }
            };
            let is_redirected =
                make_relative(&origin, &location) != make_relative(directory, library_directory);
            match entries.iter().find(reaches_directory) {
                Some(entry) => selected_directories.push(*entry),
                None if is_loaded && is_redirected => {
                    let message =
                        format!("`{path}` would not find its libraries in `{library_directory}`");
                    return Err(Diagnostic::error(message)
                        .note(format!("a symbolic link puts it in `{origin}`"))
                        .hint("build again, or pass the real directories as `--bindir` and `--libdir`"));
                }
                None => continue,
            }
            // The project's entries precede the packages'.
            let shadowed_library = rule.package_libraries.iter().find(|(name, file)| {
                self.root.is_some()
                    && lookup.has_other_file(&location, name, &file.with_file_name(name))
            });
            if let Some((name, file)) = shadowed_library {
                let message =
                    format!("`{path}` would load `{location}/{name}` instead of `{file}`");
                return Err(Diagnostic::error(message).hint(
                    "remove that copy, build against it, or install into another `--libdir`",
                ));
            }
        }
        Ok(selected_directories)
    }

    fn needs_package_entry(
        &self,
        directory: &Utf8Path,
        elf: &ElfInfo,
        lookup: &FileLookup,
    ) -> bool {
        if !directory.is_absolute() {
            return true;
        }
        let is_only_provider = |(soname, _): &(String, _)| {
            let identity = lookup.get_identity(&directory.join(soname));
            let system_library = self.search.find_system_library(soname, lookup);
            identity.is_some()
                && identity != system_library.and_then(|path| lookup.get_identity(&path))
        };
        // A directory that is absent on the build machine is assumed to exist on the host.
        !is_system_libdir(&normalize_absolute_path(
            self.sysroots.strip(directory.as_str()).as_ref(),
        )) && (elf.has_indirect_loads
            || !directory.is_dir()
            || elf.needed.iter().any(is_only_provider))
    }
}

/// Returns the patches to `file`, sorted by offset, that keep the entries that `select_entries`
/// returns.
pub fn compute_patches(
    file: &[u8],
    dynamic: &DynamicSection,
    select_entries: impl Fn(&[&str]) -> Result<Vec<Option<String>>, Diagnostic>,
) -> Result<Vec<Patch>, Diagnostic> {
    let old_table = &file[dynamic.table.clone()];
    let mut table = old_table.to_vec();
    let mut patches: Vec<Patch> = Vec::new();
    for entry in dynamic.run_paths.iter().rev() {
        let old = &file[entry.text.clone()];
        let Ok(old_text) = str::from_utf8(old) else { continue };
        let (text, start) =
            shorten_run_path(old, &select_entries(&old_text.split(':').collect::<Vec<_>>())?);
        let (offset, size) = (entry.index * dynamic.entry_size, dynamic.entry_size);
        match start {
            None => {
                table.drain(offset..offset + size);
                table.resize(old_table.len(), 0);
            }
            Some(start) => {
                let value = &mut table[offset + size / 2..offset + size];
                value.copy_from_slice(&(entry.value + start as u64).to_le_bytes()[..size / 2]);
                if dynamic.is_big_endian {
                    value.reverse();
                }
            }
        }
        // Some linkers write both `DT_RPATH` and `DT_RUNPATH`, sharing one string.
        if text != old && patches.iter().all(|patch| patch.offset != entry.text.start) {
            patches.push(Patch { offset: entry.text.start, bytes: text });
        }
    }
    if table != old_table {
        patches.push(Patch { offset: dynamic.table.start, bytes: table });
    }
    patches.sort_by_key(|patch| patch.offset);
    Ok(patches)
}

/// Returns the bytes that replace `old`, and the offset of the new run path in them, if any
/// remains. The last component is preserved, because the linker may store a symbol named `lib` as
/// the tail of `$ORIGIN/../lib`. Each of `replacements` is a suffix of its entry.
fn shorten_run_path(old: &[u8], replacements: &[Option<String>]) -> (Vec<u8>, Option<usize>) {
    let retained_paths: Vec<&[u8]> = replacements.iter().flatten().map(String::as_bytes).collect();
    let new = retained_paths.join(&b':');
    let tail = old.iter().rposition(|byte| b":/".contains(byte)).map_or(0, |last| last + 1);
    let mut text = vec![0; tail];
    text.extend_from_slice(&old[tail..]);
    let start =
        if matches!(replacements.last(), Some(Some(_))) { old.len() - new.len() } else { 0 };
    text[start..start + new.len()].copy_from_slice(&new);
    (text, (!retained_paths.is_empty()).then_some(start))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shorten_preserves_shared_string_tail() {
        let entries = ["$ORIGIN/../lib", "$ORIGIN", "/v", "x/lib64"];
        let old = entries.join(":");
        for mask in 0..16 {
            let retained_paths: Vec<_> =
                (0..4).filter(|index| mask >> index & 1 == 1).map(|index| entries[index]).collect();
            let replacements =
                entries.map(|entry| retained_paths.contains(&entry).then(|| entry.to_owned()));
            let (text, start) = shorten_run_path(old.as_bytes(), &replacements);
            let new = start.and_then(|start| text[start..].split(|&byte| byte == 0).next());
            assert_eq!(new.unwrap_or_default(), retained_paths.join(":").as_bytes());
            assert!(text.ends_with(b"lib64") && text.len() == old.len());
        }
    }

    #[test]
    fn subdirectory_of_system_libdir_is_not_system_libdir() {
        for dir in ["/usr/lib64", "/lib", "/usr/lib/aarch64-linux-gnu"] {
            assert!(is_system_libdir(dir.into()), "{dir}");
        }
        for dir in ["/usr/local/lib", "/usr/lib/ucx", "/usr/lib/x86_64-linux-gnu/ucx"] {
            assert!(!is_system_libdir(dir.into()), "{dir}");
        }
    }
}
