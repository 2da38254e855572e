//! Parses the name, version and requirements of the `.pc` files in a package.

use std::collections::BTreeSet;

use crate::Tree;

pub struct Module {
    pub name: String,
    /// `None` if the version refers to a variable.
    pub version: Option<String>,
    requires: Vec<String>,
}

pub fn list_provided_modules(tree: &Tree) -> impl Iterator<Item = Module> {
    tree.0.iter().filter_map(|(path, entry)| {
        let is_in_pkgconfig_dir = path.parent()?.ends_with("pkgconfig");
        let name = path.file_name()?.strip_suffix(".pc").filter(|_| is_in_pkgconfig_dir)?;
        Some(Module::parse(name, &String::from_utf8_lossy(&entry.content.read().ok()?)))
    })
}

/// Returns the modules that the `.pc` files in `tree` require and do not provide.
pub fn list_required_modules(tree: &Tree) -> BTreeSet<String> {
    let (provided_names, requirements): (Vec<_>, Vec<_>) =
        list_provided_modules(tree).map(|module| (module.name, module.requires)).unzip();
    requirements.into_iter().flatten().filter(|name| !provided_names.contains(name)).collect()
}

impl Module {
    fn parse(name: &str, text: &str) -> Module {
        let mut module = Module { name: name.to_owned(), version: None, requires: Vec::new() };
        let is_literal = |token: &&str| !token.contains('$');
        for line in text.lines().filter_map(|line| line.split('#').next()) {
            match line.split_once(':').map(|(field, value)| (field.trim(), value)) {
                Some(("Version", value)) => {
                    let version = value.split_whitespace().next().filter(is_literal);
                    module.version = version.map(str::to_owned);
                }
                Some(("Requires" | "Requires.private", list)) => {
                    module
                        .requires
                        .extend(parse_module_names(list).filter(is_literal).map(str::to_owned));
                }
                _ => {}
            }
        }
        module
    }
}

/// Returns the names in a list such as `a >= 1, b c`. The token after an operator is a version.
fn parse_module_names(list: &str) -> impl Iterator<Item = &str> {
    let segments = list.split(['<', '=', '>', '!']).enumerate();
    segments.flat_map(|(index, segment)| {
        let tokens = segment.split(|character: char| character == ',' || character.is_whitespace());
        tokens.filter(|token| !token.is_empty()).skip(index.min(1))
    })
}

#[cfg(test)]
mod tests {
    use super::Module;

    #[test]
    fn parse_ignores_versions_variables_and_comments() {
        let text = "v=1\nVersion: 2.5 # x\r\nRequires: a >= 1.2, b c<3 ${d}\n\
            # Requires: e\nRequires.private: f = ${v},g\n";
        let module = Module::parse("m", text);
        assert_eq!(module.version.as_deref(), Some("2.5"));
        assert_eq!(module.requires, ["a", "b", "c", "f", "g"]);
    }
}
