//! A temporary project with a compiler and a cache, and assertions on probe results.

use std::collections::BTreeMap;
use std::process::Command;
use std::sync::{Arc, Mutex};

use camino::{Utf8Path, Utf8PathBuf};
use gantry_probes::{
    Answer, Check, CompilerSpec, Context, Execution, Language, Options, Probe, Prober, Result,
    Value,
};

pub const GCC: &str = "gcc";
pub const CLANG: &str = "clang-22";
pub const YES: Value = Value::Bool(true);
pub const NO: Value = Value::Bool(false);

/// A context (see [`Fixture::create_context`]), a check and its expected result.
pub type Case<'a> = (&'a str, Check, Value);

macro_rules! constructors {
    ($($name:ident $variant:ident),*) => {
        $(pub fn $name(text: &str) -> Check { Check::$variant(text.into()) })*
    };
}
constructors!(header Header, function Function, symbol Symbol, declaration Declaration,
    member Member, type_ Type, sizeof SizeOf, integer Integer, flag CompileFlag, link_flag LinkFlag,
    compiles Compiles, links Links);

pub fn runs(program: &str) -> Check {
    Check::Runs { program: program.into(), cross: None }
}

pub fn attribute(text: &str) -> Check {
    Check::Attribute { text: text.into(), place: gantry_probes::Place::Function }
}

pub fn split_arguments(command: &str) -> Vec<String> {
    shlex::split(command).unwrap()
}

pub fn for_each_compiler(test: impl Fn(&mut Fixture)) {
    for compiler in [GCC, CLANG] {
        test(&mut Fixture::new(compiler));
    }
}

pub struct Fixture {
    _temp_dir: tempfile::TempDir,
    pub root: Utf8PathBuf,
    pub cache: Utf8PathBuf,
    pub compiler: String,
    pub language: Language,
    pub target: Option<String>,
    pub execution: Execution,
    pub environment: BTreeMap<String, String>,
    /// The command of every process started so far.
    pub commands: Arc<Mutex<Vec<String>>>,
}

impl Fixture {
    pub fn new(compiler: &str) -> Fixture {
        let temp_dir = tempfile::tempdir().unwrap();
        let base = Utf8Path::from_path(temp_dir.path()).unwrap().canonicalize_utf8().unwrap();
        let root = base.join("a project");
        std::fs::create_dir(&root).unwrap();
        Fixture {
            _temp_dir: temp_dir,
            root,
            cache: base.join("cache"),
            compiler: compiler.into(),
            language: Language::C,
            target: None,
            execution: Execution::Native,
            environment: [("PATH".into(), std::env::var("PATH").unwrap())].into(),
            commands: Arc::default(),
        }
    }

    pub fn is_gcc(&self) -> bool {
        self.compiler == GCC
    }

    pub fn use_cxx(&mut self) {
        self.compiler = if self.is_gcc() { "g++" } else { "clang++-22" }.into();
        self.language = Language::Cxx;
    }

