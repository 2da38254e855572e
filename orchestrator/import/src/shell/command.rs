//! Parses commands: lists, pipelines, compound commands, redirections and here-documents.

use std::cell::OnceCell;
use std::rc::Rc;

use super::word::Quoting;
use super::{
    Command, CommandKind, MAX_DEPTH, Modifier, PartKind, Redirect, RedirectTarget, Script,
    SyntaxError, Word, WordPart, is_name, is_name_byte, to_literal,
};

pub(super) type ParseResult<T> = Result<T, SyntaxError>;

const LIST_TERMINATORS: [&str; 8] = ["then", "else", "elif", "fi", "do", "done", "esac", "}"];

pub(super) struct Parser<'a> {
    pub text: &'a Rc<str>,
    pub offset: usize,
    pub depth: usize,
    /// A byte offset and its line number, from which later line numbers are counted.
    line_checkpoint: (usize, u32),
    pending_documents: Vec<PendingHereDocument>,
}

struct PendingHereDocument {
    delimiter: String,
    expands: bool,
    strips_tabs: bool,
    body: Rc<OnceCell<Word>>,
}

pub(super) fn is_metacharacter(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\n' | b';' | b'&' | b'|' | b'<' | b'>' | b'(' | b')')
}

impl<'a> Parser<'a> {
    pub fn new(text: &'a Rc<str>, line: u32, depth: usize) -> Parser<'a> {
        Parser { text, offset: 0, depth, line_checkpoint: (0, line), pending_documents: Vec::new() }
    }

    pub fn parse_script(&mut self) -> ParseResult<Script> {
        let script = self.parse_list()?;
        if self.get_remaining_text().is_empty() {
            Ok(script)
        } else {
            Err(self.make_expected_error("a command"))
        }
    }

    pub fn get_remaining_text(&self) -> &'a str {
        &self.text[self.offset..]
    }

    pub fn peek_byte(&self) -> Option<u8> {
        self.text.as_bytes().get(self.offset).copied()
    }

    pub fn consume_token(&mut self, token: &str) -> bool {
        let is_match = self.get_remaining_text().starts_with(token);
        if is_match {
            self.offset += token.len();
        }
        is_match
    }

    pub fn compute_line_number(&mut self) -> u32 {
        let (checkpoint_offset, line) = self.line_checkpoint;
        let scanned_bytes = &self.text.as_bytes()[checkpoint_offset.min(self.offset)..self.offset];
        self.line_checkpoint = (
            self.offset.max(checkpoint_offset),
            line + memchr::memchr_iter(b'\n', scanned_bytes).count() as u32,
        );
        self.line_checkpoint.1
    }

    pub fn make_expected_error(&mut self, expected: &str) -> SyntaxError {
        let message = match self.get_remaining_text().split_whitespace().next() {
            Some(found) => format!("expected {expected}, found `{found:.40}`"),
            None => format!("expected {expected} at the end"),
        };
        SyntaxError { line: self.compute_line_number(), message }
    }

    pub fn parse_nested<T>(
        &mut self,
        parse_inner: impl FnOnce(&mut Self) -> ParseResult<T>,
    ) -> ParseResult<T> {
        if self.depth >= MAX_DEPTH {
            let message = format!("commands are nested more than {MAX_DEPTH} deep");
            return Err(SyntaxError { line: self.compute_line_number(), message });
        }
        self.depth += 1;
        let result = parse_inner(self);
        self.depth -= 1;
        result
    }

    fn skip_whitespace(&mut self) {
        while self.consume_token(" ") || self.consume_token("\t") || self.consume_token("\\\n") {}
        if self.peek_byte() == Some(b'#') {
            self.offset +=
                self.get_remaining_text().find('\n').unwrap_or(self.get_remaining_text().len());
        }
    }

    fn skip_newlines(&mut self) -> ParseResult<()> {
        self.skip_whitespace();
        while self.consume_token("\n") {
            for document in std::mem::take(&mut self.pending_documents) {
                let body = self.parse_here_document(&document)?;
                document.body.get_or_init(|| body);
            }
            self.skip_whitespace();
        }
        Ok(())
    }

