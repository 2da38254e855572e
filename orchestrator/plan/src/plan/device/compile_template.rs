//! A bitcode target's keys, evaluated for one triple and arch.

use gantry_config::manifest::targets::{Bitcode, Kind, SourceLanguage};
use gantry_config::settings::{Flag, keys, parse_flags};
use gantry_diagnostics::diagnostic::Diagnostic;
use gantry_diagnostics::origin::Located;
use gantry_engine::graph::{FileId, Graph};
use indexmap::IndexMap;

use super::{DeviceScope, check};
use crate::device::{DeviceUnit, KEEP_REFLECT_FLAG, Language, Llvm, Vendor, is_preprocessor_flag};
use crate::plan::UsageRequirements;
use crate::plan::context::{PlanResult, TargetContext};
use crate::plan::evaluator::KeyEvaluator;
use crate::plan::host::to_define_flags;

pub struct CompileTemplate {
    pub unit: DeviceUnit,
    /// Prebuilt bitcode has no language.
    pub sources: Vec<(Located<FileId>, Option<Language>)>,
    /// Only the symbols that the sources use are linked from these libraries.
    pub libraries: Vec<FileId>,
    pub usage: UsageRequirements,
    pub flags: IndexMap<Language, LanguageFlags>,
    /// `0` to `3`, `s` or `z`, for `opt` and `llc`.
    pub opt_level: char,
    pub host_triple: String,
}

pub struct LanguageFlags {
    pub builtin_flags: Vec<String>,
    pub user_flags: Vec<Flag>,
}

impl CompileTemplate {
    pub fn evaluate(
        evaluator: &mut KeyEvaluator,
        graph: &mut Graph,
        table: &Bitcode,
        public: &UsageRequirements,
        llvm: &Llvm,
        unit: &DeviceUnit,
    ) -> PlanResult<CompileTemplate> {
        evaluator.device_names = DeviceScope::new(unit, llvm, None);
        let sources = evaluate_sources(evaluator, graph, table, unit)?;
        let prebuilt_libraries = evaluator.expand_files(graph, &table.libraries)?;
        let as_sources = prebuilt_libraries.iter().map(|library| (library, None));
        for (file, language) in
            sources.iter().map(|(file, language)| (file, *language)).chain(as_sources)
        {
            check::check_file(evaluator.context, graph, file, language, llvm, unit)?;
        }
        let mut usage = UsageRequirements {
            include_dirs: vec![graph.intern_build_path("include")],
            ..UsageRequirements::default()
        };
        usage.include_dirs.extend(evaluator.intern_paths(graph, &table.private_include_dirs)?);
        usage.merge(public);
        let settings = &evaluator.context.inputs.validated_settings.settings;
        let parse_tokens = |arguments: Vec<Located<String>>| parse_flags(arguments, &settings.root);
        let mut common_flags =
            parse_tokens(to_define_flags(evaluator.evaluate_list(&table.defines)?)?)?;
        common_flags.extend(settings.get_device_flags());
        common_flags.extend(parse_tokens(evaluator.evaluate_list(&table.flags)?)?);
        let opt_level = select_opt_level(evaluator.context, &common_flags);
        let host_triple = match evaluator.evaluate_text(&table.host_triple)? {
            Some(triple) => triple.value,
            None => evaluator.context.inputs.validated_settings.get_host_compiler()?.triple.clone(),
        };
        let mut flags = IndexMap::new();
        for language in sources.iter().filter_map(|(_, language)| *language) {
            if !flags.contains_key(&language) {
                let mut builtin_flags = unit.get_clang_flags(language, &host_triple, llvm.major);
                builtin_flags.extend(list_codegen_flags(
                    evaluator.context,
                    unit,
                    language,
                    opt_level,
                ));
                let language_flags = match language {
                    Language::C => Some(&table.c_flags),
                    Language::Cxx => Some(&table.cxx_flags),
                    Language::OpenCl => Some(&table.opencl_flags),
                    Language::Kernel => Some(&table.cuda_flags),
                    Language::Ir => None,
                };
                let user_flags = match language_flags {
                    Some(language_flags) => [
                        common_flags.clone(),
                        parse_tokens(evaluator.evaluate_list(language_flags)?)?,
                    ]
                    .concat(),
                    None => Vec::new(),
                };
                flags.insert(language, LanguageFlags { builtin_flags, user_flags });
            }
        }
        // This must be last, because evaluating the keys may have added dependencies.
        usage.merge(&evaluator.collect_dependency_usage());
        let mut inherited_flags = parse_tokens(usage.flags.clone())?;
        inherited_flags.retain(is_preprocessor_flag);
        for (_, flags) in flags.iter_mut().filter(|(language, _)| **language != Language::Ir) {
            flags.user_flags.splice(..0, inherited_flags.clone());
        }
        let mut libraries = list_dependency_bitcode(evaluator.context, &evaluator.unit, unit)?;
        libraries.extend(prebuilt_libraries.iter().map(|library| library.value));
        Ok(CompileTemplate {
            unit: unit.clone(),
            sources,
            libraries,
            usage,
            flags,
            opt_level,
            host_triple,
        })
    }
}

