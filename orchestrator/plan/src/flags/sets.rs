//! Builds the final flags of each compile and link: the base flags, then the target's or file's.

use std::sync::Arc;

use gantry_base::normalize_path;
use gantry_base::parallel;
use gantry_config::settings::{Flag, parse_flags, parse_level_number};
use gantry_diagnostics::diagnostic::{Diagnostic, Result, Severity};
use gantry_diagnostics::origin::{Located, Origin};
use gantry_probes::options::Class;
use gantry_probes::{Compiler, Language};
use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::driver::{Driver, collect_tokens, list_link_flags, list_staged_flags};
use super::effective::ResolvedFlags;
use super::portable::{extract_library_dirs, has_custom_startup, select_portable_flags};
use super::try_compile::{Stage, TryCompile, is_known_safe};
use super::{Machine, ValidatedSettings};

/// Compile flags that need a runtime library, and so must also be passed to the link.
const RUNTIME_FLAGS: &[&str] = &[
    "-fprofile-arcs",
    "-fprofile-generate",
    "-fprofile-instr-generate",
    "-fopenmp",
    "-pthread",
    "-pg",
];

/// Other flags that a link inherits from a target's compiles. In the settings, they already apply
/// to both languages.
const INHERITED_LINK_FLAGS: &[&str] =
    &["-fsanitize=", "-flto", "-ffat-lto", "--coverage", "-m32", "-mx32", "-stdlib="];

/// Whether an object that was compiled with `flag` needs it in any link, for a runtime library.
pub fn is_runtime_flag(flag: &str) -> bool {
    let instrumentation = ["-fsanitize=", "-fno-sanitize=", "--coverage"];
    RUNTIME_FLAGS.iter().chain(&instrumentation).any(|prefix| flag.starts_with(prefix))
}

/// The kind of binary that the objects are linked into.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum OutputKind {
    /// An executable, or an archive that is linked into one.
    Program,
    /// A shared library or module, or an archive that is linked into one.
    Shared,
}

/// The arguments of a command, excluding the compiler, the files and `-c`.
#[derive(Debug)]
pub struct FlagSet {
    /// For [`OutputKind::Shared`] they include `-fPIC` or `-shared`.
    pub tokens: Vec<String>,
    /// For a link, the arguments after the objects.
    pub libraries: Vec<String>,
    /// The compiler as identified with these flags, which may select a linker or use `native`.
    pub compiler: Arc<Compiler>,
    machine: Machine,
    language: Language,
    /// The flags that the output kind and the target add to the base flags.
    extra: Vec<Flag>,
    /// Whether no rule rejects these flags.
    is_valid: bool,
}

type CompileKey = (Machine, Language, OutputKind, Vec<String>);
type TryCompileKey = (Machine, Language, Vec<(Stage, Vec<String>)>);

pub struct FlagSets<'a> {
    validated_settings: &'a ValidatedSettings,
    /// The valid sets. An invalid set is checked on each use, so that every origin is reported.
    compiles: FxHashMap<CompileKey, Arc<FlagSet>>,
    diagnostics: Vec<Diagnostic>,
    /// The pending test compiles, deduplicated by their tokens.
    try_compiles: IndexMap<TryCompileKey, TryCompile>,
}

