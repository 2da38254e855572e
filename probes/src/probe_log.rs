//! The log of a probe: its program and commands, in a form that can be repeated in a shell.

use serde::{Deserialize, Serialize};

use crate::Value;

/// The program, commands and result of one unbatched probe.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ProbeLog {
    pub value: Value,
    /// The name under which the commands expect `program`, such as `probe.c`.
    pub file_name: String,
    pub program: String,
    pub steps: Vec<CommandOutput>,
}

/// A command, its exit status and its output.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CommandOutput {
    pub argv: Vec<String>,
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl CommandOutput {
    pub fn success(&self) -> bool {
        self.status == 0
    }

    /// The command, quoted for a shell.
    pub fn format_command_line(&self) -> String {
        self.argv.iter().map(|argument| shell_quote(argument)).collect::<Vec<_>>().join(" ")
    }
}

/// Quotes `argument` for a shell if necessary. `shlex` also quotes `=` and `,`, which most flags
/// contain.
pub fn shell_quote(argument: &str) -> String {
    let is_plain =
        |character: char| character.is_alphanumeric() || "%+,-./:=@_".contains(character);
    if !argument.is_empty() && argument.chars().all(is_plain) {
        argument.into()
    } else {
        format!("'{}'", argument.replace('\'', r"'\''"))
    }
}

impl std::fmt::Display for CommandOutput {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        writeln!(formatter, "$ {}", self.format_command_line())?;
        for line in self.stdout.lines().chain(self.stderr.lines()) {
            writeln!(formatter, "{line}")?;
        }
        if self.success() { Ok(()) } else { writeln!(formatter, "exit status {}", self.status) }
    }
}

impl std::fmt::Display for ProbeLog {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        writeln!(formatter, "$ cat > {} <<'END_OF_PROBE'", self.file_name)?;
        writeln!(formatter, "{}\nEND_OF_PROBE", self.program.trim_end())?;
        self.steps.iter().try_for_each(|step| step.fmt(formatter))
    }
}
