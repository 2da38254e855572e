//! Resolves the sources of products, including generated sources and `BUILT_SOURCES`.

use std::rc::Rc;

use camino::{Utf8Path, Utf8PathBuf};
use gantry_config::manifest::targets::SourceLanguage;

use super::importer::Importer;
use super::makefile::Makefile;
use super::model::{Product, RuleInstance, RuleTarget};
use super::notes::abbreviate_text;
use super::paths::{self, get_file_name, is_object};
use super::rules::{YACC_RECIPE, find_generator};
use crate::analysis::GuardedArguments;
use crate::decision_diagram::{ALWAYS, Guard};
use crate::text;

/// Extensions of sources that Automake compiles and Gantry does not.
const UNSUPPORTED_EXTENSIONS: [&str; 18] = [
    "f", "F", "for", "f90", "F90", "f95", "F95", "f03", "F03", "f08", "F08", "r", "m", "mm", "upc",
    "java", "vala", "vapi",
];

impl Importer<'_> {
    /// Translates the rules for `BUILT_SOURCES`, and for the prerequisites of objects and
    /// `all-local`.
    pub fn translate_built_sources(&mut self, makefile: &Rc<Makefile>) {
        let mut compile_prerequisites = self.get_tokens(makefile, "BUILT_SOURCES");
        let is_object_rule =
            |(path, _): &(&Utf8PathBuf, &Vec<RuleTarget>)| is_object(path.as_str());
        let object_rules = self
            .rules
            .explicit
            .iter()
            .filter(is_object_rule)
            .flat_map(|(_, rule_targets)| rule_targets);
        let object_rules = object_rules.filter(|rule_target| {
            rule_target.makefile.dir == makefile.dir && rule_target.get_rule().recipe.is_empty()
        });
        for rule_target in object_rules.cloned().collect::<Vec<_>>() {
            compile_prerequisites.extend(self.expand_prerequisites(&rule_target));
        }
        let mut default_goals = GuardedArguments::new();
        for rule_target in self.take_rules(makefile, "all-local") {
            default_goals.extend(self.expand_prerequisites(&rule_target));
            if !rule_target.get_rule().recipe.is_empty() {
                self.report_untranslated(
                    &rule_target.get_rule().location,
                    "the recipe of `all-local`".into(),
                );
            }
        }
        // Yacc generates a grammar's header together with its parser.
        let source_lists = makefile.variables.keys().filter(|name| name.ends_with("_SOURCES"));
        let sources: GuardedArguments =
            source_lists.flat_map(|name| self.get_tokens(makefile, name)).collect();
        for (_, source) in sources.iter().filter(|(_, source)| find_generator(source).is_some()) {
            self.resolve_source(makefile, source);
        }
        for (tokens, precedes_compiles) in [(compile_prerequisites, true), (default_goals, false)] {
            for (_, token) in tokens {
                self.add_default_goal(makefile, &token, precedes_compiles);
            }
        }
    }

    /// Adds the command that generates `token` to the default build.
    pub fn add_default_goal(&mut self, makefile: &Makefile, token: &str, precedes_compiles: bool) {
        let Some(path) = self.get_output_path(makefile, token) else { return };
        if let Some(command) = self.resolve_file(makefile, token).producer {
            self.commands[command].is_default = true;
            self.commands[command].precedes_compiles |= precedes_compiles;
        } else if let Some(Some(Err(location))) = self.rules.results.get(&path).cloned() {
            let rule = makefile.rules.iter().find(|rule| rule.location == location);
            let targets = abbreviate_text(rule.map_or(token, |rule| &rule.targets));
            self.report_untranslated(&location, format!("the rule for `{targets}`"));
        }
    }

    pub fn add_source(&mut self, product: &mut Product, guard: Guard, token: &str) {
        let makefile = &product.makefile.clone();
        if self.diagram().excludes(self.get_product_guard(product), guard) {
            return;
        }
        let token = self.resolve_source(makefile, token);
        let resolved_file = self.resolve_file(makefile, &token);
        product
            .producers
            .extend(resolved_file.producer.map(|index| (guard, self.commands[index].name.clone())));
        let extension = Utf8Path::new(&token).extension().unwrap_or("");
        let (custom_rule, mut source) =
            (self.find_compile_rule(makefile, &token), resolved_file.path);
        let location = custom_rule
            .clone()
            .unwrap_or_else(|| makefile.get_location(&product.get_variable_name("SOURCES")));
        let name = abbreviate_text(get_file_name(&token));
        match SourceLanguage::from_path(&token) {
            Some(SourceLanguage::Cuda) if custom_rule.is_some() => {
                let flags =
                    self.intern_unknown(&location, "the flags that this rule passes to nvcc");
                product.cuda_flags = vec![(ALWAYS, flags)];
            }
            _ if custom_rule.is_some() || UNSUPPORTED_EXTENSIONS.contains(&extension) => {
                source = self
                    .intern_unknown(&location, &format!("a source or object to replace `{name}`"));
            }
            // Automake ignores all other file types.
            Some(SourceLanguage::Header | SourceLanguage::Cuda) => return,
            None if text::parse_symbol(&source).is_none() => return,
            _ => {}
        }
        product.sources.push((guard, paths::format_path(makefile, &source)));
    }

    /// Returns the file to compile for an element of `_SOURCES` or a linked object.
    pub fn resolve_source(&mut self, makefile: &Makefile, token: &str) -> String {
        if let Some((output, recipe)) = find_generator(token) {
            self.add_generator_command(makefile, token, &output, recipe);
            return output;
        }
        let replace_extension =
            |extension: &str| Utf8Path::new(token).with_extension(extension).into_string();
        if is_object(token) {
            let is_available = |source: &String| {
                paths::classify_path(makefile, source)
                    .is_some_and(|(_, path)| self.is_source_file(&path) || self.has_recipe(&path))
            };
            let sources = ["c", "cc", "cpp", "cxx", "S", "s"].map(replace_extension);
            return sources.into_iter().find(is_available).unwrap_or(token.to_owned());
        }
        let has_pattern_rule = |extension: &&str| {
            self.find_pattern_rule(makefile, &replace_extension(extension), token).is_some()
        };
        ["c", "cc", "cpp", "cxx"]
            .into_iter()
            .find(has_pattern_rule)
            .map_or(token.to_owned(), replace_extension)
    }

    /// Adds a Yacc or Lex command, unless its output is already in the source tree.
    fn add_generator_command(
        &mut self,
        makefile: &Makefile,
        source: &str,
        output: &str,
        recipe: &str,
    ) {
        let Some(path) =
            paths::get_build_path(makefile, output).filter(|path| !self.is_source_file(path))
        else {
            return;
        };
        let shared_makefile =
            self.makefiles.iter().find(|other| other.dir == makefile.dir).cloned();
        let Some(makefile) = shared_makefile.filter(|_| !self.rules.results.contains_key(&path))
        else {
            return;
        };
        let mut outputs = vec![path.clone()];
        let header =
            path.extension().map(|extension| path.with_extension(extension.replace('c', "h")));
        outputs.extend(header.filter(|_| recipe == YACC_RECIPE));
        let result = self.add_command(RuleInstance {
            location: makefile.get_location(""),
            makefile,
            condition: ALWAYS,
            outputs: outputs.clone(),
            prerequisites: vec![(ALWAYS, source.to_owned())],
            stem: String::new(),
            recipe: vec![(ALWAYS, recipe.to_owned())],
        });
        if let Ok(command) = result {
            self.commands[command].precedes_compiles = recipe == YACC_RECIPE;
        }
        self.rules.results.extend(outputs.into_iter().map(|path| (path, Some(result.clone()))));
    }
}
