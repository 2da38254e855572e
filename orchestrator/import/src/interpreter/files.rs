//! Redirections, and the files that the script writes, reads and tests.

use std::rc::Rc;

use camino::Utf8Path;
use gantry_base::normalize_path;
use gantry_config::manifest::Glob;

use super::file_system::{DIRECTORY_MARKER, SYMLINK_MARKER};
use super::store::Value;
use super::streams::Stream;
use super::{Status, SymbolicInterpreter};
use crate::analysis::{BUILD_DIR, Check};
use crate::decision_diagram::{ALWAYS, Guard, NEVER};
use crate::shell::{self, Command, PartKind, Redirect, RedirectTarget, Word};
use crate::text::{self, SymbolicText};

/// A placeholder for the content of `confdefs.h`.
pub const CONFDEFS_MARKER: &str = "\u{E003}";

type Callback<'a> = &'a mut dyn FnMut(&mut SymbolicInterpreter) -> Status;

impl SymbolicInterpreter {
    /// Returns `true` if `command` only writes a log message, as a third of a script does. Records
    /// the text of a "checking ..." message.
    pub fn skip_log_message(&mut self, command: &Command, words: &[Word]) -> bool {
        let (
            [Redirect { descriptor: 1, target: RedirectTarget::Duplicate(target_descriptor) }],
            [name, .., last],
        ) = (command.redirects.as_slice(), words)
        else {
            return false;
        };
        let is_print_command = match name.first().map(|part| &part.kind) {
            Some(PartKind::Literal(name) | PartKind::Parameter(name, _)) => {
                matches!(&**name, "printf" | "echo" | "as_echo" | "as_echo_n" | "sed" | "cat")
            }
            _ => false,
        };
        let target_descriptor = shell::to_literal(target_descriptor).unwrap_or_default();
        if is_print_command && target_descriptor == "6" && command.source().contains("\"checking ")
        {
            let message = self.expand_word(last);
            let cases =
                message.enumerate_cases(self.diagram(), self.path_condition, 8).unwrap_or_default();
            self.probes.description = cases.into_iter().next().and_then(|(_, message)| {
                Some(message.strip_prefix("checking ")?.trim_end_matches(['.', ' ']).to_owned())
            });
        }
        is_print_command && matches!(&*target_descriptor, "5" | "6")
    }

    pub fn run_with_redirects(&mut self, redirects: &[Redirect], callback: Callback<'_>) -> Status {
        let Some((Redirect { descriptor, target }, remaining_redirects)) = redirects.split_first()
        else {
            return callback(self);
        };
        let mut run_with_stream = |this: &mut SymbolicInterpreter, stream: Stream| {
            let saved_stream = std::mem::replace(&mut this.io.streams[*descriptor], stream);
            let status = this.run_with_redirects(remaining_redirects, callback);
            this.io.streams[*descriptor] = saved_stream;
            status
        };
        match target {
            RedirectTarget::HereDocument(body) => {
                let body = body.get().map(|body| self.expand_word(body)).unwrap_or_default();
                run_with_stream(self, Stream::Input(body))
            }
            RedirectTarget::Duplicate(source_descriptor) => {
                let source_descriptor = self
                    .expand_word(source_descriptor)
                    .to_constant()
                    .and_then(|text| text.parse::<usize>().ok());
                let stream = source_descriptor
                    .and_then(|source_descriptor| self.io.streams.get(source_descriptor))
                    .cloned();
                run_with_stream(self, stream.unwrap_or_default())
            }
            RedirectTarget::Read(path) | RedirectTarget::Write { path, .. } => {
                let path = self.expand_word(path);
                let paths = self.enumerate_strings(&path);
                self.run_cases(paths, |this, path| {
                    let stream = match target {
                        RedirectTarget::Write { append, .. } => this.open_output(&path, *append),
                        _ => Stream::Input(this.read_file(&path)),
                    };
                    run_with_stream(this, stream)
                })
            }
        }
    }

