//! Interprets the recipes of install hooks, such as `install-exec-hook`, into install entries.

use camino::Utf8Path;
use gantry_base::normalize_path;

use super::expand::{NEEDS_MAKE, Scope};
use super::importer::Importer;
use super::makefile::Makefile;
use super::model::{InstallContent, InstallEntry, Primary, Product};
use super::notes::abbreviate_text;
use super::paths::{self, get_file_name};
use crate::analysis::BUILD_DIR;
use crate::decision_diagram::{Guard, NEVER};
use crate::interpreter::{self, DESTDIR, ProgramInvocation};
use crate::text;

/// In execution order.
const HOOKS: [&str; 4] =
    ["install-exec-local", "install-data-local", "install-exec-hook", "install-data-hook"];

/// Returns the installed path that the argument `token` of `invocation` refers to.
fn get_installed_path(invocation: &ProgramInvocation, token: &str) -> Option<String> {
    let path = normalize_path(&Utf8Path::new(&invocation.directory).join(token));
    path.as_str().strip_prefix(DESTDIR).map(String::from)
}

fn make_install_entry(
    condition: Guard,
    path: &str,
    content: InstallContent,
) -> Option<InstallEntry> {
    let (destination, name) = path.rsplit_once('/').filter(|(_, name)| !text::has_symbols(name))?;
    Some(InstallEntry {
        condition,
        destination: destination.to_owned(),
        name: name.to_owned(),
        content,
    })
}

/// Whether the argument `token`, which resolves to `path`, is a directory.
fn is_directory_argument(token: &str, path: &str, entries: &[InstallEntry]) -> bool {
    token.ends_with('/')
        || text::parse_symbol(path).is_some()
        || entries.iter().any(|entry| entry.destination == path)
}

