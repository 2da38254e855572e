//! Decides, once a header is precompiled, whether its sources may use the result.

use std::fs;

use gantry_engine::graph::{Invocation, OutputValidator};
use gantry_probes::inputs::depfile;

use super::output_validator::StrictValidator;
use crate::plan::c_text::{Fragments, IdentifierSearch};
use crate::plan::toolchain::WORKING_DIRECTORY;

/// While a header is precompiled, this macro names the stub, and not each source. The stub keeps
/// `__INCLUDE_LEVEL__` correct, and Clang saves the state of `__COUNTER__`.
const BASE_FILE_MACRO: &str = "__BASE_FILE__";

/// Writes the step's second output: a response file with `load_flags`, or an empty one if the
/// header could expand differently in each source.
#[derive(Debug)]
pub struct LoadFlagsWriter {
    pub load_flags: Vec<String>,
    /// The values of the passed variables, from which a wrapper may take further flags.
    pub variable_values: Vec<String>,
}

impl OutputValidator for LoadFlagsWriter {
    fn validate_output(
        &self,
        invocation: &Invocation,
        tool_output: String,
    ) -> Result<String, String> {
        let tool_output = StrictValidator.validate_output(invocation, tool_output)?;
        let mut text = String::new();
        if !self.may_use_base_file(invocation)? {
            let escape_flag = |flag: &String| flag.replace('\\', "\\\\").replace('"', "\\\"");
            text.extend(self.load_flags.iter().map(|flag| format!("\"{}\"\n", escape_flag(flag))));
        }
        let path = &invocation.outputs[1];
        fs::write(path, text).map_err(|error| format!("cannot write `{path}`: {error}"))?;
        Ok(tool_output)
    }
}

impl LoadFlagsWriter {
    fn may_use_base_file(&self, invocation: &Invocation) -> Result<bool, String> {
        let Invocation { root, argv, depfile: depfile_path, .. } = invocation;
        let depfile_text = fs::read_to_string(depfile_path)
            .map_err(|error| format!("cannot read `{depfile_path}`: {error}"))?;
        let mut paths = depfile::parse_prerequisites(&depfile_text);
        paths.extend(argv.iter().filter_map(|argument| argument.strip_prefix('@')).map(Into::into));

        let search = IdentifierSearch::new(vec![BASE_FILE_MACRO.to_owned()]);
        let mut fragments = search.scan_arguments(argv.iter().chain(&self.variable_values));
        for path in &paths {
            let path = path.strip_prefix(WORKING_DIRECTORY).map_or(&**path, |rest| &rest[1..]);
            fragments.merge(&match fs::read(root.join(path)) {
                Ok(text) => search.scan_file(&text),
                Err(_) => Fragments::for_unreadable_file(),
            });
        }
        Ok(search.can_form_identifier(&fragments))
    }
}
