//! A shared library or module: its file, its soname and its symbolic links.

use gantry_config::manifest::targets::Shared;
use gantry_diagnostics::diagnostic::Diagnostic;
use gantry_engine::graph::Action;

use super::exports;
use super::link::{Link, format_linker_option};
use super::version::{self, SharedNames};
use crate::plan::context::PlanResult;
use crate::plan::evaluator::KeyEvaluator;
use crate::plan::planner::TargetPlanner;
use crate::plan::{Product, ProductKind, SharedLibrary, TargetOutputs};

/// `stem` is the library's path relative to the build directory, without `.so`.
pub fn plan_shared(
    planner: &mut TargetPlanner,
    keys: &Shared,
    stem: &str,
    mut link: Link,
    outputs: &mut TargetOutputs,
) -> PlanResult<()> {
    let (dir, stem) = stem.rsplit_once('/').unwrap_or(("", stem));
    let names = evaluate_names(planner.evaluator, keys, stem)?;
    let file = planner.graph.intern_build_path(format!("{dir}/{}", names.file));
    for script in exports::plan_version_scripts(planner.evaluator, planner.graph, keys)? {
        link.args.extend(format_linker_option("--version-script", script.into()));
        link.inputs.push(script);
    }
    link.add_requirements(&outputs.usage.public_linking);
    link.set_soname(planner.context, &names.soname)?;
    link.plan_shared_object(planner, file)?;

    outputs.products.push(Product { file, kind: ProductKind::SharedLibrary });
    for name in names.list_links() {
        let kind =
            if name == names.soname { ProductKind::SonameLink } else { ProductKind::LinkerLink };
        let path = planner.graph.intern_build_path(format!("{dir}/{name}"));
        let file = planner.context.add_builtin_step(
            planner.graph,
            path,
            Action::Symlink(names.file.clone()),
            &[file],
        )?;
        outputs.products.push(Product { file, kind });
    }
    outputs.usage.shared = Some(SharedLibrary { files: vec![file], dir: dir.to_owned() });
    Ok(())
}

fn evaluate_names(
    evaluator: &mut KeyEvaluator,
    keys: &Shared,
    stem: &str,
) -> PlanResult<SharedNames> {
    let mut evaluate_nonempty =
        |key| evaluator.evaluate_text(key).map(|text| text.filter(|text| !text.is_empty()));
    let version =
        match (evaluate_nonempty(&keys.version)?, evaluate_nonempty(&keys.libtool_version)?) {
            (Some(plain), Some(libtool)) => {
                let error = Diagnostic::error(
                    "`version` and `libtool-version` both set the library version",
                );
                return Err(error
                    .with_origin(&plain.origin)
                    .with_origin(&libtool.origin)
                    .hint("remove one of the two keys")
                    .into());
            }
            (Some(plain), None) => version::parse_plain(&plain)?,
            (None, Some(libtool)) => version::parse_libtool(&libtool)?,
            (None, None) => Vec::new(),
        };
    let soversion = evaluate_nonempty(&keys.soversion)?;
    let suffix = evaluator.evaluate_text(&keys.soname_suffix)?.unwrap_or_default();
    for text in soversion.iter().chain([&suffix]) {
        if let Some(character) =
            text.chars().find(|&character| character == '/' || character.is_control())
        {
            let message = format!("a soname cannot contain a `{}`", character.escape_debug());
            return Err(Diagnostic::error(message).with_origin(&text.origin).into());
        }
    }
    Ok(SharedNames::new(stem, &suffix, &version, soversion.as_ref().map(|text| text.as_str())))
}
