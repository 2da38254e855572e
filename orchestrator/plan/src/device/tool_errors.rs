//! Finds the lines of a device tool's output that report a failure, regardless of its exit status.

/// LLVM prints these messages for an arch or feature that it ignores, and still exits with 0.
const IGNORED_ARCH_MESSAGES: [&str; 2] =
    ["is not a recognized processor", "is not a recognized feature"];

fn is_failure(line: &str) -> bool {
    let line = gantry_diagnostics::ansi::strip_ansi_codes(line);
    if is_quoted_source(&line) {
        return false;
    }
    if IGNORED_ARCH_MESSAGES.iter().any(|message| line.contains(message)) {
        return true;
    }
    // Only the first severity counts, because a warning's text may contain "error".
    let mut fields = line.split(": ").map(str::trim_end);
    let severity = fields.find_map(|field| match field.rsplit(' ').next()? {
        "error" | "error:" | "ERROR" | "fatal" => Some(true),
        "warning" | "note" | "remark" => Some(false),
        _ => None,
    });
    line.contains(':') && severity == Some(true)
}

/// Whether `line` is a source excerpt, as in `   12 | puts("error: none");`.
fn is_quoted_source(line: &str) -> bool {
    line.starts_with(' ')
        && line
            .trim_start_matches(|character: char| character == ' ' || character.is_ascii_digit())
            .starts_with('|')
}

/// Returns the first line of `output` that reports a failure.
pub fn find_first_failure(output: &str) -> Option<&str> {
    let lines: Vec<&str> = output.lines().collect();
    // Clang 14 quotes source with no margin, but always above a line of `^` and `~`.
    let is_underline = |line: &&str| {
        let text = gantry_diagnostics::ansi::strip_ansi_codes(line);
        text.contains('^') && text.chars().all(|character| matches!(character, ' ' | '^' | '~'))
    };
    let unquoted_indices =
        (0..lines.len()).filter(|index| !lines.get(index + 1).is_some_and(is_underline));
    unquoted_indices.map(|index| lines[index]).find(|line| is_failure(line))
}

#[cfg(test)]
mod tests {
    use super::find_first_failure;

    #[test]
    fn finds_error_lines() {
        for output in [
            "error: unknown argument: '-fno-lifetime-dse'",
            "clang: \x1b[0;1;31merror: \x1b[0munknown argument",
            "a.cl:1:2: fatal error: no such file\n#include <x>\n   ^~~",
            "LLVM ERROR: Cannot select",
            "'sm_99' is not a recognized processor for this target (ignoring processor)",
            "ptxas fatal   : Unsupported .version",
        ] {
            assert!(find_first_failure(output).is_some(), "{output}");
        }
    }

    #[test]
    fn ignores_warnings_that_contain_error_text() {
        for output in [
            "a.c:1:2: warning: error: is only text [-W#warnings]",
            "a.c:1:2: warning: unused\n    1 | error: ;\n      | ^",
            "a.c:1:2: warning: unused label\nerror: ;\n^~~~~~",
            "In file included from my error.h:1:",
        ] {
            assert_eq!(find_first_failure(output), None, "{output}");
        }
    }
}
