//! The compiles, links and runs of one job, with a record of what they read.

mod link;

use std::collections::BTreeSet;
use std::fs;

use camino::Utf8Path;

use super::direct::DirectCommands;
use super::setup::{FlagSet, SanityCheck, Setup};
use super::source;
use super::trace::{self, IncludedHeaders, SymbolDefinitions};
use crate::cache::AccessedPaths;
use crate::error::IoContext;
use crate::inputs::{Digest, HeaderSearch, is_plain_compile};
use crate::process::{TempDir, TraceSink};
use crate::{CommandOutput, ProbeLog, Prober, Result, Value, lock};

/// The file stem that replaces each job's temporary path in command output.
pub const DISPLAY_STEM: &str = "probe";

/// The last stage that a compile must reach.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stage {
    Preprocessed,
    /// The front end accepts it.
    Parsed,
    /// It would produce an object file.
    Compiled,
    Object,
}

/// How far a session may deviate from the commands that a user would run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ExecutionMode {
    /// No deviation. Used for `--no-batch` and for probe logs.
    Reference,
    /// Also records the files that were read.
    Recorded,
    /// Also applies optimisations that cannot change a result.
    Optimized,
}

pub struct ProbeSession<'a> {
    pub prober: &'a Prober,
    pub setup: &'a Setup,
    temp_dir: &'a TempDir,
    mode: ExecutionMode,
    purpose: String,
    stem: String,
    written_extensions: BTreeSet<&'static str>,
    program: String,
    included: IncludedHeaders,
    /// Whether compiler runs are being traced.
    is_tracing: bool,
    /// The output of the last compile, if it only preprocessed.
    pub preprocessed: String,
    pub steps: Vec<CommandOutput>,
    pub reads: AccessedPaths,
    pub definitions: SymbolDefinitions,
}

/// The options of one compile.
#[derive(Clone, Copy)]
pub struct CompileOptions<'a> {
    pub stage: Stage,
    pub flags: FlagSet,
    pub defines: &'a [String],
    /// With [`FlagSet::Probing`], only flags that the driver passes to its compiler unchanged.
    pub extra_flags: &'a [&'a str],
    /// Report every error, and not only success or failure.
    pub reports_all_errors: bool,
}

impl<'a> CompileOptions<'a> {
    pub fn new(stage: Stage, defines: &'a [String]) -> CompileOptions<'a> {
        CompileOptions {
            stage,
            flags: FlagSet::Probing,
            defines,
            extra_flags: &[],
            reports_all_errors: false,
        }
    }

    /// For a generated program, whose result must not depend on the user's warning flags.
    pub fn without_warnings(stage: Stage, defines: &'a [String]) -> CompileOptions<'a> {
        CompileOptions { extra_flags: &["-w"], ..CompileOptions::new(stage, defines) }
    }
}

impl<'a> ProbeSession<'a> {
    pub fn new(
        prober: &'a Prober,
        setup: &'a Setup,
        temp_dir: &'a TempDir,
        mode: ExecutionMode,
        purpose: String,
    ) -> ProbeSession<'a> {
        ProbeSession {
            prober,
            setup,
            temp_dir,
            mode,
            purpose,
            stem: temp_dir.create_stem(),
            written_extensions: BTreeSet::new(),
            program: String::new(),
            included: IncludedHeaders::default(),
            is_tracing: false,
            preprocessed: String::new(),
            steps: Vec::new(),
            reads: AccessedPaths::default(),
            definitions: SymbolDefinitions::default(),
        }
    }

    /// A session for an auxiliary check, whose commands are not part of this session's log.
    pub fn create_auxiliary(&self, purpose: &str) -> ProbeSession<'a> {
        ProbeSession::new(self.prober, self.setup, self.temp_dir, self.mode, purpose.into())
    }

    pub fn get_source_name(&self) -> String {
        format!("{DISPLAY_STEM}.{}", self.setup.compiler.language.extension())
    }

