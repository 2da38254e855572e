//! Expands make's variables and functions into symbolic text.

use gantry_config::manifest::make_relative;

use super::functions::apply_function;
use super::importer::Importer;
use super::libtool::needs_translation;
use super::location::Location;
use super::makefile::Makefile;
use super::model::{Product, ValueKey};
use super::notes::abbreviate_text;
use super::quoting::{Quoting, annotate_quoting};
use super::syntax::{canonicalize_name, iter_top_level_chars};
use crate::analysis::{BUILD_DIR, GuardedArguments, SOURCE_DIR, VariableKind};
use crate::decision_diagram::{ALWAYS, NEVER};
use crate::interpreter::DESTDIR;
use crate::shell::is_name;
use crate::text::{self, Segment, SymbolicText};

/// A placeholder for a command that requires make: make itself, Libtool or a compile rule.
pub const NEEDS_MAKE: &str = "\u{E007}";

const MAKE_ONLY_VARIABLES: [&str; 11] = [
    "MAKE",
    "LIBTOOL",
    "COMPILE",
    "LTCOMPILE",
    "CXXCOMPILE",
    "LTCXXCOMPILE",
    "CPPASCOMPILE",
    "LINK",
    "CXXLINK",
    "DEFAULT_INCLUDES",
    "DEPDIR",
];

/// Built-in variables of make and Automake. Except for `pkg*`, they override `configure`'s values.
const BUILTIN_VARIABLES: [(&str, &str); 16] = [
    ("pkgdatadir", "$(datadir)/$(PACKAGE)"),
    ("pkgincludedir", "$(includedir)/$(PACKAGE)"),
    ("pkglibdir", "$(libdir)/$(PACKAGE)"),
    ("pkglibexecdir", "$(libexecdir)/$(PACKAGE)"),
    ("transform", "s,x,x,"),
    ("am__mv", "mv -f"),
    ("am__cd", "cd"),
    ("RM", "rm -f"),
    ("MKDIR_P", "mkdir -p"),
    ("mkinstalldirs", "mkdir -p"),
    ("INSTALL", "install -c"),
    ("INSTALL_HEADER", "$(INSTALL_DATA)"),
    ("AM_V", "1"),
    ("AM_DEFAULT_V", "1"),
    ("AM_V_P", ":"),
    ("DESTDIR", DESTDIR),
];

const MAX_EXPANSION_DEPTH: usize = 200;

/// Selects the `configure` variables that expand to a named symbol instead of their value.
#[derive(Default)]
pub enum NamingMode {
    #[default]
    None,
    /// Every flag list except the listed ones.
    Lists(Vec<String>),
    /// Every non-constant text that contains no shell syntax.
    Texts,
}

/// The context of an expansion.
pub struct Scope<'m> {
    pub makefile: &'m Makefile,
    pub location: Location,
    /// Automatic variables, such as `$@`.
    pub automatic: Vec<(&'static str, SymbolicText)>,
    pub naming: NamingMode,
    /// The variables being expanded, for cycle detection.
    expansion_stack: Vec<String>,
}

impl<'m> Scope<'m> {
    pub fn new(makefile: &'m Makefile, location: &Location) -> Scope<'m> {
        Scope {
            makefile,
            location: location.clone(),
            automatic: Vec::new(),
            naming: NamingMode::None,
            expansion_stack: Vec::new(),
        }
    }
}

impl Importer<'_> {
    /// Returns the expanded value of the variable `name`.
    pub fn get_value(&mut self, makefile: &Makefile, name: &str) -> SymbolicText {
        self.expand_variable(&mut Scope::new(makefile, &makefile.get_location(name)), name)
    }

    /// Returns the expanded value of the variable `name`, split at whitespace.
    pub fn get_tokens(&mut self, makefile: &Makefile, name: &str) -> GuardedArguments {
        let text = self.get_value(makefile, name);
        self.split_tokens(&text, &makefile.get_location(name))
    }

    pub fn expand_text(&mut self, scope: &mut Scope, unexpanded: &str) -> SymbolicText {
        let (mut expanded, mut rest) = (SymbolicText::default(), unexpanded);
        while let Some(index) = rest.find(['$', '@']).filter(|_| !self.diagram().is_exhausted()) {
            expanded.push(&rest[..index]);
            let (value, length) = match rest.as_bytes()[index] {
                b'$' => self.expand_dollar_reference(scope, &rest[index + 1..]),
                _ => self.expand_substitution(scope, &rest[index + 1..]),
            };
            expanded.append(&value);
            rest = &rest[index + 1 + length..];
        }
        expanded.push(rest);
        let size: usize =
            expanded.segments().iter().map(|segment| segment.text.len() / 32 + 1).sum();
        if self.diagram().consume_steps(size) { expanded } else { SymbolicText::default() }
    }

