//! The top level of a `configure` script: selects the part to interpret and collects its results.

use std::rc::Rc;

use camino::Utf8Path;
use gantry_diagnostics::diagnostic::{Diagnostic, Result};

use super::file_system::VirtualFileSystem;
use super::{SymbolicInterpreter, options, presets};
use crate::analysis::{Analysis, ProjectOption, SOURCE_DIR, Template};
use crate::decision_diagram::{ALWAYS, NEVER};
use crate::make_origin;
use crate::shell::{self, Command, CommandKind, PartKind};
use crate::text::SymbolicText;

/// The first command after argument parsing, `--help` and the creation of `config.log`.
const BODY_START: &str = "rm -f -r conftest* confdefs.h";

/// The first command of the part that writes `config.status`.
const BODY_END: &str = ": \"${CONFIG_STATUS=./config.status}\"";

pub fn analyze_configure(root: &Utf8Path, text: &str) -> Result<Analysis> {
    let script = shell::parse_script(&text.into(), 1).map_err(|error| {
        Diagnostic::error(format!("cannot read `configure`: {}", error.message))
            .with_origin(&make_origin(error.line))
    })?;
    let find_command = |source: &str| script.iter().position(|command| command.source() == source);
    let Some((start, end)) =
        find_command(BODY_START).zip(find_command(BODY_END)).filter(|(start, end)| start < end)
    else {
        return Err(Diagnostic::error(
            "`configure` does not have the structure that Autoconf generates",
        )
        .hint("run `autoreconf --force`, and check that `configure.ac` reaches `AC_OUTPUT`")
        .into());
    };
    let mut interpreter = SymbolicInterpreter {
        file_system: VirtualFileSystem::new(root),
        path_condition: ALWAYS,
        ..SymbolicInterpreter::default()
    };
    for command in script[..start].iter().filter(|command| is_definition(command)) {
        interpreter.run_command(command);
    }
    interpreter.install_presets();
    interpreter.declare_options(text);
    interpreter.run_script(&script[start..end]);
    if interpreter.diagram().is_exhausted() {
        let (step_count, line) = interpreter.cursor.most_expensive_command;
        let line = if step_count > interpreter.diagram().step_count() / 50 {
            line
        } else {
            interpreter.cursor.line
        };
        return Err(crate::make_complexity_error().with_origin(&make_origin(line)).into());
    }
    interpreter.path_condition = ALWAYS;
    interpreter.collect_results();
    for file in &mut interpreter.analysis.files {
        let commands = text.split_once(&format!("\"{}\":F)", file.output));
        let commands = commands.and_then(|(_, rest)| rest.split(";;").next());
        file.is_executable = commands
            .is_some_and(|commands| commands.contains("chmod ") && commands.contains("+x "));
    }
    Ok(interpreter.analysis)
}

fn is_definition(command: &Command) -> bool {
    match &command.kind {
        CommandKind::Function { .. } => true,
        CommandKind::Simple { assignments, words } => {
            let mut parts = assignments.iter().flat_map(|(_, value)| value);
            words.is_empty() && !parts.any(|part| matches!(part.kind, PartKind::Substitution(_)))
        }
        _ => false,
    }
}

impl SymbolicInterpreter {
    fn read_name_list(&mut self, variable: &str) -> Vec<Rc<str>> {
        self.read_text(variable).concat_segments().split_whitespace().map(Rc::from).collect()
    }

    fn declare_options(&mut self, script: &str) {
        let mut documented_options = options::parse_help(script);
        let mut names = self.read_name_list("ac_user_opts");
        names.extend(["enable_shared", "enable_static"].map(Rc::from));
        // A variable that names a program or a package's flags only overrides a lookup, so it is
        // not imported as an option.
        let is_lookup_override = |name: &str| {
            ["ac_cv_prog_", "ac_cv_path_", "pkg_cv_"]
                .iter()
                .any(|prefix| script.contains(&format!("{prefix}{name}=")))
        };
        names.extend(
            self.read_name_list("ac_precious_vars")
                .into_iter()
                .filter(|name| !is_lookup_override(name)),
        );
        let list_reserved_names =
            || presets::RESERVED_OPTIONS.split(' ').chain(presets::RESERVED_VARIABLES.split(' '));
        for name in names
            .into_iter()
            .filter(|name| list_reserved_names().all(|reserved| reserved != &**name))
        {
            let help = documented_options.remove(&name).unwrap_or_default();
            let option = ProjectOption { variable: name.to_string(), ..help };
            self.options.declare_option(name, option);
        }
    }

