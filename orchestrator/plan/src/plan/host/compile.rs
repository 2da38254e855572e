//! One step for each source of a target. Sources with the same flags share their arguments.

use std::rc::Rc;
use std::sync::Arc;

use camino::Utf8Path;
use gantry_config::manifest::targets::{Host, SourceLanguage};
use gantry_config::settings::keys;
use gantry_diagnostics::diagnostic::Diagnostic;
use gantry_diagnostics::origin::Located;
use gantry_engine::graph::{
    Action, Anchor, Arg, Args, Caching, CommandSpec, Equivalence, FileId, Graph, InputDiscovery,
    Launcher, ReusableObject, Step, StepKind,
};
use gantry_probes::inputs::is_plain_compile;
use gantry_probes::{Family, Language};
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::flags::{
    complete_usage, evaluate_compile_flags, evaluate_cuda_flags, evaluate_target_flags,
};
use super::reuse::UnusedMacros;
use crate::flags::{FlagSet, OutputKind};
use crate::plan::UsageRequirements;
use crate::plan::context::{PlanResult, TargetContext};
use crate::plan::device::{cuda, embed};
use crate::plan::discovery::remove_depfile_flags;
use crate::plan::planner::TargetPlanner;
use crate::plan::toolchain::{CompilerCommand, create_prefix_maps, map_sysroots};

/// Flags that make the compiler write a `.gcno` file in the object's directory. Both files contain
/// their path.
const COVERAGE_FLAGS: [&str; 2] = ["--coverage", "-ftest-coverage"];

/// Flags that put the object's path into the object, or into files that no step declares.
const LOCATION_DEPENDENT_FLAGS: [&str; 10] = [
    "-gsplit-dwarf",
    "-fstack-usage",
    "-fprofile-arcs",
    "-fprofile-generate",
    "-fprofile-use",
    "-fbranch-probabilities",
    "-save-temps",
    "-ftime-trace",
    "-fdump-",
    "-fsave-optimization-record",
];

#[derive(Clone)]
pub struct Sources {
    files: Vec<Source>,
    /// The headers that declare embedded device images.
    embedded: UsageRequirements,
    /// Relative to the build directory.
    object_dir: String,
    /// For the static form, the shared form's object for each file.
    shared_objects: Vec<FileId>,
    /// The macros in which the two forms differ.
    differing_macros: Arc<[String]>,
}

#[derive(Clone)]
struct Source {
    file: FileId,
    language: SourceLanguage,
    /// The indices of the manifest's `files` entries that match this source.
    overrides: Vec<usize>,
}

#[derive(Clone)]
pub struct Objects {
    pub files: Vec<FileId>,
    pub flag_sets: Vec<Arc<FlagSet>>,
}

/// The parts of a compile step that are the same for every file.
struct CompileTemplate {
    command: Rc<CompilerCommand>,
    flags: Arc<FlagSet>,
    discovery: Arc<dyn InputDiscovery>,
    argv: [Args; 4],
    caching: Caching,
    launcher: Option<Arc<Launcher>>,
    uses_lto: bool,
    needs_random_seed: bool,
    /// Replaces the compiler for a `.cu` source.
    nvcc: Option<cuda::Command>,
    /// For the static form, set if objects of the shared form may be copied.
    equivalence: Option<Arc<dyn Equivalence>>,
}

