//! The state that all translation passes share, and the basic operations on it.

use std::rc::Rc;

use camino::{Utf8Path, Utf8PathBuf};
use gantry_config::text_file;
use gantry_diagnostics::diagnostic::Result;
use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxHashMap, FxHashSet};

use super::location::Location;
use super::makefile::Makefile;
use super::model::{Command, Product, RuleIndex, ValueKey};
use super::notes::Note;
use crate::analysis::{Analysis, GuardedArguments, VariableKind, YES};
use crate::decision_diagram::{ALWAYS, DecisionDiagram, Guard, NEVER, Variable};
use crate::document::{DirectoryManifest, Item, Section};
use crate::text::{self, SymbolicText};

pub struct Importer<'a> {
    pub analysis: &'a mut Analysis,
    pub root: &'a Utf8Path,
    /// The manifest's default `opt-level`, and the condition that the setting has that value.
    pub default_opt_level: Option<(&'a str, Guard)>,
    /// The directory being translated.
    pub directory: Utf8PathBuf,
    /// In pre-order: each directory precedes its subdirectories.
    pub makefiles: Vec<Rc<Makefile>>,
    pub manifests: IndexMap<Utf8PathBuf, DirectoryManifest>,
    pub notes: IndexSet<(Utf8PathBuf, Note)>,

    pub conditionals: FxHashMap<String, Variable>,
    pub resolved_guards: FxHashMap<Guard, Guard>,
    pub unknowns: FxHashMap<(Location, String), Variable>,
    pub named_values: FxHashMap<ValueKey, Variable>,

    /// The files in a source distribution.
    pub distributed_files: FxHashSet<Utf8PathBuf>,
    /// The paths in the `#include` lines of `distributed_files`. Computed on first use.
    pub included_paths: std::cell::OnceCell<FxHashSet<Utf8PathBuf>>,
    /// Keyed by path in make's build directory.
    pub products: IndexMap<Utf8PathBuf, Product>,
    pub rules: RuleIndex,
    pub commands: Vec<Command>,
    /// The dependencies of each target, by name.
    pub targets: FxHashMap<String, Vec<String>>,
}

