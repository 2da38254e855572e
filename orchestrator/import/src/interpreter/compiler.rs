//! Translates compiler invocations into probes.

use gantry_probes::Language;
use gantry_probes::options::{Class, Phase, parse_options};

use super::expand::Field;
use super::file_system::{Artifact, Stage};
use super::files::CONFDEFS_MARKER;
use super::store::Value;
use super::{Status, SymbolicInterpreter, presets, test_programs};
use crate::analysis::{BUILD_DIR, Check, GuardedArguments, ProbeContext, VariableKind, YES};
use crate::c_source;
use crate::decision_diagram::{ALWAYS, Guard, NEVER, Variable};
use crate::text::{self, SymbolicText};

/// A parsed compiler command line.
pub struct CompilerInvocation {
    pub stage: Stage,
    pub context: ProbeContext,
    source: Option<String>,
    pub output: Option<String>,
}

/// Returns the function that a minified `AC_CHECK_LIB` or `AC_SEARCH_LIBS` test `program` calls.
fn find_called_function(program: &str) -> Option<String> {
    let program = program.replace("(void)", "()").replace("#ifdef__cplusplusextern\"C\"#endif", "");
    // Gantry's library check rejects glibc stubs, which link but always fail. Autoconf's program
    // accepts them, so it is kept for these names.
    let stub_names = "chflags fchflags gtty lchmod lutimes revoke setlogin sigreturn stty getmsg putmsg fattach fdetach";
    let name = program
        .strip_prefix("char")?
        .split('(')
        .next()
        .filter(|name| !stub_names.split(' ').any(|stub| stub == *name))?;
    (program == format!("char{name}();intmain(){{return{name}();;return0;}}"))
        .then(|| name.to_owned())
}

impl SymbolicInterpreter {
    /// Returns the variable for `check` under the path condition.
    pub fn add_probe(&mut self, check: Check, context: ProbeContext) -> Variable {
        self.probes.intern_probe(
            &mut self.analysis,
            self.path_condition,
            check,
            context,
            self.cursor.line,
        )
    }

    pub fn get_success_guard(&self, probe: Variable) -> Guard {
        self.diagram().make_literal(probe, YES)
    }

    pub fn get_probe_value(&mut self, probe: Variable, field: &'static str) -> SymbolicText {
        self.probes.intern_value(&mut self.analysis, probe, field, self.cursor.line).into()
    }

    pub fn run_compiler(&mut self, name: &str, language: Language, fields: &[Field]) -> Status {
        let Some(invocation) = self.parse_invocation(language, fields) else {
            return self.run_unmodeled_command(&[]);
        };
        if invocation.source.is_none() {
            let arguments: Vec<_> = fields.iter().map(|field| field.text.clone()).collect();
            return self
                .run_query_command(name, &arguments, &[])
                .unwrap_or_else(|| self.run_unmodeled_command(&[]));
        }
        let program = self.read_program(&invocation);
        let success = self.probe_compilation(invocation.stage, &program, &invocation.context);
        self.record_artifact(invocation, program, success);
        self.write_unknown_output(&[2]);
        success.into()
    }

    pub fn record_artifact(
        &mut self,
        invocation: CompilerInvocation,
        program: SymbolicText,
        success: Guard,
    ) {
        let CompilerInvocation { stage, context, output, .. } = invocation;
        let content_symbol = self.add_unknown("the compiler's output in", true);
        self.file_system.artifacts.insert(content_symbol, Artifact { stage, program, context });
        let output = match (stage, output) {
            (_, Some(output)) => output,
            (Stage::Preprocess, None) => return self.write_stdout(&content_symbol.into()),
            (Stage::Compile, None) => "conftest.o".to_owned(),
            (Stage::Link, None) => "a.out".to_owned(),
        };
        self.write_file(
            &output,
            Value {
                is_set: success,
                text: SymbolicText::from(content_symbol).apply_guard(self.diagram(), success),
            },
        );
    }

    /// Returns `None` for a command line that no probe can represent.
    pub fn parse_invocation(
        &mut self,
        language: Language,
        fields: &[Field],
    ) -> Option<CompilerInvocation> {
        let mut arguments = GuardedArguments::new();
        for field in fields {
            for (guard, argument) in self.enumerate_strings(&field.text) {
                arguments.push((self.diagram().and(field.guard, guard), argument));
            }
        }
        for (guard, _) in &mut arguments {
            *guard = self.probes.assume_required(self.diagram(), self.path_condition, *guard);
        }
        arguments.retain(|(guard, _)| !self.diagram().excludes(self.path_condition, *guard));
        let (mut stage, mut source, mut output) = (Stage::Link, None, None);
        let mut context =
            ProbeContext { is_cxx: language == Language::Cxx, ..ProbeContext::default() };
        let mut arguments = arguments.into_iter();
        while let Some((guard, argument)) = arguments.next() {
            let kind = text::parse_symbol(&argument).map(|symbol| self.analysis.get_kind(symbol));
            let is_source = !argument.starts_with('-')
                && [".c", ".cc", ".cpp", ".cxx", ".C"]
                    .iter()
                    .any(|extension| argument.ends_with(extension));
            let is_unconditional = self.diagram().implies(self.path_condition, guard);
            match argument.as_str() {
                _ if matches!(kind, Some(VariableKind::UserFlags(_))) => {}
                "-c" | "-E" | "-o" if !is_unconditional => return None,
                "-S" | "-" | "-x" => return None,
                "-c" => stage = if stage == Stage::Link { Stage::Compile } else { stage },
                "-E" => stage = Stage::Preprocess,
                "-o" => output = Some(arguments.next()?.1),
                _ if is_source && (!is_unconditional || source.is_some()) => return None,
                _ if is_source => source = Some(argument),
                // A generated file, such as an object file from an earlier command.
                _ if argument.contains("conftest")
                    || argument.contains(BUILD_DIR) && !argument.starts_with("-I") =>
                {
                    context.flags.push((
                        guard,
                        text::encode_symbol(self.add_unknown("a file given to", true)).into(),
                    ));
                }
                _ if argument == "-I." || argument.contains(BUILD_DIR) => {}
                _ if source.is_some() => context.libraries.push((guard, argument)),
                _ => context.flags.push((guard, argument)),
            }
        }
        if stage == Stage::Link {
            let (guards, flags): (Vec<_>, Vec<_>) =
                std::mem::take(&mut context.flags).into_iter().unzip();
            let mut guards = guards.into_iter();
            for option in parse_options(&flags) {
                let list = match (option.get_class(), option.get_phase()) {
                    (Class::Library, _) => &mut context.libraries,
                    (_, Phase::Link) => &mut context.link_flags,
                    _ => &mut context.flags,
                };
                list.extend(
                    guards.by_ref().take(option.tokens.len()).zip(option.tokens.iter().cloned()),
                );
            }
        } else {
            context.flags.append(&mut context.libraries);
        }
        Some(CompilerInvocation { stage, context, source, output })
    }

