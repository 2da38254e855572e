//! Emulates, on concrete strings, the text filters that scripts use in pipelines.
//!
//! Each parser returns `None` for unsupported arguments, and the caller then treats the result as
//! unknown.

mod expression;
mod sed;

use gantry_config::manifest::get_class_ranges;

pub const PROGRAM_NAMES: [&str; 17] = [
    "sed", "grep", "egrep", "fgrep", "tr", "cut", "head", "tail", "sort", "uniq", "wc", "expr",
    "basename", "dirname", "printf", "awk", "xargs",
];

/// Maps the input to the output and whether the program succeeds.
type FilterFunction = Box<dyn Fn(&str) -> Option<(String, bool)>>;

type Options = Vec<(char, String)>;

pub struct Filter {
    pub reads_input: bool,
    /// Files to read instead of standard input.
    pub files: Vec<String>,
    pub search: Option<GrepSearch>,
    /// Whether each line is processed independently.
    pub is_line_based: bool,
    pub apply: FilterFunction,
}

/// The pattern of a `grep` without `-c`.
pub struct GrepSearch {
    pub is_quiet: bool,
    /// The regular expression in manifest syntax.
    pub expression: Option<String>,
    /// The pattern, if it contains no metacharacters.
    pub literal: Option<String>,
}

fn make_input_filter(
    files: &[String],
    transform: impl Fn(&str) -> Option<String> + 'static,
) -> Option<Filter> {
    let apply = Box::new(move |input: &str| Some((transform(input)?, true)));
    Some(Filter {
        reads_input: true,
        files: files.to_vec(),
        search: None,
        is_line_based: false,
        apply,
    })
}

fn make_constant_filter(output: String, success: bool) -> Option<Filter> {
    let apply = Box::new(move |_: &str| Some((output.clone(), success)));
    Some(Filter {
        reads_input: false,
        files: Vec::new(),
        search: None,
        is_line_based: false,
        apply,
    })
}

fn join_lines<'a>(lines: impl IntoIterator<Item = &'a str>) -> String {
    lines.into_iter().flat_map(|line| [line, "\n"]).collect()
}

/// Splits `arguments` into options and operands. `value_options` lists the options that take a
/// value.
fn parse_options(arguments: &[String], value_options: &str) -> Option<(Options, Vec<String>)> {
    let (mut options, mut operands, mut arguments) = (Vec::new(), Vec::new(), arguments.iter());
    while let Some(argument) = arguments.next() {
        let Some(mut flags) =
            argument.strip_prefix('-').filter(|flags| !flags.is_empty()).map(str::chars)
        else {
            operands.push(argument.clone());
            continue;
        };
        if argument == "--" {
            operands.extend(arguments.by_ref().cloned());
            break;
        }
        while let Some(flag) = flags.next() {
            if value_options.contains(flag) {
                let attached_value = Some(flags.as_str()).filter(|value| !value.is_empty());
                options.push((
                    flag,
                    attached_value.or_else(|| arguments.next().map(String::as_str))?.to_owned(),
                ));
                break;
            }
            options.push((flag, String::new()));
        }
    }
    Some((options, operands))
}

