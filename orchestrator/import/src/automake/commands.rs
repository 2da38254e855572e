//! Resolves files, and translates the rules that generate them into `command` targets. The two are
//! mutually recursive: a rule's prerequisites are resolved in turn.

use std::rc::Rc;

use camino::{Utf8Path, Utf8PathBuf};
use gantry_config::manifest::make_relative;
use indexmap::IndexMap;

use super::expand::{NEEDS_MAKE, NamingMode, Scope};
use super::importer::Importer;
use super::location::{Location, MAX_DEPTH};
use super::makefile::Makefile;
use super::model::{Command, Keys, RuleInstance, RuleResult};
use super::paths::{self, Tree, classify_path, get_file_name, is_object, join_root};
use super::quoting::{QuotedChar, Quoting, annotate_quoting, to_symbolic_text};
use super::recipe::{RecipeLine, is_redundant_setup};
use super::rules::is_build_system_file;
use crate::analysis::{BUILD_DIR, GuardedArguments, SOURCE_DIR, Template, VariableKind};
use crate::decision_diagram::{ALWAYS, Guard, NEVER};
use crate::document::Item;
use crate::interpreter::DESTDIR;
use crate::text::{self, SymbolicText};

const SHELL_BUILTINS: [&str; 10] =
    ["cd", ":", ".", "exec", "eval", "set", "export", "!", "{", "exit"];

/// A resolved source or prerequisite.
pub struct ResolvedFile {
    /// The full path.
    pub path: String,
    /// The index of the command that generates the file.
    pub producer: Option<usize>,
}

