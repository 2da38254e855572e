//! Runs one probe in a separate program. This defines each check: every batch must match its result.

use regex_lite::Regex;

use super::session::{CompileOptions, ProbeSession, Stage};
use super::setup::FlagSet;
use super::{ProbeResult, expressions, flags, source};
use crate::check::strip_arguments;
use crate::{Check, Context, Error, ErrorKind, Execution, Language, Probe, Result, Value};

pub fn run_probe(session: &mut ProbeSession, probe: &Probe) -> Result<ProbeResult> {
    let context = &*probe.context;
    let defines = &context.defines;
    let is_found = match &probe.check {
        Check::Header(name) => session.compile(
            &source::generate_header_test(context, name),
            CompileOptions::new(Stage::Compiled, defines),
        )?,
        Check::Function(name) => check_function(session, context, name)?,
        Check::Symbol(name) => {
            let compile_options = CompileOptions {
                reports_all_errors: true,
                ..CompileOptions::without_warnings(Stage::Object, defines)
            };
            if session
                .compile(&source::generate_symbol_reference(context, name), compile_options)?
            {
                session.link(FlagSet::Probing, &context.libraries, &[])?
            } else {
                is_overloaded(session)
                    && source::is_identifier(name)
                    && check_function(session, context, name)?
            }
        }
        Check::MacroValue(name) => return read_macro_value(session, context, name).map(Into::into),
        Check::Attribute { text, place: target } => {
            let program = source::generate_attribute_test(context, text, *target);
            let extra_flags = &["-fno-lto"][..];
            let compile_options = CompileOptions {
                flags: FlagSet::Diagnosing,
                extra_flags,
                ..CompileOptions::new(Stage::Compiled, defines)
            };
            // For an unknown statement attribute, gcc reports only the empty declaration that
            // remains.
            session.compile(&program, compile_options)?
                && !session.stderr().contains(": empty declaration")
        }
        Check::Builtin(call) if call.contains('(') => {
            let program = format!(
                "{}void gantry_f(void) {{ (void)({call}); }}\n",
                source::generate_includes(context)
            );
            let extra_flags = match context.compiler.language {
                Language::C => &["-fno-lto", "-Werror=implicit-function-declaration"][..],
                Language::Cxx => &["-fno-lto"],
            };
            let compile_options = CompileOptions {
                flags: FlagSet::Diagnosing,
                extra_flags,
                ..CompileOptions::new(Stage::Compiled, defines)
            };
            session.compile(&program, compile_options)?
        }
        Check::CompileFlag(flag) => {
            flags::collect_compile_diagnostics(session, &flags::split_flag(flag)?)?.is_empty()
        }
        Check::LinkFlag(flag) => flags::check_link_flags(session, &flags::split_flag(flag)?)?,
        Check::Preprocesses { program, finds } => {
            let has_passed = session.compile(
                &source::generate_user_program(context, program),
                create_user_compile_options(Stage::Preprocessed, context),
            )?;
            let regex = finds.as_deref().map(compile_pattern).transpose()?;
            let matching_line = regex.map(|regex| {
                session
                    .preprocessed
                    .lines()
                    .find(|line| regex.is_match(line))
                    .map(|line| format!("{line}\n"))
            });
            let is_found = matching_line.as_ref().map_or(has_passed, Option::is_some);
            session.set_logged_output(matching_line.flatten().unwrap_or_default());
            is_found
        }
        Check::Compiles(program) => {
            let program = source::generate_user_program(context, program);
            let is_compiled =
                session.compile(&program, create_user_compile_options(Stage::Compiled, context))?;
            return Ok(attach_warning(session, Value::Bool(is_compiled)));
        }
        Check::Links(program) => {
            let is_linked = build_program(session, context, program)?;
            return Ok(attach_warning(session, Value::Bool(is_linked)));
        }
        Check::Runs { program, cross } => {
            return run_program(session, context, program, cross.map(Value::Bool), |stdout| {
                Value::Bool(stdout.is_some())
            });
        }
        Check::Prints { program, cross } => {
            let to_value = |stdout: Option<&str>| {
                stdout.map_or(Value::Missing, |text| Value::Text(text.trim().into()))
            };
            return run_program(
                session,
                context,
                program,
                cross.clone().map(Value::Text),
                to_value,
            );
        }
        _ => return check_source_probe(session, probe).map(Into::into),
    };
    Ok(Value::Bool(is_found).into())
}

pub fn compile_pattern(text: &str) -> Result<Regex> {
    Regex::new(text)
        .map_err(|error| Error::rejected(format!("`{text}` is not a regular expression: {error}")))
}

fn check_function(session: &mut ProbeSession, context: &Context, name: &str) -> Result<bool> {
    Ok(session.compile_references(&[name])?
        && session.link(FlagSet::Probing, &context.libraries, &[])?)
}

