//! Identifies a compiler, its programs and its search paths from the driver's verbose output.

use camino::{Utf8Path, Utf8PathBuf};

use super::flags::{self, DIAGNOSTIC_FORMAT_FLAGS, SIDE_EFFECT_FLAGS};
use super::{Compiler, Family, Language, find_macro};
use crate::cache::{self, AccessedPaths};
use crate::error::IoContext;
use crate::inputs::{Content, Hasher, HeaderSearch, depfile, is_plain_compile};
use crate::options::{Class, parse_options};
use crate::process::TraceSink;
use crate::program::ProgramFiles;
use crate::{CommandOutput, Error, ErrorKind, Format1Recipe, Prober, Result, Version, lock};

impl Prober {
    /// `argv` starts with an absolute path.
    pub(crate) fn identify_compiler(
        &self,
        argv: &[String],
        language: Language,
        flags: &[String],
    ) -> Result<Compiler> {
        let flags = flags::select_identity_flags(flags);
        let mut key = self.start_key("identity");
        // The meaning of `native` depends on the machine, and a wrapper can add that flag.
        key.add_fields(argv)
            .add_fields(&flags)
            .add_field(language.extension())
            .add_field(cache::get_boot_id());
        self.get_or_compute(key.finish(), |reads| {
            self.query_compiler(argv, language, &flags, reads)
        })?
        .map_err(|output| create_unusable_error(&output))
    }

