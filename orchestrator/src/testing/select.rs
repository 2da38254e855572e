//! Selects tests by the filters on the command line.

use gantry_config::manifest::targets::Kind;
use gantry_diagnostics::diagnostic::{Diagnostic, Result};
use gantry_diagnostics::origin::Origin;
use gantry_plan::plan::glob::PathMatcher;
use gantry_plan::plan::{BuildUnitId, Plan, SkippedTarget, TestCase};

/// Both lists are sorted by name.
pub struct Selection<'a> {
    pub runnable_tests: Vec<(BuildUnitId, &'a TestCase)>,
    /// The selected tests that need a missing tool.
    pub skipped_tests: Vec<&'a SkippedTarget>,
}

/// Selects the tests that match `filters`, or the default tests if there is no filter. Each filter
/// must match a test, and must not be the name of one that a condition disables.
pub fn select_tests<'a>(plan: &'a Plan, filters: &[String]) -> Result<Selection<'a>> {
    let mut runnable_tests: Vec<_> = plan.list_tests().collect();
    runnable_tests.sort_by_key(|(_, test)| &test.name);
    let unplanned_targets = plan.skipped_targets.iter().filter(|target| target.kind == Kind::Test);
    let (mut skipped_tests, disabled_tests): (Vec<_>, Vec<_>) =
        unplanned_targets.partition(|target| target.is_tool_missing());
    skipped_tests.sort_by_key(|target| &target.target.value);

    let mut selected_names = Vec::new();
    for filter in filters {
        let pattern =
            PathMatcher::new("".into(), filter, &Origin::Argument(filter.as_str().into()))?;
        let is_match = |name: &str| name.contains(filter) || pattern.matches(name.into());
        let runnable_names = runnable_tests.iter().map(|(_, test)| &test.name);
        let names = runnable_names.chain(skipped_tests.iter().map(|target| &target.target.value));
        let matches: Vec<_> = names.clone().filter(|name| is_match(name)).cloned().collect();
        let is_requested = |name: &str| name == filter || (matches.is_empty() && is_match(name));
        if let Some(test) = disabled_tests.iter().find(|test| is_requested(&test.target)) {
            return Err(test.to_diagnostic().into());
        }
        if matches.is_empty() {
            let error = Diagnostic::error(format!("no test matches `{filter}`"));
            return Err(error.suggest_closest(filter, names).into());
        }
        selected_names.extend(matches);
    }
    let selected_names: rustc_hash::FxHashSet<_> = selected_names.into_iter().collect();
    let is_selected = |name: &str, is_default: bool| {
        if filters.is_empty() { is_default } else { selected_names.contains(name) }
    };
    runnable_tests.retain(|(id, test)| is_selected(&test.name, plan.units[id.0].is_default));
    skipped_tests.retain(|target| is_selected(&target.target, target.is_default));
    Ok(Selection { runnable_tests, skipped_tests })
}

impl<'a> Selection<'a> {
    /// Lists the skipped tests, and the skipped default targets if a selected test is `after-build`.
    pub fn list_skipped_targets(&self, plan: &'a Plan) -> Vec<&'a SkippedTarget> {
        let mut targets = self.skipped_tests.clone();
        if self.runnable_tests.iter().any(|(_, test)| test.after_build) {
            let defaults = plan.skipped_targets.iter().filter(|target| target.is_default);
            targets.extend(
                defaults.filter(|target| target.is_tool_missing() && target.kind != Kind::Test),
            );
        }
        targets
    }
}
