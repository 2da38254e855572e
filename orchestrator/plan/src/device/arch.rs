//! GPU triples and archs, and the selection of the requested archs that a tool supports.

use gantry_diagnostics::diagnostic::{Diagnostic, Error, Result};
use gantry_diagnostics::origin::Located;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Vendor {
    Nvidia,
    Amd,
}

impl Vendor {
    pub const ALL: [Vendor; 2] = [Vendor::Nvidia, Vendor::Amd];

    pub fn as_str(self) -> &'static str {
        match self {
            Vendor::Nvidia => "nvidia",
            Vendor::Amd => "amd",
        }
    }

    /// The only triple for which clang compiles CUDA or HIP.
    pub fn get_default_triple(self) -> &'static str {
        match self {
            Vendor::Nvidia => "nvptx64-nvidia-cuda",
            Vendor::Amd => "amdgcn-amd-amdhsa",
        }
    }

    /// The arch that is built when none is requested. Every supported LLVM and current nvcc support
    /// it.
    pub fn get_default_arch(self) -> &'static str {
        match self {
            Vendor::Nvidia => "sm_75",
            Vendor::Amd => "gfx90a",
        }
    }

    pub fn from_triple(triple: &str) -> Option<Vendor> {
        match get_triple_architecture(triple) {
            "nvptx64" | "nvptx" => Some(Vendor::Nvidia),
            "amdgcn" => Some(Vendor::Amd),
            _ => None,
        }
    }

    fn from_arch(arch: &str) -> Option<Vendor> {
        if arch.starts_with("sm_") || arch.starts_with("compute_") {
            Some(Vendor::Nvidia)
        } else {
            arch.starts_with("gfx").then_some(Vendor::Amd)
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Triple {
    pub name: String,
    pub vendor: Vendor,
}

impl Triple {
    pub fn default_for_vendor(vendor: Vendor) -> Triple {
        Triple { name: vendor.get_default_triple().into(), vendor }
    }

    pub fn parse(text: &Located<String>) -> Result<Triple> {
        let is_plain =
            text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte));
        let vendor = Vendor::from_triple(text).filter(|_| is_plain).ok_or_else(|| {
            Diagnostic::error(format!("`{}` is not a GPU triple", text.value))
                .with_origin(&text.origin)
                .suggest_closest(text, Vendor::ALL.map(Vendor::get_default_triple))
        })?;
        Ok(Triple { name: text.value.clone(), vendor })
    }

    /// Whether the triple `other` has the same instruction set.
    pub fn has_same_architecture(&self, other: &str) -> bool {
        get_triple_architecture(&self.name) == get_triple_architecture(other)
    }
}

/// Returns the architecture, the first component of `triple`.
pub fn get_triple_architecture(triple: &str) -> &str {
    triple.split('-').next().unwrap_or(triple)
}

/// One entry of an arch list.
#[derive(Clone, Debug)]
pub struct ArchRequest {
    pub arch: Located<String>,
    pub vendor: Vendor,
    /// Has a trailing `?`: built only if the tool supports it.
    pub is_optional: bool,
}

impl ArchRequest {
    pub fn parse_all(list: &[Located<String>]) -> Result<Vec<ArchRequest>> {
        let mut errors = Vec::new();
        let mut requests = Vec::new();
        for text in list {
            let name = text.strip_suffix('?').unwrap_or(text);
            let arch = Located::new(name.to_owned(), text.origin.clone());
            match Vendor::from_arch(name) {
                Some(vendor) => {
                    requests.push(ArchRequest { arch, vendor, is_optional: text.ends_with('?') })
                }
                None => errors.push(create_invalid_arch_error(&arch)),
            }
        }
        Error::reject_all(errors).map(|()| requests)
    }
}

fn create_invalid_arch_error(arch: &Located<String>) -> Diagnostic {
    let error =
        Diagnostic::error(format!("`{}` is not a GPU arch", arch.value)).with_origin(&arch.origin);
    let lowercase_name = arch.to_lowercase();
    let digits = lowercase_name
        .trim_start_matches(|character: char| !character.is_ascii_digit())
        .replace('.', "");
    error.hint(if digits.is_empty() {
        "write archs as `sm_80`, `compute_80` or `gfx90a`".into()
    } else if lowercase_name.starts_with('g') {
        format!("did you mean `gfx{digits}`?")
    } else {
        format!("did you mean `sm_{digits}`?")
    })
}