impl<'a> FlagSets<'a> {
    pub(super) fn new(validated_settings: &'a ValidatedSettings) -> FlagSets<'a> {
        FlagSets {
            validated_settings,
            compiles: FxHashMap::default(),
            diagnostics: vec![],
            try_compiles: IndexMap::new(),
        }
    }

    /// Builds the flags of a compile. Contradictions are deferred to [`FlagSets::finish`].
    pub fn build_compile_flags(
        &mut self,
        machine: Machine,
        language: Language,
        output: OutputKind,
        extra: &[Located<String>],
    ) -> Result<Arc<FlagSet>> {
        let key =
            (machine, language, output, extra.iter().map(|token| token.value.clone()).collect());
        if let Some(set) = self.compiles.get(&key) {
            return Ok(set.clone());
        }
        self.validated_settings.check_auxiliary(machine, language)?;
        let driver = self.validated_settings.get_driver(machine, language)?;
        let mut extra = parse_flags(extra.iter().cloned(), &self.validated_settings.settings.root)?;
        let mut base = driver.base.compile.iter().rev();
        let pic = base.find(|flag| flag.starts_with(&["-fPI", "-fpi", "-fno-pi", "-fno-PI"]));
        if output == OutputKind::Shared
            && !pic.is_some_and(|flag| flag.starts_with(&["-fPIC", "-fpic"]))
        {
            extra.insert(
                0,
                Flag::from_token("-fPIC", &Origin::Described("a shared library".into())),
            );
        }
        let flags: Vec<_> = driver.base.compile.iter().chain(&extra).collect();
        let diagnostics = self.validated_settings.apply_rules(machine, language, &flags, &[])?;

        // Generated headers define the project's level, and `GANTRY_OPT_LEVEL` overrides it.
        let mut tokens = collect_tokens(flags.iter().copied());
        let level = ResolvedFlags::new(&flags).find_last_value("-O").and_then(parse_level_number);
        if level != self.validated_settings.settings.get_optimization_level() {
            tokens.push(format!("-DGANTRY_OPT_LEVEL={}", level.map_or(-1, i16::from)));
        }
        let compiler = self.identify_with_flags(machine, driver, &flags, &extra);
        let is_valid = self.record_diagnostics(diagnostics);
        let set = Arc::new(FlagSet {
            tokens,
            libraries: vec![],
            compiler,
            machine,
            language,
            extra,
            is_valid,
        });
        if is_valid {
            self.compiles.insert(key, set.clone());
            self.queue_try_compile(&set, None)?;
        }
        Ok(set)
    }

    /// The flags of a link of objects that were compiled with the sets in `objects`.
    /// `library_arguments` follow the objects, and may add search directories.
    pub fn build_link_flags(
        &mut self,
        machine: Machine,
        language: Language,
        output: OutputKind,
        extra: &[Located<String>],
        objects: &[Arc<FlagSet>],
        library_arguments: &[&str],
    ) -> Result<FlagSet> {
        let driver = self.validated_settings.get_driver(machine, language)?;
        let mut extra = parse_flags(extra.iter().cloned(), &self.validated_settings.settings.root)?;
        let mut visited_sets = FxHashSet::default();
        let objects: Vec<_> = objects
            .iter()
            .filter(|set| set.is_valid && visited_sets.insert(Arc::as_ptr(set)))
            .collect();
        let mut inherited_tokens = FxHashSet::default();
        let mut inherited_flags = vec![];
        for object in &objects {
            let base = &self.validated_settings.get_driver(object.machine, object.language)?.base;
            let other_language_flags = base
                .compile
                .iter()
                .filter(|flag| object.language != language && flag.starts_with(RUNTIME_FLAGS));
            let target_flags = object.extra.iter().filter(|flag| {
                flag.starts_with(RUNTIME_FLAGS) || flag.starts_with(INHERITED_LINK_FLAGS)
            });
            inherited_flags.extend(
                other_language_flags
                    .chain(target_flags)
                    .filter(|flag| inherited_tokens.insert(&flag.tokens))
                    .cloned(),
            );
        }
        extra.splice(..0, inherited_flags);
        if output == OutputKind::Shared {
            extra.insert(
                0,
                Flag::from_token("-shared", &Origin::Described("a shared library".into())),
            );
        }
        let flags: Vec<_> = list_link_flags(&driver.base)
            .filter(|flag| is_applicable(output, flag))
            .chain(&extra)
            .collect();
        let mut diagnostics =
            self.validated_settings.apply_rules(machine, language, &[], &flags)?;
        for object in &objects {
            let base = &self.validated_settings.get_driver(object.machine, object.language)?.base;
            let compile: Vec<_> = base.compile.iter().chain(&object.extra).collect();
            diagnostics.extend(self.validated_settings.apply_rules(
                machine,
                object.language,
                &compile,
                &flags,
            )?);
        }
        let compiler = self.identify_with_flags(machine, driver, &flags, &extra);
        let (tokens, libraries) = (collect_tokens(flags), driver.context.libraries.clone());
        let is_valid = self.record_diagnostics(diagnostics);
        let set = FlagSet { tokens, libraries, compiler, machine, language, extra, is_valid };
        if is_valid {
            let origin = Origin::Described("a dependency".into());
            let flags =
                [set.extra.clone(), extract_library_dirs(library_arguments, &origin)].concat();
            for object in objects.iter().filter(|object| object.language == language) {
                self.queue_try_compile(object, Some((output, &flags)))?;
            }
        }
        Ok(set)
    }

    /// Runs the test compiles, and reports all contradictions.
    pub fn finish(mut self) -> Result<()> {
        // A test link also covers its compile.
        let to_compile_key = |(machine, language, staged_flags): &TryCompileKey| {
            let staged_flags = staged_flags
                .iter()
                .filter(|(stage, _)| matches!(stage, Stage::Base | Stage::Compile));
            (*machine, *language, staged_flags.cloned().collect::<Vec<_>>())
        };
        let test_links =
            self.try_compiles.iter().filter(|(_, try_compile)| try_compile.should_link);
        let linked_keys: FxHashSet<_> = test_links.map(|(key, _)| to_compile_key(key)).collect();
        self.try_compiles.retain(|key, try_compile| {
            try_compile.should_link || !linked_keys.contains(&to_compile_key(key))
        });
        let try_compiles: Vec<_> = self.try_compiles.into_values().collect();
        for result in parallel::map(&try_compiles, 1, |try_compile| {
            try_compile.run(&self.validated_settings.prober)
        }) {
            for diagnostic in result? {
                if !self.diagnostics.iter().any(|existing| existing.labels == diagnostic.labels) {
                    self.diagnostics.push(diagnostic);
                }
            }
        }
        self.validated_settings.report_diagnostics(self.diagnostics)
    }

    /// Identifies the compiler again if `extra` affects it. A failure is ignored, because the test
    /// compile reports it more precisely.
    fn identify_with_flags(
        &self,
        machine: Machine,
        driver: &Driver,
        all_flags: &[&Flag],
        extra: &[Flag],
    ) -> Arc<Compiler> {
        let affects_compiler = |flag: &Flag| {
            flag.parse_option().get_class() == Class::Toolchain
                || flag.tokens[0].ends_with("=native")
        };
        let language = driver.compiler.language;
        if !extra.iter().any(affects_compiler) {
            return driver.compiler.clone();
        }
        self.validated_settings
            .identify_compiler(machine, language, collect_tokens(all_flags.iter().copied()))
            .unwrap_or_else(|_| driver.compiler.clone())
    }

    /// Records `diagnostics`, and returns whether all are warnings.
    fn record_diagnostics(&mut self, diagnostics: Vec<Diagnostic>) -> bool {
        let is_valid =
            diagnostics.iter().all(|diagnostic| diagnostic.severity == Severity::Warning);
        self.diagnostics.extend(diagnostics);
        is_valid
    }

    /// Queues a test compile, unless the test compile of the base flags already covers it.
    fn queue_try_compile(
        &mut self,
        compile: &FlagSet,
        link: Option<(OutputKind, &[Flag])>,
    ) -> Result<()> {
        let driver = self.validated_settings.get_driver(compile.machine, compile.language)?;
        let link = link.filter(|(_, flags)| !has_custom_startup(flags));
        let link_flags = link.map_or(&[][..], |(_, flags)| flags);
        let mut extra = Vec::new();
        for (stage, flags) in [(Stage::Compile, &compile.extra[..]), (Stage::Link, link_flags)] {
            extra.extend(select_portable_flags(flags).into_iter().map(|flag| (stage, flag)));
        }
        let output = link.map_or(OutputKind::Program, |(output, _)| output);
        let base = &driver.base;
        let is_base_known_safe = || base.compile.iter().chain(&base.link).all(is_known_safe);
        if extra.iter().all(|(_, flag)| is_known_safe(flag))
            && (output == OutputKind::Program || is_base_known_safe())
        {
            return Ok(());
        }
        let mut staged_flags = list_staged_flags(base);
        staged_flags.retain(|(stage, flag)| {
            (link.is_some() || *stage == Stage::Base) && is_applicable(output, flag)
        });
        let settings = &self.validated_settings.settings;
        let mut allows_missing_libraries = false;
        for (_, flag) in &extra {
            let option = flag.parse_for_host();
            let is_generated =
                |path| normalize_path(&settings.root.join(path)).starts_with(&settings.build_dir);
            if option.get_input_path().is_some_and(is_generated) {
                if option.get_class() != Class::LibraryDirectory {
                    // The other flags may need this linker, specs file or sysroot.
                    return Ok(());
                }
                allows_missing_libraries = true;
            }
        }
        staged_flags.extend(extra);
        let tokens =
            staged_flags.iter().map(|(stage, flag)| (*stage, flag.tokens.clone())).collect();
        let compiler = driver.compiler.clone();
        let try_compile = TryCompile {
            compiler,
            staged_flags,
            should_link: link.is_some(),
            allows_undefined_symbols: true,
            allows_missing_libraries,
        };
        let existing = self
            .try_compiles
            .entry((compile.machine, compile.language, tokens))
            .or_insert(try_compile);
        existing.should_link |= link.is_some();
        Ok(())
    }
}

/// Packagers put flags for executables in `LDFLAGS`. Like Libtool, omit them from library links.
fn is_applicable(output: OutputKind, flag: &Flag) -> bool {
    output == OutputKind::Program
        || !matches!(flag.tokens[0].as_str(), "-pie" | "-no-pie" | "-static-pie")
}
