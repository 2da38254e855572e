//! Prepares built files for installation: strips them, edits their run paths, and detects leaked
//! build directory and sysroot paths.

use std::fs;

use camino::{Utf8Path, Utf8PathBuf};
use gantry_base::fs::STATE_DIR;
use gantry_base::parallel;
use gantry_config::manifest::packaging::Part;
use gantry_config::settings::keys;
use gantry_diagnostics::diagnostic::{Diagnostic, IoContext, Result};
use gantry_plan::configure::package::LibrarySearch;
use gantry_plan::flags::Machine;
use gantry_probes::Language;
use memchr::memmem;

use super::elf::{ElfInfo, is_strippable_archive};
use super::run_path::Loader;
use super::strip::{Objcopy, StripMode};
use super::sysroot::Sysroots;
use super::tree::{Content, Entry, FileKind, Tree};
use super::{BuiltProject, TempDirectory, run_path};

const SYSTEM_DEBUG_DIR: &str = "/usr/lib/debug";

#[derive(Clone, Copy)]
pub struct FixupOptions<'a> {
    pub strip: StripMode,
    /// Whether debug files are installed in `/usr/lib/debug` instead of next to their binaries.
    pub uses_system_debug_dir: bool,
    /// Whether the dynamic loader searches a directory by default.
    pub is_default_search_dir: fn(&Utf8Path) -> bool,
    /// The directory that corresponds to `/`. `None` when writing an archive.
    pub root: Option<&'a Utf8Path>,
}

pub struct FixedUpTree {
    pub tree: Tree,
    /// A warning for each file that contains the path of the build directory or of a sysroot.
    pub leak_warnings: Vec<Diagnostic>,
    /// Contains the stripped files.
    _temp_dir: TempDirectory,
}

struct FixupPass<'a> {
    options: FixupOptions<'a>,
    loader: Loader<'a>,
    objcopy: Option<Objcopy<'a>>,
    temp_dir: &'a Utf8Path,
    /// `None` if the prefix is inside the build directory, so that files may contain its path.
    build_dir: Option<&'a Utf8Path>,
}

#[derive(Default)]
struct FileFixup {
    entries: Vec<(Utf8PathBuf, Entry)>,
    leaks_build_dir: bool,
    leaked_sysroot: Option<String>,
}

pub fn fix_up_tree(
    built_project: BuiltProject,
    mut tree: Tree,
    options: FixupOptions,
) -> Result<FixedUpTree> {
    let validated_settings = built_project.inputs.validated_settings;
    let build_dir = &*validated_settings.settings.build_dir;
    let temp_dir = TempDirectory::create_in(&build_dir.join(STATE_DIR))?;
    let prefix = built_project.get_directory(keys::PREFIX);
    let forbidden_build_dir = Some(build_dir).filter(|dir| !prefix.starts_with(dir));
    let sysroots = Sysroots::find(built_project)?;
    let context = &validated_settings.get_driver(Machine::Host, Language::C)?.context;
    let search = LibrarySearch::new(context, &validated_settings.settings.environment);
    let pass = FixupPass {
        options,
        loader: Loader {
            tree: &tree,
            is_default_search_dir: options.is_default_search_dir,
            root: options.root,
            build_dir: forbidden_build_dir,
            sysroots: &sysroots,
            search: &search,
        },
        objcopy: (options.strip != StripMode::Keep)
            .then(|| Objcopy::find(validated_settings))
            .transpose()?,
        temp_dir: &temp_dir.path,
        build_dir: forbidden_build_dir,
    };
    let files = tree.0.iter().filter(|(path, entry)| pass.needs_fixup(path, entry));
    let files: Vec<_> = files.enumerate().collect();
    let results =
        parallel::map(&files, 1, |(index, (path, entry))| pass.fix_up_file(*index, path, entry));
    let mut leak_warnings = Vec::new();
    for fixup in results {
        let fixup = fixup?;
        if let Some((path, entry)) = fixup.entries.first().filter(|_| fixup.leaks_build_dir) {
            let message =
                format!("`{path}` contains the path of the build directory, `{build_dir}`");
            let hint =
                "remove it from the flags or the template; coverage counters also contain it";
            leak_warnings.push(Diagnostic::warning(message).with_origin(&entry.origin).hint(hint));
        }
        if let Some(((path, entry), sysroot)) = fixup.entries.first().zip(fixup.leaked_sysroot) {
            let message = format!("`{path}` contains the path of the sysroot, `{sysroot}`");
            let hint = "remove it from the flags or the template";
            leak_warnings.push(Diagnostic::warning(message).with_origin(&entry.origin).hint(hint));
        }
        tree.0.extend(fixup.entries);
    }
    Ok(FixedUpTree { tree, leak_warnings, _temp_dir: temp_dir })
}

