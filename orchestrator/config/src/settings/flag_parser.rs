//! Parses a variable's value, a list of tokens or a response file (`@file`) into flags.

use std::sync::Arc;

use camino::Utf8Path;
use gantry_diagnostics::diagnostic::Diagnostic;
use gantry_diagnostics::origin::{Located, Origin, SourceFile};
use gantry_probes::options::count_separate_arguments;

use super::flag::Flag;
use crate::text_file::read_text;

/// The same limit as gcc's.
const MAX_RESPONSE_FILES: usize = 2000;
/// The total for one list of flags, which can reference the same file many times.
const MAX_RESPONSE_BYTES: usize = 4 << 20;
const MAX_NESTING_DEPTH: usize = 64;

/// Splits `text` by shell rules, as happens to `CFLAGS` in a make recipe.
pub fn split_shell_tokens(text: &str, origin: &Origin) -> Result<Vec<Located<String>>, Diagnostic> {
    let tokens = shlex::split(&text.replace("\r\n", "\n").replace('\r', " ")).ok_or_else(|| {
        Diagnostic::error("a quote is never closed")
            .with_origin(origin)
            .hint("flags are split as a shell would; write `\\'` or `\\\"` for a literal quote")
    })?;
    Ok(tokens.into_iter().map(|token| Located::new(token, origin.clone())).collect())
}

/// Pairs flags with their operands and reads `@files`, which are relative to `root`.
pub fn parse_flags(
    tokens: impl IntoIterator<Item = Located<String>>,
    root: &Utf8Path,
) -> Result<Vec<Flag>, Diagnostic> {
    let mut reader = ResponseReader {
        root,
        stack: vec![],
        file_count: 0,
        byte_count: 0,
        pending_argument_count: 0,
    };
    let mut expanded_tokens = Vec::new();
    tokens.into_iter().try_for_each(|token| reader.expand_token(token, &mut expanded_tokens))?;
    let mut flags = Vec::with_capacity(expanded_tokens.len());
    let mut expanded_tokens = expanded_tokens.into_iter();
    while let Some(Located { value: token, origin }) = expanded_tokens.next() {
        let argument_count = count_separate_arguments(&token);
        if expanded_tokens.len() < argument_count {
            return Err(Diagnostic::error(format!("`{token}` needs an operand after it"))
                .with_origin(&origin));
        } else if argument_count > 0 {
            let arguments =
                expanded_tokens.by_ref().take(argument_count).map(|argument| argument.value);
            flags.push(Flag::new([token].into_iter().chain(arguments).collect(), origin));
        } else if !token.trim().is_empty() {
            flags.push(Flag::new(vec![token], origin));
        }
    }
    Ok(flags)
}

/// Splits a value such as `ccache gcc -m32` into the program to run and the flags after it.
pub fn parse_compiler_command(
    mut tokens: Vec<Located<String>>,
    root: &Utf8Path,
) -> Result<(Vec<Located<String>>, Vec<Flag>), Diagnostic> {
    // A launcher may have options, as in `nice -n 5 gcc`.
    let is_positional = |&index: &usize| {
        !tokens[index].starts_with(['-', '@'])
            && (index == 0 || count_separate_arguments(&tokens[index - 1]) == 0)
    };
    let length = (0..tokens.len()).rfind(is_positional).map_or(tokens.len(), |last| last + 1);
    let flags = parse_flags(tokens.split_off(length), root)?;
    Ok((tokens, flags))
}

struct ResponseReader<'a> {
    root: &'a Utf8Path,
    /// The `@file` tokens being expanded, outermost first.
    stack: Vec<String>,
    file_count: usize,
    byte_count: usize,
    /// The number of operands that the last option still requires.
    pending_argument_count: usize,
}