pub fn parse_filter(name: &str, arguments: &[String]) -> Option<Filter> {
    let operands: Vec<&str> =
        arguments.iter().map(String::as_str).filter(|argument| *argument != "--").collect();
    match (name, operands.as_slice()) {
        ("sed", _) => sed::parse_sed(arguments),
        ("grep" | "egrep" | "fgrep", _) => parse_grep(name, arguments),
        ("tr", _) => parse_tr(&operands),
        ("cut", _) => parse_cut(arguments),
        ("head" | "tail", ["-n", count] | [count]) => {
            let count: usize = count
                .trim_start_matches(['-', 'n'])
                .parse()
                .ok()
                .filter(|_| !count.starts_with('+'))?;
            let from_end = name == "tail";
            make_input_filter(&[], move |input| {
                let skipped_count =
                    if from_end { input.lines().count().saturating_sub(count) } else { 0 };
                Some(join_lines(input.lines().skip(skipped_count).take(count)))
            })
        }
        ("sort", [] | ["-u"]) => {
            let is_unique = !operands.is_empty();
            make_input_filter(&[], move |input| {
                let mut lines: Vec<_> = input.lines().collect();
                lines.sort_unstable();
                lines.dedup_by(|left, right| is_unique && left == right);
                Some(join_lines(lines))
            })
        }
        ("uniq", []) => make_input_filter(&[], |input| {
            let mut lines: Vec<_> = input.lines().collect();
            lines.dedup();
            Some(join_lines(lines))
        }),
        ("wc", ["-l"]) => {
            make_input_filter(&[], |input| Some(format!("{}\n", input.matches('\n').count())))
        }
        ("wc", ["-w"]) => {
            make_input_filter(&[], |input| Some(format!("{}\n", input.split_whitespace().count())))
        }
        ("xargs", []) => make_input_filter(&[], |input| {
            let tokens: Vec<_> = input.split_whitespace().collect();
            (!input.contains(['\'', '"', '\\'])).then(|| tokens.join(" ") + "\n")
        }),
        ("awk", _) => parse_awk(arguments),
        ("expr", _) => {
            let value = expression::evaluate_expr(&operands)?;
            make_constant_filter(format!("{value}\n"), !matches!(value.as_str(), "" | "0"))
        }
        ("basename", [path, suffix @ ..]) if suffix.len() < 2 => {
            let name = path.trim_end_matches('/').rsplit('/').next()?;
            let name = suffix.first().and_then(|suffix| name.strip_suffix(suffix)).unwrap_or(name);
            make_constant_filter(format!("{name}\n"), true)
        }
        ("dirname", [path]) => {
            let parent =
                path.trim_end_matches('/').rsplit_once('/').map_or(".", |(parent, _)| parent);
            make_constant_filter(
                format!("{}\n", if parent.is_empty() { "/" } else { parent }),
                true,
            )
        }
        ("printf", [format, values @ ..]) => {
            make_constant_filter(format_printf(format, values)?, true)
        }
        _ => None,
    }
}

fn parse_grep(name: &str, arguments: &[String]) -> Option<Filter> {
    let (options, mut operands) = parse_options(arguments, "e")?;
    let has_option = |character: char| options.iter().any(|(option, _)| *option == character);
    let mut patterns =
        options.iter().filter(|(option, _)| *option == 'e').map(|(_, value)| value.clone());
    let pattern = patterns.next().or_else(|| (!operands.is_empty()).then(|| operands.remove(0)))?;
    if patterns.next().is_some() || options.iter().any(|(option, _)| !"eEFivqsc".contains(*option))
    {
        return None;
    }
    let is_fixed = has_option('F') || name == "fgrep";
    let source = if is_fixed {
        regex_lite::escape(&pattern)
    } else {
        expression::translate_regex(&pattern, has_option('E') || name == "egrep")?
    };
    let source = if has_option('i') { format!("(?i){source}") } else { source };
    let regex = regex_lite::Regex::new(&source).ok().filter(|_| !pattern.contains('\n'))?;
    let (is_inverted, prints_count, is_quiet) = (has_option('v'), has_option('c'), has_option('q'));
    let is_literal =
        is_fixed || !pattern.contains(|character| "\\.[]*^$+?(){}|".contains(character));
    let literal = Some(pattern)
        .filter(|pattern| is_literal && !pattern.is_empty() && !has_option('i') && !is_inverted);
    let search =
        Some(GrepSearch { is_quiet, expression: (!is_inverted).then_some(source), literal })
            .filter(|_| !prints_count);
    let apply = Box::new(move |input: &str| {
        let matching_lines: Vec<_> =
            input.lines().filter(|line| regex.is_match(line) != is_inverted).collect();
        let output = if prints_count {
            format!("{}\n", matching_lines.len())
        } else {
            join_lines(matching_lines.iter().copied())
        };
        Some((if is_quiet { String::new() } else { output }, !matching_lines.is_empty()))
    });
    (operands.len() < 2).then_some(Filter {
        reads_input: true,
        files: operands,
        search,
        is_line_based: !prints_count && !is_quiet,
        apply,
    })
}

