//! Fails a device step whose tool prints an error but exits with status 0.

use gantry_engine::graph::{Invocation, OutputValidator};

use crate::device::{get_triple_architecture, tool_errors};

#[derive(Debug)]
pub struct StrictValidator;

impl OutputValidator for StrictValidator {
    fn validate_output(&self, _: &Invocation, tool_output: String) -> Result<String, String> {
        validate_output(&tool_output)
    }
}

fn validate_output(tool_output: &str) -> Result<String, String> {
    let create_failure = |reason: &str| Err(format!("{}\n{reason}\n", tool_output.trim_end()));
    if tool_errors::find_first_failure(tool_output).is_some() {
        return create_failure(
            "the tool exited with 0 after printing this diagnostic, so its output is not used",
        );
    }
    let mut filtered_output = String::new();
    for line in tool_output.lines().filter(|line| !line.is_empty()) {
        if let Some((first, second)) = parse_mismatch(line, "different target triples") {
            if !first.is_empty()
                && !second.is_empty()
                && get_triple_architecture(first) != get_triple_architecture(second)
            {
                return create_failure("bitcode for two different machines cannot be linked");
            }
        } else if !is_harmless_layout(line) && !is_missed_transformation(line) {
            filtered_output.extend([line, "\n"]);
        }
    }
    Ok(filtered_output)
}

/// The two values in `Linking two modules of PROPERTY: 'a' is 'X' whereas 'b' is 'Y'`.
fn parse_mismatch<'a>(line: &'a str, property: &str) -> Option<(&'a str, &'a str)> {
    let (first, second) = line.split_once(property)?.1.rsplit_once("' whereas '")?;
    let get_value = |operand: &'a str| Some(operand.rsplit_once("' is '")?.1);
    Some((get_value(first)?, get_value(second.strip_suffix('\'')?)?))
}

/// A module without a data layout is compatible with any layout.
fn is_harmless_layout(line: &str) -> bool {
    parse_mismatch(line, "different data layouts").is_some_and(|(first, _)| first.is_empty())
}

/// These warnings are reported from the remarks, which also name the function.
fn is_missed_transformation(line: &str) -> bool {
    line.contains("the optimizer was unable to perform the requested transformation")
}

#[cfg(test)]
mod tests {
    use super::validate_output;

    #[test]
    fn link_fails_only_for_triple_of_another_machine() {
        let format_warning = |triple| {
            format!(
                "warning: Linking two modules of different target triples: 'a.bc' is '{triple}' \
                 whereas 'llvm-link' is 'nvptx64-nvidia-cuda'\n\n"
            )
        };
        assert_eq!(validate_output(&format_warning("nvptx64--nvidiacl")), Ok(String::new()));
        assert!(validate_output(&format_warning("amdgcn-amd-amdhsa")).is_err());
    }
}
