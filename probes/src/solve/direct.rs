//! Runs `cc1` and the assembler directly, with the command lines that the gcc driver would use.

use crate::Prober;
use crate::compiler::identify::parse_driver_commands;

/// Placeholder for the path stem of a job's files in the recorded commands.
const STEM_PLACEHOLDER: &str = "\0";

pub struct DirectCommands {
    compiler: Vec<String>,
    assembler: Vec<String>,
}

impl DirectCommands {
    /// Parses the output of `gcc -### -c <stem>.c -o <stem>.o`. Returns `None` if the driver would
    /// do more than run those two programs.
    pub fn parse(prober: &Prober, driver_output: &str, stem: &str) -> Option<DirectCommands> {
        let [mut compiler, mut assembler] =
            <[_; 2]>::try_from(parse_driver_commands(driver_output)).ok()?;
        // A relocated gcc passes its location to cc1 in the environment, and a gcc that was given a
        // response file writes further ones.
        let needs_driver = |argument: &String| argument == "-iprefix" || argument.starts_with('@');
        if !compiler[0].contains("/cc1") || compiler.iter().chain(&assembler).any(needs_driver) {
            return None;
        }
        assembler[0] = prober.find_program(&assembler[0], &[])?.into();
        let output_index = compiler.iter().rposition(|argument| argument == "-o")? + 1;
        let temp_path = std::mem::replace(compiler.get_mut(output_index)?, "-".into());
        let insert_placeholder = |argument: &String| {
            if *argument == temp_path {
                format!("{STEM_PLACEHOLDER}.s")
            } else {
                argument.replace(stem, STEM_PLACEHOLDER)
            }
        };
        Some(DirectCommands {
            compiler: compiler.iter().map(insert_placeholder).collect(),
            assembler: assembler.iter().map(insert_placeholder).collect(),
        })
    }

    /// The command that prints the assembly of the job's source.
    pub fn build_compiler_argv(&self, stem: &str) -> Vec<String> {
        self.compiler.iter().map(|argument| argument.replace(STEM_PLACEHOLDER, stem)).collect()
    }

    /// The command that assembles `<stem>.s` into `<stem>.o`.
    pub fn build_assembler_argv(&self, stem: &str) -> Vec<String> {
        self.assembler.iter().map(|argument| argument.replace(STEM_PLACEHOLDER, stem)).collect()
    }
}