fn parse_tr(arguments: &[&str]) -> Option<Filter> {
    match arguments {
        ["-d", deleted_characters] => {
            let deleted_characters = expand_tr_set(deleted_characters)?;
            make_input_filter(&[], move |input| Some(input.replace(&deleted_characters[..], "")))
        }
        [from, to] if !from.starts_with('-') || from.len() == 1 => {
            let (from, to) = (expand_tr_set(from)?, expand_tr_set(to)?);
            make_input_filter(&[], move |input| {
                let translate =
                    |character| match from.iter().rposition(|candidate| *candidate == character) {
                        Some(index) => to.get(index).or(to.last()).copied(),
                        None => Some(character),
                    };
                input.chars().map(translate).collect()
            })
        }
        _ => None,
    }
}

/// Expands the ranges, classes and escapes in a character set of `tr`.
fn expand_tr_set(set: &str) -> Option<Vec<char>> {
    if let Some(name) = set.strip_prefix("[:").and_then(|suffix| suffix.strip_suffix(":]")) {
        return Some(get_class_ranges(name)?.iter().flat_map(|(low, high)| *low..=*high).collect());
    }
    let escapes = [("\\n", "\n"), ("\\012", "\n"), ("\\t", "\t"), ("\\r", "\r"), ("\\015", "\r")];
    let set = escapes
        .iter()
        .fold(set.to_owned(), |set, (escape, character)| set.replace(escape, character));
    let (unexpanded, mut characters) = (set.chars().collect::<Vec<_>>(), Vec::new());
    let mut rest = unexpanded.as_slice();
    loop {
        rest = match rest {
            ['\\', ..] | ['[', ':', ..] => return None,
            [low, '-', high, tail @ ..] => {
                characters.extend(*low..=*high);
                tail
            }
            [character, tail @ ..] => {
                characters.push(*character);
                tail
            }
            [] => return Some(characters),
        };
    }
}

fn parse_cut(arguments: &[String]) -> Option<Filter> {
    let (options, files) = parse_options(arguments, "dfcb")?;
    let get_option = |names: &str| {
        options.iter().find(|(name, _)| names.contains(*name)).map(|(_, text)| text.clone())
    };
    let (fields, delimiter) = (get_option("f"), get_option("d").unwrap_or("\t".to_owned()));
    let range = fields.clone().or(get_option("cb")).filter(|_| get_option("s").is_none())?;
    let (first, last) = range.split_once('-').unwrap_or((&range, &range));
    let parse_bound = |text: &str, default: usize| {
        if text.is_empty() { Some(default) } else { text.parse().ok() }
    };
    let (skipped_count, last) =
        (parse_bound(first, 1)?.checked_sub(1)?, parse_bound(last, usize::MAX)?);
    make_input_filter(&files, move |input| {
        let cut_line = |line: &str| match fields {
            Some(_) if !line.contains(&delimiter) => line.to_owned(),
            Some(_) => line
                .split(&delimiter)
                .take(last)
                .skip(skipped_count)
                .collect::<Vec<_>>()
                .join(&delimiter),
            None => line.chars().take(last).skip(skipped_count).collect(),
        };
        Some(input.lines().map(|line| cut_line(line) + "\n").collect())
    })
}

/// Supports only the program `{ print $N }`.
fn parse_awk(arguments: &[String]) -> Option<Filter> {
    let (options, operands) = parse_options(arguments, "F")?;
    let (program, files) = operands.split_first()?;
    let program: String = program.split_whitespace().collect();
    let field = program.strip_prefix("{print$")?.strip_suffix('}')?.trim_end_matches(';');
    let index = field.parse::<usize>().ok()?.checked_sub(1)?;
    let separator = match options.as_slice() {
        [] => None,
        [('F', separator)] => {
            Some(separator.parse::<char>().ok().filter(|character| *character != ' ')?)
        }
        _ => return None,
    };
    make_input_filter(files, move |input| {
        Some(join_lines(input.lines().map(|line| match separator {
            Some(separator) => line.split(separator).nth(index).unwrap_or(""),
            None => line.split_whitespace().nth(index).unwrap_or(""),
        })))
    })
}