    pub fn write(&self, path: &str, text: &str) -> &Fixture {
        let path = self.root.join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, format!("{text}\n")).unwrap();
        self
    }

    /// A child process copies the file, since a descriptor open here could cause `ETXTBSY`.
    pub fn write_script(&self, path: &str, body: &str) -> &Fixture {
        self.write("script.text", &format!("#!/bin/sh\n{body}"));
        self.run_shell(&format!("install -D script.text '{path}'"));
        self
    }

    #[track_caller]
    pub fn run_shell(&self, script: &str) -> String {
        let output =
            Command::new("sh").args(["-ec", script]).current_dir(&self.root).output().unwrap();
        assert!(output.status.success(), "{script}\n{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    /// Creates `lib<name>.a` with one member for each source.
    pub fn create_archive(&self, name: &str, members: &[&str]) -> &Fixture {
        for (index, source) in members.iter().enumerate() {
            self.write(&format!("{name}{index}.c"), source);
            self.run_shell(&format!("gcc -c {name}{index}.c; ar rc lib{name}.a {name}{index}.o"));
        }
        self
    }

    /// `libb.a` has a member that needs a member of `libe.a`, and the members of `libx.a` conflict.
    pub fn create_interdependent_archives(&self) {
        self.create_archive(
            "b",
            &[
                "int gone(void); int broken(void) { return gone(); }",
                "int in_a(void) { return 0; }",
            ],
        );
        self.create_archive("e", &["int early(void) { return 0; } int gone(void) { return 0; }"]);
        self.create_archive(
            "x",
            &[
                "int dup_ = 1; int x1(void) { return 0; }",
                "int dup_ = 2; int x2(void) { return 0; }",
            ],
        );
    }

    pub fn create_shared_library(&self, name: &str, source: &str, libraries: &str) -> &Fixture {
        self.write(&format!("{name}.c"), source);
        self.run_shell(&format!("gcc -shared -fPIC {name}.c -o lib{name}.so {libraries}"));
        self
    }

    pub fn create_options(&self, batch: bool) -> Options {
        let commands = Arc::clone(&self.commands);
        let observer = move |event: &gantry_probes::Event| {
            commands.lock().unwrap().push(event.output.format_command_line());
        };
        let options = Options::new(self.root.clone(), self.environment.clone());
        Options {
            cache_dir: Some(self.cache.clone()),
            batch,
            observer: Some(Arc::new(observer)),
            ..options
        }
    }

    pub fn create_prober(&self, batch: bool) -> Prober {
        Prober::new(self.create_options(batch))
    }

    pub fn create_spec(&self) -> CompilerSpec {
        let (language, target) = (self.language, self.target.clone());
        CompilerSpec {
            language,
            command: split_arguments(&self.compiler),
            target,
            flags: Vec::new(),
        }
    }

    /// Classifies `arguments` as includes, defines, libraries, link flags and flags by their first
    /// characters. The project directory is searched for headers and libraries.
    pub fn create_context(&self, prober: &Prober, arguments: &str) -> Result<Arc<Context>> {
        let mut context = Context::new(prober.compiler(&self.create_spec())?);
        context.execution = self.execution.clone();
        context.link_flags.push("-L.".into());
        for argument in split_arguments(arguments) {
            let is_for_link = ["-Wl,", "-shared", "-static", "-fuse-ld"]
                .iter()
                .any(|prefix| argument.starts_with(prefix));
            let list = match argument.chars().next().unwrap() {
                '-' if argument.starts_with("-l") => &mut context.libraries,
                '-' if is_for_link => &mut context.link_flags,
                '-' | '@' => &mut context.flags,
                '_' | 'A'..='Z' => &mut context.defines,
                _ => &mut context.includes,
            };
            list.push(argument);
        }
        context.flags.push("-I.".into());
        Ok(Arc::new(context))
    }

    pub fn create_probe(&self, prober: &Prober, arguments: &str, check: Check) -> Probe {
        Probe { context: self.create_context(prober, arguments).unwrap(), check }
    }

    pub fn try_run(&self, batch: bool, cases: &[Case]) -> Result<Vec<Answer>> {
        let prober = self.create_prober(batch);
        let compiler = prober.compiler(&self.create_spec())?;
        let mut contexts = BTreeMap::new();
        let mut probes = Vec::new();
        for (arguments, check, _) in cases {
            if !contexts.contains_key(arguments) {
                let context = (*self.create_context(&prober, arguments)?).clone();
                contexts.insert(
                    arguments,
                    Arc::new(Context { compiler: Arc::clone(&compiler), ..context }),
                );
            }
            probes.push(Probe::new(&contexts[arguments], check.clone()));
        }
        prober.run(&probes)
    }

    /// Runs `cases`, batched or unbatched, and asserts their results.
    #[track_caller]
    pub fn run_and_assert(&self, batch: bool, cases: &[Case]) -> Vec<Answer> {
        let probe_results =
            self.try_run(batch, cases).unwrap_or_else(|error| panic!("{}: {error}", self.compiler));
        for ((arguments, check, expected), probe_result) in cases.iter().zip(&probe_results) {
            if probe_result.value != *expected {
                let prober = self.create_prober(false);
                let probe_log = prober
                    .create_probe_log(&self.create_probe(&prober, arguments, check.clone()))
                    .unwrap();
                panic!(
                    "batch: {batch}, `{arguments}` {check:?}: {probe_result:?}, not {expected:?}\n{probe_log}"
                );
            }
        }
        probe_results
    }

    /// Asserts the results unbatched, batched, and from the cache.
    #[track_caller]
    pub fn assert_results(&self, cases: &[Case]) {
        self.run_and_assert(false, cases);
        self.assert_cached_results(cases);
    }

    /// Asserts the results with the current cache, and that a second run starts no process.
    #[track_caller]
    pub fn assert_cached_results(&self, cases: &[Case]) {
        self.run_and_assert(true, cases);
        self.take_commands();
        self.run_and_assert(true, cases);
        assert_eq!(
            self.take_commands(),
            [""; 0],
            "{} started a process despite cached results",
            self.compiler
        );
    }

    pub fn take_commands(&self) -> Vec<String> {
        std::mem::take(&mut self.commands.lock().unwrap())
    }

    /// Asserts an error that contains `text`, both batched and unbatched.
    #[track_caller]
    pub fn assert_error(&self, arguments: &str, checks: &[Check], text: &str) {
        let cases: Vec<Case> = checks.iter().map(|check| (arguments, check.clone(), NO)).collect();
        for batch in [true, false, true] {
            let error = self.try_run(batch, &cases).unwrap_err().to_string();
            assert!(error.contains(text), "no `{text}` in: {error}");
        }
    }
}
