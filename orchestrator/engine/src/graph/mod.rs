//! The build graph: files, and the steps that produce them.

mod export;
mod layout;
mod order;
mod step;

use std::borrow::Cow;

use camino::{Utf8Path, Utf8PathBuf};
use gantry_base::remove_dot_components;
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

pub use self::layout::{Anchor, Layout};
pub use self::order::StepOrder;
pub use self::step::*;
use gantry_diagnostics::diagnostic::{Diagnostic, Result};

/// As the first argument of a command, runs the current executable.
pub const CURRENT_EXECUTABLE: &str = "/proc/self/exe";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FileId(u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct StepId(u32);

impl FileId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

impl StepId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// Contains every step of the project, requested or not, because an output that no step produces is
/// deleted from the build directory.
#[derive(Debug)]
pub struct Graph {
    layout: Layout,
    /// Maps each step path to the step that produces it.
    files: IndexMap<Box<str>, Option<StepId>, FxBuildHasher>,
    steps: Vec<Step>,
    workspaces: Vec<FileId>,
}

impl Graph {
    pub fn new(layout: Layout) -> Graph {
        Graph { layout, files: IndexMap::default(), steps: Vec::new(), workspaces: Vec::new() }
    }

    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// Returns the ID of `path`, which is absolute or relative to the project root.
    pub fn intern_path(&mut self, path: impl AsRef<Utf8Path>) -> FileId {
        let path = path.as_ref();
        let path = if path.is_absolute() {
            path.strip_prefix(self.layout.root()).unwrap_or(path)
        } else {
            path
        };
        self.intern_step_path(remove_dot_components(path.as_str()).into_owned())
    }

    /// Returns the ID of `path`, which is relative to the build directory. `""` is that directory.
    pub fn intern_build_path(&mut self, path: impl AsRef<str>) -> FileId {
        let step_path = self.layout.format_path(Anchor::Build, path.as_ref());
        match remove_dot_components(&step_path) {
            Cow::Borrowed(_) => self.intern_step_path(step_path),
            Cow::Owned(normalized) => self.intern_step_path(normalized),
        }
    }

    fn intern_step_path(&mut self, step_path: String) -> FileId {
        let entry = self.files.entry(step_path.into_boxed_str());
        let id = FileId(entry.index() as u32);
        entry.or_default();
        id
    }

    pub fn find_file(&self, step_path: &str) -> Option<FileId> {
        self.files.get_index_of(step_path).map(|index| FileId(index as u32))
    }

    /// Returns the step path of `file`.
    pub fn get_path(&self, file: FileId) -> &Utf8Path {
        Utf8Path::new(self.files.get_index(file.index()).expect("the ID belongs to this graph").0)
    }

    pub fn get_absolute_path(&self, file: FileId) -> Utf8PathBuf {
        match self.get_path(file).as_str() {
            "." => self.layout.root().to_owned(),
            path => self.layout.root().join(path),
        }
    }

    /// Returns the path of `file` in a form independent of the project root and the build
    /// directory.
    pub fn get_anchored_path(&self, file: FileId) -> (Anchor, &str) {
        self.layout.split_anchor(self.get_path(file).as_str())
    }

    /// The step that has `file` among its outputs.
    pub fn get_producer(&self, file: FileId) -> Option<StepId> {
        self.files[file.index()]
    }

    /// Returns the step that produces `step_path` or one of its ancestor directories.
    pub fn find_producer_of_path(&self, step_path: &str) -> Option<StepId> {
        if self.layout.split_anchor(step_path).0 != Anchor::Build {
            return None;
        }
        let directories = step_path.rmatch_indices('/').map(|(slash, _)| &step_path[..slash]);
        std::iter::once(step_path).chain(directories).find_map(|path| *self.files.get(path)?)
    }

    /// Rejects an output that is outside the build directory or that another step produces.
    pub fn add_step(&mut self, step: Step) -> Result<StepId> {
        let id = StepId(self.steps.len() as u32);
        let StepOwner { name, origin } = &*step.owner;
        if step.outputs.is_empty() {
            return Err(Diagnostic::error(format!("`{name}` has no output"))
                .with_origin(origin)
                .into());
        }
        for &output in &step.outputs {
            let path = self.get_path(output);
            let (anchor, relative_path) = self.get_anchored_path(output);
            let has_parent_component = relative_path.contains("..")
                && relative_path.split('/').any(|component| component == "..");
            if anchor != Anchor::Build || relative_path.is_empty() || has_parent_component {
                let message = format!("the output `{path}` is not inside the build directory");
                return Err(Diagnostic::error(message).with_origin(origin).into());
            }
            if let Some(existing_producer) = self.get_producer(output) {
                let existing_producer = self.steps.get(existing_producer.index()).unwrap_or(&step);
                return Err(Diagnostic::error(format!("`{path}` would be produced twice"))
                    .label(
                        &existing_producer.owner.origin,
                        format!("by `{}`", existing_producer.owner.name),
                    )
                    .label(origin, format!("by `{name}`"))
                    .hint("rename one of the outputs")
                    .into());
            }
            self.files[output.index()] = Some(id);
        }
        self.steps.push(step);
        Ok(id)
    }

    /// Registers a directory in which a step keeps state between runs. It is not an output, but is
    /// deleted like one when it is removed from the graph.
    pub fn add_workspace(&mut self, directory: FileId) {
        self.workspaces.push(directory);
    }

    pub fn workspaces(&self) -> &[FileId] {
        &self.workspaces
    }

    /// Whether `file` is an output or a workspace.
    pub fn is_owned(&self, file: FileId) -> bool {
        self.get_producer(file).is_some() || self.workspaces.contains(&file)
    }

    pub fn get_step(&self, id: StepId) -> &Step {
        &self.steps[id.index()]
    }

    pub fn steps(&self) -> impl ExactSizeIterator<Item = (StepId, &Step)> {
        self.steps.iter().enumerate().map(|(index, step)| (StepId(index as u32), step))
    }

    /// Returns a description such as `Compiling src/a.c`.
    pub fn describe_step(&self, step: &Step) -> String {
        format!("{} {}", step.kind.get_label(), self.get_path(step.subject))
    }

    /// Returns the command as a user would run it in the project root, without output staging.
    pub fn get_argv(&self, step: &Step) -> Vec<String> {
        let Action::Run(run) = &step.action else { return Vec::new() };
        let depfile = format!("{}.d", self.get_path(step.outputs[0]));
        self.render_argv(run, &|output| self.get_path(output).to_string(), &depfile)
    }

    /// Renders the arguments of `run`. `format_output` returns the destination of an output.
    pub fn render_argv(
        &self,
        run: &CommandSpec,
        format_output: &dyn Fn(FileId) -> String,
        depfile: &str,
    ) -> Vec<String> {
        let renderer = ArgRenderer {
            graph: self,
            uses_absolute_paths: run.directory.is_some(),
            format_output,
            depfile,
        };
        let args = run.argv.iter().flat_map(Args::as_slice);
        args.map(|arg| {
            let mut argument = String::new();
            renderer.append_arg(arg, &mut argument);
            argument
        })
        .collect()
    }
}

struct ArgRenderer<'a> {
    graph: &'a Graph,
    uses_absolute_paths: bool,
    format_output: &'a dyn Fn(FileId) -> String,
    depfile: &'a str,
}

impl ArgRenderer<'_> {
    fn append_arg(&self, arg: &Arg, argument: &mut String) {
        match arg {
            Arg::Text(text) => argument.push_str(text),
            Arg::Path(file) => self.append_path(self.graph.get_path(*file).as_str(), argument),
            Arg::Absolute(file) => argument.push_str(self.graph.get_absolute_path(*file).as_str()),
            Arg::Output(file) => self.append_path(&(self.format_output)(*file), argument),
            Arg::Depfile => self.append_path(self.depfile, argument),
            Arg::Joined(parts) => parts.iter().for_each(|part| self.append_arg(part, argument)),
        }
    }

    fn append_path(&self, path: &str, argument: &mut String) {
        if self.uses_absolute_paths {
            return argument.push_str(self.graph.layout.root().join(path).as_str());
        }
        // A path must not be parsed as an option or a response file.
        if argument.is_empty() && path.starts_with(['-', '@']) {
            argument.push_str("./");
        }
        argument.push_str(path);
    }
}
