//! Lets a task be written as sequential code while its requests are batched into probe rounds.
//!
//! A task stops at its first request that has no response. After the round it restarts from the
//! beginning, and its earlier responses are replayed in order.

use gantry_diagnostics::diagnostic::{Diagnostic, Error};
use gantry_probes::{Answer, CommandOutput, Package, PackageQuery, Probe, ToolCommand};

pub enum ProbeRequest {
    Probes(Vec<Probe>),
    Tool(ToolCommand),
    PkgConfig(PackageQuery),
}

pub type PkgConfigResponse = gantry_probes::Result<Result<Package, CommandOutput>>;

pub enum TaskStop {
    Pending(Box<ProbeRequest>),
    Error(Error),
}

impl From<ProbeRequest> for TaskStop {
    fn from(request: ProbeRequest) -> TaskStop {
        TaskStop::Pending(Box::new(request))
    }
}

impl From<Error> for TaskStop {
    fn from(error: Error) -> TaskStop {
        TaskStop::Error(error)
    }
}

impl From<Diagnostic> for TaskStop {
    fn from(diagnostic: Diagnostic) -> TaskStop {
        TaskStop::Error(diagnostic.into())
    }
}

pub type ReplayResult<T> = Result<T, TaskStop>;

/// The responses that one task has received.
#[derive(Default)]
pub struct ProbeResponses {
    pub probe_results: Vec<Vec<Answer>>,
    pub tools: Vec<gantry_probes::Result<CommandOutput>>,
    pub packages: Vec<PkgConfigResponse>,
}

impl ProbeResponses {
    pub fn create_cursor(&self) -> ReplayCursor<'_> {
        ReplayCursor {
            probe_results: self.probe_results.iter(),
            tools: self.tools.iter(),
            packages: self.packages.iter(),
        }
    }
}

pub struct ReplayCursor<'a> {
    probe_results: std::slice::Iter<'a, Vec<Answer>>,
    tools: std::slice::Iter<'a, gantry_probes::Result<CommandOutput>>,
    packages: std::slice::Iter<'a, PkgConfigResponse>,
}

impl<'a> ReplayCursor<'a> {
    pub fn request_probes(&mut self, probes: &[Probe]) -> ReplayResult<&'a [Answer]> {
        if probes.is_empty() {
            return Ok(&[]);
        }
        let response = self.probe_results.next().map(Vec::as_slice);
        response.ok_or_else(|| ProbeRequest::Probes(probes.to_vec()).into())
    }

    pub fn request_tool(
        &mut self,
        command: ToolCommand,
    ) -> ReplayResult<&'a gantry_probes::Result<CommandOutput>> {
        self.tools.next().ok_or_else(|| ProbeRequest::Tool(command).into())
    }

    pub fn request_pkg_config(
        &mut self,
        query: PackageQuery,
    ) -> ReplayResult<&'a PkgConfigResponse> {
        self.packages.next().ok_or_else(|| ProbeRequest::PkgConfig(query).into())
    }
}
