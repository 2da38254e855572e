//! Writes the manifests. Only the parts of an analysis that macros, requirements, templates and
//! flags reference are emitted.

mod condition;
mod flags;
mod formula;
mod macros;
mod names;
mod options;
mod probes;
mod project;
mod reachability;
mod toml;
mod unresolved;
mod value;
mod visibility;

use std::collections::BTreeSet;

use camino::{Utf8Path, Utf8PathBuf};
use rustc_hash::{FxHashMap, FxHashSet};

pub use unresolved::UnresolvedValue;

use super::analysis::{Analysis, GuardedArguments, Macro, VariableKind, YES};
use super::decision_diagram::{ALWAYS, Guard, Variable};
use super::document::{DirectoryManifest, Item, Section};
use super::manifest_model::ManifestModel;
use names::NameAllocator;
use options::Domains;
use reachability::{Reachability, References};
use toml::{Keys, Table, Toml};

pub struct ImportOutput {
    /// The directory and text of each manifest.
    pub manifests: Vec<(Utf8PathBuf, String)>,
    pub unresolved_values: Vec<UnresolvedValue>,
    pub option_count: usize,
    pub probe_count: usize,
}

/// The number of references to each condition and list.
#[derive(Default)]
struct ReferenceCounts {
    conditions: FxHashMap<Guard, usize>,
    lists: FxHashMap<(GuardedArguments, Guard), usize>,
}

struct Writer<'a> {
    analysis: &'a Analysis,
    root: &'a Utf8Path,
    version: &'a str,
    domains: &'a Domains,
    flag_groups: &'a [flags::FlagGroup],
    macros: Vec<(&'a str, &'a Macro)>,
    /// The counts from the first pass, which determine the values that get a name.
    first_pass_counts: ReferenceCounts,
    counts: ReferenceCounts,

    names: NameAllocator,
    variable_names: FxHashMap<Variable, String>,
    value_names: FxHashMap<Toml, String>,
    /// For each condition, the macro that is defined exactly when it is true.
    macro_names: FxHashMap<Guard, String>,
    /// The probes that are named after the macro that they define.
    macro_probes: FxHashSet<Variable>,
    condition_name_hints: FxHashMap<Guard, String>,
    pruned_guards: FxHashMap<Guard, Guard>,
    conditions: FxHashMap<Guard, condition::FormattedCondition>,

    /// The variables that the manifest references.
    declared_variables: BTreeSet<Variable>,
    /// The declared probes that have not been emitted yet.
    pending_probes: Vec<Variable>,
    values: Keys,
    /// The `[values]` entries for makefile variables and conditionals.
    makefile_values: Keys,
    packages: Vec<(Variable, Table)>,
    probes: Vec<probes::ProbeEntry>,
}

pub fn write_manifests(
    analysis: &mut Analysis,
    root: &Utf8Path,
    model: &ManifestModel,
) -> ImportOutput {
    let mut references = References::default();
    for definition in analysis.macros.values() {
        references.guards.push(definition.defined);
        references.add_text(&definition.value);
    }
    references.guards.extend(analysis.failures.iter().map(|failure| failure.guard));
    // The variables that a macro or a failure depends on.
    let mut deciding_variables = FxHashSet::default();
    let mut worklist = references.guards.clone();
    while let Some(guard) = worklist.pop() {
        for variable in analysis.diagram.get_support(guard) {
            if deciding_variables.insert(variable)
                && let VariableKind::OpaqueCondition(inner) = analysis.get_kind(variable)
            {
                worklist.push(*inner);
            }
        }
    }
    references.guards.extend(analysis.untranslated_commands.iter().map(|command| command.guard));
    model
        .get_directory_manifests()
        .iter()
        .for_each(|manifest| references.add_tokens(&manifest.includes));
    let sections = model
        .get_directory_manifests()
        .iter()
        .flat_map(|manifest| &manifest.sections)
        .chain(&model.sections);
    let items = sections.flat_map(|section| &section.keys).chain(&model.values);
    items.for_each(|(_, item)| references.add_item(item));

    let reachability = Reachability::compute(analysis, references, &|guard| guard);
    let domains = Domains::new(analysis, &reachability);
    let flag_groups = flags::find_flag_groups(analysis, &|variable| {
        reachability.variables.contains(&variable) && !deciding_variables.contains(&variable)
    });
    let run_pass = |first_pass_counts| {
        let mut writer =
            Writer::new(analysis, root, model, &domains, &flag_groups, first_pass_counts);
        (writer.emit_manifests(model), writer.counts)
    };
    let (_, counts) = run_pass(ReferenceCounts::default());
    let (output, _) = run_pass(counts);
    output
}

