//! Collects the programs and libraries that makefiles declare, with their sources and dependencies.

use std::rc::Rc;

use camino::Utf8Path;
use gantry_config::manifest::make_relative;

use super::importer::Importer;
use super::makefile::Makefile;
use super::model::{Primary, Product};
use super::paths::{self, get_file_name, is_object};
use super::syntax::canonicalize_name;
use crate::analysis::{BUILD_DIR, GuardedArguments, VariableKind};
use crate::decision_diagram::{ALWAYS, NEVER};
use crate::text::{self, SymbolicText};

/// An Automake variable with a primary suffix, such as `nobase_dist_pkgdata_DATA`.
pub struct PrimaryVariable<'m> {
    pub variable: &'m str,
    /// Such as `bin` or `noinst`.
    pub prefix: &'m str,
    pub keeps_directories: bool,
}

pub fn find_primary_variables<'m>(
    makefile: &'m Makefile,
    primary: &str,
) -> Vec<PrimaryVariable<'m>> {
    let parse_variable = |variable: &'m String| {
        let full_prefix = variable.strip_suffix(primary)?.strip_suffix('_')?;
        let modifiers = ["nobase_", "notrans_", "dist_", "nodist_"];
        let prefix = modifiers
            .iter()
            .fold(full_prefix, |rest, modifier| rest.strip_prefix(modifier).unwrap_or(rest));
        Some(PrimaryVariable {
            variable,
            prefix,
            keeps_directories: full_prefix.starts_with("nobase_"),
        })
    };
    makefile.variables.keys().filter_map(parse_variable).collect()
}

