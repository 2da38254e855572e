//! Internal files of tools, which are neither inputs nor outputs of a command.

use camino::{Utf8Path, Utf8PathBuf};
use gantry_base::trace::FileTrace;

/// Instrumented programs update these counters whenever they run.
const COUNTER_EXTENSIONS: [&str; 2] = ["gcda", "profraw"];

/// The directories of compiler caches, and of temporary files.
#[derive(Clone, Debug)]
pub struct ToolState {
    cache_directories: Vec<Utf8PathBuf>,
    temp_directory: Utf8PathBuf,
}

impl ToolState {
    /// `get_variable` reads the environment of a command that runs in `working_directory`.
    pub fn new<'a>(
        get_variable: impl Fn(&str) -> Option<&'a str>,
        working_directory: &Utf8Path,
    ) -> ToolState {
        let locations = [
            ("CCACHE_DIR", ""),
            ("CCACHE_TEMPDIR", ""),
            ("DISTCC_DIR", ""),
            ("SCCACHE_DIR", ""),
            ("XDG_CACHE_HOME", "ccache"),
            ("XDG_CACHE_HOME", "sccache"),
            ("HOME", ".cache/ccache"),
            ("HOME", ".cache/sccache"),
            ("HOME", ".ccache"),
            ("HOME", ".distcc"),
        ];
        let resolve_location = |(variable, subdirectory)| {
            Some(working_directory.join(get_variable(variable)?).join(subdirectory))
        };
        let mut cache_directories: Vec<_> =
            locations.into_iter().filter_map(resolve_location).collect();
        let user_id = rustix::process::geteuid().as_raw();
        cache_directories.push(format!("/run/user/{user_id}/ccache-tmp").into());
        // Writes are reported by their canonical paths.
        let canonical_directories: Vec<_> =
            cache_directories.iter().flat_map(|directory| directory.canonicalize_utf8()).collect();
        cache_directories.extend(canonical_directories);
        let temp_directory = working_directory.join(get_variable("TMPDIR").unwrap_or("/tmp"));
        ToolState { cache_directories, temp_directory }
    }

    /// Removes the accesses to such files from `trace`.
    pub fn exclude_from(&self, trace: &mut FileTrace) {
        let is_cached = |path: &Utf8Path| {
            let is_parent = |directory: &Utf8PathBuf| {
                let suffix = path.as_str().strip_prefix(directory.as_str().trim_end_matches('/'));
                suffix.is_some_and(|suffix| suffix.is_empty() || suffix.starts_with('/'))
            };
            self.cache_directories.iter().any(is_parent)
        };
        trace.reads.retain(|read| !is_cached(&read.path) && read.path != self.temp_directory);
        trace.writes.retain(|write| {
            let extension = write.path.extension().unwrap_or_default();
            let is_counter = write.was_read && COUNTER_EXTENSIONS.contains(&extension);
            !is_cached(&write.path) && !is_counter
        });
        // Git refreshes the stat data in its index, which does not change what it reports.
        for write in
            trace.writes.iter_mut().filter(|write| write.path.iter().any(|name| name == ".git"))
        {
            write.was_read = false;
        }
    }
}
