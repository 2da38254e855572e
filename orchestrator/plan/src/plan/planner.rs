//! Plans the targets in dependency order.

use camino::Utf8PathBuf;
use gantry_config::manifest::targets::Body;
use gantry_diagnostics::diagnostic::{Diagnostic, Result};
use gantry_engine::graph::{Anchor, Graph, Layout, StepOwner};
use rustc_hash::FxHashSet;

use super::context::{PlanError, PlanResult, TargetContext};
use super::dependencies::{Dependencies, Dependency, Relation};
use super::evaluator::KeyEvaluator;
use super::scope::ReferencedTarget;
use super::shadowing::HeaderSearches;
use super::toolchain::Toolchains;
use super::{BuildUnit, BuildUnitId, Plan, PlanInputs, SkipReason, SkippedTarget, UsedTool};
use super::{bindgen, cmake, command, compile_commands, device, host, placement, test_case};
use crate::configure::ConfigValues;
use crate::configure::package::FileLookup;
use crate::device::DeviceToolchain;
use crate::flags::Machine;

/// The parts that planning one target uses. A function that needs only some takes those instead.
pub struct TargetPlanner<'a, 'context, 'p> {
    pub context: &'context TargetContext<'context, 'p>,
    pub evaluator: &'a mut KeyEvaluator<'context, 'p>,
    pub graph: &'a mut Graph,
    pub toolchains: &'a mut Toolchains<'p>,
    pub header_searches: &'a mut HeaderSearches,
    pub warnings: &'a mut Vec<Diagnostic>,
}

/// Plans every target that can be built on this machine.
pub fn create_plan(inputs: PlanInputs) -> Result<Plan> {
    let PlanInputs { manifest, validated_settings, config_values, .. } = inputs;
    let dependencies = Dependencies::resolve(inputs)?;
    let create_layout = || Layout::new(&manifest.root, &validated_settings.settings.build_dir);
    let graph = Graph::new(create_layout());
    let units =
        manifest.packages.iter().map(|package| BuildUnit::from_package(package, inputs)).collect();
    let mut planner = ProjectPlanner {
        inputs,
        layout: create_layout(),
        declared_headers: FxHashSet::default(),
        plan: Plan {
            graph,
            units,
            skipped_targets: Vec::new(),
            tools: Vec::new(),
            warnings: Vec::new(),
            searched_directories: Vec::new(),
        },
        toolchains: Toolchains::new(validated_settings),
        device: DeviceToolchain::new(validated_settings),
        header_searches: HeaderSearches::default(),
        target_results: vec![[None, None]; manifest.targets.len()],
        dependencies: &dependencies,
        lookup: FileLookup::new(&manifest.root),
    };
    for (index, machine) in dependencies.list_instances() {
        planner.add_target(index, machine)?;
    }
    check_configured_files(config_values, &planner.plan.graph)?;
    planner.header_searches.reject_shadowing_files(
        &planner.plan.graph,
        config_values,
        &planner.declared_headers,
    )?;
    let mut tools = planner.toolchains.finish()?;
    tools.extend(planner.device.list_found_tools().into_iter().map(|(tool, version)| UsedTool {
        path: tool.argv[0].clone(),
        version: version.map(str::to_owned),
        digest: gantry_base::Digest(tool.digest),
        format1_recipe: tool.format1_recipe.clone(),
    }));
    Ok(Plan { tools, ..planner.plan })
}

/// Rejects a file that both configure and a step write, as each run would overwrite it.
fn check_configured_files(config_values: &ConfigValues, graph: &Graph) -> Result<(), Diagnostic> {
    for path in config_values.iter_generated_paths() {
        let create_error = || {
            Diagnostic::error(format!("`{path}` is both configured and built"))
                .hint("rename its entry in `[files]`")
        };
        if let Some(step) =
            graph.find_producer_of_path(&graph.layout().format_path(Anchor::Build, path.as_str()))
        {
            let owner = &graph.get_step(step).owner;
            return Err(
                create_error().label(&owner.origin, format!("target `{}` builds it", owner.name))
            );
        }
        if path == compile_commands::FILE_NAME {
            return Err(create_error());
        }
    }
    Ok(())
}

struct ProjectPlanner<'a> {
    inputs: PlanInputs<'a>,
    layout: Layout,
    declared_headers: FxHashSet<Utf8PathBuf>,
    plan: Plan,
    toolchains: Toolchains<'a>,
    device: DeviceToolchain<'a>,
    header_searches: HeaderSearches,
    dependencies: &'a Dependencies,
    lookup: FileLookup,
    /// The result of planning each target, indexed by machine.
    target_results: Vec<[Option<Result<BuildUnitId, SkipReason>>; 2]>,
}

