//! Renders human-readable output: a progress bar on a terminal, and plain lines otherwise.

use std::io::{self, IsTerminal};

use anstyle::{AnsiColor, Style};
use gantry_config::environment::Environment;
use gantry_diagnostics::ansi::strip_ansi_codes;
use gantry_diagnostics::diagnostic::{Diagnostic, Severity};
use gantry_diagnostics::event::{Event, StepOutcome, StepReport};
use gantry_diagnostics::redact::redact_credentials;
use gantry_engine::graph::CURRENT_EXECUTABLE;
use gantry_probes::shell_quote;

use super::progress::Progress;
#[cfg(feature = "cli")]
use super::wrap::wrap_table;
use super::{print_data, print_lines};

const SUCCESS_STYLE: Style = AnsiColor::Green.on_default().bold();
const ERROR_STYLE: Style = AnsiColor::Red.on_default().bold();
const WARNING_STYLE: Style = AnsiColor::Yellow.on_default().bold();
const HINT_STYLE: Style = AnsiColor::Cyan.on_default().bold();
const BOLD: Style = Style::new().bold();
const DIM: Style = Style::new().dimmed();

pub struct HumanRenderer {
    verbose: bool,
    is_terminal: bool,
    has_colour: bool,
    progress: Progress,
}

impl HumanRenderer {
    pub fn new(verbose: bool, environment: &Environment) -> HumanRenderer {
        let is_terminal = io::stderr().is_terminal()
            && environment.get("TERM").is_some_and(|term| term != "dumb");
        let is_forced = environment.get("CLICOLOR_FORCE").is_some_and(|value| value != "0");
        let has_colour = environment.get("NO_COLOR").is_none() && (is_terminal || is_forced);
        HumanRenderer { verbose, is_terminal, has_colour, progress: Progress::default() }
    }

    /// Renders `event`. Returns an error only if writing to standard output fails.
    pub fn render_event(&mut self, event: Event) -> io::Result<()> {
        match event {
            Event::Status { action, message } => {
                self.print_message(&format_status(SUCCESS_STYLE, action, message))
            }
            Event::Text(text) => self.print_message(text),
            Event::Detail(text) if self.verbose => self.print_message(text),
            Event::Data(text) => return self.print_data(text),
            // Only subcommands emit tables.
            #[cfg(feature = "cli")]
            Event::Table(text) => match terminal_size::terminal_size_of(io::stdout()) {
                Some((width, _)) => return self.print_data(&wrap_table(text, width.0.into())),
                None => return self.print_data(text),
            },
            Event::Diagnostic(diagnostic) => self.print_message(&format_diagnostic(diagnostic)),
            Event::StepFinished(report) => self.finish_step(report),
            _ if !self.is_terminal => {}
            Event::Span { category: "probe", name, .. } => {
                self.progress.show_probe(&redact_credentials(name))
            }
            Event::Progress { done, total } => self.progress.set_position(done, total),
            Event::StepStarted { description } => self.progress.start_step(description),
            _ => {}
        }
        Ok(())
    }

    fn finish_step(&mut self, report: &StepReport) {
        self.progress.finish_step(report.action, report.subject);
        let has_failed = report.outcome == StepOutcome::Failed;
        if self.is_terminal && !self.verbose && !has_failed && report.output.is_empty() {
            return;
        }
        let mut text = match report.outcome {
            StepOutcome::Ran => format_status(SUCCESS_STYLE, report.action, report.subject),
            StepOutcome::Restored => format_status(SUCCESS_STYLE, "Restored", report.subject),
            StepOutcome::Failed => format_status(ERROR_STYLE, "Failed", report.subject),
        };
        if self.verbose && !report.reason.is_empty() {
            text += &format!(" ({})", report.reason);
        }
        text.push('\n');
        // A worker's command line cannot be rerun from a shell, so only `-v` shows it.
        let should_show_command =
            |program: &String| self.verbose || (has_failed && program != CURRENT_EXECUTABLE);
        if report.argv.first().is_some_and(should_show_command) {
            let arguments = report.argv.iter().map(|argument| shell_quote(argument));
            text += &format!("{DIM}{}{DIM:#}\n", arguments.collect::<Vec<_>>().join(" "));
        }
        self.print_message(&(text + report.output));
    }

    fn print_message(&mut self, text: &str) {
        let text = &redact_credentials(text);
        self.progress.end_probes();
        _ = self.progress.print_above(|| {
            if self.has_colour {
                print_lines(io::stderr(), text)
            } else {
                print_lines(io::stderr(), &strip_ansi_codes(text))
            }
        });
    }

    fn print_data(&mut self, text: &str) -> io::Result<()> {
        self.progress.end_probes();
        self.progress.print_above(|| print_data(text))
    }
}

fn format_status(style: Style, action: &str, message: &str) -> String {
    format!("{style}{action:>12}{style:#} {message}")
}

fn format_diagnostic(diagnostic: &Diagnostic) -> String {
    let style = if diagnostic.severity == Severity::Error { ERROR_STYLE } else { WARNING_STYLE };
    let text = Diagnostic { hint: None, ..diagnostic.clone() }.to_string();
    let (severity, rest) = text.split_once(':').unwrap_or_default();
    let (message, details) = rest.split_once('\n').unwrap_or_default();
    let hint = match &diagnostic.hint {
        Some(hint) => format!("{HINT_STYLE}hint{HINT_STYLE:#}: {hint}\n"),
        None => String::new(),
    };
    format!("{style}{severity}{style:#}:{BOLD}{message}{BOLD:#}\n{details}{hint}")
}
