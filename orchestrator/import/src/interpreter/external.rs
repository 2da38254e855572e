//! Probes of the build machine that need no compiler: programs, packages and command output.

use super::builtins::PrefixAssignments;
use super::{Status, SymbolicInterpreter};
use crate::analysis::{Check, ProbeContext, VariableKind};
use crate::decision_diagram::{ALWAYS, Guard, NEVER, Variable};
use crate::text::{self, SymbolicText};

/// A placeholder that represents all directories of `PATH`.
pub const SEARCH_DIR: &str = "/\u{E002}";

/// Flags with which a program only prints information about itself.
const QUERY_FLAGS: [&str; 4] = ["--version", "-dumpversion", "-dumpfullversion", "-dumpmachine"];

impl SymbolicInterpreter {
    pub fn test_external_check(&mut self, check: Check) -> Guard {
        self.test_check(check, ProbeContext::default())
    }

    /// Returns the condition that `path` exists, if it names a program on `PATH`.
    pub fn test_program(&mut self, path: &str) -> Option<Guard> {
        if let Some((probe, _)) = self.find_program_probe(path) {
            return Some(self.get_success_guard(probe));
        }
        let name = path.strip_prefix(SEARCH_DIR)?.trim_start_matches('/');
        Some(if name.is_empty() {
            NEVER
        } else {
            self.test_external_check(Check::Program(name.to_owned()))
        })
    }

    fn find_program_probe(&self, path: &str) -> Option<(Variable, &str)> {
        let VariableKind::ProbeValue(probe, _) = self.analysis.get_kind(text::parse_symbol(path)?)
        else {
            return None;
        };
        if let Check::Program(name) = self.get_check(*probe)? { Some((*probe, name)) } else { None }
    }

    /// Replaces a path below [`SEARCH_DIR`] in `value` with the symbol for the program's actual
    /// location.
    pub fn resolve_program_paths(&mut self, value: &mut SymbolicText) {
        if !value.segments().iter().any(|segment| segment.text.contains(SEARCH_DIR)) {
            return;
        }
        let mut resolved_arguments = Vec::new();
        for (guard, case) in self.enumerate_strings(value) {
            let command_line =
                case.strip_prefix(SEARCH_DIR).and_then(|rest| rest.strip_prefix('/'));
            let name = command_line
                .and_then(|rest| rest.split([' ', ':']).next())
                .filter(|name| !name.is_empty());
            let Some((name, command_line)) = name.zip(command_line) else {
                resolved_arguments.push((guard, case.as_str().into()));
                continue;
            };
            let probe = self.add_probe(Check::Program(name.to_owned()), ProbeContext::default());
            let mut text = self.get_probe_value(probe, "");
            text.push(&command_line[name.len()..]);
            resolved_arguments.push((guard, text));
        }
        *value = SymbolicText::from_cases(self.diagram(), resolved_arguments)
            .simplify_under(self.diagram(), self.path_condition);
    }

    /// Returns the name of the program at `path`, without a system directory prefix.
    pub fn get_program_name(&self, path: &str) -> String {
        let name = self.find_program_probe(path).map_or(path, |(_, name)| name);
        let directories = ["/bin/", "/usr/bin/", SEARCH_DIR];
        let base_name = directories.iter().find_map(|directory| name.strip_prefix(directory));
        base_name.unwrap_or(name).trim_start_matches('/').to_owned()
    }

    /// Translates a read-only command into a probe. Returns `None` for any other, which must never
    /// run at configure time.
    pub fn run_query_command(
        &mut self,
        path: &str,
        arguments: &[SymbolicText],
        prefix: &PrefixAssignments,
    ) -> Option<Status> {
        let name = self.get_program_name(path);
        let strings: Vec<_> =
            arguments.iter().map(SymbolicText::to_unconditional).collect::<Option<_>>()?;
        let is_query = matches!(strings.as_slice(), [flag] if QUERY_FLAGS.contains(&flag.as_str()));
        let is_read_only =
            is_query || name.ends_with("-config") || matches!(&*name, "uname" | "getconf");
        let is_translatable = prefix.is_empty() && !self.has_unknown(&path.into());
        (is_read_only && is_translatable && (is_query || !self.io.is_consumed(2)))
            .then(|| self.probe_command(path, &strings, SymbolicText::default()))
    }