    fn parse_here_document(&mut self, document: &PendingHereDocument) -> ParseResult<Word> {
        let first_line = self.compute_line_number();
        let mut body = String::new();
        for line in self.get_remaining_text().split_inclusive('\n') {
            self.offset += line.len();
            let line = if document.strips_tabs { line.trim_start_matches('\t') } else { line };
            if line.strip_suffix('\n').unwrap_or(line) == document.delimiter {
                break;
            }
            body.push_str(line);
        }
        let body: Rc<str> = body.into();
        if document.expands {
            return Parser::new(&body, first_line, self.depth)
                .parse_parts(Quoting::HereDocument, &|_| false);
        }
        Ok(vec![WordPart { kind: PartKind::Literal(body), quoted: true }])
    }

    fn is_at_keyword(&self, keyword: &str) -> bool {
        self.get_remaining_text()
            .strip_prefix(keyword)
            .is_some_and(|rest| rest.bytes().next().is_none_or(is_metacharacter))
    }

    fn consume_keyword(&mut self, keyword: &str) -> bool {
        self.is_at_keyword(keyword) && self.consume_token(keyword)
    }

    fn expect_keyword(&mut self, keyword: &str) -> ParseResult<()> {
        if self.consume_keyword(keyword) {
            Ok(())
        } else {
            Err(self.make_expected_error(&format!("`{keyword}`")))
        }
    }

    pub fn parse_list(&mut self) -> ParseResult<Script> {
        let mut script = Vec::new();
        loop {
            self.skip_newlines()?;
            if matches!(self.peek_byte(), None | Some(b')'))
                || self.get_remaining_text().starts_with(";;")
                || LIST_TERMINATORS.iter().any(|terminator| self.is_at_keyword(terminator))
            {
                return Ok(script);
            }
            let start = self.get_position();
            let mut command = self.parse_nested(Self::parse_and_or_list)?;
            if self.consume_token("&") {
                command =
                    self.make_command(start, CommandKind::Subshell(vec![command]), Vec::new());
            } else if !self.get_remaining_text().starts_with(";;") {
                self.consume_token(";");
            }
            script.push(command);
        }
    }

    fn parse_list_until(&mut self, terminator: &str) -> ParseResult<Script> {
        let script = self.parse_list()?;
        self.expect_keyword(terminator).map(|()| script)
    }

    fn get_position(&mut self) -> (usize, u32) {
        (self.offset, self.compute_line_number())
    }

    fn make_command(
        &self,
        (start_offset, line): (usize, u32),
        kind: CommandKind,
        redirects: Vec<Redirect>,
    ) -> Command {
        Command {
            kind,
            redirects,
            line,
            file: Rc::clone(self.text),
            span: start_offset..self.offset,
        }
    }

    fn parse_and_or_list(&mut self) -> ParseResult<Command> {
        let start = self.get_position();
        let first = self.parse_pipeline()?;
        let mut rest = Vec::new();
        while let Some(operator) =
            ["&&", "||"].into_iter().find(|operator| self.consume_token(operator))
        {
            self.skip_newlines()?;
            rest.push((operator == "&&", self.parse_pipeline()?));
        }
        if rest.is_empty() {
            return Ok(first);
        }
        Ok(self.make_command(start, CommandKind::AndOrList(Box::new(first), rest), Vec::new()))
    }

    fn parse_pipeline(&mut self) -> ParseResult<Command> {
        let start = self.get_position();
        if self.consume_keyword("!") {
            self.skip_whitespace();
            let negated_command = self.parse_nested(Self::parse_pipeline)?;
            return Ok(self.make_command(
                start,
                CommandKind::Not(Box::new(negated_command)),
                Vec::new(),
            ));
        }
        let mut stages = vec![self.parse_command()?];
        while !self.get_remaining_text().starts_with("||") && self.consume_token("|") {
            self.skip_newlines()?;
            stages.push(self.parse_command()?);
        }
        Ok(match stages.len() {
            1 => stages.remove(0),
            _ => self.make_command(start, CommandKind::Pipeline(stages), Vec::new()),
        })
    }

