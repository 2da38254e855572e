//! Target triples, in the formats of Rust, RPM, Debian, LLVM and `config.sub`.

/// A target triple as written.
#[derive(Clone, Copy, Debug)]
pub struct Triple<'a>(pub &'a str);

/// A substring of a triple, and the operating system that it identifies.
const OPERATING_SYSTEMS: &[(&str, &str)] = &[
    ("linux", "linux"),
    ("darwin", "macos"),
    ("macos", "macos"),
    ("mingw", "mingw"),
    ("windows-gnu", "mingw"),
    ("freebsd", "freebsd"),
    ("netbsd", "netbsd"),
    ("openbsd", "openbsd"),
    ("wasi", "wasi"),
];

impl<'a> Triple<'a> {
    fn get_raw_arch(self) -> &'a str {
        self.0.split('-').next().unwrap_or_default()
    }

    /// The first component, in the canonical form of `config.sub`: `powerpc64le` for `ppc64le`.
    pub fn get_arch(self) -> &'a str {
        match self.get_raw_arch() {
            "x86" | "athlon" | "geode" | "pentium3" | "pentium4" => "i686",
            "amd64" | "x86_64_v2" | "x86_64_v3" | "x86_64_v4" => "x86_64",
            "arm64" => "aarch64",
            "loong64" => "loongarch64",
            "ppc" => "powerpc",
            "ppc64" | "ppc64p7" => "powerpc64",
            "ppc64le" | "ppc64el" => "powerpc64le",
            name if name.starts_with("riscv32") => "riscv32",
            name if name.starts_with("riscv64") => "riscv64",
            name => name,
        }
    }

    /// [`Triple::get_arch`] without the instruction set's revision: `arm` for `armv7hl`.
    pub fn get_base_arch(self) -> &'a str {
        match self.get_arch() {
            "i386" | "i486" | "i586" => "i686",
            "sparcv9" => "sparc64",
            "mipsisa32r6" => "mips",
            "mipsisa32r6el" => "mipsel",
            "mipsisa64r6" => "mips64",
            "mipsisa64r6el" => "mips64el",
            name if name.starts_with("arm64") => name,
            name if !name.starts_with("arm") && !name.starts_with("thumb") => name,
            name if name.contains("eb") || name.ends_with('b') && name != "thumb" => "armeb",
            _ => "arm",
        }
    }

    /// The group of architectures that one gcc supports through flags such as `-m32`.
    pub fn get_arch_family(self) -> &'a str {
        let families = ["aarch64", "arm", "powerpc", "mips", "riscv", "s390", "sparc", "wasm"];
        match self.get_base_arch() {
            "i686" | "x86_64" => "x86",
            arch => families.into_iter().find(|family| arch.starts_with(family)).unwrap_or(arch),
        }
    }

    /// The operating system. `None` for bare metal, and for one that is not recognised.
    pub fn get_known_os(self) -> Option<&'static str> {
        OPERATING_SYSTEMS.iter().find(|(pattern, _)| self.0.contains(pattern)).map(|(_, os)| *os)
    }

    /// The operating system, or else the last component without its version.
    pub fn get_os(self) -> &'a str {
        let last = self.0.rsplit('-').next().unwrap_or_default();
        let is_version = |character: char| character.is_ascii_digit() || character == '.';
        self.get_known_os().unwrap_or(last.trim_end_matches(is_version))
    }

    /// What follows `linux`, such as `gnueabihf`. RPM omits `gnu`.
    fn get_linux_environment(self) -> Option<&'a str> {
        let (_, suffix) = self.0.split_once("-linux")?;
        Some(suffix.strip_prefix('-').unwrap_or("gnu"))
    }

    /// On Linux, the C library: `gnu`, `musl`, `android` or `uclibc`.
    pub fn get_libc(self) -> Option<&'static str> {
        let environment = self.get_linux_environment()?.replace("ohos", "musl");
        let other_libcs = ["musl", "android", "uclibc"];
        Some(other_libcs.into_iter().find(|libc| environment.starts_with(libc)).unwrap_or("gnu"))
    }

    /// On Linux, what follows the C library's name: `x32`, `eabihf`, `abi64`.
    pub fn get_abi(self) -> &'a str {
        let suffix = self.get_linux_environment().zip(self.get_libc());
        let suffix = suffix.and_then(|(environment, libc)| environment.strip_prefix(libc));
        match suffix.unwrap_or_default() {
            // RPM marks the hard-float ABI in the architecture: `armv7hl-redhat-linux-gnueabi`.
            _ if self.get_arch_family() == "arm"
                && self.get_arch().trim_start_matches("thumb").contains('h') =>
            {
                "eabihf"
            }
            // Android appends the API level.
            suffix if self.get_libc() == Some("android") => {
                suffix.trim_end_matches(char::is_numeric)
            }
            suffix => suffix,
        }
    }

    /// Whether both name one architecture, operating system, C library and ABI.
    pub fn is_same_platform(self, other: Triple) -> bool {
        (self.get_base_arch(), self.get_os(), self.get_libc())
            == (other.get_base_arch(), other.get_os(), other.get_libc())
            && self.has_same_abi(other)
    }

    /// An unspecified ABI matches any ABI except one with 32-bit pointers.
    pub fn has_same_abi(self, other: Triple) -> bool {
        match (self.get_abi(), other.get_abi()) {
            ("", abi) | (abi, "") => !abi.ends_with("32"),
            (abi, other_abi) => abi == other_abi,
        }
    }

    /// The same vendor and operating system, with `arch`, and on Linux with `libc` and `abi`.
    pub(crate) fn with_components(self, arch: &str, libc: Option<&str>, abi: &str) -> String {
        let rest = &self.0[self.get_raw_arch().len()..];
        match rest.split_once("-linux").zip(libc) {
            Some(((vendor, _), libc)) if (Some(libc), abi) != (self.get_libc(), self.get_abi()) => {
                format!("{arch}{vendor}-linux-{libc}{abi}")
            }
            _ => format!("{arch}{rest}"),
        }
    }

    /// Without the placeholder vendors `pc` and `unknown`, which differ between gcc and clang.
    pub fn without_vendor(self) -> String {
        self.0.replace("-pc-", "-").replace("-unknown-", "-")
    }

    /// `arch`, then the operating system and ABI as Debian's tools are named.
    fn format_gnu(self, arch: &str) -> String {
        match (self.get_libc(), self.get_known_os()) {
            (Some(libc), _) => format!("{arch}-linux-{libc}{}", self.get_abi()),
            (None, Some("mingw")) => format!("{arch}-w64-mingw32"),
            _ => Triple(&self.with_components(arch, None, "")).without_vendor(),
        }
    }

    /// Debian's directory under `lib`, such as `i386-linux-gnu`.
    pub fn get_multiarch(self) -> String {
        self.format_gnu(if self.get_base_arch() == "i686" { "i386" } else { self.get_base_arch() })
    }

    /// The possible prefixes of a cross tool such as `PREFIX-gcc`, closest match first.
    pub fn list_tool_prefixes(self) -> Vec<String> {
        let mut prefixes = vec![self.0.to_owned()];
        for arch in [self.get_raw_arch(), self.get_arch(), self.get_base_arch()] {
            let gnu = self.format_gnu(arch);
            let with_vendor =
                ["-unknown-", "-pc-", "-none-"].map(|vendor| gnu.replacen('-', vendor, 1));
            for prefix in [gnu].into_iter().chain(with_vendor) {
                if !prefixes.contains(&prefix) {
                    prefixes.push(prefix);
                }
            }
        }
        prefixes
    }

    /// For clang's `--target`: as written, unless LLVM would reject or misread it.
    pub(crate) fn to_llvm(self) -> String {
        let arch = match self.get_raw_arch() {
            arch @ ("amd64" | "arm64" | "ppc" | "ppc64" | "ppc64le") => arch,
            "thumbv7neon" => "thumbv7",
            "armv7hnl" => "armv7hl",
            _ => self.get_arch(),
        };
        match self.get_libc() {
            Some(_) if !self.0.contains(self.get_abi()) => self.format_gnu(arch),
            _ => self.with_components(arch, None, ""),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Triple;

    /// Each row is one platform, and starts with the prefix of Debian's tools for it.
    #[rustfmt::skip]
    const PLATFORMS: &[&[&str]] = &[
        &["x86_64-linux-gnu", "x86_64-pc-linux-gnu", "x86_64-redhat-linux", "amd64-linux", "x86_64-unknown-linux-gnu"],
        &["x86_64-linux-gnux32", "x86_64-unknown-linux-gnux32"],
        &["x86_64-linux-musl", "x86_64-alpine-linux-musl"],
        &["i686-linux-gnu", "i386-redhat-linux-gnu", "i586-suse-linux"],
        &["aarch64-linux-gnu", "arm64-linux-gnu", "aarch64-redhat-linux"],
        &["aarch64_be-linux-gnu"],
        &["aarch64-linux-android", "aarch64-unknown-linux-android21"],
        &["arm-linux-gnueabihf", "armv7-unknown-linux-gnueabihf", "armv7hl-redhat-linux-gnueabi",
          "armv7hl-redhat-linux-gnu", "thumbv7neon-unknown-linux-gnueabihf"],
        &["arm-linux-gnueabi", "armv5te-unknown-linux-gnueabi"],
        &["armeb-linux-gnueabi", "armv7b-unknown-linux-gnueabi"],
        &["powerpc64le-linux-gnu", "ppc64le-redhat-linux", "powerpc64le-unknown-linux-gnu"],
        &["powerpc64-linux-gnu", "ppc64-suse-linux"],
        &["riscv64-linux-gnu", "riscv64gc-unknown-linux-gnu"],
        &["s390x-linux-gnu", "s390x-ibm-linux-gnu"],
        &["x86_64-w64-mingw32", "x86_64-pc-windows-gnu"],
    ];

    #[test]
    fn aliases_match_only_within_platform() {
        let list_aliases =
            || PLATFORMS.iter().flat_map(|row| row.iter().map(|&name| (row[0], name)));
        for (platform, name) in list_aliases() {
            assert!(Triple(name).list_tool_prefixes().contains(&platform.to_owned()), "{name}");
            for (other_platform, other) in list_aliases() {
                let is_same = Triple(name).is_same_platform(Triple(other));
                assert_eq!(is_same, platform == other_platform, "{name} and {other}");
            }
        }
    }
}
