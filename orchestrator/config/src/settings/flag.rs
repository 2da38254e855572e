//! A compiler flag with its operand, and the canonical directives that it expands to.

use std::fmt;

use gantry_diagnostics::diagnostic::Diagnostic;
use gantry_diagnostics::origin::{Located, Origin};
use gantry_probes::options::{ParsedOption, Recipient, parse_options};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Flag {
    /// The flag as written, followed by its operand if that is a separate token.
    pub tokens: Vec<String>,
    pub origin: Origin,
    pub directives: Vec<Directive>,
}

/// A single effect of a flag. `-fsanitize=address,undefined` has two.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Directive {
    /// The canonical form: `-D X` is `-DX=1` and `-O` is `-O1`.
    pub text: String,
    /// Passed through `-Wp,`, which compilers process after every plain `-D` and `-U`.
    pub is_late: bool,
}

impl Flag {
    pub fn new(tokens: Vec<String>, origin: Origin) -> Flag {
        let directives = parse_directives(&parse_host_option(&tokens));
        Flag { tokens, origin, directives }
    }

    pub fn from_token(token: impl Into<String>, origin: &Origin) -> Flag {
        Flag::new(vec![token.into()], origin.clone())
    }

    pub fn parse_option(&self) -> ParsedOption<'_> {
        parse_options(&self.tokens).next().expect("a flag has a token")
    }

    /// The option as a host compile reads it: `-O2` for `-Xarch_host -O2`.
    pub fn parse_for_host(&self) -> ParsedOption<'_> {
        parse_host_option(&self.tokens)
    }

    /// Whether the flag applies only to host code.
    pub fn is_host_only(&self) -> bool {
        self.parse_option().get_recipient() == Some(Recipient::HostCompiler)
    }

    pub fn list_located_tokens(&self) -> impl Iterator<Item = Located<String>> {
        self.tokens.iter().map(|token| Located::new(token.clone(), self.origin.clone()))
    }

    /// Adds a label with this flag and its origin to `diagnostic`.
    pub fn add_label(&self, diagnostic: Diagnostic) -> Diagnostic {
        diagnostic.label(&self.origin, format!("gives `{self}`"))
    }

    /// Whether the flag starts with any of `prefixes`.
    pub fn starts_with(&self, prefixes: &[&str]) -> bool {
        prefixes.iter().any(|prefix| strip_host_prefix(&self.tokens)[0].starts_with(prefix))
    }
}

impl fmt::Display for Flag {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.tokens.join(" "))
    }
}

impl Directive {
    fn new(text: String) -> Directive {
        Directive { text, is_late: false }
    }

    /// The macro's name and value for `-D`, or its name and `None` for `-U`.
    pub fn get_macro_change(&self) -> Option<(&str, Option<&str>)> {
        if let Some(name) = self.text.strip_prefix("-U") {
            return Some((name, None));
        }
        let (name, value) = self.text.strip_prefix("-D")?.split_once('=')?;
        Some((name, Some(value)))
    }
}

fn strip_host_prefix(tokens: &[String]) -> &[String] {
    match tokens {
        [first, forwarded @ ..] if first == "-Xarch_host" && !forwarded.is_empty() => forwarded,
        _ => tokens,
    }
}

fn parse_host_option(tokens: &[String]) -> ParsedOption<'_> {
    parse_options(strip_host_prefix(tokens)).next().expect("a flag has a token")
}

fn parse_directives(option: &ParsedOption) -> Vec<Directive> {
    match (option.get_recipient(), option.name(), option.get_value()) {
        (Some(Recipient::Preprocessor), ..) => {
            return parse_preprocessor_directives(&option.get_forwarded_tokens());
        }
        (Some(Recipient::Linker), ..) => {
            return parse_linker_directives(option.get_forwarded_tokens().into_iter());
        }
        (_, "-z", Some(keyword)) => return vec![Directive::new(format!("-Wl,-z,{keyword}"))],
        _ => {}
    }
    for prefix in ["-fsanitize=", "-fno-sanitize="] {
        if let Some(list) = option.tokens[0].strip_prefix(prefix) {
            return list.split(',').map(|name| Directive::new(format!("{prefix}{name}"))).collect();
        }
    }
    vec![Directive::new(format_canonical_option(option))]
}

