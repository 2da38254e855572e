//! Gives each probe the macros that it had in the script: exactly those defined before it.

use std::collections::BTreeSet;

use gantry_config::manifest::is_feature_test;
use rustc_hash::FxHashSet;

use super::Writer;
use super::toml::{self, Keys, Toml};
use crate::analysis::{Check, GuardedArguments, Macro, Probe, SOURCE_DIR};
use crate::c_source;
use crate::decision_diagram::{NEVER, Variable};
use crate::text::SymbolicText;

/// Headers of the C library and the compiler, which depend only on feature test macros.
const SYSTEM_DIRECTORIES: [&str; 8] =
    ["sys", "linux", "net", "netinet", "arpa", "asm", "machine", "mach"];
const SYSTEM_HEADERS: &str = "alloca byteswap complex cpuid ctype dirent dlfcn endian errno execinfo fcntl features \
    fenv float fnmatch getopt glob grp iconv immintrin inttypes langinfo libgen libintl limits link locale malloc \
    math memory netdb paths poll pthread pwd regex sched search semaphore setjmp signal spawn stdalign stdarg \
    stdatomic stdbool stddef stdint stdio stdio_ext stdlib string strings syslog termios threads time uchar unistd \
    utime wchar wctype";

/// The maximum number of project headers that are scanned for macro names.
const MAX_SCANNED_HEADERS: usize = 64;

pub fn is_system_header(header: &str) -> bool {
    match header.split_once('/') {
        Some((directory, _)) => SYSTEM_DIRECTORIES.contains(&directory),
        None => header
            .strip_suffix(".h")
            .is_none_or(|stem| SYSTEM_HEADERS.split(' ').any(|name| name == stem)),
    }
}

impl Writer<'_> {
    /// Returns the `sees` and `hides` keys. A macro whose value changes after `probe` is added to
    /// `defines`.
    pub fn format_visibility(
        &mut self,
        variable: Variable,
        probe: &Probe,
        defines: &mut GuardedArguments,
    ) -> Keys {
        let ignores_macros =
            matches!(probe.check, Check::Function(_) | Check::Library { .. } | Check::BigEndian);
        if ignores_macros
            || !probe.check.runs_compiler()
            || self.find_flag_group(variable).is_some()
        {
            return Keys::new();
        }
        let source = probe.check.get_subject().concat_segments();
        let mut headers: Vec<&str> =
            probe.context.includes.iter().map(|(_, header)| header.as_str()).collect();
        headers.extend(c_source::find_includes(&source));
        if matches!(probe.check, Check::Header(_)) {
            headers.push(&source);
        }
        let header_text = self.read_project_headers(probe, &headers);
        let source_identifiers: FxHashSet<_> = c_source::find_identifiers(&source).collect();
        let header_identifiers: FxHashSet<_> = c_source::find_identifiers(&header_text).collect();

        let (mut sees, mut hides) = (BTreeSet::new(), BTreeSet::new());
        let (diagram, condition) = (&self.analysis.diagram, self.restrict_guard(probe.guard));
        for (name, definition) in &self.macros {
            let is_implicit =
                source_identifiers.contains(name) || is_feature_test(name) && !headers.is_empty();
            if !is_implicit && !header_identifiers.contains(name) {
                continue;
            }
            let history = definition
                .history
                .iter()
                .filter(|(_, guard, _)| !diagram.excludes(condition, self.restrict_guard(*guard)));
            let (prior_definitions, later_definitions): (Vec<_>, Vec<_>) =
                history.partition(|(macro_count, ..)| *macro_count < probe.macro_count);
            let is_unchanged = |guard, value: &SymbolicText| {
                prior_definitions.iter().any(|(_, prior_guard, prior_value)| {
                    prior_value == value
                        && diagram.implies(diagram.and(condition, guard), *prior_guard)
                })
            };
            if later_definitions.iter().all(|(_, guard, value)| is_unchanged(*guard, value))
                && (later_definitions.is_empty() || prior_definitions.len() == 1)
            {
                if !is_implicit && !prior_definitions.is_empty() {
                    sees.insert(*name);
                }
                continue;
            }
            if is_implicit && !self.depends_on_probe(definition, variable) {
                hides.insert(*name);
            }
            let mut overridden_guard = NEVER;
            for (_, guard, value) in prior_definitions.into_iter().rev() {
                let cases = value
                    .enumerate_cases(diagram, diagram.and_not(*guard, overridden_guard), usize::MAX)
                    .unwrap_or_default();
                defines.splice(
                    0..0,
                    cases.into_iter().map(|(guard, value)| (guard, format!("{name}={value}"))),
                );
                overridden_guard = diagram.or(overridden_guard, *guard);
            }
        }
        let mut feature_tests =
            self.macros.iter().map(|(name, _)| name).filter(|name| is_feature_test(name));
        if hides.len() > 2 && feature_tests.all(|name| hides.contains(name)) {
            hides.retain(|name| !is_feature_test(name));
            hides.insert("*");
        }
        if !headers.iter().all(|header| is_system_header(header)) && header_text.is_empty() {
            sees.insert("*");
        }
        let lists =
            [("sees", sees), ("hides", hides)].into_iter().filter(|(_, names)| !names.is_empty());
        lists
            .map(|(key, names)| {
                (key.to_owned(), Toml::Array(names.into_iter().map(toml::make_string).collect()))
            })
            .collect()
    }

    /// Whether `definition` depends on the result of `probe`. Gantry always hides such a macro from
    /// it.
    fn depends_on_probe(&self, definition: &Macro, probe: Variable) -> bool {
        self.analysis.diagram.get_support(self.restrict_guard(definition.defined)).contains(&probe)
    }

    /// Returns the concatenated text of the project's files among `headers`, and of their includes.
    fn read_project_headers(&self, probe: &Probe, headers: &[&str]) -> String {
        let directories = probe
            .context
            .flags
            .iter()
            .filter_map(|(_, flag)| flag.strip_prefix("-I")?.strip_prefix(SOURCE_DIR));
        let mut directories: Vec<_> = directories
            .map(|directory| self.root.join(directory.trim_start_matches('/')))
            .collect();
        let mut worklist: Vec<String> = headers.iter().map(|header| (*header).to_owned()).collect();
        let (mut text, mut visited) = (String::new(), BTreeSet::new());
        while let Some(header) = worklist.pop().filter(|_| visited.len() < MAX_SCANNED_HEADERS) {
            let candidates = match header.strip_prefix(SOURCE_DIR) {
                Some(relative_path) => vec![self.root.join(relative_path.trim_start_matches('/'))],
                None => directories.iter().map(|directory| directory.join(&header)).collect(),
            };
            let Some(path) = candidates
                .into_iter()
                .find(|path| path.is_file())
                .filter(|path| visited.insert(path.clone()))
            else {
                continue;
            };
            let content =
                String::from_utf8_lossy(&std::fs::read(&path).unwrap_or_default()).into_owned();
            worklist.extend(c_source::find_includes(&content).map(String::from));
            directories.extend(path.parent().map(ToOwned::to_owned));
            text += &content;
        }
        text
    }
}
