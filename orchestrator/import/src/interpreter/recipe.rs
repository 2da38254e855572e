//! Interprets a line of a makefile recipe to determine which programs it would run.

use camino::Utf8Path;
use gantry_base::normalize_path;

use super::builtins::PrefixAssignments;
use super::file_system::VirtualFileSystem;
use super::{Status, SymbolicInterpreter};
use crate::analysis::{Analysis, BUILD_DIR, GuardedArguments, SOURCE_DIR, VariableKind};
use crate::decision_diagram::{ALWAYS, Guard, Variable};
use crate::filters;
use crate::text::{self, SymbolicText};

/// A placeholder for `$(DESTDIR)`.
pub const DESTDIR: &str = "/\u{E006}";

/// One run of an external program.
pub struct ProgramInvocation {
    pub guard: Guard,
    pub arguments: Vec<String>,
    pub directory: String,
    /// The environment variables that the recipe line sets.
    pub environment: Vec<(String, SymbolicText)>,
}

#[derive(Default)]
pub struct RecipeTrace {
    /// The invocations that depend on no unknown value.
    pub invocations: Vec<ProgramInvocation>,
    /// The source of the first construct that could not be interpreted.
    pub unknown: Option<String>,
    /// The files below [`DESTDIR`].
    installed_files: GuardedArguments,
}

/// Interprets `line` under `path_condition`, in the subdirectory `directory` of the build
/// directory.
pub fn interpret_recipe(
    analysis: &mut Analysis,
    root: &Utf8Path,
    directory: &Utf8Path,
    (path_condition, line): (Guard, &SymbolicText),
    installed_files: GuardedArguments,
) -> RecipeTrace {
    let (variable_count, untranslated_count) =
        (analysis.variables.len(), analysis.untranslated_commands.len());
    let mut interpreter = SymbolicInterpreter {
        analysis: std::mem::take(analysis),
        file_system: VirtualFileSystem::new(root),
        path_condition,
        recipe_trace: Some(RecipeTrace { installed_files, ..RecipeTrace::default() }),
        ..SymbolicInterpreter::default()
    };
    for (name, base_directory) in [("PWD", BUILD_DIR), ("srcdir", SOURCE_DIR)] {
        interpreter.assign_variable(
            &name.into(),
            format!("{base_directory}/{directory}").trim_end_matches('/'),
        );
    }
    interpreter.run_subshell(|this| this.run_eval(std::slice::from_ref(line)));
    let mut trace = interpreter.recipe_trace.take().unwrap_or_default();
    *analysis = interpreter.analysis;
    analysis.untranslated_commands.truncate(untranslated_count);
    let new_variables =
        (variable_count..analysis.variables.len()).map(|index| Variable(index as u32));
    trace.unknown =
        text::find_symbols(&line.concat_segments()).chain(new_variables).find_map(|variable| {
            match analysis.get_kind(variable) {
                VariableKind::Unknown { description, .. } => {
                    Some(description.split('`').nth(1).unwrap_or(description).to_owned())
                }
                _ => None,
            }
        });
    let is_unknown = |variable: Variable| analysis.is_unknown(variable);
    trace.invocations.retain(|invocation| {
        let guard_variables = analysis
            .diagram
            .get_support(invocation.guard)
            .into_iter()
            .filter(|variable| variable.0 as usize >= variable_count);
        !guard_variables
            .chain(text::find_symbols(&(invocation.arguments.concat() + &invocation.directory)))
            .any(is_unknown)
    });
    for invocation in &mut trace.invocations {
        invocation
            .environment
            .retain(|(_, value)| !text::find_symbols(&value.concat_segments()).any(is_unknown));
    }
    trace
}

impl SymbolicInterpreter {
    /// In a recipe, records a run of `program`, unless it only computes text or changes directory.
    pub fn record_invocation(
        &mut self,
        program: &str,
        arguments: &[SymbolicText],
        prefix: &PrefixAssignments,
    ) -> Option<Status> {
        self.recipe_trace.as_ref()?;
        let name = self.get_program_name(program);
        if matches!(&*name, "cd" | "pwd" | "cat") || filters::PROGRAM_NAMES.contains(&&*name) {
            return None;
        }
        let mut command_line = SymbolicText::from(program);
        for argument in arguments {
            command_line.push("\0");
            command_line.append(argument);
        }
        let mut names: Vec<_> = self.environment.exported.iter().cloned().collect();
        names.sort();
        let exported_variables =
            names.into_iter().map(|name| (name.clone(), self.read_text(&name)));
        let variables = exported_variables.chain(prefix.iter().cloned());
        let environment: Vec<_> =
            variables.map(|(name, value)| (name.to_string(), value)).collect();
        for (guard, command_line) in self.enumerate_strings(&command_line) {
            let invocation = ProgramInvocation {
                guard: self.diagram().and(self.path_condition, guard),
                arguments: command_line.split('\0').map(String::from).collect(),
                directory: self.resolve_path(".").to_string(),
                environment: environment.clone(),
            };
            self.recipe_trace.as_mut()?.invocations.push(invocation);
        }
        self.write_unknown_output(&[1]);
        Some(ALWAYS.into())
    }

    /// In a recipe, evaluates a file test on a `path` below [`DESTDIR`].
    pub fn test_installed_path(&mut self, operator: &str, path: &str) -> Option<Guard> {
        self.recipe_trace.as_ref()?;
        let path = normalize_path(Utf8Path::new(&*self.resolve_path(path)));
        let path = path.as_str().strip_prefix(DESTDIR)?;
        let is_match = |(_, file): &&(Guard, String)| match operator {
            "-d" => Utf8Path::new(file).ancestors().skip(1).any(|directory| directory == path),
            _ => file == path,
        };
        let guards: Vec<_> = self
            .recipe_trace
            .as_ref()?
            .installed_files
            .iter()
            .filter(is_match)
            .map(|(guard, _)| *guard)
            .collect();
        if guards.is_empty() {
            // The makefile of another directory may have installed it.
            return Some(self.make_unknown_guard("the result of"));
        }
        Some(self.diagram().or_all(guards))
    }
}
