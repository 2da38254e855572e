//! The tasks of the configure stage, with the names that each defines and reads.

use gantry_config::manifest::{
    Condition, Declared, Derived, FromToml, Manifest, Package, ProbeContext, ProbeGroup, Reference,
    Requirement, Source, Value,
};
use gantry_config::settings::Settings;
use gantry_diagnostics::diagnostic::{Diagnostic, Result};
use gantry_diagnostics::origin::Located;
use gantry_probes::to_macro_name;

use super::checks::{NamedCheck, list_checks};
use super::config_values::{ConfigValues, FoundPackage, Provenance};

pub enum Task<'a> {
    Value(&'a Declared<Derived>),
    Define(&'a Declared<Derived>),
    Source(&'a Declared<Source>),
    Package(&'a Declared<Package>),
    /// With the checks of each of its alternatives.
    Probes(&'a Declared<ProbeGroup>, Vec<Vec<NamedCheck<'a>>>),
    /// The owner of the requirement, and the conditions under which it applies.
    Require(Located<String>, &'a [Condition], &'a Requirement),
}

/// A name that a task defines.
pub struct Output<'a> {
    pub name: Located<String>,
    pub is_macro: bool,
    pub help: Option<&'a String>,
}

/// The result of a task. Outputs that are not in `values` stay undefined.
#[derive(Default)]
pub struct TaskResult {
    pub values: Vec<(String, Value, Provenance)>,
    pub package: Option<FoundPackage>,
    pub warnings: Vec<Diagnostic>,
    /// The error of a failed requirement, or of a required package that is unavailable.
    pub unmet: Option<Diagnostic>,
    pub blocked_dependent: Option<(std::sync::Arc<Diagnostic>, String)>,
}

/// The limit on the total size of all values. A per-value limit does not bound their copies.
const MAX_TOTAL_SIZE: usize = 128 << 20;

pub const PACKAGE_DETAILS: [&str; 4] = ["version", "prefix", "cflags", "libs"];

impl<'a> Task<'a> {
    pub fn list_all(manifest: &'a Manifest, settings: &'a Settings) -> Result<Vec<Task<'a>>> {
        let mut tasks: Vec<_> = manifest.defines.iter().map(Task::Define).collect();
        tasks.extend(manifest.sources.iter().map(Task::Source));
        tasks.extend(manifest.packages.iter().map(Task::Package));
        for group in &manifest.probes {
            let checks =
                group.alternatives.iter().map(|(_, table)| list_checks(table, &group.name.origin));
            let checks: Vec<_> = checks.collect::<Result<_>>()?;
            check_first_of(group, &checks)?;
            tasks.push(Task::Probes(group, checks));
        }
        tasks.extend(manifest.values.iter().map(Task::Value));
        let project_requirements = manifest
            .requirements
            .iter()
            .map(|entry| ("the project".to_owned(), &entry.directory.when[..], &entry.item));
        let profile_requirements = settings
            .list_profile_requirements()
            .map(|(owner, requirement)| (owner, &[][..], requirement));
        tasks.extend(project_requirements.chain(profile_requirements).map(
            |(owner, when, requirement)| {
                Task::Require(
                    Located::new(owner, requirement.that.origin.clone()),
                    when,
                    requirement,
                )
            },
        ));
        Ok(tasks)
    }

    pub fn name(&self) -> &Located<String> {
        match self {
            Task::Value(entry) | Task::Define(entry) => &entry.name,
            Task::Source(source) => &source.name,
            Task::Package(package) => &package.name,
            Task::Probes(group, _) => &group.name,
            Task::Require(owner, ..) => owner,
        }
    }

    pub fn list_outputs(&self) -> Vec<Output<'a>> {
        let with_task_origin = |name: String| Located::new(name, self.name().origin.clone());
        let create_output =
            |name: String| Output { name: with_task_origin(name), is_macro: false, help: None };
        match self {
            Task::Value(entry) | Task::Define(entry) => {
                let is_macro = matches!(self, Task::Define(_));
                vec![Output { name: entry.name.clone(), is_macro, help: entry.help.as_ref() }]
            }
            Task::Source(source) => vec![create_output(format_source_name(source))],
            Task::Package(package) => {
                let name = &package.name.value;
                let define = Output {
                    name: get_package_macro(package),
                    is_macro: true,
                    help: package.help.as_ref(),
                };
                let details =
                    PACKAGE_DETAILS.map(|detail| create_output(format!("{name}.{detail}")));
                [create_output(name.clone()), define].into_iter().chain(details).collect()
            }
            Task::Probes(group, checks) => {
                let (variables, table) = &group.alternatives[0];
                let mut outputs = Vec::new();
                for check in &checks[0] {
                    let is_macro = table.define.unwrap_or(check.defines_macro());
                    outputs.push(Output {
                        name: check.name.clone(),
                        is_macro,
                        help: table.help.as_ref(),
                    });
                    outputs.extend(check.get_secondary_name().map(create_output));
                    let name = &check.name.value;
                    outputs.extend(
                        variables
                            .iter()
                            .map(|(variable, _)| create_output(format!("{name}.{variable}"))),
                    );
                }
                outputs
            }
            Task::Require(..) => Vec::new(),
        }
    }

    /// Lists the names that must be resolved before this task runs.
    pub fn list_inputs(&self) -> Vec<Reference<'a>> {
        let mut inputs = match self {
            Task::Value(entry) | Task::Define(entry) => entry.list_references(),
            Task::Source(source) => source.list_references(),
            Task::Package(package) => package.list_references(),
            Task::Probes(group, _) => group.list_references(),
            Task::Require(_, when, requirement) => {
                let mut references: Vec<_> =
                    when.iter().flat_map(Condition::list_references).collect();
                requirement.collect_references(&mut references);
                references
            }
        };
        let listed_names = self.list_packages().into_iter().chain(self.list_visible_macros());
        inputs.extend(listed_names.map(|name| Reference {
            name,
            origin: &name.origin,
            compared_with: None,
        }));
        inputs
    }

    pub fn is_unlocked(&self) -> bool {
        matches!(self, Task::Probes(group, _) if group.alternatives[0].1.lock == Some(false))
    }

    pub fn list_packages(&self) -> Vec<&'a Located<String>> {
        match self {
            Task::Package(package) => package.packages.iter().collect(),
            Task::Probes(group, _) => {
                group.alternatives.iter().flat_map(|(_, table)| &table.context.packages).collect()
            }
            _ => Vec::new(),
        }
    }

    fn iter_contexts(&self) -> impl Iterator<Item = &'a ProbeContext> {
        let group = if let Task::Probes(group, _) = self { Some(*group) } else { None };
        group.into_iter().flat_map(|group| &group.alternatives).map(|(_, table)| &*table.context)
    }

    /// Lists the macros that the task names in `sees`.
    pub fn list_visible_macros(&self) -> Vec<&'a Located<String>> {
        self.iter_contexts()
            .flat_map(|context| &context.sees)
            .filter(|name| name.value != "*")
            .collect()
    }

    /// Whether `sees` requests every define that is known before the first probe.
    pub fn requests_constants(&self) -> bool {
        self.iter_contexts().any(|context| context.sees.iter().any(|name| name.value == "*"))
    }

    pub fn iter_hidden_macros(&self) -> impl Iterator<Item = &'a Located<String>> {
        self.iter_contexts().flat_map(|context| &context.hides)
    }

    /// Lists the C source that the task compiles, or returns `None` if it runs no compiler.
    pub fn list_source_fragments(&self) -> Option<Vec<&str>> {
        match self {
            Task::Package(_) => Some(Vec::new()),
            Task::Probes(_, checks) if checks[0].iter().any(NamedCheck::defines_macro) => {
                Some(checks.iter().flatten().flat_map(NamedCheck::list_source_fragments).collect())
            }
            _ => None,
        }
    }
}

