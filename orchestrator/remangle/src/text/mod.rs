//! The text backend: applies a plan to the textual IR that the producer's `llvm-dis` prints.
//!
//! It depends only on the syntax of identifiers, and `llvm-as` verifies the result.

mod metadata;
mod module;
mod tokens;
mod write;

use std::io;
use std::process::Command;

use camino::{Utf8Path, Utf8PathBuf};
use gantry_base::parallel;
use gantry_base::process::{Process, ProcessRunner};

use super::Variant;
use super::error::{Message, RemangleError};
use super::plan::{ModuleInfo, Plan};
use module::TextModule;

/// `llvm-dis` and `llvm-as` of one LLVM installation. The output is bitcode of that version.
#[derive(Clone, Debug)]
pub struct TextTools {
    pub disassembler: Utf8PathBuf,
    pub assembler: Utf8PathBuf,
    /// Environment variables that the tools must not inherit, such as credentials.
    pub removed_env_vars: &'static [&'static str],
}

/// Returns the bitcode of each variant, and the mangled names that could not be parsed.
pub fn rewrite_module(
    input_name: &str,
    bitcode: &[u8],
    variants: &[Variant],
    tools: &TextTools,
) -> Result<(Vec<Vec<u8>>, Vec<String>), RemangleError> {
    let ir_text = pipe_through_tool(&tools.disassembler, bitcode, tools.removed_env_vars)?
        .map_err(|diagnostic| {
            let summary = format!(
                "`{input_name}` is corrupt bitcode, or too new for `{}`",
                tools.disassembler
            );
            let hint = "build or copy the file again, or install the LLVM that wrote it";
            RemangleError::invalid_input(
                Message::new(summary).with_note(diagnostic).with_hint(hint),
            )
        })?;
    // Non-ASCII bytes are escaped, except in comments.
    let ir_text = String::from_utf8_lossy(&ir_text);
    let module = TextModule::parse(&ir_text);
    let module_info =
        ModuleInfo { triple: module.triple, has_opencl_metadata: module.has_opencl_metadata };
    let plan = Plan::new(&module.symbols, &module_info, variants)
        .map_err(|error| error.into_remangle_error(input_name))?;
    let modules = parallel::map(&plan.clones, 1, |clones| {
        let text = write::write_variant(&module, &plan.actions, clones);
        pipe_through_tool(&tools.assembler, text.as_bytes(), tools.removed_env_vars)?.map_err(
            |diagnostic| {
                let summary = format!("`{}` rejects the remangled `{input_name}`", tools.assembler);
                RemangleError::tool_failure(Message::new(summary).with_note(diagnostic))
            },
        )
    });
    Ok((modules.into_iter().collect::<Result<_, _>>()?, plan.unparsed_names))
}

/// Pipes `input` through `tool` and returns its stdout. The inner error is the tool's diagnostic.
fn pipe_through_tool(
    tool: &Utf8Path,
    input: &[u8],
    removed_env_vars: &[&str],
) -> Result<Result<Vec<u8>, String>, RemangleError> {
    let convert_error = |error: io::Error| {
        RemangleError::tool_failure(Message::new(format!("cannot run `{tool}`: {error}")))
    };
    let mut command = Command::new(tool);
    for name in removed_env_vars {
        command.env_remove(name);
    }
    command.args(["-", "-o", "-"]);
    let mut process = Process::new(command);
    process.set_input(input).map_err(convert_error)?;
    let output = ProcessRunner::shared().run(process).map_err(convert_error)?;
    // A warning is a failure: both tools drop invalid debug information with a warning and exit 0.
    if output.is_success() && output.stderr.is_empty() {
        return Ok(Ok(output.stdout));
    }
    let stderr_text = String::from_utf8_lossy(&output.stderr);
    let lines: Vec<&str> = stderr_text.lines().take(4).collect();
    Ok(Err(if lines.is_empty() { output.termination.to_string() } else { lines.join("\n") }))
}
