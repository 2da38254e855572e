//! Translates runs of the test programs that the script has built into probes.
//!
//! A probe has no environment or input files, and returns only its success or its output. Setup and
//! result collection are therefore done by C code appended to the program.

use gantry_probes::header::format_c_string;

use super::builtins::PrefixAssignments;
use super::file_system::{DIRECTORY_MARKER, SYMLINK_MARKER, Stage};
use super::store::Value;
use super::{Status, SymbolicInterpreter, presets};
use crate::analysis::{Check, ProbeContext};
use crate::c_source;
use crate::decision_diagram::{ALWAYS, NEVER};
use crate::text::{self, SymbolicText};

const INSTRUMENTATION_HEADERS: &str = "
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>
";

const PRINT_STATUS_CODE: &str = r#"  int status = 0;
  if (fork () == 0) { close (1); return; }
  wait (&status);
  printf ("%d", WIFEXITED (status) ? WEXITSTATUS (status) : 128 + WTERMSIG (status));
  fflush (stdout);
  _exit (0);
"#;

/// Appends to `program` a function `name` that runs `statements`. `attribute` is `constructor` or
/// `destructor`.
fn instrument_program(
    program: &SymbolicText,
    attribute: &str,
    name: &str,
    statements: &SymbolicText,
) -> SymbolicText {
    let mut instrumented_program = program.clone();
    instrumented_program.push(&format!(
        "{INSTRUMENTATION_HEADERS}__attribute__ (({attribute})) static void {name} (void)\n{{\n"
    ));
    instrumented_program.append(statements);
    instrumented_program.push("}\n");
    instrumented_program
}

fn escape_c_string(value: &SymbolicText) -> SymbolicText {
    value.map_strings(|segment| {
        let escape = |character: char| match text::decode_symbol(character) {
            Some(_) => character.to_string(),
            None => format_c_string(&character.to_string())
                .strip_prefix('"')
                .and_then(|literal| literal.strip_suffix('"'))
                .unwrap_or("")
                .to_owned(),
        };
        segment.chars().map(escape).collect()
    })
}

/// Returns the names of the files that `program` may open.
pub fn find_file_names(program: &str) -> Vec<&str> {
    let quoted = program
        .split(['"', '<', '>'])
        .filter(|token| token.len() < 60 && !token.contains([' ', '\n']));
    let names = quoted.filter_map(|name| name.trim_start_matches("./").split('/').next());
    let mut names: Vec<_> =
        names.filter(|name| name.starts_with("conf") || name.contains('.')).collect();
    names.sort_unstable();
    names.dedup();
    names
}

impl SymbolicInterpreter {
    pub fn run_artifact(
        &mut self,
        path: &str,
        arguments: &[SymbolicText],
        prefix: &PrefixAssignments,
    ) -> Option<Status> {
        let file = Some(path)
            .filter(|path| path.starts_with("./"))
            .map(|path| self.get_written_file(path))?;
        let artifact = self
            .file_system
            .find_artifact(&file.text)
            .filter(|artifact| artifact.stage == Stage::Link && arguments.is_empty())?;
        let cases = [(file.is_set, Some(artifact)), (self.diagram().not(file.is_set), None)];
        Some(self.run_cases(cases, |this, artifact| match artifact {
            Some(artifact) => this.run_test_program(&artifact.program, artifact.context, prefix),
            None => Status { success: NEVER, failure_code: Some("127".into()) },
        }))
    }