fn check_source_probe(session: &mut ProbeSession, probe: &Probe) -> Result<Value> {
    let context = &*probe.context;
    let probes = [probe];
    let unit = expressions::TranslationUnit::new(&probes, false);
    if session.compile(
        &unit.listing.text,
        CompileOptions::without_warnings(unit.stage, &context.defines),
    )? {
        return Ok(unit.read_values(session)?.swap_remove(0));
    }
    match &probe.check {
        Check::Declaration(name) if is_overloaded(session) => {
            let name = strip_arguments(name).trim_start_matches("::");
            let program = format!(
                "{}namespace gantry {{ using ::{name}; }}\n",
                source::generate_includes(context)
            );
            session
                .compile(
                    &program,
                    CompileOptions::without_warnings(Stage::Parsed, &context.defines),
                )
                .map(Value::Bool)
        }
        check => Ok(expressions::get_negative_value(check)),
    }
}

/// In C++, the bare name of an overloaded function is not a valid expression.
fn is_overloaded(session: &ProbeSession) -> bool {
    session.setup.compiler.language == Language::Cxx
        && session.stderr().contains("overloaded function")
}

fn read_macro_value(session: &mut ProbeSession, context: &Context, name: &str) -> Result<Value> {
    let program = source::generate_macro_expansion(context, name);
    if !session.compile(
        &program,
        CompileOptions::without_warnings(Stage::Preprocessed, &context.defines),
    )? {
        return Ok(Value::Missing);
    }
    let [start, end] = source::MACRO_MARKERS;
    let output = std::mem::take(&mut session.preprocessed);
    let excerpt = output.find(start).map_or("", |offset| &output[offset..]);
    session.set_logged_output(excerpt.into());
    let text = excerpt.strip_prefix(start).and_then(|rest| rest.rsplit_once(end));
    Ok(text.map_or(Value::Missing, |(text, _)| {
        Value::Text(text.trim().lines().map(str::trim).collect::<Vec<_>>().join(" "))
    }))
}

/// Keeps all diagnostics, because the notes after an error show whether the program is invalid.
fn create_user_compile_options(stage: Stage, context: &Context) -> CompileOptions<'_> {
    CompileOptions { reports_all_errors: true, ..CompileOptions::new(stage, &context.defines) }
}

fn build_program(session: &mut ProbeSession, context: &Context, program: &str) -> Result<bool> {
    Ok(session.compile(
        &source::generate_user_program(context, program),
        create_user_compile_options(Stage::Object, context),
    )? && session.link(FlagSet::Probing, &context.libraries, &[])?)
}

/// `to_value` receives the program's standard output, or `None` if the program failed.
fn run_program(
    session: &mut ProbeSession,
    context: &Context,
    program: &str,
    cross: Option<Value>,
    to_value: impl Fn(Option<&str>) -> Value,
) -> Result<ProbeResult> {
    let get_cross_result = || match cross {
        Some(value) => Ok(ProbeResult { is_cacheable: false, ..value.into() }),
        None => Err(Error::rejected(format!(
            "cannot run a program built for `{}`",
            context.compiler.triple
        ))
        .hint("set an emulator, or declare the probe's result for cross builds")),
    };
    if context.execution == Execution::Unavailable {
        return get_cross_result();
    }
    if !build_program(session, context, program)? {
        return Ok(attach_warning(session, to_value(None)));
    }
    match session.execute() {
        Ok(0) => Ok(attach_warning(session, to_value(Some(session.stdout())))),
        Ok(1..) => Ok(attach_warning(session, to_value(None))),
        // Many such programs report "no" by an illegal instruction or an abort. It is not cached.
        Ok(signal) => Ok(ProbeResult {
            value: to_value(None),
            warning: Some(format!(
                "the program was terminated by signal {}, so the result is no",
                -signal
            )),
            is_cacheable: false,
        }),
        Err(error) if error.kind == ErrorKind::Toolchain => get_cross_result(),
        Err(error) => Err(error),
    }
}

/// Warns about implicit declarations, for which the result depends on the compiler.
fn attach_warning(session: &ProbeSession, value: Value) -> ProbeResult {
    let stderr = session.steps.first().map_or("", |step| &step.stderr);
    let is_include_missing = stderr.contains("or provide a declaration of")
        || stderr.contains("or explicitly provide a declaration");
    let is_old_style = |line: &&str| {
        line.contains("implicit-int")
            || line.contains("implicit-function-declaration")
                && (is_include_missing || value.is_yes())
    };
    let warning = stderr.lines().find(is_old_style).map(|line| {
        format!(
            "the program is missing a declaration, so its result depends on the compiler: {line}"
        )
    });
    ProbeResult { warning, ..value.into() }
}
