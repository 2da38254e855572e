//! Models the external programs that a script runs: file utilities, text filters and unknown
//! commands.

use gantry_config::manifest::Glob;

use super::builtins::PrefixAssignments;
use super::file_system::{DIRECTORY_MARKER, SYMLINK_MARKER};
use super::files::CONFDEFS_MARKER;
use super::{Status, SymbolicInterpreter};
use crate::analysis::{Check, ProbeContext, SOURCE_DIR, VariableKind};
use crate::decision_diagram::{ALWAYS, Guard, NEVER};
use crate::filters::{self, Filter};
use crate::text::{self, Segment, SymbolicText};

/// The prefixes of the `sed` scripts with which Autoconf converts a string to a variable name.
const VARIABLE_NAME_SED_PREFIXES: [&str; 2] = ["y%*+%pp%;", "s/[^a-zA-Z0-9_]/_/g;"];

impl SymbolicInterpreter {
    pub fn run_program(
        &mut self,
        path: &str,
        arguments: &[SymbolicText],
        prefix: &PrefixAssignments,
    ) -> Status {
        let recorded_invocation = self.record_invocation(path, arguments, prefix);
        if let Some(status) =
            recorded_invocation.or_else(|| self.run_artifact(path, arguments, prefix))
        {
            return status;
        }
        let name = self.get_program_name(path);
        let strings: Option<Vec<_>> =
            arguments.iter().map(SymbolicText::to_unconditional).collect();
        let operands: Vec<_> =
            strings.iter().flatten().filter(|argument| !argument.starts_with('-')).collect();
        match (name.as_str(), operands.as_slice()) {
            ("rm", _) => {
                for argument in arguments {
                    let cases = self.enumerate_strings(argument);
                    self.run_cases(cases, |this, pattern| {
                        this.remove_files(&pattern);
                        ALWAYS.into()
                    });
                }
            }
            ("cat", _) if let Some(strings) = &strings => {
                let stdin_operand = ["-".to_owned()];
                for argument in if strings.is_empty() { &stdin_operand[..] } else { strings } {
                    let content = if argument == "-" {
                        self.io.read_stdin(self.diagram(), self.path_condition)
                    } else {
                        self.read_file(argument)
                    };
                    self.write_stdout(&content);
                }
            }
            ("cp" | "mv", [source, destination]) => {
                let content = self.read_file(source);
                let target = self.open_output(destination, false);
                self.write_stream(target, &content);
                if name == "mv" {
                    self.remove_files(source);
                }
            }
            ("touch" | "mkdir", names)
                if strings.iter().flatten().count() == names.len()
                    && names.iter().all(|name| !name.contains('/'))
                    && !names.is_empty() =>
            {
                for file in names {
                    let content = if name == "mkdir" {
                        DIRECTORY_MARKER.into()
                    } else {
                        self.get_written_file(file).text
                    };
                    self.write_file(file, content.into());
                }
            }
            ("ln", [target, link])
                if strings.iter().flatten().any(|argument| argument == "-s")
                    && !link.contains('/') =>
            {
                self.write_file(link, format!("{SYMLINK_MARKER}{target}").as_str().into());
            }
            ("cd", [directory]) => {
                let directory = self.resolve_path(directory);
                self.assign_variable(&"PWD".into(), directory);
            }
            ("cd", _) => {
                let directory = self.make_unknown_text("the directory of");
                self.assign_variable(&"PWD".into(), directory);
            }
            ("pwd", _) => {
                let mut directory = self.read_text("PWD");
                directory.push("\n");
                self.write_stdout(&directory);
            }
            ("awk", _) if self.cursor.source.contains("$as_awk_strverscmp") => {
                return self.compare_versions();
            }
            ("which" | "command" | "type", [program])
                if self.is_path_lookup(&name, strings.as_deref()) && !program.contains('/') =>
            {
                let probe =
                    self.add_probe(Check::Program((*program).clone()), ProbeContext::default());
                return self.print_probe_value(probe, "");
            }
            ("readlink" | "realpath", _) => return self.defer_argument_filter(&name, arguments),
            ("pkg-config" | "pkgconf", _) => return self.run_pkg_config(arguments, prefix),
            _ if filters::PROGRAM_NAMES.contains(&name.as_str()) => {
                let cases = self.enumerate_concrete_values(arguments);
                return self.run_cases(cases, |this, strings| {
                    match strings.and_then(|strings| {
                        Some((filters::parse_filter(&name, &strings)?, strings))
                    }) {
                        Some((filter, strings)) => this.run_filter(&name, &strings, &filter),
                        None => this.defer_argument_filter(&name, arguments),
                    }
                });
            }
            _ => {
                return self
                    .run_query_command(path, arguments, prefix)
                    .unwrap_or_else(|| self.run_unmodeled_command(arguments));
            }
        }
        ALWAYS.into()
    }

