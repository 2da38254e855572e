//! The results of a test run as JUnit XML, which CI services display.

use std::fmt::Write;

use camino::Utf8Path;
use gantry_config::report_file::JUNIT;
use gantry_diagnostics::ansi::strip_ansi_codes;
use gantry_diagnostics::diagnostic::Result;
use gantry_diagnostics::redact::redact_credentials;

use super::{TestCounts, TestOutcome, TestReport};

pub fn write_report(path: &Utf8Path, suite: &str, reports: &[TestReport]) -> Result<()> {
    JUNIT.write_report(path, &render_report(suite, reports))
}

fn render_report(suite: &str, reports: &[TestReport]) -> String {
    let TestCounts { failed_count, skipped_count, .. } = TestCounts::from_reports(reports);
    let seconds: f64 = reports.iter().map(|report| report.duration.as_secs_f64()).sum();
    let (suite, test_count) = (escape_xml(suite), reports.len());
    let mut xml = format!(
        "{}{suite}\" tests=\"{test_count}\" failures=\"{failed_count}\" errors=\"0\" \
        skipped=\"{skipped_count}\" time=\"{seconds:.3}\">\n",
        JUNIT.signature
    );
    for TestReport { name, outcome, duration, output } in reports {
        let outcome = match outcome {
            TestOutcome::Passed => String::new(),
            TestOutcome::Skipped(None) => "<skipped/>".to_owned(),
            TestOutcome::Skipped(Some(reason)) => {
                format!("<skipped message=\"{}\"/>", escape_xml(reason))
            }
            TestOutcome::Failed(reason) => format!("<failure message=\"{}\"/>", escape_xml(reason)),
        };
        _ = writeln!(
            xml,
            "    <testcase classname=\"{suite}\" name=\"{}\" time=\"{:.3}\">{outcome}\
            <system-out>{}</system-out></testcase>",
            escape_xml(name),
            duration.as_secs_f64(),
            escape_xml(&strip_ansi_codes(output)),
        );
    }
    xml + "  </testsuite>\n</testsuites>\n"
}

/// Replaces the control characters that XML cannot represent, even as character references.
fn escape_xml(text: &str) -> String {
    let mut escaped_text = String::with_capacity(text.len());
    for character in redact_credentials(text).chars() {
        match character {
            '&' => escaped_text.push_str("&amp;"),
            '<' => escaped_text.push_str("&lt;"),
            '>' => escaped_text.push_str("&gt;"),
            '"' => escaped_text.push_str("&quot;"),
            '\0'..='\x08' | '\x0b' | '\x0c' | '\x0e'..='\x1f' | '\u{fffe}' | '\u{ffff}' => {
                escaped_text.push(char::REPLACEMENT_CHARACTER)
            }
            _ => escaped_text.push(character),
        }
    }
    escaped_text
}
