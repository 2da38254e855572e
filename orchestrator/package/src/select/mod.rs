//! Lists the files that the manifest installs, with their destination paths.

mod files;
pub mod targets;

use camino::Utf8Path;
use gantry_config::manifest::Condition;
use gantry_config::manifest::packaging::Part;
use gantry_config::settings::keys;
use gantry_diagnostics::diagnostic::Result;
use gantry_engine::graph::FileId;
use gantry_plan::plan::{PlanInputs, SkippedTarget};

use super::export::{self, PrefixMode};
use super::{BuiltProject, Tree};

/// Returns the files to build before installing, which excludes tests and other uninstalled
/// targets.
pub fn list_install_goals(built_project: BuiltProject) -> Result<Vec<FileId>> {
    let plan = built_project.plan;
    let installed_units = plan.list_targets().filter(|(_, unit)| unit.install.is_some());
    let mut goals = plan.list_product_files(&installed_units.map(|(id, _)| id).collect::<Vec<_>>());
    goals.extend(files::list_generated_files(built_project)?);
    Ok(goals)
}

/// Returns the targets with installed outputs that are skipped because a tool is missing.
pub fn list_skipped_targets(built_project: BuiltProject<'_>) -> Result<Vec<&SkippedTarget>> {
    let PlanInputs { manifest, config_values, .. } = built_project.inputs;
    let mut names = files::list_referenced_targets(built_project)?;
    let skipped_targets: Vec<_> = built_project
        .plan
        .skipped_targets
        .iter()
        .filter(|target| target.is_tool_missing())
        .collect();
    for target in &manifest.targets {
        if let Some(keys) = &target.common.install.0
            && skipped_targets
                .iter()
                .any(|skipped_target| skipped_target.target.value == target.name.value)
            && Condition::evaluate_all(&keys.when, config_values)?
        {
            names.push(target.name.value.clone());
        }
    }
    Ok(skipped_targets.into_iter().filter(|target| names.contains(&target.target)).collect())
}

pub fn select_files(built_project: BuiltProject, prefix: PrefixMode) -> Result<Tree> {
    let mut tree = Tree::default();
    files::add_table_files(built_project, &mut tree)?;
    targets::add_target_files(built_project, &mut tree)?;
    export::add_package_files(built_project, prefix, &mut tree)?;
    tree.check_nesting()?;
    Ok(tree)
}

/// Returns the part for a file whose target or table has no `part` key.
fn get_default_part(built_project: BuiltProject, path: &Utf8Path) -> Part {
    let is_development_dir =
        |dir: &str| matches!(dir, "include" | "pkgconfig" | "cmake" | "aclocal" | "man3");
    let relative_path =
        path.strip_prefix(built_project.get_directory(keys::PREFIX)).unwrap_or(path);
    let is_development = path.starts_with(built_project.get_directory(keys::INCLUDEDIR))
        || relative_path.parent().is_some_and(|dir| dir.iter().any(is_development_dir))
        || matches!(path.extension(), Some("a" | "la" | "pc"));
    if is_development { Part::Development } else { Part::Runtime }
}
