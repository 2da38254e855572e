//! Translates `TESTS` into test targets.

use std::rc::Rc;

use camino::Utf8Path;
use indexmap::IndexMap;

use super::expand::NEEDS_MAKE;
use super::importer::Importer;
use super::makefile::Makefile;
use super::model::{Product, TestConfig};
use super::paths;
use super::products::find_primary_variables;
use crate::analysis::{BUILD_DIR, GuardedArguments, SOURCE_DIR};
use crate::decision_diagram::{ALWAYS, Guard, NEVER};
use crate::document::Item;
use crate::interpreter;
use crate::text::{self, SymbolicText};

/// A placeholder for the test's path in the harness command line.
const TEST_PLACEHOLDER: &str = "\u{E008}";

impl Importer<'_> {
    pub fn emit_test_targets(&mut self, makefile: &Rc<Makefile>) {
        let mut tests = IndexMap::<String, Guard>::new();
        for (guard, token) in self.get_tokens(makefile, "TESTS") {
            let combined_guard = tests.entry(token).or_default();
            *combined_guard = self.diagram().or(*combined_guard, guard);
        }
        for name in makefile.variables.keys().filter(|name| name.ends_with("LOG_DRIVER")) {
            self.report_untranslated(
                &makefile.get_location(name),
                format!("`{name}`; only a test's exit status is checked"),
            );
        }
        let (expected_failures, mut check_inputs) =
            (self.get_tokens(makefile, "XFAIL_TESTS"), GuardedArguments::new());
        for declaration in ["DATA", "SCRIPTS", "HEADERS"]
            .iter()
            .flat_map(|primary| find_primary_variables(makefile, primary))
        {
            for (guard, token) in self.get_tokens(makefile, declaration.variable) {
                if declaration.prefix == "check"
                    && let Some(index) = self.resolve_file(makefile, &token).producer
                {
                    check_inputs.push((guard, self.commands[index].name.clone()));
                }
            }
        }
        let helpers =
            if tests.is_empty() { Vec::new() } else { self.list_check_products(makefile) };
        let is_listed = |path: &Utf8Path| {
            tests.keys().any(|test| {
                paths::get_build_path(makefile, test).is_some_and(|test_path| test_path == path)
            })
        };
        let mut configs = IndexMap::new();
        for (token, condition) in tests.iter().map(|(token, condition)| (token, *condition)) {
            if text::has_symbols(token) || token.contains('*') {
                self.report_untranslated(
                    &makefile.get_location("TESTS"),
                    "an item of `TESTS` that is not constant".into(),
                );
                continue;
            }
            let prefix = self.get_launcher_prefix(makefile, token);
            let config = configs
                .entry(prefix.clone())
                .or_insert_with(|| self.interpret_test_launcher(makefile, &prefix));
            let failure_guards = expected_failures
                .iter()
                .filter(|(_, other)| other == token)
                .map(|(guard, _)| *guard);
            let mut config = TestConfig {
                should_fail: self.diagram().or_all(failure_guards),
                needs: check_inputs.clone(),
                ..config.clone()
            };
            let product = paths::get_build_path(makefile, token)
                .and_then(|path| self.products.get(&path))
                .cloned();
            // A script may run any program. A compiled test is assumed not to run another test.
            let is_helper = |helper: &Product| {
                helper.makefile.dir.starts_with(&makefile.dir) && !is_listed(&helper.path)
            };
            let required_helpers =
                helpers.iter().filter(|helper| product.is_none() || is_helper(helper));
            config
                .needs
                .extend(required_helpers.map(|helper| (helper.check_guard, helper.name.clone())));
            let is_only_test = |program: &Product| {
                program.all_guard == NEVER
                    && self.get_product_guard(program) == condition
                    && program.makefile.dir == makefile.dir
                    && program.is_program()
            };
            let path = match product {
                Some(product) if is_only_test(&product) && config.launcher.is_empty() => {
                    config
                        .needs
                        .retain(|(_, dependency)| self.add_dependency(&product.name, dependency));
                    self.products[&product.path].test = Some(config);
                    continue;
                }
                Some(product) if config.launcher.is_empty() => product.name,
                Some(product) => self.intern_reference(&format!("target.{}", product.name)),
                None => {
                    let resolved_file = self.resolve_file(makefile, token);
                    config.needs.extend(
                        resolved_file
                            .producer
                            .map(|index| (ALWAYS, self.commands[index].name.clone())),
                    );
                    self.mark_programs_run_by_path();
                    resolved_file.path
                }
            };
            let name = self.reserve_target_name(&[
                token,
                &format!("{token}-test"),
                makefile.dir.join(token).as_str(),
            ]);
            let command = [&config.launcher[..], &[(ALWAYS, path)]].concat();
            let mut keys =
                vec![("kind", Item::from_text("test")), ("command", Item::List(command))];
            keys.extend(config.to_keys().into_iter().chain([("needs", Item::List(config.needs))]));
            self.add_table(&makefile.dir, &["targets", &name], condition, keys);
        }
        if configs.values().any(|config| config.environment.len() > 1) {
            self.mark_programs_run_by_path();
        }
    }

    /// Returns the products that `make check` builds before it runs the tests of `makefile`.
    fn list_check_products(&self, makefile: &Makefile) -> Vec<Product> {
        let preceding_makefiles =
            self.makefiles.iter().take_while(|other| other.dir != makefile.dir);
        let preceding_makefiles =
            preceding_makefiles.filter(|other| !makefile.dir.starts_with(&other.dir));
        let descendants =
            self.makefiles.iter().filter(|other| other.dir.starts_with(&makefile.dir));
        let mut products: Vec<_> = preceding_makefiles
            .chain(descendants)
            .flat_map(|other| self.get_products(other))
            .collect();
        for product in &mut products {
            product.check_guard =
                self.diagram().and(product.check_guard, product.makefile.condition);
        }
        products.retain(|product| product.check_guard != NEVER);
        products
    }

    fn mark_programs_run_by_path(&mut self) {
        for product in self.products.values_mut() {
            product.is_run_by_path = product.is_program();
        }
    }

    /// Returns `SH_` for `a.sh` if `.sh` is in `TEST_EXTENSIONS`, and otherwise an empty string.
    fn get_launcher_prefix(&mut self, makefile: &Makefile, test: &str) -> String {
        let mut extensions = self.get_tokens(makefile, "TEST_EXTENSIONS");
        if extensions.is_empty() {
            extensions.push((ALWAYS, ".test".to_owned()));
        }
        let matching_extension = extensions.iter().find(|(_, extension)| test.ends_with(extension));
        matching_extension.map_or(String::new(), |(_, extension)| {
            format!("{}_", extension.trim_start_matches('.').to_uppercase())
        })
    }

    /// Interprets the command line with which Automake's test harness starts a test.
    fn interpret_test_launcher(&mut self, makefile: &Makefile, prefix: &str) -> TestConfig {
        let mut config = TestConfig {
            working_dir: paths::join_root(BUILD_DIR, &makefile.dir),
            ..TestConfig::default()
        };
        config.environment.extend(self.get_exported_variables(makefile));
        config
            .environment
            .insert("srcdir".into(), Item::from_text(&paths::join_root(SOURCE_DIR, &makefile.dir)));
        let variable_names = [
            "AM_TESTS_ENVIRONMENT".to_owned(),
            "TESTS_ENVIRONMENT".to_owned(),
            format!("{prefix}LOG_COMPILER"),
            format!("AM_{prefix}LOG_FLAGS"),
            format!("{prefix}LOG_FLAGS"),
        ];
        let Some(first_variable) =
            variable_names.iter().find(|name| makefile.defines_variable(name))
        else {
            return config;
        };
        let mut line = SymbolicText::default();
        for name in &variable_names {
            line.append(&self.get_value(makefile, name));
            line.push(" ");
        }
        line.push(TEST_PLACEHOLDER);
        let trace = interpreter::interpret_recipe(
            self.analysis,
            self.root,
            &makefile.dir,
            (ALWAYS, &line),
            Vec::new(),
        );
        let (mut variables, mut is_complete) =
            (IndexMap::<_, Vec<_>>::new(), trace.unknown.is_none());
        let mut launchers = IndexMap::<Vec<String>, Guard>::new();
        for invocation in trace.invocations {
            let launcher = invocation.arguments.strip_suffix(&[TEST_PLACEHOLDER.to_owned()]);
            let is_supported = !invocation.arguments.concat().contains(NEEDS_MAKE)
                && invocation.directory == config.working_dir;
            let Some(launcher) = launcher.filter(|_| is_supported) else {
                is_complete = false;
                continue;
            };
            let combined_guard = launchers.entry(launcher.to_vec()).or_default();
            *combined_guard = self.diagram().or(*combined_guard, invocation.guard);
            for (name, value) in invocation.environment {
                variables.entry(name).or_default().push((
                    invocation.guard,
                    value.map_strings(|segment| self.relocate_paths(segment)),
                ));
            }
        }
        for (launcher, condition) in launchers {
            for (index, mut token) in launcher.into_iter().enumerate() {
                if index == 0 && token.contains('/') {
                    token = self.resolve_file(makefile, &token).path;
                }
                config.launcher.push((condition, token));
            }
        }
        for (name, cases) in variables {
            let value =
                self.make_string_item(&name, SymbolicText::from_cases(self.diagram(), cases));
            config.environment.insert(name, value);
        }
        if !is_complete {
            self.report_untranslated(
                &makefile.get_location(first_variable),
                format!("part of `{first_variable}` and the related variables"),
            );
        }
        config
    }
}
