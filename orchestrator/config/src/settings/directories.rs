//! Expands the GNU installation directories, which can reference each other, as in `${prefix}/lib`.

use std::collections::BTreeMap;

use camino::{Utf8Path, Utf8PathBuf};
use gantry_diagnostics::diagnostic::Diagnostic;
use gantry_diagnostics::origin::Located;

use super::definition::Section;
use super::keys;

pub fn list_directory_names() -> impl Iterator<Item = &'static str> {
    keys::BUILT_IN_NAMES
        .iter()
        .filter(|(section, _)| *section == Section::Directories)
        .map(|(_, name)| *name)
}

/// `PATH_MAX` on Linux.
const MAX_PATH_LENGTH: usize = 4096;

pub struct DirectoryExpander<'a> {
    /// Returns the unexpanded value of a directory setting.
    pub get_raw_value: &'a dyn Fn(&str) -> Located<String>,
    pub project: &'a str,
    pub home: Option<&'a str>,
}

#[derive(Default)]
struct ExpansionState {
    /// The directories whose expansion is in progress, outermost first.
    stack: Vec<String>,
    expanded_directories: BTreeMap<String, String>,
}

impl DirectoryExpander<'_> {
    /// The absolute path of the directory `name`. A relative path is resolved against the prefix.
    pub fn expand_directory(&self, name: &str) -> Result<String, Diagnostic> {
        self.expand_recursively(name, &mut ExpansionState::default())
    }

    fn expand_recursively(
        &self,
        name: &str,
        state: &mut ExpansionState,
    ) -> Result<String, Diagnostic> {
        let ExpansionState { stack, expanded_directories } = state;
        if let Some(path) = expanded_directories.get(name) {
            return Ok(path.clone());
        }
        let raw_value = (self.get_raw_value)(name);
        if stack.iter().any(|outer| outer == name) {
            let error = Diagnostic::error(format!("the directory `{name}` refers to itself"));
            return Err(stack.iter().fold(error, |error, outer| {
                let raw_value = (self.get_raw_value)(outer);
                error.label(&raw_value.origin, format!("sets {outer} to `{}`", raw_value.value))
            }));
        }
        stack.push(name.into());
        let (mut path, mut rest) = match (raw_value.strip_prefix("~/"), self.home) {
            (Some(rest), Some(home)) => (format!("{home}/"), rest),
            _ => (String::new(), raw_value.as_str()),
        };
        while let Some((before, after)) = rest.split_once('$') {
            path.push_str(before);
            let (reference, has_brackets, after_reference) = split_reference(after);
            let referenced_name = reference.replace('_', "-");
            rest = after_reference;
            if matches!(reference, "PACKAGE" | "PACKAGE_TARNAME") {
                path.push_str(self.project);
            } else if list_directory_names().any(|name| name == referenced_name) {
                path.push_str(&self.expand_recursively(&referenced_name, state)?);
                if path.len() > MAX_PATH_LENGTH {
                    let message =
                        format!("the directory `{name}` is longer than {MAX_PATH_LENGTH} bytes");
                    return Err(Diagnostic::error(message).with_origin(&raw_value.origin));
                }
            } else if has_brackets {
                let error = Diagnostic::error(format!("there is no directory `{reference}`"));
                return Err(error
                    .with_origin(&raw_value.origin)
                    .suggest_closest(reference, list_directory_names()));
            } else {
                path.push('$');
                rest = after;
            }
        }
        path.push_str(rest);
        if !path.starts_with('/') {
            path = match name {
                // An empty `--prefix=` selects the root directory, as in `configure` scripts.
                "prefix" if path.is_empty() => "/".into(),
                "prefix" => {
                    return Err(Diagnostic::error("the prefix must be an absolute path")
                        .with_origin(&raw_value.origin)
                        .hint(format!("write `--prefix=\"$PWD/{path}\"`")));
                }
                _ => format!("{}/{path}", self.expand_recursively("prefix", state)?),
            };
        }
        let path: String = Utf8Path::new(&path).components().collect::<Utf8PathBuf>().into();
        state.stack.pop();
        state.expanded_directories.insert(name.into(), path.clone());
        Ok(path)
    }
}

/// Splits a leading `{name}`, `(name)` or `name` into the name, whether it has brackets, and the
/// rest.
fn split_reference(text: &str) -> (&str, bool, &str) {
    let bracketed_reference = [('{', '}'), ('(', ')')]
        .iter()
        .find_map(|&(opening, closing)| text.strip_prefix(opening)?.split_once(closing));
    if let Some((name, rest)) = bracketed_reference {
        return (name, true, rest);
    }
    let end = text.find(|character: char| !character.is_ascii_alphanumeric() && character != '_');
    let (name, rest) = text.split_at(end.unwrap_or(text.len()));
    (name, false, rest)
}

#[cfg(test)]
mod tests {
    use super::*;
    use gantry_diagnostics::origin::Origin;

    fn expand_with_overrides(name: &str, overrides: &[(&str, &str)]) -> Result<String, String> {
        let get_raw_value = |name: &str| {
            let definitions = keys::list_built_in_definitions();
            let defaults = definitions.iter().filter_map(|definition| {
                Some((definition.name.as_str(), definition.default.first()?.as_str()))
            });
            let matched_directory =
                overrides.iter().copied().chain(defaults).find(|(key, _)| *key == name);
            Located::new(matched_directory.unwrap().1.to_owned(), Origin::Default)
        };
        let expander = DirectoryExpander {
            get_raw_value: &get_raw_value,
            project: "demo",
            home: Some("/home/me"),
        };
        expander.expand_directory(name).map_err(|error| error.message)
    }

    #[test]
    fn expands_every_reference_syntax() {
        for libdir in ["${prefix}/lib64", "$(exec_prefix)/lib64/", "$prefix/lib64", "lib64"] {
            let overrides = [("prefix", "/opt/a b$c/"), ("libdir", libdir)];
            assert_eq!(expand_with_overrides("libdir", &overrides).unwrap(), "/opt/a b$c/lib64");
        }
        assert_eq!(expand_with_overrides("htmldir", &[("prefix", "")]).unwrap(), "/share/doc/demo");
        assert_eq!(
            expand_with_overrides("bindir", &[("prefix", "~/x")]).unwrap(),
            "/home/me/x/bin"
        );
    }

    #[test]
    fn rejects_reference_cycle() {
        let error = expand_with_overrides("bindir", &[("prefix", "${bindir}/..")]).unwrap_err();
        assert_eq!(error, "the directory `bindir` refers to itself");
    }
}