/// Returns the requested archs that `tool` supports, in order and without duplicates. An
/// unsupported arch is an error unless it is optional.
pub fn select_supported(
    requests: &[ArchRequest],
    supported: &[&str],
    tool: &str,
) -> Result<Vec<Located<String>>> {
    let mut selected_archs: Vec<Located<String>> = Vec::new();
    let mut errors = Vec::new();
    for ArchRequest { arch, is_optional, .. } in requests {
        if supported.contains(&arch.as_str()) {
            if !selected_archs.iter().any(|selected_arch| selected_arch.value == arch.value) {
                selected_archs.push(arch.clone());
            }
        } else if !is_optional {
            let name = &arch.value;
            let nearest_arch = find_nearest_arch(name, supported)
                .map(|candidate| format!("the nearest is `{candidate}`; "));
            errors.push(
                Diagnostic::error(format!("{tool} does not support the arch `{name}`"))
                    .with_origin(&arch.origin)
                    .hint(format!(
                        "{}write `{name}?` to build it only where it is supported",
                        nearest_arch.unwrap_or_default()
                    )),
            );
        }
    }
    Error::reject_all(errors).map(|()| selected_archs)
}

/// Finds the closest arch by generation: if the newest is `sm_86`, `sm_120` is not a typo for
/// `sm_20`.
fn find_nearest_arch<'a>(arch: &str, supported: &[&'a str]) -> Option<&'a str> {
    let get_prefix_length =
        |name: &str| name.find(|character: char| character.is_ascii_digit()).unwrap_or(name.len());
    let requested_generation = parse_generation(arch).unwrap_or(0);
    let same_family_archs = supported
        .iter()
        .filter(|name| name[..get_prefix_length(name)] == arch[..get_prefix_length(arch)]);
    same_family_archs
        .filter_map(|name| {
            let number = parse_generation(name)?;
            Some((
                number.abs_diff(requested_generation),
                number > requested_generation,
                strsim::osa_distance(arch, name),
                *name,
            ))
        })
        .min()
        .map(|(.., name)| name)
}

/// Returns 90 for `sm_90a`, and 9010 for `gfx90a`, the numbering of ROCm's libraries.
pub fn parse_generation(arch: &str) -> Option<u32> {
    let Some(version) = arch.strip_prefix("gfx") else {
        return arch.split_once('_')?.1.trim_end_matches(char::is_alphabetic).parse().ok();
    };
    let (major, minor, stepping) = match version.strip_suffix("-generic") {
        Some(generic) => {
            let (major, minor) = generic.split_once('-').unwrap_or((generic, "0"));
            (major, minor, "0")
        }
        None => {
            let (major, rest) = version.split_at_checked(version.len().checked_sub(2)?)?;
            (major, rest.get(..1)?, rest.get(1..)?)
        }
    };
    let parse_hex = |digit| u8::from_str_radix(digit, 16).ok().map(u32::from);
    Some(
        u32::from(major.parse::<u8>().ok()?) * 1000
            + parse_hex(minor)? * 100
            + parse_hex(stepping)?,
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nearest_arch_uses_generation_before_edit_distance() {
        let supported_archs =
            ["sm_20", "sm_70", "sm_72", "sm_86", "gfx908", "gfx90a", "gfx1030", "fiji"];
        assert_eq!(find_nearest_arch("sm_120", &supported_archs), Some("sm_86"));
        assert_eq!(find_nearest_arch("sm_71", &supported_archs), Some("sm_70"));
        assert_eq!(find_nearest_arch("gfx942", &supported_archs), Some("gfx90a"));
        assert_eq!(find_nearest_arch("gfx1201", &supported_archs), Some("gfx1030"));
        assert_eq!(find_nearest_arch("compute_70", &supported_archs), None);
    }

    #[test]
    fn parses_generation_of_every_arch_syntax() {
        for (arch, number) in [
            ("sm_90a", Some(90)),
            ("compute_121f", Some(121)),
            ("gfx90a", Some(9010)),
            ("gfx1201", Some(12001)),
            ("gfx10-3-generic", Some(10300)),
            ("gfx9-generic", Some(9000)),
            ("gfxé", None),
            ("gfx", None),
            ("sm_", None),
        ] {
            assert_eq!(parse_generation(arch), number, "{arch}");
        }
    }
}
