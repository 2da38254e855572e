//! Finds nvcc, the programs that it runs and the archs that it supports.

use camino::{Utf8Path, Utf8PathBuf};
use gantry_diagnostics::diagnostic::{Diagnostic, Result};
use gantry_diagnostics::origin::Located;
use gantry_probes::{Prober, Tool, ToolCommand, find_version};

use super::arch::{self, ArchRequest};
use super::{Availability, MissingTool};

const INSTALL_HINT: &str =
    "install the CUDA toolkit, and put its `bin` on PATH or name nvcc with `--set nvcc=PATH`";

const DRY_RUN: [&str; 5] = ["--dryrun", "-c", "-x", "cu", "/dev/null"];
const ARCH_OPTIONS: [&str; 6] =
    ["-arch", "--gpu-architecture", "-code", "--gpu-code", "-gencode", "--generate-code"];

#[derive(Debug)]
pub struct Nvcc {
    pub tool: Tool,
    /// The programs that nvcc runs. They are packaged separately, so each can change independently.
    pub helpers: Vec<Tool>,
    pub libdevice: Option<Utf8PathBuf>,
    pub library_dirs: Vec<Utf8PathBuf>,
    /// Whether nvcc supports `--frandom-seed`, without which symbol names contain random numbers.
    pub supports_random_seed: bool,
    version: String,
    archs: String,
}

impl Nvcc {
    pub fn find(
        prober: &Prober,
        explicit_name: Option<&Located<String>>,
    ) -> Result<Availability<Nvcc>> {
        let path = match (
            prober.find_program(explicit_name.map_or("nvcc", |name| name), &[]),
            explicit_name,
        ) {
            (Some(path), _) => path,
            (None, None) => {
                return Ok(Err(MissingTool {
                    reason: "nvcc was not found".into(),
                    hint: INSTALL_HINT,
                }));
            }
            (None, Some(name)) => {
                let error = Diagnostic::error(format!("cannot find `{}`", name.value));
                return Err(error.with_origin(&name.origin).hint(INSTALL_HINT).into());
            }
        };
        // nvcc locates its components relative to the path that it is started with.
        let path = path
            .canonicalize_utf8()
            .ok()
            .filter(|real_path| real_path.ends_with("nvcc"))
            .unwrap_or(path);
        let run_nvcc = |arguments: &[&str]| -> Result<String> {
            let argv = [path.as_str()]
                .iter()
                .chain(arguments)
                .map(|argument| argument.to_string())
                .collect();
            let inputs = vec![path.with_file_name("nvcc.profile")];
            let run = prober.run_tool(&ToolCommand { argv, inputs, ..ToolCommand::default() })?;
            if !run.success() {
                let error = Diagnostic::error(format!("`{path}` does not work"));
                return Err(error.note(run.to_string()).hint(INSTALL_HINT).into());
            }
            Ok(run.stdout + &run.stderr)
        };
        let dry_run_output = run_nvcc(&DRY_RUN)?;
        let search_dirs = get_variable(&dry_run_output, "PATH")
            .split(':')
            .map(Utf8PathBuf::from)
            .collect::<Vec<_>>();
        let helpers = ["cicc", "cudafe++", "ptxas", "fatbinary"]
            .into_iter()
            .filter_map(|name| prober.find_program(name, &search_dirs))
            .map(|helper| prober.identify_tool(&[helper.into_string()]));
        let libdevice = Utf8Path::new(get_variable(&dry_run_output, "NVVMIR_LIBRARY_DIR"))
            .join("libdevice.10.bc");
        let libraries =
            shlex::split(get_variable(&dry_run_output, "LIBRARIES")).unwrap_or_default();
        let library_dirs = (libraries.iter().filter_map(|argument| argument.strip_prefix("-L")))
            .filter_map(|dir| Utf8Path::new(dir).canonicalize_utf8().ok())
            .filter(|dir| !dir.ends_with("stubs"))
            .collect();
        let banner = run_nvcc(&["--version"])?;
        Ok(Ok(Nvcc {
            tool: prober.identify_tool(&[path.to_string()])?,
            helpers: helpers.collect::<Result<_, _>>()?,
            libdevice: libdevice.is_file().then_some(libdevice),
            library_dirs,
            supports_random_seed: run_nvcc(&["--help"])?.contains("--frandom-seed"),
            version: find_version(&banner).unwrap_or_default().to_owned(),
            archs: run_nvcc(&["--list-gpu-code"])? + &run_nvcc(&["--list-gpu-arch"])?,
        }))
    }

    /// Rejects flags that nvcc does not accept, and flags that conflict with the arch list.
    pub(super) fn check_flags(&self, prober: &Prober, flags: &[Located<String>]) -> Result<()> {
        let Some(first_flag) = flags.first() else { return Ok(()) };
        let get_option_name = |flag: &str| flag.split('=').next().unwrap_or_default().to_owned();
        if let Some(flag) =
            flags.iter().find(|flag| ARCH_OPTIONS.contains(&&*get_option_name(flag)))
        {
            return Err(Diagnostic::error(format!("`{}` cannot be passed to nvcc", flag.value))
                .label(&flag.origin, "chooses a GPU")
                .hint("use `gpu-archs`: `sm_80` gives machine code, and `compute_80` gives PTX")
                .into());
        }
        let arguments = flags.iter().map(|flag| flag.as_str()).chain(DRY_RUN).map(str::to_owned);
        let argv = self.tool.argv.iter().cloned().chain(arguments).collect();
        let run = prober.run_tool(&ToolCommand { argv, ..ToolCommand::default() })?;
        if run.success() {
            return Ok(());
        }
        let error_line =
            run.stderr.lines().rfind(|line| !line.starts_with("#$")).unwrap_or_default();
        let failing_flag =
            flags.iter().find(|flag| error_line.contains(flag.as_str())).unwrap_or(first_flag);
        Err(Diagnostic::error(format!("nvcc {} rejects its flags", self.version))
            .with_origin(&failing_flag.origin)
            .note(error_line)
            .hint("flags for the host compiler belong in `cxx-flags` or `CXXFLAGS`")
            .into())
    }

    /// Returns the `-gencode` flags: machine code for `sm_80`, and PTX for `compute_80`.
    pub fn get_gencode_flags(&self, requests: &[ArchRequest]) -> Result<Vec<String>> {
        let mut supported_archs: Vec<&str> = self.archs.split_whitespace().collect();
        // nvcc does not list the arch-specific and family-specific variants, which start with
        // Hopper.
        let variants = requests.iter().map(|request| request.arch.as_str()).filter(|name| {
            let base_arch = name.strip_suffix(['a', 'f']);
            base_arch.is_some_and(|base_arch| supported_archs.contains(&base_arch))
                && arch::parse_generation(name) >= Some(90)
        });
        supported_archs.extend(variants.collect::<Vec<_>>());
        let archs =
            arch::select_supported(requests, &supported_archs, &format!("nvcc {}", self.version))?;
        let format_flag =
            |code: &str| format!("-gencode=arch={},code={code}", code.replace("sm_", "compute_"));
        Ok(archs.iter().map(|code| format_flag(code)).collect())
    }
}

/// Returns the last value of the variable `name` in the output of `nvcc --dryrun`.
fn get_variable<'a>(dry_run_output: &'a str, name: &str) -> &'a str {
    let parse_value =
        |line: &'a str| line.strip_prefix("#$ ")?.strip_prefix(name)?.strip_prefix('=');
    dry_run_output.lines().rev().find_map(parse_value).unwrap_or("")
}