    /// The inner error is the driver's rejection of a flag, which is cached until the driver
    /// changes.
    fn query_compiler(
        &self,
        argv: &[String],
        language: Language,
        flags: &[String],
        reads: &mut AccessedPaths,
    ) -> Result<std::result::Result<Compiler, CommandOutput>> {
        let temp_dir = self.runner.create_temp_dir()?;
        let stem = temp_dir.create_stem();
        let (source, depfile_path) =
            (format!("{stem}.{}", language.extension()), format!("{stem}.d"));
        std::fs::write(&source, "").io_context("write", &source)?;
        let command = flags::remove_flags(
            &[argv, flags].concat(),
            &[SIDE_EFFECT_FLAGS, DIAGNOSTIC_FORMAT_FLAGS],
        );
        let run_driver = |arguments: &[&str]| {
            let argv = command
                .iter()
                .cloned()
                .chain(arguments.iter().map(|argument| argument.to_string()));
            self.runner.run_compiler("compiler identification", argv.collect(), None, |_| {})
        };
        let (preprocessed, driver_programs) = std::thread::scope(|scope| {
            let preprocessed = scope.spawn(|| {
                let argv = ["-w", "-v", "-E", "-dM", "-MD", "-MF", &depfile_path, &source]
                    .map(String::from);
                let mut macros = String::new();
                let take_stdout =
                    |output: &mut CommandOutput| macros = std::mem::take(&mut output.stdout);
                let output = self.runner.run_compiler(
                    "compiler identification",
                    [&command[..], &argv].concat(),
                    None,
                    take_stdout,
                )?;
                Ok::<_, Error>((output, macros))
            });
            let driver_programs = run_driver(&["-w", "-###", &source, "-o", &stem])
                .and_then(|output| self.discover_programs(&argv[0], &output.stderr, reads));
            (
                preprocessed.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
                driver_programs,
            )
        });
        let (output, macros) = preprocessed?;
        let Some((family, version)) =
            parse_family_and_version(&macros).filter(|_| output.success())
        else {
            let Some(driver_programs) =
                driver_programs.ok().filter(|_| has_unknown_flag(flags, &output.stderr))
            else {
                return Err(create_unusable_error(&output));
            };
            // Clang prints no commands after a rejected flag, so it also counts as wrapped here.
            if driver_programs.is_wrapped {
                let argv = [&command[..], &["-w".into(), "-E".into(), source]].concat();
                let hashed_files = &driver_programs.program_files.files;
                let trace = Some(TraceSink { reads, hashed_files });
                let traced_output =
                    self.runner.run_compiler("compiler input tracing", argv, trace, |_| {})?;
                reads.is_incomplete |= !has_unknown_flag(flags, &traced_output.stderr);
                temp_dir.exclude_from(reads);
            }
            return Ok(Err(output));
        };
        let mut driver_programs = driver_programs?;

        let list_stderr_lines = || output.stderr.lines();
        let parse_search_list = |title: &str| -> Vec<Utf8PathBuf> {
            let lines = list_stderr_lines().skip_while(|line| !line.starts_with(title)).skip(1);
            lines.map_while(|line| line.strip_prefix(' ')).map(Into::into).collect()
        };
        let (quote_dirs, include_dirs) =
            (parse_search_list("#include \"...\""), parse_search_list("#include <...>"));
        let missing_directories = list_stderr_lines().filter_map(|line| {
            line.strip_prefix("ignoring nonexistent directory \"")?.strip_suffix('"')
        });
        let missing_include_dirs: Vec<Utf8PathBuf> = missing_directories.map(Into::into).collect();
        reads.searched_paths.extend_from_slice(&missing_include_dirs);

        let front_end =
            parse_driver_commands(&output.stderr).into_iter().next().unwrap_or_default();
        if let Some(program) = front_end.first().filter(|path| Utf8Path::new(path).is_file()) {
            driver_programs.program_files.add_program(self, program.as_ref(), reads)?;
        }
        let mut digest = Hasher::new("compiler");
        let machine_options: Vec<String> = list_machine_options(&front_end).cloned().collect();
        let digest = digest
            .add_digest(&driver_programs.program_files.finish_digest())
            .add_fields(&machine_options)
            .finish();
        // A wrapper script's expansion of `native` may depend on anything.
        reads.is_incomplete |= driver_programs.is_script
            && command.iter().any(|argument| argument.ends_with("=native"));

        // Forced includes are part of every probe.
        let dir_handle = self.get_dir_handle()?;
        let search = HeaderSearch {
            dirs: &include_dirs,
            missing_dirs: &missing_include_dirs,
            is_gcc: family == Family::Gcc,
        };
        let read_paths = depfile::parse_prerequisites(
            &std::fs::read_to_string(&depfile_path).unwrap_or_default(),
        );
        let mut forced_inputs = AccessedPaths::default();
        let (inputs, trace_scope) =
            search.replay(dir_handle, &self.scanner, &command[1..], read_paths);
        forced_inputs.add(inputs);
        temp_dir.exclude_from(&mut forced_inputs);
        let mut paths: Vec<_> =
            forced_inputs.files.iter().chain(&forced_inputs.searched_paths).collect();
        paths.sort_unstable();
        paths.dedup();
        let mut fingerprint = Hasher::new("fingerprint");
        fingerprint.add_digest(&digest).add_field(language.extension()).add_field(&macros);
        for dirs in [&quote_dirs, &include_dirs, &driver_programs.library_dirs] {
            fingerprint.add_fields(dirs.iter().map(|dir| dir.as_str()));
        }
        for path in paths {
            if let Content::File { digest, .. } =
                dir_handle.snapshot_file(path.as_str(), None).io_context("read", path)?.content
            {
                fingerprint.add_field(path.as_str()).add_digest(&digest);
            }
        }
        reads.files.append(&mut forced_inputs.files);
        reads.searched_paths.append(&mut forced_inputs.searched_paths);

        let driver_triple = find_field(&output.stderr, "Target: ").unwrap_or_default();
        let header_libc = self.find_header_libc(&include_dirs, reads);
        let compiler = Compiler {
            language,
            family,
            version,
            triple: super::target::derive_triple(driver_triple, &macros, header_libc.as_deref()),
            driver_triple: driver_triple.into(),
            header_libc,
            launcher: Vec::new(),
            argv: argv.to_vec(),
            digest: digest.0,
            files: driver_programs.program_files.files,
            format1_recipe: Format1Recipe::Compiler {
                programs: driver_programs.program_files.programs,
                machine_options,
            },
            quote_dirs,
            include_dirs,
            missing_include_dirs,
            library_dirs: driver_programs.library_dirs,
            linker: driver_programs.linker,
            program_dirs: driver_programs.program_dirs,
            flags: flags.to_vec(),
            fingerprint: fingerprint.finish(),
            is_unwrapped_gcc: driver_programs.is_unwrapped_gcc,
            is_plain: !driver_programs.is_wrapped
                && !driver_programs.has_settings_file
                && trace_scope.is_none(),
            has_complete_library_dirs: driver_programs.has_complete_library_dirs
                && find_macro(&macros, "__ELF__").is_some(),
            fails_on_warnings: front_end.is_empty()
                || flags::has_matching_flag(&front_end, &["-Werror*", "-pedantic-errors"]),
            macros,
        };
        if !is_plain_compile(&compiler, &command[1..]) {
            // What the compiler reported depends on files that only a trace shows.
            for arguments in [&["-w", "-E", &source][..], &["-w", "-###", &source, "-o", &stem]] {
                let argv = command.iter().cloned().chain(arguments.iter().map(ToString::to_string));
                let trace = TraceSink { reads, hashed_files: &compiler.files };
                self.runner.run_compiler(
                    "compiler input tracing",
                    argv.collect(),
                    Some(trace),
                    |_| {},
                )?;
            }
            temp_dir.exclude_from(reads);
        }
        Ok(Ok(compiler))
    }

