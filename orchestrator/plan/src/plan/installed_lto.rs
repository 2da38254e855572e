//! Under link-time optimisation an object contains only compiler-specific IR, which no other
//! compiler or version can link. Objects of an installed static library therefore get machine code
//! too.

use std::rc::Rc;
use std::sync::Arc;

use gantry_diagnostics::origin::{Located, Origin};
use gantry_probes::{Family, Language};

use super::BuildUnit;
use super::context::{PlanResult, TargetContext};
use super::toolchain::{CompilerCommand, Toolchains};
use crate::flags::{FlagSet, OutputKind};

const MIN_CLANG_FOR_FAT_OBJECTS: u32 = 18;

impl TargetContext<'_, '_> {
    /// The compiler and the final flags of one of this target's compiles.
    pub(super) fn prepare_compiler(
        &self,
        unit: &BuildUnit,
        toolchains: &mut Toolchains,
        language: Language,
        output: OutputKind,
        extra_flags: &[Located<String>],
    ) -> PlanResult<(Rc<CompilerCommand>, Arc<FlagSet>)> {
        let extra_flags = self.apply_minimum_standard(unit, toolchains, language, extra_flags)?;
        let (command, flags) =
            toolchains.prepare_compile(self.machine, language, output, &extra_flags)?;
        if !self.in_installed_archive || !needs_fat_objects(&flags) {
            return Ok((command, flags));
        }
        let origin = Origin::Described("an installed static library".into());
        let extra_flags =
            [extra_flags, vec![Located::new("-ffat-lto-objects".into(), origin)]].concat();
        toolchains.prepare_compile(self.machine, language, output, &extra_flags)
    }
}

/// Whether LTO is enabled, the compiler supports fat objects, and no flag already selects them or
/// not.
fn needs_fat_objects(flag_set: &FlagSet) -> bool {
    let (flags, compiler) = (&flag_set.tokens, &flag_set.compiler);
    let last_lto_flag = flags.iter().rfind(|flag| flag.starts_with("-flto") || *flag == "-fno-lto");
    last_lto_flag.is_some_and(|flag| flag != "-fno-lto")
        && !flags.iter().any(|flag| flag.ends_with("fat-lto-objects"))
        && (compiler.family == Family::Gcc || compiler.version.major >= MIN_CLANG_FOR_FAT_OBJECTS)
}
