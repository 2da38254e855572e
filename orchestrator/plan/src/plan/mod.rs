//! Converts the manifest's targets to a graph of steps. This module writes no files and runs no
//! steps.

mod bindgen;
mod c_text;
mod cmake;
mod cmake_workspace;
mod command;
pub mod compile_commands;
mod context;
mod dependencies;
mod device;
mod discovery;
mod evaluator;
pub mod glob;
mod host;
mod includes;
mod installed_lto;
mod link_items;
pub mod placement;
mod planner;
mod scope;
mod shadowing;
mod standard;
mod test_case;
mod toolchain;
mod unit;
mod usage;

use indexmap::IndexMap;

pub use self::cmake::OUTSIDE_PREFIX;
pub use self::context::check_output_name;
pub use self::device::DeviceImage;
pub use self::link_items::{LinkItem, Runtimes, list_link_items};
pub use self::planner::create_plan;
pub use self::scope::to_text_or_list;
pub use self::test_case::TestCase;
pub use self::toolchain::{UsedTool, WORKING_DIRECTORY, list_sysroots};
pub use self::unit::{
    BuildUnit, BuildUnitId, Product, ProductKind, SkipReason, SkippedTarget, TargetOutputs,
    compute_closure,
};
pub use self::usage::{
    Archive, ArchiveInclusion, LinkRequirements, SharedLibrary, UsageRequirements,
};
use crate::configure::ConfigValues;
use crate::flags::ValidatedSettings;
use gantry_config::manifest::Manifest;
use gantry_config::manifest::targets::Kind;
use gantry_diagnostics::diagnostic::{Diagnostic, Error, Result};
use gantry_diagnostics::event::Events;
use gantry_engine::graph::{FileId, Graph};

/// The results of the earlier stages.
#[derive(Clone, Copy)]
pub struct PlanInputs<'a> {
    pub manifest: &'a Manifest,
    pub validated_settings: &'a ValidatedSettings,
    pub config_values: &'a ConfigValues,
    /// Gantry's outputs in the project, if that is the build directory. Globs exclude them.
    pub in_source_outputs: &'a std::collections::BTreeSet<String>,
}

#[derive(Debug)]
pub struct Plan {
    pub graph: Graph,
    /// Packages, then targets, in topological order with dependencies first.
    pub units: Vec<BuildUnit>,
    pub skipped_targets: Vec<SkippedTarget>,
    pub tools: Vec<UsedTool>,
    pub warnings: Vec<Diagnostic>,
    /// The directories in or below which a new file could match a pattern.
    pub searched_directories: Vec<camino::Utf8PathBuf>,
}

impl Plan {
    /// The targets of the manifest that will be built, excluding the build-machine copies.
    pub fn list_targets(&self) -> impl Iterator<Item = (BuildUnitId, &BuildUnit)> {
        let units = self.units.iter().enumerate().map(|(index, unit)| (BuildUnitId(index), unit));
        units.filter(|(_, unit)| unit.is_primary)
    }

    /// Finds the target `name`. A skipped target is an error, because the user requested it.
    pub fn find_target(&self, name: &str) -> Result<BuildUnitId, Diagnostic> {
        if let Some((id, _)) = self.list_targets().find(|(_, unit)| unit.name == name) {
            return Ok(id);
        }
        if let Some(skipped) =
            self.skipped_targets.iter().find(|skipped| skipped.target.value == name)
        {
            return Err(skipped.to_diagnostic());
        }
        let planned_names = self.list_targets().map(|(_, unit)| &unit.name);
        let target_names =
            planned_names.chain(self.skipped_targets.iter().map(|skipped| &skipped.target.value));
        Err(Diagnostic::error(format!("there is no target `{name}`"))
            .suggest_closest(name, target_names))
    }

    /// The files to build for the targets `names`, or for the default targets if `names` is empty.
    pub fn resolve_goals(&self, names: &[String]) -> Result<Vec<FileId>> {
        let mut errors = Vec::new();
        let find_target =
            |name: &String| self.find_target(name).map_err(|error| errors.push(error)).ok();
        let mut ids: Vec<BuildUnitId> = names.iter().filter_map(find_target).collect();
        Error::reject_all(errors)?;
        if names.is_empty() {
            ids.extend(self.list_default_targets());
        }
        Ok(self.list_product_files(&ids))
    }

    /// The targets that `build` selects when none is named.
    fn list_default_targets(&self) -> impl Iterator<Item = BuildUnitId> {
        let default_targets =
            self.list_targets().filter(|(_, unit)| unit.is_default && !unit.is_after_build());
        default_targets.map(|(id, _)| id)
    }

    /// The files to build before `tests` run.
    pub fn list_test_prerequisites(&self, tests: &[BuildUnitId]) -> Vec<FileId> {
        let needs_all = tests.iter().any(|id| self.units[id.0].is_after_build());
        let ids = tests.iter().copied().chain(self.list_default_targets().filter(|_| needs_all));
        self.list_product_files(&ids.collect::<Vec<_>>())
    }

    /// The products of the units `ids` and of their transitive dependencies.
    pub fn list_product_files(&self, ids: &[BuildUnitId]) -> Vec<FileId> {
        unit::list_transitive_products(&self.units, ids).map(|product| product.file).collect()
    }

    /// Reports each skipped target with a remedy, except those whose `when` is false.
    pub fn report_skipped_targets(&self, events: &Events) {
        let mut targets_by_cause: IndexMap<_, Vec<&str>> = IndexMap::new();
        for skipped in self.skipped_targets.iter().filter(|skipped| !skipped.is_disabled) {
            let SkipReason { reason, hint, .. } = &skipped.skip_reason;
            targets_by_cause.entry((reason, hint)).or_default().push(&skipped.target);
        }
        for ((reason, hint), mut targets) in targets_by_cause {
            targets.sort_unstable();
            let hint_text = hint.as_ref().map_or(String::new(), |hint| format!("; {hint}"));
            events.emit_status("Skipped", format!("{}: {reason}{hint_text}", targets.join(", ")));
        }
    }

    pub fn list_tests(&self) -> impl Iterator<Item = (BuildUnitId, &TestCase)> {
        let tests = self.list_targets().filter(|(_, unit)| unit.kind == Some(Kind::Test));
        tests.filter_map(|(id, unit)| Some((id, unit.outputs.test.as_ref()?)))
    }
}
