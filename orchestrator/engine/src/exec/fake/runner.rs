//! A step runner that acts like a preprocessor on the fake file system.
//!
//! A step's output is the concatenation of its inputs, without lines that start with `//`. The
//! line `#include PATH` is replaced with that file if it exists, and `#error` fails the step.

use std::sync::Mutex;

use gantry_base::{Digest, lock};
use gantry_diagnostics::diagnostic::{Error, Result};

use super::FakeFileSystem;
use crate::exec::executor::{Execution, StepExecutor, StepReportBuilder, StepRunner};
use crate::exec::outputs::{EntryKind, OutputEntry, StepOutputs};

type Hook = Box<dyn Fn(&str, &mut Execution) + Sync>;

#[derive(Default)]
pub struct FakeRunner {
    pub file_system: FakeFileSystem,
    /// The name of each step that ran, in order of starting.
    pub started_steps: Mutex<Vec<String>>,
    /// Called with a step's name after the step has read its inputs.
    pub after_read: Option<Hook>,
}

impl FakeRunner {
    fn preprocess_file(&self, path: &str, execution: &mut Execution) -> Result<String> {
        let Some(text) = self.file_system.read_file(path) else {
            execution.inputs.searched_paths.push(path.into());
            return Ok(String::new());
        };
        execution.inputs.read_files.push(path.into());
        let mut output = String::new();
        for line in text.lines().filter(|line| !line.starts_with("//")) {
            match line.strip_prefix("#include ") {
                Some(header) => output += &self.preprocess_file(header, execution)?,
                None if line == "#error" => return Err(Error::failed(format!("#error in {path}"))),
                None => output += line,
            }
        }
        Ok(output)
    }
}

impl StepRunner for FakeRunner {
    fn run_step(
        &self,
        _executor: &StepExecutor,
        StepOutputs { graph, step, .. }: &StepOutputs,
        _report: &mut StepReportBuilder,
    ) -> Result<Execution> {
        lock(&self.started_steps).push(step.owner.name.clone());
        let mut execution = Execution::default();
        let output: Result<String> = (step.inputs.iter())
            .map(|&input| self.preprocess_file(graph.get_path(input).as_str(), &mut execution))
            .collect();
        if let Some(after_read) = &self.after_read {
            after_read(&step.owner.name, &mut execution);
        }
        self.file_system.write_file_now(graph.get_path(step.outputs[0]).as_str(), &output?);
        Ok(execution)
    }

    fn publish_outputs(&self, outputs: &StepOutputs) -> Result<Vec<OutputEntry>> {
        let (graph, output) = (outputs.graph, outputs.step.outputs[0]);
        let text = self.file_system.read_file(graph.get_path(output).as_str()).unwrap();
        let kind = EntryKind::File { digest: Digest::from_bytes(text), executable: false };
        Ok(vec![OutputEntry { path: graph.get_anchored_path(output).1.to_owned(), kind }])
    }
}