    /// The standard error of the last command.
    pub fn stderr(&self) -> &str {
        self.steps.last().map_or("", |step| &step.stderr)
    }

    pub fn stdout(&self) -> &str {
        self.steps.last().map_or("", |step| &step.stdout)
    }

    /// Sets the logged output of the last command to `excerpt`.
    pub fn set_logged_output(&mut self, excerpt: String) {
        if let Some(step) = self.steps.last_mut() {
            step.stdout = excerpt;
        }
    }

    pub fn create_log(&self, value: Value) -> ProbeLog {
        let (program, steps) = (self.program.clone(), self.steps.clone());
        ProbeLog { value, file_name: self.get_source_name(), program, steps }
    }

    /// The object of the last compile, or its LLVM assembly on a device.
    pub fn read_object(&self) -> Result<Vec<u8>> {
        let path = format!("{}.o", self.stem);
        fs::read(&path).io_context("read the compiler's output", path)
    }

    pub fn compile(&mut self, program: &str, compile_options: CompileOptions) -> Result<bool> {
        let source = self.prepare_path(self.setup.compiler.language.extension());
        fs::write(&source, program).io_context("write", &source)?;
        program.clone_into(&mut self.program);

        let mut arguments: Vec<String> = Vec::new();
        for define in compile_options.defines {
            // A probe's define overrides one in the flags, where a second -D would conflict.
            let name = source::parse_macro_name(define);
            if self.setup.compiler.get_predefined_macro(name).is_some() {
                arguments.push(format!("-U{name}"));
            }
            arguments.push(format!("-D{define}"));
        }
        arguments.extend(compile_options.extra_flags.iter().map(|argument| argument.to_string()));
        arguments
            .extend(self.list_instrumentation_flags(compile_options).into_iter().map(String::from));
        if compile_options.stage == Stage::Parsed {
            arguments.push("-fsyntax-only".into());
        }
        let all_arguments =
            [&self.setup.compiler.argv[1..], &self.setup.context.flags, &arguments].concat();
        let is_observed = self.mode != ExecutionMode::Reference;
        let effective_arguments =
            [&self.setup.build_compile_argv(compile_options.flags)[1..], &arguments].concat();
        self.is_tracing =
            is_observed && !is_plain_compile(&self.setup.compiler, &effective_arguments);
        let step_count = self.steps.len();
        let mut has_passed = self.run_compile(compile_options, &arguments, &source)?;
        if is_observed && !self.record_headers(source.clone(), &all_arguments)? && !self.is_tracing
        {
            self.is_tracing = true;
            self.steps.truncate(step_count);
            has_passed = self.run_compile(compile_options, &arguments, &source)?;
            self.included = IncludedHeaders::default();
        }
        match compile_options.stage {
            Stage::Compiled | Stage::Object if compile_options.flags == FlagSet::Exact => {}
            Stage::Compiled | Stage::Object => {
                self.record_sanity_check(SanityCheck::Compiles, has_passed)
            }
            Stage::Preprocessed | Stage::Parsed => {}
        }
        Ok(has_passed)
    }

    fn run_compile(
        &mut self,
        compile_options: CompileOptions,
        arguments: &[String],
        source: &str,
    ) -> Result<bool> {
        let direct = self.get_direct_commands(compile_options, source);
        match direct
            .map(|direct| self.compile_directly(direct, arguments, compile_options.stage))
            .transpose()?
        {
            // A failure is valid only if it concerns the program, and not the invocation of cc1.
            Some(has_passed) if has_passed || !self.stderr().starts_with("cc1") => Ok(has_passed),
            _ => self.compile_by_driver(compile_options, arguments.to_vec(), source.to_owned()),
        }
    }

