//! Converts a list of exported symbols to a version script.

use std::sync::Arc;

use gantry_base::{Digest, Hasher};
use gantry_config::manifest::targets::Shared;
use gantry_diagnostics::diagnostic::Diagnostic;
use gantry_diagnostics::origin::Located;
use gantry_engine::graph::{Action, FileId, Graph, InProcessAction, Invocation, Step, StepKind};

use super::wildcards;
use crate::plan::context::PlanResult;
use crate::plan::evaluator::KeyEvaluator;

pub fn plan_version_scripts(
    evaluator: &mut KeyEvaluator,
    graph: &mut Graph,
    keys: &Shared,
) -> PlanResult<Vec<FileId>> {
    let scripts = evaluator.intern_paths(graph, &keys.version_script)?;
    let (mut symbols, files) = (
        evaluator.evaluate_list(&keys.exports)?,
        evaluator.intern_paths(graph, &keys.exports_file)?,
    );
    for regex in evaluator.evaluate_list(&keys.exports_regex)? {
        let patterns = wildcards::convert_regex(&regex).ok_or_else(|| {
            let error =
                Diagnostic::error(format!("`{}` cannot be converted to wildcards", regex.value));
            error
                .with_origin(&regex.origin)
                .hint("linkers support only wildcards; write them in `exports`")
        })?;
        symbols.extend(patterns.into_iter().map(|text| Located::new(text, regex.origin.clone())));
    }
    if symbols.is_empty() && files.is_empty() {
        return Ok(scripts);
    }
    if !scripts.is_empty() {
        let error = Diagnostic::error("a version script and an export list cannot be combined");
        return Err(error
            .with_origin(&evaluator.context.owner.origin)
            .hint("list the symbols in the script")
            .into());
    }
    for symbol in &symbols {
        validate_symbol(symbol)
            .map_err(|error| Diagnostic::error(error).with_origin(&symbol.origin))?;
    }
    let script = graph.intern_build_path(
        evaluator
            .context
            .get_machine_path(&format!("obj/{}/exports.map", evaluator.context.owner.name)),
    );
    let list = ExportList(symbols.into_iter().map(|symbol| symbol.value).collect());
    let step =
        Step::new(&evaluator.context.owner, StepKind::Write, script, Action::Call(Arc::new(list)));
    graph.add_step(Step { inputs: files, outputs: vec![script], ..step })?;
    Ok(vec![script])
}

fn validate_symbol(symbol: &str) -> Result<&str, String> {
    let is_valid = |character: char| character.is_alphanumeric() || "_$.*?[]!-".contains(character);
    if symbol.is_empty() || !symbol.chars().all(is_valid) {
        return Err(format!("`{}` is not a symbol or a wildcard", symbol.escape_debug()));
    }
    Ok(symbol)
}

/// The symbols from the manifest. The step's input files list further symbols.
#[derive(Debug)]
struct ExportList(Vec<String>);

impl InProcessAction for ExportList {
    fn compute_key(&self) -> Digest {
        Hasher::new("export list").add_fields(&self.0).finish()
    }

    fn call(&self, invocation: &Invocation) -> Result<String, String> {
        let mut symbols = self.0.clone();
        for (file, text) in invocation.inputs.iter().zip(invocation.read_inputs()?) {
            let text = String::from_utf8_lossy(&text);
            let lines = text.trim_start_matches('\u{feff}').lines();
            let uncommented_lines = lines.filter_map(|line| line.split('#').next());
            for symbol in uncommented_lines.flat_map(str::split_whitespace) {
                symbols.push(
                    validate_symbol(symbol).map_err(|error| format!("{file}: {error}"))?.to_owned(),
                );
            }
        }
        let global = if symbols.is_empty() {
            String::new()
        } else {
            format!("  global:\n    {};\n", symbols.join(";\n    "))
        };
        invocation.write_output(&format!("{{\n{global}  local: *;\n}};\n"))?;
        Ok(String::new())
    }
}
