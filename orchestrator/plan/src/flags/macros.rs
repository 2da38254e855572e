//! Contradictions between `-D` and `-U` flags.

use gantry_config::settings::Flag;
use gantry_diagnostics::diagnostic::Diagnostic;
use rustc_hash::FxHashMap;

use super::effective::{SourcedDirective, list_in_processing_order, list_in_written_order};

pub fn find_macro_contradictions(flags: &[&Flag]) -> Vec<Diagnostic> {
    let mut diagnostics = vec![];
    let mut reported_names = vec![];
    let mut effective_by_name: FxHashMap<&str, SourcedDirective> = FxHashMap::default();
    for sourced_directive in list_in_processing_order(flags) {
        let Some((name, value)) = sourced_directive.directive.get_macro_change() else { continue };
        let Some(previous_directive) = effective_by_name.insert(name, sourced_directive) else {
            continue;
        };
        if value.is_some()
            && get_macro_value(previous_directive).is_some_and(|old_value| Some(old_value) != value)
        {
            reported_names.push(name);
            diagnostics.push(create_redefinition_error(
                name,
                previous_directive,
                sourced_directive,
            ));
        }
    }
    if !effective_by_name.values().any(|sourced_directive| sourced_directive.directive.is_late) {
        return diagnostics;
    }
    // The user expects the last written flag to take effect.
    for intended_directive in list_in_written_order(flags).into_iter().rev() {
        let Some((name, value)) = intended_directive.directive.get_macro_change() else { continue };
        let Some(effective) = effective_by_name.remove(name) else { continue };
        if get_macro_value(effective) != value && !reported_names.contains(&name) {
            diagnostics.push(create_ineffective_flag_error(name, effective, intended_directive));
        }
    }
    diagnostics
}

fn get_macro_value<'a>(sourced_directive: SourcedDirective<'a>) -> Option<&'a str> {
    sourced_directive.directive.get_macro_change()?.1
}

fn create_redefinition_error(
    name: &str,
    first: SourcedDirective,
    second: SourcedDirective,
) -> Diagnostic {
    let hint = if second.directive.is_late {
        format!(
            "remove one, or write the overriding definition last, as `-Wp,-U{name},-D{name}=...`"
        )
    } else {
        format!("remove one, or add `-U{name}` before the one that should take precedence")
    };
    create_labeled_error(format!("macro `{name}` is defined with two values"), first, second)
        .hint(hint)
}

fn create_ineffective_flag_error(
    name: &str,
    effective: SourcedDirective,
    ineffective: SourcedDirective,
) -> Diagnostic {
    let text = &ineffective.directive.text;
    create_labeled_error(
        format!("`{text}` has no effect, because `-Wp,` options are read last"),
        effective,
        ineffective,
    )
    .hint(match get_macro_value(ineffective) {
        Some(_) => format!("write `-Wp,-U{name},{text}`"),
        None => format!("write `-Wp,{text}`"),
    })
}

fn create_labeled_error(
    message: String,
    first: SourcedDirective,
    second: SourcedDirective,
) -> Diagnostic {
    [first, second].iter().fold(Diagnostic::error(message), |error, sourced_directive| {
        sourced_directive.flag.add_label(error)
    })
}