    pub fn open_output(&mut self, path: &str, append: bool) -> Stream {
        let absolute_path = self.resolve_path(path);
        match absolute_path.strip_prefix(BUILD_DIR) {
            Some("/confdefs.h") => {
                if !append && self.probes.macro_count > 0 {
                    self.record_untranslated("the rewriting of `confdefs.h` by", true);
                }
                return Stream::Macros;
            }
            _ if path == "/dev/null" => return Stream::Null,
            _ => {
                self.record_invocation(">", &[path.into()], &[]);
            }
        }
        let mut content = SymbolicText::default();
        if append {
            content = self.load_content(&absolute_path).text;
        }
        self.store_content(&absolute_path, content.into());
        Stream::File(absolute_path)
    }

    pub fn write_stdout(&mut self, text: &SymbolicText) {
        self.write_stream(self.io.streams[1].clone(), text);
    }

    pub fn write_stream(&mut self, stream: Stream, text: &SymbolicText) {
        match stream {
            Stream::Null | Stream::Input(_) => {}
            Stream::Capture(index) => {
                let guarded_text =
                    self.charge_size(text.apply_guard(self.diagram(), self.path_condition));
                if let Some(buffer) = self.io.captures.get_mut(index) {
                    buffer.append(&guarded_text);
                }
            }
            Stream::File(absolute_path) => {
                let mut content = self.load_content(&absolute_path).text;
                content.append(text);
                self.store_content(&absolute_path, self.charge_size(content).into());
            }
            Stream::Macros => self.define_macros(text),
        }
    }

    /// Writes an unknown value to each of `descriptors` whose output is consumed.
    pub fn write_unknown_output(&mut self, descriptors: &[usize]) {
        for descriptor in descriptors.iter().copied() {
            if self.io.is_consumed(descriptor) {
                let output = self.make_unknown_text("the output of");
                self.write_stream(self.io.streams[descriptor].clone(), &output);
            }
        }
    }

    /// Makes the content of open files unknown, because writes after `exec 3>file` are not tracked.
    pub fn invalidate_open_files(&mut self) {
        let is_file = |descriptor: &usize| matches!(self.io.streams[*descriptor], Stream::File(_));
        self.write_unknown_output(&(0..self.io.streams.len()).filter(is_file).collect::<Vec<_>>());
    }

    /// Returns `path` as an absolute path. It contains a symbol if the working directory is
    /// unknown.
    pub fn resolve_path(&mut self, path: &str) -> Rc<str> {
        if path.starts_with(|first| first == '/' || text::decode_symbol(first).is_some()) {
            return path.into();
        }
        let working_directory = self.read_text("PWD").to_unconditional();
        let working_directory = working_directory.unwrap_or_else(|| {
            text::encode_symbol(self.add_unknown("the directory of", true)).into()
        });
        match normalize_path(Utf8Path::new(path)).as_str() {
            "" => working_directory.into(),
            path => format!("{working_directory}/{path}").into(),
        }
    }

    /// Returns the content that the script has written to `path`.
    pub fn get_written_file(&mut self, path: &str) -> Value {
        let absolute_path = self.resolve_path(path);
        self.load_content(&absolute_path)
    }

    pub fn write_file(&mut self, path: &str, content: Value) {
        let absolute_path = self.resolve_path(path);
        self.store_content(&absolute_path, content);
    }

    fn load_content(&mut self, absolute_path: &str) -> Value {
        self.file_system.files.read(&self.analysis.diagram, self.path_condition, absolute_path)
    }

    fn store_content(&mut self, absolute_path: &Rc<str>, content: Value) {
        let files = &mut self.file_system.files;
        files.write(&self.analysis.diagram, self.path_condition, absolute_path, content);
    }

    pub fn read_file(&mut self, path: &str) -> SymbolicText {
        let absolute_path = self.resolve_path(path);
        if absolute_path.strip_prefix(BUILD_DIR) == Some("/confdefs.h") {
            return CONFDEFS_MARKER.into();
        }
        let Value { is_set, text } = self.get_written_file(path);
        if text.concat_segments().contains(SYMLINK_MARKER) {
            return self.make_unknown_text("a file read by");
        }
        if is_set == ALWAYS || path == "/dev/null" {
            return text;
        }
        let otherwise = match self.file_system.read_project_file(&absolute_path) {
            Some(content) => content.as_str().into(),
            None => self.make_unknown_text("a file read by"),
        };
        SymbolicText::if_then_else(self.diagram(), is_set, &text, &otherwise)
    }