impl Sources {
    pub fn evaluate(planner: &mut TargetPlanner, table: &Host) -> PlanResult<Sources> {
        let exclude_matchers = planner.evaluator.create_matchers(&table.build.exclude)?;
        let mut listed_sources = planner.evaluator.expand_sources(
            planner.graph,
            &table.build.sources,
            &exclude_matchers,
        )?;
        let mut embedded = UsageRequirements::default();
        listed_sources.extend(embed::plan_sources(
            planner.evaluator,
            planner.graph,
            &table.build.embed,
            &mut embedded,
        )?);
        let overrides =
            table.build.files.iter().map(|entry| planner.evaluator.create_matchers(&entry.r#match));
        let overrides = overrides.collect::<PlanResult<Vec<_>>>()?;
        let mut files = Vec::with_capacity(listed_sources.len());
        for source in listed_sources {
            let path = planner.graph.get_path(source.value);
            if exclude_matchers.iter().any(|matcher| matcher.matches(path)) {
                continue;
            }
            let language = match SourceLanguage::from_path(path.as_str()) {
                Some(SourceLanguage::Header) => continue,
                Some(language) => language,
                // Ignore the outputs of a command that are not sources, such as a report.
                None if planner.graph.get_producer(source.value).is_some() => continue,
                None => {
                    let error = Diagnostic::error(format!(
                        "`{path}` has an unsupported source file extension"
                    ));
                    let hint = "sources end in .c, .cc, .cpp, .cxx, .cu, .S, .s or .o; \
                        a `command` target can turn other files into those";
                    return Err(error.with_origin(&source.origin).hint(hint).into());
                }
            };
            let is_matching =
                |&index: &usize| overrides[index].iter().any(|matcher| matcher.matches(path));
            let overrides = (0..overrides.len()).filter(is_matching).collect();
            files.push(Source { file: source.value, language, overrides });
        }
        for (index, entry) in table.build.files.iter().enumerate() {
            let is_used = files.iter().any(|source| source.overrides.contains(&index));
            if !is_used && !overrides[index].is_empty() {
                let warning =
                    format!("these flags apply to no source of `{}`", planner.context.owner.name);
                planner
                    .warnings
                    .push(Diagnostic::warning(warning).with_origin(&entry.r#match.origin));
            }
        }
        let object_dir =
            planner.context.get_machine_path(&format!("obj/{}", planner.context.owner.name));
        Ok(Sources {
            files,
            embedded,
            object_dir,
            shared_objects: Vec::new(),
            differing_macros: Arc::default(),
        })
    }

    pub fn has_language(&self, language: SourceLanguage) -> bool {
        self.files.iter().any(|source| source.language == language)
    }

    /// Converts to the static form, which differs from the `shared` form only in `macros`.
    pub fn into_static_form(mut self, shared: Objects, macros: Arc<[String]>) -> Sources {
        self.object_dir.push_str("/_static");
        self.shared_objects = shared.files;
        self.differing_macros = macros;
        self
    }

    /// `public` is the usage that the target exports, and `defines` are specific to this library
    /// form.
    pub fn plan_compiles(
        &self,
        planner: &mut TargetPlanner,
        table: &Host,
        public: &UsageRequirements,
        output: OutputKind,
        defines: &[Located<String>],
    ) -> PlanResult<Objects> {
        let mut target_usage = public.clone();
        target_usage.merge(&self.embedded);
        target_usage.include_dirs.splice(
            ..0,
            planner.evaluator.intern_paths(planner.graph, &table.build.private_include_dirs)?,
        );
        // Evaluating flags may add dependencies on generated files, which `usage` must include.
        evaluate_target_flags(planner.evaluator, table, SourceLanguage::C)?;
        let usage = complete_usage(planner.evaluator, planner.graph, target_usage)?;
        let mut templates: IndexMap<_, CompileTemplate, FxBuildHasher> = IndexMap::default();
        let mut files = Vec::with_capacity(self.files.len());
        for (index, source) in self.files.iter().enumerate() {
            if source.language == SourceLanguage::Object {
                files.push(source.file);
                continue;
            }
            // glibc takes some 100 ns to compare two empty vectors, as their pointers dangle.
            let key =
                (source.language, Some(&source.overrides).filter(|indices| !indices.is_empty()));
            if !templates.contains_key(&key) {
                let mut flags = [&usage.flags, defines].concat();
                flags.extend(evaluate_target_flags(planner.evaluator, table, source.language)?);
                if source.language.is_assembly() {
                    flags.extend_from_slice(
                        planner.context.inputs.validated_settings.settings.get_list(keys::ASFLAGS),
                    );
                }
                for &index in &source.overrides {
                    let (dir, keys) =
                        (&planner.context.target.directory.dir, &table.build.files[index].compile);
                    flags.extend(evaluate_compile_flags(
                        planner.evaluator,
                        dir,
                        keys,
                        source.language,
                    )?);
                }
                let mut template =
                    CompileTemplate::new(planner, source.language, output, &usage, &flags)?;
                if source.language == SourceLanguage::Cuda {
                    let nvcc_flags =
                        evaluate_cuda_flags(planner.evaluator, table, &source.overrides)?;
                    let (host, arguments) = (&template.command.compiler, &template.flags.tokens);
                    template.nvcc = Some(cuda::Command::new(
                        planner.context,
                        planner.graph,
                        planner.toolchains,
                        host,
                        &template.argv[1],
                        arguments,
                        &nvcc_flags,
                    )?);
                }
                // With any other caching mode the object contains its own path.
                if !self.shared_objects.is_empty() && template.caching == Caching::Shared {
                    template.equivalence = UnusedMacros::create_check(
                        &self.differing_macros,
                        &[&template.command.compiler.argv[1..], &template.flags.tokens].concat(),
                        &planner.context.list_passed_values(),
                    );
                }
                templates.insert(key, template);
            }
            let reusable_object = (templates[&key].equivalence.clone()).map(|equivalence| {
                ReusableObject { output: self.shared_objects[index], equivalence }
            });
            files.push(self.add_step(
                planner.context,
                planner.graph,
                source.file,
                &templates[&key],
                &usage.generated_files,
                reusable_object,
            )?);
        }
        let sources = self.files.iter().map(|source| source.file);
        let flags = templates.values().flat_map(|template| &template.flags.tokens);
        planner.header_searches.add_compiles(planner.graph, &usage, sources, flags);
        Ok(Objects {
            files,
            flag_sets: templates.into_values().map(|template| template.flags).collect(),
        })
    }

    fn add_step(
        &self,
        context: &TargetContext,
        graph: &mut Graph,
        source: FileId,
        template: &CompileTemplate,
        generated_files: &[FileId],
        reusable_object: Option<ReusableObject>,
    ) -> PlanResult<FileId> {
        let path = get_object_path(&self.object_dir, graph.get_anchored_path(source), ".o");
        let object = graph.intern_build_path(&path);
        if let Some(nvcc) = &template.nvcc {
            let (generated_files, discovery) =
                (generated_files.to_vec(), Some(template.discovery.clone()));
            graph.add_step(Step {
                order_only_inputs: generated_files,
                discovery,
                ..nvcc.create_step(context, source, object, &path)
            })?;
            return Ok(object);
        }
        let destination = match template.caching {
            Caching::Shared => Arg::Output(object),
            _ => Arg::Absolute(object),
        };
        let mut argv = Vec::with_capacity(template.argv.len() + 2);
        argv.extend_from_slice(&template.argv);
        if template.needs_random_seed {
            argv.push([format!("-frandom-seed={path}")].into());
        }
        argv.push([Arg::Path(source), "-o".into(), destination].into());
        let response_file_after = Some(template.command.argv.as_slice().len());
        let order_only_inputs = generated_files
            .iter()
            .copied()
            .chain(reusable_object.as_ref().map(|object| object.output))
            .collect();
        let run = CommandSpec {
            response_file_after,
            reusable_object,
            launcher: template.launcher.clone(),
            ..CommandSpec::new(argv)
        };
        let mut step = Step::new(&context.owner, StepKind::Compile, source, Action::Run(run));
        step.inputs = vec![source];
        step.order_only_inputs = order_only_inputs;
        step.outputs = vec![object];
        if template.caching == Caching::LocationDependent {
            step.outputs.push(graph.intern_build_path(Utf8Path::new(&path).with_extension("gcno")));
        }
        // No flag keeps the path of a generated file out of an LTO object.
        let reads_generated_files =
            !generated_files.is_empty() || graph.get_anchored_path(source).0 == Anchor::Build;
        step.tools = Some(
            if template.uses_lto && reads_generated_files && template.caching == Caching::Shared {
                template.command.build_dir_tools.clone()
            } else {
                template.command.get_tools(template.caching)
            },
        );
        step.discovery = Some(template.discovery.clone());
        step.caching = template.caching;
        graph.add_step(step)?;
        Ok(object)
    }
}

impl CompileTemplate {
    fn new(
        planner: &mut TargetPlanner,
        source: SourceLanguage,
        output: OutputKind,
        usage: &UsageRequirements,
        extra_flags: &[Located<String>],
    ) -> PlanResult<CompileTemplate> {
        let TargetPlanner { context, evaluator, graph, toolchains, .. } = planner;
        let language = match source {
            SourceLanguage::Cxx | SourceLanguage::Cuda => Language::Cxx,
            _ => Language::C,
        };
        let is_assembly = source.is_assembly();
        let is_preprocessed = source != SourceLanguage::Assembly;
        let (command, flags) =
            context.prepare_compiler(&evaluator.unit, toolchains, language, output, extra_flags)?;
        let includes =
            context.list_includes(graph, usage, language, extra_flags)?.into_iter().collect();
        let has_flag_prefix = |start: &str| flags.tokens.iter().any(|flag| flag.starts_with(start));
        let is_gcc = command.compiler.family == Family::Gcc;

        let caching = if LOCATION_DEPENDENT_FLAGS.into_iter().any(has_flag_prefix) {
            Caching::Never
        } else if COVERAGE_FLAGS.into_iter().any(has_flag_prefix) && !is_assembly {
            Caching::LocationDependent
        } else {
            Caching::Shared
        };

        let mut trailing_flags = Vec::new();
        if caching == Caching::Shared {
            trailing_flags.extend(create_prefix_maps(graph, "-ffile-prefix-map="));
            if is_assembly {
                // The only form that GCC passes to the assembler.
                trailing_flags.extend(create_prefix_maps(graph, "-fdebug-prefix-map="));
            }
        }
        trailing_flags.extend(map_sysroots(&flags.tokens));
        if is_assembly && !is_gcc {
            trailing_flags.push("-Wno-unused-command-line-argument".into());
        }
        if is_preprocessed {
            trailing_flags.extend(["-MD".into(), "-MF".into(), Arg::Depfile]);
        }
        // The display strips the colours if colour output is disabled.
        if !["-fdiagnostics-color", "-fno-diagnostics-color", "-fno-color-d"]
            .into_iter()
            .any(has_flag_prefix)
        {
            trailing_flags.push("-fdiagnostics-color=always".into());
        }
        trailing_flags.push("-c".into());
        let uses_lto = has_flag_prefix("-flto");
        let needs_random_seed = is_gcc && (uses_lto || caching != Caching::Shared);
        let arguments = remove_depfile_flags(&flags.tokens).collect();
        let argv =
            [command.argv.clone(), includes, arguments, trailing_flags.into_iter().collect()];
        let is_plain = matches!(source, SourceLanguage::C | SourceLanguage::Cxx)
            && is_plain_compile(
                &command.compiler,
                &[&command.compiler.argv[1..], &flags.tokens].concat(),
            );
        let discovery = toolchains.create_compile_discovery(&command.compiler, is_plain);
        // A remote machine has neither this directory nor the files that an assembler includes.
        let launcher =
            command.launcher.clone().filter(|_| caching == Caching::Shared && !is_assembly);
        Ok(CompileTemplate {
            command,
            flags,
            discovery,
            argv,
            caching,
            launcher,
            uses_lto,
            needs_random_seed,
            nvcc: None,
            equivalence: None,
        })
    }
}

/// Mirrors the source's path, so that no two sources of a target share an object.
pub fn get_object_path(dir: &str, (anchor, path): (Anchor, &str), suffix: &str) -> String {
    let anchor_dir = match anchor {
        Anchor::Source => "/",
        Anchor::Build => "/_built/",
        Anchor::Absolute => "/_outside",
    };
    if path.contains("../") {
        [dir, anchor_dir, &path.replace("../", "_up/"), suffix].concat()
    } else {
        [dir, anchor_dir, path, suffix].concat()
    }
}
