//! Recognizes "add this flag if the compiler accepts it" checks, and merges a run of them into one
//! probe.

use super::Writer;
use super::toml::{self, Keys, Toml};
use crate::analysis::{Analysis, Check, GuardedArguments, Probe, VariableKind, YES};
use crate::c_source;
use crate::decision_diagram::{ALWAYS, Guard, Variable};
use crate::text;

pub struct FlagGroup {
    /// The first member's probe, without its flag.
    pub probe: Probe,
    /// Each probe, with the arguments that it tests.
    pub members: Vec<(Variable, Vec<String>)>,
}

/// If `probe` tests a warning flag, returns the probe without that flag, and the flag's arguments.
fn split_tested_flag(probe: &Probe) -> Option<(Probe, Vec<String>)> {
    let (Check::Compiles(program) | Check::Links(program)) = &probe.check else { return None };
    let description: Vec<_> = probe.description.as_deref()?.split(' ').collect();
    let is_named = |(guard, token): &(Guard, String)| {
        *guard == ALWAYS && description.contains(&token.as_str())
    };
    let end = probe.context.flags.iter().rposition(is_named)? + 1;
    let start =
        end - probe.context.flags[..end].iter().rev().take_while(|token| is_named(token)).count();
    let mut base = probe.clone();
    let tokens: Vec<_> = base.context.flags.drain(start..end).map(|(_, token)| token).collect();
    // These flags affect only diagnostics, so linking is unnecessary.
    let is_diagnostic = ["-W", "-pedantic", "-diag", "--diag", "--display"]
        .iter()
        .any(|prefix| tokens[0].starts_with(prefix));
    let is_literal =
        tokens.iter().all(|token| !text::has_symbols(token) && !token.contains(['"', '\'', '\\']));
    let is_single_flag = tokens[1..].iter().all(|token| !token.starts_with('-'));
    base.context.link_flags.clear();
    base.context.libraries.clear();
    let is_flag_test = is_diagnostic
        && is_literal
        && is_single_flag
        && c_source::is_empty_program(&c_source::minify_source(&program.to_unconditional()?));
    is_flag_test.then_some((base, tokens))
}

/// Groups the probes for which `is_eligible` is true. It must be false for a probe that a macro or
/// a failure depends on, because `supported-flags` also rejects a flag that only causes a warning.
pub fn find_flag_groups(
    analysis: &Analysis,
    is_eligible: &dyn Fn(Variable) -> bool,
) -> Vec<FlagGroup> {
    let mut groups: Vec<FlagGroup> = Vec::new();
    for variable in
        (0..analysis.variables.len() as u32).map(Variable).filter(|variable| is_eligible(*variable))
    {
        let VariableKind::Probe(probe) = analysis.get_kind(variable) else { continue };
        let Some((probe, tokens)) = split_tested_flag(probe) else { continue };
        let can_extend = |group: &&mut FlagGroup| {
            let is_member = |guard: Guard| {
                let root = analysis.diagram.get_node(guard).map(|node| node.variable);
                group.members.iter().any(|(member, _)| Some(*member) == root)
            };
            let other_flags = probe.context.flags.iter().filter(|(guard, _)| !is_member(*guard));
            let is_new = group
                .members
                .iter()
                .all(|(_, member_tokens)| member_tokens.last() != tokens.last());
            let first = &group.probe;
            is_new
                && (first.guard, first.context.is_cxx) == (probe.guard, probe.context.is_cxx)
                && other_flags.eq(&first.context.flags)
        };
        match groups.last_mut().filter(can_extend) {
            Some(group) => group.members.push((variable, tokens)),
            None => groups.push(FlagGroup { probe, members: vec![(variable, tokens)] }),
        }
    }
    groups
}

impl<'a> Writer<'a> {
    pub fn find_flag_group(&self, variable: Variable) -> Option<&'a FlagGroup> {
        self.flag_groups
            .iter()
            .find(|group| group.members.iter().any(|(member, _)| *member == variable))
    }

    /// Returns the name of the list of accepted flags, which the group's first member represents.
    pub fn get_flag_list_name(&mut self, variable: Variable) -> Option<String> {
        Some(self.declare_variable(self.find_flag_group(variable)?.members[0].0))
    }

    pub fn format_flag_test(&mut self, variable: Variable) -> Option<String> {
        let (_, tokens) = self
            .find_flag_group(variable)?
            .members
            .iter()
            .find(|(member, _)| *member == variable)?;
        Some(format!("'{}' in {}", tokens.last()?, self.get_flag_list_name(variable)?))
    }

    pub fn format_flag_keys(group: &FlagGroup) -> Keys {
        let flags = group.members.iter().map(|(_, tokens)| toml::make_string(tokens.join(" ")));
        toml::make_keys([("supported-flags", Toml::Array(flags.collect()))])
    }

    /// Replaces the flags of a group, each guarded by its probe, with the list of accepted flags.
    pub fn collapse_flag_groups(
        &mut self,
        mut tokens: GuardedArguments,
        care_set: Guard,
    ) -> GuardedArguments {
        let (diagram, care_set) = (&self.analysis.diagram, self.restrict_guard(care_set));
        for group in self.flag_groups {
            let condition = diagram.and(care_set, self.restrict_guard(group.probe.guard));
            let flags = group.members.iter().flat_map(|(member, tokens)| {
                tokens.iter().map(|token| {
                    (diagram.and(condition, diagram.make_literal(*member, YES)), token)
                })
            });
            let flags: Vec<_> = flags.collect();
            let is_group = |window: &[(Guard, String)]| {
                let mut pairs = window.iter().zip(&flags);
                pairs.all(|((guard, token), (accepted, flag))| {
                    token == *flag && diagram.and(care_set, *guard) == *accepted
                })
            };
            if let Some(start) = tokens.windows(flags.len()).position(is_group) {
                tokens.splice(
                    start..start + flags.len(),
                    [(ALWAYS, text::encode_symbol(group.members[0].0).into())],
                );
            }
        }
        tokens
    }
}
