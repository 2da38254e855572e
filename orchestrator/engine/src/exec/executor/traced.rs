//! Turns the trace of a step into its inputs and side outputs.

use std::cell::LazyCell;
use std::collections::BTreeMap;

use camino::{Utf8Path, Utf8PathBuf};
use gantry_base::fs::STATE_DIR;
use gantry_base::trace::{FileRead, FileTrace};
use gantry_base::{DiscoveredInputs, InputKind};
use gantry_diagnostics::diagnostic::{IoContext, Result};
use memchr::memmem;

use super::StepExecutor;
use crate::exec::outputs::{STAGING_DIRECTORY, StepOutputs, move_to_destination};
use crate::exec::side_outputs::SideOutput;
use crate::graph::{Anchor, Caching, Invocation, Layout};

/// Larger files are not searched for the project's path.
const MAX_SEARCHED_SIZE: u64 = 64 << 10;

/// The effects of a traced step, other than its reads and its declared outputs.
#[derive(Default)]
pub struct TracedEffects {
    pub side_outputs: Vec<SideOutput>,
    /// The step wrote a file that a cached result could not restore.
    pub has_external_writes: bool,
    /// A file that the step changed after reading it, so that a second run may produce other
    /// outputs.
    pub overwritten_input: Option<String>,
    /// Paths that the step both depends on and modifies, such as a directory that it lists and
    /// writes to. Their state after the run is recorded.
    pub modified_inputs: BTreeMap<String, InputKind>,
    /// Program names and variables that determined which paths the step read.
    pub named_inputs: Vec<(InputKind, String)>,
}

/// Maps the absolute paths of a trace to step paths.
pub(super) struct PathMapper<'a> {
    layout: &'a Layout,
    /// Each array has the configured path and the canonical path.
    roots: [Utf8PathBuf; 2],
    build_directories: [Utf8PathBuf; 2],
}

impl PathMapper<'_> {
    pub fn new(layout: &Layout) -> PathMapper<'_> {
        let list_forms = |path: &Utf8Path| {
            [path.to_owned(), path.canonicalize_utf8().unwrap_or_else(|_| path.to_owned())]
        };
        PathMapper {
            layout,
            roots: list_forms(layout.root()),
            build_directories: list_forms(layout.build_dir()),
        }
    }

    /// `None` for a path that is neither in the project nor in the build directory.
    fn map_path(&self, path: &Utf8Path) -> Option<String> {
        let strip_base = |bases: &[Utf8PathBuf; 2]| {
            bases.iter().find_map(|base| match path.as_str().strip_prefix(base.as_str())? {
                "" => Some(""),
                suffix => suffix.strip_prefix('/'),
            })
        };
        match strip_base(&self.build_directories) {
            Some(suffix) => Some(self.layout.format_path(Anchor::Build, suffix)),
            None => strip_base(&self.roots)
                .map(|suffix| if suffix.is_empty() { "." } else { suffix }.to_owned()),
        }
    }

    fn is_ancestor(&self, path: &Utf8Path) -> bool {
        let is_prefix = |directory: &Utf8PathBuf| {
            directory.as_str().starts_with(path.as_str()) && directory.starts_with(path)
        };
        self.roots.iter().chain(&self.build_directories).any(is_prefix)
    }

    /// Returns the path of `read` relative to the root, if a tool may have derived it from the
    /// root: it is under a sibling of the root, or was searched for in an ancestor, as `.git` is.
    fn find_relative_path<'p>(&self, read: &'p FileRead) -> Option<(String, &'p Utf8Path)> {
        let ancestors = self.roots[1].ancestors().enumerate().skip(1);
        let (depth, base) =
            ancestors.filter(|(_, base)| *base != "/").find(|(depth, base)| match read.stat {
                Some(_) => *depth == 1 && read.path.starts_with(base),
                None => read.path.parent() == Some(base),
            })?;
        let suffix = read.path.strip_prefix(base).ok()?;
        let top_directory =
            read.path.ancestors().find(|ancestor| ancestor.parent() == Some(base))?;
        Some((format!("{}{suffix}", "../".repeat(depth)), top_directory))
    }
}

