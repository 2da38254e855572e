//! Memoised file system queries for resolving search paths.

use std::cell::RefCell;
use std::fs::File;
use std::os::unix::fs::MetadataExt;

use camino::{Utf8Path, Utf8PathBuf};
use object::elf::{DT_SONAME, DynamicTag, FileHeader32, FileHeader64};
use object::read::elf::FileHeader;
use object::{Endianness, FileKind, ReadCache, ReadRef};
use rustc_hash::FxHashMap;

/// The device and inode of a file.
pub type FileIdentity = (u64, u64);

type Memo<T> = RefCell<FxHashMap<String, T>>;

/// Relative paths start from the project root, where compilers run.
pub struct FileLookup {
    root: Utf8PathBuf,
    identities: Memo<Option<FileIdentity>>,
    sonames: Memo<Option<String>>,
    real_paths: Memo<Utf8PathBuf>,
}

impl FileLookup {
    pub fn new(root: &Utf8Path) -> FileLookup {
        FileLookup {
            root: root.to_owned(),
            identities: Memo::default(),
            sonames: Memo::default(),
            real_paths: Memo::default(),
        }
    }

    pub fn make_absolute(&self, path: &Utf8Path) -> Utf8PathBuf {
        self.root.join(path)
    }

    /// `None` unless `path` is a regular file or a symbolic link to one.
    pub fn get_identity(&self, path: &Utf8Path) -> Option<FileIdentity> {
        self.memoize(&self.identities, path, |path| {
            let metadata = path.metadata().ok().filter(|metadata| metadata.is_file())?;
            Some((metadata.dev(), metadata.ino()))
        })
    }

    /// Whether `directory` contains a file `name` that is not the file `expected`.
    pub fn has_other_file(&self, directory: &Utf8Path, name: &str, expected: &Utf8Path) -> bool {
        let identity = self.get_identity(&directory.join(name));
        identity.is_some() && identity != self.get_identity(expected)
    }

    /// The `DT_NEEDED` entry that linking `path` produces. `None` for an archive or a linker
    /// script, and empty for a shared object that has no soname.
    pub fn get_soname(&self, path: &Utf8Path) -> Option<String> {
        self.memoize(&self.sonames, path, |path| {
            Some(read_dynamic_strings(path, &[DT_SONAME])?.pop().unwrap_or_default())
        })
    }

    /// `path` without symbolic links. Its last components need not exist.
    pub fn resolve_links(&self, path: &Utf8Path) -> Utf8PathBuf {
        self.memoize(&self.real_paths, path, |path| {
            let resolved_path = path.ancestors().find_map(|ancestor| {
                let real_path = ancestor.canonicalize_utf8().ok()?;
                Some(real_path.join(path.strip_prefix(ancestor).ok()?))
            });
            gantry_base::normalize_path(resolved_path.as_deref().unwrap_or(path))
        })
    }

    fn memoize<T: Clone>(&self, memo: &Memo<T>, path: &Utf8Path, query: fn(&Utf8Path) -> T) -> T {
        if let Some(cached_result) = memo.borrow().get(path.as_str()) {
            return cached_result.clone();
        }
        let result = query(&self.make_absolute(path));
        memo.borrow_mut().insert(path.to_string(), result.clone());
        result
    }
}

/// Reads the values of the dynamic entries with one of `tags`. `None` unless `path` is an ELF file.
pub fn read_dynamic_strings(path: &Utf8Path, tags: &[DynamicTag]) -> Option<Vec<String>> {
    let data = &ReadCache::new(File::open(path).ok()?);
    let strings = match FileKind::parse(data).ok()? {
        FileKind::Elf32 => parse_dynamic_strings::<FileHeader32<Endianness>>(data, tags),
        FileKind::Elf64 => parse_dynamic_strings::<FileHeader64<Endianness>>(data, tags),
        _ => return None,
    };
    Some(strings.unwrap_or_default())
}

fn parse_dynamic_strings<'a, Header: FileHeader<Endian = Endianness>>(
    data: impl ReadRef<'a>,
    tags: &[DynamicTag],
) -> Option<Vec<String>> {
    let header = Header::parse(data).ok()?;
    let endian = header.endian().ok()?;
    let table = header.sections(endian, data).ok()?.dynamic_table(endian, data).ok()?;
    let entries = table.iter().filter(|entry| tags.contains(&entry.tag));
    entries.map(|entry| Some(String::from_utf8_lossy(table.string(entry).ok()?).into())).collect()
}