    fn is_path_lookup(&self, name: &str, arguments: Option<&[String]>) -> bool {
        match (name, arguments.unwrap_or_default()) {
            ("which", [_]) => true,
            ("type", [_]) => !self.io.is_consumed(1),
            (_, [option, _]) => {
                matches!((name, option.as_str()), ("command", "-v") | ("type", "-p" | "-P"))
            }
            _ => false,
        }
    }

    /// Models an arbitrary command: its output and status are unknown, but it cannot change shell
    /// variables.
    pub fn run_unmodeled_command(&mut self, arguments: &[SymbolicText]) -> Status {
        for argument in arguments.iter().map(SymbolicText::concat_segments) {
            let argument = argument.trim_start_matches("./");
            if !argument.starts_with('-')
                && let Some(name) = argument.split('/').next()
            {
                self.file_system.unmodeled_names.insert(name.to_owned());
            }
            if argument == "confdefs.h" {
                self.record_untranslated("the use of `confdefs.h` by", true);
            }
        }
        let is_silent = ["touch ", "mkdir ", "rmdir ", "ln "]
            .iter()
            .any(|name| self.cursor.source.starts_with(name));
        self.write_unknown_output(if is_silent { &[2] } else { &[1, 2] });
        self.make_unknown_guard("the success of").into()
    }

    fn run_filter(&mut self, name: &str, arguments: &[String], filter: &Filter) -> Status {
        if let [file] = filter.files.as_slice()
            && file.starts_with('/')
            && !file.starts_with(SOURCE_DIR)
            && filter.search.is_some()
        {
            return self.probe_command(name, arguments, SymbolicText::default());
        }
        let mut input = if filter.reads_input && filter.files.is_empty() {
            self.io.read_stdin(self.diagram(), self.path_condition)
        } else {
            SymbolicText::default()
        };
        for file in &filter.files {
            input.append(&self.read_file(file));
        }
        if input.concat_segments().contains(CONFDEFS_MARKER) {
            return self.run_unmodeled_command(&[]);
        }
        if let Some(search) =
            filter.search.as_ref().filter(|search| search.is_quiet || !self.io.is_consumed(1))
        {
            if let Some(match_guard) = search
                .expression
                .as_ref()
                .and_then(|expression| self.search_preprocessed_output(&input, expression))
            {
                return match_guard.into();
            }
            if let Some(literal) = &search.literal {
                return self
                    .test_match(&input, &format!("*{}*", Glob::escape(literal)).as_str().into())
                    .into();
            }
        }
        if let Some(status) = self.filter_lines(name, arguments, filter, &input) {
            return status;
        }
        let cases = match self.substitute_filter_symbols(name, arguments, &input) {
            Some(cases) => {
                cases.into_iter().map(|(guard, input)| (guard, Some(vec![input]))).collect()
            }
            None => self.enumerate_concrete_values(std::slice::from_ref(&input)),
        };
        self.run_cases(cases, |this, concrete_inputs| {
            let Some((output, success)) =
                concrete_inputs.and_then(|concrete_inputs| (filter.apply)(&concrete_inputs[0]))
            else {
                return this.defer_filter(name, arguments, filter, &input);
            };
            this.diagram().consume_steps(output.len() / 64);
            this.write_stdout(&output.as_str().into());
            Status { success: if success { ALWAYS } else { NEVER }, failure_code: Some("1".into()) }
        })
    }

    /// Filters conditional lines one at a time, instead of enumerating their combinations.
    fn filter_lines(
        &mut self,
        name: &str,
        arguments: &[String],
        filter: &Filter,
        input: &SymbolicText,
    ) -> Option<Status> {
        let is_simple = input.has_symbols()
            || input.enumerate_cases(self.diagram(), self.path_condition, 32).is_some();
        if is_simple || !filter.is_line_based && !matches!(name, "sort" | "uniq") {
            return None;
        }
        let diagram = self.diagram();
        let segments: Vec<_> =
            input.segments().iter().map(|segment| (segment.clone(), true)).collect();
        let mut lines = crate::field_splitting::split_fields(diagram, &segments, "\n")?;
        let (mut output, mut success) = (Vec::<(Guard, String)>::new(), NEVER);
        if name == "sort" {
            lines.sort_by(|left, right| left.1.cmp(&right.1));
        }
        // Duplicate lines are guaranteed to be adjacent only if the input is sorted.
        let is_unique = name == "uniq" || name == "sort" && !arguments.is_empty();
        if is_unique && !lines.is_sorted_by_key(|(_, line)| line) {
            return None;
        }
        for (guard, line) in lines {
            let (text, line_matches) = (filter.apply)(&line)?;
            success = if line_matches { diagram.or(success, guard) } else { success };
            match output.last_mut().filter(|(_, previous_text)| is_unique && *previous_text == text)
            {
                Some((previous_guard, _)) => *previous_guard = diagram.or(*previous_guard, guard),
                None => output.push((guard, text)),
            }
        }
        self.write_stdout(
            &output.into_iter().map(|(guard, text)| Segment { guard, text: text.into() }).collect(),
        );
        Some(if name.ends_with("grep") { success } else { ALWAYS }.into())
    }

