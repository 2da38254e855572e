//! The result of planning a target: its files and usage requirements, or the reason it is skipped.

use std::fmt;

use gantry_config::manifest::targets::{Kind, Target};
use gantry_config::manifest::{Declared, Package, ProbeToolchain};
use gantry_diagnostics::diagnostic::Diagnostic;
use gantry_diagnostics::origin::Located;
use gantry_engine::graph::FileId;
use rustc_hash::FxHashSet;

use super::placement::{InstallRule, RunPaths};
use super::{DeviceImage, PlanInputs, TestCase, UsageRequirements};
use crate::flags::Machine;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct BuildUnitId(pub usize);

/// A target as planned for one toolchain, or a package.
#[derive(Debug)]
pub struct BuildUnit {
    pub name: String,
    /// `None` for a package.
    pub kind: Option<Kind>,
    pub machine: Machine,
    /// False for a package, and for the build-machine copy of a target that generators need.
    pub is_primary: bool,
    pub is_default: bool,
    pub install: Option<InstallRule>,
    pub run_paths: RunPaths,
    /// False for a package that was not found or is disabled.
    pub is_present: bool,
    pub public_deps: Vec<BuildUnitId>,
    pub private_deps: Vec<BuildUnitId>,
    pub needs: Vec<BuildUnitId>,
    pub outputs: TargetOutputs,
}

#[derive(Debug, Default)]
pub struct TargetOutputs {
    /// The main product is first.
    pub products: Vec<Product>,
    pub usage: UsageRequirements,
    pub test: Option<TestCase>,
    /// Empty unless this is a bitcode target.
    pub images: Vec<DeviceImage>,
}

/// A file in the build directory. Files in `bin/`, `lib/` and `device/` can be installed by
/// copying.
#[derive(Clone, Copy, Debug)]
pub struct Product {
    pub file: FileId,
    pub kind: ProductKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ProductKind {
    Program,
    StaticLibrary,
    /// A shared library or a module.
    SharedLibrary,
    /// The symbolic link by which the loader finds a shared library.
    SonameLink,
    /// The symbolic link by which `-l` finds a shared library.
    LinkerLink,
    /// A directory of shared libraries that a CMake project built.
    LibraryDirectory,
    /// The install tree of a CMake project.
    InstalledTree,
    /// The output of a command, or Rust bindings.
    Generated,
    /// Bitcode, PTX or a code object.
    Device,
    /// An intermediate file that is never installed.
    Internal,
}

impl ProductKind {
    /// Whether the dynamic loader needs the product at run time.
    pub fn is_loaded(self) -> bool {
        matches!(
            self,
            ProductKind::SharedLibrary | ProductKind::SonameLink | ProductKind::LibraryDirectory
        )
    }
}

impl BuildUnit {
    pub(super) fn from_target(
        target: &Declared<Target>,
        machine: Machine,
        is_primary: bool,
    ) -> BuildUnit {
        BuildUnit {
            kind: Some(target.kind),
            is_primary,
            is_default: target.common.default.unwrap_or(true),
            ..BuildUnit::with_name(&target.name, machine)
        }
    }

    pub(super) fn from_package(package: &Declared<Package>, inputs: PlanInputs) -> BuildUnit {
        let PlanInputs { manifest, config_values, .. } = inputs;
        let for_build = package.toolchain == Some(ProbeToolchain::Build);
        let machine = if for_build { Machine::Build } else { Machine::Host };
        let configured_package = config_values.get_package(&package.name);
        let mut unit = BuildUnit {
            is_present: configured_package.is_some(),
            ..BuildUnit::with_name(&package.name, machine)
        };
        if let Some(configured_package) = configured_package {
            let add_origin = |flag| Located::new(flag, configured_package.usage.origin.clone());
            unit.outputs.usage.flags =
                configured_package.usage.list_compile_flags().into_iter().map(add_origin).collect();
            unit.outputs.usage.packages.push(configured_package.usage.clone());
            // The units of the packages come first, in the manifest's order.
            let find_unit = |name: &Located<String>| {
                manifest
                    .packages
                    .iter()
                    .position(|other| other.name.value == name.value)
                    .map(BuildUnitId)
            };
            unit.public_deps.extend(package.packages.iter().filter_map(find_unit));
        }
        unit
    }

