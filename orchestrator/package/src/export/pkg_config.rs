//! Formats a `.pc` file.

use camino::Utf8Path;
use gantry_config::manifest::make_relative;
use gantry_config::settings::{Key, keys, types};
use gantry_diagnostics::diagnostic::{Diagnostic, Result};
use gantry_plan::plan::placement::normalize_absolute_path;
use indexmap::IndexSet;

use super::interface::{Interface, Item, Library};
use super::{Export, PrefixMode, escape_characters};
use crate::sysroot::Sysroots;
use crate::{BuiltProject, collapse_whitespace};

/// The directory variables, most general first.
const DIRECTORY_VARIABLES: [Key<types::Directory>; 3] =
    [keys::PREFIX, keys::LIBDIR, keys::INCLUDEDIR];

struct PathFormatter<'a> {
    built_project: BuiltProject<'a>,
    /// Removed from paths, because pkg-config adds the consumer's sysroot.
    sysroots: &'a Sysroots,
}

/// Formats the `.pc` file of `export`, to be installed in `dir`.
pub fn format_pc_file(
    built_project: BuiltProject,
    export: &Export,
    prefix: PrefixMode,
    dir: &Utf8Path,
    sysroots: &Sysroots,
) -> Result<String> {
    let formatter = PathFormatter { built_project, sysroots };
    let project = &built_project.inputs.manifest.project;
    let install_prefix = built_project.get_directory(keys::PREFIX);
    let mut lines = Vec::new();
    for (index, name) in DIRECTORY_VARIABLES.into_iter().enumerate() {
        let directory = normalize_absolute_path(built_project.get_directory(name));
        let is_relative = prefix == PrefixMode::Relocatable
            && (index == 0 || !directory.starts_with(install_prefix));
        let value = if is_relative {
            format!("${{pcfiledir}}/{}", escape_argument(make_relative(dir, &directory).as_str()))
        } else {
            formatter.format_path(&directory, &DIRECTORY_VARIABLES[..index.min(1)])
        };
        lines.push(format!("{name}={value}"));
    }

    let Export { default: Interface { compile, link, indirect_libraries, .. }, .. } = export;
    let private_items = list_private_items(export);
    let mut libs = formatter.format_flags(link);
    let indirect_directories = indirect_libraries.iter().filter_map(|path| path.parent());
    for directory in indirect_directories.collect::<IndexSet<_>>() {
        if !directory.as_str().contains(',') {
            let directory = formatter.format_path(directory, &DIRECTORY_VARIABLES);
            libs.push(format!("-Wl,-rpath-link,${{pc_sysrootdir}}{directory}"));
        }
    }
    let requires = list_required_modules(link);
    let mut requires_private = list_required_modules(&private_items);
    requires_private.retain(|module| !requires.contains(module));
    let fields = [
        ("Name", escape_field(&export.name)),
        ("Description", escape_field(&export.description)),
        ("URL", escape_field(project.homepage.as_deref().unwrap_or_default())),
        ("Version", escape_field(&project.version)),
        ("Requires", escape_field(&requires.join(", "))),
        ("Requires.private", escape_field(&requires_private.join(", "))),
        ("Cflags", formatter.format_flags(compile).join(" ")),
        ("Libs", libs.join(" ")),
        ("Libs.private", formatter.format_flags(&private_items).join(" ")),
    ];
    if fields.iter().any(|(_, value)| value.contains("${dollar}")) {
        lines.push("dollar=$".to_owned());
    }
    lines.push(String::new());
    let present_fields =
        fields.iter().filter(|(name, value)| !value.is_empty() || *name == "Description");
    lines.extend(present_fields.map(|(name, value)| format!("{name}: {value}")));
    if let Some(line) = lines.iter().find(|line| line.contains(['\n', '\r'])) {
        let message = format!("`{}.pc` cannot contain a line break", export.name);
        let hint = "remove it from the directory or flag, or set `install = { export = false }` on the library";
        return Err(Diagnostic::error(message)
            .note(line.escape_debug().to_string())
            .hint(hint)
            .into());
    }
    Ok(lines.join("\n") + "\n")
}

