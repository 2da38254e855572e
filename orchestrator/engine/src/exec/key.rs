//! Digests of a step's definition, excluding the content of its inputs.

use gantry_base::{Digest, Hasher};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::BuildOptions;
use crate::graph::{Action, Arg, Args, Caching, CommandSpec, FileId, Graph, StepId};

/// Split into components, so that a mismatch can be reported by its cause.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fingerprint {
    pub command: Digest,
    /// The programs, the variables and, for a location-dependent step, the location.
    pub tools: Digest,
    /// The names of the inputs and outputs.
    pub file_names: Digest,
    /// The names of the order-only inputs. If one is removed, the step may no longer build.
    pub order_only_inputs: Digest,
}

pub struct StepKeys<'a> {
    graph: &'a Graph,
    fingerprints: Vec<Fingerprint>,
}

impl<'a> StepKeys<'a> {
    pub fn new(graph: &'a Graph, options: &BuildOptions) -> StepKeys<'a> {
        let variable_fields =
            options.keyed_variables.iter().flat_map(|(name, value)| [name, value]);
        let variables = Hasher::new("step")
            .add_digest(&options.code_digest)
            .add_fields(variable_fields)
            .finish();
        let location = [graph.layout().root().as_str(), graph.layout().build_dir().as_str()];
        let mut keys = StepKeys { graph, fingerprints: Vec::with_capacity(graph.steps().len()) };
        let mut tool_digests = FxHashMap::default();
        let hasher = &mut Hasher::default();
        let mut last_hashed_inputs: (&[FileId], _) = (&[], Digest::default());
        for (_, step) in graph.steps() {
            let step_tools = step.tools.as_ref().map_or(Digest::default(), |tools| tools.digest);
            let is_location_dependent = step.caching != Caching::Shared;
            let tools =
                *tool_digests.entry((step_tools, is_location_dependent)).or_insert_with(|| {
                    let location = location.into_iter().filter(|_| is_location_dependent);
                    hasher
                        .add_digest(&variables)
                        .add_digest(&step_tools)
                        .add_fields(location)
                        .finish()
                });
            // A target's steps are adjacent and have the same order-only inputs.
            if step.order_only_inputs != last_hashed_inputs.0 && !step.order_only_inputs.is_empty()
            {
                keys.hash_files(hasher, &step.order_only_inputs);
                last_hashed_inputs = (&step.order_only_inputs, hasher.finish());
            }
            let order_only_inputs = if step.order_only_inputs.is_empty() {
                Digest::default()
            } else {
                last_hashed_inputs.1
            };
            keys.hash_action(hasher, &step.action);
            let command = hasher.finish();
            keys.hash_files(hasher, &step.inputs);
            keys.hash_files(hasher, &step.outputs);
            keys.fingerprints.push(Fingerprint {
                command,
                tools,
                file_names: hasher.finish(),
                order_only_inputs,
            });
        }
        keys
    }

    pub fn get_fingerprint(&self, id: StepId) -> &Fingerprint {
        &self.fingerprints[id.index()]
    }

    /// Returns a hasher with the prefix of the step's cache key. The caller adds the inputs'
    /// content.
    pub fn start_cache_key(&self, id: StepId) -> Hasher {
        let (step, Fingerprint { command, tools, file_names, .. }) =
            (self.graph.get_step(id), self.get_fingerprint(id));
        let mut hasher = Hasher::default();
        hasher.add_digest(command).add_digest(tools).add_digest(file_names);
        // If an argument contains `build_dir` literally, include it in the cache key: the inputs
        // found through it are recorded relative to the build directory.
        let build_dir = self.graph.layout().build_prefix();
        if let Action::Run(run) = &step.action
            && run
                .argv
                .iter()
                .flat_map(Args::as_slice)
                .any(|arg| contains_directory(arg, build_dir))
        {
            hasher.add_field(build_dir);
        }
        hasher
    }

    fn hash_action(&self, hasher: &mut Hasher, action: &Action) {
        match action {
            Action::Run(run) => self.hash_command(hasher.add_number(0), run),
            Action::Write(bytes) => _ = hasher.add_number(1).add_field(bytes),
            Action::Symlink(text) => _ = hasher.add_number(2).add_field(text),
            Action::Call(function) => _ = hasher.add_number(3).add_digest(&function.compute_key()),
        }
    }

    fn hash_command(&self, hasher: &mut Hasher, run: &CommandSpec) {
        self.hash_files(hasher, run.directory.as_slice());
        self.hash_files(hasher, run.stdout.as_slice());
        for args in &run.argv {
            match args.as_slice() {
                short_list if short_list.len() <= 4 => {
                    self.hash_args(hasher.add_number(0), short_list)
                }
                long_list => {
                    hasher.add_number(1).add_digest(args.get_or_compute_digest(|| {
                        let mut hasher = Hasher::default();
                        self.hash_args(&mut hasher, long_list);
                        hasher.finish()
                    }));
                }
            }
        }
    }

    fn hash_args(&self, hasher: &mut Hasher, args: &[Arg]) {
        hasher.add_number(args.len() as u64);
        for arg in args {
            match arg {
                Arg::Text(text) => _ = hasher.add_number(0).add_field(&**text),
                Arg::Path(file) => self.hash_file(hasher.add_number(1), *file),
                Arg::Absolute(file) => self.hash_file(hasher.add_number(2), *file),
                Arg::Output(file) => self.hash_file(hasher.add_number(3), *file),
                Arg::Depfile => _ = hasher.add_number(4),
                Arg::Joined(parts) => self.hash_args(hasher.add_number(5), parts),
            }
        }
    }

    fn hash_files(&self, hasher: &mut Hasher, files: &[FileId]) {
        hasher.add_number(files.len() as u64);
        files.iter().for_each(|&file| self.hash_file(hasher, file));
    }

    fn hash_file(&self, hasher: &mut Hasher, file: FileId) {
        let (anchor, relative_path) = self.graph.get_anchored_path(file);
        hasher.add_number(anchor as u64).add_field(relative_path);
    }
}

fn contains_directory(arg: &Arg, directory: &str) -> bool {
    match arg {
        Arg::Text(text) => text.contains(directory.trim_end_matches('/')),
        Arg::Joined(parts) => parts.iter().any(|part| contains_directory(part, directory)),
        _ => false,
    }
}