    fn expand_segments(&mut self, scope: &mut Scope, unexpanded: &SymbolicText) -> SymbolicText {
        let mut expanded_text = SymbolicText::default();
        for Segment { guard, text } in unexpanded.segments() {
            expanded_text
                .append(&self.expand_text(scope, text).apply_guard(self.diagram(), *guard));
        }
        expanded_text
    }

    /// Expands the reference after a `$`. Returns its value and the number of bytes of `rest`
    /// consumed.
    fn expand_dollar_reference(&mut self, scope: &mut Scope, rest: &str) -> (SymbolicText, usize) {
        match rest.chars().next() {
            None => ("$".into(), 0),
            Some('$') => ("$".into(), 1),
            Some('(' | '{') => {
                let end = iter_top_level_chars(rest).nth(1).map_or(rest.len(), |(index, _)| index);
                let value = match rest[1..end].strip_suffix([')', '}']) {
                    Some(inner) if scope.expansion_stack.len() < MAX_EXPANSION_DEPTH => {
                        scope.expansion_stack.push(String::new());
                        let value = self.expand_reference(scope, inner);
                        scope.expansion_stack.pop();
                        value
                    }
                    _ => self.make_unknown_reference(scope, &rest[1..end]),
                };
                (value, end)
            }
            Some(name) => (self.expand_variable(scope, &name.to_string()), name.len_utf8()),
        }
    }

    fn expand_substitution(&mut self, scope: &mut Scope, rest: &str) -> (SymbolicText, usize) {
        let name = rest.split_once('@').map(|(name, _)| name).filter(|name| is_name(name));
        let value = name
            .and_then(|name| Some((self.expand_predefined_variable(scope, name)?, name.len() + 1)));
        value.unwrap_or(("@".into(), 0))
    }

    fn make_unknown_reference(&mut self, scope: &Scope, inner: &str) -> SymbolicText {
        let description = format!("the value of `$({})`", abbreviate_text(inner));
        self.intern_unknown(&scope.location, &description).as_str().into()
    }

    fn expand_reference(&mut self, scope: &mut Scope, inner: &str) -> SymbolicText {
        let first = iter_top_level_chars(inner)
            .find(|(_, character)| matches!(character, ' ' | '\t' | ':'));
        let Some((index, character)) = first else {
            return self.expand_computed_variable(scope, inner);
        };
        // Functions operate on a list's tokens, so the list must not be replaced by a symbol.
        let naming = std::mem::take(&mut scope.naming);
        let value = match (character, inner[index + 1..].split_once('=')) {
            (':', Some((from, to))) => {
                let stem = if from.contains('%') { "" } else { "%" };
                let arguments = format!("{stem}{from},{stem}{to},$({})", &inner[..index]);
                self.evaluate_function(scope, "patsubst", &arguments)
            }
            (':', None) => None,
            _ => self.evaluate_function(scope, &inner[..index], inner[index..].trim_start()),
        };
        scope.naming = naming;
        value.unwrap_or_else(|| self.make_unknown_reference(scope, inner))
    }

    /// Expands a variable whose name may itself contain references.
    fn expand_computed_variable(&mut self, scope: &mut Scope, unexpanded: &str) -> SymbolicText {
        let name = self.expand_text(scope, unexpanded);
        let cases =
            name.enumerate_cases(self.diagram(), ALWAYS, 16).filter(|_| !name.has_symbols());
        let Some(cases) = cases else { return self.make_unknown_reference(scope, unexpanded) };
        let mut value = SymbolicText::default();
        for (guard, name) in cases {
            value.append(&self.expand_variable(scope, &name).apply_guard(self.diagram(), guard));
        }
        value
    }

    pub fn expand_variable(&mut self, scope: &mut Scope, name: &str) -> SymbolicText {
        if let Some((_, value)) =
            scope.automatic.iter().find(|(automatic_name, _)| *automatic_name == name)
        {
            return value.clone();
        }
        let variables = &scope.makefile.variables;
        let Some(variable) =
            variables.get(name).or_else(|| variables.get(&canonicalize_name(name)))
        else {
            return self.expand_predefined_variable(scope, name).unwrap_or_default();
        };
        let outer_location = std::mem::replace(&mut scope.location, variable.location.clone());
        let value = self.expand_definition(scope, name, &variable.text);
        scope.location = outer_location;
        value
    }