fn parse_preprocessor_directives(tokens: &[&str]) -> Vec<Directive> {
    let to_directive = |option| {
        let mut directive = Directive { text: format_canonical_option(&option), is_late: true };
        if directive.get_macro_change().is_none() {
            directive.text.insert_str(0, "-Wp,");
        }
        directive
    };
    parse_options(tokens).map(to_directive).collect()
}

fn parse_linker_directives<'a>(mut tokens: impl Iterator<Item = &'a str>) -> Vec<Directive> {
    let mut directives = vec![];
    while let Some(token) = tokens.next() {
        let keyword = if token == "-z" { tokens.next() } else { None };
        directives.push(Directive::new(match keyword {
            Some(keyword) => format!("-Wl,-z,{keyword}"),
            None => format!("-Wl,{token}"),
        }));
    }
    directives
}

fn format_canonical_option<Token: AsRef<str>>(option: &ParsedOption<Token>) -> String {
    let name = option.name();
    let mut text = match option.get_value() {
        None => name.to_owned(),
        Some(value) if name.len() == 2 || name.ends_with('=') => format!("{name}{value}"),
        Some(_) => option.tokens.iter().map(AsRef::as_ref).collect::<Vec<_>>().join(" "),
    };
    if text.starts_with("-D") && !text.contains('=') {
        text.push_str("=1");
    }
    match text.strip_prefix("-O") {
        Some("") => "-O1".into(),
        // Compilers treat every larger number as 3.
        Some(digits) if digits.bytes().all(|byte| byte.is_ascii_digit()) => {
            format!("-O{}", digits.parse().unwrap_or(3u32).min(3))
        }
        _ => text,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn list_directive_texts(tokens: &[&str]) -> Vec<String> {
        let flag = Flag::new(tokens.iter().map(|&token| token.into()).collect(), Origin::Default);
        flag.directives.into_iter().map(|directive| directive.text).collect()
    }

    #[test]
    fn optimization_levels_have_one_canonical_form() {
        for (input, level) in [
            ("-O", "-O1"),
            ("-O02", "-O2"),
            ("-O9", "-O3"),
            ("-O99999999999", "-O3"),
            ("--optimize", "-O1"),
            ("--optimize=s", "-Os"),
        ] {
            assert_eq!(list_directive_texts(&[input]), [level]);
        }
    }

    #[test]
    fn macro_definitions_have_one_canonical_form() {
        for input in [
            &["-DLEVEL"][..],
            &["-D", "LEVEL=1"],
            &["-Wp,-D,LEVEL"],
            &["-Xpreprocessor", "-DLEVEL"],
            &["--define-macro", "LEVEL"],
        ] {
            assert_eq!(list_directive_texts(input), ["-DLEVEL=1"]);
        }
        assert_eq!(list_directive_texts(&["-DEMPTY="]), ["-DEMPTY="]);
    }

    #[test]
    fn forwarded_options_are_distinct_from_compiler_options() {
        assert_eq!(list_directive_texts(&["-Wl,-O1,-z,now"]), ["-Wl,-O1", "-Wl,-z,now"]);
        assert_eq!(list_directive_texts(&["-Wp,-O2,-UX"]), ["-Wp,-O2", "-UX"]);
        assert_eq!(list_directive_texts(&["-I", "-O0"]), ["-I-O0"]);
        assert_eq!(list_directive_texts(&["-mllvm", "-O3"]), ["-mllvm -O3"]);
        assert_eq!(list_directive_texts(&["-Xarch_device", "-O3"]), ["-Xarch_device -O3"]);
        assert_eq!(list_directive_texts(&["-Xarch_host", "-O3"]), ["-O3"]);
    }
}
