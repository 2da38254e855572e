//! `bindings` targets: bindgen parses the headers as the host compiler would for a dependent.

mod libclang;

use gantry_config::manifest::targets::{Bindings, SourceLanguage};
use gantry_diagnostics::diagnostic::Diagnostic;
use gantry_engine::graph::{Action, Arg, CommandSpec, Step, StepKind, ToolEnvironment};
use gantry_probes::options::{Class, parse_options};
use gantry_probes::{Compiler, Language};

use self::libclang::Libclang;
use super::context::{PlanResult, check_output_name};
use super::host::{collect_inherited_usage, to_define_flags};
use super::planner::TargetPlanner;
use super::toolchain::create_worker_command;
use super::{Product, ProductKind, TargetOutputs, UsageRequirements};
use crate::flags::OutputKind;

/// The options, other than the preprocessor's, that change what a header declares. Other options
/// may be specific to GCC, and libclang would reject them.
const ABI_OPTIONS: &[&str] = &[
    "-O",
    "-Wp,-D",
    "-Wp,-U",
    "-pthread",
    "-m32",
    "-m64",
    "-mx32",
    "-march=",
    "-mabi=",
    "-mavx",
    "-msse",
    "-mfloat-abi=",
    "-mlong-double-",
    "-fsigned-char",
    "-funsigned-char",
    "-fshort-",
    "-fpack-struct",
    "-fms-extensions",
    "-ffreestanding",
];

pub fn plan_target(planner: &mut TargetPlanner, table: &Bindings) -> PlanResult<TargetOutputs> {
    let clang = libclang::find_libclang(&planner.context.inputs.validated_settings.settings)?;
    let headers: Vec<_> = planner
        .evaluator
        .expand_files(planner.graph, &table.headers)?
        .iter()
        .map(|header| header.value)
        .collect();
    if headers.is_empty() {
        return Err(Diagnostic::error("there is no header")
            .with_origin(&table.headers.origin)
            .into());
    }
    let is_cxx =
        headers.iter().any(|&header| planner.graph.get_path(header).extension() != Some("h"));
    let (language, source) = if is_cxx {
        (Language::Cxx, SourceLanguage::Cxx)
    } else {
        (Language::C, SourceLanguage::C)
    };
    let target_usage = UsageRequirements {
        include_dirs: planner.evaluator.intern_paths(planner.graph, &table.include_dirs)?,
        flags: to_define_flags(planner.evaluator.evaluate_list(&table.defines)?)?,
        ..UsageRequirements::default()
    };
    let usage = collect_inherited_usage(planner.evaluator, planner.graph, target_usage, source)?;
    let extra_flags = planner.context.apply_minimum_standard(
        &planner.evaluator.unit,
        planner.toolchains,
        language,
        &usage.flags,
    )?;
    let (_, flags) = planner.toolchains.prepare_compile(
        planner.context.machine,
        language,
        OutputKind::Program,
        &extra_flags,
    )?;
    let compiler = &flags.compiler;

    let name = planner
        .evaluator
        .evaluate_text(&table.output_name)?
        .unwrap_or_else(|| planner.context.target.name.clone());
    check_output_name(&name, &name.origin)?;
    let output = planner.graph.intern_build_path(format!("bindings/{}.rs", name.value));
    let mut args = create_worker_command("bindgen");
    args.push(Arg::with_prefix("--output=", Arg::Output(output)));
    args.push(Arg::with_prefix("--depfile=", Arg::Depfile));
    args.push(format!("--llvm={}", clang.major).into());
    args.extend(headers.iter().map(|&header| Arg::with_prefix("--header=", header)));
    for (option, list) in
        [("allow", &table.allow), ("block", &table.block), ("opaque", &table.opaque)]
    {
        args.extend(
            planner
                .evaluator
                .evaluate_list(list)?
                .iter()
                .map(|name| format!("--{option}={}", name.value).into()),
        );
    }
    args.extend(["--".into(), "-x".into(), if is_cxx { "c++" } else { "c" }.into()]);
    args.push(format!("--target={}", compiler.triple).into());
    args.extend(planner.context.list_includes(planner.graph, &usage, language, &usage.flags)?);
    args.extend(select_libclang_flags(&[&compiler.argv[1..], &flags.tokens].concat()));
    args.extend(
        planner.evaluator.evaluate_list(&table.flags)?.into_iter().map(|flag| flag.value.into()),
    );
    args.extend(list_system_includes(compiler, &clang));

    let environment = vec![("LIBCLANG_PATH".into(), clang.library.to_string())];
    let run = CommandSpec::new(vec![args.into_iter().collect()]);
    let step = Step::new(&planner.context.owner, StepKind::Generate, output, Action::Run(run));
    let inputs = headers.into_iter().chain([planner.graph.intern_path(&clang.library)]).collect();
    planner.graph.add_step(Step {
        inputs,
        order_only_inputs: usage.generated_files,
        outputs: vec![output],
        tools: Some(ToolEnvironment::new(&[], environment)),
        discovery: Some(planner.toolchains.create_compile_discovery(compiler, false)),
        ..step
    })?;
    Ok(TargetOutputs {
        products: vec![Product { file: output, kind: ProductKind::Generated }],
        ..TargetOutputs::default()
    })
}

fn select_libclang_flags(flags: &[String]) -> Vec<Arg> {
    let selected_flags = parse_options(flags).filter(|option| match option.get_class() {
        Class::ForcedInclude => option.name() != "-include-pch",
        Class::Macro | Class::IncludeDirectory | Class::Sysroot | Class::Standard => true,
        _ => {
            let token = if option.name() == "-Xarch_host" {
                option.tokens.last()
            } else {
                option.tokens.first()
            };
            let token = token.map_or("", String::as_str);
            ["-D", "-U"].iter().chain(ABI_OPTIONS).any(|prefix| token.starts_with(prefix))
        }
    });
    selected_flags.flat_map(|option| option.tokens).map(Arg::from).collect()
}

/// The host compiler's search path, with its built-in headers replaced by those of libclang.
fn list_system_includes(compiler: &Compiler, clang: &Libclang) -> Vec<Arg> {
    let dirs = compiler.include_dirs.iter().filter(|dir| dir.is_absolute());
    let is_built_in = |dir: &camino::Utf8Path| dir.join("varargs.h").is_file();
    let dirs = dirs.map(|dir| if is_built_in(dir) { &clang.headers } else { dir });
    ["-nostdinc".into()]
        .into_iter()
        .chain(dirs.map(|dir| format!("-idirafter{dir}").into()))
        .collect()
}