impl FixupPass<'_> {
    /// Prebuilt binaries are not modified, but are parsed for the package's dependencies.
    fn needs_fixup(&self, path: &Utf8Path, entry: &Entry) -> bool {
        let may_be_binary = entry.mode & 0o100 != 0 || path.as_str().contains(".so");
        entry.is_file() && (may_be_binary || self.is_build_output(entry))
    }

    /// Whether `entry` is a build output, and may therefore contain the build directory's path.
    fn is_build_output(&self, entry: &Entry) -> bool {
        match (&entry.kind, &entry.content) {
            (FileKind::Verbatim, Content::File { path, .. }) => {
                self.build_dir.is_some_and(|dir| path.starts_with(dir))
            }
            _ => true,
        }
    }

    fn fix_up_file(&self, index: usize, path: &Utf8Path, entry: &Entry) -> Result<FileFixup> {
        let mut entry = entry.clone();
        let mut bytes = entry.content.read().io_context("read the file for", path)?;
        let contains_build_dir =
            |bytes: &[u8]| self.build_dir.is_some_and(|dir| contains_path(bytes, dir));
        let mut fixup = FileFixup::default();
        if let Some((stripped, debug_file)) = self.strip_file(index, path, &entry, &bytes)? {
            bytes = fs::read(&stripped).io_context("read", &stripped)?;
            entry.content = Entry::from_file(&stripped, entry.part, &entry.origin)?.content;
            if let Some(debug_file) = debug_file {
                fixup.leaks_build_dir =
                    contains_build_dir(&fs::read(&debug_file).io_context("read", &debug_file)?);
                let debug_file = Entry {
                    mode: 0o644,
                    ..Entry::from_file(&debug_file, Part::Debug, &entry.origin)?
                };
                let id = ElfInfo::parse(&bytes).and_then(|elf| elf.build_id);
                fixup.entries.push((self.get_debug_path(path, id), debug_file));
            }
        }
        // A package's flags can put the sysroot into a configured template.
        let is_build_metadata = matches!(path.extension(), Some("pc" | "cmake" | "la"))
            || path.as_str().ends_with("-config");
        if is_build_metadata
            && self.is_build_output(&entry)
            && let Ok(text) = str::from_utf8(&bytes)
        {
            bytes = self.loader.sysroots.strip(text).into_bytes();
            if bytes.len() as u64 != entry.content.size() {
                entry.content = Content::Bytes(bytes.clone());
            }
        }
        entry.elf = ElfInfo::parse(&bytes);
        if let (FileKind::Code(rule), Some(elf), Content::File { patches, .. }) =
            (&entry.kind, &entry.elf, &mut entry.content)
        {
            *patches = run_path::compute_patches(&bytes, &elf.dynamic, |entries| {
                self.loader.select_entries(rule, path, elf, entries)
            })?;
            for patch in patches {
                bytes[patch.offset..][..patch.bytes.len()].copy_from_slice(&patch.bytes);
            }
        }
        fixup.leaks_build_dir |= self.is_build_output(&entry) && contains_build_dir(&bytes);
        if self.is_build_output(&entry) {
            let mut sysroots = self.loader.sysroots.0.iter();
            fixup.leaked_sysroot =
                sysroots.find(|sysroot| contains_path(&bytes, sysroot.as_str().into())).cloned();
        }
        fixup.entries.insert(0, (path.to_owned(), entry));
        Ok(fixup)
    }

    /// Returns the paths of the stripped copy and its debug file, or `None` if nothing is stripped.
    fn strip_file(
        &self,
        index: usize,
        path: &Utf8Path,
        entry: &Entry,
        bytes: &[u8],
    ) -> Result<Option<(Utf8PathBuf, Option<Utf8PathBuf>)>> {
        let (Some(objcopy), FileKind::Code(_), Content::File { path: source, .. }) =
            (&self.objcopy, &entry.kind, &entry.content)
        else {
            return Ok(None);
        };
        let is_linked = ElfInfo::parse(bytes).is_some_and(|elf| elf.has_symbols);
        if !is_linked && !is_strippable_archive(bytes) {
            return Ok(None);
        }
        let dir = self.temp_dir.join(index.to_string());
        fs::create_dir(&dir).io_context("create", &dir)?;
        let destination = dir.join(path.file_name().unwrap_or("file"));
        let debug_file = if is_linked {
            objcopy.strip_binary(source, &destination, self.options.strip == StripMode::Split)?
        } else {
            objcopy.strip_archive(source, &destination)?;
            None
        };
        Ok(Some((destination, debug_file)))
    }

    /// Returns a debug file location that debuggers search by default.
    fn get_debug_path(&self, path: &Utf8Path, build_id: Option<String>) -> Utf8PathBuf {
        let name = path.file_name().unwrap_or_default();
        match (self.options.uses_system_debug_dir, build_id) {
            (true, Some(id)) => {
                format!("{SYSTEM_DEBUG_DIR}/.build-id/{}/{}.debug", &id[..2], &id[2..]).into()
            }
            (true, None) => format!("{SYSTEM_DEBUG_DIR}{path}.debug").into(),
            (false, _) => path.with_file_name(format!(".debug/{name}.debug")),
        }
    }
}

/// Whether `bytes` contain `dir` as a complete path or a path prefix, possibly after a flag such as
/// `-I`.
fn contains_path(bytes: &[u8], dir: &Utf8Path) -> bool {
    let is_name_byte = |byte: &u8| byte.is_ascii_alphanumeric() || b"._-+".contains(byte);
    memmem::find_iter(bytes, dir.as_str()).any(|start| {
        let is_start = !matches!(&bytes[..start], [.., second_last, last] if *second_last != b'-' && is_name_byte(last));
        // In a binary, any byte may precede a string. A long path is unlikely to match by chance.
        (is_start || dir.components().count() > 2)
            && !bytes.get(start + dir.as_str().len()).is_some_and(is_name_byte)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn contains_path_matches_only_whole_components() {
        for text in ["/build", "-I/build/x", "x = \"/build\""] {
            assert!(contains_path(text.as_bytes(), "/build".into()), "{text}");
        }
        for text in ["/builder", "src/build/x", "../build"] {
            assert!(!contains_path(text.as_bytes(), "/build".into()), "{text}");
        }
    }
}