/// Supports `%s`, `%d`, `%x` and zero-padded widths. The format is not reused for extra `values`.
fn format_printf(format: &str, values: &[&str]) -> Option<String> {
    let format = Some(format.replace("\\n", "\n")).filter(|format| !format.contains('\\'))?;
    let (mut chunks, mut values) = (format.split('%'), values.iter());
    let mut output = chunks.next()?.to_owned();
    for chunk in chunks {
        let (width, rest) =
            chunk.split_at(chunk.find(|character: char| !character.is_ascii_digit())?);
        let width =
            if width.is_empty() { 0 } else { width.strip_prefix('0')?.parse::<u8>().ok()?.into() };
        let value = values.next()?;
        let parse_number =
            || value.parse::<i64>().ok().filter(|_| *value == "0" || !value.starts_with('0'));
        output += &match rest.chars().next()? {
            's' if width == 0 => (*value).to_owned(),
            'd' | 'u' | 'i' => format!("{:0width$}", parse_number()?),
            'x' => format!("{:0width$x}", parse_number()?),
            'X' => format!("{:0width$X}", parse_number()?),
            _ => return None,
        };
        output += &rest[1..];
    }
    values.next().is_none().then_some(output)
}

#[cfg(test)]
mod tests {
    use std::io::Write;
    use std::process::{Command, Stdio};

    #[test]
    fn emulated_filters_match_the_real_programs() {
        let input = "lib-1.20.3 x86_64\nA,b,,C  two\n\nlast.o\n";
        for line in [
            r"sed 's/^\([a-z]*\)-\([0-9][0-9]*\)\..*/\2 \1 &/'",
            r"sed -n -e '/,/p' -e '$p'",
            r"sed 'y%*ab%PAB%;s%[^_A-Za-z0-9]%_%g'",
            r"sed -E 's/(b|C)+/[\1]/2;/^$/d;3q'",
            r"sed 's/x*/-/g'",
            r"sed 's|\.o$|\|obj|; s/[].[]/!/; /two/!s/a\{1,2\}/?/'",
            "grep -v -i 'c '",
            "grep -c -E '^(lib|last)'",
            "grep nothing",
            "tr a-c, A-C_",
            "tr -d '[:digit:]'",
            "cut -d, -f2-3",
            "cut -c 2-4",
            "head -n 1",
            "tail -1",
            "sort -u",
            "awk -F, '{ print $2 }'",
            r"expr X/a/b : 'X\(.*\)/' \| .",
            r"expr 2 + 3 \* \( 4 - 1 \)",
            "expr abc : 'a.'",
            r"expr 10 \< 9",
            "basename /a/b.c .c",
            "dirname /a",
            "printf '%02d.%x' 7 255",
        ] {
            let arguments = shlex::split(line).unwrap();
            let mut command = Command::new(&arguments[0]);
            let command = command
                .args(&arguments[1..])
                .env("LC_ALL", "C")
                .stdin(Stdio::piped())
                .stdout(Stdio::piped());
            let mut child = command.spawn().unwrap();
            // A program that does not read its input may have exited already.
            child.stdin.take().unwrap().write_all(input.as_bytes()).ok();
            let real_output = child.wait_with_output().unwrap();
            let emulated_output = super::parse_filter(&arguments[0], &arguments[1..])
                .and_then(|filter| (filter.apply)(input));
            assert_eq!(
                emulated_output,
                Some((
                    String::from_utf8(real_output.stdout).unwrap(),
                    real_output.status.success()
                )),
                "{line}"
            );
        }
    }
}
