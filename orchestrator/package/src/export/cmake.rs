//! The package files that CMake's `find_package` reads.

use std::fmt::Write;

use camino::Utf8Path;
use gantry_config::manifest::make_relative;
use gantry_config::settings::keys;
use gantry_diagnostics::diagnostic::Result;

use super::Export;
use super::escape_characters;
use super::interface::{Interface, Item, Library};
use crate::BuiltProject;
use crate::sysroot::Sysroots;

/// Formats paths in the prefix relative to a variable, so that the tree is relocatable.
struct PathFormatter<'a> {
    /// `None` if the config file is outside the prefix, so that no relative path locates the
    /// prefix.
    prefix: Option<&'a Utf8Path>,
    sysroots: &'a Sysroots,
}

pub fn format_config_file(
    built_project: BuiltProject,
    exports: &[Export],
    dir: &Utf8Path,
    sysroots: &Sysroots,
) -> String {
    let package = built_project.inputs.manifest.project.to_file_name();
    let prefix =
        Some(built_project.get_directory(keys::PREFIX)).filter(|prefix| dir.starts_with(prefix));
    let formatter = PathFormatter { prefix, sysroots };
    let mut text = format!(
        "# The libraries of {package}. Written by Gantry.\n\ncmake_policy(PUSH)\ncmake_policy(VERSION 3.13...3.25)\n"
    );
    if let Some(prefix) = prefix {
        text += &format_prefix_lookup(prefix, dir);
    }
    for Export { name, default, preferring_static, .. } in exports {
        let name = format!("{package}::{name}");
        text += &formatter.format_target(&name, default);
        if let Some(interface) = preferring_static {
            text += &formatter.format_target(&format!("{name}-static"), interface);
        }
    }
    text += "\n";
    for variable in ["dir", "configured_dir", "prefix", "escaped_prefix"] {
        _ = writeln!(text, "unset(_gantry_{variable})");
    }
    text + "cmake_policy(POP)\n"
}

/// `..` resolves to the prefix only if `dir` has no symbolic link, so a file at its configured
/// location uses the literal prefix. A relocated file starts from its real directory, because CMake
/// may have found it through a link such as `/lib`.
fn format_prefix_lookup(prefix: &Utf8Path, dir: &Utf8Path) -> String {
    format!(
        r#"get_filename_component(_gantry_dir "${{CMAKE_CURRENT_LIST_DIR}}" REALPATH)
get_filename_component(_gantry_configured_dir "{}" REALPATH)
if(_gantry_dir STREQUAL _gantry_configured_dir)
  set(_gantry_prefix "{}")
else()
  get_filename_component(_gantry_prefix "${{_gantry_dir}}/{}" ABSOLUTE)
endif()
string(REPLACE ">" "$<ANGLE-R>" _gantry_escaped_prefix "${{_gantry_prefix}}")
string(REPLACE "," "$<COMMA>" _gantry_escaped_prefix "${{_gantry_escaped_prefix}}")
"#,
        escape_string(dir.as_str()),
        escape_string(prefix.as_str().trim_end_matches('/')),
        make_relative(dir, prefix)
    )
}

/// Formats the version file. It accepts a request for this or an earlier version with the same
/// major number; before 1.0, with the same minor number.
pub fn format_version_file(built_project: BuiltProject) -> Result<String> {
    let version = &built_project.inputs.manifest.project.version;
    let mut numbers = version
        .split(|character: char| !character.is_ascii_digit())
        .map(|number| number.parse().unwrap_or(0u64));
    let (major, minor) = (numbers.next().unwrap_or(0), numbers.next().unwrap_or(0));
    let min_version = if major == 0 { format!("0.{minor}") } else { major.to_string() };
    let compiler = built_project.inputs.validated_settings.get_host_compiler()?;
    let pointer_size = compiler.get_predefined_macro("__SIZEOF_POINTER__").unwrap_or("8");
    Ok(format!(
        r#"# Written by Gantry.

set(PACKAGE_VERSION "{}")
if(PACKAGE_FIND_VERSION_RANGE)
  if(PACKAGE_VERSION VERSION_GREATER_EQUAL PACKAGE_FIND_VERSION_MIN
     AND (PACKAGE_VERSION VERSION_LESS PACKAGE_FIND_VERSION_MAX
          OR (PACKAGE_VERSION VERSION_EQUAL PACKAGE_FIND_VERSION_MAX
              AND PACKAGE_FIND_VERSION_RANGE_MAX STREQUAL "INCLUDE")))
    set(PACKAGE_VERSION_COMPATIBLE TRUE)
  endif()
elseif(PACKAGE_FIND_VERSION VERSION_GREATER_EQUAL {min_version}
       AND PACKAGE_FIND_VERSION VERSION_LESS_EQUAL PACKAGE_VERSION)
  set(PACKAGE_VERSION_COMPATIBLE TRUE)
  if(PACKAGE_FIND_VERSION VERSION_EQUAL PACKAGE_VERSION)
    set(PACKAGE_VERSION_EXACT TRUE)
  endif()
endif()
if(CMAKE_SIZEOF_VOID_P AND NOT CMAKE_SIZEOF_VOID_P EQUAL {pointer_size})
  set(PACKAGE_VERSION_UNSUITABLE TRUE)
endif()
"#,
        escape_string(version)
    ))
}