impl StepExecutor<'_> {
    /// Claims the side outputs of a run, successful or not, and records its other writes in
    /// `effects`.
    pub(super) fn collect_traced_writes(
        &self,
        outputs: &StepOutputs,
        trace: &mut FileTrace,
        effects: &mut TracedEffects,
    ) -> Result<()> {
        let StepOutputs { graph, file_states, .. } = outputs;
        let layout = graph.layout();
        (self.checker.options.filter_trace)(trace);
        for write in trace.writes.iter().filter(|write| write.was_read || !write.is_append_only) {
            let Some(path) = self.path_mapper.map_path(&write.path) else {
                effects.has_external_writes = true;
                if write.was_read {
                    effects.overwritten_input = Some(write.path.to_string());
                } else if write.was_opened {
                    effects.modified_inputs.insert(write.path.to_string(), InputKind::Content);
                }
                continue;
            };
            if outputs.is_private(&path) {
                continue;
            }
            let (anchor, relative_path) = layout.split_anchor(&path);
            // A file in a staged output's directory maps to the published output's directory.
            let staged_path = relative_path
                .strip_prefix(STAGING_DIRECTORY)
                .and_then(|suffix| suffix.strip_prefix('/'));
            let final_path = staged_path.unwrap_or(relative_path);
            let is_side_output = anchor == Anchor::Build
                && !write.path.is_symlink()
                && outputs
                    .can_own_side_output(final_path, write.was_created && staged_path.is_none());
            if !is_side_output {
                effects.has_external_writes = true;
                if write.was_read {
                    effects.overwritten_input = Some(path);
                } else {
                    let kind =
                        if write.was_opened { InputKind::Content } else { InputKind::FileType };
                    effects.modified_inputs.insert(path, kind);
                }
            } else {
                if staged_path.is_some() {
                    let destination = layout.build_dir().join(final_path);
                    move_to_destination(&write.path, &destination)
                        .io_context("write", &destination)?;
                }
                if effects.side_outputs.iter().all(|recorded| recorded.path != final_path) {
                    effects.side_outputs.push(outputs.claim_side_output(final_path));
                }
            }
        }
        file_states.lock_build_log().flush().io_context("write in", layout.build_dir())
    }

    pub(super) fn add_traced_inputs(
        &self,
        outputs: &StepOutputs,
        invocation: &Invocation,
        mut trace: FileTrace,
        inputs: &mut DiscoveredInputs,
        effects: &mut TracedEffects,
    ) {
        let (StepOutputs { graph, file_states, step }, options) = (outputs, self.checker.options);
        let layout = graph.layout();
        (self.checker.options.filter_trace)(&mut trace);
        self.collect_named_inputs(&trace, effects);
        let excluded_files =
            step.discovery.iter().flat_map(|discovery| discovery.list_known_files());
        let excluded_stats: Vec<_> = excluded_files
            .filter_map(|path| file_states.file_system.get_stat(path.as_str()))
            .collect();
        trace.exclude_files(&excluded_stats);

        // A tool that derives a path from its working directory reads a different file in each
        // checkout. A tool that receives the path as an argument reads the same file in all of
        // them.
        let is_shared = step.caching == Caching::Shared;
        let is_in_command = |path: &Utf8Path| {
            let variables = step
                .tools
                .iter()
                .flat_map(|tools| &tools.environment)
                .chain(&options.keyed_variables);
            let mut texts = variables.map(|(_, value)| value).chain(&invocation.argv);
            texts.any(|text| text.contains(path.as_str()))
        };
        let is_root_specified = LazyCell::new(|| {
            is_in_command(layout.root())
                || trace.reads.iter().any(|read| is_path_in_file(read, layout.root()))
        });
        for read in &trace.reads {
            let is_directory = read.stat.is_some_and(|stat| stat.is_directory());
            let is_unlisted_directory = is_directory && !read.is_content_used;
            if is_unlisted_directory && self.path_mapper.is_ancestor(&read.path) {
                continue;
            }
            let mapped_path = self.path_mapper.map_path(&read.path);
            let path = mapped_path.as_deref().unwrap_or(read.path.as_str());
            // The existence and the entries of a build subdirectory depend on the order of steps,
            // unless it is an output.
            let (anchor, relative_path) = layout.split_anchor(path);
            let is_built_directory = is_directory
                && anchor == Anchor::Build
                && layout.build_dir() != layout.root()
                && (is_unlisted_directory || graph.find_producer_of_path(path).is_none());
            let is_stat_only_build_file = anchor == Anchor::Build
                && !read.is_content_used
                && Utf8Path::new(relative_path).starts_with(STATE_DIR);
            if is_built_directory
                || is_stat_only_build_file
                || outputs.is_private(path)
                || is_directory && outputs.is_parent(path)
            {
                continue;
            }
            if read.is_self_modified {
                effects.modified_inputs.insert(path.to_owned(), InputKind::Content);
                continue;
            }
            read.add_to(inputs, path);
            if !is_shared || read.is_relative {
                continue;
            }
            if mapped_path.is_some() {
                if anchor != Anchor::Build && *is_root_specified {
                    read.add_to(inputs, read.path.as_str());
                }
            } else if let Some((relative_path, top_directory)) =
                self.path_mapper.find_relative_path(read)
                && !is_in_command(top_directory)
            {
                read.add_to(inputs, &relative_path);
            }
        }
    }

    /// Most keys exclude `PATH` and `HOME`, so record their effect on the paths in `trace`.
    fn collect_named_inputs(&self, trace: &FileTrace, effects: &mut TracedEffects) {
        let environment = &self.checker.options.unkeyed_variables;
        let search_path: Vec<&str> = environment
            .get("PATH")
            .iter()
            .flat_map(|path| path.split(':'))
            .map(|directory| directory.trim_end_matches('/'))
            .collect();
        let home = environment.get("HOME").map(|home| format!("{}/.", home.trim_end_matches('/')));
        for read in trace.reads.iter().filter(|read| !read.is_relative) {
            let Some((directory, name)) = read.path.as_str().rsplit_once('/') else { continue };
            if search_path.contains(&directory) {
                effects.named_inputs.push((InputKind::Program, name.to_owned()));
            } else if home.as_ref().is_some_and(|home| read.path.as_str().starts_with(home)) {
                effects.named_inputs.push((InputKind::Variable, "HOME".to_owned()));
            }
        }
        effects.named_inputs.sort_unstable();
        effects.named_inputs.dedup();
    }
}

/// Whether `read` opened a small file, such as a script or its configuration, that contains `path`.
fn is_path_in_file(read: &FileRead, path: &Utf8Path) -> bool {
    read.open_sequence.is_some()
        && read.stat.is_some_and(|stat| stat.size() <= MAX_SEARCHED_SIZE)
        && std::fs::read(&read.path)
            .is_ok_and(|bytes| memmem::find(&bytes, path.as_str().as_bytes()).is_some())
}