    /// Finds every program that a compile and link would run, from the driver's `-###` output.
    fn discover_programs(
        &self,
        driver: &str,
        stderr: &str,
        reads: &mut AccessedPaths,
    ) -> Result<DriverPrograms> {
        let mut driver_programs = DriverPrograms::default();
        driver_programs.is_script =
            driver_programs.program_files.add_program(self, driver.into(), reads)?;
        let canonicalize = |path: &Utf8Path| path.canonicalize_utf8().ok();
        let gcc = find_field(stderr, "COLLECT_GCC=")
            .and_then(|name| self.find_and_record_program(name, &[], reads));
        driver_programs.is_unwrapped_gcc = !driver_programs.is_script
            && gcc.as_deref().and_then(canonicalize) == canonicalize(driver.into());
        let list_dirs =
            |name| find_field(stderr, name).into_iter().flat_map(|list| list.split(':'));
        driver_programs.program_dirs =
            normalize_dirs(list_dirs("COMPILER_PATH=").chain(find_field(stderr, "InstalledDir: ")));

        let commands = parse_driver_commands(stderr);
        let link = commands
            .last()
            .filter(|arguments| !arguments.iter().any(|argument| argument == "-cc1"));
        let link = link.map_or(&[][..], Vec::as_slice);
        let mut names: Vec<String> =
            commands.iter().map(|arguments| arguments[0].clone()).collect();
        if link.first().is_some_and(|program| program.ends_with("collect2")) {
            let linker_name =
                link.iter().rev().find_map(|argument| argument.strip_prefix("-fuse-ld="));
            names.push(linker_name.map_or("ld".into(), |name| format!("ld.{name}")));
        }
        let mut has_script = driver_programs.is_script;
        for name in &names {
            let found_path =
                self.find_and_record_program(name, &driver_programs.program_dirs, reads);
            // The driver searches by name, so a program installed earlier in the path would shadow
            // it.
            self.find_and_record_program(
                name.rsplit('/').next().unwrap_or(name),
                &driver_programs.program_dirs,
                reads,
            );
            let find_prefixed =
                || self.find_program(&format!("{}-{name}", find_field(stderr, "Target: ")?), &[]);
            let found_path = found_path.or_else(find_prefixed);
            if let Some(path) = &found_path {
                has_script |= driver_programs.program_files.add_program(self, path, reads)?;
            }
            driver_programs.linker = found_path.filter(|_| !link.is_empty());
        }

        // Clang's driver runs itself as the front end, and GCC's reports its name in `COLLECT_GCC`.
        let front_end = commands.iter().find(|command| command.iter().any(|token| token == "-cc1"));
        let is_unwrapped_clang = front_end.and_then(|command| canonicalize(command[0].as_ref()))
            == canonicalize(driver.into());
        driver_programs.is_wrapped =
            has_script || !driver_programs.is_unwrapped_gcc && !is_unwrapped_clang;

        let plugins = link
            .windows(2)
            .filter(|pair| pair[0] == "-plugin")
            .map(|pair| Utf8PathBuf::from(&pair[1]));
        let lto = find_field(stderr, "COLLECT_LTO_WRAPPER=").map(Utf8PathBuf::from);
        let lto = lto.into_iter().flat_map(|wrapper| [wrapper.with_file_name("lto1"), wrapper]);
        let settings = stderr.lines().filter_map(|line| {
            line.strip_prefix("Reading specs from ").or(line.strip_prefix("Configuration file: "))
        });
        driver_programs.has_settings_file = settings.clone().next().is_some();
        let uses_lto = commands.iter().flatten().any(|token| token.starts_with("-flto"));
        for path in gcc.into_iter().chain(plugins).chain(lto).chain(settings.map(Into::into)) {
            if !self.runner.to_absolute(&path).is_file() {
                continue;
            }
            // It is as large as the compiler, and a traced link shows whether it is run.
            if path.ends_with("lto1") && !uses_lto {
                driver_programs.program_files.programs.push(path);
            } else {
                driver_programs.program_files.add_program(self, &path, reads)?;
            }
        }
        // The paths at which a new specs file, configuration file or gcc installation would be
        // found.
        reads
            .searched_paths
            .extend(driver_programs.program_dirs.iter().map(|dir| dir.join("specs")));
        reads.searched_paths.extend(find_field(stderr, "InstalledDir: ").map(Into::into));
        let start_files =
            link.iter().filter(|argument| argument.contains("/crtbegin")).map(Utf8Path::new);
        reads
            .searched_paths
            .extend(start_files.filter_map(|path| Some(path.parent()?.parent()?.into())));

        let list_values = |class: Class| {
            let options = parse_options(link.get(1..).unwrap_or_default());
            options
                .filter(move |option| option.get_class() == class)
                .filter_map(|option| option.get_value())
        };
        let sysroot = list_values(Class::Sysroot).last().unwrap_or("").trim_end_matches('/');
        let emulation = link.windows(2).rfind(|pair| pair[0] == "-m").unwrap_or_default();
        let built_in_dirs =
            self.query_linker_dirs(driver_programs.linker.as_deref(), emulation, sysroot);
        let script_option_prefixes =
            ["-T", "-dT", "-Y", "--script", "--default-script", "--library-", "@"];
        driver_programs.has_complete_library_dirs = !has_script
            && !built_in_dirs.is_empty()
            && !link.iter().any(|argument| {
                script_option_prefixes.iter().any(|prefix| argument.starts_with(prefix))
            });
        let explicit_dirs = list_values(Class::LibraryDirectory)
            .chain(self.runner.split_path_variable("LIBRARY_PATH").map(Utf8Path::as_str));
        driver_programs.library_dirs = normalize_dirs(
            explicit_dirs
                .chain(list_dirs("LIBRARY_PATH="))
                .chain(built_in_dirs.iter().map(String::as_str)),
        );
        Ok(driver_programs)
    }

