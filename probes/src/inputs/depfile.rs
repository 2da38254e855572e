//! Reads the Makefile rules in which tools list the files that they read.

/// The prerequisites of every rule, with the escapes of GCC and Clang undone.
pub fn parse_prerequisites(text: &str) -> Vec<String> {
    let mut paths = Vec::new();
    let mut token = String::new();
    let mut in_targets = true;
    let mut finish_token = |token: &mut String, in_targets: bool| {
        let token = std::mem::take(token);
        if !in_targets && !token.is_empty() {
            paths.push(token);
        }
    };
    let mut chars = text.chars().peekable();
    while let Some(character) = chars.next() {
        match character {
            '\\' => {
                let extra_backslash_count = std::iter::from_fn(|| chars.next_if_eq(&'\\')).count();
                match chars.peek().copied() {
                    // Backslashes in a file name are doubled only before whitespace.
                    Some(' ' | '\t') => {
                        token.extend(std::iter::repeat_n('\\', extra_backslash_count.div_ceil(2)));
                        token.extend(chars.next_if(|_| extra_backslash_count % 2 == 0));
                    }
                    Some('#' | ':') => {
                        token.extend(std::iter::repeat_n('\\', extra_backslash_count));
                        token.extend(chars.next());
                    }
                    Some('\r' | '\n') => {
                        token.extend(std::iter::repeat_n('\\', extra_backslash_count));
                        chars.next_if_eq(&'\r');
                        chars.next_if_eq(&'\n');
                        finish_token(&mut token, in_targets);
                    }
                    _ => token.extend(std::iter::repeat_n('\\', extra_backslash_count + 1)),
                }
            }
            '$' => token.push(chars.next_if_eq(&'$').unwrap_or(character)),
            ':' if in_targets && chars.peek().is_none_or(char::is_ascii_whitespace) => {
                token.clear();
                in_targets = false;
            }
            '#' if token.is_empty() => {
                while chars.next_if(|&character| character != '\n').is_some() {}
            }
            ' ' | '\t' | '\r' | '\n' => {
                finish_token(&mut token, in_targets);
                in_targets |= character == '\n';
            }
            _ => token.push(character),
        }
    }
    finish_token(&mut token, in_targets);
    paths
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn punctuation_does_not_split_a_path() {
        let text = "a\\ b.o: r&d.h a\\ b\\#c$$d[1]%.h \\\r\n c:d.h e\\\\\\ f é\\x.h end:\n";
        let expected = ["r&d.h", "a b#c$d[1]%.h", "c:d.h", "e\\ f", "é\\x.h", "end:"];
        assert_eq!(parse_prerequisites(text), expected);
    }

    #[test]
    fn targets_comments_and_phony_rules_are_not_inputs() {
        assert_eq!(
            parse_prerequisites("# made by x: y\na.o b.o : a.c\n\na.h:\nc.o: c.c"),
            ["a.c", "c.c"]
        );
    }
}
