//! The cache variables that pass Gantry's toolchain and profile to CMake.

use camino::{Utf8Path, Utf8PathBuf};
use gantry_diagnostics::diagnostic::{Error, Result};
use gantry_probes::options::parse_options;
use indexmap::IndexMap;

use super::{launcher, make_absolute};
use crate::worker::JobArguments;

pub struct Variables {
    pub build_type: String,
    pub prefix: String,
    /// The installed trees of other CMake targets.
    dependency_trees: Vec<Utf8PathBuf>,
    /// The prefixes of the packages that the target depends on.
    package_prefixes: Vec<String>,
    c_compiler: String,
    cxx_compiler: Option<String>,
    c_flags: Vec<String>,
    cxx_flags: Vec<String>,
    link_flags: Vec<String>,
    /// `NAME=VALUE` entries that the planner generates.
    default_definitions: Vec<String>,
    /// `NAME=VALUE` entries from the manifest, which take precedence.
    user_definitions: Vec<String>,
}

impl Variables {
    pub fn from_arguments(arguments: &mut JobArguments) -> Result<Variables> {
        Ok(Variables {
            build_type: arguments.take_required("build-type")?,
            prefix: arguments.take_required("prefix")?,
            dependency_trees: arguments.take_all("dependency"),
            package_prefixes: arguments.take_all("package-prefix"),
            c_compiler: arguments.take_required("c")?,
            cxx_compiler: arguments.take_optional("cxx")?,
            c_flags: arguments.take_all("c-flag"),
            cxx_flags: arguments.take_all("cxx-flag"),
            link_flags: arguments.take_all("link-flag"),
            default_definitions: arguments.take_all("set"),
            user_definitions: arguments.take_all("define"),
        })
    }

    pub fn resolve_values(
        &self,
        root: &Utf8Path,
        build_dir: &Utf8Path,
    ) -> Result<IndexMap<String, String>> {
        let mut values = IndexMap::new();
        let mut set_variable =
            |name: &str, value: &str| values.insert(name.to_owned(), value.to_owned());

        // The last matching map takes precedence, and the build directory may be inside the project.
        let prefix_maps = [(root, "."), (build_dir, "build")];
        let prefix_maps =
            prefix_maps.map(|(directory, name)| format!("-ffile-prefix-map={directory}={name}"));

        let cxx = self.cxx_compiler.as_deref().unwrap_or("no-C++-compiler-was-found");
        let languages = [
            ("C", self.c_compiler.as_str(), &self.c_flags),
            ("CXX", cxx, &self.cxx_flags),
            ("ASM", self.c_compiler.as_str(), &self.c_flags),
        ];
        let mut link_flags = self.link_flags.clone();
        let mut launchers = Vec::new();
        for (language, compiler, flags) in languages {
            let format_name = |suffix: &str| format!("CMAKE_{language}_{suffix}");
            set_variable(&format_name("COMPILER"), compiler);
            let (lto_flags, mut flags) = split_lto_flags(flags);
            if !lto_flags.is_empty() && language != "ASM" {
                let arguments = launcher::create_command(root, build_dir, &lto_flags)?;
                launchers.push((format_name("COMPILER_LAUNCHER"), arguments.join(";")));
                let arguments = launcher::create_command(root, build_dir, &[])?;
                launchers.push((format_name("LINKER_LAUNCHER"), arguments.join(";")));
                link_flags.extend(lto_flags);
            }
            flags.extend_from_slice(&prefix_maps);
            // CMake escapes `$` for make and Ninja in linker flags, but not in compiler flags.
            set_variable(
                &format_name("FLAGS"),
                &format_shell_flags(root, &flags)?.replace('$', "$$"),
            );
            // The build type's default `-O3 -DNDEBUG` would override the profile's flags.
            set_variable(&format_name(&format!("FLAGS_{}", self.build_type.to_uppercase())), "");
            set_variable(
                &format_name("ARCHIVE_CREATE"),
                "<CMAKE_AR> qcD <TARGET> <LINK_FLAGS> <OBJECTS>",
            );
            set_variable(
                &format_name("ARCHIVE_APPEND"),
                "<CMAKE_AR> qD <TARGET> <LINK_FLAGS> <OBJECTS>",
            );
            set_variable(&format_name("ARCHIVE_FINISH"), "<CMAKE_AR> sD <TARGET>");
        }
        for kind in ["EXE", "SHARED", "MODULE"] {
            set_variable(
                &format!("CMAKE_{kind}_LINKER_FLAGS"),
                &format_shell_flags(root, &link_flags)?,
            );
        }
        let mut prefixes: Vec<_> = self
            .dependency_trees
            .iter()
            .map(|directory| make_absolute(root, directory).into_string())
            .collect();
        prefixes.extend_from_slice(&self.package_prefixes);
        set_variable("CMAKE_PREFIX_PATH", &prefixes.join(";"));
        // For `/`, GNUInstallDirs would prepend `usr/` to the directories.
        set_variable("CMAKE_INSTALL_PREFIX", self.prefix.trim_end_matches('/'));
        set_variable("CMAKE_INSTALL_LIBDIR", "lib");
        set_variable("CMAKE_INSTALL_RPATH", "$ORIGIN;$ORIGIN/../lib");
        set_variable("CMAKE_BUILD_RPATH_USE_ORIGIN", "ON");
        set_variable("CMAKE_POSITION_INDEPENDENT_CODE", "ON");
        set_variable("CMAKE_FIND_USE_PACKAGE_REGISTRY", "OFF");
        for (name, value) in self
            .default_definitions
            .iter()
            .chain(&self.user_definitions)
            .filter_map(|definition| definition.split_once('='))
        {
            set_variable(name, value);
        }
        for (name, lto_launcher) in launchers {
            let launcher = values.entry(name).or_default();
            *launcher =
                [&lto_launcher, launcher.as_str()].join(";").trim_end_matches(';').to_owned();
        }
        Ok(values)
    }

    pub fn list_user_variables(&self) -> Vec<&str> {
        self.user_definitions
            .iter()
            .filter_map(|definition| definition.split(['=', ':']).next())
            .collect()
    }
}

/// Returns the LTO flags and the flags to pass to CMake. With control flow integrity, which
/// requires LTO, the latter include the former.
fn split_lto_flags(flags: &[String]) -> (Vec<String>, Vec<String>) {
    let (mut lto_flags, mut other_flags) = (Vec::new(), Vec::new());
    for option in parse_options(flags) {
        let list =
            if launcher::is_lto_flag(option.name()) { &mut lto_flags } else { &mut other_flags };
        list.extend_from_slice(option.tokens);
    }
    let is_cfi = |flag: &String| flag.starts_with("-fsanitize=") && flag.contains("cfi");
    (lto_flags, if flags.iter().any(is_cfi) { flags.to_vec() } else { other_flags })
}

/// Shell-quotes `flags` and makes their paths absolute. CMake inserts the text verbatim into a make
/// or Ninja rule, which runs in another directory.
fn format_shell_flags(root: &Utf8Path, flags: &[String]) -> Result<String> {
    let mut arguments = Vec::new();
    for option in parse_options(flags) {
        match option.get_input_path().filter(|path| !path.is_empty() && root.join(path).exists()) {
            Some(path) => {
                arguments.extend(option.replace_value(make_absolute(root, path.into()).as_str()))
            }
            None => arguments.extend_from_slice(option.tokens),
        }
    }
    let text = shlex::try_join(arguments.iter().map(String::as_str));
    text.map_err(|error| Error::failed(format!("cannot quote a flag: {error}")))
}
