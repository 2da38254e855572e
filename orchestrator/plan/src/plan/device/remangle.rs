//! The step that writes all four remangled variants of a library, reading it once.

use std::fs;
use std::sync::Arc;

use camino::Utf8PathBuf;
use gantry_base::{Digest, Hasher};
use gantry_config::environment::REMOTE_HEADERS;
use gantry_config::manifest::targets::{Bitcode, RemangledName};
use gantry_diagnostics::diagnostic::{IoContext, Result};
use gantry_engine::graph::{Action, FileId, Graph, InProcessAction, Invocation, Step, StepKind};
use gantry_remangle::{FileNames, TextTools, Variant};

use super::DeviceImage;
use crate::device::Llvm;
use crate::device::remangler::{remangle_module, to_warning_diagnostic};
use crate::plan::context::{PlanResult, TargetContext};

pub fn plan_remangle(
    context: &TargetContext,
    graph: &mut Graph,
    table: &Bitcode,
    llvm: &Llvm,
    name: &str,
    library: &DeviceImage,
) -> PlanResult<Vec<FileId>> {
    let unit = &library.unit;
    let forms = &table.remangled_names;
    let mut paths = Vec::new();
    if forms.is_empty() || forms.contains(&RemangledName::Prefixed) {
        let stem = format!("{name}-{}", unit.format_label());
        paths.extend(
            Variant::ALL.map(|variant| variant.format_file_name(FileNames::Prefixed, &stem)),
        );
    }
    if forms.contains(&RemangledName::Suffixed) {
        let format_name = |variant: Variant| variant.format_file_name(FileNames::Suffixed, name);
        paths.extend(
            Variant::ALL.map(|variant| format!("{}/{}", unit.format_label(), format_name(variant))),
        );
    }
    let outputs: Vec<_> =
        paths.iter().map(|path| graph.intern_build_path(format!("device/{path}"))).collect();
    let function = Remangle { opt: llvm.opt.argv[0].clone().into(), llvm: llvm.opt.digest };
    let step = Step::new(
        &context.owner,
        StepKind::Remangle,
        library.file,
        Action::Call(Arc::new(function)),
    );
    graph.add_step(Step { inputs: vec![library.file], outputs: outputs.clone(), ..step })?;
    Ok(outputs)
}

/// The step's outputs are the variants in order, once for each naming scheme.
#[derive(Debug)]
struct Remangle {
    /// The tools of the text backend are in the same directory as `opt`.
    opt: Utf8PathBuf,
    llvm: [u8; 32],
}

impl InProcessAction for Remangle {
    fn compute_key(&self) -> Digest {
        Hasher::new("remangle")
            .add_fields([&gantry_remangle::FORMAT_VERSION.to_le_bytes()[..], &self.llvm])
            .finish()
    }

    fn call(&self, invocation: &Invocation) -> Result<String, String> {
        self.write_variants(invocation).map_err(|error| error.to_string())
    }
}

impl Remangle {
    fn write_variants(&self, invocation: &Invocation) -> Result<String> {
        let input = invocation.inputs[0];
        let bitcode = fs::read(invocation.root.join(input)).io_context("read", input)?;
        let remangled_module =
            remangle_module(input.as_str(), &bitcode, &Variant::ALL, |_| self.find_text_tools())?;
        for (output, module) in
            invocation.outputs.iter().zip(remangled_module.modules.iter().cycle())
        {
            fs::write(output, module).io_context("write", output)?;
        }
        Ok(remangled_module
            .warnings
            .iter()
            .map(|warning| to_warning_diagnostic(warning).to_string())
            .collect())
    }

    fn find_text_tools(&self) -> Result<TextTools> {
        let opt = self.opt.canonicalize_utf8().io_context("find", &self.opt)?;
        let suffix = opt.file_name().and_then(|name| name.strip_prefix("opt")).unwrap_or("");
        let get_sibling_path = |name: &str| opt.with_file_name(format!("{name}{suffix}"));
        Ok(TextTools {
            disassembler: get_sibling_path("llvm-dis"),
            assembler: get_sibling_path("llvm-as"),
            removed_env_vars: &[REMOTE_HEADERS],
        })
    }
}
