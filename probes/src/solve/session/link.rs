//! Links the object that a session compiled, and runs the program.

use std::fs;

use camino::Utf8PathBuf;
use object::{Object, ObjectSymbol};

use super::{CompileOptions, ExecutionMode, ProbeSession, Stage, replace_stem};
use crate::compiler::flags::{self, ALLOW_UNDEFINED_FLAGS};
use crate::error::IoContext;
use crate::inputs::is_plain_link;
use crate::options::{Class, ParsedOption, parse_options};
use crate::process::{CommandSpec, TraceSink, create_crash_error};
use crate::solve::setup::{FlagSet, SanityCheck};
use crate::solve::{source, trace};
use crate::{CommandOutput, Error, Execution, Result};

impl ProbeSession<'_> {
    /// Compiles an object that references `names`. gcc is twice as fast on a file with no code, and
    /// a `main` that is data links equally well, unless a flag would add calls to the code.
    pub fn compile_references(&mut self, names: &[&str]) -> Result<bool> {
        let compiler = &self.setup.compiler;
        let is_defined = |name| compiler.get_predefined_macro(name).is_some();
        let preserves_code = |option: ParsedOption| {
            let prefixes = ["-W", "-O", "-g", "-fPI", "-fpi", "-pthread"];
            matches!(option.get_class(), Class::Macro | Class::IncludeDirectory | Class::Standard)
                || prefixes.iter().any(|prefix| option.name().starts_with(prefix))
        };
        let options = parse_options(&compiler.argv[1..]);
        let is_data_sufficient = self.mode == ExecutionMode::Optimized
            && compiler.is_unwrapped_gcc
            && is_defined("__linux__")
            && (is_defined("__x86_64__") || is_defined("__aarch64__"))
            && options.chain(parse_options(&self.setup.context.flags)).all(preserves_code);
        let program = source::generate_function_references(names, !is_data_sufficient);
        self.compile(&program, CompileOptions::without_warnings(Stage::Object, &[]))
    }

    /// Links the object of the last compile, and records which files define each of
    /// `traced_symbols`.
    pub fn link(
        &mut self,
        flag_set: FlagSet,
        trailing_arguments: &[String],
        traced_symbols: &[&str],
    ) -> Result<bool> {
        let compiler = &self.setup.compiler;
        if self.setup.is_device {
            let message = format!("links cannot be probed for `{}`", compiler.triple);
            return Err(Error::rejected(message)
                .detail("the compiler for this target emits only bitcode")
                .hint("check for a declaration, a builtin or a program that compiles"));
        }
        let mut argv = self.setup.build_link_argv(flag_set);
        if parse_options(&argv[1..]).any(|option| option.get_class() == Class::Language) {
            argv.push("-xnone".into());
        }
        argv.extend([format!("{}.o", self.stem), "-o".into(), self.prepare_path("out")]);
        if flag_set == FlagSet::Probing {
            argv.extend(flags::remove_flags(trailing_arguments, &[ALLOW_UNDEFINED_FLAGS]));
            if argv.iter().any(|argument| argument.contains("gc-sections")) {
                argv.extend(self.list_gc_root_flags()?);
            }
        } else {
            argv.extend_from_slice(trailing_arguments);
        }
        let output = if self.mode == ExecutionMode::Reference {
            self.prober.runner.run_compiler(&self.purpose, argv, None, |output| {
                replace_stem(output, &self.stem)
            })?
        } else {
            self.run_observed_link(argv, trailing_arguments, traced_symbols)?
        };
        let has_passed = self.record_output(output);
        if flag_set != FlagSet::Exact {
            self.record_sanity_check(SanityCheck::Links, has_passed);
        }
        if flag_set == FlagSet::Probing && has_passed {
            self.record_sanity_check(SanityCheck::LinksStrictly, false);
        }
        Ok(has_passed)
    }

    /// Runs a link and records its inputs: from the linker's verbose output if the link is plain,
    /// and otherwise from a trace.
    fn run_observed_link(
        &mut self,
        argv: Vec<String>,
        trailing_arguments: &[String],
        symbols: &[&str],
    ) -> Result<CommandOutput> {
        let (compiler, dir_handle) = (&self.setup.compiler, self.prober.get_dir_handle()?);
        let mut instrumentation_flags = Vec::new();
        if compiler.get_predefined_macro("__ELF__").is_some() {
            instrumentation_flags
                .extend(symbols.iter().map(|name| format!("-Wl,--trace-symbol={name}")));
            let is_lld = compiler.linker.as_ref().is_some_and(|path| path.as_str().contains("lld"));
            let selects_linker =
                |option: ParsedOption| matches!(option.name(), "-fuse-ld=" | "--ld-path=");
            if is_lld && !parse_options(trailing_arguments).any(selects_linker) {
                instrumentation_flags.push("-Wl,--error-limit=0".into());
            }
        }
        let mut run_link = |trace: Option<TraceSink>| {
            let mut command = [&argv[..], &instrumentation_flags].concat();
            if trace.is_none() {
                command.push("-Wl,--verbose".into());
            }
            let mut reported_reads = None;
            self.definitions.clear();
            let output =
                self.prober.runner.run_compiler(&self.purpose, command, trace, |output| {
                    output.argv.truncate(argv.len());
                    trace::take_symbol_definitions(output, &mut self.definitions);
                    reported_reads = trace::take_link_inputs(output, dir_handle);
                    replace_stem(output, &self.stem);
                })?;
            Ok::<_, Error>((output, reported_reads))
        };
        if is_plain_link(compiler, &argv[1..])
            && let (output, Some(reads)) = run_link(None)?
        {
            self.reads.files.extend(reads.files);
            self.reads.searched_paths.extend(reads.searched_paths);
            return Ok(output);
        }
        Ok(run_link(Some(TraceSink { reads: &mut self.reads, hashed_files: &compiler.files }))?.0)
    }

    /// Flags that stop `--gc-sections` from discarding the program's unreferenced definitions.
    fn list_gc_root_flags(&self) -> Result<Vec<String>> {
        let bytes = self.read_object()?;
        let Ok(object) = object::File::parse(&*bytes) else { return Ok(Vec::new()) };
        let defined_symbols =
            object.symbols().filter(|symbol| symbol.is_global() && !symbol.is_undefined());
        let names =
            defined_symbols.filter_map(|symbol| symbol.name().ok()).filter(|name| *name != "main");
        Ok(names.map(|name| format!("-Wl,-u,{name}")).collect())
    }

    /// Runs the program of the last link in a new directory, and returns its exit status.
    pub fn execute(&mut self) -> Result<i32> {
        let runner = &self.prober.runner;
        let link = self.steps.last().map_or(&[][..], |step| &step.argv[1..]);
        let options =
            parse_options(link).filter(|option| option.get_class() == Class::LibraryDirectory);
        let dirs = options
            .filter_map(|option| option.get_value())
            .map(|dir| runner.to_absolute(dir).into_string());
        let dirs: Vec<_> =
            dirs.chain(runner.get_variable("LD_LIBRARY_PATH").map(Into::into)).collect();
        let mut variables = Vec::new();
        let (mut argv, mut hashed_files) = (Vec::new(), Vec::new());
        if let Execution::Emulator(arguments) = &self.setup.context.execution {
            let emulator = self.prober.identify_tool(arguments)?;
            (argv, hashed_files) = (emulator.argv, emulator.files);
            self.reads.programs.extend_from_slice(&hashed_files);
            self.prober.find_and_record_program(&arguments[0], &[], &mut self.reads);
        } else if !dirs.is_empty() {
            variables.push(("LD_LIBRARY_PATH".into(), dirs.join(":")));
        }
        argv.push(format!("{}.out", self.stem));
        let dir = Utf8PathBuf::from(self.temp_dir.create_stem());
        fs::create_dir(&dir).io_context("create", &dir)?;
        let command_spec = CommandSpec {
            purpose: &self.purpose,
            argv,
            dir: Some(&dir),
            decode_stdout: None,
            variables: &variables,
            stdin: "",
            trace: (self.mode != ExecutionMode::Reference)
                .then_some(TraceSink { reads: &mut self.reads, hashed_files: &hashed_files }),
        };
        let output = runner.run(command_spec, |output| {
            replace_stem(output, &self.stem);
            if let Some(program) = output.argv.last_mut() {
                program.insert_str(0, "./");
            }
        })?;
        // SIGHUP, SIGINT, SIGQUIT, SIGKILL, SIGTERM and the resource limit signals are external.
        let is_external_signal = [1, 2, 3, 9, 15, 24, 25].contains(&-output.status);
        if is_external_signal
            || output.status == 127 && output.stderr.contains("while loading shared libraries")
        {
            return Err(create_crash_error(&output));
        }
        let status = output.status;
        let has_passed = self.record_output(output);
        self.record_sanity_check(SanityCheck::Runs, has_passed);
        Ok(status)
    }
}