    fn expand_definition(
        &mut self,
        scope: &mut Scope,
        name: &str,
        unexpanded: &SymbolicText,
    ) -> SymbolicText {
        if scope.expansion_stack.len() >= MAX_EXPANSION_DEPTH
            || scope.expansion_stack.iter().any(|active| active == name)
        {
            let description = format!("`{}`, which refers to itself", name.trim_matches('@'));
            return self.intern_unknown(&scope.location, &description).as_str().into();
        }
        scope.expansion_stack.push(name.to_owned());
        let value = self.expand_segments(scope, unexpanded);
        scope.expansion_stack.pop();
        value
    }

    /// Expands a variable that `configure`, make or Automake defines.
    fn expand_predefined_variable(
        &mut self,
        scope: &mut Scope,
        name: &str,
    ) -> Option<SymbolicText> {
        let dir = scope.makefile.dir.as_str();
        let join_path =
            |root: &str, dir: &str| format!("{root}/{dir}").trim_end_matches('/').into();
        let unexpanded_text: SymbolicText = match name {
            "srcdir" | "abs_srcdir" => return Some(join_path(SOURCE_DIR, dir)),
            "builddir" | "abs_builddir" | "PWD" | "CURDIR" => {
                return Some(join_path(BUILD_DIR, dir));
            }
            "top_srcdir" | "abs_top_srcdir" => return Some(SOURCE_DIR.into()),
            "top_builddir" | "abs_top_builddir" => return Some(BUILD_DIR.into()),
            "subdir" => return Some(if dir.is_empty() { "." } else { dir }.into()),
            "LIBOBJDIR" => match self.analysis.libobj_dir.as_str() {
                "." => SymbolicText::default(),
                dir => format!("{SOURCE_DIR}/{dir}/").as_str().into(),
            },
            _ if MAKE_ONLY_VARIABLES.contains(&name) => NEEDS_MAKE.into(),
            _ => match (get_builtin_variable(name), self.analysis.outputs.get(name)) {
                (Some(value), None) => value.into(),
                (Some(value), _) if !name.starts_with("pkg") => value.into(),
                (_, Some(value)) => self.join_split_references(value),
                (None, None) => self.get_objects_definition(scope.makefile, name)?.as_str().into(),
            },
        };
        let naming = std::mem::take(&mut scope.naming);
        let value = self.expand_definition(scope, &format!("@{name}@"), &unexpanded_text);
        let named_text = match &naming {
            NamingMode::Lists(inlined_lists) if inlined_lists.iter().all(|other| other != name) => {
                self.intern_flag_list(name, &value, &scope.location)
            }
            NamingMode::Texts => self.intern_data_variable(name, &value),
            _ => None,
        };
        scope.naming = naming;
        Some(named_text.unwrap_or(value))
    }

    /// Joins segments so that no reference is split: `configure` may append `$` and the name
    /// separately.
    fn join_split_references(&self, text: &SymbolicText) -> SymbolicText {
        let join_segments = |run: &[Segment]| Segment {
            guard: run[0].guard,
            text: run.iter().map(|segment| &*segment.text).collect::<String>().into(),
        };
        let text: SymbolicText = text
            .segments()
            .chunk_by(|left, right| left.guard == right.guard)
            .map(join_segments)
            .collect();
        let has_split_reference = text.segments().iter().any(|segment| segment.text.ends_with('$'));
        let prefix_space = |(guard, token)| Segment { guard, text: format!(" {token}").into() };
        let tokens = has_split_reference.then(|| text.split_fields(self.diagram())).flatten();
        tokens.map_or(text, |tokens| tokens.into_iter().map(prefix_space).collect())
    }

    /// Evaluates a GNU make function that maps each token separately. Returns `None` for the
    /// others.
    fn evaluate_function(
        &mut self,
        scope: &mut Scope,
        name: &str,
        unexpanded: &str,
    ) -> Option<SymbolicText> {
        let parameter_count = match name {
            "subst" | "patsubst" => 2,
            "addprefix" | "addsuffix" | "filter" | "filter-out" => 1,
            "strip" | "notdir" | "dir" | "basename" | "wildcard" => 0,
            _ => return None,
        };
        let commas = iter_top_level_chars(unexpanded)
            .filter(|(_, character)| *character == ',')
            .take(parameter_count);
        let (mut arguments, mut start) = (Vec::new(), 0);
        for (end, _) in commas {
            arguments.push(self.expand_text(scope, &unexpanded[start..end]).to_unconditional()?);
            start = end + 1;
        }
        let list = self.expand_text(scope, &unexpanded[start..]);
        let mut results = Vec::new();
        for (guard, token) in self.split_tokens(&list, &scope.location) {
            let kind = text::parse_symbol(&token).map(|symbol| self.analysis.get_kind(symbol));
            if let Some(
                VariableKind::ProbeValue(_, ".cflags" | ".libs") | VariableKind::Unknown { .. },
            ) = kind
            {
                return None;
            }
            results.push((guard, apply_function(name, &arguments, &token)?));
        }
        let (mut value, mut has_previous) = (SymbolicText::default(), NEVER);
        for (guard, token) in results.into_iter().filter(|(_, token)| !token.is_empty()) {
            value.append(&SymbolicText::with_guard(self.diagram().and(has_previous, guard), " "));
            value.append(&SymbolicText::with_guard(guard, token));
            has_previous = self.diagram().or(has_previous, guard);
        }
        Some(value)
    }

