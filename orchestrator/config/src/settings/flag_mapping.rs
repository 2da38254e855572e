//! Maps raw flags to typed settings, and typed settings to flags.

use gantry_probes::Language;

use super::flag::Directive;
use super::keys;

// The names as constants, for use in patterns.
const OPT_LEVEL: &str = keys::OPT_LEVEL.name();
const DEBUG_INFO: &str = keys::DEBUG_INFO.name();
const ASSERTIONS: &str = keys::ASSERTIONS.name();
const C_STANDARD: &str = keys::C_STANDARD.name();
const CXX_STANDARD: &str = keys::CXX_STANDARD.name();
const WARNINGS: &str = keys::WARNINGS.name();
const LTO: &str = keys::LTO.name();
const PIC: &str = keys::PIC.name();
const SANITIZERS: &str = keys::SANITIZERS.name();
const COVERAGE: &str = keys::COVERAGE.name();
const LINKER: &str = keys::LINKER.name();
const CPU: &str = keys::CPU.name();
const GPU_ARCHS: &str = keys::GPU_ARCHS.name();
const DEVICE_OPT_LEVEL: &str = keys::DEVICE_OPT_LEVEL.name();
const DEVICE_DEBUG_INFO: &str = keys::DEVICE_DEBUG_INFO.name();

/// The name of the setting that a compile flag maps to, and its value or list item.
pub fn infer_setting(directive: &Directive, language: Language) -> Option<(&'static str, String)> {
    let text = directive.text.as_str();
    if let Some(("NDEBUG", value)) = directive.get_macro_change() {
        return Some((ASSERTIONS, value.is_none().to_string()));
    }
    let (flag, operand) = text.split_once('=').unwrap_or((text, ""));
    let (setting_name, value) = match (flag, operand) {
        ("-O0" | "-O1" | "-O2" | "-O3" | "-Os" | "-Oz" | "-Og" | "-Ofast", "") => {
            (OPT_LEVEL, &flag[2..])
        }
        ("-g0" | "-ggdb0", "") => (DEBUG_INFO, "0"),
        ("-g1" | "-ggdb1" | "-gline-tables-only" | "-gmlt", "") => (DEBUG_INFO, "1"),
        ("-g" | "-g2" | "-ggdb" | "-ggdb2", "") => (DEBUG_INFO, "2"),
        ("-g3" | "-ggdb3", "") => (DEBUG_INFO, "3"),
        ("-std", name) if name.contains("++") => {
            return Some((CXX_STANDARD, canonicalize_standard(name)));
        }
        ("-std", name) => return Some((C_STANDARD, canonicalize_standard(name))),
        ("-ansi", "") if language == Language::Cxx => (CXX_STANDARD, "c++98"),
        ("-ansi", "") => (C_STANDARD, "c89"),
        ("-flto", "thin") => (LTO, "thin"),
        ("-flto", _) => (LTO, "on"),
        ("-fno-lto", "") => (LTO, "off"),
        ("-fPIC" | "-fpic", "") => (PIC, "on"),
        ("-fPIE" | "-fpie", "") => (PIC, "pie"),
        ("-fno-pic" | "-fno-PIC" | "-fno-pie" | "-fno-PIE", "") => (PIC, "off"),
        ("-fsanitize", name) => (SANITIZERS, name),
        ("-fno-sanitize", name) => return Some((SANITIZERS, format!("no-{name}"))),
        ("--coverage" | "-coverage" | "-ftest-coverage", "") => (COVERAGE, "true"),
        ("-fuse-ld", name) => (LINKER, name),
        ("-march" | "-mcpu", name) => (CPU, name),
        _ => (WARNINGS, text.strip_prefix("-W").filter(|name| !name.contains(','))?),
    };
    Some((setting_name, value.to_owned()))
}

/// The canonical name of a language standard, which gcc 12 and clang both accept.
pub fn canonicalize_standard(name: &str) -> String {
    let (dialect, year) =
        name.split_at(name.find(|character: char| character.is_ascii_digit()).unwrap_or(0));
    let year = match (dialect.ends_with("++"), year) {
        (false, "90") => "89",
        (false, "9x") => "99",
        (false, "1x") | (true, "0x") => "11",
        (false, "18") | (true, "1z") => "17",
        (true, "03") => "98",
        (true, "1y") => "14",
        (true, "2a") => "20",
        _ => year,
    };
    format!("{dialect}{year}")
}

/// The name and value of the setting that a flag in `device-flags` maps to.
pub fn infer_device_setting(directive: &Directive) -> Option<(&'static str, String)> {
    let prefixes = ["--offload-arch=", "--cuda-gpu-arch="];
    if let Some(arch) = prefixes.iter().find_map(|prefix| directive.text.strip_prefix(prefix)) {
        return Some((GPU_ARCHS, arch.into()));
    }
    match infer_setting(directive, Language::C)? {
        (CPU, arch) if arch.starts_with("sm_") || arch.starts_with("gfx") => {
            Some((GPU_ARCHS, arch))
        }
        (OPT_LEVEL, level) if !matches!(level.as_str(), "g" | "fast") => {
            Some((DEVICE_OPT_LEVEL, level))
        }
        (DEBUG_INFO, level) => Some((DEVICE_DEBUG_INFO, level)),
        _ => None,
    }
}

/// The flag that assigns `value` to the setting `setting_name`, in syntax common to gcc and clang.
pub fn format_flag(setting_name: &str, value: &str) -> Option<String> {
    Some(match (setting_name, value) {
        (_, "") => return None,
        (OPT_LEVEL, level) => format!("-O{level}"),
        (DEBUG_INFO, "2") => "-g".into(),
        (DEBUG_INFO, level) => format!("-g{level}"),
        (ASSERTIONS, "true") => "-UNDEBUG".into(),
        (ASSERTIONS, _) => "-DNDEBUG".into(),
        (C_STANDARD | CXX_STANDARD, name) => format!("-std={name}"),
        (WARNINGS, name) => format!("-W{name}"),
        (LTO, "on") => "-flto=auto".into(),
        (LTO, "thin") => "-flto=thin".into(),
        (PIC, "on") => "-fPIC".into(),
        (PIC, "pie") => "-fPIE".into(),
        (PIC, "off") => "-fno-pic".into(),
        (SANITIZERS, name) => match name.strip_prefix("no-") {
            Some(name) => format!("-fno-sanitize={name}"),
            None => format!("-fsanitize={name}"),
        },
        (COVERAGE, "true") => "--coverage".into(),
        (LINKER, name) => format!("-fuse-ld={name}"),
        (CPU, name) => format!("-march={name}"),
        _ => return None,
    })
}

/// `OPTIMIZATION_LEVEL` for a value of `opt-level`.
pub fn parse_level_number(level: &str) -> Option<u8> {
    level.parse().ok()
}
