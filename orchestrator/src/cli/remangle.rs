//! `gantry remangle`, which needs no project.

use std::fs;

use camino::{Utf8Path, Utf8PathBuf};
use gantry_base::write_if_changed;
use gantry_diagnostics::diagnostic::{Diagnostic, Result};
use gantry_plan::device;
use gantry_plan::device::remangler::{remangle_module, to_error_diagnostic, to_warning_diagnostic};
use gantry_remangle::{FileNames, Identity, TextTools, Variant};

use crate::pipeline::Pipeline;

#[derive(clap::Args)]
pub struct Options {
    /// A bitcode library
    input: Utf8PathBuf,
    /// l64-signed_char, l64-unsigned_char, l32-signed_char, l32-unsigned_char, or all
    #[arg(long)]
    variant: String,
    /// The file to write, or with `--variant all` the directory
    #[arg(short, long, value_name = "OUT")]
    output: Utf8PathBuf,
    /// The naming scheme of the files in that directory
    #[arg(long, value_enum, default_value_t)]
    file_names: FileNames,
}

pub fn run_remangle(options: &Options, pipeline: &Pipeline) -> Result<()> {
    let base_directory = pipeline.loader.get_base_directory();
    let input_name = options.input.as_str();
    let bitcode = fs::read(base_directory.join(input_name))
        .map_err(|error| Diagnostic::error(format!("cannot read `{input_name}`: {error}")))?;
    let (variants, paths): (Vec<_>, Vec<_>) =
        options.list_outputs(&base_directory)?.into_iter().unzip();
    let result = remangle_module(input_name, &bitcode, &variants, |identity| {
        find_text_tools(identity, pipeline)
    })?;
    for warning in &result.warnings {
        pipeline.loader.events.emit_diagnostic(&to_warning_diagnostic(warning));
    }
    for (path, module) in paths.iter().zip(&result.modules) {
        write_if_changed(&base_directory.join(path), module)?;
    }
    Ok(())
}

impl Options {
    /// Lists each variant with its output path, relative to `base_directory`.
    fn list_outputs(
        &self,
        base_directory: &Utf8Path,
    ) -> Result<Vec<(Variant, Utf8PathBuf)>, Diagnostic> {
        let Options { input, output, .. } = self;
        let outputs = if self.variant == "all" {
            if base_directory.join(output).exists() && !base_directory.join(output).is_dir() {
                return Err(Diagnostic::error(format!("`{output}` is not a directory"))
                    .hint("with `--variant all`, `-o` names a directory for the four files"));
            }
            let input_name = input.file_name().unwrap_or(input.as_str());
            let get_output_path = |variant: Variant| {
                output.join(variant.format_file_name(self.file_names, input_name))
            };
            Variant::ALL.map(|variant| (variant, get_output_path(variant))).into()
        } else {
            let variant = self
                .variant
                .parse::<Variant>()
                .map_err(|error| to_error_diagnostic(&error.message))?;
            vec![(variant, output.clone())]
        };
        for (_, path) in &outputs {
            let Ok(real_path) = base_directory.join(path).canonicalize_utf8() else { continue };
            // An output is written by an atomic rename, which would replace a device such as /dev/null.
            let message = if !real_path.is_file() {
                "is a directory or a device"
            } else if base_directory
                .join(input)
                .canonicalize_utf8()
                .is_ok_and(|input| input == real_path)
            {
                "would replace its input"
            } else {
                continue;
            };
            return Err(Diagnostic::error(format!("the output `{path}` {message}"))
                .hint("specify another file with `-o`"));
        }
        Ok(outputs)
    }
}

fn find_text_tools(identity: &Identity, pipeline: &Pipeline) -> Result<TextTools> {
    let prober = pipeline.create_standalone_prober();
    device::find_text_tools(&prober, &pipeline.loader.environment, identity.major)?.ok_or_else(
        || {
            let llvm = identity.major.map_or("LLVM".into(), |major| format!("LLVM {major}"));
            Diagnostic::error(format!("cannot find the `llvm-dis` and `llvm-as` of {llvm}"))
                .hint("add the `bin` directory of the toolchain that wrote the file to PATH")
                .into()
        },
    )
}
