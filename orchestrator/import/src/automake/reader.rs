//! Reads a `Makefile.am` and its includes into a [`Makefile`], tracking conditionals.

use std::rc::Rc;

use camino::{Utf8Path, Utf8PathBuf};
use gantry_base::normalize_path;
use gantry_config::manifest::make_relative;
use gantry_diagnostics::diagnostic::Result;

use super::importer::Importer;
use super::location::{Location, MAX_DEPTH, check_nesting};
use super::makefile::{MakeVariable, Makefile, Rule};
use super::notes::abbreviate_text;
use super::syntax::{Assignment, Statement, canonicalize_name, parse_statements};
use crate::analysis::{VariableKind, YES};
use crate::decision_diagram::{ALWAYS, Guard, NEVER};
use crate::text::SymbolicText;

impl Importer<'_> {
    /// Reads `file`, which is relative to the project root. Errors point at `referrer`.
    pub fn read_makefile(&mut self, file: &Utf8Path, referrer: &Location) -> Result<Makefile> {
        let dir = file.parent().unwrap_or(file).to_owned();
        let substituted_names = match self.makefiles.first() {
            Some(first) => first.substituted_names.clone(),
            None => Rc::new(self.analysis.outputs.keys().cloned().collect()),
        };
        let mut makefile = Makefile { dir, substituted_names, ..Makefile::default() };
        self.read_statements(&mut makefile, &mut vec![file.to_owned()], ALWAYS, referrer)?;
        Ok(makefile)
    }

    /// Reads the last file of `include_stack` into `makefile`, under `outer_guard`.
    fn read_statements(
        &mut self,
        makefile: &mut Makefile,
        include_stack: &mut Vec<Utf8PathBuf>,
        outer_guard: Guard,
        referrer: &Location,
    ) -> Result<()> {
        let file = include_stack.last().cloned().unwrap_or_default();
        let text =
            expand_directory_placeholders(&self.read_text(&file, referrer)?, &file, &makefile.dir);
        self.charge_steps(text.len() / 32 + 100, referrer)?;
        let (name, mut condition) = (Rc::<str>::from(file.as_str()), outer_guard);
        // The enclosing guard and the location of each unclosed `if`.
        let mut branches: Vec<(Guard, Location)> = Vec::new();
        let mut in_rule = false;
        for (line, statement) in parse_statements(&text) {
            let location = Location { file: name.clone(), line };
            let make_unmatched_error =
                |keyword| location.make_error(format!("`{keyword}` has no `if`"));
            match statement {
                Statement::If { .. } if branches.len() == MAX_DEPTH => {
                    let message = format!("conditionals are nested more than {MAX_DEPTH} deep");
                    return Err(location.make_error(message).into());
                }
                Statement::If { conditional, is_positive } => {
                    let test = self.get_conditional_guard(&conditional, &location)?;
                    branches.push((condition, location.clone()));
                    let test = if is_positive { test } else { self.diagram().not(test) };
                    condition = self.diagram().and(condition, test);
                }
                Statement::Else => {
                    let (enclosing_guard, _) =
                        branches.last().ok_or_else(|| make_unmatched_error("else"))?;
                    condition = self.diagram().and_not(*enclosing_guard, condition);
                }
                Statement::EndIf => {
                    condition = branches.pop().ok_or_else(|| make_unmatched_error("endif"))?.0
                }
                Statement::Assign { name, operator, value } => {
                    self.assign_variable(
                        makefile,
                        (&self.expand_variable_name(name), operator, &value),
                        condition,
                        &location,
                    );
                }
                Statement::Export(name) => makefile.exports.push((condition, name)),
                Statement::Rule { targets, prerequisites } => {
                    let (recipe, location) = (Vec::new(), location.clone());
                    makefile.rules.push(Rule {
                        condition,
                        targets,
                        prerequisites,
                        recipe,
                        location,
                    });
                    in_rule = true;
                }
                Statement::Recipe(command) => {
                    if in_rule && let Some(rule) = makefile.rules.last_mut() {
                        rule.recipe.push((condition, command));
                    }
                }
                Statement::Include(operand) => match resolve_include(&operand, &makefile.dir) {
                    Some(path) => {
                        check_nesting(include_stack, &path, "includes", &location)?;
                        include_stack.push(path);
                        self.read_statements(makefile, include_stack, condition, &location)?;
                        include_stack.pop();
                    }
                    None => self.report_unsupported_line(&format!("include {operand}"), &location),
                },
                Statement::Other(line) => {
                    self.report_unsupported_line(&line, &location);
                    in_rule = false;
                }
            }
            self.charge_steps(1, &location)?;
        }
        match branches.pop() {
            Some((_, location)) => Err(location.make_error("this `if` has no `endif`").into()),
            None => Ok(()),
        }
    }

    fn report_unsupported_line(&mut self, line: &str, location: &Location) {
        let description = format!("`{}`", abbreviate_text(line));
        // These lines have no effect unless another line depends on them, which is then reported.
        if ["unexport ", "-include "].iter().any(|prefix| line.starts_with(prefix)) {
            self.report_unused(location, description);
        } else {
            self.report_untranslated(location, description);
        }
    }

    /// Expands the constant substitutions in a variable name such as `libfoo_@API@_a_SOURCES`.
    fn expand_variable_name(&self, name: String) -> String {
        if !name.contains('@') {
            return name;
        }
        let expand_part = |(index, part): (usize, &str)| match index % 2 {
            0 => Some(part.to_owned()),
            _ => Some(canonicalize_name(&self.analysis.outputs.get(part)?.to_constant()?)),
        };
        name.split('@').enumerate().map(expand_part).collect::<Option<String>>().unwrap_or(name)
    }

    /// Returns a guard on a dedicated variable for the conditional `name`, so that the manifest can
    /// refer to the conditional by name.
    fn get_conditional_guard(&mut self, name: &str, location: &Location) -> Result<Guard> {
        let definition = match (name, self.analysis.conditionals.get(name)) {
            (_, Some(definition)) => *definition,
            ("TRUE", _) => ALWAYS,
            ("FALSE", _) => NEVER,
            _ => {
                let error = location.make_error(format!("`configure` has no conditional `{name}`"));
                return Err(error.hint("add an `AM_CONDITIONAL`, and run `autoreconf`").into());
            }
        };
        if definition == ALWAYS || definition == NEVER {
            return Ok(definition);
        }
        let add_variable = || {
            self.analysis
                .add_variable(VariableKind::AutomakeConditional(name.to_owned(), definition), 0)
        };
        let variable = *self.conditionals.entry(name.to_owned()).or_insert_with(add_variable);
        Ok(self.diagram().make_literal(variable, YES))
    }

    fn assign_variable(
        &self,
        makefile: &mut Makefile,
        (name, operator, value): (&str, Assignment, &str),
        condition: Guard,
        location: &Location,
    ) {
        let diagram = self.diagram();
        let variable = makefile.variables.entry(name.to_owned()).or_insert_with(|| {
            let defined_guard =
                if self.analysis.outputs.contains_key(name) { ALWAYS } else { NEVER };
            MakeVariable {
                text: SymbolicText::with_guard(defined_guard, format!("@{name}@")),
                defined: defined_guard,
                location: location.clone(),
            }
        });
        let condition = match operator {
            Assignment::IfUnset => diagram.and_not(condition, variable.defined),
            _ => condition,
        };
        if operator == Assignment::Append {
            variable.text.append(&SymbolicText::with_guard(condition, format!(" {value}")));
        } else {
            diagram.consume_steps(variable.text.segments().len());
            variable.text = variable.text.map_guards(|guard| diagram.and_not(guard, condition));
            variable.text.append(&SymbolicText::with_guard(condition, value));
        }
        variable.defined = diagram.or(variable.defined, condition);
    }
}

