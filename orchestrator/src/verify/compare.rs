//! Compares two build directories, and traces each difference to the step at which it began.

use std::collections::{BTreeMap, BTreeSet};

use camino::{Utf8Path, Utf8PathBuf};
use gantry_diagnostics::diagnostic::{Diagnostic, Result};
use gantry_engine::graph::{Action, FileId, Step, StepId};
use gantry_plan::configure::ConfigValues;
use gantry_plan::external_sources::hash_files;
use gantry_plan::plan::Plan;
use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

const DIFFERENCE_HINT: &str = "check its outputs for a timestamp, a path, a random number or the order of a directory listing";

/// Returns the number of files compared, and a diagnostic for each origin of a difference.
pub fn compare_builds(
    config_values: &ConfigValues,
    plan: &Plan,
    goals: &[FileId],
    build_directories: [&Utf8Path; 2],
) -> Result<(usize, Vec<Diagnostic>)> {
    let mut file_count = 0;
    let mut list_differences = |output: &Utf8Path| -> Result<Vec<Utf8PathBuf>> {
        let [first, second] = build_directories.map(|build| hash_files(&build.join(output)));
        let [first, second]: [BTreeMap<_, _>; 2] = [first?, second?];
        let names: BTreeSet<_> = first.keys().chain(second.keys()).collect();
        file_count += names.len();
        let names = names.into_iter().filter(|name| first.get(*name) != second.get(*name));
        Ok(names
            .map(|name| if name == "" { output.to_owned() } else { output.join(name) })
            .collect())
    };
    let mut reports = Vec::new();
    for path in config_values.iter_generated_paths() {
        if !list_differences(path)?.is_empty() {
            let hint = "a value in the file depends on the time or on the project's path";
            reports.push(
                Diagnostic::error(format!("the generated file `{path}` differs between builds"))
                    .hint(hint),
            );
        }
    }

    let graph = &plan.graph;
    let order = graph.compute_order()?;
    let mut differing_steps: IndexMap<StepId, Vec<Utf8PathBuf>> = IndexMap::new();
    // A precompiled header and the CMake worker's location file contain their own paths. A difference
    // in either is ignored if the outputs derived from it are identical.
    let mut ignored_steps = FxHashSet::default();
    for step in order.list_required_steps(graph, goals) {
        let Step { inputs, order_only_inputs, outputs, .. } = graph.get_step(step);
        let is_write_step =
            |step: &StepId| matches!(graph.get_step(*step).action, Action::Write(_));
        let write_steps = order_only_inputs
            .iter()
            .filter_map(|&file| graph.get_producer(file))
            .filter(is_write_step);
        let files = outputs
            .iter()
            .map(|&output| list_differences(graph.get_anchored_path(output).1.into()));
        let files = files.collect::<Result<Vec<_>>>()?.concat();
        if files.is_empty() {
            ignored_steps.extend(
                inputs.iter().filter_map(|&input| graph.get_producer(input)).chain(write_steps),
            );
        } else {
            differing_steps.insert(step, files);
        }
    }
    for step in goals.iter().filter_map(|&goal| graph.get_producer(goal)) {
        ignored_steps.remove(&step);
    }
    let mut root_causes: FxHashMap<StepId, StepId> = FxHashMap::default();
    let mut affected_files: IndexMap<StepId, Vec<Utf8PathBuf>> = IndexMap::new();
    for (step, files) in differing_steps {
        let inherited_causes = order
            .get_dependencies(step)
            .filter_map(|dependency| root_causes.get(&dependency).copied());
        let current_step = Some(step).filter(|step| !ignored_steps.contains(step));
        let Some(root_cause) = inherited_causes.min().or(current_step) else { continue };
        root_causes.insert(step, root_cause);
        affected_files.entry(root_cause).or_default().extend(files);
    }
    for (step, files) in affected_files {
        let step = graph.get_step(step);
        let report =
            Diagnostic::error(format!("the builds first differ at: {}", graph.describe_step(step)));
        let report = report
            .label(&step.owner.origin, format!("target `{}`", step.owner.name))
            .hint(DIFFERENCE_HINT);
        reports.push(
            files.iter().fold(report, |report, file| report.note(format!("differs: {file}"))),
        );
    }
    Ok((file_count, reports))
}
