//! The keys of a `bitcode` target.

use gantry_diagnostics::origin::Located;

use crate::keywords;
use crate::manifest::{List, Requirement, Text};
use crate::table;

/// The prefix of the names that describe the target GPU. The planner defines their values.
pub const DEVICE_PREFIX: &str = "device.";

table! {
    pub struct Bitcode {
        pub sources: List,
        pub exclude: List,
        /// Sources that replace any earlier one with the same base name.
        pub overrides: List,
        /// Prebuilt bitcode libraries. Only referenced symbols are linked.
        pub libraries: List,

        pub triples: List,
        /// Overrides the setting `gpu-archs`.
        pub archs: List,
        pub specialize: Option<Located<Specialize>>,
        /// Also generates PTX or a code object for each arch.
        pub lower: bool,
        /// The minimum PTX version, such as `"7.8"`.
        pub ptx_version: Option<Text>,
        /// The host triple that determines the type layout in CUDA and HIP sources.
        pub host_triple: Option<Text>,
        pub require: Vec<Requirement>,

        pub include_dirs: List,
        pub private_include_dirs: List,
        pub defines: List,
        pub public_defines: List,
        pub flags: List,
        pub c_flags: List,
        pub cxx_flags: List,
        pub opencl_flags: List,
        /// Flags for CUDA and HIP sources.
        pub cuda_flags: List,
        /// `false` disables precompiling a header that many sources include first.
        pub precompile: Option<bool>,

        pub output_name: Option<Text>,
        pub remangle: bool,
        pub remangled_names: Vec<RemangledName>,
    }
}

keywords! {
    pub enum Specialize {
        /// Compiled once for each triple; the arch is chosen when the result is lowered.
        Late = "late",
        PerArch = "per-arch",
    }
}

keywords! {
    pub enum RemangledName {
        /// `remangled-l64-signed_char.libspirv-TRIPLE.bc`
        Prefixed = "prefixed",
        /// `TRIPLE/libspirv.l64.signed_char.bc`
        Suffixed = "suffixed",
    }
}
