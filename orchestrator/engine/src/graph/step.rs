//! A build step: its action, inputs and outputs.

use std::fmt::Debug;
use std::sync::{Arc, OnceLock};
use std::{fs, io};

use camino::{Utf8Path, Utf8PathBuf};
use gantry_base::trace::FileTrace;
use gantry_base::{Digest, DirHandle, DiscoveredInputs, Hasher};
use gantry_diagnostics::origin::Origin;

use super::FileId;

/// The manifest target that a step belongs to.
#[derive(Debug)]
pub struct StepOwner {
    pub name: String,
    pub origin: Origin,
}

impl StepOwner {
    pub fn new(name: impl Into<String>, origin: &Origin) -> Arc<StepOwner> {
        Arc::new(StepOwner { name: name.into(), origin: origin.clone() })
    }
}

/// The category of a step, for selecting steps and labelling them in output.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StepKind {
    Compile,
    Precompile,
    Optimize,
    Lower,
    Remangle,
    Archive,
    Link,
    Generate,
    Write,
    ExternalBuild,
}

impl StepKind {
    /// Returns the label in progress lines and JSON events.
    pub fn get_label(self) -> &'static str {
        match self {
            StepKind::Compile => "Compiling",
            StepKind::Precompile => "Precompiling",
            StepKind::Optimize => "Optimising",
            StepKind::Lower => "Lowering",
            StepKind::Remangle => "Remangling",
            StepKind::Archive => "Archiving",
            StepKind::Link => "Linking",
            StepKind::Generate => "Generating",
            StepKind::Write => "Writing",
            StepKind::ExternalBuild => "Building",
        }
    }
}

#[derive(Clone, Debug)]
pub struct Step {
    pub owner: Arc<StepOwner>,
    pub kind: StepKind,
    /// The file that is displayed after the kind's label, as in `Compiling src/a.c`.
    pub subject: FileId,
    pub action: Action,
    /// Files or directory trees whose content determines the outputs.
    pub inputs: Vec<FileId>,
    /// Built before this step runs, but inputs only if `discovery` reports them.
    pub order_only_inputs: Vec<FileId>,
    /// One or more files, symbolic links or directory trees in the build directory. The step's
    /// destinations are cleared before it runs.
    pub outputs: Vec<FileId>,
    pub tools: Option<Arc<ToolEnvironment>>,
    /// If `None`, the step reads only its declared inputs and tools.
    pub discovery: Option<Arc<dyn InputDiscovery>>,
    pub pool: Pool,
    pub caching: Caching,
}

impl Step {
    pub fn new(owner: &Arc<StepOwner>, kind: StepKind, subject: FileId, action: Action) -> Step {
        Step {
            owner: Arc::clone(owner),
            kind,
            subject,
            action,
            inputs: Vec::new(),
            order_only_inputs: Vec::new(),
            outputs: Vec::new(),
            tools: None,
            discovery: None,
            pool: Pool::Jobs,
            caching: Caching::Shared,
        }
    }

    pub fn get_launcher(&self) -> Option<&Launcher> {
        match &self.action {
            Action::Run(run) => run.launcher.as_deref(),
            _ => None,
        }
    }

    /// Whether the step can use a result that was produced through `launcher`.
    pub fn accepts_launcher(&self, launcher: Option<Digest>) -> bool {
        launcher.is_none()
            || launcher == self.get_launcher().map(|step_launcher| step_launcher.identity)
    }
}

/// The digests of the programs that a step runs, and their environment variables.
#[derive(Debug)]
pub struct ToolEnvironment {
    pub(crate) environment: Vec<(String, String)>,
    pub(crate) digest: Digest,
}

impl ToolEnvironment {
    /// `environment` extends the base environment of all steps, and is part of the cache key.
    pub fn new(identities: &[Digest], environment: Vec<(String, String)>) -> Arc<ToolEnvironment> {
        let digest = Hasher::new("tools")
            .add_fields(identities.iter().map(|identity| identity.0))
            .add_fields(environment.iter().flat_map(|(name, value)| [name, value]))
            .finish();
        Arc::new(ToolEnvironment { environment, digest })
    }
}

/// The job slots that a step occupies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pool {
    /// Takes one job slot.
    Jobs,
    /// Takes one job slot, counts against the link limit, and has access to the jobserver.
    Link,
    /// A nested build that acquires further slots from the jobserver.
    Jobserver,
    /// A nested build without jobserver support. It takes all slots that are free when it starts,
    /// and receives their count in `NUM_JOBS`.
    AllFreeTokens,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Caching {
    /// The outputs are independent of the project root and the build directory.
    Shared,
    /// The outputs embed their location, so the cache key includes it.
    LocationDependent,
    /// Skipped while fresh, but never stored or restored.
    Never,
    /// Runs in every build. Its dependents run only if its outputs change.
    AlwaysRun,
}

