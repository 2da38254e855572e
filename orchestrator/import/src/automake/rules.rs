//! Indexes hand-written rules, and selects the rule that generates a file.

use std::rc::Rc;

use camino::Utf8Path;
use gantry_config::manifest::make_relative;

use super::expand::Scope;
use super::functions::match_stem;
use super::importer::Importer;
use super::location::Location;
use super::makefile::Makefile;
use super::model::{PatternRule, RuleInstance, RuleTarget};
use super::notes::abbreviate_text;
use super::paths::{self, get_file_name, is_object};
use crate::analysis::GuardedArguments;
use crate::decision_diagram::{Guard, NEVER};

/// Each entry is a source extension, the generated file's extension, and Automake's recipe.
const GENERATORS: [(&str, &str, &str); 8] = [
    ("y", "c", YACC_RECIPE),
    ("yy", "cc", YACC_RECIPE),
    ("ypp", "cpp", YACC_RECIPE),
    ("yxx", "cxx", YACC_RECIPE),
    ("l", "c", LEX_RECIPE),
    ("ll", "cc", LEX_RECIPE),
    ("lpp", "cpp", LEX_RECIPE),
    ("lxx", "cxx", LEX_RECIPE),
];
pub const YACC_RECIPE: &str = "$(YACC) $(AM_YFLAGS) $(YFLAGS) -d -o $@ $<";
/// A scanner can set its output file name, which only `-t` overrides.
const LEX_RECIPE: &str = "$(LEX) $(AM_LFLAGS) $(LFLAGS) -t -o$@ $< > $@";

/// The goals that `make` and `make check` build.
const STANDARD_GOALS: [&str; 6] =
    ["all", "all-am", "all-local", "check", "check-am", "check-local"];

