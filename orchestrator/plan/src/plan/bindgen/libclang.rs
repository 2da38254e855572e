//! Finds a libclang together with the built-in headers of the same LLVM.
//!
//! By default bindgen uses the newest library with the headers of the first `clang` on `PATH`, and
//! one version cannot parse the intrinsics of another.

use std::cmp::Reverse;

use camino::{Utf8Path, Utf8PathBuf};
use gantry_config::settings::{Settings, keys};
use gantry_diagnostics::diagnostic::Diagnostic;

use crate::plan::SkipReason;
use crate::plan::context::{PlanError, PlanResult};

const SYSTEM_DIRS: [&str; 3] = ["/usr/lib", "/usr/lib64", "/usr/local/lib"];
const INSTALL_HINT: &str =
    "install libclang (Debian: libclang-22-dev), or specify its directory in `LIBCLANG_PATH`";

pub struct Libclang {
    pub library: Utf8PathBuf,
    pub major: u32,
    /// The directory of `stddef.h` and the intrinsics headers.
    pub headers: Utf8PathBuf,
}

/// Finds the libclang that `settings` names, or else the newest on the system.
pub fn find_libclang(settings: &Settings) -> PlanResult<Libclang> {
    let Some(setting) = settings.get_text(keys::LIBCLANG) else {
        let dirs = SYSTEM_DIRS.iter().flat_map(|dir| list_library_dirs(dir.as_ref()));
        let newest_libclang = dirs
            .filter_map(|dir| find_in_directory(&dir))
            .min_by_key(|libclang| Reverse(libclang.major));
        return newest_libclang
            .ok_or(PlanError::Skipped(SkipReason::new("libclang was not found", INSTALL_HINT)));
    };
    if setting.value == "none" {
        let skip_reason = SkipReason::new("the setting `libclang` is `none`", "unset it");
        return Err(PlanError::Skipped(skip_reason));
    }
    let path = settings.resolve_path(&setting);
    let libclang = match path.parent().filter(|_| path.is_file()) {
        Some(dir) => {
            find_in_directory(dir).map(|libclang| Libclang { library: path.clone(), ..libclang })
        }
        None => find_in_directory(&path),
    };
    libclang.ok_or_else(|| {
        let error = Diagnostic::error(format!("there is no libclang with its headers at `{path}`"));
        let hint =
            "specify the directory that contains the library and `clang/`, such as /usr/lib/llvm-22/lib";
        error.with_origin(&setting.origin).hint(hint).into()
    })
}

fn list_entries(dir: &Utf8Path) -> impl Iterator<Item = (String, Utf8PathBuf)> {
    let entries = dir.read_dir_utf8().into_iter().flatten().flatten();
    entries.map(|entry| (entry.file_name().to_owned(), entry.into_path()))
}

/// `dir`, and the library directory of each `llvm*` entry in `dir`.
fn list_library_dirs(dir: &Utf8Path) -> Vec<Utf8PathBuf> {
    let versions = list_entries(dir).filter(|(name, _)| name.starts_with("llvm"));
    let mut dirs: Vec<_> =
        versions.flat_map(|(_, dir)| [dir.join("lib"), dir.join("lib64")]).collect();
    dirs.sort();
    dirs.push(dir.to_owned());
    dirs
}

fn find_in_directory(dir: &Utf8Path) -> Option<Libclang> {
    // Fedora keeps the library in `lib64` and the headers in `lib`.
    let resource_dirs = [dir.join("clang"), dir.with_file_name("lib").join("clang")];
    let versions = resource_dirs.iter().flat_map(|resource_dir| list_entries(resource_dir));
    let candidates = versions.filter_map(|(version, resources)| {
        let major: u32 = version.split('.').next()?.parse().ok()?;
        let names = [
            format!("libclang-{major}.so.1"),
            format!("libclang.so.{major}.1"),
            format!("libclang.so.{major}"),
            "libclang.so".to_owned(),
        ];
        let library = names.iter().map(|name| dir.join(name)).find(|path| path.is_file())?;
        let headers = resources.join("include");
        headers.join("stddef.h").is_file().then_some(Libclang { library, major, headers })
    });
    candidates.max_by(|left, right| (left.major, &left.headers).cmp(&(right.major, &right.headers)))
}
