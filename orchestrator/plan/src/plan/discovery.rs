//! Input discovery for the steps of compilers, linkers and other commands.

use std::io;
use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};
use gantry_base::InputKind;
use gantry_base::trace::FileTrace;
use gantry_config::manifest::targets::SourceLanguage;
use gantry_engine::graph::{DiscoveryResult, InputDiscovery, Invocation, Rerun};
use gantry_probes::inputs::{
    DirHandle, DiscoveredInputs, HeaderSearch, Scanner, TraceScope, depfile,
};
use gantry_probes::options::{Class, parse_options};
use gantry_probes::{Compiler, Family};
use rustc_hash::FxHashSet;

/// A compile. Its depfile is sufficient if `is_plain` is set and no source requires a trace.
#[derive(Debug)]
pub struct Compile {
    pub compiler: Arc<Compiler>,
    pub scanner: Arc<Scanner>,
    pub is_plain: bool,
}

impl InputDiscovery for Compile {
    fn requires_trace(&self) -> bool {
        !self.is_plain
    }

    fn list_known_files(&self) -> &[Utf8PathBuf] {
        &self.compiler.files
    }

    fn discover_inputs(
        &self,
        invocation: &Invocation,
        disk: &DirHandle,
        trace: Option<&FileTrace>,
    ) -> io::Result<DiscoveryResult> {
        let arguments = &invocation.argv[1..];
        let Some(trace) = trace else {
            return if self.is_plain {
                self.replay_depfile(invocation, disk)
            } else {
                Ok(DiscoveryResult::default())
            };
        };
        // Assembly has no depfile, and that of an offloading compile covers one of its passes.
        let mut paths = read_depfile(invocation).unwrap_or_default();
        let is_source = |path: &&Utf8Path| SourceLanguage::from_path(path.as_str()).is_some();
        let opened_files = trace.reads.iter().filter(|read| read.open_sequence.is_some());
        let traced_sources = opened_files.clone().map(|read| read.path.as_path()).filter(is_source);
        let root = invocation.root;
        let listed_stats: FxHashSet<_> =
            paths.iter().filter_map(|path| disk.stat_path(path)).collect();
        let is_unlisted = |path: &&Utf8Path| {
            disk.stat_path(path.as_str()).is_some_and(|stat| !listed_stats.contains(&stat))
        };
        let unlisted_sources =
            traced_sources.filter(is_unlisted).map(|path| path.strip_prefix(root).unwrap_or(path));
        let listed_count = paths.len();
        paths.extend(unlisted_sources.map(ToString::to_string));
        let mut inputs = self.scanner.find_time_inputs(disk, arguments, &paths);

        // If the source was never opened, a server process compiled it, and the trace is
        // incomplete.
        let source = invocation.inputs.first().and_then(|source| disk.stat_path(source.as_str()));
        inputs.is_incomplete = !opened_files.into_iter().any(|read| read.stat == source);
        inputs.read_files.extend(paths.into_iter().take(listed_count).map(Into::into));
        Ok(inputs.into())
    }
}

impl Compile {
    fn replay_depfile(
        &self,
        invocation: &Invocation,
        disk: &DirHandle,
    ) -> io::Result<DiscoveryResult> {
        let is_gcc = self.compiler.family == Family::Gcc;
        let search = HeaderSearch {
            dirs: &self.compiler.include_dirs,
            missing_dirs: &self.compiler.missing_include_dirs,
            is_gcc,
        };
        let (inputs, scope) =
            search.replay(disk, &self.scanner, &invocation.argv[1..], read_depfile(invocation)?);
        let rerun = scope.map(|scope| match scope {
            TraceScope::Preprocessor => {
                Rerun::Command(create_preprocessor_command(&invocation.argv, is_gcc))
            }
            TraceScope::WholeCompile => Rerun::WholeStep,
        });
        Ok(DiscoveryResult { inputs, rerun })
    }
}

/// A command that searches for and reads the same headers as the compile `argv`, and writes nothing.
fn create_preprocessor_command(argv: &[String], is_gcc: bool) -> Vec<String> {
    let options = parse_options(&argv[1..])
        .filter(|option| !matches!(option.get_class(), Class::Output | Class::Depfile));
    let mut command = vec![argv[0].clone()];
    command.extend(options.flat_map(|option| option.tokens).cloned());
    command.extend(["-w", "-E", "-o", "/dev/null"].map(String::from));
    if is_gcc {
        command.push("-fpch-preprocess".into());
    }
    command
}

