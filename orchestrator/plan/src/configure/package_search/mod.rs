//! Decides whether a package is used, from the request and the result of the search.

mod prefix;
mod search;

use gantry_config::manifest::{Declared, Package, Value};
use gantry_config::settings::PackageRequest;
use gantry_diagnostics::diagnostic::Diagnostic;

use super::config_values::{Attempt, FoundPackage, Provenance};
use super::replay::{ReplayCursor, ReplayResult};
use super::task::{PACKAGE_DETAILS, TaskResult, get_package_macro};
use super::task_context::TaskContext;

pub fn find_package(
    package: &Declared<Package>,
    task_context: &TaskContext<'_>,
    cursor: &mut ReplayCursor<'_>,
) -> ReplayResult<TaskResult> {
    let name = &package.name.value;
    let request = task_context.validated_settings.settings.get_package_request(name);
    let is_project_default =
        package.default.as_ref().is_some_and(|default| default.origin == request.origin);
    let prefix = match &request.value {
        PackageRequest::No => {
            return Ok(create_result(
                package,
                None,
                Provenance::Skipped(format!("disabled by {}", request.origin)),
            ));
        }
        PackageRequest::Prefix(prefix) => Some(prefix.as_path()),
        PackageRequest::Auto | PackageRequest::Yes => None,
    };
    let is_required = request.value != PackageRequest::Auto;
    let create_unavailable_error = |message: &str| {
        Diagnostic::error(format!("package `{name}` {message}"))
            .label(&request.origin, "requires it")
    };

    let false_condition = task_context
        .describe_false_condition(package.directory.when.iter().chain(&package.when))?;
    // A project default of `yes` applies only if `when` is true; a user's `yes` is unconditional.
    let may_skip = !is_required || (is_project_default && false_condition.is_some());
    if let Some(reason) =
        false_condition.or_else(|| task_context.describe_unused_package(&package.packages))
    {
        if may_skip {
            return Ok(create_result(package, None, Provenance::Skipped(reason)));
        }
        let unmet =
            Some(create_unavailable_error("cannot be used").label(&package.name.origin, &reason));
        return Ok(TaskResult {
            unmet,
            ..create_result(package, None, Provenance::Skipped(reason))
        });
    }

    let (found, attempts) = search::search_package(package, prefix, task_context, cursor)?;
    if found.is_none() && is_required {
        let unmet = Some(add_attempt_notes(create_unavailable_error("was not found"), &attempts)
            .hint(format!("install it, specify its prefix with `--with-{name}=PREFIX`, or pass `--without-{name}`; `gantry explain {name}` shows the tools' output")));
        return Ok(TaskResult {
            unmet,
            ..create_result(package, None, Provenance::Checked(attempts))
        });
    }
    Ok(create_result(package, found, Provenance::Checked(attempts)))
}

fn add_attempt_notes(diagnostic: Diagnostic, attempts: &[Attempt]) -> Diagnostic {
    let outcomes = attempts.iter().filter_map(|attempt| attempt.outcome.as_ref());
    outcomes.fold(diagnostic, |diagnostic, outcome| diagnostic.note(format!("tried {outcome}")))
}

fn create_result(
    package: &Declared<Package>,
    found: Option<FoundPackage>,
    provenance: Provenance,
) -> TaskResult {
    let name = &package.name.value;
    let to_value = |text: Option<&str>| text.map_or(Value::Undefined, Value::from);
    let details = found.as_ref().map_or_else(Default::default, |found| {
        [
            to_value(found.version.as_deref()),
            to_value(found.prefix.as_ref().map(|prefix| prefix.as_str())),
            Value::List(found.cflags.clone()),
            Value::List(found.libs.clone()),
        ]
    });
    let is_used = Value::Bool(found.is_some());
    let details = PACKAGE_DETAILS.iter().map(|detail| format!("{name}.{detail}")).zip(details);
    let values = [(name.clone(), is_used.clone()), (get_package_macro(package).value, is_used)]
        .into_iter()
        .chain(details);
    let values = values.map(|(name, value)| (name, value, provenance.clone())).collect();
    TaskResult { values, package: found, ..TaskResult::default() }
}