#[derive(Clone, Debug)]
pub enum Action {
    Run(CommandSpec),
    /// Writes these bytes to the only output.
    Write(Arc<[u8]>),
    /// Creates the only output as a symbolic link with this target.
    Symlink(String),
    Call(Arc<dyn InProcessAction>),
}

#[derive(Clone, Debug, Default)]
pub struct CommandSpec {
    /// The program, then its arguments.
    pub argv: Vec<Args>,
    /// The working directory, if not the project root. If set, all paths are rendered as absolute.
    pub directory: Option<FileId>,
    /// The output that receives standard output.
    pub stdout: Option<FileId>,
    /// If set, a command that exceeds the length limit keeps this many leading arguments and passes
    /// the rest in an `@file`, quoted for GCC, Clang and binutils.
    pub response_file_after: Option<usize>,
    pub output_validator: Option<Arc<dyn OutputValidator>>,
    pub reusable_object: Option<ReusableObject>,
    pub launcher: Option<Arc<Launcher>>,
}

/// The output of an earlier step with a similar command. If `equivalence` allows it, a copy of that
/// output replaces the run.
#[derive(Clone, Debug)]
pub struct ReusableObject {
    pub output: FileId,
    pub equivalence: Arc<dyn Equivalence>,
}

/// Compares a step with the step that produces its reusable object.
pub trait Equivalence: Debug + Send + Sync {
    /// Whether both steps produce the same bytes. `read_files` has the path and digest of each file
    /// that the earlier step read.
    fn produces_same_output(&self, root: &Utf8Path, read_files: &[(&str, Digest)]) -> bool;
}

/// A wrapper that runs a step's command, possibly on another machine. It is in no cache key, so a
/// step can use results produced without it. Its own results may differ from those, and are used
/// only by steps with the same launcher.
#[derive(Debug)]
pub struct Launcher {
    /// The arguments before the command.
    pub prefix_arguments: Vec<String>,
    /// The arguments after the command.
    pub suffix_arguments: Vec<String>,
    /// Independent of the installation directory.
    pub(crate) identity: Digest,
    /// The launcher is known to produce the same result as the bare command, with no extra inputs.
    pub(crate) is_transparent: bool,
}

impl Launcher {
    pub fn new(
        prefix_arguments: Vec<String>,
        suffix_arguments: Vec<String>,
        is_transparent: bool,
    ) -> Launcher {
        let names =
            prefix_arguments.iter().map(|argument| argument.rsplit('/').next().unwrap_or(argument));
        let identity =
            Hasher::new("launcher").add_fields(names).add_fields(&suffix_arguments).finish();
        Launcher { prefix_arguments, suffix_arguments, identity, is_transparent }
    }
}

impl CommandSpec {
    pub fn new(argv: Vec<Args>) -> CommandSpec {
        CommandSpec { argv, ..CommandSpec::default() }
    }
}

/// A sequence of arguments, valid in one graph. Clones share the storage and the digest, so a
/// target's common flags are hashed once.
#[derive(Clone, Debug)]
pub struct Args(Arc<(Vec<Arg>, OnceLock<Digest>)>);

impl Args {
    pub fn as_slice(&self) -> &[Arg] {
        &self.0.0
    }

    pub(crate) fn get_or_compute_digest(&self, compute: impl FnOnce() -> Digest) -> &Digest {
        self.0.1.get_or_init(compute)
    }
}

impl<A: Into<Arg>> FromIterator<A> for Args {
    fn from_iter<I: IntoIterator<Item = A>>(args: I) -> Args {
        Args(Arc::new((args.into_iter().map(Into::into).collect(), OnceLock::new())))
    }
}

impl<A: Into<Arg>, const N: usize> From<[A; N]> for Args {
    fn from(args: [A; N]) -> Args {
        args.into_iter().collect()
    }
}

/// One command argument. A file named here does not become an input or an output.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Arg {
    Text(std::borrow::Cow<'static, str>),
    /// A file's step path (see `Layout`). An output named this way is written without staging.
    Path(FileId),
    /// A file's absolute path. It is in the cache key only for a location-dependent step.
    Absolute(FileId),
    /// An output's staging path, with the same file name. It is renamed to the output on success.
    Output(FileId),
    /// The path of the depfile, which input discovery reads.
    Depfile,
    /// Parts concatenated into one argument, such as `-I` and a directory.
    Joined(Box<[Arg]>),
}

