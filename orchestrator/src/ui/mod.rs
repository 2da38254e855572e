//! Renders events. No other module writes to standard output or standard error.

mod human;
mod json;
#[cfg_attr(not(feature = "cli"), path = "no_progress.rs")]
mod progress;
mod trace;
#[cfg(feature = "cli")]
mod wrap;

use std::io::{self, Write};
use std::sync::{Arc, Mutex, PoisonError};

use camino::Utf8PathBuf;
use gantry_config::environment::Environment;
use gantry_config::report_file::TRACE;
use gantry_diagnostics::diagnostic::{Error, Result};
use gantry_diagnostics::event::{Event, Events, Sink};
use gantry_diagnostics::redact::redact_credentials;

use self::human::HumanRenderer;
use self::trace::Trace;

/// The output options that every subcommand accepts.
#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
pub struct UiOptions {
    /// Show each command, and why it runs
    #[cfg_attr(feature = "cli", arg(short, long, global = true))]
    pub verbose: bool,
    /// How to report; `json` is written to standard output
    #[cfg_attr(
        feature = "cli",
        arg(long, global = true, value_enum, default_value_t, value_name = "FORMAT")
    )]
    pub message_format: MessageFormat,
    /// Write a Chrome trace of probes and steps [default: trace.json]
    #[cfg_attr(feature = "cli", arg(long, global = true, value_name = "FILE", num_args = 0..=1))]
    #[cfg_attr(feature = "cli", arg(default_missing_value = "trace.json", value_parser = parse_trace_path))]
    pub trace: Option<Utf8PathBuf>,
}

/// Rejects an `argument` that does not have path syntax. The value of `--trace` is optional, so a
/// following subcommand or target would otherwise be parsed as the value.
fn parse_trace_path(argument: &str) -> Result<Utf8PathBuf, &'static str> {
    let is_path = argument.ends_with(".json") || argument.contains('/');
    if is_path {
        Ok(argument.into())
    } else {
        Err("specify a `.json` file or a path, or pass `--trace` last")
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum MessageFormat {
    #[default]
    Human,
    Json,
}

pub struct Ui(Mutex<Renderers>);

struct Renderers {
    /// `None` when the messages are JSON.
    human: Option<HumanRenderer>,
    trace: Option<(Utf8PathBuf, Trace)>,
    /// The last error from writing to standard output.
    stdout_error: Option<io::Error>,
}

impl Ui {
    pub fn new(options: &UiOptions, environment: &Environment) -> Arc<Ui> {
        let is_human = options.message_format == MessageFormat::Human;
        let trace_path = options.trace.as_ref().map(|path| environment.current_dir.join(path));
        Arc::new(Ui(Mutex::new(Renderers {
            human: is_human.then(|| HumanRenderer::new(options.verbose, environment)),
            trace: trace_path.map(|path| (path, Trace::new())),
            stdout_error: None,
        })))
    }

    /// Rejects a `--trace` path that would overwrite a user's file, and disables the trace.
    pub fn check_trace_path(&self) -> Result<()> {
        let mut renderers = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let result = renderers.trace.iter().try_for_each(|(path, _)| TRACE.check_destination(path));
        if result.is_err() {
            renderers.trace = None;
        }
        result
    }

    pub fn create_event_handle(self: &Arc<Ui>) -> Events {
        Events::new(self.clone())
    }

    /// Writes the trace, reports any errors and returns the exit status.
    pub fn finish(&self, result: Result<()>) -> u8 {
        let mut renderers = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let (trace, stdout_error) = (renderers.trace.take(), renderers.stdout_error.take());
        drop(renderers);
        let stdout_result = match stdout_error {
            Some(cause) => Err(Error::failed(format!("cannot write to standard output: {cause}"))),
            None => Ok(()),
        };
        let trace_result = match trace {
            Some((path, trace)) => {
                TRACE.write_report(&path, &redact_credentials(&trace.into_json()))
            }
            None => Ok(()),
        };
        self.send(Event::Progress { done: 0, total: 0 });
        let errors: Vec<Error> =
            [result, trace_result, stdout_result].into_iter().filter_map(Result::err).collect();
        for error in &errors {
            for diagnostic in error.diagnostics() {
                self.send(Event::Diagnostic(diagnostic));
            }
            if let Error::Interrupted = error {
                self.send(Event::Text("interrupted"));
            }
        }
        errors.first().map_or(0, Error::get_exit_status)
    }
}

impl Sink for Ui {
    fn send(&self, event: Event) {
        let mut renderers = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, trace)) = &mut renderers.trace {
            trace.record_event(event);
        }
        let render_result = match &mut renderers.human {
            Some(human) => human.render_event(event),
            None => print_json(event),
        };
        // A broken pipe is not an error: the reader, such as `head`, needs no more output.
        if let Err(cause) = render_result
            && cause.kind() != io::ErrorKind::BrokenPipe
        {
            renderers.stdout_error = Some(cause);
        }
    }
}

fn print_json(event: Event) -> io::Result<()> {
    let Some(line) = json::render_event(event).map(|object| object.to_string()) else {
        return Ok(());
    };
    match event {
        Event::Data(_) | Event::Table(_) => print_data(&line),
        _ => print_data(&redact_credentials(&line)),
    }
}

fn print_data(text: &str) -> io::Result<()> {
    print_lines(io::stdout().lock(), text)
}

/// Writes `text` and a final newline in one call, so that other output cannot interleave.
fn print_lines(mut stream: impl Write, text: &str) -> io::Result<()> {
    let terminator = if text.is_empty() || text.ends_with('\n') { "" } else { "\n" };
    stream.write_all([text, terminator].concat().as_bytes())
}
