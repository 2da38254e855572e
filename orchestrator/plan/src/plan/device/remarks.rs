//! Reports each loop pragma that the optimiser could not honour, once for all of a target's archs.

use gantry_base::{Digest, Hasher};
use gantry_engine::graph::{InProcessAction, Invocation};
use indexmap::IndexMap;

/// Selects the pass that emits the warnings.
pub const FILTER: &str = "-pass-remarks-filter=transform-warning";
/// Requesting any remark makes Clang keep line numbers without debug information.
pub const KEEP_LINES: &str = "-Rpass-missed=transform-warning";

/// Whether a source justifies the cost of [`KEEP_LINES`].
pub fn has_loop_pragma(text: &[u8]) -> bool {
    [&b"unroll"[..], b"clang loop"]
        .iter()
        .any(|keyword| memchr::memmem::find(text, keyword).is_some())
}

/// Writes the report. The step's inputs are the remark files of `opt`.
#[derive(Debug)]
pub struct LoopReport;

impl InProcessAction for LoopReport {
    fn compute_key(&self) -> Digest {
        Hasher::new("loop report").finish()
    }

    fn call(&self, invocation: &Invocation) -> Result<String, String> {
        let report = format_report(&String::from_utf8_lossy(&invocation.read_inputs()?.concat()));
        invocation.write_output(&report).map(|()| report)
    }
}

fn format_report(remarks: &str) -> String {
    // A loop that was inlined fails in each of its callers.
    let mut loops: IndexMap<(Option<String>, &str), Vec<String>> = IndexMap::new();
    for remark in remarks.split("--- !Failure\n").skip(1) {
        let Some((head, arguments)) = remark.split_once("\nArgs:") else { continue };
        let function = head.rsplit_once("\nFunction:").map_or("", |(_, name)| name);
        let failure = arguments.split(['\'', ':']).find(|part| part.starts_with("loop "));
        let functions =
            loops.entry((parse_location(head), failure.unwrap_or("loop unchanged"))).or_default();
        let function = format!("`{}`", demangle(unquote(function)));
        if !functions.contains(&function) {
            functions.push(function);
        }
    }
    let mut report = String::new();
    for ((location, failure), functions) in &loops {
        let location_prefix =
            location.as_ref().map(|location| format!("{location}: ")).unwrap_or_default();
        let functions = functions.join(", ");
        report += &format!(
            "{location_prefix}warning: {failure} as its pragma requests, in {functions}\n"
        );
    }
    if loops.keys().any(|(location, _)| location.is_none()) {
        report += "hint: `-gline-tables-only` in the target's `flags` gives the file and line\n";
    }
    report
}

/// A C name can be a valid mangled type name, as `f` is for `float`.
fn demangle(name: String) -> String {
    let symbol = cpp_demangle::Symbol::new(&name).ok().filter(|_| name.starts_with("_Z"));
    symbol.and_then(|symbol| symbol.demangle().ok()).unwrap_or(name)
}

/// Parses `DebugLoc: { File: 'a.cl', Line: 17, Column: 1 }`, which spans lines if the name is long.
fn parse_location(head: &str) -> Option<String> {
    let (file, rest) = head.split_once("{ File:")?.1.rsplit_once("Line:")?;
    let (line, column) = rest.split_once('}')?.0.split_once("Column:")?;
    let [file, line, column] = [file, line, column].map(|part| part.trim().trim_end_matches(','));
    let file = unquote(file);
    (line != "0").then(|| format!("{}:{line}:{column}", file.trim_start_matches("./")))
}

fn unquote(scalar: &str) -> String {
    let scalar = scalar.trim();
    let strip_quotes = |quote| scalar.strip_prefix(quote)?.strip_suffix(quote);
    match strip_quotes('\'') {
        Some(text) => text.replace("''", "'"),
        None => strip_quotes('"').unwrap_or(scalar).to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::format_report;

    #[test]
    fn reports_inlined_loop_once_with_all_callers() {
        let format_remark = |function: &str| {
            format!(
                "--- !Failure\nPass: transform-warning\n\
                 DebugLoc: {{ File: 'it''s, long.cl', \n     Line: 17, Column: 1 }}\n\
                 Function:   {function}\nArgs:\n  - String:   'loop not unrolled: why'\n...\n"
            )
        };
        assert_eq!(
            format_report(&["f", "_ZN2ns1gEPi", "f"].map(format_remark).concat()),
            "it's, long.cl:17:1: warning: loop not unrolled as its pragma requests, in `f`, `ns::g(int*)`\n"
        );
    }
}