impl Importer<'_> {
    pub fn interpret_hooks(&mut self, makefile: &Makefile, entries: &mut Vec<InstallEntry>) {
        let mut hook_rules = Vec::new();
        for hook in HOOKS {
            hook_rules.extend(self.take_rules(makefile, hook).into_iter().map(|rule| (hook, rule)));
        }
        for (hook, rule_target) in hook_rules {
            let location = &rule_target.get_rule().location;
            let lines = self.expand_recipe(
                &mut Scope::new(makefile, location),
                &rule_target.get_rule().recipe,
                rule_target.condition,
            );
            let mut untranslated_commands: Vec<_> = self
                .expand_prerequisites(&rule_target)
                .into_iter()
                .map(|(_, token)| token)
                .filter(|token| {
                    paths::get_build_path(makefile, token)
                        .is_some_and(|path| path.extension().is_none() && self.has_recipe(&path))
                })
                .collect();
            for line in lines {
                let condition = self.diagram().and(rule_target.condition, line.condition);
                let installed_files: Vec<_> = entries
                    .iter()
                    .map(|entry| (entry.condition, entry.get_path()))
                    .chain(self.list_installed_programs(makefile))
                    .collect();
                let trace = interpreter::interpret_recipe(
                    self.analysis,
                    self.root,
                    &makefile.dir,
                    (condition, &line.text),
                    installed_files,
                );
                untranslated_commands.extend(trace.unknown);
                for invocation in trace.invocations {
                    if self.apply_invocation(makefile, &invocation, entries).is_none() {
                        untranslated_commands.push(invocation.arguments.join(" "));
                    }
                }
            }
            if let Some(first_command) = untranslated_commands.first() {
                let first_command = abbreviate_text(
                    &first_command.replace(DESTDIR, "").replace(NEEDS_MAKE, "make"),
                );
                self.report_untranslated(
                    location,
                    format!("part of `{hook}`, such as `{first_command}`"),
                );
            }
        }
    }

    fn list_installed_programs(&self, makefile: &Makefile) -> Vec<(Guard, String)> {
        let programs =
            self.get_products(makefile).into_iter().filter(|product| product.is_program());
        let get_install_path = |product: Product| {
            let dir = product
                .install_dir
                .simplify_under(self.diagram(), product.install_guard)
                .to_unconditional()?;
            Some((product.install_guard, format!("{dir}/{}", product.get_stem())))
        };
        programs.filter_map(get_install_path).collect()
    }

    /// Applies the effect of `invocation` to `entries`. Returns `None` if the command is not
    /// modeled.
    fn apply_invocation(
        &mut self,
        makefile: &Makefile,
        invocation: &ProgramInvocation,
        entries: &mut Vec<InstallEntry>,
    ) -> Option<()> {
        let (program, mut tokens) =
            (invocation.arguments.first()?, invocation.arguments[1..].iter());
        let (mut options, mut operands, mut mode) = (String::new(), Vec::new(), None);
        while let Some(token) = tokens.next() {
            match token.strip_prefix('-') {
                Some("m") => mode = tokens.next().cloned(),
                Some(flags) => options.push_str(flags),
                None => operands.push(token.as_str()),
            }
        }
        let has_only_options =
            |allowed: &str| options.chars().all(|character| allowed.contains(character));
        let condition = invocation.guard;
        match (get_file_name(program), &operands[..]) {
            ("ln", [target, link]) if options.contains('s') && has_only_options("sfn") => {
                let mut path =
                    get_installed_path(invocation, link).filter(|_| !target.contains(DESTDIR))?;
                if get_file_name(link) == "." || is_directory_argument(link, &path, entries) {
                    path = format!("{path}/{}", get_file_name(target));
                }
                let link = path;
                self.take_entries(entries, condition, &link);
                entries.push(make_install_entry(
                    condition,
                    &link,
                    InstallContent::Symlink((*target).to_owned()),
                )?);
            }
            ("rm", _) if has_only_options("f") => {
                for path in operands
                    .iter()
                    .map(|token| get_installed_path(invocation, token))
                    .collect::<Option<Vec<_>>>()?
                {
                    if self.take_entries(entries, condition, &path).is_empty() {
                        self.remove_product(condition, &path)?;
                    }
                }
            }
            ("mv", [from, to]) if has_only_options("f") => {
                let (from, to) =
                    get_installed_path(invocation, from).zip(get_installed_path(invocation, to))?;
                let moved_entries = Some(self.take_entries(entries, condition, &from))
                    .filter(|removed_entries| !removed_entries.is_empty())?;
                entries.extend(
                    moved_entries.into_iter().filter_map(|entry| {
                        make_install_entry(entry.condition, &to, entry.content)
                    }),
                );
            }
            ("mkdir" | "install", _)
                if mode.is_none() && (program.ends_with("mkdir") || options.contains('d')) =>
            {
                for to in operands.iter().map(|token| get_installed_path(invocation, token)) {
                    entries.push(InstallEntry {
                        condition,
                        destination: to?,
                        name: String::new(),
                        content: InstallContent::Directory,
                    });
                }
            }
            ("install" | "cp", [sources @ .., to])
                if has_only_options("cfp") && !sources.is_empty() =>
            {
                let is_in_build =
                    invocation.directory == paths::join_root(BUILD_DIR, &makefile.dir);
                let path = get_installed_path(invocation, to).filter(|_| is_in_build)?;
                let is_directory_target =
                    sources.len() > 1 || is_directory_argument(to, &path, entries);
                let mode = mode.or(program.ends_with("install").then(|| "755".to_owned()));
                for source in sources {
                    let is_built = paths::get_build_path(makefile, source)
                        .is_some_and(|path| self.products.contains_key(&path));
                    let source_path = self.resolve_file(makefile, source).path;
                    if is_built || source.contains(DESTDIR) || text::has_symbols(&source_path) {
                        return None;
                    }
                    let path = if is_directory_target {
                        format!("{path}/{}", get_file_name(source))
                    } else {
                        path.clone()
                    };
                    entries.push(make_install_entry(
                        condition,
                        &path,
                        InstallContent::File(source_path, mode.clone()),
                    )?);
                }
            }
            _ => return None,
        }
        Some(())
    }

    /// Uninstalls the program or library at `path`; these have no install entry. Returns `None` if
    /// `path` is only one file of a shared library.
    fn remove_product(&mut self, condition: Guard, path: &str) -> Option<()> {
        let (dir, name) = path.rsplit_once('/').filter(|_| !path.contains('*'))?;
        let diagram = &self.analysis.diagram;
        for product in self.products.values_mut() {
            let is_in_dir = || {
                let install_dir = product
                    .install_dir
                    .simplify_under(diagram, product.install_guard)
                    .to_unconditional();
                install_dir.is_some_and(|install_dir| install_dir == dir)
            };
            let Some(rest) = name.strip_prefix(product.get_stem()).filter(|_| is_in_dir()) else {
                continue;
            };
            match (product.primary, rest) {
                (Primary::Programs, "") | (Primary::Libraries, ".a") => {
                    product.install_guard = diagram.and_not(product.install_guard, condition)
                }
                (Primary::LibtoolLibraries, ".a") => product.link.disable_static(condition),
                (Primary::LibtoolLibraries, _) if rest.starts_with(".so") => return None,
                _ => {}
            }
        }
        Some(())
    }

    /// Removes and returns the entries at `path`, under `condition`.
    fn take_entries(
        &self,
        entries: &mut [InstallEntry],
        condition: Guard,
        path: &str,
    ) -> Vec<InstallEntry> {
        let mut removed_entries = Vec::new();
        for entry in entries.iter_mut().filter(|entry| entry.get_path() == path) {
            let overlap = self.diagram().and(entry.condition, condition);
            if overlap != NEVER {
                removed_entries.push(InstallEntry { condition: overlap, ..entry.clone() });
            }
            entry.condition = self.diagram().and_not(entry.condition, condition);
        }
        removed_entries
    }
}