    /// The directories that are built into GNU ld.
    fn query_linker_dirs(
        &self,
        linker: Option<&Utf8Path>,
        emulation: &[String],
        sysroot: &str,
    ) -> Vec<String> {
        let is_gnu = |path: &&Utf8Path| {
            path.as_str().ends_with(".bfd")
                || matches!(path.as_str().rsplit(['/', '-']).next(), Some("ld"))
        };
        let Some(linker) = linker.filter(is_gnu) else { return Vec::new() };
        let argv = [&[linker.to_string()], emulation, &["--verbose".into()]].concat();
        let mut scripts = lock(&self.linker_scripts);
        let script = scripts.entry(argv.clone()).or_insert_with(|| {
            let mut script = String::new();
            let take_stdout =
                |output: &mut CommandOutput| script = std::mem::take(&mut output.stdout);
            _ = self.runner.run_compiler("linker search directories", argv, None, take_stdout);
            script
        });
        let dirs = script.split("SEARCH_DIR(\"").skip(1).filter_map(|rest| rest.split('"').next());
        dirs.map(|dir| dir.strip_prefix('=').map_or(dir.into(), |dir| format!("{sysroot}{dir}")))
            .collect()
    }
}

/// The programs that a driver runs.
#[derive(Default)]
struct DriverPrograms {
    program_files: ProgramFiles,
    is_script: bool,
    is_unwrapped_gcc: bool,
    /// The driver is a wrapper, or one of the programs that it runs is a script.
    is_wrapped: bool,
    has_settings_file: bool,
    has_complete_library_dirs: bool,
    program_dirs: Vec<Utf8PathBuf>,
    library_dirs: Vec<Utf8PathBuf>,
    linker: Option<Utf8PathBuf>,
}