    fn parse_command(&mut self) -> ParseResult<Command> {
        let start = self.get_position();
        let Some(kind) = self.parse_compound_command()? else { return self.parse_simple_command() };
        let mut redirects = Vec::new();
        while self.parse_redirect(&mut redirects)? {}
        Ok(self.make_command(start, kind, redirects))
    }

    fn parse_compound_command(&mut self) -> ParseResult<Option<CommandKind>> {
        Ok(Some(if self.consume_token("(") {
            CommandKind::Subshell(self.parse_parenthesized_list()?)
        } else if self.consume_keyword("{") {
            CommandKind::Group(self.parse_list_until("}")?)
        } else if self.consume_keyword("if") {
            self.parse_if()?
        } else if let Some(keyword) =
            ["while", "until"].into_iter().find(|keyword| self.consume_keyword(keyword))
        {
            let test = self.parse_list_until("do")?;
            CommandKind::Loop {
                until: keyword == "until",
                test,
                body: self.parse_list_until("done")?,
            }
        } else if self.consume_keyword("for") {
            self.parse_for_loop()?
        } else if self.consume_keyword("case") {
            self.parse_case()?
        } else if self.consume_keyword("function") {
            self.skip_whitespace();
            let name = self.parse_name()?;
            self.skip_whitespace();
            self.parse_function(name)?
        } else {
            return Ok(None);
        }))
    }

    pub fn parse_parenthesized_list(&mut self) -> ParseResult<Script> {
        let script = self.parse_list()?;
        if self.consume_token(")") { Ok(script) } else { Err(self.make_expected_error("`)`")) }
    }

    fn parse_if(&mut self) -> ParseResult<CommandKind> {
        let mut arms = Vec::new();
        while arms.is_empty() || self.consume_keyword("elif") {
            arms.push((self.parse_list_until("then")?, self.parse_list()?));
        }
        let otherwise = if self.consume_keyword("else") { self.parse_list()? } else { Vec::new() };
        self.expect_keyword("fi").map(|()| CommandKind::If { arms, otherwise })
    }

    fn parse_name(&mut self) -> ParseResult<Rc<str>> {
        let name = &self.get_remaining_text()
            [..self.get_remaining_text().bytes().take_while(|byte| is_name_byte(*byte)).count()];
        if is_name(name) && self.consume_token(name) {
            Ok(name.into())
        } else {
            Err(self.make_expected_error("a name"))
        }
    }

    fn parse_for_loop(&mut self) -> ParseResult<CommandKind> {
        self.skip_whitespace();
        let name = self.parse_name()?;
        self.skip_newlines()?;
        let mut items = None;
        if self.consume_keyword("in") {
            let words = items.insert(Vec::new());
            self.skip_whitespace();
            while self.peek_byte().is_some_and(|byte| !is_metacharacter(byte)) {
                words.push(self.parse_word()?);
            }
        }
        self.consume_token(";");
        self.skip_newlines()?;
        self.expect_keyword("do")?;
        Ok(CommandKind::For { name, items, body: self.parse_list_until("done")? })
    }

    fn parse_case(&mut self) -> ParseResult<CommandKind> {
        let subject = self.parse_word()?;
        self.skip_newlines()?;
        self.expect_keyword("in")?;
        let mut arms = Vec::new();
        loop {
            self.skip_newlines()?;
            if self.consume_keyword("esac") {
                return Ok(CommandKind::Case { subject, arms });
            }
            self.consume_token("(");
            let mut patterns = vec![self.parse_word()?];
            while self.consume_token("|") {
                patterns.push(self.parse_word()?);
            }
            if !self.consume_token(")") {
                return Err(self.make_expected_error("`)`"));
            }
            arms.push((patterns, self.parse_list()?));
            if !self.consume_token(";;") && !self.is_at_keyword("esac") {
                return Err(self.make_expected_error("`;;`"));
            }
        }
    }

    fn parse_function(&mut self, name: Rc<str>) -> ParseResult<CommandKind> {
        if self.consume_token("(") {
            self.parse_parenthesized_list()?;
        }
        self.skip_newlines()?;
        Ok(CommandKind::Function { name, body: Rc::new(self.parse_nested(Self::parse_command)?) })
    }

