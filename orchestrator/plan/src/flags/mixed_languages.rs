//! Checks that the objects of the C compiler and the C++ compiler can be linked together.

use gantry_config::settings::Flag;
use gantry_diagnostics::diagnostic::Diagnostic;
use gantry_probes::Triple;

use super::driver::Driver;
use super::effective::ResolvedFlags;

fn add_labels(diagnostic: Diagnostic, drivers: [&Driver; 2], prefixes: &[&str]) -> Diagnostic {
    let flags = drivers.into_iter().flat_map(|driver| find_effective_flag(driver, prefixes));
    flags.fold(diagnostic, |diagnostic, flag| flag.add_label(diagnostic))
}

/// An error if the two compilers generate code for different targets.
pub fn compare_targets(c: &Driver, cxx: &Driver) -> Option<Diagnostic> {
    let [c_width, cxx_width] =
        [c, cxx].map(|driver| driver.compiler.get_predefined_macro("__SIZEOF_POINTER__"));
    if c_width != cxx_width {
        let diagnostic = Diagnostic::error("C and C++ are compiled for different word sizes")
            .hint("set the same flag in `CFLAGS` and `CXXFLAGS`");
        return Some(add_labels(
            diagnostic,
            [c, cxx],
            &["-m32", "-m64", "-mx32", "-mabi=", "--target"],
        ));
    }
    let [c_target, cxx_target] = [c, cxx].map(|driver| Triple(&driver.compiler.triple));
    let has_known_os = c_target.get_known_os().or(cxx_target.get_known_os()).is_some();
    if c_target.get_base_arch() != cxx_target.get_base_arch()
        || has_known_os && !c_target.is_same_platform(cxx_target)
    {
        let message = format!("C is compiled for `{}`, and C++ for `{}`", c_target.0, cxx_target.0);
        let diagnostic = Diagnostic::error(message)
            .hint("set `CC` and `CXX` to compilers for one target, with the same flags");
        return Some(add_labels(
            diagnostic,
            [c, cxx],
            &["-m32", "-mx32", "-mfloat-abi=", "--target", "-specs"],
        ));
    }
    None
}

/// Detects the cases in which each compiler's test compile passes and only a mixed link fails.
pub fn check_compatibility(c: &Driver, cxx: &Driver) -> Option<Diagnostic> {
    if let Some(error) = compare_targets(c, cxx) {
        return Some(error);
    }
    let uses_slim_lto = [c, cxx].iter().all(|driver| {
        find_effective_flag(driver, &["-flto"]).is_some()
            && find_effective_flag(driver, &["-ffat-lto"]).is_none()
    });
    (uses_slim_lto && c.compiler.family != cxx.compiler.family).then(|| {
        let diagnostic = Diagnostic::error("gcc and clang cannot share link-time optimisation")
            .hint("set `CC` and `CXX` to compilers of one family");
        add_labels(diagnostic, [c, cxx], &["-flto"])
    })
}

fn find_effective_flag<'a>(driver: &'a Driver, prefixes: &[&str]) -> Option<&'a Flag> {
    let flags: Vec<_> = driver.base.compile.iter().collect();
    let mut effective_flags =
        ResolvedFlags::new(&flags).effective.into_iter().map(|sourced| sourced.flag);
    effective_flags.rfind(|flag| flag.starts_with(prefixes))
}