    /// Models `AS_VERSION_COMPARE`, which exits with 1 for less and 2 for greater.
    fn compare_versions(&mut self) -> Status {
        let [left, right] = ["as_arg_v1", "as_arg_v2"].map(|name| self.read_text(name));
        let [left_is_version, right_is_version] =
            [&left, &right].map(|operand| self.test_match(operand, &"[0-9]*".into()));
        let are_versions = self.diagram().and(left_is_version, right_is_version);
        self.run_cases(
            [(are_versions, true), (self.diagram().not(are_versions), false)],
            |this, is_comparable| {
                if !is_comparable {
                    return this.run_unmodeled_command(&[]);
                }
                let (less, success) = (
                    this.defer_comparison(left.clone(), "<", right.clone()),
                    this.defer_comparison(left.clone(), "==", right.clone()),
                );
                Status {
                    success,
                    failure_code: Some(SymbolicText::if_then_else(
                        this.diagram(),
                        less,
                        &"1".into(),
                        &"2".into(),
                    )),
                }
            },
        )
    }

    /// Translates a filter into a probe, for an `input` that is unknown until configure time.
    fn defer_filter(
        &mut self,
        name: &str,
        arguments: &[String],
        filter: &Filter,
        input: &SymbolicText,
    ) -> Status {
        let input = input.simplify_under(self.diagram(), self.path_condition);
        let can_fail = name.ends_with("grep");
        let status = if self.has_unknown(&input) || can_fail && filter.search.is_none() {
            self.run_unmodeled_command(&[])
        } else {
            let arguments: Vec<_> = arguments
                .iter()
                .filter(|argument| !filter.files.contains(argument))
                .cloned()
                .collect();
            self.probe_command(name, &arguments, input)
        };
        if can_fail { status } else { ALWAYS.into() }
    }

    /// Translates a program such as `basename` into a probe, for `arguments` that are unknown until
    /// configure time.
    fn defer_argument_filter(&mut self, name: &str, arguments: &[SymbolicText]) -> Status {
        let is_pure = matches!(name, "basename" | "dirname" | "readlink" | "realpath");
        let mut line = SymbolicText::default();
        for argument in arguments {
            line.append(argument);
            line.push("\0");
        }
        let cases = self.enumerate_strings(&line);
        let status = self.run_cases(cases, |this, line| {
            if !is_pure || this.has_unknown(&line.as_str().into()) {
                return this.run_unmodeled_command(&[]);
            }
            let strings: Vec<_> = line.split_terminator('\0').map(String::from).collect();
            this.probe_command(name, &strings, SymbolicText::default())
        });
        if matches!(name, "basename" | "dirname") { ALWAYS.into() } else { status }
    }

    /// Returns substitute inputs for the few `sed` and `tr` scripts that can be applied to text
    /// with symbols.
    fn substitute_filter_symbols(
        &mut self,
        name: &str,
        arguments: &[String],
        input: &SymbolicText,
    ) -> Option<Vec<(Guard, String)>> {
        if !input.has_symbols() || !matches!(name, "sed" | "tr") {
            return None;
        }
        let script = arguments
            .iter()
            .filter(|argument| *argument != "-e")
            .cloned()
            .collect::<Vec<_>>()
            .join("|");
        let makes_name = VARIABLE_NAME_SED_PREFIXES.iter().any(|prefix| script.starts_with(prefix));
        let splits_commas = matches!(script.as_str(), "s/,/ /g" | ",| ");
        let mut cases = self.enumerate_strings(input);
        for (_, case) in &mut cases {
            for symbol in text::find_symbols(&case.clone()) {
                let replacement = match self.analysis.get_kind(symbol) {
                    VariableKind::Compiler(gantry_probes::Language::C) if makes_name => {
                        "cc".to_owned()
                    }
                    _ if makes_name => format!("symbol{}", symbol.0),
                    VariableKind::Option(option) if splits_commas && option.default.is_some() => {
                        text::encode_symbol(self.add_variable(VariableKind::OptionItems(symbol)))
                            .into()
                    }
                    // Gantry passes the user's flags to the compiler unchanged.
                    VariableKind::UserFlags(_)
                        if !script.contains(".*") && !script.contains("-n") =>
                    {
                        continue;
                    }
                    _ => return None,
                };
                *case = case.replace(text::encode_symbol(symbol), &replacement);
            }
        }
        Some(cases)
    }
}
