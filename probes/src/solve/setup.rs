//! One compiler with one set of flags, shared by the probes of a round.

use std::sync::{Arc, Mutex, OnceLock};

use rustc_hash::FxHashSet;

use super::direct::DirectCommands;
use crate::compiler::flags::{
    self, ALLOW_UNDEFINED_FLAGS, DIAGNOSTIC_FORMAT_FLAGS, DIAGNOSTIC_SEVERITY_FLAGS,
    LTO_ONLY_FLAGS, SIDE_EFFECT_FLAGS,
};
use crate::inputs::{Digest, Hasher};
use crate::{Compiler, Context, ErrorKind, Execution, Family, Prober, Result};

/// A property of the toolchain that must be true for a probe's result to be meaningful.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum SanityCheck {
    Compiles,
    Links,
    /// A link fails when a symbol is missing.
    LinksStrictly,
    Runs,
}

/// Which of a context's flags a command gets.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FlagSet {
    /// The flags with which a compile generates code and a link reports missing symbols.
    Probing,
    /// The flags that neither suppress a diagnostic nor make one fatal.
    Diagnosing,
    /// The user's flags, unfiltered.
    Exact,
}

pub struct Setup {
    /// Identified with the flags of `context`.
    pub compiler: Arc<Compiler>,
    /// The first probe's context, without the fields that may differ between probes.
    pub context: Context,
    /// The digest of every field that can change a result.
    pub key: Digest,
    /// The compiler emits bitcode, and cannot link.
    pub is_device: bool,
    pub direct: OnceLock<Option<DirectCommands>>,
    /// Digests of the assembly that the assembler has accepted.
    pub assembled: Mutex<FxHashSet<Digest>>,
    /// The diagnostics of a trivial compile and of a trivial link, with no flag under test.
    pub baseline_diagnostics: [OnceLock<Result<Vec<String>>>; 2],
    pub required_sanity_checks: Mutex<FxHashSet<SanityCheck>>,
}

/// Whether a flag can change which programs, headers or libraries the compiler uses.
pub fn may_change_toolchain_files(flag: &str) -> bool {
    let neutral_prefixes =
        ["-W", "-D", "-U", "-O", "-g", "-f", "-std=", "-pedantic", "-pthread", "-diag", "--di"];
    let exceptions = [
        "-Wp,",
        "-Wa,",
        "-Wl,",
        "-fuse-ld",
        "-fsanitize",
        "-fplugin",
        "-fprofile",
        "-gcc",
        "-fopenmp",
    ];
    let has_prefix = |prefixes: &[&str]| prefixes.iter().any(|prefix| flag.starts_with(prefix));
    !flag.bytes().all(|byte| byte.is_ascii_digit())
        && (!has_prefix(&neutral_prefixes) || has_prefix(&exceptions))
}

impl Setup {
    pub fn new(prober: &Prober, context: &Context) -> Result<Setup> {
        let base_compiler = &context.compiler;
        let all_flags = [&context.flags[..], &context.link_flags].concat();
        let preserves_identity =
            |flag: &String| base_compiler.flags.contains(flag) || !may_change_toolchain_files(flag);
        let is_same_compiler = base_compiler.flags == flags::select_identity_flags(&all_flags)
            || context.are_flags_under_test && all_flags.iter().all(preserves_identity);
        let compiler = if is_same_compiler {
            Arc::clone(base_compiler)
        } else {
            match prober.identify_compiler(&base_compiler.argv, base_compiler.language, &all_flags)
            {
                Err(error)
                    if context.are_flags_under_test && error.kind == ErrorKind::Toolchain =>
                {
                    Arc::clone(base_compiler)
                }
                identification_result => Arc::new(identification_result?),
            }
        };
        Ok(Setup::with_compiler(prober, context, compiler))
    }