impl PathFormatter<'_> {
    fn format_target(&self, name: &str, interface: &Interface) -> String {
        // A whole-archive link requires an item of `INTERFACE_LINK_LIBRARIES`.
        let (kind, location, link) = match interface.link.split_first() {
            Some((Item::Library(library), rest))
                if !interface.is_header_only && !is_whole_archive(library) =>
            {
                let kind = if is_archive(library) { "STATIC" } else { "SHARED" };
                (kind, vec![self.format_path(&library.path, "prefix", escape_string)], rest)
            }
            _ => ("INTERFACE", Vec::new(), &interface.link[..]),
        };
        let dirs = interface.compile.iter().filter_map(|item| match item {
            Item::IncludeDir(dir)
                if *dir != "/usr/include"
                    || self.prefix.is_some_and(|prefix| dir.starts_with(prefix)) =>
            {
                Some(self.format_path(dir, "prefix", escape_list_item))
            }
            _ => None,
        });
        let options = flatten_packages(&interface.compile).filter_map(|item| match item {
            Item::Argument(argument) => Some(self.format_argument(argument)),
            Item::PackageIncludeDir(dir) => {
                Some(format!("-isystem {}", self.format_argument(dir.as_str())))
            }
            _ => None,
        });
        let options = options.collect::<Vec<_>>().join(" ");
        let options = if options.is_empty() { vec![] } else { vec![format!("SHELL:{options}")] };
        let indirect_libraries =
            interface.indirect_libraries.iter().filter(|_| kind != "INTERFACE");
        let indirect_libraries =
            indirect_libraries.map(|path| self.format_path(path, "prefix", escape_list_item));

        let mut text = format!("\nif(NOT TARGET {name})\n  add_library({name} {kind} IMPORTED)\n");
        let format_property = |property: &str, items: Vec<String>| {
            if items.is_empty() {
                return String::new();
            }
            format!(
                "  set_target_properties({name} PROPERTIES {property} \"{}\")\n",
                items.join(";")
            )
        };
        text += &format_property("IMPORTED_LOCATION", location);
        text += &format_property("IMPORTED_LINK_DEPENDENT_LIBRARIES", indirect_libraries.collect());
        text += &format_property("INTERFACE_INCLUDE_DIRECTORIES", dirs.collect());
        text += &format_property("INTERFACE_COMPILE_OPTIONS", options);
        let whole_archives = link.iter().filter_map(|item| match item {
            Item::Library(library) if is_whole_archive(library) => {
                let path = self.format_path(&library.path, "prefix", escape_list_item);
                Some(format!("-Wl,--whole-archive,{path},--no-whole-archive"))
            }
            _ => None,
        });
        let whole_archives: Vec<_> = whole_archives.collect();
        let libraries =
            format_property("INTERFACE_LINK_LIBRARIES", self.list_libraries(link, true));
        if whole_archives.is_empty() {
            return text + &libraries + "endif()\n";
        }
        // `$<LINK_LIBRARY>` is new in 3.24. Options precede all libraries, so they are a valid
        // position for a whole archive too.
        let options = format_property("INTERFACE_LINK_OPTIONS", whole_archives);
        let plain_libraries =
            format_property("INTERFACE_LINK_LIBRARIES", self.list_libraries(link, false));
        text + &format!(
            "  if(CMAKE_VERSION VERSION_LESS 3.24)\n  {options}  {plain_libraries}  else()\n  {libraries}  endif()\nendif()\n"
        )
    }

    /// CMake passes an item that starts with `-` to the shell verbatim, and treats any other as a
    /// library. An option and its value must therefore be one item.
    fn list_libraries(&self, link: &[Item], has_link_features: bool) -> Vec<String> {
        let mut items: Vec<String> = Vec::new();
        for item in flatten_packages(link) {
            match item {
                Item::Library(library) if has_link_features && is_whole_archive(library) => {
                    let path = self.format_path(
                        &library.path,
                        "escaped_prefix",
                        escape_expression_operand,
                    );
                    items.push(format!("$<LINK_LIBRARY:WHOLE_ARCHIVE,{path}>"));
                }
                Item::Library(library) => {
                    items.push(self.format_path(&library.path, "prefix", escape_list_item));
                }
                Item::Argument(argument) if argument.starts_with('-') => {
                    items.push(self.format_argument(argument));
                }
                Item::Argument(argument) => match items.last_mut() {
                    Some(last) if last.starts_with('-') && !argument.starts_with('/') => {
                        _ = write!(last, " {}", self.format_argument(argument));
                    }
                    _ => {
                        items.push(self.format_path(argument.as_ref(), "prefix", escape_list_item))
                    }
                },
                _ => {}
            }
        }
        items
    }

    /// Formats one shell token. A path that is used at run time gets no sysroot.
    fn format_argument(&self, argument: &str) -> String {
        let is_runtime_path = argument.starts_with("-D")
            || argument.contains("-rpath") && !argument.contains("-rpath-link");
        let segments = self.sysroots.split(argument).into_iter();
        let segments: Vec<_> =
            segments.map(|segment| escape_list_item(&shell_quote(segment))).collect();
        segments.join(if is_runtime_path { "" } else { "${CMAKE_SYSROOT}" })
    }

    /// `variable` is the name of the prefix variable, without `_gantry_`.
    fn format_path(&self, path: &Utf8Path, variable: &str, escape: fn(&str) -> String) -> String {
        let segments = self.sysroots.split(path.as_str());
        match self.prefix.and_then(|prefix| path.strip_prefix(prefix).ok()) {
            Some(rest) if segments.len() == 1 => {
                format!("${{_gantry_{variable}}}/{}", escape(rest.as_str()))
            }
            _ => segments.into_iter().map(escape).collect::<Vec<_>>().join("${CMAKE_SYSROOT}"),
        }
    }
}