impl Importer<'_> {
    pub fn diagram(&self) -> &DecisionDiagram {
        &self.analysis.diagram
    }

    /// Charges `step_count` against the import's step limit, and fails if it is exceeded.
    pub fn charge_steps(&self, step_count: usize, location: &Location) -> Result<()> {
        let make_error = || {
            (location.make_error(format!("`{}` is too complex to import", location.file)))
                .note("a value keeps growing, or conditionals combine in too many ways")
                .hint("simplify it, or remove it and write that directory's manifest manually")
        };
        if self.diagram().consume_steps(step_count) { Ok(()) } else { Err(make_error().into()) }
    }

    pub fn get_or_insert_manifest(&mut self, dir: &Utf8Path) -> &mut DirectoryManifest {
        let create_manifest = || DirectoryManifest {
            dir: dir.to_owned(),
            care_set: ALWAYS,
            ..DirectoryManifest::default()
        };
        self.manifests.entry(dir.to_owned()).or_insert_with(create_manifest)
    }

    /// Reserves the first unused name in `candidates`, or else the last one with a numeric suffix.
    pub fn reserve_target_name(&mut self, candidates: &[&str]) -> String {
        let is_valid =
            |character: char| character.is_ascii_alphanumeric() || "_-.+".contains(character);
        let sanitize = |candidate: &&str| {
            let name = candidate.replace(|character| !is_valid(character), "-");
            Some(name.trim_start_matches(['-', '.']).to_owned()).filter(|name| !name.is_empty())
        };
        let candidates: Vec<_> = candidates.iter().filter_map(sanitize).collect();
        let last = candidates.last().cloned().unwrap_or("target".to_owned());
        let mut names =
            candidates.into_iter().chain((2..).map(|number| format!("{last}-{number}")));
        let name = names.find(|name| !self.targets.contains_key(name)).unwrap_or_default();
        self.targets.insert(name.clone(), Vec::new());
        name
    }

    /// Adds the dependency of `target` on `dependency`. Returns `false` if that would form a cycle.
    pub fn add_dependency(&mut self, target: &str, dependency: &str) -> bool {
        let (mut visited, mut stack) = (FxHashSet::default(), vec![dependency]);
        while let Some(name) = stack.pop() {
            if name == target {
                return false;
            }
            let dependencies = self.targets.get(name).filter(|_| visited.insert(name));
            stack.extend(dependencies.into_iter().flatten().map(String::as_str));
        }
        self.diagram().consume_steps(visited.len() / 16);
        self.targets.entry(target.to_owned()).or_default().push(dependency.to_owned());
        true
    }

    /// Adds a table, guarded by `condition`, to the manifest of `dir`.
    pub fn add_table(
        &mut self,
        dir: &Utf8Path,
        path: &[&str],
        condition: Guard,
        keys: Vec<(&str, Item)>,
    ) {
        let manifest_guard = self.get_or_insert_manifest(dir).care_set;
        let care_set = self.diagram().and(manifest_guard, condition);
        let resolved_guard = self.resolve_conditionals(care_set);
        let mut section = Section::new(path, self.diagram().and(care_set, resolved_guard), keys);
        let table_guard =
            if self.diagram().implies(manifest_guard, condition) { ALWAYS } else { condition };
        let when_index = usize::from(path[0] == "targets");
        section.keys.insert(
            when_index,
            ("when".into(), Item::When(self.diagram().restrict(table_guard, manifest_guard))),
        );
        if section.care_set != NEVER {
            self.get_or_insert_manifest(dir).sections.push(section);
        }
    }

    pub fn report_untranslated(&mut self, location: &Location, description: String) {
        self.notes.insert((
            self.directory.clone(),
            Note { location: location.clone(), description, affects_build: true },
        ));
    }

    pub fn report_unused(&mut self, location: &Location, description: String) {
        let note = Note { location: location.clone(), description, affects_build: false };
        self.notes.insert((self.directory.clone(), note));
    }

    /// Returns a symbol for an unresolved value. A build that uses it fails until the user supplies
    /// the value.
    pub fn intern_unknown(&mut self, location: &Location, description: &str) -> String {
        let symbol =
            self.unknowns.entry((location.clone(), description.to_owned())).or_insert_with(|| {
                let kind =
                    VariableKind::Unknown { description: description.to_owned(), is_text: true };
                let symbol = self.analysis.add_variable(kind, location.line);
                self.analysis.variables[symbol.0 as usize].file = Some(location.file.clone());
                symbol
            });
        text::encode_symbol(*symbol).into()
    }

    pub fn read_text(&self, file: &Utf8Path, referrer: &Location) -> Result<String> {
        let bytes = text_file::read_bytes(&self.root.join(file), file.as_str());
        Ok(crate::decode_source(&bytes.map_err(|error| error.with_origin(&referrer.to_origin()))?))
    }

    /// Replaces the Automake conditionals at the root of `guard` with their definitions.
    pub fn resolve_conditionals(&mut self, guard: Guard) -> Guard {
        let Some(node) = self.diagram().get_node(guard) else { return guard };
        let VariableKind::AutomakeConditional(_, definition) =
            *self.analysis.get_kind(node.variable)
        else {
            return guard;
        };
        if let Some(cached) = self.resolved_guards.get(&guard) {
            return *cached;
        }
        let [then, otherwise] =
            [node.get_child(YES), node.otherwise].map(|child| self.resolve_conditionals(child));
        let resolved_guard = self.diagram().if_then_else(definition, then, otherwise);
        self.resolved_guards.insert(guard, resolved_guard);
        resolved_guard
    }

    /// Returns the last of `tokens` whose guard is true.
    pub fn select_last(&self, tokens: &[(Guard, String)]) -> SymbolicText {
        let apply_override = |previous_text: SymbolicText, (guard, token): &(Guard, String)| {
            SymbolicText::if_then_else(
                self.diagram(),
                *guard,
                &token.as_str().into(),
                &previous_text,
            )
        };
        tokens.iter().fold(SymbolicText::default(), apply_override)
    }

    pub fn split_tokens(&mut self, text: &SymbolicText, location: &Location) -> GuardedArguments {
        self.diagram()
            .consume_steps(text.segments().iter().map(|segment| segment.text.len() / 64).sum());
        self.filter_satisfiable(text.split_fields(self.diagram()), location)
    }

    /// Removes the tokens whose guard is never true. `None` means that there were too many
    /// combinations to list, and yields one unknown token.
    pub fn filter_satisfiable(
        &mut self,
        tokens: Option<GuardedArguments>,
        location: &Location,
    ) -> GuardedArguments {
        let mut tokens = tokens.unwrap_or_else(|| {
            vec![(ALWAYS, self.intern_unknown(location, "a list with too many possible tokens"))]
        });
        tokens.retain(|(guard, _)| self.resolve_conditionals(*guard) != NEVER);
        tokens
    }

    /// Removes each token that an equal, earlier token covers.
    pub fn deduplicate_tokens(&self, tokens: GuardedArguments) -> GuardedArguments {
        let mut guards_by_token = rustc_hash::FxHashMap::<String, Guard>::default();
        let keep_first = |(guard, token): (Guard, String)| {
            let covered_guard = guards_by_token.entry(token.clone()).or_default();
            let is_new = !self.diagram().implies(guard, *covered_guard);
            *covered_guard = self.diagram().or(*covered_guard, guard);
            is_new.then_some((guard, token))
        };
        tokens.into_iter().filter_map(keep_first).collect()
    }

    /// Returns the condition under which `product` exists, given that its directory is built.
    pub fn get_product_guard(&self, product: &Product) -> Guard {
        self.diagram().or_all([product.all_guard, product.check_guard, product.extra_guard])
    }

    pub fn get_products(&self, makefile: &Makefile) -> Vec<Product> {
        self.products
            .values()
            .filter(|product| product.makefile.dir == makefile.dir)
            .cloned()
            .collect()
    }
}