impl ResponseReader<'_> {
    fn expand_token(
        &mut self,
        token: Located<String>,
        expanded: &mut Vec<Located<String>>,
    ) -> Result<(), Diagnostic> {
        // In `-Xlinker @file` and `-rpath @loader_path`, the token is an operand for another tool.
        let is_operand = self.pending_argument_count > 0;
        let Some(name) = token.strip_prefix('@').filter(|_| !is_operand) else {
            self.pending_argument_count = if is_operand {
                self.pending_argument_count - 1
            } else {
                count_separate_arguments(&token)
            };
            expanded.push(token);
            return Ok(());
        };
        let create_error =
            |message: String| Err(Diagnostic::error(message).with_origin(&token.origin));
        if let Some(start) = self.stack.iter().position(|outer| *outer == token.value) {
            let chain = self.stack[start..].join(" -> ");
            return create_error(format!("options files form a cycle: {chain} -> {}", token.value));
        }
        if self.stack.len() == MAX_NESTING_DEPTH {
            return create_error(format!(
                "options files are nested more than {MAX_NESTING_DEPTH} deep"
            ));
        }
        let text = read_text(&self.root.join(name), name)
            .map_err(|error| error.with_origin(&token.origin))?;
        (self.file_count, self.byte_count) = (self.file_count + 1, self.byte_count + text.len());
        if self.file_count > MAX_RESPONSE_FILES || self.byte_count > MAX_RESPONSE_BYTES {
            let limits = format!("{MAX_RESPONSE_FILES} files or {} MiB", MAX_RESPONSE_BYTES >> 20);
            return create_error(format!("these options come from more than {limits}"));
        }
        let tokens = split_response_file(&SourceFile::new(name, text.replace("\r\n", "\n")));
        self.stack.push(token.value);
        tokens.into_iter().try_for_each(|token| self.expand_token(token, expanded))?;
        self.stack.pop();
        Ok(())
    }
}

/// Splits a response file. Unlike in the shell, there are no comments and `\` escapes inside any
/// quotes.
fn split_response_file(file: &Arc<SourceFile>) -> Vec<Located<String>> {
    let mut tokens = vec![];
    let mut characters = file.text.char_indices();
    while let Some((start, first)) =
        characters.find(|(_, character)| !character.is_ascii_whitespace())
    {
        let (mut token, mut quote, mut end) = (String::new(), None, file.text.len());
        let mut next = Some((start, first));
        while let Some((index, character)) = next {
            match character {
                '\\' => token.extend(characters.next().map(|(_, escaped)| escaped)),
                _ if quote == Some(character) => quote = None,
                '\'' | '"' if quote.is_none() => quote = Some(character),
                _ if quote.is_none() && character.is_ascii_whitespace() => {
                    end = index;
                    break;
                }
                _ => token.push(character),
            }
            next = characters.next();
        }
        tokens.push(Located::new(token, Origin::File { file: file.clone(), span: start..end }));
    }
    tokens
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tokenize(text: &str) -> Vec<Located<String>> {
        split_shell_tokens(text, &Origin::Default).unwrap()
    }

    fn format_flags(flags: &[Flag]) -> Vec<String> {
        flags.iter().map(Flag::to_string).collect()
    }

    #[test]
    fn groups_operands_and_preserves_duplicates() {
        let text = " -Xlinker -z -Xlinker now -Xlinker -z -I 'my sdk' '' -O2\r\n";
        assert_eq!(
            format_flags(&parse_flags(tokenize(text), "".into()).unwrap()),
            ["-Xlinker -z", "-Xlinker now", "-Xlinker -z", "-I my sdk", "-O2"]
        );
    }

    #[test]
    fn launcher_options_are_not_compiler_flags() {
        let (program, flags) =
            parse_compiler_command(tokenize("nice -n 5 gcc -include a.h -O2"), "".into()).unwrap();
        assert_eq!(program, tokenize("nice -n 5 gcc"));
        assert_eq!(format_flags(&flags), ["-include a.h", "-O2"]);
    }

    #[test]
    fn nested_response_files_preserve_order_and_origins() {
        let temp_dir = tempfile::tempdir().unwrap();
        let root = Utf8Path::from_path(temp_dir.path()).unwrap();
        std::fs::write(root.join("outer"), "\u{feff}-g\r\n@inner '-DA=\\'b c\\''\r\n").unwrap();
        std::fs::write(root.join("inner"), "\n\n\t-Og").unwrap();
        let flags = parse_flags(tokenize("@outer -w"), root).unwrap();
        assert_eq!(format_flags(&flags), ["-g", "-Og", "-DA='b c'", "-w"]);
        assert_eq!(flags[1].origin.to_string(), "inner:3");

        std::fs::write(root.join("inner"), "@outer @outer").unwrap();
        let message = parse_flags(tokenize("@outer"), root).unwrap_err().message;
        assert_eq!(message, "options files form a cycle: @outer -> @inner -> @outer");
    }
}
