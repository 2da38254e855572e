//! Selects the compiler and the pkg-config command for the toolchain of a probe or a package.

use gantry_config::manifest::{ProbeLanguage, ProbeToolchain};
use gantry_config::settings::keys;
use gantry_diagnostics::diagnostic::Result;
use gantry_diagnostics::origin::Located;
use gantry_probes::{Context, Language, PackageQuery, Sysroot, Triple};

use crate::device::DeviceToolchain;
use crate::flags::{Machine, ValidatedSettings};

/// Returns `None` if `toolchain` is the device toolchain and none is installed.
pub fn create_probe_context(
    validated_settings: &ValidatedSettings,
    toolchain: Option<ProbeToolchain>,
    language: Option<ProbeLanguage>,
    triple: Option<Located<String>>,
) -> Result<Option<Context>> {
    let language = if language == Some(ProbeLanguage::Cxx) { Language::Cxx } else { Language::C };
    let machine = match toolchain {
        None | Some(ProbeToolchain::Host) => Machine::Host,
        Some(ProbeToolchain::Build) => Machine::Build,
        Some(ProbeToolchain::Device) => {
            return DeviceToolchain::new(validated_settings)
                .create_probe_context(triple.as_ref(), language);
        }
    };
    validated_settings.check_auxiliary(machine, language)?;
    Ok(Some(validated_settings.get_driver(machine, language)?.context.clone()))
}

/// Creates a query whose `module` is empty.
pub fn create_package_query(
    validated_settings: &ValidatedSettings,
    toolchain: Option<ProbeToolchain>,
    context: &Context,
) -> Result<PackageQuery> {
    let settings = &validated_settings.settings;
    let is_cross = validated_settings.is_cross()?;
    let is_host = toolchain != Some(ProbeToolchain::Build);
    let mut command =
        if is_host || !is_cross { settings.get_command(keys::PKG_CONFIG) } else { Vec::new() };
    let sysroot = Sysroot::from_context(context, &settings.root).map(Box::new);
    if command.is_empty() && is_host && settings.environment.get("PKG_CONFIG_LIBDIR").is_none() {
        let compiler_triple = context.compiler.triple.as_str();
        let triple = settings.get_cross_target().map_or(compiler_triple, |target| target.value);
        if !Triple(triple).is_same_platform(Triple(&settings.get_build_triple())) {
            let prefixes = [triple, compiler_triple]
                .into_iter()
                .flat_map(|name| Triple(name).list_tool_prefixes());
            let mut names = prefixes.map(|prefix| format!("{prefix}-pkg-config"));
            command.extend(
                names.find(|name| validated_settings.prober.find_program(name, &[]).is_some()),
            );
        }
        // Unprefixed pkg-config lists the build machine's packages, unless a sysroot is set.
        if command.is_empty() && is_cross && sysroot.is_none() {
            command.push(format!("{triple}-pkg-config"));
        }
    }
    let is_static = is_static_link(context, []);
    Ok(PackageQuery { command, is_static, sysroot, ..PackageQuery::default() })
}

/// Whether the flags of `context` and `extra_flags` request a fully static link.
pub fn is_static_link<'a>(
    context: &'a Context,
    extra_flags: impl IntoIterator<Item = &'a String>,
) -> bool {
    let mut flags = context.flags.iter().chain(&context.link_flags).chain(extra_flags);
    flags.any(|flag| matches!(flag.as_str(), "-static" | "--static" | "-static-pie"))
}
