//! The device toolchain: finds LLVM and nvcc, and validates archs and flags against them.
//!
//! Every query is a cached tool run, so a warm build starts no process.

mod arch;
mod flags;
mod llvm;
mod nvcc;
mod prebuilt;
pub mod remangler;
pub mod tool_errors;
mod try_compile;
mod unit;

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use camino::Utf8PathBuf;
use gantry_config::settings::{Key, keys, types};
use gantry_probes::{Compiler, CompilerSpec, Context, Execution, Tool, ToolCommand};
use rustc_hash::FxHashMap;

pub use self::arch::{ArchRequest, Triple, Vendor, get_triple_architecture, parse_generation};
pub use self::flags::is_preprocessor_flag;
pub use self::llvm::{Llvm, find_text_tools};
pub use self::nvcc::Nvcc;
pub use self::prebuilt::PrebuiltFile;
pub use self::try_compile::{DataModel, TryCompile};
pub use self::unit::{DeviceUnit, KEEP_REFLECT_FLAG, Language, parse_ptx_version};
use crate::flags::ValidatedSettings;
use gantry_base::parallel;
use gantry_config::manifest::FILE_NAME;
use gantry_diagnostics::diagnostic::{Diagnostic, Result};
use gantry_diagnostics::origin::{Located, Origin};
use gantry_remangle::Identity;

/// An optional toolchain: if it is missing, only the targets that need it are skipped.
pub type Availability<T> = Result<T, MissingTool>;

#[derive(Clone, Debug)]
pub struct MissingTool {
    pub reason: String,
    pub hint: &'static str,
}

pub struct DeviceToolchain<'a> {
    validated_settings: &'a ValidatedSettings,
    llvm: OnceLock<Availability<Arc<Llvm>>>,
    nvcc: OnceLock<Availability<Arc<Nvcc>>>,
    prebuilt: Mutex<FxHashMap<Utf8PathBuf, Identity>>,
}

