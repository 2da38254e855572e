//! Renders machine-readable output: one JSON object per line, whose `event` key is its type.

use gantry_diagnostics::ansi::strip_ansi_codes;
use gantry_diagnostics::diagnostic::{Diagnostic, Severity};
use gantry_diagnostics::event::{Event, StepOutcome};
use gantry_diagnostics::origin::Origin;
use serde_json::{Value, json};

pub fn render_event(event: Event) -> Option<Value> {
    Some(match event {
        Event::Status { action, message } => {
            json!({ "event": "status", "verb": action, "message": message })
        }
        Event::Text(text) => json!({ "event": "text", "text": strip_ansi_codes(text) }),
        Event::Data(text) | Event::Table(text) => json!({ "event": "data", "text": text }),
        Event::Record(record) => record.clone(),
        Event::Diagnostic(diagnostic) => render_diagnostic(diagnostic),
        Event::StepFinished(report) => json!({
            "event": "step",
            "target": report.target,
            "verb": report.action,
            "subject": report.subject,
            "outcome": format_outcome(report.outcome),
            "reason": report.reason,
            "argv": report.argv,
            "output": strip_ansi_codes(report.output),
            "seconds": report.duration.as_secs_f64(),
        }),
        Event::Detail(_)
        | Event::Span { .. }
        | Event::Progress { .. }
        | Event::StepStarted { .. } => return None,
    })
}

pub fn format_outcome(outcome: StepOutcome) -> &'static str {
    match outcome {
        StepOutcome::Ran => "ran",
        StepOutcome::Restored => "restored",
        StepOutcome::Failed => "failed",
    }
}

fn render_diagnostic(diagnostic: &Diagnostic) -> Value {
    let render_label = |(origin, text): &(Origin, String)| {
        let file = if let Origin::File { file, .. } = origin { Some(&file.name) } else { None };
        let line = origin.get_line().map(|(number, _)| number);
        json!({ "origin": origin.to_string(), "file": file, "line": line, "text": text })
    };
    json!({
        "event": "diagnostic",
        "severity": if diagnostic.severity == Severity::Error { "error" } else { "warning" },
        "message": diagnostic.message,
        "labels": diagnostic.labels.iter().map(render_label).collect::<Vec<_>>(),
        "notes": diagnostic.notes,
        "hint": diagnostic.hint,
        "rendered": diagnostic.to_string(),
    })
}
