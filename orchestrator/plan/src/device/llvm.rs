//! Finds a complete LLVM installation: clang, `llvm-link`, `opt` and `llc` of the same version.

use std::cmp::Reverse;

use camino::{Utf8Path, Utf8PathBuf};
use gantry_config::environment::Environment;
use gantry_config::environment::REMOTE_HEADERS;
use gantry_config::settings::{Key, Settings, keys, types};
use gantry_diagnostics::diagnostic::{Diagnostic, Error, Result};
use gantry_diagnostics::origin::{Located, Origin};
use gantry_probes::{Prober, Tool, ToolCommand, find_version};
use gantry_remangle::TextTools;

use super::{Availability, MissingTool};

const MIN_MAJOR_VERSION: u32 = 14;
const MIXED_VERSIONS_MESSAGE: &str = "the device tools come from different LLVM versions";
pub const INSTALL_HINT: &str =
    "install clang, llvm and lld of one version, 14 or later (Debian: clang-22 llvm-22 lld-22)";

/// The programs that must have the same version, each with the setting that overrides it.
const PROGRAMS: [(&str, Key<types::Text>); 4] = [
    ("clang", keys::DEVICE_CLANG),
    ("llvm-link", keys::LLVM_LINK),
    ("opt", keys::LLVM_OPT),
    ("llc", keys::LLVM_LLC),
];

#[derive(Debug)]
pub struct Llvm {
    pub version: String,
    pub major: u32,
    pub clang: Tool,
    pub link: Tool,
    pub opt: Tool,
    pub llc: Tool,
    /// Required only for AMD code objects.
    pub lld: Option<Utf8PathBuf>,
}

struct Program {
    path: Utf8PathBuf,
    version: String,
    origin: Origin,
}

impl Program {
    fn format_version(&self) -> String {
        format!("`{}` is {}", self.path, self.version)
    }

    fn get_major(&self) -> u32 {
        parse_major_version(&self.version).unwrap_or(0)
    }
}

fn parse_major_version(version: &str) -> Option<u32> {
    version.split('.').next()?.parse().ok()
}

/// Finds the first clang for which all `PROGRAMS` exist. Different versions are never combined.
pub fn find_installation(prober: &Prober, settings: &Settings) -> Result<Availability<Llvm>> {
    let mut search = ProgramSearch::new(prober, &settings.environment, &settings.root);
    let installation = settings.get_text(keys::LLVM);
    let programs = PROGRAMS.map(|(_, setting)| settings.get_text(setting));
    let mut major = None;
    match installation.as_ref().map(|installation| installation.value) {
        None => {}
        Some("none") => {
            let reason = "the setting `llvm` is `none`".into();
            return Ok(Err(MissingTool { reason, hint: "unset `llvm`" }));
        }
        Some(text) if parse_major_version(text).is_some() && !text.contains('/') => {
            major = parse_major_version(text)
        }
        Some(directory) => {
            search.dirs =
                vec![settings.resolve_path(directory).join("bin"), settings.resolve_path(directory)]
        }
    }
    for (index, setting_value) in programs.iter().enumerate() {
        search.explicit_paths[index] =
            setting_value.as_ref().map(|name| search.resolve_explicit_program(name)).transpose()?;
    }
    let clangs = match &search.explicit_paths[0] {
        Some(clang) => vec![clang.value.clone()],
        None => search.list_versioned_paths("clang"),
    };
    let mut failures = Vec::new();
    for path in clangs {
        let Some(clang) = search.identify_program(path, 0)? else { continue };
        if major.is_some_and(|major| major != clang.get_major()) {
            continue;
        }
        match search.complete_installation(clang)? {
            Ok(llvm) => return Ok(Ok(llvm)),
            Err(failure) => failures.push(failure),
        }
    }
    let explicit_setting = programs.iter().flatten().chain(&installation).next();
    explain_failures(failures, explicit_setting)
        .map(|reason| Err(MissingTool { reason, hint: INSTALL_HINT }))
}

