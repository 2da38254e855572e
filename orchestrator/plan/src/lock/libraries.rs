//! Lists the files that the linker and the loader read for a package's libraries.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read;

use camino::{Utf8Path, Utf8PathBuf};
use gantry_base::normalize_path;
use gantry_config::settings::keys;
use gantry_probes::Context;
use indexmap::IndexSet;
use object::ReadCache;
use object::elf::{DT_NEEDED, DT_RPATH, DT_RUNPATH};
use object::read::archive::ArchiveFile;

use crate::configure::package::{
    FileLookup, PackageUsage, is_system_libdir, list_library_directories, list_linker_tokens,
    list_run_paths, list_variable_directories, read_dynamic_strings,
};
use crate::flags::ValidatedSettings;

/// The maximum number of bytes that are parsed of a linker script.
const MAX_LINKER_SCRIPT_SIZE: u64 = 1 << 20;

/// The C library is common to all programs and changes often, so it is not locked as a dependency.
const LIBC_NAME_PREFIXES: [&str; 10] = [
    "ld-",
    "ld64.so",
    "libc.so",
    "libc.musl-",
    "libdl.so",
    "libm.so",
    "libpthread.so",
    "libresolv.so",
    "librt.so",
    "libutil.so",
];

/// Resolves the names that one library file contains to other files.
struct DependencySearch {
    root: Utf8PathBuf,
    sysroot: Option<Utf8PathBuf>,
    /// The compiler's library directories.
    built_in_directories: Vec<Utf8PathBuf>,
}

/// Maps the normalized path of each file to a path that opens it. The files are the libraries of
/// the package's shared and static links and, transitively, the inputs of linker scripts, the
/// members of thin archives and the `DT_NEEDED` libraries of shared objects.
pub fn list_library_files(
    usage: &PackageUsage,
    context: &Context,
    validated_settings: &ValidatedSettings,
) -> BTreeMap<Utf8PathBuf, Utf8PathBuf> {
    let settings = &validated_settings.settings;
    let search = DependencySearch {
        root: settings.root.clone(),
        sysroot: settings.get_text(keys::SYSROOT).map(|sysroot| settings.resolve_path(&sysroot)),
        built_in_directories: context.compiler.library_dirs.clone(),
    };
    // This fails if a private dependency is not installed, which only a static link must report.
    let static_link =
        usage.get_link(true, &validated_settings.prober, &FileLookup::new(&settings.root)).ok();
    let links: Vec<_> = [&usage.link].into_iter().chain(&static_link).collect();

    let mut directories = IndexSet::new();
    let flag_lists = links.iter().map(|link| &link.arguments);
    for flags in flag_lists.chain([&context.flags, &context.link_flags]) {
        directories.extend(list_run_paths(flags));
        directories.extend(list_library_directories(flags));
    }
    directories.extend(usage.link.indirect_directories.iter().cloned());
    for name in ["LD_LIBRARY_PATH", "LD_RUN_PATH", "LIBRARY_PATH"] {
        directories.extend(list_variable_directories(&settings.environment, name));
    }

    let mut pending = Vec::new();
    for link in links {
        let mut paths = Vec::new();
        for path in link.libraries.iter().map(|library| settings.root.join(&library.path)) {
            paths.extend([path.with_extension("a"), path]);
        }
        for token in list_linker_tokens(&link.arguments) {
            let extension = Utf8Path::new(token).extension();
            if token.starts_with("-l") || matches!(extension, Some("a" | "o" | "so" | "ld")) {
                paths.extend(search.find_linker_input(token, &directories));
            }
        }
        pending.extend(paths.into_iter().map(|path| (path, directories.clone())));
    }
    let mut files = BTreeMap::new();
    while let Some((path, mut directories)) = pending.pop() {
        if path.is_file() && files.insert(normalize_path(&path), path.clone()).is_none() {
            let dependencies = search.list_dependencies(&path, &mut directories);
            pending.extend(dependencies.into_iter().map(|path| (path, directories.clone())));
        }
    }
    files
}

