//! Parses the lines of a `Makefile.am` without expanding them.

#[derive(Debug, PartialEq, Eq)]
pub enum Statement {
    Assign {
        name: String,
        operator: Assignment,
        value: String,
    },
    Rule {
        targets: String,
        prerequisites: String,
    },
    /// A recipe line of the preceding rule, with its continuations intact.
    Recipe(String),
    If {
        conditional: String,
        is_positive: bool,
    },
    Else,
    EndIf,
    Include(String),
    /// A variable that is exported to recipes and tests.
    Export(String),
    /// A line that only make can evaluate, such as `$(eval ...)`.
    Other(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Assignment {
    Set,
    Append,
    IfUnset,
}

/// Returns each statement with the number of its first line.
pub fn parse_statements(text: &str) -> Vec<(u32, Statement)> {
    let (mut statements, mut in_rule) = (Vec::new(), false);
    let mut lines = join_continued_lines(text).into_iter();
    while let Some((line_number, line)) = lines.next() {
        if let Some(command) = line.strip_prefix('\t').filter(|_| in_rule) {
            let command = command.replace("\\\n\t", "\\\n").trim().to_owned();
            if !command.is_empty() && !command.starts_with('#') {
                statements.push((line_number, Statement::Recipe(command)));
            }
            continue;
        }
        let line = normalize_line(&line);
        let (first, rest) = line.split_once([' ', '\t']).unwrap_or((&line, ""));
        let is_export = first == "export";
        let statement = match (first, rest.trim()) {
            ("", _) => continue,
            ("else", _) => Statement::Else,
            ("endif", _) => Statement::EndIf,
            ("if", test) => Statement::If {
                conditional: test.trim_start_matches(['!', ' ']).to_owned(),
                is_positive: !test.starts_with('!'),
            },
            ("include", path) if !path.starts_with('=') => Statement::Include(path.to_owned()),
            ("define", head) => {
                lines.find(|(_, line)| line.trim() == "endef");
                // `define` is not a supported function, so every use of the variable is unknown.
                let name = head.trim_end_matches([' ', ':', '+', '?', '=']).to_owned();
                let value = format!("$(define {name})");
                Statement::Assign { name, operator: Assignment::Set, value }
            }
            ("export", names) if !names.is_empty() && !names.contains(['=', ':', '$']) => {
                let names = names.split_whitespace();
                statements
                    .extend(names.map(|name| (line_number, Statement::Export(name.to_owned()))));
                continue;
            }
            _ => match find_separator(&line) {
                Some((index, ':')) if !line[index..].trim_start_matches(':').starts_with('=') => {
                    in_rule = true;
                    statements.extend(
                        parse_rule(&line, index)
                            .into_iter()
                            .map(|statement| (line_number, statement)),
                    );
                    continue;
                }
                Some((index, _)) => {
                    parse_assignment(&line, index).unwrap_or(Statement::Other(line))
                }
                None => Statement::Other(line),
            },
        };
        in_rule &= !matches!(statement, Statement::Assign { .. } | Statement::Other(_));
        if is_export && let Statement::Assign { name, .. } = &statement {
            statements.push((line_number, Statement::Export(name.clone())));
        }
        statements.push((line_number, statement));
    }
    statements
}

/// Joins continued lines. Automake removes a `##` line even inside a continuation.
fn join_continued_lines(text: &str) -> Vec<(u32, String)> {
    let (mut lines, mut is_continued) = (Vec::<(u32, String)>::new(), false);
    for (line_number, line) in (1..).zip(text.lines()) {
        if line.trim_start().starts_with("##") && !line.trim_start().starts_with("###") {
            continue;
        }
        let line = line.trim_end();
        match lines.last_mut().filter(|_| is_continued) {
            Some((_, previous)) => previous.extend(["\n", line]),
            None => lines.push((line_number, line.to_owned())),
        }
        is_continued = line.ends_with('\\');
    }
    lines
}

/// Removes the continuations and the comment from `line`.
fn normalize_line(line: &str) -> String {
    let parts = line.split('\n').map(|part| part.strip_suffix('\\').unwrap_or(part).trim());
    let line = parts.collect::<Vec<_>>().join(" ");
    let comment = line.match_indices('#').find(|(index, _)| !line[..*index].ends_with('\\'));
    line[..comment.map_or(line.len(), |(index, _)| index)].trim().replace("\\#", "#")
}

/// Returns the characters of `text` that are outside all parentheses and braces.
pub fn iter_top_level_chars(text: &str) -> impl Iterator<Item = (usize, char)> {
    let mut depth = 0_usize;
    text.char_indices().filter(move |(_, character)| {
        let previous_depth = depth;
        match character {
            '(' | '{' => depth += 1,
            ')' | '}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        previous_depth == 0
    })
}

fn find_separator(line: &str) -> Option<(usize, char)> {
    iter_top_level_chars(line).find(|(_, character)| matches!(character, ':' | '='))
}

fn parse_rule(line: &str, colon: usize) -> Vec<Statement> {
    let rest = line[colon..].trim_start_matches(':');
    let end = iter_top_level_chars(rest)
        .find(|(_, character)| *character == ';')
        .map_or(rest.len(), |(index, _)| index);
    let (prerequisites, command) = (rest[..end].trim(), rest[end..].trim_start_matches([';', ' ']));
    // A target-specific variable or a static pattern rule.
    if find_separator(prerequisites).is_some() {
        return vec![Statement::Other(line.to_owned())];
    }
    let targets = line[..colon].trim().to_owned();
    let head = Statement::Rule { targets, prerequisites: prerequisites.to_owned() };
    let recipe = (!command.is_empty()).then(|| Statement::Recipe(command.to_owned()));
    [head].into_iter().chain(recipe).collect()
}

fn parse_assignment(line: &str, operator_index: usize) -> Option<Statement> {
    let value = line[operator_index..].trim_start_matches(':').strip_prefix('=')?.trim();
    let head = line[..operator_index].trim_start_matches("export ").trim_start();
    let (operator, value) = match head.chars().next_back()? {
        '+' => (Assignment::Append, value.to_owned()),
        '?' => (Assignment::IfUnset, value.to_owned()),
        '!' => (Assignment::Set, format!("$(shell {value})")),
        _ => (Assignment::Set, value.to_owned()),
    };
    let name = head.trim_end_matches(['+', '?', '!']).trim_end();
    let is_name = !name.is_empty() && !name.contains([' ', '\t', '$']);
    is_name.then(|| Statement::Assign { name: name.to_owned(), operator, value })
}

/// Converts a file name to the form that Automake uses in variable names.
pub fn canonicalize_name(name: &str) -> String {
    name.replace(|character: char| !character.is_ascii_alphanumeric() && character != '@', "_")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn make_assignment(name: &str, value: &str) -> Statement {
        Statement::Assign { name: name.into(), operator: Assignment::Set, value: value.into() }
    }

    #[test]
    fn parse_keeps_line_numbers_across_comments_and_continuations() {
        let statements =
            parse_statements("# one \\\n  two\nA = x \\\n## gone\n\ty # why\nB:=$(C:.c=.o) \\#");
        assert_eq!(
            statements,
            [(3, make_assignment("A", "x y")), (6, make_assignment("B", "$(C:.c=.o) #"))]
        );
    }

    #[test]
    fn parse_treats_tab_as_recipe_only_after_rule() {
        let statements =
            parse_statements("\tA = 1\nout: in ; one\nif X\n\tB=2 two\nendif\nC = 3\n\tD = 4");
        let recipes =
            statements.iter().filter(|(_, statement)| matches!(statement, Statement::Recipe(_)));
        assert_eq!(recipes.map(|(line, _)| *line).collect::<Vec<_>>(), [2, 4]);
    }
}
