//! Classifies compile flags into a target's manifest keys.

use gantry_config::manifest::targets::SourceLanguage;
use gantry_probes::options::count_separate_arguments;

use super::importer::Importer;
use super::libtool::LIBTOOL_COMPILE_FLAGS;
use super::location::Location;
use super::makefile::Makefile;
use super::model::Product;
use super::quoting::annotate_quoting;
use crate::analysis::{BUILD_DIR, GuardedArguments, SOURCE_DIR, VariableKind};
use crate::decision_diagram::{ALWAYS, DecisionDiagram, Guard, NEVER};

#[derive(Default)]
pub struct CompileFlags {
    pub include_dirs: GuardedArguments,
    pub defines: GuardedArguments,
    pub common: GuardedArguments,
    pub c: GuardedArguments,
    pub cxx: GuardedArguments,
    pub assembly: GuardedArguments,
}

/// Removes and returns the operand of a flag that is present under `guard`. `following` has the
/// tokens after the flag.
pub fn take_flag_value(
    diagram: &DecisionDiagram,
    mut guard: Guard,
    following: &mut [(Guard, String)],
) -> GuardedArguments {
    let mut values = GuardedArguments::new();
    for (token_guard, token) in following {
        let overlap = diagram.and(guard, *token_guard);
        if overlap != NEVER {
            values.push((overlap, token.clone()));
        }
        (guard, *token_guard) =
            (diagram.and_not(guard, overlap), diagram.and_not(*token_guard, overlap));
        if guard == NEVER {
            break;
        }
    }
    values
}

