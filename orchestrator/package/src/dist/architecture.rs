//! The Debian and RPM names of the host architecture.

use gantry_diagnostics::diagnostic::{Diagnostic, Result};
use gantry_plan::plan::PlanInputs;

pub struct Architecture {
    pub deb: &'static str,
    pub multiarch: &'static str,
    pub rpm: &'static str,
    pub rpm_libdir: &'static str,
}

/// Keyed by the compiler's predefined macros, which unlike its triple reflect `-m32`.
#[rustfmt::skip]
const ARCHITECTURES: &[(&[&str], [&str; 4])] = &[
    (&["__x86_64__", "__LP64__"], ["amd64", "x86_64-linux-gnu", "x86_64", "lib64"]),
    (&["__i386__"], ["i386", "i386-linux-gnu", "i686", "lib"]),
    (&["__AARCH64EL__"], ["arm64", "aarch64-linux-gnu", "aarch64", "lib64"]),
    (&["__ARMEL__", "__ARM_PCS_VFP"], ["armhf", "arm-linux-gnueabihf", "armv7hl", "lib"]),
    (&["__ARMEL__"], ["armel", "arm-linux-gnueabi", "armv5tel", "lib"]),
    (&["__powerpc64__", "__LITTLE_ENDIAN__"], ["ppc64el", "powerpc64le-linux-gnu", "ppc64le", "lib64"]),
    (&["__powerpc64__"], ["ppc64", "powerpc64-linux-gnu", "ppc64", "lib64"]),
    (&["__riscv", "__LP64__"], ["riscv64", "riscv64-linux-gnu", "riscv64", "lib64"]),
    (&["__s390x__"], ["s390x", "s390x-linux-gnu", "s390x", "lib64"]),
    (&["__loongarch64"], ["loong64", "loongarch64-linux-gnu", "loongarch64", "lib64"]),
];

impl Architecture {
    pub fn detect(inputs: PlanInputs) -> Result<Architecture> {
        let compiler = inputs.validated_settings.get_host_compiler()?;
        let is_defined = |name: &&str| compiler.get_predefined_macro(name).is_some();
        let row = ARCHITECTURES
            .iter()
            .find(|(macros, _)| is_defined(&"__linux__") && macros.iter().all(is_defined));
        let &(_, [deb, multiarch, rpm, rpm_libdir]) = row.ok_or_else(|| {
            let message = format!("there is no `.deb` or `.rpm` for `{}`", compiler.triple);
            Diagnostic::error(message).hint("use `--format tar`")
        })?;
        Ok(Architecture { deb, multiarch, rpm, rpm_libdir })
    }
}
