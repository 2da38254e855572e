//! Rejects, before any compile, the files, flags and type sizes that are invalid for a bitcode
//! target.

use camino::Utf8Path;
use gantry_base::parallel;
use gantry_config::manifest::targets::Bitcode;
use gantry_diagnostics::diagnostic::{Diagnostic, Error};
use gantry_diagnostics::origin::Located;
use gantry_engine::graph::{FileId, Graph};

use super::DeviceScope;
use super::compile_template::CompileTemplate;
use crate::device::{DataModel, DeviceUnit, Language, Llvm, PrebuiltFile, TryCompile, Vendor};
use crate::plan::context::{PlanResult, TargetContext};
use crate::plan::evaluator::KeyEvaluator;

/// Prebuilt bitcode has no `language`.
pub fn check_file(
    context: &TargetContext,
    graph: &Graph,
    file: &Located<FileId>,
    language: Option<Language>,
    llvm: &Llvm,
    unit: &DeviceUnit,
) -> Result<(), Error> {
    let path = graph.get_path(file.value);
    let root = graph.layout().root();
    let prebuilt = PrebuiltFile { root, path, origin: &file.origin, triple: &unit.triple };
    match language {
        Some(Language::Kernel) => {
            check_kernel(path, unit).map_err(|error| error.with_origin(&file.origin).into())
        }
        // The file is not built yet. If it is incompatible, its link fails.
        _ if graph.find_producer_of_path(path.as_str()).is_some() => Ok(()),
        Some(Language::Ir) => prebuilt.check_text(),
        None => prebuilt.check_bitcode(llvm, context.device.identify_bitcode(&prebuilt)?),
        _ => Ok(()),
    }
}

fn check_kernel(path: &Utf8Path, unit: &DeviceUnit) -> Result<(), Diagnostic> {
    let default_triple = unit.vendor().get_default_triple();
    if unit.triple.name != default_triple {
        let message = format!("`{path}` cannot be compiled for {}", unit.triple.name);
        return Err(Diagnostic::error(message).hint(format!("use the triple `{default_triple}`")));
    }
    if unit.vendor() == Vendor::Amd && unit.arch.is_none() {
        let message = format!("`{path}` cannot be specialised late: HIP needs an arch");
        let hint = "set `specialize = \"per-arch\"`, or limit the target's `triples`";
        return Err(Diagnostic::error(message).hint(hint));
    }
    Ok(())
}

/// Test-compiles every set of flags, evaluates the requirements, and reports each error once.
pub fn check_flags(
    evaluator: &mut KeyEvaluator,
    table: &Bitcode,
    llvm: &Llvm,
    templates: &[CompileTemplate],
) -> PlanResult<()> {
    let mut test_compiles = Vec::new();
    for CompileTemplate { unit, flags, .. } in templates {
        let compiled_languages = flags.iter().filter(|(language, _)| **language != Language::Ir);
        let previous_count = test_compiles.len();
        test_compiles.extend(compiled_languages.map(|(language, flags)| {
            (unit, *language, flags.builtin_flags.clone(), &flags.user_flags[..])
        }));
        if test_compiles.len() == previous_count {
            test_compiles.push((
                unit,
                Language::C,
                unit.get_clang_flags(Language::C, "", llvm.major),
                &[],
            ));
        }
    }
    let prober = &evaluator.context.inputs.validated_settings.prober;
    let models = parallel::map(&test_compiles, 1, |(unit, language, base, user_flags)| {
        TryCompile { prober, llvm, unit, language: *language, base_flags: base }
            .check_flags(user_flags)
    });
    let mut errors: Vec<Diagnostic> = Vec::new();
    for ((unit, language, ..), model) in test_compiles.iter().zip(models) {
        let diagnostics = match model {
            Ok(model) => list_unmet_requirements(evaluator, table, llvm, unit, *language, model)?,
            Err(Error::InvalidInput(diagnostics)) => diagnostics,
            Err(error) => return Err(error.into()),
        };
        for error in diagnostics {
            if !errors.iter().any(|existing_error| existing_error.message == error.message) {
                errors.push(error);
            }
        }
    }
    Ok(Error::reject_all(errors)?)
}

fn list_unmet_requirements(
    evaluator: &mut KeyEvaluator,
    table: &Bitcode,
    llvm: &Llvm,
    unit: &DeviceUnit,
    language: Language,
    model: DataModel,
) -> PlanResult<Vec<Diagnostic>> {
    evaluator.device_names = DeviceScope::new(unit, llvm, Some(model));
    let mut errors = Vec::new();
    for requirement in &table.require {
        let condition = &requirement.that;
        if evaluator
            .evaluate(evaluator.context.get_default_options(), |scope| condition.evaluate(scope))?
        {
            continue;
        }
        let message = evaluator
            .evaluate_text(&requirement.message)?
            .map_or(String::new(), |message| message.value);
        let sign = if model.char_signed { "signed" } else { "unsigned" };
        let hint = match language {
            Language::Kernel => {
                "CUDA and HIP take these from the host: see `--host` and `host-triple`"
            }
            _ => "these follow the triple and flags such as `-funsigned-char`",
        };
        errors.push(
            Diagnostic::error(format!(
                "`{}` requires `{}`",
                evaluator.context.owner.name, condition.text
            ))
            .label(&condition.origin, message)
            .note(format!(
                "in {} for {}, `long` has {} bits and `char` is {sign}",
                language.get_name(unit.vendor()),
                unit.format_label(),
                model.long_width,
            ))
            .hint(hint),
        );
    }
    Ok(errors)
}
