//! The bitstream backend: applies a plan by editing the bitstream.
//!
//! Renaming points a symbol's record at a name appended to the string table. The `k` clones are
//! inserted before all other global values, and their bodies before all other bodies. Instructions
//! use relative value IDs, which do not change; only *absolute* value IDs increase by `k`. To find
//! all of those the scan must recognise every record kind, so any other kind is
//! `ModuleError::Unsupported`.

mod body;
mod codes;
mod constants;
mod debug_scopes;
mod file;
mod metadata;
mod module;
mod types;
mod write;

pub use file::{File, Identity};

use gantry_base::parallel;

use super::Variant;
use super::error::{ModuleError, Result};
use super::plan::{ModuleInfo, Plan, SymbolAction};
use module::Module;

/// The LLVM major versions for which the tests compare this backend with the text backend.
const SUPPORTED_LLVM_VERSIONS: [u32; 3] = [14, 19, 22];

/// Returns the bitcode of each variant, and the mangled names that could not be parsed.
pub fn rewrite_module(file: &File, variants: &[Variant]) -> Result<(Vec<Vec<u8>>, Vec<String>)> {
    let Identity { producer, major, triple } = &file.identity;
    if file.has_multiple_modules {
        return Err(ModuleError::unrepresentable(
            "the file contains several modules".into(),
            "join them with `llvm-link`, or compile without `-fsplit-lto-unit`",
        ));
    }
    if !major.is_some_and(|major| SUPPORTED_LLVM_VERSIONS.contains(&major)) {
        return Err(ModuleError::unsupported(format!(
            "its producer is `{}`",
            producer.escape_debug()
        )));
    }
    let module = Module::scan(file)?;
    let module_info = ModuleInfo { triple, has_opencl_metadata: module.has_opencl_metadata };
    let plan = Plan::new(&module.symbols, &module_info, variants)?;
    for action in &plan.actions {
        if let SymbolAction::Merge(name) = action {
            return Err(ModuleError::unsupported(format!(
                "two of its functions must be merged as `{name}`"
            )));
        }
    }
    let modules = parallel::map(&plan.clones, 1, |clones| {
        write::write_variant(&module, &plan.actions, clones)
    });
    Ok((modules.into_iter().collect::<Result<_>>()?, plan.unparsed_names))
}