impl<'a> DeviceToolchain<'a> {
    /// Tools are searched for on first use.
    pub fn new(validated_settings: &'a ValidatedSettings) -> DeviceToolchain<'a> {
        DeviceToolchain {
            validated_settings,
            llvm: OnceLock::new(),
            nvcc: OnceLock::new(),
            prebuilt: Mutex::default(),
        }
    }

    /// Returns the tools found so far, each with its version if it is known.
    pub fn list_found_tools(&self) -> Vec<(&Tool, Option<&str>)> {
        let mut tools = Vec::new();
        if let Some(Ok(llvm)) = self.llvm.get() {
            let programs = [&llvm.clang, &llvm.link, &llvm.opt, &llvm.llc];
            tools.extend(programs.map(|tool| (tool, Some(llvm.version.as_str()))));
        }
        if let Some(Ok(nvcc)) = self.nvcc.get() {
            tools.extend([&nvcc.tool].into_iter().chain(&nvcc.helpers).map(|tool| (tool, None)));
        }
        tools
    }

    fn get_text_setting(&self, setting: Key<types::Text>) -> Option<Located<String>> {
        self.validated_settings.settings.get_text(setting).map(|text| text.map(str::to_owned))
    }

    pub fn find_llvm(&self) -> Result<Availability<Arc<Llvm>>> {
        if let Some(availability) = self.llvm.get() {
            return Ok(availability.clone());
        }
        let ValidatedSettings { settings, prober, .. } = self.validated_settings;
        flags::check_flag_rules(&settings.get_device_flags())?;
        let availability = llvm::find_installation(prober, settings)?.map(Arc::new);
        self.require_if_requested(&availability, &Vendor::ALL)?;
        Ok(self.llvm.get_or_init(|| availability).clone())
    }

    pub fn find_nvcc(&self) -> Result<Availability<Arc<Nvcc>>> {
        if let Some(availability) = self.nvcc.get() {
            return Ok(availability.clone());
        }
        let availability = Nvcc::find(
            &self.validated_settings.prober,
            self.get_text_setting(keys::NVCC).as_ref(),
        )?
        .map(Arc::new);
        self.require_if_requested(&availability, &[Vendor::Nvidia])?;
        Ok(self.nvcc.get_or_init(|| availability).clone())
    }

    /// Finds `ld.lld`, which links AMD code objects.
    pub fn find_lld(&self, llvm: &Llvm) -> Result<Availability<Tool>> {
        let availability = match &llvm.lld {
            Some(path) => Ok(self.validated_settings.prober.identify_tool(&[path.to_string()])?),
            None => {
                Err(MissingTool { reason: "lld was not found".into(), hint: llvm::INSTALL_HINT })
            }
        };
        self.require_if_requested(&availability, &[Vendor::Amd]).map(|()| availability)
    }

    pub fn check_nvcc_flags(&self, nvcc: &Nvcc, flags: &[Located<String>]) -> Result<()> {
        nvcc.check_flags(&self.validated_settings.prober, flags)
    }

    /// Returns the producer and triple of `file`, which is read once for all archs.
    pub fn identify_bitcode(&self, file: &PrebuiltFile) -> Result<Identity> {
        let mut identities = self.prebuilt.lock().unwrap_or_else(PoisonError::into_inner);
        if !identities.contains_key(file.path) {
            identities.insert(file.path.to_owned(), file.read_identity()?);
        }
        Ok(identities[file.path].clone())
    }

    /// Rejects a missing toolchain if the user requested an arch of `vendors`. An arch list in the
    /// manifest is only the project's default.
    fn require_if_requested<T>(
        &self,
        availability: &Availability<T>,
        vendors: &[Vendor],
    ) -> Result<()> {
        let requests =
            ArchRequest::parse_all(self.validated_settings.settings.get_list(keys::GPU_ARCHS))?;
        let is_user_request = |request: &&ArchRequest| match &request.arch.origin {
            Origin::File { file, .. } => !file.name.ends_with(FILE_NAME),
            _ => true,
        };
        let user_request = requests
            .iter()
            .filter(is_user_request)
            .find(|request| vendors.contains(&request.vendor));
        let (Err(missing), Some(request)) = (availability, user_request) else { return Ok(()) };
        Err(Diagnostic::error(format!("cannot build for a GPU: {}", missing.reason))
            .label(&request.arch.origin, format!("requests `{}`", request.arch.value))
            .hint(missing.hint)
            .into())
    }

    /// Returns the archs of `vendor` in `target_archs`, or else in `gpu-archs`, or else the
    /// default.
    pub fn list_arch_requests(
        &self,
        target_archs: &[Located<String>],
        vendor: Vendor,
    ) -> Result<Vec<ArchRequest>> {
        let default = [Located::new(vendor.get_default_arch().to_owned(), Origin::Default)];
        let lists = [target_archs, self.validated_settings.settings.get_list(keys::GPU_ARCHS)];
        let list = lists.into_iter().find(|list| !list.is_empty()).unwrap_or(&default);
        let mut requests = ArchRequest::parse_all(list)?;
        requests.retain(|request| request.vendor == vendor);
        Ok(requests)
    }

    /// Returns the requested archs that `llvm` supports. LLVM emits only PTX, so `compute_80` is
    /// treated as `sm_80`.
    pub fn select_archs(
        &self,
        llvm: &Llvm,
        triple: &Triple,
        requests: &[ArchRequest],
        per_arch: bool,
    ) -> Result<Vec<String>> {
        let listing = self.run_llc(llvm, triple, "help")?;
        let cpus = listing.lines().filter(|line| line.ends_with(" processor."));
        let mut supported_archs: Vec<&str> =
            cpus.filter_map(|line| line.split_whitespace().next()).collect();
        let mut requests = requests.to_vec();
        for request in &mut requests {
            request.arch.value = request.arch.replacen("compute_", "sm_", 1);
            // `llc` supported family archs, such as `sm_100f`, in an earlier release than clang.
            if per_arch
                && request.arch.ends_with('f')
                && !self.clang_supports_arch(llvm, triple, &request.arch)?
            {
                supported_archs.retain(|arch| *arch != request.arch.value);
            }
        }
        let selected_archs =
            arch::select_supported(&requests, &supported_archs, &format!("LLVM {}", llvm.version))?;
        Ok(selected_archs.into_iter().map(|arch| arch.value).collect())
    }

    fn clang_supports_arch(&self, llvm: &Llvm, triple: &Triple, arch: &str) -> Result<bool> {
        let unit =
            DeviceUnit { arch: Some(arch.into()), ..DeviceUnit::new_arch_neutral(triple.clone()) };
        let flags = unit.get_clang_flags(Language::C, "", llvm.major);
        let preprocess_flags = ["-E", "-x", "c", "-"].map(String::from);
        let argv = [&llvm.clang.argv[..], &flags, &preprocess_flags].concat();
        Ok(self
            .validated_settings
            .prober
            .run_tool(&ToolCommand { argv, ..ToolCommand::default() })?
            .success())
    }

    /// Returns a copy of `neutral_unit` for each of `archs`, with a PTX version that the arch
    /// supports.
    pub fn specialize_units(
        &self,
        llvm: &Llvm,
        neutral_unit: &DeviceUnit,
        archs: &[String],
    ) -> Result<Vec<DeviceUnit>> {
        let specialize = |arch: &String| {
            let mut unit = DeviceUnit { arch: Some(arch.clone()), ..neutral_unit.clone() };
            if unit.vendor() == Vendor::Nvidia {
                let empty_module = self.run_llc(llvm, &unit.triple, arch)?;
                let min_version =
                    empty_module.lines().find_map(|line| line.strip_prefix(".version "));
                unit.ptx = unit.ptx.max(min_version.and_then(parse_ptx_version).unwrap_or(0));
            }
            Ok(unit)
        };
        parallel::map(archs, 1, specialize).into_iter().collect()
    }

    /// Returns the stdout and stderr of `llc` for an empty module.
    fn run_llc(&self, llvm: &Llvm, triple: &Triple, cpu: &str) -> Result<String> {
        let flags = [format!("-mtriple={}", triple.name), format!("-mcpu={cpu}")];
        let argv = [&llvm.llc.argv[..], &flags].concat();
        let run = self
            .validated_settings
            .prober
            .run_tool(&ToolCommand { argv, ..ToolCommand::default() })?;
        if !run.success() || tool_errors::find_first_failure(&run.stderr).is_some() {
            let message = format!("LLVM {} cannot compile for {}", llvm.version, triple.name);
            let hint = "use an LLVM with the NVPTX and AMDGPU back ends, or limit `triples`";
            return Err(Diagnostic::error(message).note(run.to_string()).hint(hint).into());
        }
        Ok(run.stdout + &run.stderr)
    }

    /// Identifies the device clang with `--target` set to `triple`.
    pub fn identify_compiler(
        &self,
        llvm: &Llvm,
        triple: &str,
        language: gantry_probes::Language,
    ) -> Result<Arc<Compiler>> {
        let is_gpu = Vendor::from_triple(triple).is_some();
        let flags = if is_gpu { vec!["-nogpulib".into(), "-nostdlibinc".into()] } else { vec![] };
        let command = llvm.clang.argv.clone();
        let spec = CompilerSpec { language, command, target: Some(triple.into()), flags };
        Ok(self.validated_settings.prober.compiler(&spec)?)
    }

    /// Returns a context that compiles probes as arch-neutral bitcode for `triple`, by default
    /// NVIDIA's.
    pub fn create_probe_context(
        &self,
        triple: Option<&Located<String>>,
        language: gantry_probes::Language,
    ) -> Result<Option<Context>> {
        let triple =
            triple.map_or(Ok(Triple::default_for_vendor(Vendor::Nvidia)), Triple::parse)?;
        let Ok(llvm) = self.find_llvm()? else { return Ok(None) };
        let compiler = self.identify_compiler(&llvm, &triple.name, language)?;
        let language = match language {
            gantry_probes::Language::C => Language::C,
            gantry_probes::Language::Cxx => Language::Cxx,
        };
        let unit = DeviceUnit::new_arch_neutral(triple);
        let base_flags = unit.get_clang_flags(language, "", llvm.major);
        let user_flags = &self.validated_settings.settings.get_device_flags();
        let prober = &self.validated_settings.prober;
        TryCompile { prober, llvm: &llvm, unit: &unit, language, base_flags: &base_flags }
            .check_flags(user_flags)?;
        let user_arguments = user_flags.iter().flat_map(|flag| flag.tokens.clone());
        let flags =
            base_flags.into_iter().chain(user_arguments).chain(["-emit-llvm".into()]).collect();
        Ok(Some(Context { flags, execution: Execution::Unavailable, ..Context::new(compiler) }))
    }
}
