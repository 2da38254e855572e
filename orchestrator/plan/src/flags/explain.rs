//! Explains the origin of a flag on the host's command lines, and whether it is in effect.

use gantry_config::settings::{Flag, Machine, Settings};
use gantry_diagnostics::columns::format_columns;
use gantry_diagnostics::origin::Origin;
use gantry_probes::Language;

use super::driver::list_link_flags;
use super::effective::{ResolvedFlags, SourcedDirective};

/// Lists each base flag that starts with `query`, so `-O` matches the level and `-DX` a macro.
pub fn explain_flag(settings: &Settings, query: &str) -> Option<String> {
    if !query.starts_with('-') {
        return None;
    }
    let queried_directives = Flag::from_token(query, &Origin::Default).directives;
    let matches_query = |sourced_directive: &&SourcedDirective| {
        sourced_directive.directive.text.starts_with(query)
            || sourced_directive.flag.starts_with(&[query])
            || queried_directives
                .iter()
                .any(|directive| directive.text == sourced_directive.directive.text)
    };
    let [c, cxx] = [Language::C, Language::Cxx]
        .map(|language| settings.get_base_flags(Machine::Host, language));
    let link_base = if settings.languages.cxx { &cxx } else { &c };
    let commands: [(&str, Vec<_>); 3] = [
        ("C", c.compile.iter().collect()),
        ("C++", cxx.compile.iter().filter(|_| settings.languages.cxx).collect()),
        ("link", list_link_flags(link_base).chain(&link_base.libraries).collect()),
    ];
    let mut rows = vec![];
    for (command, flags) in &commands {
        let resolved_flags = ResolvedFlags::new(flags);
        for (state, sourced_directive) in
            [("cancelled", &resolved_flags.cancelled), ("in force", &resolved_flags.effective)]
        {
            rows.extend(sourced_directive.iter().filter(matches_query).map(
                |SourcedDirective { flag, .. }| {
                    vec![
                        command.to_string(),
                        flag.to_string(),
                        state.into(),
                        flag.origin.to_string(),
                    ]
                },
            ));
        }
    }
    rows.dedup();
    Some(if rows.is_empty() {
        format!("no setting gives {query}\n")
    } else {
        format!("{query}\n{}", format_columns(&rows))
    })
}