    /// Returns the source that `invocation` compiles, without `confdefs.h`.
    pub fn read_program(&mut self, invocation: &CompilerInvocation) -> SymbolicText {
        let content = self.read_file(invocation.source.as_deref().unwrap_or(""));
        let mut program = content.map_strings(|segment| {
            let segment =
                segment.replace(CONFDEFS_MARKER, "").replace("/* end confdefs.h.  */\n", "");
            let segment =
                segment.replace("#include \"confdefs.h\"", "").replace("#include <confdefs.h>", "");
            // A project source that the script inlines is replaced by an `#include` of that file.
            let inlined_source = self
                .file_system
                .project_sources
                .iter()
                .find(|(_, source)| !source.is_empty() && segment.trim_end() == *source);
            inlined_source.map_or(segment, |(path, _)| format!("\n#include \"{path}\"\n"))
        });
        let program_text = program.concat_segments();
        let mut needs_generated_input = program_text.contains(char::REPLACEMENT_CHARACTER);
        for name in test_programs::find_file_names(&program_text) {
            if name == "confdefs.h" {
                continue;
            }
            let file = self.get_written_file(name);
            let is_included = name.ends_with(".h")
                || c_source::find_includes(&program_text).any(|include| include == name);
            if is_included && file.is_set == ALWAYS && file.text.is_empty() {
                program = program.map_strings(|segment| {
                    segment.replace(&format!("\"{name}\""), "\"/dev/null\"")
                });
            } else {
                needs_generated_input |= self.file_system.unmodeled_names.contains(name)
                    || is_included && file.is_set != NEVER;
            }
        }
        if needs_generated_input {
            self.make_unknown_text("a program that needs files or bytes from the script, in")
        } else {
            program
        }
    }

    pub fn probe_compilation(
        &mut self,
        stage: Stage,
        program: &SymbolicText,
        context: &ProbeContext,
    ) -> Guard {
        if context
            .flags
            .iter()
            .any(|(guard, flag)| *guard == ALWAYS && presets::NON_LINUX_FLAGS.contains(&&**flag))
        {
            return NEVER;
        }
        let minified_source =
            program.to_unconditional().map(|program| c_source::minify_source(&program));
        let has_no_flags = context.get_argument_lists().iter().all(|list| list.is_empty());
        if let Some(result) = minified_source
            .as_deref()
            .and_then(|program| presets::evaluate_sanity_check(program, has_no_flags))
        {
            return result;
        }
        let called_function_name = minified_source.as_deref().and_then(find_called_function);
        let (mut context, program) = (context.clone(), program.clone());
        let check = match (stage, called_function_name) {
            (Stage::Link, Some(function)) if !self.may_fail_on_warnings(&context) => {
                let first = context.libraries.first().filter(|(guard, _)| *guard == ALWAYS);
                let name =
                    first.and_then(|(_, argument)| argument.strip_prefix("-l")).map(String::from);
                let name = name.filter(|name| !text::has_symbols(name));
                context.libraries.drain(..usize::from(name.is_some()));
                Check::Library { name, function }
            }
            (Stage::Link, _) => Check::Links(program),
            (Stage::Compile, _) => Check::Compiles(program),
            (Stage::Preprocess, _) => Check::Preprocesses { program, pattern: None },
        };
        self.test_check(check, context)
    }

    pub fn test_check(&mut self, check: Check, context: ProbeContext) -> Guard {
        let probe = self.add_probe(check, context);
        self.get_success_guard(probe)
    }

    /// Whether `context` makes warnings fatal. Autoconf's test programs can warn where Gantry's
    /// standard checks do not.
    pub fn may_fail_on_warnings(&self, context: &ProbeContext) -> bool {
        let is_strict_flag = |argument: &str| matches!(argument, "-Werror" | "-pedantic-errors");
        context.flags.iter().any(|(_, argument)| is_strict_flag(argument))
    }

    pub fn search_preprocessed_output(
        &mut self,
        input: &SymbolicText,
        expression: &str,
    ) -> Option<Guard> {
        let artifact = self
            .file_system
            .find_artifact(input)
            .filter(|artifact| artifact.stage == Stage::Preprocess)?;
        let pattern = Some(expression.to_owned());
        Some(self.test_check(
            Check::Preprocesses { program: artifact.program, pattern },
            artifact.context,
        ))
    }
}