/// Finds the first `llvm-dis` on `PATH` of LLVM `major`, or of any version if `major` is `None`,
/// and the matching `llvm-as`.
///
/// A later LLVM is not accepted: it would write bitcode that `major` cannot read.
pub fn find_text_tools(
    prober: &Prober,
    environment: &Environment,
    major: Option<u32>,
) -> Result<Option<TextTools>> {
    let has_requested_version =
        |program: &Program| major.is_none_or(|major| program.get_major() == major);
    let search = ProgramSearch::new(prober, environment, &environment.current_dir);
    for path in search.list_versioned_paths("llvm-dis") {
        let Some(disassembler) = search.identify_program(path, 0)?.filter(has_requested_version)
        else {
            continue;
        };
        let assembler = search.find_matching_program(
            search.list_candidate_paths("llvm-as", &disassembler),
            0,
            &disassembler,
        )?;
        if let Some(assembler) =
            assembler.filter(|assembler| assembler.version == disassembler.version)
        {
            return Ok(Some(TextTools {
                disassembler: disassembler.path,
                assembler: assembler.path,
                removed_env_vars: &[REMOTE_HEADERS],
            }));
        }
    }
    Ok(None)
}

enum SearchFailure {
    Incomplete(String),
    MixedVersions(Vec<Program>),
}

/// Returns the reason that no installation was found, or an error if `explicit_setting` requested
/// one.
fn explain_failures(
    failures: Vec<SearchFailure>,
    explicit_setting: Option<&Located<&str>>,
) -> Result<String> {
    let mut reason = None;
    for failure in failures {
        match failure {
            SearchFailure::Incomplete(message) => reason = reason.or(Some(message)),
            SearchFailure::MixedVersions(programs) if explicit_setting.is_some() => {
                return Err(create_mixed_versions_error(&programs));
            }
            SearchFailure::MixedVersions(programs) => {
                let versions: Vec<_> = programs.iter().map(Program::format_version).collect();
                return Ok(format!("{MIXED_VERSIONS_MESSAGE}: {}", versions.join(", ")));
            }
        }
    }
    let Some(explicit_setting) = explicit_setting else {
        return Ok(reason.unwrap_or_else(|| "LLVM was not found".into()));
    };
    Err(Diagnostic::error(format!(
        "`{}` selects no complete LLVM installation",
        explicit_setting.value
    ))
    .with_origin(&explicit_setting.origin)
    .note(reason.unwrap_or_else(|| "no such clang was found".into()))
    .hint(INSTALL_HINT)
    .into())
}

fn create_mixed_versions_error(programs: &[Program]) -> Error {
    let mut error = Diagnostic::error(MIXED_VERSIONS_MESSAGE);
    for program in programs {
        error = error.label(&program.origin, program.format_version());
    }
    error
        .note("a tool may misread the bitcode of another version")
        .hint(format!(
            "install llvm-{}, choose one complete installation with `--set llvm=VERSION` or \
             `--set llvm=DIRECTORY`, or skip the device targets with `--set llvm=none`",
            programs[0].get_major()
        ))
        .into()
}

struct ProgramSearch<'a> {
    prober: &'a Prober,
    dirs: Vec<Utf8PathBuf>,
    explicit_paths: [Option<Located<Utf8PathBuf>>; 4],
}