    /// Returns the command arguments that the variables in `names` expand to.
    pub fn expand_flags(&mut self, makefile: &Makefile, names: &[&str]) -> GuardedArguments {
        let mut flags = GuardedArguments::new();
        for name in names {
            let (location, mut inlined_lists) = (makefile.get_location(name), Vec::new());
            loop {
                let mut scope = Scope::new(makefile, &location);
                scope.naming = NamingMode::Lists(inlined_lists.clone());
                let characters = annotate_quoting(&self.expand_variable(&mut scope, name));
                let tokens = self.split_arguments(&characters, &location);
                // A list's symbol must be a whole, unquoted argument. Otherwise inline the list and
                // retry.
                let quoted_characters =
                    characters.iter().filter(|quoted_char| quoted_char.quoting != Quoting::None);
                let non_symbol_tokens =
                    tokens.iter().filter(|(_, token)| text::parse_symbol(token).is_none());
                let embedded_list = (quoted_characters
                    .filter_map(|quoted_char| text::decode_symbol(quoted_char.character)))
                .chain(non_symbol_tokens.flat_map(|(_, token)| text::find_symbols(token)))
                .find_map(|symbol| match self.analysis.get_kind(symbol) {
                    VariableKind::NamedList(name, _) => Some(name.clone()),
                    _ => None,
                });
                match embedded_list {
                    Some(list) => inlined_lists.push(list),
                    None => break flags.extend(tokens),
                }
            }
        }
        flags
    }

    /// Returns a symbol for the `configure` variable `name` if `value` is a non-trivial list of
    /// flags that need no translation.
    pub fn intern_flag_list(
        &mut self,
        name: &str,
        value: &SymbolicText,
        location: &Location,
    ) -> Option<SymbolicText> {
        let tokens = self.split_arguments(&annotate_quoting(value), location);
        let tokens = self.restrict_opt_level_flags(tokens);
        let is_nontrivial = tokens.len() > 1 || tokens.iter().any(|(guard, _)| *guard != ALWAYS);
        let has_libraries = tokens.iter().any(|(_, token)| self.is_library(token));
        let is_verbatim = |(_, token): &(_, String)| {
            // In a library list, a bare token would be read as a library name.
            let is_bare = !token.starts_with(['-', '/']) && !text::has_symbols(token);
            !(needs_translation(token) || is_bare && has_libraries)
        };
        let is_flags =
            tokens.iter().any(|(_, token)| token.starts_with('-') || self.is_library(token));
        if !is_nontrivial || !is_flags || !tokens.iter().all(is_verbatim) {
            return None;
        }
        let key = ValueKey::List(name.to_owned(), tokens.clone());
        Some(
            self.intern_symbol(key, VariableKind::NamedList(name.to_owned(), tokens))
                .as_str()
                .into(),
        )
    }

    /// Returns Automake's unexpanded definition of a variable such as `foo_OBJECTS`.
    pub fn get_objects_definition(&self, makefile: &Makefile, variable: &str) -> Option<String> {
        let canonical_name = variable.strip_suffix("_OBJECTS")?;
        let is_match = |product: &&Product| {
            product.canonical_name == canonical_name && product.makefile.dir == makefile.dir
        };
        let product = self.products.values().find(is_match)?;
        let lists = product
            .get_source_variables()
            .into_iter()
            .filter(|list| makefile.defines_variable(list));
        let sources: String = lists.map(|list| format!(" $({list})")).collect();
        let stems = match &*sources {
            "" => make_relative(&makefile.dir, &product.path).with_extension("").into_string(),
            _ => format!("$(basename $(filter %.c %.cc %.cpp %.cxx %.S %.s %.y %.l,{sources}))"),
        };
        // No source has this suffix, so another link cannot mistake the object for one with default
        // flags.
        let suffix = if product.has_per_target_flags() {
            format!("-{canonical_name}")
        } else {
            String::new()
        };
        Some(format!("$(addsuffix {suffix}.o,{stems})"))
    }
}

fn get_builtin_variable(name: &str) -> Option<&'static str> {
    BUILTIN_VARIABLES
        .iter()
        .find(|(builtin_name, _)| *builtin_name == name)
        .map(|(_, value)| *value)
}
