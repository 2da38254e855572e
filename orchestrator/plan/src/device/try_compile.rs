//! A test compile for the device, which finds unsupported flags and determines the data model.

use gantry_config::settings::Flag;
use gantry_diagnostics::diagnostic::{Diagnostic, Error, Result};
use gantry_probes::{Prober, ToolCommand};

use super::flags::{check_flag_rules, is_preprocessor_flag};
use super::llvm::Llvm;
use super::tool_errors;
use super::unit::{DeviceUnit, Language};
use crate::flags::minimize::{Failure, MAX_FAILING_GROUPS, minimize_failing_flags};

/// The two properties of C's types that differ between the hosts and GPUs of one program.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DataModel {
    pub long_width: u32,
    pub char_signed: bool,
}

const TEST_PROGRAM: &str = "#pragma clang diagnostic ignored \"-Weverything\"
#if defined(__CUDA__) || defined(__HIP__)
__attribute__((device))
#endif
__attribute__((used)) int model(void) { return sizeof(long) * 8 + ((char)-1 < 0); }
";

/// By default, clang only warns about a flag that has no effect on the target.
const STRICT_FLAGS: [&str; 4] = [
    "-Werror=unused-command-line-argument",
    "-Werror=invalid-command-line-argument",
    "-Werror=ignored-optimization-argument",
    "-Werror=option-ignored",
];

pub struct TryCompile<'a> {
    pub prober: &'a Prober,
    pub llvm: &'a Llvm,
    pub unit: &'a DeviceUnit,
    pub language: Language,
    /// The flags that Gantry adds before the user's.
    pub base_flags: &'a [String],
}

impl TryCompile<'_> {
    /// Compiles a function with the user's `flags`, and reports those that the compiler rejects.
    pub fn check_flags(&self, flags: &[Flag]) -> Result<DataModel> {
        check_flag_rules(flags)?;
        // Preprocessor flags may name files that are not generated yet.
        let mut flags: Vec<_> = flags.iter().filter(|flag| !is_preprocessor_flag(flag)).collect();
        let run_attempt = |flags: &[&Flag]| Ok(self.try_compile(flags)?.err());
        let mut errors = Vec::new();
        while errors.len() < MAX_FAILING_GROUPS {
            let failure = match self.try_compile(&flags)? {
                Ok(model) => return Error::reject_all(errors).map(|()| model),
                Err(failure) => failure,
            };
            let (failing_flags, failure) =
                minimize_failing_flags(flags.clone(), failure, |flag| flag, &run_attempt)?;
            errors.push(self.create_error(&failing_flags).note(failure.message));
            if failing_flags.is_empty() {
                break;
            }
            flags.retain(|flag| {
                !failing_flags.iter().any(|failing_flag| failing_flag.tokens == flag.tokens)
            });
        }
        Err(Error::InvalidInput(errors))
    }

    fn create_error(&self, failing_flags: &[&Flag]) -> Diagnostic {
        let clang = format!("clang {}", self.llvm.version);
        let code = format!(
            "{} for {}",
            self.language.get_name(self.unit.vendor()),
            self.unit.format_label()
        );
        if failing_flags.is_empty() {
            return Diagnostic::error(format!("{clang} cannot compile {code}"))
                .hint("choose another arch or `ptx-version`, or another LLVM with `--set llvm=N`");
        }
        let flag_text = failing_flags.iter().map(ToString::to_string).collect::<Vec<_>>().join(" ");
        let error =
            Diagnostic::error(format!("`{flag_text}` is not supported by the device compiler"))
                .hint(
                    "remove it, or move it to the flags of a host target, or limit it with `when`",
                );
        let label = format!("is given to {clang}, compiling {code}");
        let mut error = failing_flags
            .iter()
            .fold(error, |diagnostic, flag| diagnostic.label(&flag.origin, &label));
        error.labels.dedup();
        error
    }

    fn try_compile(&self, flags: &[&Flag]) -> Result<Result<DataModel, Failure>> {
        let user_arguments = || flags.iter().flat_map(|flag| &flag.tokens).map(String::as_str);
        let language = self.language.get_clang_name(self.unit.vendor());
        let base_argv = self.llvm.clang.argv.iter().chain(self.base_flags).map(String::as_str);
        let output_flags = ["-S", "-emit-llvm", "-o", "-", "-x", language, "-"];
        let run = self.prober.run_tool(&ToolCommand {
            argv: base_argv
                .chain(user_arguments())
                .chain(STRICT_FLAGS)
                .chain(output_flags)
                .map(str::to_owned)
                .collect(),
            stdin: TEST_PROGRAM.into(),
            ..ToolCommand::default()
        })?;
        let create_failure =
            |message: &str| Failure { signature: message.to_owned(), message: message.to_owned() };
        if let Some(line) = tool_errors::find_first_failure(&run.stderr) {
            return Ok(Err(create_failure(line)));
        }
        if !run.success() {
            return Ok(Err(Failure { signature: String::new(), message: run.to_string() }));
        }
        let triple = super::prebuilt::parse_target_triple(&run.stdout).unwrap_or("no triple");
        if !self.unit.triple.has_same_architecture(triple) {
            return Ok(Err(create_failure(&format!("the result is for {triple}"))));
        }
        // Linked-in bitcode may add other functions, after this one.
        let return_value = run.stdout.lines().find_map(|line| line.trim().strip_prefix("ret i32 "));
        let number =
            return_value.and_then(|operand| operand.split(',').next()?.parse::<u32>().ok());
        let model =
            number.map(|value| DataModel { long_width: value & !1, char_signed: value & 1 == 1 });
        Ok(model.ok_or_else(|| create_failure("the result contains no code")))
    }
}