impl Importer<'_> {
    /// Returns the index of the new command, or the rule's location if it is untranslatable.
    pub fn add_command(&mut self, instance: RuleInstance) -> Result<usize, Location> {
        let RuleInstance { makefile, location, condition, outputs, .. } = &instance;
        let target = make_relative(&makefile.dir, &outputs[0]).into_string();
        let is_inside =
            |path: &Utf8PathBuf| path.starts_with(&makefile.dir) && *path != makefile.dir;
        if !outputs.iter().all(is_inside)
            || target.starts_with("..")
            || self.is_phony(makefile, &target)
        {
            return Err(location.clone());
        }
        let mut inputs = GuardedArguments::new();
        let mut needs = GuardedArguments::new();
        let mut prerequisite_paths = GuardedArguments::new();
        let mut always_runs = false;
        let mut programs = Vec::new();
        for (guard, token) in
            instance.prerequisites.iter().filter(|(_, token)| !is_build_system_file(token))
        {
            let product =
                paths::get_build_path(makefile, token).and_then(|path| self.products.get(&path));
            if let Some(product) = product {
                if !product.is_program() {
                    return Err(location.clone());
                }
                needs.push((*guard, product.name.clone()));
                prerequisite_paths.push((*guard, paths::join_root(BUILD_DIR, &product.path)));
                programs.push(product.path.clone());
            } else if self.is_phony(makefile, token) {
                always_runs = true;
            } else {
                let resolved_file = self.resolve_file(makefile, token);
                needs.extend(
                    resolved_file.producer.map(|index| (*guard, self.commands[index].name.clone())),
                );
                inputs.push((*guard, paths::format_path(makefile, &resolved_file.path)));
                prerequisite_paths.push((*guard, resolved_file.path));
            }
        }
        prerequisite_paths.reverse();
        let first_input =
            self.select_last(&prerequisite_paths).simplify_under(self.diagram(), *condition);
        let mut scope = Scope::new(makefile, location);
        let all_inputs: SymbolicText = self.intern_reference("inputs").as_str().into();
        let get_parent =
            |path: &str| path.rsplit_once('/').map_or(".", |(parent, _)| parent).to_owned();
        let stem = match &*instance.stem {
            "" => Utf8Path::new(&target).with_extension("").into_string(),
            stem => stem.to_owned(),
        };
        scope.automatic = vec![
            ("@", target.as_str().into()),
            ("@D", get_parent(&target).as_str().into()),
            ("@F", get_file_name(&target).into()),
            ("*", stem.as_str().into()),
            ("*D", get_parent(&stem).as_str().into()),
            ("*F", get_file_name(&stem).into()),
            ("<D", first_input.map_strings(get_parent)),
            ("<F", first_input.map_strings(|path| get_file_name(path).to_owned())),
            ("<", first_input),
            ("^", all_inputs.clone()),
            ("+", all_inputs.clone()),
            ("?", all_inputs),
        ];

        let (mut keys, runs_by_path) = self
            .make_command_keys(&mut scope, (*condition, &instance.recipe), &target)
            .ok_or_else(|| location.clone())?;
        for path in programs.iter().filter(|_| runs_by_path) {
            self.products[path].is_run_by_path = true;
        }
        needs.extend(self.copy_referenced_headers(makefile, &instance.recipe));
        let exported_variables = self.get_exported_variables(makefile);
        match keys.iter_mut().find(|(key, _)| *key == "environment") {
            Some((_, Item::Table(variables))) => variables.extend(exported_variables),
            _ => keys.push(("environment", Item::Table(exported_variables))),
        }
        let name = self.reserve_target_name(&[&target, outputs[0].as_str()]);
        needs.retain(|(_, dependency)| self.add_dependency(&name, dependency));
        keys.push(("inputs", Item::List(self.deduplicate_tokens(inputs))));
        keys.push(("needs", Item::List(self.deduplicate_tokens(needs))));
        keys.push(("always", Item::Switch(if always_runs { ALWAYS } else { NEVER })));
        let (makefile, condition, outputs) = (makefile.clone(), *condition, outputs.clone());
        self.commands.push(Command {
            name,
            makefile,
            condition,
            outputs,
            keys,
            ..Command::default()
        });
        Ok(self.commands.len() - 1)
    }

    /// Gantry generates configuration headers in `include/`. Returns commands that copy those that
    /// `recipe` names to the path that make uses.
    fn copy_referenced_headers(
        &mut self,
        makefile: &Makefile,
        recipe: &[(Guard, String)],
    ) -> GuardedArguments {
        let is_separator =
            |character: char| character.is_whitespace() || "<|;&()`".contains(character);
        let tokens = recipe.iter().flat_map(|(_, line)| line.split(is_separator));
        let referenced_paths: Vec<_> =
            tokens.filter_map(|token| paths::get_build_path(makefile, token)).collect();
        let mut headers = self.analysis.headers.clone();
        headers.retain(|header| referenced_paths.iter().any(|path| *path == header.output));
        headers.iter().map(|header| (header.guard, self.add_header_copy(header))).collect()
    }

    fn add_header_copy(&mut self, header: &Template) -> String {
        let path = Utf8PathBuf::from(&header.output);
        if let Some(existing_command) =
            self.commands.iter().find(|command| command.outputs.contains(&path))
        {
            return existing_command.name.clone();
        }
        let source_path = self.get_configured_path(&path).unwrap_or_default();
        let name = self.reserve_target_name(&[path.as_str()]);
        self.commands.push(Command {
            name: name.clone(),
            makefile: self.makefiles[0].clone(),
            condition: header.guard,
            keys: vec![
                ("command", Item::from_tokens(&["cp", &source_path, path.as_str()])),
                ("inputs", Item::from_tokens(&[&source_path])),
            ],
            outputs: vec![path],
            is_default: false,
            precedes_compiles: true,
        });
        name
    }

    /// Returns the environment variables that `makefile` and its ancestors export.
    pub fn get_exported_variables(&mut self, makefile: &Makefile) -> Vec<(String, Item)> {
        let mut variables = IndexMap::new();
        for ancestor in
            self.makefiles.clone().iter().filter(|other| makefile.dir.starts_with(&other.dir))
        {
            for (condition, name) in &ancestor.exports {
                let value = self.get_value(ancestor, name).apply_guard(self.diagram(), *condition);
                if !value.concat_segments().contains(NEEDS_MAKE) {
                    let value = value.map_strings(|segment| self.relocate_paths(segment));
                    variables.insert(name.clone(), self.make_string_item(name, value));
                }
            }
        }
        variables.into_iter().collect()
    }

    pub fn emit_command_targets(&mut self, makefile: &Rc<Makefile>) {
        let commands = self.commands.iter().filter(|command| command.makefile.dir == makefile.dir);
        for command in commands.cloned().collect::<Vec<_>>() {
            let dir = Some(makefile.dir.as_str()).filter(|dir| !dir.is_empty()).unwrap_or(".");
            let mut keys =
                vec![("kind", Item::from_text("command")), ("run-in", Item::from_text(dir))];
            if !command.is_default {
                keys.push(("default", Item::False));
            }
            let stdout_count = usize::from(command.keys.iter().any(|(key, _)| *key == "stdout"));
            let outputs = command.outputs[stdout_count..].iter();
            let outputs =
                outputs.map(|path| (ALWAYS, make_relative(&makefile.dir, path).into_string()));
            keys.extend(
                command.keys.iter().cloned().chain([("outputs", Item::List(outputs.collect()))]),
            );
            self.add_table(&makefile.dir, &["targets", &command.name], command.condition, keys);
        }
    }

    /// Resolves `token` to a full path, and translates the rule that generates the file, if any.
    pub fn resolve_file(&mut self, makefile: &Makefile, token: &str) -> ResolvedFile {
        let make_file_without_producer = |path| ResolvedFile { path, producer: None };
        let Some((tree, path)) = classify_path(makefile, token) else {
            return make_file_without_producer(token.to_owned());
        };
        let is_missing = !self.is_source_file(&path) && self.has_recipe(&path);
        if tree == Tree::Source && !is_missing || self.is_in_distribution(&path) {
            return make_file_without_producer(join_root(SOURCE_DIR, &path));
        }
        if let Some(path) = self.get_configured_path(&path) {
            return make_file_without_producer(path);
        }
        match self.translate_rule(makefile, &path) {
            Some(Ok(command)) => {
                ResolvedFile { path: join_root(BUILD_DIR, &path), producer: Some(command) }
            }
            Some(Err(location)) => make_file_without_producer(
                self.intern_unknown(&location, &format!("the path of the generated file `{path}`")),
            ),
            // An in-tree build finds the file through either tree.
            None if tree == Tree::Build && !self.is_source_file(&path) => {
                make_file_without_producer(join_root(BUILD_DIR, &path))
            }
            None => make_file_without_producer(join_root(SOURCE_DIR, &path)),
        }
    }

    /// Translates the rule for `path`, a file in the build directory that `referrer` needs.
    pub fn translate_rule(&mut self, referrer: &Makefile, path: &Utf8Path) -> RuleResult {
        if let Some(cached) = self.rules.results.get(path) {
            return cached.clone();
        }
        if self.products.contains_key(path)
            || is_object(path.as_str())
            || self.rules.depth > MAX_DEPTH
        {
            return None;
        }
        // Like make, drop a circular prerequisite.
        self.rules.results.insert(path.to_owned(), None);
        self.rules.depth += 1;
        let result = match self.instantiate_rule(referrer, path) {
            Some(instance) => {
                let outputs = instance.outputs.clone();
                let result = Some(self.add_command(instance));
                self.rules.results.extend(outputs.into_iter().map(|path| (path, result.clone())));
                result
            }
            None => self.add_secondary_output(path),
        };
        self.rules.depth -= 1;
        match result {
            None => self.rules.results.remove(path),
            _ => self.rules.results.insert(path.to_owned(), result.clone()),
        };
        result
    }

    /// Handles `a.h: a.c` with no recipe, which means that the command for `a.c` also generates
    /// `a.h`.
    fn add_secondary_output(&mut self, path: &Utf8Path) -> RuleResult {
        let rule_target =
            self.rules.explicit.get(path).filter(|_| !self.is_source_file(path))?.first()?.clone();
        let [(_, prerequisite)] = &self.expand_prerequisites(&rule_target)[..] else { return None };
        let command = self.resolve_file(&rule_target.makefile, prerequisite).producer?;
        let is_inside =
            path.starts_with(&self.commands[command].makefile.dir) && path.extension().is_some();
        if !is_inside {
            return None;
        }
        self.commands[command].outputs.push(path.to_owned());
        Some(Ok(command))
    }

    /// Returns the keys for `recipe`, and whether the command runs programs by path. Uses an
    /// argument list if possible, otherwise a script. Returns `None` if the recipe needs make or
    /// Libtool.
    pub fn make_command_keys(
        &mut self,
        scope: &mut Scope,
        (care_set, recipe): (Guard, &[(Guard, String)]),
        target: &str,
    ) -> Option<(Keys, bool)> {
        let mut lines = self.expand_recipe(scope, recipe, care_set);
        let recipe_text: String = lines.iter().map(|line| line.text.concat_segments()).collect();
        let is_unknown =
            |symbol| matches!(self.analysis.get_kind(symbol), VariableKind::Unknown { .. });
        if [NEEDS_MAKE, DESTDIR, ".libs", "config.status"]
            .iter()
            .any(|marker| recipe_text.contains(marker))
            || text::find_symbols(&recipe_text).any(is_unknown)
        {
            return None;
        }
        lines.retain(|line| !is_redundant_setup(line, target));
        match &lines[..] {
            [] => return None,
            [line] if let Some(simple) = self.make_argv_keys(scope.makefile, line, target) => {
                return Some(simple);
            }
            _ => scope.naming = NamingMode::Texts,
        }
        let mut lines = self.expand_recipe(scope, recipe, care_set);
        lines.retain(|line| !is_redundant_setup(line, target));
        Some((self.make_script_keys(&lines), true))
    }

    fn make_argv_keys(
        &mut self,
        makefile: &Makefile,
        line: &RecipeLine,
        target: &str,
    ) -> Option<(Keys, bool)> {
        let characters = annotate_quoting(&line.text);
        let is_syntax = |quoted: &QuotedChar| {
            let kind =
                text::decode_symbol(quoted.character).map(|symbol| self.analysis.get_kind(symbol));
            quoted.starts_substitution()
                || quoted.quoting == Quoting::None && ";|&<>()*?[~#".contains(quoted.character)
                || matches!(kind, Some(VariableKind::UserFlags(_)))
        };
        let (command, rest) =
            characters.split_at(characters.iter().position(is_syntax).unwrap_or(characters.len()));
        let redirection = to_symbolic_text(rest).to_unconditional()?;
        let redirects_stdout =
            redirection.strip_prefix('>').is_some_and(|file| file.trim() == target)
                && !command.last()?.character.is_ascii_digit();
        if line.condition != ALWAYS || line.may_fail || !redirects_stdout && !rest.is_empty() {
            return None;
        }
        let mut tokens = self.split_arguments(command, &makefile.get_location(""));
        let (guard, program) = tokens.first_mut()?;
        let build_path = paths::get_build_path(makefile, program).filter(|_| program.contains('/'));
        let product = build_path.as_ref().and_then(|path| self.products.get(path));
        let is_literal = !text::has_symbols(program)
            && !program.contains('=')
            && !SHELL_BUILTINS.contains(&&**program);
        if *guard != ALWAYS || !is_literal || self.targets.contains_key(program) {
            return None;
        }
        match (product, build_path.as_ref()) {
            (Some(product), _) => program.clone_from(&product.name),
            (_, Some(_)) => *program = self.resolve_file(makefile, program).path,
            _ => {}
        }
        let is_product = |(_, token): &(Guard, String)| {
            paths::get_build_path(makefile, token)
                .is_some_and(|path| self.products.contains_key(&path))
        };
        let runs_by_path = tokens[1..].iter().any(is_product) || build_path.is_none();
        let mut keys = vec![("command", Item::List(tokens))];
        if redirects_stdout {
            keys.push(("stdout", Item::from_text(target)));
        }
        Some((keys, runs_by_path))
    }
}