    fn with_name(name: &str, machine: Machine) -> BuildUnit {
        BuildUnit {
            name: name.to_owned(),
            kind: None,
            machine,
            is_primary: false,
            is_default: false,
            install: None,
            run_paths: RunPaths::default(),
            is_present: true,
            public_deps: Vec::new(),
            private_deps: Vec::new(),
            needs: Vec::new(),
            outputs: TargetOutputs::default(),
        }
    }

    pub(super) fn is_after_build(&self) -> bool {
        self.outputs.test.as_ref().is_some_and(|test| test.after_build)
    }

    /// The public dependencies, then the private dependencies.
    pub fn list_dependencies(&self) -> impl DoubleEndedIterator<Item = BuildUnitId> {
        self.public_deps.iter().chain(&self.private_deps).copied()
    }
}

/// The transitive closure of `roots` under `list_successors`. Each unit precedes its dependencies,
/// as a linker requires, and the order is otherwise that of the manifest.
pub fn compute_closure<'a, I: Iterator<Item = BuildUnitId>>(
    units: &'a [BuildUnit],
    roots: impl Iterator<Item = BuildUnitId>,
    list_successors: impl Fn(&'a BuildUnit) -> I,
) -> Vec<BuildUnitId> {
    let mut visited_units = FxHashSet::default();
    let mut order = Vec::new();
    let mut stack: Vec<(BuildUnitId, bool)> = roots.map(|id| (id, false)).collect();
    while let Some((id, is_finished)) = stack.pop() {
        if is_finished {
            order.push(id);
        } else if visited_units.insert(id) {
            stack.push((id, true));
            stack.extend(list_successors(&units[id.0]).map(|id| (id, false)));
        }
    }
    order.reverse();
    order
}

/// The products of `ids` and of their transitive dependencies, including `needs`.
pub fn list_transitive_products<'a>(
    units: &'a [BuildUnit],
    ids: &[BuildUnitId],
) -> impl Iterator<Item = &'a Product> + use<'a> {
    let list_successors =
        |unit: &'a BuildUnit| unit.list_dependencies().chain(unit.needs.iter().copied());
    compute_closure(units, ids.iter().copied(), list_successors)
        .into_iter()
        .flat_map(|id| &units[id.0].outputs.products)
}

/// Why a target cannot be built on this machine.
#[derive(Clone, Debug)]
pub struct SkipReason {
    /// Such as "CMake was not found".
    pub reason: String,
    /// How to install the missing tool.
    pub hint: Option<String>,
    /// The dependency that `reason` applies to, unless it applies to the target itself.
    pub dependency: Option<String>,
}

impl SkipReason {
    pub fn new(reason: impl Into<String>, hint: impl Into<String>) -> SkipReason {
        SkipReason { reason: reason.into(), hint: Some(hint.into()), dependency: None }
    }

    pub(super) fn propagate_from(self, dependency: &str) -> SkipReason {
        SkipReason { dependency: self.dependency.or_else(|| Some(dependency.to_owned())), ..self }
    }
}

impl fmt::Display for SkipReason {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.dependency {
            Some(dependency) => write!(formatter, "it needs `{dependency}` ({})", self.reason),
            None => formatter.write_str(&self.reason),
        }
    }
}

#[derive(Clone, Debug)]
pub struct SkippedTarget {
    pub target: Located<String>,
    pub kind: Kind,
    pub skip_reason: SkipReason,
    /// The target's own `when` is false, so the skip is not reported.
    pub is_disabled: bool,
    pub is_default: bool,
}

impl SkippedTarget {
    /// Whether a tool is missing, for this target or a dependency. Otherwise a `when` is false.
    pub fn is_tool_missing(&self) -> bool {
        self.skip_reason.hint.is_some()
    }

    pub fn to_diagnostic(&self) -> Diagnostic {
        let message = format!("`{}` cannot be built: {}", self.target.value, self.skip_reason);
        let diagnostic = Diagnostic::error(message).with_origin(&self.target.origin);
        Diagnostic { hint: self.skip_reason.hint.clone(), ..diagnostic }
    }
}
