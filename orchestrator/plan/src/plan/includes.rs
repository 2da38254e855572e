//! The include directories of a host compile, in the order that selects the probed headers.

use gantry_diagnostics::origin::Located;
use gantry_engine::graph::{Anchor, Arg, Graph};
use gantry_probes::Language;

use super::UsageRequirements;
use super::context::{PlanResult, TargetContext};
use crate::configure::package::HeaderSearch;

impl TargetContext<'_, '_> {
    /// The arguments that precede the base flags and the target's `flags`.
    pub(super) fn list_includes(
        &self,
        graph: &Graph,
        usage: &UsageRequirements,
        language: Language,
        flags: &[Located<String>],
    ) -> PlanResult<Vec<Arg>> {
        let validated_settings = self.inputs.validated_settings;
        let mut arguments = usage.list_target_includes();
        if usage.packages.is_empty() {
            return Ok(arguments);
        }
        let base = &validated_settings.get_driver(self.machine, language)?.context;
        let mut search = HeaderSearch::new(base, &validated_settings.settings.environment);
        let anchored_directories =
            usage.include_dirs.iter().map(|&directory| graph.get_anchored_path(directory));
        let external_directories =
            anchored_directories.filter(|(anchor, _)| *anchor == Anchor::Absolute);
        let flags: Vec<_> = flags.iter().map(|flag| flag.value.clone()).collect();
        search.add_target(external_directories.map(|(_, path)| path.into()).collect(), &flags);
        for (option, directory) in search.order_directories(&usage.packages, self.lookup)? {
            arguments.push(Arg::with_prefix(option, directory.into_string()));
        }
        Ok(arguments)
    }
}
