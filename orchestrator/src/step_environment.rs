//! The environment variables that steps receive but that are excluded from their cache keys.

use std::collections::BTreeMap;

use gantry_config::environment::Environment;

/// Variables that locate tools and temporary files. Traces record their effect on inputs.
const LOCATION_VARIABLES: [&str; 4] = ["PATH", "HOME", "TMPDIR", "XDG_CACHE_HOME"];

const LAUNCHER_PREFIXES: [&str; 4] = ["CCACHE_", "DISTCC_", "ICECC_", "SCCACHE_"];

const FIXED_VARIABLES: [(&str, &str); 5] = [
    ("LC_ALL", "C"),
    ("TZ", "UTC"),
    // Direct mode misses a newly created header, and the stale result would be cached.
    ("CCACHE_NODIRECT", "1"),
    ("SCCACHE_DIRECT", "false"),
    // Python validates bytecode by a one-second timestamp, and writes it in the source tree.
    ("PYTHONDONTWRITEBYTECODE", "1"),
];

pub fn select_unkeyed_variables(environment: &Environment) -> BTreeMap<String, String> {
    let inherited_variables = environment.list_variables().filter(|(name, _)| {
        LOCATION_VARIABLES.contains(name)
            || LAUNCHER_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
    });
    inherited_variables
        .chain(FIXED_VARIABLES)
        .map(|(name, value)| (name.into(), value.into()))
        .collect()
}

/// distcc connects to some hosts over SSH.
pub fn select_launcher_variables(environment: &Environment) -> BTreeMap<String, String> {
    let variables = environment.list_variables().filter(|(name, _)| *name == "SSH_AUTH_SOCK");
    variables.map(|(name, value)| (name.into(), value.into())).collect()
}
