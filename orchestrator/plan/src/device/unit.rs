//! The target of a device compile, and the flags that select it in each LLVM tool.

use camino::Utf8Path;

use super::arch::{Triple, Vendor, parse_generation};

/// The first PTX with `match`, `activemask` and the `.sync` warp instructions all present.
const MIN_PTX_VERSION: u32 = 63;

/// Returns 78 for `7.8`.
pub fn parse_ptx_version(version: &str) -> Option<u32> {
    let (major, minor) = version.trim().split_once('.').filter(|(_, minor)| minor.len() == 1)?;
    Some(u32::from(major.parse::<u8>().ok()?) * 10 + minor.parse::<u32>().ok()?)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Language {
    C,
    Cxx,
    OpenCl,
    /// CUDA for NVIDIA and HIP for AMD, whichever the file's suffix.
    Kernel,
    /// LLVM's text form.
    Ir,
}

impl Language {
    pub fn from_path(source: &Utf8Path) -> Option<Language> {
        Some(match source.extension()? {
            "c" => Language::C,
            "cc" | "cpp" | "cxx" | "c++" | "C" => Language::Cxx,
            "cl" => Language::OpenCl,
            "cu" | "hip" => Language::Kernel,
            "ll" => Language::Ir,
            _ => return None,
        })
    }

    pub fn get_name(self, vendor: Vendor) -> &'static str {
        match (self, vendor) {
            (Language::C, _) => "c",
            (Language::Cxx, _) => "c++",
            (Language::OpenCl, _) => "opencl",
            (Language::Kernel, Vendor::Nvidia) => "cuda",
            (Language::Kernel, Vendor::Amd) => "hip",
            (Language::Ir, _) => "ir",
        }
    }

    /// Returns the value for clang's `-x`.
    pub fn get_clang_name(self, vendor: Vendor) -> &'static str {
        if self == Language::OpenCl { "cl" } else { self.get_name(vendor) }
    }
}

/// A triple, with an arch unless the code is to be specialised late.
#[derive(Clone, Debug)]
pub struct DeviceUnit {
    pub triple: Triple,
    pub arch: Option<String>,
    /// The PTX version, as in `78` for 7.8. Unused for AMD.
    pub ptx: u32,
}

impl DeviceUnit {
    pub fn new_arch_neutral(triple: Triple) -> DeviceUnit {
        DeviceUnit { triple, arch: None, ptx: MIN_PTX_VERSION }
    }

    pub fn vendor(&self) -> Vendor {
        self.triple.vendor
    }

    /// Formats the part of a file name that identifies this unit.
    pub fn format_label(&self) -> String {
        match &self.arch {
            Some(arch) => format!("{}-{arch}", self.triple.name),
            None => self.triple.name.clone(),
        }
    }

    /// Returns the flags that compile for this unit without a vendor SDK, even if one is installed.
    /// CUDA and HIP take their type sizes from `host_triple`.
    pub fn get_clang_flags(
        &self,
        language: Language,
        host_triple: &str,
        llvm_major: u32,
    ) -> Vec<String> {
        let mut flags: Vec<String> = Vec::new();
        let mut add_flags =
            |arguments: &[&str]| flags.extend(arguments.iter().map(ToString::to_string));
        let vendor = self.vendor();
        if language == Language::Kernel {
            // Without relocatable code, all but the kernels would be private to their file.
            add_flags(&[
                &format!("--target={host_triple}"),
                "--cuda-device-only",
                "-nogpuinc",
                "-fgpu-rdc",
            ]);
        } else {
            add_flags(&[&format!("--target={}", self.triple.name)]);
        }
        add_flags(&["-nogpulib"]);
        match language {
            // On NVPTX, clang searches the build machine's /usr/include by default.
            Language::C => add_flags(&["-nostdlibinc", "-Xclang", "-fconvergent-functions"]),
            Language::Cxx => {
                add_flags(&["-nostdlibinc", "-Xclang", "-fconvergent-functions", "-fno-exceptions"])
            }
            // Every GPU supports `half`, but clang enables it by default only for AMD.
            Language::OpenCl => add_flags(&["-nostdlibinc", "-Xclang", "-cl-ext=+cl_khr_fp16"]),
            Language::Kernel => {}
            Language::Ir => add_flags(&["-Wno-override-module", "-Xclang", "-disable-llvm-passes"]),
        }
        if let Some(arch) = &self.arch {
            add_flags(&[&match (language, vendor) {
                (Language::Kernel, _) => format!("--offload-arch={arch}"),
                (_, Vendor::Nvidia) => format!("-march={arch}"),
                (_, Vendor::Amd) => format!("-mcpu={arch}"),
            }]);
        }
        if vendor == Vendor::Amd {
            return flags;
        }
        // An installed CUDA would change the PTX version. With none, clang 22 assumes 4.2, and
        // crashes for an arch that needs more.
        if language == Language::Kernel || llvm_major >= 17 {
            add_flags(&[
                "--start-no-unused-arguments",
                "--cuda-path=/dev/null",
                "--end-no-unused-arguments",
            ]);
        }
        add_flags(&["-Xclang", "-target-feature", "-Xclang", &format!("+ptx{}", self.ptx)]);
        match (self.arch.as_deref().and_then(parse_generation), language) {
            (None, _) => add_flags(&["-mllvm", KEEP_REFLECT_FLAG]),
            (_, Language::Kernel | Language::Ir) => {}
            // Clang 14 defines it only for CUDA.
            (Some(sm), _) => add_flags(&[&format!("-D__CUDA_ARCH__={sm}0")]),
        }
        flags
    }

    /// Returns the flags for `opt` and `llc`.
    pub fn get_backend_flags(&self) -> Vec<String> {
        match (&self.arch, self.vendor()) {
            (Some(arch), Vendor::Nvidia) => {
                vec![format!("-mcpu={arch}"), format!("-mattr=+ptx{}", self.ptx)]
            }
            (Some(arch), Vendor::Amd) => vec![format!("-mcpu={arch}")],
            (None, Vendor::Nvidia) => vec![KEEP_REFLECT_FLAG.into()],
            (None, Vendor::Amd) => Vec::new(),
        }
    }
}

/// With no arch, LLVM 14 would fold `__nvvm_reflect("__CUDA_ARCH")` to 200 and LLVM 19 to 300.
pub const KEEP_REFLECT_FLAG: &str = "-nvvm-reflect-enable=false";
