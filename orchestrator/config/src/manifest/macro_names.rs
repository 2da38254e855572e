//! Macro names that have a special meaning in a manifest.

/// The macro that Gantry defines from the `opt-level` setting.
pub const OPTIMIZATION_LEVEL: &str = "OPTIMIZATION_LEVEL";

/// Whether `name` is a feature test macro. System headers read these, so they affect probes that
/// do not reference them.
pub fn is_feature_test(name: &str) -> bool {
    let other_names = [
        "_FILE_OFFSET_BITS",
        "_LARGE_FILES",
        "_POSIX_PTHREAD_SEMANTICS",
        "_REENTRANT",
        "_THREAD_SAFE",
        "_TIME_BITS",
        "__EXTENSIONS__",
    ];
    name.starts_with('_')
        && (name.contains("_SOURCE")
            || name.starts_with("__STDC_WANT_")
            || other_names.contains(&name))
}