impl TaskResult {
    pub fn from_skip_reason(task: &Task<'_>, reason: &str) -> TaskResult {
        let skip_output = |output: Output| {
            (output.name.value, Value::Undefined, Provenance::Skipped(reason.to_owned()))
        };
        TaskResult {
            values: task.list_outputs().into_iter().map(skip_output).collect(),
            ..TaskResult::default()
        }
    }

    pub fn merge_into(self, task: &Task<'_>, config_values: &mut ConfigValues) -> Result<()> {
        for (name, value, provenance) in self.values {
            config_values.total_size += value.estimate_size();
            if config_values.total_size > MAX_TOTAL_SIZE {
                let message = format!("all values together exceed {} MiB", MAX_TOTAL_SIZE >> 20);
                return Err(Diagnostic::error(message).with_origin(&task.name().origin).into());
            }
            if let Some(config_value) = config_values.names.get_mut(&name) {
                (config_value.value, config_value.provenance) = (value, provenance);
            }
        }
        config_values.packages.extend(self.package.map(|found| (task.name().value.clone(), found)));
        config_values.warnings.extend(self.warnings);
        config_values.unmet_requirements.extend(self.unmet);
        config_values.blocked_dependents.extend(self.blocked_dependent);
        Ok(())
    }
}

pub fn format_source_name(source: &Declared<Source>) -> String {
    format!("sources.{}", source.name.value)
}

pub fn get_package_macro(package: &Declared<Package>) -> Located<String> {
    let create_default_name =
        || package.name.clone().map(|name| format!("HAVE_{}", to_macro_name(&name)));
    package.define.clone().unwrap_or_else(create_default_name)
}

fn check_first_of(group: &Declared<ProbeGroup>, checks: &[Vec<NamedCheck<'_>>]) -> Result<()> {
    let Some(origin) = &group.first_of else { return Ok(()) };
    let names: Vec<_> = checks.iter().flatten().map(|check| &check.name.value).collect();
    let message = match names.first() {
        None => "`first-of` has no alternatives",
        Some(first) if names.len() > checks.len() || names.iter().any(|name| name != first) => {
            "`first-of` needs one check, with the same `name` for every item"
        }
        Some(_) => return Ok(()),
    };
    Err(Diagnostic::error(message).with_origin(origin).into())
}