impl Arg {
    /// Concatenates `prefix` and `rest` into one argument.
    pub fn with_prefix(prefix: impl Into<Arg>, rest: impl Into<Arg>) -> Arg {
        Arg::Joined(Box::new([prefix.into(), rest.into()]))
    }
}

impl From<&'static str> for Arg {
    fn from(text: &'static str) -> Arg {
        Arg::Text(text.into())
    }
}

impl From<String> for Arg {
    fn from(text: String) -> Arg {
        Arg::Text(text.into())
    }
}

impl From<&String> for Arg {
    fn from(text: &String) -> Arg {
        Arg::Text(text.clone().into())
    }
}

impl From<FileId> for Arg {
    fn from(file: FileId) -> Arg {
        Arg::Path(file)
    }
}

/// A step with its paths rendered, immediately before or after it runs.
#[derive(Debug)]
pub struct Invocation<'a> {
    /// The project root, to which relative paths in `argv` refer.
    pub root: &'a Utf8Path,
    pub argv: Vec<String>,
    /// The step paths of the declared inputs.
    pub inputs: Vec<&'a Utf8Path>,
    /// The absolute path to write each output to.
    pub outputs: Vec<Utf8PathBuf>,
    /// The absolute path that [`Arg::Depfile`] expands to.
    pub depfile: Utf8PathBuf,
    /// The value of `SOURCE_DATE_EPOCH` in the step's environment.
    pub date: Option<&'a str>,
}

/// Helpers for in-process actions, whose errors are strings.
impl Invocation<'_> {
    pub fn read_inputs(&self) -> Result<Vec<Vec<u8>>, String> {
        let read_input = |input: &&Utf8Path| {
            fs::read(self.root.join(input))
                .map_err(|error| format!("cannot read `{input}`: {error}"))
        };
        self.inputs.iter().map(read_input).collect()
    }

    /// Writes the only output.
    pub fn write_output(&self, text: &str) -> Result<(), String> {
        let output = &self.outputs[0];
        fs::write(output, text).map_err(|error| format!("cannot write `{output}`: {error}"))
    }
}

/// An action that runs inside this process.
pub trait InProcessAction: Debug + Send + Sync {
    /// Returns a digest of all parameters, other than the inputs, that determine the outputs.
    fn compute_key(&self) -> Digest;

    /// Writes every output. The returned text is shown to the user on success and on failure.
    fn call(&self, invocation: &Invocation) -> Result<String, String>;
}

/// Validates the console output of a tool that exited with status 0.
pub trait OutputValidator: Debug + Send + Sync {
    /// Returns the text to show in place of `console_output`. An error fails the step.
    fn validate_output(
        &self,
        invocation: &Invocation,
        console_output: String,
    ) -> Result<String, String>;
}

/// Finds the inputs that are known only after a step has run. By default they are those in its
/// trace.
pub trait InputDiscovery: Debug + Send + Sync {
    /// Whether the inputs are unknown without a trace.
    fn requires_trace(&self) -> bool {
        true
    }

    /// Programs and libraries that are not inputs, because the step's key has their digest.
    fn list_known_files(&self) -> &[Utf8PathBuf];

    /// Called before each run.
    fn prepare(&self, _invocation: &Invocation) -> io::Result<()> {
        Ok(())
    }

    /// Called after each traced run, even a failed one, to add the reads of the earlier runs
    /// whose work it reused.
    fn complete_trace(&self, _invocation: &Invocation, _trace: &mut FileTrace) -> io::Result<()> {
        Ok(())
    }

    /// Returns the inputs of a successful run, other than those in `trace`. Relative paths are
    /// resolved against the project root.
    fn discover_inputs(
        &self,
        _invocation: &Invocation,
        _disk: &DirHandle,
        _trace: Option<&FileTrace>,
    ) -> io::Result<DiscoveryResult> {
        Ok(DiscoveryResult::default())
    }
}

#[derive(Debug, Default)]
pub struct DiscoveryResult {
    pub inputs: DiscoveredInputs,
    /// `inputs` is incomplete until this has run under the tracer.
    pub rerun: Option<Rerun>,
}

impl From<DiscoveredInputs> for DiscoveryResult {
    fn from(inputs: DiscoveredInputs) -> DiscoveryResult {
        DiscoveryResult { inputs, rerun: None }
    }
}

#[derive(Debug, PartialEq, Eq)]
pub enum Rerun {
    WholeStep,
    /// A cheaper command that performs the missing reads.
    Command(Vec<String>),
}
