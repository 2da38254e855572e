//! One step for each device source, and one for each header that many of the sources include first.

use std::fs;
use std::sync::Arc;

use gantry_engine::graph::{
    Action, Anchor, Arg, Args, FileId, Graph, InputDiscovery, Step, StepKind,
};
use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::compile_template::{CompileTemplate, LanguageFlags};
use super::leading_include::{self, Include};
use super::precompiled::LoadFlagsWriter;
use super::remarks;
use super::tools::{LlvmTools, get_work_dir};
use crate::device::Language;
use crate::plan::context::{PlanResult, TargetContext};
use crate::plan::discovery::remove_depfile_flags;
use crate::plan::host::get_object_path;
use crate::plan::planner::TargetPlanner;
use crate::plan::toolchain::{Toolchains, WORKING_DIRECTORY, create_prefix_maps};

/// The properties of a source's text that affect its command.
#[derive(Default)]
struct SourceScan {
    leading_include: Option<Include>,
    has_loop_pragma: bool,
}

pub struct CompilePlanner<'a> {
    llvm_tools: &'a LlvmTools,
    precompile: bool,
    source_scans: FxHashMap<FileId, SourceScan>,
}

/// The sources of one language for one unit.
struct SourceGroup<'a> {
    template: &'a CompileTemplate,
    flags: Args,
    discovery: Option<Arc<dyn InputDiscovery>>,
}

#[derive(Clone)]
struct PrecompiledHeader {
    file: FileId,
    /// The response file that loads `file`. It is empty if loading is unsafe.
    flags_file: FileId,
}