impl<'a> ProgramSearch<'a> {
    fn new(
        prober: &'a Prober,
        environment: &Environment,
        base_dir: &Utf8Path,
    ) -> ProgramSearch<'a> {
        let path = environment.get("PATH").unwrap_or_default().split(':');
        let dirs = path.filter(|dir| !dir.is_empty()).map(|dir| base_dir.join(dir)).collect();
        ProgramSearch { prober, dirs, explicit_paths: Default::default() }
    }

    fn resolve_explicit_program(&self, name: &Located<&str>) -> Result<Located<Utf8PathBuf>> {
        let create_error = |message| Diagnostic::error(message).with_origin(&name.origin);
        let path = self.prober.find_program(name, &self.dirs);
        let path = path.ok_or_else(|| create_error(format!("cannot find `{}`", name.value)))?;
        if self.query_version(&path)?.is_none() {
            return Err(create_error(format!("`{path} --version` reports no LLVM version")).into());
        }
        Ok(Located::new(path, name.origin.clone()))
    }

    /// Lists the candidates in each search directory: `name-N` from the newest version down, then
    /// `name`.
    fn list_versioned_paths(&self, name: &str) -> Vec<Utf8PathBuf> {
        let mut paths = Vec::new();
        for dir in &self.dirs {
            let entries = dir.read_dir().into_iter().flatten().flatten();
            let mut matches: Vec<(Reverse<u32>, String)> = entries
                .filter_map(|entry| {
                    let file = entry.file_name().into_string().ok()?;
                    let number = match file.strip_prefix(name)? {
                        "" => 0,
                        suffix => suffix.strip_prefix('-')?.parse().ok()?,
                    };
                    Some((Reverse(number), file))
                })
                .collect();
            matches.sort();
            paths.extend(matches.into_iter().map(|(_, file)| dir.join(file)));
        }
        paths
    }

    fn find_executable(&self, path: &Utf8Path) -> Option<Utf8PathBuf> {
        self.prober.find_program(path.as_str(), &[])
    }

    fn query_version(&self, path: &Utf8Path) -> Result<Option<String>> {
        let argv = vec![path.to_string(), "--version".into()];
        let run = self.prober.run_tool(&ToolCommand { argv, ..ToolCommand::default() })?;
        let is_version_line =
            |line: &&str| line.contains("clang version") || line.contains("LLVM version");
        let banner = run.stdout.lines().find(is_version_line).filter(|_| run.success());
        Ok(banner.and_then(find_version).map(str::to_owned))
    }

    /// Returns `None` if there is no working LLVM program at `path`.
    fn identify_program(&self, path: Utf8PathBuf, index: usize) -> Result<Option<Program>> {
        let Some(path) = self.find_executable(&path) else { return Ok(None) };
        let origin = match &self.explicit_paths[index] {
            Some(explicit_path) => explicit_path.origin.clone(),
            None => Origin::Described("found".into()),
        };
        Ok(self.query_version(&path)?.map(|version| Program { path, version, origin }))
    }

    /// Lists candidate paths for `name`, most likely first. The clang on `PATH` is often a link or
    /// a wrapper.
    fn list_candidate_paths(&self, name: &str, clang: &Program) -> Vec<Utf8PathBuf> {
        let real_path = clang.path.canonicalize_utf8().unwrap_or_else(|_| clang.path.clone());
        let clang_dirs = [real_path.parent(), clang.path.parent()].into_iter().flatten();
        let dirs = clang_dirs.chain(self.dirs.iter().map(Utf8PathBuf::as_path));
        dirs.flat_map(|dir| [dir.join(format!("{name}-{}", clang.get_major())), dir.join(name)])
            .collect()
    }

    fn find_companion(&self, index: usize, clang: &Program) -> Result<Option<Program>> {
        let candidates = match &self.explicit_paths[index] {
            Some(explicit_path) => vec![explicit_path.value.clone()],
            None => self.list_candidate_paths(PROGRAMS[index].0, clang),
        };
        self.find_matching_program(candidates, index, clang)
    }

    /// Returns the candidate with the version of `reference`, or else the first working candidate.
    fn find_matching_program(
        &self,
        candidates: Vec<Utf8PathBuf>,
        index: usize,
        reference: &Program,
    ) -> Result<Option<Program>> {
        let mut first = None;
        for candidate in candidates {
            match self.identify_program(candidate, index)? {
                Some(program) if program.version == reference.version => return Ok(Some(program)),
                other => first = first.or(other),
            }
        }
        Ok(first)
    }

    fn complete_installation(&self, clang: Program) -> Result<Result<Llvm, SearchFailure>> {
        let create_incomplete_failure =
            |reason| Ok(Err(SearchFailure::Incomplete(format!("`{}` {reason}", clang.path))));
        if clang.get_major() < MIN_MAJOR_VERSION {
            return create_incomplete_failure(format!(
                "is version {}, older than {MIN_MAJOR_VERSION}",
                clang.version
            ));
        }
        let mut programs = Vec::new();
        for (index, (name, _)) in PROGRAMS.iter().enumerate().skip(1) {
            match self.find_companion(index, &clang)? {
                Some(program) => programs.push(program),
                None => return create_incomplete_failure(format!("has no matching `{name}`")),
            }
        }
        let (version, major) = (clang.version.clone(), clang.get_major());
        // lld's version need not match: it reads no bitcode, and links an earlier LLVM's objects.
        let adjacent_paths = self.list_candidate_paths("ld.lld", &clang).into_iter().take(2);
        let lld = adjacent_paths
            .filter_map(|candidate| self.find_executable(&candidate))
            .next()
            .or_else(|| {
                self.list_versioned_paths("ld.lld")
                    .iter()
                    .find_map(|candidate| self.find_executable(candidate))
            });
        programs.insert(0, clang);
        if programs.iter().any(|program| program.version != version) {
            return Ok(Err(SearchFailure::MixedVersions(programs)));
        }
        let get_tool =
            |index: usize| self.prober.identify_tool(&[programs[index].path.to_string()]);
        let (clang, link, opt, llc) = (get_tool(0)?, get_tool(1)?, get_tool(2)?, get_tool(3)?);
        Ok(Ok(Llvm { version, major, clang, link, opt, llc, lld }))
    }
}
