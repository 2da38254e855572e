//! `gantry graph`.

use gantry_config::settings::SavedSettingsPolicy;
use gantry_diagnostics::diagnostic::Result;

use crate::pipeline::Pipeline;

#[derive(clap::Args)]
pub struct Options {
    /// The targets whose steps to show [default: every target]
    #[arg(value_name = "TARGET")]
    targets: Vec<String>,
    /// The output format
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Format {
    /// For Graphviz
    #[default]
    Dot,
    Json,
}

pub fn run_graph(options: &Options, pipeline: &Pipeline) -> Result<()> {
    let plan =
        pipeline.configure(SavedSettingsPolicy::Load)?.create_plan(&pipeline.loader.events)?;
    let (graph, order) = (&plan.graph, plan.graph.compute_order()?);
    let steps = match options.targets.as_slice() {
        [] => order.sorted().to_vec(),
        targets => order.list_required_steps(graph, &plan.resolve_goals(targets)?),
    };
    pipeline.loader.events.emit_data(match options.format {
        Format::Dot => graph.to_dot(&order, &steps),
        Format::Json => graph.to_json(&order, &steps),
    });
    Ok(())
}