    fn collect_results(&mut self) {
        let names = self.read_name_list("ac_subst_vars");
        for name in names.iter().rev() {
            let value = self.read_text(name);
            let is_substituted = |other: String| names.iter().any(|name| **name == other);
            match (name.strip_suffix("_TRUE"), name.strip_suffix("_FALSE")) {
                (Some(conditional), _) if is_substituted(format!("{conditional}_FALSE")) => {
                    let condition = self.test_empty(&value);
                    self.analysis.conditionals.insert(conditional.to_owned(), condition);
                }
                (_, Some(conditional)) if is_substituted(format!("{conditional}_TRUE")) => {}
                _ => drop(self.analysis.outputs.insert(name.to_string(), value)),
            }
        }
        // `AC_SUBST_FILE`: the variable names a file whose content replaces a template line.
        for name in self.read_name_list("ac_subst_files") {
            let (path, mut contents) = (self.read_text(&name), Vec::new());
            self.cursor.source = format!("AC_SUBST_FILE([{name}])");
            for (guard, path) in
                self.enumerate_strings(&path).into_iter().filter(|(_, path)| !path.is_empty())
            {
                let is_resolved =
                    self.get_written_file(&path).is_set != NEVER || path.starts_with('/');
                let path = if is_resolved { path } else { format!("{SOURCE_DIR}/{path}") };
                contents.push((guard, self.read_file(&path).trim_end(self.diagram(), &['\n'])));
            }
            self.analysis.outputs.insert(
                name.to_string(),
                SymbolicText::from_cases(&self.analysis.diagram, contents),
            );
        }
        self.analysis.files = self.collect_templates("ac_config_files");
        self.analysis.headers = self.collect_templates("ac_config_headers");
        self.analysis.pic_flags = self.read_text("lt_prog_compiler_pic");
        self.analysis.libobj_dir =
            self.read_text("ac_config_libobj_dir").to_constant().unwrap_or(".".into());
        self.analysis.default_prefix = self
            .read_text("ac_default_prefix")
            .to_constant()
            .filter(|prefix| prefix != "/usr/local");
        for (variable, macro_name) in
            [("subdirs", "AC_CONFIG_SUBDIRS"), ("ac_config_links", "AC_CONFIG_LINKS")]
        {
            let value = self.read_text(variable);
            let empty = self.test_empty(&value);
            self.cursor.source = value.concat_segments();
            if variable == "ac_config_links" || self.analysis.outputs.contains_key(variable) {
                self.with_guard(self.diagram().not(empty), |this| {
                    this.record_untranslated(&format!("`{macro_name}` with"), false)
                });
            }
        }
    }

    fn collect_templates(&mut self, variable: &str) -> Vec<Template> {
        let list: SymbolicText = self.read_text(variable);
        let mut templates: Vec<Template> = Vec::new();
        for (guard, item) in self.analysis.split_arguments(&list, self.cursor.line) {
            if crate::text::has_symbols(&item) {
                self.cursor.source.clone_from(&item);
                self.with_guard(guard, |this| {
                    this.record_untranslated("the generated file", false)
                });
                continue;
            }
            let make_relative =
                |path: &str| path.trim_start_matches(SOURCE_DIR).trim_start_matches('/').to_owned();
            let mut paths = item.split(':').map(make_relative);
            let output = paths.next().unwrap_or_default();
            let mut inputs: Vec<_> = paths.collect();
            if inputs.is_empty() {
                inputs.push(format!("{output}.in"));
            }
            match templates
                .iter_mut()
                .find(|existing| existing.output == output && existing.inputs == inputs)
            {
                Some(existing) => existing.guard = self.diagram().or(existing.guard, guard),
                None if guard != NEVER => {
                    templates.push(Template { guard, output, inputs, is_executable: false })
                }
                None => {}
            }
        }
        templates
    }
}