/// Removes the user's depfile options from `flags`, because they would replace the step's depfile
/// or omit system headers from it.
pub fn remove_depfile_flags(flags: &[String]) -> impl Iterator<Item = &String> {
    let options = gantry_probes::options::parse_options(flags);
    options.filter(|option| !option.is_depfile_option()).flat_map(|option| option.tokens)
}

/// A step whose inputs are discovered only by tracing.
#[derive(Debug, Default)]
pub struct Traced {
    /// The program and its libraries, whose digest is in the step's key.
    pub known_files: Vec<Utf8PathBuf>,
}

impl InputDiscovery for Traced {
    fn list_known_files(&self) -> &[Utf8PathBuf] {
        &self.known_files
    }
}

/// A `command` target. A depfile can add inputs that a trace misses, such as a server's reads.
#[derive(Debug)]
pub struct UserCommand {
    pub traced: Traced,
    pub has_depfile: bool,
    /// The command runs in every build, so its inputs are irrelevant.
    pub always_runs: bool,
    /// Absolute.
    pub build_dir: Utf8PathBuf,
}

impl InputDiscovery for UserCommand {
    fn requires_trace(&self) -> bool {
        !self.always_runs
    }

    fn list_known_files(&self) -> &[Utf8PathBuf] {
        &self.traced.known_files
    }

    fn discover_inputs(
        &self,
        invocation: &Invocation,
        disk: &DirHandle,
        trace: Option<&FileTrace>,
    ) -> io::Result<DiscoveryResult> {
        let listed_paths = if self.has_depfile { read_depfile(invocation)? } else { Vec::new() };
        // A listed path that does not exist is recorded as a searched path.
        let (read_files, searched_paths) = listed_paths
            .into_iter()
            .map(Utf8PathBuf::from)
            .partition(|path| disk.stat_path(path.as_str()).is_some());
        let mut inputs =
            DiscoveredInputs { read_files, searched_paths, ..DiscoveredInputs::default() };

        // A command that calls `stat` on a source without reading it may depend on its mtime or
        // mode.
        let root = invocation.root.canonicalize_utf8()?;
        let build_dir = self.build_dir.canonicalize_utf8()?;
        for read in trace.iter().flat_map(|trace| &trace.reads).filter(|read| read.is_stat_only()) {
            let is_built = build_dir != root && read.path.starts_with(&build_dir);
            if let Some(path) = read.path.strip_prefix(&root).ok().filter(|_| !is_built) {
                inputs.metadata.push((InputKind::Metadata, path.to_owned()));
            }
        }
        let locations = [invocation.root, &root, &self.build_dir, &build_dir];
        inputs.uses_location =
            invocation.outputs.iter().any(|output| contains_any_path(output, &locations));
        Ok(inputs.into())
    }
}

/// Whether the file, link or directory tree at `output` contains one of `paths` as text.
fn contains_any_path(output: &Utf8Path, paths: &[&Utf8Path]) -> bool {
    let contains_path = |bytes: &[u8]| {
        paths.iter().any(|path| memchr::memmem::find(bytes, path.as_str().as_bytes()).is_some())
    };
    if let Ok(target) = output.read_link_utf8() {
        contains_path(target.as_str().as_bytes())
    } else if let Ok(entries) = output.read_dir_utf8() {
        entries.flatten().any(|entry| contains_any_path(entry.path(), paths))
    } else {
        std::fs::read(output).is_ok_and(|bytes| contains_path(&bytes))
    }
}

pub fn read_depfile(invocation: &Invocation) -> io::Result<Vec<String>> {
    let describe_error = |error: io::Error| match error.kind() {
        io::ErrorKind::NotFound => io::Error::other("the command wrote no depfile"),
        io::ErrorKind::InvalidData => io::Error::other("the name of a file is not UTF-8"),
        _ => error,
    };
    Ok(depfile::parse_prerequisites(
        &std::fs::read_to_string(&invocation.depfile).map_err(describe_error)?,
    ))
}
