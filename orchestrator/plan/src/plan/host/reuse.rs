//! Decides when an object of a library's shared form also serves as that of its static form.

use std::fs::{self, File};
use std::io::Read;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use camino::Utf8Path;
use gantry_base::Digest;
use gantry_engine::graph::Equivalence;
use rustc_hash::FxHashMap;

use crate::plan::c_text::{ELF_MAGIC, Fragments, IdentifierSearch, is_identifier_byte};

/// Prefixes of the flags that write macro definitions or the command line into the object.
const RECORDING_FLAGS: [&str; 7] = [
    "-g3",
    "-ggdb3",
    "-fdebug-macro",
    "-frecord-command-line",
    "-frecord-gcc-switches",
    "-grecord-command-line",
    "-grecord-gcc-switches",
];

/// Expands to a file's modification time, which no key contains.
const FILE_TIME_MACRO: &str = "__TIMESTAMP__";

/// Two compiles that differ only in some macros produce the same object if neither can reference
/// them.
#[derive(Debug)]
pub struct UnusedMacros {
    macro_names: Vec<String>,
    arguments: Vec<String>,
    /// Initialised on first use, so that a no-op build avoids the cost.
    search: OnceLock<IdentifierSearch>,
    /// Keyed by content digest, because most headers are read by many compiles.
    file_fragments: Mutex<FxHashMap<Digest, Fragments>>,
}

impl UnusedMacros {
    /// `None` if `flags` or `macro_names` rule out reuse. A wrapper may take further flags from
    /// `variable_values`.
    pub fn create_check(
        macro_names: &[String],
        flags: &[String],
        variable_values: &[String],
    ) -> Option<Arc<dyn Equivalence>> {
        // Predefined macros expand to reserved identifiers that occur in no file.
        let is_searchable =
            |name: &String| !name.contains("__") && name.as_bytes().iter().all(is_identifier_byte);
        let records_macros =
            |flag: &String| RECORDING_FLAGS.iter().any(|prefix| flag.starts_with(prefix));
        if !macro_names.iter().all(is_searchable) || flags.iter().any(records_macros) {
            return None;
        }
        Some(Arc::new(UnusedMacros {
            macro_names: [macro_names, &[FILE_TIME_MACRO.to_owned()]].concat(),
            arguments: [flags, variable_values].concat(),
            search: OnceLock::new(),
            file_fragments: Mutex::default(),
        }))
    }

    fn get_search(&self) -> &IdentifierSearch {
        self.search.get_or_init(|| IdentifierSearch::new(self.macro_names.clone()))
    }

    fn scan_file(&self, path: &Utf8Path, digest: Digest) -> Fragments {
        let lock_cache = || self.file_fragments.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(fragments) = lock_cache().get(&digest) {
            return fragments.clone();
        }
        let fragments = if is_program_or_library(path) || is_runtime_data(path) {
            Fragments::default()
        } else {
            let Some(text) = fs::read(path).ok().filter(|text| Digest::from_bytes(text) == digest)
            else {
                return Fragments::for_unreadable_file();
            };
            self.get_search().scan_file(&text)
        };
        lock_cache().insert(digest, fragments.clone());
        fragments
    }
}

impl Equivalence for UnusedMacros {
    fn produces_same_output(&self, root: &Utf8Path, read_files: &[(&str, Digest)]) -> bool {
        let mut fragments = self.get_search().scan_arguments(&self.arguments);
        for &(path, digest) in read_files {
            fragments.merge(&self.scan_file(&root.join(path), digest));
        }
        !self.get_search().can_form_identifier(&fragments)
    }
}

/// The C library reads these binary files in every process. Their bytes could spell any name.
fn is_runtime_data(path: &Utf8Path) -> bool {
    path == "/etc/ld.so.cache"
        || path.starts_with("/usr/lib/locale")
        || path.ends_with("gconv/gconv-modules.cache")
}

/// The inputs of a traced compile include the compiler itself. A module can be an ELF file too.
fn is_program_or_library(path: &Utf8Path) -> bool {
    let mut magic = [0; 4];
    !matches!(path.extension(), Some("gch" | "gcm" | "pch" | "pcm"))
        && File::open(path).and_then(|mut file| file.read_exact(&mut magic)).is_ok()
        && magic == *ELF_MAGIC
}
