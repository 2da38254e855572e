//! The events that the stages emit. Stages never print; a [`Sink`] renders their events.

use std::fmt;
use std::sync::Arc;
use std::time::{Duration, Instant};

use crate::diagnostic::Diagnostic;

#[derive(Clone, Copy, Debug)]
pub enum Event<'a> {
    /// A line of progress: `Configured demo 1.2.0`.
    Status {
        action: &'a str,
        message: &'a str,
    },
    /// Human-readable text, such as a summary.
    Text(&'a str),
    /// Lines that only `-v` shows.
    Detail(&'a str),
    /// The subcommand's requested output, written unchanged to standard output.
    Data(&'a str),
    /// Output in aligned columns, which is wrapped to the terminal width.
    Table(&'a str),
    /// A JSON object with an `event` key, printed by `--message-format json`.
    Record(&'a serde_json::Value),
    Diagnostic(&'a Diagnostic),
    /// A timed interval for the trace.
    Span {
        category: &'a str,
        name: &'a str,
        start: Instant,
        duration: Duration,
    },
    /// `done` of `total` steps are complete. `total` decreases as steps are found to be up to date.
    Progress {
        done: usize,
        total: usize,
    },
    StepStarted {
        description: &'a str,
    },
    StepFinished(&'a StepReport<'a>),
}

#[derive(Debug)]
pub struct StepReport<'a> {
    pub target: &'a str,
    pub action: &'a str,
    pub subject: &'a str,
    pub outcome: StepOutcome,
    /// Why the step was out of date.
    pub reason: &'a str,
    /// Empty unless a program ran.
    pub argv: &'a [String],
    /// The step's captured output, which may contain ANSI colour codes.
    pub output: &'a str,
    pub start: Instant,
    pub duration: Duration,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StepOutcome {
    Ran,
    Restored,
    Failed,
}

pub trait Sink: Send + Sync {
    fn send(&self, event: Event);
}

/// A thread-safe handle to the sink.
#[derive(Clone)]
pub struct Events(Arc<dyn Sink>);

impl Events {
    pub fn new(sink: Arc<dyn Sink>) -> Events {
        Events(sink)
    }

    pub fn silent() -> Events {
        struct NullSink;
        impl Sink for NullSink {
            fn send(&self, _: Event) {}
        }
        Events(Arc::new(NullSink))
    }

    pub fn send(&self, event: Event) {
        self.0.send(event);
    }

    pub fn emit_status(&self, action: &str, message: impl AsRef<str>) {
        self.send(Event::Status { action, message: message.as_ref() });
    }

    pub fn emit_text(&self, text: impl AsRef<str>) {
        self.send(Event::Text(text.as_ref()));
    }

    pub fn emit_detail(&self, text: impl AsRef<str>) {
        self.send(Event::Detail(text.as_ref()));
    }

    pub fn emit_data(&self, text: impl AsRef<str>) {
        self.send(Event::Data(text.as_ref()));
    }

    pub fn emit_table(&self, text: impl AsRef<str>) {
        self.send(Event::Table(text.as_ref()));
    }

    pub fn emit_diagnostic(&self, diagnostic: &Diagnostic) {
        self.send(Event::Diagnostic(diagnostic));
    }

    /// Runs `operation` and records its duration as a trace span.
    pub fn record_span<T>(&self, category: &str, name: &str, operation: impl FnOnce() -> T) -> T {
        let start = Instant::now();
        let result = operation();
        self.send(Event::Span { category, name, start, duration: start.elapsed() });
        result
    }
}

impl fmt::Debug for Events {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Events")
    }
}

/// Emits a warning, once per run, if file access tracing was required but unavailable.
pub fn report_tracing_warning(events: &Events) {
    if let Some(cause) = gantry_base::trace::take_warning() {
        let note = "links, commands and other steps whose inputs are unknown run in every build, and are not cached";
        events.emit_diagnostic(
            &Diagnostic::warning(format!("file access tracing is unavailable: {cause}")).note(note),
        );
    }
}