/// Returns the path of an `include` operand that Automake resolves, or `None` if only make can.
fn resolve_include(operand: &str, dir: &Utf8Path) -> Option<Utf8PathBuf> {
    let path = match operand.split_once('/') {
        Some(("$(top_srcdir)", rest)) => rest.into(),
        Some(("$(srcdir)", rest)) => dir.join(rest),
        _ => dir.join(operand),
    };
    let is_literal = path.is_relative() && !path.as_str().contains(['$', ' ', '@']);
    is_literal.then(|| normalize_path(&path))
}

/// Expands `%D%`, `%C%` and their long forms to the directory of the included `file`.
fn expand_directory_placeholders(text: &str, file: &Utf8Path, dir: &Utf8Path) -> String {
    let relative_dir = make_relative(dir, file.parent().unwrap_or(dir));
    let canonical = canonicalize_name(relative_dir.as_str());
    let replacements = [
        ("%D%", relative_dir.as_str(), "/"),
        ("%reldir%", relative_dir.as_str(), "/"),
        ("%C%", &canonical, "_"),
        ("%canon_reldir%", &canonical, "_"),
    ];
    replacements.iter().fold(text.to_owned(), |text, (name, value, separator)| match *value {
        "" => text.replace(&format!("{name}{separator}"), "").replace(name, "."),
        _ => text.replace(name, value),
    })
}