    pub fn with_compiler(prober: &Prober, context: &Context, compiler: Arc<Compiler>) -> Setup {
        let context = Context {
            flags: flags::remove_flags(&context.flags, &[SIDE_EFFECT_FLAGS]),
            link_flags: flags::remove_flags(&context.link_flags, &[SIDE_EFFECT_FLAGS]),
            execution: context.execution.clone(),
            are_flags_under_test: context.are_flags_under_test,
            ..Context::new(Arc::clone(&compiler))
        };
        let mut key = Hasher::new("setup");
        key.add_digest(&compiler.fingerprint).add_fields(&compiler.argv[1..]);
        key.add_fields(&context.flags).add_fields(&context.link_flags);
        key.add_fields(prober.runner.variables.iter().flat_map(|(name, value)| [name, value]));
        key.add_number(context.are_flags_under_test.into());
        match &context.execution {
            Execution::Native => key.add_field("native"),
            Execution::Emulator(arguments) => key.add_field("emulator").add_fields(arguments),
            Execution::Unavailable => key.add_field("unavailable"),
        };
        let is_gpu = ["nvptx", "amdgcn", "r600", "spir"]
            .iter()
            .any(|arch| compiler.triple.starts_with(arch));
        let emits_bitcode =
            compiler.argv.iter().chain(&context.flags).any(|argument| argument == "-emit-llvm");
        Setup {
            is_device: compiler.family == Family::Clang && (is_gpu || emits_bitcode),
            key: key.finish(),
            compiler,
            context,
            direct: OnceLock::new(),
            assembled: Mutex::default(),
            baseline_diagnostics: [OnceLock::new(), OnceLock::new()],
            required_sanity_checks: Mutex::default(),
        }
    }

    pub fn is_gcc(&self) -> bool {
        self.compiler.family == Family::Gcc
    }

    /// Whether a header can resolve to anything but a file in a search directory.
    pub fn has_other_header_sources(&self) -> bool {
        let Compiler { argv, flags, .. } = &*self.compiler;
        [argv, flags].iter().any(|arguments| flags::has_other_header_sources(arguments))
    }

    /// The driver and the flags of a compile.
    pub fn build_compile_argv(&self, flag_set: FlagSet) -> Vec<String> {
        let arguments = [&self.compiler.argv[..], &self.context.flags].concat();
        let mut arguments = match flag_set {
            FlagSet::Exact => arguments,
            FlagSet::Diagnosing => flags::remove_flags(
                &arguments,
                &[SIDE_EFFECT_FLAGS, DIAGNOSTIC_FORMAT_FLAGS, DIAGNOSTIC_SEVERITY_FLAGS],
            ),
            FlagSet::Probing => flags::remove_flags(
                &arguments,
                &[SIDE_EFFECT_FLAGS, DIAGNOSTIC_FORMAT_FLAGS, LTO_ONLY_FLAGS],
            ),
        };
        if flag_set == FlagSet::Probing {
            // With link-time optimisation, code is generated later or never.
            arguments.push("-fno-lto".into());
            // An unused linker flag must not fail every compile under -Werror.
            if !self.is_gcc() {
                arguments.push("-Qunused-arguments".into());
            }
        }
        arguments
    }

    /// The driver and the flags of a link.
    pub fn build_link_argv(&self, flag_set: FlagSet) -> Vec<String> {
        let Context { flags, link_flags, .. } = &self.context;
        let arguments = [&self.compiler.argv[..], flags, link_flags].concat();
        match flag_set {
            FlagSet::Exact => [&self.compiler.argv[..], link_flags].concat(),
            FlagSet::Diagnosing => flags::remove_flags(
                &arguments,
                &[SIDE_EFFECT_FLAGS, DIAGNOSTIC_FORMAT_FLAGS, DIAGNOSTIC_SEVERITY_FLAGS],
            ),
            FlagSet::Probing => {
                let mut arguments = flags::remove_flags(
                    &arguments,
                    &[SIDE_EFFECT_FLAGS, DIAGNOSTIC_FORMAT_FLAGS, ALLOW_UNDEFINED_FLAGS],
                );
                if !self.is_gcc() {
                    arguments.push("-Qunused-arguments".into());
                }
                arguments
            }
        }
    }
}
