//! `confdefs.h`: the macros that the script defines.

use super::SymbolicInterpreter;
use crate::decision_diagram::{ALWAYS, NEVER};
use crate::shell::is_name_byte;
use crate::text::{self, SymbolicText};

impl SymbolicInterpreter {
    /// Interprets `text` that is appended to `confdefs.h`.
    pub fn define_macros(&mut self, text: &SymbolicText) {
        // A value with many conditional segments, such as a module list, must not be enumerated.
        let text = text
            .simplify_under(self.diagram(), self.path_condition)
            .trim_end(self.diagram(), &['\n', ' ', '\t']);
        let unconditional_count =
            text.segments().iter().take_while(|segment| segment.guard == ALWAYS).count();
        let head: String =
            text.segments()[..unconditional_count].iter().map(|segment| &*segment.text).collect();
        if !text.concat_segments().contains('\n')
            && let Some((name, value_prefix)) = parse_define(&head)
            && (head.len() > "#define ".len() + name.len()
                || unconditional_count == text.segments().len())
        {
            let mut value = SymbolicText::from(value_prefix);
            value.append(&text.segments()[unconditional_count..].iter().cloned().collect());
            return self.define_macro(name, value);
        }
        let cases = self.enumerate_strings(&text);
        self.run_cases(cases, |this, lines| {
            let lines = lines.replace("\\\n", "");
            for line in lines.lines().map(str::trim) {
                match parse_define(line) {
                    Some((name, value)) => this.define_macro(name, value.into()),
                    None if text::has_symbols(line) => {
                        this.record_untranslated("the macro of", true)
                    }
                    None => {}
                }
            }
            ALWAYS.into()
        });
    }

    fn define_macro(&mut self, name: &str, value: SymbolicText) {
        let (diagram, path_condition) = (&self.analysis.diagram, self.path_condition);
        let value = value.simplify_under(diagram, path_condition);
        let entry = self.analysis.macros.entry(name.to_owned()).or_default();
        if entry.defined == NEVER {
            entry.line = self.cursor.line;
        }
        entry.value = if diagram.implies(entry.defined, path_condition) {
            value.clone()
        } else {
            SymbolicText::if_then_else(diagram, path_condition, &value, &entry.value)
        };
        entry.defined = diagram.or(entry.defined, path_condition);
        entry.history.push((self.probes.macro_count, path_condition, value));
        self.probes.macro_count += 1;
    }
}

/// Returns the name, including any parameter list, and the value of a `#define` line.
fn parse_define(line: &str) -> Option<(&str, &str)> {
    let rest = crate::c_source::parse_directive(line, "define")?;
    let mut length = rest.bytes().take_while(|byte| is_name_byte(*byte)).count();
    if rest[length..].starts_with('(') {
        length = rest.find(')')? + 1;
    }
    let (name, value) = rest.split_at(length);
    (length > 0 && value.chars().next().is_none_or(char::is_whitespace))
        .then(|| (name, value.trim_start()))
}
