//! `gantry completions`, `manpage` and `schema`: each prints a file that `codegen/` wrote.

use gantry_diagnostics::diagnostic::Result;
use gantry_diagnostics::event::Events;

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Shell {
    Bash,
    Zsh,
    Fish,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
pub enum SchemaKind {
    /// Gantry.toml
    #[default]
    Manifest,
    /// profiles/NAME.toml
    Profile,
    /// Gantry.local.toml
    Local,
}

pub fn print_completions(shell: Shell, events: &Events) -> Result<()> {
    events.emit_data(match shell {
        Shell::Bash => include_str!("../../generated/gantry.bash"),
        Shell::Zsh => include_str!("../../generated/gantry.zsh"),
        Shell::Fish => include_str!("../../generated/gantry.fish"),
    });
    Ok(())
}

pub fn print_manpage(events: &Events) -> Result<()> {
    events.emit_data(include_str!("../../generated/gantry.1"));
    Ok(())
}

pub fn print_schema(kind: SchemaKind, events: &Events) -> Result<()> {
    events.emit_data(match kind {
        SchemaKind::Manifest => include_str!("../../generated/manifest.schema.json"),
        SchemaKind::Profile => include_str!("../../generated/profile.schema.json"),
        SchemaKind::Local => include_str!("../../generated/local.schema.json"),
    });
    Ok(())
}