    /// Returns the names of the written files that match `pattern`, each with the condition that it
    /// exists.
    pub fn find_written_files(&mut self, pattern: &str) -> Vec<(Guard, SymbolicText)> {
        let glob = Glob::new(&self.resolve_path(pattern));
        let mut absolute_paths: Vec<_> = self
            .file_system
            .files
            .keys()
            .filter(|absolute_path| glob.matches(absolute_path))
            .cloned()
            .collect();
        absolute_paths.sort();
        let make_entry = |absolute_path: &Rc<str>| {
            (
                self.get_written_file(absolute_path).is_set,
                absolute_path.rsplit('/').next().unwrap_or(absolute_path).into(),
            )
        };
        absolute_paths.iter().map(make_entry).collect()
    }

    pub fn remove_files(&mut self, pattern: &str) {
        let absolute_path = self.resolve_path(pattern);
        let glob = Glob::new(&absolute_path);
        let matching_paths = match glob.to_literal() {
            Some(_) => vec![absolute_path],
            None => {
                self.file_system.files.keys().filter(|name| glob.matches(name)).cloned().collect()
            }
        };
        for absolute_path in matching_paths {
            self.file_system.files.remove(
                &self.analysis.diagram,
                self.path_condition,
                &absolute_path,
            );
        }
        let glob = Glob::new(pattern);
        self.file_system.unmodeled_names.retain(|name| !glob.matches(name));
    }

    pub fn test_file(&mut self, operator: &str, operand: &SymbolicText) -> Guard {
        let mut condition = NEVER;
        for (guard, path) in self.enumerate_strings(operand) {
            let case_condition = self.with_guard(guard, |this| this.test_path(operator, &path));
            condition = self
                .diagram()
                .or(condition, self.diagram().and(guard, case_condition.unwrap_or(NEVER)));
        }
        condition
    }

    fn test_path(&mut self, operator: &str, path: &str) -> Guard {
        let to_guard = |is_true: bool| if is_true { ALWAYS } else { NEVER };
        if path.is_empty() || path == "/dev/null" {
            return to_guard(!path.is_empty() && matches!(operator, "-r" | "-w" | "-e" | "-c"));
        }
        if let Some(exists_guard) = self.test_installed_path(operator, path) {
            return exists_guard;
        }
        if let Some(exists_guard) = self.test_program(path) {
            return if operator == "-d" { NEVER } else { exists_guard };
        }
        let Value { is_set, text } = self.get_written_file(path);
        let written_result = match operator {
            _ if text.concat_segments().contains(|character| {
                SYMLINK_MARKER.contains(character) || DIRECTORY_MARKER.contains(character)
            }) =>
            {
                self.make_unknown_guard("the result of")
            }
            "-f" | "-r" | "-e" | "-w" | "-x" => ALWAYS,
            "-s" if self.file_system.find_artifact(&text).is_some() => ALWAYS,
            "-s" => {
                let empty = self.test_empty(&text);
                self.diagram().not(empty)
            }
            _ => NEVER,
        };
        let absolute_path = self.resolve_path(path);
        let unwritten_result = self.with_guard(self.diagram().not(is_set), |this| {
            let kind = match operator {
                "-d" => Some("directory"),
                "-f" | "-x" => Some("file"),
                "-e" | "-r" => Some("path"),
                _ => None,
            };
            if let (Some(real_path), Some(kind)) =
                (this.file_system.resolve_project_path(&absolute_path), kind)
            {
                return to_guard(if kind == "directory" {
                    real_path.is_dir()
                } else {
                    real_path.is_file() || kind == "path" && real_path.exists()
                });
            }
            match (absolute_path.strip_prefix(BUILD_DIR), kind) {
                (Some(""), _) => to_guard(operator != "-f"),
                // A file that a tool creates either has an extension or is named on the tool's
                // command line.
                (Some(relative_path), _) => {
                    match relative_path[1..].split('/').next().unwrap_or("") {
                        name if !name.contains('.')
                            && !this.file_system.unmodeled_names.contains(name) =>
                        {
                            NEVER
                        }
                        _ => this.make_unknown_guard("the result of"),
                    }
                }
                (None, Some(kind)) => {
                    this.test_external_check(Check::Exists(kind, absolute_path.to_string()))
                }
                (None, None) => this.make_unknown_guard("the result of"),
            }
        });
        self.diagram().if_then_else(is_set, written_result, unwritten_result.unwrap_or(NEVER))
    }
}
