//! Explains the value of a name. Its probes are rerun unbatched to produce their logs.

use std::fmt::Write;

use gantry_diagnostics::diagnostic::Result;
use gantry_probes::Prober;

use super::config_values::{
    AttemptSource, ConfigValue, ConfigValues, Provenance, format_macro_value,
};

/// `None` if `name` is unknown.
pub fn explain_value(
    name: &str,
    config_values: &ConfigValues,
    prober: &Prober,
) -> Result<Option<String>> {
    let Some(config_value) = config_values.get(name) else { return Ok(None) };
    let mut text = format!("{}\n", format_assignment(name, config_value));
    match &config_value.provenance {
        Provenance::BuiltIn => {
            _ = writeln!(text, "  from the project, its settings and the toolchain")
        }
        Provenance::Setting => _ = writeln!(text, "  from {}", config_value.origin),
        Provenance::Skipped(reason) => {
            _ = writeln!(text, "  {}: not checked, because {reason}", config_value.origin)
        }
        Provenance::Derived(names) => {
            _ = writeln!(
                text,
                "  {}: {}",
                config_value.origin,
                config_value.origin.get_line().map_or("", |(_, line)| line.trim())
            );
            for (name, config_value) in
                names.iter().filter_map(|name| Some((name, config_values.get(name)?)))
            {
                _ = writeln!(
                    text,
                    "  {} ({})",
                    format_assignment(name, config_value),
                    config_value.origin
                );
            }
        }
        Provenance::Checked(attempts) => {
            _ = writeln!(text, "  checked for {}", config_value.origin);
            for attempt in attempts {
                text.push('\n');
                attempt.outcome.iter().for_each(|outcome| _ = writeln!(text, "{outcome}"));
                match &attempt.source {
                    AttemptSource::None => {}
                    AttemptSource::Probe(probe) => {
                        _ = write!(text, "{}", prober.create_probe_log(probe)?)
                    }
                    AttemptSource::Tool(command_output) => _ = write!(text, "{command_output}"),
                }
            }
        }
    }
    Ok(Some(text))
}

/// Formats a macro as it appears in a header, and any other name as conditions evaluate it.
pub fn format_assignment(name: &str, config_value: &ConfigValue) -> String {
    match (config_value.is_macro, format_macro_value(&config_value.value)) {
        (true, Some(text)) => format!("{name} = {text}"),
        (true, None) => format!("{name} is undefined"),
        (false, _) => format!("{name} = {}", config_value.value),
    }
}
