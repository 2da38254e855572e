//! Translates headers, data, scripts and man pages into `[[install]]` tables.

use std::os::unix::fs::PermissionsExt;
use std::rc::Rc;

use indexmap::IndexMap;

use super::importer::Importer;
use super::makefile::Makefile;
use super::model::{InstallContent, InstallEntry};
use super::paths::{self, get_file_name};
use super::products::{PrimaryVariable, find_primary_variables};
use crate::analysis::{GuardedArguments, SOURCE_DIR};
use crate::decision_diagram::{Guard, NEVER};
use crate::document::Item;
use crate::text;

/// Primaries that need tools which Gantry does not run.
const UNSUPPORTED_PRIMARIES: [&str; 4] = ["TEXINFOS", "JAVA", "LISP", "PYTHON"];

impl Importer<'_> {
    pub fn emit_install_rules(&mut self, makefile: &Rc<Makefile>) {
        let mut entries = Vec::new();
        for primary in ["HEADERS", "DATA", "SCRIPTS", "MANS"] {
            for declaration in find_primary_variables(makefile, primary) {
                entries.extend(self.collect_install_entries(makefile, &declaration, primary));
            }
        }
        for declaration in UNSUPPORTED_PRIMARIES
            .iter()
            .flat_map(|primary| find_primary_variables(makefile, primary))
        {
            let is_used = declaration.prefix == "info"
                || self.get_install_dir(makefile, &declaration).is_some();
            if is_used && !self.get_tokens(makefile, declaration.variable).is_empty() {
                self.report_untranslated(
                    &makefile.get_location(declaration.variable),
                    format!("`{}`", declaration.variable),
                );
            }
        }
        if self.is_install_enabled(makefile) {
            self.interpret_hooks(makefile, &mut entries);
            self.emit_install_tables(makefile, entries);
        }
    }

    fn collect_install_entries(
        &mut self,
        makefile: &Makefile,
        declaration: &PrimaryVariable,
        primary: &str,
    ) -> Vec<InstallEntry> {
        let section = declaration.prefix.strip_prefix("man").filter(|_| primary == "MANS");
        let dir = match section {
            Some(_) => Some(self.get_value(makefile, "mandir")),
            None => self.get_install_dir(makefile, declaration),
        };
        let (tokens, mut entries) = (self.get_tokens(makefile, declaration.variable), Vec::new());
        let Some(dir) = dir else {
            for (_, token) in tokens.iter().filter(|_| declaration.prefix == "noinst") {
                self.add_default_goal(makefile, token, primary == "HEADERS");
            }
            return entries;
        };
        let location = makefile.get_location(declaration.variable);
        for (guard, token) in tokens {
            let resolved_file = self.resolve_file(makefile, &token);
            if let Some(index) = resolved_file.producer {
                self.commands[index].is_default = true;
            }
            let mode = match primary {
                "SCRIPTS" => Some("755".to_owned()),
                _ => self.is_executable(&resolved_file.path).then(|| "644".to_owned()),
            };
            let relative_path =
                token.strip_prefix(&paths::join_root(SOURCE_DIR, &makefile.dir)).unwrap_or(&token);
            let name = if declaration.keeps_directories {
                relative_path.trim_start_matches('/')
            } else {
                get_file_name(&token)
            };
            let (directory, name) = match section {
                Some(section) => locate_man_page(section, name),
                None => (String::new(), name.to_owned()),
            };
            for (condition, destination) in
                self.split_tokens(&dir.apply_guard(self.diagram(), guard), &location)
            {
                let (destination, content) = (
                    destination.trim_end_matches('/').to_owned() + &directory,
                    InstallContent::File(resolved_file.path.clone(), mode.clone()),
                );
                entries.push(InstallEntry { condition, destination, name: name.clone(), content });
            }
        }
        entries
    }

    fn is_executable(&self, full_path: &str) -> bool {
        let path = full_path
            .strip_prefix(SOURCE_DIR)
            .map(|relative_path| self.root.join(relative_path.trim_start_matches('/')));
        path.and_then(|path| path.metadata().ok())
            .is_some_and(|metadata| metadata.permissions().mode() & 0o100 != 0)
    }

    fn emit_install_tables(&mut self, makefile: &Makefile, mut entries: Vec<InstallEntry>) {
        entries.retain(|entry| entry.condition != NEVER);
        // Grouped by destination and by the keys `from`, `rename` and `mode`.
        let mut files = IndexMap::<_, GuardedArguments>::new();
        let mut link_guards = IndexMap::<_, Guard>::new();
        for InstallEntry { condition, destination, name, content } in &entries {
            match content {
                InstallContent::File(source, mode) => {
                    let base_dir =
                        source.strip_suffix(name).and_then(|base_dir| base_dir.strip_suffix('/'));
                    let has_name = base_dir.is_some() || text::parse_symbol(source).is_some();
                    let is_nested = |other: &InstallEntry| {
                        other.destination == *destination && other.name.contains('/')
                    };
                    let base_dir = base_dir.filter(|base_dir| {
                        let is_makefile_dir =
                            *base_dir == paths::join_root(SOURCE_DIR, &makefile.dir);
                        name.contains('/') || is_makefile_dir && entries.iter().any(is_nested)
                    });
                    let keys = [
                        base_dir.map(|dir| paths::format_path(makefile, dir)),
                        (!has_name).then(|| name.clone()),
                        mode.clone(),
                    ];
                    files
                        .entry((destination, keys))
                        .or_default()
                        .push((*condition, paths::format_path(makefile, source)));
                }
                InstallContent::Symlink(link_target) => {
                    let combined_guard =
                        link_guards.entry((destination, name, link_target)).or_default();
                    *combined_guard = self.diagram().or(*combined_guard, *condition);
                }
                InstallContent::Directory => {
                    let creates_directory = |other: &InstallEntry| {
                        !other.name.is_empty()
                            && other.destination == *destination
                            && self.diagram().implies(*condition, other.condition)
                    };
                    if !entries.iter().any(creates_directory) {
                        self.add_table(
                            &makefile.dir,
                            &["install"],
                            *condition,
                            vec![("to", Item::from_text(destination))],
                        );
                    }
                }
            }
        }
        for ((destination, keys), files) in files {
            let condition = self.diagram().or_all(files.iter().map(|(guard, _)| *guard));
            let mut table_keys = vec![
                ("to", Item::from_text(destination)),
                ("files", Item::List(self.deduplicate_tokens(files))),
            ];
            let optional_keys = ["from", "rename", "mode"].into_iter().zip(keys);
            table_keys.extend(
                optional_keys.filter_map(|(key, value)| Some((key, Item::from_text(&value?)))),
            );
            self.add_table(&makefile.dir, &["install"], condition, table_keys);
        }
        let mut links = IndexMap::<_, Vec<_>>::new();
        for ((destination, name, link_target), condition) in link_guards {
            links
                .entry((destination, condition))
                .or_default()
                .push((name.clone(), Item::from_text(link_target)));
        }
        for ((destination, condition), links) in links {
            let keys = vec![("to", Item::from_text(destination)), ("links", Item::Table(links))];
            self.add_table(&makefile.dir, &["install"], condition, keys);
        }
    }
}

/// Returns a man page's directory under `mandir`, and its installed name. `section` is empty for
/// `man_MANS`.
fn locate_man_page(section: &str, name: &str) -> (String, String) {
    let (stem, extension) = name.rsplit_once('.').unwrap_or((name, ""));
    let section = if section.is_empty() { extension.get(..1).unwrap_or("") } else { section };
    let name =
        if extension.starts_with(section) { name.to_owned() } else { format!("{stem}.{section}") };
    (format!("/man{section}"), name)
}
