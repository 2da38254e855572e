//! The `.gitignore` files that keep Gantry's build directories out of `git status`.

use std::fs::{self, File};
use std::io::Write;

use camino::Utf8Path;
use gantry_base::fs::{IGNORE_FILE, IGNORE_FILE_HEADING, STATE_DIR, is_present};

use super::find_work_tree;
use crate::report_file::has_prefix;

/// Makes git ignore `patterns` in `directory`, unless that has a `.gitignore` or is in no
/// repository. Nothing depends on the file, so a failure to write it is not an error.
pub fn write_ignore_file(directory: &Utf8Path, patterns: &str) {
    let path = directory.join(IGNORE_FILE);
    if !is_present(&path) && find_work_tree(directory).is_some() {
        let file = fs::create_dir_all(directory).and_then(|()| File::create_new(&path));
        _ = file.and_then(|mut file| writeln!(file, "{IGNORE_FILE_HEADING}{patterns}"));
    }
}

/// Deletes Gantry's `.gitignore` if `build_dir` contains only that file and the state directory.
pub fn remove_unneeded_ignore_file(build_dir: &Utf8Path) {
    let path = build_dir.join(IGNORE_FILE);
    let mut entries = build_dir.read_dir().into_iter().flatten().flatten();
    if entries.all(|entry| entry.file_name() == IGNORE_FILE || entry.file_name() == STATE_DIR)
        && has_prefix(&path, IGNORE_FILE_HEADING)
    {
        _ = fs::remove_file(&path);
    }
}