fn is_archive(library: &Library) -> bool {
    library.path.extension() == Some("a")
}

fn is_whole_archive(library: &Library) -> bool {
    library.is_whole && is_archive(library)
}

/// Replaces each package with its flags, since CMake does not resolve pkg-config modules.
fn flatten_packages(items: &[Item]) -> impl Iterator<Item = &Item> {
    items.iter().flat_map(|item| match item {
        Item::Package { items, .. } => items,
        _ => std::slice::from_ref(item),
    })
}

/// Escapes `text` for a generator expression, which `>` would end and `,` would split.
fn escape_expression_operand(text: &str) -> String {
    let segments: Vec<_> = text.split('>').map(escape_list_item).collect();
    segments.join("$<ANGLE-R>").replace(',', "$<COMMA>")
}

/// Quotes with backslashes, which both the shell and CMake's `SHELL:` accept.
fn shell_quote(token: &str) -> String {
    let is_plain =
        |character: char| character.is_alphanumeric() || "-_=+,./:@%".contains(character);
    escape_characters(token, |character| !is_plain(character))
}

/// Escapes `text` for use between double quotes.
fn escape_string(text: &str) -> String {
    text.replace('\\', "\\\\").replace('"', "\\\"").replace('$', "\\$").replace('\n', "\\n")
}

/// Escapes one item of a list property, in which `$<` starts a generator expression.
fn escape_list_item(text: &str) -> String {
    escape_string(&text.replace("$<", "$<1:$><")).replace(';', "\\;")
}
