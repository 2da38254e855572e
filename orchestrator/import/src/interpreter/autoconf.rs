//! Models the shell functions that Autoconf 2.69 to 2.72 generates in every script.
//!
//! A function that is not listed here, or whose arguments no standard check can express, is
//! interpreted normally. It eventually calls a function such as `try_compile`, which produces a
//! probe with Autoconf's test program.

use std::rc::Rc;

use super::compiler::CompilerInvocation;
use super::file_system::Stage;
use super::{Status, SymbolicInterpreter};
use crate::analysis::{Check, ProbeContext, VariableKind};
use crate::decision_diagram::{ALWAYS, Guard, NEVER};
use crate::shell::{self, CommandKind};
use crate::text::{self, SymbolicText};

/// The tokens of types that always exist, so that `sizeof` cannot fail.
const BASIC_TYPE_TOKENS: [&str; 12] = [
    "char", "short", "int", "long", "signed", "unsigned", "float", "double", "void", "*", "void*",
    "size_t",
];

impl SymbolicInterpreter {
    pub fn run_autoconf_function(
        &mut self,
        name: &str,
        arguments: &[SymbolicText],
    ) -> Option<Status> {
        let get_argument = |index: usize| arguments.get(index).cloned().unwrap_or_default();
        match name {
            "as_fn_nop" => return Some(self.status.clone()),
            "as_fn_executable_p" => return Some(self.test_file("-x", &get_argument(0)).into()),
            "as_fn_mkdir_p" => {}
            "as_fn_error" => self.exit_shell(NEVER.into(), get_argument(1)),
            "as_fn_append" => {
                let name: Rc<str> = get_argument(0).to_constant()?.into();
                let mut value = self.read_text(&name);
                value.append(&get_argument(1));
                self.assign_variable(&name, self.charge_size(value));
            }
            "as_fn_arith" => {
                let mut expression = SymbolicText::default();
                arguments.iter().for_each(|argument| expression.append(argument));
                let value = self.evaluate_arithmetic(&expression);
                self.assign_variable(&"as_val".into(), value);
            }
            _ => {
                let function = name.strip_prefix("ac_fn_")?;
                let function = function
                    .strip_prefix("c_")
                    .or(function.strip_prefix("cxx_"))
                    .unwrap_or(function);
                self.cursor.source =
                    format!("checking {}", self.probes.description.as_deref().unwrap_or(name));
                return match function.split_once('_')? {
                    ("try", stage) => Some(self.try_program(stage)),
                    (_, "try_compile" | "try_link" | "try_run") => {
                        Some(self.make_unknown_guard("a program in another language, for").into())
                    }
                    _ => self.run_standard_check(function, arguments.get(1..)?),
                };
            }
        }
        Some(ALWAYS.into())
    }

    /// Parses the compiler command for `stage`, such as `$ac_compile`, and runs `callback` for each
    /// possible compiler.
    fn for_each_invocation(
        &mut self,
        stage: &str,
        callback: &mut dyn FnMut(&mut Self, CompilerInvocation) -> Status,
    ) -> Status {
        let variable = match stage {
            "cpp" => "ac_cpp",
            "compile" => "ac_compile",
            _ => "ac_link",
        };
        let mut command = self.read_text(variable);
        command.push(if stage == "cpp" { " conftest.$ac_ext" } else { "" });
        let commands = self.enumerate_strings(&command);
        self.run_cases(commands, |this, command| {
            let script = shell::parse_script(&command.into(), this.cursor.line).unwrap_or_default();
            let fields = match script.as_slice() {
                [shell::Command { kind: CommandKind::Simple { words, .. }, .. }] => {
                    this.expand_fields(words)
                }
                _ => Vec::new(),
            };
            let mut has_no_name = ALWAYS;
            let mut cases = Vec::new();
            // The first field that is present names the compiler.
            for (index, field) in fields.iter().enumerate() {
                for (guard, name) in this.enumerate_strings(&field.text) {
                    let guard =
                        this.diagram().and(has_no_name, this.diagram().and(field.guard, guard));
                    cases.push((guard, text::parse_symbol(&name).zip(Some(index + 1))));
                }
                has_no_name = this.diagram().and_not(has_no_name, field.guard);
                if this.diagram().excludes(this.path_condition, has_no_name) {
                    break;
                }
            }
            cases.push((has_no_name, None));
            this.run_cases(cases, |this, compiler| {
                let invocation =
                    compiler.and_then(|(symbol, start)| match this.analysis.get_kind(symbol) {
                        VariableKind::Compiler(language) => {
                            this.parse_invocation(*language, &fields[start..])
                        }
                        _ => None,
                    });
                let Some(mut invocation) = invocation else {
                    return this.make_unknown_guard("a run of another compiler, for").into();
                };
                this.add_werror_flags(&mut invocation);
                callback(this, invocation)
            })
        })
    }

