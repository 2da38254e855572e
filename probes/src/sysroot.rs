//! Directs pkg-config to the packages of a sysroot.

use camino::{Utf8Path, Utf8PathBuf};

use crate::cache::AccessedPaths;
use crate::options::{Class, parse_options};
use crate::{Context, Triple};

/// The directory that a context's `--sysroot` names.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sysroot {
    dir: Utf8PathBuf,
    /// Its directories of `.pc` files, in search order.
    pkg_config_dirs: Vec<String>,
}

impl Sysroot {
    /// `None` without `--sysroot`, or for `/`. A relative path starts from `work_dir`.
    pub fn from_context(context: &Context, work_dir: &Utf8Path) -> Option<Sysroot> {
        let compiler = &context.compiler;
        let options = [&compiler.argv[1..], &context.flags, &context.link_flags];
        let mut options =
            options.into_iter().flat_map(parse_options).collect::<Vec<_>>().into_iter();
        let value = options.rfind(|option| option.name() == "--sysroot")?.get_value()?;
        let dir: Utf8PathBuf = work_dir.join(value).components().collect();
        if value.is_empty() || dir == "/" {
            return None;
        }
        let triple = Triple(&compiler.triple);
        let multilib = match compiler.get_predefined_macro("__SIZEOF_POINTER__") {
            Some("8") => "lib64",
            _ if triple.get_abi() == "x32" => "libx32",
            _ => "lib32",
        };
        let multiarch = format!("lib/{}", triple.get_multiarch());
        let mut pkg_config_dirs = Vec::new();
        for prefix in ["/usr/local", "/usr", ""] {
            let names = [&multiarch, multilib, "lib", "share"];
            pkg_config_dirs.extend(names.map(|name| format!("{dir}{prefix}/{name}/pkgconfig")));
        }
        Some(Sysroot { dir, pkg_config_dirs })
    }

    /// Adds pkg-config's variables for this sysroot, except those that `variables` already sets.
    pub(crate) fn add_variables(&self, variables: &mut Vec<(String, String)>) {
        let defaults = [
            ("PKG_CONFIG_SYSROOT_DIR", self.dir.to_string()),
            ("PKG_CONFIG_LIBDIR", self.pkg_config_dirs.join(":")),
        ];
        for (name, value) in defaults {
            if !variables.iter().any(|(existing_name, _)| existing_name == name) {
                variables.push((name.to_owned(), value));
            }
        }
    }

    /// pkg-config prepends the sysroot to every search directory, even for a package installed
    /// outside it. This removes the prefix from directories that exist only outside, unless they
    /// are the build machine's system directories.
    pub(crate) fn restore_external_dirs(
        &self,
        flags: &[String],
        reads: &mut AccessedPaths,
    ) -> Vec<String> {
        let mut restored_tokens = Vec::new();
        for option in parse_options(flags) {
            let is_directory =
                matches!(option.get_class(), Class::IncludeDirectory | Class::LibraryDirectory);
            let prefixed_path =
                option.get_input_path().filter(|_| is_directory).unwrap_or_default();
            let external_path = prefixed_path.strip_prefix(self.dir.as_str()).filter(|path| {
                let is_system =
                    ["/usr/include", "/usr/lib", "/lib"].iter().any(|dir| path.starts_with(dir));
                path.starts_with('/') && !is_system
            });
            if let Some(path) = external_path {
                reads.searched_paths.extend([prefixed_path.into(), path.into()]);
                if !Utf8Path::new(prefixed_path).exists() && Utf8Path::new(path).exists() {
                    restored_tokens.extend(option.replace_value(path));
                    continue;
                }
            }
            restored_tokens.extend_from_slice(option.tokens);
        }
        restored_tokens
    }
}
