//! Interprets link arguments as Libtool does.

use gantry_probes::options::count_separate_arguments;

use super::flags::take_flag_value;
use super::importer::Importer;
use super::libtool::{IGNORED_LIBTOOL_OPTIONS, LIBTOOL_SWITCHES, LIBTOOL_VALUE_OPTIONS};
use super::makefile::Makefile;
use super::model::{LinkInputs, Primary, Product};
use super::notes::abbreviate_text;
use super::paths::{self, Tree, is_object};
use crate::analysis::GuardedArguments;
use crate::decision_diagram::{Guard, NEVER};

/// Linker options that apply to the libraries after them.
const POSITIONAL_OPTIONS: [&str; 12] = [
    "--whole-archive",
    "--no-whole-archive",
    "--start-group",
    "--end-group",
    "--push-state",
    "--pop-state",
    "-Bstatic",
    "-Bdynamic",
    "-static",
    "-call_shared",
    "-dn",
    "-dy",
];

fn is_positional(token: &str) -> bool {
    let options = token.strip_prefix("-Wl,");
    options.is_some_and(|options| {
        options.split(',').any(|option| POSITIONAL_OPTIONS.contains(&option))
    })
}

impl Importer<'_> {
    /// Returns the condition under which `link` has any of the Libtool `options`.
    pub fn get_option_guard(&self, link: &LinkInputs, options: &[&str]) -> Guard {
        let matching_options = link.options.iter().filter(|(_, name, _)| options.contains(name));
        self.diagram().or_all(matching_options.map(|(guard, ..)| *guard))
    }

    /// Returns the condition under which `product` is a Libtool convenience library.
    pub fn get_convenience_guard(&self, product: &Product, link: &LinkInputs) -> Guard {
        let is_installable =
            self.diagram().or(product.install_guard, self.get_option_guard(link, &["-rpath"]));
        let is_libtool_library = product.primary == Primary::LibtoolLibraries;
        if is_libtool_library { self.diagram().not(is_installable) } else { NEVER }
    }

    pub fn read_link_inputs(&mut self, product: &Product) -> LinkInputs {
        let (makefile, mut link) = (&*product.makefile, LinkInputs::default());
        let flags = match product.primary {
            Primary::Libraries => GuardedArguments::new(),
            _ => self.expand_flags(
                makefile,
                &[&product.get_variable_or("LDFLAGS", "AM_LDFLAGS"), "LDFLAGS"],
            ),
        };
        let libraries = match product.primary {
            Primary::Programs => {
                self.expand_flags(makefile, &[&product.get_variable_or("LDADD", "LDADD"), "LIBS"])
            }
            Primary::Libraries => {
                self.expand_flags(makefile, &[&product.get_variable_name("LIBADD")])
            }
            _ => self.expand_flags(makefile, &[&product.get_variable_name("LIBADD"), "LIBS"]),
        };
        let directories =
            flags.iter().chain(&libraries).filter_map(|(_, token)| token.strip_prefix("-L"));
        link.search_dirs = directories.map(String::from).collect();
        self.add_link_arguments(product, &mut link, flags, false);
        self.add_link_arguments(product, &mut link, libraries, true);
        for (guard, flag) in self
            .expand_flags(makefile, &[&product.get_variable_or("LIBTOOLFLAGS", "AM_LIBTOOLFLAGS")])
        {
            match &*flag {
                "--tag=disable-static" => link.disable_static(guard),
                "--tag=disable-shared" => link.options.push((guard, "-static", String::new())),
                _ => {}
            }
        }
        let unsupported_variables =
            ["LINK", "AR", "YFLAGS", "LFLAGS"].map(|kind| product.get_variable_name(kind));
        for name in unsupported_variables.iter().filter(|name| makefile.defines_variable(name)) {
            self.report_untranslated(
                &makefile.get_location(name),
                format!("`{name}`; the default command is used"),
            );
        }
        link
    }

    /// Classifies `tokens` into `link`. `are_libraries` selects the class of a symbolic token.
    fn add_link_arguments(
        &mut self,
        product: &Product,
        link: &mut LinkInputs,
        mut tokens: GuardedArguments,
        are_libraries: bool,
    ) {
        let makefile = &*product.makefile;
        let has_libtool = self.analysis.outputs.contains_key("LIBTOOL");
        for index in 0..tokens.len() {
            let (guard, token) = tokens[index].clone();
            let find_option = |options: &[&'static str]| {
                options.iter().copied().find(|option| has_libtool && *option == token)
            };
            if guard == NEVER {
                continue;
            } else if let Some(option) = find_option(&LIBTOOL_VALUE_OPTIONS) {
                for (guard, value) in
                    take_flag_value(self.diagram(), guard, &mut tokens[index + 1..])
                {
                    self.add_option(product, link, (guard, option, value));
                }
            } else if let Some(option) =
                find_option(&LIBTOOL_SWITCHES).or(find_option(&IGNORED_LIBTOOL_OPTIONS))
            {
                self.add_option(product, link, (guard, option, String::new()));
            } else if count_separate_arguments(&token) == 1 && token != "-l" {
                for (guard, value) in
                    take_flag_value(self.diagram(), guard, &mut tokens[index + 1..])
                {
                    let value = self.resolve_flag_paths(product, &value);
                    link.flags.extend([(guard, token.clone()), (guard, value)]);
                }
            } else if let Some(dir) = token.strip_prefix("-R").filter(|_| has_libtool) {
                self.add_option(product, link, (guard, "-R", dir.trim_start_matches('=').into()));
            } else if let Some(flags) = token.strip_prefix("-Wc,") {
                link.flags.extend(flags.split(',').map(|flag| (guard, flag.to_owned())));
            } else if token.starts_with("-Wl,-soname")
                && product.primary == Primary::LibtoolLibraries
            {
                // Libtool's `-soname` comes later and overrides this one.
            } else if is_positional(&token) {
                self.add_positional_flag(product, link, guard, &token);
            } else if let Some(name) =
                self.find_project_library(makefile, &token, &link.search_dirs)
            {
                // Libtool moves every library to the end of the command, outside any group.
                let inside_guard = if has_libtool { NEVER } else { link.in_group };
                let (inside_guard, outside_guard) = (
                    self.diagram().and(guard, inside_guard),
                    self.diagram().and_not(guard, inside_guard),
                );
                if inside_guard != NEVER {
                    link.libraries
                        .push((inside_guard, self.intern_reference(&format!("target.{name}"))));
                }
                if outside_guard != NEVER {
                    link.deps.push((outside_guard, name));
                }
            } else if token
                .strip_prefix("-L")
                .is_some_and(|dir| paths::get_build_path(makefile, dir).is_some())
            {
                // Libraries in the build tree are dependencies, which are linked by path.
            } else if !token.starts_with('-') && is_object(&token) {
                link.objects.push((guard, token));
            } else if !token.starts_with('-') && token.ends_with(".la") {
                let description =
                    format!("the library `{}`, which no makefile builds", abbreviate_text(&token));
                link.libraries
                    .push((guard, self.intern_unknown(&makefile.get_location(""), &description)));
            } else if self.is_library(&token)
                || are_libraries && self.get_token_kind(&token).is_some()
            {
                link.libraries.push((guard, token));
            } else if token.starts_with('-') || self.get_token_kind(&token).is_some() {
                link.flags.push((guard, self.resolve_flag_paths(product, &token)));
            } else {
                link.libraries.push((guard, self.resolve_file(makefile, &token).path));
            }
        }
    }

    /// Adds a flag such as `-Wl,--whole-archive,libx.a` in order among the libraries that it
    /// applies to.
    fn add_positional_flag(
        &mut self,
        product: &Product,
        link: &mut LinkInputs,
        guard: Guard,
        flag: &str,
    ) {
        let makefile = &*product.makefile;
        let has_libtool = self.analysis.outputs.contains_key("LIBTOOL");
        if has_libtool && flag.split(',').skip(1).all(|part| POSITIONAL_OPTIONS.contains(&part)) {
            return link.flags.push((guard, flag.to_owned()));
        }
        for part in flag.split(',').skip(1) {
            match part {
                "--whole-archive" | "--start-group" => {
                    link.in_group = self.diagram().or(link.in_group, guard)
                }
                "--no-whole-archive" | "--end-group" | "--pop-state" => {
                    link.in_group = self.diagram().and_not(link.in_group, guard)
                }
                _ => {}
            }
            let target_name = self.find_project_library(makefile, part, &link.search_dirs);
            let is_archive = |library: &Product| {
                Some(&library.name) == target_name.as_ref() && library.primary == Primary::Libraries
            };
            let token = match &target_name {
                None => self.resolve_flag_paths(product, &format!("-Wl,{part}")),
                Some(name) if self.products.values().any(is_archive) => {
                    self.intern_reference(&format!("target.{name}"))
                }
                Some(name) => {
                    let description =
                        format!("the archive of `{name}`, which is internal to Libtool");
                    self.intern_unknown(&makefile.get_location(""), &description)
                }
            };
            link.libraries.push((guard, token));
        }
    }

    fn add_option(
        &mut self,
        product: &Product,
        link: &mut LinkInputs,
        option: (Guard, &'static str, String),
    ) {
        let (makefile, (guard, name, value)) = (&*product.makefile, option);
        let flag = match name {
            "-Xcompiler" | "-XCClinker" => value,
            "-export-dynamic" => "-rdynamic".to_owned(),
            "-dlopen" if value == "self" => "-rdynamic".to_owned(),
            "-dlopen" => {
                let module = self.find_project_library(makefile, &value, &[]);
                return link.dlopened_modules.extend(module.map(|name| (guard, name)));
            }
            "-all-static" if product.is_program() => "-static".to_owned(),
            "-rpath" if !product.is_program() => return link.options.push((guard, name, value)),
            "-rpath" | "-R" => format!("-Wl,-rpath,{}", self.relocate_paths(&value)),
            "-export-symbols" if !product.is_program() => {
                let file = paths::format_path(makefile, &self.resolve_file(makefile, &value).path);
                return link.options.push((guard, name, file));
            }
            "-export-symbols-regex" if !product.is_program() => {
                return link.options.push((guard, name, value));
            }
            "-dlpreopen"
            | "-shrext"
            | "-objectlist"
            | "-export-symbols"
            | "-export-symbols-regex" => {
                let location =
                    makefile.get_location(&product.get_variable_or("LDFLAGS", "AM_LDFLAGS"));
                self.intern_unknown(&location, &format!("flags to replace Libtool's `{name}`"))
            }
            _ => return link.options.push((guard, name, value)),
        };
        link.flags.push((guard, flag));
    }

    /// Returns the name of the library target that `token` refers to, by path or as `-l` in one of
    /// `search_dirs`.
    fn find_project_library(
        &self,
        makefile: &Makefile,
        token: &str,
        search_dirs: &[String],
    ) -> Option<String> {
        let find_by_path = |path: &str| {
            let path = path.replace(".libs/", "");
            let product = self.products.get(&paths::get_build_path(makefile, &path)?)?;
            (!product.is_program()).then(|| product.name.clone())
        };
        let Some(name) = token.strip_prefix("-l") else {
            let library_stem = token.strip_suffix(".a").or(token.strip_suffix(".so"));
            return find_by_path(token).or_else(|| find_by_path(&format!("{}.la", library_stem?)));
        };
        search_dirs.iter().find_map(|dir| {
            ["la", "a"]
                .iter()
                .find_map(|extension| find_by_path(&format!("{dir}/lib{name}.{extension}")))
        })
    }

    /// Resolves the file paths in a flag such as `-Wl,--version-script=x.map`, because the link
    /// runs in a different directory.
    fn resolve_flag_paths(&mut self, product: &Product, flag: &str) -> String {
        let makefile = &*product.makefile;
        let mut resolved_text = String::new();
        for part in flag.split_inclusive([',', '=']) {
            let token = part.trim_end_matches([',', '=']);
            let is_file = !token.starts_with('-')
                && paths::classify_path(makefile, token).is_some_and(|(tree, path)| {
                    tree != Tree::Source
                        && (self.is_source_file(&path)
                            || self.get_configured_path(&path).is_some()
                            || self.has_recipe(&path))
                });
            let full_path =
                if is_file { self.resolve_file(makefile, token).path } else { token.to_owned() };
            resolved_text.extend([&full_path, &part[token.len()..]]);
        }
        resolved_text
    }
}