/// The last `-O` among `flags`, or else the setting.
fn select_opt_level(context: &TargetContext, flags: &[Flag]) -> char {
    let setting = context
        .inputs
        .validated_settings
        .settings
        .get_text(keys::DEVICE_OPT_LEVEL)
        .unwrap_or_default();
    let mut requests = flags.iter().flat_map(|flag| &flag.directives).rev();
    match requests.find_map(|request| request.text.strip_prefix("-O")).unwrap_or(setting.value) {
        "0" => '0',
        "1" | "g" => '1',
        "2" => '2',
        "s" => 's',
        "z" => 'z',
        _ => '3',
    }
}

fn list_codegen_flags(
    context: &TargetContext,
    unit: &DeviceUnit,
    language: Language,
    opt_level: char,
) -> Vec<String> {
    if language == Language::Ir {
        return Vec::new();
    }
    let debug_info = context
        .inputs
        .validated_settings
        .settings
        .get_text(keys::DEVICE_DEBUG_INFO)
        .unwrap_or_default();
    let debug_flag = match (debug_info.value, unit.vendor()) {
        ("0", _) => "-g0",
        // With more debug information the PTX is marked `debug`, and ptxas does not optimise it.
        (_, Vendor::Nvidia) if opt_level != '0' => "-gline-directives-only",
        ("1", _) => "-gline-tables-only",
        _ => "-g",
    };
    let mut flags = vec![format!("-O{opt_level}"), debug_flag.into()];
    // `optnone` would keep dead branches. A failure to unroll is not final, because `opt` tries
    // again after linking.
    flags.extend(["-Xclang", "-disable-O0-optnone", "-Wno-pass-failed"].map(String::from));
    // The link must still detect which functions read the arch. Without an arch the call is always
    // kept.
    if opt_level == '0' && unit.vendor() == Vendor::Nvidia && unit.arch.is_some() {
        flags.extend(["-mllvm", KEEP_REFLECT_FLAG].map(String::from));
    }
    flags
}

fn evaluate_sources(
    evaluator: &mut KeyEvaluator,
    graph: &mut Graph,
    table: &Bitcode,
    unit: &DeviceUnit,
) -> PlanResult<Vec<(Located<FileId>, Option<Language>)>> {
    let exclude_matchers = evaluator.create_matchers(&table.exclude)?;
    let generic_sources = evaluator.expand_sources(graph, &table.sources, &exclude_matchers)?;
    let override_sources = evaluator.expand_sources(graph, &table.overrides, &exclude_matchers)?;
    let mut sources: IndexMap<FileId, _> = IndexMap::new();
    let listed_sources = generic_sources.into_iter().map(|file| (file, false));
    for (file, is_override) in
        listed_sources.chain(override_sources.into_iter().map(|file| (file, true)))
    {
        let path = graph.get_path(file.value);
        let language = Language::from_path(path);
        if exclude_matchers.iter().any(|matcher| matcher.matches(path)) {
            continue;
        }
        if language.is_none() && path.extension() != Some("bc") {
            let is_header =
                SourceLanguage::from_path(path.as_str()) == Some(SourceLanguage::Header);
            if is_header || graph.get_producer(file.value).is_some() {
                continue;
            }
            let error =
                Diagnostic::error(format!("`{path}` has an unsupported source file extension"));
            let hint = "device sources end in .c, .cc, .cpp, .cxx, .cl, .cu, .hip, .ll or .bc";
            return Err(error.with_origin(&file.origin).hint(hint).into());
        }
        if is_override {
            sources.retain(|existing_source, _| {
                graph.get_path(*existing_source).file_stem() != path.file_stem()
            });
        }
        sources.insert(file.value, (file, language));
    }
    if sources.is_empty() {
        let message = format!(
            "`{}` has no sources for {}",
            evaluator.context.owner.name,
            unit.format_label()
        );
        let hint = "add `sources`, or limit its `triples`";
        return Err(Diagnostic::error(message)
            .with_origin(&evaluator.context.owner.origin)
            .hint(hint)
            .into());
    }
    Ok(sources.into_values().collect())
}

/// The bitcode of each direct dependency, which already contains its own dependencies' code.
fn list_dependency_bitcode(
    context: &TargetContext,
    target_unit: &crate::plan::BuildUnit,
    unit: &DeviceUnit,
) -> PlanResult<Vec<FileId>> {
    let mut libraries = Vec::new();
    let direct_dependencies = target_unit.list_dependencies().map(|id| &context.units[id.0]);
    for dependency in
        direct_dependencies.filter(|dependency| dependency.kind == Some(Kind::Bitcode))
    {
        let compatible_images = dependency.outputs.images.iter().filter(|image| {
            let matches_arch = image.unit.arch.is_none() || image.unit.arch == unit.arch;
            image.format == "bc"
                && matches_arch
                && unit.triple.has_same_architecture(&image.unit.triple.name)
        });
        let Some(image) = compatible_images.min_by_key(|image| image.unit.triple != unit.triple)
        else {
            let (name, label) = (&dependency.name, unit.format_label());
            let hint = match unit.arch {
                None => "set the same `triples` on both; a late target cannot link a per-arch one",
                Some(_) => "set the same `triples` and `archs` on both",
            };
            let message =
                format!("`{}` needs `{name}`, which is not built for {label}", context.owner.name);
            return Err(Diagnostic::error(message)
                .with_origin(&context.owner.origin)
                .hint(hint)
                .into());
        };
        libraries.push(image.file);
    }
    Ok(libraries)
}
