//! A timeline of stages, probes and steps in Chrome's trace format, which Perfetto also opens.

use std::cmp::Reverse;
use std::time::{Duration, Instant};

use gantry_config::report_file::TRACE;
use gantry_diagnostics::event::Event;
use serde_json::json;

use super::json::format_outcome;

pub struct Trace {
    start_time: Instant,
    spans: Vec<Span>,
}

struct Span {
    category: String,
    name: String,
    start: Duration,
    duration: Duration,
    outcome: Option<&'static str>,
}

impl Trace {
    pub fn new() -> Trace {
        Trace { start_time: Instant::now(), spans: Vec::new() }
    }

    pub fn record_event(&mut self, event: Event) {
        let (category, name, start, duration, outcome) = match event {
            Event::Span { category, name, start, duration } => {
                (category, name.to_owned(), start, duration, None)
            }
            Event::StepFinished(step) => {
                let name = format!("{} {}", step.action, step.subject);
                ("step", name, step.start, step.duration, Some(format_outcome(step.outcome)))
            }
            _ => return,
        };
        let start = start.saturating_duration_since(self.start_time);
        self.spans.push(Span { category: category.to_owned(), name, start, duration, outcome });
    }

    /// Serializes the trace. Each span is assigned to the first row that is free at its start time.
    pub fn into_json(mut self) -> String {
        self.spans.sort_by_key(|span| (span.start, Reverse(span.duration)));
        let mut row_end_times: Vec<Duration> = Vec::new();
        let events = self.spans.iter().map(|span| {
            let row =
                row_end_times.iter().position(|&end| end <= span.start).unwrap_or_else(|| {
                    row_end_times.push(Duration::ZERO);
                    row_end_times.len() - 1
                });
            row_end_times[row] = span.start + span.duration;
            json!({
                "ph": "X", "pid": 1, "tid": row, "cat": span.category, "name": span.name,
                "ts": span.start.as_micros() as u64, "dur": span.duration.as_micros() as u64,
                "args": span.outcome.map_or(json!({}), |outcome| json!({ "outcome": outcome })),
            })
            .to_string()
        });
        format!("{}{}\n]}}\n", TRACE.signature, events.collect::<Vec<_>>().join(",\n"))
    }
}