    /// Parses one [`Word`] and skips the whitespace around it.
    fn parse_word(&mut self) -> ParseResult<Word> {
        self.skip_whitespace();
        if self.peek_byte().is_none_or(is_metacharacter) {
            return Err(self.make_expected_error("a word"));
        }
        let word = self.parse_parts(Quoting::None, &is_metacharacter)?;
        self.skip_whitespace();
        Ok(word)
    }

    fn parse_simple_command(&mut self) -> ParseResult<Command> {
        let start = self.get_position();
        let (mut assignments, mut words, mut redirects) = (Vec::new(), Vec::new(), Vec::new());
        loop {
            if self.parse_redirect(&mut redirects)? {
                continue;
            }
            if self.peek_byte().is_none_or(is_metacharacter) {
                break;
            }
            if words.is_empty()
                && let Some(assignment) = self.parse_assignment()?
            {
                assignments.push(assignment);
            } else {
                words.push(self.parse_word()?);
            }
        }
        if self.offset == start.0 {
            return Err(self.make_expected_error("a command"));
        }
        let kind = match (words.as_slice(), self.peek_byte()) {
            ([name], Some(b'(')) => {
                let name = to_literal(name)
                    .ok_or_else(|| self.make_expected_error("the end of the command"))?;
                self.parse_function(name.into())?
            }
            _ => CommandKind::Simple { assignments, words },
        };
        Ok(self.make_command(start, kind, redirects))
    }

    fn parse_assignment(&mut self) -> ParseResult<Option<(Rc<str>, Word)>> {
        let length =
            self.get_remaining_text().bytes().take_while(|byte| is_name_byte(*byte)).count();
        let (name, remaining_text) = self.get_remaining_text().split_at(length);
        if !is_name(name) || !(remaining_text.starts_with('=') || remaining_text.starts_with("+="))
        {
            return Ok(None);
        }
        self.offset += length;
        let mut value = Vec::new();
        if self.consume_token("+") {
            value.push(WordPart {
                kind: PartKind::Parameter(name.into(), Modifier::None),
                quoted: true,
            });
        }
        self.consume_token("=");
        if self.consume_token("(") {
            self.parse_parenthesized_list()?;
            value.push(WordPart { kind: PartKind::Unsupported, quoted: true });
        }
        value.extend(self.parse_parts(Quoting::None, &is_metacharacter)?);
        Ok(Some((name.into(), value)))
    }

    fn parse_redirect(&mut self, redirects: &mut Vec<Redirect>) -> ParseResult<bool> {
        self.skip_whitespace();
        let descriptor = match self.get_remaining_text().as_bytes() {
            [digit @ b'0'..=b'9', b'<' | b'>', ..] => {
                self.offset += 1;
                usize::from(digit - b'0')
            }
            [b'<', ..] => 0,
            [b'>', ..] => 1,
            _ => return Ok(false),
        };
        let target = if self.consume_token("<<<") {
            let mut word = self.parse_word()?;
            word.push(WordPart { kind: PartKind::Literal("\n".into()), quoted: true });
            RedirectTarget::HereDocument(Rc::new(OnceCell::from(word)))
        } else if self.consume_token("<<") {
            let strips_tabs = self.consume_token("-");
            let word = self.parse_word()?;
            let delimiter =
                to_literal(&word).ok_or_else(|| self.make_expected_error("a plain delimiter"))?;
            let expands = word.iter().all(|part| !part.quoted);
            let body = Rc::new(OnceCell::new());
            self.pending_documents.push(PendingHereDocument {
                delimiter,
                expands,
                strips_tabs,
                body: body.clone(),
            });
            RedirectTarget::HereDocument(body)
        } else if self.consume_token("<&") || self.consume_token(">&") {
            RedirectTarget::Duplicate(self.parse_word()?)
        } else if self.consume_token("<>") || self.consume_token("<") {
            RedirectTarget::Read(self.parse_word()?)
        } else {
            let append = self.consume_token(">>");
            if !append && !self.consume_token(">|") {
                self.consume_token(">");
            }
            RedirectTarget::Write { path: self.parse_word()?, append }
        };
        redirects.push(Redirect { descriptor, target });
        Ok(true)
    }
}
