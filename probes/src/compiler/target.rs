//! The target that a compiler generates code for. gcc prints one triple regardless of flags and
//! wrappers, so the target is derived from the predefined macros and the C library's headers.

use camino::Utf8PathBuf;

use super::find_macro;
use crate::cache::AccessedPaths;
use crate::{Prober, Triple};

/// The first row whose macros are all defined determines the architecture.
const ARCHITECTURES: &[(&[&str], &str)] = &[
    (&["__x86_64__"], "x86_64"),
    (&["__i386__"], "i686"),
    (&["__AARCH64EB__"], "aarch64_be"),
    (&["__AARCH64EL__"], "aarch64"),
    (&["__ARMEB__"], "armeb"),
    (&["__ARMEL__"], "arm"),
    (&["__powerpc64__", "__LITTLE_ENDIAN__"], "powerpc64le"),
    (&["__powerpc64__"], "powerpc64"),
    (&["__powerpc__", "__LITTLE_ENDIAN__"], "powerpcle"),
    (&["__powerpc__"], "powerpc"),
    (&["__riscv", "__LP64__"], "riscv64"),
    (&["__riscv"], "riscv32"),
    (&["__s390x__"], "s390x"),
    (&["__s390__"], "s390"),
    (&["__mips64", "__MIPSEL__"], "mips64el"),
    (&["__mips64"], "mips64"),
    (&["__MIPSEL__"], "mipsel"),
    (&["__MIPSEB__"], "mips"),
    (&["__sparc__", "__arch64__"], "sparc64"),
    (&["__sparc__"], "sparc"),
];

/// A header that only this C library installs. musl defines no macro that identifies it.
const LIBC_HEADERS: [(&str, &str); 3] = [
    ("bits/alltypes.h", "musl"),
    ("bits/uClibc_config.h", "uclibc"),
    ("gnu/libc-version.h", "gnu"),
];

impl Prober {
    /// The C library whose headers come first in `include_dirs`.
    pub(super) fn find_header_libc(
        &self,
        include_dirs: &[Utf8PathBuf],
        reads: &mut AccessedPaths,
    ) -> Option<String> {
        for directory in include_dirs {
            for (header, libc) in LIBC_HEADERS {
                let path = directory.join(header);
                let exists = self.runner.to_absolute(&path).is_file();
                reads.searched_paths.push(path);
                if exists {
                    return Some(libc.to_owned());
                }
            }
        }
        None
    }
}

/// `driver_triple`, with each component corrected that `macros` or `header_libc` contradict.
pub(super) fn derive_triple(
    driver_triple: &str,
    macros: &str,
    header_libc: Option<&str>,
) -> String {
    let driver = Triple(driver_triple);
    let is_defined = |name: &str| find_macro(macros, name).is_some();
    let detected_arch = ARCHITECTURES.iter().find(|(names, arch)| {
        Triple(arch).get_arch_family() == driver.get_arch_family()
            && names.iter().all(|name| is_defined(name))
    });
    let Some(&(_, base_arch)) = detected_arch else { return driver_triple.to_owned() };
    let abi = match Triple(base_arch).get_arch_family() {
        "x86" if base_arch == "x86_64" && is_defined("__ILP32__") => "x32",
        "aarch64" if is_defined("__ILP32__") => "_ilp32",
        "x86" | "aarch64" => "",
        "arm" if is_defined("__ARM_PCS_VFP") => "eabihf",
        "arm" if is_defined("__ARM_EABI__") => "eabi",
        _ => driver.get_abi(),
    };
    // Under `-m32` clang prints `i386`, and generates code that an 80386 cannot run.
    let is_after_i386 =
        driver.get_arch() == "i386" && is_defined("__GCC_HAVE_SYNC_COMPARE_AND_SWAP_8");
    let implies_hard_float = Triple(driver.get_arch()).get_abi() == "eabihf";
    let keeps_arch = base_arch == driver.get_base_arch()
        && !is_after_i386
        && (!implies_hard_float || abi == "eabihf");
    let arch =
        if keeps_arch { driver_triple.split('-').next().unwrap_or_default() } else { base_arch };
    // A driver that names a C library other than glibc was configured for it.
    let libc = if driver.get_libc() == Some("gnu") {
        header_libc.or(driver.get_libc())
    } else {
        driver.get_libc()
    };
    driver.with_components(arch, libc, abi)
}