impl DependencySearch {
    /// Lists the files that `path` names. It adds the search paths that `path` declares to
    /// `directories`, because they also apply to the dependencies of those files.
    fn list_dependencies(
        &self,
        path: &Utf8Path,
        directories: &mut IndexSet<Utf8PathBuf>,
    ) -> Vec<Utf8PathBuf> {
        let parent = path.parent().unwrap_or(path);
        directories.insert(parent.to_owned());
        if let Some(names) = read_dynamic_strings(path, &[DT_NEEDED]) {
            let run_paths = read_dynamic_strings(path, &[DT_RPATH, DT_RUNPATH]).unwrap_or_default();
            // The loader opens the soname, which may be next to the target of a symbolic link.
            let real_path = path.canonicalize_utf8().unwrap_or_else(|_| path.to_owned());
            for origin in [parent, real_path.parent().unwrap_or(parent)].map(Utf8Path::as_str) {
                let entries = run_paths.iter().flat_map(|run_path| run_path.split(':'));
                for entry in entries.filter(|entry| !entry.is_empty()) {
                    let entry = entry.replace("${ORIGIN}", origin).replace("$ORIGIN", origin);
                    directories.insert(self.apply_sysroot(&entry));
                }
            }
            let is_libc =
                |name: &str| LIBC_NAME_PREFIXES.iter().any(|prefix| name.starts_with(prefix));
            let names = names.iter().filter(|name| !is_libc(name));
            return names.flat_map(|name| self.find_files(name, directories)).collect();
        }
        if let Some(members) = list_thin_archive_members(path) {
            return members.iter().map(|member| parent.join(member)).collect();
        }
        let tokens = read_linker_script_tokens(path).unwrap_or_default();
        for pair in tokens.windows(2).filter(|pair| pair[0] == "SEARCH_DIR") {
            directories.insert(self.apply_sysroot(&pair[1]));
        }
        tokens.iter().flat_map(|token| self.find_linker_input(token, directories)).collect()
    }

    /// `token` is a path or a `-l` option.
    fn find_linker_input(
        &self,
        token: &str,
        directories: &IndexSet<Utf8PathBuf>,
    ) -> Vec<Utf8PathBuf> {
        let names = match (token.strip_prefix("-l:"), token.strip_prefix("-l")) {
            (Some(file_name), _) => vec![file_name.to_owned()],
            (None, Some(name)) => vec![format!("lib{name}.so"), format!("lib{name}.a")],
            (None, None) => vec![token.to_owned(), self.root.join(token).into_string()],
        };
        names.iter().flat_map(|name| self.find_files(name, directories)).collect()
    }

    /// Finds `name` in every one of `directories`, because the linker and the loader search them
    /// in different orders. The first match in a system directory is the fallback.
    fn find_files(&self, name: &str, directories: &IndexSet<Utf8PathBuf>) -> Vec<Utf8PathBuf> {
        let name = self.apply_sysroot(name);
        let find_file = |directory: &Utf8PathBuf| {
            Some(self.root.join(directory).join(&name)).filter(|path| path.is_file())
        };
        let (system_directories, other_directories): (Vec<_>, Vec<_>) =
            directories.iter().partition(|directory| is_system_libdir(directory));
        let paths: Vec<_> = other_directories.into_iter().filter_map(find_file).collect();
        if !paths.is_empty() {
            return paths;
        }
        let mut fallbacks = system_directories.into_iter().chain(&self.built_in_directories);
        Vec::from_iter(fallbacks.find_map(find_file))
    }

    /// Prefers the file below the sysroot for an absolute `path`, which may start with `=`.
    fn apply_sysroot(&self, path: &str) -> Utf8PathBuf {
        let path = path.strip_prefix('=').or(path.strip_prefix("$SYSROOT")).unwrap_or(path);
        let sysroot_path = self.sysroot.as_ref().zip(path.strip_prefix('/'));
        let sysroot_path = sysroot_path.map(|(sysroot, relative_path)| sysroot.join(relative_path));
        sysroot_path.filter(|path| path.exists()).unwrap_or_else(|| path.into())
    }
}

/// Returns `None` unless `path` is an archive. An ordinary archive has no external members.
fn list_thin_archive_members(path: &Utf8Path) -> Option<Vec<String>> {
    let data = &ReadCache::new(File::open(path).ok()?);
    let archive = ArchiveFile::parse(data).ok()?;
    if !archive.is_thin() {
        return Some(Vec::new());
    }
    let members = archive.members().map_while(Result::ok);
    Some(members.map(|member| String::from_utf8_lossy(member.name()).into_owned()).collect())
}

/// Splits text such as `INPUT(libx.so.1 -ly)` into tokens, without its comments.
fn read_linker_script_tokens(path: &Utf8Path) -> Option<Vec<String>> {
    let mut bytes = Vec::new();
    File::open(path).ok()?.take(MAX_LINKER_SCRIPT_SIZE).read_to_end(&mut bytes).ok()?;
    if bytes.contains(&0) {
        return None;
    }
    let text = String::from_utf8_lossy(&bytes);
    let mut parts = text.split("/*");
    let mut code = parts.next()?.to_owned();
    for (_, after_comment) in parts.filter_map(|part| part.split_once("*/")) {
        code.extend([" ", after_comment]);
    }
    let is_separator = |character: char| character.is_whitespace() || "(),;".contains(character);
    let mut tokens = Vec::new();
    for (index, part) in code.split('"').enumerate() {
        let is_quoted = index % 2 == 1;
        let part_tokens = part.split(|character| !is_quoted && is_separator(character));
        tokens.extend(part_tokens.filter(|token| !token.is_empty()).map(str::to_owned));
    }
    Some(tokens)
}
