//! The syntax tree of the POSIX shell, plus the few Bash extensions that `configure` scripts use.

mod command;
mod word;

use std::cell::OnceCell;
use std::ops::Range;
use std::rc::Rc;

/// Deeper nesting is rejected, so that parsing and interpreting a script cannot overflow the stack.
pub const MAX_DEPTH: usize = 400;

#[derive(Debug)]
pub struct SyntaxError {
    pub line: u32,
    pub message: String,
}

pub type Script = Vec<Command>;

/// Parses `text`, numbering its lines from `first_line`.
pub fn parse_script(text: &Rc<str>, first_line: u32) -> Result<Script, SyntaxError> {
    command::Parser::new(text, first_line, 0).parse_script()
}

#[derive(Debug)]
pub struct Command {
    pub kind: CommandKind,
    pub redirects: Vec<Redirect>,
    pub line: u32,
    file: Rc<str>,
    span: Range<usize>,
}

#[derive(Debug)]
pub enum CommandKind {
    Simple {
        assignments: Vec<(Rc<str>, Word)>,
        words: Vec<Word>,
    },
    Pipeline(Vec<Command>),
    Not(Box<Command>),
    /// Each later command runs if the preceding status is success (`&&`, flag `true`) or failure
    /// (`||`, flag `false`).
    AndOrList(Box<Command>, Vec<(bool, Command)>),
    Group(Script),
    Subshell(Script),
    If {
        arms: Vec<(Script, Script)>,
        otherwise: Script,
    },
    Loop {
        until: bool,
        test: Script,
        body: Script,
    },
    For {
        name: Rc<str>,
        items: Option<Vec<Word>>,
        body: Script,
    },
    Case {
        subject: Word,
        arms: Vec<(Vec<Word>, Script)>,
    },
    Function {
        name: Rc<str>,
        body: Rc<Command>,
    },
}

#[derive(Debug)]
pub struct Redirect {
    pub descriptor: usize,
    pub target: RedirectTarget,
}

#[derive(Debug)]
pub enum RedirectTarget {
    Read(Word),
    Write {
        path: Word,
        append: bool,
    },
    Duplicate(Word),
    /// The body is set when the parser reaches the end of the line.
    HereDocument(Rc<OnceCell<Word>>),
}

/// A `WORD` token of the POSIX shell grammar, before expansion.
pub type Word = Vec<WordPart>;

#[derive(Debug)]
pub struct WordPart {
    pub kind: PartKind,
    pub quoted: bool,
}

#[derive(Debug)]
pub enum PartKind {
    Literal(Rc<str>),
    Parameter(Rc<str>, Modifier),
    Substitution(Script),
    Arithmetic(Word),
    /// Syntax that some shells accept but that is not modeled, such as arrays and substrings.
    Unsupported,
}

#[derive(Debug)]
pub enum Modifier {
    None,
    Length,
    /// The operator is `-`, `=`, `+` or `?`. If `colon` is set, an empty value counts as unset.
    Test {
        operator: u8,
        colon: bool,
        word: Word,
    },
    Trim {
        suffix: bool,
        longest: bool,
        pattern: Word,
    },
    Replace {
        is_global: bool,
        pattern: Word,
        replacement: Word,
    },
}

impl Command {
    /// The source text, excluding here-documents that follow its last line.
    pub fn source(&self) -> &str {
        self.file[self.span.clone()].trim_end()
    }

    /// Calls `visitor` on this command and on all nested commands, in preorder.
    pub fn visit_commands(&self, visitor: &mut dyn FnMut(&Command)) {
        visitor(self);
        let children: Vec<&Command> = match &self.kind {
            CommandKind::Simple { .. } => Vec::new(),
            CommandKind::Pipeline(body)
            | CommandKind::Group(body)
            | CommandKind::Subshell(body) => body.iter().collect(),
            CommandKind::For { body, .. } => body.iter().collect(),
            CommandKind::Not(command) => vec![command],
            CommandKind::Function { body, .. } => vec![body],
            CommandKind::AndOrList(first, rest) => {
                [&**first].into_iter().chain(rest.iter().map(|(_, next)| next)).collect()
            }
            CommandKind::If { arms, otherwise } => arms
                .iter()
                .flat_map(|(test, body)| test.iter().chain(body))
                .chain(otherwise)
                .collect(),
            CommandKind::Loop { test, body, .. } => test.iter().chain(body).collect(),
            CommandKind::Case { arms, .. } => arms.iter().flat_map(|(_, body)| body).collect(),
        };
        children.into_iter().for_each(|command| command.visit_commands(visitor));
    }
}

/// Returns the text of `word`, if it contains no expansions.
pub fn to_literal(word: &Word) -> Option<String> {
    let texts = word.iter().map(|part| match &part.kind {
        PartKind::Literal(text) => Some(&**text),
        _ => None,
    });
    texts.collect()
}

pub fn is_name(text: &str) -> bool {
    !text.starts_with(|character: char| character.is_ascii_digit())
        && !text.is_empty()
        && text.bytes().all(is_name_byte)
}

pub fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse_text(text: &str) -> Result<Script, SyntaxError> {
        parse_script(&text.into(), 1)
    }

    #[test]
    fn a_here_document_does_not_shift_later_line_numbers() {
        let script =
            parse_text("cat <<E >a &&\n$x\n)\nE\n  b\ncase $x in #(\n a) ;; esac\n").unwrap();
        assert_eq!(script.iter().map(|command| command.line).collect::<Vec<_>>(), [1, 6]);
    }

    #[test]
    fn fuzzed_scripts_report_line_numbers_in_range() {
        let samples = [
            "if a=`b \\`c\\``; then x=\"${y:-$(z)}\"; elif ! d | e; then :; else f >&2 2>g; fi &\n",
            "case $x in #(\n a|'b') cat <<-E <<'F';;\n\t$x\nE\n$\nF\n (*) : $((1 + (2)));; esac\n",
            "f() { for a in ${b%%c} ${#d} ${e//f/g}; do while h; do i+=(j); done; done; } && (k)\n",
        ];
        let tokens = [
            "$(", "$((", ")", "${", "}", "`", "<<E ", "\nE\n", ";;", "if ", "; then ", "; fi",
            "{ ", "(", "|", "&&", "\\\n", "$", "#", "! ",
        ];
        let check_script = |text: &str| {
            let lines = 1..=1 + text.matches('\n').count() as u32;
            let script = parse_text(text).inspect_err(|error| assert!(lines.contains(&error.line)));
            for command in script.iter().flatten() {
                command.visit_commands(&mut |inner| {
                    assert!(
                        lines.contains(&inner.line) && command.source().contains(inner.source())
                    );
                });
            }
            script.is_ok()
        };
        let thread = std::thread::Builder::new().stack_size(crate::STACK_SIZE);
        let fuzz = move || gantry_fuzz::fuzz_text(&samples, &tokens, 5000, check_script);
        thread.spawn(fuzz).unwrap().join().unwrap();
    }

    #[test]
    fn keywords_in_argument_position_are_ordinary_arguments() {
        let script = parse_text("echo if then done }; for do in do; do :; done").unwrap();
        assert!(matches!(&script[0].kind, CommandKind::Simple { words, .. } if words.len() == 5));
        assert!(matches!(&script[1].kind, CommandKind::For { .. }));
    }

    #[test]
    fn unclosed_constructs_report_the_error_line() {
        for text in
            ["\nif a; then", "\necho 'a", "\nx=`a", "\nx=${a", "\ncase a in b)", "\n(a", "\nfi"]
        {
            assert_eq!(parse_text(text).unwrap_err().line, 2, "{text}");
        }
    }
}
