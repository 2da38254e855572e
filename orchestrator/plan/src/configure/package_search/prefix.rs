//! Locates a package's files under an installation prefix.

use camino::{Utf8Path, Utf8PathBuf};
use gantry_probes::Compiler;

use crate::configure::bounds::get_module_name;

pub struct Prefix<'a> {
    pub directory: &'a Utf8Path,
    pub compiler: &'a Compiler,
}

impl Prefix<'_> {
    /// Most specific first, since `lib` may contain libraries for another architecture.
    fn list_library_directories(&self) -> Vec<Utf8PathBuf> {
        let triple = gantry_probes::Triple(&self.compiler.triple).get_multiarch();
        let is_64_bit = self.compiler.get_predefined_macro("__SIZEOF_POINTER__") == Some("8");
        let names = [&*format!("lib/{triple}"), if is_64_bit { "lib64" } else { "lib32" }, "lib"];
        names.iter().map(|name| self.directory.join(name)).collect()
    }

    /// Finds the directory that contains the `.pc` file of `module`.
    pub fn find_pkg_config_directory(&self, module: &str) -> Option<Utf8PathBuf> {
        let name = get_module_name(module);
        let directories =
            self.list_library_directories().into_iter().chain([self.directory.join("share")]);
        directories
            .map(|directory| directory.join("pkgconfig"))
            .find(|directory| directory.join(format!("{name}.pc")).is_file())
    }

    /// Lists `include` and the compiler's built-in directories below it.
    pub fn list_include_directories(&self) -> Vec<Utf8PathBuf> {
        let directory = self.directory.join("include");
        let nested_directories =
            self.compiler.include_dirs.iter().filter(|built_in| built_in.starts_with(&directory));
        nested_directories.chain([&directory]).cloned().collect()
    }

    /// Finds the directory that contains the last of `headers`. The others may be system headers
    /// that it requires.
    pub fn find_include_directory(&self, headers: &[String]) -> Result<Utf8PathBuf, String> {
        let default_directory = self.directory.join("include");
        let Some(header) = headers.last() else { return Ok(default_directory) };
        let mut directories = self.list_include_directories().into_iter();
        directories
            .find(|directory| directory.join(header).is_file())
            .ok_or_else(|| format!("there is no `{}`", default_directory.join(header)))
    }

    /// The directory that contains the library that `-l` with `name` links.
    pub fn find_library_directory(&self, name: &str) -> Result<Utf8PathBuf, String> {
        let file_names = match name.strip_prefix(':') {
            Some(file_name) => vec![file_name.to_owned()],
            None => vec![format!("lib{name}.so"), format!("lib{name}.a")],
        };
        let directories = self.list_library_directories();
        let stubs: Vec<_> = directories.iter().map(|directory| directory.join("stubs")).collect();
        let has_library = |directory: &Utf8PathBuf| {
            file_names.iter().any(|file_name| directory.join(file_name).is_file())
        };
        directories.into_iter().chain(stubs).find(has_library).ok_or_else(|| {
            format!("there is no `{}` in its library directories", file_names.join("` or `"))
        })
    }
}
