//! The read-only inputs of planning one target, and the errors that end it.

use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};
use gantry_config::manifest::targets::Target;
use gantry_config::manifest::{Condition, Declared};
use gantry_diagnostics::diagnostic::{Diagnostic, Error};
use gantry_diagnostics::origin::Origin;
use gantry_engine::graph::{Action, FileId, Graph, Layout, Step, StepKind, StepOwner};

use super::scope::ScopeOptions;
use super::unit::compute_closure;
use super::{BuildUnit, PlanInputs, SkipReason, glob};
use crate::configure::package::FileLookup;
use crate::device::DeviceToolchain;
use crate::flags::Machine;

pub type PlanResult<T> = Result<T, PlanError>;

/// Why a target was not planned.
#[derive(Debug)]
pub enum PlanError {
    Fatal(Error),
    /// The rest of the project can be built without the target.
    Skipped(SkipReason),
}

impl<E: Into<Error>> From<E> for PlanError {
    fn from(error: E) -> PlanError {
        PlanError::Fatal(error.into())
    }
}

/// The target, the configure results and the planned dependencies. Planning changes none of them.
pub struct TargetContext<'a, 'p> {
    pub inputs: PlanInputs<'p>,
    pub target: &'p Declared<Target>,
    pub owner: Arc<StepOwner>,
    pub machine: Machine,
    pub layout: &'a Layout,
    pub lookup: &'a FileLookup,
    pub device: &'a DeviceToolchain<'p>,
    /// The units planned so far, which include every dependency of `target`.
    pub units: &'a [BuildUnit],
    /// Whether the target's code may be linked into a shared library or module.
    pub in_shared_object: bool,
    /// Whether the target's code may be archived in an installed static library.
    pub in_installed_archive: bool,
}

impl<'a, 'p> TargetContext<'a, 'p> {
    /// The options for the arguments of a command that runs in the project root.
    pub fn get_default_options(&self) -> ScopeOptions<'p> {
        ScopeOptions { absolute: false, dir: &self.target.directory.dir, names: &[] }
    }

    /// Whether `condition` is present and true.
    pub fn is_enabled(&self, condition: &Option<Condition>) -> PlanResult<bool> {
        Ok(condition.is_some() && Condition::evaluate_all(condition, self.inputs.config_values)?)
    }

    /// Adds `path`, which is absolute or relative to the manifest in `dir`, to `graph`.
    pub fn intern_path(&self, graph: &mut Graph, dir: &Utf8Path, path: &str) -> FileId {
        let (dir, path) = self.split_base_directory(dir, path);
        graph.intern_path(glob::join_path(dir, path))
    }

    /// Splits the project or build directory off `path`, so that it is never parsed as a pattern.
    pub fn split_base_directory<'t>(
        &self,
        dir: &'t Utf8Path,
        path: &'t str,
    ) -> (&'t Utf8Path, &'t str) {
        let strip_base = |base: &Utf8Path| path.strip_prefix(base.as_str())?.strip_prefix('/');
        match (strip_base(self.layout.root()), strip_base(self.layout.build_dir())) {
            (Some(rest), _) => ("".into(), rest),
            (_, Some(rest)) => (path[..path.len() - rest.len() - 1].into(), rest),
            _ => (dir, path),
        }
    }

    /// The dependencies whose headers are visible to `unit`.
    pub fn list_visible_dependencies(
        &self,
        unit: &BuildUnit,
    ) -> impl Iterator<Item = &'a BuildUnit> + use<'a> {
        let units = self.units;
        let ids = compute_closure(units, unit.list_dependencies(), |dependency| {
            dependency.public_deps.iter().copied()
        });
        ids.into_iter().map(move |id| &units[id.0])
    }

    /// `path` within the part of the build directory that belongs to `machine`.
    pub fn get_machine_path(&self, path: &str) -> String {
        match self.machine {
            Machine::Host => path.to_owned(),
            Machine::Build => format!("for-build/{path}"),
        }
    }

    /// Adds a step to `graph` that creates `output` without starting a process.
    pub fn add_builtin_step(
        &self,
        graph: &mut Graph,
        output: FileId,
        action: Action,
        order_only_inputs: &[FileId],
    ) -> PlanResult<FileId> {
        let mut step = Step::new(&self.owner, StepKind::Write, output, action);
        step.outputs.push(output);
        step.order_only_inputs.extend(order_only_inputs);
        graph.add_step(step)?;
        Ok(output)
    }

    /// The values of the environment variables that every step receives.
    pub fn list_passed_values(&self) -> Vec<String> {
        self.inputs.validated_settings.settings.select_passed_variables().into_values().collect()
    }

    /// Finds the system program `name`, or skips the target with `hint`.
    pub fn find_program(&self, name: &str, hint: &str) -> PlanResult<Utf8PathBuf> {
        let create_error =
            || PlanError::Skipped(SkipReason::new(format!("`{name}` was not found"), hint));
        self.inputs.validated_settings.prober.find_program(name, &[]).ok_or_else(create_error)
    }
}

/// Rejects a `name` that could escape the directory that it is joined to.
pub fn check_output_name(name: &str, origin: &Origin) -> Result<(), Diagnostic> {
    if name.split('/').any(|part| matches!(part, "" | "." | "..")) {
        let hint = "write a relative path without `.` or `..` parts";
        return Err(Diagnostic::error(format!("`{name}` cannot name an output"))
            .with_origin(origin)
            .hint(hint));
    }
    Ok(())
}