    /// Records the headers of the last compile. Returns `false` if only a trace can show them all.
    fn record_headers(&mut self, source: String, arguments: &[String]) -> Result<bool> {
        let (compiler, dir_handle) = (&self.setup.compiler, self.prober.get_dir_handle()?);
        let IncludedHeaders { mut read, missing } = std::mem::take(&mut self.included);
        read.insert(0, source);
        for name in missing {
            let includer_dirs = read.iter().filter_map(|path| Utf8Path::new(path).parent());
            let dirs = compiler.quote_dirs.iter().chain(&compiler.include_dirs).map(AsRef::as_ref);
            self.reads.searched_paths.extend(includer_dirs.chain(dirs).map(|dir| dir.join(&name)));
        }
        // Creating a missing directory changes the compiler's identity, so none is listed here.
        let search = HeaderSearch {
            dirs: &compiler.include_dirs,
            missing_dirs: &[],
            is_gcc: self.setup.is_gcc(),
        };
        let (inputs, trace_scope) =
            search.replay(dir_handle, &self.prober.scanner, arguments, read);
        self.reads.add(inputs);
        Ok(trace_scope.is_none())
    }

    /// The paths that the job has accessed so far, except its temporary files.
    pub fn take_reads(&mut self) -> AccessedPaths {
        self.temp_dir.exclude_from(&mut self.reads);
        std::mem::take(&mut self.reads)
    }

