//! The nvcc command that compiles a host target's `.cu` sources, and their link requirements.

use std::sync::Arc;

use gantry_base::Digest;
use gantry_config::settings::keys;
use gantry_diagnostics::origin::Located;
use gantry_engine::graph::{
    Action, Arg, Args, Caching, CommandSpec, FileId, Graph, Step, StepKind, ToolEnvironment,
};
use gantry_probes::Compiler;
use gantry_probes::options::{Class, parse_options};

use super::output_validator::StrictValidator;
use crate::device::Vendor;
use crate::plan::context::{PlanResult, TargetContext};
use crate::plan::toolchain::{Toolchains, WORKING_DIRECTORY, create_portable_tools};

/// Flags that reject or break the C++ that nvcc generates for the host compiler.
const INCOMPATIBLE_FLAGS: [&str; 4] = ["-flto", "-pedantic", "-Wpedantic", "-Wold-style-cast"];

pub struct Command {
    argv: Args,
    tools: Arc<ToolEnvironment>,
    libdevice: Option<FileId>,
    supports_random_seed: bool,
}

impl Command {
    /// `host_flags` are the target's C++ flags, and `cuda_flags` are its nvcc flags.
    pub fn new(
        context: &TargetContext,
        graph: &mut Graph,
        toolchains: &mut Toolchains,
        host: &Compiler,
        includes: &Args,
        host_flags: &[String],
        cuda_flags: &[Located<String>],
    ) -> PlanResult<Command> {
        let arch_requests = context.device.list_arch_requests(&[], Vendor::Nvidia)?;
        let nvcc = context.device.find_nvcc()??;
        let gencode = nvcc.get_gencode_flags(&arch_requests)?;
        if gencode.is_empty() {
            return Err(super::create_no_arch_error("nvcc"));
        }
        let mut argv: Vec<Arg> = nvcc.tool.argv.iter().map(Arg::from).collect();
        argv.extend(["-ccbin".into(), Arg::from(&host.argv[0])]);
        argv.extend(gencode.into_iter().map(Arg::from));
        for include in includes.as_slice() {
            match include {
                // Unlike GCC, nvcc accepts an attached directory only after `-I`.
                Arg::Joined(fragments) => argv.extend_from_slice(fragments),
                other => argv.push(other.clone()),
            }
        }
        argv.extend(
            translate_host_flags(&[&host.argv[1..], host_flags].concat())
                .into_iter()
                .map(Arg::from),
        );
        let build_dir = graph.intern_build_path("").into();
        argv.push(format!("-Xcompiler=-ffile-prefix-map={WORKING_DIRECTORY}=.").into());
        argv.push(Arg::Joined(
            ["-Xcompiler='-ffile-prefix-map=".into(), build_dir, "/=build/'".into()].into(),
        ));
        let settings = &context.inputs.validated_settings.settings;
        let user_flags = [settings.get_list(keys::NVCC_FLAGS), cuda_flags].concat();
        context.device.check_nvcc_flags(&nvcc, &user_flags)?;
        argv.extend(user_flags.into_iter().map(|flag| flag.value.into()));
        // Otherwise the object contains names of temporary files, which include a process ID.
        argv.extend(["--objdir-as-tempdir".into(), "-MD".into(), "-MF".into(), Arg::Depfile]);
        let programs = [&nvcc.tool].into_iter().chain(&nvcc.helpers);
        let mut identities: Vec<_> = programs.map(|tool| toolchains.record_tool(tool)).collect();
        identities.push(Digest(host.digest));
        Ok(Command {
            argv: argv.into_iter().collect(),
            tools: create_portable_tools(&identities),
            libdevice: nvcc.libdevice.as_ref().map(|path| graph.intern_path(path)),
            supports_random_seed: nvcc.supports_random_seed,
        })
    }

    /// `seed` must be unique among the objects of the project.
    pub fn create_step(
        &self,
        context: &TargetContext,
        source: FileId,
        object: FileId,
        seed: &str,
    ) -> Step {
        let mut arguments: Vec<Arg> = Vec::new();
        if self.supports_random_seed {
            let [byte0, byte1, byte2, byte3, ..] = Digest::from_bytes(seed).0;
            let number = u32::from_le_bytes([byte0, byte1, byte2, byte3]);
            arguments.push(format!("--frandom-seed={number}").into());
            // nvcc's front ends derive the names of private symbols from a hash of the absolute
            // source path.
            let name = format!("--orig_src_path_name={number}.cu");
            arguments.extend(["-Xcudafe", "-Xcicc"].map(|tool| format!("{tool}={name}").into()));
        }
        // No temporary output is used, because debug information records the output directory.
        let files = ["-c".into(), Arg::Path(source), "-o".into(), Arg::Path(object)];
        let argv = vec![self.argv.clone(), arguments.into_iter().chain(files).collect()];
        let run = CommandSpec {
            output_validator: Some(Arc::new(StrictValidator)),
            ..CommandSpec::new(argv)
        };
        Step {
            inputs: [source].into_iter().chain(self.libdevice).collect(),
            outputs: vec![object],
            tools: Some(self.tools.clone()),
            caching: if self.supports_random_seed {
                Caching::Shared
            } else {
                Caching::LocationDependent
            },
            ..Step::new(&context.owner, StepKind::Compile, source, Action::Run(run))
        }
    }
}

/// nvcc splits the value of an option at commas.
fn escape_commas(argument: &str) -> String {
    argument.replace('\\', r"\\").replace(',', r"\,").replace('"', "\\\"")
}

/// Arguments that nvcc forwards to the host compiler are also parsed by a shell.
fn shell_quote(argument: &str) -> String {
    escape_commas(&format!("'{}'", argument.replace('\'', r"'\''")))
}

/// Translates the host compiler's `flags` to nvcc options. Defines are forwarded like other flags,
/// because the shell would expand a `$` in nvcc's own `-D`.
fn translate_host_flags(flags: &[String]) -> Vec<String> {
    let mut arguments = Vec::new();
    for option in parse_options(flags) {
        match (option.name(), option.get_input_path(), option.get_value()) {
            // nvcc has options with these names, and must receive the paths directly.
            (name @ ("-I" | "-isystem" | "-include"), Some(path), _) => {
                arguments.extend([name.to_owned(), escape_commas(path)]);
            }
            (_, _, Some(standard)) if option.get_class() == Class::Standard => {
                arguments.push(format!("-std={}", standard.replace("gnu", "c")));
            }
            (name, ..) if INCOMPATIBLE_FLAGS.iter().any(|prefix| name.starts_with(prefix)) => {}
            _ => arguments.extend(
                option.tokens.iter().map(|token| format!("-Xcompiler={}", shell_quote(token))),
            ),
        }
    }
    arguments
}

/// The static CUDA runtime, as nvcc itself would link it.
pub fn list_runtime_libraries(context: &TargetContext) -> PlanResult<Vec<Arg>> {
    let nvcc = context.device.find_nvcc()??;
    let dirs = nvcc.library_dirs.iter().map(|dir| format!("-L{dir}").into());
    Ok(dirs.chain(["-lcudart_static", "-ldl", "-lrt", "-lpthread"].map(Arg::from)).collect())
}
