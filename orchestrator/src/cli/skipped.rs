//! `--allow-skipped`: a subcommand fails if a required target is skipped for a missing tool.

use gantry_diagnostics::diagnostic::{Diagnostic, Error, Result};
use gantry_plan::plan::SkippedTarget;

#[derive(clap::Args)]
pub struct SkipPolicy {
    /// Continue without the targets that need a missing tool
    #[arg(long)]
    allow_skipped: bool,
}

impl SkipPolicy {
    /// Rejects `skipped_targets`, which the subcommand needs, unless `--allow-skipped` is given.
    pub fn check_targets<'a>(
        &self,
        skipped_targets: impl IntoIterator<Item = &'a SkippedTarget>,
    ) -> Result<()> {
        if self.allow_skipped {
            return Ok(());
        }
        let create_error = |target: &SkippedTarget| {
            let error = target.to_diagnostic();
            let hint_text = error.hint.as_deref().unwrap_or("install the tool");
            let hint = format!("{hint_text}; `--allow-skipped` continues without this target");
            Diagnostic { hint: Some(hint), ..error }
        };
        Error::reject_all(skipped_targets.into_iter().map(create_error).collect())
    }
}