    pub fn probe_command(
        &mut self,
        program: &str,
        arguments: &[String],
        input: SymbolicText,
    ) -> Status {
        let argv = [program.to_owned()].into_iter().chain(arguments.iter().cloned()).collect();
        let probe = self.add_probe(Check::Command(argv, input), ProbeContext::default());
        self.print_probe_value(probe, "")
    }

    pub fn print_probe_value(&mut self, probe: Variable, field: &'static str) -> Status {
        let (mut output, success) =
            (self.get_probe_value(probe, field), self.get_success_guard(probe));
        let empty = self.test_empty(&output);
        output.append(&SymbolicText::with_guard(self.diagram().not(empty), "\n"));
        self.write_stdout(&output.apply_guard(self.diagram(), success));
        success.into()
    }

    pub fn run_pkg_config(
        &mut self,
        arguments: &[SymbolicText],
        prefix: &PrefixAssignments,
    ) -> Status {
        // A package probe would not search the directories that the script adds.
        let mut has_custom_search_path = if prefix.is_empty() { NEVER } else { ALWAYS };
        for name in ["PKG_CONFIG_PATH", "PKG_CONFIG_LIBDIR"] {
            let directories = self.read_text(name);
            let empty = self.test_empty(&directories);
            has_custom_search_path =
                self.diagram().or(has_custom_search_path, self.diagram().not(empty));
        }
        let mut joined_text = SymbolicText::default();
        for argument in arguments {
            joined_text.append(argument);
            joined_text.push(" ");
        }
        let mut cases = vec![(has_custom_search_path, None)];
        for (guard, line) in self.enumerate_strings(&joined_text) {
            cases.push((self.diagram().and_not(guard, has_custom_search_path), Some(line)));
        }
        self.run_cases(cases, |this, line| {
            line.and_then(|line| this.probe_package(&line))
                .unwrap_or_else(|| this.run_unmodeled_command(&[]))
        })
    }

    fn probe_package(&mut self, line: &str) -> Option<Status> {
        let arguments: Vec<_> = line.split_whitespace().map(String::from).collect();
        let (flags, modules): (Vec<_>, Vec<_>) =
            arguments.iter().partition(|argument| argument.starts_with("--"));
        let mut modules =
            modules.iter().map(|argument| argument.as_str()).collect::<Vec<_>>().join(" ");
        let mut fields = Vec::new();
        for flag in flags {
            match flag.split_once('=').unwrap_or((flag, "")) {
                ("--atleast-pkgconfig-version", _) => return Some(ALWAYS.into()),
                ("--exists" | "--print-errors" | "--short-errors" | "--silence-errors", _) => {}
                ("--atleast-version", minimum_version) if !minimum_version.is_empty() => {
                    modules += &format!(" >= {minimum_version}")
                }
                ("--cflags" | "--cflags-only-I", _) => fields.push(".cflags"),
                // `.libs` includes the `-L` flags, in their original order.
                ("--libs" | "--libs-only-l", _) => fields.push(".libs"),
                ("--libs-only-L", _) => {}
                ("--modversion", _) => fields.push(".version"),
                _ => {
                    return Some(self.probe_command(
                        "pkg-config",
                        &arguments,
                        SymbolicText::default(),
                    ));
                }
            }
        }
        if text::has_symbols(&modules) || modules.is_empty() {
            return None;
        }
        let probe = self.add_probe(Check::Package(modules), ProbeContext::default());
        for field in fields {
            self.print_probe_value(probe, field);
        }
        Some(self.get_success_guard(probe).into())
    }
}