    fn list_instrumentation_flags(&self, compile_options: CompileOptions) -> Vec<&'static str> {
        let mut arguments = Vec::new();
        if self.mode != ExecutionMode::Reference {
            arguments.push("-H");
        }
        if self.mode == ExecutionMode::Optimized && compile_options.flags == FlagSet::Probing {
            arguments.extend(match (compile_options.reports_all_errors, self.setup.is_gcc()) {
                (false, true) => &["-Wfatal-errors"][..],
                (false, false) => &["-ferror-limit=1", "-fno-spell-checking"],
                // An error inside a macro is then reported at the expansion. So is a warning from a
                // system header's macro that is otherwise suppressed, so this requires `-w`.
                (true, true) if compile_options.extra_flags.contains(&"-w") => {
                    &["-ftrack-macro-expansion=0", "-fno-diagnostics-show-caret"]
                }
                (true, true) => &["-fno-diagnostics-show-caret"],
                (true, false) => {
                    &["-ferror-limit=0", "-fno-spell-checking", "-fno-caret-diagnostics"]
                }
            });
        }
        arguments
    }

    fn compile_by_driver(
        &mut self,
        compile_options: CompileOptions,
        arguments: Vec<String>,
        source: String,
    ) -> Result<bool> {
        let mut argv = self.setup.build_compile_argv(compile_options.flags);
        argv.extend(arguments);
        let stage_flags: &[&str] = match compile_options.stage {
            Stage::Preprocessed => &["-E", "-P"],
            Stage::Parsed => &[],
            _ if self.setup.is_device => &["-S", "-emit-llvm"],
            _ => &["-c"],
        };
        argv.extend(stage_flags.iter().map(|argument| argument.to_string()));
        argv.push(source);
        if matches!(compile_options.stage, Stage::Compiled | Stage::Object) {
            argv.extend(["-o".into(), self.prepare_path("o")]);
        }
        let mut stdout = String::new();
        let has_passed =
            self.run_compiler(argv, |output| stdout = std::mem::take(&mut output.stdout))?;
        self.preprocessed = stdout;
        Ok(has_passed)
    }

    fn get_direct_commands(
        &self,
        compile_options: CompileOptions,
        source: &str,
    ) -> Option<&'a DirectCommands> {
        let setup = self.setup;
        let is_probing_compile = compile_options.flags == FlagSet::Probing
            && compile_options.stage != Stage::Preprocessed;
        if self.mode != ExecutionMode::Optimized
            || !is_probing_compile
            || !setup.is_gcc()
            || !setup.compiler.is_unwrapped_gcc
            || self.is_tracing
        {
            return None;
        }
        let query_driver = || {
            let mut argv = setup.build_compile_argv(FlagSet::Probing);
            // Neither debug information nor canonical header paths affect a result.
            let object = format!("{}.o", self.stem);
            let arguments =
                ["-g0", "-fno-canonical-system-headers", "-###", "-c", source, "-o", &object];
            argv.extend(arguments.map(String::from));
            let output = self
                .prober
                .runner
                .run_compiler("the driver's commands", argv, None, |_| {})
                .ok()?;
            output
                .success()
                .then(|| DirectCommands::parse(self.prober, &output.stderr, &self.stem))?
        };
        setup.direct.get_or_init(query_driver).as_ref()
    }

    fn compile_directly(
        &mut self,
        direct: &DirectCommands,
        arguments: &[String],
        stage: Stage,
    ) -> Result<bool> {
        let mut argv = direct.build_compiler_argv(&self.stem);
        argv.extend_from_slice(arguments);
        let mut assembly = String::new();
        let has_passed =
            self.run_compiler(argv, |output| assembly = std::mem::take(&mut output.stdout))?;
        if !has_passed || stage == Stage::Parsed {
            return Ok(has_passed);
        }
        // Most headers generate no code, so the assembler would get the same input every time.
        let file_directive =
            format!("\t.file\t\"{}.", self.stem.rsplit('/').next().unwrap_or_default());
        let digest = Digest::from_bytes(assembly.replacen(&file_directive, "", 1));
        if stage == Stage::Compiled && lock(&self.setup.assembled).contains(&digest) {
            return Ok(true);
        }
        let path = self.prepare_path("s");
        fs::write(&path, assembly).io_context("write", path)?;
        self.prepare_path("o");
        let has_passed = self.run_compiler(direct.build_assembler_argv(&self.stem), |_| {})?;
        if has_passed {
            lock(&self.setup.assembled).insert(digest);
        }
        Ok(has_passed)
    }

    fn run_compiler(
        &mut self,
        argv: Vec<String>,
        take_output: impl FnOnce(&mut CommandOutput),
    ) -> Result<bool> {
        let hashed_files = &self.setup.compiler.files;
        let trace = self.is_tracing.then_some(TraceSink { reads: &mut self.reads, hashed_files });
        let output = self.prober.runner.run_compiler(&self.purpose, argv, trace, |output| {
            take_output(output);
            if self.mode != ExecutionMode::Reference {
                trace::take_headers(output, !self.setup.is_gcc(), &mut self.included);
            }
            replace_stem(output, &self.stem);
        })?;
        Ok(self.record_output(output))
    }

    /// Records that `sanity_check` has passed, or otherwise that a result depends on it.
    pub fn record_sanity_check(&self, sanity_check: SanityCheck, has_passed: bool) {
        if has_passed {
            lock(&self.prober.passed_sanity_checks).insert((self.setup.key, sanity_check));
        } else {
            lock(&self.setup.required_sanity_checks).insert(sanity_check);
        }
    }

    fn record_output(&mut self, output: CommandOutput) -> bool {
        let has_passed = output.success();
        self.steps.push(output);
        has_passed
    }

    /// The path of the job's file with `extension`. Any earlier file there is removed.
    fn prepare_path(&mut self, extension: &'static str) -> String {
        let path = format!("{}.{extension}", self.stem);
        if !self.written_extensions.insert(extension) {
            _ = fs::remove_file(&path);
        }
        path
    }
}

impl Drop for ProbeSession<'_> {
    /// Removing files here runs on the worker threads, unlike removing the temporary directory.
    fn drop(&mut self) {
        for extension in &self.written_extensions {
            _ = fs::remove_file(format!("{}.{extension}", self.stem));
        }
    }
}

fn replace_stem(output: &mut CommandOutput, stem: &str) {
    for text in
        output.argv.iter_mut().chain([&mut output.stderr]).filter(|text| text.contains(stem))
    {
        *text = text.replace(stem, DISPLAY_STEM);
    }
}
