//! Parses a [`Word`]: quotes, parameter expansions, command substitutions and arithmetic.

use std::rc::Rc;

use super::command::{ParseResult, Parser};
use super::{Modifier, PartKind, Word, WordPart, is_name_byte};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Quoting {
    None,
    Double,
    /// In a here-document, where quotes are ordinary characters.
    HereDocument,
}

fn make_literal(text: &str, quoted: bool) -> WordPart {
    WordPart { kind: PartKind::Literal(text.into()), quoted }
}

impl Parser<'_> {
    /// Parses up to the first unquoted byte that `is_terminator` accepts.
    pub fn parse_parts(
        &mut self,
        quoting: Quoting,
        is_terminator: &dyn Fn(u8) -> bool,
    ) -> ParseResult<Word> {
        let is_quoted = quoting != Quoting::None;
        let is_special = |byte: u8| match byte {
            b'\\' | b'$' | b'`' => true,
            b'"' => quoting != Quoting::HereDocument,
            b'\'' => !is_quoted,
            _ => false,
        };
        let mut word = Vec::new();
        while let Some(byte) = self.peek_byte().filter(|byte| !is_terminator(*byte)) {
            if !is_special(byte) {
                let length = self
                    .get_remaining_text()
                    .bytes()
                    .take_while(|byte| !is_special(*byte) && !is_terminator(*byte))
                    .count();
                word.push(make_literal(&self.get_remaining_text()[..length], is_quoted));
                self.offset += length;
                continue;
            }
            self.offset += 1;
            match byte {
                b'\\' => word.extend(self.parse_escape(quoting, is_terminator)),
                b'\'' => {
                    let (text, _) = self
                        .get_remaining_text()
                        .split_once('\'')
                        .ok_or_else(|| self.make_unclosed_error("'"))?;
                    word.push(make_literal(text, true));
                    self.offset += text.len() + 1;
                }
                b'"' => {
                    let inner = self.parse_parts(Quoting::Double, &|byte| byte == b'"')?;
                    self.expect_terminator("\"")?;
                    word.extend(if inner.is_empty() {
                        vec![make_literal("", true)]
                    } else {
                        inner
                    });
                }
                b'`' => {
                    word.push(WordPart { kind: self.parse_backquotes(quoting)?, quoted: is_quoted })
                }
                _ => word.push(WordPart {
                    kind: self.parse_nested(|this| this.parse_expansion(quoting))?,
                    quoted: is_quoted,
                }),
            }
        }
        Ok(word)
    }

    fn make_unclosed_error(&mut self, terminator: &str) -> super::SyntaxError {
        super::SyntaxError {
            line: self.compute_line_number(),
            message: format!("a closing {terminator} is missing"),
        }
    }

    fn expect_terminator(&mut self, terminator: &str) -> ParseResult<()> {
        if self.consume_token(terminator) {
            Ok(())
        } else {
            Err(self.make_unclosed_error(terminator))
        }
    }

    fn parse_escape(
        &mut self,
        quoting: Quoting,
        is_terminator: &dyn Fn(u8) -> bool,
    ) -> Option<WordPart> {
        let is_escapable = |next: &char| match next {
            '$' | '`' | '\\' | '\n' => true,
            '"' => quoting != Quoting::HereDocument,
            _ => quoting == Quoting::None || next.is_ascii() && is_terminator(*next as u8),
        };
        let Some(next) = self.get_remaining_text().chars().next().filter(is_escapable) else {
            return Some(make_literal("\\", true));
        };
        self.offset += next.len_utf8();
        (next != '\n').then(|| make_literal(&next.to_string(), true))
    }

    fn parse_backquotes(&mut self, quoting: Quoting) -> ParseResult<PartKind> {
        let line = self.compute_line_number();
        let mut inner = String::new();
        let mut characters = self.get_remaining_text().chars();
        loop {
            match characters.next() {
                None => return Err(self.make_unclosed_error("backquote")),
                Some('`') => break,
                Some('\\') => match characters.next() {
                    Some(next @ ('$' | '`' | '\\')) => inner.push(next),
                    Some('"') if quoting == Quoting::Double => inner.push('"'),
                    next => inner.extend(['\\'].into_iter().chain(next)),
                },
                Some(character) => inner.push(character),
            }
        }
        self.offset = self.text.len() - characters.as_str().len();
        // A shell parses backquoted text only when it executes it, so a syntax error here is not
        // fatal.
        let script = Parser::new(&Rc::from(inner), line, self.depth + 1).parse_script();
        Ok(script.map_or(PartKind::Unsupported, PartKind::Substitution))
    }

    fn parse_expansion(&mut self, quoting: Quoting) -> ParseResult<PartKind> {
        if let Some(length) = find_arithmetic_length(self.get_remaining_text()) {
            let inner = Rc::from(&self.get_remaining_text()[2..length - 2]);
            let mut parser = Parser::new(&inner, self.compute_line_number(), self.depth);
            self.offset += length;
            return parser.parse_parts(Quoting::Double, &|_| false).map(PartKind::Arithmetic);
        }
        if self.consume_token("(") {
            return self.parse_parenthesized_list().map(PartKind::Substitution);
        }
        if self.consume_token("{") {
            let kind = self.parse_braced_parameter(quoting)?;
            return self.expect_terminator("}").map(|()| kind);
        }
        if quoting == Quoting::None && self.peek_byte() == Some(b'\'') {
            return Ok(PartKind::Unsupported);
        }
        Ok(match self.parse_parameter_name(false) {
            Some(name) => PartKind::Parameter(name, Modifier::None),
            None => PartKind::Literal("$".into()),
        })
    }

    fn parse_parameter_name(&mut self, is_braced: bool) -> Option<Rc<str>> {
        let length = match self.peek_byte()? {
            b'0'..=b'9' if !is_braced => 1,
            b'@' | b'*' | b'#' | b'?' | b'-' | b'$' | b'!' => 1,
            _ => self.get_remaining_text().bytes().take_while(|byte| is_name_byte(*byte)).count(),
        };
        let name = &self.get_remaining_text()[..length];
        self.offset += length;
        (length > 0).then(|| name.into())
    }

    fn parse_braced_parameter(&mut self, quoting: Quoting) -> ParseResult<PartKind> {
        let is_closing_brace = |byte| byte == b'}';
        let is_length = !self.get_remaining_text().starts_with("#}") && self.consume_token("#");
        let name = self.parse_parameter_name(true);
        let colon = self.consume_token(":");
        let modifier = match self.peek_byte() {
            Some(b'}') if is_length => Some(Modifier::Length),
            Some(b'}') => Some(Modifier::None),
            Some(operator @ (b'-' | b'=' | b'+' | b'?')) => {
                self.offset += 1;
                let quoting = if quoting == Quoting::None { quoting } else { Quoting::Double };
                Some(Modifier::Test {
                    operator,
                    colon,
                    word: self.parse_parts(quoting, &is_closing_brace)?,
                })
            }
            Some(operator @ (b'#' | b'%')) => {
                self.offset += 1;
                let suffix = operator == b'%';
                let is_longest = self.consume_token(if suffix { "%" } else { "#" });
                let pattern = self.parse_parts(Quoting::None, &is_closing_brace)?;
                Some(Modifier::Trim { suffix, longest: is_longest, pattern })
            }
            Some(b'/') if !self.get_remaining_text()[1..].starts_with(['#', '%']) => {
                self.offset += 1;
                let is_global = self.consume_token("/");
                let pattern = self
                    .parse_parts(Quoting::None, &|byte| is_closing_brace(byte) || byte == b'/')?;
                self.consume_token("/");
                Some(Modifier::Replace {
                    is_global,
                    pattern,
                    replacement: self.parse_parts(Quoting::None, &is_closing_brace)?,
                })
            }
            _ => self.parse_parts(Quoting::None, &is_closing_brace).map(|_| None)?,
        };
        Ok(name
            .zip(modifier)
            .map_or(PartKind::Unsupported, |(name, modifier)| PartKind::Parameter(name, modifier)))
    }
}

/// Returns the length of a leading `((...))`. Returns `None` for nested subshells such as
/// `((a) | b)`.
fn find_arithmetic_length(text: &str) -> Option<usize> {
    let mut depth = 0_usize;
    for (index, byte) in text.strip_prefix("((")?.bytes().enumerate() {
        match byte {
            b'(' => depth += 1,
            b')' if depth == 0 => return text[index + 2..].starts_with("))").then_some(index + 4),
            b')' => depth -= 1,
            _ => {}
        }
    }
    None
}