impl Importer<'_> {
    pub fn collect_compile_flags(&mut self, product: &Product) -> CompileFlags {
        let (makefile, mut result) = (&*product.makefile, CompileFlags::default());
        let select_variable =
            |variable: &str| product.get_variable_or(variable, &format!("AM_{variable}"));
        let mut tokens = self.get_default_includes(makefile);
        if makefile.defines_variable("DEFS") {
            tokens.extend(self.expand_flags(makefile, &["DEFS"]));
        }
        tokens.extend(
            self.expand_flags(makefile, &["INCLUDES", &select_variable("CPPFLAGS"), "CPPFLAGS"]),
        );
        let common = self.extract_include_dirs(makefile, tokens, &mut result.include_dirs);
        // `-D` and `-U` flags must keep their relative order.
        let has_undefine =
            common.iter().any(|(_, token)| self.may_match(token, |flag| flag.starts_with("-U")));
        let mut is_operand = false;
        for (guard, token) in common {
            let is_option = !is_operand;
            is_operand = is_option && count_separate_arguments(&token) == 1;
            match token
                .strip_prefix("-D")
                .filter(|definition| is_option && !has_undefine && !definition.is_empty())
            {
                Some(define) => result.defines.push((guard, define.to_owned())),
                None => result.common.push((guard, token)),
            }
        }
        let assembly = [SourceLanguage::Assembly, SourceLanguage::PreprocessedAssembly];
        for (languages, compiler, variable, flags) in [
            (&[SourceLanguage::C][..], "CC", "CFLAGS", &mut result.c),
            (&[SourceLanguage::Cxx], "CXX", "CXXFLAGS", &mut result.cxx),
            (&assembly, "CCAS", "CCASFLAGS", &mut result.assembly),
        ] {
            if product.has_sources_in(languages) {
                let mut tokens = self.get_compiler_arguments(makefile, compiler);
                tokens.extend(self.expand_flags(makefile, &[&select_variable(variable), variable]));
                *flags = self.extract_include_dirs(makefile, tokens, &mut result.include_dirs);
            }
        }
        result.include_dirs = self.deduplicate_tokens(result.include_dirs);
        result
    }

    fn get_default_includes(&mut self, makefile: &Makefile) -> GuardedArguments {
        if makefile.defines_variable("DEFAULT_INCLUDES") {
            return self.expand_flags(makefile, &["DEFAULT_INCLUDES"]);
        }
        let options = self.get_value(makefile, "AUTOMAKE_OPTIONS").concat_segments();
        let configure_ac =
            self.read_text("configure.ac".into(), &makefile.get_location("")).unwrap_or_default();
        let global_options =
            configure_ac.split("AM_INIT_AUTOMAKE(").nth(1).and_then(|rest| rest.split(')').next());
        if options.contains("nostdinc")
            || global_options.is_some_and(|options| options.contains("nostdinc"))
        {
            return GuardedArguments::new();
        }
        let headers = self.analysis.headers.iter().map(|header| {
            format!("-I{BUILD_DIR}/{}", header.output.rsplit_once('/').map_or("", |(dir, _)| dir))
        });
        ["-I.".to_owned()].into_iter().chain(headers).map(|flag| (ALWAYS, flag)).collect()
    }

    /// Returns the arguments after the compiler's name in `variable`. A target cannot override the
    /// compiler.
    fn get_compiler_arguments(&mut self, makefile: &Makefile, variable: &str) -> GuardedArguments {
        let command = self.get_value(makefile, variable);
        let location = makefile.get_location(variable);
        let mut tokens = self.split_arguments(&annotate_quoting(&command), &location);
        let names = take_flag_value(self.diagram(), ALWAYS, &mut tokens).into_iter();
        let custom_compilers = names.filter(|(_, name)| {
            !matches!(self.get_token_kind(name), Some(VariableKind::Compiler(_)))
        });
        let is_custom = self.diagram().or_all(custom_compilers.map(|(guard, _)| guard));
        if is_custom != NEVER && makefile.defines_variable(variable) {
            let description =
                format!("the flags that make the default compiler equivalent to this `{variable}`");
            tokens.push((is_custom, self.intern_unknown(&location, &description)));
        }
        tokens
    }

    /// Moves the include directories in `tokens` to `dirs`, and returns the remaining flags.
    fn extract_include_dirs(
        &mut self,
        makefile: &Makefile,
        tokens: GuardedArguments,
        dirs: &mut GuardedArguments,
    ) -> GuardedArguments {
        let (mut tokens, mut flags) =
            (self.restrict_opt_level_flags(tokens), GuardedArguments::new());
        for index in 0..tokens.len() {
            let (guard, token) = tokens[index].clone();
            let mut take_operand =
                || take_flag_value(self.diagram(), guard, &mut tokens[index + 1..]);
            let directories = match token.strip_prefix("-I") {
                _ if guard == NEVER || LIBTOOL_COMPILE_FLAGS.contains(&&*token) => continue,
                Some("") => take_operand(),
                Some(dir) => vec![(guard, dir.to_owned())],
                None if token == "-Xcompiler" => continue,
                None if count_separate_arguments(&token) == 1 => {
                    for (guard, operand) in take_operand() {
                        flags.extend([
                            (guard, token.clone()),
                            (guard, self.make_paths_absolute(&operand)),
                        ]);
                    }
                    continue;
                }
                None => {
                    match token.strip_prefix("-Wc,") {
                        Some(list) => {
                            flags.extend(list.split(',').map(|flag| (guard, flag.to_owned())))
                        }
                        None => flags.push((guard, self.make_paths_absolute(&token))),
                    }
                    continue;
                }
            };
            for (guard, directory) in directories {
                dirs.extend(
                    self.resolve_include_dirs(makefile, &directory)
                        .into_iter()
                        .map(|dir| (guard, dir)),
                );
            }
        }
        flags
    }

    /// Makes the directories in a `-D` flag absolute. In a target they are relative, which is wrong
    /// for a program that runs in another directory.
    fn make_paths_absolute(&mut self, flag: &str) -> String {
        let mut flag = self.relocate_paths(flag);
        if flag.starts_with("-D") {
            for (name, root) in [("abs_top_srcdir", SOURCE_DIR), ("abs_top_builddir", BUILD_DIR)] {
                flag = flag.replace(root, &self.intern_text(name, root.into()));
            }
        }
        flag
    }

    /// Returns the macros that Libtool defines when compiling for a shared library.
    pub fn get_shared_defines(&mut self) -> GuardedArguments {
        let flags =
            self.split_tokens(&self.analysis.pic_flags.clone(), &Location::default()).into_iter();
        flags
            .filter_map(|(guard, flag)| Some((guard, flag.strip_prefix("-D")?.to_owned())))
            .collect()
    }
}
