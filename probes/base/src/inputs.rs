//! The kinds of input that a cached result can depend on, and how each is read.

use std::io;

use camino::Utf8PathBuf;
use serde::{Deserialize, Serialize};

use crate::{Content, Digest, DirHandle, FileSnapshot, Hasher};

/// Which property of a name is the input.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum InputKind {
    /// The bytes of a file, the entries of a directory, or the absence of either.
    Content,
    /// Whether a path exists, its file type and, for a symbolic link, its target.
    FileType,
    /// The modification time and the permissions of a file.
    Metadata,
    /// The path that a search of `PATH` returns for a program name.
    Program,
    /// The value of an environment variable.
    Variable,
    /// The build date, `SOURCE_DATE_EPOCH`. Its name is empty.
    Date,
    /// The paths of the project and its build directory. Its name is empty.
    Location,
}

impl InputKind {
    /// Whether the name of such an input is a path.
    pub fn is_path(self) -> bool {
        matches!(self, InputKind::Content | InputKind::FileType | InputKind::Metadata)
    }
}

/// The inputs of a command that are discovered by running it. Paths are absolute or relative to its
/// working directory.
#[derive(Clone, Debug, Default)]
pub struct DiscoveredInputs {
    /// Files that the command opened.
    pub read_files: Vec<Utf8PathBuf>,
    /// Paths whose content or absence is an input, although the command did not open them.
    pub searched_paths: Vec<Utf8PathBuf>,
    /// Paths of which only a property other than the content is an input.
    pub metadata: Vec<(InputKind, Utf8PathBuf)>,
    /// The command may have used the date: `SOURCE_DATE_EPOCH`, or else the clock.
    pub uses_date: bool,
    /// The command's outputs contain the path of the project or of the build directory.
    pub uses_location: bool,
    /// The command may have other inputs, so its result must not be reused.
    pub is_incomplete: bool,
}

impl DiscoveredInputs {
    pub fn merge(&mut self, other: DiscoveredInputs) {
        self.read_files.extend(other.read_files);
        self.searched_paths.extend(other.searched_paths);
        self.metadata.extend(other.metadata);
        self.uses_date |= other.uses_date;
        self.uses_location |= other.uses_location;
        self.is_incomplete |= other.is_incomplete;
    }
}

impl FileSnapshot {
    /// The snapshot of an input that is not a file's content. `None` means absent.
    pub fn from_value(value: Option<&str>) -> FileSnapshot {
        let content =
            value.map_or(Content::Absent, |value| Content::Value(Digest::from_bytes(value)));
        FileSnapshot { content, stat: None }
    }
}

impl DirHandle {
    /// Reads the input of `kind` at `path`. A file is not hashed again while it has the stat of
    /// `previous`. Inputs that are not paths are absent here: the caller has their values.
    pub fn snapshot_input(
        &self,
        kind: InputKind,
        path: &str,
        previous: Option<&FileSnapshot>,
    ) -> io::Result<FileSnapshot> {
        let digest = match kind {
            InputKind::Content => return self.snapshot_file(path, previous),
            InputKind::FileType => self.hash_file_type(path),
            InputKind::Metadata => self.stat_path(path).map(|stat| stat.hash_metadata()),
            InputKind::Program | InputKind::Variable | InputKind::Date | InputKind::Location => {
                None
            }
        };
        Ok(FileSnapshot { content: digest.map_or(Content::Absent, Content::Value), stat: None })
    }

    fn hash_file_type(&self, path: &str) -> Option<Digest> {
        let mut hasher = Hasher::default();
        let mut stat = Some(self.stat_entry(path)?);
        if stat.is_some_and(|stat| stat.is_symlink()) {
            hasher.add_field(self.read_link(path).unwrap_or_default());
            stat = self.stat_path(path);
        }
        Some(hasher.add_number(stat.map_or(0, |stat| stat.get_file_type_bits().into())).finish())
    }
}

/// The first executable file called `name` in `search_path`, which has the format of `PATH`.
pub fn find_program(dir_handle: &DirHandle, name: &str, search_path: &str) -> Option<String> {
    let directories =
        search_path.split(':').map(|entry| if entry.is_empty() { "." } else { entry });
    directories.map(|directory| format!("{directory}/{name}")).find(|path| {
        dir_handle.stat_path(path).is_some_and(|stat| stat.is_file() && stat.is_executable())
    })
}