    /// With `AC_LANG_WERROR`, any compiler diagnostic is a failure.
    fn add_werror_flags(&mut self, invocation: &mut CompilerInvocation) {
        let language = if invocation.context.is_cxx { "cxx" } else { "c" };
        let mut werror_settings = self.read_text(&format!("ac_{language}_werror_flag"));
        if invocation.stage == Stage::Preprocess {
            werror_settings.append(&self.read_text(&format!("ac_{language}_preproc_warn_flag")));
        }
        let allows_warnings = self.test_empty(&werror_settings);
        let rejects_warnings = self.diagram().not(allows_warnings);
        if rejects_warnings != NEVER {
            invocation.context.flags.push((rejects_warnings, "-Werror".into()));
            if invocation.stage == Stage::Link {
                invocation
                    .context
                    .link_flags
                    .push((rejects_warnings, "-Wl,--fatal-warnings".into()));
            }
        }
    }

    fn try_program(&mut self, stage: &str) -> Status {
        self.for_each_invocation(stage, &mut |this, mut invocation| {
            invocation.output = invocation.output.or((stage == "cpp").then(|| "conftest.i".into()));
            let program = this.read_program(&invocation);
            if stage == "run" {
                return this.run_test_program(&program, invocation.context, &[]);
            }
            let success = this.probe_compilation(invocation.stage, &program, &invocation.context);
            this.record_artifact(invocation, program, success);
            Status { success, failure_code: Some("1".into()) }
        })
    }

    /// Returns the context of a standard check, if it is the same under the entire path condition.
    fn get_uniform_context(
        &mut self,
        stage: &str,
        prologue: &SymbolicText,
    ) -> Option<ProbeContext> {
        let (mut uniform_context, path_condition) = (None, self.path_condition);
        self.for_each_invocation(stage, &mut |this, invocation| {
            uniform_context =
                Some(invocation.context).filter(|_| this.path_condition == path_condition);
            ALWAYS.into()
        });
        let mut context = uniform_context.filter(|context| !self.may_fail_on_warnings(context))?;
        self.parse_prologue(prologue, &mut context).map(|()| context)
    }

    fn run_standard_check(&mut self, function: &str, arguments: &[SymbolicText]) -> Option<Status> {
        let mut arguments = arguments.to_vec();
        if function == "check_member" && arguments.len() > 2 {
            let member = arguments.remove(1);
            arguments[0].push(".");
            arguments[0].append(&member);
        }
        let make_check: fn(String) -> Check = match function {
            "check_header_compile" | "check_header_mongrel" => Check::Header,
            "check_func" => Check::Function,
            "check_decl" => Check::Declaration,
            "check_type" => Check::Type,
            "check_member" => Check::Member,
            "compute_int" => Check::Integer,
            _ => return None,
        };
        let [subject, variable, rest @ ..] = arguments.as_slice() else { return None };
        let stage = if function == "check_func" { "link" } else { "compile" };
        let context = self.get_uniform_context(stage, &rest.first().cloned().unwrap_or_default());
        if function == "compute_int" && context.is_none() {
            return Some(self.compute_integer_by_running(
                subject,
                variable.to_constant()?.into(),
                rest.first()?,
            ));
        }
        let context = context?;
        let mut variable_and_subject = variable.clone();
        variable_and_subject.push(" ");
        variable_and_subject.append(subject);
        let cases = self.enumerate_strings(&variable_and_subject);
        Some(self.run_cases(cases, |this, variable_and_subject| {
            let (variable, subject) =
                variable_and_subject.split_once(' ').unwrap_or((&variable_and_subject, ""));
            let (variable, check) = (Rc::from(variable), make_check(subject.to_owned()));
            let context = context.clone();
            if let Check::Integer(expression) = &check {
                return this.compute_integer(expression, &variable, context).into();
            }
            let is_cached = this.read_variable(&variable).is_set;
            this.with_guard(this.diagram().not(is_cached), |this| {
                this.probes.description = None;
                let found_guard = this.test_check(check, context);
                this.assign_variable(&variable, this.format_yes_no(found_guard));
            });
            ALWAYS.into()
        }))
    }

    fn compute_integer(
        &mut self,
        expression: &str,
        variable: &Rc<str>,
        context: ProbeContext,
    ) -> Guard {
        let type_name = expression
            .strip_prefix("(long int) (sizeof (")
            .and_then(|operand| operand.strip_suffix("))"));
        let check =
            type_name.map_or(Check::Integer(expression.into()), |name| Check::SizeOf(name.into()));
        let probe = self.add_probe(check, context);
        let is_basic = type_name
            .is_some_and(|name| name.split(' ').all(|token| BASIC_TYPE_TOKENS.contains(&token)));
        let (success, value) = (
            if is_basic { ALWAYS } else { self.get_success_guard(probe) },
            self.get_probe_value(probe, ""),
        );
        self.with_guard(success, |this| this.assign_variable(variable, value));
        success
    }

    /// Computes `expression` by running a program, for a `prologue` that contains more than
    /// directives.
    fn compute_integer_by_running(
        &mut self,
        expression: &SymbolicText,
        variable: Rc<str>,
        prologue: &SymbolicText,
    ) -> Status {
        let mut program = prologue.clone();
        program.push("\n#include <stdio.h>\nint main (void)\n{\n  printf (\"%ld\", (long) (");
        program.append(expression);
        program.push("));\n  return 0;\n}\n");
        self.for_each_invocation("link", &mut |this, invocation| {
            let probe = this.add_probe(Check::Prints(program.clone()), invocation.context);
            let (success, value) = (this.get_success_guard(probe), this.get_probe_value(probe, ""));
            this.with_guard(success, |this| this.assign_variable(&variable, value));
            success.into()
        })
    }
}