impl Importer<'_> {
    /// Returns the install directory of `declaration`. Automake accepts only a prefix that has one.
    pub fn get_install_dir(
        &mut self,
        makefile: &Makefile,
        declaration: &PrimaryVariable,
    ) -> Option<SymbolicText> {
        let name = format!("{}dir", declaration.prefix);
        let dir = self.get_value(makefile, &name);
        let tokens = self.split_tokens(&dir, &makefile.get_location(&name));
        (!tokens.is_empty()).then(|| self.select_last(&tokens))
    }

    pub fn collect_products(&mut self, makefile: &Rc<Makefile>) {
        let primaries = [
            ("PROGRAMS", Primary::Programs),
            ("LTLIBRARIES", Primary::LibtoolLibraries),
            ("LIBRARIES", Primary::Libraries),
        ];
        for (suffix, primary) in primaries {
            for declaration in find_primary_variables(makefile, suffix) {
                let dir = self.get_install_dir(makefile, &declaration);
                if dir.is_none() && !matches!(declaration.prefix, "noinst" | "check" | "EXTRA") {
                    continue;
                }
                for (guard, token) in self.get_tokens(makefile, declaration.variable) {
                    let is_literal =
                        !text::has_symbols(&token) && !get_file_name(&token).is_empty();
                    let Some(path) = paths::get_build_path(makefile, &token).filter(|_| is_literal)
                    else {
                        let description =
                            format!("an item of `{}` that is not constant", declaration.variable);
                        self.report_untranslated(
                            &makefile.get_location(declaration.variable),
                            description,
                        );
                        continue;
                    };
                    let diagram = &self.analysis.diagram;
                    if diagram.excludes(makefile.condition, guard) {
                        continue;
                    }
                    let product = self.products.entry(path.clone()).or_insert_with(|| {
                        let (makefile, canonical_name) =
                            (makefile.clone(), canonicalize_name(&token));
                        Product { path, makefile, primary, canonical_name, ..Product::default() }
                    });
                    let build_guard = match declaration.prefix {
                        "check" => &mut product.check_guard,
                        "EXTRA" => &mut product.extra_guard,
                        _ => &mut product.all_guard,
                    };
                    *build_guard = diagram.or(*build_guard, guard);
                    let Some(mut dir) = dir.clone() else { continue };
                    if let Some((directory, _)) =
                        token.rsplit_once('/').filter(|_| declaration.keeps_directories)
                    {
                        dir.push(&format!("/{directory}"));
                    }
                    let overlap = diagram.and(product.install_guard, guard);
                    let has_two_directories = overlap != NEVER
                        && product.install_dir.simplify_under(diagram, overlap)
                            != dir.simplify_under(diagram, overlap);
                    product.install_dir =
                        SymbolicText::if_then_else(diagram, guard, &dir, &product.install_dir);
                    product.install_guard = diagram.or(product.install_guard, guard);
                    if has_two_directories {
                        let description =
                            format!("two install directories for `{token}`; only this one is used");
                        self.report_untranslated(
                            &makefile.get_location(declaration.variable),
                            description,
                        );
                    }
                }
            }
        }
    }

    /// Assigns target names, to programs first. All outputs share `bin/` and `lib/`, so products
    /// with the same file name get a subdirectory.
    pub fn assign_product_names(&mut self) {
        let mut products: Vec<_> = self.products.values().cloned().collect();
        products.sort_by_key(|product| (!product.is_program(), product.install_guard == NEVER));
        let mut files = rustc_hash::FxHashSet::default();
        for product in products {
            let (stem, dir) =
                (product.get_stem(), product.path.parent().unwrap_or(Utf8Path::new("")));
            let short_name =
                stem.strip_prefix("lib").filter(|_| !product.is_program()).unwrap_or(stem);
            let name = self.reserve_target_name(&[short_name, stem, dir.join(stem).as_str()]);
            let mut subdir = self.get_install_subdir(&product).filter(|subdir| !subdir.is_empty());
            if !files.insert((product.is_program(), subdir.clone(), stem.to_owned())) {
                subdir = Some(format!("{name}.dir"));
            }
            let stored_product = &mut self.products[&product.path];
            (stored_product.name, stored_product.subdir) = (name, subdir);
            // An install directory in the build tree only makes Libtool build a shared library.
            if stored_product.install_dir.concat_segments().starts_with(BUILD_DIR) {
                stored_product.install_dir = SymbolicText::default();
            }
        }
    }

    /// Returns the install directory relative to `bindir` or `libdir`, if it is always inside that
    /// directory.
    pub fn get_install_subdir(&self, product: &Product) -> Option<String> {
        let dir = product
            .install_dir
            .simplify_under(self.diagram(), product.install_guard)
            .to_unconditional()?;
        let (root, rest) = dir.split_once('/').unwrap_or((&dir, ""));
        let default_dir = if product.is_program() { "bindir" } else { "libdir" };
        let kind = self.get_token_kind(root);
        let is_default_dir =
            matches!(kind, Some(VariableKind::BuiltinSetting(name)) if *name == default_dir);
        let is_inside = rest.is_empty()
            || rest.split('/').all(|component| !matches!(component, "" | "." | ".."));
        (is_default_dir && is_inside && !text::has_symbols(rest)).then(|| rest.to_owned())
    }

    /// Resolves the sources and link inputs of the products in `makefile`.
    pub fn resolve_product_inputs(&mut self, makefile: &Rc<Makefile>) {
        for mut product in self.get_products(makefile) {
            let lists = product.get_source_variables();
            let mut tokens: GuardedArguments =
                lists.iter().flat_map(|list| self.get_tokens(makefile, list)).collect();
            if !lists.iter().any(|list| makefile.defines_variable(list)) {
                let extension = self.get_value(makefile, "AM_DEFAULT_SOURCE_EXT").to_constant();
                let extension =
                    extension.filter(|extension| !extension.is_empty()).unwrap_or(".c".into());
                let relative_path = make_relative(&makefile.dir, &product.path);
                let source = relative_path.with_extension(extension.trim().trim_start_matches('.'));
                tokens.push((ALWAYS, source.into_string()));
            }
            product.link = self.read_link_inputs(&product);
            tokens.extend(self.take_inline_objects(&mut product));
            for (guard, token) in tokens {
                self.add_source(&mut product, guard, &token);
            }
            let dependency_lists = ["", "EXTRA_"]
                .map(|prefix| prefix.to_owned() + &product.get_variable_name("DEPENDENCIES"));
            for (guard, token) in dependency_lists
                .iter()
                .flat_map(|list| self.get_tokens(makefile, list))
                .collect::<GuardedArguments>()
            {
                if !is_object(&token)
                    && let Some(index) = self.resolve_file(makefile, &token).producer
                {
                    product.producers.push((guard, self.commands[index].name.clone()));
                }
            }
            for (_, dependency) in product.producers.iter().chain(&product.link.deps) {
                self.add_dependency(&product.name, dependency);
            }
            product.is_run_by_path = self.products[&product.path].is_run_by_path;
            self.products.insert(product.path.clone(), product);
        }
    }
}
