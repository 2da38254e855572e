//! The checks of device flags that need no compiler run.

use gantry_config::settings::Flag;
use gantry_diagnostics::diagnostic::{Error, Result};
use gantry_probes::options::Class;

use crate::flags::{Rules, find_macro_contradictions};

/// Device targets inherit these flags from a host library or package, but no code generation flags.
pub fn is_preprocessor_flag(flag: &Flag) -> bool {
    matches!(
        flag.parse_option().get_class(),
        Class::Macro | Class::IncludeDirectory | Class::ForcedInclude
    )
}

pub fn check_flag_rules(flags: &[Flag]) -> Result<()> {
    if flags.is_empty() {
        return Ok(());
    }
    let flags: Vec<_> = flags.iter().collect();
    let mut errors =
        Rules::parse_built_in(include_str!("rules.toml"))?.find_forbidden_flags(&flags);
    errors.extend(find_macro_contradictions(&flags));
    Error::reject_all(errors)
}