/// Returns the items that `--static` appends to `Libs`, whose `-l` flags already match either form.
fn list_private_items(export: &Export) -> Vec<Item> {
    let public_items = &export.default.link;
    let Some(interface) = &export.fully_static else { return Vec::new() };
    let is_exported_library = |index| index == 0 && !interface.is_header_only;
    // A second copy of a whole archive would define each of its symbols twice.
    let is_repeated = |index, item: &Item| match item {
        Item::Library(library) if library.is_whole || is_exported_library(index) => {
            public_items.iter().any(|other| match other {
                Item::Library(other) if other.search.is_some() => {
                    other.unit == library.unit && get_stem(other) == get_stem(library)
                }
                _ => other == item,
            })
        }
        Item::Argument(argument) => {
            argument.contains("whole-archive") && public_items.contains(item)
        }
        _ => false,
    };
    if interface.link == *public_items {
        return Vec::new();
    }
    let items = interface.link.iter().enumerate();
    items.filter(|(index, item)| !is_repeated(*index, item)).map(|(_, item)| item.clone()).collect()
}

/// Returns the `-l` name that both forms of `library` share.
fn get_stem(library: &Library) -> Option<&str> {
    match &library.search {
        Some((_, name)) => Some(name),
        None => library.path.file_stem()?.strip_prefix("lib"),
    }
}

fn list_required_modules(items: &[Item]) -> Vec<&str> {
    let lists = items.iter().flat_map(|item| match item {
        Item::Package { requirements, .. } => requirements.as_slice(),
        _ => &[],
    });
    lists.map(String::as_str).collect::<IndexSet<_>>().into_iter().collect()
}

impl PathFormatter<'_> {
    fn format_flags(&self, items: &[Item]) -> Vec<String> {
        let mut flags: Vec<String> = Vec::new();
        for item in items {
            match item {
                Item::Argument(argument) => {
                    flags.push(escape_argument(&self.sysroots.strip(argument)))
                }
                Item::IncludeDir(dir) | Item::PackageIncludeDir(dir) => {
                    flags.push(format!("-I{}", self.format_path(dir, &DIRECTORY_VARIABLES)));
                }
                Item::Library(library) => self.add_library(library, &mut flags),
                Item::Package { .. } => {}
            }
        }
        flags
    }

    fn add_library(&self, library: &Library, flags: &mut Vec<String>) {
        let Library { path, search, is_whole, .. } = library;
        let (directory, name) = match (search, path.parent().zip(path.file_name())) {
            (Some((directory, name)), _) => (directory.as_path(), escape_argument(name)),
            (None, Some((directory, name))) if *is_whole => {
                (directory, format!(":{}", escape_argument(name)))
            }
            _ => return flags.push(self.format_path(path, &DIRECTORY_VARIABLES)),
        };
        let search_flag = format!("-L{}", self.format_path(directory, &DIRECTORY_VARIABLES));
        if *is_whole {
            // pkgconf joins adjacent `-Wl,` flags, and could then not drop this one's duplicate
            // from another module. The `-L` on each side prevents that.
            let region = format!("-Wl,--whole-archive,-l{name},--no-whole-archive");
            return flags.extend([search_flag.clone(), region, search_flag]);
        }
        if !flags.contains(&search_flag) {
            flags.insert(0, search_flag);
        }
        flags.push(format!("-l{name}"));
    }

    /// Formats `path` relative to the last variable in `names` whose directory contains it, so that
    /// consumers can redefine the variables.
    fn format_path(&self, path: &Utf8Path, names: &[Key<types::Directory>]) -> String {
        let format_relative = |name: &Key<types::Directory>| {
            let rest = path.strip_prefix(self.built_project.get_directory(*name)).ok()?;
            let slash = if rest == "" { "" } else { "/" };
            Some(format!("${{{name}}}{slash}{}", escape_argument(rest.as_str())))
        };
        names.iter().rev().find_map(format_relative).unwrap_or_else(|| {
            escape_argument(self.sysroots.strip(path.as_str()).trim_end_matches('/'))
        })
    }
}

/// Escapes one argument. The backslash before `{` prevents `${` from starting a variable.
fn escape_argument(argument: &str) -> String {
    let is_special =
        |character: char| matches!(character, ' ' | '\t' | '\\' | '"' | '\'' | '#' | '{');
    escape_characters(argument, is_special)
}

/// Escapes a single-line field. A trailing backslash would continue the line.
fn escape_field(text: &str) -> String {
    let line = collapse_whitespace(text)
        .replace("\\#", "\\ #")
        .replace('#', "\\#")
        .replace("${", "${dollar}{");
    if line.ends_with('\\') { line + " " } else { line }
}