impl ProjectPlanner<'_> {
    fn add_target(&mut self, index: usize, machine: Machine) -> Result<()> {
        let target = &self.inputs.manifest.targets[index];
        let is_primary = self.dependencies.get_primary_machine(index) == machine;
        let planned_unit = match self.plan_unit(index, machine, is_primary) {
            Ok(unit) => {
                self.plan.units.push(unit);
                Ok(BuildUnitId(self.plan.units.len() - 1))
            }
            Err(PlanError::Fatal(error)) => return Err(error),
            Err(PlanError::Skipped(skip_reason)) => {
                if is_primary {
                    self.plan.skipped_targets.push(SkippedTarget {
                        target: target.name.clone(),
                        kind: target.kind,
                        skip_reason: skip_reason.clone(),
                        is_disabled: self.dependencies.get_disabled_reason(index).is_some(),
                        is_default: target.common.default.unwrap_or(true),
                    });
                }
                Err(skip_reason)
            }
        };
        self.target_results[index][machine as usize] = Some(planned_unit);
        Ok(())
    }

    fn plan_unit(
        &mut self,
        index: usize,
        machine: Machine,
        is_primary: bool,
    ) -> PlanResult<BuildUnit> {
        if let Some(skip_reason) = self.dependencies.get_disabled_reason(index) {
            return Err(PlanError::Skipped(skip_reason.clone()));
        }
        let manifest = self.inputs.manifest;
        let target = &manifest.targets[index];
        let mut unit = BuildUnit::from_target(target, machine, is_primary);
        unit.install =
            placement::InstallRule::from_target(target, self.inputs)?.filter(|_| is_primary);
        let mut referenced_targets = Vec::new();
        let mut optional_dependencies = Vec::new();
        for edge in self.dependencies.get_edges(index) {
            let dependency = match edge.dependency {
                Dependency::Package(package) => Ok(BuildUnitId(package)),
                Dependency::Target(other) => {
                    let dependency_machine =
                        self.dependencies.select_dependency_machine(index, edge, machine);
                    let Some(plan_result) =
                        &self.target_results[other][dependency_machine as usize]
                    else {
                        continue;
                    };
                    plan_result
                        .clone()
                        .map_err(|cause| cause.propagate_from(&manifest.targets[other].name))
                }
            };
            match (edge.relation, dependency) {
                (Relation::Reference, dependency) => {
                    referenced_targets
                        .push(ReferencedTarget::new(&edge.name, dependency, &self.plan));
                }
                (Relation::Optional, Err(_)) => {}
                (_, Err(skip_reason)) => return Err(PlanError::Skipped(skip_reason)),
                (Relation::Public, Ok(id)) => unit.public_deps.push(id),
                (Relation::Private, Ok(id)) => unit.private_deps.push(id),
                (Relation::Optional, Ok(id)) => {
                    unit.private_deps.push(id);
                    if self.plan.units[id.0].is_present {
                        optional_dependencies.push(&edge.name);
                    }
                }
                (Relation::Needs | Relation::Tool, Ok(id)) => unit.needs.push(id),
            }
        }
        let context = TargetContext {
            inputs: self.inputs,
            target,
            owner: StepOwner::new(&target.name.value, &target.name.origin),
            machine,
            layout: &self.layout,
            lookup: &self.lookup,
            device: &self.device,
            units: &self.plan.units,
            in_shared_object: self.dependencies.is_in_shared_object(index),
            in_installed_archive: self.dependencies.is_in_installed_archive(index),
        };
        let mut evaluator = KeyEvaluator {
            context: &context,
            unit,
            device_names: device::DeviceScope::default(),
            referenced_targets,
            optional_dependencies,
            searched_directories: &mut self.plan.searched_directories,
            declared_headers: &mut self.declared_headers,
        };
        let planner = &mut TargetPlanner {
            context: &context,
            evaluator: &mut evaluator,
            graph: &mut self.plan.graph,
            toolchains: &mut self.toolchains,
            header_searches: &mut self.header_searches,
            warnings: &mut self.plan.warnings,
        };
        let target_outputs = match &target.body {
            Body::Host(table) => host::plan_target(planner, table)?,
            Body::Test(table, test) => test_case::plan_target(planner, table, test)?,
            Body::Command(table) => command::plan_target(planner, table)?,
            Body::Cmake(table) => cmake::plan_target(planner, table)?,
            Body::Bitcode(table) => device::plan_target(planner, table)?,
            Body::Bindings(table) => bindgen::plan_target(planner, table)?,
        };
        Ok(BuildUnit { outputs: target_outputs, ..evaluator.unit })
    }
}
