//! `compile_commands.json`, for editors and linters.

use std::fs;
use std::hash::{Hash, Hasher};

use camino::Utf8Path;
use gantry_base::{write_atomic_in, write_if_changed};
use gantry_diagnostics::diagnostic::{Error, IoContext, Result};
use gantry_engine::graph::{Action, Arg, Args, CommandSpec, Graph, Step, StepKind};
use rustc_hash::{FxHashMap, FxHasher};
use serde::Serialize;

pub const FILE_NAME: &str = "compile_commands.json";
const STAMP_FILE: &str = ".gantry/compile_commands";
const FORMAT_VERSION: u32 = 1;

#[derive(Serialize)]
struct Entry<'a> {
    directory: &'a str,
    file: &'a str,
    output: &'a str,
    arguments: Vec<String>,
}

fn list_compile_steps(graph: &Graph) -> impl Iterator<Item = (&Step, &CommandSpec)> {
    graph.steps().filter_map(|(_, step)| match &step.action {
        Action::Run(run) if step.kind == StepKind::Compile => Some((step, run)),
        _ => None,
    })
}

/// Writes the file unless it is current. Its size grows with sources times flags, so freshness is
/// decided from a hash of the steps and the file's stat, without generating or reading the text.
pub fn write_database(graph: &Graph) -> Result<()> {
    let build_dir = graph.layout().build_dir();
    let (path, stamp_path) = (build_dir.join(FILE_NAME), build_dir.join(STAMP_FILE));
    let hash = hash_compile_steps(graph);
    let format_stamp = || {
        let file = path.metadata().ok()?;
        Some(format!("{FORMAT_VERSION} {hash:x} {} {:?}", file.len(), file.modified().ok()?))
    };
    if fs::read_to_string(&stamp_path).is_ok_and(|saved| Some(saved) == format_stamp()) {
        return Ok(());
    }
    let mut text = b"[".to_vec();
    for (step, _) in list_compile_steps(graph) {
        text.extend_from_slice(if text.len() > 1 { b",\n" } else { b"\n" });
        let entry = Entry {
            directory: graph.layout().root().as_str(),
            file: graph.get_path(step.subject).as_str(),
            output: graph.get_path(step.outputs[0]).as_str(),
            arguments: graph.get_argv(step),
        };
        serde_json::to_writer(&mut text, &entry)
            .map_err(|error| Error::failed(error.to_string()))?;
    }
    text.extend_from_slice(b"\n]\n");
    fs::create_dir_all(build_dir).io_context("create", build_dir)?;
    write_atomic_in(&graph.layout().get_state_directory(), &path, &text)?;
    write_if_changed(&stamp_path, format_stamp().unwrap_or_default().as_bytes())?;
    Ok(())
}

/// The file's path within `build_dir`, if Gantry wrote one there.
pub fn find_database(build_dir: &Utf8Path) -> Option<&'static Utf8Path> {
    build_dir.join(STAMP_FILE).exists().then_some(FILE_NAME.into())
}

fn hash_compile_steps(graph: &Graph) -> u64 {
    // Long argument lists are shared by many steps, so their hashes are memoised.
    let mut shared_hashes: FxHashMap<*const Arg, u64> = FxHashMap::default();
    let hash_args = |args: &Args| {
        let mut hasher = FxHasher::default();
        args.as_slice().iter().for_each(|arg| hash_arg(graph, arg, &mut hasher));
        hasher.finish()
    };
    let mut hasher = FxHasher::default();
    graph.layout().root().as_str().hash(&mut hasher);
    for args in list_compile_steps(graph).flat_map(|(_, run)| &run.argv) {
        hasher.write_u64(match args.as_slice() {
            long @ [_, _, _, _, ..] => {
                *shared_hashes.entry(long.as_ptr()).or_insert_with(|| hash_args(args))
            }
            _ => hash_args(args),
        });
    }
    hasher.finish()
}

fn hash_arg(graph: &Graph, arg: &Arg, hasher: &mut FxHasher) {
    std::mem::discriminant(arg).hash(hasher);
    match arg {
        Arg::Text(text) => text.hash(hasher),
        Arg::Path(file) | Arg::Absolute(file) | Arg::Output(file) => {
            graph.get_path(*file).as_str().hash(hasher)
        }
        Arg::Depfile => {}
        Arg::Joined(fragments) => {
            fragments.iter().for_each(|fragment| hash_arg(graph, fragment, hasher))
        }
    }
}
