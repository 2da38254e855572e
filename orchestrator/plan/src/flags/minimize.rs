//! Delta debugging: finds a minimal set of flags that reproduces a test compile's failure.

use gantry_config::settings::Flag;
use gantry_diagnostics::diagnostic::Result;

/// The maximum number of failing flag groups that a test compile reports.
pub const MAX_FAILING_GROUPS: usize = 4;

pub struct Failure {
    /// The first error message without file names, which identifies the failure.
    pub signature: String,
    pub message: String,
}

/// Removes `items` in chunks of decreasing size while the failure's signature stays the same.
pub fn minimize_failing_flags<'a, Item>(
    mut items: Vec<&'a Item>,
    mut failure: Failure,
    get_flag: fn(&Item) -> &Flag,
    run_attempt: &dyn Fn(&[&Item]) -> Result<Option<Failure>>,
) -> Result<(Vec<&'a Item>, Failure)> {
    // The error message usually names the failing flags, so trying those first saves most attempts.
    let is_named = |item: &&Item| {
        let tokens = &get_flag(item).tokens;
        let token = &tokens[tokens.len() - 1];
        failure.message.contains(token.strip_prefix("-Wl,").unwrap_or(token))
    };
    let named_items: Vec<_> = items.iter().copied().filter(is_named).collect();
    if (1..items.len()).contains(&named_items.len())
        && let Some(reproduced_failure) =
            run_attempt(&named_items)?.filter(|result| result.signature == failure.signature)
    {
        (items, failure) = (named_items, reproduced_failure);
    }
    let mut chunk_size = items.len();
    while chunk_size > 0 {
        let mut start = 0;
        while start < items.len() {
            let end = items.len().min(start + chunk_size);
            let remaining_items = [&items[..start], &items[end..]].concat();
            match run_attempt(&remaining_items)?
                .filter(|result| result.signature == failure.signature)
            {
                Some(reproduced_failure) => {
                    (items, failure) = (remaining_items, reproduced_failure)
                }
                None => start = end,
            }
        }
        chunk_size = if chunk_size == 1 { 0 } else { chunk_size.min(items.len()).div_ceil(2) };
    }
    Ok((items, failure))
}