fn parse_family_and_version(macros: &str) -> Option<(Family, Version)> {
    let parse_version = |names: [&str; 3]| {
        let [major, minor, patch] = names.map(|name| find_macro(macros, name)?.parse().ok());
        Some(Version { major: major?, minor: minor?, patch: patch.unwrap_or(0) })
    };
    let clang = parse_version(["__clang_major__", "__clang_minor__", "__clang_patchlevel__"]);
    let gcc = parse_version(["__GNUC__", "__GNUC_MINOR__", "__GNUC_PATCHLEVEL__"]);
    clang.map(|version| (Family::Clang, version)).or(gcc.map(|version| (Family::Gcc, version)))
}

/// Whether `stderr` reports one of `flags` as unknown.
fn has_unknown_flag(flags: &[String], stderr: &str) -> bool {
    let messages = ["unrecognized command-line option", "unknown argument:", "unknown argument"];
    let is_reported =
        |flag| messages.iter().any(|message| stderr.contains(&format!("{message} '{flag}'")));
    flags.iter().any(is_reported)
}

fn create_unusable_error(output: &CommandOutput) -> Error {
    // The rest of the `-v` output would obscure the cause.
    let is_cause = |line: &&str| line.contains("error") && !line.starts_with([' ', 'C']);
    let causes: Vec<_> = output.stderr.lines().filter(is_cause).collect();
    let detail = if causes.is_empty() { output.to_string() } else { causes.join("\n") };
    let (cause, hint) = if output.success() {
        ("is neither gcc nor clang", "specify a compiler that is based on one of them")
    } else {
        ("cannot preprocess an empty file", "check the compiler and its flags")
    };
    Error::new(ErrorKind::Toolchain, format!("`{}` {cause}", output.argv[0]))
        .detail(detail)
        .hint(hint)
}

/// The commands in a driver's `-###` or `-v` output.
pub(crate) fn parse_driver_commands(stderr: &str) -> Vec<Vec<String>> {
    let lines = stderr.lines().take_while(|line| !line.starts_with("#include"));
    let commands = lines
        .filter(|line| line.starts_with(' ') && *line != " (in-process)")
        .filter_map(shlex::split);
    commands.filter(|arguments| !arguments.is_empty()).collect()
}

/// The options that describe the processor, after the driver has expanded `native`.
fn list_machine_options(front_end: &[String]) -> impl Iterator<Item = &String> {
    let takes_value = |argument: &str| {
        matches!(argument, "--param" | "-target-cpu" | "-target-feature" | "-tune-cpu")
    };
    front_end
        .windows(2)
        .filter(move |pair| takes_value(&pair[0]) || pair[1].starts_with("-m"))
        .map(|pair| &pair[1])
}

fn find_field<'a>(stderr: &'a str, name: &str) -> Option<&'a str> {
    stderr.lines().find_map(|line| line.strip_prefix(name))
}

/// Resolves `..` components and removes duplicates.
fn normalize_dirs<'a>(dirs: impl Iterator<Item = &'a str>) -> Vec<Utf8PathBuf> {
    let mut normalized = Vec::new();
    for dir in dirs.filter(|dir| !dir.is_empty()) {
        let has_parent_component = dir.starts_with('/') && dir.contains("/..");
        let canonical =
            if has_parent_component { Utf8Path::new(dir).canonicalize_utf8().ok() } else { None };
        let dir = canonical.unwrap_or_else(|| Utf8Path::new(dir).components().collect());
        if !normalized.contains(&dir) {
            normalized.push(dir);
        }
    }
    normalized
}