impl<'a> Writer<'a> {
    fn new(
        analysis: &'a Analysis,
        root: &'a Utf8Path,
        model: &'a ManifestModel,
        domains: &'a Domains,
        flag_groups: &'a [flags::FlagGroup],
        first_pass_counts: ReferenceCounts,
    ) -> Writer<'a> {
        let mut writer = Writer {
            analysis,
            root,
            version: &model.version,
            domains,
            flag_groups,
            macros: analysis
                .macros
                .iter()
                .map(|(name, definition)| (name.as_str(), definition))
                .collect(),
            first_pass_counts,
            counts: ReferenceCounts::default(),
            names: NameAllocator::new(),
            variable_names: FxHashMap::default(),
            value_names: FxHashMap::default(),
            macro_names: FxHashMap::default(),
            macro_probes: FxHashSet::default(),
            condition_name_hints: FxHashMap::default(),
            pruned_guards: FxHashMap::default(),
            conditions: FxHashMap::default(),
            declared_variables: BTreeSet::new(),
            pending_probes: Vec::new(),
            values: Keys::new(),
            makefile_values: Keys::new(),
            packages: Vec::new(),
            probes: Vec::new(),
        };
        analysis.macros.keys().for_each(|name| _ = writer.names.try_reserve(name));
        for (variable, domain) in &domains.by_variable {
            if let VariableKind::Option(option) = analysis.get_kind(*variable) {
                writer
                    .variable_names
                    .insert(*variable, writer.names.reserve_option_name(option, domain.is_bool));
            }
        }
        // A package must not have the same name as a target.
        let targets = model.makefiles.iter().flat_map(|makefiles| &makefiles.target_names);
        targets.for_each(|name| _ = writer.names.try_reserve(name));
        writer.assign_macro_names();
        let conditionals = analysis.conditionals.iter().map(|(name, guard)| (guard, name));
        for (guard, name) in conditionals.chain(&analysis.name_hints) {
            let guard = writer.simplify_condition(*guard, ALWAYS);
            writer.condition_name_hints.entry(guard).or_insert_with(|| name.to_lowercase());
        }
        writer
    }

    fn format_section(&mut self, Section { path, care_set, keys }: &Section) -> Table {
        let header = toml::format_header(path, path == &["install"]);
        Table { comment: None, header, keys: self.format_keys(keys, *care_set) }
    }

    /// Returns the keys that precede the first table of a directory's manifest, and its tables.
    fn format_manifest(&mut self, manifest: &DirectoryManifest) -> (Table, Vec<Table>) {
        let includes = [("include".to_owned(), Item::List(manifest.includes.clone()))];
        let comment = Some(manifest.comments.join("\n")).filter(|comment| !comment.is_empty());
        let head = Table {
            comment,
            header: String::new(),
            keys: self.format_keys(&includes, manifest.care_set),
        };
        (head, manifest.sections.iter().map(|section| self.format_section(section)).collect())
    }

    /// Returns the flags and conditionals of the makefiles, for use in hand-written targets.
    fn emit_makefile_values(&mut self, model: &ManifestModel) -> Option<Table> {
        for (name, value) in self.format_keys(&model.values, ALWAYS) {
            self.add_makefile_value(&name, value);
        }
        let keys = std::mem::take(&mut self.makefile_values);
        let comment =
            Some("The variables and conditionals of the makefiles, for use in targets.".to_owned());
        (!keys.is_empty()).then(|| Table { comment, header: String::new(), keys })
    }

    fn emit_manifests(&mut self, model: &ManifestModel) -> ImportOutput {
        let defines = self.emit_defines();
        let mut requirements = self.emit_requirements();
        for command in &self.analysis.untranslated_commands {
            let is_missing = self
                .analysis
                .diagram
                .and_not(command.guard, self.analysis.diagram.make_literal(command.cause, YES));
            let message = format!(
                "the effect of line {} of `configure` is missing",
                self.analysis.get_variable(command.cause).line
            );
            if !command.may_define {
                requirements.extend(self.make_requirement(is_missing, &message));
            }
        }
        let generated_tables: Vec<_> =
            model.sections.iter().map(|section| self.format_section(section)).collect();
        let mut formatted_manifests: Vec<_> = model
            .get_directory_manifests()
            .iter()
            .map(|manifest| self.format_manifest(manifest))
            .collect();
        let makefile_values = self.emit_makefile_values(model);
        self.emit_pending_probes();
        let (probe_count, unresolved_values) = (self.probes.len(), self.collect_unresolved());
        let options = self.emit_options();
        let option_count = options.len();

        let (head, root_tables) = if formatted_manifests.is_empty() {
            (Table::default(), Vec::new())
        } else {
            formatted_manifests.remove(0)
        };
        let mut tables = vec![project::make_preamble(&unresolved_values), head];
        tables.extend(self.emit_project_tables(model));
        tables.extend(make_table("options", options));
        self.packages.sort_by_key(|(variable, _)| *variable);
        tables.extend(self.packages.drain(..).map(|(_, table)| table));
        tables.extend(self.merge_probe_tables());
        if !self.values.is_empty() || !unresolved_values.is_empty() || makefile_values.is_some() {
            tables.push(Table {
                header: "[values]".into(),
                keys: std::mem::take(&mut self.values),
                comment: None,
            });
        }
        tables.extend(makefile_values);
        tables.extend(unresolved_values.iter().map(UnresolvedValue::to_table));
        tables.extend(make_table("defines", defines));
        tables.extend(
            self.make_host_requirement().into_iter().chain(requirements).chain(generated_tables),
        );
        tables.extend(root_tables);
        let mut manifests = vec![(Utf8PathBuf::new(), toml::format_file(&tables))];
        for (manifest, (head, mut tables)) in
            model.get_directory_manifests().iter().skip(1).zip(formatted_manifests)
        {
            tables.insert(0, head);
            manifests.push((manifest.dir.clone(), toml::format_file(&tables)));
        }
        ImportOutput { manifests, unresolved_values, option_count, probe_count }
    }
}

fn make_table(name: &str, keys: Keys) -> Option<Table> {
    (!keys.is_empty()).then(|| Table {
        header: toml::format_header(&[name], false),
        keys,
        comment: None,
    })
}
