//! Applies the language standards of a target's dependencies to its compiles, as minimums.

use gantry_diagnostics::origin::Located;
use gantry_probes::Language;
use gantry_probes::options::parse_options;

use super::BuildUnit;
use super::context::{PlanResult, TargetContext};
use super::toolchain::Toolchains;
use crate::flags::{Standard, raise_standard};

impl TargetContext<'_, '_> {
    /// Removes the dependencies' `-std=` options from `flags`, and appends the highest of them if
    /// it exceeds the standard of `unit`.
    pub(super) fn apply_minimum_standard(
        &self,
        unit: &BuildUnit,
        toolchains: &Toolchains,
        language: Language,
        flags: &[Located<String>],
    ) -> PlanResult<Vec<Located<String>>> {
        let tokens: Vec<&str> = flags.iter().map(|flag| flag.as_str()).collect();
        let (mut retained_flags, mut minimums, mut origins) = (Vec::new(), Vec::new(), Vec::new());
        let mut remaining = flags;
        for option in parse_options(&tokens) {
            let located;
            (located, remaining) = remaining.split_at(option.tokens.len());
            let is_inherited = || {
                self.list_visible_dependencies(unit)
                    .any(|dependency| dependency.outputs.usage.flags.contains(&located[0]))
            };
            match Standard::parse(&option, language) {
                Some(minimum) if is_inherited() => {
                    minimums.push(minimum);
                    origins.push(&located[0].origin);
                }
                _ => retained_flags.extend_from_slice(located),
            }
        }
        if minimums.is_empty() {
            return Ok(retained_flags);
        }
        let driver = toolchains.get_driver(self.machine, language)?;
        let target_flags =
            driver.context.flags.iter().chain(retained_flags.iter().map(|flag| &flag.value));
        if let Some((index, flag)) =
            raise_standard(&driver.compiler, &target_flags.collect::<Vec<_>>(), &minimums)
        {
            retained_flags.push(Located::new(flag, origins[index].clone()));
        }
        Ok(retained_flags)
    }
}