impl<'a> CompilePlanner<'a> {
    pub fn new(llvm_tools: &'a LlvmTools, precompile: bool) -> CompilePlanner<'a> {
        CompilePlanner { llvm_tools, precompile, source_scans: FxHashMap::default() }
    }

    /// Plans the compiles of `template`, and returns the bitcode module of each source in order.
    pub fn plan_compiles(
        &mut self,
        planner: &mut TargetPlanner,
        template: &CompileTemplate,
    ) -> PlanResult<Vec<FileId>> {
        let mut modules: Vec<FileId> =
            template.sources.iter().map(|(file, _)| file.value).collect();
        for (&language, flags) in &template.flags {
            let indices: Vec<usize> = (0..modules.len())
                .filter(|&index| template.sources[index].1 == Some(language))
                .collect();
            let sources: Vec<FileId> = indices.iter().map(|&index| modules[index]).collect();
            for &source in &sources {
                self.source_scans
                    .entry(source)
                    .or_insert_with(|| scan_source(planner.graph, source));
            }
            let user_flags = flags.user_flags.iter().flat_map(|flag| &flag.tokens);
            planner.header_searches.add_compiles(
                planner.graph,
                &template.usage,
                sources.clone(),
                user_flags,
            );
            let group = self.create_group(
                planner.context,
                planner.graph,
                planner.toolchains,
                template,
                language,
                flags,
            )?;
            let can_precompile = matches!(language, Language::C | Language::Cxx | Language::OpenCl)
                && !flags.user_flags.iter().any(leading_include::prevents_precompiling);
            let headers = if self.precompile && can_precompile {
                self.plan_precompiled_headers(
                    planner.context,
                    planner.graph,
                    &group,
                    language,
                    &sources,
                )?
            } else {
                FxHashMap::default()
            };
            for (index, source) in indices.into_iter().zip(sources) {
                modules[index] = self.plan_compile(
                    planner.context,
                    planner.graph,
                    &group,
                    language,
                    source,
                    headers.get(&source),
                )?;
            }
        }
        Ok(modules)
    }

    fn create_group<'r>(
        &self,
        context: &TargetContext,
        graph: &mut Graph,
        toolchains: &mut Toolchains,
        template: &'r CompileTemplate,
        language: Language,
        flags: &LanguageFlags,
    ) -> PlanResult<SourceGroup<'r>> {
        let mut arguments: Vec<Arg> = flags.builtin_flags.iter().map(Arg::from).collect();
        let mut discovery = None;
        if language != Language::Ir {
            arguments.extend(template.usage.list_include_arguments());
            let user_flags =
                flags.user_flags.iter().flat_map(|flag| remove_depfile_flags(&flag.tokens));
            arguments.extend(user_flags.map(Arg::from));
            arguments.extend(create_prefix_maps(graph, "-ffile-prefix-map="));
            // A precompiled header records absolute paths for its files.
            let (option, build_dir) =
                (format!("-ffile-prefix-map={WORKING_DIRECTORY}/"), graph.intern_build_path(""));
            arguments.push(format!("{option}=").into());
            arguments
                .push(Arg::Joined([option.into(), build_dir.into(), "/=build/".into()].into()));
            arguments.extend(list_depfile_flags(language));
            let (triple, dialect) = match language {
                Language::Kernel => (&template.host_triple, gantry_probes::Language::Cxx),
                _ => (&template.unit.triple.name, gantry_probes::Language::C),
            };
            let compiler =
                context.device.identify_compiler(&self.llvm_tools.llvm, triple, dialect)?;
            discovery = Some(toolchains.create_compile_discovery(&compiler, false));
        }
        let name = language.get_clang_name(template.unit.vendor());
        arguments.extend(["-emit-llvm", "-c", "-x", name].map(Arg::from));
        Ok(SourceGroup { template, flags: arguments.into_iter().collect(), discovery })
    }

    /// The precompiled header of each source that gets one.
    fn plan_precompiled_headers(
        &self,
        context: &TargetContext,
        graph: &mut Graph,
        group: &SourceGroup,
        language: Language,
        sources: &[FileId],
    ) -> PlanResult<FxHashMap<FileId, PrecompiledHeader>> {
        let CompileTemplate { unit, usage, .. } = group.template;
        let dirs: Vec<_> = usage.include_dirs.iter().map(|&dir| graph.get_path(dir)).collect();
        let mut portable_includes = FxHashMap::default();
        let mut includers: IndexMap<Include, Vec<FileId>> = IndexMap::new();
        for &source in sources {
            let Some(leading_include) = &self.source_scans[&source].leading_include else {
                continue;
            };
            let directory = graph.get_path(source).parent().unwrap_or("".into());
            let root = graph.layout().root();
            let include = portable_includes
                .entry((leading_include, directory))
                .or_insert_with(|| leading_include.to_portable(root, directory, &dirs));
            if let Some(include) = include {
                includers.entry(include.clone()).or_default().push(source);
            }
        }
        includers.retain(|_, sources| sources.len() >= leading_include::MIN_INCLUDER_COUNT);
        let mut headers = FxHashMap::default();
        for (include, sources) in includers {
            let (dir, language_name) = (
                get_work_dir(context, &unit.format_label()),
                language.get_clang_name(unit.vendor()),
            );
            let stem = format!("{dir}/_precompiled/{language_name}-{}", include.to_file_stem());
            let stub = graph.intern_build_path(format!("{stem}.h"));
            context.add_builtin_step(
                graph,
                stub,
                Action::Write(include.to_directive().into_bytes().into()),
                &[],
            )?;
            // Clang skips each source's `#include` after checking that it resolves to this file.
            let through_header_flags =
                ["-Xclang".to_owned(), format!("-pch-through-header={}", include.name)];
            let emit_flags =
                ["-Xclang", "-emit-pch", "-Xclang", "-fno-pch-timestamp"].map(Arg::from);
            let [file, flags_file] = ["pch", "rsp"]
                .map(|extension| graph.intern_build_path(format!("{stem}.{extension}")));
            let flags = through_header_flags.iter().map(Arg::from).chain(emit_flags).collect();
            let mut step = self.create_step(context, group, vec![flags], stub, file);
            step.outputs.push(flags_file);
            if let Action::Run(run) = &mut step.action {
                let include_pch_flags =
                    ["-Xclang", "-include-pch", "-Xclang", graph.get_path(file).as_str()];
                let load_flags = through_header_flags
                    .into_iter()
                    .chain(include_pch_flags.map(str::to_owned))
                    .collect();
                let variable_values = context.list_passed_values();
                run.output_validator =
                    Some(Arc::new(LoadFlagsWriter { load_flags, variable_values }));
            }
            let tools = Some(self.llvm_tools.precompile_tools.clone());
            graph.add_step(Step { kind: StepKind::Precompile, subject: file, tools, ..step })?;
            let header = PrecompiledHeader { file, flags_file };
            headers.extend(sources.into_iter().map(|source| (source, header.clone())));
        }
        Ok(headers)
    }

    fn plan_compile(
        &self,
        context: &TargetContext,
        graph: &mut Graph,
        group: &SourceGroup,
        language: Language,
        source: FileId,
        header: Option<&PrecompiledHeader>,
    ) -> PlanResult<FileId> {
        let dir = get_work_dir(context, &group.template.unit.format_label());
        let path = get_object_path(&dir, graph.get_anchored_path(source), ".bc");
        let module = graph.intern_build_path(&path);
        let mut flags: Vec<Args> =
            header.iter().map(|header| [Arg::with_prefix("@", header.flags_file)].into()).collect();
        if language == Language::Kernel {
            // By default the compilation unit ID is a hash of the file's absolute path.
            flags.push([format!("-cuid={path}")].into());
        }
        if language != Language::Ir && self.source_scans[&source].has_loop_pragma {
            flags.push([remarks::KEEP_LINES].into());
        }
        let mut step = self.create_step(context, group, flags, source, module);
        step.inputs.extend(header.iter().flat_map(|header| [header.file, header.flags_file]));
        graph.add_step(step)?;
        Ok(module)
    }

    fn create_step(
        &self,
        context: &TargetContext,
        group: &SourceGroup,
        mut flags: Vec<Args>,
        source: FileId,
        output: FileId,
    ) -> Step {
        flags.insert(0, group.flags.clone());
        let step = self.llvm_tools.clang.create_step(
            context,
            StepKind::Compile,
            &flags,
            vec![source],
            output,
        );
        Step {
            subject: source,
            order_only_inputs: group.template.usage.generated_files.clone(),
            discovery: group.discovery.clone().or(step.discovery.clone()),
            ..step
        }
    }
}

/// For the device side of HIP, the driver ignores `-MF`.
fn list_depfile_flags(language: Language) -> Vec<Arg> {
    if language != Language::Kernel {
        return vec!["-MD".into(), "-MF".into(), Arg::Depfile];
    }
    let arguments = ["-dependency-file".into(), Arg::Depfile, "-sys-header-deps".into()];
    // Editors drop a bare `-MT` from compile_commands.json, but would keep its `-Xclang`.
    arguments
        .into_iter()
        .flat_map(|argument| ["-Xclang".into(), argument])
        .chain(["-Wp,-MT,module".into()])
        .collect()
}

/// Scans `source`, unless it is generated: the command must not depend on whether the file exists
/// yet. An unreadable source is reported by its compile step.
fn scan_source(graph: &Graph, source: FileId) -> SourceScan {
    let path = graph.get_absolute_path(source);
    let is_readable = graph.get_anchored_path(source).0 != Anchor::Build && path.is_file();
    if is_readable && let Ok(text) = fs::read(path) {
        return SourceScan {
            leading_include: Include::parse_leading(&text),
            has_loop_pragma: remarks::has_loop_pragma(&text),
        };
    }
    SourceScan::default()
}