impl Importer<'_> {
    fn expand_rule_tokens(
        &mut self,
        rule_target: &RuleTarget,
        unexpanded: &str,
    ) -> GuardedArguments {
        let location = &rule_target.get_rule().location;
        let text = self.expand_text(&mut Scope::new(&rule_target.makefile, location), unexpanded);
        self.split_tokens(&text.apply_guard(self.diagram(), rule_target.condition), location)
    }

    pub fn index_rules(&mut self, makefile: &Rc<Makefile>) {
        for (index, rule) in makefile.rules.iter().enumerate() {
            let rule_target =
                RuleTarget { makefile: makefile.clone(), index, condition: rule.condition };
            for (condition, target) in self.expand_rule_tokens(&rule_target, &rule.targets) {
                let rule_target = RuleTarget { condition, ..rule_target.clone() };
                let suffixes = target.strip_prefix('.').filter(|rest| !rest.contains('/'));
                if target.contains('%') {
                    let prerequisites = rule.prerequisites.clone();
                    self.rules.implicit.push(PatternRule { target, prerequisites, rule_target });
                } else if let Some(suffixes) = suffixes.filter(|_| rule.prerequisites.is_empty()) {
                    let (from, to) =
                        suffixes.split_at(suffixes.rfind('.').unwrap_or(suffixes.len()));
                    let (target, prerequisites) = (format!("%{to}"), format!("%.{from}"));
                    self.rules.implicit.push(PatternRule { target, prerequisites, rule_target });
                } else if let Some(path) = self.get_output_path(makefile, &target) {
                    self.rules.explicit.entry(path).or_default().push(rule_target);
                }
            }
        }
        for name in makefile.variables.keys().filter(|name| is_distributed(name)) {
            for (_, token) in self.get_tokens(makefile, name) {
                let token = find_generator(&token).map_or(token.clone(), |(output, _)| output);
                self.distributed_files
                    .extend(paths::classify_path(makefile, &token).map(|(_, path)| path));
            }
        }
    }

    /// Returns the rules for `target` in `makefile`'s directory, and marks them as translated.
    pub fn take_rules(&mut self, makefile: &Makefile, target: &str) -> Vec<RuleTarget> {
        let rule_targets =
            self.rules.explicit.get(&makefile.dir.join(target)).cloned().unwrap_or_default();
        self.rules
            .used_locations
            .extend(rule_targets.iter().map(|rule_target| rule_target.get_rule().location.clone()));
        rule_targets
    }

    pub fn expand_prerequisites(&mut self, rule_target: &RuleTarget) -> GuardedArguments {
        self.expand_rule_tokens(rule_target, &rule_target.get_rule().prerequisites)
    }

    pub fn has_recipe(&self, path: &Utf8Path) -> bool {
        self.rules
            .explicit
            .get(path)
            .into_iter()
            .flatten()
            .any(|rule_target| !rule_target.get_rule().recipe.is_empty())
    }

    /// Whether Automake's `install` rule is in effect. An empty hand-written one disables it.
    pub fn is_install_enabled(&self, makefile: &Makefile) -> bool {
        !makefile.rules.iter().any(|rule| {
            rule.targets == "install" && rule.prerequisites.is_empty() && rule.recipe.is_empty()
        })
    }

    pub fn find_pattern_rule(
        &self,
        makefile: &Makefile,
        target: &str,
        source: &str,
    ) -> Option<RuleTarget> {
        let is_match = |rule: &&PatternRule| {
            let first = rule.prerequisites.split_whitespace().next().unwrap_or("");
            rule.rule_target.makefile.dir == makefile.dir
                && match_stem(&rule.target, target)
                    .is_some_and(|stem| first.replace('%', stem) == source)
        };
        self.rules.implicit.iter().find(is_match).map(|rule| rule.rule_target.clone())
    }

    /// Returns the location of a hand-written rule that compiles the source, or builds the object,
    /// `token`.
    pub fn find_compile_rule(&mut self, makefile: &Makefile, token: &str) -> Option<Location> {
        let objects = ["o", "lo"]
            .map(|extension| Utf8Path::new(token).with_extension(extension).into_string());
        let mut rule_targets: Vec<_> = objects
            .iter()
            .filter_map(|object| self.find_pattern_rule(makefile, object, token))
            .collect();
        let explicit = objects.iter().filter_map(|object| {
            self.rules.explicit.get(&paths::get_build_path(makefile, object)?)
        });
        rule_targets.extend(
            explicit
                .flatten()
                .filter(|rule_target| !rule_target.get_rule().recipe.is_empty())
                .cloned(),
        );
        self.rules
            .used_locations
            .extend(rule_targets.iter().map(|rule_target| rule_target.get_rule().location.clone()));
        let is_missing = is_object(token)
            && paths::classify_path(makefile, token)
                .is_some_and(|(_, path)| !self.is_source_file(&path));
        let location =
            rule_targets.first().map(|rule_target| rule_target.get_rule().location.clone());
        location.or_else(|| is_missing.then(|| makefile.get_location("")))
    }

    pub fn instantiate_rule(
        &mut self,
        referrer: &Makefile,
        path: &Utf8Path,
    ) -> Option<RuleInstance> {
        let explicit = self.rules.explicit.get(path).cloned().unwrap_or_default();
        let mut selected_rules: Vec<_> = explicit
            .iter()
            .filter(|rule_target| !rule_target.get_rule().recipe.is_empty())
            .cloned()
            .collect();
        let (mut prerequisites, mut pattern_stem) = (GuardedArguments::new(), String::new());
        if selected_rules.is_empty() {
            let target = make_relative(&referrer.dir, path).into_string();
            let patterns = self
                .rules
                .implicit
                .iter()
                .filter(|rule| rule.rule_target.makefile.dir == referrer.dir);
            for PatternRule { target: pattern, prerequisites: sources, rule_target } in
                patterns.cloned().collect::<Vec<_>>()
            {
                let Some(stem) = match_stem(&pattern, &target)
                    .filter(|_| !rule_target.get_rule().recipe.is_empty())
                else {
                    continue;
                };
                let tokens = self.expand_rule_tokens(&rule_target, &sources.replace('%', stem));
                let is_available = |(_, token): &(Guard, String)| {
                    paths::classify_path(referrer, token).is_none_or(|(_, source)| {
                        self.is_source_file(&source)
                            || self.has_recipe(&source)
                            || self.get_configured_path(&source).is_some()
                            || self.products.contains_key(&source)
                            || is_build_system_file(token)
                    })
                };
                if !tokens.is_empty() && tokens.iter().all(is_available) {
                    (prerequisites, pattern_stem, selected_rules) =
                        (tokens, stem.to_owned(), vec![rule_target]);
                    break;
                }
            }
        }
        let first = selected_rules.first()?.clone();
        selected_rules.retain(|rule_target| rule_target.makefile.dir == first.makefile.dir);
        let (recipe_rules, dependency_rules): (Vec<_>, Vec<_>) =
            explicit.iter().partition(|rule_target| !rule_target.get_rule().recipe.is_empty());
        for rule_target in recipe_rules
            .into_iter()
            .chain(dependency_rules)
            .filter(|rule_target| rule_target.makefile.dir == first.makefile.dir)
        {
            prerequisites.extend(self.expand_prerequisites(rule_target));
        }
        let mut recipe = Vec::new();
        for rule_target in &selected_rules {
            self.rules.used_locations.insert(rule_target.get_rule().location.clone());
            let lines = rule_target.get_rule().recipe.iter();
            recipe.extend(lines.map(|(guard, line)| {
                (self.diagram().and(*guard, rule_target.condition), line.clone())
            }));
        }
        // A recipe that does not use `$@` generates all targets of its rule.
        let mut outputs = vec![path.to_owned()];
        if pattern_stem.is_empty()
            && !recipe.iter().any(|(_, line)| line.contains("$@") || line.contains("$(@"))
        {
            let targets = self.expand_rule_tokens(
                &RuleTarget { condition: first.get_rule().condition, ..first.clone() },
                &first.get_rule().targets,
            );
            outputs.extend(
                targets
                    .iter()
                    .filter_map(|(_, target)| paths::get_build_path(&first.makefile, target))
                    .filter(|output| output != path),
            );
        }
        let condition =
            self.diagram().or_all(selected_rules.iter().map(|rule_target| rule_target.condition));
        let location = first.get_rule().location.clone();
        Some(RuleInstance {
            makefile: first.makefile,
            location,
            condition,
            outputs,
            prerequisites,
            stem: pattern_stem,
            recipe,
        })
    }

    pub fn is_phony(&mut self, makefile: &Makefile, token: &str) -> bool {
        let path = makefile.dir.join(token);
        let is_empty = |rule_target: &RuleTarget| {
            rule_target.get_rule().recipe.is_empty()
                && rule_target.get_rule().prerequisites.is_empty()
        };
        let is_never_generated = self
            .rules
            .explicit
            .get(&path)
            .is_some_and(|rule_targets| rule_targets.iter().all(is_empty))
            && !self.is_source_file(&path)
            && self.get_configured_path(&path).is_none();
        let phony_rules =
            self.rules.explicit.get(&makefile.dir.join(".PHONY")).cloned().unwrap_or_default();
        token == "FORCE"
            || is_never_generated
            || phony_rules.iter().any(|rule_target| {
                self.expand_prerequisites(rule_target).iter().any(|(_, name)| name == token)
            })
    }

    pub fn report_unused_rules(&mut self, makefile: &Rc<Makefile>) {
        for (index, rule) in makefile.rules.iter().enumerate() {
            let is_standard = |target: &str| {
                STANDARD_GOALS.contains(&target)
                    || target == "install"
                    || target.starts_with("install-")
            };
            let is_goal =
                rule.targets.split_whitespace().any(is_standard) && rule.condition != NEVER;
            let has_content = !rule.recipe.is_empty() || is_goal && !rule.prerequisites.is_empty();
            if has_content && !self.rules.used_locations.contains(&rule.location) {
                let description = format!("the rule for `{}`", abbreviate_text(&rule.targets));
                let overrides_product = self.rules.explicit.iter().any(|(path, rule_targets)| {
                    let is_same_rule = |rule_target: &RuleTarget| {
                        rule_target.index == index && rule_target.makefile.dir == makefile.dir
                    };
                    self.products.contains_key(path) && rule_targets.iter().any(is_same_rule)
                });
                if is_goal || overrides_product {
                    self.report_untranslated(&rule.location, description)
                } else {
                    self.report_unused(&rule.location, description)
                }
            }
        }
    }
}

/// Whether the prerequisite `token` is part of the build system. Gantry tracks changes to the build
/// description itself.
pub fn is_build_system_file(token: &str) -> bool {
    let names =
        ["|", "Makefile", "Makefile.am", "Makefile.in", "config.status", "configure.ac", "libtool"];
    names.contains(&get_file_name(token)) || token.ends_with(".dirstamp")
}

fn is_distributed(variable: &str) -> bool {
    let is_distributed_by_default =
        variable.ends_with("_SOURCES") || variable.ends_with("_HEADERS");
    let has_dist_prefix = variable.starts_with("dist_") || variable.starts_with("nobase_dist_");
    variable == "EXTRA_DIST"
        || has_dist_prefix
        || is_distributed_by_default && variable != "BUILT_SOURCES" && !variable.contains("nodist_")
}

/// Returns the file that Yacc or Lex generates from `source`, and the recipe.
pub fn find_generator(source: &str) -> Option<(String, &'static str)> {
    let (stem, extension) = source.rsplit_once('.')?;
    let (_, output_extension, recipe) = GENERATORS.iter().find(|(from, ..)| *from == extension)?;
    Some((format!("{stem}.{output_extension}"), recipe))
}
