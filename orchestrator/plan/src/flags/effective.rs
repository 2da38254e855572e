//! Determines which directives of a command line are in effect after later flags cancel earlier
//! ones.

use gantry_config::settings::{Directive, Flag};
use rustc_hash::FxHashSet;

/// A directive and the flag that it comes from.
#[derive(Clone, Copy, Debug)]
pub struct SourcedDirective<'a> {
    pub flag: &'a Flag,
    pub directive: &'a Directive,
}

/// Both lists are in the order in which the compiler reads them.
#[derive(Debug, Default)]
pub struct ResolvedFlags<'a> {
    pub effective: Vec<SourcedDirective<'a>>,
    pub cancelled: Vec<SourcedDirective<'a>>,
}

pub fn list_in_written_order<'a>(flags: &[&'a Flag]) -> Vec<SourcedDirective<'a>> {
    let expand_flag = |&flag: &&'a Flag| {
        flag.directives.iter().map(move |directive| SourcedDirective { flag, directive })
    };
    flags.iter().flat_map(expand_flag).collect()
}

pub fn list_in_processing_order<'a>(flags: &[&'a Flag]) -> Vec<SourcedDirective<'a>> {
    let mut directives = list_in_written_order(flags);
    directives.sort_by_key(|sourced_directive| sourced_directive.directive.is_late);
    directives
}

impl<'a> ResolvedFlags<'a> {
    pub fn new(flags: &[&'a Flag]) -> ResolvedFlags<'a> {
        let mut resolved_flags = ResolvedFlags::default();
        let mut later_keys = FxHashSet::default();
        for sourced_directive in list_in_processing_order(flags).into_iter().rev() {
            let is_effective =
                get_override_key(sourced_directive.directive).is_none_or(|override_key| {
                    let is_disabled_by_all =
                        override_key.0 == "sanitizer" && later_keys.contains(&("sanitizer", "all"));
                    !is_disabled_by_all && later_keys.insert(override_key)
                });
            if is_effective {
                resolved_flags.effective.push(sourced_directive);
            } else {
                resolved_flags.cancelled.push(sourced_directive);
            }
        }
        resolved_flags.effective.reverse();
        resolved_flags.cancelled.reverse();
        resolved_flags
    }

    /// The last effective directive that starts with `prefix`, without the prefix.
    pub fn find_last_value(&self, prefix: &str) -> Option<&'a str> {
        self.effective
            .iter()
            .rev()
            .find_map(|sourced_directive| sourced_directive.directive.text.strip_prefix(prefix))
    }
}

/// The category and name of the option that `directive` sets. Of two directives with the same key,
/// the later takes effect.
fn get_override_key(directive: &Directive) -> Option<(&'static str, &str)> {
    if let Some((name, _)) = directive.get_macro_change() {
        return Some(("macro", name));
    }
    let text = directive.text.as_str();
    let (category, rest) = text.strip_prefix('-')?.split_at_checked(1)?;
    let positive = rest.strip_prefix("no-").unwrap_or(rest);
    let (name, value) = positive.split_once('=').unwrap_or((positive, ""));
    let create_group_key = |name| Some(("group", name));
    match (category, name) {
        ("O", _) => create_group_key("level"),
        ("g", "" | "0" | "1" | "2" | "3") => create_group_key("debug"),
        ("f", "pic" | "PIC" | "pie" | "PIE") => create_group_key("pic"),
        ("m", "16" | "32" | "64" | "x32") => create_group_key("word"),
        ("f", "sanitize") => Some(("sanitizer", value)),
        // These accumulate when repeated.
        ("f", _) if name.ends_with("-map") || name.starts_with("sanitize-") => None,
        ("f", "plugin" | "pass-plugin") => None,
        ("f", _) => Some(("feature", name)),
        ("m", _) => Some(("machine", name)),
        ("W", _) if name.contains(',') => None,
        ("W", "error") => Some(("error", value)),
        ("W", _) => Some(("warning", name)),
        _ if text.starts_with("-std=") => create_group_key("standard"),
        _ if matches!(text, "-pie" | "-no-pie") => create_group_key("pie"),
        _ => None,
    }
}