    pub fn run_test_program(
        &mut self,
        program: &SymbolicText,
        context: ProbeContext,
        prefix: &PrefixAssignments,
    ) -> Status {
        if let Some(result) = program.to_unconditional().and_then(|source| {
            presets::evaluate_sanity_check(&c_source::minify_source(&source), false)
        }) {
            return self.diagram().and_not(result, self.cross_compiling).into();
        }
        let program_text = program.concat_segments();
        let mut setup_code = self.generate_setenv_calls(&program_text, prefix);
        for name in find_file_names(&program_text) {
            setup_code.append(&self.generate_file_setup(name));
        }
        let program = if setup_code.is_empty() {
            program.clone()
        } else {
            instrument_program(program, "constructor (101)", "prepare", &setup_code)
        };
        self.write_unknown_output(&[2]);
        if self.io.is_consumed(1) {
            let probe = self.add_probe(Check::Prints(program), context);
            return self.print_probe_value(probe, "");
        }
        let success = self.test_check(Check::Runs(program.clone()), context.clone());
        self.with_guard(success, |this| this.record_written_files(&program, &context));
        let failure_code = self.with_guard(self.diagram().not(success), |this| {
            let program = instrument_program(
                &program,
                "constructor",
                "print_status",
                &PRINT_STATUS_CODE.into(),
            );
            let probe = this.add_probe(Check::ExitStatus(program), context);
            let status = this.get_probe_value(probe, "");
            SymbolicText::if_then_else(
                this.diagram(),
                this.get_success_guard(probe),
                &status,
                &"1".into(),
            )
        });
        Status { success, failure_code }
    }

    fn generate_setenv_calls(&mut self, program: &str, prefix: &PrefixAssignments) -> SymbolicText {
        let mut names: Vec<_> = self.environment.exported.iter().cloned().collect();
        let reads_locale = program.contains("setlocale");
        names.retain(|name| {
            program.contains(&format!("\"{name}\"")) || reads_locale && name.starts_with("LC_")
        });
        names.sort();
        let exported_variables: Vec<_> =
            names.into_iter().map(|name| (name.clone(), self.read_text(&name))).collect();
        let mut statements = SymbolicText::default();
        for (name, value) in exported_variables.iter().chain(prefix) {
            statements.push(&format!("  setenv (\"{name}\", \""));
            statements.append(&escape_c_string(value));
            statements.push("\", 1);\n");
        }
        statements
    }

    fn generate_file_setup(&mut self, name: &str) -> SymbolicText {
        // Test programs open these only because they always exist, so the content is irrelevant.
        let Value { is_set, text: content } = match name {
            "confdefs.h" | "conftest.c" | "conftest.cpp" => Value::from("/* Any text. */\n"),
            _ => self.get_written_file(name),
        };
        let mut statements = Vec::new();
        for (guard, content) in self.enumerate_strings(&content) {
            let escape_text = |text: &str| escape_c_string(&text.into()).concat_segments();
            let statement = match content.strip_prefix(SYMLINK_MARKER) {
                Some(target) => {
                    format!("  if (symlink (\"{}\", \"{name}\")) _exit (1);\n", escape_text(target))
                }
                None if content == DIRECTORY_MARKER => {
                    format!("  if (mkdir (\"{name}\", 0777)) _exit (1);\n")
                }
                None => format!(
                    "  {{ FILE *file = fopen (\"{name}\", \"w\"); fputs (\"{}\", file); fclose (file); }}\n",
                    escape_text(&content)
                ),
            };
            statements.push((self.diagram().and(guard, is_set), statement.as_str().into()));
        }
        SymbolicText::from_cases(self.diagram(), statements)
            .simplify_under(self.diagram(), self.path_condition)
    }

    /// Models each file that `program` writes as the output of a second probe, which prints the
    /// file on exit.
    fn record_written_files(&mut self, program: &SymbolicText, context: &ProbeContext) {
        let program_text = program.concat_segments();
        let minified_source = c_source::minify_source(&program_text);
        let is_quiet = !c_source::find_identifiers(&program_text)
            .any(|identifier| matches!(identifier, "printf" | "puts" | "stdout"));
        for name in find_file_names(&program_text) {
            if is_quiet
                && minified_source.contains(&format!("fopen(\"{name}\",\"w"))
                && self.get_written_file(name).is_set != ALWAYS
            {
                let print_code = format!(
                    "  int byte;\n  FILE *file = fopen (\"{name}\", \"r\");\n  fflush (NULL);\n  while (file && (byte = getc (file)) != EOF) putchar (byte);\n"
                );
                let program = instrument_program(
                    program,
                    "destructor",
                    "print_file",
                    &print_code.as_str().into(),
                );
                let probe = self.add_probe(Check::Prints(program), context.clone());
                let content = self
                    .get_probe_value(probe, "")
                    .apply_guard(self.diagram(), self.get_success_guard(probe));
                self.write_file(name, content.into());
            }
        }
    }
}
