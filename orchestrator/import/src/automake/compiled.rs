//! Emits the targets for programs and libraries.

use std::rc::Rc;

use camino::Utf8PathBuf;
use gantry_config::manifest::targets::{Kind, SourceLanguage};
use gantry_probes::options::{Class, Phase, count_separate_arguments, parse_options};
use rustc_hash::FxHashSet;

use super::flags::take_flag_value;
use super::importer::Importer;
use super::location::Location;
use super::makefile::Makefile;
use super::model::{Command, Keys, Primary, Product};
use super::paths::join_root;
use crate::analysis::{BUILD_DIR, GuardedArguments};
use crate::c_source;
use crate::decision_diagram::{ALWAYS, Guard, NEVER};
use crate::document::Item;
use crate::text::SymbolicText;

/// Whether Libtool propagates `flag` from a convenience library to its dependents.
fn is_inherited(flag: &str) -> bool {
    matches!(flag, "-pthread" | "-fopenmp") || flag.starts_with("-Wl,-rpath,")
}

/// Whether a compiler flag must be repeated at link time. Automake links with all compiler flags;
/// Gantry only with those that need a runtime library.
fn is_linker_flag(flag: &str) -> bool {
    let is_link_phase = parse_options(&[flag]).any(|option| {
        option.get_phase() == Phase::Link
            && !matches!(option.get_class(), Class::Library | Class::LibraryDirectory)
    });
    is_link_phase
        || flag.starts_with("-nostdlib")
        || flag.starts_with("-static-lib") && flag != "-static-libtool-libs"
}

