//! Compares the target that a compiler generates code for with `--host` and `--build`.

use gantry_config::settings::{Flag, Key, Machine, keys, types};
use gantry_diagnostics::diagnostic::{Diagnostic, Result};
use gantry_probes::options::Class;
use gantry_probes::{Compiler, Language, Triple};

use super::driver::get_compiler_variable;
use super::{ValidatedSettings, mixed_languages};

impl ValidatedSettings {
    /// Whether `compiler` targets a machine other than the build machine, with or without `--host`.
    pub(super) fn is_cross_compiler(&self, compiler: &Compiler) -> bool {
        let build = self.settings.get_build_triple();
        let (target, build) = (Triple(&compiler.triple), Triple(&build));
        // A 64-bit kernel runs the 32-bit programs of the same byte order.
        let has_other_byte_order = compiler
            .get_predefined_macro("__BYTE_ORDER__")
            .is_some_and(|order| order.contains("BIG"))
            != cfg!(target_endian = "big");
        self.settings.get_cross_target().is_some()
            || (target.get_arch_family(), target.get_os())
                != (build.get_arch_family(), build.get_os())
            || has_other_byte_order && target.get_base_arch() != build.get_base_arch()
    }

    /// Whether this is the host's C compiler in a project with C++ sources only. Its target
    /// matters only once a probe or another step uses it.
    pub(super) fn is_auxiliary(&self, machine: Machine, language: Language) -> bool {
        (machine, language) == (Machine::Host, Language::C) && !self.settings.languages.c
    }

    /// Call this before a probe or a compile runs the compiler of `machine` and `language`.
    pub fn check_auxiliary(&self, machine: Machine, language: Language) -> Result<()> {
        if !self.is_auxiliary(machine, language) {
            return Ok(());
        }
        let c = self.get_driver(machine, language)?;
        let cxx = self.drivers[Machine::Host as usize][Language::Cxx as usize].get();
        match cxx.and_then(|cxx| mixed_languages::compare_targets(c, cxx)) {
            Some(error) => Err(error.into()),
            None => self.check_host(&c.compiler, &c.base.compile),
        }
    }

    /// Rejects a compiler that no flag could make generate code for `machine`.
    pub(super) fn check_arch_family(&self, machine: Machine, compiler: &Compiler) -> Result<()> {
        let (key, expected) = match (machine, self.settings.get_text(keys::HOST)) {
            (Machine::Host, None) => return Ok(()),
            (Machine::Host, Some(host)) => (keys::HOST, host.value.to_owned()),
            (Machine::Build, _) => (keys::BUILD, self.settings.get_build_triple()),
        };
        if Triple(&expected).get_arch_family() == Triple(&compiler.triple).get_arch_family() {
            return Ok(());
        }
        let variable = get_compiler_variable(machine, compiler.language);
        let error = self.create_mismatch_error(machine, key, &expected, compiler)?;
        Err(error.hint(format!("set `{variable}` to a compiler for that machine")).into())
    }

    /// Rejects a host compiler that, under `flags`, generates code for another target than `--host`.
    pub(super) fn check_host(&self, compiler: &Compiler, flags: &[Flag]) -> Result<()> {
        let Some(host) = self.settings.get_text(keys::HOST) else { return Ok(()) };
        let Some(hint) = find_target_hint(Triple(host.value), compiler) else { return Ok(()) };
        let error = self.create_mismatch_error(Machine::Host, keys::HOST, host.value, compiler)?;
        let selects_target = |flag: &&Flag| {
            let option = flag.parse_option();
            matches!(option.get_class(), Class::Target | Class::Sysroot)
                || option.name() == "-specs"
        };
        let error =
            flags.iter().filter(selects_target).fold(error, |error, flag| flag.add_label(error));
        Err(error.hint(hint).into())
    }

    fn create_mismatch_error(
        &self,
        machine: Machine,
        key: Key<types::Text>,
        expected: &str,
        compiler: &Compiler,
    ) -> Result<Diagnostic> {
        let (_, origin) = self.get_compiler_command(machine, compiler.language)?;
        Ok(Diagnostic::error(format!("the compiler does not generate code for `{expected}`"))
            .label(&self.settings.get_origin(key), format!("names the {key} machine"))
            .label(&origin, format!("chooses a compiler for `{}`", compiler.triple)))
    }
}

/// Returns a hint on making `compiler` generate code for `host`, or `None` if it already does.
fn find_target_hint(host: Triple, compiler: &Compiler) -> Option<String> {
    let target = Triple(&compiler.triple);
    let variable = get_compiler_variable(Machine::Host, compiler.language);
    let flags_variable = if compiler.language == Language::C { "CFLAGS" } else { "CXXFLAGS" };
    let compiler_hint = format!("set `{variable}` to a compiler for that machine");
    let format_flag_hint =
        |flag: &str| format!("use `{flag}` in `{flags_variable}`, or {compiler_hint}");

    if host.get_known_os().is_some()
        && (host.get_known_os(), host.get_libc()) != (target.get_known_os(), target.get_libc())
    {
        return Some(format!("{compiler_hint}, or use `--host={}`", compiler.triple));
    }
    if host.get_base_arch() != target.get_base_arch()
        || host.get_libc().is_some() && !host.has_same_abi(target)
    {
        return Some(match (host.get_base_arch(), host.get_abi()) {
            ("i686", _) => format_flag_hint("-m32"),
            ("x86_64", "x32") => format_flag_hint("-mx32"),
            ("x86_64", _) => format_flag_hint("-m64"),
            _ => format!("{compiler_hint}, or use `--host={}`", compiler.triple),
        });
    }
    let is_bare_metal =
        host.0.split('-').any(|component| ["none", "elf", "eabi", "eabihf"].contains(&component));
    let is_hosted = target.get_known_os().is_some()
        && compiler.get_predefined_macro("__STDC_HOSTED__") == Some("1");
    if host.get_known_os().is_none() && is_bare_metal && is_hosted {
        return Some(format_flag_hint("-ffreestanding"));
    }
    // Clang accepts any `--target`, and then falls back to the build machine's headers.
    let (expected, actual) = host.get_libc().zip(compiler.header_libc.as_deref())?;
    (expected != actual && compiler.get_predefined_macro("__STDC_HOSTED__") == Some("1")).then(|| {
        format!("the compiler uses the `{actual}` C library headers; specify the `{expected}` headers with `--sysroot`")
    })
}