impl Importer<'_> {
    pub fn emit_product_targets(&mut self, makefile: &Rc<Makefile>) {
        for product in self.get_products(makefile) {
            let kind = self.select_target_kind(&product);
            let mut keys = vec![("kind", Item::from_text(kind.as_str()))];
            keys.extend(self.make_output_keys(&product, kind));
            keys.extend(self.make_compile_keys(&product, kind));
            keys.extend(self.make_link_keys(&product, kind));
            if matches!(kind, Kind::Library | Kind::SharedLibrary | Kind::Module) {
                keys.extend(self.make_shared_library_keys(&product));
            }
            if product.is_object_library && kind == Kind::StaticLibrary {
                keys.push(("link-whole", Item::Switch(ALWAYS)));
            }
            let mut needs = product.link.dlopened_modules.clone();
            if let Some(test) = &product.test {
                needs.extend(test.needs.iter().cloned());
                keys.extend(test.to_keys());
            }
            keys.push(("needs", Item::List(needs)));
            keys.extend(self.make_install_key(&product).map(|install| ("install", install)));
            self.add_table(
                &makefile.dir,
                &["targets", &product.name],
                self.get_product_guard(&product),
                keys,
            );
        }
    }

    fn select_target_kind(&mut self, product: &Product) -> Kind {
        let (condition, link) = (self.get_product_guard(product), &product.link);
        let convenience = self.get_convenience_guard(product, link);
        let [is_static, is_shared, is_module] =
            [&["-static", "-all-static"][..], &["-shared"], &["-module"]]
                .map(|options| self.get_option_guard(link, options));
        let is_always = |guard| self.diagram().implies(condition, guard);
        let kind = match product.primary {
            Primary::Programs if product.test.is_some() => return Kind::Test,
            Primary::Programs => return Kind::Executable,
            Primary::Libraries => return Kind::StaticLibrary,
            _ if is_always(convenience) => return Kind::ConvenienceLibrary,
            _ if is_always(is_static) => Kind::StaticLibrary,
            _ if is_always(is_shared) && is_always(is_module) => Kind::Module,
            _ if is_always(is_shared) => Kind::SharedLibrary,
            _ => Kind::Library,
        };
        let is_conditional =
            |guard| !is_always(guard) && !self.diagram().excludes(condition, guard);
        if [convenience, is_static, is_shared].into_iter().any(is_conditional) {
            let location = product.makefile.get_location(&product.get_variable_name("SOURCES"));
            let description =
                format!("that the kind of `{}` varies; it is a `{}`", product.path, kind.as_str());
            self.report_untranslated(&location, description);
        }
        kind
    }

    /// Returns the keys that set whether `product` is built by default, and its output names.
    fn make_output_keys(&self, product: &Product, kind: Kind) -> Keys {
        let (mut keys, stem) = (Keys::new(), product.get_stem());
        if product.all_guard == NEVER && kind != Kind::Test {
            keys.push(("default", Item::False));
        }
        if kind == Kind::ConvenienceLibrary {
            return keys;
        }
        let unprefixed_name =
            stem.strip_prefix("lib").filter(|name| !product.is_program() && !name.is_empty());
        if !product.is_program() && unprefixed_name.is_none() {
            keys.push(("output-prefix", Item::from_text("")));
        }
        let name = unprefixed_name.unwrap_or(stem);
        if name != product.name {
            keys.push(("output-name", Item::from_text(name)));
        }
        keys.extend(product.subdir.iter().map(|subdir| ("subdir", Item::from_text(subdir))));
        // An alias must not collide with one of Gantry's output directories.
        let is_reserved =
            ["bin", "lib", "obj", "gen", "include", "tests"].contains(&product.path.as_str());
        if product.is_run_by_path && !is_reserved && !product.path.starts_with("..") {
            keys.push(("aliases", Item::List(vec![(ALWAYS, product.path.to_string())])));
        }
        keys
    }

    fn make_compile_keys(&mut self, product: &Product, kind: Kind) -> Keys {
        let mut flags = self.collect_compile_flags(product);
        // Libtool compiles a convenience library as PIC even if only programs link it.
        let is_dependent_library = |other: &Product| {
            !other.is_program() && other.link.deps.iter().any(|(_, dep)| *dep == product.name)
        };
        let is_unconditional_dependent = |other: &Product| {
            is_dependent_library(other)
                && self.get_product_guard(other) == ALWAYS
                && other.makefile.condition == ALWAYS
        };
        if kind == Kind::ConvenienceLibrary
            && !self.products.values().any(is_unconditional_dependent)
        {
            let shared = self.get_setting_guard("shared");
            let defines = self.get_shared_defines().into_iter();
            flags
                .defines
                .extend(defines.map(|(guard, define)| (self.diagram().and(guard, shared), define)));
            flags.common.push((shared, "-fPIC".to_owned()));
        }
        let mut producers = product.producers.clone();
        producers.extend(self.find_prerequisite_commands(product, &flags.include_dirs));
        let lists = [
            ("sources", self.deduplicate_tokens(product.sources.clone())),
            ("private-include-dirs", flags.include_dirs),
            ("defines", flags.defines),
            ("flags", flags.common),
            ("c-flags", flags.c),
            ("cxx-flags", flags.cxx),
            ("asm-flags", flags.assembly),
            ("cuda-flags", product.cuda_flags.clone()),
            ("private-deps", self.deduplicate_tokens(producers)),
        ];
        lists.into_iter().map(|(key, tokens)| (key, Item::List(tokens))).collect()
    }

    /// Returns the commands that make runs before it builds `product`, and whose outputs `product`
    /// can use.
    fn find_prerequisite_commands(
        &mut self,
        product: &Product,
        include_dirs: &GuardedArguments,
    ) -> GuardedArguments {
        let dirs = include_dirs.iter().filter_map(|(_, dir)| dir.strip_prefix(BUILD_DIR));
        let dirs: Vec<_> = dirs.map(|dir| dir.trim_start_matches('/')).collect();
        let is_included = |output: &Utf8PathBuf| {
            let mut names = dirs.iter().filter_map(|dir| output.strip_prefix(dir).ok());
            names.any(|name| self.get_included_paths().contains(name))
        };
        let header_generators = self
            .commands
            .iter()
            .filter(|command| command.precedes_compiles && command.outputs.iter().any(is_included));
        let directories: Vec<_> = header_generators
            .map(|command| &command.makefile.dir)
            .chain([&product.makefile.dir])
            .collect();
        let link_arguments = product.link.flags.iter().chain(&product.link.libraries);
        let link_arguments: String = link_arguments.map(|(_, token)| token.as_str()).collect();
        let is_prerequisite = |command: &&Command| {
            command.precedes_compiles && directories.contains(&&command.makefile.dir)
                || command
                    .outputs
                    .iter()
                    .any(|output| link_arguments.contains(&join_root(BUILD_DIR, output)))
        };
        let prerequisites = self.commands.iter().filter(is_prerequisite);
        let mut prerequisites: GuardedArguments = prerequisites
            .map(|command| {
                (
                    self.diagram().and(command.makefile.condition, command.condition),
                    command.name.clone(),
                )
            })
            .collect();
        prerequisites.retain(|(_, name)| self.add_dependency(&product.name, name));
        prerequisites
    }

    fn get_included_paths(&self) -> &FxHashSet<Utf8PathBuf> {
        self.included_paths.get_or_init(|| {
            let sources = self
                .distributed_files
                .iter()
                .filter(|path| SourceLanguage::from_path(path.as_str()).is_some());
            let mut names = FxHashSet::default();
            for text in sources.filter_map(|file| self.read_text(file, &Location::default()).ok()) {
                names.extend(c_source::find_includes(&text).map(Utf8PathBuf::from));
            }
            names
        })
    }

    fn make_link_keys(&mut self, product: &Product, kind: Kind) -> Keys {
        let mut link = product.link.clone();
        let language =
            if product.has_sources_in(&[SourceLanguage::Cxx]) { "CXXFLAGS" } else { "CFLAGS" };
        let variable = product.get_variable_or(language, &format!("AM_{language}"));
        let mut compiler_flags = self.expand_flags(&product.makefile, &[&variable, language]);
        let mut linker_flags = Vec::new();
        for index in 0..compiler_flags.len() {
            let (guard, flag) = compiler_flags[index].clone();
            let mut option = vec![(guard, flag.clone())];
            // Libtool removes `-Xcompiler`, so the next token is a flag itself.
            let argument_count =
                if flag == "-Xcompiler" { 0 } else { count_separate_arguments(&flag) };
            for _ in 0..argument_count {
                option.extend(take_flag_value(
                    self.diagram(),
                    guard,
                    &mut compiler_flags[index + 1..],
                ));
            }
            if guard != NEVER && self.may_match(&flag, is_linker_flag) {
                linker_flags.extend(option);
            }
        }
        link.flags.splice(..0, linker_flags);
        if matches!(kind, Kind::ConvenienceLibrary | Kind::StaticLibrary) {
            link.flags.retain(|(_, flag)| self.may_match(flag, is_inherited));
        }
        // Libtool links a program with the transitive dependencies of its libraries.
        let libraries = if product.is_program() { "libraries" } else { "public-libraries" };
        let mut keys = vec![
            ("deps", Item::List(self.deduplicate_tokens(link.deps.clone()))),
            ("link-flags", Item::List(std::mem::take(&mut link.flags))),
            (libraries, Item::List(std::mem::take(&mut link.libraries))),
        ];
        if product.is_program() {
            let is_static = self.get_option_guard(&link, &["-static", "-static-libtool-libs"]);
            keys.push(("prefer-static", Item::Switch(is_static)));
        }
        if !matches!(kind, Kind::ConvenienceLibrary | Kind::StaticLibrary) {
            keys.extend(
                self.select_link_language(product)
                    .map(|language| ("link-language", Item::from_text(language))),
            );
        }
        keys
    }

    /// Automake selects the linker from the product's sources only. Gantry also considers its
    /// dependencies, so the language may need to be explicit.
    fn select_link_language(&mut self, product: &Product) -> Option<&'static str> {
        let has_cxx = |product: &Product| product.has_sources_in(&[SourceLanguage::Cxx]);
        if has_cxx(product) {
            return None;
        }
        let extra_sources = ["EXTRA_", "nodist_EXTRA_"]
            .map(|prefix| prefix.to_owned() + &product.get_variable_name("SOURCES"));
        let mut extra_sources =
            extra_sources.iter().flat_map(|list| self.get_tokens(&product.makefile, list));
        if extra_sources
            .any(|(_, source)| SourceLanguage::from_path(&source) == Some(SourceLanguage::Cxx))
        {
            return Some("c++");
        }
        let is_dependency = |other: &&Product| {
            product.link.deps.iter().any(|(_, dependency)| *dependency == other.name)
        };
        let mut convenience_libraries = (self.products.values().filter(is_dependency))
            .filter(|other| self.get_convenience_guard(other, &other.link) == ALWAYS);
        convenience_libraries.any(has_cxx).then_some("c")
    }

    fn make_shared_library_keys(&mut self, product: &Product) -> Keys {
        let (link, diagram) = (&product.link, self.diagram());
        let is_versioned = diagram.not(self.get_option_guard(link, &["-avoid-version"]));
        let has_explicit_version =
            self.get_option_guard(link, &["-version-info", "-version-number", "-release"]);
        let mut libtool_versions = vec![(diagram.not(has_explicit_version), "0:0:0".to_owned())];
        libtool_versions.extend(link.get_option_values("-version-info"));
        let map_tokens =
            |tokens: GuardedArguments, transform: fn(&str) -> String| -> GuardedArguments {
                tokens.into_iter().map(|(guard, token)| (guard, transform(&token))).collect()
            };
        let version_numbers = map_tokens(link.get_option_values("-version-number"), |number| {
            let parts = number.split(':').chain(["0", "0"]);
            parts.take(3).collect::<Vec<_>>().join(".")
        });
        let texts = [
            (
                "libtool-version",
                self.select_last(&libtool_versions).apply_guard(diagram, is_versioned),
            ),
            ("version", self.select_last(&version_numbers).apply_guard(diagram, is_versioned)),
            (
                "soname-suffix",
                self.select_last(&map_tokens(link.get_option_values("-release"), |release| {
                    format!("-{release}")
                })),
            ),
        ];
        let texts = texts.into_iter().filter(|(_, text)| !text.is_empty());
        let mut keys: Keys =
            texts.map(|(key, text)| (key, self.make_string_item(key, text))).collect();
        keys.push(("exports-file", Item::List(link.get_option_values("-export-symbols"))));
        keys.push(("exports-regex", Item::List(link.get_option_values("-export-symbols-regex"))));
        keys
    }

    fn make_install_key(&self, product: &Product) -> Option<Item> {
        if product.install_guard == NEVER
            || product.install_dir.is_empty()
            || !self.is_install_enabled(&product.makefile)
        {
            return None;
        }
        let is_always =
            self.diagram().implies(self.get_product_guard(product), product.install_guard);
        let condition: Guard = if is_always { ALWAYS } else { product.install_guard };
        let mut keys = Keys::new();
        if !is_always {
            keys.push(("when", Item::Switch(condition)));
        }
        if self.get_install_subdir(product) != Some(product.subdir.clone().unwrap_or_default()) {
            let dir: SymbolicText =
                product.install_dir.simplify_under(self.diagram(), product.install_guard);
            keys.push(("to", Item::Text(dir)));
        }
        // The makefile installs the library's headers and `.pc` file explicitly.
        if !product.is_program() {
            keys.push(("export", Item::False));
        }
        Some(if keys.is_empty() { Item::Switch(ALWAYS) } else { Item::from_keys(keys) })
    }
}
